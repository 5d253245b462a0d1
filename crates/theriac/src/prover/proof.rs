//! What is known of one rule once the prover has done.

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};
use theriac_prove::{Fingerprint, Report, Verdict, is_integer_rule};
use theriac_rules::Rule;

/// The answer for one rule.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum RuleVerdict {
    /// It is proven at the widths that the report lists.
    Proven,
    /// It has a counterexample, which was replayed in the interpreter.
    Refuted,
    /// Nothing meets its conditions.
    Vacuous,
    /// It is neither proven nor refuted within the limits.
    Unknown,
}

/// A [`RuleVerdict`] with its grounds. It displays as `theriac prove` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proof {
    /// The answer.
    pub verdict: RuleVerdict,
    /// Whether it comes from a ledger.
    pub is_reused: bool,
    /// Whether the rule lacks a proof at some width up to 64.
    pub has_gaps: bool,
    /// Whether the rule is proven for integers of every width that it can have.
    pub has_all_widths: bool,
    /// Whether the rule fires at some types where it is only tested.
    pub fires_where_tested: bool,
    /// Whether the rule holds only for real numbers, as its fast-math flags allow.
    pub needs_fast_math: bool,
    /// Whether the rule is about integers and pointers alone.
    pub is_integer_rule: bool,
    /// Whether it is proven at 32 and at 64 bits. `None` if it has no form at one of them.
    pub covers_machine_words: Option<bool>,
    pub(super) key: Fingerprint,
    pub(super) report: Report,
    text: String,
    json: Value,
}

/// Widths past 64 are often too hard, so they do not count.
fn has_gaps(report: &Report) -> bool {
    report.widths_tested.iter().chain(&report.widths_open).any(|&width| width <= 64)
}

pub(super) fn is_worth_retrying(report: &Report) -> bool {
    !report.widths_tested.is_empty() || !report.widths_open.is_empty()
}

/// The widths at which it fires without a proof. A rule that is not proven fires nowhere.
fn widths_tested(report: &Report) -> &[u32] {
    if report.tested_types.is_empty() { &[] } else { &report.widths_tested }
}

fn json(family: &[Rule], report: &Report, is_reused: bool, time: Duration) -> Value {
    let rule = &family[0];
    let mut object = json!({
        "rule": rule.name,
        "verdict": report.verdict.name(),
        "widths_proven": report.widths_proven,
        "widths_tested": widths_tested(report),
        "widths_open": report.widths_open,
        "all_widths": report.has_all_widths(),
        "licence": report.licence_names(),
        "integer": is_integer_rule(family),
        "file": rule.file,
        "line": rule.line,
        "reused": is_reused,
        "seconds": (time.as_secs_f64() * 1e3).round() / 1e3,
    });
    match &report.verdict {
        Verdict::Refuted(example) => {
            object["member"] = example.member.as_str().into();
            object["pair"] = example.pair.as_str().into();
        }
        Verdict::Unknown(reason) => object["reason"] = reason.as_str().into(),
        Verdict::Proven | Verdict::Vacuous => {}
    }
    object
}

impl Proof {
    pub(super) fn new(
        family: &[Rule],
        key: Fingerprint,
        report: Report,
        is_reused: bool,
        time: Duration,
    ) -> Proof {
        Proof {
            verdict: match report.verdict {
                Verdict::Proven => RuleVerdict::Proven,
                Verdict::Refuted(_) => RuleVerdict::Refuted,
                Verdict::Vacuous => RuleVerdict::Vacuous,
                Verdict::Unknown(_) => RuleVerdict::Unknown,
            },
            is_reused,
            has_gaps: has_gaps(&report),
            has_all_widths: report.has_all_widths(),
            fires_where_tested: !widths_tested(&report).is_empty(),
            needs_fast_math: !report.licence.is_empty(),
            is_integer_rule: is_integer_rule(family),
            covers_machine_words: report.covers_machine_words(),
            key,
            text: report.describe(&family[0]),
            json: json(family, &report, is_reused, time),
            report,
        }
    }

    pub(super) fn add_suggestions(&mut self, changes: Vec<String>) {
        if !changes.is_empty() {
            let lines: String = changes.iter().map(|change| format!("  {change}\n")).collect();
            self.text += &format!("It is proven with any one of these changes:\n{lines}\n");
        }
        self.json["suggestions"] = changes.into();
    }

    /// The object that `theriac prove --json` prints, on one line.
    pub fn to_json(&self) -> String {
        self.json.to_string()
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}
