//! The instructions that compute values. Only what is needed to find an instruction's type is
//! checked here: the verifier checks the rest.

use super::{Body, Shape};
use crate::bitstream::{Record, unrotate_sign};
use crate::codes::enumerations::{
    CASTS, UNARY_OPERATIONS, decode_binary, decode_flags, decode_predicate,
};
use crate::codes::function as code;
use crate::error::{Fault, Read, fail, require};
use theriac_base::Op;
use theriac_ir::{Detail, Type, Value, gep_result_type, shuffle_is_valid};

impl Body<'_> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, code: u32, record: &mut Record) -> Read<Shape> {
        match code {
            code::LOAD | code::ATOMIC_LOAD => self.load(code == code::ATOMIC_LOAD, record),
            code::STORE | code::ATOMIC_STORE => self.store(code == code::ATOMIC_STORE, record),
            code::BR => self.branch(record),
            code::CALL => self.call(record),
            code::INVOKE => self.invoke(record),
            code::CALL_BR => self.call_branch(record),
            code::GEP => self.gep(record),
            code::ALLOCA => self.alloca(record),
            code::CMPXCHG => self.compare_exchange(record),
            code::ATOMIC_RMW => self.read_modify_write(record),
            code::FENCE => self.fence(record),
            code::LANDING_PAD => self.landing_pad(record),
            code::CATCH_PAD => self.funclet_pad(Op::CatchPad, record),
            code::CLEANUP_PAD => self.funclet_pad(Op::CleanupPad, record),
            code::RET
            | code::SWITCH
            | code::UNREACHABLE
            | code::INDIRECT_BR
            | code::RESUME
            | code::CLEANUP_RET
            | code::CATCH_RET
            | code::CATCH_SWITCH => self.terminator(code, record),
            _ => {
                let shape = self.computation(code, record)?;
                Ok(Shape { flags: decode_flags(shape.op, record.or_zero())?, ..shape })
            }
        }
    }

    /// Reads two operands of one type.
    #[inline(always)]
    fn pair(&mut self, record: &mut Record) -> Read<Type> {
        let ty = self.operand(record)?;
        self.operand_of(ty, record).map(|()| ty)
    }

    /// Reads an instruction up to the flags that may end it.
    fn computation(&mut self, code: u32, record: &mut Record) -> Read<Shape> {
        let (cx, types) = (self.cx, &self.tables.types);
        let (op, ty) = match code {
            code::COMPARE => {
                let ty = cx.with_scalar(self.pair(record)?, Type::I1);
                let (op, detail) = decode_predicate(record.take()?)?;
                return Ok(Shape { detail, ..Shape::plain(op, ty) });
            }
            code::BINARY => {
                let ty = self.pair(record)?;
                (decode_binary(record.take()?, cx.scalar_type(ty))?, ty)
            }
            code::CAST => {
                self.operand(record)?;
                let ty = types.take_value_type(record)?;
                (CASTS.decode(record.take()?)?, ty)
            }
            code::PHI => (Op::Phi, self.phi(record)?),
            code::UNARY => {
                let ty = self.operand(record)?;
                (UNARY_OPERATIONS.decode(record.take()?)?, ty)
            }
            code::FREEZE => (Op::Freeze, self.operand(record)?),
            code::SELECT => {
                let ty = self.pair(record)?;
                self.operand(record)?;
                self.buffers.operands.rotate_right(1);
                (Op::Select, ty)
            }
            code::EXTRACT_VALUE => {
                let aggregate = self.operand(record)?;
                (Op::ExtractValue, self.member(aggregate, record)?)
            }
            code::INSERT_VALUE => {
                let aggregate = self.operand(record)?;
                self.operand(record)?;
                (Op::InsertValue, self.member(aggregate, record).map(|_| aggregate)?)
            }
            code::EXTRACT_ELEMENT => {
                let lane = cx.scalar_type(self.operand(record)?);
                (Op::ExtractElement, self.operand(record).map(|_| lane)?)
            }
            code::INSERT_ELEMENT => {
                let vector = self.operand(record)?;
                self.operand_of(cx.scalar_type(vector), record)?;
                (Op::InsertElement, self.operand(record).map(|_| vector)?)
            }
            code::SHUFFLE => (Op::ShuffleVector, self.shuffle(record)?),
            code::VA_ARG => {
                self.operand_of(types.take_value_type(record)?, record)?;
                (Op::VaArg, types.take_value_type(record)?)
            }
            _ => fail!("LLVM 22 has no instruction with the code {code}"),
        };
        Ok(Shape::plain(op, ty))
    }

    fn gep(&mut self, record: &mut Record) -> Read<Shape> {
        let op = Op::GetElementPtr;
        let (flags, source) = (decode_flags(op, record.take()?)?, self.tables.types.take(record)?);
        while !record.is_empty() {
            self.operand(record)?;
        }
        let ty =
            gep_result_type(self.cx, source, &self.buffers.operands, |value| self.editor.ty(value));
        Ok(Shape { op, ty: ty.map_err(Fault::new)?, flags, detail: Detail::Gep(source) })
    }

    fn phi(&mut self, record: &mut Record) -> Read<Type> {
        let ty = self.tables.types.take_value_type(record)?;
        self.buffers.incoming.clear();
        for _ in 0..record.0.len() / 2 {
            let id = self.values.count().wrapping_sub(unrotate_sign(record.take()?) as u32);
            let from = self.block_operand(record)?;
            let value = self.incoming_value(id, ty, from)?;
            self.buffers.incoming.push((value, from));
        }
        Ok(ty)
    }

    /// Adds the indices of an `extractvalue` or `insertvalue`, and gives the type that they select.
    fn member(&mut self, mut ty: Type, record: &mut Record) -> Read<Type> {
        while !record.is_empty() {
            let index = u64::from(record.narrow::<u32>()?);
            let is_inside =
                ty.is_aggregate() && self.cx.element_count(ty).is_some_and(|count| index < count);
            match self.cx.element_type(ty, index).filter(|_| is_inside) {
                Some(member) => ty = member,
                None => fail!("an aggregate has no member {index}"),
            }
            self.buffers.operands.push(self.cx.small_int(Type::I32, index as i64));
        }
        Ok(ty)
    }

    fn shuffle(&mut self, record: &mut Record) -> Read<Type> {
        let (cx, vector) = (self.cx, self.pair(record)?);
        let mask_type = self.operand(record)?;
        let mask = &mut self.buffers.operands[2];
        require!(
            shuffle_is_valid(cx, vector, *mask),
            "the mask of a shufflevector must be a constant that picks lanes of its operands"
        );
        // An undef lane of a mask is read as poison.
        let lanes = cx.constant_operands(*mask);
        if cx.is_undef(*mask) {
            *mask = cx.poison(mask_type);
        } else if lanes.iter().any(|&lane| cx.is_undef(lane)) {
            let defined =
                |&lane: &Value| if cx.is_undef(lane) { cx.poison(Type::I32) } else { lane };
            *mask = cx.aggregate(mask_type, &lanes.iter().map(defined).collect::<Vec<_>>());
        }
        Ok(cx.with_scalar(mask_type, cx.scalar_type(vector)))
    }
}
