//! Which blocks seldom run, judged by branch weights and by where the blocks lead.

use crate::utils::branch_weights;
use theriac_base::Op;
use theriac_ir::{AttrKind, Block, Value, View};

/// An edge is cold if its branch takes it less than once in this many times.
const RARITY: u64 = 50;

/// The blocks that can be reached only by unwinding, against a strong hint, or on the way to a
/// failure.
#[doc(alias = "BlockFrequencyInfo")]
pub(super) struct ColdBlocks {
    is_warm: Vec<bool>,
}

impl ColdBlocks {
    pub fn new(view: View) -> ColdBlocks {
        let order = view.reverse_postorder();
        let is_doomed = doomed_blocks(view, &order);
        let mut is_warm = vec![false; view.block_count()];
        is_warm[view.entry().index()] = true;
        let mut pending = vec![view.entry()];
        while let Some(block) = pending.pop() {
            let weights = branch_weights::of(view, view.terminator(block)).unwrap_or_default();
            let total: u64 = weights.iter().sum();
            for (index, next) in normal_successors(view, block).enumerate() {
                let is_cold = weights.get(index).is_some_and(|weight| weight * RARITY < total)
                    || is_doomed[next.index()] && !is_doomed[block.index()];
                if !is_cold && !std::mem::replace(&mut is_warm[next.index()], true) {
                    pending.push(next);
                }
            }
        }
        ColdBlocks { is_warm }
    }

    pub fn contains(&self, view: View, inst: Value) -> bool {
        view.block_of(inst).is_none_or(|block| !self.is_warm[block.index()])
    }
}

fn normal_successors(view: View, block: Block) -> impl Iterator<Item = Block> + Clone {
    view.function.successors(block).filter(move |&next| !view.is_exception_pad(next))
}

/// Marks the blocks from which every path meets `unreachable` before any loop.
fn doomed_blocks(view: View, order: &[Block]) -> Vec<bool> {
    let mut is_doomed = vec![false; view.block_count()];
    for &block in order.iter().rev() {
        let terminator = view.terminator(block);
        is_doomed[block.index()] = match view.op(terminator) {
            Op::Ret | Op::Resume => false,
            Op::Invoke if view.call_has(terminator, AttrKind::Cold) => true,
            _ => normal_successors(view, block).all(|next| is_doomed[next.index()]),
        };
    }
    is_doomed
}
