//! Which values of `vscale` to check, and whether those stand for all.

use rustc_hash::FxHashSet;
use theriac_base::Op;
use theriac_ir::{AttrKind, Detail, Value, View};
use theriac_semantics::{Shape, shape};
use theriac_smt::Term;

use crate::model::{Environment, Symbol};

const TRIED: [u32; 5] = [1, 2, 4, 8, 16];
const LARGE: u32 = 256;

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

/// The least and the greatest `vscale` that a function allows for.
fn range(view: View) -> (u32, u32) {
    let range = view.function_attrs().int(AttrKind::VScaleRange).unwrap_or(0);
    let high = Some(range as u32).filter(|&high| high != 0);
    (((range >> 32) as u32).max(1), high.unwrap_or(u32::MAX))
}

/// Whether `vscale` is only a number, with more values than are tried. A proof then leaves it open.
pub fn is_symbolic(views: [View; 2]) -> bool {
    let is_plain = |view: View, value: Value| match view.op(value) {
        Op::VScale => view.ty(value).int_width().is_some_and(|width| width <= 64),
        _ => !measures_scale(view, value) && !view.cx.is_scalable(view.ty(value)),
    };
    range(views[0]).1 > TRIED[TRIED.len() - 1]
        && views.into_iter().all(|view| values(view).into_iter().all(|x| is_plain(view, x)))
}

/// Any `vscale` that the source allows for. The top bit stands for all that do not fit in 64.
pub fn any_scale(env: &Environment) -> Term {
    let (t, (low, high)) = (env.t, range(env.views[0]));
    let (scale, number) = (env.symbols.variable(Symbol::VScale, 65), |x: u32| t.int(65, x.into()));
    let is_power = t.is_zero(t.and(scale, t.sub(scale, number(1))));
    let is_valid = t.and_all([
        t.ule(number(low), scale),
        t.or(t.bool(high == u32::MAX), t.ule(scale, number(high))),
        t.or(t.bool(!env.views[0].function_has(AttrKind::VScaleRange)), is_power),
    ]);
    t.ite(is_valid, scale, number(low))
}

pub fn scales(views: [View; 2]) -> Scales {
    if !views.into_iter().any(depends_on_scale) {
        return Scales { values: vec![1], are_all: true };
    }
    let [(low, high), (target_low, target_high)] = views.map(range);
    let mut values: Vec<u32> =
        TRIED.into_iter().filter(|scale| (low..=high).contains(scale)).collect();
    let is_uniform = views.into_iter().all(is_lanewise);
    if is_uniform {
        values.truncate(1);
    }
    let is_symbolic = is_symbolic(views);
    if is_symbolic {
        // Any one proof covers them all, but a counterexample may need a large one.
        values.insert(values.len().min(1), LARGE.clamp(low, high));
    }
    let is_covered = is_uniform || high <= TRIED[TRIED.len() - 1] || is_symbolic;
    let are_all = !values.is_empty() && is_covered && target_low <= low && high <= target_high;
    Scales { values, are_all }
}
