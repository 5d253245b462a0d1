//! `theriac opt`: read a module, run a pipeline, write the module.

mod rules;
mod tables;
mod tuning;
#[cfg(feature = "verify")]
mod validation;

use super::failure::to_stderr;
use super::threads::Threads;
use super::{Failure, input, output};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use theriac::{ChangeStyle, Checks, Diagnostics, ParseOptions, Pipeline, Report};

/// Below this many bytes of input, one thread is faster than several.
const SMALL_INPUT: usize = 32 << 10;

/// Optimize a module, with the flags of LLVM's opt
#[derive(clap::Args)]
#[command(after_help = "Example:\n  theriac opt -O2 -S in.ll -o out.ll")]
pub struct Options {
    /// The module to read, as text or bitcode; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write; - is standard output
    #[arg(short = 'o', default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// Write text. Without it, bitcode is written
    #[arg(short = 'S')]
    text: bool,
    /// Write bitcode even to a terminal
    #[arg(short = 'f')]
    force: bool,
    /// The passes to run, as in 'sroa,function(instcombine,simplifycfg<no-speculate-blocks>)'
    #[arg(
        long,
        short = 'p',
        value_name = "PIPELINE",
        default_value = "",
        hide_default_value = true
    )]
    passes: String,
    /// Run the pipeline of a level, as in -O2
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s", "z"], conflicts_with = "passes")]
    level: Option<String>,
    /// Print the passes that would run, and stop
    #[arg(long)]
    print_pipeline_passes: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    /// Do not check that the output is well formed
    #[arg(long)]
    disable_verify: bool,
    /// Check that the IR is well formed after every pass
    #[arg(long)]
    verify_each: bool,
    /// Use this target triple instead of the module's
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The CPU of the functions that name none
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to add or remove, as in +popcnt,-avx
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    mattr: Vec<String>,
    /// Which cost print<cost-model> shows
    #[arg(long, value_name = "KIND", default_value = "throughput", value_parser = super::cost::kind_names())]
    cost_kind: String,
    /// Use this data layout instead of the module's
    #[arg(long, value_name = "LAYOUT")]
    data_layout: Option<String>,
    /// Report the time that each pass takes
    #[arg(long)]
    time_passes: bool,
    /// Report what each pass did
    #[arg(long)]
    stats: bool,
    /// Print the IR after each pass that changes it
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "verbose")]
    print_changed: Option<PrintChanged>,
    /// Run only the first N passes, counted function by function, and list them; -1 runs all
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    opt_bisect_limit: Option<i64>,
    /// Prove the rules of this file, and try them before the built-in ones (repeatable)
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Say which rule or transform makes each change in instcombine and instsimplify
    #[arg(long)]
    trace_rules: bool,
    /// Say what kept this rule from firing, at each instruction that it could start from
    #[arg(long, value_name = "RULE")]
    why_not: Option<String>,
    #[cfg(feature = "verify")]
    #[command(flatten)]
    validation: validation::Validation,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    tuning: tuning::Tuning,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PrintChanged {
    /// Also the module at the start, and a line for each pass that changes nothing
    Verbose,
    Quiet,
}

impl Options {
    pub fn run(self) -> Result<u8, Failure> {
        let level = self.level.as_ref().map(|level| format!("default<O{level}>"));
        let pipeline: Pipeline =
            level.as_ref().unwrap_or(&self.passes).parse().map_err(Failure::new)?;
        let pipeline = self.tuning.apply(pipeline)?;
        if self.print_pipeline_passes {
            return output::write(Path::new("-"), &[format!("{pipeline}\n")]).map(|()| 0);
        }
        let writes_bitcode = !self.text && !self.disable_output;
        if writes_bitcode
            && !self.force
            && self.output == Path::new("-")
            && std::io::stdout().is_terminal()
        {
            return Err(Failure::new(
                "without -S the output is bitcode; add -S for text, or -o FILE",
            ));
        }
        let source = input::read(&self.input)?;
        // Rules may have to be proven first.
        self.threads.start(source.bytes.len() < SMALL_INPUT && self.rules.is_empty())?;
        let report = self.optimize(self.configured(pipeline)?, source)?;
        if self.stats {
            to_stderr(&tables::statistics(&report));
        }
        if self.time_passes {
            to_stderr(&tables::timing(&report));
        }
        Ok(0)
    }

    fn configured(&self, pipeline: Pipeline) -> Result<Pipeline, Failure> {
        let mut pipeline = rules::add_to(pipeline, &self.rules)?;
        #[cfg(feature = "verify")]
        {
            pipeline = self.validation.add_unsafe_rules(pipeline)?;
        }
        if let Some(cpu) = &self.mcpu {
            pipeline = pipeline.with_cpu(cpu);
        }
        let pipeline = pipeline.with_features(&self.mattr.join(","));
        Ok(pipeline.with_diagnostics(self.diagnostics()).with_log(to_stderr))
    }

    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        // The input is checked even under -disable-verify, since the passes rely on it.
        diagnostics.checks = match (self.verify_each, self.disable_verify) {
            (true, _) => Checks::AfterEachPass,
            (_, true) => Checks::Never,
            _ => Checks::AtEnd,
        };
        diagnostics.statistics = self.stats;
        diagnostics.time_passes = self.time_passes;
        diagnostics.print_changed = self.print_changed.map(|style| match style {
            PrintChanged::Verbose => ChangeStyle::Verbose,
            PrintChanged::Quiet => ChangeStyle::Quiet,
        });
        diagnostics.bisect_limit =
            self.opt_bisect_limit.map(|limit| u64::try_from(limit).unwrap_or(u64::MAX));
        diagnostics.trace_rules = self.trace_rules;
        diagnostics.why_not = self.why_not.clone();
        diagnostics.cost_kind = theriac::CostKind::from_name(&self.cost_kind);
        diagnostics
    }

    /// The source is gone before the output is written, since both may be one file.
    fn optimize(&self, pipeline: Pipeline, source: input::Source) -> Result<Report, Failure> {
        let mut parsing = ParseOptions::default();
        (parsing.triple, parsing.data_layout) = (self.mtriple.clone(), self.data_layout.clone());
        #[cfg(feature = "verify")]
        if self.validation.is_wanted() {
            let mut module = input::parse(&source, &parsing)?;
            drop(source);
            let report = self.validation.run(&pipeline, &mut module)?;
            let written = self.write(|out| match self.text {
                true => module.write_to(out),
                false => module.write_bitcode_to(out),
            });
            return written.map(|()| report);
        }
        let optimized = crate::allocator::keeping_freed_pages(|| match self.text {
            true => pipeline.optimize(&source.name, source.bytes, &parsing),
            false => pipeline.optimize_to_bitcode(&source.name, source.bytes, &parsing),
        })?;
        let mut report = optimized.report().clone();
        self.write(|out| optimized.write_to(out).map(|complete| report = complete))?;
        Ok(report)
    }

    fn write(&self, print: impl FnOnce(output::Sink) -> io::Result<()>) -> Result<(), Failure> {
        if self.disable_output {
            return Ok(());
        }
        output::stream(&self.output, print)
    }
}
