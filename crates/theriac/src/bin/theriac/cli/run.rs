//! `theriac run`: executes a function in the interpreter.

mod console;
mod driver;
mod show;

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use theriac_base::ApInt;
use theriac_interp::{Choices, Ending, Options, Outcome, Search, Site};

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
    /// Give up once the run needs this much memory, as in 512M or 4G; a plain number is MiB
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = super::arguments::bytes)]
    max_memory: usize,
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

/// Makes the ordinary choice each time. Unlike a [`Search`], it keeps no list of them.
#[derive(Default)]
struct Ordinary {
    had_others: bool,
}

impl Choices for Ordinary {
    fn bits(&mut self, _: Site, width: u32) -> ApInt {
        self.had_others = true;
        ApInt::zero(width)
    }

    fn index(&mut self, _: Site, count: usize) -> usize {
        self.had_others |= count > 1;
        0
    }
}

fn give_up_for_memory() -> ! {
    let (mut out, message) =
        (std::io::stdout(), b"gave up at the limit on memory (--max-memory)\n");
    // The exit status says as much if this fails.
    let _ = out.write_all(console::end_of_line()).and_then(|()| out.write_all(message));
    std::process::exit(3)
}

fn execute(
    program: &Program,
    console: &mut Console,
    choices: &mut dyn Choices,
    options: &Options,
) -> Outcome {
    theriac_interp::run(&program.module, program.entry(), &[], console, choices, options)
}

fn run_once(program: &Program, options: &Options) -> Result<u8, Failure> {
    // A trace comes before what the program prints.
    let mut console = if options.trace { Console::default() } else { Console::live() };
    let mut choices = Ordinary::default();
    let outcome = execute(program, &mut console, &mut choices, options);
    let report = show::report(program, &outcome, console.finish()?);
    let note = "note: other executions are possible; --all tries them\n";
    let note = if choices.had_others { note } else { "" };
    output::write("-".as_ref(), &[console::end_of_line(), &report, note.as_bytes()])?;
    Ok(status(&outcome.ending))
}

fn run_all(program: &Program, mut options: Options) -> Result<u8, Failure> {
    let mut search = Search::new(8, Vec::new());
    let (mut reports, mut worst, mut executions) = (HashSet::new(), 0, 0);
    let is_complete = loop {
        let mut console = Console::default();
        let outcome = execute(program, &mut console, &mut search, &options);
        let report = show::report(program, &outcome, console.finish()?);
        if !reports.contains(&report) {
            output::to_stdout(&report)?;
            reports.insert(report);
        }
        if worst != 1 && status(&outcome.ending) != 0 {
            worst = status(&outcome.ending);
        }
        options.max_steps = options.max_steps.saturating_sub(outcome.steps);
        executions += 1;
        if !search.advance() {
            break search.is_exhaustive();
        }
        if executions == MAX_EXECUTIONS || options.max_steps < outcome.steps {
            break false;
        }
    };
    if !is_complete {
        output::to_stdout("note: there are too many executions to try them all\n")?;
    }
    Ok(worst)
}

impl Run {
    pub fn run(self) -> Result<u8, Failure> {
        let program =
            Program::new(input::read_ir(&self.file)?, self.func.as_deref(), &self.arguments)?;
        let options = Options {
            max_steps: self.max_steps.unwrap_or(if self.trace { 1_000_000 } else { 100_000_000 }),
            trace: self.trace,
            whole_program: true,
            forgets: true,
            vscale: self.vscale,
            ..Options::default()
        };
        // This gives standard output its buffer while there is still room for one.
        output::to_stdout("")?;
        crate::allocator::set_limit(self.max_memory, give_up_for_memory);
        if self.all { run_all(&program, options) } else { run_once(&program, &options) }
    }
}
