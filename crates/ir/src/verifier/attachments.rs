//! The metadata on instructions whose meaning the optimizer relies on.

use super::Check;
use crate::{Attachment, Context, Metadata, MetadataKind, Type, Value, View};
use rustc_hash::FxHashSet;
use theriac_base::{ApInt, Op};

pub(super) fn check(
    view: View<'_>,
    inst: Value,
    Attachment { kind, node }: Attachment,
    checked_scope_lists: &mut FxHashSet<Metadata>,
) -> Check {
    let (cx, op, ty) = (view.cx, view.op(inst), view.local_type(inst));
    let is_call = op.has_callee() || op.is_intrinsic();
    let operands = || cx.metadata.tuple(node).unwrap_or_default();
    let only_i64 = || {
        let value = cx.metadata.tuple_constant(node, 0).filter(|_| operands().len() == 1)?;
        cx.unsigned_value(value).filter(|_| cx.constant_type(value) == Type::I64)
    };
    match kind {
        MetadataKind::TBAA => {
            let accesses =
                matches!(op, Op::Load | Op::Store | Op::VaArg | Op::AtomicRmw | Op::CmpXchg);
            require!(accesses || is_call, "!tbaa belongs only on a memory access or a call");
            require!(!operands().is_empty(), "a !tbaa tag cannot be empty");
        }
        MetadataKind::RANGE => {
            require!(op == Op::Load || is_call, "!range belongs only on a load or a call");
            return check_ranges(cx, operands(), cx.scalar_type(ty));
        }
        MetadataKind::NONNULL => {
            require!(ty.is_pointer(), "!nonnull needs a pointer result");
            require!(
                op == Op::Load,
                "!nonnull belongs only on a load: a call takes the 'nonnull' attribute"
            );
            require!(operands().is_empty(), "!nonnull takes the empty node, '!{{}}'");
        }
        MetadataKind::ALIGN => {
            require!(ty.is_pointer(), "!align needs a pointer result");
            require!(
                op == Op::Load,
                "!align belongs only on a load: a call takes the 'align' attribute"
            );
            let bytes = only_i64().ok_or("!align takes a single i64")?;
            require!(bytes.is_power_of_two(), "the number in !align is not a power of two");
            require!(bytes <= 1 << 32, "the number in !align is above the limit of 4294967296");
        }
        MetadataKind::DEREFERENCEABLE | MetadataKind::DEREFERENCEABLE_OR_NULL => {
            const BOTH: &str = "!dereferenceable and !dereferenceable_or_null";
            require!(ty.is_pointer(), "{BOTH} need a pointer result");
            require!(
                matches!(op, Op::Load | Op::IntToPtr),
                "{BOTH} belong only on a load or an inttoptr"
            );
            require!(only_i64().is_some(), "{BOTH} take a single i64");
        }
        MetadataKind::FPMATH => {
            require!(
                cx.supports_fast_math(ty),
                "!fpmath belongs only on an instruction that gives a float"
            );
            require!(operands().len() == 1, "!fpmath holds a single number, the accuracy");
        }
        MetadataKind::INVARIANT_GROUP => {
            require!(
                matches!(op, Op::Load | Op::Store),
                "!invariant.group belongs only on a load or a store"
            );
        }
        // Thousands of accesses may share one list of thousands of scopes.
        MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS if checked_scope_lists.insert(node) => {
            return operands().iter().try_for_each(|&scope| check_scope(cx, scope));
        }
        MetadataKind::PROF => return check_profile(view, inst, operands()),
        _ => {}
    }
    Ok(())
}

fn check_ranges(cx: &Context, bounds: &[Option<Metadata>], ty: Type) -> Check {
    require!(
        bounds.len().is_multiple_of(2),
        "!range takes pairs of bounds, but has an odd number of them"
    );
    require!(!bounds.is_empty(), "!range needs a pair of bounds");
    let bound = |bound: Option<Metadata>| -> Result<ApInt, String> {
        let value = bound.and_then(|bound| cx.int_value(cx.metadata.constant(bound)?));
        let value = value.ok_or("a bound in !range is not an integer constant")?;
        require!(
            ty.int_width() == Some(value.width()),
            "a bound in !range does not have the type of the result"
        );
        Ok(value)
    };
    let range = |pair: &[Option<Metadata>]| Ok::<_, String>((bound(pair[0])?, bound(pair[1])?));
    let mut previous: Option<(ApInt, ApInt)> = None;
    for pair in bounds.chunks_exact(2) {
        let current = range(pair)?;
        require!(current.0 != current.1, "the two bounds of a pair in !range are equal");
        if let Some(previous) = &previous {
            check_apart(previous, &current)?;
            require!(
                previous.0.slt(&current.0),
                "the pairs in !range must be sorted by their signed lower bounds"
            );
        }
        previous = Some(current);
    }
    match previous {
        Some(last) if bounds.len() > 4 => check_apart(&range(bounds)?, &last),
        _ => Ok(()),
    }
}

fn check_apart(first: &(ApInt, ApInt), second: &(ApInt, ApInt)) -> Check {
    let contains =
        |(lower, upper): &(ApInt, ApInt), value: &ApInt| (value - lower).ult(&(upper - lower));
    require!(
        !contains(first, &second.0) && !contains(second, &first.0),
        "two pairs in !range overlap"
    );
    require!(
        first.1 != second.0 && second.1 != first.0,
        "two pairs in !range touch: write them as one"
    );
    Ok(())
}

fn check_scope(cx: &Context, scope: Option<Metadata>) -> Check {
    let tuple = |node: Option<Metadata>| cx.metadata.tuple(node?);
    let scope = tuple(scope).ok_or("an entry in this list of alias scopes is not a node")?;
    require!(
        matches!(scope.len(), 2 | 3),
        "an alias scope holds its identity, its domain and at most a name"
    );
    let domain = tuple(scope[1]).ok_or("the domain of an alias scope is not a node")?;
    require!(
        matches!(domain.len(), 1 | 2),
        "an alias domain holds its identity and at most a name"
    );
    Ok(())
}

fn check_profile(view: View<'_>, inst: Value, operands: &[Option<Metadata>]) -> Check {
    let (cx, op) = (view.cx, view.op(inst));
    let text = |index: usize| cx.metadata.string((*operands.get(index)?)?);
    let name = text(0).ok_or("!prof must start with a string that names its kind")?;
    if name != b"branch_weights" {
        return Ok(());
    }
    let weights = &operands[if text(1) == Some(b"expected") { 2 } else { 1 }..];
    let edges = view.operands(inst).iter().filter(|operand| operand.as_block().is_some()).count();
    let expected = match op {
        Op::Invoke => 1..=2,
        Op::Select => 2..=2,
        Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr | Op::CallBr => edges..=edges,
        _ if op == Op::Call || op.is_intrinsic() => 1..=1,
        _ => {
            return Err(
                "branch weights belong only on a branch, a switch, a select or a call".into()
            );
        }
    };
    require!(
        expected.contains(&weights.len()),
        "this instruction takes another number of branch weights"
    );
    let int = |weight: Option<Metadata>| cx.int_value(cx.metadata.constant(weight?)?);
    require!(
        weights.iter().all(|&weight| int(weight).is_some()),
        "each branch weight must be an integer constant"
    );
    Ok(())
}
