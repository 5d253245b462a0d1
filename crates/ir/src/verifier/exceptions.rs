//! Exception handling: where pads stand, and which edges may reach them.

use super::Check;
use crate::{Block, Constant, Detail, Type, Value, View};
use theriac_base::Op;

#[inline]
pub(super) fn concerns(op: Op) -> bool {
    op.is_exception_pad() || matches!(op, Op::Invoke | Op::Resume | Op::CatchRet | Op::CleanupRet)
}

/// For a pad or terminator whose operands have been counted.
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
            "{} needs to be in a function with a personality.",
            class_name(op)
        );
    }
    match op {
        Op::Invoke => {
            require!(
                first_op(operands[operands.len() - 2]).is_exception_pad(),
                "The unwind destination does not have an exception handling instruction!"
            );
        }
        Op::LandingPad => {
            check_clauses(view, inst)?;
            require!(
                *exception_type.get_or_insert(view.ty(inst)) == view.ty(inst),
                "The landingpad instruction should have a consistent result type inside a function."
            );
        }
        Op::Resume => {
            require!(
                *exception_type.get_or_insert(view.ty(operands[0])) == view.ty(operands[0]),
                "The resume instruction should have a consistent result type inside a function."
            );
        }
        Op::CatchPad => {
            require!(
                view.op(operands[0]) == Op::CatchSwitch,
                "CatchPadInst needs to be directly nested in a CatchSwitchInst."
            );
        }
        Op::CleanupPad | Op::CatchSwitch => {
            let is_none = matches!(view.cx.constant(operands[0]), Some(Constant::Zero));
            require!(
                is_none || matches!(view.op(operands[0]), Op::CatchPad | Op::CleanupPad),
                "{} has an invalid parent.",
                class_name(op)
            );
        }
        Op::CatchRet => {
            require!(
                view.op(operands[0]) == Op::CatchPad,
                "CatchReturnInst needs to be provided a CatchPad"
            );
        }
        Op::CleanupRet => {
            require!(
                view.op(operands[0]) == Op::CleanupPad,
                "CleanupReturnInst needs to be provided a CleanupPad"
            );
            require!(
                operands[1..].iter().copied().all(is_funclet_exit),
                "CleanupReturnInst must unwind to an EH block which is not a landingpad."
            );
        }
        _ => {}
    }
    if op == Op::CatchSwitch {
        let (unwind, handlers) =
            operands[1..].split_at(usize::from(view.detail(inst) == Detail::Unwinds));
        require!(
            unwind.iter().copied().all(is_funclet_exit),
            "CatchSwitchInst must unwind to an EH block which is not a landingpad."
        );
        require!(!handlers.is_empty(), "CatchSwitchInst cannot have empty handler list");
        require!(
            handlers.iter().all(|&handler| first_op(handler) == Op::CatchPad),
            "CatchSwitchInst handlers must be catchpads"
        );
    }
    if op.is_exception_pad() { check_pad_placement(view, block, inst) } else { Ok(()) }
}

fn class_name(op: Op) -> &'static str {
    match op {
        Op::LandingPad => "LandingPadInst",
        Op::CatchPad => "CatchPadInst",
        Op::CleanupPad => "CleanupPadInst",
        Op::CatchSwitch => "CatchSwitchInst",
        _ => "ResumeInst",
    }
}

fn check_clauses(view: View<'_>, pad: Value) -> Check {
    let clauses = view.operands(pad);
    require!(
        !clauses.is_empty() || view.detail(pad) == Detail::Cleanup,
        "LandingPadInst needs at least one clause or to be a cleanup."
    );
    for &clause in clauses {
        require!(clause.is_constant(), "clause argument must be a constant");
        let ty = view.ty(clause);
        require!(ty.is_pointer() || ty.is_array(), "Catch operand does not have pointer type!");
    }
    Ok(())
}

fn check_pad_placement(view: View<'_>, block: Block, pad: Value) -> Check {
    let op = view.op(pad);
    require!(
        view.first_non_phi(block) == Some(pad),
        "{} not the first non-PHI instruction in the block.",
        class_name(op)
    );
    require!(block != view.entry(), "EH pad cannot be in entry block.");
    for from in view.predecessors(block) {
        let terminator = view.terminator(from);
        let unwinds_here =
            view.op(terminator) == Op::Invoke && view.successors(from).next() != Some(block);
        let (is_allowed, message) = match op {
            Op::LandingPad => (
                unwinds_here,
                "Block containing LandingPadInst must be jumped to only by the unwind edge of an invoke.",
            ),
            Op::CatchPad => (
                terminator == view.operand(pad, 0),
                "Block containing CatchPadInst must be jumped to only by its catchswitch.",
            ),
            _ => (
                unwinds_here || matches!(view.op(terminator), Op::CleanupRet | Op::CatchSwitch),
                "EH pad must be jumped to via an unwind edge",
            ),
        };
        require!(is_allowed, "{message}");
    }
    Ok(())
}
