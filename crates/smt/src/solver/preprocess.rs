//! Simplifies assertions by what the others state outright.
//!
//! The result is equivalent to the input, so that a model needs no repair.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::Kind;
use crate::{Limits, Term, Terms, Unknown};

const ROUNDS: usize = 4;

/// Replacements that hold wherever the assertions so far do.
#[derive(Default)]
pub(super) struct Facts {
    steps: Vec<FxHashMap<Term, Term>>,
}

const MAX_STEPS: usize = 4 * ROUNDS;

impl Facts {
    pub fn apply(&mut self, terms: &Terms, term: Term) -> Term {
        self.steps.iter_mut().fold(term, |term, step| terms.substitute_with(term, step))
    }

    /// Returns conjuncts that, with the earlier assertions, are equivalent to `assertions`.
    pub fn add(
        &mut self,
        terms: &Terms,
        assertions: &[Term],
        limits: &Limits,
    ) -> Result<Vec<Term>, Unknown> {
        let mut open: Vec<Term> = assertions.iter().map(|&term| self.apply(terms, term)).collect();
        open = conjuncts(terms, open);
        let mut definitions = Vec::new();
        for _ in 0..ROUNDS {
            limits.check(terms)?;
            if open.is_empty() || self.steps.len() >= MAX_STEPS {
                break;
            }
            let before = open.clone();
            open = conjuncts(terms, self.propagate_values(terms, &open));
            open = conjuncts(terms, self.eliminate_variables(terms, open, &mut definitions));
            if open == before {
                break;
            }
        }
        open.extend(definitions);
        Ok(open)
    }

    /// Replaces each term of known value where it occurs inside another. This is sound by
    /// induction: a fact is only ever simplified by facts about smaller terms.
    fn propagate_values(&mut self, terms: &Terms, conjuncts: &[Term]) -> Vec<Term> {
        let as_fact = |&conjunct: &Term| match (
            terms.negated(conjunct),
            terms.with_constant(Kind::Eq, conjunct),
        ) {
            (Some(negated), _) => (negated, Term::FALSE),
            (_, Some((term, value))) => (term, terms.constant(value)),
            _ => (conjunct, Term::TRUE),
        };
        let facts: Vec<(Term, Term)> = conjuncts.iter().map(as_fact).collect();
        let mut step = facts.iter().copied().filter(|&(term, _)| !terms.is_const(term)).collect();
        let simplified = facts.into_iter().map(|(term, value)| {
            let term =
                terms.map_operands(term, |operand| terms.substitute_with(operand, &mut step));
            terms.eq(term, value)
        });
        let simplified = simplified.collect();
        self.steps.push(step);
        simplified
    }

    /// Uses each `variable == term` in the other conjuncts, and moves it to `definitions`.
    fn eliminate_variables(
        &mut self,
        terms: &Terms,
        mut conjuncts: Vec<Term>,
        definitions: &mut Vec<Term>,
    ) -> Vec<Term> {
        let mut step = FxHashMap::default();
        conjuncts.retain(|&conjunct| {
            let Some([a, b, _]) = terms.operands_of(Kind::Eq, conjunct) else { return true };
            let defines = |&(variable, value): &(Term, Term)| {
                terms.is_var(variable)
                    && !step.contains_key(&variable)
                    && !terms.contains(value, variable)
            };
            let Some((variable, value)) = [(b, a), (a, b)].into_iter().find(defines) else {
                return true;
            };
            step.insert(variable, value);
            definitions.push(conjunct);
            false
        });
        if !step.is_empty() {
            conjuncts.iter_mut().for_each(|term| *term = terms.substitute_with(*term, &mut step));
            self.steps.push(step);
        }
        conjuncts
    }
}

fn conjuncts(terms: &Terms, mut stack: Vec<Term>) -> Vec<Term> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(term) = stack.pop() {
        if term != Term::TRUE && seen.insert(term) {
            match terms.operands_of(Kind::And, term) {
                Some([a, b, _]) => stack.extend([a, b]),
                None => found.push(term),
            }
        }
    }
    if seen.contains(&Term::FALSE) {
        return vec![Term::FALSE];
    }
    found.sort_unstable();
    found
}
