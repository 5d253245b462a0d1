//! Puts a constant in the place of a parameter that is never passed anything else.
//!
//! All calls of the function are in sight, and each passes the constant, or passes the parameter
//! back to its own function. By induction on the depth of the calls, the parameter is that constant,
//! or is poison by some attribute. So the rewritten source refines the source.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use theriac_ir::{AttrKind, Module, Value, View};

use super::{CallGraph, Usage, edit};

/// Replaces the parameters that the target no longer uses. Returns the functions that had one.
pub(super) fn propagate_constants(
    source: &mut Cow<Module>,
    target: &Module,
    usage: &Usage,
    graph: &CallGraph,
) -> FxHashSet<usize> {
    let mut specialized = FxHashSet::default();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (node, function) in graph.nodes.iter().enumerate().filter(|entry| entry.1.is_hidden) {
            let [Some(id), Some(other)] = function.ids else { continue };
            let Some((before, after)) = source.body(id).zip(target.body(other)) else { continue };
            if !usage.is_only_called(id) || before.arguments().len() != after.arguments().len() {
                continue;
            }
            let view = View::new(&source.context, before);
            let dropped =
                before.arguments().filter(|&x| !before.is_unused(x) && after.is_unused(x));
            let constants: Vec<(Value, Value)> =
                dropped.filter_map(|x| Some((x, only_value(source, usage, view, x)?))).collect();
            for (parameter, constant) in constants {
                edit(source.to_mut(), id).replace_all_uses(parameter, constant);
                specialized.insert(node);
                has_changed = true;
            }
        }
    }
    specialized
}

/// Returns the one constant that every call passes, if it is the same value at each use.
fn only_value(module: &Module, usage: &Usage, view: View, parameter: Value) -> Option<Value> {
    use AttrKind::{ByVal, InAlloca, Preallocated, SwiftError};
    let attrs = view.argument_attrs(parameter)?;
    let is_copied = [ByVal, InAlloca, Preallocated, SwiftError].iter().any(|&kind| attrs.has(kind));
    let mut passed = Vec::new();
    for &(caller, found) in usage.uses(view.id()) {
        let value = module.body(caller)?.operand(found.inst, parameter.index());
        passed.extend(((caller, value) != (view.id(), parameter)).then_some(value));
    }
    let (cx, first) = (view.cx, *passed.first()?);
    // A global is left out: an access through it would no longer count as one through an argument.
    let is_plain =
        cx.int_value(first).is_some() || cx.float_bits(first).is_some() || cx.is_zero(first);
    (is_plain && !is_copied && passed.iter().all(|&value| value == first)).then_some(first)
}
