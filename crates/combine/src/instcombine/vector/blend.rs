//! Simplifies a shuffle that only picks, for each position, one of its two sources.

use theriac_analysis::{class, float_environment};
use theriac_base::{Flags, Float, Op};
use theriac_ir::Value;

use super::shuffle::{Mask, Shuffle};
use crate::instcombine::Combiner;
use crate::instsimplify::{MAX_LANES, Origin, lane_history};

/// The identity of `op` as a right operand. A float operation has none if `left` may be a NaN,
/// which it could change.
fn identity(c: &Combiner, op: Op, left: Value) -> Option<Value> {
    let (cx, ty) = (c.cx, c.ty(left));
    let int = |value| Some(cx.small_int(ty, value));
    let float = |value| {
        let is_plain = !c.query().float_classes(left).may_be(class::NAN)
            && float_environment(c.view()) == Default::default();
        is_plain.then(|| {
            Some(cx.float(ty, Float::from_f64(cx.scalar_type(ty).float_kind()?, value).to_apint()))
        })?
    };
    match op {
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => int(0),
        Op::Mul | Op::UDiv | Op::SDiv => int(1),
        Op::And => int(-1),
        Op::FAdd => float(-0.0),
        Op::FSub => float(0.0),
        Op::FMul | Op::FDiv => float(1.0),
        _ => None,
    }
}

/// Reads `shl x, C` and `0 - x` as a `mul`, and `or disjoint x, C` as an `add`, and gives its
/// operands.
fn as_other_operation(c: &Combiner, value: Value, op: Op) -> Option<[Value; 2]> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(value));
    match (op, view.op(value), view.operands(value)) {
        (Op::Mul, Op::Shl, &[x, amount]) if amount.is_constant() => {
            Some([x, c.simplifier().binary(Op::Shl, cx.small_int(ty, 1), amount)?])
        }
        (Op::Mul, Op::Sub, &[zero, x]) if cx.is_zero(cx.splat_value_allowing_poison(zero)?) => {
            Some([x, cx.small_int(ty, -1)])
        }
        (Op::Add, Op::Or, &[x, bits]) if bits.is_constant() && !view.flags(value).is_empty() => {
            Some([x, bits])
        }
        _ => None,
    }
}

/// `blend (op x, A), (op y, B) -> op (blend x, y), (blend A, B)`
#[doc(alias = "foldSelectShuffle")]
pub(crate) fn blend_operations(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let shuffle = Shuffle::of(view, inst).filter(Shuffle::is_blend)?;
    let [first, second] = shuffle.sources;
    let (op, side, parts) = [first, second]
        .into_iter()
        .flat_map(|model| [(model, 1), (model, 0)])
        .find_map(|(model, side)| {
            let op = Some(view.op(model))
                .filter(|op| op.is_binary() && view.operand(model, side).is_constant())
                .filter(|&op| !view.is_strict(op))?;
            let split = |value: Value| match view.matches::<2>(value, op) {
                _ if side == 1 && value == view.operand(model, 0) => {
                    identity(c, op, value).map(|constant| {
                        (value, constant, op.allowed_flags() - Flags::NINF - Flags::NSZ)
                    })
                }
                Some(operands) if operands[side].is_constant() => {
                    Some((operands[1 - side], operands[side], view.flags(value)))
                }
                _ => as_other_operation(c, value, op).filter(|_| side == 1).map(|[x, constant]| {
                    let flags = match view.op(value) {
                        Op::Or => Flags::WRAP,
                        Op::Shl => view.flags(value) & Flags::NUW,
                        _ => Flags::NONE,
                    };
                    (x, constant, flags)
                }),
            };
            Some((op, side, [split(first)?, split(second)?]))
        })?;
    if parts[0].0 != parts[1].0 && !view.has_one_use(first) && !view.has_one_use(second) {
        return None;
    }
    // A lane that the blend leaves poison is taken from the first, so that no divisor is poison.
    let divides_by_variable = op.is_division() && side == 0;
    let mask: Mask = shuffle
        .mask
        .iter()
        .zip(0..)
        .map(|(source, lane)| source.or(divides_by_variable.then_some(lane)))
        .collect();
    let mut flags = parts[0].2 & parts[1].2;
    let mut constant = c.shuffle(parts[0].1, parts[1].1, &shuffle.mask);
    if shuffle.mask.contains(&None) {
        // LLVM fills such a lane of the constant with undef, or with a number that is safe.
        let filler = if op.is_division() || op.is_shift() {
            c.cx.small_int(ty, (op.is_division() && side == 1).into())
        } else {
            flags = flags - Flags::POISON_GENERATING;
            c.cx.undef(ty)
        };
        let filled: Mask = (shuffle.mask.iter().zip(0..))
            .map(|(source, lane)| Some(source.map_or(shuffle.count + lane, |_| lane)))
            .collect();
        constant = c.shuffle(constant, filler, &filled);
    }
    let variable = if parts[0].0 == parts[1].0 {
        parts[0].0
    } else {
        c.shuffle(parts[0].0, parts[1].0, &mask)
    };
    let operands = if side == 1 { [variable, constant] } else { [constant, variable] };
    Some(c.op(op, ty, flags, &operands))
}

/// Putting constants into a blend of `x` and constants gives one such blend.
pub(crate) fn merge_constants(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty, inner) = (c.cx, c.view(), c.ty(inst), c.editor.operand(inst, 0));
    let [x, constants, _] = view.matches(inner, Op::ShuffleVector)?;
    let is_simple = view.has_one_use(inner)
        && view.ty(x) == ty
        && x.is_local()
        && constants.is_constant()
        && !cx.is_poison(constants)
        && view.operand(inst, 1).is_constant();
    let count = cx.lanes(ty).filter(|&count| is_simple && count <= MAX_LANES)?;
    let poison = cx.poison(cx.scalar_type(ty));
    let source = |lane| {
        let is_end = |origin: &Origin| !matches!(*origin, Origin::Lane(from, _) if from != x);
        match lane_history(view, inst, lane).find(is_end)? {
            Origin::Lane(_, from) => (from == lane).then_some((Some(lane), poison)),
            Origin::Scalar(scalar) => Some(((scalar != poison).then_some(count + lane), scalar)),
        }
    };
    let (mask, lanes): (Mask, Vec<_>) = (0..count).map(source).collect::<Option<_>>()?;
    Some(c.shuffle(x, cx.aggregate(ty, &lanes), &mask))
}
