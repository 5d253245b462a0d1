//! `theriac blame`: checks each change that the passes of LLVM's opt make.

mod compile_commands;
pub(super) mod inputs;
mod json;
pub(super) mod report;
pub(super) mod settings;
mod tally;

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use theriac::blame::{Examination, Opt, Trouble};

use super::threads::Threads;
use super::{Failure, interrupt, output};
use inputs::Input;
use report::{Reporter, Style};
use settings::Settings;

/// Find the passes of LLVM's opt that miscompile a function
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 all is proven, 1 a pass is wrong, 2 bad input, 3 something is unknown \
    or not checked, 130 interrupted. With a baseline, only a new fault counts as wrong, and what is \
    unknown passes.\n\nExamples:\n  theriac blame --opt opt-22 -passes='default<O2>' tests/ -o findings\n  \
    theriac blame --compile-commands build/compile_commands.json --baseline known.json"
)]
#[command(mut_arg("timeout", settings::timeout_help))]
pub struct Blame {
    /// Files of LLVM IR, or folders to search for *.ll and *.bc
    #[arg(required_unless_present = "compile_commands", requires = "passes")]
    inputs: Vec<PathBuf>,
    /// Check each C or C++ source in this compile_commands.json
    #[arg(long, value_name = "FILE")]
    compile_commands: Option<PathBuf>,
    /// The pipeline [default for a build: each command's own level]
    #[arg(long, short = 'p', value_name = "PIPELINE")]
    passes: Option<String>,
    /// Passed on to opt
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Passed on to opt
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Passed on to opt
    #[arg(long, value_name = "FEATURES")]
    mattr: Option<String>,
    /// Any other flag for opt; may be repeated
    #[arg(long, value_name = "FLAG", action = clap::ArgAction::Append, allow_hyphen_values = true)]
    opt_arg: Vec<String>,
    /// Take every Nth file, from the Ith on; I counts from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    /// Accept the faults that this run finds, and write them to this file for --baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// Print one JSON object a line for each function
    #[arg(long)]
    json: bool,
    /// Also list the functions that are not proven, and the faults that the baseline accepts
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    threads: Threads,
}

pub(super) fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("expected I/N with I from 1 to N, as in 2/8")
}

impl Blame {
    fn opt(&self) -> Result<Opt, Failure> {
        let targets = [("mtriple", &self.mtriple), ("mcpu", &self.mcpu), ("mattr", &self.mattr)];
        let flags =
            targets.iter().filter_map(|(name, value)| Some(format!("-{name}={}", value.as_ref()?)));
        let mut opt = self.settings.opt()?;
        (opt.flags, opt.target_flags) = (self.opt_arg.clone(), flags.collect());
        Ok(opt)
    }

    /// The inputs of this shard, each with its place among all.
    fn inputs(&self) -> Result<Vec<(usize, Input)>, Failure> {
        let build = self.compile_commands.as_deref().map(compile_commands::read).transpose()?;
        let files = inputs::files(&self.inputs)?.into_iter().map(Input::File);
        let all = files.chain(build.into_iter().flatten().map(Input::Source));
        Ok(all.enumerate().skip(self.shard.0 - 1).step_by(self.shard.1).collect())
    }

    fn pipeline(&self, input: &Input) -> String {
        self.passes.clone().or(input.pipeline()).expect("files of IR require a pipeline")
    }

    pub fn run(self) -> Result<u8, Failure> {
        let (inputs, opt) = (self.inputs()?, self.opt()?);
        self.threads.start(false)?;
        let mut blames = BTreeMap::new();
        for (_, input) in &inputs {
            if let Entry::Vacant(entry) = blames.entry(self.pipeline(input)) {
                let blame = self.settings.blame(&opt, entry.key())?;
                entry.insert(blame.stop_on(interrupt::catch()));
            }
        }
        let style = if self.json { Style::Json } else { Style::Text { verbose: self.verbose } };
        let reporter = Reporter::new(&opt, &self.settings, style, inputs.len())?;
        let waiting = inputs.iter().take_while(|_| !interrupt::has_come());
        waiting.par_bridge().try_for_each(|(number, input)| {
            let file = reporter.file(*number, input.path());
            let examination = match input.read() {
                Ok(bytes) => blames[&self.pipeline(input)].examine(&bytes, &file),
                Err(why) => Examination::from(Trouble::Refused(why)),
            };
            file.finish(&examination)
        })?;
        let mut tally = reporter.into_tally();
        if let Some(path) = &self.write_baseline {
            write_baseline(path, &mut tally)?;
        }
        if !self.json {
            output::to_stdout(tally.to_string())?;
        }
        if interrupt::has_come() {
            return Ok(interrupt::STATUS);
        }
        Ok(tally.status(self.settings.checking.is_bounded()))
    }
}

/// After an interruption the old file stays, since the new one would lack what was not reached.
fn write_baseline(path: &Path, tally: &mut tally::Tally) -> Result<(), Failure> {
    if interrupt::has_come() {
        return Ok(());
    }
    output::write(path, &[tally.accept_all().to_string()])
}
