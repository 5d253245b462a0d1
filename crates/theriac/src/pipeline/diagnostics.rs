//! The options that make a run check, count and explain itself.

use crate::{CostKind, Error};
use std::sync::Arc;
use theriac_ir::View;
use theriac_passes::{CostListing, Settings};

pub use theriac_passes::Checks;

/// What a run checks, counts and logs. Each field is a flag of `theriac opt`.
///
/// ```
/// use theriac::{Diagnostics, Module, Pipeline};
///
/// let mut diagnostics = Diagnostics::default();
/// diagnostics.statistics = true;
/// let pipeline = "dce".parse::<Pipeline>()?.with_diagnostics(diagnostics);
///
/// let mut module = Module::parse("f.ll", "define void @f() {\n  %x = add i8 1, 2\n  ret void\n}")?;
/// let report = pipeline.run_with_report(&mut module)?;
/// assert_eq!((report.statistics[0].pass, report.statistics[0].count), ("dce", 1));
/// # Ok::<(), theriac::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostics {
    /// When the passes' results are checked to be well formed.
    pub checks: Checks,
    /// `-stats`: count what each pass does.
    pub statistics: bool,
    /// `-time-passes`: measure the time that each pass takes.
    pub time_passes: bool,
    /// `-print-changed`: log the IR after each pass that changes it. The run then uses one thread.
    pub print_changed: Option<ChangeStyle>,
    /// `-opt-bisect-limit`: run only this many passes, counted function by function, and log each.
    /// The run then uses one thread.
    pub bisect_limit: Option<u64>,
    /// `--trace-rules`: log which rule or transform makes each change.
    pub trace_rules: bool,
    /// `--why-not`: log what kept the rule with this name from firing.
    pub why_not: Option<String>,
    /// `-cost-kind`: the cost that `print<cost-model>` shows. `None` shows them all.
    pub cost_kind: Option<CostKind>,
}

/// How much [`Diagnostics::print_changed`] logs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ChangeStyle {
    /// Also logs the module at the start, and a line for each pass that changes nothing.
    Verbose,
    /// Logs only the changes.
    Quiet,
}

impl Default for Diagnostics {
    fn default() -> Self {
        Diagnostics {
            checks: Checks::AtEnd,
            statistics: false,
            time_passes: false,
            print_changed: None,
            bisect_limit: None,
            trace_rules: false,
            why_not: None,
            cost_kind: Some(CostKind::Throughput),
        }
    }
}

impl Diagnostics {
    /// Whether the log tells of each pass as it runs, which needs the whole module.
    pub(super) fn logs_passes(&self) -> bool {
        self.print_changed.is_some() || self.bisect_limit.is_some()
    }

    /// The settings for a run on one module, with the rules of `base`.
    pub(super) fn applied_to(&self, base: &Settings) -> Result<Settings, Error> {
        if let Some(name) = &self.why_not {
            let table = base.rules.as_deref().unwrap_or_else(|| theriac_combine::builtin_rules());
            if !table.rules().any(|rule| rule.name == *name) {
                return Err(Error::new(format_args!("there is no rule `{name}`"), None));
            }
        }
        let module = theriac_text::DiagnosticText::default();
        let printer = move |view: View| {
            let text = module.function(view);
            view.all_insts().map(|inst| text.inst(inst)).collect()
        };
        Ok(Settings {
            checks: self.checks,
            stats: self.statistics,
            time_passes: self.time_passes,
            trace_rules: self.trace_rules,
            why_not: self.why_not.clone(),
            cost_listing: CostListing { kind: self.cost_kind, printer: Some(Arc::new(printer)) },
            ..base.clone()
        })
    }
}
