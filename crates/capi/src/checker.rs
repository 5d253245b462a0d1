//! Verifying a pair of functions.

use crate::arguments::{deliver, string};
use crate::buffer::{TheriacBuffer, theriac_buffer_data};
use crate::error::TheriacError;
use crate::module::{TheriacModule, usable};
use std::ffi::c_char;
use std::time::Duration;
use theriac::host::{Workload, call};
use theriac::{Checker, Verdict};

/// The answer for a pair of functions.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum TheriacVerdict {
    /// Neither proven nor refuted within the limits.
    Unknown = 0,
    /// Proven for all inputs.
    Correct = 1,
    /// Refuted by a counterexample, which was replayed in the interpreter.
    Wrong = 2,
    /// Proven only for the executions that stay within a loop bound.
    Bounded = 3,
    /// A function uses something that the checker does not model.
    Unsupported = 4,
}

impl From<Verdict> for TheriacVerdict {
    fn from(verdict: Verdict) -> TheriacVerdict {
        match verdict {
            Verdict::Correct => TheriacVerdict::Correct,
            Verdict::Wrong => TheriacVerdict::Wrong,
            Verdict::Bounded => TheriacVerdict::Bounded,
            Verdict::Unsupported => TheriacVerdict::Unsupported,
            _ => TheriacVerdict::Unknown,
        }
    }
}

/// A verdict with its grounds.
pub struct TheriacOutcome {
    verdict: TheriacVerdict,
    text: TheriacBuffer,
    json: TheriacBuffer,
}

/// Checks whether the target function refines the source function. They are named without the `@`,
/// and may be in one module. It is an error if one is not defined, or if their signatures differ.
/// A `timeout_ms` of 0 stands for the default of 20 seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_verify(
    source: Option<&TheriacModule>,
    source_function: *const c_char,
    target: Option<&TheriacModule>,
    target_function: *const c_char,
    timeout_ms: u32,
    result: *mut *mut TheriacOutcome,
) -> Option<Box<TheriacError>> {
    let verify = || {
        let source =
            (usable(source, "source")?, unsafe { string(source_function, "source_function") }?);
        let target =
            (usable(target, "target")?, unsafe { string(target_function, "target_function") }?);
        let checker = match timeout_ms {
            0 => Checker::new(),
            _ => Checker::new().timeout(Duration::from_millis(timeout_ms.into())),
        };
        Ok(call(Workload::Checker, || {
            checker.check(source, target).map(|outcome| TheriacOutcome {
                verdict: outcome.verdict.into(),
                text: TheriacBuffer::new(outcome.to_string()),
                json: TheriacBuffer::new(outcome.to_json()),
            })
        })?)
    };
    unsafe { deliver(result, verify) }
}

#[unsafe(no_mangle)]
pub extern "C" fn theriac_outcome_verdict(outcome: Option<&TheriacOutcome>) -> TheriacVerdict {
    outcome.map_or(TheriacVerdict::Unknown, |outcome| outcome.verdict)
}

/// Returns the report that `theriac verify` prints, with any counterexample. It lives as long as
/// the outcome.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_outcome_text(outcome: Option<&TheriacOutcome>) -> *const c_char {
    theriac_buffer_data(outcome.map(|outcome| &outcome.text))
}

/// Returns the object that `theriac verify --json` prints. It lives as long as the outcome.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_outcome_json(outcome: Option<&TheriacOutcome>) -> *const c_char {
    theriac_buffer_data(outcome.map(|outcome| &outcome.json))
}

#[unsafe(no_mangle)]
pub extern "C" fn theriac_outcome_free(outcome: Option<Box<TheriacOutcome>>) {
    drop(outcome);
}
