//! Plans a sum of products: takes out common factors, and then combines what is left by rank.

use super::plan::{Operand, Plan};
use super::terms::{Sum, Term};
use smallvec::{SmallVec, smallvec};
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::Value;

/// A value, and whether it stands for its negation.
type Signed = (Operand, bool);

/// What several terms have in common.
#[derive(Clone, Copy)]
enum Common {
    Factor(Operand),
    /// A coefficient, and its negation.
    Coefficient([Value; 2]),
}

impl Common {
    fn divides(self, term: &Term) -> bool {
        term.is_product()
            && match self {
                Common::Factor(factor) => term.factors.contains(&factor),
                Common::Coefficient(signs) => term.coefficient.is_some_and(|c| signs.contains(&c)),
            }
    }

    fn divide(self, term: &mut Term) {
        match self {
            Common::Factor(factor) => {
                let index = term.factors.iter().position(|&other| other == factor);
                term.factors.remove(index.expect("the factor divides the term"));
            }
            Common::Coefficient([same, _]) => {
                term.is_negated ^= term.coefficient.take() != Some(same)
            }
        }
    }
}

impl Term {
    fn is_product(&self) -> bool {
        self.factors.len() + usize::from(self.coefficient.is_some()) >= 2
    }
}

impl Plan<'_> {
    pub(super) fn arithmetic(&mut self) -> Option<Operand> {
        let mut sum = Sum { flags: Flags::WRAP, ..Sum::default() };
        self.collect(self.root, false, &mut sum)?;
        let (result, is_negated) = self.sum(sum)?;
        Some(match (is_negated, self.is_float()) {
            (false, _) => result,
            (true, true) => self.build(Op::FNeg, Flags::NONE, &[result]),
            (true, false) => self.build(
                Op::Sub,
                Flags::NONE,
                &[Operand::Value(self.view.cx.zero(self.ty)), result],
            ),
        })
    }

    /// It recurses once for each factor that it takes out, and the size of a tree is limited.
    fn sum(&mut self, mut sum: Sum) -> Option<Signed> {
        self.merge_like_terms(&mut sum)?;
        // `x - x` is a NaN if `x` is infinite.
        if sum.terms.is_empty() && self.is_float() && !self.common_flags().contains(Flags::NNAN) {
            return None;
        }
        while let Some(common) = self.most_common(&sum.terms) {
            let mut inner = Sum::default();
            for mut term in std::mem::take(&mut sum.terms) {
                if !common.divides(&term) {
                    sum.terms.push(term);
                    continue;
                }
                common.divide(&mut term);
                match (&term.factors[..], term.coefficient) {
                    (&[Operand::Value(rest)], None) => {
                        self.collect(rest, term.is_negated, &mut inner)?
                    }
                    _ => inner.terms.push(term),
                }
            }
            let (inner, is_negated) = self.sum(inner)?;
            let mut term = Term { factors: smallvec![inner], coefficient: None, is_negated };
            match common {
                Common::Factor(factor) => term.factors.insert(0, factor),
                Common::Coefficient([number, _]) => term.coefficient = Some(number),
            }
            sum.terms.push(term);
            sum.flags = sum.flags.when(sum.flags.contains(Flags::NUW));
        }
        self.add_up(sum)
    }

    /// Returns what divides the most terms, if that is at least two.
    fn most_common(&self, terms: &[Term]) -> Option<Common> {
        let products = || terms.iter().filter(|term| term.is_product());
        products().nth(1)?;
        let factors = products().flat_map(|term| &term.factors).copied().map(Common::Factor);
        let coefficients = products().filter_map(|term| {
            Some(Common::Coefficient([term.coefficient?, self.minus(term.coefficient?)?]))
        });
        let count =
            |common: Common| (products().filter(|term| common.divides(term)).count(), common);
        let first_best = |best: (usize, Common), next: (usize, Common)| {
            if next.0 > best.0 { next } else { best }
        };
        let (count, common) = factors.chain(coefficients).map(count).reduce(first_best)?;
        (count >= 2).then_some(common)
    }

    fn add_up(&mut self, mut sum: Sum) -> Option<Signed> {
        // A sum of negations alone would cost a negation, unless a constant can take the sign.
        let needs_positive = sum.terms.iter().all(|term| term.is_negated);
        let scaled = sum.terms.iter().position(|term| term.coefficient.is_some());
        let constant = sum.terms.iter().position(|term| term.factors.is_empty());
        if let Some(index) = constant.or(scaled.filter(|_| needs_positive)) {
            let coefficient = Some(self.signed_coefficient(&sum.terms[index])?);
            (sum.terms[index].coefficient, sum.terms[index].is_negated) = (coefficient, false);
        }
        let mut parts = SmallVec::<[Signed; 8]>::new();
        let constant = constant.and_then(|index| sum.terms.remove(index).coefficient);
        for term in &sum.terms {
            parts.push((self.multiply_out(term), term.is_negated));
        }
        parts.sort_by_key(|&(part, _)| self.order(part));
        parts.extend(constant.map(|number| (Operand::Value(number), false)));
        let flags = self.flags_in_any_order(sum.flags, &parts);
        let (add, sub) = (self.typed(Op::Add), self.typed(Op::Sub));
        let total =
            parts.into_iter().reduce(|(left, is_negated), (right, is_right_negated)| {
                match (is_negated, is_right_negated) {
                    (false, true) => (self.build(sub, Flags::NONE, &[left, right]), false),
                    (true, false) => (self.build(sub, Flags::NONE, &[right, left]), false),
                    _ => (self.build(add, flags, &[left, right]), is_negated),
                }
            });
        Some(total.unwrap_or((Operand::Value(self.view.cx.zero(self.ty)), false)))
    }

    /// If a sum does not wrap as unsigned, no part of it does. For signed wrapping that needs `nuw`
    /// too, or terms of one sign.
    fn flags_in_any_order(&self, flags: Flags, parts: &[Signed]) -> Flags {
        let is_non_negative = |&(part, _): &Signed| match part {
            Operand::Value(value) => Query::new(self.view).is_non_negative(value),
            Operand::Step(_) => false,
        };
        let holds = !self.is_float()
            && parts.iter().all(|&(_, is_negated)| !is_negated)
            && (flags != Flags::NSW || parts.len() > 2 && parts.iter().all(is_non_negative));
        flags.when(holds)
    }

    /// Returns the value of a term that has factors, apart from its sign.
    fn multiply_out(&mut self, term: &Term) -> Operand {
        let (cx, product) = (self.view.cx, self.multiply(&term.factors));
        let Some(coefficient) = term.coefficient else { return product };
        let (mul, operands) = (self.typed(Op::Mul), [product, Operand::Value(coefficient)]);
        let shift = cx.splat_int(coefficient).and_then(|number| number.exact_log2());
        match (self.existing(mul, &operands), shift) {
            (Some(existing), _) => existing,
            (None, Some(amount)) => {
                let amount = Operand::Value(cx.small_int(self.ty, amount.into()));
                self.build(Op::Shl, Flags::NONE, &[product, amount])
            }
            (None, None) => self.build(mul, Flags::NONE, &operands),
        }
    }

    /// Multiplies factors that are sorted by rank. Those that repeat are squared together, so that
    /// `a*a*b*b*c` becomes `(a*b) * (a*b) * c`.
    fn multiply(&mut self, factors: &[Operand]) -> Operand {
        let (mut halves, mut rest) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for run in factors.chunk_by(|left, right| left == right) {
            halves.extend_from_slice(&run[..run.len() / 2]);
            rest.extend_from_slice(&run[..run.len() % 2]);
        }
        let mul = self.typed(Op::Mul);
        let mut factors = factors;
        if halves.len() >= 2 {
            let root = self.multiply(&halves);
            rest.push(self.build(mul, Flags::NONE, &[root, root]));
            rest.sort_by_key(|&factor| self.order(factor));
            factors = &rest;
        }
        let step = |left, right| self.build(mul, Flags::NONE, &[left, right]);
        factors.iter().copied().reduce(step).expect("the term has a factor")
    }
}
