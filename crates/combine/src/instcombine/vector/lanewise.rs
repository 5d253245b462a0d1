//! Moves a lane-wise operation to the sources of a concatenation, a splat or a blend.

use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value, View};

use super::shuffle::{Shuffle, keeps_positions};
use crate::Expression;
use crate::instcombine::Combiner;

/// The vector and the lane that a shuffle repeats. Some lanes of the result may be poison.
pub(super) fn repeated_lane(view: View, value: Value) -> Option<(Value, u32)> {
    let [source, _, mask] = view.matches(value, Op::ShuffleVector)?;
    let lane = view.cx.unsigned_value(view.cx.splat_value_allowing_poison(mask)?)?;
    (lane < view.cx.min_lanes(view.ty(source))?.into()).then_some((source, lane as u32))
}

impl Combiner<'_, '_> {
    /// Repeats one lane of `source` as often as the current instruction has lanes.
    fn repeat_lane(&mut self, source: Value, lane: u32) -> Value {
        let (cx, ty, from) = (self.cx, self.ty(self.current), self.ty(source));
        let mask = cx.small_int(cx.with_scalar(ty, Type::I32), lane.into());
        let ty = cx.with_scalar(ty, cx.scalar_type(from));
        self.op(Op::ShuffleVector, ty, Flags::NONE, &[source, cx.poison(from), mask])
    }
}

/// `op (concat a, b), (concat c, d) -> concat (op a, c), (op b, d)`
pub(crate) fn over_concatenations(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, op) = (c.view(), Some(c.editor.op(inst)).filter(|op| op.is_binary())?);
    let concatenation = |index| {
        let operand = Some(view.operand(inst, index)).filter(|&value| view.has_one_use(value))?;
        Shuffle::of(view, operand).filter(|shuffle| {
            shuffle.mask.len() == 2 * shuffle.count as usize
                && keeps_positions(&shuffle.mask, u32::MAX)
                && !shuffle.sources.iter().any(|&source| c.cx.is_undef_or_poison(source))
        })
    };
    let (left, right, flags) = (concatenation(0)?, concatenation(1)?, view.flags(inst));
    // A lane that the mask drops is a poison divisor, so the source is undefined already.
    (left.mask == right.mask).then_some(())?;
    let [low, high] = [0, 1].map(|at| c.binary(op, flags, left.sources[at], right.sources[at]));
    Some(c.shuffle(low, high, &left.mask))
}

/// `op (splat x), (op y, (splat z)) -> op (splat (op x, z)), y`, for an associative `op`.
pub(crate) fn group_splats(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, op, ty) = (c.cx, c.view(), c.editor.op(inst), c.ty(inst));
    matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor).then_some(())?;
    let both_ways = |value| view.matches(value, op).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
    let (x, z, y, lane) = both_ways(inst).find_map(|(splat, inner)| {
        let (x, lane) = repeated_lane(view, splat).filter(|&(x, _)| {
            view.ty(x) == ty && view.has_one_use(splat) && view.has_one_use(inner)
        })?;
        both_ways(inner).find_map(|(y, other)| match repeated_lane(view, other) {
            Some((z, other_lane)) => {
                (other_lane == lane && view.ty(z) == ty).then_some((x, z, y, lane))
            }
            None => cx.splat_int(other).map(|_| (x, other, y, lane)),
        })
    })?;
    let grouped = c.binary(op, Flags::NONE, x, z);
    let splat = c.repeat_lane(grouped, lane);
    Some(c.binary(op, Flags::NONE, splat, y))
}

/// `cmp (splat x), C -> splat (cmp x, C)`, where `C` is a splat.
pub(crate) fn compare_before_splat(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let (Op::ICmp | Op::FCmp, &[splat, constant]) = (view.op(inst), view.operands(inst)) else {
        return None;
    };
    let (source, lane) = repeated_lane(view, splat).filter(|_| view.has_one_use(splat))?;
    let scalar = cx.splat_value_allowing_poison(constant)?;
    let (shape, flags, detail) = (view.ty(source), view.flags(inst), view.detail(inst));
    let compared = c.build(Expression {
        flags,
        detail,
        ..Expression::new(
            view.op(inst),
            cx.with_scalar(shape, Type::I1),
            &[source, cx.splat(shape, scalar)],
        )
    });
    Some(c.repeat_lane(compared, lane))
}

/// `cast (shuffle x) -> shuffle (cast x)`, where neither changes the number or size of the lanes.
pub(crate) fn cast_before_shuffle(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let op = Some(view.op(inst)).filter(|op| op.is_cast())?;
    let shuffle = view.operand(inst, 0);
    let [source, other, mask] = view.matches(shuffle, Op::ShuffleVector)?;
    let from = view.ty(source);
    let keeps_shape = from == view.ty(shuffle)
        && from == cx.with_scalar(ty, cx.scalar_type(from))
        && cx.min_size_in_bits(from) == cx.min_size_in_bits(ty);
    (keeps_shape && cx.is_poison(other) && view.has_one_use(shuffle)).then_some(())?;
    let cast = c.op(op, ty, view.flags(inst), &[source]);
    Some(c.op(Op::ShuffleVector, ty, Flags::NONE, &[cast, cx.poison(ty), mask]))
}

/// `select c, (blend x, y), x -> blend x, (select c, y, x)`, and its mirror images.
pub(crate) fn select_before_blend(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let operands: [Value; 3] = view.matches(inst, Op::Select)?;
    let (arm, blend, side) = [1, 2].into_iter().find_map(|arm| {
        let blend = Shuffle::of(view, operands[arm]).filter(|blend| {
            view.has_one_use(operands[arm]) && blend.is_blend() && !blend.mask.contains(&None)
        })?;
        let side = 1 - blend.sources.iter().position(|&source| source == operands[3 - arm])?;
        Some((arm, blend, side))
    })?;
    let (mut arms, mut sources) = (operands, blend.sources);
    arms[arm] = sources[side];
    sources[side] = c.select_like(inst, arms[1], arms[2]);
    Some(c.shuffle(sources[0], sources[1], &blend.mask))
}

/// `narrow (select (widen c), x, y) -> select c, (narrow x), (narrow y)`
pub(crate) fn narrow_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let select = Some(view.operand(inst, 0)).filter(|&select| view.has_one_use(select))?;
    let [wide, x, y] = view.matches(select, Op::Select)?;
    let (narrow, widen) = (Shuffle::of(view, inst)?, Shuffle::of(view, wide)?);
    let is_undone = widen.count as usize == narrow.mask.len()
        && widen.count < narrow.count
        && view.has_one_use(wide)
        && [&narrow, &widen].iter().all(|shuffle| keeps_positions(&shuffle.mask, u32::MAX));
    let (flags, poison) = (view.flags(select), cx.poison(view.ty(select)));
    let [x, y] = is_undone.then(|| [x, y].map(|arm| c.shuffle(arm, poison, &narrow.mask)))?;
    Some(c.op(Op::Select, ty, flags, &[widen.sources[0], x, y]))
}

/// `extractelement (splat x, k), i -> extractelement x, k`
pub(crate) fn extract_from_splat(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (source, lane) = repeated_lane(c.view(), c.editor.operand(inst, 0))?;
    c.editor.set_operands(inst, &[source, c.cx.small_int(Type::I64, lane.into())]);
    Some(inst)
}
