//! Other ways to an answer, for small questions on which the SAT solver is slow.
//!
//! Each asks new solvers about the same assertions.

use rustc_hash::FxHashMap;
use theriac_base::ApInt;

use super::Solver;
use crate::term::Kind;
use crate::{Model, Term, Terms, Unknown};

/// In a larger question, the shifts and sums are unlikely to be what is hard.
const MAX_TERMS: usize = 250;
const MIN_WIDTH: u32 = 24;
/// How many shift amounts may be enumerated, one within another.
const MAX_SPLITS: u32 = 2;

#[derive(Clone, Copy)]
pub(super) enum Fallback {
    /// Tries some values of a term one by one, and then all others together.
    Split(Term, Values),
    /// Makes sums opaque, and so leaves them to the reasoning about integers.
    Sums,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Values {
    /// The values below the width, each of which turns a barrel shifter into wires.
    Amounts,
    PowersOfTwo,
    /// Every value, for a term of a few bits.
    All,
}

impl Fallback {
    /// The conflicts that the SAT solver gets first.
    pub fn patience(self, splits: u32) -> i32 {
        match self {
            Fallback::Split(..) if splits > 0 => 150,
            Fallback::Split(..) => 400,
            Fallback::Sums => 2000,
        }
    }
}

impl Values {
    fn list(self, width: u32) -> Vec<ApInt> {
        match self {
            Values::Amounts => (0..width).map(|n| ApInt::from_u64(width, n.into())).collect(),
            Values::PowersOfTwo => (0..width).map(|bit| ApInt::one_bit(width, bit)).collect(),
            Values::All => (0..1 << width).map(|n| ApInt::from_u64(width, n)).collect(),
        }
    }

    fn include(self, terms: &Terms, term: Term) -> Term {
        match self {
            Values::Amounts => terms.in_range(term),
            Values::PowersOfTwo => terms.is_power_of_two(term),
            Values::All => Term::TRUE,
        }
    }
}

/// The term that is listed most often, and the oldest of several.
pub(super) fn busiest(terms: impl Iterator<Item = Term>) -> Option<Term> {
    let mut uses: FxHashMap<Term, u32> = FxHashMap::default();
    terms.for_each(|term| *uses.entry(term).or_default() += 1);
    uses.into_iter().max_by_key(|&(term, uses)| (uses, std::cmp::Reverse(term))).map(|most| most.0)
}

impl Solver {
    /// `reachable` are all the terms of the question.
    pub(super) fn fallback(&self, terms: &Terms, reachable: &[Term]) -> Option<Fallback> {
        let nodes = || reachable.iter().map(|&term| terms.node(term));
        if reachable.len() > MAX_TERMS && !self.is_thorough
            || self.blaster.has_opaque_sums
            || nodes().any(|node| matches!(node.kind, Kind::Float(..)))
        {
            return None;
        }
        if self.is_thorough {
            return self.thorough_fallback(terms);
        }
        let wide = || nodes().filter(|node| node.width >= MIN_WIDTH);
        let shifts = wide().filter(|node| matches!(node.kind, Kind::Shl | Kind::LShr | Kind::AShr));
        let has_sums = wide().any(|node| matches!(node.kind, Kind::Add | Kind::Sub));
        match busiest(shifts.map(|node| node.args[1])) {
            Some(amount) => {
                (self.splits < MAX_SPLITS).then_some(Fallback::Split(amount, Values::Amounts))
            }
            None => (has_sums && self.splits == 0).then_some(Fallback::Sums),
        }
    }

    /// `Unknown::Incomplete` if it leads nowhere.
    pub(super) fn take(
        &self,
        fallback: Fallback,
        terms: &Terms,
        roots: &[Term],
    ) -> Result<Option<Model>, Unknown> {
        let ask = |assertions: &[Term]| {
            let mut solver = Solver::new(self.blaster.gates.limits);
            solver.splits = self.splits + 1;
            solver.split_terms.clone_from(&self.split_terms);
            if let Fallback::Split(term, _) = fallback {
                solver.split_terms.push(term);
            }
            solver.is_thorough = self.is_thorough;
            solver.blaster.has_opaque_sums = matches!(fallback, Fallback::Sums);
            assertions.iter().for_each(|&assertion| solver.assert(assertion));
            solver.search(terms, &[])
        };
        let Fallback::Split(term, values) = fallback else { return ask(roots) };
        for value in values.list(terms.width(term)).into_iter().map(|value| terms.constant(value)) {
            let mut case = terms.substitute(roots, &[(term, value)]);
            case.push(terms.eq(term, value));
            if let Some(model) = ask(&case)? {
                return Ok(Some(model));
            }
        }
        ask(&[roots, &[terms.not(values.include(terms, term))]].concat())
    }
}
