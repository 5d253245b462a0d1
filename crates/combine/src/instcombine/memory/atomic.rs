//! Puts an `atomicrmw` with a special operand in canonical form.

use theriac_base::{ApInt, Float, Op};
use theriac_ir::{Access, Detail, RmwOp, Value};

use crate::instcombine::Combiner;

enum Effect {
    /// The memory keeps its value.
    Keeps,
    /// The memory gets the operand, whatever it held.
    Overwrites,
}

fn integer_effect(op: RmwOp, operand: &ApInt) -> Option<Effect> {
    let (keeps, overwrites) = match op {
        RmwOp::Add | RmwOp::Sub | RmwOp::Xor => (operand.is_zero(), false),
        RmwOp::Or => (false, operand.is_all_ones()),
        RmwOp::UMax => (operand.is_zero(), operand.is_all_ones()),
        RmwOp::And | RmwOp::UMin => (operand.is_all_ones(), operand.is_zero()),
        RmwOp::Max => (operand.is_signed_min(), operand.is_signed_max()),
        RmwOp::Min => (operand.is_signed_max(), operand.is_signed_min()),
        _ => return None,
    };
    if keeps { Some(Effect::Keeps) } else { overwrites.then_some(Effect::Overwrites) }
}

/// One that changes nothing becomes `or 0` or `fadd -0.0`, and one that always leaves its operand
/// becomes `xchg`.
pub(crate) fn canonicalize(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, ty, operand) = (c.cx, c.ty(inst), c.editor.operand(inst, 1));
    let access = c.editor.access(inst).filter(|access| !access.volatile)?;
    let (rmw, operand) = if let Some(kind) = ty.float_kind() {
        let bits = cx.float_bits(operand).filter(|_| !c.view().is_strict(Op::FAdd))?;
        let is = |value| *bits == Float::from_f64(kind, value).to_apint();
        match access.rmw {
            RmwOp::FSub if is(0.0) => {
                (RmwOp::FAdd, cx.float(ty, Float::from_f64(kind, -0.0).to_apint()))
            }
            RmwOp::FAdd | RmwOp::FSub if Float::from_apint(kind, bits).is_nan() => {
                (RmwOp::Xchg, operand)
            }
            RmwOp::FMax if is(f64::INFINITY) => (RmwOp::Xchg, operand),
            RmwOp::FMin if is(f64::NEG_INFINITY) => (RmwOp::Xchg, operand),
            _ => return None,
        }
    } else {
        match integer_effect(access.rmw, &cx.int_value(operand)?)? {
            Effect::Keeps => (RmwOp::Or, cx.zero(ty)),
            Effect::Overwrites => (RmwOp::Xchg, operand),
        }
    };
    c.editor.set_detail(inst, Detail::Access(Access { rmw, ..access }));
    c.set_operand(inst, 1, operand)
}

/// A `cmpxchg` that succeeds has read the expected integer, so a select between the two on its
/// success is the arm for failure.
pub(crate) fn select_on_success(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, [condition, if_true, if_false]) = (c.view(), c.editor.matches(inst, Op::Select)?);
    let [exchange, field] = view.matches(condition, Op::ExtractValue)?;
    let [_, expected, _] = view.matches(exchange, Op::CmpXchg)?;
    let is_read = |arm| {
        view.matches(arm, Op::ExtractValue)
            .is_some_and(|[of, at]| of == exchange && c.cx.is_zero(at))
    };
    let is_choice = [(if_true, if_false), (if_false, if_true)]
        .into_iter()
        .any(|(arm, other)| arm == expected && is_read(other));
    // An undef may be another number than the one that was compared.
    let is_exact = || if_false != expected || c.query().is_not_undef(expected);
    (is_choice && !c.cx.is_zero(field) && view.ty(inst).is_int() && is_exact()).then_some(if_false)
}
