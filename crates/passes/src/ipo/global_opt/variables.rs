//! Simplifies a variable that is never read, never changed, or only ever given one value.

use super::status::{Access, AccessKind};
use super::{Edit, Edits};
use crate::PassContext;
use crate::ipo::mentions::view_of;
use theriac_analysis::reinterpret_constant;
use theriac_base::Op;
use theriac_ir::{Constant, Context, Global, GlobalId, GlobalKind, Module, Type, Use, Value, View};

/// How many of a type's parts are searched for a pointer before one is assumed.
const MAX_TYPES: usize = 32;

/// Returns whether only this module's instructions read and write a variable, given that its
/// address does not escape. The linker's symbols for a section lead to whatever is in it.
pub(super) fn is_only_accessed_here(cx: &Context, global: &Global) -> bool {
    global.linkage.is_local()
        && global.section.is_none()
        && cx.definitive_initializer(global).is_some()
        && cx.constant_initializer(global).is_none()
}

/// Returns true if there is nothing more to gain from the variable.
pub(super) fn simplify(
    module: &mut Module,
    id: GlobalId,
    accesses: &[Access],
    edits: &mut Edits,
    context: &mut PassContext,
) -> bool {
    let (cx, global) = (&module.context, module.context.global(id));
    let Some(initializer) = cx.definitive_initializer(global) else { return true };
    let writes = || accesses.iter().filter(|access| access.writes());
    let erase = |write: &Access| (write.body, Edit::Erase(write.inst));
    if accesses.iter().all(Access::writes) {
        let is_root = may_hold_pointer(cx, global.value_type);
        let is_needed = |write: &&Access| keeps_memory_reachable(module, write, is_root);
        edits.extend(writes().filter(|write| !is_needed(write)).map(erase));
        context.count("variables never read", 1);
        return true;
    }
    let mut changes = writes().filter(|write| !rewrites(module, write, initializer));
    let stored = |write: &Access| whole_constant_stored(module, write, global.value_type);
    let value = match changes.next().map(stored) {
        None => initializer,
        Some(Some(value)) if changes.all(|other| stored(other) == Some(value)) => {
            if !cx.is_undef_or_poison(initializer) {
                if cx.is_zero(initializer) && global.value_type.is_pointer() {
                    forward_to_dereferences(module, accesses, value, edits);
                }
                return false;
            }
            value
        }
        Some(_) => return false,
    };
    edits.extend(writes().map(erase));
    edits.extend(accesses.iter().filter_map(|access| fold(module, access, value)));
    if let GlobalKind::Variable(variable) = &mut module.context.global_mut(id).kind {
        (variable.initializer, variable.is_constant) = (Some(value), true);
    }
    context.count("variables made constant", 1);
    true
}

/// A program stores a pointer that it never reads to tell a leak checker that it is no leak.
fn keeps_memory_reachable(module: &Module, write: &Access, may_hold_pointer: bool) -> bool {
    let view = view_of(module, write.body);
    match view.op(write.inst) {
        Op::Store => {
            let value = view.operand(write.inst, 0);
            value.is_local() && self::may_hold_pointer(view.cx, view.ty(value))
        }
        Op::Memset => false,
        _ => may_hold_pointer,
    }
}

fn may_hold_pointer(cx: &Context, ty: Type) -> bool {
    let mut pending = vec![ty];
    for _ in 0..MAX_TYPES {
        match pending.pop() {
            None => return false,
            Some(ty) if ty.is_pointer() => return true,
            Some(ty) => pending.extend(cx.inner_types(ty)),
        }
    }
    true
}

/// Returns whether a write puts back what the variable started with.
fn rewrites(module: &Module, write: &Access, initializer: Value) -> bool {
    let view = view_of(module, write.body);
    let value = match view.op(write.inst) {
        Op::Store => view.operand(write.inst, 0),
        Op::Memset => view.operand(write.inst, 1),
        _ => return false,
    };
    view.cx.is_zero(value) && view.cx.is_zero(initializer)
        || value == initializer && write.kind == AccessKind::Store && write.offset == Some(0)
}

/// Returns what a store of the whole variable writes, if that could be its initializer.
fn whole_constant_stored(module: &Module, write: &Access, ty: Type) -> Option<Value> {
    let view = view_of(module, write.body);
    let [value, _] = view.matches(write.inst, Op::Store)?;
    let is_static = match value.as_global().map(|id| view.cx.global(id)) {
        Some(global) => global.thread_local.is_none() && global.dll_storage.is_none(),
        None => {
            view.cx.int_value(value).is_some()
                || matches!(view.cx.constant(value), Some(Constant::Float(_) | Constant::Zero))
        }
    };
    (is_static && write.offset == Some(0) && view.ty(value) == ty).then_some(value)
}

fn fold(module: &Module, access: &Access, contents: Value) -> Option<(usize, Edit)> {
    let (cx, ty) = (&module.context, view_of(module, access.body).ty(access.inst));
    (access.kind == AccessKind::Load).then_some(())?;
    let offset = access.offset.or(cx.is_zero(contents).then_some(0))?;
    let value = reinterpret_constant(cx, contents, offset, ty)?;
    Some((access.body, Edit::Fold(access.inst, value)))
}

/// The variable holds null or `value`, so where null would be undefined behaviour it is `value`.
fn forward_to_dereferences(module: &Module, accesses: &[Access], value: Value, edits: &mut Edits) {
    for load in accesses.iter().filter(|access| access.kind == AccessKind::Load) {
        let (view, ty) = (view_of(module, load.body), module.context.constant_type(value));
        if load.offset == Some(0) && view.ty(load.inst) == ty && !view.null_is_valid(ty) {
            let uses = view.uses(load.inst).filter(|&found| is_dereference(view, found));
            edits.extend(uses.map(|found| (load.body, Edit::SetOperand(found, value))));
        }
    }
}

fn is_dereference(view: View, Use { user, index }: Use) -> bool {
    let is_last = index + 1 == view.operands(user).len();
    match view.op(user) {
        Op::Load | Op::Store => is_last && !view.is_volatile(user),
        Op::Call | Op::Invoke => is_last && !view.has_bundles(user),
        _ => false,
    }
}
