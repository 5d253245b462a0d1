//! Other ways to an answer, for small questions on which the SAT solver is slow.
//!
//! Each asks new solvers about the same assertions.

use rustc_hash::FxHashMap;

use super::Solver;
use crate::term::Kind;
use crate::{Model, Term, Terms, Unknown};

/// In a larger question, the shifts and sums are unlikely to be what is hard.
const MAX_TERMS: usize = 250;
const MIN_WIDTH: u32 = 24;
/// How many shift amounts may be enumerated, one within another.
const MAX_SPLITS: u32 = 2;

#[derive(Clone, Copy)]
pub(super) enum Detour {
    /// Tries each value of a shift amount, which turns a barrel shifter into wires.
    Split(Term),
    /// Makes sums opaque, and so leaves them to the reasoning about integers.
    Sums,
}

impl Detour {
    /// The conflicts that the SAT solver gets first.
    pub fn patience(self, splits: u32) -> i32 {
        match self {
            Detour::Split(_) if splits > 0 => 150,
            Detour::Split(_) => 400,
            Detour::Sums => 2000,
        }
    }
}

impl Solver {
    /// `reachable` are all the terms of the question.
    pub(super) fn detour(&self, terms: &Terms, reachable: &[Term]) -> Option<Detour> {
        if reachable.len() > MAX_TERMS || self.blaster.has_opaque_sums {
            return None;
        }
        let mut uses: FxHashMap<Term, u32> = FxHashMap::default();
        let mut has_sums = false;
        for node in reachable.iter().map(|&term| terms.node(term)) {
            match node.kind {
                Kind::Float(..) => return None,
                _ if node.width < MIN_WIDTH => {}
                Kind::Shl | Kind::LShr | Kind::AShr => *uses.entry(node.args[1]).or_default() += 1,
                Kind::Add | Kind::Sub => has_sums = true,
                _ => {}
            }
        }
        let busiest =
            uses.into_iter().max_by_key(|&(amount, uses)| (uses, std::cmp::Reverse(amount)));
        match busiest {
            Some((amount, _)) => (self.splits < MAX_SPLITS).then_some(Detour::Split(amount)),
            None => (has_sums && self.splits == 0).then_some(Detour::Sums),
        }
    }

    /// `Unknown::Incomplete` if it leads nowhere.
    pub(super) fn take(
        &self,
        detour: Detour,
        terms: &Terms,
        roots: &[Term],
    ) -> Result<Option<Model>, Unknown> {
        let ask = |assertions: &[Term]| {
            let mut solver = Solver::new(self.blaster.gates.limits);
            solver.splits = self.splits + 1;
            solver.blaster.has_opaque_sums = matches!(detour, Detour::Sums);
            assertions.iter().for_each(|&assertion| solver.assert(assertion));
            solver.search(terms, &[])
        };
        let Detour::Split(amount) = detour else { return ask(roots) };
        let width = terms.width(amount);
        for value in (0..width).map(|value| terms.int(width, value.into())) {
            let mut case = terms.substitute(roots, &[(amount, value)]);
            case.push(terms.eq(amount, value));
            if let Some(model) = ask(&case)? {
                return Ok(Some(model));
            }
        }
        ask(&[roots, &[terms.not(terms.in_range(amount))]].concat())
    }
}
