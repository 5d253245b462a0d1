//! The hook through which a validator sees the changes.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use theriac_ir::{Fixpoint, Module, verify_function};
use theriac_passes::{History, Hook, Report as Run, Step, Unit};
use theriac_verify::{Report, Side};

use super::Progress;
use super::explanation::Wrong;
use crate::changes::{Change, ChangeChecker};
use crate::pipeline::log::lock;
use crate::{Summary, Verdict};

/// The first of a function's changes with the worst verdict.
pub struct Worst {
    pub name: Box<[u8]>,
    /// The name as the IR spells it.
    pub function: String,
    pub pass: &'static str,
    pub verdict: Verdict,
    pub reason: String,
    pub wrong: Option<Wrong>,
}

pub struct Validating {
    checker: ChangeChecker,
    progress: Option<Progress>,
    worst: Mutex<BTreeMap<String, Worst>>,
    summary: Mutex<Summary>,
}

impl Validating {
    pub fn new(checker: ChangeChecker, progress: Option<Progress>) -> Validating {
        Validating { checker, progress, worst: Mutex::default(), summary: Mutex::default() }
    }

    pub fn into_results(self) -> (Vec<Worst>, Summary) {
        let worst = std::mem::take(&mut *lock(&self.worst));
        (worst.into_values().collect(), std::mem::take(&mut *lock(&self.summary)))
    }

    fn count(&self, change: &Change) {
        let mut summary = lock(&self.summary);
        summary.count(change);
        self.progress.iter().for_each(|progress| progress(summary.total().total()));
    }

    /// A function pass gives the `fixpoint` from which it started. A wrong change fails the run.
    fn record(
        &self,
        (step, fixpoint): (&Step, Option<Fixpoint>),
        sides: [Side; 2],
        report: &Report,
        run: &mut Run,
    ) {
        let (pass, verdict) = (step.pass.name, Verdict::of(report.verdict));
        let change = Change::new(pass, sides[0], report);
        self.count(&change);
        let (Change { function, reason, .. }, mut worst) = (change, lock(&self.worst));
        if worst.get(&function).is_none_or(|known| verdict < known.verdict) {
            let rerun = fixpoint.map(|fixpoint| (step.clone(), fixpoint));
            let wrong = (verdict == Verdict::Wrong).then(|| Wrong::new(sides, rerun));
            let name = sides[0].view().global().name.clone();
            worst.insert(function.clone(), Worst { name, function, pass, verdict, reason, wrong });
        }
        if verdict == Verdict::Wrong {
            run.error.get_or_insert(format!("{pass} is wrong"));
        }
    }
}

impl Hook for Validating {
    fn needs_history(&self) -> bool {
        true
    }

    fn after_pass(&self, step: &Step, unit: Unit, _: Duration, run: &mut Run) {
        // The next pass relies on well-formed input.
        if let Some(fault) = unit.functions().find_map(|view| verify_function(view).err()) {
            let (pass, name) = (step.pass.name, unit.name());
            run.error.get_or_insert(format!("{pass} left {name} ill formed: {}", fault.message));
        }
    }

    fn after_function(&self, module: &Module, history: &History, run: &mut Run) {
        let mut before = &history.original;
        for change in &history.changes {
            let sides = [before, &change.result].map(|function| Side { module, function });
            let report = match verify_function(sides[1].view()) {
                Ok(()) => self.checker.function(sides),
                Err(fault) => Report {
                    verdict: theriac_verify::Verdict::Wrong,
                    reason: format!("the result is ill-formed: {}", fault.message),
                    ..Report::default()
                },
            };
            self.record((change.step, Some(change.fixpoint)), sides, &report, run);
            before = &change.result;
        }
    }

    fn after_module(&self, step: &Step, modules: [&Module; 2], run: &mut Run) {
        // Two modules are compared by the names that they declare.
        let modules = modules.map(|module| {
            let mut module = module.clone();
            module.declare_missing();
            module
        });
        let change = self.checker.module(modules.each_ref());
        for (sides, report) in &change.functions {
            self.record((step, None), *sides, report, run);
        }
        change.outside(step.pass.name, false).inspect(|outside| self.count(outside));
    }
}
