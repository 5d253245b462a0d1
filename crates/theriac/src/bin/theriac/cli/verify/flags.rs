//! The flags that say which functions are checked, and how.

use std::time::Duration;

use theriac::{Checker, Exploration, Module, Pair, Selection};

use crate::cli::Failure;
use crate::cli::failure::to_stderr;

const MAX_WIDTHS: usize = 1024;

#[derive(clap::Args)]
pub struct Functions {
    /// Check only this function; may be repeated
    #[arg(long, value_name = "NAME", action = clap::ArgAction::Append)]
    func: Vec<String>,
    /// The name of the source function [default: src]
    #[arg(long, value_name = "NAME")]
    src_fn: Option<String>,
    /// The name of the target function [default: tgt]
    #[arg(long, value_name = "NAME")]
    tgt_fn: Option<String>,
}

impl Functions {
    pub fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection.functions = self.func.clone();
        (selection.source, selection.target) = (self.src_fn.clone(), self.tgt_fn.clone());
        selection
    }

    pub fn find<'a>(
        &self,
        first: &'a Module,
        second: Option<&'a Module>,
    ) -> Result<Vec<Pair<'a>>, Failure> {
        let warn = |warning| to_stderr(&format!("theriac: warning: {warning}\n"));
        Ok(self.selection().find(first, second, warn)?)
    }
}

/// The flags that say how a pair is checked.
#[derive(clap::Args)]
pub struct Checking {
    /// How often each loop of the source may repeat [default: deepen for a few seconds]
    #[arg(long, value_name = "N")]
    src_unroll: Option<u32>,
    /// The same for the target
    #[arg(long, value_name = "N")]
    tgt_unroll: Option<u32>,
    /// Assume that no argument, no memory of the caller's and no result of a call has undef bits
    #[arg(long)]
    disable_undef_input: bool,
    /// Assume that no argument is poison
    #[arg(long)]
    disable_poison_input: bool,
    /// The time for one question to the solver
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 10_000)]
    smt_to: u64,
    /// The time for one pair [default: 20]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// The memory for all pairs in progress, as in 512M or 4G; a plain number is MiB
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = crate::cli::arguments::bytes)]
    max_memory: usize,
    /// Check functions even if they are the same
    #[arg(long)]
    always_verify: bool,
    /// Do not look for counterexamples by running first
    #[arg(long)]
    solve_only: bool,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number of seconds")
}

impl Checking {
    pub fn time_for_pair(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(20))
    }

    /// Whether a proof within a loop bound is what the user asked for.
    pub fn is_bounded(&self) -> bool {
        self.src_unroll.is_some() || self.tgt_unroll.is_some()
    }

    /// Caps the process's memory, and gives the checker for one of `at_once` pairs that are checked
    /// at the same time.
    pub fn start(&self, at_once: usize) -> Checker {
        Checker::limit_process_memory(self.max_memory);
        self.within(self.time_for_pair(), Checker::new())
            .unroll_each(self.src_unroll, self.tgt_unroll)
            .undef_inputs(!self.disable_undef_input)
            .poison_inputs(!self.disable_poison_input)
            .max_memory(self.max_memory / at_once.max(1))
            .always_verify(self.always_verify)
            .solve_only(self.solve_only)
    }

    /// Gives `checker` this much time for a pair, and `-smt-to` for each question.
    pub fn within(&self, time: Duration, checker: Checker) -> Checker {
        checker.timeout(time).query_timeout(Duration::from_millis(self.smt_to))
    }
}

#[derive(clap::Args)]
pub struct Explore {
    /// Offer proven repairs for a wrong pair, and more flags and fewer freezes for a right one
    #[arg(long)]
    suggest: bool,
    /// Also check the pair with its main integer type at each of these widths, as in 1-16,32,64
    #[arg(long, value_name = "LIST", value_parser = widths)]
    widths: Option<Widths>,
}

#[derive(Clone)]
struct Widths(Vec<u32>);

fn widths(text: &str) -> Result<Widths, String> {
    let mut all = Vec::new();
    for item in text.split(',') {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        let number = |digits: &str| {
            digits.trim().parse().ok().filter(|width| (1..=Exploration::MAX_WIDTH).contains(width))
        };
        let Some((low, high)) = number(low).zip(number(high)).filter(|(low, high)| low <= high)
        else {
            return Err(format!("'{item}' is not a width such as 8, or a range such as 1-16"));
        };
        all.extend((low..=high).take(MAX_WIDTHS + 1));
    }
    all.sort_unstable();
    all.dedup();
    if all.len() > MAX_WIDTHS {
        Err(format!("more than {MAX_WIDTHS} widths"))
    } else {
        Ok(Widths(all))
    }
}

impl Explore {
    pub fn exploration(&self) -> Exploration {
        let mut exploration = Exploration::default();
        exploration.suggest = self.suggest;
        exploration.widths = self.widths.as_ref().map(|widths| widths.0.clone());
        exploration
    }
}
