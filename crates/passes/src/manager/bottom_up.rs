//! Walking the call graph from the callees up.
//!
//! The components of one height form a wave. They never call each other, so they are worked on in
//! parallel. A function of an earlier wave no longer changes, so its callers read it with no lock.

use theriac_analysis::CallGraph;
use theriac_ir::{Context, Function, FunctionHeader, GlobalId, GlobalKind};

/// The bodies of the earlier waves, by global.
pub struct FinishedBodies(Vec<Option<Function>>);

impl FinishedBodies {
    pub fn get(&self, function: GlobalId) -> Option<&Function> {
        self.0.get(function.0 as usize)?.as_ref()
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
    /// The calls as they were when the walk began.
    pub graph: &'a CallGraph,
    /// The functions that the pass copied into their callers. After the walk, the manager deletes
    /// those that nothing needs any more.
    pub inlined: Vec<GlobalId>,
}

/// The components of one height.
#[derive(Default)]
pub(crate) struct Wave {
    /// The members of each component are neighbours.
    pub functions: Vec<Function>,
    sizes: Vec<usize>,
}

impl Wave {
    pub fn components(&mut self) -> Vec<&mut [Function]> {
        let mut rest = &mut self.functions[..];
        self.sizes.iter().filter_map(|&size| rest.split_off_mut(..size)).collect()
    }
}

/// Takes `functions`, which the graph was built from, gives each wave to `visit`, and returns them
/// in their old order.
pub(crate) fn for_each_wave(
    graph: &CallGraph,
    functions: Vec<Function>,
    mut visit: impl FnMut(&mut Wave, &FinishedBodies),
) -> Vec<Function> {
    let index = |id: GlobalId| id.0 as usize;
    let mut by_global = vec![None; functions.last().map_or(0, |last| index(last.id()) + 1)];
    for function in functions {
        let place = index(function.id());
        by_global[place] = Some(function);
    }
    let mut waves: Vec<Wave> = Vec::new();
    for component in graph.components() {
        waves.resize_with(waves.len().max(component.height + 1), Wave::default);
        let (wave, members) = (&mut waves[component.height], component.functions);
        wave.sizes.push(members.len());
        wave.functions.extend(members.into_iter().filter_map(|id| by_global[index(id)].take()));
    }
    let mut finished = FinishedBodies(by_global);
    for mut wave in waves {
        visit(&mut wave, &finished);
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
