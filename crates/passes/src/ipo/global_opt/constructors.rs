//! Takes the functions that do nothing off the list of those that run before `main`.

use theriac_base::Op;
use theriac_ir::{AttrKind, Constant, GlobalKind, Module, Value, View};

/// Returns the number of entries that were removed from `llvm.global_ctors`.
pub(super) fn remove_empty(module: &mut Module) -> usize {
    let cx = &module.context;
    let Some(id) = cx.global_named(b"llvm.global_ctors") else { return 0 };
    let list = cx.global(id).as_variable().and_then(|variable| variable.initializer);
    let Some(Constant::Aggregate(entries)) = list.and_then(|list| cx.constant(list)) else {
        return 0;
    };
    let kept: Vec<Value> =
        entries.iter().copied().filter(|&entry| !is_empty(module, entry)).collect();
    let removed = entries.len() - kept.len();
    let ty = cx.array_type(cx.constant_type(entries[0]), kept.len() as u64);
    let list = cx.aggregate(ty, &kept);
    let global = module.context.global_mut(id);
    if let GlobalKind::Variable(variable) = &mut global.kind {
        (global.value_type, variable.initializer) = (ty, Some(list));
    }
    removed
}

fn is_empty(module: &Module, entry: Value) -> bool {
    let cx = &module.context;
    let body = cx.element(entry, 1).and_then(|function| module.body(function.as_global()?));
    body.map(|body| View::new(cx, body)).is_some_and(|view| {
        !cx.is_interposable(view.global())
            && !view.function_has(AttrKind::Naked)
            && view.header().prologue.is_none()
            && view.first_inst(view.entry()).is_some_and(|first| view.op(first) == Op::Ret)
    })
}
