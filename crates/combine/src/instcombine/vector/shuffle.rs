//! Simplifies `shufflevector`, and moves other operations past it.
//!
//! No transform here makes a mask that may cost more than those it replaces.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Constant, Context, Type, Value, View};

use crate::Expression;
use crate::instcombine::Combiner;
use crate::instsimplify::{MAX_LANES, Origin, lane_origin, splat_source};

pub(super) type Mask = Vec<Option<u32>>;

pub(crate) fn mask_constant(cx: &Context, mask: &[Option<u32>]) -> Value {
    let lane = |source: &Option<u32>| {
        source.map_or(cx.poison(Type::I32), |source| cx.small_int(Type::I32, source.into()))
    };
    cx.aggregate(
        cx.vector_type(Type::I32, mask.len() as u32),
        &mask.iter().map(lane).collect::<Vec<_>>(),
    )
}

/// A shuffle of vectors of a fixed length.
pub(crate) struct Shuffle {
    pub sources: [Value; 2],
    /// How many lanes each source has.
    pub count: u32,
    pub mask: Mask,
}

impl Shuffle {
    pub fn of(view: View, value: Value) -> Option<Shuffle> {
        let [first, second, mask] = view.matches(value, Op::ShuffleVector)?;
        let count = view
            .cx
            .lanes(view.ty(first))
            .filter(|&count| count.max(view.cx.lanes(view.ty(value)).unwrap_or(0)) <= MAX_LANES)?;
        Some(Shuffle { sources: [first, second], count, mask: view.cx.shuffle_mask(mask) })
    }

    /// Whether the shuffle only picks, for each position, one of its two sources.
    #[doc(alias = "isSelect")]
    pub fn is_blend(&self) -> bool {
        self.mask.len() == self.count as usize && keeps_positions(&self.mask, self.count)
    }
}

pub(super) fn keeps_positions(mask: &[Option<u32>], count: u32) -> bool {
    mask.iter().zip(0..).all(|(source, lane)| source.is_none_or(|source| source % count == lane))
}

impl Combiner<'_, '_> {
    pub(crate) fn shuffle(&mut self, first: Value, second: Value, mask: &[Option<u32>]) -> Value {
        let ty = self.cx.vector_type(self.cx.scalar_type(self.ty(first)), mask.len() as u32);
        self.op(Op::ShuffleVector, ty, Flags::NONE, &[first, second, mask_constant(self.cx, mask)])
    }
}

/// Puts the sources in canonical order: poison goes second, and a blend takes its first lane from
/// the first source.
pub(crate) fn order_sources(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, shuffle) = (c.cx, Shuffle::of(c.view(), inst)?);
    let Shuffle { sources: [first, second], count, ref mask } = shuffle;
    let starts_with_second = shuffle.is_blend()
        && mask[0].is_some_and(|source| source >= count)
        && !cx.is_undef_or_poison(second);
    let (sources, turn) = match () {
        () if first == second => ([first, cx.poison(c.ty(first))], count),
        () if cx.is_undef_or_poison(first) && !cx.is_undef_or_poison(second)
            || starts_with_second =>
        {
            ([second, first], 2 * count)
        }
        () => return None,
    };
    let mask: Mask =
        mask.iter().map(|source| source.map(|source| (source + count) % turn)).collect();
    c.editor.set_operands(inst, &[sources[0], sources[1], mask_constant(cx, &mask)]);
    Some(inst)
}

/// Merges a shuffle of shuffles that reads at most two vectors in all.
pub(crate) fn merge(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let outer = Shuffle::of(view, inst)?;
    [[true, true], [true, false], [false, true]]
        .into_iter()
        .find_map(|opens| {
            let inner =
                [0, 1].map(|side| Shuffle::of(view, outer.sources[side]).filter(|_| opens[side]));
            (inner.iter().map(Option::is_some).eq(opens)).then_some(())?;
            let mut sources = SmallVec::<[Value; 2]>::new();
            let mut place = |source: &Option<u32>| {
                let Some((side, lane)) =
                    source.map(|source| ((source / outer.count) as usize, source % outer.count))
                else {
                    return Some(None);
                };
                let origin = if opens[side] {
                    lane_origin(view, outer.sources[side], lane)?
                } else {
                    Origin::Lane(outer.sources[side], lane)
                };
                let Origin::Lane(vector, lane) = origin else { return Some(None) };
                let position =
                    sources.iter().position(|&known| known == vector).unwrap_or(sources.len());
                sources.extend((position == sources.len()).then_some(vector));
                (position < 2 && view.ty(vector) == view.ty(sources[0]))
                    .then_some(Some(lane + position as u32 * cx.lanes(view.ty(vector))?))
            };
            let mask: Mask = outer.mask.iter().map(&mut place).collect::<Option<_>>()?;
            let ty = view.ty(*sources.first()?);
            let defined = || mask.iter().flatten();
            let only_resizes = |shuffle: &Shuffle| {
                cx.is_poison(shuffle.sources[1]) && keeps_positions(&shuffle.mask, u32::MAX)
            };
            let is_no_harder = keeps_positions(&mask, cx.lanes(ty)?)
                || defined().min() == defined().max()
                || only_resizes(&outer) && view.has_one_use(outer.sources[0])
                || inner.iter().flatten().all(|inner| only_resizes(inner) || inner.mask == mask)
                || mask == outer.mask;
            is_no_harder
                .then(|| (sources[0], sources.get(1).copied().unwrap_or(cx.poison(ty)), mask))
        })
        .map(|(first, second, mask)| c.shuffle(first, second, &mask))
}

/// A shuffle that only moves one inserted scalar into a vector becomes an `insertelement`.
pub(crate) fn to_insertion(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let shuffle =
        Shuffle::of(view, inst).filter(|shuffle| shuffle.mask.len() == shuffle.count as usize)?;
    let (kept, scalar, lane) = (0..2).find_map(|side| {
        let start = side as u32 * shuffle.count;
        let mut moved = shuffle
            .mask
            .iter()
            .zip(0..)
            .filter_map(|(source, lane)| Some(((*source)?, lane)))
            .filter(|&(source, lane)| source != start + lane);
        let (source, lane) = moved.next().filter(|_| moved.next().is_none())?;
        let from = shuffle.sources[(source / shuffle.count) as usize];
        let Origin::Scalar(scalar) = lane_origin(view, from, source % shuffle.count)? else {
            return None;
        };
        (from != shuffle.sources[side]
            || cx.is_poison(shuffle.sources[1]) && shuffle.mask.iter().flatten().count() == 1)
            .then_some((shuffle.sources[side], scalar, lane))
    })?;
    Some(c.insert_lane(kept, scalar, lane))
}

/// Makes a splat insert its scalar into lane zero and read it from there.
pub(crate) fn splat_from_first_lane(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let shuffle = Shuffle::of(view, inst).filter(|shuffle| view.has_one_use(shuffle.sources[0]))?;
    let [_, scalar, index] = view.matches(shuffle.sources[0], Op::InsertElement)?;
    let lane = cx.unsigned_value(index).filter(|&lane| lane != 0 && lane < shuffle.count.into())?;
    let mask: Mask = shuffle.mask.iter().map(|source| source.map(|_| 0)).collect();
    let first = shuffle
        .mask
        .iter()
        .flatten()
        .all(|&source| u64::from(source) == lane)
        .then(|| c.insert_lane(cx.poison(ty), scalar, 0))?;
    Some(c.shuffle(first, cx.poison(ty), &mask))
}

/// A select with a constant vector condition becomes a blend.
pub(crate) fn from_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, [condition, first, second]) = (c.cx, c.editor.matches(inst, Op::Select)?);
    let Constant::Aggregate(lanes) = cx.constant(condition)? else { return None };
    let source = |(&lane, number): (&Value, u32)| match lane {
        Value::TRUE => Some(Some(number)),
        Value::FALSE => Some(Some(number + lanes.len() as u32)),
        _ => cx.is_poison(lane).then_some(None),
    };
    let mask: Mask = lanes.iter().zip(0..).map(source).collect::<Option<_>>()?;
    Some(c.shuffle(first, second, &mask))
}

/// `shuffle (op x), (op y) -> op (shuffle x, y)`
pub(crate) fn before_unary(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let Shuffle { sources: [first, second], mask, count } = Shuffle::of(view, inst)?;
    let op = Some(view.op(first)).filter(|op| {
        matches!(op, Op::FNeg | Op::Fabs | Op::SIToFP | Op::UIToFP | Op::FPToSI | Op::FPToUI)
    })?;
    let ([x], [y]) = (view.matches(first, op)?, view.matches(second, op)?);
    let is_smaller = c.cx.size_in_bits(view.ty(x)) <= c.cx.size_in_bits(view.ty(first))
        && (!op.is_cast() || mask.len() <= count as usize);
    // Under `nsz` a copy of the operation may give another zero than its other users see.
    let shows_zero = |source| view.flags(source).contains(Flags::NSZ) && !view.has_one_use(source);
    if view.ty(x) != view.ty(y)
        || !is_smaller
        || shows_zero(first)
        || shows_zero(second)
        || !view.has_one_use(first) && !view.has_one_use(second)
    {
        return None;
    }
    let flags = view.flags(first) & view.flags(second);
    let shuffled = c.shuffle(x, y, &mask);
    Some(c.op(op, ty, flags, &[shuffled]))
}

/// How an operand's lanes were moved.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Movement {
    Mask(Value),
    Reverse,
}

fn moved(view: View, value: Value) -> Option<(Movement, Value)> {
    match (view.op(value), view.operands(value)) {
        (Op::ShuffleVector, &[source, other, mask]) if view.cx.is_poison(other) => {
            Some((Movement::Mask(mask), source))
        }
        (Op::VectorReverse, &[source]) => Some((Movement::Reverse, source)),
        _ => None,
    }
}

/// The constant of type `ty` that the mask turns into this one. Its other lanes are `unread`.
fn unshuffle(cx: &Context, constant: Value, mask: Value, ty: Type, unread: Value) -> Option<Value> {
    if ty.is_scalable_vector() {
        return Some(cx.splat(ty, cx.splat_value(constant)?));
    }
    let poison = cx.poison(cx.scalar_type(ty));
    let mut lanes = vec![poison; cx.lanes(ty).filter(|&count| count <= MAX_LANES)? as usize];
    for (source, lane) in cx.shuffle_mask(mask).into_iter().zip(0..) {
        let (Some(source), wanted) = (source, cx.element(constant, lane)?) else { continue };
        let entry = lanes
            .get_mut(source as usize)
            .filter(|entry| **entry == poison || **entry == wanted)?;
        *entry = wanted;
    }
    lanes.iter_mut().filter(|lane| **lane == poison).for_each(|lane| *lane = unread);
    Some(cx.aggregate(ty, &lanes))
}

/// `op (shuffle x, M), (shuffle y, M) -> shuffle (op x, y), M`, and likewise for `vector.reverse`.
pub(crate) fn after_operation(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), Some(c.ty(inst)).filter(|ty| ty.is_vector())?);
    let e = Expression::of(view, inst);
    let is_unary = e.operands.iter().filter(|&&operand| view.ty(operand).is_vector()).count() == 1;
    // Poison that the mask makes must stay poison.
    if !e.is_lane_wise() || e.op == Op::Freeze || e.op.is_cast() {
        return None;
    }
    let movements = e.operands.iter().filter_map(|&operand| moved(view, operand));
    let (movement, source) =
        movements.min_by_key(|&(movement, _)| movement != Movement::Reverse)?;
    // A reversal computes the same lanes. With a mask, nothing new may trap.
    if movement != Movement::Reverse
        && (e.op == Op::Select
            || is_unary && e.op.is_intrinsic()
            || !c.query().is_speculatable(inst))
    {
        return None;
    }
    let shape = view.ty(source);
    let dies = |&operand: &Value| {
        moved(view, operand).is_some_and(|found| found.0 == movement)
            && view.users(operand).take(4).all(|user| user == inst)
    };
    let original = |&operand: &Value| match (moved(view, operand), movement) {
        _ if !view.ty(operand).is_vector() => Some(operand),
        (Some((other, source)), _) if other == movement => {
            (cx.min_lanes(view.ty(source)) == cx.min_lanes(shape)).then_some(source)
        }
        (_, Movement::Reverse) => splat_source(view, operand).map(|_| operand),
        (_, Movement::Mask(mask))
            if operand.is_constant() && cx.min_lanes(shape) <= cx.min_lanes(ty) =>
        {
            let narrow = cx.with_scalar(shape, cx.scalar_type(view.ty(operand)));
            let lane = cx.scalar_type(narrow);
            let unread = if e.op.is_division() { cx.small_int(lane, 1) } else { cx.poison(lane) };
            unshuffle(cx, operand, mask, narrow, unread)
        }
        _ => None,
    };
    let operands: SmallVec<[Value; 3]> = e
        .operands
        .iter()
        .any(dies)
        .then(|| e.operands.iter().map(original).collect::<Option<_>>())??;
    let (narrow, Expression { op, flags, detail, .. }) =
        (cx.with_scalar(shape, cx.scalar_type(ty)), e);
    let detail = if op.is_intrinsic() { theriac_ir::Detail::None } else { detail };
    let result =
        c.build(Expression { op, ty: narrow, flags, detail, operands: &operands, inst: None });
    Some(match movement {
        Movement::Mask(mask) => {
            c.op(Op::ShuffleVector, ty, Flags::NONE, &[result, cx.poison(narrow), mask])
        }
        Movement::Reverse => c.op(Op::VectorReverse, ty, Flags::NONE, &[result]),
    })
}

/// The order of its lanes matters to a reduction only if it adds or multiplies floats without
/// `reassoc`.
pub(crate) fn before_reduction(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, position) = (c.view(), c.editor.operands(inst).len() - 1);
    let vector = view.operand(inst, position);
    (position == 0 || view.flags(inst).contains(Flags::REASSOC)).then_some(())?;
    let (movement, source) =
        moved(view, vector).filter(|&(_, source)| view.ty(source) == view.ty(vector))?;
    if let Movement::Mask(mask) = movement {
        let mut sources = c.cx.shuffle_mask(mask);
        sources.sort_unstable();
        (!view.ty(vector).is_scalable_vector()
            && sources.into_iter().zip(0..).all(|(source, lane)| source == Some(lane)))
        .then_some(())?;
    }
    c.set_operand(inst, position, source)
}

/// `(blend a, b, M) op (blend b, a, M) -> a op b`, for a commutative `op`.
pub(crate) fn commute_over_blends(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, &[left, right, ..]) = (c.view(), c.editor.operands(inst)) else { return None };
    let (first, second) = (Shuffle::of(view, left)?, Shuffle::of(view, right)?);
    let [a, b] = first.sources;
    let is_mirrored = first.is_blend() && first.mask == second.mask && second.sources == [b, a];
    (is_mirrored && view.op(inst).is_commutative()).then(|| c.editor.set_operand(inst, 0, a))?;
    c.editor.edit_call_attrs(inst, |attrs| attrs.params.clear());
    c.set_operand(inst, 1, b)
}
