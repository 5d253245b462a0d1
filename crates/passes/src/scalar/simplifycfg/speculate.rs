//! Running a short arm of a branch unconditionally, and choosing its result with a select.

use super::edges::{Blocks, Branch, body, jump_target};
use super::undefined::is_undefined_value_for;
use super::{Simplifier, branch_weights};
use smallvec::SmallVec;
use theriac_analysis::{Query, underlying_object};
use theriac_base::{Flags, Op};
use theriac_ir::{Block, MetadataKind, Position, Value, View};

/// What the arms of an `if` may cost for the branch to go altogether.
const FLATTEN_BUDGET: u32 = 4;
/// What a mispredicted branch costs beyond that.
const MISPREDICTION: u32 = 14;
const MAX_FLATTENED_PHIS: usize = 3;
/// What an arm, and its selects, may cost where its target has other predecessors too.
const ARM_BUDGET: u32 = 2;
const EXPENSIVE: u32 = 4;
/// Bounds the free instructions that are looked at.
pub(super) const MAX_ARM_LENGTH: usize = 16;

/// Roughly how many machine instructions one takes, on any target.
pub(super) fn cost(view: View, inst: Value) -> u32 {
    let (cx, operands) = (view.cx, view.operands(inst));
    let is_native =
        |value| view.ty(value).int_width().is_some_and(|width| cx.layout().is_legal_integer(width));
    match view.op(inst) {
        Op::BitCast | Op::Freeze | Op::ExtractValue | Op::Expect | Op::ExpectWithProbability => 0,
        Op::Trunc if is_native(inst) => 0,
        Op::PtrToInt | Op::IntToPtr
            if cx.size_in_bits(view.ty(inst)) == cx.size_in_bits(view.ty(operands[0])) =>
        {
            0
        }
        // This becomes part of an addressing mode.
        Op::GetElementPtr if operands[1..].iter().all(|index| index.is_constant()) => 0,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::FDiv | Op::FRem | Op::Call | Op::Sqrt => {
            EXPENSIVE
        }
        op if (Op::Sin..=Op::Log10).contains(&op)
            || matches!(op, Op::Pow | Op::Powi | Op::Atan2) =>
        {
            EXPENSIVE
        }
        _ => 1,
    }
}

/// Whether `inst` can run at `at`, even where it did not before.
pub(super) fn can_speculate(view: View, inst: Value, at: Value) -> bool {
    match view.op(inst) {
        Op::Phi | Op::Alloca | Op::Store => false,
        // What a neighbour's attributes say about its pointer holds only where it ran before.
        Op::Load
            if view.block_of(underlying_object(view, view.operand(inst, 0)))
                == view.block_of(inst) =>
        {
            false
        }
        _ => Query::new(view).at(at).is_speculatable(inst),
    }
}

/// The instructions of a short arm, last first, but its `assume`s and what only those need.
fn needed_instructions(view: View, arm: Block) -> Option<SmallVec<[Value; 2]>> {
    let (mut needed, mut dropped) = (SmallVec::new(), SmallVec::<[Value; 8]>::new());
    for (index, inst) in view.insts_before(view.terminator(arm)).enumerate() {
        if index == MAX_ARM_LENGTH || needed.len() > 1 {
            return None;
        }
        let is_needless = view.op(inst) == Op::Assume
            || view.users(inst).all(|user| dropped.contains(&user))
                && view.is_removable_if_unused(inst);
        if is_needless { dropped.push(inst) } else { needed.push(inst) }
    }
    Some(needed)
}

impl Simplifier<'_, '_> {
    /// Moves the instructions of an arm before `branch`. Its debug records stay, and go with it.
    pub(super) fn hoist_arm(&mut self, arm: Block, branch: Value) {
        let insts: SmallVec<[Value; 8]> = body(self.ir, arm).collect();
        for &inst in insts.iter().rev() {
            if self.ir.op(inst) == Op::Assume || self.ir.view().is_trivially_dead(inst) {
                self.ir.erase(inst);
            }
        }
        for inst in insts {
            if self.ir.is_instruction(inst) {
                self.ir.insert(inst, Position::Before(branch));
                self.mark_speculated(inst, branch);
            }
        }
    }

    /// Drops the attributes and metadata that held only where an instruction was, and its line.
    pub(super) fn mark_speculated(&mut self, inst: Value, branch: Value) {
        self.ir.drop_ub_implying(inst);
        // A call has to have a location if its function has.
        if self.ir.op(inst) != Op::Call {
            self.ir.set_debug_location(inst, None);
        } else if let Some(location) = self.ir.debug_location(branch) {
            self.ir.set_debug_location(inst, Some(location));
        }
    }

    /// Chooses between two values as a branch chooses between its targets.
    pub(super) fn select_like(
        &mut self,
        branch: &Branch,
        values: [Value; 2],
        flags: Flags,
        before: Value,
    ) -> Value {
        match values {
            [Value::TRUE, Value::FALSE] => return branch.condition,
            [kept, other] | [other, kept] if self.can_stand_for(kept, other) => return kept,
            _ => {}
        }
        let select = self.ir.before(before).select(branch.condition, values[0], values[1]);
        self.ir.set_flags(select, flags);
        for kind in [MetadataKind::PROF, MetadataKind::UNPREDICTABLE] {
            self.ir.set_attachment(select, kind, self.ir.attachment(branch.inst, kind));
        }
        select
    }

    /// The block that branches to both predecessors of `join`, and for each side the predecessor.
    pub(super) fn enclosing_if(&self, join: Block) -> Option<(Block, [Block; 2])> {
        let mut sources = self.ir.predecessors(join);
        let (first, second) =
            (sources.next()?, sources.next().filter(|_| sources.next().is_none())?);
        let above = |from| match jump_target(self.ir, from) {
            Some(_) => {
                self.ir.single_predecessor(from).filter(|_| self.ir.block_address(from).is_none())
            }
            None => Some(from),
        };
        let head = above(first)
            .filter(|&head| above(second) == Some(head) && head != join && first != second)?;
        let branch = Branch::ending(self.ir, head)?;
        Some((head, branch.targets.map(|target| if target == join { head } else { target })))
    }

    fn is_worth_flattening(&self, branch: &Branch, arms: &[Block]) -> bool {
        let view = self.ir.view();
        let skips_an_arm = |side: usize| {
            arms.contains(&branch.targets[1 - side])
                && branch_weights::is_predictable(view, branch.inst, side)
        };
        let is_unpredictable = self.options.speculate_unpredictables
            && view.attachment(branch.inst, MetadataKind::UNPREDICTABLE).is_some();
        let (mut total, mut count) = (0, 0);
        for (index, inst) in arms.iter().flat_map(|&arm| body(self.ir, arm)).enumerate() {
            if index == MAX_ARM_LENGTH || !can_speculate(view, inst, branch.inst) {
                return false;
            }
            if !view.is_unused(inst) {
                (total, count) = (total + cost(view, inst), count + 1);
            }
        }
        let budget = FLATTEN_BUDGET + if is_unpredictable { MISPREDICTION } else { 0 };
        (total <= budget || count == 1) && !skips_an_arm(0) && !skips_an_arm(1)
    }

    /// Replaces an `if` whose arms are cheap by selects.
    pub(super) fn flatten_if(&mut self, join: Block) -> bool {
        let Some((head, sources)) = self.enclosing_if(join) else { return false };
        let Some(branch) = Branch::ending(self.ir, head) else { return false };
        let arms: Blocks = sources.into_iter().filter(|&source| source != head).collect();
        // Only unreachable code can decide on, or pass on, what the join computes.
        let is_from_join = |&value: &Value| self.ir.block_of(value) == Some(join);
        if self.ir.phis(join).nth(MAX_FLATTENED_PHIS).is_some()
            || branch.condition.is_constant()
            || is_from_join(&branch.condition)
            || self.ir.phis(join).any(|phi| self.ir.operands(phi).iter().any(is_from_join))
            || arms.iter().any(|&arm| self.ir.has_phis(arm))
            || !self.is_worth_flattening(&branch, &arms)
        {
            return false;
        }
        // A switch is the better form of a long chain of comparisons.
        if self.options.simplify_branches && self.chain_to_switch(head) {
            return true;
        }
        arms.iter().for_each(|&arm| self.hoist_arm(arm, branch.inst));
        for phi in self.phis_of(join) {
            let values = sources.map(|from| self.value_from(phi, from));
            let count = self.ir.value_count();
            let chosen = self.select_like(&branch, values, self.ir.flags(phi), branch.inst);
            if self.ir.value_count() > count {
                self.ir.names().take_name(chosen, phi);
            }
            self.ir.replace(phi, chosen);
        }
        self.replace_terminator(head, &[], |builder| builder.br(join));
        true
    }

    /// Runs the arm of an `if` without `else` unconditionally, if it is one cheap instruction.
    pub(super) fn speculate_arm(&mut self, head: Block, branch: Branch) -> bool {
        let is_arm = |&side: &usize| {
            let arm = branch.targets[side];
            jump_target(self.ir, arm) == Some(branch.targets[1 - side])
                && self.ir.single_predecessor(arm).is_some()
        };
        let Some(side) = (0..2).find(is_arm) else { return false };
        let (arm, join, view) = (branch.targets[side], branch.targets[1 - side], self.ir.view());
        if arm == head
            || view.has_phis(arm)
            || view.block_address(arm).is_some()
            || branch_weights::is_predictable(view, branch.inst, 1 - side)
        {
            return false;
        }
        let only = match needed_instructions(view, arm).as_deref() {
            Some([]) => None,
            Some(&[only]) => Some(only),
            _ => return false,
        };
        let overwritten = only.and_then(|store| self.value_overwritten_by(store, branch.inst));
        let is_cheap =
            |inst| cost(view, inst) <= ARM_BUDGET && can_speculate(view, inst, branch.inst);
        if overwritten.is_none() && !only.is_none_or(is_cheap) {
            return false;
        }
        let mut choices = SmallVec::<[(Value, [Value; 2]); 4]>::new();
        for phi in view.phis(join) {
            let mut values = [arm, head].map(|from| self.value_from(phi, from));
            values.swap(0, side);
            if values[0] != values[1] {
                if choices.len() == ARM_BUDGET as usize
                    || values.iter().any(|&value| is_undefined_value_for(view, phi, value))
                {
                    return false;
                }
                choices.push((phi, values));
            }
        }
        if choices.is_empty() && overwritten.is_none() {
            return false;
        }
        if let (Some(store), Some(old)) = (only, overwritten) {
            self.store_unconditionally(store, old, &branch, side);
        }
        self.hoist_arm(arm, branch.inst);
        for (phi, values) in choices {
            let count = self.ir.value_count();
            let chosen = self.select_like(&branch, values, Flags::NONE, branch.inst);
            if self.ir.value_count() > count {
                self.name_like(chosen, phi, b"spec.select");
            }
            self.set_value_from(phi, head, chosen);
        }
        self.jump_to(head, Some(join));
        true
    }
}
