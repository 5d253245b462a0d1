//! Finding the blocks that can run, and deleting the rest.

use super::Simplifier;

use theriac_base::Op;
use theriac_ir::Block;

impl Simplifier<'_, '_> {
    /// Walks from the entry, cutting each block where it cannot go on, and notes loop headers.
    pub(super) fn prune_unreachable(&mut self) {
        self.scratch.seen.clear();
        self.scratch.open.clear();
        self.scratch.loop_headers.clear();
        self.enter(self.ir.entry());
        while let Some((block, next)) = self.scratch.walk.last_mut() {
            let operand = self.ir.operands(self.ir.terminator(*block)).get(*next).copied();
            *next += 1;
            match operand.map(|operand| operand.as_block()) {
                None => {
                    self.scratch.open.remove(block.index());
                    self.scratch.walk.pop();
                }
                Some(Some(target)) if self.scratch.open.contains(target.index()) => {
                    self.scratch.loop_headers.insert(target.index());
                }
                Some(Some(target)) if !self.scratch.seen.contains(target.index()) => {
                    self.enter(target)
                }
                Some(_) => {}
            }
        }
        let dead: Vec<Block> =
            self.ir.blocks().filter(|block| !self.scratch.seen.contains(block.index())).collect();
        dead.iter().for_each(|&block| self.cut_off(block));
        dead.iter().for_each(|&block| self.ir.erase_block(block));
        self.erase_orphans();
    }

    fn enter(&mut self, block: Block) {
        if self.scratch.scanned.insert(block.index()) {
            self.cut_where_undefined(block);
            self.simplify_invoke(block);
            self.fold_terminator(block);
        }
        self.scratch.seen.insert(block.index());
        self.scratch.open.insert(block.index());
        self.scratch.walk.push((block, 0));
    }

    fn cut_off(&mut self, block: Block) {
        if self.ir.op(self.ir.terminator(block)) != Op::Unreachable {
            self.jump_to(block, None);
        }
    }

    /// Deletes the blocks that just lost their last edge, so that they block no transform.
    pub(super) fn erase_orphans(&mut self) {
        while let Some(block) = self.scratch.bereft.pop() {
            if !self.ir.has_block(block) {
                continue;
            }
            if self.ir.predecessors(block).all(|from| from == block) && block != self.ir.entry() {
                self.cut_off(block);
                self.ir.erase_block(block);
            } else {
                self.scratch.changed.push(block);
            }
        }
    }
}
