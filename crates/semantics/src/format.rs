//! The fields of a float's bit pattern, and its classes.

use std::ops::BitOr;

use theriac_base::{ApInt, FloatKind};

use crate::{BitsOp, Comparison, Domain, DomainExt};

/// A mask of `llvm.is.fpclass` or `nofpclass`.
#[doc(alias = "FPClassTest")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FloatClasses(pub u16);

impl FloatClasses {
    pub const SIGNALING: Self = Self(1);
    pub const QUIET: Self = Self(2);
    pub const NAN: Self = Self(3);
    pub const INFINITE: Self = Self(0x204);
    pub const NORMAL: Self = Self(0x108);
    pub const SUBNORMAL: Self = Self(0x90);
    pub const ZERO: Self = Self(0x60);
    pub const NEGATIVE: Self = Self(0x3c);
    pub const POSITIVE: Self = Self(0x3c0);
}

impl BitOr for FloatClasses {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Shows every format as a sign and a *magnitude*: exponent above fraction, with no explicit
/// leading one. Magnitudes order as the values do. A `ppc_fp128` is seen as its leading double.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    kind: FloatKind,
    pub fraction: u32,
    pub exponent: u32,
}

impl Format {
    pub fn of(kind: FloatKind) -> Format {
        let fraction = if kind == FloatKind::PpcFp128 { 52 } else { kind.precision() - 1 };
        Format { kind, fraction, exponent: kind.exponent_bits() }
    }

    pub fn bias(self) -> u32 {
        (1 << (self.exponent - 1)) - 1
    }

    fn magnitude_width(self) -> u32 {
        self.exponent + self.fraction
    }

    /// Returns the least magnitude with this biased exponent.
    fn binade(self, biased: u32) -> ApInt {
        ApInt::from_u128(self.magnitude_width(), u128::from(biased) << self.fraction)
    }

    pub fn infinity(self) -> ApInt {
        self.binade((1 << self.exponent) - 1)
    }

    /// Returns the preferred NaN, which is also the least quiet one.
    pub fn quiet_nan(self) -> ApInt {
        self.infinity().with_bit(self.fraction - 1, true)
    }

    /// Returns the least magnitude that is at least `2^power`, or `2^power + 1` if `plus_one` is
    /// set.
    pub fn at_least(self, power: u32, plus_one: bool) -> ApInt {
        if power > self.bias() {
            return self.infinity();
        }
        let one = u128::from(plus_one) << self.fraction.saturating_sub(power);
        self.binade(self.bias() + power) + ApInt::from_u128(self.magnitude_width(), one)
    }

    pub fn is_negative<D: Domain>(self, d: &mut D, bits: &D::Bits) -> D::Bool {
        let position = if self.kind == FloatKind::PpcFp128 { 63 } else { self.kind.bits() - 1 };
        let sign = d.extract(bits, position, 1);
        d.is_set(&sign)
    }

    pub fn negate<D: Domain>(self, d: &mut D, bits: &D::Bits) -> D::Bits {
        let sign = ApInt::signed_min(self.kind.bits());
        let signs = if self.kind == FloatKind::PpcFp128 { sign.with_bit(63, true) } else { sign };
        d.with_constant(BitsOp::Xor, bits, signs)
    }

    pub fn with_sign<D: Domain>(self, d: &mut D, bits: &D::Bits, negative: &D::Bool) -> D::Bits {
        if self.kind == FloatKind::PpcFp128 {
            let now = self.is_negative(d, bits);
            let (flip, negated) = (d.exactly_one(&now, negative), self.negate(d, bits));
            return d.ite(&flip, &negated, bits);
        }
        let (sign, rest) = (d.to_bit(negative), d.extract(bits, 0, self.kind.bits() - 1));
        d.concat(&sign, &rest)
    }

    pub fn magnitude<D: Domain>(self, d: &mut D, bits: &D::Bits) -> D::Bits {
        if self.kind != FloatKind::X86Fp80 {
            return d.extract(bits, 0, self.magnitude_width());
        }
        let (exponent, fraction) = (d.extract(bits, 64, 15), d.extract(bits, 0, 63));
        d.concat(&exponent, &fraction)
    }

    pub fn compose<D: Domain>(self, d: &mut D, negative: &D::Bool, magnitude: &D::Bits) -> D::Bits {
        let mut unsigned = magnitude.clone();
        if self.kind == FloatKind::X86Fp80 {
            let exponent = d.extract(magnitude, 63, 15);
            let normal = d.is_nonzero(&exponent);
            let (leading, fraction) = (d.to_bit(&normal), d.extract(magnitude, 0, 63));
            let significand = d.concat(&leading, &fraction);
            unsigned = d.concat(&exponent, &significand);
        }
        let sign = d.to_bit(negative);
        let bits = d.concat(&sign, &unsigned);
        d.resize(&bits, self.kind.bits(), false)
    }

    /// Returns whether an `x86_fp80`'s explicit leading bit contradicts its exponent.
    pub fn is_noncanonical<D: Domain>(self, d: &mut D, bits: &D::Bits) -> D::Bool {
        if self.kind != FloatKind::X86Fp80 {
            return d.boolean(false);
        }
        let (exponent, leading) = (d.extract(bits, 64, 15), d.extract(bits, 63, 1));
        let (normal, leading) = (d.is_nonzero(&exponent), d.is_set(&leading));
        d.exactly_one(&normal, &leading)
    }
}

pub(crate) fn in_classes<D: Domain>(
    d: &mut D,
    kind: FloatKind,
    bits: &D::Bits,
    classes: FloatClasses,
) -> D::Bool {
    let format = Format::of(kind);
    let magnitude = format.magnitude(d, bits);
    let with_sign = |d: &mut D, positions: [u16; 4]| {
        let [zero, subnormal, normal, infinite] = positions;
        let wanted = [zero, subnormal, normal, infinite, 0, 1].map(|bit| classes.0 >> bit & 1 != 0);
        in_intervals(d, format, &magnitude, wanted)
    };
    let positive = with_sign(d, [6, 7, 8, 9]);
    if (0..4).all(|rank| classes.0 >> (6 + rank) & 1 == classes.0 >> (5 - rank) & 1) {
        return positive;
    }
    let negative = with_sign(d, [5, 4, 3, 2]);
    let sign = format.is_negative(d, bits);
    d.bool_ite(&sign, &negative, &positive)
}

/// Tests the class of a magnitude. `wanted` has an entry for zero, subnormal, normal, infinite,
/// signaling and quiet, in that order.
fn in_intervals<D: Domain>(
    d: &mut D,
    format: Format,
    magnitude: &D::Bits,
    wanted: [bool; 6],
) -> D::Bool {
    let start = |interval: usize| match interval {
        0 | 1 => ApInt::from_u64(format.magnitude_width(), interval as u64),
        2 => format.binade(1),
        3 => format.infinity(),
        4 => format.infinity().incremented(),
        _ => format.quiet_nan(),
    };
    let below = |d: &mut D, interval: usize| match interval {
        0 | 6 => d.boolean(interval == 6),
        _ => {
            let bound = d.constant(start(interval));
            d.compare(Comparison::Ult, magnitude, &bound)
        }
    };
    let mut inside = d.boolean(false);
    for first in (0..6).filter(|&first| wanted[first] && (first == 0 || !wanted[first - 1])) {
        let end = (first..6).find(|&end| !wanted[end]).unwrap_or(6);
        let here = if matches!((first, end), (0, 1) | (3, 4)) {
            d.equals_constant(magnitude, start(first))
        } else {
            let (before_end, before_start) = (below(d, end), below(d, first));
            d.unless(&before_end, &before_start)
        };
        inside = d.or(&inside, &here);
    }
    inside
}
