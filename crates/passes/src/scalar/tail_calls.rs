//! `tailcallelim`: marks as `tail` the calls that cannot reach the caller's frame, which lets the
//! code generator jump to them, and turns a function's tail calls to itself into a loop.

mod frame;
mod recursion;
mod sites;

use crate::PassContext;
use frame::Frame;
use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{AttrKind, CallSite, CallSiteId, Detail, Editor, TailKind, Value, View};

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let view = editor.view();
    let locals = || (0..view.value_count()).map(Value::local);
    let mut calls: Vec<Value> = locals().filter(|&inst| is_plain_call(view, inst)).collect();
    // `setjmp` comes back to a frame, which must then still be there.
    let returns_twice =
        |inst| view.op(inst).has_callee() && view.call_has(inst, AttrKind::ReturnsTwice);
    if calls.is_empty()
        || view.function_attrs().string("disable-tail-calls") == Some(b"true")
        || locals().any(returns_twice)
    {
        return;
    }
    let is_recursive = calls.iter().any(|&call| view.callee(call) == Some(view.id().into()));
    calls.retain(|&call| tail_kind(view, call) == TailKind::None);
    if !calls.is_empty() {
        let frame = Frame::new(view);
        calls.retain(|&call| frame.is_out_of_reach(view, call));
        context.count("calls marked", calls.len());
        mark(editor, &calls);
    }
    if is_recursive {
        context.count("recursive calls eliminated", recursion::eliminate(editor));
    }
}

/// Matches what may become a call in machine code, with no bundle that needs the caller's frame.
fn is_plain_call(view: View, inst: Value) -> bool {
    let is_harmless = |(tag, _): (&[u8], _)| matches!(tag, b"ptrauth" | b"kcfi");
    matches!(view.op(inst), Op::Call | Op::Memcpy | Op::Memmove | Op::Memset)
        && view.is_instruction(inst)
        && (!view.has_bundles(inst) || view.bundles(inst).all(is_harmless))
        && !view.other_intrinsic_name(inst).is_some_and(|name| name.starts_with(b"stackrestore"))
}

fn tail_kind(view: View, call: Value) -> TailKind {
    view.call_site(call).map_or(TailKind::None, |site| site.tail)
}

fn mark(editor: &mut Editor, calls: &[Value]) {
    let (cx, mut marked) = (editor.cx, FxHashMap::<CallSiteId, CallSiteId>::default());
    for &call in calls {
        let Detail::Call(site) = editor.detail(call) else { continue };
        let site = *marked.entry(site).or_insert_with(|| {
            cx.intern_call_site(CallSite { tail: TailKind::Tail, ..cx.call_site(site).clone() })
        });
        editor.canonicalize(call, |editor| editor.set_detail(call, Detail::Call(site)));
    }
}
