//! When a pair is tried one segment at a time, and what is done with a step that fails.

use std::time::Instant;

use super::Check;
use crate::encode::{Settings, has_loops};
use crate::induction::{self, Means, Outcome};
use crate::solve::Budget;
use crate::{Counterexample, Trial};

/// A function without loops is put to the solver whole if it has no more blocks than this.
const FEW_BLOCKS: usize = 4;
/// With more instructions than this, it is first compared without the solver.
const FEW_INSTRUCTIONS: usize = 8;

impl Check<'_> {
    fn has_loops(&self) -> bool {
        has_loops(self.trial.source.function) || has_loops(self.trial.target.function)
    }

    /// When this part of the time that is left will have passed.
    fn share_of_time(&self, parts: u32) -> Instant {
        let now = Instant::now();
        now + self.budget.deadline.saturating_duration_since(now) / parts
    }

    pub(super) fn prove_by_segments(&self) -> Outcome {
        let views = [self.trial.source.view(), self.trial.target.view()];
        let is_large = views.iter().any(|view| view.function.blocks().count() > FEW_BLOCKS);
        if !self.is_strict || self.options.unroll != [None; 2] {
            return Outcome::Open(Vec::new());
        }
        let means = match is_large || self.has_loops() {
            true => Means::Solver,
            false if views[0].all_insts().count() > FEW_INSTRUCTIONS => Means::Lockstep,
            false => return Outcome::Open(Vec::new()),
        };
        let (deadline, scripts) = (self.share_of_time(2), self.budget.scripts.clone());
        let budget = Budget { deadline, scripts, ..*self.budget };
        let settings = Settings {
            unroll: [0; 2],
            undef_inputs: self.options.undef_inputs,
            poison_inputs: self.options.poison_inputs,
            is_strict: true,
            vscale: self.trial.vscale,
            limits: budget.limits(),
        };
        let outcome = induction::prove(views, means, &settings, &budget);
        if let Some((kept, asked)) = self.budget.scripts.as_ref().zip(budget.scripts) {
            kept.swap(&asked);
        }
        outcome
    }

    /// Looks for a difference on a late trip, unless the user has said how far to look.
    pub(super) fn search_long_runs(&self, suspects: &[u64]) -> Option<Counterexample> {
        let is_wanted = self.has_loops() && self.options.unroll == [None; 2];
        let trial = Trial { deadline: self.share_of_time(2), ..self.trial };
        is_wanted.then(|| trial.search_long_runs(suspects))?
    }
}
