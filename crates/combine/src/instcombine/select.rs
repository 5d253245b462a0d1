//! Uses the equality that a select's condition gives to one of its arms.

use theriac_base::Op;
use theriac_ir::Value;

use super::Combiner;
use crate::Expression;
use crate::simplify::{Equality, Exactness};

pub(super) fn under_equality(c: &mut Combiner, inst: Value) -> Option<Value> {
    let condition = c.editor.operand(inst, 0);
    [(true, 1), (false, 2)].into_iter().find_map(|(holds, index)| {
        let equalities = Equality::implied_by(&c.simplifier(), condition, holds);
        let mut each = |step: fn(&mut Combiner, Value, usize, Equality) -> Option<Value>| {
            equalities.iter().find_map(|&equality| step(c, inst, index, equality))
        };
        each(simplify_arm).or_else(|| each(take_other_arm)).or_else(|| each(substitute_constant))
    })
}

fn simplify_arm(c: &mut Combiner, inst: Value, index: usize, equality: Equality) -> Option<Value> {
    let (s, arm) = (c.simplifier(), c.editor.operand(inst, index));
    let simpler = equality.substitute(&s, arm, &mut Exactness::Refines)?;
    // Exchanging one variable for the other could go on for ever.
    let is_progress = simpler.is_constant()
        || arm != equality.from && (equality.to.is_constant() || simpler == equality.to);
    // The comparison and the arm could see two values of an undef.
    if !is_progress || simpler == arm || !s.query.is_not_undef(equality.to) {
        return None;
    }
    c.set_operand(inst, index, simpler)
}

/// The other arm gives the same value here, once its flags no longer make it poison.
fn take_other_arm(
    c: &mut Combiner,
    inst: Value,
    index: usize,
    equality: Equality,
) -> Option<Value> {
    let (arm, other) = (c.editor.operand(inst, index), c.editor.operand(inst, 3 - index));
    let mut weakened = Vec::new();
    let exact = equality.substitute(
        &c.simplifier(),
        other,
        &mut Exactness::ExactIfWeakened(&mut weakened),
    )?;
    if exact != arm {
        return None;
    }
    weakened.into_iter().for_each(|inst| c.editor.drop_poison_generating(inst));
    Some(other)
}

/// Writes the constant into an arm that nothing else uses.
fn substitute_constant(
    c: &mut Combiner,
    inst: Value,
    index: usize,
    equality: Equality,
) -> Option<Value> {
    c.cx.splat_int(equality.to)?;
    let view = c.view();
    let is_private = |value: Value| {
        view.has_one_use(value)
            && view.op(value).is_pure()
            && !view.op(value).is_division()
            && view.op(value) != Op::Freeze
            && !view.op(value).is_intrinsic()
            && (!view.ty(equality.from).is_vector() || Expression::of(view, value).is_lane_wise())
    };
    let arm = Some(view.operand(inst, index)).filter(|&arm| is_private(arm))?;
    let mut users = [arm]
        .into_iter()
        .chain(view.operands(arm).iter().copied().filter(|&operand| is_private(operand)));
    let (user, position) = users.find_map(|user| {
        Some((user, view.operands(user).iter().position(|&operand| operand == equality.from)?))
    })?;
    c.editor.set_operand(user, position, equality.to);
    Some(inst)
}
