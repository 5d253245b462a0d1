//! `theriac.verify` and `theriac.Outcome`.

use crate::error::call;
use crate::module::Module;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::time::Duration;
use theriac::host::Workload;
use theriac::{Checker, Verdict};

/// A deadline much further off would overflow the clock.
const LONGEST_TIMEOUT: f64 = u32::MAX as f64;

/// A verdict with its grounds. It is true only if the verdict is "correct". `str()` gives the
/// report that `theriac verify` prints.
#[pyclass(module = "theriac", frozen)]
pub struct Outcome(theriac::Outcome);

#[pymethods]
impl Outcome {
    /// One of "correct", "wrong", "bounded", "unknown" and "unsupported".
    #[getter]
    fn verdict(&self) -> &str {
        self.0.verdict.name()
    }

    /// The kind of mismatch, the loop bound, the limit that was reached, or what is unsupported.
    #[getter]
    fn reason(&self) -> &str {
        &self.0.reason
    }

    /// For "wrong": the counterexample's arguments, each like "i8 -1".
    #[getter]
    fn arguments(&self) -> Vec<String> {
        self.0.arguments.clone()
    }

    /// Returns the object that `theriac verify --json` prints.
    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn __bool__(&self) -> bool {
        self.0.verdict == Verdict::Correct
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<theriac.Outcome: {}>", self.verdict())
    }
}

/// Checks whether the target function refines the source function. They are named without the `@`,
/// and may be in one module. `timeout` is in seconds, and 20 by default.
#[pyfunction]
#[pyo3(signature = (source, source_function, target, target_function, *, timeout = None))]
pub fn verify(
    py: Python,
    source: &Module,
    source_function: &str,
    target: &Module,
    target_function: &str,
    timeout: Option<f64>,
) -> PyResult<Outcome> {
    let checker = match timeout {
        None => Checker::new(),
        Some(seconds) if seconds > 0.0 => {
            Checker::new().timeout(Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT)))
        }
        Some(_) => return Err(PyValueError::new_err("the timeout must be a positive number")),
    };
    let (source, target) = (source.snapshot(py)?, target.snapshot(py)?);
    call(py, Workload::Checker, || {
        checker.check((&source, source_function), (&target, target_function)).map(Outcome)
    })
}
