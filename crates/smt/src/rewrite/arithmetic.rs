//! Products, quotients, shifts and counts.

use theriac_base::ApInt;

use crate::term::{Kind, Node};
use crate::{Term, Terms};

impl Terms {
    pub(super) fn rewrite_mul(&self, node: &Node) -> Option<Term> {
        let [a, b, _] = node.args;
        if node.width == 1 {
            return Some(self.and(a, b));
        }
        match self.as_const(b) {
            Some(value) if value.is_one() => return Some(a),
            Some(value) if value.is_all_ones() => return Some(self.neg(a)),
            _ => {}
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some([shifted, amount, _]) = self.operands_of(Kind::Shl, a) {
                return Some(self.shl(self.mul(shifted, b), amount));
            }
        }
        Some(self.represent_product(node, a, b))
    }

    /// Whether `amount` is one by which a value of its own width can be shifted.
    pub(crate) fn in_range(&self, amount: Term) -> Term {
        let width = self.width(amount);
        self.ult(amount, self.int(width, width.into()))
    }

    pub(super) fn rewrite_udiv(&self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let unless_by_zero = |quotient| self.ite(self.is_zero(b), self.ones(width), quotient);
        if width == 1 {
            return Some(unless_by_zero(a));
        }
        if let Some(exponent) = self.exponent_of(b) {
            return Some(unless_by_zero(self.lshr(a, exponent)));
        }
        if a == b {
            return Some(unless_by_zero(self.int(width, 1)));
        }
        let (known_a, known_b) = (self.known(a), self.known(b));
        if known_a.max().ult(&known_b.min()) || known_a.max().is_zero() {
            return Some(unless_by_zero(self.zero(width)));
        }
        if known_b.ones.is_negative() {
            return Some(self.zext(self.ule(b, a), width));
        }
        match self.as_const(b)? {
            divisor if divisor.is_zero() => Some(self.ones(width)),
            divisor => Some(self.lshr(a, self.int(width, divisor.exact_log2()?.into()))),
        }
    }

    pub(super) fn rewrite_urem(&self, node: &Node) -> Option<Term> {
        let [a, b, _] = node.args;
        let divisor = self.as_const(b);
        if self.exponent_of(b).is_some() || divisor.is_some_and(|value| value.count_ones() <= 1) {
            return Some(self.and(a, self.sub(b, self.int(node.width, 1))));
        }
        let quotient = self.udiv(a, b);
        if self.rewrite_udiv(a, b).is_some() {
            return Some(self.sub(a, self.mul(quotient, b)));
        }
        let remainder = self.intern(*node);
        self.note_remainder(remainder, a, quotient, b);
        Some(remainder)
    }

    pub(super) fn rewrite_umul_overflow(&self, a: Term, b: Term) -> Option<Term> {
        for (a, b) in [(a, b), (b, a)] {
            if let Some(exponent) = self.exponent_of(b) {
                let bits_are_lost = self.ne(self.lshr(self.shl(a, exponent), exponent), a);
                return Some(self.and(self.in_range(exponent), bits_are_lost));
            }
        }
        let factor = self.as_const(b)?;
        let limit = ApInt::all_ones(factor.width());
        Some(self.ult(self.constant(limit.udiv(&factor.umax(&ApInt::one(factor.width())))), a))
    }

    pub(super) fn rewrite_smul_overflow(&self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let (min, max) = (ApInt::signed_min(width), ApInt::signed_max(width));
        for (a, b) in [(a, b), (b, a)] {
            if let Some(exponent) = self.exponent_of(b).filter(|_| width > 1) {
                let sign_is_lost = self.ne(self.ashr(self.shl(a, exponent), exponent), a);
                let by_min = self.ult(self.int(width, 1), a);
                let overflows = self.ite(self.is_negative(b), by_min, sign_is_lost);
                return Some(self.and(self.in_range(exponent), overflows));
            }
        }
        let (least, greatest) = match self.as_const(b)? {
            factor if factor.is_zero() => return Some(Term::FALSE),
            factor if factor.is_all_ones() => return Some(self.eq(a, self.constant(min))),
            factor if factor.is_negative() => (max.sdiv(&factor), min.sdiv(&factor)),
            factor => (min.sdiv(&factor), max.sdiv(&factor)),
        };
        Some(self.or(self.slt(a, self.constant(least)), self.slt(self.constant(greatest), a)))
    }

    pub(super) fn rewrite_shl(&self, node: &Node) -> Option<Term> {
        let ([a, amount, _], width) = (node.args, node.width);
        if width == 1 {
            return Some(self.and(a, self.not(amount)));
        }
        if let Some(amount) = self.as_const(amount) {
            return Some(self.mul(a, self.constant(ApInt::one_bit(width, amount.limited(width)))));
        }
        let one = self.int(width, 1);
        (a != one).then(|| self.represent_product(node, a, self.shl(one, amount)))
    }

    pub(super) fn rewrite_lshr(&self, a: Term, amount: Term) -> Option<Term> {
        let width = self.width(a);
        Some(match self.as_const(amount)?.shift_amount() {
            Some(amount) => self.zext(self.extract(a, amount, width - amount), width),
            None => self.zero(width),
        })
    }

    pub(super) fn rewrite_ashr(&self, a: Term, amount: Term) -> Option<Term> {
        let (width, known) = (self.width(a), self.known(a));
        if known.sign_bits == width {
            return Some(a);
        }
        if known.zeros.is_negative() {
            return Some(self.lshr(a, amount));
        }
        let amount = self.as_const(amount)?.limited(width - 1);
        Some(self.sext(self.extract(a, amount, width - amount), width))
    }

    pub(super) fn rewrite_zero_count(&self, node: &Node) -> Option<Term> {
        let exponent = self.exponent_of(node.args[0])?;
        let number = |value: u32| self.int(node.width, value.into());
        let count = match node.kind {
            Kind::TrailingZeros => exponent,
            _ => self.sub(number(node.width - 1), exponent),
        };
        Some(self.ite(self.in_range(exponent), count, number(node.width)))
    }

    pub(super) fn rewrite_count_ones(&self, a: Term) -> Option<Term> {
        let node = self.node(a);
        let [x, y, _] = node.args;
        let count = |part| self.zext(self.count_ones(part), node.width);
        match node.kind {
            _ if node.width == 1 => Some(a),
            Kind::Not => Some(self.sub(self.int(node.width, node.width.into()), count(x))),
            Kind::Reverse { .. } => Some(count(x)),
            Kind::Concat => Some(self.add(count(x), count(y))),
            _ => None,
        }
    }
}
