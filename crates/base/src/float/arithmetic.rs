//! Operations within one format.

use std::ops;

use rustc_apfloat::{Float as _, Round};

use super::{Float, FloatKind};
use crate::ApInt;

/// How to choose an integer near a value.
#[doc(alias = "RoundingMode")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

/// Computes a `ppc_fp128` operation as `fp128` if it involves a value near the largest double,
/// because the soft-float library panics when such a result rounds to infinity.
fn near_overflow<const N: usize>(
    operands: [Float; N],
    operation: impl FnOnce([Float; N]) -> Float,
) -> Option<Float> {
    if operands[0].kind != FloatKind::PpcFp128 {
        return None;
    }
    let operands = operands.map(|operand| operand.convert(FloatKind::Fp128));
    let result = operation(operands);
    let is_huge = |value: &Float| value.to_f64().abs() >= f64::MAX;
    (is_huge(&result) || operands.iter().any(is_huge)).then(|| result.convert(FloatKind::PpcFp128))
}

macro_rules! operators {
    ($($(#[$doc:meta])* $Trait:ident $method:ident;)*) => {$(
        $(#[$doc])*
        impl ops::$Trait for Float {
            type Output = Float;

            fn $method(self, other: Float) -> Float {
                debug_assert_eq!(self.kind, other.kind);
                if let Some(huge) = near_overflow([self, other], |[a, b]| ops::$Trait::$method(a, b)) {
                    return huge;
                }
                with_soft!(self.kind, Soft => {
                    let (a, b) = (Soft::from_bits(self.bits), Soft::from_bits(other.bits));
                    Float::from_soft(self.kind, ops::$Trait::$method(a, b).value)
                })
            }
        }
    )*};
}

operators! {
    Add add;
    Sub sub;
    Mul mul;
    Div div;
    /// This is `frem`, which is C's `fmod`.
    Rem rem;
}

/// Flips the sign and nothing else, even of a NaN.
impl ops::Neg for Float {
    type Output = Float;

    fn neg(self) -> Float {
        let signs = match self.kind {
            FloatKind::PpcFp128 => 1 << 127 | 1 << 63,
            kind => 1 << (kind.bits() - 1),
        };
        Float { kind: self.kind, bits: self.bits ^ signs }
    }
}

impl Float {
    pub fn abs(self) -> Self {
        self.with_sign(false)
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.with_sign(sign.is_negative())
    }

    pub fn with_sign(self, negative: bool) -> Self {
        if self.is_negative() == negative { self } else { -self }
    }

    /// Computes `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Self, addend: Self) -> Self {
        if let Some(huge) = near_overflow([self, factor, addend], |[a, b, c]| a.fma(b, c)) {
            return huge;
        }
        with_soft!(self.kind, Soft => {
            let [a, b, c] = [self, factor, addend].map(|value| Soft::from_bits(value.bits));
            Self::from_soft(self.kind, a.mul_add(b, c).value)
        })
    }

    /// Computes IEEE 754's `remainder`, whose quotient is rounded to nearest.
    pub fn ieee_remainder(self, divisor: Self) -> Self {
        with_soft!(self.kind, Soft => {
            let result = Soft::from_bits(self.bits).ieee_rem(Soft::from_bits(divisor.bits));
            Self::from_soft(self.kind, result.value)
        })
    }

    pub fn round_to_integral(self, rounding: Rounding) -> Self {
        if let Some(huge) = near_overflow([self], |[a]| a.round_to_integral(rounding)) {
            return huge;
        }
        let round = match rounding {
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::NearestAway => Round::NearestTiesToAway,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::TowardZero => Round::TowardZero,
        };
        with_soft!(self.kind, Soft => {
            Self::from_soft(self.kind, Soft::from_bits(self.bits).round_to_integral(round).value)
        })
    }

    /// Sets the quiet bit of a NaN and keeps every other value.
    pub fn quieted(self) -> Self {
        if !self.is_nan() {
            return self;
        }
        let quiet_bit = match self.kind {
            FloatKind::PpcFp128 => 51,
            kind => kind.precision() - 2,
        };
        Self { kind: self.kind, bits: self.bits | 1 << quiet_bit }
    }

    /// Computes `self * 2^exponent`.
    pub fn ldexp(self, exponent: i32) -> Self {
        // Any larger step overflows or underflows every format just the same.
        let exponent = exponent.clamp(-1 << 17, 1 << 17);
        with_soft!(self.kind, Soft => {
            Self::from_soft(self.kind, Soft::from_bits(self.bits).scalbn(exponent))
        })
    }

    /// Returns a fraction of magnitude in `[0.5, 1)` and its exponent, which is 0 for zero,
    /// infinity and NaN.
    pub fn frexp(self) -> (Self, i32) {
        if self.is_zero() || !self.is_finite() {
            return (self.quieted(), 0);
        }
        let mut exponent = 0;
        let fraction = with_soft!(self.kind, Soft => {
            Self::from_soft(self.kind, Soft::from_bits(self.bits).frexp(&mut exponent))
        });
        (fraction, exponent)
    }

    pub fn next_up(self) -> Self {
        if let Some(huge) = near_overflow([self], |[a]| a.next_up()) {
            return huge;
        }
        with_soft!(self.kind, Soft => {
            Self::from_soft(self.kind, Soft::from_bits(self.bits).next_up().value)
        })
    }

    pub fn next_down(self) -> Self {
        -(-self).next_up()
    }

    /// Computes `1 / self`, if that is exact and normal.
    pub fn exact_inverse(self) -> Option<Self> {
        with_soft!(self.kind, Soft => {
            Some(Self::from_soft(self.kind, Soft::from_bits(self.bits).get_exact_inverse()?))
        })
    }

    /// Computes the square root. It is correctly rounded, except in `ppc_fp128`.
    pub fn sqrt(self) -> Self {
        if self.is_nan() || self.is_zero() {
            return self.quieted();
        }
        if self.is_negative() {
            return Self::nan(self.kind);
        }
        let Some((significand, exponent)) = self.decompose() else {
            return self;
        };
        // The root gets two bits more than the format holds, and then a sticky bit.
        let mut scale = self.kind.precision() as i32 + 4;
        scale += (exponent - scale).rem_euclid(2);
        let radicand = ApInt::from_u128(256, significand).shl(scale as u32);
        let root = radicand.isqrt();
        let sticky = u128::from(&root * &root != radicand);
        let root = Self::from_soft_integer(FloatKind::Fp128, root.low_u128() << 1 | sticky);
        // Up to 64 bits of precision the quad holds the root exactly, so there is one rounding.
        root.ldexp((exponent - scale) / 2 - 1).convert(self.kind)
    }
}
