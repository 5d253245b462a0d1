//! Pairs that can come to a cut in a state that the solver's middle state does not cover.

use theriac_base::Op;
use theriac_ir::{AttrKind, Type, Value, View};

use super::flow::Flow;
use super::pair::is_fresh;
use crate::model::has_part;

/// Whether a segment counts as proven only if both functions do the same in it.
pub fn needs_lockstep(flows: &[Flow; 2]) -> bool {
    let source = &flows[0];
    may_poison_bits(source) || may_freeze_stored_pointer(source) || may_lose_exposure(flows)
}

fn has_op(view: View, op: Op) -> bool {
    view.all_insts().any(|inst| view.op(inst) == op)
}

/// Whether some part of a value that is written to memory `is_wanted`.
fn stores(flow: &Flow, is_wanted: impl Fn(Type) -> bool) -> bool {
    let view = flow.view;
    let stored = |inst: Value| match view.op(inst) {
        Op::Store if flow.locals.slot_of(view, inst).is_none() => Some(view.operand(inst, 0)),
        Op::AtomicRmw | Op::CmpXchg => view.operands(inst).last().copied(),
        _ => None,
    };
    has_part(view.cx, view.all_insts().filter_map(stored).map(|x| view.ty(x)), is_wanted)
}

/// At a cut, a byte is poison as a whole or not at all.
fn may_poison_bits(flow: &Flow) -> bool {
    let (view, cx) = (flow.view, flow.view.cx);
    let is_odd = |ty| cx.scalar_type(ty).int_width().is_some_and(|bits| !bits.is_multiple_of(8));
    let constants = cx.globals.iter().filter(|x| cx.constant_initializer(x).is_some());
    let copies = has_op(view, Op::Memcpy) || has_op(view, Op::Memmove);
    stores(flow, |ty| ty.is_vector() && is_odd(ty))
        || copies && has_part(cx, constants.map(|x| x.value_type), is_odd)
}

/// At a cut, a pointer in memory that varies has no object. Only `freeze` could make use of one.
fn may_freeze_stored_pointer(flow: &Flow) -> bool {
    let view = flow.view;
    let is_pointer = |ty| view.cx.scalar_type(ty).is_pointer();
    let frozen = view.all_insts().filter(|&x| view.op(x) == Op::Freeze).map(|x| view.ty(x));
    has_part(view.cx, frozen, is_pointer) && stores(flow, is_pointer)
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
