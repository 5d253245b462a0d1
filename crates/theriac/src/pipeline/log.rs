//! A run's log, and the hooks of `-print-changed` and `-opt-bisect-limit`, which write opt's lines.

use super::ChangeStyle;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use theriac_ir::Module;
use theriac_passes::{Hook, Report, Step, Unit};

pub(super) type Sink = Arc<dyn Fn(&str) + Send + Sync>;

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends text to the client's sink, or else keeps it for the report.
pub(super) struct Log {
    sink: Option<Sink>,
    kept: Mutex<String>,
}

impl Log {
    pub fn new(sink: Option<&Sink>) -> Log {
        Log { sink: sink.cloned(), kept: Mutex::default() }
    }

    pub fn write(&self, text: &str) {
        match &self.sink {
            _ if text.is_empty() => {}
            Some(sink) => sink(text),
            None => lock(&self.kept).push_str(text),
        }
    }

    /// Writes what the last pass said, so that it stands next to the lines about that pass.
    fn flush(&self, report: &mut Report) {
        self.write(&std::mem::take(&mut report.messages));
    }

    pub fn into_text(self) -> String {
        self.kept.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

#[doc(alias = "OptBisect")]
pub(super) struct Bisect<'a> {
    limit: u64,
    passes_seen: AtomicU64,
    log: &'a Log,
}

impl Bisect<'_> {
    pub fn new(limit: u64, log: &Log) -> Bisect<'_> {
        Bisect { limit, passes_seen: AtomicU64::new(0), log }
    }
}

impl Hook for Bisect<'_> {
    fn needs_order(&self) -> bool {
        true
    }

    fn before_pass(&self, step: &Step, unit: Unit) -> bool {
        if step.pass.is_required || !step.applies_to(unit) {
            return true;
        }
        let number = self.passes_seen.fetch_add(1, Relaxed) + 1;
        let (not, pass) = (if number <= self.limit { "" } else { "NOT " }, step.pass.name);
        self.log
            .write(&format!("BISECT: {not}running pass ({number}) {pass} on {}\n", unit.name()));
        number <= self.limit
    }

    fn after_pass(&self, _: &Step, _: Unit, _: Duration, report: &mut Report) {
        self.log.flush(report);
    }
}

pub(super) struct PrintChanged<'a> {
    style: ChangeStyle,
    /// The texts from before the passes that are running. A call-graph pass starts on all the
    /// components of a wave before it ends on any.
    before: Mutex<VecDeque<String>>,
    log: &'a Log,
}

fn text_of(unit: Unit) -> String {
    match unit {
        Unit::Module(module) => theriac_text::to_string(module),
        _ => unit.functions().map(theriac_text::function_to_string).collect(),
    }
}

impl PrintChanged<'_> {
    pub fn start<'a>(style: ChangeStyle, module: &Module, log: &'a Log) -> PrintChanged<'a> {
        if style == ChangeStyle::Verbose {
            log.write(&format!("*** IR Dump At Start ***\n{}", theriac_text::to_string(module)));
        }
        PrintChanged { style, before: Mutex::default(), log }
    }
}

impl Hook for PrintChanged<'_> {
    fn needs_order(&self) -> bool {
        true
    }

    fn before_pass(&self, _: &Step, unit: Unit) -> bool {
        lock(&self.before).push_back(text_of(unit));
        true
    }

    fn after_pass(&self, step: &Step, unit: Unit, _: Duration, report: &mut Report) {
        self.log.flush(report);
        let (after, what) = (text_of(unit), format!("{} on {}", step.pass.class_name, unit.name()));
        if lock(&self.before).pop_front().as_ref() != Some(&after) {
            self.log.write(&format!("*** IR Dump After {what} ***\n{after}"));
        } else if self.style == ChangeStyle::Verbose {
            self.log.write(&format!("*** IR Dump After {what} omitted because no change ***\n"));
        }
    }
}
