//! Checking the changes to one file, as opt prints them.

mod sliced;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

use rayon::prelude::*;
use theriac_ir::Module;
use theriac_verify::{Report, Side, changed_functions, same_signatures};

use super::dumps::{Dump, Dumps, UNREPORTED};
use super::log::Unit;
use super::{Blame, Checked, Observer, Trouble, fault};
use crate::changes::{Change, ChangeChecker};

pub struct Run<'r> {
    pub blame: &'r Blame,
    pub checker: ChangeChecker,
    pub observer: &'r dyn Observer,
}

/// The changes that a pipeline makes, in order, and how it ends.
pub struct Followed {
    pub checked: Vec<Checked>,
    pub trouble: Option<Trouble>,
    last: Arc<Module>,
}

impl Run<'_> {
    /// `module` is what opt reads from `input`.
    pub fn follow(&self, input: &[u8], module: Arc<Module>) -> Followed {
        let Blame { opt, pipeline, stop, .. } = self.blame;
        let dumps = Dumps::start(opt, pipeline, (input, module), stop);
        self.check_each(dumps, self.observer, |_, dump| self.check(&dump))
    }

    /// Few dumps wait for another thread. This one checks the others itself, and opt waits meanwhile.
    fn check_each(
        &self,
        mut dumps: Dumps,
        progress: &dyn Observer,
        check: impl Fn(usize, Dump) -> Vec<Checked> + Sync,
    ) -> Followed {
        let (expected, (sender, results)) = (dumps.expected(), mpsc::channel());
        progress.will_check(expected);
        let finish = &|index, dump| {
            sender.send((index, check(index, dump))).expect("the receiver outlives the scope");
            progress.has_checked();
        };
        let (handed_on, limit) = (&AtomicUsize::new(0), 2 * (rayon::current_num_threads() - 1));
        rayon::in_place_scope(|scope| {
            for (index, dump) in dumps.by_ref().enumerate() {
                progress.will_check(usize::from(index >= expected));
                if handed_on.load(Relaxed) >= limit {
                    finish(index, dump);
                    continue;
                }
                handed_on.fetch_add(1, Relaxed);
                scope.spawn(move |_| {
                    finish(index, dump);
                    handed_on.fetch_sub(1, Relaxed);
                });
            }
        });
        let mut results: Vec<_> = results.try_iter().collect();
        results.sort_by_key(|&(index, _)| index);
        let checked = results.into_iter().flat_map(|(_, checked)| checked).collect();
        let (last, trouble) = dumps.into_ending();
        Followed { checked, trouble, last }
    }

    fn check(&self, dump: &Dump) -> Vec<Checked> {
        match &dump.unit {
            _ if Arc::ptr_eq(&dump.before, &dump.after) => Vec::new(),
            Unit::Function(name) => self.check_functions(dump, Some(name.as_bytes())),
            Unit::EachFunction => self.check_functions(dump, None),
            Unit::Module => self.check_module(dump, true),
            Unit::PerhapsModule => self.check_module(dump, false),
        }
    }

    /// Where the pass is said to have changed one function, that counts even if only its names
    /// changed, and any other that differs was changed earlier.
    fn check_functions(&self, dump: &Dump, named: Option<&[u8]>) -> Vec<Checked> {
        let modules = [&*dump.before, &*dump.after];
        let [source, target] =
            modules.map(|module| Some(Side { module, function: module.function_named(named?)? }));
        let own = source.zip(target).map(<[Side; 2]>::from);
        let is_own = |sides: &[Side; 2]| {
            own.is_some_and(|own| own[0].function.id() == sides[0].function.id())
        };
        let mut changed = changed_functions(modules);
        if !changed.iter().any(is_own) {
            changed.extend(own);
        }
        let check = |sides: [Side; 2]| {
            let pass = if own.is_none() || is_own(&sides) { &dump.pass } else { UNREPORTED };
            if !same_signatures(sides[0], sides[1]) {
                return not_checked(pass, sides[0], "its signature changes");
            }
            self.conclude(pass, sides, self.checker.function(sides), false)
        };
        changed.into_par_iter().map(check).collect()
    }

    fn check_module(&self, dump: &Dump, is_known_to_differ: bool) -> Vec<Checked> {
        let change = self.checker.module([&dump.before, &dump.after]);
        let outside = change.outside(&dump.pass, is_known_to_differ).map(|change| (change, None));
        let conclude = |(sides, report)| self.conclude(&dump.pass, sides, report, true);
        change.functions.into_iter().map(conclude).chain(outside).collect()
    }

    fn conclude(
        &self,
        pass: &str,
        sides: [Side; 2],
        report: Report,
        is_module_pass: bool,
    ) -> Checked {
        let change = Change::new(pass, sides[0], &report);
        if report.counterexample.is_none() {
            return (change, None);
        }
        let investigate = || fault::investigate(self.blame, pass, sides, report, is_module_pass);
        let Some(fault) = self.checker.budget.spend(investigate) else {
            return not_checked(pass, sides[0], "the change depends on other functions");
        };
        self.observer.found(&fault);
        (Change { reason: fault.reason.clone(), ..change }, Some(fault))
    }
}

fn not_checked(pass: &str, source: Side, reason: &str) -> Checked {
    let change = Change::new(pass, source, &Report::default());
    (Change { verdict: None, reason: reason.into(), ..change }, None)
}
