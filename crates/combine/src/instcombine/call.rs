//! What holds of a call to any function.

use smallvec::SmallVec;
use theriac_analysis::{object_size, returned_argument, strip_constant_offsets};

use theriac_ir::{Attr, AttrKind, TailKind, Value};

use super::Combiner;

pub(super) fn undefined_callee(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, callee) = (c.view(), c.editor.callee(inst)?);
    let is_undefined = c.cx.is_undef_or_poison(callee)
        || c.cx.is_zero(callee) && !view.null_is_valid(view.ty(callee));
    (is_undefined && view.call_site(inst)?.tail != TailKind::MustTail)
        .then(|| c.mark_unreachable(inst))?
}

/// Uses the argument that is marked `returned` in place of the result.
pub(super) fn returned(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let argument = (!view.is_unused(inst)).then(|| returned_argument(view, inst))??;
    (view.ty(argument) == view.ty(inst) && view.call_site(inst)?.tail != TailKind::MustTail)
        .then_some(argument)
}

/// Marks the pointer arguments that are known not to be null.
pub(super) fn non_null_arguments(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, q) = (c.cx, c.view(), c.query());
    let (arguments, lists) = (view.call_arguments(inst), view.call_attr_lists(inst));
    let is_news = |&index: &usize| {
        view.ty(arguments[index]).is_pointer()
            && !lists.iter().any(|list| cx.attrs(list.param(index)).has(AttrKind::NonNull))
            && q.is_non_zero(arguments[index])
    };
    let indices: SmallVec<[usize; 4]> = (0..arguments.len()).filter(is_news).collect();
    indices.first()?;
    c.editor.edit_call_attrs(inst, |attrs| {
        for index in indices {
            attrs.set_param(index, cx.with_attr(attrs.param(index), Attr::Flag(AttrKind::NonNull)));
        }
    });
    Some(inst)
}

/// `objectsize` of a constant offset into an object of known size.
pub(super) fn known_object_size(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let &[pointer, _, null_is_unknown, _] = view.operands(inst) else { return None };
    let (object, offset) = strip_constant_offsets(view, pointer);
    let is_null = c.cx.is_zero(object)
        && null_is_unknown == Value::FALSE
        && !view.null_is_valid(view.ty(object));
    let size =
        if is_null || c.cx.is_undef_or_poison(object) { 0 } else { object_size(view, object)? };
    let left = u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset));
    (left.checked_shr(ty.int_width()?.min(63)) == Some(0)).then(|| c.cx.small_int(ty, left as i64))
}
