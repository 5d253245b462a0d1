//! `indvars`: simplifies what depends on induction variables, by scalar evolution.
//!
//! Every step replaces a value by one that refines it, and adds no edge, so one analysis serves the
//! whole function. Only the merging of equal variables drops flags, and so it comes last.

mod congruent;
mod exits;
mod users;
mod widen;

use super::SimpleLoop;
use crate::{Loops, PassContext};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use theriac_analysis::{Expr, Facts, Query, ScalarEvolution};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Editor, Value, View};

pub(crate) const PARAMS: &[&str] = &["widen"];

/// How many operands are searched for an undef that is read twice.
const MAX_OPERANDS: usize = 32;

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    let widens = context.params.flag("widen", true);
    let mut pass = IndVars {
        scev: loops.scalar_evolution(editor.cx),
        editor,
        facts: FxHashMap::default(),
        visited: FxHashSet::default(),
        replaced: Vec::new(),
    };
    let all = loops.forest.innermost_first();
    let all: Vec<SimpleLoop> = all.filter_map(|id| loops.simple(pass.editor.view(), id)).collect();
    for &simple in &all {
        context.count("users of induction variables simplified", pass.simplify_users(simple));
        context.count("exit values replaced", pass.rewrite_exit_values(simple));
        context.count("exit tests made invariant", pass.hoist_exit_tests(simple));
    }
    for &simple in &all {
        if widens {
            context.count("induction variables widened", pass.widen_counters(simple));
        }
        context
            .count("exit tests made equalities", pass.test_for_equality(simple).map_or(0, |_| 1));
    }
    for value in pass.replaced {
        editor.erase_if_dead(value);
    }
    for simple in all {
        context.count("induction variables merged", congruent::merge(editor, simple));
        congruent::erase_unused(editor, simple);
    }
}

struct IndVars<'a, 'e> {
    editor: &'a mut Editor<'e>,
    scev: ScalarEvolution<'a>,
    /// What holds at the start of each block that was asked about.
    facts: FxHashMap<Block, Facts>,
    visited: FxHashSet<Value>,
    /// These are erased at the end if they are still unused. Until then, expansions can use them.
    replaced: Vec<Value>,
}

impl IndVars<'_, '_> {
    /// Asks a question with the facts that hold at `inst`.
    fn ask<R>(
        &mut self,
        inst: Value,
        question: impl FnOnce(&mut ScalarEvolution, View, &mut Facts) -> R,
    ) -> R {
        let view = self.editor.view();
        let block = view.block_of(inst).expect("an instruction");
        let first = view.first_inst(block).unwrap_or(inst);
        let facts = self.facts.entry(block).or_insert_with(|| self.scev.facts_before(view, first));
        question(&mut self.scev, view, facts)
    }

    fn compare(&mut self, at: Value, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        self.ask(at, |scev, view, facts| scev.compare(view, facts, predicate, (a, b)))
    }

    /// Returns whether `value` is not negative at `at`, whatever is chosen for an undef in it.
    fn is_non_negative(&mut self, at: Value, value: Value) -> bool {
        let zero = self.editor.cx.zero(self.editor.ty(value));
        self.compare(at, IntPredicate::Sge, value, zero) == Some(true)
            && !self.may_read_undef_twice(&[value])
    }

    /// An expression takes every read of an undef to give the same. That is one possible choice, so
    /// it may replace a value. But it proves nothing of a value that stays, such as `undef - undef`.
    fn may_read_undef_twice(&mut self, values: &[Value]) -> bool {
        let view = self.editor.view();
        let mut pending = SmallVec::<[Value; 16]>::from_slice(values);
        let mut unknowns: SmallVec<[Value; 8]> = smallvec![];
        for _ in 0..MAX_OPERANDS {
            let Some(value) = pending.pop() else { return false };
            let expr = self.scev.of(view, value);
            match *self.scev.expr(expr) {
                Expr::Unknown(own) if own == value => {
                    if unknowns.contains(&value) && !Query::new(view).is_not_undef(value) {
                        return true;
                    }
                    unknowns.push(value);
                }
                Expr::AddRec { id, .. } if view.op(value) == Op::Phi => {
                    let entering = |entry: &(Value, Block)| {
                        view.operands(value).len() == 1 || !self.scev.forest.contains(id, entry.1)
                    };
                    pending.extend(view.incoming(value).filter(entering).map(|entry| entry.0));
                }
                _ => pending.extend(
                    view.operands(value)
                        .iter()
                        .copied()
                        .filter(|&operand| operand.is_local() || view.cx.is_undef(operand)),
                ),
            }
        }
        true
    }

    fn replace(&mut self, inst: Value, with: Value) {
        self.editor.replace_all_uses(inst, with);
        self.replaced.push(inst);
    }

    fn set_operand(&mut self, inst: Value, index: usize, with: Value) {
        self.replaced.push(self.editor.operand(inst, index));
        self.editor.set_operand(inst, index, with);
    }
}
