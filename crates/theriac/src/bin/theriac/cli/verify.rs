//! `theriac verify`: find the pairs, check them in parallel, report them in order.

pub(super) mod example;
mod explore;
pub(super) mod json;
mod memory;
pub(super) mod pairs;
pub(super) mod text;

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget};
use rayon::iter::{ParallelBridge, ParallelIterator};
use theriac_ir::Module;
use theriac_passes::{PassManager, Pipeline, Settings};
use theriac_verify::{OutsideDifference, Report, Verdict};

use super::threads::Threads;
use super::{Failure, input, output};
use pairs::{Pair, Selection};

/// Prove that a target function refines a source, or show an input on which it does not
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  theriac verify pair.ll\n  theriac verify before.ll after.ll \
    -func=main\n\nExit status: 0 correct, or proven within a bound that was given; 1 wrong; 2 bad input; \
    3 anything else")]
pub struct Options {
    /// A module with @src and @tgt, or the first of two; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The targets, matched with the sources by name
    second: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Check what these passes of Theriac's make of the file
    #[arg(long, value_name = "PIPELINE", conflicts_with = "second")]
    passes: Option<String>,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    explore: explore::Explore,
    /// Also check that the source refines the target
    #[arg(long)]
    bidirectional: bool,
    /// Exit with 3 for a proof within a loop bound, even if that bound was given
    #[arg(long)]
    strict: bool,
    /// Do not print the functions
    #[arg(long)]
    quiet: bool,
    /// Print one JSON object a line for each pair
    #[arg(long)]
    json: bool,
    /// Write each question to the solver into this folder, as SMT-LIB
    #[arg(long, value_name = "FOLDER")]
    emit_smt: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

/// The flags that say how a pair is checked.
#[derive(clap::Args)]
pub struct Checking {
    /// How often each loop of the source may repeat [default: deepen for a few seconds]
    #[arg(long, value_name = "N")]
    src_unroll: Option<u32>,
    /// The same for the target
    #[arg(long, value_name = "N")]
    tgt_unroll: Option<u32>,
    /// Assume that no argument, no memory of the caller's and no result of a call has undef bits
    #[arg(long)]
    disable_undef_input: bool,
    /// Assume that no argument is poison
    #[arg(long)]
    disable_poison_input: bool,
    /// The time for one question to the solver
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 10_000)]
    smt_to: u64,
    /// The time for one pair
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    timeout: Duration,
    /// The memory for all pairs in progress, as in 512M or 4G; a plain number is MiB
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = super::arguments::bytes)]
    max_memory: usize,
    /// Check functions even if they are the same
    #[arg(long)]
    always_verify: bool,
    /// Do not look for counterexamples by running first
    #[arg(long)]
    solve_only: bool,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number of seconds")
}

impl Checking {
    /// Whether a proof within a loop bound is what the user asked for.
    pub fn is_bounded(&self) -> bool {
        self.src_unroll.is_some() || self.tgt_unroll.is_some()
    }

    /// Caps the process's memory, and gives the options for one of `at_once` pairs that are checked
    /// at the same time.
    pub fn start(&self, at_once: usize) -> theriac_verify::Options {
        memory::cap(self.max_memory);
        theriac_verify::Options {
            unroll: [self.src_unroll, self.tgt_unroll],
            undef_inputs: !self.disable_undef_input,
            poison_inputs: !self.disable_poison_input,
            timeout: self.timeout,
            query_timeout: Duration::from_millis(self.smt_to),
            max_memory: self.max_memory / at_once.max(1),
            always_verify: self.always_verify,
            runs_first: !self.solve_only,
            keep_queries: false,
        }
    }
}

pub(super) fn read_module(path: &Path) -> Result<Module, Failure> {
    let lenient = theriac_text::Options { lenient: true, ..Default::default() };
    let source = input::read_ir(path)?;
    let reading = theriac_text::parse_with(&source.name, &source.bytes, &lenient)
        .map_err(Failure::located)?;
    reading.warnings.iter().for_each(|warning| super::failure::to_stderr(&format!("{warning}\n")));
    Ok(reading.module)
}

fn optimized(module: &Module, passes: &str) -> Result<Module, Failure> {
    let (pipeline, mut module) = (Pipeline::parse(passes).map_err(Failure::new)?, module.clone());
    PassManager::new(&Settings::default())
        .run(&pipeline, &mut module)
        .error
        .map_or(Ok(module), |cause| Err(Failure::new(cause)))
}

/// Prints each pair's text once all before it are out.
#[derive(Default)]
struct Printer {
    waiting: BTreeMap<usize, String>,
    next: usize,
    verdicts: Vec<Verdict>,
}

impl Options {
    pub fn run(self) -> Result<u8, Failure> {
        let size = |path: &PathBuf| path.metadata().map_or(u64::MAX, |found| found.len());
        let is_small =
            [&self.file].into_iter().chain(&self.second).all(|path| size(path) < 1 << 10);
        self.threads.start(is_small)?;
        let source = read_module(&self.file)?;
        let target = match (&self.second, &self.passes) {
            (Some(path), _) => Some(read_module(path)?),
            (_, Some(passes)) => Some(optimized(&source, passes)?),
            _ => None,
        };
        let pairs = self.selection.find(&source, target.as_ref())?;
        let at_once = pairs.len().min(rayon::current_num_threads());
        let keep_queries = self.emit_smt.is_some();
        let options = theriac_verify::Options { keep_queries, ..self.checking.start(at_once) };

        let shows_progress = pairs.len() > 1 && std::io::stderr().is_terminal();
        let progress = shows_progress.then(|| {
            ProgressBar::with_draw_target(Some(pairs.len() as u64), ProgressDrawTarget::stderr())
        });
        let printer = Mutex::new(Printer::default());
        let check_and_print = |(index, pair)| {
            let (text, verdict) = self.check(index, pair, &options)?;
            let mut printer = printer.lock().expect("no thread panics while it prints");
            let Printer { waiting, next, verdicts } = &mut *printer;
            verdicts.push(verdict);
            waiting.insert(index, text);
            while let Some(text) = waiting.remove(next) {
                *next += 1;
                match &progress {
                    Some(bar) => bar.suspend(|| output::to_stdout(text))?,
                    None => output::to_stdout(text)?,
                }
            }
            progress.iter().for_each(|bar| bar.inc(1));
            Ok(())
        };
        let mut numbered = pairs.iter().enumerate();
        let printed: Result<(), Failure> = match at_once {
            1 => numbered.try_for_each(check_and_print),
            _ => numbered.par_bridge().try_for_each(check_and_print),
        };
        progress.iter().for_each(ProgressBar::finish_and_clear);
        printed?;

        let mut verdicts = printer.into_inner().expect("no thread panics while it prints").verdicts;
        if !self.checking.is_bounded() {
            verdicts
                .iter_mut()
                .filter(|x| **x == Verdict::Bounded)
                .for_each(|x| *x = Verdict::Unknown);
        }
        for difference in self.outside_differences(&source, target.as_ref(), &pairs) {
            verdicts.push(Verdict::Unsupported);
            output::to_stdout(match self.json {
                true => format!("{}\n", json::outside_difference(&difference)),
                false => text::outside_difference(&difference),
            })?;
        }
        if !self.json {
            output::to_stdout(text::summary(&verdicts))?;
        }
        Ok(match verdicts.iter().min() {
            Some(Verdict::Wrong) => 1,
            Some(Verdict::Unknown | Verdict::Unsupported) => 3,
            Some(Verdict::Bounded) if self.strict => 3,
            _ => 0,
        })
    }

    /// With two files that are compared as wholes, how they differ outside the bodies.
    fn outside_differences(
        &self,
        source: &Module,
        target: Option<&Module>,
        pairs: &[Pair],
    ) -> Vec<OutsideDifference> {
        let is_by_name = pairs.iter().all(|x| pairs::name(x.source) == pairs::name(x.target));
        let is_whole = self.second.is_some() && self.selection.takes_all() && is_by_name;
        let target = target.filter(|_| is_whole);
        target.map_or(Vec::new(), |target| theriac_verify::outside_differences(source, target))
    }

    /// What to print for a pair, and its verdict.
    fn check(
        &self,
        index: usize,
        pair: &Pair,
        options: &theriac_verify::Options,
    ) -> Result<(String, Verdict), Failure> {
        let report = theriac_verify::verify(pair.source, pair.target, options);
        self.write_queries(&format!("pair{}", index + 1), &report)?;
        let nearby = self.explore.around(pair, &report, options);
        let mut shown = match self.json {
            true => format!("{}\n", nearby.added_to(json::report(pair, &report))),
            false if self.quiet => {
                text::heading(pair) + &text::report(pair, &report, "Transformation")
            }
            false => text::functions(pair) + &text::report(pair, &report, "Transformation"),
        };
        if !self.json {
            shown += &nearby.text;
        }
        let forward = nearby.verdict.map_or(report.verdict, |other| other.min(report.verdict));
        if !self.bidirectional || report.verdict < Verdict::Bounded {
            return Ok((shown, forward));
        }
        let reversed = Pair { source: pair.target, target: pair.source };
        let options = theriac_verify::Options {
            unroll: [options.unroll[1], options.unroll[0]],
            ..options.clone()
        };
        let back = theriac_verify::verify(reversed.source, reversed.target, &options);
        self.write_queries(&format!("pair{}-reverse", index + 1), &back)?;
        let verdict = forward.min(back.verdict);
        if self.json {
            let mut object = json::report(&reversed, &back);
            object["reverse"] = true.into();
            shown += &format!("{object}\n");
        } else {
            shown += &text::report(&reversed, &back, "Reverse transformation");
            if verdict == Verdict::Correct {
                shown += "These functions seem to be equivalent!\n\n";
            }
        }
        Ok((shown, verdict))
    }

    fn write_queries(&self, stem: &str, report: &Report) -> Result<(), Failure> {
        let Some(folder) = &self.emit_smt else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|error| {
            Failure::new(format_args!("could not create '{}': {error}", folder.display()))
        })?;
        (1..).zip(&report.queries).try_for_each(|(number, script)| {
            output::write(&folder.join(format!("{stem}-{number}.smt2")), &[script])
        })
    }
}
