//! Rules out an assignment in which opaque terms have wrong values.

use theriac_base::ApInt;

use super::assignment::Assignment;
use super::congruence::Likeness;
use super::{Solver, lemmas};
use crate::model::evaluate;
use crate::term::{Kind, Node};
use crate::{Model, Term, Terms, Unknown, integers};

/// How many single points of an operation without a circuit are excluded before giving up.
const MAX_POINTS: u32 = 64;

/// How far an opaque term has been refined.
#[derive(Default)]
pub(super) struct Refinement {
    lemmas: Option<Lemmas>,
    /// For a float operation, this is the circuit that it has been tied to.
    pub circuit: Option<Term>,
    points: u32,
}

struct Lemmas {
    /// Each variable in the lemmas, and the term that it stands for.
    aliases: Vec<(Term, Term)>,
    unused: Vec<Term>,
}

#[derive(Default)]
pub(super) struct IntegerEffort {
    attempts: u32,
    failures: u32,
}

/// After this many failures, reasoning about integers is tried only when the lemmas have run out.
const PATIENCE: u32 = 2;
/// With more cases than this, adders are the better way.
const MAX_CASES_OF_SUMS: u32 = 200;

impl Solver {
    /// `opaque` are the opaque terms that the assignment relies on.
    pub(super) fn refine(
        &mut self,
        terms: &Terms,
        assignment: &mut Assignment,
        relevant: &[Term],
        opaque: &[Term],
    ) -> Result<(), Unknown> {
        if self.add_congruences(terms, assignment, opaque, Likeness::Exact)? {
            return Ok(());
        }
        let is_wrong = |&&term: &&Term| {
            let node = terms.node(term);
            let expected = evaluate(&node, &self.operand_values(assignment, &node));
            let has_circuit =
                self.refinements.get(&term).is_some_and(|state| state.circuit.is_some());
            !has_circuit
                && expected.is_some_and(|value| value != assignment.value(&self.blaster, term))
        };
        let wrong: Vec<Term> = opaque.iter().filter(is_wrong).copied().collect();
        if wrong.is_empty() {
            return Err(Unknown::Incomplete);
        }
        if self.blaster.has_opaque_sums {
            let goes_on = self.integer_effort.attempts < MAX_CASES_OF_SUMS
                && self.refute_with_integers(terms, assignment, relevant, &wrong)?;
            return goes_on.then_some(()).ok_or(Unknown::Incomplete);
        }
        let integers_first = self.integer_effort.failures < PATIENCE;
        if integers_first && self.refute_with_integers(terms, assignment, relevant, &wrong)? {
            return Ok(());
        }
        let mut progress = self.add_congruences(terms, assignment, opaque, Likeness::Magnitudes)?;
        for &term in &wrong {
            progress |= self.add_violated_lemma(terms, assignment, term)?;
        }
        if progress
            || !integers_first && self.refute_with_integers(terms, assignment, relevant, &wrong)?
        {
            return Ok(());
        }
        wrong.iter().try_for_each(|&term| self.make_exact(terms, assignment, term))
    }

    /// Returns whether that worked.
    fn refute_with_integers(
        &mut self,
        terms: &Terms,
        assignment: &mut Assignment,
        relevant: &[Term],
        wrong: &[Term],
    ) -> Result<bool, Unknown> {
        let is_seed = |&term: &Term| {
            let is_wrong = self
                .blaster
                .representative(term)
                .is_some_and(|first| wrong.binary_search(&first).is_ok());
            is_wrong && !matches!(terms.node(term).kind, Kind::Float(..))
        };
        let seeds: Vec<Term> = relevant.iter().copied().filter(is_seed).collect();
        let Some(width) = seeds.iter().map(|&term| terms.width(terms.node(term).args[0])).max()
        else {
            return Ok(false);
        };
        // With many cases and few bits, the circuits are quicker.
        self.integer_effort.attempts += 1;
        if self.integer_effort.attempts.ilog2() >= width {
            return Ok(false);
        }
        let clause = integers::refute(terms, &mut self.blaster, assignment, relevant, &seeds)?;
        self.integer_effort.failures += u32::from(clause.is_none());
        clause.map_or(Ok(false), |clause| self.add_clause(&clause).map(|()| true))
    }

    fn operand_values(&self, assignment: &Assignment, node: &Node) -> Vec<ApInt> {
        node.operands().iter().map(|&operand| assignment.value(&self.blaster, operand)).collect()
    }

    fn lemmas_for(&mut self, terms: &Terms, term: Term) -> Result<Lemmas, Unknown> {
        let node = terms.node(term);
        let [a, b, _] = node.args;
        let subjects = match node.kind {
            Kind::Mul => vec![a, b, term],
            Kind::UMulOverflow | Kind::SMulOverflow => vec![a, b, terms.mul(a, b), term],
            Kind::UDiv => vec![a, b, term, terms.urem(a, b)],
            Kind::URem => vec![a, b, terms.udiv(a, b), term],
            _ => [&[term], node.operands()].concat(),
        };
        let mut aliases = Vec::new();
        for subject in subjects {
            self.blaster.blast(terms, subject)?;
            aliases.push((self.blaster.alias(terms, subject), subject));
        }
        let x = |index: usize| aliases[index].0;
        let unused = match node.kind {
            Kind::Mul => lemmas::product(terms, x(0), x(1), x(2)),
            Kind::UMulOverflow => lemmas::unsigned_overflow(terms, x(0), x(1), x(2), x(3)),
            Kind::SMulOverflow => lemmas::signed_overflow(terms, x(0), x(1), x(2), x(3)),
            Kind::UDiv | Kind::URem => lemmas::division(terms, x(0), x(1), x(2), x(3)),
            Kind::Float(op, kind) => {
                terms.float_lemmas(op, kind, &(1..aliases.len()).map(x).collect::<Vec<_>>(), x(0))
            }
            _ => Vec::new(),
        };
        Ok(Lemmas { aliases, unused })
    }

    /// Returns whether there was one.
    fn add_violated_lemma(
        &mut self,
        terms: &Terms,
        assignment: &Assignment,
        term: Term,
    ) -> Result<bool, Unknown> {
        let mut lemmas = match self.refinements.entry(term).or_default().lemmas.take() {
            Some(lemmas) => lemmas,
            None => self.lemmas_for(terms, term)?,
        };
        let mut model = Model::default();
        for &(alias, subject) in &lemmas.aliases {
            let value = assignment.try_value(&self.blaster, subject);
            model.set(alias, value.unwrap_or_else(|| ApInt::zero(terms.width(alias))));
        }
        let violated = lemmas.unused.iter().position(|&lemma| !model.holds(terms, lemma));
        let violated = violated.map(|index| lemmas.unused.remove(index));
        self.refinements.entry(term).or_default().lemmas = Some(lemmas);
        if let Some(lemma) = violated {
            self.add_condition(terms, lemma)?;
        }
        Ok(violated.is_some())
    }

    fn make_exact(
        &mut self,
        terms: &Terms,
        assignment: &Assignment,
        term: Term,
    ) -> Result<(), Unknown> {
        let node = terms.node(term);
        let exact = match node.kind {
            Kind::Float(op, kind) => {
                let Some(circuit) = terms.float_circuit(op, kind, node.args) else {
                    return self.exclude_point(terms, assignment, term);
                };
                self.refinements.entry(term).or_default().circuit = Some(circuit);
                self.blaster.blast(terms, circuit)?
            }
            _ => self.blaster.circuit(terms, term).into(),
        };
        for (&a, &b) in self.blaster.blast(terms, term)?.iter().zip(exact.iter()) {
            self.add_clause(&[a, !b])?;
            self.add_clause(&[!a, b])?;
        }
        Ok(())
    }

    /// Gives `term` its right value for the operands that it has in the assignment.
    fn exclude_point(
        &mut self,
        terms: &Terms,
        assignment: &Assignment,
        term: Term,
    ) -> Result<(), Unknown> {
        let state = self.refinements.entry(term).or_default();
        state.points += 1;
        if state.points > MAX_POINTS {
            return Err(Unknown::Incomplete);
        }
        let node = terms.node(term);
        let values = self.operand_values(assignment, &node);
        let result = evaluate(&node, &values).ok_or(Unknown::Incomplete)?;
        let has_value = |(&term, value): (&Term, ApInt)| terms.eq(term, terms.constant(value));
        let here = terms.and_all(node.operands().iter().zip(values).map(has_value));
        self.add_condition(terms, terms.implies(here, has_value((&term, result))))
    }
}
