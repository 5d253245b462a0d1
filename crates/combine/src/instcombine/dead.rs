//! Empties the blocks that cannot run, without changing any edge.

use theriac_analysis::refold_constant;
use theriac_base::Op;
use theriac_ir::{Block, Type, Value, View};

use super::Combiner;

/// The successors that a terminator with a constant condition can reach: one, or none for undef.
pub(super) fn constant_destination(view: View, terminator: Value) -> Option<Option<Block>> {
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
    pub(super) fn clear_dead_blocks(&mut self) {
        let (view, is_live) = (self.editor.view(), &mut self.scratch.is_live);
        self.scratch.has_new_dead_edges = false;
        is_live.clear();
        is_live.resize(view.block_count(), false);
        let order = self.dominators.reverse_postorder();
        let taken = |block| constant_destination(view, view.terminator(block));
        if order.iter().all(|&block| taken(block).is_none()) {
            order.iter().for_each(|block| is_live[block.index()] = true);
            if view.blocks().count() == order.len() {
                return;
            }
        } else {
            let mut pending = vec![view.entry()];
            while let Some(block) = pending.pop() {
                if !std::mem::replace(&mut is_live[block.index()], true) {
                    match taken(block) {
                        Some(only) => pending.extend(only),
                        None => pending.extend(view.successors(block)),
                    }
                }
            }
        }
        for block in self.editor.blocks().collect::<Vec<_>>() {
            match self.scratch.is_live[block.index()] {
                true => self.poison_dead_edges(block),
                false => self.empty_block(block),
            }
        }
    }

    fn poison_dead_edges(&mut self, block: Block) {
        let is_live = &self.scratch.is_live;
        self.editor.for_each_phi(block, |editor, phi| {
            for index in 0..editor.operands(phi).len() {
                let from = editor.incoming_block(phi, index);
                let taken = constant_destination(editor.view(), editor.terminator(from));
                if !is_live[from.index()] || taken.is_some_and(|only| only != Some(block)) {
                    editor.set_operand(phi, index, editor.cx.poison(editor.ty(phi)));
                }
            }
        });
    }

    /// Leaves what the block needs to be well formed: its terminator, pads and tokens.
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
    pub(super) fn refold_constant_operands(&mut self, inst: Value) {
        for index in 0..self.editor.operands(inst).len() {
            let operand = self.editor.operand(inst, index);
            if self.cx.as_expr(operand).is_some() {
                self.editor.set_operand(inst, index, refold_constant(self.view(), operand));
            }
        }
    }
}
