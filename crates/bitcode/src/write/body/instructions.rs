//! Instructions other than calls.

use super::Body;
use crate::codes::enumerations::{
    CASTS, ORDERINGS, RMW_OPERATIONS, UNARY_OPERATIONS, encode_align, encode_binary, encode_flags,
    encode_int_predicate,
};
use crate::codes::{alloca, function as code};
use crate::write::records::Mention;
use theriac_base::Op;
use theriac_ir::{Access, Detail, Type, Value};

impl Body<'_> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, inst: Value) {
        let f = self.f.function;
        let (op, operands) = (f.op(inst), f.operands(inst));
        let code = match f.detail(inst) {
            Detail::Access(access) => self.memory_access(inst, access, operands),
            Detail::Alloca { .. } => self.alloca(inst),
            Detail::Gep(source) => {
                self.out().number(encode_flags(op, f.flags(inst)));
                self.out().ty(source);
                self.typed_values(operands);
                code::GEP
            }
            _ if op.has_callee() || op.is_intrinsic() => self.call(inst),
            _ if op.is_terminator() => self.terminator(inst, operands),
            _ if op.is_exception_pad() => self.pad(inst, operands),
            _ => {
                let code = self.computation(inst, operands);
                if !f.flags(inst).is_empty() {
                    self.out().number(encode_flags(op, f.flags(inst)));
                }
                code
            }
        };
        self.out().end(code);
    }

    #[inline(always)]
    pub(super) fn typed_values(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.typed_value(value));
    }

    /// Adds two operands of one type.
    #[inline(always)]
    fn pair(&mut self, operands: &[Value]) {
        self.typed_value(operands[0]);
        self.value(operands[1]);
    }

    /// Adds a type, and then an operand of that type.
    fn type_and_value(&mut self, value: Value) {
        self.scratch.out.ty(self.f.ty(value));
        self.value(value);
    }

    fn computation(&mut self, inst: Value, operands: &[Value]) -> u32 {
        let (f, op) = (self.f, self.f.op(inst));
        match (op, f.detail(inst)) {
            (_, Detail::IntCompare(predicate)) => {
                self.pair(operands);
                self.out().number(encode_int_predicate(predicate));
                code::COMPARE
            }
            (_, Detail::FloatCompare(predicate)) => {
                self.pair(operands);
                self.out().number(predicate.outcomes());
                code::COMPARE
            }
            _ if op.is_binary() => {
                self.pair(operands);
                self.out().number(encode_binary(op));
                code::BINARY
            }
            _ if op.is_cast() => {
                self.typed_value(operands[0]);
                self.out().ty(f.local_type(inst));
                self.out().number(CASTS.encode(op));
                code::CAST
            }
            (Op::Phi, _) => {
                self.out().ty(f.local_type(inst));
                for (value, block) in f.incoming(inst) {
                    self.scratch.out.signed_relative(self.id(value), self.next);
                    self.destination(block.into());
                }
                code::PHI
            }
            (Op::Select, _) => {
                self.pair(&operands[1..]);
                self.typed_value(operands[0]);
                code::SELECT
            }
            (Op::ExtractValue | Op::InsertValue, _) => {
                let is_extract = op == Op::ExtractValue;
                let (values, indices) = operands.split_at(if is_extract { 1 } else { 2 });
                self.typed_values(values);
                for &index in indices {
                    self.out().number(f.cx.unsigned_value(index).expect("a constant index"));
                }
                if is_extract { code::EXTRACT_VALUE } else { code::INSERT_VALUE }
            }
            (Op::InsertElement | Op::ShuffleVector, _) => {
                self.pair(operands);
                self.typed_value(operands[2]);
                if op == Op::InsertElement { code::INSERT_ELEMENT } else { code::SHUFFLE }
            }
            (Op::FNeg, _) => {
                self.typed_value(operands[0]);
                self.out().number(UNARY_OPERATIONS.encode(op));
                code::UNARY
            }
            (Op::VaArg, _) => {
                self.type_and_value(operands[0]);
                self.out().ty(f.local_type(inst));
                code::VA_ARG
            }
            (Op::ExtractElement | Op::Freeze, _) => {
                self.typed_values(operands);
                if op == Op::Freeze { code::FREEZE } else { code::EXTRACT_ELEMENT }
            }
            _ => unreachable!("{op:?} is not an instruction"),
        }
    }

    fn alloca(&mut self, inst: Value) -> u32 {
        let f = self.f;
        let Detail::Alloca { ty, align, inalloca, swifterror } = f.detail(inst) else {
            unreachable!("it is an alloca");
        };
        let (count, align) = (f.operand(inst, 0), encode_align(align));
        let (id, out) = (self.id(count), self.out());
        out.ty(ty);
        out.ty(f.ty(count));
        out.absolute(id);
        let bits = (alloca::INALLOCA * u64::from(inalloca))
            | (alloca::SWIFT_ERROR * u64::from(swifterror));
        out.number(align & 31 | bits | alloca::EXPLICIT_TYPE | align >> 5 << 8);
        let space = f.local_type(inst).address_space();
        if let Some(space) = space.filter(|&space| space != f.cx.layout().alloca_address_space) {
            out.number(space);
        }
        code::ALLOCA
    }

    fn ordering_and_scope(&mut self, access: Access) {
        self.out().number(ORDERINGS.encode(access.ordering));
        self.out().mention(Mention::Scope(access.scope));
    }

    #[inline(always)]
    fn memory_access(&mut self, inst: Value, access: Access, operands: &[Value]) -> u32 {
        let (plain, atomic) = match self.f.op(inst) {
            Op::Load => {
                self.typed_value(operands[0]);
                self.scratch.out.ty(self.f.local_type(inst));
                (code::LOAD, code::ATOMIC_LOAD)
            }
            Op::Store => {
                self.typed_values(&[operands[1], operands[0]]);
                (code::STORE, code::ATOMIC_STORE)
            }
            op => return self.atomic(op, access, operands),
        };
        self.out().number(encode_align(access.align));
        self.out().number(access.volatile);
        if !access.is_atomic() {
            return plain;
        }
        self.ordering_and_scope(access);
        atomic
    }

    fn atomic(&mut self, op: Op, access: Access, operands: &[Value]) -> u32 {
        if op == Op::Fence {
            self.ordering_and_scope(access);
            return code::FENCE;
        }
        self.typed_values(&operands[..2]);
        match op {
            Op::CmpXchg => self.value(operands[2]),
            _ => self.out().number(RMW_OPERATIONS.encode(access.rmw)),
        }
        self.out().number(access.volatile);
        self.ordering_and_scope(access);
        if op == Op::CmpXchg {
            self.out().numbers(&[ORDERINGS.encode(access.failure_ordering), access.weak.into()]);
        }
        self.out().number(encode_align(access.align));
        if op == Op::CmpXchg { code::CMPXCHG } else { code::ATOMIC_RMW }
    }

    pub(super) fn destinations(&mut self, blocks: &[Value]) {
        blocks.iter().for_each(|&block| self.destination(block));
    }

    fn terminator(&mut self, inst: Value, operands: &[Value]) -> u32 {
        match self.f.op(inst) {
            Op::Br => {
                self.destination(operands[0]);
                code::BR
            }
            Op::CondBr => {
                self.destinations(&operands[1..]);
                self.value(operands[0]);
                code::BR
            }
            op @ (Op::Ret | Op::Resume) => {
                self.typed_values(operands);
                if op == Op::Ret { code::RET } else { code::RESUME }
            }
            Op::Switch => {
                self.type_and_value(operands[0]);
                self.destination(operands[1]);
                for &[case, block] in operands[2..].as_chunks().0 {
                    self.scratch.out.absolute(self.id(case));
                    self.destination(block);
                }
                code::SWITCH
            }
            Op::IndirectBr => {
                self.type_and_value(operands[0]);
                self.destinations(&operands[1..]);
                code::INDIRECT_BR
            }
            op @ (Op::CatchRet | Op::CleanupRet) => {
                self.value(operands[0]);
                self.destinations(&operands[1..]);
                if op == Op::CatchRet { code::CATCH_RET } else { code::CLEANUP_RET }
            }
            Op::CatchSwitch => {
                let unwinds = self.f.detail(inst) == Detail::Unwinds;
                let (unwind, handlers) = operands[1..].split_at(unwinds.into());
                self.value(operands[0]);
                self.out().number(handlers.len() as u64);
                self.destinations(handlers);
                self.destinations(unwind);
                code::CATCH_SWITCH
            }
            _ => code::UNREACHABLE,
        }
    }

    fn pad(&mut self, inst: Value, operands: &[Value]) -> u32 {
        let f = self.f;
        if f.op(inst) == Op::LandingPad {
            self.out().ty(f.local_type(inst));
            self.out()
                .numbers(&[(f.detail(inst) == Detail::Cleanup).into(), operands.len() as u64]);
            for &clause in operands {
                self.out().number(f.ty(clause).is_array());
                self.typed_value(clause);
            }
            return code::LANDING_PAD;
        }
        if operands.iter().any(|&operand| f.ty(operand) == Type::METADATA) {
            self.out().records.refusal = Some("metadata as the argument of a pad");
        } else {
            self.value(operands[0]);
            self.out().number(operands.len() as u64 - 1);
            self.typed_values(&operands[1..]);
        }
        if f.op(inst) == Op::CatchPad { code::CATCH_PAD } else { code::CLEANUP_PAD }
    }
}
