//! Instruction simplification, as the passes call it.

use theriac_analysis::Query;
use theriac_base::Op;
use theriac_ir::{DominatorTree, Fixpoint, Value, View};

/// A constant or an existing value that can replace `inst`.
pub(crate) fn simplify(
    view: View,
    tree: &DominatorTree,
    fixpoint: Fixpoint,
    inst: Value,
) -> Option<Value> {
    if view.op(inst) != Op::Phi && fixpoint.is_unchanged_nearby(&view, inst) {
        return None;
    }
    theriac_combine::simplify_instruction(Query::new(view).with_dominators(tree), inst)
}
