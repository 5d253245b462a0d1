//! Recognizes calls to the C library, and folds those to `<math.h>`.

use crate::fold_constant;
use smallvec::SmallVec;
use theriac_base::{Flags, Float, FloatKind, Op};
use theriac_ir::{AttrKind, Detail, TailKind, Value, View};

/// Returns the name of the library function that a call means, if a transform may replace the call.
#[inline]
pub fn library_name(view: View, call: Value) -> Option<&'static str> {
    let (function, site) = (view.library_function(call)?, view.call_site(call)?);
    let is_plain = site.bundles.is_empty() && matches!(site.tail, TailKind::None | TailKind::Tail);
    // Inside the library function itself, the replacement could be lowered to a recursive call.
    (is_plain && *view.global().name != *function.name().as_bytes()).then(|| function.name())
}

/// Returns the name of a call to `<math.h>` in the default environment, without its type suffix.
pub fn math_stem(view: View, call: Value) -> Option<&'static str> {
    let ty = view.ty(call);
    let kind = ty.float_kind().filter(|_| view.op(call) == Op::Call)?;
    let name = library_name(view, call)?;
    let name =
        name.strip_prefix("__").and_then(|name| name.strip_suffix("_finite")).unwrap_or(name);
    match kind {
        _ if view.call_has(call, AttrKind::StrictFP) || view.is_strict(Op::FAdd) => None,
        FloatKind::Float => name.strip_suffix('f'),
        FloatKind::Double => Some(name),
        _ => name.strip_suffix('l'),
    }
}

/// Returns the operation that a call to `<math.h>` does, and whether it may also set `errno`.
pub fn math_operation(view: View, call: Value) -> Option<(Op, bool)> {
    use Op::*;
    let stem = math_stem(view, call)?;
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

/// Returns the result of a call to `<math.h>` on constants, if it sets no `errno`. Such a call does
/// nothing else, and may be erased.
#[doc(alias = "ConstantFoldCall")]
pub fn fold_library_call(view: View, call: Value) -> Option<Value> {
    let (cx, ty) = (view.cx, view.ty(call));
    let (kind, arguments) =
        (ty.float_kind().filter(|_| view.op(call) == Op::Call)?, view.call_arguments(call));
    let float = |value| Some(Float::from_apint(kind, cx.float_bits(value)?));
    let floats: SmallVec<[Float; 2]> =
        arguments.iter().map(|&argument| float(argument)).collect::<Option<_>>()?;
    if let (&[a, b], "remainder") = (&floats[..], math_stem(view, call)?) {
        return (a.is_finite() && !b.is_zero() && !b.is_nan())
            .then(|| cx.float(ty, a.ieee_remainder(b).to_apint()));
    }
    let (op, sets_errno) = math_operation(view, call)?;
    let folded = fold_constant(view, op, ty, Flags::NONE, Detail::None, arguments)?;
    let result = float(folded)?;
    // A math error shows as a new NaN or infinity, or as a loss of precision near zero.
    let is_exact_zero =
        floats[0].is_zero() || op == Op::FRem || floats[0] == Float::one(kind) && op != Op::Atan2;
    let is_passed_on =
        floats.iter().any(|float| float.is_nan() || result.is_infinite() && float.is_infinite());
    let is_undefined_angle = op == Op::Atan2 && floats.iter().all(|float| float.is_zero());
    let succeeds = result.is_normal() || result.is_zero() && is_exact_zero || is_passed_on;
    (!sets_errno || succeeds && !is_undefined_angle).then_some(folded)
}

/// Extends [`View::is_trivially_dead`] to unused calls that [`fold_library_call`] folds.
#[inline]
pub fn is_dead(view: View, value: Value) -> bool {
    view.is_unused(value)
        && view.is_instruction(value)
        && (view.is_removable_if_unused(value) || fold_library_call(view, value).is_some())
}
