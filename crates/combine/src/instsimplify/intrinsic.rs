//! Simplifies the intrinsics that rules cannot name.

use theriac_analysis::{class, fold_constant};
use theriac_base::{Flags, FloatKind, FloatPredicate, Op};
use theriac_ir::{Detail, Type, Value};

use super::{Simplifier, permutation};
use crate::Expression;

pub(super) fn call(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, inst) = (s.cx, e.inst?);
    let name = str::from_utf8(s.view.other_intrinsic_name(inst)?).ok()?;
    let arguments = s.view.call_arguments(inst);
    let fold = |op, ty, value| {
        fold_constant(s.view, op, ty, Flags::NONE, Detail::None, &[value])
            .filter(|_| !s.view.is_strict(op))
    };
    let half = Type::float(FloatKind::Half);
    if let Some(name) = name.strip_prefix("experimental.constrained.") {
        return constrained(s, e, name.split('.').next()?, arguments);
    }
    match *arguments {
        _ if name.starts_with("vector.interleave") => permutation::interleave(cx, e.ty, arguments),
        [whole] if name.starts_with("vector.deinterleave") => {
            permutation::deinterleave(cx, e.ty, whole)
        }
        [vector, _, length] if name.starts_with(permutation::PREDICATED_REVERSE) => {
            permutation::predicated_reverse(s, vector, length)
        }
        [base, count] if name.starts_with("get.active.lane.mask.") => {
            let (base, count) =
                (u128::from(cx.unsigned_value(base)?), u128::from(cx.unsigned_value(count)?));
            let lanes = (0..cx.lanes(e.ty).filter(|&lanes| lanes <= super::MAX_LANES)?)
                .map(|lane| Value::bool(base + u128::from(lane) < count));
            Some(cx.aggregate(e.ty, &lanes.collect::<Vec<_>>()))
        }
        [bits] if name.starts_with("convert.from.fp16.") => {
            fold(Op::FPExt, e.ty, fold(Op::BitCast, half, bits)?)
        }
        [float] if name.starts_with("convert.to.fp16.") => {
            fold(Op::BitCast, e.ty, fold(Op::FPTrunc, half, float)?)
        }
        [angle] if name.starts_with("sincos.") => {
            let ty = s.view.ty(angle);
            Some(cx.aggregate(e.ty, &[fold(Op::Sin, ty, angle)?, fold(Op::Cos, ty, angle)?]))
        }
        _ => None,
    }
}

/// An operation under a stated rounding mode gives what the plain one gives, if that mode is the
/// default or does not matter. The call itself stays if its exceptions may be read.
fn constrained(s: &Simplifier, e: Expression, name: &str, arguments: &[Value]) -> Option<Value> {
    let cx = s.cx;
    let (operands, options) =
        arguments.split_at(arguments.iter().position(|argument| argument.as_metadata().is_some())?);
    let options = || {
        options
            .iter()
            .filter_map(|option| str::from_utf8(cx.metadata.string(option.as_metadata()?)?).ok())
    };
    let op = [Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::FCmp]
        .into_iter()
        .find(|op| op.name() == name.trim_end_matches('s'));
    let op = op
        .or_else(|| Op::from_intrinsic_name(name))
        .filter(|op| op.arity() == Some(operands.len()))?;
    let rounding = options().find_map(|option| option.strip_prefix("round."));
    let (op, rounding) = match (op, rounding) {
        (Op::Rint | Op::NearbyInt, Some("upward")) => (Op::Ceil, None),
        (Op::Rint | Op::NearbyInt, Some("downward")) => (Op::Floor, None),
        (Op::Rint | Op::NearbyInt, Some("towardzero")) => (Op::FTrunc, None),
        other => other,
    };
    let detail =
        options().find_map(FloatPredicate::from_name).map_or(Detail::None, Detail::FloatCompare);
    let value = s
        .deeper()?
        .simplify(Expression { op, detail, operands, inst: None, ..e })
        .filter(|_| (op == Op::FCmp) != (detail == Detail::None))?;
    let floats = s.query.float_classes(value);
    // Adding a zero never rounds, but `0.0 + -0.0` is `-0.0` when rounding down.
    let keeps_zero = e.flags.contains(Flags::NSZ)
        || !floats.may_be(class::POSITIVE_ZERO)
        || matches!(rounding, Some("upward" | "towardzero" | "tonearestaway"));
    let adds_nothing = |addend: u16| {
        addend == class::POSITIVE_ZERO || addend == class::NEGATIVE_ZERO && keeps_zero
    };
    let classes = |operand| s.query.float_classes(operand).classes;
    let is_exact = match (op, operands) {
        _ if cx.is_poison(value) || !floats.may_be(!class::NAN) => true,
        (Op::FAdd, &[a, b] | &[b, a]) if a == value => adds_nothing(classes(b)),
        (Op::FSub, &[a, b]) if a == value => adds_nothing(class::negated(classes(b))),
        _ => false,
    };
    let rounds_as_usual = matches!(rounding, None | Some("tonearest"));
    // The call would make a signaling NaN quiet, and its operand alone would not.
    let is_quiet = value.is_constant()
        || !floats.may_be(class::SIGNALING)
        || e.flags.contains(Flags::NNAN)
        || options().any(|option| option == "fpexcept.ignore");
    ((rounds_as_usual || is_exact) && is_quiet).then_some(value)
}

pub(super) fn vscale(s: &Simplifier, e: Expression) -> Option<Value> {
    let value = s.query.range(e.inst?).value()?;
    Some(s.cx.small_int(e.ty, value as i64))
}

/// `vector.extract (vector.insert v, x, i), i -> x`, and `vector.insert v, (vector.extract v, i), i
/// -> v`
pub(super) fn subvector(s: &Simplifier, e: Expression) -> Option<Value> {
    let view = s.view;
    match *e.operands {
        [whole, start] => view
            .matches(whole, Op::VectorInsert)
            .filter(|&[_, part, place]| place == start && view.ty(part) == e.ty)
            .map(|[_, part, _]| part),
        [whole, part, start] => view
            .matches(part, Op::VectorExtract)
            .filter(|&[source, place]| {
                place == start
                    && view.ty(source) == e.ty
                    && (source == whole || s.cx.is_poison(whole))
            })
            .map(|[source, _]| source),
        _ => None,
    }
}
