//! `theriac mine`: finds the folds that optimized IR still lacks.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use theriac::mine::{Miner, Progress};
use theriac::{Module, ParseOptions};

use super::blame::{inputs::files, shard};
use super::failure::to_stderr;
use super::threads::Threads;
use super::verify::flags::seconds;
use super::{Failure, input, output};

/// Where standard error is no terminal, it gets a line this often, and one for each stage.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Find and prove the folds that optimized IR still lacks
#[derive(clap::Args)]
#[command(after_help = "\
It prints a rule file, with the rule that fires most first.

Exit status: 0 once the rules are printed, even if there are none, and 2 for bad input.

Example:
  theriac mine optimized/ --timeout 600 -o mined.rules")]
pub struct Mine {
    /// Files of optimized LLVM IR, or folders to search for *.ll and *.bc
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// After about this long, print the rules so far
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    timeout: Duration,
    /// Leave out the rules that fire less often
    #[arg(long, value_name = "N", default_value_t = 3)]
    min_count: usize,
    /// Search only the Ith of N parts of the expressions; I counts from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    /// Print one JSON object a line for each rule
    #[arg(long)]
    json: bool,
    /// Where to write the rules; - is standard output
    #[arg(short = 'o', default_value = "-", value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

/// Shows progress as a bar on a terminal, and as lines elsewhere.
struct Meter {
    bar: ProgressBar,
    /// The stage that was last shown, and when.
    shown: Mutex<(&'static str, Instant)>,
}

impl Meter {
    fn new() -> Meter {
        let style = ProgressStyle::with_template("{msg:12} {wide_bar} {pos}/{len} {elapsed}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Meter {
            bar: bar.with_finish(ProgressFinish::AndClear),
            shown: Mutex::new(("", Instant::now())),
        }
    }

    fn show(&self, Progress { stage, done, total, .. }: Progress) {
        let mut shown = self.shown.lock().expect("showing does not panic");
        if shown.0 != stage || shown.1.elapsed() > LOG_INTERVAL {
            *shown = (stage, Instant::now());
            self.bar.set_message(stage);
            self.bar.set_length(total as u64);
            if self.bar.is_hidden() {
                to_stderr(&format!("{stage}: {done} of {total}\n"));
            }
        }
        self.bar.set_position(done as u64);
    }
}

impl Mine {
    pub fn run(self) -> Result<u8, Failure> {
        let (start, paths) = (Instant::now(), files(&self.inputs)?);
        self.threads.start(false)?;
        let read = |path: &PathBuf| input::parse(&input::read(path)?, &ParseOptions::default());
        let modules: Vec<Result<Module, Failure>> = paths.par_iter().map(read).collect();
        let modules = modules.into_iter().collect::<Result<Vec<_>, _>>()?;
        let miner = Miner::new().min_count(self.min_count).shard(self.shard.0, self.shard.1);
        let (miner, meter) =
            (miner.timeout(self.timeout.saturating_sub(start.elapsed())), Meter::new());
        let mined =
            miner.mine(&modules.iter().collect::<Vec<_>>(), |progress| meter.show(progress));
        drop(meter);
        if mined.is_cut_short {
            to_stderr("theriac: note: time ran out, so a longer --timeout may find more\n");
        }
        let text = match self.json {
            true => mined.rules.iter().map(|rule| rule.to_json() + "\n").collect(),
            false => mined.to_string(),
        };
        output::write(&self.output, &[text]).map(|()| 0)
    }
}
