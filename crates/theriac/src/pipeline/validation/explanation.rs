//! Narrowing a wrong change down to one firing of a rule and a small pair.

use super::checker_options;
use crate::checker::{pair_module, reduced};
use crate::{Outcome, Pair};
use std::time::Duration;
use theriac_ir::{Fixpoint, Function, Module, View, verify_function};
use theriac_passes::{PassManager, Settings, Step, Worker};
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

/// A wrong change to one function.
pub(super) struct Wrong {
    /// The module before and after, each with that body alone.
    modules: [Module; 2],
    /// How to repeat the change, if a function pass made it.
    rerun: Option<(Step, Fixpoint)>,
}

impl Wrong {
    pub fn new(sides: [Side; 2], rerun: Option<(Step, Fixpoint)>) -> Wrong {
        let keep = |Side { module, function }: Side| Module {
            context: module.context.clone(),
            functions: vec![function.clone()],
        };
        Wrong { modules: sides.map(keep), rerun }
    }

    pub fn explain(self, base: &Settings, timeout: Duration) -> Explanation {
        let [mut before, mut after] = self.modules;
        let narrowed = self.rerun.and_then(|(step, fixpoint)| {
            Rerun { step, fixpoint, module: &after, before: &before.functions[0], base }
                .bisect(timeout)
        });
        let firing = narrowed.map(|(line, functions)| {
            [before.functions[0], after.functions[0]] = functions;
            before.context = after.context.clone();
            line
        });
        let is_well_formed = is_well_formed(&after, &after.functions[0]);
        let (before, after) = (alone(&before), is_well_formed.then(|| alone(&after)));
        let options = checker_options(timeout.max(Duration::from_secs(5)));
        match after.and_then(|after| small_pair([&before, &after], &options)) {
            Some((outcome, module)) => Explanation { firing, outcome: Some(outcome), module },
            None => {
                Explanation { firing, outcome: None, module: pair_module::module_text(&before) }
            }
        }
    }
}

fn is_well_formed(module: &Module, function: &Function) -> bool {
    verify_function(View::new(&module.context, function)).is_ok()
}

/// One run of a function pass, to be repeated.
struct Rerun<'r> {
    step: Step,
    fixpoint: Fixpoint,
    module: &'r Module,
    before: &'r Function,
    base: &'r Settings,
}

impl Rerun<'_> {
    /// The function after the pass has made at most `limit` rewrites, and their trace.
    fn up_to(&self, limit: Option<usize>) -> (Function, String) {
        let settings = Settings { firing_limit: limit, trace_rules: true, ..self.base.clone() };
        let (mut after, mut worker) = (self.before.clone(), Worker::default());
        let (manager, cx) = (PassManager::new(&settings), &self.module.context);
        manager.run_step(&self.step, cx, &mut after, self.fixpoint, &mut worker);
        (after, worker.report.messages)
    }

    /// The trace line of the first wrong firing of a rule or transform, and the function around it.
    fn bisect(&self, timeout: Duration) -> Option<(String, [Function; 2])> {
        let (module, stopped_after) = (self.module, |firings| self.up_to(Some(firings)));
        let refutes = |functions: [&Function; 2]| {
            let [source, target] = functions.map(|function| Side { module, function });
            !is_well_formed(module, target.function)
                || verify(source, target, &checker_options(timeout)).verdict == Verdict::Wrong
        };
        let is_wrong = |firings| refutes([self.before, &stopped_after(firings).0]);
        let (mut right, mut wrong) = (0, self.up_to(None).1.lines().count());
        if wrong == 0 || is_wrong(0) {
            return None;
        }
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            if is_wrong(middle) { wrong = middle } else { right = middle }
        }
        let (before, (after, trace)) = (stopped_after(right).0, stopped_after(wrong));
        let before = if refutes([&before, &after]) { before } else { self.before.clone() };
        Some((trace.lines().last()?.to_owned(), [before, after]))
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

/// A module of one body, less the globals that it does not need, and ready to print.
fn alone(module: &Module) -> Module {
    let mut alone = theriac_explore::isolate(module, &[module.functions[0].id()]);
    alone.functions[0].make_names_unique();
    alone.declare_missing();
    alone
}
