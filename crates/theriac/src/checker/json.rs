//! The report as JSON.

use serde_json::{Value, json};
use theriac_verify::{Report, Side, Verdict};

use super::example::{Example, Execution};
use super::pair::{Pair, name, spelled};

fn function(side: Side) -> String {
    match name(side) {
        [] => spelled(side).split_off(1),
        name => String::from_utf8_lossy(name).into_owned(),
    }
}

pub fn report(pair: &Pair, report: &Report) -> Value {
    json!({
        "function": function(pair.source),
        "target": function(pair.target),
        "verdict": report.verdict.name(),
        "reason": report.reason,
        "seconds": report.time.as_micros() as f64 / 1e6,
        "bound": report.bound.map(|bound| json!({ "source": bound.source, "target": bound.target })),
        "unreached": report.bound.map(|_| json!({ "source": report.unreached[0], "target": report.unreached[1] })),
        "warnings": report.warnings,
        "counterexample": report.counterexample.as_ref().map(|found| example(&Example::new(pair, found))),
    })
}

pub fn difference(difference: &super::Difference) -> Value {
    json!({
        "function": null,
        "global": difference.global,
        "verdict": Verdict::Unsupported.name(),
        "reason": difference.reason,
    })
}

fn example(example: &Example) -> Value {
    let execution = |execution: &Execution| json!({ "value": execution.ending, "path": execution.path, "steps": execution.steps });
    let argument = |(name, value): &(String, String)| {
        let (ty, name) =
            name.split_once(" %").map_or(("", name.clone()), |(ty, name)| (ty, format!("%{name}")));
        json!({ "name": name, "type": ty, "value": value })
    };
    json!({
        "arguments": example.arguments.iter().map(argument).collect::<Vec<_>>(),
        "history": example.history,
        "vscale": example.vscale,
        "rounding": example.rounding,
        "memory": example.objects,
        "source": execution(&example.source),
        "target": execution(&example.target),
        "difference": example.difference,
        "poison_origin": example.poison_origin,
    })
}
