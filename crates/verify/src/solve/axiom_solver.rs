//! The solver, with the axioms of the memory model supplied as they are needed.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use theriac_smt::{Answer, Limits, Model, Solver, Term};

use crate::Stop;
use crate::model::{Environment, axioms_about, memory_lemmas};

pub struct Budget {
    pub deadline: Instant,
    /// The time for one question to the solver.
    pub query: Duration,
    pub max_memory: usize,
    /// Each question in SMT-LIB, if they are to be kept.
    pub scripts: Option<RefCell<Vec<String>>>,
}

impl Budget {
    pub fn has_run_out(&self) -> bool {
        Instant::now() >= self.deadline
    }

    pub fn limits(&self) -> Limits {
        Limits { deadline: Some(self.deadline), max_memory: self.max_memory }
    }
}

pub struct AxiomSolver<'p, 'a> {
    env: &'p Environment<'a>,
    budget: &'p Budget,
    /// Started at the first question.
    solver: Option<Solver>,
    assertions: Vec<Term>,
    known: FxHashSet<Term>,
    /// How many of the assertions the solver has.
    sent: usize,
}

impl<'p, 'a> AxiomSolver<'p, 'a> {
    pub fn new(env: &'p Environment<'a>, budget: &'p Budget) -> Self {
        let (assertions, known) = Default::default();
        AxiomSolver { env, budget, solver: None, assertions, known, sent: 0 }
    }

    pub fn assertions(&self) -> &[Term] {
        &self.assertions
    }

    pub fn assert(&mut self, conditions: &[Term]) {
        self.assertions
            .extend(conditions.iter().filter(|&&x| x != Term::TRUE && self.known.insert(x)));
    }

    /// A model of the assertions and `assumptions`, if there is one.
    pub fn ask(
        &mut self,
        assumptions: &[Term],
        slice: Option<Duration>,
    ) -> Result<Option<Model>, Stop> {
        let t = self.env.t;
        let time = slice.map_or(self.budget.query, |slice| slice.min(self.budget.query));
        let deadline = Instant::now()
            .checked_add(time)
            .map_or(self.budget.deadline, |end| end.min(self.budget.deadline));
        let limits = Limits { deadline: Some(deadline), ..self.budget.limits() };
        let axioms = axioms_about(self.env, &[&self.assertions[self.sent..], assumptions].concat());
        self.assert(&axioms);
        loop {
            limits.check(t)?;
            let solver = self.solver.get_or_insert_with(|| Solver::new(limits));
            solver.set_limits(limits);
            self.assertions[self.sent..].iter().for_each(|&assertion| solver.assert(assertion));
            self.sent = self.assertions.len();
            let answer = solver.check(t, assumptions);

            let all = || [&self.assertions[..], assumptions].concat();
            if let Some(scripts) = &self.budget.scripts {
                let status = match answer {
                    Answer::Sat(_) => "sat",
                    Answer::Unsat => "unsat",
                    Answer::Unknown(_) => "unknown",
                };
                scripts
                    .borrow_mut()
                    .push(format!("(set-info :status {status})\n{}", t.to_smtlib(&all())));
            }
            let model = match answer {
                Answer::Sat(model) => model,
                Answer::Unsat => return Ok(None),
                Answer::Unknown(reason) => return Err(reason.into()),
            };
            let lemmas = memory_lemmas(self.env, &all(), &model);
            self.assert(&lemmas);
            if self.sent == self.assertions.len() {
                return Ok(Some(model));
            }
        }
    }
}
