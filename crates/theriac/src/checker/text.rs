//! The report as text. The lines that scripts look for are alive-tv's.

use std::fmt::Write;

use theriac_verify::{Report, Verdict};

use super::example::{Example, Execution};
use super::pair::Pair;

/// `subject` is what is or is not correct: "Transformation".
pub fn report(pair: &Pair, report: &Report, subject: &str) -> String {
    let warnings: String =
        report.warnings.iter().map(|warning| format!("WARNING: {warning}\n")).collect();
    let reason = &report.reason;
    let verdict = match report.verdict {
        Verdict::Correct if report.is_identical => {
            format!("{subject} seems to be correct! (syntactically equal)\n")
        }
        Verdict::Correct if report.is_proven_in_callers => {
            format!("{subject} seems to be correct! (for the calls that its module makes)\n")
        }
        Verdict::Correct if report.loops_are_covered => {
            format!("{subject} seems to be correct! (the loop bound covers every execution)\n")
        }
        Verdict::Correct => format!("{subject} seems to be correct!\n"),
        Verdict::Bounded if report.bound.is_some_and(|bound| bound.is_given) => {
            format!("{subject} seems to be correct! (bounded: proven {reason})\n")
        }
        Verdict::Bounded => format!(
            "ERROR: Couldn't prove the correctness of the transformation: bounded: proven {reason}\n"
        ),
        Verdict::Wrong => format!("{subject} doesn't verify!\n\nERROR: {reason}\n"),
        Verdict::Unknown => {
            format!("ERROR: Couldn't prove the correctness of the transformation: {reason}\n")
        }
        Verdict::Unsupported => format!("ERROR: Unsupported: {reason}\n"),
    };
    let shown = report.counterexample.as_ref().map(|found| example(&Example::new(pair, found)));
    format!("{warnings}{verdict}{}\n", shown.unwrap_or_default())
}

fn example(example: &Example) -> String {
    let mut out = String::from("\nExample:\n");
    let inputs = example.arguments.iter().map(|(name, value)| format!("{name} = {value}"));
    let scale = example.vscale.map(|vscale| format!("vscale = {vscale}"));
    let history = example.history.iter().map(|call| format!("after {call}"));
    let rounding = example.rounding.map(|mode| format!("rounding mode = {mode}"));
    let machine = scale.into_iter().chain(rounding);
    for line in history.chain(inputs).chain(machine).chain(example.objects.iter().cloned()) {
        let _ = writeln!(out, "{line}");
    }
    let sides: [(&str, &Execution); 2] = [("Source", &example.source), ("Target", &example.target)];
    for (title, execution) in sides {
        let _ = writeln!(out, "\n{title}:");
        for line in &execution.steps {
            let _ = writeln!(out, "{line}");
        }
    }
    out.push('\n');
    for (title, execution) in sides {
        let _ = writeln!(out, "{title} value: {}", execution.ending);
    }
    let _ = writeln!(out, "Difference: {}", example.difference);
    if let Some(origin) = &example.poison_origin {
        let _ = writeln!(out, "The poison comes from {origin}");
    }
    out
}
