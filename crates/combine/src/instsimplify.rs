//! `instsimplify`: replaces instructions by constants and existing values.

mod address;
mod aggregate;
mod equality;
mod float;
mod intrinsic;
mod operands;
mod permutation;
mod phi;
mod simplifier;
mod table;
mod thread;
mod vector;

pub(crate) use equality::{Equality, Exactness};
pub use simplifier::{Simplifier, simplify, simplify_instruction};
pub(crate) use vector::{MAX_LANES, Origin, lane_history, lane_origin, splat_source};

use theriac_analysis::{Query, is_dead};
use theriac_ir::{DominatorTree, Editor, Value};
use theriac_rules::Table;

use crate::{Expression, Log};

/// Replaces each instruction that simplifies, and erases what becomes dead.
#[doc(alias = "InstSimplifyPass")]
pub fn instsimplify(editor: &mut Editor, dominators: &DominatorTree, rules: &Table, log: &mut Log) {
    let blocks = dominators.reverse_postorder().iter();
    let mut pending: Vec<Value> = blocks.flat_map(|&block| editor.insts(block)).collect();
    pending.reverse();
    let mut is_pending = vec![true; editor.value_count()];
    let mut dead = Vec::new();
    while log.changes_left != Some(0)
        && let Some(inst) = pending.pop()
    {
        is_pending[inst.index()] = false;
        let view = editor.view();
        if view.is_unused(inst) {
            dead.extend(is_dead(view, inst).then_some(inst));
            continue;
        }
        let simplifier =
            Simplifier::new(Query::new(view).with_dominators(dominators).at(inst), rules);
        let Some((value, cause)) = simplifier.explained(Expression::of(view, inst)) else {
            continue;
        };
        log.record(log.place(view, inst).as_deref(), cause, rules);
        // Users in unreachable blocks stay marked as pending, so they are never visited.
        pending.extend(
            view.users(inst).filter(|user| !std::mem::replace(&mut is_pending[user.index()], true)),
        );
        editor.replace_all_uses(inst, value);
        dead.push(inst);
    }
    for inst in dead {
        if !editor.erase_if_dead(inst) && is_dead(editor.view(), inst) {
            editor.erase(inst);
        }
    }
}
