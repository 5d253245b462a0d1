//! A list of passes, and running it over a module.

mod parse;

pub use parse::PipelineError;

use crate::{Checks, Params, Pass, PassContext, Report, Settings, Worker, verify};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use theriac_ir::{AttrKind, Context, Editor, Function, Module, View};

#[derive(Clone)]
pub struct Step {
    pub pass: &'static Pass,
    pub params: Params,
}

#[derive(Clone, Default)]
pub struct Pipeline {
    pub steps: Vec<Step>,
}

/// A function of this many values is worth waking another thread for.
const VALUES_PER_THREAD: usize = 2000;

impl Step {
    /// False if the function asks not to be optimized.
    pub fn applies_to(&self, function: View) -> bool {
        self.pass.is_required || !function.function_has(AttrKind::OptNone)
    }

    /// Runs the pass if it applies. Afterwards names may clash and declarations may be missing,
    /// until [`Function::make_names_unique`] and [`Module::declare_missing`] have run.
    pub fn run(
        &self,
        cx: &Context,
        function: &mut Function,
        settings: &Settings,
        worker: &mut Worker,
    ) {
        if !self.applies_to(View::new(cx, function)) || worker.report.error.is_some() {
            return;
        }
        let start = settings.time_passes.then(Instant::now);
        let mut context =
            PassContext { params: &self.params, settings, pass: self.pass.name, worker };
        (self.pass.run)(&mut Editor::new(cx, function), &mut context);
        if let Some(start) = start {
            *worker.report.times.entry(self.pass.name).or_default() += start.elapsed();
        }
        if settings.checks == Checks::AfterEachPass && worker.report.error.is_none() {
            worker.report.error = verify::fault(View::new(cx, function), self.pass.name);
        }
    }
}

impl Pipeline {
    /// Runs every step on every function, on the current thread pool.
    pub fn run(&self, module: &mut Module, settings: &Settings) -> Report {
        if self.steps.is_empty() {
            return Report::default();
        }
        for_each_function(module, |cx, function, worker| {
            _ = self.run_on(cx, std::slice::from_mut(function), settings, worker)
        })
    }

    /// Runs every step on some functions; false if one failed. [`Report::of_workers`] has what they
    /// said, and declarations may be missing until [`Module::declare_missing`] has run.
    ///
    /// A step goes over them all before the next starts: a small function is soon done, and the
    /// passes' code does not fit in the cache together.
    pub fn run_on(
        &self,
        cx: &Context,
        functions: &mut [Function],
        settings: &Settings,
        worker: &mut Worker,
    ) -> bool {
        let versions: SmallVec<[u64; 64]> = functions.iter().map(Function::version).collect();
        let mut for_each = |work: &dyn Fn(usize, &mut Function, &mut Worker)| {
            functions.iter_mut().enumerate().all(|(slot, function)| {
                function.prefetch();
                worker.dominators.switch_to(slot);
                work(slot, function, worker);
                worker.file_remarks(function.id())
            })
        };
        let succeeded = (self.steps.iter())
            .all(|step| for_each(&|_, function, worker| step.run(cx, function, settings, worker)))
            && for_each(&|slot, function, worker| {
                worker.check_result(View::new(cx, function), versions[slot], settings)
            });
        for function in functions {
            function.make_names_unique();
            function.unsettle();
        }
        succeeded
    }
}

/// Runs `work` on each function in parallel, then declares what they began to call.
fn for_each_function(
    module: &mut Module,
    work: impl Fn(&Context, &mut Function, &mut Worker) + Sync,
) -> Report {
    let cx = &module.context;
    let versions: Vec<u64> = module.functions.iter().map(Function::version).collect();
    let values: usize = module.functions.iter().map(Function::value_count).sum();
    let useful_threads = (values / VALUES_PER_THREAD).min(module.functions.len());
    let threads =
        if useful_threads > 1 { useful_threads.min(rayon::current_num_threads()) } else { 1 };
    let mut queue: Vec<&mut Function> = module.functions.iter_mut().collect();
    if threads > 1 {
        // The largest go first, so that no thread starts one just as the others run out of work.
        queue.sort_by_key(|function| Reverse(function.value_count().checked_ilog2()));
    }
    let queue = Mutex::new(queue.into_iter());
    let workers = Mutex::new(Vec::new());
    let drain_queue = || {
        let mut worker = Worker::default();
        loop {
            let next = queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            let Some(function) = next else { break };
            work(cx, function, &mut worker);
        }
        workers.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
    };
    if threads > 1 {
        rayon::scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| drain_queue())));
    } else {
        drain_queue();
    }
    module.declare_missing_since(&versions);
    Report::of_workers(workers.into_inner().unwrap_or_else(PoisonError::into_inner))
}
