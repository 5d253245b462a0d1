//! Makes a query forget the predicate of a comparison, and keep only the interval that it tests.
//!
//! A rule about `icmp(P, y, C)` works out where that interval starts and ends, and goes on with
//! those. The solver would have to see through every predicate at each use of them. Nothing here
//! is trusted: the solver first proves that two terms are the start and the end, and a query with
//! variables in their place has all the solutions that it had, and perhaps more.

use theriac_smt::{Limits, Model, Term, Terms};

use super::query::satisfy;

/// A matched `icmp` whose predicate and bound are any constants.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub holds: Term,
    pub predicate: Term,
    /// The condition that `predicate` is the code of a predicate.
    pub is_valid: Term,
    pub subject: Term,
    pub bound: Term,
}

/// The `query` over the sizes of intervals and the offsets into them, if it has any intervals.
pub(super) fn generalize(
    t: &Terms,
    query: Term,
    comparisons: &[Comparison],
    limits: Limits,
) -> Result<Option<Term>, String> {
    let (mut tests, mut ends) = (Vec::new(), Vec::new());
    for comparison in comparisons {
        let Some([start, end]) = comparison.find_ends(t, query, limits)? else { continue };
        let test = comparison.as_interval(t, start, end);
        tests.extend([(comparison.holds, test), (t.not(comparison.holds), t.not(test))]);
        // With these as the variables, the test needs no adder.
        let [offset, size] = ["offset", "size"].map(|name| t.var(name, t.width(start)));
        let first = t.sub(comparison.subject, offset);
        ends.extend([(start, first), (end, t.add(first, size))]);
    }
    Ok((!ends.is_empty()).then(|| t.substitute(&t.substitute(&[query], &tests), &ends)[0]))
}

impl Comparison {
    fn has_ends(&self, t: &Terms, start: Term, end: Term) -> Term {
        t.and(self.is_valid, t.not(t.is_zero(t.sub(end, start))))
    }

    /// The comparison as a test of an interval. It equals `holds` if these are the right ends.
    fn as_interval(&self, t: &Terms, start: Term, end: Term) -> Term {
        let is_inside = t.ult(t.sub(self.subject, start), t.sub(end, start));
        t.ite(self.has_ends(t, start, end), is_inside, self.holds)
    }

    /// The terms of the `query` that are the first value for which it holds, and the first after.
    fn find_ends(
        &self,
        t: &Terms,
        query: Term,
        limits: Limits,
    ) -> Result<Option<[Term; 2]>, String> {
        let mut constants = [self.predicate, self.bound];
        constants.sort_unstable();
        let mut candidates = t.subterms(&[query]);
        candidates.retain(|&term| {
            t.as_ite(term).is_some()
                && t.width(term) == t.width(self.bound)
                && t.variables(&[term]) == constants
        });
        let mut objections: Vec<Model> = Vec::new();
        for &start in candidates.iter().rev() {
            for &end in candidates.iter().rev().filter(|&&end| end != start) {
                let differs = t.xor(self.holds, self.as_interval(t, start, end));
                if objections.iter().any(|model| model.holds(t, differs)) {
                    continue;
                }
                match satisfy(t, &[differs], limits)? {
                    Some(model) => objections.push(model),
                    None => return Ok(Some([start, end])),
                }
            }
        }
        Ok(None)
    }
}
