//! Runs the stages of a `cgscc(…)` on each wave of the call graph.

use super::bottom_up::{self, FinishedBodies, Wave};
use super::workers::{Worker, Workers, lock};
use super::{PassManager, Report, Scc, Stage, StagePlace, Step, Unit, UseCounts};
use crate::PassKind;
use crate::ipo::inliner::is_better_optimized_in_caller;
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use theriac_analysis::CallGraph;
use theriac_ir::{Context, Function, GlobalId, Module, View};

/// What a walk learns about the functions as it goes. The lists are indexed by global.
struct Walk {
    uses: UseCounts,
    /// Whether it has lost its last use. It is then deleted once the walk is over.
    is_dead: Vec<bool>,
    /// Whether it skips the steps that are marked `unless-inlined`.
    will_be_inlined: Vec<bool>,
    /// What the hooks have said of whole waves.
    report: Report,
}

impl Walk {
    fn new(module: &Module) -> Walk {
        let none = vec![false; module.context.globals.len()];
        let (uses, report) = (UseCounts::new(module), Report::default());
        Walk { uses, is_dead: none.clone(), will_be_inlined: none, report }
    }

    fn is_alive(&self, id: GlobalId) -> bool {
        self.is_dead.get(id.0 as usize) != Some(&true)
    }

    /// Drops the bodies that are dead, now that those of the wave may have changed.
    fn drop_dead(&mut self, cx: &Context, wave: &mut Wave, finished: &mut FinishedBodies) {
        for id in self.uses.update(cx, &wave.functions) {
            self.is_dead[id.0 as usize] = true;
            finished.remove(id);
        }
        wave.retain(|id| self.is_alive(id));
    }

    fn predict_inlining(&mut self, cx: &Context, wave: &Wave) {
        for body in &wave.functions {
            self.will_be_inlined[body.id().0 as usize] |=
                is_better_optimized_in_caller(View::new(cx, body), &self.uses);
        }
    }
}

/// The steps that a function skips if it is about to be inlined.
fn skipped_steps(stages: &[Stage]) -> Vec<Step> {
    let steps = stages.iter().flat_map(|stage| match stage {
        Stage::Functions(steps) => &steps[..],
        _ => &[],
    });
    steps.filter(|step| step.conditions.unless_inlined).cloned().collect()
}

/// Brings the copies of the bodies that hooks look at up to date.
fn show_bodies(module: &mut Module, bodies: &[Function]) {
    for body in bodies {
        if let Ok(place) = module.functions.binary_search_by_key(&body.id(), Function::id) {
            module.functions[place] = body.clone();
        }
    }
}

impl PassManager<'_> {
    pub(super) fn run_bottom_up(&self, stages: &[Stage], module: &mut Module) -> Report {
        let graph = CallGraph::new(module, |_, _| true);
        let mut walk = Walk::new(module);
        let mut report = self.with_bodies(module, |module, bodies, workers| {
            let mut succeeded = true;
            let mut bodies = bottom_up::for_each_wave(&graph, bodies, |wave, finished| {
                wave.retain(|id| walk.is_alive(id));
                wave.functions.iter_mut().for_each(Function::mark_all_edited);
                succeeded = succeeded
                    && stages.iter().all(|stage| {
                        self.run_wave_stage(stage, module, (wave, finished), &mut walk, workers)
                    });
            });
            bodies.retain(|body| walk.is_alive(body.id()));
            let was_not_inlined = |body: &mut Function| walk.will_be_inlined[body.id().0 as usize];
            let mut late: Vec<Function> = bodies.extract_if(.., was_not_inlined).collect();
            if succeeded {
                let place = StagePlace::InWalk { will_be_inlined: &[] };
                self.run_function_stage(&skipped_steps(stages), module, &mut late, place, workers);
            }
            bodies.append(&mut late);
            bodies.sort_by_key(Function::id);
            bodies
        });
        if walk.is_dead.contains(&true) {
            module.remove_globals(|id| !walk.is_alive(id));
        }
        report.absorb(walk.report);
        report
    }

    /// Returns false if a pass failed.
    fn run_wave_stage(
        &self,
        stage: &Stage,
        module: &mut Module,
        (wave, finished): (&mut Wave, &mut FinishedBodies),
        walk: &mut Walk,
        workers: &Workers,
    ) -> bool {
        let is_shown = self.needs_history();
        let before = (is_shown && matches!(stage, Stage::Pass(_))).then(|| module.clone());
        let succeeded = match stage {
            Stage::Functions(steps) => {
                if steps.iter().any(|step| step.conditions.unless_inlined) {
                    walk.predict_inlining(&module.context, wave);
                }
                let place = StagePlace::InWalk { will_be_inlined: &walk.will_be_inlined };
                self.run_function_stage(steps, module, &mut wave.functions, place, workers)
            }
            Stage::Pass(step) => self.run_call_graph_pass(
                step,
                &mut module.context,
                wave,
                (finished, &walk.uses),
                workers,
            ),
            Stage::CallGraph(_) => unreachable!("walks of the call graph do not nest"),
        };
        if is_shown {
            show_bodies(module, &wave.functions);
        }
        if let (Stage::Pass(step), Some(before), true) = (stage, before, succeeded) {
            self.after_module(step, [&before, module], &mut walk.report);
        }
        walk.drop_dead(&module.context, wave, finished);
        succeeded && walk.report.error.is_none()
    }

    fn run_call_graph_pass(
        &self,
        step: &Step,
        cx: &mut Context,
        wave: &mut Wave,
        (finished, uses): (&FinishedBodies, &UseCounts),
        workers: &Workers,
    ) -> bool {
        let PassKind::CallGraph(run) = step.pass.kind else {
            unreachable!("'{}' is not a call-graph pass", step.pass.name)
        };
        let (new_headers, times) = (Mutex::new(Vec::new()), Mutex::new(FxHashMap::default()));
        let succeeded = workers.run(wave.components(), |functions, worker| {
            let first = functions[0].id();
            if self.before_pass(step, Unit::Scc(cx, functions)) {
                let mut scc = Scc { cx, functions, finished, uses, new_headers: Vec::new() };
                let elapsed = self.timed(step, worker, |context| run(&mut scc, context));
                scc.functions.iter_mut().for_each(Function::make_names_unique);
                lock(&new_headers).append(&mut scc.new_headers);
                lock(&times).extend(elapsed.map(|elapsed| (first, elapsed)));
            }
            worker.file_report(first)
        });
        for (function, header) in lock(&new_headers).drain(..) {
            bottom_up::set_header(cx, function, header);
        }
        // A body may need its new header to be well formed, so the hooks see it only now.
        let times = std::mem::take(&mut *lock(&times));
        let tell_hooks = |functions: &mut [Function], worker: &mut Worker| {
            let first = functions[0].id();
            self.after_pass(step, Unit::Scc(cx, functions), times.get(&first).copied(), worker);
            worker.file_report(first)
        };
        succeeded && (times.is_empty() || workers.run(wave.components(), tell_hooks))
    }
}
