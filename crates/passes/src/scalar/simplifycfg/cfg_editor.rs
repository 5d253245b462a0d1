//! The edge edits and the plainest steps of `simplifycfg`, for other passes that change the CFG.

use super::edges::{is_dead_end, jump_target};
use super::switches::Cases;
use super::{Options, Scratch, Simplifier};
use theriac_analysis::Range;
use theriac_base::Op;
use theriac_ir::{Block, Editor, Value, View};

/// Its edits take time that does not depend on how wide the phis are.
pub(crate) struct CfgEditor<'s, 'a>(Simplifier<'s, 'a>);

impl<'a> std::ops::Deref for CfgEditor<'_, 'a> {
    type Target = Editor<'a>;

    fn deref(&self) -> &Editor<'a> {
        self.0.ir
    }
}

impl<'a> std::ops::DerefMut for CfgEditor<'_, 'a> {
    fn deref_mut(&mut self) -> &mut Editor<'a> {
        self.0.ir
    }
}

/// The memory that a [`CfgEditor`] reuses.
#[derive(Default)]
pub(crate) struct CfgScratch(Scratch);

fn is_possible(view: View, case: Value, range: Range) -> bool {
    view.cx.int_value(case).is_none_or(|case| range.contains(case.low_u128()))
}

impl<'s, 'a> CfgEditor<'s, 'a> {
    pub fn new(ir: &'s mut Editor<'a>, CfgScratch(scratch): &'s mut CfgScratch) -> Self {
        scratch.entries.get_mut().clear();
        scratch.changed.clear();
        scratch.bereft.clear();
        CfgEditor(Simplifier { ir, options: Options::default(), scratch, fuel: 0, copies_left: 0 })
    }

    pub fn value_from(&self, phi: Value, from: Block) -> Value {
        self.0.value_from(phi, from)
    }

    pub fn add_entry(&mut self, phi: Value, value: Value, from: Block) {
        self.0.add_entry(phi, value, from);
    }

    /// Removes the phi entries of one edge that is going away.
    pub fn remove_entries(&mut self, block: Block, from: Block) {
        self.0.remove_entries(block, from, 1);
    }

    /// Ends a block with a jump to one of its successors, or with `unreachable`.
    pub fn jump_to(&mut self, block: Block, target: Option<Block>) {
        self.0.jump_to(block, target);
    }

    /// Sends the edges from `sources` to `block` through a new block, with phis where needed.
    pub fn split_predecessors(&mut self, block: Block, sources: &[Block], suffix: &str) -> Block {
        self.0.split_predecessors(block, sources, suffix)
    }

    /// Returns whether a switch on a value in `range` has a case or a default that is never taken.
    pub fn can_restrict_switch(view: View, switch: Value, range: Range) -> bool {
        let cases = view.cases(switch);
        let default = view.operand(switch, 1).as_block().expect("a default");
        !range.has_more_than(cases.len() as u128) && !is_dead_end(&view, default)
            || !cases.clone().all(|case| is_possible(view, case.0, range))
    }

    /// Removes the edges that the switch in `block` does not take for any value in `range`.
    pub fn restrict_switch(&mut self, block: Block, range: Range) {
        let mut cases = Cases::of_switch(self.view(), self.terminator(block));
        cases.arms.retain(|arm| is_possible(self.view(), arm.0, range));
        let needs_default = range.has_more_than(cases.arms.len() as u128);
        let default = needs_default.then_some(cases.default.target);
        let mut targets = default.into_iter().chain(cases.arms.iter().map(|arm| arm.1.target));
        let first = targets.next();
        if targets.all(|other| Some(other) == first) {
            return self.jump_to(block, first);
        }
        if needs_default || is_dead_end(self, cases.default.target) {
            return self.0.set_cases(block, &[], &cases);
        }
        let target = self.0.add_dead_end(cases.default.target, b"default.unreachable");
        cases.default.target = target;
        self.0.set_cases(block, &[target], &cases);
    }

    /// Removes the phis that have only one value left in the blocks that have lost an edge.
    pub fn simplify_bereft_phis(&mut self) {
        let mut blocks = std::mem::take(&mut self.0.scratch.bereft);
        blocks.sort_unstable();
        blocks.dedup();
        for block in blocks {
            if self.has_block(block) && self.has_phis(block) {
                self.0.simplify_phis(block);
            }
        }
    }

    /// Has [`CfgEditor::clean_up`] look at a block.
    pub fn note_changed(&mut self, block: Block) {
        self.0.scratch.changed.push(block);
    }

    /// Takes the plain steps at each changed block: it folds a constant branch, merges the block
    /// into its predecessor, and bypasses it if it is empty and no loop header is involved.
    /// Returns the number of steps.
    pub fn clean_up(&mut self, is_header: impl Fn(Block) -> bool) -> usize {
        let (this, mut steps) = (&mut self.0, 0);
        let mut round = std::mem::take(&mut this.scratch.round);
        this.erase_orphans();
        while !this.scratch.changed.is_empty() {
            round.append(&mut this.scratch.changed);
            round.sort_unstable();
            round.dedup();
            for block in round.drain(..) {
                while this.ir.has_block(block) && this.take_plain_step(block, &is_header) {
                    steps += 1;
                    this.erase_orphans();
                }
            }
        }
        this.scratch.round = round;
        steps
    }
}

impl Simplifier<'_, '_> {
    fn take_plain_step(&mut self, block: Block, is_header: impl Fn(Block) -> bool) -> bool {
        let terminator = self.ir.terminator(block);
        let is_decided = match (self.ir.op(terminator), self.ir.operands(terminator)) {
            (Op::CondBr, [condition, first, second]) => condition.is_constant() || first == second,
            (Op::Switch, [condition, ..]) => condition.is_constant(),
            _ => false,
        };
        if is_decided && self.fold_terminator(block) || self.merge_with_predecessor(block) {
            return true;
        }
        let Some(target) = jump_target(self.ir, block) else { return false };
        self.merge_with_predecessor(target)
            || !is_header(block) && !is_header(target) && self.forward_empty_block(block)
    }
}
