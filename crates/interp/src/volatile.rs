//! Volatile accesses, which the outside sees and which need not be to memory.

use theriac_base::Op;
use theriac_ir::{AttrKind, Type, Value};

use crate::machine::{Flow, Machine};
use crate::{Action, Ending, Event, ObjectId, Pointer, Undefined, Val};

fn is_local(pointer: Pointer) -> bool {
    matches!(pointer.object(), Some(ObjectId::Local(_)))
}

impl Machine<'_> {
    /// Whether a volatile access here is held to the rules of any other. A whole program has no
    /// devices, and neither has a function's own stack.
    pub fn is_plain_memory(&mut self, pointer: Pointer, size: u64, writes: bool) -> bool {
        self.options.whole_program
            || is_local(pointer)
            || self.resolve(pointer).is_some_and(|id| {
                let object = self.object(id);
                object.alive && object.holds(pointer.address, size) && (object.writable || !writes)
            })
    }

    /// A volatile access to an address that is not memory. What it reads is zero.
    pub fn access_device(
        &mut self,
        inst: Value,
        pointer: Pointer,
        ty: Type,
        align: u64,
    ) -> Flow<Val> {
        let is_aligned = pointer.address.is_multiple_of(align);
        self.require(is_aligned, Undefined::Misaligned { alignment: align })?;
        match self.view().op(inst) {
            Op::Load => {
                self.volatile_access(Op::Load, pointer, ty, None)?;
                let zero = self.zero(ty)?;
                self.apply_metadata(zero, inst)
            }
            Op::Store => {
                let stored = self.operand(self.view().operand(inst, 0))?;
                self.volatile_access(Op::Store, pointer, ty, Some(&stored))?;
                Ok(Val::void())
            }
            _ => self.unsupported("a volatile atomic operation on what is not memory"),
        }
    }

    /// Shows the access of the current instruction to the outside.
    pub fn volatile_access(
        &mut self,
        op: Op,
        pointer: Pointer,
        ty: Type,
        stored: Option<&Val>,
    ) -> Flow<()> {
        let stored = stored.map(|val| self.publish(val, ty)).transpose()?;
        let is_float = self.cx.scalar_type(ty).is_float();
        self.note_volatile(pointer, self.store_size(ty)?, is_float, stored);
        if op != Op::Store || is_local(pointer) {
            return Ok(());
        }
        self.volatile_stores += 1;
        if !self.world.stops_at_volatile_store(self.volatile_stores - 1) {
            return Ok(());
        }
        let must_return = self.any_frame_has(AttrKind::WillReturn);
        self.require(!must_return, Undefined::Attribute(AttrKind::WillReturn))?;
        self.record(self.at.value, None);
        Err(Ending::Exited.into())
    }

    pub fn note_volatile(
        &mut self,
        pointer: Pointer,
        size: u64,
        is_float: bool,
        stored: Option<Val>,
    ) {
        let action = Action::Volatile { pointer, size, is_float, stored };
        self.events.push(Event { at: self.at, action });
        self.changes += 1;
    }
}
