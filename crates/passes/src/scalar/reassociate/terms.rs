//! Reads a tree of additions and multiplications as a sum of products, and merges like terms.

use super::plan::{Operand, Plan};
use super::tree::{Kind, inverted, is_disguised_addition, kind_of, negated, shift_amount};
use smallvec::{SmallVec, smallvec};
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::Value;

/// A product, which is a constant if it has no factors.
#[derive(Clone, Default)]
pub(super) struct Term {
    pub factors: SmallVec<[Operand; 2]>,
    /// `None` stands for 1.
    pub coefficient: Option<Value>,
    /// The sign is kept apart, so that `a - b * 5` can stay as it is.
    pub is_negated: bool,
}

#[derive(Default)]
pub(super) struct Sum {
    pub terms: SmallVec<[Term; 4]>,
    /// The `nuw` and `nsw` that all of its additions have.
    pub flags: Flags,
}

impl Plan<'_> {
    /// Adds the terms of `value` to a sum.
    pub(super) fn collect(&mut self, value: Value, is_negated: bool, sum: &mut Sum) -> Option<()> {
        let view = self.view;
        let mut pending: SmallVec<[(Value, bool); 8]> = smallvec![(value, is_negated)];
        while let Some((value, is_negated)) = pending.pop() {
            let (op, operands) = (view.op(value), view.operands(value));
            let is_addition = matches!(kind_of(view, value), Some(Kind::Sum | Kind::Negation))
                || is_disguised_addition(view, value);
            if is_addition && self.absorb(value) {
                let subtracts = matches!(op, Op::Sub | Op::FSub | Op::FNeg);
                if op != Op::Or {
                    sum.flags = sum.flags & view.flags(value).when(op == Op::Add);
                }
                let (&last, rest) = operands.split_last()?;
                pending.push((last, is_negated != subtracts));
                pending.extend(rest.iter().map(|&first| (first, is_negated)));
                continue;
            }
            // A negation that others use stays, but its operand may cancel here.
            let term = match negated(view, value) {
                Some(operand) if !self.is_number(operand) => {
                    sum.flags = Flags::NONE;
                    let factors = smallvec![Operand::Value(operand)];
                    Term { factors, coefficient: None, is_negated: !is_negated }
                }
                _ => self.product(value, is_negated)?,
            };
            sum.terms.push(term);
        }
        Some(())
    }

    fn product(&mut self, value: Value, is_negated: bool) -> Option<Term> {
        let (view, mut term) = (self.view, Term { is_negated, ..Term::default() });
        let mut pending: SmallVec<[Value; 8]> = smallvec![value];
        while let Some(value) = pending.pop() {
            let operands = view.operands(value);
            match kind_of(view, value) {
                Some(Kind::Negation) if self.absorb(value) => {
                    term.is_negated ^= true;
                    pending.extend(operands.last().copied());
                }
                Some(Kind::Product) if self.absorb(value) => {
                    let multiplier = match view.op(value) {
                        Op::Shl => {
                            let width = view.cx.scalar_width(self.ty)?;
                            view.cx.int(self.ty, &ApInt::one_bit(width, shift_amount(view, value)?))
                        }
                        _ => operands[1],
                    };
                    pending.extend([multiplier, operands[0]]);
                }
                _ if !self.is_number(value) => term.factors.push(Operand::Value(value)),
                _ => {
                    let product = |known| self.fold(Op::Mul, &[known, value]);
                    term.coefficient = Some(term.coefficient.map_or(Some(value), product)?);
                }
            }
        }
        Some(term)
    }

    /// Returns the coefficient with its sign.
    pub(super) fn signed_coefficient(&self, term: &Term) -> Option<Value> {
        let coefficient = term.coefficient.unwrap_or_else(|| self.one());
        if term.is_negated { self.minus(coefficient) } else { Some(coefficient) }
    }

    /// Makes one term of those with the same factors, and drops those that come to nothing.
    pub(super) fn merge_like_terms(&mut self, sum: &mut Sum) -> Option<()> {
        self.expand_inversions(sum);
        let mut merged = SmallVec::<[Term; 4]>::new();
        for mut term in sum.terms.drain(..) {
            term.factors.sort_by_key(|&factor| self.order(factor));
            // A float times zero is not zero if it is infinite.
            let is_zero = term.coefficient.is_some_and(|number| self.is_zero(number));
            if is_zero && (!self.is_float() || term.factors.is_empty()) {
                continue;
            }
            let Some(index) = merged.iter().position(|like| like.factors == term.factors) else {
                merged.push(term);
                continue;
            };
            let parts = [self.signed_coefficient(&merged[index])?, self.signed_coefficient(&term)?];
            let total = self.fold(Op::Add, &parts)?;
            (merged[index].coefficient, merged[index].is_negated) = (Some(total), false);
            if self.is_zero(total) && (!is_zero || !self.is_float()) {
                merged.remove(index);
            }
            sum.flags = sum.flags.when(sum.flags.contains(Flags::NUW));
        }
        for term in merged.iter_mut().filter(|term| !term.factors.is_empty()) {
            self.scale_directly(term);
            if let Some(coefficient) = term.coefficient
                && (coefficient == self.one() || self.minus(coefficient)? == self.one())
            {
                term.is_negated ^= coefficient != self.one();
                term.coefficient = None;
            }
        }
        sum.terms = merged;
        Some(())
    }

    /// `(x * a) * b` is `x * (a * b)`, which costs no more even if `x * a` has other uses.
    fn scale_directly(&self, term: &mut Term) {
        if let (&[Operand::Value(factor)], Some(outer)) = (&term.factors[..], term.coefficient)
            && kind_of(self.view, factor) == Some(Kind::Product)
            && let Some([operand, inner]) = self.view.matches(factor, self.typed(Op::Mul))
            && self.is_number(inner)
            && let Some(product) = self.fold(Op::Mul, &[inner, outer])
        {
            (term.factors[0], term.coefficient) = (Operand::Value(operand), Some(product));
        }
    }

    /// Writes `~x` as `-x - 1` where `x` is a term too.
    fn expand_inversions(&self, sum: &mut Sum) {
        for index in 0..sum.terms.len() {
            if let [Operand::Value(factor)] = sum.terms[index].factors[..]
                && let Some(operand) = inverted(self.view, factor).map(Operand::Value)
                && sum.terms.iter().any(|other| other.factors[..] == [operand])
            {
                let term = &mut sum.terms[index];
                (term.factors[0], term.is_negated) = (operand, !term.is_negated);
                let constant = Term { factors: smallvec![], ..term.clone() };
                sum.terms.push(constant);
                sum.flags = Flags::NONE;
            }
        }
    }
}
