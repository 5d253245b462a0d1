//! Phis, selects, switches and comparisons whose choice is known on an edge or at a use.

use super::Propagator;
use smallvec::SmallVec;
use theriac_analysis::{Lattice, Query, ValueSet};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Type, Use, Value};

/// How many edges a comparison is tried on, and how many uses a select.
const MAX_PLACES: usize = 16;

impl Propagator<'_, '_> {
    pub(super) fn simplify_phi(&mut self, phi: Value) -> bool {
        let block = self.editor.block_of(phi).expect("a phi is in a block");
        let version = self.editor.version();
        let has_select =
            self.editor.operands(phi).iter().any(|&value| self.editor.op(value) == Op::Select);
        let mut common = (!has_select).then(|| self.common_value(phi, block)).flatten();
        if common.is_none() {
            (0..self.editor.operands(phi).len())
                .for_each(|index| self.simplify_entry(phi, index, block));
            let may_have_changed = has_select || self.editor.version() != version;
            common = may_have_changed.then(|| self.common_value(phi, block)).flatten();
        }
        if let Some(common) = common {
            self.editor.replace(phi, common);
        }
        self.editor.version() != version
    }

    fn simplify_entry(&mut self, phi: Value, index: usize, block: Block) {
        let (value, from) =
            (self.editor.operand(phi, index), self.editor.incoming_block(phi, index));
        let Some(simpler) = self.value_on_edge(value, from, block) else { return };
        self.editor.set_operand(phi, index, simpler);
        let is_elsewhere = self.editor.block_of(value) != Some(block);
        if self.editor.op(value) == Op::Select && is_elsewhere && self.editor.is_unused(value) {
            self.editor.erase(value);
        }
    }

    /// Returns the one value that a phi always has. A constant on an edge where the value equals it
    /// counts as that value.
    #[doc(alias = "simplifyCommonValuePhi")]
    fn common_value(&mut self, phi: Value, block: Block) -> Option<Value> {
        let mut values = self.values();
        let view = values.view;
        let entries = view.incoming(phi).filter(|entry| entry.0 != phi);
        let common = entries.clone().map(|entry| entry.0).find(|value| value.is_local())?;
        if entries.clone().any(|(value, _)| value.is_local() && value != common)
            || view
                .block_of(common)
                .is_some_and(|home| !values.tree.strictly_dominates(home, block))
            || !values.tree.is_available(&view, common, view.first_non_phi(block)?)
        {
            return None;
        }
        let mut constants = entries.filter(|entry| entry.0 != common);
        let is_equal = |(constant, from): (Value, Block)| {
            if view.cx.is_poison(constant) {
                return true;
            }
            let end = view.terminator(from);
            let query = values.query().at(end);
            let is_branched_on = matches!(view.op(end), Op::CondBr | Op::Switch)
                && query.implies_poison(common, view.operand(end, 0));
            let is_same = view.cx.is_undef(constant) || {
                let fact = values.on_edge(common, from, block);
                fact.number().is_some() && fact == Lattice::of_constant(view, constant)
            };
            is_same && (is_branched_on || query.is_not_poison(common))
        };
        constants.all(is_equal).then_some(common)
    }

    #[doc(alias = "getValueOnEdge")]
    fn value_on_edge(&mut self, value: Value, from: Block, to: Block) -> Option<Value> {
        let is_select = self.editor.op(value) == Op::Select;
        // Several entries for one block must get one answer, however many uses are left.
        let is_untested = self.editor.has_one_use(value)
            && self.editor.op(self.editor.terminator(from)) == Op::Br;
        if !value.is_local() || !is_select && is_untested {
            return None;
        }
        let mut values = self.values();
        let (view, ty) = (values.view, values.view.ty(value));
        let fact = values.tree.is_reachable(from).then(|| values.on_edge(value, from, to))?;
        if fact.is_constant() {
            return fact.constant(view.cx, ty);
        }
        let [condition, if_true, if_false] = view.matches(value, Op::Select)?;
        if let Some(holds) = values.on_edge(condition, from, to).number() {
            return Some(if holds == 1 { if_true } else { if_false });
        }
        let is_ruled_out = |arm: Value| {
            let constant = arm.is_constant().then(|| Lattice::of_constant(view, arm));
            constant
                .filter(|constant| constant.is_constant() && !constant.may_be_undef)
                .is_some_and(|constant| {
                    fact.compare(view, ty, IntPredicate::Eq, constant) == Some(false)
                })
        };
        let arms = [(if_true, if_false), (if_false, if_true)];
        let (_, other) = arms.into_iter().find(|arms| is_ruled_out(arms.0))?;
        (!fact.may_be_undef && !ty.is_vector()).then_some(other)
    }

    /// Gives each use that is reached under a known condition the arm that it then gets.
    pub(super) fn simplify_select(&mut self, select: Value) -> bool {
        let [condition, if_true, if_false] =
            self.editor.matches(select, Op::Select).expect("a select");
        let arm = |holds: u128| if holds == 1 { if_true } else { if_false };
        if let Some(holds) = self.values().at(condition, select).number() {
            self.editor.replace(select, arm(holds));
            return true;
        }
        let is_tested = |&value: &Value| self.scratch.facts.is_tested(value);
        if !is_tested(&condition) && !self.editor.operands(condition).iter().any(is_tested) {
            return false;
        }
        let version = self.editor.version();
        let uses: SmallVec<[Use; 4]> = self.editor.uses(select).take(MAX_PLACES).collect();
        // The entries of a phi for one block must stay equal, so phis see to their own.
        for Use { user, index } in uses {
            if self.editor.op(user) != Op::Phi
                && let Some(holds) = self.values().at_with_operands(condition, user).number()
            {
                self.editor.set_operand(user, index, arm(holds));
            }
        }
        if self.editor.is_unused(select) {
            self.editor.erase(select);
        }
        self.editor.version() != version
    }

    /// Folds the extension of a condition that is known wherever the result matters. That is how
    /// `i + zext(i < n)` becomes an induction variable again.
    pub(super) fn decide_extension(&mut self, inst: Value) -> bool {
        let condition = self.editor.operand(inst, 0);
        if self.editor.ty(condition) != Type::I1 || !self.scratch.facts.is_tested(condition) {
            return false;
        }
        let Some(holds) = self.values().at_use(Use { user: inst, index: 0 }).number() else {
            return false;
        };
        let number = if self.editor.op(inst) == Op::SExt { -(holds as i64) } else { holds as i64 };
        self.editor.replace(inst, self.editor.cx.small_int(self.editor.ty(inst), number));
        true
    }

    pub(super) fn simplify_switch(&mut self, switch: Value) -> bool {
        let (block, condition) = (self.editor.block_of(switch), self.editor.operand(switch, 0));
        let ValueSet::Range(range) = self.values().at(condition, switch).set else { return false };
        if super::CfgEditor::can_restrict_switch(self.editor.view(), switch, range) {
            self.scratch.switches.extend(block.map(|block| (block, range)));
        }
        false
    }

    /// Decides a comparison with a constant that has the same outcome on each edge into its block.
    /// That is more than one range for the block can say.
    #[doc(alias = "getPredicateAt")]
    pub(super) fn decide_comparison(&mut self, inst: Value) -> bool {
        let outcome = self.outcome_on_all_edges(inst).or_else(|| self.outcome_of_null_test(inst));
        outcome.map(|holds| self.editor.replace(inst, Value::bool(holds))).is_some()
    }

    fn outcome_on_all_edges(&mut self, inst: Value) -> Option<bool> {
        let [value, constant] = self.editor.matches(inst, Op::ICmp)?;
        let is_tested = self.scratch.facts.is_tested(value);
        let mut values = self.values();
        let (view, block) = (values.view, values.view.block_of(inst)?);
        let is_own = view.block_of(value) == Some(block);
        let may_vary = if is_own { view.op(value) == Op::Phi } else { is_tested };
        if !may_vary || !constant.is_constant() || view.ty(inst) != Type::I1 {
            return None;
        }
        view.predecessors(block)
            .nth(1)
            .filter(|_| view.predecessors(block).nth(MAX_PLACES).is_none())?;
        let (predicate, constant) =
            (view.int_predicate(inst)?, Lattice::of_constant(view, constant));
        let mut outcome = None;
        for from in view.predecessors(block) {
            let incoming = if is_own { view.incoming_value(value, from)? } else { value };
            let fact =
                values.tree.is_reachable(from).then(|| values.on_edge(incoming, from, block));
            if let Some(fact) = fact.filter(|fact| !fact.is_unknown()) {
                let holds = fact.compare(view, view.ty(value), predicate, constant)?;
                (*outcome.get_or_insert(holds) == holds).then_some(())?;
            }
        }
        outcome
    }

    /// A pointer that has been accessed is not null.
    fn outcome_of_null_test(&self, inst: Value) -> Option<bool> {
        let view = self.editor.view();
        let [pointer, null] = view.matches(inst, Op::ICmp)?;
        let predicate = view.int_predicate(inst).filter(|predicate| predicate.is_equality())?;
        let is_non_null = view.ty(pointer).is_pointer()
            && view.cx.is_zero(null)
            && !view.has_one_use(pointer)
            && Query::new(view).with_dominators(self.tree).at(inst).is_non_zero(pointer);
        is_non_null.then_some(predicate == IntPredicate::Ne)
    }
}
