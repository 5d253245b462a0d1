//! `theriac verify`: finds the pairs, checks them in parallel, and reports them in order. The lines
//! that scripts look for are alive-tv's.

pub(super) mod flags;

use std::path::{Path, PathBuf};

use rayon::iter::{ParallelBridge, ParallelIterator};
use theriac::blame::Opt;
use theriac::{Checker, Module, ModulePair, Outcome, Pair, ParseOptions, Pipeline, Verdict};

use super::in_order::InOrder;
use super::threads::Threads;
use super::{Failure, input, llvm, output};
use flags::{Checking, Explore, Functions};

const RULE: &str = "\n----------------------------------------\n";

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
    functions: Functions,
    /// Check what these passes of Theriac's make of the file
    #[arg(long, value_name = "PIPELINE", conflicts_with = "second")]
    passes: Option<String>,
    /// Take the passes to be LLVM's, and have its opt run them; implied under the name alive-tv
    #[arg(long)]
    llvm_passes: bool,
    /// LLVM's opt [default: $THERIAC_OPT, opt or opt-22]
    #[arg(long, value_name = "PATH", requires = "llvm_passes")]
    opt: Option<PathBuf>,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    explore: Explore,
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

pub(super) fn read_module(path: &Path) -> Result<Module, Failure> {
    let mut options = ParseOptions::default();
    options.lenient = true;
    input::parse(&input::read(path)?, &options)
}

fn optimized(module: &Module, pipeline: &Pipeline) -> Result<Module, Failure> {
    let mut module = module.clone();
    pipeline.run(&mut module)?;
    Ok(module)
}

fn summary(verdicts: &[Verdict]) -> String {
    let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
    let bounded = match count(Verdict::Bounded) {
        0 => String::new(),
        some => format!(" ({some} only within a loop bound)"),
    };
    format!(
        "Summary:\n  {} correct transformations{bounded}\n  {} incorrect transformations\n  \
         {} failed-to-prove transformations\n  {} unsupported transformations\n",
        count(Verdict::Correct) + count(Verdict::Bounded),
        count(Verdict::Wrong),
        count(Verdict::Unknown),
        count(Verdict::Unsupported),
    )
}

impl Options {
    pub fn run(self) -> Result<u8, Failure> {
        let size = |path: &PathBuf| path.metadata().map_or(u64::MAX, |found| found.len());
        let is_small =
            [&self.file].into_iter().chain(&self.second).all(|path| size(path) < 1 << 10);
        self.threads.start(is_small)?;
        let source = read_module(&self.file)?;
        let own_passes = self.passes.as_deref().filter(|_| !self.llvm_passes);
        let pipeline = own_passes.map(str::parse::<Pipeline>).transpose()?;
        let target = match (&self.second, &pipeline, &self.passes) {
            (Some(path), ..) => Some(read_module(path)?),
            (_, Some(pipeline), _) => Some(optimized(&source, pipeline)?),
            (.., Some(passes)) => Some(self.optimized_by_llvm(&source, passes)?),
            _ => None,
        };
        let pairs = self.functions.find(&source, target.as_ref())?;
        let at_once = pairs.len().min(rayon::current_num_threads());
        let across_functions = !pipeline.is_some_and(|x| x.has_only_function_passes());
        let checker = (self.checking.start(at_once))
            .keep_queries(self.emit_smt.is_some())
            .across_functions(across_functions);
        let modules = target.as_ref().filter(|_| across_functions);
        let modules = modules.map(|target| checker.compare(&source, target));
        let mut verdicts = self.check_all(&pairs, at_once, &checker, modules.as_ref())?;
        if !self.checking.is_bounded() {
            let bounded = verdicts.iter_mut().filter(|verdict| **verdict == Verdict::Bounded);
            bounded.for_each(|verdict| *verdict = Verdict::Unknown);
        }
        let is_whole =
            self.functions.selection().takes_all() && pairs.iter().all(Pair::has_one_name);
        for difference in modules.iter().filter(|_| is_whole).flat_map(|x| x.outside_differences())
        {
            verdicts.push(Verdict::Unsupported);
            output::to_stdout(match self.json {
                true => difference.to_json() + "\n",
                false => format!("{RULE}ERROR: Unsupported: {difference}\n\n"),
            })?;
        }
        if !self.json {
            output::to_stdout(summary(&verdicts))?;
        }
        Ok(match verdicts.iter().min() {
            Some(Verdict::Wrong) => 1,
            Some(Verdict::Correct) | None => 0,
            Some(Verdict::Bounded) if !self.strict => 0,
            _ => 3,
        })
    }

    fn optimized_by_llvm(&self, module: &Module, passes: &str) -> Result<Module, Failure> {
        let opt = Opt::new(self.opt.clone().map_or_else(llvm::opt, Ok)?);
        let output = opt.optimize(passes, module.to_string().as_bytes())?;
        Ok(Module::parse("opt's output", output)?)
    }

    /// Prints the report on each pair, and gives their verdicts.
    fn check_all(
        &self,
        pairs: &[Pair],
        at_once: usize,
        checker: &Checker,
        modules: Option<&ModulePair>,
    ) -> Result<Vec<Verdict>, Failure> {
        let printer = InOrder::new(pairs.len());
        let check_and_print = |(index, pair)| {
            let (text, verdict) = self.check(index, pair, checker, modules)?;
            printer.print(index, text).map(|()| verdict)
        };
        let numbered = pairs.iter().copied().enumerate();
        match at_once {
            1 => numbered.map(check_and_print).collect(),
            _ => numbered.par_bridge().map(check_and_print).collect(),
        }
    }

    /// What to print for a pair, and its verdict.
    fn check(
        &self,
        index: usize,
        pair: Pair,
        checker: &Checker,
        modules: Option<&ModulePair>,
    ) -> Result<(String, Verdict), Failure> {
        let mut outcome = modules.map_or_else(|| checker.check_pair(pair), |x| x.check_pair(pair));
        self.write_queries(&format!("pair{}", index + 1), &outcome)?;
        checker.explore(pair, &mut outcome, &self.explore.exploration());
        let mut shown = match (self.json, self.quiet) {
            (true, _) => outcome.to_json() + "\n",
            (_, true) => format!("{RULE}{}\n{outcome}", pair.names().join(" => ")),
            _ => format!("{RULE}{pair}{outcome}"),
        };
        let forward = outcome.widths.iter().fold(outcome.verdict, |worst, at| worst.min(at.1));
        if !self.bidirectional || outcome.verdict < Verdict::Bounded {
            return Ok((shown, forward));
        }
        let back = checker.check_reverse(pair);
        self.write_queries(&format!("pair{}-reverse", index + 1), &back)?;
        let verdict = forward.min(back.verdict);
        shown += &match verdict {
            _ if self.json => back.to_json() + "\n",
            Verdict::Correct => format!("{back}These functions seem to be equivalent!\n\n"),
            _ => back.to_string(),
        };
        Ok((shown, verdict))
    }

    fn write_queries(&self, stem: &str, outcome: &Outcome) -> Result<(), Failure> {
        let Some(folder) = &self.emit_smt else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|error| {
            Failure::new(format_args!("could not create '{}': {error}", folder.display()))
        })?;
        (1..).zip(&outcome.queries).try_for_each(|(number, script)| {
            output::write(&folder.join(format!("{stem}-{number}.smt2")), &[script])
        })
    }
}
