//! Holds `--max-memory` against what the process really has resident.

use std::cell::Cell;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Asking the system costs some microseconds, so an answer is kept this long.
const FRESH: Duration = Duration::from_millis(1);

static THRESHOLD: OnceLock<usize> = OnceLock::new();

/// Work stops well short of `bytes`, since a table that doubles in size does so in one step.
pub fn cap(bytes: usize) {
    THRESHOLD.get_or_init(|| bytes / 4 * 3);
    theriac_smt::watch_memory(is_short);
}

fn is_short() -> bool {
    thread_local!(static LAST: Cell<Option<(Instant, bool)>> = const { Cell::new(None) });
    let now = Instant::now();
    if let Some((_, answer)) = LAST.get().filter(|&(asked, _)| now - asked < FRESH) {
        return answer;
    }
    let used = memory_stats::memory_stats().map(|stats| stats.physical_mem);
    let answer = used.zip(THRESHOLD.get()).is_some_and(|(used, &threshold)| used > threshold);
    LAST.set(Some((now, answer)));
    answer
}
