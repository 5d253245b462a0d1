//! Runs the stages of a `cgscc(…)` on each wave of the call graph.

use super::bottom_up::{self, FinishedBodies, Wave};
use super::workers::{Worker, Workers, lock};
use super::{PassManager, Place, Report, Scc, Stage, Step, Unit, UseCounts};
use crate::PassKind;
use crate::ipo::inliner::is_better_optimized_in_caller;
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use theriac_analysis::CallGraph;
use theriac_ir::{Context, Function, Module, View};

/// The functions that lose their last use in a walk. They are deleted once it is over.
struct Deaths {
    uses: UseCounts,
    is_dead: Vec<bool>,
}

impl Deaths {
    /// Drops the bodies that are dead, now that those of the wave may have changed.
    fn update(&mut self, cx: &Context, wave: &mut Wave, finished: &mut FinishedBodies) {
        for id in self.uses.update(cx, &wave.functions) {
            self.is_dead[id.0 as usize] = true;
            finished.remove(id);
        }
        wave.retain(|id| !self.is_dead[id.0 as usize]);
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

impl PassManager<'_> {
    pub(super) fn run_bottom_up(&self, stages: &[Stage], module: &mut Module) -> Report {
        let graph = CallGraph::new(module, |_, _| true);
        let is_dead = vec![false; module.context.globals.len()];
        let mut deaths = Deaths { uses: UseCounts::new(module), is_dead };
        let mut will_be_inlined = vec![false; module.context.globals.len()];
        let report = self.with_bodies(module, |module, bodies, workers| {
            let mut succeeded = true;
            let mut bodies = bottom_up::for_each_wave(&graph, bodies, |wave, finished| {
                wave.retain(|id| !deaths.is_dead[id.0 as usize]);
                wave.functions.iter_mut().for_each(Function::mark_all_edited);
                for stage in stages {
                    if !succeeded {
                        return;
                    }
                    succeeded = match stage {
                        Stage::Functions(steps) => {
                            if steps.iter().any(|step| step.conditions.unless_inlined) {
                                for body in &wave.functions {
                                    let view = View::new(&module.context, body);
                                    will_be_inlined[body.id().0 as usize] |=
                                        is_better_optimized_in_caller(view, &deaths.uses);
                                }
                            }
                            let place = Place::InWalk { will_be_inlined: &will_be_inlined };
                            self.run_function_stage(
                                steps,
                                module,
                                &mut wave.functions,
                                place,
                                workers,
                            )
                        }
                        Stage::Pass(step) => {
                            let known = (&*finished, &deaths.uses);
                            self.run_on_wave(step, &mut module.context, wave, known, workers)
                        }
                        Stage::CallGraph(_) => unreachable!("walks of the call graph do not nest"),
                    };
                    deaths.update(&module.context, wave, finished);
                }
            });
            bodies.retain(|body| !deaths.is_dead[body.id().0 as usize]);
            let (mut late, mut bodies): (Vec<_>, Vec<_>) =
                bodies.into_iter().partition(|body| will_be_inlined[body.id().0 as usize]);
            if succeeded {
                let place = Place::InWalk { will_be_inlined: &[] };
                self.run_function_stage(&skipped_steps(stages), module, &mut late, place, workers);
            }
            bodies.append(&mut late);
            bodies.sort_by_key(Function::id);
            bodies
        });
        if deaths.is_dead.contains(&true) {
            module.remove_globals(|id| deaths.is_dead.get(id.0 as usize) == Some(&true));
        }
        report
    }

    fn run_on_wave(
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
