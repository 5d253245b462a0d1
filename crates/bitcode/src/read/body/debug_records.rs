//! Debug locations and debug records. Both follow the instruction that they belong to.

use super::Body;
use crate::bitstream::Record;
use crate::codes::function as code;
use crate::error::{Read, fail, require};
use crate::read::metadata;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Position, Type, Value};

impl Body<'_> {
    #[inline(always)]
    fn last_instruction(&self) -> Read<Value> {
        match self.buffers.insts.last() {
            Some(&inst) => Ok(inst),
            None => fail!("debug info comes before the first instruction"),
        }
    }

    pub(super) fn location(&mut self, record: &mut Record) -> Read<()> {
        let (line, column) = (record.take()?, record.take()?);
        let node =
            |operand: u64| operand.checked_sub(1).map(|id| self.metadata.node(id)).transpose();
        let (scope, inlined_at) = (node(record.take()?)?, node(record.take()?)?);
        let Some(scope) = scope else { fail!("a debug location has no scope") };
        let location = metadata::location(line, column, scope, inlined_at, record);
        self.location = Some(self.cx.metadata.intern_location(location));
        self.locate_last()
    }

    #[inline(always)]
    pub(super) fn locate_last(&mut self) -> Read<()> {
        self.editor.set_debug_location(self.last_instruction()?, self.location);
        Ok(())
    }

    fn node_operand(&mut self, record: &mut Record) -> Read<()> {
        self.buffers.operands.push(self.metadata.node(record.take()?)?.into());
        Ok(())
    }

    pub(super) fn debug_record(&mut self, code: u32, record: &mut Record) -> Read<()> {
        let (before, location) = (self.last_instruction()?, self.metadata.node(record.take()?)?);
        require!(self.editor.op(before) != Op::Phi, "a debug record comes before a phi");
        self.node_operand(record)?;
        if code != code::DBG_LABEL {
            self.node_operand(record)?;
        }
        let (op, detail) = match code {
            code::DBG_LABEL => (Op::DbgLabel, Detail::None),
            code::SIMPLE_DBG_VALUE => (Op::DbgValue, self.operand(record).map(|_| Detail::None)?),
            code::DBG_VALUE => (Op::DbgValue, self.locations(record.take()?)?),
            code::DBG_DECLARE => (Op::DbgDeclare, self.locations(record.take()?)?),
            code::DBG_DECLARE_VALUE => (Op::DbgDeclareValue, self.locations(record.take()?)?),
            _ => (Op::DbgAssign, self.assignment(record)?),
        };
        let node = self.editor.create(op, Type::VOID, Flags::NONE, detail, &self.buffers.operands);
        self.editor.insert(node, Position::Before(before));
        self.editor.set_debug_location(node, Some(location));
        Ok(())
    }

    /// Reads what a `#dbg_assign` has after its expression.
    fn assignment(&mut self, record: &mut Record) -> Read<Detail> {
        let locations = record.take()?;
        self.node_operand(record)?;
        let expression = self.metadata.node(record.take()?)?;
        let address = self.unwrapped(record.take()?)?;
        self.buffers.operands.extend([address, expression.into()]);
        self.locations(locations)
    }
}
