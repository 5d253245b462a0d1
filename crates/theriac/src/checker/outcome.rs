//! What the checker answers.

use std::fmt;
use std::time::Duration;

use theriac_verify::{Counterexample, Report, Side};

use super::{Pair, json, text};

/// The answer for one pair of functions. They are ordered with the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// Refuted by a counterexample, which was replayed in the interpreter.
    Wrong,
    /// Neither proven nor refuted within the limits.
    Unknown,
    /// A function uses something that the checker does not model.
    Unsupported,
    /// Proven only for the executions that stay within a loop bound.
    Bounded,
    /// Proven for all inputs.
    Correct,
}

impl Verdict {
    pub(crate) fn of(verdict: theriac_verify::Verdict) -> Verdict {
        match verdict {
            theriac_verify::Verdict::Wrong => Verdict::Wrong,
            theriac_verify::Verdict::Unknown => Verdict::Unknown,
            theriac_verify::Verdict::Unsupported => Verdict::Unsupported,
            theriac_verify::Verdict::Bounded => Verdict::Bounded,
            theriac_verify::Verdict::Correct => Verdict::Correct,
        }
    }

    /// As reports spell it, such as `wrong`.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Wrong => "wrong",
            Verdict::Unknown => "unknown",
            Verdict::Unsupported => "unsupported",
            Verdict::Bounded => "bounded",
            Verdict::Correct => "correct",
        }
    }
}

/// A [`Verdict`] with its grounds. It displays as `theriac verify` prints it. The texts are for
/// people, and their wording may change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// The kind of mismatch, the loop bound, the limit that was reached, or what is unsupported.
    pub reason: String,
    /// For [`Verdict::Wrong`]: the counterexample's arguments, each like `i8 -1`.
    pub arguments: Vec<String>,
    /// For [`Verdict::Wrong`]: how the two functions differ on them.
    pub difference: Option<String>,
    /// Such as that the source is always undefined, so that any target refines it.
    pub warnings: Vec<String>,
    /// Under [`keep_queries`](super::Checker::keep_queries): each question to the solver in
    /// SMT-LIB, with its answer as the status.
    pub queries: Vec<String>,
    /// After [`explore`](super::Checker::explore): proven variants of the pair, the best first,
    /// each as the text of a module.
    pub suggestions: Vec<String>,
    /// After [`explore`](super::Checker::explore): the verdict at each width that applies.
    pub widths: Vec<(u32, Verdict)>,
    pub(super) time: Duration,
    pub(super) text: String,
    pub(super) json: serde_json::Value,
}

fn arguments(source: Side, example: &Counterexample) -> Vec<String> {
    let view = source.view();
    let type_name = |ty| theriac_text::type_to_string(view.cx, ty);
    let address =
        |pointer: theriac_interp::Pointer| format!("inttoptr (i64 {} to ptr)", pointer.address);
    let show = |(argument, value)| {
        let ty = view.ty(argument);
        let value = theriac_interp::show_constant(view.cx, value, ty, &type_name, &address);
        format!("{} {value}", type_name(ty))
    };
    view.arguments().zip(&example.arguments).map(show).collect()
}

impl Outcome {
    pub(crate) fn new(pair: Pair, report: Report, is_reverse: bool) -> Outcome {
        let subject = if is_reverse { "Reverse transformation" } else { "Transformation" };
        let (text, mut json) =
            (text::report(&pair, &report, subject), json::report(&pair, &report));
        if is_reverse {
            json["reverse"] = true.into();
        }
        let example = report.counterexample;
        Outcome {
            verdict: Verdict::of(report.verdict),
            reason: report.reason,
            arguments: example.as_ref().map_or(Vec::new(), |found| arguments(pair.source, found)),
            difference: example.map(|found| found.difference),
            warnings: report.warnings,
            queries: report.queries,
            suggestions: Vec::new(),
            widths: Vec::new(),
            time: report.time,
            text,
            json,
        }
    }

    /// The object that `theriac verify --json` prints, on one line.
    pub fn to_json(&self) -> String {
        self.json.to_string()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// Something outside the bodies in which two modules differ. It displays as a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The name of a global, or `None` for the module as a whole.
    pub global: Option<String>,
    /// What the target changes, for people.
    pub reason: String,
}

impl Difference {
    /// The object that `theriac verify --json` prints, on one line.
    pub fn to_json(&self) -> String {
        json::difference(self).to_string()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.global {
            Some(name) => write!(out, "@{name} differs: {}", self.reason),
            None => write!(out, "the module differs: {}", self.reason),
        }
    }
}
