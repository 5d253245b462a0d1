//! What `early-cse` and `gvn` share: recognizing that two instructions compute the same value,
//! and what a branch or an assumption says about the code that it dominates.

mod equalities;
mod expression;
mod phis;
#[doc(alias = "ScopedHashTable")]
mod scoped_map;
mod writes;

pub(crate) use equalities::{Equalities, Mark};
pub(crate) use expression::{Expression, call_reads};
pub(crate) use phis::merge_duplicate_phis;
pub(crate) use scoped_map::ScopedMap;
pub(crate) use writes::is_unchanged_between;

use theriac_ir::{Editor, Value};

/// Replaces `redundant` by an equal value that dominates it. Returns false if their attributes
/// cannot be reconciled, or forbid it.
pub(crate) fn replace_by_equal(editor: &mut Editor, redundant: Value, leader: Value) -> bool {
    if editor.is_instruction(leader) {
        let view = editor.view();
        if !view.may_merge(redundant) || !view.may_merge(leader) {
            return false;
        }
        if view.call_site(leader).is_some()
            && view.op(leader) == view.op(redundant)
            && !view.is_same_operation(leader, redundant)
        {
            return false;
        }
        editor.merge_into(leader, redundant, false);
    }
    editor.replace(redundant, leader);
    true
}
