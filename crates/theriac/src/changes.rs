//! Checking the changes that the passes of a pipeline make, whether opt's or our own.

mod budget;
mod summary;

use std::cell::LazyCell;
use std::collections::HashSet;

use rayon::prelude::*;
use theriac_base::Op;
use theriac_ir::{GlobalUses, Module};
use theriac_verify::{
    ModulePair, Options, Report, Side, Verdict as Checked, changed_functions, verify,
};

use crate::Verdict;
use crate::checker::pair::spelled;
pub(crate) use budget::Budget;
pub use summary::{Counts, Summary};

/// The verdict on what one run of one pass did to one function.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    /// The function as the IR spells it. It is empty for a change outside all bodies.
    pub function: String,
    pub pass: String,
    /// `None` if the change is not checked.
    pub verdict: Option<Verdict>,
    pub reason: String,
}

impl Change {
    pub fn new(pass: &str, source: Side, report: &Report) -> Change {
        let verdict = Some(Verdict::of(report.verdict));
        Change {
            function: spelled(source),
            pass: pass.into(),
            verdict,
            reason: report.reason.clone(),
        }
    }
}

/// What a module or call-graph pass did.
pub(crate) struct ModuleChange<'m> {
    pub functions: Vec<([Side<'m>; 2], Report)>,
    /// The first difference outside the bodies that nothing justifies.
    unjustified: Option<String>,
}

impl ModuleChange<'_> {
    /// The change outside the bodies, if it is unjustified, or if it is known to be all there is.
    pub fn outside(&self, pass: &str, is_known_to_differ: bool) -> Option<Change> {
        let (verdict, reason) = match &self.unjustified {
            Some(reason) => (Verdict::Unsupported, reason.clone()),
            None if is_known_to_differ && self.functions.is_empty() => {
                (Verdict::Correct, String::new())
            }
            None => return None,
        };
        Some(Change { function: String::new(), pass: pass.into(), verdict: Some(verdict), reason })
    }
}

/// The checker, with a budget for a long sequence of changes.
#[derive(Debug)]
pub(crate) struct ChangeChecker {
    /// Their timeout is the most that one change gets.
    pub options: Options,
    pub budget: Budget,
}

fn out_of_time() -> Report {
    Report { reason: "no time was left".into(), ..Report::default() }
}

/// opt's inliner empties a function that has lost its last use, and deletes it only later.
pub(crate) fn drop_dead(changed: &mut Vec<[Side; 2]>, after: &Module) {
    let uses = LazyCell::new(|| GlobalUses::new(after));
    let is_dead = |side @ Side { function, .. }: Side| {
        side.view().global().linkage.is_discardable_if_unused()
            && function.all_insts().all(|inst| function.op(inst) == Op::Unreachable)
            && uses.users(function.id()).is_empty()
    };
    changed.retain(|sides| !is_dead(sides[1]));
}

impl ChangeChecker {
    /// The options for each of `count` changes that are about to be checked.
    fn options_for(&self, count: usize, across_functions: bool) -> Options {
        let timeout = self.options.timeout.min(self.budget.share(count));
        Options { timeout, across_functions, ..self.options.clone() }
    }

    fn within_budget(&self, check: impl FnOnce() -> Report) -> Report {
        if self.budget.is_over() {
            return out_of_time();
        }
        self.budget.earn();
        self.budget.spend(check)
    }

    /// Checks a change by a function or loop pass, which may not rely on other bodies.
    pub fn function(&self, [source, target]: [Side; 2]) -> Report {
        self.within_budget(|| verify(source, target, &self.options_for(1, false)))
    }

    /// Checks a change by a module or call-graph pass.
    pub fn module<'m>(&self, modules @ [before, after]: [&'m Module; 2]) -> ModuleChange<'m> {
        let options = self.options_for(changed_functions(modules).len(), true);
        let pair = self.budget.spend(|| ModulePair::new(before, after, &options));
        let mut changed = pair.changed();
        drop_dead(&mut changed, after);
        let check =
            |sides: [Side<'m>; 2]| (sides, self.within_budget(|| pair.verify(sides[0], sides[1])));
        let mut functions: Vec<_> = changed.into_par_iter().map(check).collect();
        // The fault of a local function shows only in a caller, which may be unchanged.
        let is_suspect = |x: &Report| x.verdict == Checked::Unknown && !x.is_out_of_time();
        if functions.iter().any(|change| is_suspect(&change.1)) && !self.budget.is_over() {
            let known: HashSet<_> = functions.iter().map(|x| x.0[0].function.id()).collect();
            let mut all = self.budget.spend(|| pair.verify_changes());
            all.retain(|x| x.1.verdict == Checked::Wrong && !known.contains(&x.0[0].function.id()));
            functions.append(&mut all);
        }
        let first = pair.outside_differences().into_iter().next();
        let unjustified = first.map(|found| match found.global {
            Some(name) => format!("@{name}: {}", found.reason),
            None => found.reason,
        });
        ModuleChange { functions, unjustified }
    }
}
