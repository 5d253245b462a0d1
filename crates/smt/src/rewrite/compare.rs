//! Equations and inequalities.

use theriac_base::ApInt;

use crate::polynomial::Polynomial;
use crate::term::{Kind, Node};
use crate::{Term, Terms};

impl Terms {
    pub(super) fn rewrite_eq(&self, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(Term::TRUE);
        }
        if self.width(a) == 1 {
            return Some(self.not(self.xor(a, b)));
        }
        self.equate_parts(a, b)
            .or_else(|| self.equate_parts(b, a))
            .or_else(|| self.equate_sums(a, b))
    }

    /// Takes `a` apart, where `b` can be taken apart in the same way.
    fn equate_parts(&self, a: Term, b: Term) -> Option<Term> {
        let (left, right) = (self.node(a), self.node(b));
        let ([x, y, z], [u, v, w]) = (left.args, right.args);
        let same_shape = left.kind == right.kind && self.width(x) == self.width(u);
        let b_is_const = right.kind == Kind::Const;
        Some(match left.kind {
            Kind::Not | Kind::SignExtend | Kind::Reverse { .. } if same_shape => self.eq(x, u),
            Kind::Not | Kind::Reverse { .. } if b_is_const => {
                self.eq(x, self.make(Node::new(left.kind, left.width, &[b])))
            }
            Kind::SignExtend if b_is_const => {
                let narrow = self.trunc(b, self.width(x));
                self.and(self.eq(self.sext(narrow, left.width), b), self.eq(x, narrow))
            }
            Kind::Concat if same_shape || b_is_const => {
                let split = self.width(y);
                let high = self.eq(x, self.extract(b, split, self.width(x)));
                self.and(high, self.eq(y, self.trunc(b, split)))
            }
            Kind::Xor if b_is_const && self.is_const(y) => self.eq(x, self.xor(y, b)),
            Kind::Xor if b == self.zero(left.width) => self.eq(x, y),
            Kind::Xor if b == x => self.is_zero(y),
            Kind::Xor if b == y => self.is_zero(x),
            Kind::CountOnes if b == self.zero(left.width) => self.is_zero(x),
            Kind::Ite if same_shape && x == u => self.ite(x, self.eq(y, v), self.eq(z, w)),
            Kind::Ite
                if b == y || b == z || b_is_const && (self.is_const(y) || self.is_const(z)) =>
            {
                self.ite(x, self.eq(y, b), self.eq(z, b))
            }
            _ => return None,
        })
    }

    fn equate_sums(&self, a: Term, b: Term) -> Option<Term> {
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        let difference = left.sub(&right);
        let constant = difference.constant_summand();
        let summands = difference.variable_summands();
        let twos = summands.iter().map(|(_, coefficient)| coefficient.trailing_zeros()).min();
        if twos.is_none_or(|twos| constant.trailing_zeros() < twos) {
            return Some(self.bool(constant.is_zero()));
        }
        if let Some(constant) = self.value_by_bitwise_identities(&difference) {
            return Some(self.bool(constant.is_zero()));
        }
        let key = if summands[0].1.is_negative() { difference.neg() } else { difference.clone() };
        if let Some(&equation) = self.equations.borrow().get(&key) {
            return Some(equation);
        }
        let cancels = difference.summands().len() < left.summands().len() + right.summands().len();
        let is_linear = difference.nonlinear_count() == 0 && difference.is_small();
        let is_plain = |term| matches!(self.node(term).kind, Kind::Add | Kind::Sub | Kind::Mul);
        let (x, y) = match is_linear && (cancels || summands.len() == 1 && is_plain(a)) {
            true => self.sides(&key),
            false => (a, b),
        };
        let equation = match self.ordered(x, y) == (a, b) {
            true => self.intern(Node::new(Kind::Eq, 1, &[a, b])),
            false => {
                self.equate_parts(x, y).or_else(|| self.equate_parts(y, x)).unwrap_or_else(|| {
                    let (x, y) = self.ordered(x, y);
                    self.intern(Node::new(Kind::Eq, 1, &[x, y]))
                })
            }
        };
        self.equations.borrow_mut().insert(key, equation);
        Some(equation)
    }

    /// Two terms that are equal exactly when the linear `polynomial` is zero.
    fn sides(&self, polynomial: &Polynomial) -> (Term, Term) {
        if let [(factors, coefficient)] = polynomial.variable_summands() {
            let twos = coefficient.trailing_zeros();
            let width = polynomial.width() - twos;
            let odd = coefficient.extract(twos, width);
            let inverse = odd.multiplicative_inverse().expect("an odd number has an inverse");
            let solution = (-polynomial.constant_summand()).extract(twos, width) * inverse;
            return (self.trunc(factors[0], width), self.constant(solution));
        }
        let left = polynomial.filter(|factors, value| !factors.is_empty() && !value.is_negative());
        (self.build_sum(&left), self.build_sum(&left.sub(polynomial)))
    }

    pub(super) fn rewrite_ult(&self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        if a == b {
            return Some(Term::FALSE);
        }
        if width == 1 {
            return Some(self.and(self.not(a), b));
        }
        if let Some(bound) = self.as_const(a) {
            // `c < b` is `!(b < c + 1)`, so that a constant is always on the right.
            let below = self.ult(b, self.constant(bound.incremented()));
            return Some(self.and(self.bool(!bound.is_all_ones()), self.not(below)));
        }
        match self.as_const(b) {
            Some(bound) if bound.is_one() => return Some(self.is_zero(a)),
            Some(bound) if bound.is_all_ones() => return Some(self.ne(a, b)),
            Some(bound) if bound.is_signed_min() => return Some(self.not(self.is_negative(a))),
            _ => {}
        }
        let (left, right) = (self.node(a), self.node(b));
        let ([x, y, _], [u, v, _]) = (left.args, right.args);
        match (left.kind, right.kind) {
            (Kind::Not, Kind::Not) => Some(self.ult(u, x)),
            (Kind::Not, Kind::Const) => Some(self.ult(self.not(b), x)),
            (Kind::Concat, Kind::Concat) if x == u => Some(self.ult(y, v)),
            (Kind::Concat, Kind::Const) if self.extract(b, self.width(y), self.width(x)) == x => {
                Some(self.ult(y, self.trunc(b, self.width(y))))
            }
            (Kind::SignExtend, Kind::SignExtend) if self.width(x) == self.width(u) => {
                Some(self.ult(x, u))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_slt(&self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        if a == b {
            return Some(Term::FALSE);
        }
        if width == 1 {
            return Some(self.and(a, self.not(b)));
        }
        if let Some(bound) = self.as_const(a) {
            let below = self.slt(b, self.constant(bound.incremented()));
            return Some(self.and(self.bool(!bound.is_signed_max()), self.not(below)));
        }
        match self.as_const(b) {
            Some(bound) if bound.is_zero() => return Some(self.is_negative(a)),
            Some(bound) if bound.is_signed_max() => return Some(self.ne(a, b)),
            Some(bound) if bound.decremented().is_signed_min() => {
                return Some(self.eq(a, self.constant(ApInt::signed_min(width))));
            }
            _ => {}
        }
        if self.known(a).zeros.is_negative() && self.known(b).zeros.is_negative() {
            return Some(self.ult(a, b));
        }
        let (left, right) = (self.node(a), self.node(b));
        let (x, u) = (left.args[0], right.args[0]);
        match (left.kind, right.kind) {
            (Kind::Not, Kind::Not) => Some(self.slt(u, x)),
            (Kind::Not, Kind::Const) => Some(self.slt(self.not(b), x)),
            (Kind::SignExtend, Kind::SignExtend) if self.width(x) == self.width(u) => {
                Some(self.slt(x, u))
            }
            (Kind::SignExtend, Kind::Const) if width - self.known(b).sign_bits < self.width(x) => {
                Some(self.slt(x, self.trunc(b, self.width(x))))
            }
            _ => None,
        }
    }
}
