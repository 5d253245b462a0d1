//! Decides an encoded rule: for all inputs, some choices of the source match the target.
//!
//! The solver looks for inputs that defeat each of a list of choices. Where other choices rescue
//! those inputs, they join the list.

use std::time::{Duration, Instant};

use theriac_base::ApInt;
use theriac_semantics::Choice;
use theriac_smt::{Answer, Limits, Model, Solver, Term, Terms};

use super::encode::Encoding;
use super::intervals;
use super::observers::InnerChoice;

const TESTS: usize = 400;
const MAX_ENUMERATED_CHOICES: usize = 4;
/// The least time for finding one input, which is much easier than a proof.
pub(super) const MIN_SEARCH: Duration = Duration::from_secs(5);

pub(super) enum Decision {
    Holds,
    Fails(Model),
    Open(String),
}

pub(super) struct Query<'a> {
    t: &'a Terms,
    encoding: &'a Encoding,
    pub timeout: Duration,
    /// The condition that the rule is broken, with the source's choices as variables.
    violation: Term,
    /// The violation under each list of choices tried so far.
    instances: Vec<Term>,
}

pub(super) fn limits(timeout: Duration) -> Limits {
    Limits { deadline: Instant::now().checked_add(timeout), ..Limits::default() }
}

pub(super) fn satisfy(
    t: &Terms,
    conditions: &[Term],
    limits: Limits,
) -> Result<Option<Model>, String> {
    let mut solver = Solver::thorough(limits);
    conditions.iter().for_each(|&condition| solver.assert(condition));
    as_result(solver.check(t, &[]))
}

fn as_result(answer: Answer) -> Result<Option<Model>, String> {
    match answer {
        Answer::Sat(model) => Ok(Some(model)),
        Answer::Unsat => Ok(None),
        Answer::Unknown(reason) => Err(reason.to_string()),
    }
}

impl<'a> Query<'a> {
    pub fn new(t: &'a Terms, encoding: &'a Encoding, timeout: Duration) -> Self {
        let goes_wrong = t.or(encoding.target_is_undefined, t.not(encoding.refines));
        let violation =
            t.and_all([encoding.promises, t.not(encoding.source_is_undefined), goes_wrong]);
        // Where others see a choice, it is one more input.
        let seen = encoding.inner_choices.iter().map(|&InnerChoice { choice, is_seen }| {
            (choice, t.ite(is_seen, t.var("seen", t.width(choice)), choice))
        });
        let violation = t.substitute(&[violation], &seen.collect::<Vec<_>>())[0];
        let mut query = Query { t, encoding, timeout, violation, instances: Vec::new() };
        let mut first = Model::default();
        query.fusions().for_each(|choice| first.set(choice, ApInt::one(t.width(choice))));
        query.add_instance(&first, None);
        query
    }

    /// The choices that keep an `fmuladd` unfused if they are 1. That is tried first, since a fused
    /// product is the costliest circuit.
    fn fusions(&self) -> impl Iterator<Item = Term> {
        let choices = self.encoding.choices.iter();
        choices.filter(|(_, why)| *why == Choice::Fusion).map(|&(choice, _)| choice)
    }

    /// Whether the rule can apply at all.
    pub fn has_example(&self) -> Result<bool, String> {
        let conditions = [self.encoding.legal, self.encoding.is_example, self.encoding.promises];
        Ok(satisfy(self.t, &conditions, limits(self.timeout.max(MIN_SEARCH)))?.is_some())
    }

    /// Tries the `choices`. A wide one that equals `result` follows the target, whatever that is.
    fn add_instance(&mut self, choices: &Model, result: Option<ApInt>) -> Term {
        let t = self.t;
        let chosen = self.encoding.choices.iter().map(|&(choice, why)| {
            let value = choices.eval(t, choice);
            let is_any = matches!(why, Choice::Freeze | Choice::Unspecified);
            let follows = is_any && result.as_ref() == Some(&value);
            (choice, if follows { self.encoding.result.bits } else { t.constant(value) })
        });
        let instance = t.substitute(&[self.violation], &chosen.collect::<Vec<_>>())[0];
        self.instances.push(instance);
        instance
    }

    /// The condition that the rule applies and that some simple choices all fail to match the
    /// target. If nothing meets it, the rule holds.
    pub fn violation_of_simple_choices(&mut self) -> Term {
        let (t, choices) = (self.t, &self.encoding.choices);
        let patterns: Vec<u64> = match choices.len() {
            count @ ..=MAX_ENUMERATED_CHOICES => (1..1 << count).collect(),
            _ => vec![u64::MAX],
        };
        let result = self.encoding.result.bits;
        for pattern in patterns {
            let chosen = choices.iter().enumerate().map(|(index, &(choice, _))| {
                let (width, is_set) = (t.width(choice), pattern >> (index % 64) & 1);
                let follows = is_set == 1 && width > 1 && width == t.width(result);
                (choice, if follows { result } else { t.int(width, is_set) })
            });
            self.instances.push(t.substitute(&[self.violation], &chosen.collect::<Vec<_>>())[0]);
        }
        t.and(self.encoding.legal, t.and_all(self.instances.iter().copied()))
    }

    /// Choices with which the source matches the target on the inputs in `model`.
    fn rescue(&self, model: &Model, limits: Limits) -> Result<Option<Model>, String> {
        let t = self.t;
        if self.encoding.choices.is_empty() {
            return Ok(None);
        }
        let is_input =
            |variable: &Term| self.encoding.choices.iter().all(|(choice, _)| choice != variable);
        let value = |term| t.constant(model.eval(t, term));
        let inputs = t.variables(&[self.violation]).into_iter().filter(is_input);
        let inputs: Vec<(Term, Term)> = inputs.map(|input| (input, value(input))).collect();
        let mut conditions = vec![t.not(t.substitute(&[self.violation], &inputs)[0])];
        for call in t.applications(&self.instances) {
            conditions.push(t.eq(t.rebuild(call, &[value(t.operands(call)[0])]), value(call)));
        }
        let unfused = t.and_all(self.fusions().map(|choice| t.not(t.is_zero(choice))));
        match satisfy(t, &[&conditions[..], &[unfused]].concat(), limits)? {
            None if unfused != Term::TRUE => satisfy(t, &conditions, limits),
            found => Ok(found),
        }
    }

    pub fn decide(&mut self) -> Decision {
        self.search().unwrap_or_else(Decision::Open)
    }

    fn search(&mut self) -> Result<Decision, String> {
        let limits = limits(self.timeout);
        let query = self.t.and(self.encoding.legal, self.instances[0]);
        if let Some(wider) =
            intervals::generalize(self.t, query, &self.encoding.comparisons, limits)?
            && satisfy(self.t, &[wider], limits)?.is_none()
        {
            return Ok(Decision::Holds);
        }
        let mut solver = Solver::thorough(limits);
        solver.assert(self.encoding.legal);
        self.instances.iter().for_each(|&instance| solver.assert(instance));
        while let Some(model) = as_result(solver.check(self.t, &[]))? {
            let Some(choices) = self.rescue(&model, limits)? else {
                return Ok(self.refutation(model, limits));
            };
            let result = model.eval(self.t, self.encoding.result.bits);
            solver.assert(self.add_instance(&choices, Some(result)));
        }
        Ok(Decision::Holds)
    }

    /// Prefers a counterexample with few flags, no attributes and small numbers.
    fn refutation(&self, mut model: Model, limits: Limits) -> Decision {
        if self.encoding.is_inexact {
            return Decision::Open(
                "it depends on what a function of the math library returns".into(),
            );
        }
        for input in self.inputs().into_iter().rev() {
            let (width, old) = (self.t.width(input), model.eval(self.t, input));
            let smaller =
                (0..4).map(|value| ApInt::from_u64(width, value)).take_while(|value| *value != old);
            for value in smaller {
                let mut changed = model.clone();
                changed.set(input, value);
                if self.is_counterexample(&changed, limits) {
                    model = changed;
                    break;
                }
            }
        }
        Decision::Fails(model)
    }

    fn inputs(&self) -> Vec<Term> {
        self.t.variables(&[&self.instances[..], &[self.encoding.legal]].concat())
    }

    fn is_counterexample(&self, model: &Model, limits: Limits) -> bool {
        model.holds(self.t, self.encoding.legal)
            && self.instances.iter().all(|&instance| model.holds(self.t, instance))
            && matches!(self.rescue(model, limits), Ok(None))
    }

    /// Walks at random among the inputs that meet the conditions.
    pub fn test(&self) -> Decision {
        let (t, limits) = (self.t, limits(self.timeout.max(MIN_SEARCH)));
        let applies = t.and(self.encoding.legal, self.encoding.promises);
        let mut model = match satisfy(t, &[applies], limits) {
            Ok(Some(model)) => model,
            Ok(None) => return Decision::Holds,
            Err(reason) => return Decision::Open(reason),
        };
        let (inputs, mut rng) = (self.inputs(), fastrand::Rng::with_seed(0));
        for _ in 0..TESTS {
            let Some(&input) = rng.choice(&inputs) else { break };
            let width = t.width(input);
            let bits = ApInt::from_words(width, &[rng.u64(..), rng.u64(..)]);
            let value = match rng.u8(..4) {
                0 => {
                    ApInt::one_bit(width, rng.u32(..width))
                        + ApInt::from_i64(width, rng.i64(-1..=1))
                }
                1 => ApInt::from_u64(width, rng.u32(..=width).into()),
                _ => bits.ashr(rng.u32(..width)),
            };
            let mut changed = model.clone();
            changed.set(input, value);
            if self.is_counterexample(&changed, limits) {
                return self.refutation(changed, limits);
            }
            if changed.holds(t, applies) {
                model = changed;
            }
        }
        Decision::Holds
    }
}
