//! Simplifies masked loads and stores.

use theriac_base::{Flags, Op};
use theriac_ir::{Access, AttrKind, AttrSet, Type, Value};

use super::mem_intrinsics::param_alignment;
use crate::instcombine::Combiner;
use crate::instcombine::vector::demanded_elements::{lanes_where, simplify_operand};
use crate::instsimplify::{MAX_LANES, splat_source};

/// Makes a plain access of one whose mask is a constant, or whose memory can all be read.
pub(crate) fn simplify(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let name = view
        .other_intrinsic_name(inst)?
        .strip_prefix(b"masked.")?
        .split(|&byte| byte == b'.')
        .next()?;
    let (place, mask, value) = match (name, view.call_arguments(inst)) {
        (b"load" | b"gather", &[_, mask, rest]) => (0, mask, rest),
        (b"store" | b"scatter", &[value, _, mask]) => (1, mask, value),
        _ => return None,
    };
    let (pointer, access) =
        (view.operand(inst, place), Access::simple(param_alignment(view, inst, place)));
    let (is_load, is_whole) = (place == 0, cx.splat_value(mask) == Some(Value::TRUE));
    let is_readable = || {
        cx.store_size(ty)
            .is_some_and(|size| c.query().can_speculate_load(pointer, size, access.align))
    };
    if cx.is_zero(mask) {
        if is_load {
            return Some(value);
        }
    } else if view.ty(pointer).is_vector() {
        return at_one_address(c, inst, place, mask)
            .or_else(|| drop_unread_lanes(c, inst, place, mask));
    } else if !(is_whole || is_load && is_readable()) {
        return drop_unread_lanes(c, inst, place, mask);
    } else if is_load {
        let load = c.editor.before(inst).load(ty, pointer, access);
        return Some(c.op(Op::Select, ty, Flags::NONE, &[mask, load, value]));
    } else {
        c.editor.before(inst).store(value, pointer, access);
    }
    c.editor.erase(inst);
    Some(inst)
}

/// A gather or scatter whose lanes all have one address becomes a scalar access.
fn at_one_address(c: &mut Combiner, inst: Value, place: usize, mask: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let pointer = splat_source(view, view.operand(inst, place))?;
    let access = Access::simple(param_alignment(view, inst, place));
    let is_whole = cx.splat_value(mask) == Some(Value::TRUE);
    if place == 0 {
        let ty = Some(view.ty(inst)).filter(|_| is_whole)?;
        let load = c.editor.before(inst).load(cx.scalar_type(ty), pointer, access);
        let first = c.insert_lane(cx.poison(ty), load, 0);
        let zeros = cx.zero(cx.with_scalar(ty, Type::I32));
        let splat = c.op(Op::ShuffleVector, ty, Flags::NONE, &[first, cx.poison(ty), zeros]);
        c.editor.replace(inst, splat);
        return Some(inst);
    }
    // The lanes are stored in order, so the last one stays.
    let (vector, count) = (view.operand(inst, 0), cx.lanes(view.ty(mask)));
    let last = match count.filter(|&count| count <= MAX_LANES) {
        Some(count) => (0..count.into())
            .rfind(|&lane| cx.element(mask, lane) != Some(Value::FALSE))
            .filter(|&lane| cx.element(mask, lane) == Some(Value::TRUE))?,
        None => splat_source(view, vector).filter(|_| is_whole).map(|_| 0)?,
    };
    let value = c.extract_lane(vector, cx.small_int(Type::I64, last as i64));
    c.editor.before(inst).store(value, pointer, access);
    c.editor.erase(inst);
    Some(inst)
}

/// Simplifies the lanes of the data, and of the addresses, that a constant mask hides.
fn drop_unread_lanes(c: &mut Combiner, inst: Value, place: usize, mask: Value) -> Option<Value> {
    let cx = c.cx;
    let count = cx.lanes(c.ty(mask)).filter(|&count| count <= MAX_LANES && mask.is_constant())?;
    let unless = |bit| lanes_where(count, |lane| cx.element(mask, lane.into()) != Some(bit));
    let data = if place == 0 { (2, unless(Value::TRUE)) } else { (0, unless(Value::FALSE)) };
    [data, (place, unless(Value::FALSE))].into_iter().find_map(|(index, lanes)| {
        let may_be_poison = c.view().param_attr(inst, index, AttrKind::NoUndef).is_none();
        may_be_poison.then(|| simplify_operand(c, inst, index, lanes, 0))?
    })
}

/// `select m, (masked.load p, m, _), x -> masked.load p, m, x`, where `x` is there in time.
pub(crate) fn absorb_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [condition, if_true, if_false] =
        view.matches(inst, Op::Select).filter(|_| view.ty(inst).is_vector())?;
    let (load, rest) =
        [(if_true, if_false), (if_false, if_true)].into_iter().find(|&(load, rest)| {
            let is_private = view.op(load) == Op::Call
                && view.has_one_use(load)
                && view.other_intrinsic_name(load).is_some_and(|name| {
                    name.starts_with(b"masked.load.") || name.starts_with(b"masked.gather.")
                });
            let &[_, mask, _] = (if is_private { view.call_arguments(load) } else { &[] }) else {
                return false;
            };
            let is_same_mask = if load == if_true {
                mask == condition
            } else {
                c.not_operand(mask) == Some(condition)
            };
            // What the call says of its result and its old filler need not hold of the new one.
            let is_bare = view.call_attr_lists(load).into_iter().all(|list| {
                list.result == AttrSet::default() && list.param(2) == AttrSet::default()
            });
            is_same_mask
                && is_bare
                && !view.has_poison_generating_annotations(load)
                && view.flags(load).is_empty()
                && c.dominators.is_available(view.function, rest, load)
        })?;
    c.editor.set_operand(load, 2, rest);
    Some(load)
}
