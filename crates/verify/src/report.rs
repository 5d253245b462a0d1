//! What a check is asked to do, and what it answers.

use std::fmt;
use std::time::{Duration, Instant};

use crate::Counterexample;

#[derive(Clone, Debug)]
pub struct Options {
    /// How often each loop of the source, and of the target, may go round again. With neither given,
    /// induction is tried first. After that `None` starts at one and doubles for about a second, or
    /// for up to a quarter of the time until every block is reached.
    pub unroll: [Option<u32>; 2],
    /// Whether arguments, the caller's memory and the results of calls may have undef bits.
    pub undef_inputs: bool,
    pub poison_inputs: bool,
    /// The time for the whole pair.
    pub timeout: Duration,
    /// The time for one question to the solver.
    pub query_timeout: Duration,
    /// The limit in bytes on an estimate of the memory in use.
    pub max_memory: usize,
    /// Whether to check two functions even if they are the same.
    pub always_verify: bool,
    /// Whether to look for counterexamples by running, before and after solving.
    pub runs_first: bool,
    /// Whether the target may rest on what other functions do, as it may after a module pass. If
    /// not, no callee is read, and a function must be right for all arguments and all memory.
    pub across_functions: bool,
    /// Whether to fill in [`Report::queries`].
    pub keep_queries: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            unroll: [None; 2],
            undef_inputs: true,
            poison_inputs: true,
            timeout: Duration::from_secs(20),
            query_timeout: Duration::from_secs(10),
            max_memory: 2 << 30,
            always_verify: false,
            runs_first: true,
            across_functions: true,
            keep_queries: false,
        }
    }
}

impl Options {
    pub(crate) fn deadline(&self, start: Instant) -> Instant {
        start + self.timeout.min(Duration::from_secs(1 << 30))
    }
}

/// The answer for a pair. They are ordered with the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Verdict {
    /// There is a counterexample, replayed in the interpreter.
    Wrong,
    #[default]
    Unknown,
    Unsupported,
    /// Proven for the executions within a loop bound.
    Bounded,
    /// Proven for all inputs.
    Correct,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Wrong => "wrong",
            Verdict::Unknown => "unknown",
            Verdict::Unsupported => "unsupported",
            Verdict::Bounded => "bounded",
            Verdict::Correct => "correct",
        }
    }
}

/// How often each loop may go round again. `None` for a function without loops.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Bound {
    pub source: Option<u32>,
    pub target: Option<u32>,
    /// Whether the options asked for a bound. If not, a proof within it is no answer.
    pub is_given: bool,
}

impl fmt::Display for Bound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides = [(self.source, "source"), (self.target, "target")];
        let limit = |(times, side): (Option<u32>, &str)| Some(format!("{} in the {side}", times?));
        let limits: Vec<String> = sides.into_iter().filter_map(limit).collect();
        write!(out, "only where no loop repeats more often than {}", limits.join(" and "))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub verdict: Verdict,
    /// The kind of mismatch, the bound, why there is no answer, or what is not supported.
    pub reason: String,
    pub counterexample: Option<Box<Counterexample>>,
    pub bound: Option<Bound>,
    /// The labels of the blocks, of the source and of the target, that the bound does not reach.
    pub unreached: [Vec<String>; 2],
    /// Whether the functions have loops, and every execution ends within the bound.
    pub loops_are_covered: bool,
    /// Whether the functions differ only in the names of their values.
    pub is_identical: bool,
    /// Whether the function is local, and is correct only for the calls that its module makes.
    pub is_proven_in_callers: bool,
    pub warnings: Vec<String>,
    /// Each question to the solver in SMT-LIB, with its answer as the status.
    pub queries: Vec<String>,
    pub time: Duration,
}

impl Report {
    pub(crate) fn unknown(reason: impl Into<String>) -> Report {
        Report { verdict: Verdict::Unknown, reason: reason.into(), ..Report::default() }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.reason == theriac_smt::Unknown::Timeout.to_string()
    }
}

/// Why a check ends without an answer.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    Unknown(String),
    Unsupported(String),
    /// The difference that was found rests on something that is not pinned down.
    Doubt(String),
    /// The strict model has a difference, which a run may not be able to show.
    Strict(String),
}

impl Stop {
    pub fn unsupported(what: impl Into<String>) -> Stop {
        Stop::Unsupported(what.into())
    }
}

impl From<theriac_smt::Unknown> for Stop {
    fn from(reason: theriac_smt::Unknown) -> Stop {
        Stop::Unknown(reason.to_string())
    }
}
