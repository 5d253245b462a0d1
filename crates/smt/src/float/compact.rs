//! `x86_fp80` as an IEEE format, without the explicit leading bit of its significand.
//!
//! Circuits and lemmas speak of this *compact* form, which for the other formats is the float.

use theriac_base::{Float, FloatKind};

use super::FloatOp;
use crate::{Term, Terms};

const LEADING_BIT: u32 = 63;

pub(super) fn compact_width(kind: FloatKind) -> u32 {
    kind.exponent_bits() + kind.precision()
}

impl Terms {
    /// Drops the explicit leading bit. As on the processor, a missing one makes a NaN, and an extra
    /// one a normal number.
    pub(super) fn compact(&self, kind: FloatKind, x: Term) -> Term {
        if kind != FloatKind::X86Fp80 {
            return x;
        }
        let exponent = self.extract(x, LEADING_BIT + 1, kind.exponent_bits());
        let (is_small, leading) = (self.is_zero(exponent), self.bit(x, LEADING_BIT));
        let exponent = self.ite(is_small, self.zext(leading, kind.exponent_bits()), exponent);
        let magnitude = self.concat(exponent, self.trunc(x, LEADING_BIT));
        let number = self.concat(self.is_negative(x), magnitude);
        let nan = self.shl(self.ones(compact_width(kind)), self.int(compact_width(kind), 62));
        self.ite(self.or(is_small, leading), number, nan)
    }

    /// The canonical float of which `x` is the compact form.
    pub(super) fn expand(&self, kind: FloatKind, x: Term) -> Term {
        if kind != FloatKind::X86Fp80 {
            return x;
        }
        let leading = self.not(self.is_zero(self.extract(x, LEADING_BIT, kind.exponent_bits())));
        let above = self.extract(x, LEADING_BIT, kind.exponent_bits() + 1);
        self.concat(above, self.concat(leading, self.trunc(x, LEADING_BIT)))
    }

    pub(super) fn compact_constant(&self, value: Float) -> Term {
        self.compact(value.kind(), self.constant(value.to_apint()))
    }

    /// Leaves alone those that are integers, or only padding.
    pub(super) fn compact_operand(&self, op: FloatOp, kind: FloatKind, x: Term) -> Term {
        let is_float = self.width(x) == kind.bits() && !matches!(op, FloatOp::FromInt { .. });
        if is_float { self.compact(kind, x) } else { x }
    }

    /// Whether `x` is the one encoding of its value that operations give. Only an `x86_fp80` has
    /// others.
    pub fn is_canonical(&self, kind: FloatKind, x: Term) -> Term {
        if kind != FloatKind::X86Fp80 {
            return Term::TRUE;
        }
        let is_small = self.is_zero(self.extract(x, LEADING_BIT + 1, kind.exponent_bits()));
        self.xor(is_small, self.bit(x, LEADING_BIT))
    }
}
