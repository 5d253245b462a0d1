//! Records which rules and transforms fired, for `--trace-rules` and `-stats`.

use std::collections::BTreeMap;
use std::fmt::Write;

use theriac_ir::{Value, View};
use theriac_rules::Table;

/// The rule or transform that made a change.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Cause {
    Rule(u32),
    Transform(&'static str),
}

/// Tries the named functions that are listed for an operation, until one gives a value. The calls
/// are direct, since most end at their first test.
macro_rules! first_change {
    ($state:ident, $subject:ident, match $op:ident {
        $($pattern:pat $(if $guard:expr)? => [$($named:expr),* $(,)?],)*
    }) => {{
        match $op {
            $($pattern $(if $guard)? => {$(
                let (name, run) = $named;
                if let Some(value) = run($state, $subject) {
                    return Some((value, Cause::Transform(name)));
                }
            )*})*
        }
        None
    }};
}
pub(crate) use first_change;

#[derive(Default)]
pub struct Log {
    /// Whether to write a line for each change.
    pub trace: bool,
    /// Whether to fill `counts`.
    pub stats: bool,
    /// How many more changes may be made, when bisecting them.
    pub changes_left: Option<usize>,
    /// Trace lines and warnings.
    pub text: String,
    /// How many changes each `rule NAME` or `transform NAME` made.
    pub counts: BTreeMap<String, usize>,
}

impl Cause {
    pub fn describe(self, rules: &Table) -> String {
        match self {
            Cause::Rule(index) => format!("rule {}", rules.rule(index).name),
            Cause::Transform(name) => format!("transform {name}"),
        }
    }
}

/// Describes an instruction as `@function: %name = opcode`.
pub(crate) fn place(view: View, inst: Value) -> String {
    let function = view.global().name.escape_ascii();
    match view.name(inst) {
        Some(name) => format!("@{function}: %{} = {}", name.escape_ascii(), view.op(inst).name()),
        None => format!("@{function}: {}", view.op(inst).name()),
    }
}

impl Log {
    /// Describes an instruction for [`Log::record`], before a change erases it.
    #[inline]
    pub(crate) fn place(&self, view: View, inst: Value) -> Option<String> {
        self.trace.then(|| place(view, inst))
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, place: Option<&str>, cause: Cause, rules: &Table) {
        self.changes_left = self.changes_left.map(|left| left.saturating_sub(1));
        if self.stats {
            *self.counts.entry(cause.describe(rules)).or_default() += 1;
        }
        if let Some(place) = place {
            let _ = write!(self.text, "{place}: {}", cause.describe(rules));
            if let Cause::Rule(index) = cause {
                let rule = rules.rule(index);
                let _ = write!(self.text, " ({}:{})", rule.file, rule.line);
            }
            self.text.push('\n');
        }
    }
}
