//! `theriac reduce`: shrinks a wrong pair.

use std::path::PathBuf;
use std::time::Instant;

use theriac_verify::{Judge, Options, Reduction, Side, Specimen, Verdict, verify};

use super::failure::to_stderr;
use super::threads::Threads;
use super::verify::pairs::{Selection, spelled};
use super::verify::{Checking, read_module};
use super::{Failure, output, specimen};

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
    selection: Selection,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    threads: Threads,
}

/// The smallest pair found that is still wrong, or `None` if the two are not wrong in one module.
pub fn reduced(source: Side, target: Side, options: &Options) -> Option<Specimen> {
    reduction(source, target, options, Instant::now()).map(|reduction| reduction.specimen)
}

/// The time for shrinking is what is left of the timeout since `start`.
fn reduction(source: Side, target: Side, options: &Options, start: Instant) -> Option<Reduction> {
    let whole = specimen::of(source, target)?;
    let refute = |specimen: &Specimen| {
        verify(specimen.sides()[0], specimen.sides()[1], options).counterexample
    };
    let example = *refute(&whole)?;
    let mismatch = example.mismatch;
    let timeout = options.timeout.saturating_sub(start.elapsed());
    let small = theriac_verify::reduce(
        &whole,
        example,
        &Judge::new(&Options { timeout, ..options.clone() }),
    );
    // The user will check the result, so it must be wrong to the verifier as it is to the reducer.
    let is_wrong = refute(&small.specimen).is_some_and(|found| found.mismatch <= mismatch);
    Some(if is_wrong { small } else { Reduction { specimen: whole, is_complete: false } })
}

fn instructions(sides: [Side; 2]) -> usize {
    sides.iter().map(|side| side.function.all_insts().count()).sum()
}

impl Reduce {
    pub fn run(self) -> Result<u8, Failure> {
        self.threads.start(true)?;
        let first = read_module(&self.file)?;
        let second = self.second.as_deref().map(read_module).transpose()?;
        let (options, mut undecided) = (self.checking.start(1), None);
        for pair in self.selection.find(&first, second.as_ref())? {
            let start = Instant::now();
            let report = verify(pair.source, pair.target, &options);
            match report.verdict {
                Verdict::Wrong => {}
                Verdict::Unknown | Verdict::Unsupported => {
                    undecided.get_or_insert(format!(
                        "{} is {}: {}",
                        spelled(pair.source),
                        report.verdict.name(),
                        report.reason
                    ));
                    continue;
                }
                Verdict::Bounded | Verdict::Correct => continue,
            }
            let Some(Reduction { specimen: small, is_complete }) =
                reduction(pair.source, pair.target, &options, start)
            else {
                if start.elapsed() >= options.timeout {
                    to_stderr("time ran out before anything was reduced; raise --timeout\n");
                    return Ok(3);
                }
                return Err(Failure::new(
                    "the pair is wrong, but was not refuted again once both functions shared one module; raise --timeout, or compare the modules' globals",
                ));
            };
            output::write(&self.output, &[specimen::text(&small)])?;
            let (before, after) =
                (instructions([pair.source, pair.target]), instructions(small.sides()));
            let reason = report.reason;
            to_stderr(&match is_complete {
                true => format!("{reason}: reduced from {before} instructions to {after}\n"),
                false => format!(
                    "{reason}: stopped short at {after} instructions of {before}; raise --timeout\n"
                ),
            });
            return Ok(if is_complete { 0 } else { 3 });
        }
        let Some(undecided) = undecided else {
            return Err(Failure::new("no pair is wrong, so there is nothing to reduce"));
        };
        to_stderr(&format!("no pair is known to be wrong; {undecided}\n"));
        Ok(3)
    }
}
