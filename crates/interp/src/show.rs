//! Values and causes in words.

use theriac_base::{Float, FloatKind};
use theriac_ir::{Context, MetadataKind, Type};

use crate::{Cause, Pointer, Val};

/// What made a value poison, as in "poison born of …".
pub fn describe_cause(cause: Cause) -> String {
    match cause {
        Cause::Input => "the input".into(),
        Cause::Constant => "the constant `poison`".into(),
        Cause::Flag(flag) => {
            format!("the flag `{}`", flag.iter().next().map_or("", |named| named.1))
        }
        Cause::Attribute(kind) => format!("the attribute `{}`", kind.name()),
        Cause::Metadata(kind) => {
            format!(
                "the metadata `!{}`",
                MetadataKind::FIXED_NAMES.get(kind.0 as usize).unwrap_or(&"")
            )
        }
        Cause::Operation => "an operand out of range".into(),
        Cause::DeadObject => "a load outside the object's lifetime".into(),
        Cause::Uninitialized => "uninitialized memory".into(),
        Cause::Padding => "padding".into(),
        Cause::Punning => "a pointer loaded as an integer".into(),
    }
}

/// A value in LLVM's syntax, without its type. `pointer` spells the pointers that are not null,
/// and `type_name` the types of elements.
pub fn show_constant(
    cx: &Context,
    val: &Val,
    ty: Type,
    type_name: &dyn Fn(Type) -> String,
    pointer: &dyn Fn(Pointer) -> String,
) -> String {
    match val {
        Val::Poison(_) => "poison".into(),
        Val::Undef => "undef".into(),
        Val::Varying(_) => match val.as_partly_undef() {
            Some((bits, undef)) => {
                let digit = |index| match (undef.bit(index), bits.bit(index)) {
                    (true, _) => '?',
                    (_, true) => '1',
                    _ => '0',
                };
                let digits: String = (0..bits.width()).rev().map(digit).collect();
                format!("0b{digits} (? is undef)")
            }
            None => "(varies with undef)".into(),
        },
        Val::Pointer(null) if null.address == 0 && null.object().is_none() => "null".into(),
        Val::Pointer(other) => pointer(*other),
        Val::Bits(bits) => match ty.float_kind() {
            Some(kind) => show_float(Float::from_apint(kind, bits)),
            None if bits.width() == 1 => bits.is_one().to_string(),
            None => bits.to_signed_string(),
        },
        Val::List(elements) => {
            let show = |(index, element)| {
                let ty = cx.element_type(ty, index).unwrap_or(ty);
                format!("{} {}", type_name(ty), show_constant(cx, element, ty, type_name, pointer))
            };
            let inside = (0..).zip(elements.iter()).map(show).collect::<Vec<_>>().join(", ");
            match cx.struct_body(ty) {
                Some(body) if body.packed => format!("<{{ {inside} }}>"),
                Some(_) => format!("{{ {inside} }}"),
                None if ty.is_vector() => format!("<{inside}>"),
                None => format!("[{inside}]"),
            }
        }
    }
}

/// Spells a float as LLVM reads it, in decimal where that is short and exact.
fn show_float(float: Float) -> String {
    let bits = float.bits();
    let (low, high) = (bits as u64, (bits >> 64) as u64);
    let decimal = format!("{:?}", float.to_f64());
    match float.kind() {
        FloatKind::X86Fp80 => format!("0xK{bits:020X}"),
        FloatKind::Fp128 => format!("0xL{low:016X}{high:016X}"),
        FloatKind::PpcFp128 => format!("0xM{low:016X}{high:016X}"),
        _ if float.is_finite() && !decimal.contains('e') => decimal,
        FloatKind::Half => format!("0xH{bits:04X}"),
        FloatKind::BFloat => format!("0xR{bits:04X}"),
        // A float is spelt as a double, and converting would quiet a NaN.
        FloatKind::Float if float.is_nan() => {
            format!("0x{:016X}", low >> 31 << 63 | 0x7ff << 52 | (low & 0x7f_ffff) << 29)
        }
        _ => format!("0x{:016X}", float.to_f64().to_bits()),
    }
}
