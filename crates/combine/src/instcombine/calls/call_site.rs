//! Transforms that apply to a call of any function.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_analysis::{object_size, returned_argument, strip_constant_offsets};
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, AttrSet, CallAttrs, Detail, TailKind, Value};

use crate::instcombine::Combiner;

type Indices = SmallVec<[u32; 4]>;

/// A cache of attributes with `nonnull` added, since interning them again is slow.
#[derive(Default)]
pub(crate) struct NonNullMarks {
    /// The key has the old call site and the indices of the arguments to mark.
    sites: FxHashMap<(Detail, Indices), Detail>,
    sets: FxHashMap<AttrSet, AttrSet>,
}

/// A call of null, undef or poison is unreachable.
pub(crate) fn undefined_callee(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, callee) = (c.view(), c.editor.callee(inst)?);
    let is_undefined = c.cx.is_undef_or_poison(callee)
        || c.cx.is_zero(callee) && !view.null_is_valid(view.ty(callee));
    (is_undefined && view.call_site(inst)?.tail != TailKind::MustTail)
        .then(|| c.mark_unreachable(inst))?
}

/// Uses the argument that is marked `returned` in place of the result.
pub(crate) fn returned(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let argument = (!view.is_unused(inst)).then(|| returned_argument(view, inst))??;
    (view.ty(argument) == view.ty(inst) && view.call_site(inst)?.tail != TailKind::MustTail)
        .then_some(argument)
}

/// `select c, p, null -> p`, as an argument or a result that is `nonnull`.
pub(crate) fn null_arm(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let is_marked = |index: usize| match view.op(inst) {
        Op::Ret => cx.attrs(view.own_attrs().result).has(AttrKind::NonNull),
        _ => {
            index < view.call_arguments(inst).len()
                && view.param_attr(inst, index, AttrKind::NonNull).is_some()
        }
    };
    let (index, arm) = view.operands(inst).iter().enumerate().find_map(|(index, &operand)| {
        let [_, a, b] = view.matches(operand, Op::Select)?;
        let arm = if cx.is_zero(b) { a } else { cx.is_zero(a).then_some(b)? };
        is_marked(index).then_some((index, arm))
    })?;
    c.set_operand(inst, index, arm)
}

/// Marks the pointer arguments that are known not to be null.
pub(crate) fn non_null_arguments(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, q) = (c.cx, c.view(), c.query());
    let (arguments, mut lists) = (view.call_arguments(inst), None);
    let mut indices = Indices::new();
    for (index, &argument) in arguments.iter().enumerate() {
        let is_marked = |list: &&CallAttrs| cx.attrs(list.param(index)).has(AttrKind::NonNull);
        if view.ty(argument).is_pointer()
            && !lists.get_or_insert_with(|| view.call_attr_lists(inst)).iter().any(is_marked)
            && q.is_non_zero(argument)
        {
            indices.push(index as u32);
        }
    }
    indices.first()?;
    let NonNullMarks { sites, sets } = &mut c.scratch.non_null_marks;
    match sites.entry((c.editor.detail(inst), indices)) {
        Entry::Occupied(known) => c.editor.set_detail(inst, *known.get()),
        Entry::Vacant(new) => {
            c.editor.edit_call_attrs(inst, |attrs| {
                for index in new.key().1.iter().map(|&index| index as usize) {
                    let mark = |&set: &AttrSet| cx.with_attr(set, Attr::Flag(AttrKind::NonNull));
                    attrs
                        .set_param(index, *sets.entry(attrs.param(index)).or_insert_with_key(mark));
                }
            });
            new.insert(c.editor.detail(inst));
        }
    }
    Some(inst)
}

/// Folds `objectsize` of a constant offset into an object of known size.
pub(crate) fn known_object_size(c: &mut Combiner, inst: Value) -> Option<Value> {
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
