//! The options of a whole run, and those of one pass.

use std::sync::Arc;

/// When the passes' results are checked to be well formed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Checks {
    /// As `-disable-verify`: they are not checked.
    Never,
    /// Each changed function is checked once, after the last pass.
    #[default]
    AtEnd,
    /// As `-verify-each`: they are checked after every pass, so that an error names the pass.
    AfterEachPass,
}

/// The options that hold for a whole run.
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
