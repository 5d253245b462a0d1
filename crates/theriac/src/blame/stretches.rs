//! Cutting a run of a pipeline into stretches, each of which changes few functions or has one pass.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use super::log::{PassRun, Unit, pass_run};
use super::opt::{Opt, Trouble};
use super::passes::Pipeline;
use super::plan::Plan;

/// Each stretch costs a printing of the whole module, and each change a printing of its slice.
pub const FUNCTIONS_IN_SLICE: usize = 16;

/// A pass that does nothing, and its class. It marks the end of each stage in opt's log.
const MARKER: (&str, &str) = ("no-op-module", "NoOpModulePass");
/// A global without a name would have another number in a slice.
const NAMING: &str = "name-anon-globals";

/// The widest unit that a pass of a stretch works on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Scope {
    #[default]
    Function,
    CallGraph,
    Module,
}

/// A stage of the pipeline, or a part of a walk of the call graph.
#[derive(Default, PartialEq, Debug)]
pub struct Stretch {
    /// An index into [`Pipeline::stages`]. `None` for what comes before them.
    pub stage: Option<usize>,
    pub scope: Scope,
    /// The names of the functions that passes ran on, or that were inlined into those.
    pub functions: BTreeSet<String>,
}

/// Reads opt's log. Nothing is trusted here: a bad cut only makes slices end unlike the whole.
#[derive(Default)]
struct Survey {
    stretches: Vec<Stretch>,
    /// The number of the last run of a pass in each.
    ends: Vec<u64>,
    current: Stretch,
    /// The class of the stage's first call-graph pass, and the component that it last ran on.
    visit: Option<(String, String)>,
}

impl Survey {
    fn close(&mut self, end: u64, next_stage: Option<usize>) {
        let next = Stretch { stage: next_stage, ..Stretch::default() };
        self.stretches.push(std::mem::replace(&mut self.current, next));
        self.ends.push(end);
    }

    fn enter_component(&mut self, number: u64, class: &str, component: &str) {
        let (first_class, last) = self.visit.get_or_insert_with(|| (class.into(), String::new()));
        if class == first_class && component != last {
            *last = component.into();
            if self.current.functions.len() >= FUNCTIONS_IN_SLICE {
                self.close(number - 1, self.current.stage);
            }
        }
        self.current.scope = self.current.scope.max(Scope::CallGraph);
        self.current.functions.extend(component.split(", ").map(String::from));
    }

    /// A line announces a run of a pass, or is a remark of the last run.
    fn read(&mut self, line: &str) {
        if let Some(run) = pass_run(line) {
            self.start(run);
        } else if let Some((front, _)) = line.split_once("' inlined into '") {
            self.current.functions.extend(front.split_once(": '").map(|(_, callee)| callee.into()));
        }
    }

    fn start(&mut self, PassRun { number, class, unit }: PassRun) {
        if class == MARKER.1 {
            self.visit = None;
            self.close(number, Some(self.current.stage.map_or(0, |stage| stage + 1)));
        } else if let Some(component) = unit.strip_prefix('(').and_then(|x| x.strip_suffix(')')) {
            self.enter_component(number, class, component);
        } else if let Unit::Function(name) = Unit::named(unit) {
            self.current.functions.insert(name);
        } else {
            self.current.scope = Scope::Module;
        }
    }
}

/// The pipeline with a marker after each stage.
pub fn marked(pipeline: &Pipeline) -> Pipeline {
    let stages = [NAMING].into_iter().chain(pipeline.stages.iter().map(|stage| &**stage));
    pipeline.with_text(stages.flat_map(|stage| [stage, MARKER.0]).collect::<Vec<_>>().join(","))
}

/// The pipeline as it was given, which should end as the marked one does.
pub fn unmarked(pipeline: &Pipeline) -> Pipeline {
    pipeline.with_text(format!("{NAMING},{}", pipeline.text))
}

/// The stretches of a marked pipeline, and the plan to print the module after each.
pub fn survey(
    opt: &Opt,
    marked: &Pipeline,
    input: &[u8],
    stop: &AtomicBool,
) -> Result<(Vec<Stretch>, Plan), Trouble> {
    let flags = [&*marked.flag(), "-disable-output", "-print-pass-numbers", "-pass-remarks=inline"];
    let (mut running, mut survey) = (opt.start(&flags, input, stop)?, Survey::default());
    while let Some(piece) = running.next_piece() {
        String::from_utf8_lossy(&piece).lines().for_each(|line| survey.read(line));
    }
    Ok((survey.stretches, Plan::new(survey.ends, running.finish().err())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_is_cut_between_components() {
        let mut runs = vec!["NoOpModulePass on [module]".to_owned()];
        for index in 0..=FUNCTIONS_IN_SLICE {
            runs.extend([format!("InlinerPass on (f{index})"), format!("SROAPass on f{index}")]);
        }
        runs.push(
            "InlinerPass on (g, h)\nremark: a.c:1:2: 'f0' inlined into 'g' with (cost=0)".into(),
        );
        runs.push(runs[0].clone());
        let mut survey = Survey::default();
        for (run, number) in runs.iter().zip(1..) {
            format!(" Running pass {number} {run}").lines().for_each(|line| survey.read(line));
        }
        assert_eq!(survey.ends, [1, 33, 37]);
        let functions = ["f0", "f16", "g", "h"].map(String::from).into();
        assert_eq!(
            survey.stretches[2],
            Stretch { stage: Some(0), scope: Scope::CallGraph, functions }
        );
    }
}
