//! Empties the blocks that cannot run, without changing any edge.

use theriac_analysis::refold_constant;
use theriac_base::Op;
use theriac_ir::{Block, Editor, Type, Value, View};

use crate::instcombine::Combiner;

/// The successors that a terminator with a constant condition can reach: one, or none for undef.
fn constant_destination(view: View, terminator: Value) -> Option<Option<Block>> {
    let op = view.op(terminator);
    let condition =
        *view.operands(terminator).first().filter(|_| matches!(op, Op::CondBr | Op::Switch))?;
    if view.cx.is_undef_or_poison(condition) {
        return Some(None);
    }
    let number = view.cx.int_value(condition)?;
    Some(match op {
        Op::CondBr => view.operand(terminator, 1 + usize::from(number.is_zero())).as_block(),
        _ => (view.cases(terminator).find(|case| case.0 == condition).map(|case| case.1))
            .or(view.operand(terminator, 1).as_block()),
    })
}

impl Combiner<'_, '_> {
    /// Empties the blocks that no edge leads to.
    pub(crate) fn clear_dead_blocks(&mut self) {
        let (order, is_live) = (self.dominators.reverse_postorder(), &mut self.scratch.is_live);
        is_live.clear();
        is_live.resize(self.editor.block_count(), false);
        order.iter().for_each(|block| is_live[block.index()] = true);
        if self.editor.blocks().count() == order.len() {
            return;
        }
        for block in self.editor.blocks().collect::<Vec<_>>() {
            let is_live = &self.scratch.is_live;
            match is_live[block.index()] {
                true => poison_incoming(self.editor, block, |from| !is_live[from.index()]),
                false => self.empty_block(block),
            }
        }
    }

    /// Empties the blocks that only the other edges of a constant branch lead to.
    pub(crate) fn follow_constant_branch(&mut self, terminator: Value) -> Option<Value> {
        let (taken, version) =
            (constant_destination(self.view(), terminator)?, self.editor.version());
        let mut pending = vec![(self.editor.block_of(terminator)?, taken)];
        while let Some((from, taken)) = pending.pop() {
            let mut skipped: Vec<Block> =
                self.editor.successors(from).filter(|&to| Some(to) != taken).collect();
            skipped.sort_unstable();
            skipped.dedup();
            for to in skipped {
                if !self.scratch.is_live[to.index()] {
                    continue;
                }
                poison_incoming(self.editor, to, |source| source == from);
                if self
                    .editor
                    .predecessors(to)
                    .all(|source| source == from || self.cannot_enter(source, to))
                {
                    self.scratch.is_live[to.index()] = false;
                    self.empty_block(to);
                    pending.push((to, None));
                }
            }
        }
        (self.editor.version() != version).then_some(terminator)
    }

    /// Whether an edge is never the first way into its block.
    fn cannot_enter(&self, from: Block, to: Block) -> bool {
        let taken = || constant_destination(self.view(), self.editor.terminator(from));
        !self.scratch.is_live[from.index()]
            || self.dominators.dominates(to, from)
            || taken().is_some_and(|only| only != Some(to))
    }

    /// Erases all but what the block needs to be well formed: its terminator, pads and tokens.
    fn empty_block(&mut self, block: Block) {
        let mut next = self.editor.previous_node(self.editor.terminator(block));
        while let Some(node) = next {
            next = self.editor.previous_node(node);
            let is_swifterror = self.view().is_swifterror(node);
            if !self.editor.op(node).is_exception_pad()
                && self.ty(node) != Type::TOKEN
                && !is_swifterror
            {
                self.editor.erase_with_poison(node);
            }
        }
    }

    #[inline]
    pub(crate) fn refold_constant_operands(&mut self, inst: Value) {
        if self.editor.operands(inst).iter().all(|&value| self.cx.constant_index(value).is_none()) {
            return;
        }
        for index in 0..self.editor.operands(inst).len() {
            let operand = self.editor.operand(inst, index);
            if self.cx.as_expr(operand).is_some() {
                self.editor.set_operand(inst, index, refold_constant(self.view(), operand));
            }
        }
    }
}

fn poison_incoming(editor: &mut Editor, block: Block, is_dead: impl Fn(Block) -> bool) {
    editor.for_each_phi(block, |editor, phi| {
        for index in 0..editor.operands(phi).len() {
            if is_dead(editor.incoming_block(phi, index)) {
                editor.set_operand(phi, index, editor.cx.poison(editor.ty(phi)));
            }
        }
    });
}
