//! Variadic arguments. They are laid out in slots of eight bytes, and a `va_list` holds a pointer
//! to the next: on x86-64 System V as the overflow area of a list with no registers left, so that
//! the code which front ends emit in place of `va_arg` works too.

use theriac_ir::{Type, Value};

use crate::calls::Invocation;
use crate::machine::{Flow, Machine};
use crate::{Doubt, Layout, Pointer, Val};

const SLOT: u64 = 8;

impl Machine<'_> {
    fn is_system_v(&self) -> bool {
        self.cx.triple.starts_with("x86_64") && !self.cx.triple.contains("windows")
    }

    /// Where a list keeps its pointer to the next argument.
    fn cursor(&self, list: Pointer) -> Pointer {
        list.offset_by(if self.is_system_v() { 8 } else { 0 })
    }

    fn slot(&self, ty: Type) -> Flow<Layout> {
        Ok(Layout {
            size: self.alloc_size(ty)?.next_multiple_of(SLOT),
            align: self.cx.abi_align(ty).bytes().max(SLOT),
        })
    }

    pub fn va_start(&mut self, call: &Invocation) -> Flow<Val> {
        if self.frames.len() == 1 && !self.options.whole_program {
            return self.unsupported("the variadic arguments of the function being run");
        }
        self.doubt(Doubt::Target);
        let (list, arguments) = (self.pointer_argument(call, 0)?, self.frame().variadic.clone());
        let (mut offsets, mut size) = (Vec::new(), 0u64);
        for (_, ty) in &arguments {
            let slot = self.slot(*ty)?;
            offsets.push(size.next_multiple_of(slot.align));
            size = size.next_multiple_of(slot.align) + slot.size;
        }
        let area = self.allocate_on_stack(Layout { size, align: 64 }, Type::PTR)?;
        for ((val, ty), offset) in arguments.iter().zip(offsets) {
            self.store(area.offset_by(offset), val, *ty, 1)?;
        }
        if self.is_system_v() {
            self.store(list, &Val::int(32, 48), Type::I32, 1)?;
            self.store(list.offset_by(4), &Val::int(32, 176), Type::I32, 1)?;
            self.store(list.offset_by(16), &Val::Pointer(Pointer::NULL), Type::PTR, 1)?;
        }
        self.store(self.cursor(list), &Val::Pointer(area), Type::PTR, 1)?;
        Ok(Val::void())
    }

    pub fn va_copy(&mut self, call: &Invocation) -> Flow<Val> {
        self.doubt(Doubt::Target);
        let (to, from) = (self.pointer_argument(call, 0)?, self.pointer_argument(call, 1)?);
        let size = if self.is_system_v() { 24 } else { self.store_size(Type::PTR)? };
        self.copy((to, 1), (from, 1), size, true)?;
        Ok(Val::void())
    }

    pub fn va_arg(&mut self, inst: Value) -> Flow<Val> {
        self.doubt(Doubt::Target);
        let view = self.view();
        let list = self.pointer_operand(view.operand(inst, 0), "the argument list")?;
        let next = self.load(self.cursor(list), Type::PTR, 1)?;
        let (next, slot) =
            (self.pointer(&next, Type::PTR, "the argument list")?, self.slot(view.ty(inst))?);
        let argument = next.offset_by(next.address.wrapping_neg() % slot.align);
        self.store(self.cursor(list), &Val::Pointer(argument.offset_by(slot.size)), Type::PTR, 1)?;
        self.load(argument, view.ty(inst), 1)
    }
}
