//! Conversions between formats, and to and from integers.

use rustc_apfloat::{Float as _, FloatConvert};

use super::{Float, FloatKind};
use crate::ApInt;

impl Float {
    /// Evaluates `fpext` or `fptrunc`. A NaN becomes quiet and keeps the high bits of its payload.
    pub fn convert(self, kind: FloatKind) -> Self {
        if kind == self.kind {
            return self;
        }
        with_ieee!(
            self.kind,
            From => with_ieee!(
                kind,
                To => {
                    let converted = From::from_bits(self.bits).convert(&mut false);
                    Self::from_soft::<To>(kind, converted.value)
                },
                self.split_into_doubles()
            ),
            self.sum_of_doubles().convert(kind)
        )
    }

    /// Returns the value in another format, if converting it back gives the same bits.
    pub fn convert_exactly(self, kind: FloatKind) -> Option<Self> {
        Some(self.convert(kind)).filter(|converted| converted.convert(self.kind) == self)
    }

    fn split_into_doubles(self) -> Self {
        let high = self.convert(FloatKind::Double);
        let rest = self.convert(FloatKind::Fp128) - high.convert(FloatKind::Fp128);
        let low = if high.is_finite() { rest.convert(FloatKind::Double).bits } else { 0 };
        Self::from_bits(FloatKind::PpcFp128, low << 64 | high.bits)
    }

    fn sum_of_doubles(self) -> Self {
        let [high, low] = [self.bits, self.bits >> 64]
            .map(|bits| Self::from_bits(FloatKind::Double, bits).convert(FloatKind::Fp128));
        if high.is_finite() && !low.is_zero() { high + low } else { high }
    }

    pub fn from_f64(kind: FloatKind, value: f64) -> Self {
        Self::from_bits(FloatKind::Double, value.to_bits().into()).convert(kind)
    }

    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::Double).bits as u64)
    }

    pub(super) fn from_soft_integer(kind: FloatKind, value: u128) -> Self {
        with_soft!(kind, Soft => Self::from_soft(kind, Soft::from_u128(value).value))
    }

    /// Evaluates `sitofp` or `uitofp`.
    pub fn from_int(kind: FloatKind, value: &ApInt, signed: bool) -> Self {
        let negative = signed && value.is_negative();
        let magnitude = if negative { -value } else { value.clone() };
        let dropped = magnitude.active_bits().saturating_sub(128);
        let sticky = u128::from(magnitude.trailing_zeros() < dropped);
        let top = Self::from_soft_integer(kind, magnitude.lshr(dropped).low_u128() | sticky);
        top.ldexp(dropped as i32).with_sign(negative)
    }

    /// Evaluates `fptosi` or `fptoui`, which round towards zero. Returns `None` if the result does
    /// not fit.
    pub fn to_int(self, width: u32, signed: bool) -> Option<ApInt> {
        let (significand, exponent) = self.decompose()?;
        let room = width + 130;
        let integer = ApInt::from_u128(room, significand);
        let magnitude = match u32::try_from(exponent) {
            Ok(exponent) if exponent > width => return None,
            Ok(exponent) => integer.shl(exponent),
            Err(_) => integer.lshr(exponent.unsigned_abs()),
        };
        let value = if self.is_negative() { -magnitude } else { magnitude };
        let needed = if signed { value.significant_bits() } else { value.active_bits() };
        (needed <= width).then(|| value.trunc(width))
    }

    /// Evaluates `llvm.fptosi.sat` or `llvm.fptoui.sat`.
    pub fn to_int_saturating(self, width: u32, signed: bool) -> ApInt {
        self.to_int(width, signed).unwrap_or_else(|| match (signed, self.is_negative()) {
            _ if self.is_nan() => ApInt::zero(width),
            (true, true) => ApInt::signed_min(width),
            (true, false) => ApInt::signed_max(width),
            (false, true) => ApInt::zero(width),
            (false, false) => ApInt::all_ones(width),
        })
    }

    /// Returns the magnitude of a finite value as `significand * 2^exponent`. A significand other
    /// than zero has the full precision of the format.
    pub(super) fn decompose(self) -> Option<(u128, i32)> {
        if self.kind == FloatKind::PpcFp128 {
            return self.sum_of_doubles().decompose();
        }
        if !self.is_finite() {
            return None;
        }
        let (fraction, exponent) = self.abs().frexp();
        let precision = self.kind.precision() as i32;
        let integer = fraction.ldexp(precision).bits;
        let significand = with_soft!(self.kind, Soft => Soft::from_bits(integer).to_u128(128));
        Some((significand.value, exponent - precision))
    }
}
