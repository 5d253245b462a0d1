//! Many quick checks under one deadline, for the tools that search around a pair.

use std::time::{Duration, Instant};

use crate::surgery::Specimen;
use crate::{Counterexample, Options, Report, Trial, Verdict, verify};

/// No one check takes more than this share of the time.
const SHARE: u32 = 8;

/// The better first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Proof {
    Complete,
    /// Only for executions within a loop bound.
    Bounded,
}

#[derive(Clone)]
pub struct Judge {
    options: Options,
    pub(crate) deadline: Instant,
}

impl Judge {
    /// `options.timeout` is for all its checks together.
    pub fn new(options: &Options) -> Judge {
        let deadline = Instant::now() + options.timeout.min(Duration::from_secs(1 << 30));
        Judge {
            options: Options {
                timeout: options.timeout / SHARE,
                keep_queries: false,
                ..options.clone()
            },
            deadline,
        }
    }

    /// With time for one more check, even if it has run out.
    pub(crate) fn at_leisure(&self) -> Judge {
        Judge { deadline: Instant::now() + self.options.timeout, ..self.clone() }
    }

    fn check(&self, specimen: &Specimen) -> Option<Report> {
        let timeout =
            self.deadline.checked_duration_since(Instant::now())?.min(self.options.timeout);
        let [source, target] = specimen.sides();
        Some(verify(source, target, &Options { timeout, ..self.options.clone() }))
    }

    /// A proof that comes with a warning, as of a source that is always undefined, is none.
    pub(crate) fn prove(&self, specimen: &Specimen) -> Option<Proof> {
        match self.check(specimen).filter(|report| report.warnings.is_empty())?.verdict {
            Verdict::Correct => Some(Proof::Complete),
            Verdict::Bounded => Some(Proof::Bounded),
            _ => None,
        }
    }

    pub fn refute(&self, specimen: &Specimen) -> Option<Counterexample> {
        self.check(specimen)?.counterexample.map(|example| *example)
    }

    pub(crate) fn trial<'s>(&self, specimen: &'s Specimen, vscale: u32) -> Trial<'s> {
        let ([source, target], Options { undef_inputs, poison_inputs, .. }) =
            (specimen.sides(), &self.options);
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
