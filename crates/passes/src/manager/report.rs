//! What a run has to tell its user.

use super::Worker;
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Clone, Default, Debug)]
pub struct Report {
    /// Traces, warnings and the output of printing passes.
    pub messages: String,
    pub error: Option<String>,
    /// The statistics, by pass and then by what was counted.
    pub counts: BTreeMap<(&'static str, String), u64>,
    /// The time that each pass took, summed over the threads.
    pub times: BTreeMap<&'static str, Duration>,
}

impl Report {
    /// Joins the reports of the threads of one run. Messages come in the order of the functions.
    pub fn of_workers(workers: impl IntoIterator<Item = Worker>) -> Report {
        let (mut report, mut filed) = (Report::default(), Vec::new());
        for mut worker in workers {
            report.absorb(worker.report);
            filed.append(&mut worker.filed);
        }
        filed.sort_by_key(|(function, _)| *function);
        filed.into_iter().for_each(|(_, later)| report.absorb(later));
        report
    }

    /// Adds what a later function or another thread reported.
    pub fn absorb(&mut self, later: Report) {
        self.messages.push_str(&later.messages);
        self.error = self.error.take().or(later.error);
        for (key, count) in later.counts {
            *self.counts.entry(key).or_default() += count;
        }
        for (pass, time) in later.times {
            *self.times.entry(pass).or_default() += time;
        }
    }
}
