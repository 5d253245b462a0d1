//! A rayon pool whose one worker is the calling thread, for the length of a call.
//!
//! Handing a small function to another thread takes about as long as optimizing it. Rayon's own
//! `use_current_thread` would leak the pool, and would keep the thread in it for good.

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The deepest input that the parser accepts fits in this.
const NEEDED_STACK_BYTES: usize = 2 << 20;

/// Runs `work`, and all the parallel work that it starts, on this thread.
pub fn install<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, ThreadPoolBuildError> {
    stacker::maybe_grow(NEEDED_STACK_BYTES, 2 * NEEDED_STACK_BYTES, || {
        // A thread cannot be a worker of two pools.
        match rayon::current_thread_index() {
            Some(_) => Ok(work()),
            None => as_only_worker(work),
        }
    })
}

fn as_only_worker<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, ThreadPoolBuildError> {
    let (mut worker, mut result) = (None, None);
    let builder = ThreadPoolBuilder::new().num_threads(1).spawn_handler(|thread| {
        worker = Some(thread);
        Ok(())
    });
    let pool = builder.build()?;
    let worker = worker.expect("the pool has one worker");
    let job: Box<dyn FnOnce() + Send + '_> =
        Box::new(|| result = Some(catch_unwind(AssertUnwindSafe(work))));
    // SAFETY: only `worker` can run the job, and `worker.run()` returns once the pool is dropped
    // and the job has ended. So the job does not outlive what it borrows.
    let job: Box<dyn FnOnce() + Send + 'static> = unsafe { std::mem::transmute(job) };
    pool.spawn(job);
    drop(pool);
    worker.run();
    Ok(result.expect("the job has run").unwrap_or_else(|panic| resume_unwind(panic)))
}
