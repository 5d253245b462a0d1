//! Narrowing a wrong change down to one firing of a rule and a small pair.

use super::{Change, check, checker_options};
use crate::checker::{pair_module, reduced};
use crate::{Outcome, Pair};
use std::time::Duration;
use theriac_ir::{Function, Module, View, verify_function};
use theriac_passes::{PassManager, Settings, Worker};
use theriac_verify::{Options, Side, Verdict, verify};

/// Why a change is wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The trace line of the rule or transform at fault, if one is.
    pub firing: Option<String>,
    /// The verdict on the reduced pair, unless the result is ill formed.
    pub outcome: Option<Outcome>,
    /// The text of a module with the reduced `@src` and `@tgt`. Where there is no such pair, it
    /// has the function as it was before the change.
    pub module: String,
}

impl Change {
    /// The function after this change's pass has made at most `limit` rewrites, and their trace.
    fn rerun(&self, module: &Module, base: &Settings, limit: Option<usize>) -> (Function, String) {
        let settings = Settings { firing_limit: limit, trace_rules: true, ..base.clone() };
        let (mut after, mut worker) = (self.before.clone(), Worker::default());
        PassManager::new(&settings).run_step(
            &self.step,
            &module.context,
            &mut after,
            self.fixpoint,
            &mut worker,
        );
        (after, worker.report.messages)
    }

    /// Narrows the change to one firing of a rule or transform, and returns that with its trace line.
    fn bisect(
        &self,
        module: &Module,
        base: &Settings,
        timeout: Duration,
    ) -> Option<(String, Change)> {
        let stopped_after = |firings| self.rerun(module, base, Some(firings));
        let refutes = |sides: [&Function; 2]| check(module, sides, timeout).0 == Verdict::Wrong;
        let is_wrong = |firings| refutes([&self.before, &stopped_after(firings).0]);
        let (mut right, mut wrong) = (0, self.rerun(module, base, None).1.lines().count());
        if wrong == 0 || is_wrong(0) {
            return None;
        }
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            if is_wrong(middle) { wrong = middle } else { right = middle }
        }
        let (before, (after, trace)) = (stopped_after(right).0, stopped_after(wrong));
        let before = if refutes([&before, &after]) { before } else { self.before.clone() };
        Some((trace.lines().last()?.to_owned(), Change { before, after, ..self.clone() }))
    }

    pub(super) fn explain(
        self,
        module: &Module,
        base: &Settings,
        timeout: Duration,
    ) -> Explanation {
        let (firing, change) = match self.bisect(module, base, timeout) {
            Some((line, narrow)) => (Some(line), narrow),
            None => (None, self),
        };
        let before = alone(module, &change.before);
        let is_well_formed = verify_function(View::new(&module.context, &change.after)).is_ok();
        let after = is_well_formed.then(|| alone(module, &change.after));
        let options = checker_options(timeout.max(Duration::from_secs(5)));
        match after.and_then(|after| small_pair([&before, &after], &options)) {
            Some((outcome, module)) => Explanation { firing, outcome: Some(outcome), module },
            None => {
                Explanation { firing, outcome: None, module: pair_module::module_text(&before) }
            }
        }
    }
}

/// Reduces the functions of two modules, and gives the verdict on the result and its text.
fn small_pair(modules: [&Module; 2], options: &Options) -> Option<(Outcome, String)> {
    let [before, after] = modules.map(|module| Side { module, function: &module.functions[0] });
    let small = reduced(before, after, options).or_else(|| pair_module::of(before, after))?;
    let module = &small.finished();
    let [source, target] = [small.source, small.target]
        .map(|id| Side { module, function: module.body(id).expect("a side has a body") });
    let outcome = Outcome::new(Pair { source, target }, verify(source, target, options), false);
    Some((outcome, pair_module::module_text(module)))
}

/// A module with only this version of a function, ready to print.
fn alone(module: &Module, function: &Function) -> Module {
    let alone = Module { context: module.context.clone(), functions: vec![function.clone()] };
    let mut alone = theriac_explore::isolate(&alone, &[function.id()]);
    alone.functions[0].make_names_unique();
    alone.declare_missing();
    alone
}
