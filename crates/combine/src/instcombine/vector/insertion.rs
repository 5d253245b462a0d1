//! Simplifies `insertelement`, and chains of them.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Value, View};

use super::element::constant_lane;
use super::shuffle::{Shuffle, keeps_positions};
use crate::instcombine::Combiner;
use crate::instsimplify::{MAX_LANES, Origin, lane_origin};

type Chain = (Vec<Option<Value>>, Value);

/// For a chain of insertions that ends at `inst`, gives the scalar that it leaves in each lane and
/// the vector that it starts from. The chain has only scalars that `belongs` accepts.
fn inserted_lanes(
    view: View,
    inst: Value,
    mut belongs: impl FnMut(Value, u32) -> bool,
) -> Option<Chain> {
    let is_last =
        !view.has_one_use(inst) || view.users(inst).all(|user| view.op(user) != Op::InsertElement);
    let count = view.cx.lanes(view.ty(inst)).filter(|&count| is_last && count <= MAX_LANES)?;
    let (mut lanes, mut vector) = (vec![None; count as usize], inst);
    for _ in 0..2 * count {
        let Some([rest, scalar, index]) = view
            .matches(vector, Op::InsertElement)
            .filter(|_| vector == inst || view.has_one_use(vector))
        else {
            break;
        };
        let Some(lane) = constant_lane(view, vector, index).filter(|&lane| belongs(scalar, lane))
        else {
            break;
        };
        lanes[lane as usize].get_or_insert(scalar);
        vector = rest;
    }
    (vector != inst).then_some((lanes, vector))
}

/// A chain that inserts lanes of at most two vectors becomes a shuffle of them.
pub(crate) fn inserts_to_shuffle(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let source = |scalar| {
        let [source, index] = view.matches(scalar, Op::ExtractElement)?;
        constant_lane(view, source, index).map(|_| source)
    };
    let last = source(view.operand(inst, 1))?;
    let whole = inserted_lanes(view, inst, |_, _| true)?;
    // If the whole chain is no shuffle, the part that reads the last vector may be.
    let part = inserted_lanes(view, inst, |scalar, _| source(scalar) == Some(last))?;
    chain_to_shuffle(c, whole, true).or_else(|| chain_to_shuffle(c, part, false))
}

fn chain_to_shuffle(
    c: &mut Combiner,
    (lanes, start): Chain,
    may_open_start: bool,
) -> Option<Value> {
    let (cx, view, count) = (c.cx, c.view(), lanes.len() as u32);
    let mut sources = SmallVec::<[Value; 2]>::new();
    let looks_inside =
        may_open_start && view.op(start) == Op::ShuffleVector && view.has_one_use(start);
    let mut place = |(lane, scalar): (usize, &Option<Value>)| {
        let origin = match *scalar {
            Some(scalar) => {
                view.matches(scalar, Op::ExtractElement).and_then(|[source, index]| {
                    Some(Origin::Lane(source, constant_lane(view, source, index)?))
                })?
            }
            None if looks_inside || cx.is_poison(start) => lane_origin(view, start, lane as u32)?,
            None => Origin::Lane(start, lane as u32),
        };
        let Origin::Lane(source, lane) = origin else { return Some(None) };
        let position = sources.iter().position(|&known| known == source).unwrap_or(sources.len());
        sources.extend((position == sources.len()).then_some(source));
        (position < 2).then_some(Some((position as u32, lane)))
    };
    let places: Vec<_> = lanes.iter().enumerate().map(&mut place).collect::<Option<_>>()?;
    let first = *sources.first()?;
    let mut sources = [first, sources.get(1).copied().unwrap_or(cx.poison(view.ty(first)))];
    let counts = [cx.lanes(view.ty(sources[0]))?, cx.lanes(view.ty(sources[1]))?];
    let mut stride = counts[0];
    if counts[0] != counts[1] {
        stride = counts[0].max(counts[1]);
        let is_start_wider = stride == count && sources.contains(&start);
        sources = is_start_wider.then(|| sources.map(|source| c.widen(source, count)))?;
    }
    let mask: Vec<_> =
        places.iter().map(|place| place.map(|(side, lane)| side * stride + lane)).collect();
    Some(c.shuffle(sources[0], sources[1], &mask))
}

/// Inserting a lane of `x` into its own place in a widened or narrowed `x` only changes the mask.
pub(crate) fn insert_into_resized(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [resized, scalar, index] = view.matches(inst, Op::InsertElement)?;
    let [source, source_index] = view.matches(scalar, Op::ExtractElement)?;
    let Shuffle { sources, count, mut mask } = Shuffle::of(view, resized)?;
    let lane = constant_lane(view, inst, index).filter(|&lane| lane < count)?;
    let only_resizes = c.cx.is_poison(sources[1]) && keeps_positions(&mask, u32::MAX);
    mask[lane as usize] = Some(lane);
    (only_resizes && sources[0] == source && source_index == index)
        .then(|| c.shuffle(source, sources[1], &mask))
}

/// Inserts variables in the order of their lanes.
pub(crate) fn sort_insertions(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (mut later, mut is_sorted) = (u32::MAX, true);
    let (lanes, start) = inserted_lanes(c.view(), inst, |scalar, lane| {
        is_sorted &= scalar.is_constant() || lane < std::mem::replace(&mut later, lane);
        scalar.is_local()
    })?;
    let scalars = lanes.into_iter().zip(0..).filter_map(|(scalar, lane)| Some((scalar?, lane)));
    (!is_sorted)
        .then(|| scalars.fold(start, |vector, (scalar, lane)| c.insert_lane(vector, scalar, lane)))
}

/// Inserting one scalar into several lanes is a splat; inserting several constants is a blend.
pub(crate) fn inserts_to_splat(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let (lanes, start) = inserted_lanes(view, inst, |_, _| true)?;
    let scalars: SmallVec<[Value; 8]> = lanes.iter().flatten().copied().collect();
    let numbered = lanes.iter().zip(0..);
    if scalars.len() > 1 && scalars.iter().all(|scalar| scalar.is_constant()) {
        let constants: Vec<_> =
            lanes.iter().map(|lane| lane.unwrap_or(cx.poison(cx.scalar_type(ty)))).collect();
        let mask: Vec<_> = numbered
            .map(|(lane, number)| Some(number + lane.map_or(0, |_| lanes.len() as u32)))
            .collect();
        return Some(c.shuffle(start, cx.aggregate(ty, &constants), &mask));
    }
    if scalars.iter().any(|&scalar| scalar != scalars[0]) {
        return None;
    }
    if let Some([first, second, mask]) = view.matches(start, Op::ShuffleVector)
        && view
            .matches(first, Op::InsertElement)
            .is_some_and(|[_, scalar, index]| scalar == scalars[0] && cx.is_zero(index))
    {
        let mask: Vec<_> = lanes
            .iter()
            .zip(cx.shuffle_mask(mask))
            .map(|(lane, old)| lane.map_or(old, |_| Some(0)))
            .collect();
        return Some(c.shuffle(first, second, &mask));
    }
    let mask: Vec<_> = lanes.iter().map(|lane| lane.map(|_| 0)).collect();
    let first = (scalars.len() > 1 && (cx.is_poison(start) || scalars.len() == lanes.len()))
        .then(|| c.insert_lane(cx.poison(ty), scalars[0], 0))?;
    Some(c.shuffle(first, cx.poison(ty), &mask))
}

/// Inserts a constant before a variable, so that it may fold into a constant vector.
pub(crate) fn insert_constant_first(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [inner, constant, index] = view.matches(inst, Op::InsertElement)?;
    let [rest, variable, inner_index] =
        view.matches(inner, Op::InsertElement).filter(|_| view.has_one_use(inner))?;
    let lanes = (constant_lane(view, inst, index)?, constant_lane(view, inst, inner_index)?);
    let first = (constant.is_constant() && variable.is_local() && lanes.0 != lanes.1)
        .then(|| c.insert_lane(rest, constant, lanes.0))?;
    Some(c.insert_lane(first, variable, lanes.1))
}

/// `insertelement (cast v), (cast x), i -> cast (insertelement v, x, i)`
pub(crate) fn insert_before_cast(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let [vector, scalar, index] = view.matches(inst, Op::InsertElement)?;
    let op = Some(view.op(scalar))
        .filter(|op| matches!(op, Op::BitCast | Op::ZExt | Op::SExt | Op::FPExt))?;
    let [narrow] = view.matches(scalar, op)?;
    let [source] = if op == Op::BitCast && cx.is_poison(vector) {
        let is_scalar = view.ty(narrow).is_int() || view.ty(narrow).is_float();
        (is_scalar && view.has_one_use(scalar))
            .then(|| [cx.poison(cx.with_scalar(ty, view.ty(narrow)))])?
    } else {
        view.matches(vector, op).filter(|_| view.has_one_use(vector))?
    };
    let source_type = Some(view.ty(source)).filter(|&source_type| {
        !view.ty(narrow).is_vector() && source_type == cx.with_scalar(ty, view.ty(narrow))
    })?;
    let inserted = c.op(Op::InsertElement, source_type, Flags::NONE, &[source, narrow, index]);
    Some(c.op(op, ty, Flags::NONE, &[inserted]))
}
