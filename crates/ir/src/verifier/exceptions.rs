//! Exception handling: where pads stand, and which edges may reach them.

use super::Check;
use crate::{Block, Constant, Detail, Type, Value, View};
use theriac_base::Op;

#[inline]
pub(super) fn is_eh_op(op: Op) -> bool {
    op.is_exception_pad() || matches!(op, Op::Invoke | Op::Resume | Op::CatchRet | Op::CleanupRet)
}

/// Checks a pad or terminator. The number of its operands must have been checked.
pub(super) fn check(
    view: View<'_>,
    block: Block,
    inst: Value,
    exception_type: &mut Option<Type>,
) -> Check {
    let (op, operands) = (view.op(inst), view.operands(inst));
    let first_op = |block: Value| {
        let first = block.as_block().and_then(|block| view.first_non_phi(block));
        first.map_or(Op::NotLocal, |first| view.op(first))
    };
    let is_funclet_exit =
        |block| first_op(block).is_exception_pad() && first_op(block) != Op::LandingPad;
    if op.is_exception_pad() || op == Op::Resume {
        require!(
            view.header().personality.is_some(),
            "this {} needs a 'personality' on its function",
            op.name()
        );
    }
    match op {
        Op::Invoke => {
            require!(
                first_op(operands[operands.len() - 2]).is_exception_pad(),
                "the block that this invoke unwinds to does not start with an exception pad"
            );
        }
        Op::LandingPad => {
            check_clauses(view, inst)?;
            require!(
                *exception_type.get_or_insert(view.ty(inst)) == view.ty(inst),
                "this landingpad's type differs from that of an earlier landingpad or resume"
            );
        }
        Op::Resume => {
            require!(
                *exception_type.get_or_insert(view.ty(operands[0])) == view.ty(operands[0]),
                "this resume's type differs from that of an earlier landingpad or resume"
            );
        }
        Op::CatchPad => {
            require!(
                view.op(operands[0]) == Op::CatchSwitch,
                "the parent of this catchpad is not a catchswitch"
            );
        }
        Op::CleanupPad | Op::CatchSwitch => {
            let is_none = matches!(view.cx.constant(operands[0]), Some(Constant::Zero));
            require!(
                is_none || matches!(view.op(operands[0]), Op::CatchPad | Op::CleanupPad),
                "the parent of this {} must be a catchpad, a cleanuppad or 'none'",
                op.name()
            );
        }
        Op::CatchRet => {
            require!(view.op(operands[0]) == Op::CatchPad, "catchret can only leave a catchpad");
        }
        Op::CleanupRet => {
            require!(
                view.op(operands[0]) == Op::CleanupPad,
                "cleanupret can only leave a cleanuppad"
            );
            require!(
                operands[1..].iter().copied().all(is_funclet_exit),
                "the block that this cleanupret unwinds to does not start with a funclet's pad"
            );
        }
        _ => {}
    }
    if op == Op::CatchSwitch {
        let (unwind, handlers) =
            operands[1..].split_at(usize::from(view.detail(inst) == Detail::Unwinds));
        require!(
            unwind.iter().copied().all(is_funclet_exit),
            "the block that this catchswitch unwinds to does not start with a funclet's pad"
        );
        require!(!handlers.is_empty(), "this catchswitch has no handler");
        require!(
            handlers.iter().all(|&handler| first_op(handler) == Op::CatchPad),
            "a handler of this catchswitch does not start with a catchpad"
        );
    }
    if op.is_exception_pad() { check_pad_placement(view, block, inst) } else { Ok(()) }
}

fn check_clauses(view: View<'_>, pad: Value) -> Check {
    let clauses = view.operands(pad);
    require!(
        !clauses.is_empty() || view.detail(pad) == Detail::Cleanup,
        "this landingpad needs 'cleanup', 'catch' or 'filter'"
    );
    for &clause in clauses {
        require!(clause.is_constant(), "a clause of this landingpad is not a constant");
        let ty = view.ty(clause);
        require!(
            ty.is_pointer() || ty.is_array(),
            "a landingpad catches a pointer, or filters an array"
        );
    }
    Ok(())
}

fn check_pad_placement(view: View<'_>, block: Block, pad: Value) -> Check {
    let op = view.op(pad);
    require!(
        view.first_non_phi(block) == Some(pad),
        "only phis can come before this {} in its block",
        op.name()
    );
    require!(block != view.entry(), "the entry block cannot start with an exception pad");
    for from in view.predecessors(block) {
        let terminator = view.terminator(from);
        let unwinds_here =
            view.op(terminator) == Op::Invoke && view.successors(from).next() != Some(block);
        let (is_allowed, message) = match op {
            Op::LandingPad => {
                (unwinds_here, "only an invoke that unwinds can enter a landingpad's block")
            }
            Op::CatchPad => (
                terminator == view.operand(pad, 0),
                "only its own catchswitch can enter a catchpad's block",
            ),
            _ => (
                unwinds_here || matches!(view.op(terminator), Op::CleanupRet | Op::CatchSwitch),
                "only unwinding can enter this pad's block",
            ),
        };
        require!(is_allowed, "{message}");
    }
    Ok(())
}
