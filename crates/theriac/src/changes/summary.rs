//! Counts of changes by verdict, by pass and by reason.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use super::Change;
use crate::Verdict;

/// `None` stands for a change that is not checked.
const COLUMNS: [Option<Verdict>; 6] = [
    Some(Verdict::Correct),
    Some(Verdict::Bounded),
    Some(Verdict::Unknown),
    Some(Verdict::Unsupported),
    None,
    Some(Verdict::Wrong),
];
const MAX_REASONS: usize = 8;

fn name(verdict: Option<Verdict>) -> &'static str {
    verdict.map_or("not_checked", Verdict::name)
}

/// How many changes got each verdict.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Counts([usize; COLUMNS.len()]);

impl Counts {
    fn column(verdict: Option<Verdict>) -> usize {
        COLUMNS.iter().position(|&column| column == verdict).expect("each verdict has a column")
    }

    pub(crate) fn count(&mut self, verdict: Option<Verdict>) {
        self.0[Counts::column(verdict)] += 1;
    }

    /// How many changes got this verdict, or for `None`, were not checked.
    pub fn get(&self, verdict: Option<Verdict>) -> usize {
        self.0[Counts::column(verdict)]
    }

    /// How many changes there are.
    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// Each count that is not zero, with its verdict's name or `not_checked`.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, usize)> {
        COLUMNS.map(name).into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| *own += more);
    }
}

/// The verdicts on the changes that a pipeline made. A change is what one run of one pass did to one
/// function, or to a module outside its bodies. It displays as a table.
#[derive(Clone, Default, Debug)]
pub struct Summary {
    by_pass: BTreeMap<String, Counts>,
    /// Why changes are neither proven nor refuted.
    reasons: BTreeMap<String, usize>,
}

/// Blanks the names of values and globals, so that alike reasons are counted together.
fn without_names(reason: &str) -> String {
    let blank = |word: &str| match word.chars().next() {
        Some(sigil @ ('@' | '%')) => format!("{sigil}…"),
        _ => word.to_owned(),
    };
    reason.split(' ').map(blank).collect::<Vec<_>>().join(" ")
}

impl Summary {
    pub(crate) fn count(&mut self, change: &Change) {
        self.by_pass.entry(change.pass.clone()).or_default().count(change.verdict);
        if matches!(change.verdict, None | Some(Verdict::Unknown | Verdict::Unsupported)) {
            let reason = format!("{}: {}", name(change.verdict), without_names(&change.reason));
            *self.reasons.entry(reason).or_default() += 1;
        }
    }

    /// The counts for each pass that changed something, in order of their names.
    pub fn by_pass(&self) -> impl Iterator<Item = (&str, Counts)> {
        self.by_pass.iter().map(|(pass, &counts)| (&**pass, counts))
    }

    /// The counts for all passes together.
    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.by_pass().for_each(|(_, counts)| total += counts);
        total
    }
}

impl AddAssign<&Summary> for Summary {
    fn add_assign(&mut self, other: &Summary) {
        for (pass, counts) in other.by_pass() {
            *self.by_pass.entry(pass.into()).or_default() += counts;
        }
        for (reason, count) in &other.reasons {
            *self.reasons.entry(reason.clone()).or_default() += count;
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const HEADING: &str = "Changes by pass";
        if self.by_pass.is_empty() {
            return Ok(());
        }
        let mut rows: Vec<(&str, Counts)> = self.by_pass().collect();
        rows.sort_by_key(|(_, counts)| Reverse(counts.total()));
        rows.push(("all", self.total()));
        let width = rows.iter().map(|row| row.0.len() + 2).fold(HEADING.len(), usize::max);
        writeln!(out, "{HEADING:width$}  {}", COLUMNS.map(name).join("  "))?;
        for (pass, counts) in rows {
            let cell = |verdict| format!("{:>1$}", counts.get(verdict), name(verdict).len());
            writeln!(out, "  {pass:0$}  {1}", width - 2, COLUMNS.map(cell).join("  "))?;
        }
        let mut reasons: Vec<(&String, &usize)> = self.reasons.iter().collect();
        reasons.sort_by_key(|&(_, count)| Reverse(count));
        if !reasons.is_empty() {
            writeln!(out, "Commonest reasons for no answer:")?;
        }
        let mut commonest = reasons.iter().take(MAX_REASONS);
        commonest.try_for_each(|(reason, count)| writeln!(out, "  {count} {reason}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_counted_by_pass_and_by_reason() {
        let mut summary = Summary::default();
        for (pass, verdict, reason) in [
            ("gvn", Some(Verdict::Unknown), "what @f does is not known"),
            ("licm", Some(Verdict::Correct), ""),
            ("licm", Some(Verdict::Unknown), "what @g does is not known"),
            ("licm", None, "a new signature"),
        ] {
            let (function, pass, reason) = ("@f".into(), pass.into(), reason.into());
            summary.count(&Change { function, pass, verdict, reason });
        }
        summary += &summary.clone();
        expect_test::expect![[r#"
            Changes by pass  correct  bounded  unknown  unsupported  not_checked  wrong
              licm                 2        0        2            0            2      0
              gvn                  0        0        2            0            0      0
              all                  2        0        4            0            2      0
            Commonest reasons for no answer:
              4 unknown: what @… does is not known
              2 not_checked: a new signature
        "#]]
        .assert_eq(&summary.to_string());
    }
}
