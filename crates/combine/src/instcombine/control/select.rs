//! Uses what a select's condition says about each of its arms.

use theriac_base::Op;
use theriac_ir::{Block, Position, Value};

use crate::Expression;
use crate::instcombine::Combiner;
use crate::instsimplify::{Equality, Exactness};

const MAX_USERS: usize = 8;

/// Simplifies `select (x == y), a, b` on the assumption that `x` equals `y` in `a`.
#[doc(alias = "foldSelectValueEquivalence")]
pub(crate) fn under_equality(c: &mut Combiner, inst: Value) -> Option<Value> {
    let condition = c.editor.operand(inst, 0);
    [(true, 1), (false, 2)].into_iter().find_map(|(holds, index)| {
        let mut equalities = Equality::implied_by(&c.simplifier(), condition, holds);
        if condition.is_local() {
            equalities.push(Equality {
                from: condition,
                to: c.cx.splat(c.ty(condition), Value::bool(holds)),
            });
        }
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
    let is_one_value =
        s.query.is_not_undef(equality.to) || equality.to.is_local() && simpler.is_constant();
    if !is_progress || simpler == arm || !is_one_value {
        return None;
    }
    c.set_operand(inst, index, simpler)
}

/// `select (x == y), a, b -> b`, where `b` without its flags equals `a` wherever `x` equals `y`.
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

/// `select (x == C), (f x), b -> select (x == C), (f C), b`, where nothing else uses `f x`.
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

/// `select c, a, b -> phi a, b`, in the block where the sides of a branch on `c` join.
pub(crate) fn to_phi(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, s, condition) = (c.view(), c.simplifier(), c.editor.operand(inst, 0));
    let branch = view.users(condition).take(MAX_USERS).find(|&user| view.op(user) == Op::CondBr)?;
    let fork = view.block_of(branch)?;
    let sides = [view.operand(branch, 1).as_block()?, view.operand(branch, 2).as_block()?];
    let phi_blocks = view.operands(inst)[1..].iter().filter(|&&arm| view.op(arm) == Op::Phi);
    let mut joins =
        [inst].into_iter().chain(phi_blocks.copied()).filter_map(|value| view.block_of(value));
    let join = joins.find(|&join| c.dominators.immediate_dominator(join) == Some(fork))?;
    let (first, is_own_phi) =
        (view.first_inst(join)?, |arm| view.op(arm) == Op::Phi && view.block_of(arm) == Some(join));
    let incoming = view.predecessors(join).map(|from| {
        let leads_here = |&side: &Block| match from == fork {
            true => side == join,
            false => {
                side != join
                    && view.single_predecessor(side).is_some()
                    && c.dominators.dominates(side, from)
            }
        };
        let arm = view
            .operand(inst, 1 + sides.iter().position(leads_here).filter(|_| sides[0] != sides[1])?);
        let value = if is_own_phi(arm) { view.incoming_value(arm, from)? } else { arm };
        (c.dominators.is_reachable(from) && (is_own_phi(arm) || s.precedes_block_of(arm, first)))
            .then_some((value, from))
    });
    let (incoming, ty) = (incoming.collect::<Option<Vec<_>>>()?, view.ty(inst));
    s.precedes_block_of(condition, first).then_some(())?;
    Some(c.editor.at(Position::Start(join)).phi(ty, &incoming))
}
