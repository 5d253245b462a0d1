//! `and`, `xor` and `ite`.

use crate::term::{Kind, Node};
use crate::{Term, Terms};

impl Terms {
    pub(super) fn rewrite_and(&self, node: &Node) -> Option<Term> {
        let [a, b, _] = node.args;
        if a == b {
            return Some(a);
        }
        if self.are_complements(a, b) {
            return Some(self.zero(node.width));
        }
        let (known_a, known_b) = (self.known(a), self.known(b));
        if known_a.max().is_subset_of(&known_b.ones) {
            return Some(a);
        }
        if known_b.max().is_subset_of(&known_a.ones) {
            return Some(b);
        }
        if let Some(mask) = self.as_const(b) {
            if mask.is_mask() {
                return Some(self.zext(self.trunc(a, mask.active_bits()), node.width));
            }
            if let Some((inner, inner_mask)) = self.with_constant(Kind::And, a) {
                return Some(self.and(inner, self.constant(mask & inner_mask)));
            }
        }
        if let Some(absorbed) = self.absorb(a, b).or_else(|| self.absorb(b, a)) {
            return Some(absorbed);
        }
        // The complement of a disjoint `or`, which is a sum.
        (&known_a.ones | &known_b.ones).is_all_ones().then(|| {
            let sum = self.polynomial(a).not().add(&self.polynomial(b).not());
            self.noting(self.intern(*node), sum.not())
        })
    }

    /// `a & b` where `b` is built from `a`.
    fn absorb(&self, a: Term, b: Term) -> Option<Term> {
        if let Some([x, y, _]) = self.operands_of(Kind::And, b) {
            if a == x || a == y {
                return Some(b);
            }
            let contradicts = self.are_complements(a, x) || self.are_complements(a, y);
            return contradicts.then(|| self.zero(self.width(a)));
        }
        let [x, y, _] = self.operands_of(Kind::And, self.negated(b)?)?;
        for (x, y) in [(x, y), (y, x)] {
            if self.are_complements(a, x) {
                return Some(a);
            }
            if a == x {
                return Some(self.and(a, self.not(y)));
            }
        }
        // `!(x & y) & !(x & !y)`: the join of two branches is reached when their fork is.
        let [u, v, _] = self.operands_of(Kind::And, self.negated(a)?)?;
        [(x, y, u, v), (x, y, v, u), (y, x, u, v), (y, x, v, u)]
            .into_iter()
            .find(|&(x, y, u, v)| x == u && self.are_complements(y, v))
            .map(|(shared, ..)| self.not(shared))
    }

    pub(super) fn rewrite_xor(&self, node: &Node) -> Option<Term> {
        let [a, b, _] = node.args;
        if a == b {
            return Some(self.zero(node.width));
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some(inner) = self.negated(a) {
                return Some(self.not(self.xor(inner, b)));
            }
            match self.operands_of(Kind::Xor, a) {
                Some([x, y, _]) if x == b => return Some(y),
                Some([x, y, _]) if y == b => return Some(x),
                Some([x, y, _]) if self.is_const(y) && self.is_const(b) => {
                    return Some(self.xor(x, self.xor(y, b)));
                }
                _ => {}
            }
        }
        match self.as_const(b)? {
            value if value.is_zero() => Some(a),
            value if value.is_all_ones() => Some(self.not(a)),
            value if value.is_signed_min() => {
                Some(self.noting(self.intern(*node), self.polynomial(a).add(&self.polynomial(b))))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_ite(&self, condition: Term, then: Term, other: Term) -> Option<Term> {
        if condition == Term::TRUE || then == other {
            return Some(then);
        }
        if condition == Term::FALSE {
            return Some(other);
        }
        if let Some(opposite) = self.negated(condition) {
            return Some(self.ite(opposite, other, then));
        }
        if let Some(logic) = self.ite_as_logic(condition, then, other) {
            return Some(logic);
        }
        match self.as_ite(then) {
            Some([inner, x, _]) if inner == condition => return Some(self.ite(inner, x, other)),
            Some([inner, x, y]) if y == other => {
                return Some(self.ite(self.and(condition, inner), x, y));
            }
            _ => {}
        }
        match self.as_ite(other) {
            Some([inner, _, y]) if inner == condition => return Some(self.ite(inner, then, y)),
            Some([inner, x, y]) if x == then => {
                return Some(self.ite(self.or(condition, inner), x, y));
            }
            _ => {}
        }
        let [x, y, _] = self.operands_of(Kind::Eq, condition)?;
        ((x, y) == (then, other) || (y, x) == (then, other)).then_some(other)
    }

    fn ite_as_logic(&self, condition: Term, then: Term, other: Term) -> Option<Term> {
        if then == Term::TRUE || then == condition {
            Some(self.or(condition, other))
        } else if other == Term::FALSE || other == condition {
            Some(self.and(condition, then))
        } else if then == Term::FALSE {
            Some(self.and(self.not(condition), other))
        } else if other == Term::TRUE {
            Some(self.implies(condition, then))
        } else if self.width(then) == 1 && self.are_complements(then, other) {
            Some(self.xor(condition, other))
        } else {
            None
        }
    }
}
