//! Rules out an assignment in which opaque terms have wrong values.

use rustc_hash::FxHashMap;
use theriac_base::ApInt;

use super::assignment::Assignment;
use super::{Solver, lemmas};
use crate::model::evaluate;
use crate::term::{Kind, Node};
use crate::{Model, Term, Terms, Unknown};

/// How many single points of an operation without a circuit are excluded before giving up.
const MAX_POINTS: u32 = 64;

/// How far an opaque term has been refined.
#[derive(Default)]
pub(super) struct Refinement {
    lemmas: Option<Lemmas>,
    /// For a float, the term that it has been tied to.
    pub circuit: Option<Term>,
    points: u32,
}

struct Lemmas {
    /// Each variable in the lemmas, and the term that it stands for.
    aliases: Vec<(Term, Term)>,
    unused: Vec<Term>,
}

impl Solver {
    /// `opaque` are the opaque terms that the assignment relies on.
    pub(super) fn refine(
        &mut self,
        terms: &Terms,
        assignment: &Assignment,
        opaque: &[Term],
    ) -> Result<(), Unknown> {
        if self.add_congruences(terms, assignment, opaque)? {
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
        let mut progress = false;
        for &term in &wrong {
            progress |= self.add_violated_lemma(terms, assignment, term)?;
        }
        if !progress {
            for &term in &wrong {
                self.make_exact(terms, assignment, term)?;
            }
        }
        Ok(())
    }

    fn operand_values(&self, assignment: &Assignment, node: &Node) -> Vec<ApInt> {
        node.operands().iter().map(|&operand| assignment.value(&self.blaster, operand)).collect()
    }

    /// Equal operands give equal results. Returns whether the assignment broke that.
    fn add_congruences(
        &mut self,
        terms: &Terms,
        assignment: &Assignment,
        opaque: &[Term],
    ) -> Result<bool, Unknown> {
        let mut first_with = FxHashMap::default();
        let mut progress = false;
        for &term in opaque {
            let mut node = terms.node(term);
            let mut values = self.operand_values(assignment, &node);
            if node.kind.is_commutative() && values[1].ult(&values[0]) {
                values.swap(0, 1);
                node.args.swap(0, 1);
            }
            let (first, first_node) =
                *first_with.entry((node.kind, values)).or_insert((term, node));
            if assignment.value(&self.blaster, first) == assignment.value(&self.blaster, term) {
                continue;
            }
            let mut equal = |a, b| {
                let (a, b) = (self.blaster.blast(terms, a)?, self.blaster.blast(terms, b)?);
                Ok(self.blaster.gates.equal(&a, &b))
            };
            let mut clause = vec![equal(first, term)?];
            for (&a, &b) in first_node.operands().iter().zip(node.operands()) {
                clause.push(!equal(a, b)?);
            }
            self.add_clause(&clause)?;
            progress = true;
        }
        Ok(progress)
    }

    fn lemmas_for(&mut self, terms: &Terms, term: Term) -> Result<Lemmas, Unknown> {
        let node = terms.node(term);
        let [a, b, _] = node.args;
        let subjects = match node.kind {
            Kind::Mul => vec![a, b, term],
            Kind::UMulOverflow | Kind::SMulOverflow => vec![a, b, terms.mul(a, b), term],
            Kind::UDiv => vec![a, b, term, terms.urem(a, b)],
            Kind::URem => vec![a, b, terms.udiv(a, b), term],
            _ => Vec::new(),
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
