//! Finite floats as sign, exponent and significand, and the rounding that packs them again.

use theriac_base::{ApInt, Float, FloatKind};

use super::compact::compact_width;
use crate::{Term, Terms};

/// `significand * 2^exponent`, with the binary point after the significand's highest bit, which
/// need not be set. The exponent is signed, and wide enough never to wrap.
#[derive(Clone, Copy)]
pub(super) struct Unpacked {
    pub sign: Term,
    pub exponent: Term,
    pub significand: Term,
}

impl Terms {
    /// All bits but the sign.
    pub(super) fn magnitude(&self, x: Term) -> Term {
        self.trunc(x, self.width(x) - 1)
    }

    pub(super) fn infinite_magnitude(&self, kind: FloatKind) -> Term {
        self.magnitude(self.compact_constant(Float::infinity(kind)))
    }

    pub(super) fn is_nan(&self, kind: FloatKind, x: Term) -> Term {
        self.ult(self.infinite_magnitude(kind), self.magnitude(x))
    }

    pub(super) fn is_infinite(&self, kind: FloatKind, x: Term) -> Term {
        self.eq(self.infinite_magnitude(kind), self.magnitude(x))
    }

    pub(super) fn is_float_zero(&self, x: Term) -> Term {
        self.is_zero(self.magnitude(x))
    }

    /// A signed constant as wide as `like`.
    pub(super) fn signed_like(&self, like: Term, value: i64) -> Term {
        self.constant(ApInt::from_i64(self.width(like), value))
    }

    pub(super) fn offset(&self, exponent: Term, by: i64) -> Term {
        self.add(exponent, self.signed_like(exponent, by))
    }

    /// `x` with zeros below it, up to `width` bits.
    pub(super) fn padded(&self, x: Term, width: u32) -> Term {
        match width.saturating_sub(self.width(x)) {
            0 => x,
            added => self.concat(x, self.zero(added)),
        }
    }

    /// Splits a finite float into its parts. The result means nothing for infinities and NaNs.
    pub(super) fn unpack(&self, kind: FloatKind, x: Term, exponent_width: u32) -> Unpacked {
        let fraction_bits = kind.precision() - 1;
        let biased = self.extract(x, fraction_bits, kind.exponent_bits());
        let is_denormal = self.is_zero(biased);
        let biased = self.ite(is_denormal, self.signed_like(biased, 1), biased);
        Unpacked {
            sign: self.is_negative(x),
            exponent: self.offset(self.zext(biased, exponent_width), (-kind.max_exponent()).into()),
            significand: self.concat(self.not(is_denormal), self.trunc(x, fraction_bits)),
        }
    }

    /// The same value with the highest bit of the significand set, unless it is zero.
    pub(super) fn normalize(&self, x: Unpacked) -> Unpacked {
        let width = self.width(x.significand);
        let mut significand = x.significand;
        let mut shift = Term::FALSE;
        for step in (0..width.next_power_of_two().ilog2()).rev().map(|power| 1 << power) {
            let fits = self.is_zero(self.extract(significand, width - step, step));
            let shifted = self.padded(self.trunc(significand, width - step), width);
            significand = self.ite(fits, shifted, significand);
            shift = self.concat(shift, fits);
        }
        let exponent = self.sub(x.exponent, self.zext(shift, self.width(x.exponent)));
        Unpacked { sign: x.sign, exponent, significand }
    }

    /// Shifts right by an unsigned amount of any width, and sets the lowest bit if ones are lost.
    pub(super) fn shift_right_sticky(&self, mut x: Term, amount: Term) -> Term {
        let width = self.width(x);
        let any = |bits| self.not(self.is_zero(bits));
        for power in 0..self.width(amount) {
            let step = 1u32 << power;
            if step >= width - 1 {
                let far = any(self.extract(amount, power, self.width(amount) - power));
                return self.ite(far, self.zext(any(x), width), x);
            }
            let kept = self.extract(x, step + 1, width - step - 1);
            let shifted = self.concat(kept, any(self.trunc(x, step + 1)));
            x = self.ite(self.bit(amount, power), self.zext(shifted, width), x);
        }
        x
    }

    /// The nearest value of format `kind`. The lowest bit of the significand may be a sticky bit,
    /// if after normalizing it lies at least two places below the last that is kept.
    pub(super) fn round(&self, kind: FloatKind, x: Unpacked) -> Term {
        let precision = kind.precision();
        let is_zero = self.is_zero(x.significand);
        let Unpacked { sign, exponent, significand } = self.normalize(x);
        let wide = self.padded(significand, precision + 2);
        let below = self.width(wide) - precision - 1;
        let sticky = self.not(self.is_zero(self.trunc(wide, below)));
        let bits = self.concat(self.extract(wide, below, precision + 1), sticky);

        let biased = self.offset(exponent, kind.max_exponent().into());
        let one = self.signed_like(biased, 1);
        let is_denormal = self.slt(biased, one);
        let bits =
            self.ite(is_denormal, self.shift_right_sticky(bits, self.sub(one, biased)), bits);
        let field = self.trunc(biased, kind.exponent_bits());
        let field = self.ite(is_denormal, self.zero(kind.exponent_bits()), field);

        // A carry out of the fraction makes the next exponent, or infinity, by itself.
        let truncated = self.concat(field, self.extract(bits, 2, precision - 1));
        let up = self.and(self.bit(bits, 1), self.or(self.bit(bits, 0), self.bit(bits, 2)));
        let rounded = self.add(truncated, self.zext(up, compact_width(kind) - 1));
        let overflows = self.slt(self.signed_like(exponent, kind.max_exponent().into()), exponent);
        let magnitude = self.ite(overflows, self.infinite_magnitude(kind), rounded);
        self.concat(sign, self.ite(is_zero, self.zero(compact_width(kind) - 1), magnitude))
    }

    /// The sum, with a sticky bit. The operand with the greater exponent must be normalized,
    /// unless the exponents are equal.
    pub(super) fn add_unpacked(&self, a: Unpacked, b: Unpacked) -> Unpacked {
        let key = |x: Unpacked| self.concat(x.exponent, x.significand);
        let swap = self.slt(key(a), key(b));
        let pick = |first: Unpacked, second: Unpacked| Unpacked {
            sign: self.ite(swap, second.sign, first.sign),
            exponent: self.ite(swap, second.exponent, first.exponent),
            significand: self.ite(swap, second.significand, first.significand),
        };
        let (large, small) = (pick(a, b), pick(b, a));
        let width = self.width(a.significand) + 4;
        let widen = |x: Unpacked| self.zext(self.padded(x.significand, width - 1), width);
        let aligned =
            self.shift_right_sticky(widen(small), self.sub(large.exponent, small.exponent));
        let sum = self.add(widen(large), self.negate_if(self.xor(a.sign, b.sign), aligned));
        Unpacked {
            sign: self.ite(self.is_zero(sum), self.and(a.sign, b.sign), large.sign),
            exponent: self.offset(large.exponent, 1),
            significand: sum,
        }
    }

    /// The exact product.
    pub(super) fn mul_unpacked(&self, a: Unpacked, b: Unpacked) -> Unpacked {
        let width = 2 * self.width(a.significand);
        Unpacked {
            sign: self.xor(a.sign, b.sign),
            exponent: self.offset(self.add(a.exponent, b.exponent), 1),
            significand: self.mul(self.zext(a.significand, width), self.zext(b.significand, width)),
        }
    }
}
