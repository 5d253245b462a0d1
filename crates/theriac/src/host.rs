//! Calls from a program in another language, such as the C and Python libraries make.
//!
//! Such a host may have small stacks, may fork or unload the library, and must survive a panic. So
//! [`call`] keeps no thread once it returns, and never uses rayon's global pool.

mod calling_thread;

use crate::{Error, Module};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Below these sizes, starting threads takes longer than it saves.
const SMALL_INPUT_BYTES: usize = 128 << 10;
const SMALL_MODULE_VALUES: usize = 4 << 10;

/// The stack of a thread that a call starts. Only what is used of it takes memory.
const STACK_BYTES: usize = 64 << 20;

/// What a call is about to do, which decides on which threads it runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Workload {
    /// It runs on the calling thread alone.
    Small,
    /// It runs on one new thread, which has room for the checker's deep terms.
    Checker,
    /// It runs on a new thread for each core, or on as many as `RAYON_NUM_THREADS` says.
    Large,
}

impl Workload {
    /// The work of parsing `input`.
    pub fn of_input(input: &[u8]) -> Workload {
        if input.len() < SMALL_INPUT_BYTES { Workload::Small } else { Workload::Large }
    }

    /// The work of optimizing or writing `module`.
    pub fn of_module(module: &Module) -> Workload {
        let values: usize = module.ir.functions.iter().map(|body| body.value_count()).sum();
        if values < SMALL_MODULE_VALUES { Workload::Small } else { Workload::Large }
    }
}

/// Runs `work`, and turns a panic in it into an error. Whatever `work` was changing must then be
/// dropped. This needs a build that unwinds.
///
/// ```
/// use theriac::{Module, host};
///
/// let text = b"declare void @f()";
/// let module = host::call(host::Workload::of_input(text), || Module::parse("f.ll", text))?;
/// assert_eq!(module.function_names().count(), 0);
/// # Ok::<(), theriac::Error>(())
/// ```
pub fn call<T: Send>(
    workload: Workload,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let placed = || match workload {
        Workload::Small => calling_thread::install(work),
        Workload::Checker => on_new_threads(1, work),
        Workload::Large => on_new_threads(0, work),
    };
    match catch_unwind(AssertUnwindSafe(placed)) {
        Ok(Ok(result)) => result,
        Ok(Err(error)) => Err(Error::new(format_args!("could not start threads: {error}"), None)),
        Err(panic) => Err(internal_error(&*panic)),
    }
}

/// A `count` of 0 leaves the number to rayon.
fn on_new_threads<T: Send>(
    count: usize,
    work: impl FnOnce() -> T + Send,
) -> Result<T, rayon::ThreadPoolBuildError> {
    let mut threads = Vec::new();
    let builder = rayon::ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
        threads.push(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| worker.run())?);
        Ok(())
    });
    let result = builder.build().map(|pool| pool.install(work));
    // Unlike the end of a scope, `join` also waits for the thread-local destructors.
    threads.into_iter().for_each(|thread| thread.join().expect("rayon catches a job's panic"));
    result
}

fn internal_error(panic: &(dyn Any + Send)) -> Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    Error::new(format_args!("internal error in Theriac: {cause}"), None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rayon::prelude::*;
    use std::thread;

    #[test]
    fn a_panic_becomes_an_error_and_the_next_call_works() {
        for workload in [Workload::Small, Workload::Checker, Workload::Large] {
            let check = |limit| {
                call(workload, || {
                    (0..64).into_par_iter().for_each(|item| assert!(item < limit, "item {item}"));
                    Ok(limit)
                })
            };
            assert_eq!(check(63).unwrap_err().to_string(), "internal error in Theriac: item 63");
            assert_eq!(check(64), Ok(64));
        }
    }

    #[test]
    fn small_work_stays_on_the_calling_thread() {
        let threads = call(Workload::Small, || {
            Ok((0..64).into_par_iter().map(|_| thread::current().id()).collect::<Vec<_>>())
        });
        assert_eq!(threads.unwrap(), [thread::current().id(); 64]);
        assert_eq!(rayon::current_thread_index(), None);
    }

    #[test]
    fn small_work_may_come_from_a_pool() {
        assert_eq!(call(Workload::Checker, || call(Workload::Small, || Ok(7))), Ok(7));
    }

    #[test]
    fn the_deepest_input_needs_little_of_the_hosts_stack() {
        let depth = theriac_text::limits::NESTING as usize;
        let ty = format!("{}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
        let reprint = move || {
            let text = format!("@g = external global {ty}");
            let printed = call(Workload::Small, || Ok(Module::parse("g.ll", &text)?.to_string()));
            assert!(printed.unwrap().contains(&text));
        };
        thread::Builder::new().stack_size(48 << 10).spawn(reprint).unwrap().join().unwrap();
    }
}
