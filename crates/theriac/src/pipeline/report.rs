//! What a run has to tell its client.

use super::log::Log;
use crate::Error;
use std::time::Duration;

/// What a run of a [`Pipeline`](crate::Pipeline) printed, counted and measured.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Traces, warnings and the output of printing passes, unless they went to the pipeline's
    /// [log](crate::Pipeline::with_log).
    pub messages: String,
    /// What the passes did, sorted by pass. It is empty unless
    /// [asked for](crate::Diagnostics::statistics).
    pub statistics: Vec<Statistic>,
    /// The time of each pass, summed over the threads. It is empty unless
    /// [asked for](crate::Diagnostics::time_passes).
    pub times: Vec<(&'static str, Duration)>,
}

/// One line of `-stats`.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Statistic {
    /// The name of the pass.
    pub pass: &'static str,
    /// What was counted. It is for people, and its wording may change.
    pub description: String,
    /// How often it happened.
    pub count: u64,
}

impl Report {
    /// Ends a run: its messages go to the log, and its error, if any, is returned.
    pub(super) fn new(run: theriac_passes::Report, log: Log) -> Result<Report, Error> {
        log.write(&run.messages);
        if let Some(cause) = run.error {
            return Err(Error::new(cause, None));
        }
        let statistic = |((pass, description), count)| Statistic { pass, description, count };
        Ok(Report {
            messages: log.into_text(),
            statistics: run.counts.into_iter().map(statistic).collect(),
            times: run.times.into_iter().collect(),
        })
    }

    pub(super) fn add_time(&mut self, phase: &'static str, time: Duration) {
        match self.times.iter_mut().find(|known| known.0 == phase) {
            Some(known) => known.1 += time,
            None => self.times.push((phase, time)),
        }
    }
}
