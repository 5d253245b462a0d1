//! A list of passes, and running it over a module.

mod parse;

pub use parse::PipelineError;

use crate::{Checks, Params, Pass, PassContext, Report, Settings, Worker, verify};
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
        self.pass.is_required || !function.function_attrs().has(AttrKind::OptNone)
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
            let version = function.version();
            for step in &self.steps {
                step.run(cx, function, settings, worker);
            }
            if settings.checks == Checks::AtEnd
                && function.version() != version
                && worker.report.error.is_none()
            {
                worker.report.error = verify::fault(View::new(cx, function), "the pipeline");
            }
        })
    }
}

/// Runs `work` on each function in parallel, then leaves the module ready to print.
pub fn for_each_function(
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
    let reports = Mutex::new(Vec::new());
    let drain_queue = || {
        let mut worker = Worker::default();
        let mut said = Vec::new();
        loop {
            let next = queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            let Some(function) = next else { break };
            work(cx, function, &mut worker);
            function.make_names_unique();
            function.unsettle();
            if !worker.report.messages.is_empty() || worker.report.error.is_some() {
                said.push((Some(function.id()), std::mem::take(&mut worker.report)));
            }
        }
        said.push((None, worker.report));
        reports.lock().unwrap_or_else(PoisonError::into_inner).append(&mut said);
    };
    if threads > 1 {
        rayon::scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| drain_queue())));
    } else {
        drain_queue();
    }
    let mut reports = reports.into_inner().unwrap_or_else(PoisonError::into_inner);
    reports.sort_by_key(|(function, _)| *function);
    let mut report = Report::default();
    reports.into_iter().for_each(|(_, later)| report.absorb(later));
    module.declare_missing_since(&versions);
    report
}
