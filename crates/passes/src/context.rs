//! What a pass is given beside its function.

use crate::Report;
use std::any::Any;
use std::sync::Arc;
use theriac_ir::{
    Context, DominatorCache, DominatorTree, Function, GlobalId, View, check_new_function,
    recheck_function,
};

/// When a changed function is checked to be well formed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Checks {
    Never,
    #[default]
    AtEnd,
    AfterEachPass,
}

/// What holds for a whole run.
#[derive(Clone, Default)]
pub struct Settings {
    /// Whether to count what each pass does.
    pub stats: bool,
    pub time_passes: bool,
    pub checks: Checks,
    /// What `print<cost-model>` shows.
    pub cost_listing: crate::CostListing,
    /// The rules to use instead of the built-in ones.
    pub rules: Option<Arc<theriac_rules::Table>>,
    /// Whether to say which rule or transform makes each change.
    pub trace_rules: bool,
    /// Stops instsimplify and instcombine after this many changes to a function.
    pub firing_limit: Option<usize>,
    /// A rule to explain wherever it did not fire.
    pub why_not: Option<String>,
}

/// The `<a;no-b;c=1>` after a pass's name.
#[derive(Clone, Default, Debug, PartialEq, Eq)]
pub struct Params(pub(crate) Vec<String>);

impl Params {
    /// True for `name`, false for `no-name`. The last one written counts.
    pub fn flag(&self, name: &str, default: bool) -> bool {
        let setting = |param: &String| match param.strip_suffix(name)? {
            "" => Some(true),
            "no-" => Some(false),
            _ => None,
        };
        self.0.iter().rev().find_map(setting).unwrap_or(default)
    }

    /// The number in `name=N`.
    pub fn number(&self, name: &str) -> Option<u32> {
        self.0
            .iter()
            .rev()
            .find_map(|param| param.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    }
}

/// What one thread keeps from pass to pass and from function to function.
#[derive(Default)]
pub struct Worker {
    pub report: Report,
    /// What it had to say about the functions that it is done with.
    pub(crate) said: Vec<(GlobalId, Report)>,
    pub(crate) dominators: DominatorCache,
    scratch: Vec<Box<dyn Any + Send>>,
}

impl Worker {
    /// Call this before running passes on another copy of the function that it saw last.
    pub fn forget_analyses(&mut self) {
        self.dominators.forget();
    }

    /// Whether passes may run on these functions, which were just read. They reuse what the check has worked out.
    pub fn accepts(&mut self, cx: &Context, functions: &[Function]) -> bool {
        functions.iter().enumerate().all(|(slot, function)| {
            function.prefetch();
            self.dominators.switch_to(slot);
            check_new_function(View::new(cx, function), &mut self.dominators).is_ok()
        })
    }

    /// The check at the end of a pipeline, of a function that had `first_version` at its start.
    #[inline]
    pub fn check_result(&mut self, function: View, first_version: u64, settings: &Settings) {
        if settings.checks == Checks::AtEnd
            && function.version() != first_version
            && self.report.error.is_none()
            && let Err(fault) = recheck_function(function, &mut self.dominators)
        {
            self.report.error = Some(crate::verify::blame(function, "the pipeline", fault));
        }
    }

    /// Files what was just said under this function. False if that was an error.
    #[inline]
    pub(crate) fn file_remarks(&mut self, function: GlobalId) -> bool {
        let succeeded = self.report.error.is_none();
        if !self.report.messages.is_empty() || !succeeded {
            self.said.push((function, std::mem::take(&mut self.report)));
        }
        succeeded
    }
}

pub struct PassContext<'a> {
    pub params: &'a Params,
    pub settings: &'a Settings,
    pub(crate) pass: &'static str,
    pub(crate) worker: &'a mut Worker,
}

impl PassContext<'_> {
    /// The dominator tree as the function is now; rebuilt only if a block or an edge has changed.
    pub fn dominators(&mut self, function: &Function) -> Arc<DominatorTree> {
        self.worker.dominators.tree(function).clone()
    }

    /// Lends this thread's one `T`, as the last borrower left it, to save allocating it anew.
    pub fn with_scratch<T: Default + Send + 'static, R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> R {
        let kept = self.worker.scratch.iter().position(|scratch| scratch.is::<T>());
        let kept = kept.and_then(|index| self.worker.scratch.swap_remove(index).downcast().ok());
        let mut scratch: Box<T> = kept.unwrap_or_default();
        let result = work(self, &mut scratch);
        self.worker.scratch.push(scratch);
        result
    }

    /// Adds to a line of `-stats`, such as "instructions erased".
    #[inline]
    pub fn count(&mut self, what: &str, amount: usize) {
        if self.settings.stats && amount > 0 {
            *self.worker.report.counts.entry((self.pass, what.to_owned())).or_default() +=
                amount as u64;
        }
    }

    /// Text for the user. It comes out in the order of the functions.
    pub fn messages(&mut self) -> &mut String {
        &mut self.worker.report.messages
    }

    /// Makes the run fail, with the first such cause in the order of the functions.
    pub fn fail(&mut self, cause: String) {
        self.worker.report.error.get_or_insert(cause);
    }
}
