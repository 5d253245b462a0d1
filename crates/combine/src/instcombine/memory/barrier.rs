//! Removes needless calls of `stackrestore` and of the `invariant.group` intrinsics.

use theriac_base::Op;
use theriac_ir::{Value, View};

use crate::instcombine::Combiner;

const MAX_SCAN: usize = 32;

fn is_call_of(view: View, value: Value, name: &[u8]) -> bool {
    view.op(value) == Op::Call
        && view.other_intrinsic_name(value).is_some_and(|own| own.starts_with(name))
        && !view.has_bundles(value)
}

/// The operand of `launder.invariant.group` or `strip.invariant.group`, which has the same address.
pub(super) fn before_group_barrier(view: View, value: Value) -> Option<Value> {
    let names: [&[u8]; 2] = [b"launder.invariant.group", b"strip.invariant.group"];
    names.iter().any(|name| is_call_of(view, value, name)).then(|| view.operand(value, 0))
}

pub(crate) fn simplify(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    view.other_intrinsic_name(inst)?;
    if is_call_of(view, inst, b"stackrestore") {
        is_needless_restore(view, inst).then(|| c.editor.erase(inst))?;
        return Some(inst);
    }
    let pointer = before_group_barrier(view, inst)?;
    if c.cx.is_undef_or_poison(pointer) || c.cx.is_zero(pointer) && !view.null_is_valid(c.ty(inst))
    {
        return Some(pointer);
    }
    // The later barrier forgets all that the earlier one does.
    let source = before_group_barrier(view, pointer)?;
    c.set_operand(inst, 0, source)
}

/// Whether the stack is as it was saved, or is restored again before anything can tell.
fn is_needless_restore(view: View, restore: Value) -> bool {
    let may_use_stack = |&inst: &Value| {
        view.op(inst) == Op::Alloca || view.op(inst).has_callee() || view.op(inst).is_terminator()
    };
    let saved = view.operand(restore, 0);
    let previous = view.insts_before(restore).take(MAX_SCAN).find(may_use_stack);
    let next = view.insts_after(restore).take(MAX_SCAN).find(may_use_stack);
    previous == Some(saved) && is_call_of(view, saved, b"stacksave")
        || next.is_some_and(|next| {
            matches!(view.op(next), Op::Ret | Op::Resume) || is_call_of(view, next, b"stackrestore")
        })
}
