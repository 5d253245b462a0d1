//! Two branches in a row that share a target become one branch on both conditions.

use super::edges::{Blocks, Branch, body, distinct_predecessors, is_bare};
use super::speculate::{MAX_ARM_LENGTH, can_speculate, cost};
use super::{Simplifier, branch_weights};
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Detail, MetadataKind, Position, Use, Value, ValueMap};

const MAX_SELECTS: usize = 3;
/// Past this, a block is copied too often however cheap it is.
const MAX_PREDECESSORS: usize = 64;

/// A predecessor's branch, and for it and the later one the side that leads to the shared target.
fn shared_sides(earlier: &Branch, block: Block, later: &Branch) -> Option<[usize; 2]> {
    let side = 1 - earlier.side_of(block)?;
    Some([side, later.side_of(earlier.targets[side])?])
}

impl Simplifier<'_, '_> {
    /// The opposite of the condition of a branch that is about to be replaced.
    fn negate(&mut self, condition: Value, before: Value) -> Value {
        let inverse = match self.ir.detail(condition) {
            Detail::IntCompare(predicate) => Some(Detail::IntCompare(predicate.inverse())),
            Detail::FloatCompare(predicate) => Some(Detail::FloatCompare(predicate.inverse())),
            _ => None,
        };
        if let Some(inverse) = inverse.filter(|_| self.ir.has_one_use(condition)) {
            let opposite = self.ir.duplicate(condition);
            self.ir.set_detail(opposite, inverse);
            self.ir.insert(opposite, Position::After(condition));
            self.ir.names().take_name(opposite, condition);
            return opposite;
        }
        match self.ir.matches(condition, Op::Xor) {
            Some([opposite, Value::TRUE]) => opposite,
            _ => self.ir.before(before).not(condition),
        }
    }

    /// Makes `from`, which ends in `earlier`, go straight to the targets of `later`, whose
    /// condition there is `second`. The phis of the target that is new to it must have an entry.
    fn join_branches(
        &mut self,
        from: Block,
        [earlier, later]: [&Branch; 2],
        sides: [usize; 2],
        second: Value,
    ) {
        let joined_weights =
            branch_weights::in_sequence(self.ir.view(), [earlier.inst, later.inst], sides);
        let first = if sides[0] == sides[1] {
            earlier.condition
        } else {
            self.negate(earlier.condition, earlier.inst)
        };
        // The second condition may be poison where the first kept it from being tested.
        let is_safe = Query::new(self.ir.view()).implies_poison(second, first);
        let builder = &mut self.ir.before(earlier.inst);
        let both = match (sides[1], is_safe) {
            (0, true) => builder.binary(Op::Or, Flags::NONE, first, second),
            (_, true) => builder.binary(Op::And, Flags::NONE, first, second),
            (0, false) => builder.select(first, Value::TRUE, second),
            (_, false) => builder.select(first, second, Value::FALSE),
        };
        self.name_like(both, from.into(), b"or.cond");
        let [if_true, if_false] = later.targets;
        let added = [later.targets[1 - sides[1]]];
        let branch = self
            .replace_terminator(from, &added, |builder| builder.cond_br(both, if_true, if_false));
        if let Some(mut joined) = joined_weights {
            joined.swap(0, sides[1]);
            branch_weights::set(self.ir, branch, joined.into_iter());
        }
        if let Some(loop_id) = self.ir.attachment(later.inst, MetadataKind::LOOP) {
            self.ir.set_attachment(branch, MetadataKind::LOOP, Some(loop_id));
        }
    }

    fn predecessor_sharing_target(
        &self,
        from: Block,
        block: Block,
        later: &Branch,
    ) -> Option<(Branch, [usize; 2])> {
        let earlier = Branch::ending(self.ir, from)?;
        let sides = shared_sides(&earlier, block, later)?;
        (!branch_weights::is_predictable(self.ir.view(), earlier.inst, sides[0]))
            .then_some((earlier, sides))
    }

    /// Whether a block's instructions are cheap and harmless enough to run in `sources` too.
    fn can_run_early(&self, block: Block, condition: Value, sources: &[Block]) -> bool {
        let (view, is_moved) = (self.ir.view(), self.ir.single_predecessor(block).is_some());
        let is_local = |Use { user, index }| match view.op(user) {
            Op::Phi => view.incoming_block(user, index) == block,
            _ => view.block_of(user) == Some(block),
        };
        let (mut bonus, mut has_vectors) = (0, false);
        for (index, inst) in body(self.ir, block).enumerate() {
            bonus += u64::from(inst != condition && cost(view, inst) > 0) * sources.len() as u64;
            has_vectors |= view.operands(inst).iter().any(|&operand| view.ty(operand).is_vector());
            if index == MAX_ARM_LENGTH + self.options.bonus_instructions as usize
                || bonus > 2 * u64::from(self.options.bonus_instructions)
                || !sources.iter().all(|&from| can_speculate(view, inst, view.terminator(from)))
                || !(is_moved || view.may_duplicate(inst) && view.uses(inst).all(is_local))
            {
                return false;
            }
        }
        has_vectors || bonus <= self.options.bonus_instructions.into()
    }

    /// Computes a block's condition in the predecessors that share one of its targets.
    pub(super) fn fold_into_common_destination(&mut self, block: Block, later: Branch) -> bool {
        if !self.options.speculate
            || self.ir.block_of(later.condition) != Some(block)
            || !self.ir.op(later.condition).is_pure()
            || self.ir.has_phis(block)
            || later.targets.contains(&block)
        {
            return false;
        }
        let can_join = |&from: &Block| {
            self.predecessor_sharing_target(from, block, &later)
                .is_some_and(|(_, sides)| self.phis_agree(later.targets[sides[1]], from, block))
        };
        let mut joinable = self.ir.predecessors(block).take(MAX_PREDECESSORS).filter(can_join);
        let Some(first) = joinable.next() else { return false };
        let sources: Blocks = std::iter::once(first).chain(joinable).collect();
        if !self.can_run_early(block, later.condition, &sources) {
            return false;
        }
        let from = sources[sources.len() - 1];
        let Some((earlier, sides)) = self.predecessor_sharing_target(from, block, &later) else {
            return false;
        };
        let mut copies = ValueMap::default();
        if self.ir.single_predecessor(block).is_some() {
            self.hoist_arm(block, earlier.inst);
        } else {
            for inst in body(self.ir, block).collect::<SmallVec<[Value; 8]>>() {
                let copy = self.ir.clone_inst(inst, &mut copies, Position::Before(earlier.inst));
                self.ir.names().derive_name(copy, inst, ".c");
                self.mark_speculated(copy, earlier.inst);
            }
        }
        for phi in self.phis_of(later.targets[1 - sides[1]]) {
            self.add_entry(phi, copies.map(self.value_from(phi, block)), from);
        }
        self.join_branches(from, [&earlier, &later], sides, copies.map(later.condition));
        true
    }

    /// Joins the branches of a block that is only a branch. The shared target's phis may need
    /// selects.
    pub(super) fn merge_bare_branch(&mut self, block: Block, later: Branch) -> bool {
        if !is_bare(self.ir, block) || later.targets.contains(&block) {
            return false;
        }
        let version = self.ir.version();
        for from in distinct_predecessors(self.ir, block) {
            let Some((earlier, sides)) = self.predecessor_sharing_target(from, block, &later)
            else {
                continue;
            };
            let differs = |&phi: &Value| self.value_from(phi, from) != self.value_from(phi, block);
            let phis: SmallVec<[Value; 4]> =
                self.ir.phis(later.targets[sides[1]]).filter(differs).collect();
            if phis.len() > MAX_SELECTS {
                continue;
            }
            for phi in phis {
                let mut values = [from, block].map(|source| self.value_from(phi, source));
                values.swap(0, sides[0]);
                let chosen = self.select_like(&earlier, values, Flags::NONE, earlier.inst);
                self.set_value_from(phi, from, chosen);
            }
            self.copy_entries(later.targets[1 - sides[1]], block, from);
            self.join_branches(from, [&earlier, &later], sides, later.condition);
        }
        self.ir.version() != version
    }

    /// A branch to two branches on one condition with their targets exchanged tests an `xor`.
    pub(super) fn merge_mirrored_branches(&mut self, block: Block, outer: Branch) -> bool {
        let inner =
            |arm| Branch::ending(self.ir, arm).filter(|_| arm != block && is_bare(self.ir, arm));
        let Some(first) = inner(outer.targets[0]) else { return false };
        let Some(second) = inner(outer.targets[1]) else { return false };
        let [if_same, if_different] = first.targets;
        if first.condition != second.condition
            || second.targets != [if_different, if_same]
            || first.targets.iter().any(|target| {
                *target == block || outer.targets.contains(target) || self.ir.has_phis(*target)
            })
        {
            return false;
        }
        let known = [&outer, &first, &second]
            .map(|branch| branch_weights::pair(self.ir.view(), branch.inst));
        let branch = self.replace_terminator(block, &first.targets, |builder| {
            let differ = builder.binary(Op::Xor, Flags::NONE, outer.condition, first.condition);
            builder.cond_br(differ, if_different, if_same)
        });
        if known != [None; 3] {
            let [a, b, c] = known.map(|weights| weights.unwrap_or([1, 1]).map(u128::from));
            let (b_total, c_total) = (b[0] + b[1], c[0] + c[1]);
            let to = |side: usize| a[0] * b[1 - side] * c_total + a[1] * c[side] * b_total;
            branch_weights::set(self.ir, branch, [to(0), to(1)].into_iter());
        }
        true
    }
}
