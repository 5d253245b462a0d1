//! The native part of the Python package. It only converts between Python and the `theriac` crate,
//! and never holds the interpreter's lock while that works.

#[cfg(panic = "abort")]
compile_error!("a panic would end the interpreter: build with `--profile library`");

mod checker;
mod error;
mod module;
mod pipeline;

use pyo3::prelude::*;

#[pymodule]
fn _native(package: &Bound<PyModule>) -> PyResult<()> {
    package.add("__version__", env!("CARGO_PKG_VERSION"))?;
    package.add("Error", error::class(package.py())?)?;
    package.add_class::<module::Module>()?;
    package.add_class::<pipeline::Pipeline>()?;
    package.add_class::<pipeline::Rules>()?;
    package.add_class::<checker::Outcome>()?;
    package.add_function(wrap_pyfunction!(checker::verify, package)?)
}
