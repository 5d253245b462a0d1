//! Which function calls which, and an order in which callees come before their callers.

use theriac_ir::{GlobalId, Module, Value, View};

const UNVISITED: u32 = u32::MAX;

/// The direct calls between the functions that a module defines, as they were when it was built.
pub struct CallGraph {
    functions: Vec<GlobalId>,
    /// For each function, the indices in `functions` of those that it calls.
    callees: Vec<Vec<usize>>,
    /// For each function, whether it exists only because something in the module uses it.
    is_discardable: Vec<bool>,
}

/// Functions that all reach each other through calls, or one that is on no cycle.
#[doc(alias = "SCC")]
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Component {
    /// The members. One that a single other member calls comes before that one.
    pub functions: Vec<GlobalId>,
    /// A number that is higher than that of each component that it calls.
    pub wave: usize,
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
        let is_discardable = views.clone().map(|it| it.global().linkage.is_discardable_if_unused());
        let is_discardable = is_discardable.collect();
        CallGraph { callees: views.map(callees_of).collect(), functions, is_discardable }
    }

    /// Returns the strongly connected components, each after all that it calls.
    #[doc(alias = "scc_iterator")]
    pub fn components(&self) -> Vec<Component> {
        let groups = strongly_connected(&self.callees);
        let component = |(members, wave): (&Vec<usize>, usize)| Component {
            functions: members.iter().rev().map(|&member| self.functions[member]).collect(),
            wave,
        };
        groups.iter().zip(self.waves(&groups)).map(component).collect()
    }

    /// Puts each component as late as its callers allow. The narrow waves then hold the small
    /// functions at the ends of the longest chains, and not the large ones at their starts.
    fn waves(&self, groups: &[Vec<usize>]) -> Vec<usize> {
        let mut group_of = vec![0; self.functions.len()];
        for (group, members) in groups.iter().enumerate() {
            members.iter().for_each(|&member| group_of[member] = group);
        }
        let callees = |group: usize| {
            let callees = groups[group].iter().flat_map(|&member| &self.callees[member]);
            callees.map(|&callee| group_of[callee]).filter(move |&callee| callee != group)
        };
        let mut waves = vec![0; groups.len()];
        for group in 0..groups.len() {
            waves[group] = callees(group).map(|callee| waves[callee] + 1).max().unwrap_or(0);
        }
        let last = waves.iter().copied().max().unwrap_or(0);
        let mut first_callers: Vec<Option<usize>> = vec![None; groups.len()];
        for group in (0..groups.len()).rev() {
            let wave = match first_callers[group] {
                Some(caller) => caller - 1,
                // Only its address is used. It stays early, to be ready once a call becomes direct.
                None if self.is_discardable[groups[group][0]] => waves[group],
                None => last,
            };
            waves[group] = wave;
            for callee in callees(group) {
                first_callers[callee] = Some(first_callers[callee].unwrap_or(wave).min(wave));
            }
        }
        waves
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
        let functions = (0..callees.len() as u32).map(GlobalId).collect();
        let is_discardable = (0..callees.len()).map(|index| index % 2 == 1).collect();
        CallGraph { functions, callees, is_discardable }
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
                    assert!(components[place(to)].wave < components[place(from)].wave);
                }
            }
        }
    }

    #[test]
    fn a_cycle_ends_with_the_member_that_is_called_from_outside() {
        let components = graph(vec![vec![1], vec![2], vec![0], vec![1]]).components();
        assert_eq!(components[0].functions, [0, 2, 1].map(GlobalId));
    }

    #[test]
    fn a_long_chain_of_calls_needs_no_deep_stack() {
        let chain = graph((1..200_000).map(|next| vec![next]).chain([vec![]]).collect());
        assert_eq!(chain.components().last().map(|top| top.wave), Some(199_999));
    }
}
