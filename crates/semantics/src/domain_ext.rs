//! Shorthands over the primitives of a domain.

use theriac_base::{ApInt, IntPredicate};

use crate::{BitsOp, Choice, Comparison, Domain, Lane, LaneOf};

/// Shorthands that every [`Domain`] has.
pub trait DomainExt: Domain {
    fn number(&mut self, width: u32, value: u64) -> Self::Bits {
        self.constant(ApInt::from_u64(width, value))
    }

    /// Makes the constant `value`, as wide as `like`.
    fn number_like(&mut self, like: &Self::Bits, value: u64) -> Self::Bits {
        self.number(self.width(like), value)
    }

    fn equal(&mut self, a: &Self::Bits, b: &Self::Bits) -> Self::Bool {
        self.compare(Comparison::Eq, a, b)
    }

    fn differ(&mut self, a: &Self::Bits, b: &Self::Bits) -> Self::Bool {
        let equal = self.equal(a, b);
        self.not(&equal)
    }

    fn equals_constant(&mut self, a: &Self::Bits, value: ApInt) -> Self::Bool {
        let value = self.constant(value);
        self.equal(a, &value)
    }

    fn is_zero(&mut self, a: &Self::Bits) -> Self::Bool {
        self.equals_constant(a, ApInt::zero(self.width(a)))
    }

    fn is_nonzero(&mut self, a: &Self::Bits) -> Self::Bool {
        let zero = self.is_zero(a);
        self.not(&zero)
    }

    fn is_negative(&mut self, a: &Self::Bits) -> Self::Bool {
        let zero = self.number_like(a, 0);
        self.compare(Comparison::Slt, a, &zero)
    }

    /// Returns whether `a`, as an unsigned number, is less than `bound`, which need not fit its
    /// width.
    fn is_below(&mut self, a: &Self::Bits, bound: u64) -> Self::Bool {
        let width = self.width(a);
        if width < 64 && bound >> width != 0 {
            return self.boolean(true);
        }
        let bound = self.number(width, bound);
        self.compare(Comparison::Ult, a, &bound)
    }

    fn icmp(&mut self, predicate: IntPredicate, a: &Self::Bits, b: &Self::Bits) -> Self::Bool {
        match predicate {
            IntPredicate::Eq => self.compare(Comparison::Eq, a, b),
            IntPredicate::Ult => self.compare(Comparison::Ult, a, b),
            IntPredicate::Ugt => self.compare(Comparison::Ult, b, a),
            IntPredicate::Slt => self.compare(Comparison::Slt, a, b),
            IntPredicate::Sgt => self.compare(Comparison::Slt, b, a),
            _ => {
                let inverse = self.icmp(predicate.inverse(), a, b);
                self.not(&inverse)
            }
        }
    }

    /// Computes `a & !b`.
    fn unless(&mut self, a: &Self::Bool, b: &Self::Bool) -> Self::Bool {
        let not_b = self.not(b);
        self.and(a, &not_b)
    }

    fn exactly_one(&mut self, a: &Self::Bool, b: &Self::Bool) -> Self::Bool {
        let (either, both) = (self.or(a, b), self.and(a, b));
        self.unless(&either, &both)
    }

    fn bool_ite(&mut self, test: &Self::Bool, then: &Self::Bool, other: &Self::Bool) -> Self::Bool {
        if self.known(then).is_some() && self.known(then) == self.known(other) {
            return then.clone();
        }
        let (then, other) = (self.and(test, then), self.unless(other, test));
        self.or(&then, &other)
    }

    fn lane_ite(
        &mut self,
        test: &Self::Bool,
        then: &LaneOf<Self>,
        other: &LaneOf<Self>,
    ) -> LaneOf<Self> {
        let bits = self.ite(test, &then.bits, &other.bits);
        Lane::new(bits, self.bool_ite(test, &then.poison, &other.poison))
    }

    /// Works like [`Domain::ite`], but does not run `then` if it is evidently not taken.
    fn replace_if(
        &mut self,
        test: &Self::Bool,
        value: Self::Bits,
        then: impl FnOnce(&mut Self, &Self::Bits) -> Self::Bits,
    ) -> Self::Bits {
        if self.known(test) == Some(false) {
            return value;
        }
        let then = then(self, &value);
        self.ite(test, &then, &value)
    }

    /// Converts a condition to an `i1`.
    fn to_bit(&mut self, condition: &Self::Bool) -> Self::Bits {
        let (one, zero) = (self.number(1, 1), self.number(1, 0));
        self.ite(condition, &one, &zero)
    }

    /// Converts an `i1` to a condition.
    fn is_set(&mut self, bit: &Self::Bits) -> Self::Bool {
        self.equals_constant(bit, ApInt::from_u64(1, 1))
    }

    fn choose_bool(&mut self, why: Choice) -> Self::Bool {
        let bit = self.choose(1, why);
        self.is_set(&bit)
    }

    /// Extends or truncates.
    fn resize(&mut self, a: &Self::Bits, width: u32, signed: bool) -> Self::Bits {
        match width.cmp(&self.width(a)) {
            std::cmp::Ordering::Less => self.extract(a, 0, width),
            std::cmp::Ordering::Equal => a.clone(),
            std::cmp::Ordering::Greater => self.extend(a, width, signed),
        }
    }

    /// Returns whether truncation to `width` changes the number.
    fn truncation_loses(&mut self, a: &Self::Bits, width: u32, signed: bool) -> Self::Bool {
        if width >= self.width(a) {
            return self.boolean(false);
        }
        let narrow = self.extract(a, 0, width);
        let back = self.extend(&narrow, self.width(a), signed);
        self.differ(&back, a)
    }

    fn with_constant(&mut self, op: BitsOp, a: &Self::Bits, value: ApInt) -> Self::Bits {
        let value = self.constant(value);
        self.binary(op, a, &value)
    }

    fn poison_lane(&mut self, width: u32) -> LaneOf<Self> {
        Lane::new(self.number(width, 0), self.boolean(true))
    }

    fn defined_lane(&mut self, bits: Self::Bits) -> LaneOf<Self> {
        Lane::new(bits, self.boolean(false))
    }

    fn any_poison(&mut self, lanes: &[LaneOf<Self>]) -> Self::Bool {
        let none = self.boolean(false);
        lanes.iter().fold(none, |any, lane| self.or(&any, &lane.poison))
    }
}

impl<D: Domain> DomainExt for D {}
