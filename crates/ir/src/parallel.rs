//! Splits work into runs that are large enough to give to a thread.

use std::ops::Range;

use rayon::prelude::*;

/// Cuts `0..count` into runs whose weights add up to about `limit`.
pub fn runs(count: usize, limit: usize, weight: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    cut(count, weight, |total| total >= limit)
}

/// Works like [`runs`], but with several threads the last runs grow shorter, so that all finish
/// together.
pub fn tapering_runs(
    count: usize,
    limit: usize,
    weight: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let threads = rayon::current_num_threads();
    let mut left: usize = (0..count).map(&weight).sum();
    cut(count, weight, |total| {
        let share = if threads > 1 { left / (2 * threads) } else { limit };
        let is_full = total >= share.clamp(limit / 16, limit);
        left -= if is_full { total } else { 0 };
        is_full
    })
}

fn cut(
    count: usize,
    weight: impl Fn(usize) -> usize,
    mut is_full: impl FnMut(usize) -> bool,
) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut total) = (Vec::new(), 0, 0);
    for index in 0..count {
        total += weight(index);
        if is_full(total) || index + 1 == count {
            runs.push(start..index + 1);
            (start, total) = (index + 1, 0);
        }
    }
    runs
}

/// Runs `work` on each of `0..count` tasks, which are started in order, and gives the results in
/// order. Each thread keeps one `state`. A single task starts no thread pool.
pub fn map_tasks<State: Send, Output: Send>(
    count: usize,
    state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, usize) -> Output + Sync,
) -> Vec<Output> {
    map_tasks_keeping_states(count, state, work).0
}

pub fn map_tasks_keeping_states<State: Send, Output: Send>(
    count: usize,
    state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, usize) -> Output + Sync,
) -> (Vec<Output>, Vec<State>) {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let claim = || {
        Some(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)).filter(|&task| task < count)
    };
    let worker = |_| {
        let mut own = None;
        let results: Vec<_> = std::iter::from_fn(claim)
            .map(|task| (task, work(own.get_or_insert_with(&state), task)))
            .collect();
        (results, own)
    };
    let threads = if count > 1 { rayon::current_num_threads().min(count) } else { 1 };
    let (results, states): (Vec<_>, Vec<_>) = match threads {
        1 => std::iter::once(0).map(worker).unzip(),
        _ => (0..threads).into_par_iter().with_max_len(1).map(worker).unzip(),
    };
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    results.sort_unstable_by_key(|result| result.0);
    (results.into_iter().map(|result| result.1).collect(), states.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_taper_only_with_several_threads() {
        let lengths = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let runs = pool.install(|| tapering_runs(100, 32, |_| 1));
            assert!(runs.iter().cloned().flatten().eq(0..100));
            runs.iter().map(Range::len).collect::<Vec<_>>()
        };
        assert_eq!(lengths(1), [32, 32, 32, 4]);
        assert_eq!(lengths(2)[..4], [25, 18, 14, 10]);
    }
}
