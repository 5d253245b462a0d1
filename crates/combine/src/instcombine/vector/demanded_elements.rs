//! Turns the lanes that nothing reads into poison, and drops the work that filled them.

use theriac_analysis::low_mask;
use theriac_base::Op;
use theriac_ir::{Constant, Value};

use crate::instcombine::Combiner;
use crate::instsimplify::{MAX_LANES, Origin, lane_origin};

const MAX_DEPTH: u32 = 10;

fn lane_count(c: &Combiner, vector: Value) -> Option<u32> {
    c.cx.lanes(c.ty(vector)).filter(|&count| count <= MAX_LANES)
}

pub(crate) fn lanes_where(count: u32, is_set: impl Fn(u32) -> bool) -> u128 {
    (0..count).filter(|&lane| is_set(lane)).map(|lane| 1 << lane).sum()
}

/// Simplifies the operands of an `insertelement` or `shufflevector`, all of whose lanes are
/// demanded.
pub(crate) fn of_operands(c: &mut Combiner, inst: Value) -> Option<Value> {
    simplify_instruction(c, inst, low_mask(lane_count(c, inst)?), 0)
}

/// Simplifies the vector of an `extractelement`, if its other users only extract constant lanes
/// too.
pub(crate) fn of_extracted(c: &mut Combiner, inst: Value) -> Option<Value> {
    let vector = c.editor.operand(inst, 0);
    let count = lane_count(c, vector).filter(|_| c.editor.is_instruction(vector))?;
    let read = |(position, user)| {
        let [_, index] =
            c.editor.matches(user, Op::ExtractElement).filter(|_| position < MAX_LANES as usize)?;
        c.cx.unsigned_value(index).filter(|&lane| lane < count.into()).map(|lane| 1u128 << lane)
    };
    let demanded =
        c.editor.users(vector).enumerate().map(read).try_fold(0, |all, lane| Some(all | lane?))?;
    let trimmed =
        (demanded != low_mask(count)).then(|| simplify_instruction(c, vector, demanded, 0))??;
    if trimmed != vector {
        c.editor.replace_all_uses(vector, trimmed);
    }
    Some(inst)
}

pub(crate) fn simplify_operand(
    c: &mut Combiner,
    inst: Value,
    index: usize,
    demanded: u128,
    depth: u32,
) -> Option<Value> {
    let (cx, operand) = (c.cx, c.editor.operand(inst, index));
    let count = lane_count(c, operand)
        .filter(|&count| demanded != low_mask(count) && !cx.is_poison(operand))?;
    let ty = c.ty(operand);
    let trimmed = match cx.constant(operand) {
        _ if demanded == 0 => cx.poison(ty),
        Some(Constant::Expr(_)) => return None,
        Some(_) => {
            let keep = |lane: u32| {
                if demanded >> lane & 1 == 1 {
                    cx.element(operand, lane.into())
                } else {
                    Some(cx.poison(cx.scalar_type(ty)))
                }
            };
            Some(cx.aggregate(ty, &(0..count).map(keep).collect::<Option<Vec<_>>>()?))
                .filter(|&trimmed| trimmed != operand)?
        }
        None if c.editor.has_one_use(operand) && depth < MAX_DEPTH => {
            simplify_instruction(c, operand, demanded, depth + 1)?
        }
        None => without_insertion(c, operand, demanded)
            .or_else(|| without_shuffle(c, operand, demanded))?,
    };
    c.set_operand(inst, index, trimmed)
}

/// The vector operand of an `insertelement` whose lane is not demanded.
fn without_insertion(c: &Combiner, vector: Value, demanded: u128) -> Option<Value> {
    let [rest, _, index] = c.editor.matches(vector, Op::InsertElement)?;
    (demanded.checked_shr(u32::try_from(c.cx.unsigned_value(index)?).ok()?)? & 1 == 0)
        .then_some(rest)
}

/// The first source of a shuffle that leaves the demanded lanes in place.
fn without_shuffle(c: &Combiner, vector: Value, demanded: u128) -> Option<Value> {
    let [source, _, mask] = c.editor.matches(vector, Op::ShuffleVector)?;
    let stays = |(from, lane): (Option<u32>, u32)| demanded >> lane & 1 == 0 || from == Some(lane);
    (c.ty(source) == c.ty(vector) && c.cx.shuffle_mask(mask).into_iter().zip(0..).all(stays))
        .then_some(source)
}

/// For `op x, y`, an earlier `op (shuffle x), y` that has the same first lane.
fn twin_on_splat(c: &Combiner, inst: Value) -> Option<Value> {
    let (view, op) = (c.view(), c.editor.op(inst));
    let [a, b] = view.matches(inst, op)?;
    [(a, b, 1), (b, a, 0)].into_iter().filter(|(_, kept, _)| kept.is_local()).find_map(
        |(moved, kept, side)| {
            let mut twins = view.uses(kept).take(MAX_DEPTH as usize).filter(|found| {
                view.op(found.user) == op && (found.index == side || op.is_commutative())
            });
            let twin = twins.find(|found| {
                let shuffle = view.operand(found.user, 1 - found.index);
                view.op(shuffle) == Op::ShuffleVector
                    && lane_origin(view, shuffle, 0) == Some(Origin::Lane(moved, 0))
                    && view.flags(inst).contains(view.flags(found.user))
                    && c.dominators.is_available(view.function, found.user, inst)
            });
            twin.map(|found| found.user)
        },
    )
}

/// Changes an instruction of which only the `demanded` lanes are read, or finds another value.
#[doc(alias = "SimplifyDemandedVectorElts")]
fn simplify_instruction(
    c: &mut Combiner,
    inst: Value,
    demanded: u128,
    depth: u32,
) -> Option<Value> {
    let (cx, op, count) = (c.cx, c.editor.op(inst), lane_count(c, inst)?);
    if demanded == 1
        && op.is_binary()
        && let Some(twin) = twin_on_splat(c, inst)
    {
        return Some(twin);
    }
    let is_binary_gep = c.editor.operands(inst).len() == 2;
    let mut each = |wanted: &[(usize, u128)]| {
        wanted.iter().find_map(|&(index, lanes)| simplify_operand(c, inst, index, lanes, depth))
    };
    match op {
        Op::ShuffleVector => simplify_shuffle(c, inst, demanded, depth),
        Op::InsertElement => without_insertion(c, inst, demanded).or_else(|| {
            let lane =
                cx.unsigned_value(c.editor.operand(inst, 2)).filter(|&lane| lane < count.into());
            let others = demanded & !lane.map_or(0, |lane| 1 << lane);
            if let Some([source, index]) =
                c.editor.matches(c.editor.operand(inst, 1), Op::ExtractElement)
                && others == 0
                && cx.unsigned_value(index) == lane
                && lane.is_some()
                && c.ty(source) == c.ty(inst)
            {
                return Some(source);
            }
            simplify_operand(c, inst, 0, others, depth)
        }),
        Op::Select => {
            let condition = c.editor.operand(inst, 0);
            let unless = |value| {
                demanded
                    & !lanes_where(count, |lane| cx.element(condition, lane.into()) == Some(value))
            };
            let wanted = [(0, demanded), (1, unless(Value::FALSE)), (2, unless(Value::TRUE))];
            wanted
                .into_iter()
                .find_map(|(index, lanes)| simplify_operand(c, inst, index, lanes, depth))
        }
        Op::BitCast => {
            let source = lane_count(c, c.editor.operand(inst, 0))?;
            let is_read = |lane: u32| {
                (lane * count / source..((lane + 1) * count).div_ceil(source))
                    .any(|part| demanded >> part & 1 == 1)
            };
            let is_regular = source.is_multiple_of(count) || count.is_multiple_of(source);
            is_regular.then(|| simplify_operand(c, inst, 0, lanes_where(source, is_read), depth))?
        }
        // A poison divisor is undefined, and a shift by a splat is cheaper than by a mixture.
        _ if op.is_division() || op.is_shift() => None,
        // With more indices, one may be the number of a field.
        Op::GetElementPtr if is_binary_gep => each(&[(0, demanded), (1, demanded)]),
        _ if op.is_binary() => each(&[(0, demanded), (1, demanded)]),
        _ if op.is_cast() || op == Op::FNeg => each(&[(0, demanded)]),
        _ => None,
    }
}

fn simplify_shuffle(c: &mut Combiner, inst: Value, demanded: u128, depth: u32) -> Option<Value> {
    let (cx, [first, second, mask]) = (c.cx, c.editor.matches(inst, Op::ShuffleVector)?);
    let (count, old) = (lane_count(c, first)?, cx.shuffle_mask(mask));
    let is_poison = |source: u32| {
        let mut vector = if source < count { first } else { second };
        for _ in 0..MAX_DEPTH {
            vector = without_insertion(c, vector, 1 << (source % count)).unwrap_or(vector);
        }
        cx.element(vector, (source % count).into()).is_some_and(|lane| cx.is_poison(lane))
    };
    let keep = |(lane, source): (usize, &Option<u32>)| {
        source.filter(|&source| demanded >> lane & 1 == 1 && !is_poison(source))
    };
    let sources: Vec<_> = old.iter().enumerate().map(keep).collect();
    // A splat's mask stays whole if all of it is read, since fewer folds recognize one with poison
    // lanes.
    if sources != old && !(cx.is_zero(mask) && demanded == low_mask(old.len() as u32)) {
        return c.set_operand(inst, 2, super::shuffle::mask_constant(cx, &sources));
    }
    let read = |start: u32| lanes_where(count, |lane| sources.contains(&Some(start + lane)));
    let (from_first, from_second) = (read(0), read(count));
    simplify_operand(c, inst, 0, from_first, depth)
        .or_else(|| simplify_operand(c, inst, 1, from_second, depth))
}
