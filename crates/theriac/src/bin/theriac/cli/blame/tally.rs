//! What a run of `blame` has found in all, and its exit status.

use std::collections::BTreeMap;
use std::fmt;

use theriac::blame::{Baseline, Cause, Examination, Fault, Trouble};
use theriac::{Summary, Verdict};

/// The faults with one pass and one cause.
#[derive(Default)]
struct Group {
    count: usize,
    /// How many of them the baseline does not accept.
    new: usize,
    /// Where the first is.
    place: String,
}

#[derive(Default)]
pub struct Tally {
    baseline: Option<Baseline>,
    /// A baseline that would accept all faults so far.
    seen: Baseline,
    groups: BTreeMap<(String, Cause), Group>,
    changes: Summary,
    /// How many functions have each verdict. `None` is for those that are unchanged.
    functions: BTreeMap<Option<Verdict>, usize>,
    worst: Option<Verdict>,
    refused: usize,
    failed: usize,
}

/// The cause, with a word on where to read more.
pub fn described(cause: &Cause) -> String {
    match cause {
        Cause::Known(_) => format!("{cause} (a known fault; see docs/differences.md)"),
        _ => cause.to_string(),
    }
}

impl Tally {
    pub fn new(baseline: Option<Baseline>) -> Tally {
        Tally { baseline, ..Tally::default() }
    }

    pub fn accepts(&self, fault: &Fault) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.accepts(fault))
    }

    pub fn add_fault(&mut self, file: &str, fault: &Fault) {
        let is_new = !self.accepts(fault);
        self.seen.add(fault);
        let first = || Group { place: format!("{} of {file}", fault.function), ..Group::default() };
        let group =
            self.groups.entry((fault.pass.clone(), fault.cause.clone())).or_insert_with(first);
        group.count += 1;
        group.new += usize::from(is_new);
    }

    pub fn add_file(&mut self, examination: &Examination) {
        self.changes += &examination.summary;
        for finding in &examination.findings {
            *self.functions.entry(finding.verdict).or_default() += 1;
        }
        let all = examination.findings.iter().chain(&examination.outside);
        self.worst = all.filter_map(|finding| finding.verdict).chain(self.worst).min();
        self.refused += usize::from(matches!(examination.trouble, Some(Trouble::Refused(_))));
        self.failed += usize::from(matches!(examination.trouble, Some(Trouble::Failed(_))));
    }

    /// Makes the faults so far the baseline.
    pub fn accept_all(&mut self) -> &Baseline {
        self.groups.values_mut().for_each(|group| group.new = 0);
        self.baseline.insert(self.seen.clone())
    }

    pub fn has_new_fault(&self) -> bool {
        self.groups.values().any(|group| group.new > 0)
    }

    /// A proof within a loop bound passes only if the user asked for one.
    pub fn status(&self, is_bounded: bool) -> u8 {
        match self.worst {
            _ if self.has_new_fault() => 1,
            _ if self.refused > 0 => 2,
            _ if self.failed > 0 => 3,
            _ if self.baseline.is_some() => 0,
            None | Some(Verdict::Correct) => 0,
            Some(Verdict::Bounded) if is_bounded => 0,
            _ => 3,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.changes)?;
        if !self.groups.is_empty() {
            writeln!(out, "Wrong changes by cause:")?;
        }
        for ((pass, cause), Group { count, new, place }) in &self.groups {
            let news = self.baseline.as_ref().map_or(String::new(), |_| format!(" ({new} new)"));
            writeln!(
                out,
                "  {count}{news} by {pass}: {}\n      first in {place}",
                described(cause)
            )?;
        }
        let count = |verdict| self.functions.get(&verdict).copied().unwrap_or(0);
        let rows = [
            (count(Some(Verdict::Wrong)), "functions broken by a pass"),
            (count(Some(Verdict::Correct)), "proven"),
            (count(Some(Verdict::Bounded)), "proven within a loop bound"),
            (count(Some(Verdict::Unknown)), "unknown"),
            (count(Some(Verdict::Unsupported)), "unsupported"),
            (count(None), "unchanged"),
            (self.refused, "files refused"),
            (self.failed, "files on which opt crashed, hung or was interrupted"),
        ];
        writeln!(out, "Summary:")?;
        let mut shown = rows.iter().enumerate().filter(|(index, row)| *index < 2 || row.0 > 0);
        shown.try_for_each(|(_, (count, what))| writeln!(out, "  {count} {what}"))
    }
}
