//! `theriac.Error`, and the calls that raise it.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyType;
use theriac::host::{self, Workload};

pyo3::create_exception!(
    theriac,
    Error,
    PyException,
    "Why IR, a pipeline or a rule was refused. `line` and `column` count from 1, or are None."
);

pub fn class(py: Python<'_>) -> PyResult<Bound<'_, PyType>> {
    let class = py.get_type::<Error>();
    class.setattr("line", py.None())?;
    class.setattr("column", py.None())?;
    Ok(class)
}

pub fn exception(py: Python, error: theriac::Error) -> PyErr {
    let exception = Error::new_err(error.to_string());
    let (line, column) = error.position().unzip();
    let value = exception.value(py);
    let located = value.setattr("line", line).and_then(|()| value.setattr("column", column));
    located.err().unwrap_or(exception)
}

/// Runs `work` while other Python threads go on.
pub fn call<T: Send>(
    py: Python,
    workload: Workload,
    work: impl FnOnce() -> Result<T, theriac::Error> + Send,
) -> PyResult<T> {
    py.detach(|| host::call(workload, work)).map_err(|error| exception(py, error))
}
