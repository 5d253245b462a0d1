//! Picks the cases for a question that is worth seconds, such as the proof of a rule.
//!
//! Any pick is sound, since the cases of a split cover all values.

use super::Solver;
use super::fallbacks::{Fallback, Values, busiest};
use crate::term::{Kind, Node};
use crate::{Limits, Term, Terms};

const MIN_WIDTH: u32 = 12;
/// Enough for a predicate, and for the exponent of a power of two.
const MAX_ENUMERATED_WIDTH: u32 = 7;
const MAX_SPLITS: u32 = 8;

impl Solver {
    /// A solver that splits a hard question into many more cases than [`Solver::new`] does.
    pub fn thorough(limits: Limits) -> Solver {
        Solver { is_thorough: true, ..Solver::new(limits) }
    }

    pub(super) fn thorough_fallback(&self, terms: &Terms) -> Option<Fallback> {
        if self.splits >= MAX_SPLITS {
            return None;
        }
        let reachable = terms.reachable(&self.open_facts(terms), |_| false);
        let nodes = reachable.iter().map(|&term| terms.node(term));
        let wide: Vec<Node> = nodes.filter(|node| node.width >= MIN_WIDTH).collect();
        let is_new = |term: &Term| !self.split_terms.contains(term);
        let shifts =
            wide.iter().filter(|node| matches!(node.kind, Kind::Shl | Kind::LShr | Kind::AShr));
        let amounts: Vec<Term> = shifts.map(|shift| shift.args[1]).filter(is_new).collect();
        // A sum of amounts follows from its parts, but its value leaves the parts open.
        let parts = amounts.iter().copied().filter(|&amount| terms.is_var(amount));
        let powers = self.encoded.iter().filter_map(|&fact| terms.single_bit(fact));
        let narrow_variable = |among: &[Term]| {
            let is_narrow = |&term: &Term| (2..=MAX_ENUMERATED_WIDTH).contains(&terms.width(term));
            terms.variables(among).into_iter().filter(is_new).find(is_narrow)
        };
        let conditions = wide.iter().filter(|node| node.kind == Kind::Ite).map(|ite| ite.args[0]);
        let has_sums = wide.iter().any(|node| matches!(node.kind, Kind::Add | Kind::Sub));
        let split = |term: Option<Term>, values| Some(Fallback::Split(term?, values));
        split(narrow_variable(&amounts), Values::All)
            .or_else(|| split(powers.filter(is_new).min(), Values::PowersOfTwo))
            .or_else(|| split(busiest(parts), Values::Amounts))
            .or_else(|| split(busiest(amounts.iter().copied()), Values::Amounts))
            .or_else(|| split(narrow_variable(&reachable), Values::All))
            .or_else(|| split(conditions.filter(is_new).min(), Values::All))
            .or(has_sums.then_some(Fallback::Sums))
    }

    /// The assertions about wide terms, other than those that only give a variable its value.
    fn open_facts(&self, terms: &Terms) -> Vec<Term> {
        let is_open = |&&fact: &&Term| {
            terms.with_constant(Kind::Eq, fact).is_none_or(|(left, _)| !terms.is_var(left))
                && terms.subterms(&[fact]).iter().any(|&term| terms.width(term) >= MIN_WIDTH)
        };
        self.encoded.iter().filter(is_open).copied().collect()
    }
}

impl Terms {
    /// `x`, if `fact` is `x & (x - 1) == 0`.
    fn single_bit(&self, fact: Term) -> Option<Term> {
        let (masked, _) = self.with_constant(Kind::Eq, fact).filter(|found| found.1.is_zero())?;
        let [a, b, _] = self.operands_of(Kind::And, masked)?;
        let one = self.int(self.width(a), 1);
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(x, less)| self.sub(x, one) == less)
            .map(|found| found.0)
    }
}
