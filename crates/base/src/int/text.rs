//! Decimal and hexadecimal text.

use std::fmt;

use num_bigint::BigUint;

use super::ApInt;

impl ApInt {
    /// Parses digits with an optional `-`, and wraps to `width` bits as LLVM's parser does.
    pub fn parse_decimal(width: u32, text: &str) -> Option<Self> {
        match text.strip_prefix('-') {
            Some(digits) => Self::parse_digits(width, digits, 10).map(|value| -value),
            None => Self::parse_digits(width, text, 10),
        }
    }

    /// Parses digits without a prefix, and wraps to `width` bits.
    pub fn parse_hex(width: u32, digits: &str) -> Option<Self> {
        Self::parse_digits(width, digits, 16)
    }

    fn parse_digits(width: u32, digits: &str, radix: u32) -> Option<Self> {
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return None;
        }
        Some(match u128::from_str_radix(digits, radix) {
            Ok(value) => Self::from_u128(width, value),
            Err(_) => Self::from_big(width, &parse_long(digits.as_bytes(), radix)?),
        })
    }

    pub fn to_unsigned_string(&self) -> String {
        self.to_u128().map_or_else(|| self.to_big().to_string(), |value| value.to_string())
    }

    pub fn to_signed_string(&self) -> String {
        self.to_string()
    }
}

/// Parses each half of the digits separately, since reading them one by one takes quadratic time.
fn parse_long(digits: &[u8], radix: u32) -> Option<BigUint> {
    if digits.len() <= 2000 || radix.is_power_of_two() {
        return BigUint::parse_bytes(digits, radix);
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    let scale = BigUint::from(radix).pow(u32::try_from(low.len()).ok()?);
    Some(parse_long(high, radix)? * scale + parse_long(low, radix)?)
}

/// Prints in signed decimal, as LLVM IR does.
impl fmt::Display for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i128() {
            Some(value) => value.fmt(f),
            None => f.pad_integral(self.is_non_negative(), "", &self.abs().to_unsigned_string()),
        }
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}

impl fmt::LowerHex for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.to_big(), f)
    }
}

impl fmt::UpperHex for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::UpperHex::fmt(&self.to_big(), f)
    }
}

impl fmt::Binary for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Binary::fmt(&self.to_big(), f)
    }
}
