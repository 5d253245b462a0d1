//! `constraint-elimination`: decides comparisons from the linear inequalities that hold where they
//! are, such as `i < n` and `n <= length` for the bounds check `i < length`.
//!
//! The pass walks the dominator tree with a stack of facts, which come from branches, assumptions
//! and induction variables. A variable stands for a value read as signed or as unsigned, and the
//! inequalities hold over the integers, with no wrapping.

mod decompose;
mod facts;
mod induction;
mod linear;
mod search;
mod system;

use super::correlated_propagation::arithmetic::remove_overflow_check;
use crate::PassContext;
use facts::Comparison;
use system::{Prover, System};
use theriac_analysis::{Query, assumed_condition, forward_predecessors, overflow_operation};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, DominatorTree, Editor, Type, Value};

struct Eliminator<'e, 'a> {
    editor: &'e mut Editor<'a>,
    tree: &'e DominatorTree,
    system: &'e mut System,
    decided: usize,
}

fn is_candidate(op: Op) -> bool {
    use Op::*;
    matches!(op, ICmp | UMin | UMax | SMin | SMax | UCmp | SCmp) || overflow_operation(op).is_some()
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let mut candidates = editor.all_insts().filter(|&inst| is_candidate(editor.op(inst)));
    // A lone comparison has no other to follow from, except in a loop or after a switch.
    let is_one_block = editor.next_block(editor.entry()).is_none();
    if candidates.nth(usize::from(is_one_block)).is_none() {
        return;
    }
    drop(candidates);
    let tree = context.dominators(editor);
    context.with_scratch(|context, system: &mut System| {
        system.start(editor.view());
        let mut eliminator = Eliminator { editor, tree: &tree, system, decided: 0 };
        let mut marks = Vec::new();
        for &block in tree.preorder() {
            let depth = tree.depth(block) as usize;
            if let Some(&mark) = marks.get(depth) {
                eliminator.system.rewind(mark);
                marks.truncate(depth);
            }
            marks.push(eliminator.system.mark());
            eliminator.visit_block(block);
        }
        context.count("conditions removed", eliminator.decided);
    });
}

impl Eliminator<'_, '_> {
    fn prover(&mut self) -> Prover<'_> {
        Prover::new(self.editor.view(), self.tree, self.system)
    }

    fn visit_block(&mut self, block: Block) {
        let (view, tree) = (self.editor.view(), self.tree);
        let mut sources = forward_predecessors(view, tree, block);
        let only = sources.next().filter(|_| sources.next().is_none());
        drop(sources);
        if let Some(from) = only {
            let mut prover = self.prover();
            prover.assume_edge(from, block);
            prover.assume_inductions(from, block);
        }
        let mut next = self.editor.first_non_phi(block);
        while let Some(inst) = next {
            next = self.editor.next_inst(inst);
            let has_changed = self.visit(inst);
            self.decided += usize::from(has_changed);
        }
    }

    /// Returns true if it changed anything.
    fn visit(&mut self, inst: Value) -> bool {
        if let Some(condition) = assumed_condition(self.editor.view(), inst) {
            self.prover().assume(condition, true);
            return false;
        }
        match self.editor.op(inst) {
            Op::ICmp => {
                let outcome = self.prover().decide(inst);
                outcome.map(|holds| self.editor.replace(inst, Value::bool(holds))).is_some()
            }
            Op::CondBr => self.decide_operand(inst, 0),
            Op::And | Op::Or | Op::Select if self.editor.local_type(inst) == Type::I1 => {
                self.simplify_logic(inst)
            }
            Op::Select => self.decide_operand(inst, 0),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => self.simplify_min_max(inst),
            Op::UCmp | Op::SCmp => self.simplify_three_way(inst),
            op => overflow_operation(op)
                .is_some_and(|(op, signed)| self.remove_check(inst, op, signed)),
        }
    }

    /// More may be known where a comparison is used than in the block that computes it.
    fn decide_operand(&mut self, inst: Value, index: usize) -> bool {
        let condition = self.editor.operand(inst, index);
        self.editor.block_of(condition) != self.editor.block_of(inst)
            && self.replace_operand(inst, index)
    }

    fn replace_operand(&mut self, inst: Value, index: usize) -> bool {
        let condition = self.editor.operand(inst, index);
        let Some(holds) = self.prover().decide(condition) else { return false };
        self.editor.set_operand(inst, index, Value::bool(holds));
        if self.editor.is_unused(condition) {
            self.editor.erase(condition);
        }
        true
    }

    /// The second term of an `and` or an `or` matters only if the first does not decide it.
    #[doc(alias = "checkOrAndOpImpliedByOther")]
    fn simplify_logic(&mut self, inst: Value) -> bool {
        let view = self.editor.view();
        let Some((is_and, terms)) = Query::new(view).match_logical_op(inst) else { return false };
        let is_select = view.op(inst) == Op::Select;
        // A disjoint `or` is poison if both terms are true.
        if view.flags(inst).contains(Flags::DISJOINT) {
            return false;
        }
        let second = if is_select && !is_and { 2 } else { 1 };
        let orders = [(terms[0], second), (terms[1], 0)];
        orders.into_iter().take(if is_select { 1 } else { 2 }).any(|(assumed, index)| {
            if self.editor.op(self.editor.operand(inst, index)) != Op::ICmp {
                return false;
            }
            let mark = self.system.mark();
            self.prover().assume(assumed, is_and);
            let has_changed = self.replace_operand(inst, index);
            self.system.rewind(mark);
            has_changed
        })
    }

    fn holds(&mut self, inst: Value, predicate: IntPredicate) -> bool {
        let [left, right] = [0, 1].map(|index| self.editor.operand(inst, index));
        self.prover().proves(Comparison { predicate, left, right })
    }

    fn simplify_min_max(&mut self, inst: Value) -> bool {
        let keeps_first = match self.editor.op(inst) {
            Op::UMin => IntPredicate::Ule,
            Op::UMax => IntPredicate::Uge,
            Op::SMin => IntPredicate::Sle,
            _ => IntPredicate::Sge,
        };
        let predicates = [keeps_first, keeps_first.swapped()];
        let Some(index) = predicates.into_iter().position(|predicate| self.holds(inst, predicate))
        else {
            return false;
        };
        let (view, kept) = (self.editor.view(), self.editor.operand(inst, index));
        // A proof gives an undef one value at all its uses, which an expression need not do.
        let is_safe = !view.op(kept).is_pure() || Query::new(view).at(inst).is_not_undef(kept);
        if is_safe {
            self.editor.replace(inst, kept);
        }
        is_safe
    }

    fn simplify_three_way(&mut self, inst: Value) -> bool {
        let less =
            if self.editor.op(inst) == Op::UCmp { IntPredicate::Ult } else { IntPredicate::Slt };
        let outcomes = [(less, -1), (less.swapped(), 1), (IntPredicate::Eq, 0)];
        let Some((_, result)) = outcomes.into_iter().find(|outcome| self.holds(inst, outcome.0))
        else {
            return false;
        };
        self.editor.replace(inst, self.editor.cx.small_int(self.editor.ty(inst), result));
        true
    }

    fn remove_check(&mut self, inst: Value, op: Op, signed: bool) -> bool {
        let operands = [0, 1].map(|index| self.editor.operand(inst, index));
        if !self.prover().never_wraps(op, operands, signed) {
            return false;
        }
        let query = Query::new(self.editor.view()).at(inst);
        let is_certain = operands.iter().all(|&operand| query.is_not_undef(operand));
        let flags = if signed { Flags::NSW } else { Flags::NUW }.when(is_certain);
        remove_overflow_check(self.editor, inst, op, flags);
        true
    }
}
