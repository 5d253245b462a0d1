//! `theriac blame`: finds the first pass of LLVM's opt that breaks each function.

mod report;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rayon::prelude::*;
use theriac::blame::{self, Opt, Trouble};

use super::in_order::InOrder;
use super::threads::Threads;
use super::verify::flags::{Checking, seconds};
use super::{Failure, input, output};
use report::{Reporter, Tally};

/// Find the first pass of LLVM's opt that miscompiles each function
#[derive(clap::Args)]
#[command(mut_arg("timeout", |timeout| timeout.default_value("2").help("The time for one pass's change to one function")))]
#[command(
    after_help = "Exit status: 0 all is proven, 1 a pass is wrong, 2 bad input, 3 something is unknown \
    or not checked.\n\nExample:\n  theriac blame --opt opt-22 -passes='default<O2>' tests/ -o findings"
)]
pub struct Blame {
    /// Files of LLVM IR, or folders to search for *.ll and *.bc
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// LLVM's opt
    #[arg(long, value_name = "PATH", default_value = "opt")]
    opt: PathBuf,
    /// Its pipeline
    #[arg(long, short = 'p', value_name = "PIPELINE")]
    passes: String,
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
    /// The time for one run of opt
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    opt_timeout: Duration,
    /// The time for reducing one finding
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    reduce_timeout: Duration,
    /// Take every Nth file, from the Ith on; I counts from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    /// Also write each reduced pair into this folder
    #[arg(short = 'o', value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Print one JSON object a line for each function
    #[arg(long)]
    json: bool,
    /// Also list the functions that are not proven
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    threads: Threads,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("expected I/N with I from 1 to N, as in 2/8")
}

/// Links to folders are not followed, since they may form a cycle.
fn files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let unreadable = |path: &Path, error| {
        Failure::new(format_args!("could not read '{}': {error}", path.display()))
    };
    let (mut found, mut folders) = (Vec::new(), Vec::new());
    for input in inputs {
        let is_folder = input != Path::new("-")
            && input.metadata().map_err(|error| unreadable(input, error))?.is_dir();
        if is_folder { folders.push(input.clone()) } else { found.push(input.clone()) }
    }
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().map_err(|error| unreadable(&folder, error))? {
            let path = entry.map_err(|error| unreadable(&folder, error))?.path();
            if path.is_dir() && !path.is_symlink() {
                folders.push(path);
            } else if path.is_file()
                && path.extension().is_some_and(|extension| extension == "ll" || extension == "bc")
            {
                found.push(path);
            }
        }
    }
    found.sort();
    found.dedup();
    if found.is_empty() {
        Err(Failure::new("there is no *.ll or *.bc file to check"))
    } else {
        Ok(found)
    }
}

impl Blame {
    fn opt(&self) -> Opt {
        let targets = [("mtriple", &self.mtriple), ("mcpu", &self.mcpu), ("mattr", &self.mattr)];
        let flags =
            targets.iter().filter_map(|(name, value)| Some(format!("-{name}={}", value.as_ref()?)));
        let mut opt = Opt::new(&self.opt);
        (opt.flags, opt.target_flags) = (self.opt_arg.clone(), flags.collect());
        opt.timeout = self.opt_timeout;
        opt
    }

    pub fn run(self) -> Result<u8, Failure> {
        let files: Vec<(usize, PathBuf)> = files(&self.inputs)?
            .into_iter()
            .enumerate()
            .skip(self.shard.0 - 1)
            .step_by(self.shard.1)
            .collect();
        self.threads.start(false)?;
        let checker = self.checking.start(rayon::current_num_threads());
        let blame = blame::Blame::new(self.opt(), &self.passes, checker)?
            .reduce_timeout(self.reduce_timeout);
        if let Some(folder) = &self.output {
            std::fs::create_dir_all(folder).map_err(|error| {
                Failure::new(format_args!("could not create '{}': {error}", folder.display()))
            })?;
        }
        let reporter = Reporter {
            opt: &self.opt(),
            folder: self.output.as_deref(),
            json: self.json,
            verbose: self.verbose,
        };
        let (printer, tally) = (InOrder::new(files.len()), Mutex::new(Tally::default()));
        files.iter().enumerate().par_bridge().try_for_each(|(position, (number, path))| {
            let (findings, trouble) = match input::read(path) {
                Ok(source) => blame.run(&source.bytes),
                Err(_) => (Vec::new(), Some(Trouble::Refused("it cannot be read".into()))),
            };
            tally.lock().expect("counting does not panic").add(&findings, trouble.as_ref());
            printer.print(position, reporter.file(*number, path, &findings, trouble.as_ref())?)
        })?;
        drop(printer);
        let tally = tally.into_inner().expect("counting does not panic");
        if !self.json {
            output::to_stdout(tally.summary())?;
        }
        Ok(tally.status(self.checking.is_bounded()))
    }
}
