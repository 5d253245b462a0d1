//! Puts the operands of commutative and associative operations in canonical order.

use theriac_base::{Flags, Op};
use theriac_ir::{Constant, Detail, Value, View};

use super::Combiner;
use super::integer::invert::not_operand;

/// The operand of higher rank goes on the left, as in LLVM.
#[doc(alias = "getComplexity")]
#[inline(always)]
fn rank(view: View, value: Value) -> u8 {
    match view.op(value) {
        Op::NotLocal => u8::from(!view.cx.is_undef_or_poison(value)),
        Op::FNeg => 2,
        Op::Sub
            if view
                .cx
                .splat_value_allowing_poison(view.operand(value, 0))
                .is_some_and(|lane| view.cx.is_zero(lane)) =>
        {
            2
        }
        Op::Xor if not_operand(view, value).is_some() => 2,
        op if op.is_cast() => 2,
        _ => 3,
    }
}

pub(super) fn order_operands(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, &[left, right, ..]) = (c.view(), c.editor.operands(inst)) else { return None };
    let is_backwards = match view.op(inst).is_intrinsic() {
        true => left.is_constant() && !right.is_constant(),
        false => rank(view, left) < rank(view, right),
    };
    if !is_backwards {
        return None;
    }
    c.editor.swap_operands(inst, 0, 1);
    match c.editor.detail(inst) {
        Detail::IntCompare(predicate) => {
            c.editor.set_detail(inst, Detail::IntCompare(predicate.swapped()))
        }
        Detail::FloatCompare(predicate) => {
            c.editor.set_detail(inst, Detail::FloatCompare(predicate.swapped()))
        }
        _ => c.editor.edit_call_attrs(inst, |attrs| {
            let (first, second) = (attrs.param(0), attrs.param(1));
            attrs.set_param(0, second);
            attrs.set_param(1, first);
        }),
    }
    Some(inst)
}

/// `(a op b) op c -> a op (b op c)`, where `b op c` simplifies.
pub(super) fn reassociate(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (s, op) = (c.simplifier(), c.editor.op(inst));
    let [left, right] = s.view.matches(inst, op)?;
    let operands = [(left, right), (right, left)].into_iter().find_map(|(inner, outer)| {
        let [a, b] = s.view.matches(inner, op)?;
        let merged = |part| s.deeper()?.binary(op, part, outer);
        let keep_first = merged(b).map(|merged| [a, merged]);
        keep_first.or_else(|| {
            merged(a).map(|merged| if inner == left { [b, merged] } else { [merged, b] })
        })
    })?;
    c.editor.set_operands(inst, &operands);
    c.editor.set_flags(inst, Flags::NONE);
    Some(inst)
}

/// A zero in one lane of the divisor makes the whole instruction undefined. A hypothetical
/// instruction never runs, so instsimplify must not do this.
pub(super) fn undefined_divisor_lane(c: &mut Combiner, inst: Value) -> Option<Value> {
    let Constant::Aggregate(lanes) = c.cx.constant(c.editor.operand(inst, 1))? else { return None };
    let traps = lanes.iter().any(|&lane| c.cx.is_zero(lane) || c.cx.is_undef_or_poison(lane));
    traps.then(|| c.cx.poison(c.ty(inst)))
}

/// `(phi a, b) op (phi b, a) -> a op b`, for a commutative `op`.
pub(super) fn commute_over_phis(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, &[left, right, ..]) = (c.view(), c.editor.operands(inst)) else { return None };
    if view.op(left) != Op::Phi
        || view.op(right) != Op::Phi
        || view.block_of(left) != view.block_of(right)
    {
        return None;
    }
    let pairs = || {
        view.function
            .incoming(left)
            .map(|(value, from)| Some((value, view.incoming_value(right, from)?)))
    };
    let (a, b) = pairs().next()??;
    let is_earlier = |value| c.simplifier().precedes_block_of(value, left);
    if !pairs().all(|pair| pair == Some((a, b)) || pair == Some((b, a)))
        || !is_earlier(a)
        || !is_earlier(b)
    {
        return None;
    }
    let (op, ty, flags) = (view.op(inst), view.ty(inst), view.flags(inst));
    let operands = [&[a, b], &view.call_arguments(inst)[2..]].concat();
    Some(c.op(op, ty, flags, &operands))
}
