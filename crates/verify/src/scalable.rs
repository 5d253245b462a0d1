//! Which values of `vscale` to check, and whether those stand for all.

use theriac_base::Op;
use theriac_ir::{AttrKind, Detail, Value, View};
use theriac_semantics::{Shape, shape};

const TRIED: [u32; 5] = [1, 2, 4, 8, 16];

pub struct Scales {
    pub values: Vec<u32>,
    pub are_all: bool,
}

fn values(view: View<'_>) -> impl Iterator<Item = Value> {
    let with_operands = move |inst| view.function.operands(inst).iter().copied().chain([inst]);
    view.function.arguments().chain(view.function.all_insts().flat_map(with_operands))
}

fn depends_on_scale(view: View) -> bool {
    values(view).any(|value| {
        let sized = match view.detail(value) {
            Detail::Gep(ty) | Detail::Alloca { ty, .. } => ty,
            _ => view.ty(value),
        };
        view.op(value) == Op::VScale
            || view.cx.is_scalable(sized)
            || view.ty(value).is_scalable_vector()
    })
}

/// Whether each lane of a scalable vector depends only on the same lane of others, and on scalars.
/// A lane that shows a difference then does so when it is copied into every lane.
fn is_lanewise(view: View) -> bool {
    let is_scalable = |value: &Value| view.cx.is_scalable(view.ty(*value));
    view.function.all_insts().all(|inst| {
        let (op, operands) = (view.op(inst), view.function.operands(inst));
        let is_splat =
            |inst| view.op(inst) == Op::ShuffleVector && view.cx.is_zero(view.operand(inst, 2));
        match (op, view.detail(inst)) {
            (Op::VScale, _) => false,
            (_, Detail::Gep(ty) | Detail::Alloca { ty, .. }) => !view.cx.is_scalable(ty),
            _ if !is_scalable(&inst) && !operands.iter().any(is_scalable) => true,
            (Op::InsertElement, _) => {
                view.cx.is_zero(operands[2]) && view.users(inst).all(is_splat)
            }
            (Op::ShuffleVector, _) => is_splat(inst) && view.op(operands[0]) == Op::InsertElement,
            (Op::Phi | Op::Ret | Op::ExtractValue, _) => true,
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
