//! Variadic arguments. They are laid out in slots of eight bytes, and a `va_list` holds a pointer
//! to the next: on x86-64 System V as the overflow area of a list with no registers left, so that
//! the code which front ends emit in place of `va_arg` works too.
//!
//! Those of the outermost function come from the world instead, and its lists hold a position.

use theriac_base::Op;
use theriac_ir::{Arch, MemoryEffects, Os, Type, Value, View};

use crate::calls::Invocation;
use crate::machine::{Flow, Machine};
use crate::{Action, Call, Callee, Doubt, Event, Layout, Pointer, Reply, Undefined, Val};

const SLOT: u64 = 8;

/// The operands of an instruction that are argument lists.
fn lists(view: View<'_>, inst: Value) -> &[Value] {
    let is_list_intrinsic = |name: &[u8]| name.starts_with(b"va_");
    match view.op(inst) {
        Op::VaArg => view.function.operands(inst),
        _ if view.other_intrinsic_name(inst).is_some_and(is_list_intrinsic) => {
            view.call_arguments(inst)
        }
        _ => &[],
    }
}

/// Whether the function's argument lists are locals of which it only asks for scalars. How the
/// target machine lays them out then makes no difference.
pub fn has_private_lists(view: View) -> bool {
    let leaves_it_shut = |user| {
        !lists(view, user).is_empty()
            || matches!(view.op(user), Op::LifetimeStart | Op::LifetimeEnd)
    };
    let is_private = |&list: &Value| {
        view.is_instruction(list)
            && view.op(list) == Op::Alloca
            && view.users(list).all(leaves_it_shut)
    };
    view.all_insts().all(|inst| {
        lists(view, inst).iter().all(is_private)
            && (view.op(inst) != Op::VaArg || reader_name(view.ty(inst)).is_some())
    })
}

/// The function from a position to the variadic argument there, which only exists at one type.
fn reader_name(ty: Type) -> Option<String> {
    let integer = ty.int_width().map(|width| format!("i{width}"));
    let float = || ty.float_kind().map(|kind| kind.name().to_owned());
    let name = integer.or_else(float).or_else(|| (ty == Type::PTR).then(|| "ptr".to_owned()))?;
    Some(format!("va_arg.{name}"))
}

impl Machine<'_> {
    fn lists_hold_positions(&self) -> bool {
        self.frames.len() == 1 && !self.options.whole_program && has_private_lists(self.view())
    }

    fn ask_for_argument(&mut self, list: Pointer, ty: Type) -> Flow<Val> {
        let position = self.load(list, Type::I32, 1)?;
        let position = self.integer(&position, Type::I32, "the argument list")?;
        self.store(list, &Val::Bits(position.incremented()), Type::I32, 1)?;
        let callee = Callee::Named(reader_name(ty).unwrap_or_default().into_bytes().into());
        let (arguments, effects) = (vec![Val::Bits(position)], MemoryEffects::NONE);
        self.grant_access(effects, &[], false);
        let memory = self.publish_memory(|_| false)?;
        let call = Call {
            view: self.view(),
            at: self.at,
            event: self.events.len(),
            callee: &callee,
            arguments: &arguments,
            result_type: ty,
            effects,
            limits: &[],
            may_unwind: false,
            may_exit: false,
            may_return: true,
            may_free: false,
            memory: &memory,
        };
        let reply = self.world.call(&call).reply;
        let action = Action::Call {
            callee,
            arguments,
            effects,
            removable: true,
            memory,
            reply: reply.clone(),
        };
        self.events.push(Event { at: self.at, action });
        match reply {
            Reply::Return(argument) => Ok(argument),
            Reply::Undefined => self.undefined(Undefined::MissingArgument),
            _ => self.unsupported("the variadic arguments of the function being run"),
        }
    }

    fn is_system_v(&self) -> bool {
        self.cx.triple.arch() == Arch::X86_64 && self.cx.triple.os() != Os::Windows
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
        if self.lists_hold_positions() {
            let list = self.pointer_argument(call, 0)?;
            return self.store(list, &Val::int(32, 0), Type::I32, 1).map(|()| Val::void());
        }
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

    pub fn va_end(&mut self, call: &Invocation) -> Flow<Val> {
        if self.lists_hold_positions() {
            let list = self.pointer_argument(call, 0)?;
            self.store(list, &Val::POISON, Type::I32, 1)?;
        }
        Ok(Val::void())
    }

    pub fn va_copy(&mut self, call: &Invocation) -> Flow<Val> {
        let (to, from) = (self.pointer_argument(call, 0)?, self.pointer_argument(call, 1)?);
        let size = if self.lists_hold_positions() {
            self.store_size(Type::I32)?
        } else {
            self.doubt(Doubt::Target);
            if self.is_system_v() { 24 } else { self.store_size(Type::PTR)? }
        };
        self.copy((to, 1), (from, 1), size, true)?;
        Ok(Val::void())
    }

    pub fn va_arg(&mut self, inst: Value) -> Flow<Val> {
        let view = self.view();
        let list = self.pointer_operand(view.operand(inst, 0), "the argument list")?;
        if self.lists_hold_positions() {
            return self.ask_for_argument(list, view.ty(inst));
        }
        self.doubt(Doubt::Target);
        let next = self.load(self.cursor(list), Type::PTR, 1)?;
        let (next, slot) =
            (self.pointer(&next, Type::PTR, "the argument list")?, self.slot(view.ty(inst))?);
        let argument = next.offset_by(next.address.wrapping_neg() % slot.align);
        self.store(self.cursor(list), &Val::Pointer(argument.offset_by(slot.size)), Type::PTR, 1)?;
        self.load(argument, view.ty(inst), 1)
    }
}
