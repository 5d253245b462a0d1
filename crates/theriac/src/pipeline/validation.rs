//! Translation validation of a pipeline: the checker proves each change that each pass makes.

mod explanation;
mod hook;

pub use explanation::Explanation;

use super::log::Log;
use super::{Pipeline, Report};
use crate::changes::{Budget, ChangeChecker};
use crate::{Error, Module, Summary, Verdict};
use hook::{Validating, Worst};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use theriac_verify::Options;

/// Only this many wrong functions are explained, since each takes seconds. The rest are named.
const MAX_EXPLAINED: usize = 3;
const USUAL_TIMEOUT: Duration = Duration::from_secs(2);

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
    /// With `None`, changes share their time.
    timeout: Option<Duration>,
    budget: Duration,
    progress: Option<Progress>,
}

/// What a [`Validator`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// One for each function that a pass changed, in the module's order.
    pub findings: Vec<Finding>,
    /// The counts of all changes.
    pub summary: Summary,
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
    /// The verdict on that change.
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
        Validator { timeout: None, budget: Duration::MAX, progress: None }
    }
}

impl Validator {
    /// Spends about 0.15 seconds on a change on average, and at most two on a hard one. There is no
    /// limit on the whole run.
    pub fn new() -> Validator {
        Validator::default()
    }

    /// Lets each change take this long, however long the others have taken.
    pub fn timeout(mut self, limit: Duration) -> Validator {
        self.timeout = Some(limit);
        self
    }

    /// Spends at most this long on all changes. Those that are left over are
    /// [`Verdict::Unknown`].
    pub fn budget(mut self, limit: Duration) -> Validator {
        self.budget = limit;
        self
    }

    /// Calls `progress` with the number of changes checked so far, from any thread.
    pub fn on_progress(mut self, progress: impl Fn(usize) + Send + Sync + 'static) -> Validator {
        self.progress = Some(Arc::new(progress));
        self
    }

    /// Optimizes the module. If a change is wrong, or the run fails, the module stays as it was.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<Validation, Error> {
        let timeout = self.timeout.unwrap_or(USUAL_TIMEOUT);
        let average = self.timeout.is_none().then_some(Budget::USUAL_AVERAGE);
        let budget = Budget::new(average, self.budget, Arc::default());
        let checker = ChangeChecker { options: checker_options(timeout), budget };
        let hook = Validating::new(checker, self.progress.clone());
        let mut optimized = module.ir.clone();
        let run =
            pipeline.run_logged(&mut optimized, Some(&hook), Log::new(pipeline.sink.as_ref()));

        let (mut worst, summary) = hook.into_results();
        let place = |worst: &Worst| module.ir.context.global_named(&worst.name);
        worst.sort_by_key(|worst| (place(worst).is_none(), place(worst)));
        let mut explanations_left = MAX_EXPLAINED;
        let finding = |Worst { function, pass, verdict, reason, wrong, .. }| {
            let explained = wrong.filter(|_| explanations_left > 0);
            explanations_left -= usize::from(explained.is_some());
            let explanation = explained.map(|wrong| wrong.explain(&pipeline.settings, timeout));
            Finding { function, pass, verdict, reason, explanation }
        };
        let findings = worst.into_iter().map(finding).collect();
        let mut validation = Validation { findings, summary, report: Report::default() };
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

fn checker_options(timeout: Duration) -> Options {
    let usual = Options::default();
    let max_memory = usual.max_memory / rayon::current_num_threads();
    Options { timeout, max_memory, across_functions: false, ..usual }
}
