//! `always-inline`: inlines the calls that are marked `alwaysinline`, or whose callee is, and then
//! deletes the marked functions that nothing needs any more.
//!
//! Callees are done before their callers, so each body is copied in its final form. A call on a
//! cycle of marked calls stays.

use super::global_dce::remove_unused;
use crate::PassContext;
use crate::manager::bottom_up::{FinishedBodies, for_each_wave, set_header};
use crate::utils::inline::{Folded, Inliner, is_mandatory};
use rayon::prelude::*;
use theriac_analysis::CallGraph;
use theriac_ir::{
    AttrKind, Context, Editor, Function, FunctionHeader, Global, Module, Value, View,
};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    let graph = CallGraph::new(module, is_mandatory);
    let Module { context: cx, functions } = module;
    *functions = for_each_wave(&graph, std::mem::take(functions), |wave, finished| {
        let changed: Vec<_> = (wave.functions.par_iter_mut())
            .filter_map(|caller| Some((caller.id(), inline_calls(cx, caller, finished)?)))
            .collect();
        for (caller, (header, count)) in changed {
            set_header(cx, caller, header);
            context.count("calls inlined", count);
        }
    });
    let removed = remove_unused(module, is_only_for_inlining);
    context.count("functions removed", removed);
}

fn is_only_for_inlining(cx: &Context, global: &Global) -> bool {
    let is_marked = |header: &FunctionHeader| {
        cx.attrs(cx.call_attrs(header.attributes).function).has(AttrKind::AlwaysInline)
    };
    global.linkage.is_discardable_if_unused() && global.as_function().is_some_and(is_marked)
}

/// Returns the caller's new header and the number of calls inlined, unless that is zero.
fn inline_calls(
    cx: &Context,
    caller: &mut Function,
    finished: &FinishedBodies,
) -> Option<(FunctionHeader, usize)> {
    let view = View::new(cx, caller);
    let with_callee = |call| {
        let callee = finished.get(view.callee(call)?.as_global()?)?;
        is_mandatory(view, call).then_some((call, View::new(cx, callee)))
    };
    let calls: Vec<(Value, View)> = view.all_insts().filter_map(with_callee).collect();
    if calls.is_empty() {
        return None;
    }
    let (mut inliner, mut count) = (Inliner::new(view), 0);
    let mut editor = Editor::new(cx, caller);
    // Inlining splits the call's block. From the last call up, no instruction moves twice.
    for (call, callee) in calls.into_iter().rev() {
        count += usize::from(
            inliner.inline(&mut editor, call, callee.into(), &Folded::default()).is_some(),
        );
    }
    let header = inliner.finish(&mut editor);
    caller.make_names_unique();
    (count > 0).then_some((header, count))
}
