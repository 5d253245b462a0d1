//! `theriac.Pipeline` and `theriac.Rules`.

use crate::error::call;
use crate::module::Module;
use pyo3::prelude::*;
use theriac::host::Workload;

/// A file of rules, all of them proven. Proving can take seconds; to skip it, pass the `proofs` of
/// an earlier `Rules` of the same text.
#[pyclass(module = "theriac", frozen)]
pub struct Rules(theriac::Rules);

#[pymethods]
impl Rules {
    #[new]
    #[pyo3(signature = (text, name = "<string>", *, proofs = None))]
    fn load(py: Python, text: &str, name: &str, proofs: Option<&str>) -> PyResult<Rules> {
        Ok(Rules(match proofs {
            Some(proofs) => {
                call(py, Workload::Checker, || theriac::Rules::with_proofs(name, text, proofs))?
            }
            None => call(py, Workload::Large, || theriac::Rules::prove(name, text))?,
        }))
    }

    /// One line that says that this text was proven by this version of Theriac.
    #[getter]
    fn proofs(&self) -> String {
        self.0.proofs()
    }
}

/// Passes to run in order, in the syntax of `opt -passes=`. `cpu` and `features` do what `-mcpu`
/// and `-mattr` do. `rules` are tried in order, before the built-in ones.
#[pyclass(module = "theriac", frozen)]
pub struct Pipeline(theriac::Pipeline);

#[pymethods]
impl Pipeline {
    #[new]
    #[pyo3(signature = (passes, *, cpu = None, features = "", rules = Vec::new()))]
    fn parse(
        py: Python,
        passes: &str,
        cpu: Option<&str>,
        features: &str,
        rules: Vec<Py<Rules>>,
    ) -> PyResult<Pipeline> {
        call(py, Workload::Small, || {
            let pipeline = passes.parse::<theriac::Pipeline>()?.with_features(features);
            let pipeline = cpu.into_iter().fold(pipeline, theriac::Pipeline::with_cpu);
            let rules = rules.iter().map(|rules| &rules.get().0);
            Ok(Pipeline(rules.rfold(pipeline, theriac::Pipeline::with_rules)))
        })
    }

    /// Runs the passes on the module, and returns what they printed, which for most is nothing. If
    /// a pass fails, the module can no longer be used.
    fn run(&self, py: Python, module: &Module) -> PyResult<String> {
        module.change(py, |module| self.0.run(module))
    }
}
