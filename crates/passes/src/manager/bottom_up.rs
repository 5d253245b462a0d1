//! Walking the call graph from the callees up.
//!
//! The components of one wave never call each other, so they are worked on in parallel.
//! A function of an earlier wave no longer changes, so its callers read it with no lock.

use super::UseCounts;
use theriac_analysis::CallGraph;
use theriac_ir::{Context, Function, FunctionHeader, GlobalId, GlobalKind};

/// The bodies of the earlier waves, by global.
pub struct FinishedBodies(Vec<Option<Function>>);

impl FinishedBodies {
    pub fn get(&self, function: GlobalId) -> Option<&Function> {
        self.0.get(function.0 as usize)?.as_ref()
    }

    pub(super) fn remove(&mut self, function: GlobalId) {
        self.0[function.0 as usize] = None;
    }
}

/// A strongly connected component of the call graph, as a call-graph pass is given it.
pub struct Scc<'a> {
    pub cx: &'a Context,
    pub functions: &'a mut [Function],
    /// Every defined function that the component calls directly is in it or among these.
    pub finished: &'a FinishedBodies,
    /// New headers for the component's functions. The threads share the context, so these take
    /// effect only once the pass is done with the whole wave, but before the next pass starts.
    pub new_headers: Vec<(GlobalId, FunctionHeader)>,
    /// The uses as they were when the pass began on this wave.
    pub uses: &'a UseCounts,
}

/// Components that do not call each other.
#[derive(Default)]
pub(crate) struct Wave {
    /// The members of each component are neighbours.
    pub functions: Vec<Function>,
    /// The number of each function's component.
    components: Vec<usize>,
}

impl Wave {
    pub fn components(&mut self) -> Vec<&mut [Function]> {
        let (mut rest, runs) = (&mut self.functions[..], self.components.chunk_by(|a, b| a == b));
        runs.filter_map(|run| rest.split_off_mut(..run.len())).collect()
    }

    pub fn retain(&mut self, keep: impl Fn(GlobalId) -> bool) {
        let mut kept = self.functions.iter().map(|function| keep(function.id()));
        self.components.retain(|_| kept.next() == Some(true));
        self.functions.retain(|function| keep(function.id()));
    }
}

/// Takes `functions`, which the graph was built from, gives each wave to `visit`, and returns those
/// that it leaves, in their old order.
pub(crate) fn for_each_wave(
    graph: &CallGraph,
    functions: Vec<Function>,
    mut visit: impl FnMut(&mut Wave, &mut FinishedBodies),
) -> Vec<Function> {
    let index = |id: GlobalId| id.0 as usize;
    let mut by_global = vec![None; functions.last().map_or(0, |last| index(last.id()) + 1)];
    for function in functions {
        let place = index(function.id());
        by_global[place] = Some(function);
    }
    let mut waves: Vec<Wave> = Vec::new();
    for (number, component) in graph.components().into_iter().enumerate() {
        waves.resize_with(waves.len().max(component.wave + 1), Wave::default);
        let (wave, members) = (&mut waves[component.wave], component.functions);
        wave.components.extend(std::iter::repeat_n(number, members.len()));
        wave.functions.extend(members.into_iter().filter_map(|id| by_global[index(id)].take()));
    }
    let mut finished = FinishedBodies(by_global);
    for mut wave in waves {
        visit(&mut wave, &mut finished);
        for function in wave.functions {
            let place = index(function.id());
            finished.0[place] = Some(function);
        }
    }
    finished.0.into_iter().flatten().collect()
}

pub(crate) fn set_header(cx: &mut Context, function: GlobalId, header: FunctionHeader) {
    cx.global_mut(function).kind = GlobalKind::Function(header);
}
