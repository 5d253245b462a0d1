//! Terminators other than calls, and the pads of exception handling.

use super::{Body, Shape};
use crate::bitstream::Record;
use crate::codes::function as code;
use crate::error::{Read, require};
use theriac_base::Op;
use theriac_ir::{Detail, Type};

impl Body<'_> {
    #[inline(always)]
    pub(super) fn branch(&mut self, record: &mut Record) -> Read<Shape> {
        let first = self.block_operand(record)?;
        if record.is_empty() {
            self.buffers.operands.push(first.into());
            return Ok(Shape::plain(Op::Br, Type::VOID));
        }
        let second = self.block_operand(record)?;
        self.operand_of(Type::I1, record)?;
        self.buffers.operands.extend_from_slice(&[first.into(), second.into()]);
        Ok(Shape::plain(Op::CondBr, Type::VOID))
    }

    pub(super) fn terminator(&mut self, code: u32, record: &mut Record) -> Read<Shape> {
        let types = &self.tables.types;
        let op = match code {
            code::RET if record.is_empty() => Op::Ret,
            code::RET => self.operand(record).map(|_| Op::Ret)?,
            code::RESUME => self.operand(record).map(|_| Op::Resume)?,
            code::SWITCH => {
                let ty = types.take_value_type(record)?;
                self.operand_of(ty, record)?;
                self.destination(record)?;
                while !record.is_empty() {
                    self.absolute_operand(ty, record)?;
                    self.destination(record)?;
                }
                Op::Switch
            }
            code::INDIRECT_BR => {
                self.operand_of(types.take_value_type(record)?, record)?;
                self.destinations(record).map(|()| Op::IndirectBr)?
            }
            code::CLEANUP_RET | code::CATCH_RET => {
                self.operand_of(Type::TOKEN, record)?;
                self.destinations(record)?;
                if code == code::CATCH_RET { Op::CatchRet } else { Op::CleanupRet }
            }
            code::CATCH_SWITCH => return self.catch_switch(record),
            _ => Op::Unreachable,
        };
        Ok(Shape::plain(op, Type::VOID))
    }

    fn destinations(&mut self, record: &mut Record) -> Read<()> {
        (0..record.0.len()).try_for_each(|_| self.destination(record))
    }

    fn catch_switch(&mut self, record: &mut Record) -> Read<Shape> {
        let mut shape = Shape::plain(Op::CatchSwitch, Type::TOKEN);
        self.operand_of(Type::TOKEN, record)?;
        let count = record.take()?;
        require!(count > 0, "a catchswitch needs a handler");
        self.destinations(&mut Record(record.slice(count)?))?;
        if !record.is_empty() {
            self.destination(record)?;
            self.buffers.operands[1..].rotate_right(1);
            shape.detail = Detail::Unwinds;
        }
        Ok(shape)
    }

    pub(super) fn funclet_pad(&mut self, op: Op, record: &mut Record) -> Read<Shape> {
        self.operand_of(Type::TOKEN, record)?;
        for _ in 0..record.take()? {
            self.operand(record)?;
        }
        Ok(Shape::plain(op, Type::TOKEN))
    }

    pub(super) fn landing_pad(&mut self, record: &mut Record) -> Read<Shape> {
        let ty = self.tables.types.take_value_type(record)?;
        let detail = if record.take()? != 0 { Detail::Cleanup } else { Detail::None };
        for _ in 0..record.take()? {
            let is_filter = record.take()? != 0;
            require!(
                self.operand(record)?.is_array() == is_filter,
                "a 'filter' clause takes an array, and a 'catch' clause anything else"
            );
        }
        require!(
            self.buffers.operands.iter().all(|clause| clause.is_constant()),
            "a clause of a landingpad is not a constant"
        );
        Ok(Shape { detail, ..Shape::plain(Op::LandingPad, ty) })
    }
}
