//! What `theriac prove` prints.

use std::time::Duration;

use serde_json::json;
use theriac_rules::Rule;
use theriac_verify::prove::{Fingerprint, Report, Verdict, is_integer_rule};

pub struct Outcome<'a> {
    pub family: &'a [Rule],
    pub key: Fingerprint,
    pub report: Report,
    pub is_reused: bool,
    pub time: Duration,
}

/// Whether a proof is missing at a width that counts; wider ones are proven only where cheap.
pub fn has_gaps(report: &Report) -> bool {
    report.widths_tested.iter().any(|&width| width <= 64)
}

/// A user's rule does not fire where its proof is missing, so there any width counts.
pub fn is_worth_retrying(report: &Report) -> bool {
    has_gaps(report) || !report.types.is_empty() && !report.widths_tested.is_empty()
}

impl Outcome<'_> {
    pub fn json(&self) -> String {
        let (rule, report) = (&self.family[0], &self.report);
        let mut object = json!({
            "rule": rule.name,
            "verdict": report.verdict.name(),
            "widths_proven": report.widths_proven,
            "widths_tested": report.widths_tested,
            "licence": report.licence_names(),
            "integer": is_integer_rule(self.family),
            "file": rule.file,
            "line": rule.line,
            "reused": self.is_reused,
            "seconds": (self.time.as_secs_f64() * 1e3).round() / 1e3,
        });
        match &report.verdict {
            Verdict::Refuted(example) => {
                object["member"] = example.member.as_str().into();
                object["pair"] = example.pair.as_str().into();
            }
            Verdict::Unknown(reason) => object["reason"] = reason.as_str().into(),
            Verdict::Proven | Verdict::Vacuous => {}
        }
        format!("{object}\n")
    }
}

pub fn text(outcomes: &[Outcome], verbose: bool, max_width: u32) -> String {
    let is_proven = |outcome: &Outcome| outcome.report.verdict == Verdict::Proven;
    let is_listed = |o: &&Outcome| verbose || !is_proven(o) || has_gaps(&o.report) && !o.is_reused;
    let mut text: String =
        outcomes.iter().filter(is_listed).map(|o| o.report.describe(&o.family[0])).collect();
    let count = |test: &dyn Fn(&Outcome) -> bool| outcomes.iter().filter(|o| test(o)).count();
    text += "Summary:\n";
    for verdict in ["proven", "refuted", "vacuous", "unknown"] {
        text += &format!("  {} {verdict}\n", count(&|o| o.report.verdict.name() == verdict));
    }
    for (number, what) in [
        (count(&|o| o.is_reused), "and unchanged since an earlier proof"),
        (count(&|o| is_proven(o) && has_gaps(&o.report)), "but only tested at some width up to 64"),
        (
            count(&|o| is_proven(o) && !o.report.licence.is_empty()),
            "but for real numbers only, by fast-math licence",
        ),
    ] {
        if number > 0 {
            text += &format!("Proven, {what}: {number}\n");
        }
    }
    let integer = outcomes.iter().filter(|o| is_integer_rule(o.family));
    let covers: Vec<_> = integer.map(|o| o.report.covers_machine_words()).collect();
    let count = |answer| covers.iter().filter(|&&found| found == answer).count();
    let (proven, short, others) = (count(Some(true)), count(Some(false)), count(None));
    if proven + short > 0 && max_width >= 64 {
        let total = proven + short;
        let permille = proven * 1000 / total;
        text += &format!(
            "Integer rules proven at both i32 and i64: {proven} of {total} ({}.{}%)\n",
            permille / 10,
            permille % 10
        );
        if others > 0 {
            text += &format!("Integer rules for other widths only, such as i1: {others}\n");
        }
    }
    text
}
