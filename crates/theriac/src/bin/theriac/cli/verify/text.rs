//! The report as text. The lines that scripts look for are alive-tv's.

use std::fmt::Write;

use theriac_text::function_to_string;
use theriac_verify::{OutsideDifference, Report, Verdict};

use super::example::{Example, Execution};
use super::pairs::{Pair, spelled};

const RULE: &str = "\n----------------------------------------\n";

pub fn heading(pair: &Pair) -> String {
    format!("{RULE}{} => {}\n", spelled(pair.source), spelled(pair.target))
}

pub fn functions(pair: &Pair) -> String {
    let [source, target] = [pair.source, pair.target].map(|side| function_to_string(side.view()));
    format!("{RULE}{}=>\n{}", source.trim_start(), target.trim_start())
}

/// `subject` is what is or is not correct: "Transformation".
pub fn report(pair: &Pair, report: &Report, subject: &str) -> String {
    let warnings: String =
        report.warnings.iter().map(|warning| format!("WARNING: {warning}\n")).collect();
    let reason = &report.reason;
    let verdict = match report.verdict {
        Verdict::Correct if report.is_identical => {
            format!("{subject} seems to be correct! (syntactically equal)\n")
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

pub fn outside_difference(difference: &OutsideDifference) -> String {
    let subject = difference.global.as_ref().map_or("the module".into(), |name| format!("@{name}"));
    format!("{RULE}ERROR: Unsupported: {subject} differs: {}\n\n", difference.reason)
}

pub fn example(example: &Example) -> String {
    let mut out = String::from("\nExample:\n");
    let inputs = example.arguments.iter().map(|(name, value)| format!("{name} = {value}"));
    let scale = example.vscale.map(|vscale| format!("vscale = {vscale}"));
    for line in inputs.chain(scale).chain(example.objects.iter().cloned()) {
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

pub fn summary(verdicts: &[Verdict]) -> String {
    let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
    let bounded = match count(Verdict::Bounded) {
        0 => String::new(),
        some => format!(" ({some} only within a loop bound)"),
    };
    format!(
        "Summary:\n  {} correct transformations{bounded}\n  {} incorrect transformations\n  \
         {} failed-to-prove transformations\n  {} unsupported transformations\n",
        count(Verdict::Correct) + count(Verdict::Bounded),
        count(Verdict::Wrong),
        count(Verdict::Unknown),
        count(Verdict::Unsupported),
    )
}
