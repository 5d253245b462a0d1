//! The constraints that speak of a function's text rather than of its executions.

use theriac_base::Op;
use theriac_ir::classes::Class;
use theriac_ir::{AttrKind, MetadataKind, Type, Value, View};

use super::{Feature, Item, Numbering, attachment};
use crate::model::global_name;
use crate::pair::Role;
use crate::same::Comparer;

pub fn difference(numbering: &Numbering, views: [View; 2]) -> Option<String> {
    let [source, target] = Role::BOTH.map(|x| fixed_metadata(numbering, x, views[x as usize]));
    let [before, after] = Role::BOTH.map(|role| {
        let personality = views[role as usize].header().personality;
        personality.map(|personality| numbering.number(role, Item::Constant(personality)))
    });
    let has_pads = views.map(|view| view.all_insts().any(|x| view.op(x).is_exception_pad()));
    // Pads without a personality came from a callee that has the target's.
    let is_inherited = has_pads[0] && before.is_none();
    let grows = |count: fn(View) -> usize| count(views[1]) > count(views[0]);
    let is_same = || Comparer::by_name(views.map(|view| view.cx)).same_functions(views);
    let change = match () {
        _ if has_pads[1] && before != after && !is_inherited => "changes its personality",
        _ if is_duplicated(views) => "duplicates a `noduplicate` call",
        _ if grows(parallel_loops) => "adds `llvm.loop.parallel_accesses`",
        // No encoding has the promise, and any change may bring a dependence into such a loop.
        _ if parallel_loops(views[1]) > 0 && !is_same() => {
            "changes a function that keeps `llvm.loop.parallel_accesses`"
        }
        _ if views[0].function_has(AttrKind::NoImplicitFloat) && adds_floats(views) => {
            "adds floating-point or vector code under `noimplicitfloat`"
        }
        _ => return super::difference(&source, &target),
    };
    Some(format!("the target {change}"))
}

/// The metadata that must stay on its instruction, each with its rank among its like.
fn fixed_metadata(numbering: &Numbering, role: Role, view: View) -> Vec<Feature> {
    let attached = view.function.all_insts().flat_map(|inst| view.function.attachments(inst));
    let all = attached.filter_map(|attached| attachment(numbering, role, attached));
    let fixed = all.filter(|feature| feature.class != Some(Class::Promise));
    let ranked =
        |(rank, x): (usize, Feature)| Feature { value: format!("{rank} {}", x.value), ..x };
    fixed.enumerate().map(ranked).collect()
}

fn is_duplicated(views: [View; 2]) -> bool {
    let [source, target] = views.map(|view| {
        let calls = view.function.all_insts().filter(|&x| view.call_has(x, AttrKind::NoDuplicate));
        let name = |call| Some(global_name(view.cx, view.callee(call)?.as_global()?));
        calls.map(name).collect::<Vec<_>>()
    });
    let count = |all: &[_], callee| all.iter().filter(|&other| other == callee).count();
    target.iter().any(|callee| count(&target, callee) > count(&source, callee).max(1))
}

pub fn parallel_loops(view: View) -> usize {
    let metadata = &view.cx.metadata;
    let loops =
        view.all_insts().filter_map(|x| metadata.tuple(view.attachment(x, MetadataKind::LOOP)?));
    let names = loops.flatten().filter_map(|&x| metadata.string(metadata.tuple_operand(x?, 0)?));
    names.filter(|name| *name == b"llvm.loop.parallel_accesses").count()
}

/// Whether the target computes with floats or vectors more often than the source does, or has such
/// values where the source has none.
fn adds_floats(views: [View; 2]) -> bool {
    let kinds: [fn(View, Type) -> bool; 2] =
        [|view, ty| view.cx.scalar_type(ty).is_float(), |_, ty| ty.is_vector()];
    kinds.into_iter().any(|is_kind| {
        let [source, target] = views.map(|view| {
            let involves = |&inst: &Value| {
                let values = view.function.operands(inst).iter().chain([&inst]);
                values.into_iter().any(|&value| is_kind(view, view.ty(value)))
            };
            let computes = |&inst: &Value| {
                view.op(inst).is_pure() && !matches!(view.op(inst), Op::BitCast | Op::Select)
            };
            let all: Vec<Value> = view.function.all_insts().filter(involves).collect();
            (!all.is_empty(), all.into_iter().filter(computes).count())
        });
        target.0 && !source.0 || target.1 > source.1
    })
}
