//! Which calls can be inlined. Whatever the inliner does not understand is left alone.

use super::{Callee, Inliner, attributes, exceptions, tail_kind};
use theriac_base::Op;
use theriac_ir::{AttrKind, TailKind, Type, Value, View};

/// The starts of the names of the intrinsics that belong to the frame of the function they are in.
const FRAME_INTRINSICS: [&str; 8] = [
    "va_start",
    "localescape",
    "icall.branch.funnel",
    "experimental.deoptimize",
    "experimental.guard",
    "experimental.convergence.",
    "call.preallocated.",
    "coro.",
];

/// Whether a call or its callee is `alwaysinline`, and the call does not say otherwise.
pub(crate) fn is_mandatory(view: View, call: Value) -> bool {
    let is_forbidden = || {
        let [on_call, _] = view.call_attr_lists(call);
        view.cx.attrs(on_call.function).has(AttrKind::NoInline)
    };
    view.call_has(call, AttrKind::AlwaysInline) && !is_forbidden()
}

/// Whether the attributes let a pass inline a call that is not [mandatory](is_mandatory).
pub(crate) fn may_inline_by_choice(caller: View, call: Value, callee: View) -> bool {
    !caller.call_has(call, AttrKind::NoInline)
        && !caller.call_has(call, AttrKind::ReturnsTwice)
        && !caller.function_has(AttrKind::OptNone)
        && !caller.function_has(AttrKind::Naked)
        && attributes::are_alike(caller, callee)
}

impl Inliner {
    #[doc(alias = "isInlineViable")]
    pub(super) fn can_inline(&self, caller: View, call: Value, callee: Callee) -> bool {
        let body = callee.view;
        is_understood_call(caller, call, body)
            && is_copyable_definition(body)
            && body.all_insts().all(|inst| can_move_to_caller(caller, call, body, inst))
            && can_split_at(caller, call, body)
            && attributes::are_compatible(caller, body)
            && self.can_join_exception_handling(caller, call, callee)
    }

    fn can_join_exception_handling(&self, caller: View, call: Value, callee: Callee) -> bool {
        if !exceptions::handles_exceptions(callee) {
            return true;
        }
        let fits_call = match exceptions::exception_type(callee.view) {
            Some(ty) => {
                self.exception_type.is_none_or(|own| own == ty)
                    && exceptions::unwind_pad(caller, call)
                        .is_none_or(|pad| caller.op(pad) == Op::LandingPad)
            }
            // The callee's funclets would have to be nested in the caller's.
            None => caller.op(call) == Op::Call,
        };
        fits_call
            && !caller.has_bundles(call)
            && self.header.personality.is_none_or(|own| Some(own) == callee.personality)
    }
}

fn is_understood_call(caller: View, call: Value, callee: View) -> bool {
    let Some(site) = caller.call_site(call) else { return false };
    let (cx, arguments) = (caller.cx, caller.call_arguments(call));
    let is_must_tail = site.tail == TailKind::MustTail;
    let is_understood_argument = |index: usize| {
        let [on_call, on_callee] =
            caller.call_attr_lists(call).map(|list| cx.attrs(list.param(index)));
        let can_be_copied = |ty| {
            !is_must_tail
                && cx.alloc_size(ty).is_some()
                && caller.ty(arguments[index]) == Type::pointer(cx.layout().alloca_address_space)
        };
        let byval = on_callee.ty(AttrKind::ByVal);
        on_call.ty(AttrKind::ByVal).is_none_or(|ty| Some(ty) == byval)
            && byval.is_none_or(can_be_copied)
            && !on_callee.has(AttrKind::InAlloca)
            && !on_callee.has(AttrKind::Preallocated)
    };
    let returns_result = || {
        let next = caller.next_inst(call).filter(|&next| caller.op(next) == Op::Ret);
        next.is_some_and(|ret| caller.operands(ret).iter().all(|&result| result == call))
    };
    matches!(caller.op(call), Op::Call | Op::Invoke)
        && site.function_type == callee.global().value_type
        && site.calling_convention == callee.header().calling_convention
        && caller.bundles(call).all(|(tag, _)| tag == b"funclet")
        && (0..callee.arguments().len()).all(is_understood_argument)
        && (!is_must_tail || returns_result())
}

fn is_copyable_definition(callee: View) -> bool {
    !callee.cx.is_interposable(callee.global())
        && callee.header().prologue.is_none()
        && !callee.function_has(AttrKind::Naked)
        && !callee.function_has(AttrKind::PresplitCoroutine)
        && callee.blocks().all(|block| callee.block_address(block).is_none())
}

fn can_move_to_caller(caller: View, call: Value, callee: View, inst: Value) -> bool {
    let op = callee.op(inst);
    if !op.has_callee() {
        return op != Op::IndirectBr && caller.is_strict(op) == callee.is_strict(op);
    }
    let intrinsic = callee.other_intrinsic_name(inst);
    let is_bound_to_frame =
        |name: &[u8]| FRAME_INTRINSICS.iter().any(|start| name.starts_with(start.as_bytes()));
    let forwards_varargs = tail_kind(callee, inst) == TailKind::MustTail
        && callee.cx.signature(callee.global().value_type).is_some_and(|ty| ty.variadic);
    // Few intrinsics can be invoked, and a `callbr` cannot stand in a funclet.
    let cannot_unwind_there =
        caller.op(call) == Op::Invoke && intrinsic.is_some() && callee.may_throw(inst)
            || op == Op::CallBr && caller.has_bundles(call);
    // The caller may control its convergent calls with tokens, which this one would lack.
    let is_hidden_convergent =
        callee.call_has(inst, AttrKind::Convergent) && !caller.call_has(call, AttrKind::Convergent);
    !(intrinsic.is_some_and(is_bound_to_frame)
        || forwards_varargs
        || cannot_unwind_there
        || is_hidden_convergent
        || callee.callee(inst) == Some(callee.id().into())
        || callee.call_has(inst, AttrKind::ReturnsTwice)
        || callee.call_has(inst, AttrKind::NoDuplicate)
        // Every call in a `strictfp` function must be `strictfp` too.
        || caller.function_has(AttrKind::StrictFP) != callee.function_has(AttrKind::StrictFP))
}

/// Whether the instructions after the call, and after its landing pad, may move to other blocks.
fn can_split_at(caller: View, call: Value, callee: View) -> bool {
    let is_one_block = callee.op(callee.terminator(callee.entry())) == Op::Ret;
    let must_stay_in_entry = |inst| caller.other_intrinsic_name(inst) == Some(b"localescape");
    let can_split_after = |inst: Value| {
        caller.block_of(inst).is_some_and(|block| caller.may_restructure(block))
            && (caller.cx.global_named(b"llvm.localescape").is_none()
                || !caller.insts_after(inst).any(must_stay_in_entry))
    };
    is_one_block && caller.op(call) == Op::Call
        || can_split_after(call) && exceptions::unwind_pad(caller, call).is_none_or(can_split_after)
}
