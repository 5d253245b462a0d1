//! Moving what all successors of a branch start with up before it.

use super::Simplifier;
use super::edges::{Blocks, Branch, is_dead_end};
use super::speculate::can_speculate;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Position, Value, ValueMap, View};

/// How many instructions that differ may be passed over.
const MAX_SKIPPED: usize = 20;
/// The longest arms that are compared as a whole.
const MAX_WHOLE_ARM: usize = 64;

/// One instruction from each arm.
pub(super) type Row = SmallVec<[Value; 4]>;

/// Whether one instruction may stand for this one and others like it in other blocks.
pub(super) fn is_mergeable(view: View, inst: Value) -> bool {
    let op = view.op(inst);
    !matches!(op, Op::Phi | Op::Alloca | Op::CallBr)
        && !op.is_exception_pad()
        && view.may_merge(inst)
}

/// Whether a row's instructions do the same, once `merged` has made earlier ones one.
fn are_identical(view: View, row: &[Value], merged: &ValueMap) -> bool {
    let first = view.operands(row[0]);
    let is_like_first = |&other: &Value| {
        let mut operands: SmallVec<[Value; 4]> =
            view.operands(other).iter().map(|&operand| merged.map(operand)).collect();
        if view.op(other).is_commutative() && operands[..] != *first {
            operands.swap(0, 1);
        }
        operands[..] == *first && view.is_same_operation(row[0], other)
    };
    row.iter().all(|&inst| view.op(inst) == view.op(row[0]))
        && row[1..].iter().all(is_like_first)
        && row.iter().all(|&inst| is_mergeable(view, inst))
}

/// What the instructions that stay behind in an arm do.
#[derive(Clone, Copy, Default)]
struct Skipped {
    reads: bool,
    has_effects: bool,
    may_stop: bool,
}

impl Skipped {
    fn add(&mut self, view: View, inst: Value) {
        self.reads |= view.may_read_memory(inst);
        self.has_effects |= view.may_have_side_effects(inst) || view.op(inst) == Op::Alloca;
        self.may_stop |= !view.always_continues(inst);
    }

    fn can_be_passed_by(self, view: View, inst: Value, branch: Value) -> bool {
        let needs_order = view.may_read_memory(inst) || view.may_have_side_effects(inst);
        !(self.reads && view.may_write_memory(inst) || self.has_effects && needs_order)
            && (!self.may_stop || can_speculate(view, inst, branch))
            && view
                .operands(inst)
                .iter()
                .all(|&operand| view.block_of(operand) != view.block_of(inst))
    }
}

impl Simplifier<'_, '_> {
    /// Rules out most branches quickly, before the full comparison.
    #[inline]
    pub(super) fn may_have_common_code(&self, branch: Branch) -> bool {
        let ends = |arm| {
            let (first, last) = (self.ir.first_inst(arm)?, self.ir.terminator(arm));
            Some((self.ir.op(first), self.ir.op(last), self.ir.successors(arm).next()))
        };
        self.options.hoist || ends(branch.targets[0]) == ends(branch.targets[1])
    }

    /// The successors that can run, if they can be entered from nowhere else.
    fn private_arms(&self, block: Block) -> Option<Blocks> {
        let ends_alike = |first, second| {
            self.ir.op(self.ir.terminator(first)) == self.ir.op(self.ir.terminator(second))
                && self.ir.successors(first).next() == self.ir.successors(second).next()
        };
        let mut arms = Blocks::new();
        let is_switch = self.ir.op(self.ir.terminator(block)) == Op::Switch;
        for arm in
            self.ir.successors(block).filter(|&arm| !(is_switch && is_dead_end(self.ir, arm)))
        {
            let is_alike = |&first: &Block| self.options.hoist || ends_alike(first, arm);
            if !arms.first().is_none_or(is_alike)
                || arm == block
                || self.ir.single_predecessor(arm).is_none()
                || self.ir.block_address(arm).is_some()
            {
                return None;
            }
            arms.push(arm);
        }
        (arms.len() > 1).then_some(arms)
    }

    fn next_row(&self, row: &[Value]) -> Option<Row> {
        row.iter().map(|&inst| self.ir.next_inst(inst)).collect()
    }

    /// Whether the arms' terminators can become one, with selects for the phis that they feed.
    fn can_hoist_terminators(&self, block: Block, arms: &[Block], merged: &ValueMap) -> bool {
        let can_select = Branch::ending(self.ir, block).is_some();
        let results: Row = arms.iter().map(|&arm| self.ir.terminator(arm)).collect();
        let can_feed = |phi| {
            let values: Row =
                arms.iter().map(|&arm| merged.map(self.value_from(phi, arm))).collect();
            values.iter().all(|&value| value == values[0])
                || values == results
                || can_select && !values.iter().any(|value| results.contains(value))
        };
        self.ir.successors(arms[0]).all(|target| self.ir.phis(target).all(can_feed))
    }

    fn are_wholly_identical(&self, block: Block, arms: &[Block], mut row: Row) -> bool {
        let mut merged = ValueMap::default();
        for _ in 0..MAX_WHOLE_ARM {
            if !are_identical(self.ir.view(), &row, &merged) {
                break;
            }
            let Some(next) = self.next_row(&row) else {
                return self.can_hoist_terminators(block, arms, &merged);
            };
            row[1..].iter().for_each(|&other| merged.insert(other, row[0]));
            row = next;
        }
        false
    }

    fn merge_row(&mut self, row: &[Value]) {
        for &other in &row[1..] {
            self.ir.merge_into(row[0], other, true);
            if !self.ir.is_unused(other) || self.ir.debug_uses(other).next().is_some() {
                self.ir.replace_all_uses(other, row[0]);
            }
        }
    }

    fn hoist_terminators(&mut self, block: Block, arms: &[Block], row: &[Value]) {
        self.merge_row(row);
        let (branch, old) = (Branch::ending(self.ir, block), self.ir.terminator(block));
        let mut targets: Blocks = self.ir.successors(arms[0]).collect();
        targets.sort_unstable();
        targets.dedup();
        for phi in targets.iter().flat_map(|&target| self.ir.phis(target)).collect::<Vec<_>>() {
            let values = [arms[0], arms[1]].map(|arm| self.value_from(phi, arm));
            let value = branch
                .as_ref()
                .map_or(values[0], |branch| self.select_like(branch, values, Flags::NONE, old));
            self.add_entry(phi, value, block);
        }
        let hoisted = self.ir.duplicate(row[0]);
        self.ir.replace_all_uses(row[0], hoisted);
        self.ir.names().take_name(hoisted, row[0]);
        self.replace_terminator(block, &targets, |builder| {
            builder.editor.insert(hoisted, Position::Before(old));
            hoisted
        });
        self.ir.copy_attachments(hoisted, row[0]);
    }

    /// Without `hoist-common-insts`, only arms that are alike to the end are merged.
    pub(super) fn hoist_common_code(&mut self, block: Block) -> bool {
        let Some(arms) = self.private_arms(block) else { return false };
        let Some(mut row) =
            arms.iter().map(|&arm| self.ir.first_inst(arm)).collect::<Option<Row>>()
        else {
            return false;
        };
        if !self.options.hoist && !self.are_wholly_identical(block, &arms, row.clone()) {
            return false;
        }
        let (branch, version, none) =
            (self.ir.terminator(block), self.ir.version(), ValueMap::default());
        let (mut skipped, mut skipped_count) = (Skipped::default(), 0);
        while let Some(next) = self.next_row(&row) {
            let view = self.ir.view();
            if are_identical(view, &row, &none)
                && row.iter().all(|&inst| skipped.can_be_passed_by(view, inst, branch))
            {
                self.merge_row(&row);
                row[1..].iter().for_each(|&other| self.ir.erase(other));
                self.ir.insert(row[0], Position::Before(branch));
                if skipped.may_stop {
                    self.ir.drop_ub_implying(row[0]);
                }
            } else if skipped_count < MAX_SKIPPED {
                row.iter().for_each(|&inst| skipped.add(view, inst));
                skipped_count += 1;
            } else {
                break;
            }
            row = next;
        }
        if skipped_count == 0
            && are_identical(self.ir.view(), &row, &none)
            && self.can_hoist_terminators(block, &arms, &none)
        {
            self.hoist_terminators(block, &arms, &row);
        }
        self.ir.version() != version
    }
}
