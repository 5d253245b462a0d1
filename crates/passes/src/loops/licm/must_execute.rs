//! Finds the instructions that certainly run in a loop's first iteration.

use crate::loops::SimpleLoop;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use theriac_analysis::{Query, ScalarEvolution, may_unwind_to_caller};
use theriac_base::Op;
use theriac_ir::{Block, Value, View};

#[doc(alias = "LoopSafetyInfo")]
#[derive(Default)]
pub(super) struct MustExecute {
    blocks: FxHashSet<Block>,
    /// The first instruction after which execution may not go on. It is never moved or erased.
    barrier: Option<Value>,
}

impl MustExecute {
    /// Follows all paths from the header at once, in topological order. A block is certain if no
    /// path goes around it, and the search ends where one may leave the iteration.
    pub fn new(view: View, simple: SimpleLoop) -> MustExecute {
        let mut found = MustExecute::default();
        let rank = |block| Reverse((simple.dominators.preorder_index(block), block));
        let mut pending = BinaryHeap::from([rank(simple.header)]);
        while let Some(current @ Reverse((index, block))) = pending.pop() {
            if pending.peek() == Some(&current) {
                continue;
            }
            if pending.is_empty() {
                found.blocks.insert(block);
            }
            let may_stop = |&inst: &Value| {
                !view.always_continues(inst)
                    || view.op(inst) == Op::Invoke && may_unwind_to_caller(view, inst)
            };
            found.barrier = view.insts(block).find(may_stop);
            if found.barrier.is_some() {
                break;
            }
            let taken = first_destination(view, simple, block);
            for next in view.successors(block).filter(|&next| taken.is_none_or(|to| to == next)) {
                if !simple.contains(next) || next == simple.header {
                    return found;
                } else if simple.dominators.preorder_index(next) > index {
                    pending.push(rank(next));
                } else if !closes_finite_loop(view, simple, block, next) {
                    return found;
                }
            }
        }
        found
    }

    pub fn contains(&self, view: View, inst: Value) -> bool {
        let block = view.block_of(inst);
        let is_past = |barrier| view.block_of(barrier) == block && view.comes_before(barrier, inst);
        block.is_some_and(|block| self.blocks.contains(&block))
            && !self.barrier.is_some_and(is_past)
    }
}

/// Returns whether an edge closes a loop that certainly ends.
fn closes_finite_loop(view: View, outer: SimpleLoop, from: Block, to: Block) -> bool {
    let SimpleLoop { forest, dominators, .. } = outer;
    forest.loop_of(to).is_some_and(|id| {
        forest.header(id) == to
            && forest.contains(id, from)
            && ScalarEvolution::new(view.cx, forest, dominators).is_finite(view, id)
    })
}

/// Returns where a block branches in the first iteration, if the values on entry decide that.
fn first_destination(view: View, simple: SimpleLoop, block: Block) -> Option<Block> {
    let [condition, if_true, if_false] = view.matches(view.terminator(block), Op::CondBr)?;
    let on_entry = |value| match simple.recurrence(view, value) {
        Some((start, _)) => Some(start),
        None => simple.is_invariant(view, value).then_some(value),
    };
    let holds = match on_entry(condition) {
        Some(Value::TRUE) => true,
        Some(Value::FALSE) => false,
        _ => {
            let [left, right] = view.matches(condition, Op::ICmp)?;
            let query = Query::new(view).with_dominators(simple.dominators);
            query.at(view.terminator(simple.preheader)).compare(
                view.int_predicate(condition)?,
                on_entry(left)?,
                on_entry(right)?,
            )?
        }
    };
    if holds { if_true } else { if_false }.as_block()
}
