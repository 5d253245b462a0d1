//! Which blocks may be copied, and what a copy costs.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{AttrKind, Block, Value, View};

/// How many instructions may be copied to save one branch.
const THRESHOLD: usize = 6;
const MIN_SIZE_THRESHOLD: usize = 3;
/// A switch costs more than a branch does.
const SWITCH_BONUS: usize = 6;
const CALL_COST: usize = 4;
/// A longer block is not copied, however little its instructions cost.
const MAX_INSTRUCTIONS: usize = 96;

/// Returns how much a copy that does without this block's terminator may cost.
pub(super) fn threshold(view: View, block: Block) -> usize {
    let base = if view.function_has(AttrKind::MinSize) { MIN_SIZE_THRESHOLD } else { THRESHOLD };
    base + if view.op(view.terminator(block)) == Op::CondBr { 0 } else { SWITCH_BONUS }
}

/// Returns the size of a copy of the block, or `None` if it must not be copied. With
/// `is_threaded`, what only computes the terminator's condition does not count.
#[doc(alias = "getJumpThreadDuplicationCost")]
pub(super) fn of_copy(view: View, block: Block, is_threaded: bool) -> Option<usize> {
    let terminator = view.terminator(block);
    let mut vanishing = SmallVec::<[Value; 8]>::new();
    vanishing.extend(is_threaded.then_some(terminator));
    let mut cost = 0;
    for (count, inst) in view.insts_before(terminator).enumerate() {
        let op = view.op(inst);
        // The copy is on another path than the original, so each run declares a scope as before.
        if count == MAX_INSTRUCTIONS || op != Op::NoAliasScopeDecl && !view.may_duplicate(inst) {
            return None;
        }
        if op.is_pure() && view.users(inst).all(|user| vanishing.contains(&user)) {
            vanishing.push(inst);
        } else {
            cost += of_instruction(view, inst);
        }
    }
    Some(cost)
}

fn of_instruction(view: View, inst: Value) -> usize {
    use Op::*;
    match view.op(inst) {
        Phi | Assume | LifetimeStart | LifetimeEnd | NoAliasScopeDecl | Freeze | Expect => 0,
        BitCast | Trunc | PtrToInt | IntToPtr | ExtractValue | InsertValue => 0,
        GetElementPtr if view.operands(inst)[1..].iter().all(|index| index.is_constant()) => 0,
        Call if view.other_intrinsic_name(inst).is_none() => CALL_COST,
        _ if view.call_site(inst).is_some() => 2,
        _ => 1,
    }
}
