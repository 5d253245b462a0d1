//! The lines of `blame --json`.

use serde_json::{Map, Value, json};
use theriac::Verdict;
use theriac::blame::{Cause, Examination, Fault, Finding};

use super::report::{FileReporter, verdict_of};

fn fault(file: &FileReporter, fault: &Fault) -> Value {
    json!({
        "pass": fault.pass,
        "reason": fault.reason,
        "cause": fault.cause.to_string(),
        "known": matches!(fault.cause, Cause::Known(_)),
        "accepted": file.is_accepted(fault),
        "module": fault.evidence.as_ref().map(|evidence| &evidence.module),
        "counterexample": fault.evidence.as_ref().map(|evidence| {
            let outcome = evidence.outcome.to_json().parse::<Value>();
            outcome.expect("it is JSON")["counterexample"].take()
        }),
        "command": file.command(fault),
        "saved": file.saved(fault).map(|path| path.display().to_string()),
    })
}

fn finding(file: &FileReporter, finding: &Finding) -> Value {
    let Finding { function, verdict, pass, reason, not_checked, changes, faults, .. } = finding;
    let changes: Map<_, _> =
        changes.named().map(|(name, count)| (name.into(), count.into())).collect();
    let mut object = json!({
        "file": file.name,
        "function": function.strip_prefix('@'),
        "verdict": verdict.map_or("unchanged", Verdict::name),
        "pass": Some(pass).filter(|pass| !pass.is_empty() && *verdict != Some(Verdict::Correct)),
        "reason": reason,
        "not_checked": not_checked,
        "changes": changes,
    });
    let faults: Vec<Value> = faults.iter().map(|found| fault(file, found)).collect();
    if let Some(first) = faults.first() {
        for key in ["module", "counterexample", "command", "saved"] {
            object[key] = first[key].clone();
        }
        object["faults"] = faults.into();
    }
    object
}

pub fn lines(file: &FileReporter, examination: &Examination) -> String {
    let findings = examination.findings.iter().chain(&examination.outside);
    let trouble = examination.trouble.iter().map(verdict_of).map(|(verdict, reason)| {
        json!({"file": file.name, "function": null, "verdict": verdict, "reason": reason})
    });
    findings
        .map(|found| finding(file, found))
        .chain(trouble)
        .map(|line| format!("{line}\n"))
        .collect()
}
