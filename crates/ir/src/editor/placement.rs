//! Putting instructions into blocks, and keeping their order numbers increasing.

use super::Editor;
use crate::function::{NIL, Neighbours};
use crate::{Block, Function, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Position {
    /// Directly before this instruction, and so after the debug records that precede it.
    Before(Value),
    After(Value),
    /// Before everything in the block: the place for a phi.
    Start(Block),
    End(Block),
}

pub(super) const ORDER_STRIDE: u64 = 1 << 32;

impl Function {
    /// Numbers a node that was just linked in. Where its neighbours leave no gap, this spreads out
    /// the shortest run after it that has room, which takes amortized logarithmic time.
    #[inline]
    fn assign_order(&mut self, inst: u32) {
        let Neighbours { previous, next } = self.neighbours[inst as usize];
        let base = self.sides.get(previous as usize).map_or(0, |previous| previous.order);
        let (mut count, mut end) = (1u64, next);
        let stride = loop {
            let Some(limit) = self.sides.get(end as usize) else { break ORDER_STRIDE };
            if limit.order - base > count * count {
                break (limit.order - base) / (count + 1);
            }
            (count, end) = (count + 1, self.neighbours[end as usize].next);
        };
        let mut current = inst;
        for step in 1..=count {
            self.sides[current as usize].order = base + step * stride;
            current = self.neighbours[current as usize].next;
        }
    }
}

impl Editor<'_> {
    /// Places a node, taking it from where it was.
    #[inline]
    pub fn insert(&mut self, inst: Value, position: Position) {
        if position == Position::Before(inst) || position == Position::After(inst) {
            return;
        }
        self.detach(inst);
        let f = &mut *self.function;
        let block_of = |anchor: Value| f.nodes[anchor.index()].block;
        let (block, previous, next) = match position {
            Position::Before(at) => (block_of(at), f.neighbours[at.index()].previous, at.bits()),
            Position::After(at) => (block_of(at), at.bits(), f.neighbours[at.index()].next),
            Position::Start(block) => (block.0, NIL, f.blocks[block.index()].first),
            Position::End(block) => (block.0, f.blocks[block.index()].last, NIL),
        };
        let index = inst.bits();
        f.nodes[inst.index()].block = block;
        f.neighbours[inst.index()] = Neighbours { previous, next };
        match f.neighbours.get_mut(previous as usize) {
            Some(previous) => previous.next = index,
            None => f.blocks[block as usize].first = index,
        }
        match f.neighbours.get_mut(next as usize) {
            Some(next) => next.previous = index,
            None => f.blocks[block as usize].last = index,
        }
        f.assign_order(index);
        f.blocks[block as usize].is_rearranged = true;
        f.cfg_version += u64::from(f.op(inst).is_terminator());
        self.touch(inst);
    }

    /// Moves the node `first` and all after it to the end of another block. Phis that name the
    /// old block are left as they are.
    pub fn splice(&mut self, first: Value, to: Block) {
        let f = &mut *self.function;
        let from = f.nodes[first.index()].block as usize;
        debug_assert_ne!(from, to.index());
        let end = f.blocks[to.index()].last;
        let before = std::mem::replace(&mut f.neighbours[first.index()].previous, end);
        f.blocks[to.index()].last = std::mem::replace(&mut f.blocks[from].last, before);
        match f.neighbours.get_mut(before as usize) {
            Some(before) => before.next = NIL,
            None => f.blocks[from].first = NIL,
        }
        let mut order = f.sides.get(end as usize).map_or(0, |end| end.order);
        match f.neighbours.get_mut(end as usize) {
            Some(end) => end.next = first.bits(),
            None => f.blocks[to.index()].first = first.bits(),
        }
        f.cfg_version += 1;
        f.blocks[to.index()].is_rearranged = true;
        let mut current = first.bits();
        while let Some(side) = self.function.sides.get_mut(current as usize) {
            order += ORDER_STRIDE;
            let node = Value::from_bits(current);
            (side.order, current) = (order, self.function.neighbours[node.index()].next);
            self.function.nodes[node.index()].block = to.0;
            self.log_change(node);
        }
    }

    /// Takes a node out of its block, if it is in one. It keeps its operands and uses.
    #[inline]
    pub fn detach(&mut self, inst: Value) {
        let f = &mut *self.function;
        let block = std::mem::replace(&mut f.nodes[inst.index()].block, NIL);
        if block == NIL {
            return;
        }
        let Neighbours { previous, next } =
            std::mem::replace(&mut f.neighbours[inst.index()], Neighbours::NONE);
        match f.neighbours.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => f.blocks[block as usize].first = next,
        }
        match f.neighbours.get_mut(next as usize) {
            Some(next) => next.previous = previous,
            None => f.blocks[block as usize].last = previous,
        }
        f.blocks[block as usize].is_rearranged = true;
        f.version += 1;
        f.cfg_version += u64::from(f.op(inst).is_terminator());
    }
}
