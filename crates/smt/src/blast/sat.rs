//! Gates as clauses in CaDiCaL.

use std::sync::{Arc, OnceLock};

use cadical_sys::{CaDiCal, Status, Terminator};

use super::gates::{Gate, Gates, Lit};
use crate::{Limits, Unknown};

/// Stops the search at a limit, and remembers at which.
struct Guard {
    limits: Limits,
    bytes: usize,
    reached: Arc<OnceLock<Unknown>>,
}

impl Terminator for Guard {
    fn terminated(&mut self) -> bool {
        let reached = self.limits.check_bytes(self.bytes).err();
        reached.inspect(|&limit| _ = self.reached.set(limit)).is_some()
    }
}

pub(crate) enum Outcome {
    /// The clauses are satisfiable, with this value for every gate.
    Sat(Vec<bool>),
    Unsat,
    GaveUp,
}

/// Holds only the gates on which some clause or assumption depends.
pub(crate) struct Sat {
    solver: CaDiCal,
    /// The SAT variable of each gate, or 0 until it is encoded.
    variables: Vec<i32>,
    variable_count: i32,
}

impl Sat {
    pub fn new() -> Sat {
        Sat { solver: CaDiCal::new(), variables: Vec::new(), variable_count: 0 }
    }

    fn literal(&self, lit: Lit) -> i32 {
        let variable = self.variables[lit.gate()];
        if lit.is_inverted() { -variable } else { variable }
    }

    fn encode(&mut self, gates: &mut Gates, root: Lit) -> Result<i32, Unknown> {
        self.variables.resize(gates.all().len(), 0);
        let mut stack = vec![root.gate()];
        while let Some(&index) = stack.last() {
            let gate = gates.all()[index];
            if self.variables[index] != 0 {
                stack.pop();
            } else if let Some(input) = gate.inputs().iter().find(|&&lit| self.literal(lit) == 0) {
                stack.push(input.gate());
            } else {
                self.variable_count += 1;
                self.variables[index] = self.variable_count;
                self.define(self.variable_count, gate);
                if self.variable_count % 4096 == 0 {
                    gates.check_limits()?;
                }
            }
        }
        Ok(self.literal(root))
    }

    fn define(&mut self, out: i32, gate: Gate) {
        let input = |index| gate.inputs().get(index).map_or(0, |&lit| self.literal(lit));
        let [a, b, c] = [0, 1, 2].map(input);
        let clauses: &[&[i32]] = match gate {
            Gate::False => &[&[-out]],
            Gate::Input => &[],
            Gate::And(_) => &[&[-out, a], &[-out, b], &[out, -a, -b]],
            Gate::Xor(_) => &[&[-out, a, b], &[-out, -a, -b], &[out, -a, b], &[out, a, -b]],
            Gate::Mux(_) => &[
                &[-out, -a, b],
                &[out, -a, -b],
                &[-out, a, c],
                &[out, a, -c],
                &[-out, b, c],
                &[out, -b, -c],
            ],
            Gate::Majority(_) => &[
                &[-out, a, b],
                &[-out, a, c],
                &[-out, b, c],
                &[out, -a, -b],
                &[out, -a, -c],
                &[out, -b, -c],
            ],
        };
        clauses.iter().for_each(|clause| self.solver.clause6(clause));
    }

    pub fn add_clause(&mut self, gates: &mut Gates, clause: &[Lit]) -> Result<(), Unknown> {
        let literals: Result<Vec<i32>, _> =
            clause.iter().map(|&lit| self.encode(gates, lit)).collect();
        self.solver.clause6(&literals?);
        Ok(())
    }

    /// Gives up after `conflicts`, if that is set.
    pub fn solve(
        &mut self,
        gates: &mut Gates,
        assumptions: &[Lit],
        conflicts: Option<i32>,
    ) -> Result<Outcome, Unknown> {
        let assumed: Result<Vec<i32>, _> =
            assumptions.iter().map(|&lit| self.encode(gates, lit)).collect();
        gates.check_limits()?;
        assumed?.into_iter().for_each(|literal| self.solver.assume(literal));
        let (limits, reached) = (gates.limits, Arc::default());
        let guard = Guard { limits, bytes: gates.bytes(), reached: Arc::clone(&reached) };
        self.solver.connect_terminator(guard);
        self.solver.limit("conflicts", conflicts.unwrap_or(-1));
        match self.solver.solve() {
            Status::UNSATISFIABLE => Ok(Outcome::Unsat),
            Status::UNKNOWN => reached.get().map_or(Ok(Outcome::GaveUp), |&limit| Err(limit)),
            Status::SATISFIABLE => {
                let known = self.solver.vars();
                let mut values = Vec::new();
                gates.simulate(&mut values, |index| match self.variables.get(index) {
                    Some(&variable) if (1..=known).contains(&variable) => {
                        self.solver.val(variable) > 0
                    }
                    _ => false,
                });
                Ok(Outcome::Sat(values))
            }
        }
    }
}
