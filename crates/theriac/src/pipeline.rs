//! [`Pipeline`]: the library's face of the pass manager.

mod diagnostics;
mod log;
mod report;
mod streaming;
mod target;
mod tuning;
#[cfg(feature = "verify")]
mod validation;

pub use diagnostics::{ChangeStyle, Checks, Diagnostics};
pub use report::{Report, Statistic};
pub use streaming::Optimized;
#[cfg(feature = "verify")]
pub use validation::{Explanation, Finding, Validation, Validator};

use crate::{Error, Module};
use log::{Bisect, Log, PrintChanged, Sink};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use target::Target;
use theriac_passes::{Hook, PassManager, Settings};

/// Passes to run in order, parsed from the syntax of `opt -passes=`. One pipeline can run on many
/// modules, from many threads.
///
/// ```
/// let error = "sroa,sink".parse::<theriac::Pipeline>().unwrap_err();
/// assert!(error.to_string().contains("unknown pass name 'sink'"));
/// ```
#[doc(alias = "PassBuilder", alias = "PassManager")]
#[derive(Clone)]
pub struct Pipeline {
    passes: theriac_passes::Pipeline,
    pub(crate) settings: Settings,
    target: Target,
    strips_debug_info: bool,
    diagnostics: Diagnostics,
    sink: Option<Sink>,
}

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Pipeline, Error> {
        let passes = theriac_passes::Pipeline::parse(text)
            .map_err(|error| Error::new(&error, Some((1, error.column))))?;
        let (settings, target, strips_debug_info, diagnostics, sink) = Default::default();
        Ok(Pipeline { passes, settings, target, strips_debug_info, diagnostics, sink })
    }
}

impl Pipeline {
    /// Whether each pass sees one function at a time.
    pub fn has_only_function_passes(&self) -> bool {
        self.passes.function_steps().is_some()
    }

    /// As `-mcpu`: before the passes run, each function that has no `target-cpu` gets this one.
    ///
    /// ```
    /// # use theriac::{Module, Pipeline};
    /// let mut module = Module::parse("f.ll", "define void @f() {\n  ret void\n}")?;
    /// let pipeline: Pipeline = "instcombine".parse()?;
    /// pipeline.with_cpu("znver4").with_features("-avx512f").run(&mut module)?;
    /// assert!(module.to_string().contains(r#""target-cpu"="znver4" "target-features"="-avx512f""#));
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn with_cpu(mut self, cpu: &str) -> Pipeline {
        self.target.cpu = Some(cpu.to_owned());
        self
    }

    /// As `-mattr`: before the passes run, a list such as `+popcnt,-avx` is added to the
    /// `target-features` of each function.
    pub fn with_features(mut self, features: &str) -> Pipeline {
        self.target.features = features.to_owned();
        self
    }

    /// Chooses what a run checks, counts and logs.
    pub fn with_diagnostics(mut self, diagnostics: Diagnostics) -> Pipeline {
        self.diagnostics = diagnostics;
        self
    }

    /// Gives a run's messages to `sink`, even if the run then fails, instead of returning them.
    pub fn with_log(mut self, sink: impl Fn(&str) + Send + Sync + 'static) -> Pipeline {
        self.sink = Some(Arc::new(sink));
        self
    }

    /// Runs the passes. Returns what they printed, which for most is nothing.
    ///
    /// It fails if a pass cannot do its work, as the cost model cannot for an unknown CPU. The
    /// module should then be dropped.
    pub fn run(&self, module: &mut Module) -> Result<String, Error> {
        self.run_with_report(module).map(|report| report.messages)
    }

    /// As [`Pipeline::run`], but it also returns the statistics and times that the
    /// [`Diagnostics`] ask for.
    pub fn run_with_report(&self, module: &mut Module) -> Result<Report, Error> {
        self.run_logged(&mut module.ir, None, Log::new(self.sink.as_ref()))
    }

    /// Runs the passes on the function with this name, without the `@`, and changes no other. It is
    /// an error if the pipeline has a pass that works across functions.
    ///
    /// ```
    /// # use theriac::{Module, Pipeline};
    /// let body = "(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n";
    /// let mut module = Module::parse("f.ll", format!("define i8 @hot{body}define i8 @cold{body}"))?;
    /// "instcombine".parse::<Pipeline>()?.run_on_function(&mut module, "hot")?;
    /// let text = module.to_string();
    /// assert!(text.contains("shl i8") && text.contains("mul i8"));
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn run_on_function(&self, module: &mut Module, name: &str) -> Result<Report, Error> {
        let (module, log) = (&mut module.ir, Log::new(self.sink.as_ref()));
        let steps = self.passes.function_steps().ok_or_else(|| {
            Error::new("the pipeline has a pass that needs more than one function", None)
        })?;
        let id = module.context.global_named(name.as_bytes());
        let index = id.and_then(|id| module.functions.binary_search_by_key(&id, |f| f.id()).ok());
        let (id, index) = id.zip(index).ok_or_else(|| {
            Error::new(
                format_args!("'{}' does not define @{name}", module.context.identifier),
                None,
            )
        })?;
        self.target.apply(&mut module.context, [id]);
        self.manage(module, None, log, |manager, module| {
            manager.run_on_functions(steps, module, |all| &mut all[index..=index])
        })
    }

    fn run_logged(
        &self,
        module: &mut theriac_ir::Module,
        extra_hook: Option<&dyn Hook>,
        log: Log,
    ) -> Result<Report, Error> {
        if self.strips_debug_info {
            theriac_ir::upgrade::strip_debug_info(module);
        }
        let all = module.context.global_ids();
        self.target.apply(&mut module.context, all);
        self.manage(module, extra_hook, log, |manager, module| manager.run(&self.passes, module))
    }

    /// Sets up a pass manager with the hooks that the diagnostics ask for, and lets `run` use it.
    fn manage(
        &self,
        module: &mut theriac_ir::Module,
        extra_hook: Option<&dyn Hook>,
        log: Log,
        run: impl FnOnce(&PassManager, &mut theriac_ir::Module) -> theriac_passes::Report,
    ) -> Result<Report, Error> {
        let settings = self.diagnostics.applied_to(&self.settings)?;
        let bisect = self.diagnostics.bisect_limit.map(|limit| Bisect::new(limit, &log));
        let changes =
            self.diagnostics.print_changed.map(|style| PrintChanged::start(style, module, &log));
        let mut manager = PassManager::new(&settings);
        let logging =
            [bisect.as_ref().map(|hook| hook as _), changes.as_ref().map(|hook| hook as _)];
        logging.into_iter().chain([extra_hook]).flatten().for_each(|hook| manager.add_hook(hook));
        let report = run(&manager, module);
        // They belong to this run, and must not reach the checker or another pipeline.
        module.context.opt_outs = Default::default();
        Report::new(report, log)
    }
}

/// A pipeline displays in the syntax of `-passes=`, with each level spelled out.
impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.passes.fmt(out)
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Pipeline").field(&self.passes.to_string()).finish()
    }
}
