//! The operands, types and flags of each instruction, taken alone.

use super::operations::{self, is_data};
use super::{Check, calls};
use crate::{Access, AtomicOrdering, Detail, RmwOp, SyncScope, Type, Value, View};
use smallvec::SmallVec;
use theriac_base::{Flags, Op, OpClass};

/// Whether the checks of `inst` taken alone would end alike if it named other locals, blocks and
/// ordinary globals of the same types, in another function with the same result type. That a
/// lifetime marker names an `alloca` is left aside, and always checked.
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
    // Any call that gives a float may be fast, even of an intrinsic that ignores it.
    let allowed = if op.is_intrinsic() { Flags::FAST } else { op.allowed_flags() };
    require!(allowed.contains(flags), "{} cannot have the flags {:?}", op.name(), flags - allowed);
    require!(
        !flags.intersects(Flags::FAST) || is_float(),
        "fast-math-flags specified for {} without floating-point scalar or vector return type",
        op.name()
    );
    Ok(())
}

fn check_other(view: View<'_>, op: Op, ty: Type, detail: Detail, operands: &[Value]) -> Check {
    match (op, detail, operands) {
        (Op::Alloca, Detail::Alloca { ty: allocated, swifterror, .. }, &[count]) => {
            require!(ty.is_pointer(), "The result of alloca has the wrong type!");
            require!(view.cx.is_sized(allocated), "Cannot allocate unsized type");
            require!(view.ty(count).is_int(), "Alloca array size must have integer type");
            if swifterror {
                require!(allocated.is_pointer(), "swifterror alloca must have pointer type");
                require!(
                    view.cx.unsigned_value(count) == Some(1),
                    "swifterror alloca must not be array allocation"
                );
            }
        }
        (Op::Phi, ..) => {
            require!(ty != Type::TOKEN, "PHI nodes cannot have token type!");
            require!(ty != Type::VOID, "phi node must have first class type");
            require!(
                operands.iter().all(|&value| view.ty(value) == ty),
                "PHI node operands are not the same type as the result!"
            );
        }
        (Op::VaArg, _, [_]) => {
            require!(is_data(ty), "va_arg requires operand with first class type");
        }
        (Op::LandingPad, ..) | (Op::CatchPad | Op::CleanupPad, _, [_, ..]) => {}
        _ => return Err(format!("invalid {} operands", op.name())),
    }
    Ok(())
}

fn check_terminator(view: View<'_>, op: Op, operands: &[Value]) -> Check {
    let destinations = match (op, operands) {
        (Op::Ret, [] | [_]) => {
            let returned = operands.first().map_or(Type::VOID, |&value| view.ty(value));
            require!(
                returned == view.result_type(),
                "Function return type does not match operand type of return inst!"
            );
            &[]
        }
        (Op::Br, [_]) => operands,
        (Op::CondBr, &[condition, _, _]) => {
            require!(view.ty(condition) == Type::I1, "Branch condition is not 'i1' type!");
            &operands[1..]
        }
        (Op::Switch, [condition, _, cases @ ..]) if cases.len() % 2 == 0 => {
            check_cases(view, view.ty(*condition), cases)?;
            &operands[1..2]
        }
        (Op::IndirectBr, [address, destinations @ ..]) => {
            require!(view.ty(*address).is_pointer(), "Indirectbr operand must have pointer type!");
            destinations
        }
        (Op::CatchSwitch, [_, _, ..]) | (Op::CatchRet, [_, _]) | (Op::CleanupRet, [_] | [_, _]) => {
            &operands[1..]
        }
        (Op::Unreachable, []) | (Op::Resume, [_]) => &[],
        _ => return Err(format!("invalid {} operands", op.name())),
    };
    require!(destinations.iter().all(|to| to.as_block().is_some()), "expected a basic block");
    Ok(())
}

fn check_cases(view: View<'_>, ty: Type, cases: &[Value]) -> Check {
    require!(ty.is_int(), "switch condition must have integer type");
    let mut values = SmallVec::<[u32; 32]>::new();
    for case in cases.chunks_exact(2) {
        require!(view.cx.int_value(case[0]).is_some(), "case value is not a constant integer");
        require!(view.ty(case[0]) == ty, "Switch constants must all be same type as switch value!");
        require!(case[1].as_block().is_some(), "expected a basic block");
        values.push(case[0].bits());
    }
    values.sort_unstable();
    require!(values.windows(2).all(|pair| pair[0] != pair[1]), "duplicate case value in switch");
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
                "compare value and new value type do not match"
            );
            (pointer, accessed, cx.struct_type(&[accessed, Type::I1]))
        }
        (Op::Fence, []) => {
            require!(
                access.ordering > AtomicOrdering::Monotonic,
                "fence instructions may only have acquire, release, acq_rel, or seq_cst ordering."
            );
            return Ok(());
        }
        _ => return Err(format!("invalid {} operands", op.name())),
    };
    require!(view.ty(pointer).is_pointer(), "{} operand must be a pointer", op.name());
    require!(ty == result, "The result of {} has the wrong type!", op.name());
    require!(
        accessed.is_int() || accessed.is_pointer() || cx.is_sized(accessed),
        "{} unsized types is not allowed",
        if op == Op::Load { "loading" } else { "storing" }
    );
    if access.is_atomic() || !matches!(op, Op::Load | Op::Store) {
        return check_atomic(view, op, accessed, access);
    }
    require!(
        access.scope == SyncScope::SYSTEM,
        "Non-atomic {} cannot have SynchronizationScope specified",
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
                if op == Op::Load { (Release, "Release") } else { (Acquire, "Acquire") };
            require!(
                ordering != banned && ordering != AcqRel,
                "atomic {name} cannot use {word} ordering"
            );
            require!(
                is_scalar(lane),
                "atomic {name} operand must have integer, pointer, floating point, or vector type!"
            );
        }
        Op::CmpXchg => {
            require!(ordering > Unordered, "invalid cmpxchg success ordering");
            require!(
                matches!(access.failure_ordering, Monotonic | Acquire | SeqCst),
                "invalid cmpxchg failure ordering"
            );
            require!(
                ty.is_int() || ty.is_pointer(),
                "cmpxchg operand must have integer or pointer type"
            );
        }
        _ => {
            require!(ordering > Unordered, "atomicrmw cannot be unordered");
            let (fits, wanted) = match access.rmw {
                Xchg => (is_scalar(ty), "an integer, floating point, or pointer type"),
                FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
                    (lane.is_float(), "a floating point type")
                }
                _ => (ty.is_int(), "an integer"),
            };
            require!(fits, "atomicrmw {rmw} operand must be {wanted}");
        }
    }
    let bits = view.cx.size_in_bits(ty).unwrap_or(0);
    require!(bits >= 8, "atomic memory access' size must be byte-sized");
    require!(bits.is_power_of_two(), "atomic memory access' operand must have a power-of-two size");
    Ok(())
}
