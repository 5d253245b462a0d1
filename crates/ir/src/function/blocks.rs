//! The order of blocks and instructions, and the edges between blocks.
//!
//! Debug records sit in the same list as instructions, just before the one that they precede in
//! the text. Only the methods that say "node" see them.

use super::{Function, NIL};
use crate::{Block, Value};
use std::iter::successors;
use std::ops::Range;
use theriac_base::Op;

#[inline]
fn node(index: u32) -> Option<Value> {
    (index != NIL).then_some(Value::from_bits(index))
}

#[inline]
fn block(index: u32) -> Option<Block> {
    (index != NIL).then_some(Block(index))
}

#[derive(Clone)]
struct Predecessors<'a> {
    function: &'a Function,
    slot: u32,
}

impl Iterator for Predecessors<'_> {
    type Item = Block;

    #[inline(always)]
    fn next(&mut self) -> Option<Block> {
        loop {
            let link = self.function.links.get(self.slot as usize)?;
            self.slot = link.next;
            let user = &self.function.nodes[link.user as usize];
            if user.op.is_terminator() && user.block != NIL {
                return Some(Block(user.block));
            }
        }
    }
}

impl Function {
    /// Returns one more than the largest [`Block::index`], erased blocks included.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn entry(&self) -> Block {
        block(self.first_block).expect("a body has an entry block")
    }

    /// Returns the blocks in the order in which they are printed.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        successors(block(self.first_block), |&current| self.next_block(current))
    }

    pub fn next_block(&self, current: Block) -> Option<Block> {
        block(self.blocks[current.index()].next)
    }

    pub fn previous_block(&self, current: Block) -> Option<Block> {
        block(self.blocks[current.index()].previous)
    }

    /// Returns whether `block` has been placed in the function and not erased.
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks[block.index()].placed
    }

    /// Returns the `blockaddress` constant that names this block, if anything does.
    pub fn block_address(&self, block: Block) -> Option<Value> {
        self.blocks[block.index()].address
    }

    #[inline]
    pub fn first_node(&self, block: Block) -> Option<Value> {
        node(self.blocks[block.index()].first)
    }

    #[inline]
    pub fn last_node(&self, block: Block) -> Option<Value> {
        node(self.blocks[block.index()].last)
    }

    #[inline]
    pub fn next_node(&self, current: Value) -> Option<Value> {
        node(self.neighbours[current.index()].next)
    }

    #[inline]
    pub fn previous_node(&self, current: Value) -> Option<Value> {
        node(self.neighbours[current.index()].previous)
    }

    /// Returns the instructions and debug records of a block.
    #[inline]
    pub fn nodes(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        successors(self.first_node(block), |&current| self.next_node(current))
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        self.nodes(block).filter(|&node| !self.op(node).is_record())
    }

    /// Returns every instruction, in the order they are printed.
    pub fn all_insts(&self) -> impl Iterator<Item = Value> + Clone {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// Returns the rest of the block after `inst`.
    #[inline]
    pub fn insts_after(&self, inst: Value) -> impl Iterator<Item = Value> + Clone {
        let nodes = successors(self.next_node(inst), |&current| self.next_node(current));
        nodes.filter(|&node| !self.op(node).is_record())
    }

    /// Returns the instructions before `inst` in its block, nearest first.
    #[inline]
    pub fn insts_before(&self, inst: Value) -> impl Iterator<Item = Value> + Clone {
        let nodes = successors(self.previous_node(inst), |&current| self.previous_node(current));
        nodes.filter(|&node| !self.op(node).is_record())
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Value> {
        self.insts(block).next()
    }

    #[inline]
    pub fn next_inst(&self, inst: Value) -> Option<Value> {
        self.insts_after(inst).next()
    }

    #[inline]
    pub fn previous_inst(&self, inst: Value) -> Option<Value> {
        self.insts_before(inst).next()
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        self.nodes(block).take_while(|&node| self.op(node) == Op::Phi)
    }

    #[inline]
    pub fn has_phis(&self, block: Block) -> bool {
        self.first_node(block).is_some_and(|first| self.op(first) == Op::Phi)
    }

    pub fn first_non_phi(&self, block: Block) -> Option<Value> {
        self.insts(block).find(|&inst| self.op(inst) != Op::Phi)
    }

    /// Returns the first instruction that another can go before. A `catchswitch` block has none.
    pub fn first_insertion_point(&self, block: Block) -> Option<Value> {
        let first = self.first_non_phi(block)?;
        if self.op(first).is_exception_pad() { self.next_inst(first) } else { Some(first) }
    }

    pub fn is_exception_pad(&self, block: Block) -> bool {
        self.first_non_phi(block).is_some_and(|first| self.op(first).is_exception_pad())
    }

    /// Returns the last instruction of a block that is not empty.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.last_node(block).expect("a block ends in a terminator")
    }

    /// Returns whether `first` is strictly before `second`. Both must be in one block.
    #[inline]
    pub fn comes_before(&self, first: Value, second: Value) -> bool {
        debug_assert_eq!(self.block_of(first), self.block_of(second));
        self.sides[first.index()].order < self.sides[second.index()].order
    }

    /// Returns a successor for each edge, so a block may repeat.
    #[inline(always)]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.operands[self.terminator_slots(block)].iter().filter_map(|operand| operand.as_block())
    }

    #[inline(always)]
    pub(crate) fn terminator_slots(&self, block: Block) -> Range<usize> {
        match self.nodes.get(self.blocks[block.index()].last as usize) {
            Some(last) if last.op.is_terminator() => last.slots(),
            _ => 0..0,
        }
    }

    /// Returns a predecessor for each edge, newest first, so a block may repeat.
    #[inline(always)]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        Predecessors { function: self, slot: self.blocks[block.index()].first_use }
    }

    /// Returns the predecessor, if exactly one edge leads here.
    #[inline(always)]
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|_| predecessors.next().is_none())
    }

    /// Returns the predecessor, if all edges come from one block.
    pub fn unique_predecessor(&self, block: Block) -> Option<Block> {
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|&first| predecessors.all(|other| other == first))
    }

    /// Returns the successor, if exactly one edge leaves.
    pub fn single_successor(&self, block: Block) -> Option<Block> {
        let mut successors = self.successors(block);
        successors.next().filter(|_| successors.next().is_none())
    }

    /// Returns the blocks that the entry reaches, each before its successors except along back
    /// edges.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        self.reverse_postorder_by(|block| self.successors(block))
    }

    /// Works like [`Function::reverse_postorder`], but follows only the edges that are given.
    pub fn reverse_postorder_by<I: Iterator<Item = Block>>(
        &self,
        successors_of: impl Fn(Block) -> I,
    ) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.block_count());
        let mut seen = vec![false; self.block_count()];
        seen[self.entry().index()] = true;
        let mut stack = vec![(self.entry(), successors_of(self.entry()))];
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|next| !std::mem::replace(&mut seen[next.index()], true)) {
                Some(next) => stack.push((next, successors_of(next))),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
