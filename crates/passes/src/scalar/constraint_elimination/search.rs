//! Proves that a sum is at most zero.
//!
//! The search starts from the goal, and cancels one variable at a time with a fact, an axiom or a
//! bound. So it meets only facts that are connected to the goal, however many there are. It also
//! meets only values that are not poison unless the goal's are, which the axioms rely on.

use super::decompose::has_axioms;
use super::linear::{Linear, Variable};
use super::system::{Prover, limits};
use smallvec::SmallVec;
use theriac_base::Op;

/// How many variables one proof may cancel, and how many sums it may look at.
const MAX_DEPTH: usize = 9;
const MAX_STEPS: usize = 64;
/// How many of the newest facts about a variable are tried.
const MAX_FACTS: usize = 8;
/// How many proofs may wait for one another.
const MAX_NESTING: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Reason {
    Fact(u32),
    Axiom(Variable, usize),
    /// The signed and the unsigned reading of this variable's value are related.
    OtherSign(Variable),
}

struct Search {
    /// What the path to the current sum has used. Nothing is used twice.
    used: SmallVec<[Reason; MAX_DEPTH]>,
    steps_left: usize,
}

impl Prover<'_> {
    pub fn is_at_most_zero(&mut self, sum: &Linear) -> bool {
        if sum.terms.is_empty() || self.nesting > MAX_NESTING {
            return sum.terms.is_empty() && sum.constant <= 0;
        }
        let steps = (MAX_STEPS >> self.nesting).min(self.system.steps_left);
        let mut search = Search { used: SmallVec::new(), steps_left: steps };
        self.nesting += 1;
        let is_proven = self.search(&sum.clone().reduced(), &mut search);
        self.nesting -= 1;
        self.system.steps_left = self.system.steps_left.saturating_sub(steps - search.steps_left);
        is_proven
    }

    pub fn is_at_most(&mut self, left: &Linear, right: &Linear) -> bool {
        left.minus(right).is_some_and(|difference| self.is_at_most_zero(&difference))
    }

    /// Returns the greatest value that one term can have by itself.
    fn greatest(&mut self, (variable, coefficient): (Variable, i64)) -> Option<i128> {
        let (least, most) = self.bounds(variable);
        if coefficient > 0 { most } else { least }.checked_mul(coefficient.into())
    }

    fn search(&mut self, sum: &Linear, search: &mut Search) -> bool {
        let Some(steps_left) = search.steps_left.checked_sub(1) else { return false };
        search.steps_left = steps_left;
        let mut add_term = |total: i128, &term| total.checked_add(self.greatest(term)?);
        if sum.terms.iter().try_fold(sum.constant, &mut add_term).is_some_and(|most| most <= 0) {
            return true;
        }
        let Some(term) = self.next_term(sum).filter(|_| search.used.len() < MAX_DEPTH) else {
            return false;
        };
        let (variable, coefficient) = term;
        for reason in self.reasons(variable, coefficient < 0) {
            if !search.used.contains(&reason)
                && search.steps_left > 0
                && let Some(rest) = self.cancel(sum, term, reason, search)
            {
                search.used.push(reason);
                let is_proven = self.search(&rest, search);
                search.used.pop();
                if is_proven {
                    return true;
                }
            }
        }
        let mut rest = sum.clone();
        rest.terms.retain(|other| other.0 != variable);
        let rest = self.greatest(term).and_then(|most| rest.offset(most));
        rest.is_some_and(|rest| !rest.terms.is_empty() && self.search(&rest.reduced(), search))
    }

    /// Every variable must go, so it is enough to try one. It is the last defined of those that
    /// have inequalities of their own, which the others do not lead to. Else it is the one with the
    /// fewest facts.
    fn next_term(&self, sum: &Linear) -> Option<(Variable, i64)> {
        let facts = |&(variable, coefficient): &(Variable, i64)| {
            self.system[variable].facts[usize::from(coefficient < 0)].len()
        };
        let value = |term: &(Variable, i64)| self.system[term.0].value;
        let has_own = |term: &(Variable, i64)| {
            has_axioms(self.view, value(term))
                || self.view.op(value(term)) == Op::Phi && facts(term) > 0
        };
        let position = |term: &(Variable, i64)| {
            let block = self.view.block_of(value(term));
            (block.map(|block| self.tree.preorder_index(block)), value(term).index())
        };
        let terms = || sum.terms.iter().copied();
        terms().filter(has_own).max_by_key(position).or_else(|| {
            terms().filter(|term| facts(term) > 0 || self.has_other_sign(term.0)).min_by_key(facts)
        })
    }

    pub fn may_be_constrained(&self, variable: Variable) -> bool {
        let (value, signed) = (self.system[variable].value, self.system[variable].signed);
        let is_twin_known =
            || self.system.constrained(value, !signed).is_some() || self.view.op(value).is_pure();
        self.system.has_facts(variable)
            || has_axioms(self.view, value)
            || self.has_other_sign(variable) && is_twin_known()
    }

    fn has_other_sign(&self, variable: Variable) -> bool {
        let data = &self.system[variable];
        (data.signed || self.system.has_signed_reading(self.view, data.value))
            && self.view.ty(data.value).is_int()
    }

    fn reasons(&mut self, variable: Variable, is_negative: bool) -> SmallVec<[Reason; 12]> {
        let facts = self.system[variable].facts[usize::from(is_negative)].iter().rev();
        let mut reasons: SmallVec<_> =
            facts.take(MAX_FACTS).map(|&index| Reason::Fact(index)).collect();
        let axioms = self.axioms(variable).iter().enumerate();
        let fitting = axioms.filter(|(_, axiom)| (axiom.coefficient(variable) < 0) == is_negative);
        reasons.extend(fitting.map(|(index, _)| Reason::Axiom(variable, index)));
        reasons.extend(self.has_other_sign(variable).then_some(Reason::OtherSign(variable)));
        reasons
    }

    fn cancel(
        &mut self,
        sum: &Linear,
        term: (Variable, i64),
        reason: Reason,
        search: &Search,
    ) -> Option<Linear> {
        let variable = term.0;
        match reason {
            Reason::Fact(index) => sum.eliminate(variable, &self.system.facts[index as usize]),
            Reason::Axiom(_, index) => {
                let axiom = self.axioms(variable)[index].clone();
                sum.eliminate(variable, &self.with_sums_that_fit(axiom)?)
            }
            Reason::OtherSign(_) => self.change_sign(sum, term, search),
        }
    }

    /// An axiom holds everywhere, so it has a variable for any arithmetic that may wrap elsewhere.
    fn with_sums_that_fit(&mut self, mut axiom: Linear) -> Option<Linear> {
        for (variable, coefficient) in axiom.terms.clone() {
            let (value, signed) = (self.system[variable].value, self.system[variable].signed);
            if matches!(self.view.op(value), Op::Add | Op::Sub) {
                let sum = self.decompose(value, signed)?;
                axiom = axiom.plus(&variable.into(), -coefficient)?.plus(&sum, coefficient)?;
            }
        }
        Some(axiom)
    }

    /// Replaces a variable by the other reading of its value.
    fn change_sign(
        &mut self,
        sum: &Linear,
        term: (Variable, i64),
        search: &Search,
    ) -> Option<Linear> {
        let (variable, coefficient) = term;
        let (value, signed) = (self.system[variable].value, self.system[variable].signed);
        let other = self.decompose_by_flags(value, !signed)?;
        let goes_back = |term: &(Variable, i64)| search.used.contains(&Reason::OtherSign(term.0));
        let leads_nowhere = match other.terms[..] {
            [(twin, _)] if self.system[twin].value == value => {
                !self.system.has_facts(twin)
                    && !has_axioms(self.view, value)
                    && sum.coefficient(twin) == 0
            }
            _ => false,
        };
        if leads_nowhere || other.terms.iter().any(goes_back) {
            return None;
        }
        // The signed reading is never the greater, and the two are equal if it is not negative.
        let is_bound = signed == (coefficient > 0) || {
            let own = Linear::from(variable);
            let (as_signed, as_unsigned) = if signed { (&own, &other) } else { (&other, &own) };
            let most = limits(self.width(value)?, true).1;
            self.is_at_most(&0.into(), as_signed) || self.is_at_most(as_unsigned, &most.into())
        };
        let rest = sum.clone().plus(&variable.into(), -coefficient)?.plus(&other, coefficient)?;
        is_bound.then(|| rest.reduced())
    }
}
