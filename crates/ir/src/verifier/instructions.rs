//! The operands, types and flags of each instruction, taken alone.

use super::operations::{self, is_data};
use super::{Check, calls};
use crate::{Access, AtomicOrdering, Detail, RmwOp, SyncScope, Type, Value, View};
use smallvec::SmallVec;
use theriac_base::{Flags, Op, OpClass};

/// Returns whether verifying `inst` depends only on its form. The outcome is then the same if it
/// names other locals, blocks and ordinary globals of the same types, in any function with the same
/// result type. The operand of a lifetime marker is an exception, and is always checked.
pub fn is_checked_by_form(view: View<'_>, inst: Value) -> bool {
    view.call_site(inst).is_none_or(|site| calls::is_checked_by_form(view, inst, site))
}

#[inline(never)]
pub(super) fn check(view: View<'_>, inst: Value) -> Check {
    let (op, ty, operands) = (view.op(inst), view.local_type(inst), view.operands(inst));
    let flags = view.flags(inst);
    if !flags.is_empty() {
        check_flags(view, op, ty, flags)?;
    }
    match (op.class(), view.detail(inst)) {
        (OpClass::Binary | OpClass::Cast | OpClass::Value, detail) => {
            operations::check(view.cx, op, ty, detail, operands, |value| view.ty(value))
        }
        (_, Detail::Access(access)) => check_access(view, op, ty, access, operands),
        (_, Detail::Call(site)) => calls::check(view, inst, view.cx.call_site(site)),
        (OpClass::Terminator, _) => check_terminator(view, op, operands),
        (_, detail) => check_other(view, op, ty, detail, operands),
    }
}

fn check_flags(view: View<'_>, op: Op, ty: Type, flags: Flags) -> Check {
    let is_float = || op == Op::FCmp || view.cx.supports_fast_math(ty);
    // Any call that returns a float may have fast-math flags, even if the intrinsic ignores them.
    let allowed = if op.is_intrinsic() { Flags::FAST } else { op.allowed_flags() };
    require!(allowed.contains(flags), "{} cannot have the flags {:?}", op.name(), flags - allowed);
    require!(
        !flags.intersects(Flags::FAST) || is_float(),
        "this {} gives no float, so it cannot have fast-math flags",
        op.name()
    );
    Ok(())
}

fn check_other(view: View<'_>, op: Op, ty: Type, detail: Detail, operands: &[Value]) -> Check {
    match (op, detail, operands) {
        (Op::Alloca, Detail::Alloca { ty: allocated, swifterror, .. }, &[count]) => {
            require!(ty.is_pointer(), "the result of an alloca must be a pointer");
            require!(view.cx.is_sized(allocated), "the type in this alloca has no size");
            require!(view.ty(count).is_int(), "the count in this alloca is not an integer");
            if swifterror {
                require!(allocated.is_pointer(), "a 'swifterror' alloca can only hold a pointer");
                require!(
                    view.cx.unsigned_value(count) == Some(1),
                    "a 'swifterror' alloca can only have a count of 1"
                );
            }
        }
        (Op::Phi, ..) => {
            require!(ty != Type::TOKEN, "a token cannot pass through a phi");
            require!(ty != Type::VOID, "a phi cannot be void");
            require!(
                operands.iter().all(|&value| view.ty(value) == ty),
                "an incoming value does not have this phi's type"
            );
        }
        (Op::VaArg, _, [_]) => {
            require!(is_data(ty), "va_arg cannot read a value of this type");
        }
        (Op::LandingPad, ..) | (Op::CatchPad | Op::CleanupPad, _, [_, ..]) => {}
        _ => return Err(format!("{} cannot have these operands", op.name())),
    }
    Ok(())
}

fn check_terminator(view: View<'_>, op: Op, operands: &[Value]) -> Check {
    let destinations = match (op, operands) {
        (Op::Ret, [] | [_]) => {
            let returned = operands.first().map_or(Type::VOID, |&value| view.ty(value));
            require!(
                returned == view.result_type(),
                "the returned value does not have the function's result type"
            );
            &[]
        }
        (Op::Br, [_]) => operands,
        (Op::CondBr, &[condition, _, _]) => {
            require!(view.ty(condition) == Type::I1, "a branch can only test an i1");
            &operands[1..]
        }
        (Op::Switch, [condition, _, cases @ ..]) if cases.len() % 2 == 0 => {
            check_cases(view, view.ty(*condition), cases)?;
            &operands[1..2]
        }
        (Op::IndirectBr, [address, destinations @ ..]) => {
            require!(view.ty(*address).is_pointer(), "indirectbr can only jump to a pointer");
            destinations
        }
        (Op::CatchSwitch, [_, _, ..]) | (Op::CatchRet, [_, _]) | (Op::CleanupRet, [_] | [_, _]) => {
            &operands[1..]
        }
        (Op::Unreachable, []) | (Op::Resume, [_]) => &[],
        _ => return Err(format!("{} cannot have these operands", op.name())),
    };
    require!(
        destinations.iter().all(|to| to.as_block().is_some()),
        "a destination of this instruction is not a block"
    );
    Ok(())
}

fn check_cases(view: View<'_>, ty: Type, cases: &[Value]) -> Check {
    require!(ty.is_int(), "a switch can only test an integer");
    let mut values = SmallVec::<[u32; 32]>::new();
    for case in cases.chunks_exact(2) {
        require!(
            view.cx.int_value(case[0]).is_some(),
            "each case of a switch must be an integer constant"
        );
        require!(view.ty(case[0]) == ty, "a case does not have the type that this switch tests");
        require!(case[1].as_block().is_some(), "a destination of this instruction is not a block");
        values.push(case[0].bits());
    }
    values.sort_unstable();
    require!(
        values.windows(2).all(|pair| pair[0] != pair[1]),
        "two cases of this switch have the same value"
    );
    Ok(())
}

#[inline]
fn check_access(view: View<'_>, op: Op, ty: Type, access: Access, operands: &[Value]) -> Check {
    let cx = view.cx;
    let (pointer, accessed, result) = match (op, operands) {
        (Op::Load, &[pointer]) => (pointer, ty, ty),
        (Op::Store, &[value, pointer]) => (pointer, view.ty(value), Type::VOID),
        (Op::AtomicRmw, &[pointer, value]) => (pointer, view.ty(value), view.ty(value)),
        (Op::CmpXchg, &[pointer, expected, new]) => {
            let accessed = view.ty(new);
            require!(
                view.ty(expected) == accessed,
                "the two values of this cmpxchg differ in type"
            );
            (pointer, accessed, cx.struct_type(&[accessed, Type::I1]))
        }
        (Op::Fence, []) => {
            require!(
                access.ordering > AtomicOrdering::Monotonic,
                "a fence needs an ordering stronger than 'monotonic'"
            );
            return Ok(());
        }
        _ => return Err(format!("{} cannot have these operands", op.name())),
    };
    require!(view.ty(pointer).is_pointer(), "the address of this {} is not a pointer", op.name());
    require!(
        ty == result,
        "the result of this {} does not have the type that its operands give",
        op.name()
    );
    require!(
        accessed.is_int() || accessed.is_pointer() || cx.is_sized(accessed),
        "the type that this {} accesses has no size",
        op.name()
    );
    if access.is_atomic() || !matches!(op, Op::Load | Op::Store) {
        return check_atomic(view, op, accessed, access);
    }
    require!(
        access.scope == SyncScope::SYSTEM,
        "only an atomic {} can have a 'syncscope'",
        op.name()
    );
    Ok(())
}

fn check_atomic(view: View<'_>, op: Op, ty: Type, access: Access) -> Check {
    use AtomicOrdering::*;
    use RmwOp::*;
    let lane = view.cx.scalar_type(ty);
    let is_scalar = |ty: Type| ty.is_int() || ty.is_pointer() || ty.is_float();
    let (name, rmw, ordering) = (op.name(), access.rmw.name(), access.ordering);
    match op {
        Op::Load | Op::Store => {
            let (banned, word) =
                if op == Op::Load { (Release, "release") } else { (Acquire, "acquire") };
            require!(
                ordering != banned && ordering != AcqRel,
                "an atomic {name} cannot be '{word}' or 'acq_rel'"
            );
            require!(
                is_scalar(lane),
                "an atomic {name} can only access integers, pointers, floats and vectors of them"
            );
        }
        Op::CmpXchg => {
            require!(
                ordering > Unordered,
                "a cmpxchg must be at least 'monotonic' when it succeeds"
            );
            require!(
                matches!(access.failure_ordering, Monotonic | Acquire | SeqCst),
                "a cmpxchg must be 'monotonic', 'acquire' or 'seq_cst' when it fails"
            );
            require!(
                ty.is_int() || ty.is_pointer(),
                "a cmpxchg can only exchange integers and pointers"
            );
        }
        _ => {
            require!(ordering > Unordered, "an atomicrmw must be at least 'monotonic'");
            let (fits, wanted) = match access.rmw {
                Xchg => (is_scalar(ty), "an integer, a float or a pointer"),
                FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
                    (lane.is_float(), "a float or a vector of floats")
                }
                _ => (ty.is_int(), "an integer"),
            };
            require!(fits, "'atomicrmw {rmw}' takes {wanted}");
        }
    }
    let bits = view.cx.size_in_bits(ty).unwrap_or(0);
    require!(bits >= 8, "an atomic access needs at least 8 bits");
    require!(bits.is_power_of_two(), "the size of this atomic access is not a power of two");
    Ok(())
}
