//! Which values of `vscale` to check, and whether those stand for all.

use rustc_hash::FxHashSet;
use theriac_base::Op;
use theriac_ir::{AttrKind, Detail, Value, View};
use theriac_semantics::{Shape, shape};

const TRIED: [u32; 5] = [1, 2, 4, 8, 16];

pub struct Scales {
    pub values: Vec<u32>,
    pub are_all: bool,
}

/// Arguments, instructions and operands, with the parts of constants.
pub fn values(view: View) -> Vec<Value> {
    let with_operands = |inst| view.function.operands(inst).iter().copied().chain([inst]);
    let mut all: Vec<Value> = view.function.all_insts().flat_map(with_operands).collect();
    all.extend(view.function.arguments());
    let (mut seen, mut next) = (FxHashSet::default(), 0);
    while let Some(&value) = all.get(next) {
        all.extend(view.cx.constant_operands(value).iter().filter(|&&part| seen.insert(part)));
        next += 1;
    }
    all
}

/// Whether `vscale` itself goes into `value`.
fn measures_scale(view: View, value: Value) -> bool {
    match view.cx.as_expr(value).map_or(view.detail(value), |expr| expr.detail) {
        Detail::Gep(ty) | Detail::Alloca { ty, .. } => view.cx.is_scalable(ty),
        _ => view.op(value) == Op::VScale,
    }
}

fn depends_on_scale(view: View) -> bool {
    values(view).into_iter().any(|x| measures_scale(view, x) || view.cx.is_scalable(view.ty(x)))
}

/// Whether each lane of a scalable vector depends only on the same lane of others, and on scalars.
/// A lane that shows a difference then does so when it is copied into every lane.
fn is_lanewise(view: View) -> bool {
    if values(view).into_iter().any(|value| measures_scale(view, value)) {
        return false;
    }
    let is_scalable = |value: &Value| view.cx.is_scalable(view.ty(*value));
    view.function.all_insts().all(|inst| {
        let (op, operands) = (view.op(inst), view.function.operands(inst));
        let is_splat =
            |inst| view.op(inst) == Op::ShuffleVector && view.cx.is_zero(view.operand(inst, 2));
        match op {
            _ if !is_scalable(&inst) && !operands.iter().any(is_scalable) => true,
            Op::InsertElement => view.cx.is_zero(operands[2]) && view.users(inst).all(is_splat),
            Op::ShuffleVector => is_splat(inst) && view.op(operands[0]) == Op::InsertElement,
            Op::Phi | Op::Ret | Op::ExtractValue | Op::GetElementPtr => true,
            _ => matches!(shape(op), Shape::Lanewise | Shape::Pair),
        }
    })
}

pub fn scales(views: [View; 2]) -> Scales {
    if !views.into_iter().any(depends_on_scale) {
        return Scales { values: vec![1], are_all: true };
    }
    let [(low, high), (target_low, target_high)] = views.map(|view| {
        let range = view.function_attrs().int(AttrKind::VScaleRange).unwrap_or(0);
        ((range >> 32) as u32, Some(range as u32).filter(|&high| high != 0).unwrap_or(u32::MAX))
    });
    let mut values: Vec<u32> =
        TRIED.into_iter().filter(|scale| (low..=high).contains(scale)).collect();
    let is_uniform = views.into_iter().all(is_lanewise);
    if is_uniform {
        values.truncate(1);
    }
    let is_covered = !values.is_empty() && (is_uniform || high <= TRIED[TRIED.len() - 1]);
    Scales { values, are_all: is_covered && target_low.max(1) <= low.max(1) && high <= target_high }
}
