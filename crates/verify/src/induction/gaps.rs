//! Pairs that can come to a cut in a state that the solver's middle state does not cover.

use rustc_hash::FxHashSet;
use theriac_base::Op;
use theriac_ir::{AttrKind, MetadataKind, Type, Value, View};

use super::flow::Flow;
use super::pair::is_fresh;
use crate::encode::is_copy;
use crate::model::{has_odd_width, has_part};
use crate::pointers::base_and_offset;

/// Whether a segment counts as proven only if both functions do the same in it.
pub fn needs_lockstep(flows: &[Flow; 2]) -> bool {
    let source = &flows[0];
    may_poison_bits(source)
        || may_freeze_stored_pointer(source)
        || may_reload_varying_pointer(source)
        || may_load_set_as_lanes(source)
        || may_lose_exposure(flows)
}

/// Whether a copy may take only some bytes of a value that the source has stored. If that value
/// varies, the bytes that are copied apart no longer vary together.
pub fn may_tear_sets(flows: &[Flow; 2]) -> bool {
    let source = flows[0].view;
    let computed = stored_values(&flows[0]).into_iter().filter(|x| x.is_local());
    let sizes = computed.map(|x| source.cx.store_size(source.ty(x)).unwrap_or(u64::MAX));
    let widest = sizes.max().unwrap_or(0);
    let is_uneven = |flow: &Flow, inst: Value| {
        let view = flow.view;
        let ty = match view.op(inst) {
            _ if flow.locals.slot_of(view, inst).is_some() => return false,
            Op::Load => view.ty(inst),
            Op::Store => view.ty(view.operand(inst, 0)),
            Op::Memcpy | Op::MemcpyInline | Op::Memmove => return true,
            op => return op.has_callee() && view.library_function(inst).is_some(),
        };
        ty.is_aggregate()
            || view.cx.store_size(view.cx.scalar_type(ty)) != Some(widest)
            || view.access(inst).is_none_or(|access| access.align.bytes() < widest)
    };
    widest > 1 && flows.iter().any(|flow| flow.view.all_insts().any(|x| is_uneven(flow, x)))
}

fn has_op(view: View, op: Op) -> bool {
    view.all_insts().any(|inst| view.op(inst) == op)
}

/// The values that are written to memory other than slots.
fn stored_values(flow: &Flow) -> Vec<Value> {
    let view = flow.view;
    let stored = |inst: Value| match view.op(inst) {
        Op::Store if flow.locals.slot_of(view, inst).is_none() => Some(view.operand(inst, 0)),
        Op::AtomicRmw | Op::CmpXchg => view.operands(inst).last().copied(),
        _ => None,
    };
    view.all_insts().filter_map(stored).collect()
}

/// Whether some part of a value that is written to memory `is_wanted`.
fn stores(flow: &Flow, is_wanted: impl Fn(Type) -> bool) -> bool {
    has_part(flow.view.cx, stored_values(flow).into_iter().map(|x| flow.view.ty(x)), is_wanted)
}

/// The types of what is read from memory other than slots, and may vary.
fn loaded_types(flow: &Flow) -> Vec<Type> {
    let view = flow.view;
    let may_vary = |&inst: &Value| {
        matches!(view.op(inst), Op::Load | Op::AtomicRmw | Op::CmpXchg)
            && flow.locals.slot_of(view, inst).is_none()
            && view.attachment(inst, MetadataKind::NOUNDEF).is_none()
    };
    view.all_insts().filter(may_vary).map(|inst| view.ty(inst)).collect()
}

/// At a cut, a byte is poison as a whole or not at all.
fn may_poison_bits(flow: &Flow) -> bool {
    let cx = flow.view.cx;
    let is_odd = |ty| has_odd_width(cx, ty);
    let constants = cx.globals.iter().filter(|x| cx.constant_initializer(x).is_some());
    // Intrinsics, library functions and `byval` can all copy from a constant.
    stores(flow, |ty| ty.is_vector() && is_odd(ty))
        || has_part(cx, constants.map(|x| x.value_type), is_odd)
}

/// At a cut, the lanes of a load vary apart, though one store may have made them vary together.
fn may_load_set_as_lanes(flow: &Flow) -> bool {
    let view = flow.view;
    let is_wide = |x: &Value| x.is_local() && view.cx.store_size(view.ty(*x)) != Some(1);
    loaded_types(flow).into_iter().any(|ty| ty.is_vector() || ty.is_aggregate())
        && stored_values(flow).iter().any(is_wide)
}

/// At a cut, a pointer in memory that varies has no object. `freeze` could make use of one.
fn may_freeze_stored_pointer(flow: &Flow) -> bool {
    let view = flow.view;
    let is_pointer = |ty| view.cx.scalar_type(ty).is_pointer();
    let frozen = view.all_insts().filter(|&x| view.op(x) == Op::Freeze).map(|x| view.ty(x));
    has_part(view.cx, frozen, is_pointer) && stores(flow, is_pointer)
}

/// So could `inbounds`, `llvm.ptrmask` or a callee, if each member of the set has an object.
fn may_reload_varying_pointer(flow: &Flow) -> bool {
    let view = flow.view;
    let is_pointer = |ty| view.cx.scalar_type(ty).is_pointer();
    let mut stored = stored_values(flow);
    stored.retain(|&x| has_part(view.cx, std::iter::once(view.ty(x)), is_pointer));
    has_part(view.cx, loaded_types(flow).into_iter(), is_pointer)
        && may_vary_with_object(flow, stored)
}

/// Whether one of these pointers may be computed from undef and yet have an object. One that comes
/// from outside has none if it varies.
fn may_vary_with_object(flow: &Flow, mut open: Vec<Value>) -> bool {
    let (view, mut seen) = (flow.view, FxHashSet::default());
    let is_from_outside = |call: Value| {
        let is_known = is_copy(view, call) || view.library_function(call).is_some();
        is_fresh(view, call)
            || !is_known && view.first_param_with(call, AttrKind::Returned).is_none()
    };
    while let Some(pointer) = open.pop() {
        let (base, Some(_)) = base_and_offset(view, pointer) else { return true };
        if !view.is_instruction(base) || !seen.insert(base) {
            continue;
        }
        match view.op(base) {
            Op::Phi => open.extend(view.operands(base)),
            Op::Load => {
                if let Some(slot) = flow.locals.slot_of(view, base) {
                    let stores = view.users(slot).filter(|&x| view.op(x) == Op::Store);
                    open.extend(stores.map(|x| view.operand(x, 0)));
                }
            }
            Op::Alloca | Op::Freeze => {}
            Op::Call | Op::Invoke if is_from_outside(base) => {}
            _ => return true,
        }
    }
    false
}

/// `inttoptr` needs an object to have been exposed, which the middle state has if the source's has.
fn may_lose_exposure(flows: &[Flow; 2]) -> bool {
    let has_secrets = |Flow { view, locals, .. }: &Flow| {
        let is_noalias = |x| view.argument_attrs(x).is_some_and(|x| x.has(AttrKind::NoAlias));
        locals.objects.iter().any(|object| locals.captured.contains(object))
            || view.arguments().any(is_noalias)
            || view.all_insts().any(|inst| is_fresh(*view, inst))
    };
    has_op(flows[1].view, Op::IntToPtr) && flows.iter().any(has_secrets)
}
