//! Simplifies float operations from the classes that their operands can be in.

use theriac_analysis::class;
use theriac_base::{Flags, Float, Op};
use theriac_ir::{Detail, Value};

use super::Simplifier;
use crate::Expression;

pub(super) fn known_comparison(s: &Simplifier, e: Expression) -> Option<Value> {
    let Detail::FloatCompare(predicate) = e.detail else { return None };
    let holds = s.query.choosing_undef().compare_floats(
        predicate,
        e.flags,
        e.operands[0],
        e.operands[1],
    )?;
    Some(s.cx.splat(e.ty, Value::bool(holds)))
}

/// `fabs x -> x`, where the sign bit is clear even if `x` is a NaN, which no class can say.
pub(super) fn known_sign(s: &Simplifier, e: Expression) -> Option<Value> {
    let operand = e.operands[0];
    let passes_bits_on = matches!(s.view.op(operand), Op::Select | Op::Phi | Op::BitCast);
    (passes_bits_on && s.query.float_classes(operand).sign == Some(false)).then_some(operand)
}

/// Gives poison for a constant operand that `nnan` or `ninf` forbids, and a NaN for one that is NaN
/// or undef.
pub(super) fn special_operand(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, kind) = (s.cx, s.cx.scalar_type(e.ty).float_kind()?);
    if !matches!(e.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::Fma | Op::FMulAdd)
    {
        return None;
    }
    let forbidden = [(Flags::NNAN, class::NAN), (Flags::NINF, class::INFINITE)]
        .map(|(flag, classes)| if e.flags.contains(flag) { classes } else { 0 });
    let forbidden = forbidden[0] | forbidden[1];
    e.operands.iter().filter(|operand| operand.is_constant()).find_map(|&operand| {
        let (is_undef, floats) = (cx.is_undef(operand), s.query.float_classes(operand));
        if is_undef && forbidden != 0 || !floats.may_be(!forbidden) {
            return Some(cx.poison(e.ty));
        }
        let nan = || {
            cx.float_bits(cx.splat_value(operand)?)
                .map(|bits| Float::from_apint(kind, bits).quieted())
        };
        (is_undef || !floats.may_be(!class::NAN))
            .then(|| cx.float(e.ty, nan().unwrap_or(Float::nan(kind)).to_apint()))
    })
}
