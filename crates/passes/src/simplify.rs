//! The one door from these passes to instruction simplification.

use theriac_ir::{DominatorTree, Value, View};

/// A constant or an existing value that can replace `inst`.
pub(crate) fn simplify(view: View, _tree: &DominatorTree, inst: Value) -> Option<Value> {
    theriac_analysis::fold_instruction(view, inst)
}
