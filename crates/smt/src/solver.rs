//! Deciding whether assertions can hold: solve the gates, check the model, refine, and again.

mod assignment;
mod congruence;
mod fallbacks;
pub(crate) mod lemmas;
mod preprocess;
mod refine;
mod thorough;

pub(crate) use assignment::Assignment;
use fallbacks::Fallback;
use preprocess::Facts;
use refine::{IntegerEffort, Refinement};
use rustc_hash::FxHashMap;

use crate::blast::{Blaster, Lit, Outcome, Sat};
use crate::term::Kind;
use crate::{Limits, Model, Term, Terms, Unknown};

/// How often a thorough solver refines before it turns to cases.
const MAX_ROUNDS: u64 = 300;

#[derive(Clone, Debug)]
pub enum Answer {
    Sat(Model),
    Unsat,
    Unknown(Unknown),
}

/// An incremental solver, to be used with one [`Terms`].
///
/// It simplifies by assertions but not by assumptions, so a new solver with everything asserted
/// is the strongest way to ask one hard question.
pub struct Solver {
    blaster: Blaster,
    /// Started only when the gates do not decide the question by themselves.
    sat: Option<Sat>,
    facts: Facts,
    pending: Vec<Term>,
    /// The assertions as they were given, against which models are checked.
    given: Vec<Term>,
    /// The assertions as they were encoded.
    encoded: Vec<Term>,
    is_contradictory: bool,
    refinements: FxHashMap<Term, Refinement>,
    integer_effort: IntegerEffort,
    /// How many fallbacks led to this solver.
    splits: u32,
    /// The terms on which they split.
    split_terms: Vec<Term>,
    is_thorough: bool,
}

impl Solver {
    pub fn new(limits: Limits) -> Solver {
        Solver {
            blaster: Blaster::new(limits),
            sat: None,
            facts: Facts::default(),
            pending: Vec::new(),
            given: Vec::new(),
            encoded: Vec::new(),
            is_contradictory: false,
            refinements: FxHashMap::default(),
            integer_effort: IntegerEffort::default(),
            splits: 0,
            split_terms: Vec::new(),
            is_thorough: false,
        }
    }

    /// Sets the limits for later checks. What was learnt is kept, unless a limit was met while
    /// encoding.
    pub fn set_limits(&mut self, limits: Limits) {
        if self.blaster.gates.exhausted.is_some() {
            let given = std::mem::take(&mut self.given);
            let is_thorough = self.is_thorough;
            *self = Solver { pending: given.clone(), given, is_thorough, ..Solver::new(limits) };
        }
        self.blaster.gates.limits = limits;
    }

    /// `condition` has one bit.
    pub fn assert(&mut self, condition: Term) {
        self.pending.push(condition);
        self.given.push(condition);
    }

    /// Whether the assertions and the `assumptions`, which count for this check only, can all hold.
    pub fn check(&mut self, terms: &Terms, assumptions: &[Term]) -> Answer {
        match self.search(terms, assumptions) {
            Ok(Some(model)) => Answer::Sat(model),
            Ok(None) => Answer::Unsat,
            Err(reason) => Answer::Unknown(reason),
        }
    }

    fn search(&mut self, terms: &Terms, assumptions: &[Term]) -> Result<Option<Model>, Unknown> {
        if assumptions.contains(&Term::FALSE) || self.pending.contains(&Term::FALSE) {
            return Ok(None);
        }
        if let Err(reason) = self.encode_pending(terms) {
            self.blaster.gates.exhausted = Some(reason);
            return Err(reason);
        }
        let mut roots = self.encoded.clone();
        let mut assumed = Vec::new();
        for &assumption in assumptions {
            let simplified = self.facts.apply(terms, assumption);
            roots.push(simplified);
            assumed.push(self.blaster.blast(terms, simplified)?[0]);
        }
        if self.is_contradictory || assumed.contains(&Lit::FALSE) {
            return Ok(None);
        }
        let goals = [&self.given, assumptions].concat();
        let leaves = terms.reachable(&[&goals[..], &roots].concat(), |_| false);
        let mut fallback = self.fallback(terms, &terms.reachable(&roots, |_| false));
        for round in 0.. {
            let sat = self.sat.get_or_insert_with(Sat::new);
            let conflicts = fallback.map(|fallback| fallback.patience(self.splits));
            let outcome = match fallback {
                Some(Fallback::Split(..)) if self.is_thorough && round == MAX_ROUNDS => {
                    Outcome::GaveUp
                }
                _ => sat.solve(&mut self.blaster.gates, &assumed, conflicts)?,
            };
            let gate_values = match outcome {
                Outcome::Sat(gate_values) => gate_values,
                Outcome::Unsat => return Ok(None),
                Outcome::GaveUp => {
                    match self.take(fallback.take().ok_or(Unknown::Timeout)?, terms, &roots) {
                        Ok(Some(model)) if !goals.iter().all(|&goal| model.holds(terms, goal)) => {
                            continue;
                        }
                        Err(Unknown::Incomplete) => continue,
                        answer => return answer,
                    }
                }
            };
            let mut assignment = Assignment::new(gate_values);
            let relevant = self.relevant(terms, &assignment, &roots);
            let opaque = self.opaque_among(&relevant);
            let model = self.model(terms, &assignment, &leaves, &opaque);
            if goals.iter().all(|&goal| model.holds(terms, goal)) {
                return Ok(Some(model));
            }
            self.refine(terms, &mut assignment, &relevant, &opaque)?;
        }
        Err(Unknown::Timeout)
    }

    fn encode_pending(&mut self, terms: &Terms) -> Result<(), Unknown> {
        self.blaster.gates.check_limits()?;
        let pending = std::mem::take(&mut self.pending);
        let conjuncts = self.facts.add(terms, &pending, &self.blaster.gates.limits)?;
        let mut units = Vec::new();
        for &conjunct in &conjuncts {
            units.push(self.blaster.blast(terms, conjunct)?[0]);
        }
        self.encoded.extend(conjuncts);
        self.is_contradictory |= units.contains(&Lit::FALSE);
        if self.is_contradictory {
            return Ok(());
        }
        units.into_iter().try_for_each(|unit| self.add_clause(&[unit]))
    }

    fn add_clause(&mut self, clause: &[Lit]) -> Result<(), Unknown> {
        let gates = &mut self.blaster.gates;
        // Gates made after a limit was met are meaningless, and must not reach the solver.
        gates.exhausted.map_or(Ok(()), Err)?;
        self.sat.get_or_insert_with(Sat::new).add_clause(gates, clause)
    }

    fn add_condition(&mut self, terms: &Terms, condition: Term) -> Result<(), Unknown> {
        let word = self.blaster.blast(terms, condition)?;
        self.add_clause(&word)
    }

    fn relevant(&self, terms: &Terms, assignment: &Assignment, roots: &[Term]) -> Vec<Term> {
        let circuit = |term| self.refinements.get(&self.blaster.representative(term)?)?.circuit;
        assignment.relevant(terms, &self.blaster, roots, circuit)
    }

    fn opaque_among(&self, relevant: &[Term]) -> Vec<Term> {
        let mut opaque: Vec<Term> =
            relevant.iter().filter_map(|&term| self.blaster.representative(term)).collect();
        opaque.sort_unstable();
        opaque.dedup();
        opaque
    }

    fn model(
        &self,
        terms: &Terms,
        assignment: &Assignment,
        reachable: &[Term],
        opaque: &[Term],
    ) -> Model {
        let mut model = Model::default();
        for &variable in reachable.iter().filter(|&&term| terms.is_var(term)) {
            if let Some(value) = assignment.try_value(&self.blaster, variable) {
                model.set(variable, value);
            }
        }
        for &term in opaque {
            let node = terms.node(term);
            if let Kind::Apply(function) = node.kind {
                let [argument, value] =
                    [node.args[0], term].map(|x| assignment.value(&self.blaster, x));
                model.set_application(function, argument, value);
            }
        }
        model
    }
}
