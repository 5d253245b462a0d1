//! Floating-point literals.

mod llvm23;

use std::io::Write;

use theriac_base::{Float, FloatKind};

use crate::parse::as_str;

const MALFORMED: &str = "it is not a floating-point number";

const FRACTION_BITS: u32 = 52;
const EXPONENT_MASK: u64 = 0x7ff << FRACTION_BITS;

/// Returns the letter after `0x` for a format that is not written as a double.
fn letter(kind: FloatKind) -> Option<u8> {
    match kind {
        FloatKind::Half => Some(b'H'),
        FloatKind::BFloat => Some(b'R'),
        FloatKind::X86Fp80 => Some(b'K'),
        FloatKind::Fp128 => Some(b'L'),
        FloatKind::PpcFp128 => Some(b'M'),
        FloatKind::Float | FloatKind::Double => None,
    }
}

/// Returns the bits of a literal as a `kind`, or why it is not one.
pub fn parse(kind: FloatKind, literal: &[u8]) -> Result<u128, &'static str> {
    let hex = |digits: &[u8]| match digits {
        [] => Ok(0),
        _ => u64::from_str_radix(as_str(digits), 16).map_err(|_| MALFORMED),
    };
    match literal {
        [b'0', b'x', prefix @ b'G'..=b'Z', digits @ ..] if !digits.is_empty() => {
            if letter(kind) != Some(*prefix) {
                return Err("the letter after 0x is that of another type");
            }
            let (first, second) = digits.split_at(match kind {
                FloatKind::X86Fp80 => digits.len().min(4),
                FloatKind::Fp128 | FloatKind::PpcFp128 if digits.len() >= 16 => 16,
                _ => 0,
            });
            let (first, second) = (u128::from(hex(first)?), u128::from(hex(second)?));
            match kind {
                FloatKind::X86Fp80 => Ok(first << 64 | second),
                FloatKind::Fp128 | FloatKind::PpcFp128 => Ok(second << 64 | first),
                _ => Ok(second & 0xffff),
            }
        }
        [b'0', b'x', digits @ ..] if !digits.is_empty() && !digits.contains(&b'.') => {
            let double = hex(digits)?;
            match kind {
                FloatKind::Double => Ok(double.into()),
                _ if kind.bits() > 64 => Err("this type takes only its own hexadecimal form"),
                _ => narrow(double, kind).ok_or("the type cannot hold it exactly"),
            }
        }
        // LLVM 22 reads a decimal as a double, even one out of range, and then narrows it exactly.
        _ if kind.bits() <= 64
            && literal.contains(&b'.')
            && let Ok(double) = as_str(literal).parse::<f64>()
            && let Some(bits) = narrow(double.to_bits(), kind) =>
        {
            Ok(bits)
        }
        _ => llvm23::parse(kind, as_str(literal)),
    }
}

/// Narrows a double exactly. A NaN keeps its payload and stays signalling, which a conversion would
/// not do.
fn narrow(double: u64, kind: FloatKind) -> Option<u128> {
    if !f64::from_bits(double).is_nan() {
        let value = Float::from_bits(FloatKind::Double, double.into());
        return value.convert_exactly(kind).map(Float::bits);
    }
    let fraction_bits = kind.precision() - 1;
    let dropped = FRACTION_BITS - fraction_bits;
    let magnitude = double >> dropped & ((1 << (kind.bits() - 1)) - 1);
    (double.trailing_zeros() >= dropped)
        .then(|| (double >> 63 << (kind.bits() - 1) | magnitude).into())
}

fn widen(float: u32) -> u64 {
    match f32::from_bits(float) {
        value if value.is_nan() => {
            u64::from(float >> 31) << 63 | EXPONENT_MASK | u64::from(float) << 29
        }
        value => f64::from(value).to_bits(),
    }
}

pub fn push(out: &mut Vec<u8>, kind: FloatKind, bits: u128) {
    let (high, low) = ((bits >> 64) as u64, bits as u64);
    let written = match letter(kind).map(char::from) {
        Some('K') => write!(out, "0xK{high:04X}{low:016X}"),
        Some(letter @ ('L' | 'M')) => write!(out, "0x{letter}{low:016X}{high:016X}"),
        Some(letter) => write!(out, "0x{letter}{low:04X}"),
        None => {
            let double = if kind == FloatKind::Float { widen(low as u32) } else { low };
            match short_decimal(f64::from_bits(double)) {
                Some(text) => out.write_all(text.as_bytes()),
                None => write!(out, "0x{double:X}"),
            }
        }
    };
    written.expect("a vector accepts every write");
}

/// Formats a number with six significant digits, if they read back as the same number.
fn short_decimal(value: f64) -> Option<String> {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if !value.is_finite() || value == 0.0 {
        return value.is_finite().then(|| format!("{sign}0.000000e+00"));
    }
    let exact = format!("{:.24e}", value.abs());
    let (digits, exponent) = exact.split_once('e')?;
    let mut exponent: i32 = exponent.parse().ok()?;
    let seven: u32 = [&digits[..1], &digits[2..8]].concat().parse().ok()?;
    let mut six = (seven + if keeps_seventh_digit(value, exponent) { 5 } else { 0 }) / 10;
    if six == 1_000_000 {
        (six, exponent) = (100_000, exponent + 1);
    }
    let text = format!("{sign}{}.{:05}0e{exponent:+03}", six / 100_000, six % 100_000);
    (text.parse() == Ok(value)).then_some(text)
}

/// LLVM cuts the exact decimal integer to about 20 bits before it rounds. Where that leaves six
/// digits it never rounds up, which is why 0.3 is printed in decimal and 0.7 is not.
fn keeps_seventh_digit(value: f64, decimal_exponent: i32) -> bool {
    let biased = ((value.to_bits() & EXPONENT_MASK) >> FRACTION_BITS) as i32;
    let significand =
        value.to_bits() & ((1 << FRACTION_BITS) - 1) | u64::from(biased != 0) << FRACTION_BITS;
    let zeros = significand.trailing_zeros();
    let exponent = biased.max(1) - 1075 + zeros as i32;
    let places = (-exponent).max(0);
    let log = ((significand >> zeros) as f64).log2() + f64::from(places) * 5f64.log2();
    let bits = log as i32 + 1 + exponent.max(0);
    decimal_exponent + 1 + places - (bits - 20).max(0) * 59 / 196 > 6
}

#[cfg(test)]
mod tests {
    use super::*;
    use FloatKind::*;

    fn reprint(kind: FloatKind, literal: &str) -> String {
        let mut out = Vec::new();
        push(&mut out, kind, parse(kind, literal.as_bytes()).unwrap());
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn prints_decimals_only_where_llvm_does() {
        assert_eq!(reprint(Double, "0.3"), "3.000000e-01");
        assert_eq!(reprint(Double, "0.7"), "0x3FE6666666666666");
        assert_eq!(reprint(Double, "1234567.0"), "0x4132D68700000000");
        assert_eq!(reprint(Double, "-0.0"), "-0.000000e+00");
        assert_eq!(reprint(Double, "0x1"), "4.940660e-324");
        assert_eq!(reprint(Float, "1.5"), "1.500000e+00");
    }

    #[test]
    fn keeps_signalling_nans() {
        assert_eq!(reprint(Float, "0xFFF0000020000000"), "0xFFF0000020000000");
        assert_eq!(reprint(Half, "0x7FF4000000000000"), "0xH7D00");
    }

    #[test]
    fn wide_formats_keep_their_word_order() {
        assert_eq!(parse(Fp128, b"0xL00000000000000013FFF000000000000"), Ok(0x3fff << 112 | 1));
        assert_eq!(parse(X86Fp80, b"0xK3FFF8000000000000000"), Ok(0x3fff << 64 | 1 << 63));
    }

    #[test]
    fn refuses_what_the_type_cannot_hold() {
        for (kind, literal) in
            [(Float, "0x3FB999999999999A"), (Float, "0x7FF0000000000001"), (Fp128, "0x1")]
        {
            assert!(parse(kind, literal.as_bytes()).is_err(), "{literal}");
        }
    }
}
