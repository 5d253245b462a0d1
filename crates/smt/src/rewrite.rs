//! Rewriting, which happens as each term is built.
//!
//! Its aim is to make equal things the same term, above all sums and the operands of products,
//! quotients and functions, which a SAT solver cannot see through. What is plain at the level of
//! gates is left to the blaster's hashing.

mod arithmetic;
mod compare;
mod logic;
mod slice;
mod sums;

use smallvec::SmallVec;
use theriac_base::ApInt;

use crate::model::evaluate;
use crate::term::{Kind, Node};
use crate::{Term, Terms};

/// Rules build terms, which are rewritten in turn. Deeper than this, only constants are folded.
pub(crate) const MAX_DEPTH: u32 = 40;

impl Terms {
    /// The term that stands for `node`.
    pub(crate) fn make(&self, mut node: Node) -> Term {
        if node.kind.is_commutative() {
            (node.args[0], node.args[1]) = self.ordered(node.args[0], node.args[1]);
        }
        if self.is_verbatim {
            return self.make_verbatim(node);
        }
        if let Some(&term) = self.rewritten.borrow().get(&node) {
            return term;
        }
        let depth = self.rewrite_depth.get();
        self.rewrite_depth.set(depth + 1);
        let rewritten = self.fold(&node).or_else(|| match depth < MAX_DEPTH {
            true => self.lift_ite(&node).or_else(|| self.rewrite(&node)),
            false => None,
        });
        self.rewrite_depth.set(depth);
        let term = rewritten.unwrap_or_else(|| self.intern(node));
        self.rewritten.borrow_mut().insert(node, term);
        term
    }

    /// The canonical order of commutative operands: older first, a constant last.
    pub(crate) fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        if (self.is_const(a), a) <= (self.is_const(b), b) { (a, b) } else { (b, a) }
    }

    pub(crate) fn fold(&self, node: &Node) -> Option<Term> {
        let operands: Option<SmallVec<[ApInt; 3]>> =
            node.operands().iter().map(|&operand| self.as_const(operand)).collect();
        Some(self.constant(evaluate(node, &operands?)?))
    }

    fn rewrite(&self, node: &Node) -> Option<Term> {
        let [a, b, c] = node.args;
        match node.kind {
            Kind::Const | Kind::Var { .. } | Kind::Apply(_) => None,
            Kind::Not => self.negated(a),
            Kind::And => self.rewrite_and(node),
            Kind::Xor => self.rewrite_xor(node),
            Kind::Ite => self.rewrite_ite(a, b, c),
            Kind::Eq => self.rewrite_eq(a, b),
            Kind::Ult => self.rewrite_ult(a, b),
            Kind::Slt => self.rewrite_slt(a, b),
            Kind::Add | Kind::Sub => self.rewrite_sum(node),
            Kind::Mul => self.rewrite_mul(node),
            Kind::UDiv => self.rewrite_udiv(a, b),
            Kind::URem => self.rewrite_urem(node),
            Kind::UMulOverflow => self.rewrite_umul_overflow(a, b),
            Kind::SMulOverflow => self.rewrite_smul_overflow(a, b),
            Kind::Shl => self.rewrite_shl(node),
            Kind::LShr => self.rewrite_lshr(a, b),
            Kind::AShr => self.rewrite_ashr(a, b),
            Kind::Extract { low } => self.rewrite_extract(a, low, node.width),
            Kind::Concat => self.rewrite_concat(a, b),
            Kind::SignExtend => self.rewrite_sext(a, node.width),
            Kind::CountOnes => self.rewrite_count_ones(a),
            Kind::LeadingZeros | Kind::TrailingZeros => self.rewrite_zero_count(node),
            Kind::Reverse { unit } if unit == node.width => Some(a),
            Kind::Reverse { .. } => Some(self.operands_of(node.kind, a)?[0]),
            Kind::Float(op, kind) => self.rewrite_float(op, kind, node.args),
        }
    }

    /// Moves an operation into the arms of an `ite` over constants, if that folds it or makes a
    /// costly operation a cheap one.
    fn lift_ite(&self, node: &Node) -> Option<Term> {
        let operands = node.operands();
        let all_but = |index| (0..operands.len()).all(|i| i == index || self.is_const(operands[i]));
        let pays = |index| match node.kind {
            Kind::Ite | Kind::Apply(_) => false,
            Kind::Mul | Kind::UMulOverflow | Kind::SMulOverflow => true,
            Kind::UDiv | Kind::URem | Kind::Shl | Kind::LShr | Kind::AShr if index == 1 => true,
            _ => all_but(index),
        };
        let index =
            (0..operands.len()).find(|&i| self.constant_leaves(operands[i]) > 1 && pays(i))?;
        let [condition, then, other] = self.node(operands[index]).args;
        let [then, other] = [then, other].map(|arm| {
            let mut lifted = *node;
            lifted.args[index] = arm;
            self.make(lifted)
        });
        Some(self.ite(condition, then, other))
    }

    /// `x` for `!x`.
    pub(crate) fn negated(&self, term: Term) -> Option<Term> {
        Some(self.operands_of(Kind::Not, term)?[0])
    }

    fn are_complements(&self, a: Term, b: Term) -> bool {
        self.negated(a) == Some(b) || self.negated(b) == Some(a)
    }

    /// The operands of a node of `kind` whose second operand is constant.
    pub(crate) fn with_constant(&self, kind: Kind, term: Term) -> Option<(Term, ApInt)> {
        let [a, b, _] = self.operands_of(kind, term)?;
        Some((a, self.as_const(b)?))
    }

    /// `k` for `1 << k`.
    pub(crate) fn exponent_of(&self, term: Term) -> Option<Term> {
        let [base, exponent, _] = self.operands_of(Kind::Shl, term)?;
        self.as_const(base)?.is_one().then_some(exponent)
    }
}
