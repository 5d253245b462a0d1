//! Simplifies vector operations by tracing each lane to where it came from.

use theriac_analysis::fold_constant;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Value, View};

use super::Simplifier;
use crate::Expression;

const MAX_CHAIN: usize = 64;
/// Longer vectors are left as they are.
pub(crate) const MAX_LANES: u32 = 128;

/// Where a lane comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Scalar(Value),
    Lane(Value, u32),
}

/// Where one `insertelement` or `shufflevector` takes a lane from.
pub(crate) fn lane_origin(view: View, vector: Value, lane: u32) -> Option<Origin> {
    let cx = view.cx;
    match (view.op(vector), view.operands(vector)) {
        (Op::InsertElement, &[rest, scalar, index]) => {
            Some(if cx.unsigned_value(index)? == lane.into() {
                Origin::Scalar(scalar)
            } else {
                Origin::Lane(rest, lane)
            })
        }
        (Op::ShuffleVector, &[first, second, mask]) => {
            let count = cx.min_lanes(view.ty(first))?;
            Some(
                match cx.unsigned_value(cx.element(mask, lane.into())?).map(|source| source as u32)
                {
                    Some(source) if source < count => Origin::Lane(first, source),
                    Some(source) => Origin::Lane(second, source - count),
                    None => Origin::Scalar(cx.poison(cx.scalar_type(view.ty(vector)))),
                },
            )
        }
        _ => cx.element(vector, lane.into()).map(Origin::Scalar),
    }
}

/// The vectors that a lane has passed through, latest first.
pub(crate) fn lane_history(view: View, vector: Value, lane: u32) -> impl Iterator<Item = Origin> {
    let earlier = move |origin: &Origin| match *origin {
        Origin::Lane(vector, lane) => lane_origin(view, vector, lane),
        Origin::Scalar(_) => None,
    };
    std::iter::successors(lane_origin(view, vector, lane), earlier).take(MAX_CHAIN)
}

/// The scalar that a splat has in every lane.
#[doc(alias = "getSplatValue")]
pub(crate) fn splat_source(view: View, vector: Value) -> Option<Value> {
    let Some([source, _, mask]) = view.matches(vector, Op::ShuffleVector) else {
        return view.cx.splat_value(vector);
    };
    let [_, scalar, index] = view.matches(source, Op::InsertElement)?;
    (view.cx.is_zero(mask) && view.cx.is_zero(index)).then_some(scalar)
}

fn is_out_of_range(s: &Simplifier, vector: Value, index: Value) -> bool {
    let count = s.cx.lanes(s.view.ty(vector));
    s.cx.is_undef(index)
        || s.cx
            .int_value(index)
            .zip(count)
            .is_some_and(|(index, count)| index.limited(count) == count)
}

pub(super) fn extract(s: &Simplifier, e: Expression) -> Option<Value> {
    let (view, &[vector, index]) = (s.view, e.operands) else { return None };
    if is_out_of_range(s, vector, index) {
        return Some(s.cx.poison(e.ty));
    }
    let inserted = view
        .matches(vector, Op::InsertElement)
        .filter(|&[_, _, place]| place == index)
        .map(|[_, scalar, _]| scalar);
    inserted.or_else(|| splat_source(view, vector)).or_else(|| {
        match lane_history(view, vector, u32::try_from(s.cx.unsigned_value(index)?).ok()?).last()? {
            Origin::Scalar(scalar) => Some(scalar),
            Origin::Lane(..) => None,
        }
    })
}

pub(super) fn insert(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, &[vector, scalar, index]) = (s.cx, e.operands) else { return None };
    if is_out_of_range(s, vector, index) {
        return Some(cx.poison(e.ty));
    }
    let changes_nothing = cx.is_poison(scalar)
        || cx.is_undef(scalar) && s.query.is_not_poison(vector)
        || splat_source(s.view, vector) == Some(scalar)
        || s.view.matches(scalar, Op::ExtractElement) == Some([vector, index]);
    changes_nothing.then_some(vector)
}

pub(super) fn shuffle(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, view, &[first, second, mask]) = (s.cx, s.view, e.operands) else { return None };
    let count = cx.min_lanes(view.ty(first)).filter(|_| cx.min_lanes(e.ty) <= Some(MAX_LANES))?;
    let sources = cx.shuffle_mask(mask);
    let used = |vector, is_second| {
        let is_read = sources.iter().flatten().any(|&source| (source >= count) == is_second);
        if is_read { vector } else { cx.poison(view.ty(vector)) }
    };
    let (first, second) = (used(first, false), used(second, true));
    let origin =
        |source: u32| if source < count { (first, source) } else { (second, source - count) };
    let constant_lane = |source: &Option<u32>| {
        let Some((vector, lane)) = source.map(origin) else {
            return Some(cx.poison(cx.scalar_type(e.ty)));
        };
        match lane_history(view, vector, lane).last()? {
            Origin::Scalar(scalar) => scalar.is_constant().then_some(scalar),
            Origin::Lane(..) => None,
        }
    };
    if let Some(lanes) = sources.iter().map(constant_lane).collect::<Option<Vec<_>>>() {
        return Some(cx.aggregate(e.ty, &lanes));
    }
    for (source, other) in [(first, second), (second, first)] {
        let is_splat = view
            .matches(source, Op::ShuffleVector)
            .is_some_and(|[_, _, inner]| cx.splat_value(inner).is_some());
        if is_splat && cx.is_poison(other) && view.ty(source) == e.ty {
            return Some(source);
        }
    }
    if e.ty.is_scalable_vector() {
        return fold_constant(view, e.op, e.ty, Flags::NONE, Detail::None, &[first, second, mask]);
    }
    // Look for a vector in which every defined lane had the position that it has now.
    let places = |lane: usize| {
        let (vector, source) = origin(sources[lane]?);
        Some(
            [Origin::Lane(vector, source)]
                .into_iter()
                .chain(lane_history(view, vector, source).take(4)),
        )
    };
    let defined = || (0..sources.len()).filter(|&lane| sources[lane].is_some());
    places(defined().next()?)?.find_map(|place| {
        let Origin::Lane(vector, _) = place else { return None };
        let stays = |lane| {
            places(lane).is_some_and(|mut places| {
                places.any(|place| place == Origin::Lane(vector, lane as u32))
            })
        };
        (view.ty(vector) == e.ty && defined().all(stays)).then_some(vector)
    })
}

pub(super) fn reverse(s: &Simplifier, e: Expression) -> Option<Value> {
    let operand = e.operands[0];
    s.view
        .matches(operand, Op::VectorReverse)
        .map(|[source]| source)
        .or_else(|| splat_source(s.view, operand).map(|_| operand))
}
