//! Sharing time out among changes. Most take milliseconds, and what they save goes to the hard ones.
//!
//! The time is the processor's, so that a busy machine proves about as much as an idle one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

/// The savings start at this many average changes, so that a small input is not hurried.
const HEAD_START: i64 = 64;
/// One check may draw this fraction of the savings.
const DRAW: i64 = 5;
const MAX_SLOWDOWN: f64 = 8.0;

#[derive(Debug, Default)]
pub struct Budget {
    /// What each change adds to the savings. With `None`, a change has all the time it wants.
    average: Option<Duration>,
    saved_microseconds: AtomicI64,
    /// How long all checks have taken, in microseconds of the clock and of the processor.
    taken: [AtomicI64; 2],
    deadline: Option<Instant>,
    stop: Arc<AtomicBool>,
}

/// It is capped at a day, so that sums cannot overflow.
fn microseconds(time: Duration) -> i64 {
    time.min(Duration::from_secs(24 * 60 * 60)).as_micros() as i64
}

impl Budget {
    /// The time for a change on average, unless the user chooses.
    pub const USUAL_AVERAGE: Duration = Duration::from_millis(150);

    /// It is over once `total` has passed, or `stop` is set.
    pub fn new(average: Option<Duration>, total: Duration, stop: Arc<AtomicBool>) -> Budget {
        let saved_microseconds = (HEAD_START * average.map_or(0, microseconds)).into();
        let deadline = Instant::now().checked_add(total);
        Budget { average, saved_microseconds, taken: Default::default(), deadline, stop }
    }

    fn time_left(&self) -> Duration {
        match self.deadline {
            _ if self.stop.load(Relaxed) => Duration::ZERO,
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        }
    }

    pub fn is_over(&self) -> bool {
        self.time_left().is_zero()
    }

    /// How many times longer than their processor time the checks have taken.
    fn slowdown(&self) -> f64 {
        let [clock, processor] = self.taken.each_ref().map(|time| time.load(Relaxed).max(1) as f64);
        (clock / processor).clamp(1.0, MAX_SLOWDOWN)
    }

    /// The time on the clock for each of `count` changes. Even in debt, it is enough for an easy one.
    pub fn share(&self, count: usize) -> Duration {
        let drawn = self.saved_microseconds.load(Relaxed).max(0) / DRAW / count.max(1) as i64;
        let share = |average| {
            Duration::from_micros((microseconds(average) + drawn) as u64).mul_f64(self.slowdown())
        };
        self.average.map_or(Duration::MAX, share).min(self.time_left())
    }

    /// Adds the time for one more change.
    pub fn earn(&self) {
        self.saved_microseconds.fetch_add(self.average.map_or(0, microseconds), Relaxed);
    }

    pub fn spend<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = (Instant::now(), ThreadTime::now());
        let result = work();
        self.charge([start.0.elapsed(), start.1.elapsed()]);
        result
    }

    fn charge(&self, times @ [_, processor]: [Duration; 2]) {
        self.saved_microseconds.fetch_sub(microseconds(processor), Relaxed);
        for (total, time) in self.taken.iter().zip(times) {
            total.fetch_add(microseconds(time), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hard_changes_get_what_easy_ones_save() {
        let average = Duration::from_millis(100);
        let budget = Budget::new(Some(average), Duration::MAX, Arc::default());
        let (mut total, mut last) = (Duration::ZERO, Duration::ZERO);
        for change in 1..=1000 {
            budget.earn();
            if change % 10 == 0 {
                last = budget.share(1);
                budget.charge([last; 2]);
                total += last;
            }
        }
        assert!(total <= average * (1000 + HEAD_START as u32), "{total:?}");
        assert!(last >= average * 9, "{last:?}");
    }

    #[test]
    fn a_busy_machine_gives_each_change_longer() {
        let share_after = |clock| {
            let budget = Budget::new(Some(Duration::from_secs(1)), Duration::MAX, Arc::default());
            budget.charge([clock, 4].map(Duration::from_secs));
            budget.share(1).as_secs()
        };
        assert_eq!([4, 12].map(share_after), [13, 39]);
    }

    #[test]
    fn stopping_leaves_no_time() {
        let stop = Arc::new(AtomicBool::new(false));
        let budget = Budget::new(None, Duration::MAX, stop.clone());
        assert_eq!(budget.share(1), Duration::MAX);
        stop.store(true, Relaxed);
        assert!(budget.is_over() && budget.share(1).is_zero());
    }
}
