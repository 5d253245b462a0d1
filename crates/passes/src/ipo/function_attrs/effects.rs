//! The attributes of a function itself: what memory it touches, and how it may end.

use super::Members;
use crate::utils::cycles::has_cycle;
use theriac_analysis::{is_identified_object, is_read_only_object, underlying_objects};
use theriac_base::Op;
use theriac_ir::{
    AtomicOrdering, Attr, AttrKind, MemoryEffects, MemoryKind, ModRef, Type, Value, View,
};

/// What the members of a component may do, taken together.
pub(super) struct Effects {
    memory: MemoryEffects,
    /// What the pointers that members pass to each other point to. That matters only if some member
    /// accesses memory through an argument.
    passed_memory: MemoryEffects,
    may_unwind: bool,
    may_free: bool,
    may_synchronize: bool,
    may_recurse: bool,
}

impl Effects {
    pub fn of(members: &Members) -> Effects {
        let mut effects = Effects {
            memory: MemoryEffects::NONE,
            passed_memory: MemoryEffects::NONE,
            may_unwind: false,
            may_free: false,
            may_synchronize: false,
            may_recurse: false,
        };
        for &view in &members.views {
            let has =
                |kind| view.own_attrs().params.iter().any(|&set| view.cx.attrs(set).has(kind));
            // The call itself consumes such arguments.
            if has(AttrKind::InAlloca) || has(AttrKind::Preallocated) {
                effects.add(MemoryEffects::only(MemoryKind::Argument, ModRef::READ_WRITE));
            }
            for inst in view.all_insts().filter(|&inst| !view.op(inst).is_pure()) {
                effects.visit(members, view, inst);
            }
        }
        let through_arguments = MemoryEffects::everywhere(effects.memory.get(MemoryKind::Argument));
        effects.add(effects.passed_memory.intersect(through_arguments));
        effects
    }

    fn add(&mut self, memory: MemoryEffects) {
        self.memory = self.memory.union(memory);
    }

    fn visit(&mut self, members: &Members, view: View, inst: Value) {
        let op = view.op(inst);
        if members.called_by(view, inst).is_some() {
            self.may_recurse = true;
            let passed = through_arguments(view, inst, ModRef::READ_WRITE);
            self.passed_memory = self.passed_memory.union(passed);
            self.add(copied_arguments(view, inst));
            return;
        }
        // The search for a handler goes through this frame even if its landing pad never resumes.
        self.may_unwind |=
            view.may_throw(inst) || op == Op::Invoke && !view.call_has(inst, AttrKind::NoUnwind);
        self.may_synchronize |= may_synchronize(view, inst);
        if op.has_callee() {
            let is_read_only = !view.may_write_memory(inst);
            self.may_free |= !view.call_has(inst, AttrKind::NoFree) && !is_read_only;
            let is_leaf = view.called_function(inst).is_some_and(|callee| {
                view.call_has(inst, AttrKind::NoRecurse)
                    || callee.is_declaration() && view.call_has(inst, AttrKind::NoCallback)
            });
            self.may_recurse |= !is_leaf;
        }
        if self.memory != MemoryEffects::ANY {
            self.add(memory_of(view, inst));
        }
    }

    /// The attributes that hold for one member.
    pub fn attributes(&self, view: View) -> Vec<Attr> {
        use AttrKind::*;
        let memory = self.memory.intersect(view.function_attrs().memory());
        // Another function may go on for ever, even when one that must make progress calls it.
        let progresses =
            |inst| view.will_return(inst) || view.callee(inst) == Some(view.id().into());
        let will_return = view.function_has(MustProgress)
            && !memory.overall().writes()
            && view.all_insts().all(progresses)
            || view.function_has(WillReturn)
            || view.all_insts().all(|inst| view.will_return(inst)) && !has_cycle(&view);
        let flags = [
            (NoUnwind, !self.may_unwind),
            (NoFree, !self.may_free),
            (NoSync, !self.may_synchronize),
            (NoRecurse, !self.may_recurse),
            (WillReturn, will_return),
            (MustProgress, will_return),
            (NoReturn, !can_return(view)),
        ];
        let flags = flags.into_iter().filter(|flag| flag.1).map(|flag| Attr::Flag(flag.0));
        let memory = (memory != MemoryEffects::ANY).then_some(Attr::Int(Memory, memory.0.into()));
        flags.chain(memory).collect()
    }
}

fn is_ordering(view: View, inst: Value) -> bool {
    view.access(inst).is_some_and(|access| {
        access.ordering.max(access.failure_ordering) > AtomicOrdering::Monotonic
    })
}

fn may_synchronize(view: View, inst: Value) -> bool {
    if view.op(inst).has_callee() {
        return !view.call_has(inst, AttrKind::NoSync) || view.has_bundles(inst);
    }
    view.is_volatile(inst)
        || view.access(inst).is_some_and(|access| access.ordering > AtomicOrdering::Unordered)
}

/// What an instruction does to the memory that the function's callers can see.
fn memory_of(view: View, inst: Value) -> MemoryEffects {
    let op = view.op(inst);
    if op.has_callee() || op.is_intrinsic() {
        let own = view.call_effects(inst);
        // A callee may reach the memory of an argument through an escaped pointer.
        let escaped = MemoryEffects::only(MemoryKind::Argument, own.get(MemoryKind::Other));
        return (own.with(MemoryKind::Argument, ModRef::NONE).union(escaped))
            .union(through_arguments(view, inst, own.get(MemoryKind::Argument)))
            .union(copied_arguments(view, inst));
    }
    let access = view.memory_access(inst);
    // An acquire or a release makes other threads' accesses to any memory visible.
    let Some(pointer) = view.accessed_pointer(inst).filter(|_| !is_ordering(view, inst)) else {
        return MemoryEffects::everywhere(access);
    };
    let hidden = if view.is_volatile(inst) { access } else { ModRef::NONE };
    through(view, pointer, access).union(MemoryEffects::only(MemoryKind::Inaccessible, hidden))
}

/// A call reads its `byval` arguments, whatever its callee does.
fn copied_arguments(view: View, call: Value) -> MemoryEffects {
    let arguments = view.call_arguments(call).iter().enumerate();
    let copied = arguments.filter(|each| view.param_attr(call, each.0, AttrKind::ByVal).is_some());
    copied.fold(MemoryEffects::NONE, |all, each| all.union(through(view, *each.1, ModRef::READ)))
}

fn through_arguments(view: View, call: Value, access: ModRef) -> MemoryEffects {
    let mut all = MemoryEffects::NONE;
    for (index, &argument) in view.call_arguments(call).iter().enumerate() {
        let ty = view.ty(argument);
        if access != ModRef::NONE && ty != Type::METADATA && may_hold_pointer(view, ty) {
            let access = access.intersect(super::parameters::declared_access(view, call, index));
            all = all.union(through(view, argument, access));
        }
    }
    all
}

fn may_hold_pointer(view: View, ty: Type) -> bool {
    view.cx.scalar_type(ty).is_pointer() || ty.is_aggregate()
}

/// The kinds of memory that an access through this pointer may touch.
fn through(view: View, pointer: Value, access: ModRef) -> MemoryEffects {
    let only = |kind| MemoryEffects::only(kind, access);
    let elsewhere = only(MemoryKind::Other).union(only(MemoryKind::Errno));
    let anywhere = elsewhere.union(only(MemoryKind::Argument));
    let kinds_of = |object: Value| match view.op(object) {
        Op::Alloca => MemoryEffects::NONE,
        Op::Argument => only(MemoryKind::Argument),
        _ if !access.writes() && is_read_only_object(view, object) => MemoryEffects::NONE,
        _ if is_identified_object(view, object) => elsewhere,
        _ => anywhere,
    };
    match underlying_objects(view, pointer).filter(|_| view.ty(pointer).is_pointer()) {
        Some(objects) => {
            objects.into_iter().map(kinds_of).fold(MemoryEffects::NONE, MemoryEffects::union)
        }
        None => anywhere,
    }
}

fn can_return(view: View) -> bool {
    view.blocks().any(|block| view.op(view.terminator(block)) == Op::Ret)
}
