//! The literals that LLVM 23 added: `f0x3C00`, `+inf`, `-qnan`, `+snan(0x1)`, `0x1.8p3`, and
//! decimals of any type, which are rounded.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, Round, Status};
use theriac_base::FloatKind;

use super::MALFORMED;

/// Rounding takes time quadratic in the number of digits.
const LONGEST_LITERAL: usize = 1024;

/// Returns the bits of a literal as a `kind`, or why it is not one.
pub fn parse(kind: FloatKind, literal: &str) -> Result<u128, &'static str> {
    if let Some(digits) = literal.strip_prefix("f0x") {
        let bits = hexadecimal(digits).filter(|_| digits.len() == kind.bits() as usize / 4);
        return bits.ok_or("'f0x' needs one hexadecimal digit for every four bits of the type");
    }
    match kind {
        FloatKind::Half => parse_as::<Half>(kind, literal),
        FloatKind::BFloat => parse_as::<BFloat>(kind, literal),
        FloatKind::Float => parse_as::<Single>(kind, literal),
        FloatKind::Double => parse_as::<Double>(kind, literal),
        FloatKind::X86Fp80 => parse_as::<X87DoubleExtended>(kind, literal),
        FloatKind::Fp128 => parse_as::<Quad>(kind, literal),
        FloatKind::PpcFp128 => parse_as::<DoubleDouble>(kind, literal),
    }
}

fn parse_as<F: Float>(kind: FloatKind, literal: &str) -> Result<u128, &'static str> {
    let unsigned = literal.strip_prefix(['+', '-']).unwrap_or(literal);
    let magnitude = match unsigned.split_once('(') {
        Some(("nan", rest)) => F::qnan(Some(payload(kind, rest)?)),
        Some(("snan", rest)) => match payload(kind, rest)? {
            0 => return Err("the payload of a signalling NaN cannot be zero"),
            payload => F::snan(Some(payload)),
        },
        None if unsigned == "inf" => F::INFINITY,
        None if unsigned == "qnan" => F::qnan(None),
        _ => rounded(unsigned)?,
    };
    Ok(if literal.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

fn hexadecimal(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// Reads the `0x1)` of a NaN. It gives the bits below the quiet bit.
fn payload(kind: FloatKind, text: &str) -> Result<u128, &'static str> {
    let digits = text.strip_prefix("0x").and_then(|text| text.strip_suffix(')'));
    let payload = digits.and_then(hexadecimal).ok_or("write the payload as in +nan(0x1)")?;
    let holder = if kind == FloatKind::PpcFp128 { FloatKind::Double } else { kind };
    match payload >> (holder.precision() - 2) {
        0 => Ok(payload),
        _ => Err("the payload has too many bits"),
    }
}

fn rounded<F: Float>(number: &str) -> Result<F, &'static str> {
    if !number.starts_with(|first: char| first.is_ascii_digit()) {
        return Err(MALFORMED);
    }
    if !number.contains('.') {
        return Err("it needs a decimal point, as in 1.0");
    }
    if number.len() > LONGEST_LITERAL {
        return Err("it is longer than the limit of 1024 characters");
    }
    let parsed = F::from_str_r(number, Round::NearestTiesToEven).or(Err(MALFORMED))?;
    if parsed.value.is_infinite() {
        Err("it is too large")
    } else if parsed.value.is_zero() && parsed.status.contains(Status::INEXACT) {
        Err("it is too small")
    } else {
        Ok(parsed.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use FloatKind::*;

    #[test]
    fn gives_the_bits_of_each_form() {
        for (kind, literal, bits) in [
            (Half, "f0x3c00", 0x3c00),
            (Fp128, "f0x3FFF0000000000000000000000000001", 0x3fff << 112 | 1),
            (Float, "-inf", 0xff80_0000),
            (X86Fp80, "+inf", 0x7fff_8000 << 48),
            (PpcFp128, "-inf", 0xfff0 << 48),
            (BFloat, "-qnan", 0xffc0),
            (X86Fp80, "+qnan", 0x7fff_c000 << 48),
            (Float, "+nan(0x1)", 0x7fc0_0001),
            (Float, "-snan(0x200000)", 0xffa0_0000),
            (PpcFp128, "+snan(0x1)", 0x7ff0 << 48 | 1),
            (Float, "0.1", 0x3dcc_cccd),
            (Float, "-0x1.8p1", 0xc040_0000),
            (Half, "0x1.p-24", 1),
            (X86Fp80, "1.000000e+00", 0x3fff_8000 << 48),
            (PpcFp128, "-0.0", 1 << 63),
            // Rounding to a double first would make this a tie, and give 1.0.
            (Float, "1.0000000596046447753906251", 0x3f80_0001),
        ] {
            assert_eq!(super::super::parse(kind, literal.as_bytes()), Ok(bits), "{literal}");
        }
    }

    #[test]
    fn refuses_what_the_type_cannot_hold() {
        let long = format!("1.{}", "1".repeat(LONGEST_LITERAL));
        for literal in [
            "f0x3c00",
            "f0x+0000001",
            "+nan(0x400000)",
            "+snan(0x0)",
            "+nan(1)",
            "+nan",
            "1.0e39",
            "1.0e-46",
            "0x1.0p99999999999999999999",
            "0x1.0p-99999999999999999999",
            "0x1.8",
            "0x.",
            "--1.0",
            &long,
        ] {
            assert!(super::super::parse(Float, literal.as_bytes()).is_err(), "{literal}");
        }
    }
}
