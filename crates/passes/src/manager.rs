//! The pass manager. It runs a [`Pipeline`] stage by stage, shares the functions of each stage out
//! among threads, caches their analyses, and calls the [hooks](Hook) around every pass.
//!
//! [`PassManager::run`] takes a whole module. A client that streams, and so never has all the bodies
//! at once, calls [`PassManager::run_batch`] on each batch that it parses.

mod analyses;
pub(crate) mod bottom_up;
mod context;
mod hooks;
mod parse;
mod pipeline;
mod report;
mod settings;
#[cfg(test)]
mod tests;
mod tuning;
mod use_counts;
mod walk;
mod workers;

pub use analyses::{Analyses, Analysis};
pub use bottom_up::{FinishedBodies, Scc};
pub use context::PassContext;
pub use hooks::{Change, History, Hook, Unit};
pub use parse::PipelineError;
pub use pipeline::{Conditions, Pipeline, Stage, Step};
pub use report::Report;
pub use settings::{Checks, Params, Settings};
pub use use_counts::UseCounts;
pub use workers::Worker;

use crate::diagnostics::verify;
use crate::{Loops, PassKind};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::time::{Duration, Instant};
use theriac_ir::{Context, Editor, Fixpoint, Function, GlobalId, Module, View, reverify_function};
use workers::Workers;

/// The bodies of a batch of this many values fit in the second-level cache together.
const VALUES_PER_BATCH: usize = 3000;

#[doc(alias = "ModulePassManager", alias = "FunctionPassManager", alias = "CGSCCPassManager")]
pub struct PassManager<'a> {
    settings: &'a Settings,
    hooks: Vec<&'a dyn Hook>,
}

/// Where a stage of function passes stands in its pipeline.
#[derive(Clone, Copy, PartialEq)]
enum StagePlace<'p> {
    /// It is the whole pipeline, so each body is checked while it is still in the cache.
    Alone,
    /// Other stages will read the bodies, which are therefore worth compacting.
    AmongStages,
    /// As among stages, and the edit marks tell what `instcombine` has seen in this walk.
    InWalk {
        /// For each global, whether it is about to be inlined at its only call.
        will_be_inlined: &'p [bool],
    },
}

impl StagePlace<'_> {
    fn will_be_inlined(self, id: GlobalId) -> bool {
        let StagePlace::InWalk { will_be_inlined } = self else { return false };
        will_be_inlined.get(id.0 as usize) == Some(&true)
    }
}

/// How far one function of a batch has come.
struct Progress<'s> {
    first_version: u64,
    /// This lasts for one stage only, since the next may know more about the callees.
    fixpoint: Fixpoint,
    loops: Option<Loops>,
    /// The conditions that hold for the function.
    met: Conditions,
    /// The steps that have left the function's present version as it is, and would again.
    idle_steps: SmallVec<[&'s Step; 8]>,
    has_failed: bool,
    history: Option<Box<History<'s>>>,
}

impl<'a> PassManager<'a> {
    pub fn new(settings: &'a Settings) -> PassManager<'a> {
        let mut manager = PassManager { settings, hooks: Vec::new() };
        if settings.time_passes {
            manager.add_hook(&hooks::TimePasses);
        }
        if settings.checks == Checks::AfterEachPass {
            manager.add_hook(&hooks::VerifyEach);
        }
        manager
    }

    pub fn add_hook(&mut self, hook: &'a dyn Hook) {
        self.hooks.push(hook);
    }

    fn needs_order(&self) -> bool {
        self.hooks.iter().any(|hook| hook.needs_order())
    }

    fn needs_history(&self) -> bool {
        self.hooks.iter().any(|hook| hook.needs_history())
    }

    /// Whether the hooks allow [`PassManager::run_batch`].
    pub fn can_stream(&self) -> bool {
        !self.needs_order() && !self.needs_history()
    }

    /// Runs a pipeline on the current thread pool. It stops after the first stage that fails.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Report {
        if let Some(steps) = pipeline.function_steps() {
            return self.run_on_functions(steps, module, |all| all);
        }
        let versions = versions_of(module);
        let mut report = Report::default();
        for stage in &pipeline.stages {
            report.absorb(match stage {
                Stage::Pass(step) => self.run_module_pass(step, module),
                Stage::Functions(steps) => {
                    self.with_bodies(module, |module, mut bodies, workers| {
                        self.run_function_stage(
                            steps,
                            module,
                            &mut bodies,
                            StagePlace::AmongStages,
                            workers,
                        );
                        bodies
                    })
                }
                Stage::CallGraph(stages) => self.run_bottom_up(stages, module),
            });
            if report.error.is_some() {
                return report;
            }
        }
        if self.settings.checks == Checks::AtEnd {
            let is_changed = |body: &&Function| versions.get(&body.id()) != Some(&body.version());
            let in_bodies = (module.functions.par_iter().filter(is_changed))
                .map_init(Analyses::default, |analyses, body| {
                    self.fault_in(View::new(&module.context, body), analyses)
                });
            report.error = (in_bodies.find_map_first(|fault| fault))
                .or_else(|| verify::fault_in_globals(module, "the pipeline"));
        }
        report
    }

    /// Runs function passes on the bodies that `pick` chooses from all of the module's.
    pub fn run_on_functions(
        &self,
        steps: &[Step],
        module: &mut Module,
        pick: impl FnOnce(&mut [Function]) -> &mut [Function],
    ) -> Report {
        self.with_bodies(module, |module, mut bodies, workers| {
            self.run_function_stage(steps, module, pick(&mut bodies), StagePlace::Alone, workers);
            bodies
        })
    }

    /// Runs function passes on a batch of bodies, and returns false if one failed.
    /// [`Report::of_workers`] has the rest. What the bodies began to call is not declared yet.
    pub fn run_batch(
        &self,
        steps: &[Step],
        cx: &Context,
        batch: &mut [Function],
        worker: &mut Worker,
    ) -> bool {
        self.run_steps(steps, (cx, None), StagePlace::Alone, batch, worker)
    }

    /// Lends the bodies to a stage apart from their module, whose context it can then share among
    /// threads. The module keeps its old bodies only if a hook will look at them.
    fn with_bodies(
        &self,
        module: &mut Module,
        stage: impl FnOnce(&mut Module, Vec<Function>, &Workers) -> Vec<Function>,
    ) -> Report {
        let versions = versions_of(module);
        let bodies = match self.needs_history() {
            true => module.functions.clone(),
            false => std::mem::take(&mut module.functions),
        };
        let workers = Workers::new(self.needs_order());
        module.functions = stage(module, bodies, &workers);
        declare_missing_since(module, &versions);
        workers.into_report()
    }

    fn run_function_stage(
        &self,
        steps: &[Step],
        module: &Module,
        functions: &mut [Function],
        place: StagePlace,
        workers: &Workers,
    ) -> bool {
        let limit = if self.can_stream() { VALUES_PER_BATCH } else { 0 };
        let original = self.needs_history().then_some(module);
        workers.run(workers::batches(functions, limit), |batch, worker| {
            self.run_steps(steps, (&module.context, original), place, batch, worker)
        })
    }

    /// Each step goes over the whole batch before the next starts, because most functions are small
    /// and the passes' code does not fit in the cache together. With an `original`, the hooks are
    /// given each function's history.
    fn run_steps(
        &self,
        steps: &[Step],
        (cx, original): (&Context, Option<&Module>),
        place: StagePlace,
        batch: &mut [Function],
        worker: &mut Worker,
    ) -> bool {
        let start = |function: &Function| Progress {
            first_version: function.version(),
            fixpoint: if matches!(place, StagePlace::InWalk { .. }) {
                Fixpoint::BY_MARKS
            } else {
                Fixpoint::default()
            },
            loops: None,
            met: Conditions {
                after_loops: false,
                unless_inlined: !place.will_be_inlined(function.id()),
            },
            idle_steps: SmallVec::new(),
            has_failed: false,
            history: original
                .map(|_| Box::new(History { original: function.clone(), changes: Vec::new() })),
        };
        let mut all_progress: SmallVec<[Progress; 64]> = batch.iter().map(start).collect();
        // A function that has the batch to itself is still in the cache from the last step.
        let (can_skip_idle, has_neighbours) = (self.can_stream(), batch.len() > 1);
        for step in steps {
            let members = batch.iter_mut().zip(&mut all_progress).enumerate();
            for (position, (function, progress)) in members.filter(|each| !each.1.1.has_failed) {
                if !progress.met.satisfy(step.conditions)
                    || can_skip_idle && progress.idle_steps.contains(&step)
                {
                    continue;
                }
                if has_neighbours {
                    function.prefetch();
                }
                worker.analyses.switch_to(position);
                let (version, fixpoint) = (function.version(), progress.fixpoint);
                worker.loops = progress.loops.take();
                progress.fixpoint = self.run_step(step, cx, function, fixpoint, worker);
                progress.loops = worker.loops.take();
                progress.met.after_loops |= std::mem::take(&mut worker.has_met_loops);
                if function.version() == version {
                    progress.idle_steps.extend((!step.pass.is_required).then_some(step));
                } else {
                    progress.idle_steps.clear();
                    if let Some(history) = &mut progress.history {
                        history.changes.push(Change { step, fixpoint, result: function.clone() });
                    }
                }
                progress.has_failed = !worker.file_report(function.id());
            }
        }
        for (position, (function, progress)) in batch.iter_mut().zip(&mut all_progress).enumerate()
        {
            if place == StagePlace::Alone
                && !progress.has_failed
                && function.version() != progress.first_version
            {
                function.prefetch();
                worker.analyses.switch_to(position);
                worker.report.error = self.fault_in(View::new(cx, function), &mut worker.analyses);
            }
            if let Some((module, history)) = original.zip(progress.history.as_deref()) {
                for hook in &self.hooks {
                    hook.after_function(module, history, &mut worker.report);
                }
            }
            progress.has_failed |= !worker.file_report(function.id());
            function.make_names_unique();
            if place != StagePlace::Alone && !progress.has_failed {
                function.compact();
            }
        }
        all_progress.iter().all(|progress| !progress.has_failed)
    }

    /// Runs one function or loop pass, with the hooks, and returns the new fixpoint. Afterwards
    /// names may clash, and what the function began to call is not declared yet.
    pub fn run_step(
        &self,
        step: &Step,
        cx: &Context,
        function: &mut Function,
        fixpoint: Fixpoint,
        worker: &mut Worker,
    ) -> Fixpoint {
        worker.fixpoint = fixpoint;
        if self.before_pass(step, Unit::Function(View::new(cx, function))) {
            let elapsed = self.timed(step, worker, |context| {
                if step.applies_to(Unit::Function(View::new(cx, function))) {
                    run_function_pass(step, &mut Editor::new(cx, function), context);
                }
            });
            self.after_pass(step, Unit::Function(View::new(cx, function)), elapsed, worker);
        }
        std::mem::take(&mut worker.fixpoint)
    }

    /// Whether the hooks let the pass run.
    #[inline]
    fn before_pass(&self, step: &Step, unit: Unit) -> bool {
        self.hooks.iter().all(|hook| hook.before_pass(step, unit))
    }

    /// Runs a pass. The clock is read only if there is a hook to tell.
    #[inline]
    fn timed(
        &self,
        step: &Step,
        worker: &mut Worker,
        run: impl FnOnce(&mut PassContext),
    ) -> Option<Duration> {
        let start = (!self.hooks.is_empty()).then(Instant::now);
        let (params, settings, pass) = (&step.params, self.settings, step.pass.name);
        run(&mut PassContext { params, settings, pass, worker });
        start.map(|start| start.elapsed())
    }

    #[inline]
    fn after_pass(&self, step: &Step, unit: Unit, elapsed: Option<Duration>, worker: &mut Worker) {
        if let Some(elapsed) = elapsed {
            for hook in &self.hooks {
                hook.after_pass(step, unit, elapsed, &mut worker.report);
            }
        }
    }

    /// The check that a changed function gets at the end of the pipeline.
    #[inline]
    fn fault_in(&self, function: View, analyses: &mut Analyses) -> Option<String> {
        (self.settings.checks == Checks::AtEnd).then_some(())?;
        let fault = reverify_function(function, &mut analyses.dominators).err()?;
        Some(verify::describe(function, "the pipeline", fault))
    }

    fn run_module_pass(&self, step: &Step, module: &mut Module) -> Report {
        let PassKind::Module(run) = step.pass.kind else {
            unreachable!("'{}' is not a module pass", step.pass.name)
        };
        let mut worker = Worker::default();
        if self.before_pass(step, Unit::Module(module)) {
            let before = self.needs_history().then(|| module.clone());
            let elapsed = self.timed(step, &mut worker, |context| {
                let versions = versions_of(module);
                run(module, context);
                module.functions.par_iter_mut().for_each(Function::make_names_unique);
                declare_missing_since(module, &versions);
            });
            self.after_pass(step, Unit::Module(module), elapsed, &mut worker);
            if let Some(before) = before.filter(|_| worker.report.error.is_none()) {
                self.after_module(step, [&before, module], &mut worker.report);
            }
        }
        worker.report
    }

    fn after_module(&self, step: &Step, modules: [&Module; 2], report: &mut Report) {
        self.hooks.iter().for_each(|hook| hook.after_module(step, modules, report));
    }
}

fn versions_of(module: &Module) -> FxHashMap<GlobalId, u64> {
    module.functions.iter().map(|function| (function.id(), function.version())).collect()
}

/// Declares what the bodies that have changed since `versions` began to call.
fn declare_missing_since(module: &mut Module, versions: &FxHashMap<GlobalId, u64>) {
    let old = |function: &Function| versions.get(&function.id()).copied().unwrap_or(u64::MAX);
    module.declare_missing_since(&module.functions.iter().map(old).collect::<Vec<_>>());
}

fn run_function_pass(step: &Step, editor: &mut Editor, context: &mut PassContext) {
    match step.pass.kind {
        PassKind::Function(run) => run(editor, context),
        PassKind::Loop(run) => {
            if let Some(loops) = Loops::canonical(editor, context) {
                run(editor, &loops, context);
                context.worker.loops = Some(loops);
            }
        }
        _ => unreachable!("'{}' needs more than a function", step.pass.name),
    }
}
