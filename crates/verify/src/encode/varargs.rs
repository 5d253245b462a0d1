//! Variadic arguments.
//!
//! A list that the function keeps to itself holds a position, and the arguments are a function of
//! that. How any other works is the target machine's affair, so what is done with it is a call.

use theriac_interp::has_private_lists;
use theriac_ir::{AttrKind, MemoryEffects, ModRef, Type, Value, View};
use theriac_smt::Term;

use super::attributes::{CallPromises, ParameterPromises};
use super::{Callee, Encoder};
use crate::Stop;
use crate::model::{Lane, Lanes};

const POSITION_BYTES: u64 = 4;
const TAME: [AttrKind; 3] = [AttrKind::NoUnwind, AttrKind::WillReturn, AttrKind::NoFree];

/// Whether a call may find this function's variable arguments, through a list that has got out.
pub fn may_reach_variable_arguments(view: View, call: Value) -> bool {
    let starts_list = |inst| {
        view.op(inst).has_callee()
            && view.other_intrinsic_name(inst).is_some_and(|name| name.starts_with(b"va_start"))
    };
    (view.may_read_memory(call) || view.may_write_memory(call))
        && view.all_insts().any(starts_list)
        && !has_private_lists(view)
}

impl Encoder<'_, '_> {
    fn position(&mut self, list: Lane) -> Result<Lane, Stop> {
        let size = self.env.address(POSITION_BYTES);
        let is_dead = self.check_access(list, size, 1, ModRef::READ);
        Ok(self.read(self.state.snapshot.memory, list, Type::I32, 1)?[0]
            .poisoned_if(self.t, is_dead))
    }

    fn set_position(&mut self, list: Lane, position: Lane) -> Result<(), Stop> {
        self.check_access(list, self.env.address(POSITION_BYTES), 1, ModRef::WRITE);
        self.write(list, Type::I32, &[position], 1)
    }

    /// `va_start`, `va_end` or `va_copy`. `None` leaves it to the world.
    pub(super) fn list_intrinsic(
        &mut self,
        name: &[u8],
        arguments: &[Lanes],
    ) -> Result<Option<Lanes>, Stop> {
        if !has_private_lists(self.view) {
            return Ok(None);
        }
        let position = match arguments.get(1) {
            Some(original) => self.position(original[0])?,
            None => self.env.scalar(self.t.zero(32), self.t.bool(name.starts_with(b"va_end"))),
        };
        self.set_position(arguments[0][0], position)?;
        Ok(Some(Lanes::new()))
    }

    pub(super) fn variable_argument(&mut self) -> Result<Lanes, Stop> {
        let (t, list, ty) = (self.t, self.defined_operand(0)?, self.view.ty(self.inst));
        if !has_private_lists(self.view) {
            self.doubt_if(Term::TRUE, "what `va_arg` does depends on the target machine");
            let mut promises = CallPromises::new(MemoryEffects::ANY, &TAME);
            promises.parameters.push(ParameterPromises::new(&[]));
            let callee = Callee::Special(b"va_arg"[..].into());
            return self.hidden_call(callee, vec![[list].into()], promises, ty);
        }
        let position = self.position(list)?;
        let position = self.require_defined([position].into());
        self.set_position(
            list,
            Lane { bits: t.add(position[0].bits, t.int(32, 1)), ..position[0] },
        )?;
        // As with any such call, the target may only ask what the source has asked.
        let callee = Callee::Special(b"variadic argument"[..].into());
        self.hidden_call(callee, vec![position], CallPromises::new(MemoryEffects::NONE, &TAME), ty)
    }
}
