//! The state of each thread, and the sharing out of work among threads.

use super::{Analyses, Report};
use std::any::Any;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use theriac_ir::{Context, Fixpoint, Function, GlobalId, View, verify_new_function};

/// Functions with this many values in all are worth waking another thread for.
const VALUES_PER_THREAD: usize = 300;

/// With this many, the threads finish at about the same time.
const BATCHES_PER_THREAD: usize = 8;

/// What one thread keeps from pass to pass and from function to function.
#[derive(Default)]
pub struct Worker {
    pub report: Report,
    /// The messages and errors so far, each under the function that it is about.
    pub(super) filed: Vec<(GlobalId, Report)>,
    pub(super) analyses: Analyses,
    /// The fixpoint of the function that a pass is running on.
    pub(super) fixpoint: Fixpoint,
    /// That function's loops, as the last loop pass was given them.
    pub(crate) loops: Option<crate::Loops>,
    pub(crate) has_met_loops: bool,
    pub(super) scratch: Vec<Box<dyn Any + Send>>,
}

impl Worker {
    /// Checks that a batch that was just parsed is well formed. The passes then reuse the dominator
    /// trees that this builds.
    pub fn check_input(&mut self, cx: &Context, batch: &[Function]) -> bool {
        batch.iter().enumerate().all(|(position, function)| {
            function.prefetch();
            self.analyses.switch_to(position);
            verify_new_function(View::new(cx, function), &mut self.analyses.dominators).is_ok()
        })
    }

    /// Files what was just reported under this function. Returns false if that was an error.
    #[inline]
    pub(super) fn file_report(&mut self, function: GlobalId) -> bool {
        let succeeded = self.report.error.is_none();
        if !self.report.messages.is_empty() || !succeeded {
            self.filed.push((function, std::mem::take(&mut self.report)));
        }
        succeeded
    }
}

/// The workers of one stage.
pub(super) struct Workers {
    idle: Mutex<Vec<Worker>>,
    keeps_order: bool,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Workers {
    pub fn new(keeps_order: bool) -> Workers {
        Workers { idle: Mutex::default(), keeps_order }
    }

    /// Runs `work` on each batch, and returns whether it succeeded on all. In parallel a failure
    /// does not stop the other batches, so that the first error does not depend on timing.
    pub fn run(
        &self,
        mut batches: Vec<&mut [Function]>,
        work: impl Fn(&mut [Function], &mut Worker) -> bool + Sync,
    ) -> bool {
        let values = |batch: &[Function]| batch.iter().map(Function::value_count).sum::<usize>();
        let all_values: usize = batches.iter().map(|batch| values(batch)).sum();
        let threads = match (all_values / VALUES_PER_THREAD).min(batches.len()) {
            useful if useful > 1 && !self.keeps_order => useful.min(rayon::current_num_threads()),
            _ => 1,
        };
        if threads > 1 {
            // The largest go first, so that no thread starts one just as the others run out of work.
            batches.sort_by_cached_key(|batch| Reverse(values(batch).checked_ilog2()));
        }
        let (queue, has_failed) = (Mutex::new(batches.into_iter()), AtomicBool::new(false));
        let next =
            || lock(&queue).next().filter(|_| !(self.keeps_order && has_failed.load(Relaxed)));
        let drain_queue = || {
            let mut worker = lock(&self.idle).pop().unwrap_or_default();
            while let Some(batch) = next() {
                has_failed.fetch_or(!work(batch, &mut worker), Relaxed);
            }
            lock(&self.idle).push(worker);
        };
        if threads > 1 {
            rayon::scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| drain_queue())));
        } else {
            drain_queue();
        }
        !has_failed.into_inner()
    }

    pub fn into_report(self) -> Report {
        Report::of_workers(self.idle.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Cuts functions into runs of at most `limit` values, or fewer if the threads would otherwise not
/// get several each. A larger function is a run by itself.
pub(super) fn batches(mut functions: &mut [Function], limit: usize) -> Vec<&mut [Function]> {
    let all_values: usize = functions.iter().map(Function::value_count).sum();
    let limit = match rayon::current_num_threads() {
        1 => limit,
        threads => limit.min(VALUES_PER_THREAD.max(all_values / (BATCHES_PER_THREAD * threads))),
    };
    let mut batches = Vec::new();
    while !functions.is_empty() {
        let mut values = 0;
        let fits = |function: &&Function| {
            values += function.value_count();
            values <= limit
        };
        let batch;
        let length = functions.iter().take_while(fits).count().max(1);
        (batch, functions) = functions.split_at_mut(length);
        batches.push(batch);
    }
    batches
}
