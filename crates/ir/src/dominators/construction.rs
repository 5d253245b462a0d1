//! Builds dominator trees by the Semi-NCA algorithm, and caches them while the CFG is unchanged.

use super::{DominatorTree, Entry, UNREACHABLE};
use crate::function::NIL;
use crate::{Block, Function, GlobalId};
use std::ops::Range;
use std::sync::Arc;

/// A block in depth-first order. All fields but `block` and `edges` are depth-first numbers.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    /// The depth-first parent, and in the end the immediate dominator.
    dominator: u32,
    ancestor: u32,
    semi: u32,
    label: u32,
    /// The first of [`Search::edges`] that ends here.
    edges: u32,
}

#[derive(Default)]
struct Search {
    numbers: Vec<u32>,
    vertices: Vec<Vertex>,
    /// The edges outside the depth-first tree. Each holds its source, and the next edge with the
    /// same target.
    edges: Vec<(u32, u32)>,
    /// Each open vertex, with the operand slots of its terminator that are still to be followed.
    stack: Vec<(u32, Range<usize>)>,
    path: Vec<u32>,
}

impl Search {
    fn walk(&mut self, function: &Function, postorder: &mut Vec<Block>) {
        let Search { numbers, vertices, edges, stack, .. } = self;
        let entry = function.entry();
        numbers.clear();
        numbers.resize(function.block_count(), NIL);
        numbers[entry.index()] = 0;
        edges.clear();
        vertices.clear();
        vertices.reserve(function.block_count());
        let vertex = |block, parent, label| Vertex {
            block,
            dominator: parent,
            ancestor: parent,
            semi: parent,
            label,
            edges: NIL,
        };
        vertices.push(vertex(entry, 0, 0));
        let (mut current, mut slots) = (0, function.terminator_slots(entry));
        loop {
            while let Some(slot) = slots.next() {
                let Some(next) = function.operands[slot].as_block() else { continue };
                let number = &mut numbers[next.index()];
                if let Some(known) = vertices.get_mut(*number as usize) {
                    edges.push((current, known.edges));
                    known.edges = edges.len() as u32 - 1;
                } else {
                    *number = vertices.len() as u32;
                    vertices.push(vertex(next, current, *number));
                    stack.push((current, slots));
                    (current, slots) = (*number, function.terminator_slots(next));
                }
            }
            postorder.push(vertices[current as usize].block);
            let Some(outer) = stack.pop() else { break };
            (current, slots) = outer;
        }
    }

    /// Returns the least semidominator on the path from `start` up to the vertices not yet
    /// processed.
    fn least_semi(&mut self, start: u32, processed_from: u32) -> u32 {
        let Search { vertices, path, .. } = self;
        let mut current = start;
        while vertices[current as usize].ancestor >= processed_from {
            path.push(current);
            current = vertices[current as usize].ancestor;
        }
        while let Some(below) = path.pop() {
            let above = vertices[current as usize];
            let vertex = &mut vertices[below as usize];
            (vertex.ancestor, vertex.label) = (above.ancestor, vertex.label.min(above.label));
            current = below;
        }
        vertices[start as usize].label
    }

    fn find_dominators(&mut self) {
        if self.edges.is_empty() {
            return;
        }
        for number in (1..self.vertices.len()).rev() {
            let Vertex { mut semi, edges: mut edge, .. } = self.vertices[number];
            while let Some(&(from, next)) = self.edges.get(edge as usize) {
                semi = semi.min(self.least_semi(from, number as u32 + 1));
                edge = next;
            }
            (self.vertices[number].semi, self.vertices[number].label) = (semi, semi);
        }
        let vertices = &mut self.vertices;
        for number in 1..vertices.len() {
            let mut dominator = vertices[number].dominator;
            while dominator > vertices[number].semi {
                dominator = vertices[dominator as usize].dominator;
            }
            vertices[number].dominator = dominator;
        }
    }
}

impl DominatorTree {
    pub fn new(function: &Function) -> DominatorTree {
        let mut tree = DominatorTree {
            entries: Vec::new(),
            preorder: Vec::new(),
            reverse_postorder: Vec::with_capacity(function.block_count()),
            cfg_version: 0,
        };
        tree.rebuild(function, &mut Search::default());
        tree
    }

    fn rebuild(&mut self, function: &Function, search: &mut Search) {
        let DominatorTree { entries, preorder, reverse_postorder, cfg_version } = self;
        *cfg_version = function.cfg_version();
        reverse_postorder.clear();
        search.walk(function, reverse_postorder);
        reverse_postorder.reverse();
        search.find_dominators();

        let (vertices, entry) = (&search.vertices, function.entry());
        entries.clear();
        entries.resize(function.block_count(), UNREACHABLE);
        for vertex in vertices.iter().skip(1).rev() {
            let parent = vertices[vertex.dominator as usize].block;
            let entry = &mut entries[vertex.block.index()];
            (entry.parent, entry.size) = (parent.0, entry.size + 1);
            entries[parent.index()].size += entries[vertex.block.index()].size;
        }
        entries[entry.index()] =
            Entry { parent: NIL, enter: 0, size: vertices.len() as u32, depth: 0 };
        // Children are placed in reverse postorder. `next_place` is where the next one goes.
        let next_place = &mut search.numbers;
        next_place[entry.index()] = 1;
        preorder.clear();
        preorder.resize(vertices.len(), entry);
        for &block in &reverse_postorder[1..] {
            let Entry { parent, size, .. } = entries[block.index()];
            let enter = next_place[parent as usize];
            next_place[parent as usize] += size;
            next_place[block.index()] = enter + 1;
            entries[block.index()] =
                Entry { parent, enter, size, depth: entries[parent as usize].depth + 1 };
            preorder[enter as usize] = block;
        }
    }
}

#[derive(Default)]
struct CachedTree {
    owner: Option<GlobalId>,
    tree: Option<Arc<DominatorTree>>,
}

/// Caches the trees that a thread built last, and reuses their memory.
#[derive(Default)]
pub struct DominatorCache {
    current: CachedTree,
    slot: usize,
    /// The trees of the other slots. The entry of the current slot is empty.
    parked: Vec<CachedTree>,
    search: Search,
}

impl DominatorCache {
    /// Returns the function's tree, which is rebuilt only if a block or an edge has changed.
    #[inline]
    pub fn tree(&mut self, function: &Function) -> &Arc<DominatorTree> {
        let is_current = self.current.tree.as_ref().is_some_and(|tree| tree.is_current(function));
        if !is_current || self.current.owner != Some(function.id()) {
            self.refresh(function);
        }
        self.current.tree.as_ref().expect("it was just built")
    }

    fn refresh(&mut self, function: &Function) {
        self.current.owner = Some(function.id());
        match self.current.tree.as_mut().and_then(Arc::get_mut) {
            Some(tree) => tree.rebuild(function, &mut self.search),
            None => self.current.tree = Some(Arc::new(DominatorTree::new(function))),
        }
    }

    /// Selects a slot. Functions that are worked on in turn keep their trees if each has its own
    /// slot.
    #[inline]
    pub fn switch_to(&mut self, slot: usize) {
        if self.parked.len() <= slot.max(self.slot) {
            self.parked.resize_with(slot.max(self.slot) + 1, CachedTree::default);
        }
        std::mem::swap(&mut self.current, &mut self.parked[self.slot]);
        std::mem::swap(&mut self.current, &mut self.parked[slot]);
        self.slot = slot;
    }

    /// Invalidates the cached trees. Call this before asking about another copy of a function.
    pub fn forget(&mut self) {
        self.parked.iter_mut().chain([&mut self.current]).for_each(|cached| cached.owner = None);
    }
}
