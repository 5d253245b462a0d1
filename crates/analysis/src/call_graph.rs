//! Which function calls which, and an order in which callees come before their callers.

use theriac_ir::{GlobalId, Module, Value, View};

const UNVISITED: u32 = u32::MAX;

/// The direct calls between the functions that a module defines, as they were when it was built.
pub struct CallGraph {
    functions: Vec<GlobalId>,
    /// For each function, the indices in `functions` of those that it calls.
    callees: Vec<Vec<usize>>,
}

/// Functions that all reach each other through calls, or one that is on no cycle.
#[doc(alias = "SCC")]
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Component {
    /// The members. One that a single other member calls comes before that one.
    pub functions: Vec<GlobalId>,
    /// The length of the longest chain of calls from it through other components. Components of
    /// one height never call each other.
    pub height: usize,
}

impl CallGraph {
    /// Builds the graph from the calls that `is_edge` accepts.
    pub fn new(module: &Module, is_edge: impl Fn(View, Value) -> bool) -> CallGraph {
        let functions: Vec<GlobalId> = module.functions.iter().map(|body| body.id()).collect();
        let mut indices = vec![None; module.context.globals.len()];
        functions.iter().enumerate().for_each(|(index, id)| indices[id.0 as usize] = Some(index));
        let callees_of = |view: View| {
            let callee = |call| {
                indices[view.callee(call)?.as_global()?.0 as usize].filter(|_| is_edge(view, call))
            };
            let mut callees: Vec<usize> = view.all_insts().filter_map(callee).collect();
            callees.sort_unstable();
            callees.dedup();
            callees
        };
        let views = module.functions.iter().map(|body| View::new(&module.context, body));
        CallGraph { callees: views.map(callees_of).collect(), functions }
    }

    /// Returns the strongly connected components, each after all that it calls.
    #[doc(alias = "scc_iterator")]
    pub fn components(&self) -> Vec<Component> {
        let mut components: Vec<Component> = Vec::new();
        let mut heights: Vec<Option<usize>> = vec![None; self.functions.len()];
        for mut members in strongly_connected(&self.callees) {
            members.reverse();
            let callees = members.iter().flat_map(|&member| &self.callees[member]);
            let height = callees.filter_map(|&callee| heights[callee]).max().map_or(0, |h| h + 1);
            members.iter().for_each(|&member| heights[member] = Some(height));
            let functions = members.into_iter().map(|member| self.functions[member]).collect();
            components.push(Component { functions, height });
        }
        components
    }
}

/// Runs Tarjan's algorithm with an explicit stack, so that a long chain of calls cannot overflow
/// the thread's.
fn strongly_connected(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let (mut number, mut low) = (vec![UNVISITED; edges.len()], vec![UNVISITED; edges.len()]);
    let (mut components, mut open, mut count) = (Vec::new(), Vec::new(), 0);
    // Each entry is a node, the next edge to follow from it, and its place in `open`.
    let mut path: Vec<(usize, usize, usize)> = Vec::new();
    // A search that began at a node with one predecessor would put that predecessor below it.
    let mut predecessors = vec![0; edges.len()];
    edges.iter().flatten().for_each(|&node| predecessors[node] += 1);
    let shared = (0..edges.len()).filter(|&node| predecessors[node] != 1);
    for root in shared.chain(0..edges.len()) {
        path.extend((number[root] == UNVISITED).then_some((root, 0, open.len())));
        while let Some((node, edge, place)) = path.pop() {
            match edge.checked_sub(1) {
                None => {
                    (number[node], low[node], count) = (count, count, count + 1);
                    open.push(node);
                }
                Some(followed) => low[node] = low[node].min(low[edges[node][followed]]),
            }
            if let Some(&next) = edges[node].get(edge) {
                path.push((node, edge + 1, place));
                path.extend((number[next] == UNVISITED).then_some((next, 0, open.len())));
            } else if low[node] == number[node] {
                let members = open.split_off(place);
                // An edge into a finished component must not lower anything.
                members.iter().for_each(|&member| low[member] = u32::MAX);
                components.push(members);
            }
        }
    }
    components
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(callees: Vec<Vec<usize>>) -> CallGraph {
        CallGraph { functions: (0..callees.len() as u32).map(GlobalId).collect(), callees }
    }

    #[test]
    fn components_are_the_cycles_and_stand_above_their_callees() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let size = random.usize(1..10);
            let mut edges = || (0..random.usize(..3)).map(|_| random.usize(..size)).collect();
            let graph = graph((0..size).map(|_| edges()).collect());
            let mut reaches: Vec<u32> = (0..size).map(|node| 1 << node).collect();
            for node in (0..size).cycle().take(size * size) {
                reaches[node] |= graph.callees[node].iter().fold(0, |all, &to| all | reaches[to]);
            }
            let components = graph.components();
            let place = |node: usize| {
                let id = GlobalId(node as u32);
                components.iter().position(|found| found.functions.contains(&id)).unwrap()
            };
            for (from, to) in (0..size * size).map(|pair| (pair / size, pair % size)) {
                let (there, back) = (reaches[from] >> to & 1 == 1, reaches[to] >> from & 1 == 1);
                assert_eq!(place(from) == place(to), there && back);
                if there && !back {
                    assert!(place(to) < place(from));
                    assert!(components[place(to)].height < components[place(from)].height);
                }
            }
        }
    }

    #[test]
    fn a_long_chain_of_calls_needs_no_deep_stack() {
        let chain = graph((1..200_000).map(|next| vec![next]).chain([vec![]]).collect());
        assert_eq!(chain.components().last().map(|top| top.height), Some(199_999));
    }
}
