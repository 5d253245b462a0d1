//! The dominator tree, with constant-time queries.

mod construction;

pub use construction::DominatorCache;

use crate::function::NIL;
use crate::{Block, Function, Use, Value};
use theriac_base::Op;

#[derive(Clone, Copy)]
struct Entry {
    parent: u32,
    /// The block's place in `preorder`, or `NIL` if it is unreachable.
    enter: u32,
    /// The size of its subtree.
    size: u32,
    depth: u32,
}

const UNREACHABLE: Entry = Entry { parent: NIL, enter: NIL, size: 0, depth: 0 };

/// A dominator tree. As in LLVM, every block dominates an unreachable block. A block added after
/// the tree was built counts as unreachable.
#[doc(alias = "DomTree")]
#[derive(Clone)]
pub struct DominatorTree {
    entries: Vec<Entry>,
    preorder: Vec<Block>,
    reverse_postorder: Vec<Block>,
    cfg_version: u64,
}

impl DominatorTree {
    /// Returns whether no block or edge has changed since it was built.
    pub fn is_current(&self, function: &Function) -> bool {
        self.cfg_version == function.cfg_version()
    }

    /// Updates the tree after `block` was put on an edge from `parent` to a block with other
    /// predecessors. The block is not added to the traversal orders.
    pub fn add_leaf(&mut self, block: Block, parent: Block) {
        let Entry { enter, depth, .. } = *self.entry(parent);
        self.entries.resize(self.entries.len().max(block.index() + 1), UNREACHABLE);
        self.entries[block.index()] = Entry { parent: parent.0, enter, size: 0, depth: depth + 1 };
    }

    #[inline]
    fn entry(&self, block: Block) -> &Entry {
        self.entries.get(block.index()).unwrap_or(&UNREACHABLE)
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.entry(block).enter != NIL
    }

    #[doc(alias = "getIDom")]
    #[inline]
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        let parent = self.entry(block).parent;
        (parent != NIL).then_some(Block(parent))
    }

    /// Returns the depth of a block in the tree. The entry's depth is 0.
    pub fn depth(&self, block: Block) -> u32 {
        self.entry(block).depth
    }

    /// Returns the reachable blocks, each directly followed by those it dominates. A block also
    /// comes after all its predecessors, except along back edges.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Returns where a reachable block is in [`DominatorTree::preorder`].
    pub fn preorder_index(&self, block: Block) -> u32 {
        self.entry(block).enter
    }

    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// Returns the reachable blocks that `block` dominates, itself first.
    pub fn subtree(&self, block: Block) -> &[Block] {
        let entry = self.entry(block);
        self.preorder.get(entry.enter as usize..).map_or(&[], |rest| &rest[..entry.size as usize])
    }

    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = self.subtree(block).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.entry(child).size as usize..];
            Some(child)
        })
    }

    /// Returns whether `dominator` dominates `block`. Every block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (outer, inner) = (self.entry(dominator), self.entry(block));
        inner.enter.wrapping_sub(outer.enter) < outer.size
            || inner.enter == NIL
            || dominator == block
    }

    #[inline]
    pub fn strictly_dominates(&self, dominator: Block, block: Block) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// Returns the nearest common dominator. Both blocks must be reachable.
    #[doc(alias = "findNearestCommonDominator")]
    pub fn common_dominator(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self.immediate_dominator(first).expect("the entry dominates every block");
        }
        first
    }

    /// Returns whether every path to `block` takes the edge. It is false if several edges join
    /// `from` and `to`.
    pub fn edge_dominates(
        &self,
        function: &Function,
        from: Block,
        to: Block,
        block: Block,
    ) -> bool {
        if !self.dominates(to, block) {
            return false;
        }
        let mut others =
            function.predecessors(to).filter(|&other| other == from || !self.dominates(to, other));
        others.next() == Some(from) && others.next().is_none()
    }

    /// Returns whether `value` has been computed on every path to the instruction `at`. Arguments
    /// and constants always have. For a phi's operand, see [`DominatorTree::dominates_use`].
    #[inline]
    pub fn is_available(&self, function: &Function, value: Value, at: Value) -> bool {
        let (Some(home), Some(block)) = (function.block_of(value), function.block_of(at)) else {
            return !function.is_instruction(value);
        };
        if function.op(value) == Op::Invoke {
            let normal = function.successors(home).next().expect("a normal destination");
            return !self.is_reachable(block) || self.edge_dominates(function, home, normal, block);
        }
        if home == block {
            return function.comes_before(value, at) || !self.is_reachable(block);
        }
        self.dominates(home, block)
    }

    /// Works like [`DominatorTree::is_available`], but a phi uses its operand on the incoming edge.
    pub fn dominates_use(&self, function: &Function, value: Value, found: Use) -> bool {
        if function.op(found.user) != Op::Phi {
            return self.is_available(function, value, found.user);
        }
        let from = function.incoming_block(found.user, found.index);
        let terminator = function.terminator(from);
        if terminator == value {
            return function.op(value) == Op::CallBr
                || function.successors(from).next() == function.block_of(found.user)
                || !self.is_reachable(from);
        }
        self.is_available(function, value, terminator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Editor, GlobalId, Position, Type};

    fn random_graph(cx: &Context, random: &mut fastrand::Rng) -> Function {
        let mut function = Function::new(GlobalId(0), &[Type::I1]);
        let mut editor = Editor::new(cx, &mut function);
        let blocks: Vec<Block> = (0..random.usize(2..14)).map(|_| editor.add_block(None)).collect();
        for &block in &blocks {
            let [first, second] = [(); 2].map(|()| blocks[random.usize(1..blocks.len())]);
            editor.at(Position::End(block)).cond_br(Value::local(0), first, second);
        }
        function
    }

    fn is_reached_avoiding(function: &Function, target: Block, avoided: Block) -> bool {
        let mut reached = vec![function.entry()];
        reached.retain(|&block| block != avoided);
        let mut index = 0;
        while let Some(&block) = reached.get(index) {
            for next in function.successors(block) {
                if next != avoided && !reached.contains(&next) {
                    reached.push(next);
                }
            }
            index += 1;
        }
        reached.contains(&target)
    }

    #[test]
    fn a_block_dominates_what_cannot_be_reached_without_it() {
        let (cx, mut random) = (Context::default(), fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let function = random_graph(&cx, &mut random);
            let tree = DominatorTree::new(&function);
            for outer in function.blocks() {
                for inner in function.blocks() {
                    let expected = !is_reached_avoiding(&function, inner, outer);
                    assert_eq!(tree.dominates(outer, inner), expected);
                    assert_eq!(
                        tree.subtree(outer).contains(&inner),
                        expected && tree.is_reachable(inner)
                    );
                    assert_eq!(
                        tree.children(outer).any(|child| child == inner),
                        tree.immediate_dominator(inner) == Some(outer)
                    );
                }
            }
        }
    }
}
