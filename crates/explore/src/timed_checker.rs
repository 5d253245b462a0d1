//! Many quick checks under one deadline, for the tools that search around a pair.

use std::time::{Duration, Instant};

use crate::editing::PairModule;
use theriac_verify::{Counterexample, Options, Report, Trial, Verdict, verify};

/// No one check takes more than this share of the time.
const SHARE: u32 = 8;

/// How much a proof covers. They are ordered with the better first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Proof {
    Complete,
    /// It covers only the executions within a loop bound.
    Bounded,
}

#[derive(Clone)]
pub struct TimedChecker {
    options: Options,
    pub(crate) deadline: Instant,
}

impl TimedChecker {
    /// `options.timeout` is for all its checks together.
    pub fn new(options: &Options) -> TimedChecker {
        let deadline = Instant::now() + options.timeout.min(Duration::from_secs(1 << 30));
        TimedChecker {
            options: Options {
                timeout: options.timeout / SHARE,
                keep_queries: false,
                ..options.clone()
            },
            deadline,
        }
    }

    /// A copy that has time for one more check, even if the deadline has passed.
    pub(crate) fn with_one_more_check(&self) -> TimedChecker {
        TimedChecker { deadline: Instant::now() + self.options.timeout, ..self.clone() }
    }

    fn check(&self, pair: &PairModule) -> Option<Report> {
        let timeout =
            self.deadline.checked_duration_since(Instant::now())?.min(self.options.timeout);
        let [source, target] = pair.sides();
        Some(verify(source, target, &Options { timeout, ..self.options.clone() }))
    }

    /// A proof that comes with a warning, as of a source that is always undefined, is none.
    pub(crate) fn prove(&self, pair: &PairModule) -> Option<Proof> {
        match self.check(pair).filter(|report| report.warnings.is_empty())?.verdict {
            Verdict::Correct => Some(Proof::Complete),
            Verdict::Bounded => Some(Proof::Bounded),
            _ => None,
        }
    }

    pub fn refute(&self, pair: &PairModule) -> Option<Counterexample> {
        self.check(pair)?.counterexample.map(|example| *example)
    }

    pub(crate) fn trial<'s>(&self, pair: &'s PairModule, vscale: u32) -> Trial<'s> {
        let ([source, target], Options { undef_inputs, poison_inputs, .. }) =
            (pair.sides(), &self.options);
        Trial {
            source,
            target,
            vscale,
            undef_inputs: *undef_inputs,
            poison_inputs: *poison_inputs,
            deadline: self.deadline,
        }
    }
}
