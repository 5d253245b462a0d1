//! Translation validation of a pipeline: the checker proves each change that each pass makes.

mod explanation;

pub use explanation::Explanation;

use super::log::{Log, lock};
use super::{Pipeline, Report};
use crate::{Error, Module, Verdict};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use theriac_ir::{Fixpoint, Function, GlobalId, View, verify_function};
use theriac_passes::{History, Hook, Level, Step, Unit};
use theriac_verify::{Options, Side, Verdict as Answer};

/// Only this many wrong functions are explained, since each takes seconds. The rest are named.
const MAX_EXPLAINED: usize = 3;

type Progress = Arc<dyn Fn(usize) + Send + Sync>;

/// Runs a pipeline, and has the checker prove each change that each pass makes.
///
/// ```
/// use theriac::{Module, Validator, Verdict};
///
/// let mut module = Module::parse("f.ll", "define i8 @f(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}")?;
/// let validation = Validator::new().run(&"instcombine".parse()?, &mut module)?;
/// assert_eq!(validation.findings[0].function, "@f");
/// assert_eq!(validation.findings[0].verdict, Verdict::Correct);
/// assert!(module.to_string().contains("shl i8 %x, 1"));
/// # Ok::<(), theriac::Error>(())
/// ```
#[derive(Clone)]
pub struct Validator {
    timeout: Duration,
    budget: Duration,
    progress: Option<Progress>,
}

/// What a [`Validator`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// One for each function that a pass changed or deleted, in the module's order.
    pub findings: Vec<Finding>,
    /// The pipeline's own report. It is empty if a change is wrong.
    pub report: Report,
}

/// The worst verdict on any of the changes to one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The function as the IR spells it, such as `@f`.
    pub function: String,
    /// The pass that made that change.
    pub pass: &'static str,
    /// A proof does not look into a callee, so what a pass across functions does is
    /// [`Verdict::Unsupported`].
    pub verdict: Verdict,
    /// The grounds for the verdict, for people.
    pub reason: String,
    /// Why the change is wrong. Only the first three wrong functions have one.
    pub explanation: Option<Explanation>,
}

impl Validation {
    /// Whether a change was refuted. If none was, some may still be unproven.
    pub fn is_wrong(&self) -> bool {
        self.findings.iter().any(|finding| finding.verdict == Verdict::Wrong)
    }
}

impl Default for Validator {
    fn default() -> Self {
        Validator { timeout: Duration::from_secs(1), budget: Duration::MAX, progress: None }
    }
}

impl Validator {
    /// With one second for each function, and no limit on the whole run.
    pub fn new() -> Validator {
        Validator::default()
    }

    /// Spends at most this long on what a run of function passes does to one function.
    pub fn timeout(mut self, limit: Duration) -> Validator {
        self.timeout = limit;
        self
    }

    /// Spends at most this long on all functions. Those that are left over are
    /// [`Verdict::Unknown`].
    pub fn budget(mut self, limit: Duration) -> Validator {
        self.budget = limit;
        self
    }

    /// Calls `progress` with the number of functions checked so far, from any thread. A function
    /// counts again after each pass across functions.
    pub fn on_progress(mut self, progress: impl Fn(usize) + Send + Sync + 'static) -> Validator {
        self.progress = Some(Arc::new(progress));
        self
    }

    /// Optimizes the module. If a change is wrong, or the run fails, the module stays as it was.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<Validation, Error> {
        let (worst, versions, checked) = Default::default();
        let hook = Validating { validator: self, start: Instant::now(), worst, versions, checked };
        let mut optimized = module.ir.clone();
        let run =
            pipeline.run_logged(&mut optimized, Some(&hook), Log::new(pipeline.sink.as_ref()));

        let worst = std::mem::take(&mut *lock(&hook.worst));
        let mut explanations_left = MAX_EXPLAINED;
        let finding = |(id, worst): (GlobalId, Worst)| {
            let explained = worst.change.filter(|_| explanations_left > 0);
            explanations_left -= usize::from(explained.is_some());
            Finding {
                function: theriac_text::constant_to_string(&module.ir.context, id.into()),
                pass: worst.pass,
                verdict: Verdict::of(worst.verdict),
                reason: worst.reason,
                explanation: explained
                    .map(|change| change.explain(&optimized, &pipeline.settings, self.timeout)),
            }
        };
        let findings = worst.into_iter().map(finding).collect();
        let mut validation = Validation { findings, report: Report::default() };
        if !validation.is_wrong() {
            validation.report = run?;
            module.ir = optimized;
        }
        Ok(validation)
    }
}

impl Pipeline {
    /// As [`Pipeline::with_rules`], for rules that may be wrong. It lets a test see that a
    /// [`Validator`] catches them.
    pub fn with_unproven_rules(mut self, rules: &crate::prover::RuleSet) -> Pipeline {
        let mut rules = rules.rules.clone();
        let others = self.settings.rules.as_deref();
        rules.extend(others.unwrap_or_else(|| theriac_combine::builtin_rules()).rules().cloned());
        self.settings.rules = Some(theriac_rules::Table::new(&rules).into());
        self
    }
}

impl fmt::Debug for Validator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Validator");
        fields.field("timeout", &self.timeout).field("budget", &self.budget).finish_non_exhaustive()
    }
}

/// A change that one pass made to one function.
#[derive(Clone)]
struct Change {
    step: Step,
    fixpoint: Fixpoint,
    before: Function,
    after: Function,
}

struct Worst {
    pass: &'static str,
    verdict: Answer,
    reason: String,
    /// The change is kept only if it is wrong.
    change: Option<Change>,
}

fn checker_options(timeout: Duration) -> Options {
    let usual = Options::default();
    Options { timeout, max_memory: usual.max_memory / rayon::current_num_threads(), ..usual }
}

/// The verdict on one change, with its reason.
fn check(
    module: &theriac_ir::Module,
    [before, after]: [&Function; 2],
    timeout: Duration,
) -> (Answer, String) {
    match verify_function(View::new(&module.context, after)) {
        Err(fault) => (Answer::Wrong, format!("the result is ill-formed: {}", fault.message)),
        Ok(()) if timeout.is_zero() => (Answer::Unknown, "no time was left".to_owned()),
        Ok(()) => {
            let [source, target] = [before, after].map(|function| Side { module, function });
            let report = theriac_verify::verify(source, target, &checker_options(timeout));
            (report.verdict, report.reason)
        }
    }
}

/// The hook through which a validator sees the changes.
struct Validating<'a> {
    validator: &'a Validator,
    start: Instant,
    worst: Mutex<BTreeMap<GlobalId, Worst>>,
    /// The version of each function that a pass across functions is working on.
    versions: Mutex<BTreeMap<GlobalId, u64>>,
    checked: AtomicUsize,
}

impl Validating<'_> {
    fn record(&self, function: GlobalId, found: Worst) {
        let mut worst = lock(&self.worst);
        if worst.get(&function).is_none_or(|known| found.verdict < known.verdict) {
            worst.insert(function, found);
        }
    }

    /// Records the functions that a module or call-graph pass changed or deleted.
    fn record_unchecked(&self, step: &Step, unit: Unit) {
        let mut versions = lock(&self.versions);
        let mut changed: Vec<GlobalId> = (unit.functions())
            .filter(|view| versions.remove(&view.id()) != Some(view.version()))
            .map(|view| view.id())
            .collect();
        if matches!(unit, Unit::Module(_)) {
            changed.extend(std::mem::take(&mut *versions).into_keys());
        }
        for function in changed {
            let reason = "the checker cannot validate a pass across functions".to_owned();
            let (pass, verdict) = (step.pass.name, Answer::Unsupported);
            self.record(function, Worst { pass, verdict, reason, change: None });
        }
    }
}

impl Hook for Validating<'_> {
    fn needs_history(&self) -> bool {
        true
    }

    fn before_pass(&self, step: &Step, unit: Unit) -> bool {
        if step.pass.level() < Level::Function {
            lock(&self.versions).extend(unit.functions().map(|view| (view.id(), view.version())));
        }
        true
    }

    fn after_pass(&self, step: &Step, unit: Unit, _: Duration, run: &mut theriac_passes::Report) {
        if step.pass.level() < Level::Function {
            self.record_unchecked(step, unit);
        }
        // The next pass relies on well-formed input.
        if let Some(fault) = unit.functions().find_map(|view| verify_function(view).err()) {
            let (pass, name) = (step.pass.name, unit.name());
            run.error.get_or_insert(format!("{pass} left {name} ill formed: {}", fault.message));
        }
    }

    fn after_function(
        &self,
        module: &theriac_ir::Module,
        history: &History,
        run: &mut theriac_passes::Report,
    ) {
        let Validator { timeout, budget, progress } = self.validator;
        let (start, time) =
            (Instant::now(), budget.saturating_sub(self.start.elapsed()).min(*timeout));
        let mut before = &history.original;
        for (index, change) in history.changes.iter().enumerate() {
            let (step, fixpoint, after) = (change.step, change.fixpoint, &change.result);
            // A hard change may take half of what is left, so that the later ones get their turn.
            let shares = if index + 1 == history.changes.len() { 1 } else { 2 };
            let (verdict, reason) =
                check(module, [before, after], time.saturating_sub(start.elapsed()) / shares);
            let change = (verdict == Answer::Wrong).then(|| Change {
                step: step.clone(),
                fixpoint,
                before: before.clone(),
                after: after.clone(),
            });
            self.record(after.id(), Worst { pass: step.pass.name, verdict, reason, change });
            if verdict == Answer::Wrong {
                run.error.get_or_insert(format!("{} is wrong", step.pass.name));
                break;
            }
            before = after;
        }
        if let Some(progress) = progress {
            progress(self.checked.fetch_add(1, Relaxed) + 1);
        }
    }
}
