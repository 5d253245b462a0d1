//! Simplifies `bitcast`, and the shifts and truncations that take a vector's bits apart.
//!
//! Poison spreads over a whole lane, so lanes may be split here but never joined.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value};

use super::shuffle::{Shuffle, mask_constant};
use crate::Expression;
use crate::instcombine::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        self.op(Op::BitCast, ty, Flags::NONE, &[value])
    }

    fn lane_bits(&self, ty: Type) -> Option<u32> {
        let lane = self.cx.scalar_type(ty);
        lane.int_width().or(lane.float_kind().map(|kind| kind.bits()))
    }
}

/// `bitcast (bitcast x) -> bitcast x`. The type in between could only spread poison further.
/// A move into or out of a vector of one lane counts as a `bitcast`.
pub(crate) fn of_bitcast(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, operand) = (c.view(), c.editor.operand(inst, 0));
    let has_one_lane = |vector| c.cx.lanes(view.ty(vector)) == Some(1);
    let source = match (view.op(operand), view.operands(operand)) {
        (Op::BitCast, &[source]) => source,
        (Op::InsertElement, &[vector, scalar, _]) if has_one_lane(vector) => scalar,
        (Op::ExtractElement, &[vector, _]) if has_one_lane(vector) && c.ty(inst).is_vector() => {
            vector
        }
        _ => return None,
    };
    c.set_operand(inst, 0, source)
}

/// `bitcast (op (bitcast x), y) -> op x, (bitcast y)`, for `and`, `or`, `xor` and `select`.
pub(crate) fn of_logic_or_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let inner = Some(view.operand(inst, 0)).filter(|&inner| view.has_one_use(inner))?;
    let (op, between) = (view.op(inner), view.ty(inner));
    let keeps_condition = || {
        !view.ty(view.operand(inner, 0)).is_vector() || cx.min_lanes(ty) == cx.min_lanes(between)
    };
    let first = match op {
        Op::And | Op::Or | Op::Xor if cx.scalar_type(ty).is_int() && ty.is_vector() => 0,
        Op::Select if ty.is_vector() == between.is_vector() && keeps_condition() => 1,
        _ => return None,
    };
    let mut operands = SmallVec::<[Value; 3]>::from_slice(view.operands(inner));
    let is_undone = |&operand: &Value| {
        view.has_one_use(operand)
            && view.matches(operand, Op::BitCast).is_some_and(|[source]| view.ty(source) == ty)
    };
    operands[first..].iter().any(is_undone).then_some(())?;
    operands[first..].iter_mut().for_each(|operand| *operand = c.bitcast(*operand, ty));
    Some(c.op(op, ty, Flags::NONE, &operands))
}

/// `op (bitcast x), (bitcast y) -> bitcast (op x, y)`, for `and`, `or` and `xor`.
pub(crate) fn after_logic(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, op, ty) = (c.view(), c.editor.op(inst), c.ty(inst));
    let [left, right] = view.matches(inst, op)?;
    let ([a], [b]) = (view.matches(left, Op::BitCast)?, view.matches(right, Op::BitCast)?);
    let is_alike = view.ty(a) == view.ty(b) && c.cx.scalar_type(view.ty(a)).is_int();
    let logic = (is_alike && (view.has_one_use(left) || view.has_one_use(right)))
        .then(|| c.binary(op, Flags::NONE, a, b))?;
    Some(c.bitcast(logic, ty))
}

/// `(x & m) | (y & ~m) -> bitcast (select c, x, y)`, where `m` is `bitcast (sext c)`. SSE code
/// blends in this way.
pub(crate) fn blend(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), Some(c.ty(inst)).filter(|ty| ty.is_vector())?);
    let [left, right] = view.matches(inst, Op::Or)?;
    let factors = |side: Value| {
        let pair = view.matches(side, Op::And).filter(|_| view.has_one_use(side));
        pair.into_iter().flat_map(|[a, b]| [(a, b), (b, a)])
    };
    let source = |cast| view.matches(cast, Op::BitCast).map(|[source]| source);
    let (condition, lanes, arms) =
        [(left, right), (right, left)].into_iter().find_map(|(yes, no)| {
            factors(yes).find_map(|(mask, x)| {
                let wide = source(mask)?;
                let [condition] = view.matches(wide, Op::SExt)?;
                let (_, y) = factors(no).find(|&(inverse, _)| {
                    c.not_operand(inverse) == Some(mask)
                        || source(inverse).and_then(|inverse| c.not_operand(inverse)) == Some(wide)
                })?;
                Some((condition, view.ty(wide), [x, y]))
            })
        })?;
    let splits = c.lane_bits(ty)?.is_multiple_of(c.lane_bits(lanes)?);
    (splits && c.cx.scalar_type(view.ty(condition)) == Type::I1).then_some(())?;
    let [x, y] = arms.map(|arm| c.bitcast(arm, lanes));
    let select = c.op(Op::Select, lanes, Flags::NONE, &[condition, x, y]);
    Some(c.bitcast(select, ty))
}

/// `bitcast (extractelement v, i) -> extractelement (bitcast v), i`. A vector of one lane counts as
/// an extraction of it.
pub(crate) fn of_lane(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) =
        (c.cx, c.view(), Some(c.ty(inst)).filter(|ty| ty.is_int() || ty.is_float())?);
    let operand = view.operand(inst, 0);
    let [vector, index] = match view.matches(operand, Op::ExtractElement) {
        Some(extract) if view.has_one_use(operand) => extract,
        _ => (cx.lanes(view.ty(operand)) == Some(1)).then(|| [operand, cx.zero(Type::I64)])?,
    };
    let cast = c.bitcast(vector, cx.with_scalar(c.ty(vector), ty));
    Some(c.op(Op::ExtractElement, ty, Flags::NONE, &[cast, index]))
}

/// `trunc (lshr (bitcast v), n) -> extractelement (bitcast v), i`, also for the bits of one lane.
pub(crate) fn truncation_to_lane(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let (width, operand) = (u64::from(ty.int_width()?), view.operand(inst, 0));
    let (bits, shift) = match view.matches(operand, Op::LShr) {
        Some([bits, amount]) => (bits, cx.unsigned_value(amount)?),
        None => (operand, 0),
    };
    let (vector, lane) = match (view.op(bits), view.operands(bits)) {
        (Op::BitCast, &[vector]) => (vector, 0),
        (Op::ExtractElement, &[vector, index]) => (
            vector,
            cx.unsigned_value(index)
                .filter(|&lane| Some(lane) < cx.element_count(view.ty(vector)))?,
        ),
        _ => return None,
    };
    let whole = u64::from(view.ty(bits).int_width()?);
    let total = cx
        .size_in_bits(view.ty(vector))
        .filter(|_| view.ty(vector).is_vector() && view.has_one_use(operand))?;
    if shift % width != 0 || whole % width != 0 || shift >= whole {
        return None;
    }
    let (parts, rank) = (whole / width, shift / width);
    let index = lane * parts + if cx.layout().big_endian { parts - 1 - rank } else { rank };
    let cast = c.bitcast(vector, cx.vector_type(ty, u32::try_from(total / width).ok()?));
    Some(c.op(Op::ExtractElement, ty, Flags::NONE, &[cast, cx.small_int(Type::I64, index as i64)]))
}

/// `bitcast (shuffle (bitcast x), y) -> shuffle x, (bitcast y)`. A reversal of bytes or bits that
/// is cast to an integer becomes `bswap` or `bitreverse`.
pub(crate) fn of_shuffle(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let operand = Some(view.operand(inst, 0)).filter(|&operand| view.has_one_use(operand))?;
    let Shuffle { sources, count, mask } = Shuffle::of(view, operand)
        .filter(|shuffle| shuffle.mask.len() == shuffle.count as usize)?;
    let is_undone = |source| {
        view.matches(source, Op::BitCast).is_some_and(|[original]| view.ty(original) == ty)
    };
    if cx.lanes(ty) == Some(count) && sources.into_iter().any(is_undone) {
        let [first, second] = sources.map(|source| c.bitcast(source, ty));
        return Some(c.shuffle(first, second, &mask));
    }
    let is_reversal = ty.is_int()
        && mask
            .iter()
            .zip((0..count).rev())
            .all(|(source, lane)| source.is_none_or(|source| source == lane))
        && !mask.contains(&None);
    let op = match c.lane_bits(view.ty(operand)).filter(|_| is_reversal)? {
        1 => Op::BitReverse,
        8 if count % 2 == 0 && cx.layout().is_legal_integer(8 * count) => Op::Bswap,
        _ => return None,
    };
    let bits = c.bitcast(sources[0], ty);
    Some(c.op(op, ty, Flags::NONE, &[bits]))
}

/// `shuffle (bitcast x)` becomes `trunc x` if it takes the low part of each lane, and a shuffle
/// before the cast if it moves whole lanes.
pub(crate) fn shuffled(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let Shuffle { sources: [first, second], count, mask } = Shuffle::of(view, inst)?;
    let [source] = view.matches(first, Op::BitCast)?;
    let source_type = view.ty(source);
    let lanes = cx.lanes(source_type).filter(|&lanes| count.is_multiple_of(lanes))?;
    let parts = count / lanes;
    let low = if cx.layout().big_endian { parts - 1 } else { 0 };
    let takes_low_parts = mask
        .iter()
        .zip(0..)
        .all(|(source, lane)| source.is_none_or(|source| source == lane * parts + low));
    if parts > 1
        && mask.len() == lanes as usize
        && takes_low_parts
        && cx.scalar_width(ty).is_some()
        && cx.scalar_width(source_type).is_some()
    {
        return Some(c.op(Op::Trunc, ty, Flags::NONE, &[source]));
    }
    let [other] =
        view.matches(second, Op::BitCast).filter(|&[other]| view.ty(other) == source_type)?;
    let shuffled = (parts == 1 && (view.has_one_use(first) || view.has_one_use(second)))
        .then(|| c.shuffle(source, other, &mask))?;
    Some(c.bitcast(shuffled, ty))
}

/// `shuffle (bitcast x) -> bitcast y`, where the same move of the lanes of `x` simplifies to `y`.
pub(crate) fn shuffled_back(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let [source] = view.matches(view.operand(inst, 0), Op::BitCast)?;
    let lanes = Shuffle::of(view, source)?.mask.len() as u32;
    let Shuffle { count, mask, .. } = Shuffle::of(view, inst)?;
    let mask: Vec<u32> = mask.into_iter().collect::<Option<_>>()?;
    (mask.len() == count as usize && mask.iter().all(|&lane| lane < count)).then_some(())?;
    let scaled: Vec<_> = if lanes.is_multiple_of(count) {
        let parts = lanes / count;
        mask.iter().flat_map(|lane| (lane * parts..(lane + 1) * parts).map(Some)).collect()
    } else {
        let parts = count.is_multiple_of(lanes).then_some(count / lanes)?;
        let whole = |run: &[u32]| {
            let lane = run[0] / parts;
            run.iter().copied().eq(lane * parts..(lane + 1) * parts).then_some(Some(lane))
        };
        mask.chunks(parts as usize).map(whole).collect::<Option<_>>()?
    };
    let operands = [source, cx.poison(view.ty(source)), mask_constant(cx, &scaled)];
    let moved =
        c.simplifier().simplify(Expression::new(Op::ShuffleVector, view.ty(source), &operands))?;
    Some(c.bitcast(moved, ty))
}

/// `select c, (bitcast a), (bitcast b) -> bitcast (select c, a, b)`
pub(crate) fn after_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, [condition, if_true, if_false]) = (c.view(), c.editor.matches(inst, Op::Select)?);
    let source = |arm| view.matches(arm, Op::BitCast).filter(|_| view.has_one_use(arm));
    let ([a], [b]) = (source(if_true)?, source(if_false)?);
    let select = (view.ty(a) == view.ty(b) && view.ty(condition) == Type::I1)
        .then(|| c.select_like(inst, a, b))?;
    Some(c.bitcast(select, c.ty(inst)))
}
