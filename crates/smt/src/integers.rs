//! Refutes an assignment by reasoning about integers, where circuits would take for ever.
//!
//! An assignment fixes every sign, carry and comparison. What remains is a conjunction of
//! polynomial constraints, each resting on some *guards*: gates that the assignment makes true. If
//! the constraints have no integer solution, the guards that the proof used cannot all hold, and
//! that is a clause for the SAT solver.

mod algebra;
mod simplex;
mod system;
mod translate;

use rustc_hash::{FxHashMap, FxHashSet};
use translate::Translator;

use crate::blast::{Blaster, Lit};
use crate::solver::Assignment;
use crate::term::Kind;
use crate::{Term, Terms, Unknown};

/// How many terms around the wrong ones are translated.
const MAX_TERMS: usize = 90;

/// A valid clause that the assignment breaks. `wrong` are among the `relevant` terms.
pub(crate) fn refute(
    terms: &Terms,
    blaster: &mut Blaster,
    assignment: &mut Assignment,
    relevant: &[Term],
    wrong: &[Term],
) -> Result<Option<Vec<Lit>>, Unknown> {
    let limits = blaster.gates.limits;
    let (system, guards) =
        Translator::translate(terms, blaster, assignment, &neighbourhood(terms, relevant, wrong))?;
    let Some(used) = system.refute(&limits) else {
        return limits.check(terms).map(|()| None);
    };
    let used = guards.into_iter().enumerate().filter(|(index, _)| used >> index & 1 == 1);
    Ok(Some(used.map(|(_, guard)| !guard).collect()))
}

/// The nearest terms that share words with the `seeds`, oldest first.
fn neighbourhood(terms: &Terms, relevant: &[Term], seeds: &[Term]) -> Vec<Term> {
    let is_relevant = |term: &Term| relevant.binary_search(term).is_ok();
    let mut neighbours: FxHashMap<Term, Vec<Term>> = FxHashMap::default();
    for &term in relevant {
        let node = terms.node(term);
        let is_word = |&&operand: &&Term| terms.width(operand) > 1 && !terms.is_const(operand);
        if !matches!(node.kind, Kind::Apply(_) | Kind::Float(..)) {
            for &operand in node.operands().iter().filter(is_word).filter(|x| is_relevant(x)) {
                neighbours.entry(term).or_default().push(operand);
                neighbours.entry(operand).or_default().push(term);
            }
        }
    }
    let mut found = seeds[..seeds.len().min(MAX_TERMS / 8)].to_vec();
    let mut seen: FxHashSet<Term> = found.iter().copied().collect();
    for next in 0..MAX_TERMS {
        let Some(term) = found.get(next) else { break };
        found.extend(
            neighbours.get(term).into_iter().flatten().filter(|&&other| seen.insert(other)),
        );
    }
    found.truncate(MAX_TERMS);
    found.sort_unstable();
    found
}
