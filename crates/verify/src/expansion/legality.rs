//! Whether a call may be replaced by its callee's body.
//!
//! The body must be the one that runs, be called as it is declared, and mean the same in the caller's
//! frame and under the caller's attributes. That is enough for the source. The target must also keep
//! all its undefined behaviour, so each of its promises is carried over, or is proven never to be
//! broken. An attribute that is not understood leaves the call as it is.

use theriac_base::{Flags, Op};
use theriac_ir::classes::{Class, Subject};
use theriac_ir::{
    Attr, AttrKind, Attrs, CallAttrs, DominatorTree, Loop, LoopForest, TailKind, Value, View,
};

use super::alias_scopes;
use super::inline::is_about_value;
use crate::encode::has_loops;
use crate::induction::must_progress_at;
use crate::interface::{Position, positioned};
use crate::model::global_name;
use crate::pair::Role;
use crate::pointers::{may_reach_stack, stack_objects};
use crate::{Side, inference};

/// The intrinsics that mean something else in another frame.
const FRAME_INTRINSICS: [&str; 6] = [
    "addressofreturnaddress",
    "frameaddress",
    "localescape",
    "returnaddress",
    "sponentry",
    "experimental.deoptimize",
];

/// `target` is the target function, whichever side the call is on.
pub(super) fn may_expand(role: Role, view: View, call: Value, body: Side, target: View) -> bool {
    let callee = body.view();
    let Some(named) = view.called_function(call) else { return false };
    // Any copy of an `odr` function is one that the source may run, but another may be less refined.
    let is_certain = match role {
        Role::Source => !view.cx.is_interposable(named),
        Role::Target => view.cx.has_exact_definition(named),
    };
    is_certain
        && is_plain_call(view, call, callee)
        && is_movable(callee)
        && means_the_same(view, callee)
        && shares_personality(view, callee, target)
        && match role {
            Role::Source => !binds_free_loop(view, call, callee),
            Role::Target => loses_no_promise(view, call, body),
        }
}

/// Whether a loop of the callee that may run for ever would come to lie in one that may not.
fn binds_free_loop(view: View, call: Value, callee: View) -> bool {
    let ends = view.function_has(AttrKind::WillReturn)
        || callee.function_has(AttrKind::WillReturn)
        || callee.function_has(AttrKind::MustProgress);
    if ends || !has_loops(callee.function) {
        return false;
    }
    let [outer, inner] =
        [view, callee].map(|x| LoopForest::new(x.function, &DominatorTree::new(x.function)));
    let must_progress = |view: View, loops: &LoopForest, id: Loop| {
        let entries = view.function.predecessors(loops.header(id));
        entries.filter(|&x| loops.contains(id, x)).all(|x| must_progress_at(view, x))
    };
    let innermost = view.block_of(call).and_then(|block| outer.loop_of(block));
    let mut around = std::iter::successors(innermost, |&id| outer.parent(id));
    around.any(|id| must_progress(view, &outer, id))
        && (inner.is_irreducible()
            || inner.innermost_first().any(|id| !must_progress(callee, &inner, id)))
}

fn is_plain_call(view: View, call: Value, callee: View) -> bool {
    let Some(site) = view.call_site(call) else { return false };
    let lists = [view.call_attr_lists(call)[0], callee.own_attrs()];
    let [written, declared] = lists.map(|list| {
        let is_interface = |attr: &Attr| Class::of_attribute(attr) == Some(Class::Interface);
        let all = positioned(view.cx, list).filter(|x| x.0 != Position::Function);
        all.filter(|x| is_interface(x.1)).collect::<Vec<_>>()
    });
    let is_special = |(_, attr): &(Position, &Attr)| {
        use AttrKind::*;
        matches!(attr.kind(), Some(InAlloca | Preallocated | SwiftError | SwiftAsync | Nest))
    };
    let is_binding =
        |attr| matches!(Class::of_attribute(attr), Some(Class::Interface | Class::Constraint));
    let unwinds_to_landing_pad = || {
        let pad = view.operand(call, view.operands(call).len() - 2).as_block();
        pad.and_then(|pad| view.first_non_phi(pad)).is_some_and(|pad| {
            let is_other = |x| callee.op(x) == Op::LandingPad && callee.ty(x) != view.ty(pad);
            view.op(pad) == Op::LandingPad && !callee.all_insts().any(is_other)
        })
    };
    (view.op(call) == Op::Call || view.op(call) == Op::Invoke && unwinds_to_landing_pad())
        && site.calling_convention == callee.header().calling_convention
        && matches!(site.tail, TailKind::None | TailKind::Tail)
        && site.bundles.is_empty()
        && view.library_function(call).is_none()
        && written == declared
        && !written.iter().any(is_special)
        && !view.cx.attrs(lists[0].function).all().iter().any(is_binding)
}

/// Whether a body does the same in another function's frame.
fn is_movable(callee: View) -> bool {
    let is_tied = |inst: Value| {
        let name = callee.other_intrinsic_name(inst).unwrap_or_default();
        let op = callee.op(inst);
        op == Op::Alloca && callee.block_of(inst) != Some(callee.entry())
            || op.is_exception_pad() && op != Op::LandingPad
            || callee.call_site(inst).is_some_and(|site| site.tail == TailKind::MustTail)
            || op.has_callee() && callee.call_has(inst, AttrKind::ReturnsTwice)
            || FRAME_INTRINSICS.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
    };
    let header = callee.header();
    callee.cx.signature(callee.global().value_type).is_some_and(|signature| !signature.variadic)
        && (header.gc, header.prologue) == (None, None)
        && !callee.function_has(AttrKind::Naked)
        && !callee.function_has(AttrKind::PresplitCoroutine)
        && callee.blocks().all(|block| callee.block_address(block).is_none())
        && !callee.all_insts().any(is_tied)
}

/// Whether the callee's instructions mean the same under the caller's attributes.
fn means_the_same(caller: View, callee: View) -> bool {
    let [outer, inner] = [caller, callee].map(View::function_attrs);
    let is_needed = |attr: &Attr| match attr {
        Attr::Flag(AttrKind::NullPointerIsValid) => true,
        Attr::String(..) if Class::of_attribute(attr) != Some(Class::Interface) => {
            Class::of_attribute(attr) != Some(Class::Hint)
        }
        _ => attr.kind() != Some(AttrKind::Convergent) && is_class(attr, Class::Constraint),
    };
    let is_provided = |attr: &Attr| match attr {
        _ if outer.all().contains(attr) => true,
        Attr::Int(AttrKind::UWTable, _) => true,
        Attr::String(key, value) if **key == *b"min-legal-vector-width" => **value == *b"0",
        Attr::String(key, value) if **key == *b"target-features" => has_features(outer, value),
        Attr::String(..) => is_class(attr, Class::Hint) || is_class(attr, Class::Promise),
        _ => !is_class(attr, Class::Interface) && !is_class(attr, Class::Constraint),
    };
    let adds_progress = outer.has(AttrKind::MustProgress)
        && !outer.has(AttrKind::WillReturn)
        && !inner.has(AttrKind::MustProgress)
        && (has_loops(callee.function) || !callee.all_insts().all(|inst| callee.will_return(inst)));
    !adds_progress
        && outer.all().iter().filter(|attr| is_needed(attr)).all(|attr| inner.all().contains(attr))
        && inner.all().iter().all(is_provided)
}

fn is_class(attr: &Attr, class: Class) -> bool {
    Class::of_attribute(attr) == Some(class)
}

fn has_features(caller: &Attrs, wanted: &[u8]) -> bool {
    let present = caller.string("target-features").unwrap_or_default();
    let mut wanted = wanted.split(|&byte| byte == b',');
    wanted.all(|feature| present.split(|&byte| byte == b',').any(|other| other == feature))
}

/// A source without a personality takes the target's.
fn shares_personality(caller: View, callee: View, target: View) -> bool {
    let name = |view: View| Some(global_name(view.cx, view.header().personality?.as_global()?));
    let own = if caller.header().personality.is_some() { name(caller) } else { name(target) };
    !has_landing_pad(callee) || own.is_some() && own == name(callee)
}

fn has_landing_pad(view: View) -> bool {
    view.all_insts().any(|inst| view.op(inst) == Op::LandingPad)
}

/// Whether each promise of the call and of its callee is kept in the expansion, or always holds.
fn loses_no_promise(view: View, call: Value, body: Side) -> bool {
    let (caller, callee) = (view.function_attrs(), body.view());
    let must_progress =
        caller.has(AttrKind::MustProgress) && callee.function_has(AttrKind::MustProgress);
    let progress = Vec::from_iter(must_progress.then_some(Attr::Flag(AttrKind::MustProgress)));
    let given = CallAttrs { function: view.cx.attr_set(progress), ..CallAttrs::default() };
    let is_kept = |(position, attr): (Position, &Attr)| match (position, attr.kind()) {
        _ if is_class(attr, Class::Hint) => true,
        (Position::Function, None) => true,
        (Position::Function, Some(AttrKind::MustProgress)) if must_progress => true,
        (Position::Function, Some(AttrKind::NoUnwind)) if !has_landing_pad(callee) => true,
        (Position::Function, _) if !is_class(attr, Class::Modelled) => {
            !is_class(attr, Class::Promise) || caller.all().contains(attr)
        }
        (_, Some(AttrKind::ByVal | AttrKind::ZExt | AttrKind::SExt | AttrKind::InReg)) => true,
        (Position::Parameter(_), Some(AttrKind::NoAlias)) => {
            alias_scopes::are_exact(view, call, callee)
        }
        _ => is_about_value(attr) || inference::holds(body, position, attr, &given),
    };
    let is_new_promise = |attr: &Attr| {
        attr.kind().is_none() && is_class(attr, Class::Promise) && !caller.all().contains(attr)
    };
    let lists = [view.call_attr_lists(call)[0], callee.own_attrs()];
    let attributes = || lists.into_iter().flat_map(|list| positioned(view.cx, list));
    let is_hint = |attached: &theriac_ir::Attachment| {
        Class::of(Subject::Metadata, view.cx.metadata.kind_name(attached.kind)) == Some(Class::Hint)
    };
    let tail_calls = |view: View, calls: Vec<Value>| -> Vec<Value> {
        let is_tail = |&x: &Value| view.call_site(x).is_some_and(|x| x.tail == TailKind::Tail);
        calls.into_iter().filter(is_tail).collect()
    };
    // An exception would leave the callee's objects alive, and its calls could lose their flags.
    let may_unwind = has_landing_pad(callee) || callee.all_insts().any(|x| callee.may_throw(x));
    let has_own_state = stack_objects(callee).next().is_some()
        || callee.all_insts().any(|x| callee.may_throw(x) && callee.flags(x) != Flags::NONE);
    attributes().all(is_kept)
        && !attributes().any(|(_, attr)| is_new_promise(attr))
        && view.flags(call) == Flags::NONE
        && view.function.attachments(call).iter().all(is_hint)
        && !(view.op(call) == Op::Invoke && may_unwind && has_own_state)
        && !may_reach_stack(view, &tail_calls(view, vec![call]))
        && !may_reach_stack(callee, &tail_calls(callee, callee.all_insts().collect()))
}
