//! `theriac reduce`: shrinks a wrong pair.

use std::path::PathBuf;
use std::time::Instant;

use theriac::{Reduced, Verdict};

use super::failure::to_stderr;
use super::threads::Threads;
use super::verify::flags::{Checking, Functions};
use super::verify::read_module;
use super::{Failure, output};

/// Shrink a wrong pair while it stays wrong in the same way
#[derive(clap::Args)]
#[command(
    after_help = "The first wrong pair is reduced, within --timeout.\n\nExit status: 0 reduced, 2 bad \
    input or nothing wrong, 3 time ran out, or no pair is known to be wrong.\n\nExample:\n  theriac reduce pair.ll -o small.ll"
)]
pub struct Reduce {
    /// A module with @src and @tgt, or the first of two; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The targets, matched with the sources by name
    second: Option<PathBuf>,
    /// Where to write the reduced pair; - is standard output
    #[arg(short = 'o', default_value = "-", value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    functions: Functions,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    threads: Threads,
}

impl Reduce {
    pub fn run(self) -> Result<u8, Failure> {
        self.threads.start(true)?;
        let first = read_module(&self.file)?;
        let second = self.second.as_deref().map(read_module).transpose()?;
        let (checker, mut undecided) = (self.checking.start(1), None);
        for pair in self.functions.find(&first, second.as_ref())? {
            let start = Instant::now();
            let outcome = checker.check_pair(pair);
            if outcome.verdict >= Verdict::Bounded {
                continue;
            }
            if outcome.verdict != Verdict::Wrong {
                let ([source, _], verdict) = (pair.names(), outcome.verdict.name());
                undecided.get_or_insert(format!("{source} is {verdict}: {}", outcome.reason));
                continue;
            }
            let time_left = || self.checking.time_for_pair().saturating_sub(start.elapsed());
            return match self.checking.within(time_left(), checker).reduce(pair) {
                Some(reduced) => self.show(&reduced, &outcome.reason),
                None if time_left().is_zero() => {
                    to_stderr("time ran out before anything was reduced; raise --timeout\n");
                    Ok(3)
                }
                None => Err(Failure::new(
                    "the pair is wrong, but was not refuted again once both functions shared one \
                     module; raise --timeout, or compare the modules' globals",
                )),
            };
        }
        let Some(undecided) = undecided else {
            return Err(Failure::new("no pair is wrong, so there is nothing to reduce"));
        };
        to_stderr(&format!("no pair is known to be wrong; {undecided}\n"));
        Ok(3)
    }

    fn show(&self, reduced: &Reduced, reason: &str) -> Result<u8, Failure> {
        output::write(&self.output, &[&reduced.module])?;
        let (before, after) = (reduced.instructions_before, reduced.instructions_after);
        to_stderr(&match reduced.is_complete {
            true => format!("{reason}: reduced from {before} instructions to {after}\n"),
            false => format!(
                "{reason}: stopped short at {after} instructions of {before}; raise --timeout\n"
            ),
        });
        Ok(if reduced.is_complete { 0 } else { 3 })
    }
}
