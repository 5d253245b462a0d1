//! `theriac.Module`.

use crate::error::{Error, call};
use pyo3::exceptions::{PyTypeError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBytes, PyString};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use theriac::host::Workload;

/// `None` once a pipeline has failed halfway through the module.
type Slot = Option<Arc<theriac::Module>>;

/// A well-formed LLVM module, read from text or bitcode. `str()` gives its text.
#[pyclass(module = "theriac", frozen)]
pub struct Module(
    // A reader takes its own reference and lets go of the lock, so no call holds two locks.
    Mutex<Slot>,
);

fn spoiled() -> PyErr {
    Error::new_err("a pipeline failed on this module, which can no longer be used")
}

impl Module {
    fn new(module: Arc<theriac::Module>) -> Module {
        Module(Mutex::new(Some(module)))
    }

    fn lock(&self, py: Python) -> MutexGuard<'_, Slot> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// The module as it is now. A later change does not affect it.
    pub fn snapshot(&self, py: Python) -> PyResult<Arc<theriac::Module>> {
        self.lock(py).clone().ok_or_else(spoiled)
    }

    /// Changes the module, and spoils it if that fails.
    pub fn change<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut theriac::Module) -> Result<T, theriac::Error> + Send,
    ) -> PyResult<T> {
        let mut slot = self.lock(py);
        let mut module = slot.take().ok_or_else(spoiled)?;
        let result = call(py, Workload::of_module(&module), || work(Arc::make_mut(&mut module)))?;
        *slot = Some(module);
        Ok(result)
    }
}

#[pymethods]
impl Module {
    #[new]
    #[pyo3(signature = (source, name = "<string>"))]
    fn parse(py: Python, source: &Bound<PyAny>, name: &str) -> PyResult<Module> {
        let input = match (source.cast::<PyString>(), source.cast::<PyBytes>()) {
            (Ok(text), _) => text.to_str()?.as_bytes(),
            (_, Ok(bytes)) => bytes.as_bytes(),
            _ => {
                let found = source.get_type().name()?;
                return Err(PyTypeError::new_err(format!("expected str or bytes, not {found}")));
            }
        };
        let module = call(py, Workload::of_input(input), || theriac::Module::parse(name, input))?;
        for warning in module.warnings() {
            py.import("warnings")?
                .call_method1("warn", (warning, py.get_type::<PyUserWarning>()))?;
        }
        Ok(Module::new(module.into()))
    }

    /// The names of the functions that have bodies, without the `@`.
    #[getter]
    fn function_names(&self, py: Python) -> PyResult<Vec<String>> {
        Ok(self.snapshot(py)?.function_names().collect())
    }

    /// Returns a module that changes independently of this one.
    fn copy(&self, py: Python) -> PyResult<Module> {
        self.snapshot(py).map(Module::new)
    }

    /// Returns the module as LLVM 22's bitcode.
    fn to_bitcode<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let (module, mut bitcode) = (self.snapshot(py)?, Vec::new());
        call(py, Workload::of_module(&module), || Ok(module.write_bitcode_to(&mut bitcode)))?
            .map_err(|error| Error::new_err(error.to_string()))?;
        Ok(PyBytes::new(py, &bitcode))
    }

    fn __str__(&self, py: Python) -> PyResult<String> {
        let module = self.snapshot(py)?;
        call(py, Workload::of_module(&module), || Ok(module.to_string()))
    }
}
