//! The metadata on instructions whose meaning the optimizer relies on.

use super::Check;
use crate::{Attachment, Context, Metadata, MetadataKind, Type, Value, View};
use theriac_base::{ApInt, Op};

pub(super) fn check(view: View<'_>, inst: Value, Attachment { kind, node }: Attachment) -> Check {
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
            require!(accesses || is_call, "This instruction shall not have a TBAA access tag!");
            require!(!operands().is_empty(), "TBAA metadata cannot have 0 operands");
        }
        MetadataKind::RANGE => {
            require!(op == Op::Load || is_call, "Ranges are only for loads, calls and invokes!");
            return check_ranges(cx, operands(), cx.scalar_type(ty));
        }
        MetadataKind::NONNULL => {
            require!(ty.is_pointer(), "nonnull applies only to pointer types");
            require!(
                op == Op::Load,
                "nonnull applies only to load instructions, use attributes for calls or invokes"
            );
            require!(operands().is_empty(), "nonnull metadata must be empty");
        }
        MetadataKind::ALIGN => {
            require!(ty.is_pointer(), "align applies only to pointer types");
            require!(
                op == Op::Load,
                "align applies only to load instructions, use attributes for calls or invokes"
            );
            let bytes = only_i64().ok_or("align metadata value must be one i64!")?;
            require!(bytes.is_power_of_two(), "align metadata value must be a power of 2!");
            require!(bytes <= 1 << 32, "alignment is larger that implementation defined limit");
        }
        MetadataKind::DEREFERENCEABLE | MetadataKind::DEREFERENCEABLE_OR_NULL => {
            const BOTH: &str = "dereferenceable, dereferenceable_or_null";
            require!(ty.is_pointer(), "{BOTH} apply only to pointer types");
            require!(
                matches!(op, Op::Load | Op::IntToPtr),
                "{BOTH} apply only to load and inttoptr instructions"
            );
            require!(only_i64().is_some(), "{BOTH} metadata value must be an i64!");
        }
        MetadataKind::FPMATH => {
            require!(cx.supports_fast_math(ty), "fpmath requires a floating point result!");
            require!(operands().len() == 1, "fpmath takes one operand!");
        }
        MetadataKind::INVARIANT_GROUP => {
            require!(
                matches!(op, Op::Load | Op::Store),
                "invariant.group metadata is only for loads and stores"
            );
        }
        MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS => {
            return operands().iter().try_for_each(|&scope| check_scope(cx, scope));
        }
        MetadataKind::PROF => return check_profile(view, inst, operands()),
        _ => {}
    }
    Ok(())
}

fn check_ranges(cx: &Context, bounds: &[Option<Metadata>], ty: Type) -> Check {
    require!(bounds.len().is_multiple_of(2), "Unfinished range!");
    require!(!bounds.is_empty(), "It should have at least one range!");
    let bound = |bound: Option<Metadata>| -> Result<ApInt, String> {
        let value = bound.and_then(|bound| cx.int_value(cx.metadata.constant(bound)?));
        let value = value.ok_or("The limits of a range must be integers!")?;
        require!(ty.int_width() == Some(value.width()), "Range types must match instruction type!");
        Ok(value)
    };
    let range = |pair: &[Option<Metadata>]| Ok::<_, String>((bound(pair[0])?, bound(pair[1])?));
    let mut previous: Option<(ApInt, ApInt)> = None;
    for pair in bounds.chunks_exact(2) {
        let current = range(pair)?;
        require!(current.0 != current.1, "Range must not be empty!");
        if let Some(previous) = &previous {
            check_apart(previous, &current)?;
            require!(previous.0.slt(&current.0), "Intervals are not in order");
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
        "Intervals are overlapping"
    );
    require!(first.1 != second.0 && second.1 != first.0, "Intervals are contiguous");
    Ok(())
}

fn check_scope(cx: &Context, scope: Option<Metadata>) -> Check {
    let tuple = |node: Option<Metadata>| cx.metadata.tuple(node?);
    let scope = tuple(scope).ok_or("scope list must consist of MDNodes")?;
    require!(matches!(scope.len(), 2 | 3), "scope must have two or three operands");
    let domain = tuple(scope[1]).ok_or("second scope operand must be MDNode")?;
    require!(matches!(domain.len(), 1 | 2), "domain must have one or two operands");
    Ok(())
}

fn check_profile(view: View<'_>, inst: Value, operands: &[Option<Metadata>]) -> Check {
    let (cx, op) = (view.cx, view.op(inst));
    let text = |index: usize| cx.metadata.string((*operands.get(index)?)?);
    let name = text(0).ok_or("expected string with name of the !prof annotation")?;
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
        _ => return Err("!prof branch_weights are not allowed for this instruction".into()),
    };
    require!(expected.contains(&weights.len()), "Wrong number of operands in !prof branch_weights");
    let int = |weight: Option<Metadata>| cx.int_value(cx.metadata.constant(weight?)?);
    require!(
        weights.iter().all(|&weight| int(weight).is_some()),
        "!prof branch_weights operand is not a const int"
    );
    Ok(())
}
