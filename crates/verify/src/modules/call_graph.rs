//! The functions that either module defines, by name, and the direct calls of both.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{Context, GlobalId, Module, View};

use super::Usage;
use crate::expansion::direct_calls;
use crate::inference::is_readable;
use crate::model::global_name;

#[derive(Default)]
pub struct Node {
    pub name: Box<[u8]>,
    /// Its definition in the source, and in the target.
    pub ids: [Option<GlobalId>; 2],
    pub is_local: bool,
    /// See [`Usage::is_handed_out`].
    pub is_handed_out: bool,
    /// Whether it is local, and its latest version is only ever called directly.
    pub is_hidden: bool,
    pub callees: Vec<usize>,
    /// These leave out the function itself.
    pub callers: Vec<usize>,
    /// Whether it is on a cycle of calls.
    pub is_recursive: bool,
}

#[derive(Default)]
pub struct CallGraph {
    pub nodes: Vec<Node>,
    numbers: FxHashMap<Box<[u8]>, usize>,
}

impl CallGraph {
    pub fn new(modules: [&Module; 2], usage: &[Usage; 2]) -> CallGraph {
        let (mut graph, mut edges) = (CallGraph::default(), Vec::new());
        for (side, module) in modules.into_iter().enumerate() {
            let (cx, mut numbers) = (&module.context, FxHashMap::default());
            for id in module.functions.iter().map(|function| function.id()) {
                let name = global_name(cx, id);
                let number = *graph.numbers.entry(name.clone()).or_insert_with(|| {
                    graph.nodes.push(Node { name, ..Node::default() });
                    graph.nodes.len() - 1
                });
                let node = &mut graph.nodes[number];
                let was_local = node.ids[0].is_none_or(|id| is_local(&modules[0].context, id));
                node.ids[side] = Some(id);
                node.is_local = was_local && is_local(cx, id) && is_readable(cx, cx.global(id));
                node.is_hidden = node.is_local && usage[side].is_only_called(id);
                node.is_handed_out = usage[side].is_handed_out(id);
                numbers.insert(id, number);
            }
            for function in &module.functions {
                let callees = direct_calls(View::new(cx, function)).into_iter();
                let callees = callees.filter_map(|(_, id)| numbers.get(&id));
                edges.extend(callees.map(|&callee| (numbers[&function.id()], callee)));
            }
        }
        edges.sort_unstable();
        edges.dedup();
        for (caller, callee) in edges {
            graph.nodes[caller].callees.push(callee);
            graph.nodes[callee].callers.extend((caller != callee).then_some(caller));
        }
        graph.mark_cycles();
        graph
    }

    /// Kosaraju's algorithm: in reverse postorder, the callers that are left are of one component.
    fn mark_cycles(&mut self) {
        let (mut order, mut is_left) = (Vec::new(), vec![false; self.nodes.len()]);
        for root in 0..self.nodes.len() {
            let reached = self.postorder(root, |node| !is_left[node]);
            reached.iter().for_each(|&node| is_left[node] = true);
            order.extend(reached);
        }
        for &root in order.iter().rev() {
            let component = self.with_callers(vec![root], |node| is_left[node]);
            for &node in &component {
                let calls_itself = self.nodes[node].callees.contains(&node);
                self.nodes[node].is_recursive = component.len() > 1 || calls_itself;
                is_left[node] = false;
            }
        }
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// Returns the functions that `root` reaches through `wanted` ones, callees first.
    pub fn postorder(&self, root: usize, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([root]));
        let mut stack =
            Vec::from_iter(wanted(root).then(|| (root, self.nodes[root].callees.iter())));
        while let Some((node, callees)) = stack.last_mut() {
            match callees.find(|&&callee| wanted(callee) && seen.insert(callee)) {
                Some(&callee) => stack.push((callee, self.nodes[callee].callees.iter())),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
        order
    }

    /// Returns the `wanted` ones of some functions, and all that reach one through `wanted` ones.
    pub fn with_callers(
        &self,
        mut pending: Vec<usize>,
        wanted: impl Fn(usize) -> bool,
    ) -> FxHashSet<usize> {
        let mut found = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if wanted(node) && found.insert(node) {
                pending.extend(&self.nodes[node].callers);
            }
        }
        found
    }

    /// Returns the first functions on each way up from some, these included, that are not `is_inner`.
    pub fn outermost(&self, mut from: Vec<usize>, is_inner: impl Fn(usize) -> bool) -> Vec<usize> {
        let inner = self.with_callers(from.clone(), is_inner);
        from.extend(inner.iter().flat_map(|&node| &self.nodes[node].callers));
        from.retain(|node| !inner.contains(node));
        from.sort_unstable();
        from.dedup();
        from
    }
}

/// The linker can gather what is in a section, whatever its linkage.
pub fn is_local(cx: &Context, id: GlobalId) -> bool {
    cx.global(id).linkage.is_local() && cx.global(id).section.is_none()
}
