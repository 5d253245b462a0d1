//! Which comparisons to hide from the solver at first. What holds whatever they come to holds, and
//! the arithmetic below them is then never turned into gates.

use rustc_hash::FxHashSet;
use theriac_smt::{Term, Terms};

use super::instance::Instance;

/// Comparisons of narrower values cost little.
const NARROW: u32 = 16;

fn is_comparison(t: &Terms, term: Term) -> bool {
    t.width(term) == 1 && matches!(t.operands(term)[..], [a, _] if t.width(a) > NARROW)
}

/// The comparisons that both functions make, and those that place the byte at which memories are
/// compared. Sorted.
pub fn shared_comparisons(t: &Terms, instance: &Instance, differences: &[Term]) -> Vec<Term> {
    let [mut shared, theirs] =
        instance.formula.results.each_ref().map(|results| t.subterms(results));
    shared.retain(|term| theirs.binary_search(term).is_ok());
    let mut placing: FxHashSet<Term> = instance.witnesses.iter().copied().collect();
    for term in t.subterms(differences) {
        let is_read = t.application(term).is_some() || t.as_ite(term).is_some();
        if !is_read && t.operands(term).iter().any(|operand| placing.contains(operand)) {
            placing.extend((t.width(term) > NARROW).then_some(term));
            shared.push(term);
        }
    }
    shared.retain(|&term| is_comparison(t, term));
    shared.sort_unstable();
    shared.dedup();
    shared
}

/// The comparisons of `shared` that have no operand in common with the others in `differences`.
pub fn unrelated(t: &Terms, shared: &[Term], differences: &[Term]) -> Vec<Term> {
    let compared = |term| {
        let operands = t.operands(term).into_iter();
        let near = operands.flat_map(|operand| t.operands(operand).into_iter().chain([operand]));
        near.filter(|&operand| !t.is_const(operand) && t.width(operand) > NARROW)
    };
    let is_own = |term: &Term| is_comparison(t, *term) && shared.binary_search(term).is_err();
    let wanted: FxHashSet<Term> =
        t.subterms(differences).into_iter().filter(is_own).flat_map(compared).collect();
    shared.iter().copied().filter(|&term| !compared(term).any(|x| wanted.contains(&x))).collect()
}
