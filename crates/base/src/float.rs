//! Floating-point formats and values.
//!
//! Arithmetic rounds to nearest, ties to even. A NaN result is the first NaN operand made quiet,
//! or else the positive quiet NaN without payload, which is what LLVM's constant folder gives.

/// Runs `$body` with `$Soft` naming the soft-float type of `$kind`.
macro_rules! with_soft {
    ($kind:expr, $Soft:ident => $body:expr) => {
        with_ieee!($kind, $Soft => $body, {
            type $Soft = rustc_apfloat::ppc::DoubleDouble;
            $body
        })
    };
}

/// Works like `with_soft`, but runs `$ppc` for `ppc_fp128`.
macro_rules! with_ieee {
    ($kind:expr, $Soft:ident => $body:expr, $ppc:expr) => {
        with_ieee!(@match $kind, $Soft, $body, $ppc; Half Half, BFloat BFloat, Float Single,
            Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    (@match $kind:expr, $Soft:ident, $body:expr, $ppc:expr; $($Kind:ident $Type:ident),*) => {
        match $kind {
            $(FloatKind::$Kind => {
                type $Soft = rustc_apfloat::ieee::$Type;
                $body
            })*
            FloatKind::PpcFp128 => $ppc,
        }
    };
}

mod arithmetic;
mod convert;
mod kind;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;

pub use arithmetic::Rounding;
pub use kind::FloatKind;
use rustc_apfloat::Float as _;

use crate::{ApInt, FloatPredicate};

/// A value of some format. Equality is that of the bits: NaN equals itself and `-0 != 0`.
#[doc(alias = "APFloat")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    kind: FloatKind,
    bits: u128,
}

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident: $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(kind: FloatKind) -> Self {
            with_soft!(kind, Soft => Self::from_soft::<Soft>(kind, $value))
        }
    )*};
}

macro_rules! tests {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> bool {
            with_soft!(self.kind, Soft => Soft::from_bits(self.bits).$name())
        }
    )*};
}

impl Float {
    /// Makes a float from its bits. Bits past the width of the format are dropped.
    pub fn from_bits(kind: FloatKind, bits: u128) -> Self {
        Self { kind, bits: bits & u128::MAX >> (128 - kind.bits()) }
    }

    /// Reinterprets the bits.
    pub fn from_apint(kind: FloatKind, bits: &ApInt) -> Self {
        Self::from_bits(kind, bits.low_u128())
    }

    fn from_soft<Soft: rustc_apfloat::Float>(kind: FloatKind, value: Soft) -> Self {
        Self { kind, bits: value.to_bits() }
    }

    pub fn kind(self) -> FloatKind {
        self.kind
    }

    pub fn bits(self) -> u128 {
        self.bits
    }

    /// Reinterprets the bits.
    pub fn to_apint(self) -> ApInt {
        ApInt::from_u128(self.kind.bits(), self.bits)
    }

    constants! {
        zero: Soft::ZERO;
        one: Soft::from_u128(1).value;
        infinity: Soft::INFINITY;
        /// The positive quiet NaN without a payload.
        nan: Soft::qnan(None);
        signaling_nan: Soft::snan(None);
        largest: Soft::largest();
        /// The smallest positive denormal.
        smallest: Soft::SMALLEST;
        smallest_normal: Soft::smallest_normalized();
    }

    tests! {
        is_nan;
        is_signaling;
        is_infinite;
        is_finite;
        /// Returns whether the value is zero, of either sign.
        is_zero;
        is_denormal;
        is_normal;
        /// Returns whether the sign bit is set, as it may be for zero and NaN.
        is_negative;
        is_integer;
    }

    pub fn is_positive_zero(self) -> bool {
        self.is_zero() && !self.is_negative()
    }

    pub fn is_negative_zero(self) -> bool {
        self.is_zero() && self.is_negative()
    }

    /// Returns the one bit of an `llvm.is.fpclass` mask that the value belongs to.
    pub fn class_bit(self) -> u16 {
        if self.is_nan() {
            return if self.is_signaling() { 1 } else { 2 };
        }
        let magnitude = match self {
            _ if self.is_zero() => 0,
            _ if self.is_denormal() => 1,
            _ if self.is_finite() => 2,
            _ => 3,
        };
        1 << if self.is_negative() { 5 - magnitude } else { 6 + magnitude }
    }

    /// Compares two numbers. Returns `None` if either is NaN.
    pub fn order(self, other: Self) -> Option<Ordering> {
        debug_assert_eq!(self.kind, other.kind);
        with_soft!(self.kind, Soft => {
            Soft::from_bits(self.bits).partial_cmp(&Soft::from_bits(other.bits))
        })
    }

    /// Evaluates `fcmp predicate self, other`.
    pub fn compare(self, predicate: FloatPredicate, other: Self) -> bool {
        let outcome = match self.order(other) {
            Some(Ordering::Equal) => FloatPredicate::EQUAL,
            Some(Ordering::Greater) => FloatPredicate::GREATER,
            Some(Ordering::Less) => FloatPredicate::LESS,
            None => FloatPredicate::UNORDERED,
        };
        predicate.outcomes() & outcome != 0
    }

    /// Parses decimal or C99 hexadecimal text, `inf` or `nan`, and rounds it to the format.
    pub fn parse(kind: FloatKind, text: &str) -> Option<Self> {
        with_soft!(kind, Soft => Some(Self::from_soft(kind, text.parse::<Soft>().ok()?)))
    }
}

/// Prints in decimal, with enough digits to read the value back.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_soft!(self.kind, Soft => fmt::Display::fmt(&Soft::from_bits(self.bits), f))
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({:#x})", self.kind.name(), self, self.bits)
    }
}
