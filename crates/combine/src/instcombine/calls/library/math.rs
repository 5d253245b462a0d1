//! Simplifies calls to the functions of `<math.h>`.

use theriac_analysis::{fold_library_call, math_operation};
use theriac_base::{Flags, Float, FloatKind, Op};
use theriac_ir::{CallAttrs, Position, Type, Value};

use super::{Call, Combiner};

pub(super) fn simplify(call: &mut Call) -> Option<Value> {
    let view = call.c.view();
    if let Some(folded) = fold_library_call(view, call.inst) {
        return Some(folded);
    }
    let (op, sets_errno) = math_operation(view, call.inst)?;
    if sets_errno && (view.may_write_memory(call.inst) || op == Op::FRem) {
        return identity(call.c, call.inst, op, true);
    }
    // C leaves the sign open where both operands of `fmin` or `fmax` are zero.
    let flags = view.flags(call.inst) | Flags::NSZ.when(matches!(op, Op::MinNum | Op::MaxNum));
    Some(call.c.op(op, call.ty, flags, &call.arguments))
}

/// Applies identities of the elementary functions, to library calls and intrinsics alike. If the
/// call `may_fail`, only those that cannot change `errno` are used.
fn identity(c: &mut Combiner, inst: Value, op: Op, may_fail: bool) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let (kind, flags, x) =
        (cx.scalar_type(ty).float_kind()?, view.flags(inst), view.operand(inst, 0));
    let number = |value: Value| match cx.float_bits(cx.splat_value(value)?) {
        Some(bits) => Some(Float::from_apint(kind, bits))
            .filter(|float| float.convert_exactly(FloatKind::Double).is_some())
            .map(Float::to_f64),
        None => Some(cx.splat_int(value)?.to_i64()? as f64),
    };
    let one = cx.float(ty, Float::one(kind).to_apint());
    match op {
        Op::Cos | Op::Cosh if matches!(view.op(x), Op::FNeg | Op::Fabs | Op::CopySign) => {
            with_operand(c, inst, c.editor.operand(x, 0))
        }
        Op::Sin | Op::Sinh | Op::Tan | Op::Tanh
            if view.op(x) == Op::FNeg && view.has_one_use(x) =>
        {
            let positive = with_operand(c, inst, c.editor.operand(x, 0))?;
            Some(c.op(Op::FNeg, ty, flags, &[positive]))
        }
        Op::Pow if number(x) == Some(1.0) => Some(one),
        Op::Exp2 if !may_fail => power_of_two(c, inst, x),
        Op::Pow if !may_fail && number(x) == Some(2.0) => {
            power_of_two(c, inst, view.operand(inst, 1))
        }
        Op::Powi
            if matches!(view.op(x), Op::FNeg | Op::Fabs | Op::CopySign)
                && cx.splat_int(view.operand(inst, 1)).is_some_and(|n| n.low_u64() & 1 == 0) =>
        {
            with_operand(c, inst, c.editor.operand(x, 0))
        }
        Op::Pow | Op::Powi => match number(view.operand(inst, 1))? {
            0.0 => Some(one),
            1.0 => Some(x),
            _ if may_fail => None,
            2.0 if c.query().is_not_undef(x) => Some(c.binary(Op::FMul, flags, x, x)),
            -1.0 => Some(c.binary(Op::FDiv, flags, one, x)),
            0.5 if flags.contains(Flags::NSZ | Flags::NINF) => {
                Some(c.op(Op::Sqrt, ty, flags, &[x]))
            }
            _ => None,
        },
        _ => None,
    }
}

/// `exp2 (sitofp n) -> ldexp 1.0, n`. Where the conversion rounds, both overflow or both give zero.
fn power_of_two(c: &mut Combiner, inst: Value, exponent: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let (extension, most_bits) = match view.op(exponent) {
        Op::SIToFP => (Op::SExt, 32),
        Op::UIToFP => (Op::ZExt, 31 + u32::from(view.flags(exponent).contains(Flags::NNEG))),
        _ => return None,
    };
    let (count, flags) = (view.operand(exponent, 0), view.flags(inst));
    let kind = cx.scalar_type(ty).float_kind().filter(|&kind| kind != FloatKind::PpcFp128)?;
    (cx.scalar_width(view.ty(count))? <= most_bits).then_some(())?;
    // The intrinsic is lowered to one of these, whose `int` must be as wide as the exponent.
    let double = Type::float(FloatKind::Double);
    ["ldexpf", "ldexpl"].into_iter().all(|name| view.may_introduce_call_to(name)).then_some(())?;
    view.library_callee("ldexp", cx.function_type(double, &[double, Type::I32], false))?;
    let count = c.resize(extension, count, cx.with_scalar(ty, Type::I32));
    Some(c.op(Op::Ldexp, ty, flags, &[cx.float(ty, Float::one(kind).to_apint()), count]))
}

/// Copies a call with another operand, and without the attributes of its parameters and result.
fn with_operand(c: &mut Combiner, inst: Value, operand: Value) -> Option<Value> {
    let (copy, flags) = (c.editor.duplicate(inst), c.editor.flags(inst));
    c.editor.set_operand(copy, 0, operand);
    c.editor.edit_call_attrs(copy, |attrs| {
        *attrs = CallAttrs { function: attrs.function, ..CallAttrs::default() }
    });
    c.editor.set_flags(copy, flags);
    c.editor.insert(copy, Position::Before(inst));
    Some(copy)
}

pub(crate) fn of_intrinsic(c: &mut Combiner, inst: Value) -> Option<Value> {
    identity(c, inst, c.editor.op(inst), false)
}

/// `fma (-x), (-y), z -> fma x, y, z`, and `fma x, 1.0, z -> x + z`. These are not rules, since the
/// solver proves neither in time.
pub(crate) fn fused(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let (op, flags, &[x, y, z]) = (view.op(inst), view.flags(inst), view.operands(inst)) else {
        return None;
    };
    if let (Some([x]), Some([y])) = (view.matches(x, Op::FNeg), view.matches(y, Op::FNeg)) {
        return Some(c.op(op, ty, flags, &[x, y, z]));
    }
    let one = Float::one(cx.scalar_type(ty).float_kind()?);
    match cx.float_bits(cx.splat_value(y)?)? {
        factor if *factor == one.to_apint() => Some(c.binary(Op::FAdd, flags, x, z)),
        factor if *factor == (-one).to_apint() => Some(c.binary(Op::FSub, flags, z, x)),
        _ => None,
    }
}
