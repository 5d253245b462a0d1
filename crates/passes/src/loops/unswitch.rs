//! `simple-loop-unswitch`: moves tests of loop-invariant conditions in front of their loop.
//!
//! A [`trivial`] test leaves the loop before it has had any effect, and simply moves. Any other
//! test is [`nontrivial`]: each of its outcomes gets a copy of the loop.

mod nontrivial;
mod trivial;

use super::Loops;
use crate::PassContext;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Op;
use theriac_ir::{Block, Editor, LoopForest, MetadataKind, Value, View};

pub(crate) const PARAMS: &[&str] = &["trivial", "nontrivial"];

/// How many terms of a chain of `and`s or `or`s are examined.
const MAX_TERMS: usize = 16;

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    let mut rebuilt = None;
    if context.params.flag("trivial", true) {
        let moved = trivial::unswitch_all(editor, &loops.forest);
        context.count("tests moved out of a loop", moved);
        if moved > 0 {
            rebuilt = Loops::canonical(editor, context);
            if rebuilt.is_none() {
                return;
            }
        }
    }
    if !context.params.flag("nontrivial", false) || !nontrivial::is_allowed(editor.view()) {
        return;
    }
    for budget in nontrivial::BUDGETS {
        let copied = nontrivial::unswitch_all(editor, rebuilt.as_ref().unwrap_or(loops), budget);
        context.count("loops copied for each outcome of a test", copied);
        if copied == 0 {
            return;
        }
        editor.remove_unreachable_blocks();
        rebuilt = Loops::canonical(editor, context);
        if rebuilt.is_none() {
            return;
        }
    }
}

/// Matches an `or` if `decisive` is true and an `and` if not, also in the form of a `select`.
fn logical_operands(view: View, value: Value, decisive: bool) -> Option<[Value; 2]> {
    match (view.op(value), view.operands(value)) {
        (Op::Or, &[first, second]) | (Op::Select, &[first, Value::TRUE, second]) if decisive => {
            Some([first, second])
        }
        (Op::And, &[first, second]) | (Op::Select, &[first, second, Value::FALSE]) if !decisive => {
            Some([first, second])
        }
        _ => None,
    }
}

/// Returns the invariant terms of which each, by being `decisive`, makes `condition` the same.
fn invariant_terms(
    view: View,
    condition: Value,
    decisive: bool,
    is_invariant: impl Fn(Value) -> bool,
) -> SmallVec<[Value; 2]> {
    let mut terms = SmallVec::new();
    let mut pending: SmallVec<[Value; 8]> = smallvec::smallvec![condition];
    for _ in 0..MAX_TERMS {
        let Some(term) = pending.pop() else { break };
        if !is_invariant(term) {
            pending.extend(logical_operands(view, term, decisive).into_iter().flatten().rev());
        } else if term.is_local() && !terms.contains(&term) {
            terms.push(term);
        }
    }
    terms
}

/// Makes `value` safe to branch on at `branch`, where the program may not have done so.
fn frozen_before(editor: &mut Editor, value: Value, branch: Value) -> Value {
    if Query::new(editor.view()).at(branch).is_well_defined(value) {
        return value;
    }
    let frozen = editor.before(branch).freeze(value);
    editor.names().derive_name(frozen, value, ".fr");
    frozen
}

/// Turns the branch or switch that ends `block` into a jump to one of its successors.
fn jump_to(editor: &mut Editor, block: Block, target: Block, is_back_edge: bool) {
    let mut dropped: SmallVec<[Block; 4]> = editor.successors(block).collect();
    let kept = dropped.iter().position(|&to| to == target).expect("the target is a successor");
    dropped.swap_remove(kept);
    for successor in dropped {
        editor.remove_phi_entries(successor, block);
    }
    let old = editor.terminator(block);
    let id = editor.attachment(old, MetadataKind::LOOP).filter(|_| is_back_edge);
    let jump = editor.before(old).br(target);
    editor.set_attachment(jump, MetadataKind::LOOP, id);
    editor.erase(old);
}

fn is_back_edge(forest: &LoopForest, from: Block, to: Block) -> bool {
    forest.loop_of(to).is_some_and(|id| forest.header(id) == to && forest.contains(id, from))
}
