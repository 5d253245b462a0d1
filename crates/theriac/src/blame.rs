//! Checking each change that the passes of LLVM's `opt` make to a file.
//!
//! ```no_run
//! use theriac::blame::{Blame, Opt};
//! use theriac::{Checker, Verdict};
//!
//! let blame = Blame::new(Opt::new("opt-22"), "default<O2>", Checker::new())?;
//! let (findings, _trouble) = blame.run(&std::fs::read("input.ll")?);
//! for finding in findings.iter().filter(|finding| finding.verdict == Some(Verdict::Wrong)) {
//!     println!("{} breaks {}", finding.pass, finding.function);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod cause;
mod dumps;
mod evidence;
mod fault;
mod finding;
mod log;
mod opt;
mod passes;
mod plan;
mod run;
mod slice;
mod stretches;

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use theriac_verify::Side;

use crate::changes::{Budget, Change, ChangeChecker};
use crate::checker::pair::spelled;
use crate::{Checker, Error, Summary};
pub use baseline::Baseline;
pub use cause::Cause;
use dumps::read_module;
pub use evidence::Evidence;
pub use fault::Fault;
pub use finding::Finding;
pub use opt::{Opt, Trouble};
use passes::Pipeline;
use run::Run;

/// Runs one of opt's pipelines, and checks each change that each of its passes makes.
#[derive(Clone, Debug)]
pub struct Blame {
    opt: Opt,
    pipeline: Pipeline,
    checker: Checker,
    average: Option<Duration>,
    reduce_time: Duration,
    slice_above: usize,
    stop: Arc<AtomicBool>,
    /// The passes and causes that have a reduced pair already. Clones share them.
    explained: Arc<Mutex<HashSet<(String, Cause)>>>,
}

/// Is told how a run goes, from any thread.
pub trait Observer: Sync {
    /// This many more steps will be checked. A step is a run of a pass that has changed something,
    /// or in a large module, a stretch of the pipeline.
    fn will_check(&self, _steps: usize) {}

    /// One of those is checked.
    fn has_checked(&self) {}

    /// A change is wrong.
    fn found(&self, _: &Fault) {}
}

impl Observer for () {}

/// What a pipeline does to one file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Examination {
    /// One for each function of the input, and then for each that a pass made and changed.
    pub findings: Vec<Finding>,
    /// What passes did outside the bodies, if anything. Its `function` is empty.
    pub outside: Option<Finding>,
    /// The counts of all changes.
    pub summary: Summary,
    /// Why the pipeline could not be followed to its end.
    pub trouble: Option<Trouble>,
}

impl From<Trouble> for Examination {
    fn from(trouble: Trouble) -> Examination {
        Examination { trouble: Some(trouble), ..Examination::default() }
    }
}

/// A change, with its fault if it is wrong.
type Checked = (Change, Option<Fault>);

impl Blame {
    /// The time for a change, on average, that `theriac blame` takes by default.
    pub const USUAL_AVERAGE: Duration = Budget::USUAL_AVERAGE;

    /// It is an error if opt cannot be run, or if it refuses the pipeline or its flags.
    pub fn new(opt: Opt, pipeline: &str, checker: Checker) -> Result<Blame, Error> {
        let pipeline = Pipeline::new(&opt, pipeline)?;
        let (reduce_time, average, (stop, explained)) =
            (Duration::from_secs(2), None, Default::default());
        let slice_above = 1 << 20;
        Ok(Blame { opt, pipeline, checker, average, reduce_time, slice_above, stop, explained })
    }

    /// Follows the passes on slices of a module whose text has more bytes than this. Otherwise each
    /// change takes a time that grows with the whole module. The default is 1 MiB.
    pub fn slice_above(mut self, bytes: usize) -> Blame {
        self.slice_above = bytes;
        self
    }

    /// Spends this long on reducing each wrong change. The default is two seconds.
    pub fn reduce_timeout(mut self, limit: Duration) -> Blame {
        self.reduce_time = limit;
        self
    }

    /// Spends about this long on a change on average. A hard change gets some of what easy ones
    /// have saved, up to the checker's timeout. By default each change may take that timeout.
    pub fn average_time(mut self, average: Duration) -> Blame {
        self.average = Some(average);
        self
    }

    /// Ends each run early once `flag` is set, with what it has found by then.
    pub fn stop_on(mut self, flag: Arc<AtomicBool>) -> Blame {
        self.stop = flag;
        self
    }

    /// Gives a finding for each function of `input`, which is IR as text or bitcode. If the
    /// pipeline could not be followed to its end, it also says why.
    pub fn run(&self, input: &[u8]) -> (Vec<Finding>, Option<Trouble>) {
        let examination = self.examine(input, &());
        (examination.findings, examination.trouble)
    }

    /// As [`Blame::run`], with counts of the changes, and with news of each as it is checked.
    pub fn examine(&self, input: &[u8], observer: &dyn Observer) -> Examination {
        self.try_to_examine(input, observer).unwrap_or_else(Examination::from)
    }

    fn try_to_examine(
        &self,
        input: &[u8],
        observer: &dyn Observer,
    ) -> Result<Examination, Trouble> {
        // opt's own reading of the input is where the pipeline starts.
        let text = self.text_after(&["-S"], input)?;
        let module = Arc::new(read_module(&text)?);
        let side = |function| Side { module: &module, function };
        let functions = module.functions.iter().map(side).map(spelled).collect();
        let budget = Budget::new(self.average, Duration::MAX, self.stop.clone());
        let checker = ChangeChecker { options: self.checker.options.clone(), budget };
        let run = Run { blame: self, checker, observer };
        let is_sliced = text.len() > self.slice_above && self.pipeline.can_be_planned();
        let sliced = is_sliced.then(|| run.follow_in_slices(input, module.clone())).flatten();
        let followed = sliced.unwrap_or_else(|| run.follow(input, module));
        Ok(finding::collect(functions, followed.checked, followed.trouble))
    }

    fn text_after(&self, flags: &[&str], input: &[u8]) -> Result<Vec<u8>, Trouble> {
        self.opt.start(flags, input, &self.stop)?.finish()
    }
}
