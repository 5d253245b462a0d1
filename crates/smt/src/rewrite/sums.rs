//! The polynomial normal form.
//!
//! A term keeps the shape in which it was built, so that adders stay shared, and carries its
//! polynomial. The first term with a polynomial stands for all later ones.

use std::rc::Rc;

use theriac_base::ApInt;

use crate::polynomial::Polynomial;
use crate::term::{Kind, Node};
use crate::{Term, Terms};

/// Building a longer sum anew would cost more adders than it saves.
const MAX_REBUILT: usize = 16;

impl Terms {
    pub(crate) fn polynomial(&self, term: Term) -> Rc<Polynomial> {
        let plain = |term| {
            self.stored_polynomial(term).unwrap_or_else(|| {
                Rc::new(match self.as_const(term) {
                    Some(value) => Polynomial::constant(value),
                    None => Polynomial::atom(term, self.width(term)),
                })
            })
        };
        match self.negated(term) {
            Some(inner) => Rc::new(plain(inner).not()),
            None => plain(term),
        }
    }

    /// Records that `term` equals `polynomial`, and returns it.
    pub(super) fn noting(&self, term: Term, polynomial: Polynomial) -> Term {
        let is_leaf = self.node(term).operands().is_empty();
        if polynomial.is_small() && !is_leaf && !polynomial.mentions(term) {
            self.store_polynomial(term, polynomial);
        }
        term
    }

    pub(crate) fn note_remainder(&self, remainder: Term, a: Term, quotient: Term, b: Term) {
        if self.width(a) > 1 && self.stored_polynomial(remainder).is_none() {
            let multiple = self.polynomial(quotient).mul(&self.polynomial(b));
            self.noting(remainder, self.polynomial(a).sub(&multiple));
        }
    }

    fn find(&self, polynomial: &Polynomial) -> Option<Term> {
        if polynomial.variable_summands().is_empty() {
            return Some(self.constant(polynomial.constant_summand()));
        }
        let exactly = |polynomial: &Polynomial| {
            polynomial.as_atom().or_else(|| self.by_polynomial.borrow().get(polynomial).copied())
        };
        exactly(polynomial).or_else(|| Some(self.not(exactly(&polynomial.not())?)))
    }

    /// The term for `node`, which equals `polynomial`. If `simpler`, the polynomial has lost
    /// summands and makes the better shape.
    pub(super) fn represent(&self, node: Node, polynomial: Polynomial, simpler: bool) -> Term {
        match self.find(&polynomial) {
            Some(term) => term,
            None if simpler && polynomial.is_small() && polynomial.nonlinear_count() <= 1 => {
                self.build_sum(&polynomial)
            }
            None => self.noting(self.intern(node), polynomial),
        }
    }

    /// One step in building a polynomial, to which no other rule applies.
    fn combine(&self, kind: Kind, a: Term, b: Term) -> Term {
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        let (x, y) = self.ordered(a, b);
        let (kind, operands, polynomial) = match (kind, self.exponent_of(a), self.exponent_of(b)) {
            (Kind::Add, ..) => (kind, [x, y], left.add(&right)),
            (Kind::Sub, ..) => (kind, [a, b], left.sub(&right)),
            (_, _, Some(exponent)) => (Kind::Shl, [a, exponent], left.mul(&right)),
            (_, Some(exponent), _) => (Kind::Shl, [b, exponent], left.mul(&right)),
            _ => (kind, [x, y], left.mul(&right)),
        };
        self.represent(Node::new(kind, left.width(), &operands), polynomial, false)
    }

    pub(crate) fn build_sum(&self, polynomial: &Polynomial) -> Term {
        let product = |factors: &[Term], coefficient: ApInt| {
            let all = factors.iter().copied().chain([self.constant(coefficient)]);
            all.reduce(|a, b| self.combine(Kind::Mul, a, b)).expect("there is a coefficient")
        };
        let summands = polynomial.variable_summands();
        let constant = self.constant(polynomial.constant_summand());
        let added = summands.iter().filter(|(_, coefficient)| coefficient.is_non_negative());
        let added = added
            .map(|(factors, coefficient)| product(factors, coefficient.clone()))
            .reduce(|a, b| self.combine(Kind::Add, a, b));
        let subtracted = summands.iter().filter(|(_, coefficient)| coefficient.is_negative());
        let sum = subtracted.fold(added.unwrap_or(constant), |sum, (factors, coefficient)| {
            self.combine(Kind::Sub, sum, product(factors, -coefficient))
        });
        if added.is_some() { self.combine(Kind::Add, sum, constant) } else { sum }
    }

    /// The constant that `polynomial` comes to when each `or`, `xor` and `and` with a complement is
    /// written as a sum, such as `x + y - (x & y)`.
    pub(super) fn value_by_bitwise_identities(&self, polynomial: &Polynomial) -> Option<ApInt> {
        let is_bitwise = |&term: &Term| matches!(self.node(term).kind, Kind::And | Kind::Xor);
        let summands = polynomial.variable_summands();
        if summands.len() < 3 && polynomial.nonlinear_count() == 0
            || !summands.iter().any(|summand| summand.0.iter().any(is_bitwise))
        {
            return None;
        }
        let mut total = Polynomial::constant(polynomial.constant_summand());
        for (factors, coefficient) in summands {
            let mut product = Polynomial::constant(coefficient.clone());
            for &factor in factors {
                product =
                    Some(product.mul(&self.bitwise_as_sum(factor))).filter(Polynomial::is_small)?;
            }
            total = total.add(&product);
        }
        total.variable_summands().is_empty().then(|| total.constant_summand())
    }

    fn bitwise_as_sum(&self, term: Term) -> Polynomial {
        let Node { kind, width, args: [a, b, _], .. } = self.node(term);
        if !matches!(kind, Kind::And | Kind::Xor) {
            return Polynomial::atom(term, width);
        }
        let (x, y) = (self.negated(a).unwrap_or(a), self.negated(b).unwrap_or(b));
        let [left, right, both] = [x, y, self.and(x, y)].map(|term| self.polynomial(term));
        match (kind, x != a, y != b) {
            (Kind::And, false, false) => Polynomial::atom(term, width),
            (Kind::And, false, true) => left.sub(&both),
            (Kind::And, true, false) => right.sub(&both),
            (Kind::And, true, true) => left.add(&right).sub(&both).not(),
            (_, false, false) => left.add(&right).sub(&both).sub(&both),
            _ => Polynomial::atom(term, width),
        }
    }

    pub(super) fn rewrite_sum(&self, node: &Node) -> Option<Term> {
        let [a, b, _] = node.args;
        if node.width == 1 {
            return Some(self.xor(a, b));
        }
        if self.as_const(b).is_some_and(|value| value.is_zero()) {
            return Some(a);
        }
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        let sum = if node.kind == Kind::Add { left.add(&right) } else { left.sub(&right) };
        let shrinks = sum.summands().len() < left.summands().len() + right.summands().len();
        // A remainder and a disjoint `or` are cheaper than their polynomials.
        let is_plain = |term| !matches!(self.node(term).kind, Kind::URem | Kind::Ite);
        let is_short = sum.summands().len() <= MAX_REBUILT;
        let simpler =
            shrinks && is_short && (sum.nonlinear_count() == 0 || is_plain(a) && is_plain(b));
        Some(self.represent(*node, sum, simpler))
    }

    pub(super) fn represent_product(&self, node: &Node, a: Term, b: Term) -> Term {
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        if !left.can_multiply(&right) {
            return self.intern(*node);
        }
        let product = left.mul(&right);
        let is_scaled_atom = matches!(product.summands(), [(factors, _)] if factors.len() == 1);
        self.represent(*node, product, is_scaled_atom && node.kind == Kind::Mul)
    }
}
