//! Gathering the changes by function.

use std::collections::HashMap;

use super::{Checked, Evidence, Examination, Fault, Trouble};
use crate::{Counts, Summary, Verdict};

/// The worst that the pipeline does to a function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Finding {
    /// The function as the IR spells it, such as `@f`.
    pub function: String,
    /// `None` if the function is not changed.
    pub verdict: Option<Verdict>,
    /// The first pass whose change got that verdict, or nothing.
    pub pass: String,
    /// The grounds for the verdict, for people.
    pub reason: String,
    /// The passes whose changes to it could not be checked.
    pub not_checked: Vec<String>,
    /// For the first wrong change, a pair that shows it.
    pub evidence: Option<Evidence>,
    /// How many of its changes got each verdict.
    pub changes: Counts,
    /// Each wrong change, in the order of the pipeline.
    pub faults: Vec<Fault>,
}

impl Finding {
    fn new(function: String) -> Finding {
        Finding { function, ..Finding::default() }
    }

    fn worsen(&mut self, verdict: Verdict, pass: &str, reason: &str) {
        if self.verdict.is_none_or(|worst| verdict < worst) {
            (self.verdict, self.pass, self.reason) = (Some(verdict), pass.into(), reason.into());
        }
    }

    fn add(&mut self, (change, fault): Checked) {
        self.changes.count(change.verdict);
        match change.verdict {
            Some(verdict) => self.worsen(verdict, &change.pass, &change.reason),
            None => {
                self.worsen(
                    Verdict::Unknown,
                    &change.pass,
                    &format!("not checked: {}", change.reason),
                );
                if !self.not_checked.contains(&change.pass) {
                    self.not_checked.push(change.pass);
                }
            }
        }
        if let Some(fault) = fault {
            if self.faults.is_empty() {
                self.evidence = fault.evidence.clone();
            }
            self.faults.push(fault);
        }
    }
}

/// `functions` are those of the input, and `checked` is in the order of the pipeline.
pub(super) fn collect(
    functions: Vec<String>,
    checked: Vec<Checked>,
    trouble: Option<Trouble>,
) -> Examination {
    let mut places: HashMap<String, usize> = functions.iter().cloned().zip(0..).collect();
    let mut findings: Vec<Finding> = functions.into_iter().map(Finding::new).collect();
    let (mut outside, mut summary) = (None, Summary::default());
    for (change, fault) in checked {
        summary.count(&change);
        let finding = if change.function.is_empty() {
            outside.get_or_insert_default()
        } else {
            let place = *places.entry(change.function.clone()).or_insert_with(|| {
                findings.push(Finding::new(change.function.clone()));
                findings.len() - 1
            });
            &mut findings[place]
        };
        finding.add((change, fault));
    }
    if trouble.is_some() {
        for finding in findings.iter_mut().chain(&mut outside) {
            finding.worsen(Verdict::Unknown, "", "the pipeline did not finish");
        }
    }
    Examination { findings, outside, summary, trouble }
}
