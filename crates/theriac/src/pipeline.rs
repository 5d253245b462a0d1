use crate::{Error, Module};
use std::fmt;
use std::str::FromStr;

/// Passes to run in order, parsed from the syntax of `opt -passes=`. One pipeline can run on many
/// modules, from many threads.
///
/// ```
/// let error = "sroa,licm".parse::<theriac::Pipeline>().unwrap_err();
/// assert!(error.to_string().contains("unknown pass name 'licm'"));
/// ```
#[derive(Clone)]
pub struct Pipeline {
    passes: theriac_passes::Pipeline,
    pub(crate) settings: theriac_passes::Settings,
}

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Pipeline, Error> {
        match theriac_passes::Pipeline::parse(text) {
            Ok(passes) => Ok(Pipeline { passes, settings: theriac_passes::Settings::default() }),
            Err(error) => Err(Error::new(&error, Some((1, error.column)))),
        }
    }
}

impl Pipeline {
    /// Runs the passes on every function. Returns what they printed, which for most is nothing.
    ///
    /// It fails if a pass cannot do its work, as the cost model cannot for an unknown CPU. The
    /// module should then be dropped.
    pub fn run(&self, module: &mut Module) -> Result<String, Error> {
        let report = self.passes.run(&mut module.ir, &self.settings);
        report.error.map_or(Ok(report.messages), |cause| Err(Error::new(cause, None)))
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.passes.steps.iter().map(|step| step.pass.name)).finish()
    }
}
