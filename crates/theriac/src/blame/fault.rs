//! Looking into a wrong change: what causes it, and which small pair shows it.

use std::time::Duration;

use theriac_verify::{Options, Report, Side};

use super::Blame;
use super::cause::{self, Cause, Diagnosis};
use super::evidence::{self, Evidence};
use crate::checker::pair::spelled;

/// A change that is wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// The function as the IR spells it, such as `@f`.
    pub function: String,
    /// The pass that made the change.
    pub pass: String,
    /// The kind of mismatch.
    pub reason: String,
    /// Faults with one pass and one cause are taken for one bug.
    pub cause: Cause,
    /// A pair that shows it. Of the faults with one pass and one known cause, only the first is
    /// sure to be reduced. It is `None` if the two functions are not wrong in one module.
    pub evidence: Option<Evidence>,
}

/// `None` if a function pass may rightly have relied on what other functions do.
pub(super) fn investigate(
    blame: &Blame,
    pass: &str,
    sides: [Side; 2],
    report: Report,
    is_module_pass: bool,
) -> Option<Fault> {
    // The search for another counterexample must not be more hurried than the first one was.
    let usual = blame.average.map_or(blame.checker.options.timeout, |_| Duration::ZERO);
    let timeout = usual.max(4 * report.time + Duration::from_millis(500));
    let options = Options { timeout, across_functions: false, ..blame.checker.options.clone() };
    let (function, reason) = (spelled(sides[0]), report.reason.clone());
    let fault = |reason, cause, evidence| {
        Some(Fault { function, pass: pass.into(), reason, cause, evidence })
    };
    if is_module_pass {
        let small = evidence::reduce(blame, pass, sides, &options);
        let cause = Cause::by_shape(small.as_ref().map_or(sides, |small| small.pair.sides()));
        return fault(reason, cause, small.map(|small| small.evidence));
    }
    let rest = match cause::diagnose(sides, &options) {
        Diagnosis::Other(rest) => rest,
        Diagnosis::Known(cause) => {
            let mut explained = blame.explained.lock().expect("inserting does not panic");
            let is_first = explained.insert((pass.into(), cause.clone()));
            drop(explained);
            let small = is_first.then(|| evidence::reduce(blame, pass, sides, &options)).flatten();
            let evidence = small.map(|small| small.evidence);
            return fault(reason, cause, evidence.or_else(|| evidence::whole(sides, report)));
        }
    };
    let sides = rest.sides(sides);
    let small = evidence::reduce(blame, pass, sides, &rest.options);
    let is_reproduced = small.as_ref().is_some_and(|small| small.evidence.passes.is_some());
    if !is_reproduced && sees_other_functions(sides[0]) {
        return None;
    }
    let cause = Cause::by_shape(small.as_ref().map_or(sides, |small| small.pair.sides()));
    fault(rest.reason.clone().unwrap_or(reason), cause, small.map(|small| small.evidence))
}

/// Whether a pass may know more of what the function uses than its declarations say.
fn sees_other_functions(Side { module, function }: Side) -> bool {
    let operands = function.all_insts().flat_map(|inst| function.operands(inst)).copied();
    let used = module.context.globals_in(operands.filter(|operand| operand.is_constant()));
    let mut others = used.into_iter().filter(|&id| id != function.id());
    others.any(|id| module.body(id).is_some() || module.context.global(id).linkage.is_local())
}
