//! Simplifies the intrinsics that put lanes in another order.

use theriac_ir::{Context, Type, Value};

use super::{MAX_LANES, Simplifier, splat_source};

/// Folds `vector.interleaveN` of constants. Scalable vectors must all be the same splat.
pub(super) fn interleave(cx: &Context, ty: Type, parts: &[Value]) -> Option<Value> {
    let first = parts.first().filter(|_| parts.iter().all(|part| part.is_constant()))?;
    if let Some(lane) = cx.splat_value(*first).filter(|_| parts.iter().all(|part| part == first)) {
        return Some(cx.splat(ty, lane));
    }
    let lanes = (0..cx.lanes(ty).filter(|&lanes| lanes <= MAX_LANES)? as usize)
        .map(|lane| cx.element(parts[lane % parts.len()], (lane / parts.len()) as u64));
    Some(cx.aggregate(ty, &lanes.collect::<Option<Vec<_>>>()?))
}

/// Folds `vector.deinterleaveN` of a constant. A scalable vector must be a splat.
pub(super) fn deinterleave(cx: &Context, ty: Type, whole: Value) -> Option<Value> {
    let count = cx.element_count(ty).filter(|_| whole.is_constant())?;
    let part = |index: u64| {
        let ty = cx.element_type(ty, index)?;
        if let Some(lane) = cx.splat_value(whole) {
            return Some(cx.splat(ty, lane));
        }
        let lanes = (0..cx.lanes(ty).filter(|&lanes| lanes <= MAX_LANES)?)
            .map(|lane| cx.element(whole, u64::from(lane) * count + index));
        Some(cx.aggregate(ty, &lanes.collect::<Option<Vec<_>>>()?))
    };
    Some(cx.aggregate(ty, &(0..count).map(part).collect::<Option<Vec<_>>>()?))
}

pub(super) const PREDICATED_REVERSE: &str = "experimental.vp.reverse.";

/// Removes a `vp.reverse` of a splat, or two of the same length. The masks do not matter, since the
/// lanes that they disable are poison.
pub(super) fn predicated_reverse(s: &Simplifier, vector: Value, length: Value) -> Option<Value> {
    if s.cx.is_undef_or_poison(vector) || splat_source(s.view, vector).is_some() {
        return Some(vector);
    }
    let name = s.view.op(vector).has_callee().then(|| s.view.other_intrinsic_name(vector))??;
    let &[source, _, earlier] = s.view.call_arguments(vector) else { return None };
    (name.starts_with(PREDICATED_REVERSE.as_bytes()) && earlier == length).then_some(source)
}
