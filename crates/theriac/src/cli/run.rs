//! `theriac run`: executes a function in the interpreter.

mod console;
mod driver;
mod show;

use std::path::PathBuf;

use theriac_interp::{Ending, Options, Search};

use super::{Failure, input, output};
use console::Console;
use driver::Program;

/// `--all` stops after this many executions.
const MAX_EXECUTIONS: usize = 100_000;

/// Execute a function, and print its result or its undefined behaviour
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 it ended, 1 undefined behaviour, 2 bad input, 3 it could not be \
    run to its end.\n\nExample:\n  theriac run --func gcd --trace gcd.ll 12 -18"
)]
pub struct Run {
    /// LLVM IR, or - for standard input
    file: PathBuf,
    /// One LLVM constant for each parameter, without its type: 7, poison, '<i8 1, i8 2>', @g.
    /// '&TYPE VALUE' is a pointer to a new object
    #[arg(allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The function to run [default: main, or the only one]
    #[arg(long, value_name = "NAME")]
    func: Option<String>,
    /// Print each instruction as it runs, with its value
    #[arg(long)]
    trace: bool,
    /// Try the choices that undef, freeze, NaNs and allocation leave, and print each different end
    #[arg(long, conflicts_with = "trace")]
    all: bool,
    /// Give up after this many steps [default: 100000000; 1000000 with --trace]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// The factor of scalable vectors
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    vscale: u32,
}

fn status(ending: &Ending) -> u8 {
    match ending {
        Ending::Returned(_) | Ending::Unwound | Ending::Exited => 0,
        Ending::Undefined { .. } => 1,
        Ending::Hangs | Ending::OutOfSteps | Ending::Unsupported { .. } => 3,
    }
}

impl Run {
    pub fn run(self) -> Result<u8, Failure> {
        let program =
            Program::new(input::read_ir(&self.file)?, self.func.as_deref(), &self.arguments)?;
        let mut options = Options {
            max_steps: self.max_steps.unwrap_or(if self.trace { 1_000_000 } else { 100_000_000 }),
            trace: self.trace,
            enter_calls: true,
            whole_program: true,
            vscale: self.vscale,
            ..Options::default()
        };
        let mut search = Search::new(8, Vec::new());
        let (mut reports, mut worst, mut executions) = (Vec::<Vec<u8>>::new(), 0, 0);
        let is_complete = loop {
            let mut console = Console::default();
            let outcome = theriac_interp::run(
                &program.module,
                program.entry(),
                &[],
                &mut console,
                &mut search,
                &options,
            );
            let report = show::report(&program, &outcome, console.output);
            if !reports.contains(&report) {
                reports.push(report);
            }
            worst = if worst == 1 {
                1
            } else {
                [status(&outcome.ending), worst].into_iter().find(|&s| s != 0).unwrap_or(0)
            };
            options.max_steps = options.max_steps.saturating_sub(outcome.steps);
            executions += 1;
            if !search.advance() {
                break search.is_exhaustive();
            }
            if !self.all || executions == MAX_EXECUTIONS || options.max_steps < outcome.steps {
                break false;
            }
        };
        match (is_complete, self.all) {
            (true, _) => {}
            (false, true) => {
                reports.push(b"note: there are too many executions to try them all\n".into())
            }
            (false, false) => {
                reports.push(b"note: other executions are possible; --all tries them\n".into())
            }
        }
        output::write("-".as_ref(), &reports)?;
        Ok(worst)
    }
}
