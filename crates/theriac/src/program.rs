//! Running a function in the interpreter, which catches all undefined behaviour.
//!
//! ```
//! use theriac::program::{End, Program, RunOptions};
//!
//! let text = "define i8 @f(i8 %x) {\n  %r = udiv i8 100, %x\n  ret i8 %r\n}";
//! let mut shown = Vec::new();
//! let end = Program::new("f.ll", text, None, &["7"])?.run(&RunOptions::default(), &mut shown)?;
//! assert_eq!((end, &shown[..]), (End::Finished, &b"i8 14\n"[..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod console;
mod driver;
mod show;

use std::collections::HashSet;
use std::io::{self, Write};

use theriac_base::ApInt;
use theriac_interp::{Choices, Ending, Options, Outcome, Search, Site};

use console::Console;
pub use driver::Program;

/// [`Program::run_all`] stops after this many executions.
const MAX_EXECUTIONS: usize = 100_000;

/// How a [`Program`] is run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// Whether to show each instruction as it runs, with its value.
    pub trace: bool,
    /// When to give up. The default is 100 million steps, or one million with a trace.
    pub max_steps: Option<u64>,
    /// The factor of scalable vectors, from 1 to 1024.
    pub vscale: u32,
}

impl Default for RunOptions {
    fn default() -> Self {
        RunOptions { trace: false, max_steps: None, vscale: 1 }
    }
}

impl RunOptions {
    fn for_interpreter(&self) -> Options {
        Options {
            max_steps: self.max_steps.unwrap_or(if self.trace { 1_000_000 } else { 100_000_000 }),
            trace: self.trace,
            whole_program: true,
            forgets: true,
            vscale: self.vscale.clamp(1, 1024),
            ..Options::default()
        }
    }
}

/// How a run ended. They are ordered with the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum End {
    /// It reached undefined behaviour.
    Undefined,
    /// It could not be run to its end.
    Unfinished,
    /// It returned, unwound or exited.
    Finished,
}

impl End {
    fn of(ending: &Ending) -> End {
        match ending {
            Ending::Returned(_) | Ending::Unwound | Ending::Exited => End::Finished,
            Ending::Undefined { .. } => End::Undefined,
            Ending::Hangs | Ending::OutOfSteps | Ending::Unsupported { .. } => End::Unfinished,
        }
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

impl Program {
    /// Runs it once, with zero for each choice. `out` gets what the program prints, and then its
    /// result or its undefined behaviour.
    pub fn run(&self, options: &RunOptions, out: &mut dyn Write) -> io::Result<End> {
        // A trace comes before what the program prints.
        let mut console = if options.trace { Console::default() } else { Console::live(out) };
        let mut choices = Ordinary::default();
        let outcome = self.execute(&mut console, &mut choices, &options.for_interpreter());
        let report = show::report(self, &outcome, console.finish()?);
        out.write_all(&report)?;
        if choices.had_others {
            out.write_all(b"note: other executions are possible; --all tries them\n")?;
        }
        Ok(End::of(&outcome.ending))
    }

    /// Tries the choices that undef, `freeze`, NaNs and allocation leave open. `out` gets each
    /// different end, and the result is the worst of them.
    pub fn run_all(&self, options: &RunOptions, out: &mut dyn Write) -> io::Result<End> {
        let (mut options, mut search) = (options.for_interpreter(), Search::new(8, Vec::new()));
        let (mut reports, mut worst, mut executions) = (HashSet::new(), End::Finished, 0);
        let is_complete = loop {
            let mut console = Console::default();
            let outcome = self.execute(&mut console, &mut search, &options);
            let report = show::report(self, &outcome, console.finish()?);
            if !reports.contains(&report) {
                out.write_all(&report)?;
                reports.insert(report);
            }
            worst = worst.min(End::of(&outcome.ending));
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
            out.write_all(b"note: there are too many executions to try them all\n")?;
        }
        Ok(worst)
    }

    fn execute(
        &self,
        console: &mut Console,
        choices: &mut dyn Choices,
        options: &Options,
    ) -> Outcome {
        theriac_interp::run(&self.module, self.entry(), &[], console, choices, options)
    }
}
