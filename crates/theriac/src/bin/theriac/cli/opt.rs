//! `theriac opt`: read a module, run a pipeline, write the module.

mod logs;
mod rules;
mod streaming;
#[cfg(feature = "verify")]
mod validation;

use super::failure::to_stderr;
use super::threads::Threads;
use super::{Failure, bitcode, input, output};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use theriac_ir::{Context, Module};
use theriac_passes::{Checks, Pipeline, Report, Settings};

/// Below this many bytes of input, one thread is faster than several.
const SMALL_INPUT: usize = 32 << 10;

/// Optimize a module, with the flags of LLVM's opt
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  theriac opt -passes=sroa,instcombine,simplifycfg -S in.ll -o out.ll"
)]
pub struct Options {
    /// The module to read; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write; - is standard output
    #[arg(short = 'o', default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// Write text. Without it, bitcode is written through llvm-as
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
    /// Print each function after each pass that changes it
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "verbose")]
    print_changed: Option<logs::ChangeStyle>,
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
}

enum Optimized {
    Whole(Module),
    /// Of the bodies, only their text is left.
    Drafted(Context, Vec<theriac_text::Draft>),
}

impl Optimized {
    fn write(&mut self, out: impl Write + Send) -> io::Result<()> {
        match self {
            Optimized::Whole(module) => theriac_text::write(module, out),
            Optimized::Drafted(cx, drafts) => theriac_text::write_drafts(cx, drafts, out),
        }
    }
}

impl Options {
    pub fn run(self) -> Result<u8, Failure> {
        let pipeline = Pipeline::parse(&self.passes).map_err(Failure::new)?;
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
        let source = input::read_ir(&self.input)?;
        // Rules may have to be proven first.
        self.threads.start(source.bytes.len() < SMALL_INPUT && self.rules.is_empty())?;
        let mut times = logs::Stopwatch::default();

        let (mut module, mut report) = self.read_and_optimize(source, &pipeline, &mut times)?;
        to_stderr(&report.messages);
        if let Some(cause) = report.error.take() {
            return Err(Failure::new(cause));
        }
        if !self.disable_output {
            times.of(logs::PRINTING, || {
                if !writes_bitcode {
                    return output::stream(&self.output, |out| module.write(out));
                }
                let mut text = Vec::new();
                module.write(&mut text).expect("a vector accepts every write");
                output::write(&self.output, &[bitcode::from_text(&text)?])
            })?;
        }
        if self.stats {
            to_stderr(&logs::statistics(&report));
        }
        if self.time_passes {
            to_stderr(&logs::timing(&report, &times));
        }
        // The process is about to end, and freeing a large module takes a measurable time.
        std::mem::forget(module);
        Ok(0)
    }

    /// The source is dropped as early as can be: reusing its pages is faster than zeroing new ones.
    fn read_and_optimize(
        &self,
        source: input::Source,
        pipeline: &Pipeline,
        times: &mut logs::Stopwatch,
    ) -> Result<(Optimized, Report), Failure> {
        // The input is checked even under -disable-verify, since the passes rely on it.
        let (triple, data_layout) = (self.mtriple.clone(), self.data_layout.clone());
        let reading = theriac_text::Options { triple, data_layout, ..Default::default() };
        let settings = Settings { rules: rules::table(&self.rules)?, ..self.settings() };
        let job =
            streaming::Job { pipeline, settings: &settings, wants_text: !self.disable_output };
        if !self.needs_whole_module()
            && let Some(done) = job.run(&source, &reading, times)
        {
            return Ok(done);
        }
        let mut module = times.of(logs::PARSING, || input::parse(&source, &reading))?;
        drop(source);
        add_target_attributes(&mut module, self.mcpu.as_deref(), &self.mattr.join(","));
        #[cfg(feature = "verify")]
        let settings = self.validation.run(pipeline, &module, settings)?;
        rules::check_exists(self.why_not.as_deref(), settings.rules.as_deref())?;
        let report = match self.is_logged() {
            true => logs::run_logged(
                pipeline,
                &mut module,
                &settings,
                self.print_changed,
                self.opt_bisect_limit,
            ),
            false => pipeline.run(&mut module, &settings),
        };
        Ok((Optimized::Whole(module), report))
    }

    fn is_logged(&self) -> bool {
        self.print_changed.is_some() || self.opt_bisect_limit.is_some()
    }

    /// Whether something has to happen between reading the module and running the passes.
    fn needs_whole_module(&self) -> bool {
        #[cfg(feature = "verify")]
        if self.validation.is_wanted() {
            return true;
        }
        self.is_logged() || self.why_not.is_some() || self.mcpu.is_some() || !self.mattr.is_empty()
    }

    fn settings(&self) -> Settings {
        let checks = match (self.verify_each, self.disable_verify) {
            (true, _) => Checks::AfterEachPass,
            (_, true) => Checks::Never,
            _ => Checks::AtEnd,
        };
        Settings {
            checks,
            stats: self.stats,
            time_passes: self.time_passes,
            trace_rules: self.trace_rules,
            why_not: self.why_not.clone(),
            cost_listing: super::cost::listing(&self.cost_kind),
            ..Settings::default()
        }
    }
}

/// As in opt, `-mcpu` and `-mattr` become attributes of every function.
fn add_target_attributes(module: &mut Module, cpu: Option<&str>, features: &str) {
    use theriac_ir::{Attr, GlobalKind};
    if cpu.is_none() && features.is_empty() {
        return;
    }
    let cx = &mut module.context;
    for id in cx.global_ids() {
        let Some(header) = cx.global(id).as_function() else { continue };
        let mut list = cx.call_attrs(header.attributes).clone();
        let old = cx.attrs(list.function);
        let string = |key: &str, value: &[u8]| Attr::String(key.as_bytes().into(), value.into());
        if let Some(cpu) = cpu.filter(|_| old.string("target-cpu").is_none()) {
            list.function = cx.with_attr(list.function, string("target-cpu", cpu.as_bytes()));
        }
        if !features.is_empty() {
            let all = match old.string("target-features") {
                None | Some([]) => features.as_bytes().to_vec(),
                Some(own) => [own, b",", features.as_bytes()].concat(),
            };
            list.function = cx.with_attr(list.function, string("target-features", &all));
        }
        let attributes = cx.attr_list(list);
        if let GlobalKind::Function(header) = &mut cx.global_mut(id).kind {
            header.attributes = attributes;
        }
    }
}
