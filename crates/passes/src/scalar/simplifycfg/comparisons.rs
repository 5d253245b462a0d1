//! Blocks in a row that compare one value with constants.

use super::Simplifier;
use super::edges::{Blocks, Branch, distinct_predecessors, has_edge, jump_target};
use super::switches::{Cases, Edge};
use theriac_analysis::Query;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Position, Value};

/// Each merge rewrites the whole switch, so an unbounded chain of them would be quadratic.
const MAX_CASES: usize = 128;

impl Simplifier<'_, '_> {
    /// The value that a block's terminator compares with constants.
    pub(super) fn compared_value(&self, block: Block) -> Option<Value> {
        let terminator = self.ir.terminator(block);
        let first = *self.ir.operands(terminator).first()?;
        let value = match self.ir.op(terminator) {
            Op::Switch if self.ir.cases(terminator).len() <= MAX_CASES => first,
            Op::CondBr if self.ir.int_predicate(first)?.is_equality() => self.ir.operand(first, 0),
            _ => return None,
        };
        // If only this test uses the `freeze`, it may be taken to give what an earlier test found.
        let is_private = self.ir.has_one_use(value)
            && (value == first || self.ir.has_one_use(first))
            && self.ir.block_of(value) == Some(block);
        Some(
            self.ir
                .matches(value, Op::Freeze)
                .filter(|_| is_private)
                .map_or(value, |[thawed]| thawed),
        )
    }

    fn cases_of(&self, block: Block) -> Option<Cases> {
        match Branch::ending(self.ir, block) {
            Some(branch) => Cases::of_branch(self.ir.view(), &branch),
            None => Some(Cases::of_switch(self.ir.view(), self.ir.terminator(block))),
        }
    }

    /// The cases of `block`, if they tell about `value`. Frozen, it is one of the values it can be.
    fn cases_about(&self, block: Block, value: Value) -> Option<Cases> {
        let compared = self.compared_value(block)?;
        (compared == value || self.ir.matches(compared, Op::Freeze) == Some([value]))
            .then(|| self.cases_of(block))?
    }

    /// A value fit to switch on. A comparison can be defined where some of its bits are undef, but
    /// a switch is not.
    pub(super) fn frozen_for_switch(&mut self, value: Value, before: Value) -> Value {
        if Query::new(self.ir.view()).at(before).is_not_undef(value) {
            return value;
        }
        let frozen = self.ir.before(before).freeze(value);
        self.ir.names().derive_name(frozen, value, ".fr");
        frozen
    }

    /// Drops the cases that the comparison in the only predecessor rules out.
    pub(super) fn use_predecessor_comparison(&mut self, block: Block) -> bool {
        let Some(value) = self.compared_value(block) else { return false };
        let Some(above) = self.ir.unique_predecessor(block).filter(|&above| above != block) else {
            return false;
        };
        let Some((earlier, mut cases)) = self
            .cases_about(above, value)
            .and_then(|earlier| Some((earlier, self.cases_of(block)?)))
        else {
            return false;
        };
        let count = cases.arms.len();
        cases.arms.retain(|arm| earlier.edge_for(arm.0).target == block);
        let arriving = earlier.arms.iter().filter(|arm| arm.1.target == block);
        let mut targets = arriving.map(|arm| cases.edge_for(arm.0).target);
        let only = match earlier.default.target == block {
            true => cases.arms.is_empty().then_some(cases.default.target),
            false => targets.next().filter(|&first| targets.all(|other| other == first)),
        };
        match only {
            Some(_) => self.jump_to(block, only),
            None if cases.arms.len() < count => self.set_cases(block, &[], &cases),
            None => return false,
        }
        true
    }

    /// The cases of `earlier`, where those that led to `block` go on as `later` would send them.
    fn compose(mut earlier: Cases, block: Block, later: &Cases) -> Cases {
        let total: u128 = later.edges().map(|edge| edge.weight).sum();
        let through = earlier.default;
        let is_new = |arm: &&(Value, Edge)| {
            through.target == block && earlier.arms.iter().all(|old| old.0 != arm.0)
        };
        let scaled = |edge: Edge| Edge { weight: edge.weight * through.weight, ..edge };
        let new: Vec<_> =
            later.arms.iter().filter(is_new).map(|&(value, edge)| (value, scaled(edge))).collect();
        for (value, edge) in &mut earlier.arms {
            edge.weight *= total;
            if edge.target == block {
                edge.target = later.edge_for(*value).target;
            }
        }
        earlier.arms.extend(new);
        earlier.default = if through.target == block {
            scaled(later.default)
        } else {
            Edge { weight: through.weight * total, ..through }
        };
        earlier.is_weighted |= later.is_weighted;
        earlier
    }

    /// A block that only compares is merged into a predecessor that compares the same value.
    pub(super) fn merge_comparison_into_predecessors(&mut self, block: Block) -> bool {
        let Some(value) = self.compared_value(block) else { return false };
        let terminator = self.ir.terminator(block);

        // The block may hold at most a `freeze` and an `icmp`, each used only by the next.
        let mut user = terminator;
        let only_compares = self.ir.insts_before(terminator).all(|inst| {
            let is_part =
                self.ir.has_one_use(inst) && inst != value && self.ir.operand(user, 0) == inst;
            user = inst;
            is_part
        });
        if !only_compares || self.ir.successors(block).any(|target| target == block) {
            return false;
        }
        let version = self.ir.version();
        for from in distinct_predecessors(self.ir, block) {
            if let Some(earlier) = self.cases_about(from, value)
                && Branch::ending(self.ir, from)
                    .is_none_or(|branch| self.ir.has_one_use(branch.condition))
                && self.cases_of(block).is_some()
            {
                self.merge_comparison(block, from, earlier);
            }
        }
        self.ir.version() != version
    }

    fn merge_comparison(&mut self, block: Block, from: Block, earlier: Cases) {
        let mut targets: Blocks = self.ir.successors(block).collect();
        targets.sort_unstable();
        targets.dedup();
        let mut added = Blocks::new();
        for mut target in targets {
            let is_shared = has_edge(self.ir, from, target);
            if is_shared && self.phis_agree(target, from, block) {
                continue;
            }
            if is_shared {
                // The two ways to the target have to stay apart.
                target = self.split_predecessors(target, &[block], ".fold.split");
            }
            self.copy_entries(target, block, from);
            added.push(target);
        }
        let later = self.cases_of(block).expect("the block still compares");
        let switches_on_value =
            self.ir.op(self.ir.terminator(block)) == Op::Switch && later.value == earlier.value;
        let is_defined = self.ir.op(self.ir.terminator(from)) == Op::Switch
            || switches_on_value && earlier.default.target == block;
        let mut merged = Self::compose(earlier, block, &later);
        let default = merged.default.target;
        if !is_defined && merged.arms.iter().filter(|arm| arm.1.target != default).nth(1).is_some()
        {
            merged.value = self.frozen_for_switch(merged.value, self.ir.terminator(from));
        }
        self.set_cases(from, &added, &merged);
        self.fold_terminator(from);
    }

    /// An arm of a switch that only compares the switch's value once more, for a phi.
    pub(super) fn fold_comparison_into_switch(&mut self, block: Block) -> bool {
        let Some(test) = self.ir.previous_inst(self.ir.terminator(block)) else { return false };
        let Some(predicate) =
            self.ir.int_predicate(test).filter(|predicate| predicate.is_equality())
        else {
            return false;
        };
        let [value, constant] = [0, 1].map(|index| self.ir.operand(test, index));
        let Some(above) = self.ir.single_predecessor(block) else { return false };
        if self.ir.previous_inst(test).is_some()
            || self.ir.op(self.ir.terminator(above)) != Op::Switch
            || self.ir.cx.int_value(constant).is_none()
        {
            return false;
        }
        let (Some(mut cases), Some(join)) =
            (self.cases_about(above, value), jump_target(self.ir, block))
        else {
            return false;
        };
        let result = |is_equal: bool| Value::bool(is_equal == (predicate == IntPredicate::Eq));
        if cases.default.target != block || cases.arms.iter().any(|arm| arm.0 == constant) {
            self.ir.replace(test, result(cases.edge_for(constant).target == block));
            return true;
        }
        if !self
            .ir
            .users(test)
            .all(|user| self.ir.op(user) == Op::Phi && self.ir.block_of(user) == Some(join))
        {
            return false;
        }
        let edge = self.ir.add_block(Some(block));
        self.name_like(edge.into(), block.into(), b"switch.edge");
        let location = self.ir.debug_location(test);
        self.ir.at(Position::End(edge)).located(location).br(join);
        for phi in self.phis_of(join) {
            let value = self.value_from(phi, block);
            self.add_entry(phi, if value == test { result(true) } else { value }, edge);
        }
        self.ir.replace(test, result(false));
        cases.default.weight = cases.default.weight.div_ceil(2);
        cases.arms.push((constant, Edge { target: edge, weight: cases.default.weight }));
        self.set_cases(above, &[edge], &cases);
        true
    }
}
