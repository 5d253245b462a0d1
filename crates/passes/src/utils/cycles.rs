//! Whether control can flow in a circle, which takes less time to find out than the loops do.

use theriac_ir::Function;

/// Whether the entry reaches a cycle, reducible or not.
pub(crate) fn has_cycle(function: &Function) -> bool {
    let mut is_passed = vec![false; function.block_count()];
    function.reverse_postorder().into_iter().any(|block| {
        is_passed[block.index()] = true;
        function.successors(block).any(|next| is_passed[next.index()])
    })
}
