//! Simplifies calls to the functions of `<math.h>`.

use theriac_analysis::{class, float_environment, fold_library_call, math_operation, math_stem};
use theriac_base::{Flags, Float, FloatKind, Op};
use theriac_ir::{AttrKind, CallAttrs, Position, Type, Value};
use theriac_semantics::FloatEnvironment;

use super::{Call, Combiner, power};

pub(super) fn simplify(call: &mut Call) -> Option<Value> {
    let stem = math_stem(call.c.view(), call.inst)?;
    if let Some(simpler) = fold_library_call(call.c.view(), call.inst)
        .or_else(|| by_name(call, stem))
        .or_else(|| in_single_precision(call, stem))
    {
        return Some(simpler);
    }
    let view = call.c.view();
    let (op, sets_errno) = math_operation(view, call.inst)?;
    if sets_errno && (view.may_write_memory(call.inst) || op == Op::FRem) && !succeeds(call, op) {
        return identity(call, op, true);
    }
    // C leaves the sign open where both operands of `fmin` or `fmax` are zero.
    let flags = view.flags(call.inst) | Flags::NSZ.when(matches!(op, Op::MinNum | Op::MaxNum));
    Some(call.operation(op, flags, &call.arguments.clone()))
}

/// Whether the arguments are known to lie where the function sets no `errno`.
fn succeeds(call: &Call, op: Op) -> bool {
    let faults: &[u16] = match op {
        Op::Sqrt => &[class::BELOW_ZERO],
        Op::Log | Op::Log2 | Op::Log10 => &[class::NEGATIVE | class::ZERO],
        Op::FRem => &[class::INFINITE, class::ZERO],
        _ => return false,
    };
    let q = call.c.query();
    float_environment(call.c.view()) == FloatEnvironment::default()
        && call.arguments.iter().zip(faults).all(|(&x, &fault)| !q.float_classes(x).may_be(fault))
}

/// Folds the functions that have no intrinsic, and those that undo another.
fn by_name(call: &mut Call, stem: &str) -> Option<Value> {
    let (cx, view, ty) = (call.c.cx, call.c.view(), call.ty);
    let (kind, flags) = (ty.float_kind()?, view.flags(call.inst));
    let float = |value| Some(Float::from_apint(kind, cx.float_bits(value)?));
    let result = match (stem, &call.arguments[..]) {
        ("tan" | "sinh" | "cosh" | "asinh", &[inner]) => {
            let is_inverse = matches!(
                (stem, math_stem(view, inner).unwrap_or(view.op(inner).name())),
                ("tan", "atan") | ("sinh", "asinh") | ("cosh", "acosh") | ("asinh", "sinh")
            );
            let is_fast = (flags & view.flags(inner)).contains(Flags::FAST);
            return (is_inverse && is_fast).then(|| view.operand(inner, 0));
        }
        ("cabs", &[a, b]) if view.ty(a) == ty && view.ty(b) == ty => {
            let is_zero = |part| float(part).is_some_and(Float::is_zero);
            let part = if is_zero(a) { b } else { is_zero(b).then_some(a)? };
            return Some(call.operation(Op::Fabs, flags, &[part]));
        }
        ("nan", &[tag]) => call.text(tag)?.is_empty().then(|| Float::nan(kind))?,
        ("fdim", &[a, b]) => {
            let (a, b) = (float(a)?, float(b)?);
            // An overflow sets `errno`, and a subnormal may be flushed.
            let is_plain = (a.class_bit() | b.class_bit()) & class::SUBNORMAL == 0
                && kind != FloatKind::PpcFp128;
            match a.order(b).filter(|_| is_plain) {
                None => (a.is_nan() || b.is_nan()).then(|| Float::nan(kind))?,
                Some(order) if order.is_le() => Float::zero(kind),
                Some(_) => Some(a - b).filter(|gap| gap.is_normal() || a.is_infinite())?,
            }
        }
        _ => return None,
    };
    Some(cx.float(ty, result.to_apint()))
}

/// `(float) sin((double) x) -> sinf(x)`, under `afn`. A square root rounds alike without it.
fn in_single_precision(call: &mut Call, stem: &str) -> Option<Value> {
    let (view, single) = (call.c.view(), Type::float(FloatKind::Float));
    let (&[wide], flags) = (&call.arguments[..], view.flags(call.inst)) else { return None };
    let [x] = view.matches(wide, Op::FPExt).filter(|&[x]| view.ty(x) == single)?;
    let may_fail = view.may_write_memory(call.inst);
    let flags = match stem {
        "sqrt" => flags,
        _ if !flags.contains(Flags::AFN) => return None,
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "cos" | "log"
        | "log10" | "log1p" | "log2" | "logb" | "sin" | "tan" | "tanh" => flags,
        // These overflow sooner, which sets `errno` and breaks `ninf`.
        "cosh" | "exp" | "exp10" | "exp2" | "expm1" | "sinh" if !may_fail => flags - Flags::NINF,
        _ => return None,
    };
    let is_narrowed = |user| view.op(user) == Op::FPTrunc && view.ty(user) == single;
    (call.ty.float_kind() == Some(FloatKind::Double)
        && !view.is_unused(call.inst)
        && view.users(call.inst).all(is_narrowed)
        && float_environment(view) == FloatEnvironment::default())
    .then_some(())?;
    let narrow = library_call(call, stem, flags, &[x])?;
    Some(call.c.op(Op::FPExt, call.ty, Flags::NONE, &[narrow]))
}

/// The name of a function of `<math.h>` for this type.
pub(super) fn name_for(stem: &str, ty: Type) -> Option<String> {
    Some(match ty.float_kind()? {
        FloatKind::Float => format!("{stem}f"),
        FloatKind::Double => stem.to_owned(),
        _ => format!("{stem}l"),
    })
}

/// Calls another function of `<math.h>`, which may set `errno` only if the old call may.
pub(super) fn library_call(
    call: &mut Call,
    stem: &str,
    flags: Flags,
    arguments: &[Value],
) -> Option<Value> {
    let (cx, ty) = (call.c.cx, call.c.ty(arguments[0]));
    let new = call.call(&name_for(stem, ty)?, ty, arguments)?;
    let memory = call.c.view().call_attr(call.inst, AttrKind::Memory).cloned();
    if let Some(memory) = memory.filter(|_| !call.c.view().may_write_memory(call.inst)) {
        call.c
            .editor
            .edit_call_attrs(new, |attrs| attrs.function = cx.with_attr(attrs.function, memory));
    }
    call.c.editor.set_flags(new, flags);
    Some(new)
}

/// Applies identities of the elementary functions, to library calls and intrinsics alike. If the
/// call `may_fail`, only those that cannot change `errno` are used.
fn identity(call: &mut Call, op: Op, may_fail: bool) -> Option<Value> {
    let (inst, [x]) = (call.inst, call.first()?);
    let (cx, view) = (call.c.cx, call.c.view());
    let only_sets_sign = matches!(view.op(x), Op::FNeg | Op::Fabs | Op::CopySign);
    let is_even = |power| cx.splat_int(power).is_some_and(|n| n.low_u64() & 1 == 0);
    match op {
        Op::Cos | Op::Cosh if only_sets_sign => with_operand(call.c, inst, view.operand(x, 0)),
        Op::Powi if only_sets_sign && is_even(call.arguments[1]) => {
            with_operand(call.c, inst, view.operand(x, 0))
        }
        Op::Sin | Op::Sinh | Op::Tan | Op::Tanh
            if view.op(x) == Op::FNeg && view.has_one_use(x) =>
        {
            let flags = view.flags(inst);
            let positive = with_operand(call.c, inst, view.operand(x, 0))?;
            Some(call.c.op(Op::FNeg, call.ty, flags, &[positive]))
        }
        Op::Exp2 | Op::Pow | Op::Powi => power::simplify(call, op, may_fail),
        _ => None,
    }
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
    let op = c.editor.op(inst);
    identity(&mut Call::new(c, inst), op, false)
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
    let is_splat = |value| cx.splat_value(value).is_some();
    let (x, y) = if is_splat(x) && !is_splat(y) { (y, x) } else { (x, y) };
    match cx.float_bits(cx.splat_value(y)?)? {
        factor if *factor == one.to_apint() => Some(c.binary(Op::FAdd, flags, x, z)),
        factor if *factor == (-one).to_apint() => Some(c.binary(Op::FSub, flags, z, x)),
        _ => None,
    }
}
