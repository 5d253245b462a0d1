//! `<math.h>`.

use theriac_analysis::fold_constant;
use theriac_base::{Flags, Float, FloatKind, Op};
use theriac_ir::{AttrKind, Detail, Value};

use super::Call;

/// The operation of a function without its type suffix, and whether it may set `errno`.
fn operation(stem: &str) -> Option<(Op, bool)> {
    use Op::*;
    let op = match stem {
        "fmin" => MinNum,
        "fmax" => MaxNum,
        "fmod" => FRem,
        "fminimum_num" => MinimumNum,
        "fmaximum_num" => MaximumNum,
        _ => Op::from_intrinsic_name(stem)?,
    };
    match op {
        Fabs | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven | CopySign => {
            Some((op, false))
        }
        MinNum | MaxNum | MinimumNum | MaximumNum => (stem != op.name()).then_some((op, false)),
        Sqrt | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Exp | Exp2
        | Exp10 | Log | Log2 | Log10 | Pow | FRem => Some((op, true)),
        _ => None,
    }
}

pub(super) fn simplify(call: &mut Call, name: &str) -> Option<Value> {
    let (cx, view, ty) = (call.c.cx, call.c.view(), call.ty);
    let kind = ty.float_kind()?;
    let (op, sets_errno) = operation(match kind {
        FloatKind::Float => name.strip_suffix('f')?,
        FloatKind::Double => name,
        FloatKind::Half | FloatKind::BFloat => return None,
        _ => name.strip_suffix('l')?,
    })?;
    let arguments = call.arguments.clone();
    let is_well_typed = op.arity() == Some(arguments.len())
        && arguments.iter().all(|&argument| view.ty(argument) == ty);
    if !is_well_typed || view.call_has(call.inst, AttrKind::StrictFP) {
        return None;
    }
    let flags = view.flags(call.inst);
    if !sets_errno || !view.may_write_memory(call.inst) && op != Op::FRem {
        // C leaves the sign open where both operands of `fmin` or `fmax` are zero.
        let flags = flags | Flags::NSZ.when(matches!(op, Op::MinNum | Op::MaxNum));
        return Some(call.c.op(op, ty, flags, &arguments));
    }
    // Every error gives a result that is not normal, or a zero from operands that are not.
    let float = |value| Some(Float::from_apint(kind, cx.float_bits(value)?));
    let first = arguments.iter().map(|&argument| float(argument)).collect::<Option<Vec<_>>>()?[0];
    let folded = fold_constant(view, op, ty, Flags::NONE, Detail::None, &arguments)?;
    let is_exact_zero = first.is_zero() || op == Op::FRem || first == Float::one(kind);
    float(folded)
        .is_some_and(|result| result.is_normal() || result.is_zero() && is_exact_zero)
        .then_some(folded)
}
