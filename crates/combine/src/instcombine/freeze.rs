//! Moves `freeze` towards the values that may be poison.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Constant, Function, Position, Use, Value};

use super::Combiner;

/// `freeze (op x, y) -> op (freeze x), y`, where only `x` can be undef or poison.
pub(super) fn push_to_operand(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (q, view, source) = (c.query(), c.view(), c.editor.operand(inst, 0));
    if !view.has_one_use(source)
        || !view.op(source).is_pure()
        || view.op(source) == Op::Freeze
        || view.has_bundles(source)
        || q.can_create_poison(source, false)
    {
        return None;
    }
    let mut maybe_poison = view
        .operands(source)
        .iter()
        .copied()
        .filter(|&operand| !q.at(source).is_well_defined(operand));
    let operand = maybe_poison.next();
    if maybe_poison.any(|other| Some(other) != operand)
        || view.op(source) == Op::ShuffleVector && operand.is_some_and(Value::is_constant)
    {
        return None;
    }
    c.editor.drop_poison_generating(source);
    if let Some(operand) = operand {
        let frozen = c.editor.before(source).freeze(operand);
        c.editor.names().derive_name(frozen, operand, ".fr");
        let operands: SmallVec<[Value; 4]> = c
            .editor
            .operands(source)
            .iter()
            .map(|&old| if old == operand { frozen } else { old })
            .collect();
        c.editor.set_operands(source, &operands);
    }
    Some(source)
}

/// Picks a value for each undef or poison lane: the one that makes the only user simplest.
pub(super) fn constant(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, source) = (c.cx, c.view(), c.editor.operand(inst, 0));
    let ty = Some(c.ty(inst)).filter(|ty| !ty.is_target_extension())?;
    let lane_type = cx.scalar_type(ty);
    let wants_ones = |user| match view.op(user) {
        Op::Or => true,
        Op::Select => view.operand(user, 0) == inst && view.operand(user, 1).is_constant(),
        _ => false,
    };
    let filler = || {
        if view.users(inst).all(wants_ones) {
            cx.small_int(lane_type, -1)
        } else {
            cx.zero(lane_type)
        }
    };
    match cx.constant(source)? {
        // Back ends make good use of a shuffle of frozen poison.
        _ if view.users(inst).any(|user| view.op(user) == Op::ShuffleVector) => None,
        Constant::Undef | Constant::Poison => Some(cx.splat(ty, filler())),
        Constant::Aggregate(lanes)
            if ty.is_vector() && lanes.iter().all(|&lane| cx.as_expr(lane).is_none()) =>
        {
            let filler = filler();
            let lanes: Vec<_> = lanes
                .iter()
                .map(|&lane| if cx.is_undef_or_poison(lane) { filler } else { lane })
                .collect();
            Some(cx.aggregate(ty, &lanes))
        }
        _ => None,
    }
}

/// Freezes a value right where it is defined, and lets all its users see the frozen copy.
pub(super) fn share(c: &mut Combiner, inst: Value) -> Option<Value> {
    let source = Some(c.editor.operand(inst, 0)).filter(|source| source.is_local())?;
    if c.editor.has_one_use(source)
        || c.editor.op(source).is_terminator()
        || c.editor.op(source) == Op::Alloca
    {
        return None;
    }
    let first = match c.editor.block_of(source) {
        Some(block) if c.editor.op(source) == Op::Phi => c.editor.first_insertion_point(block)?,
        Some(_) => c.editor.next_inst(source)?,
        None => c.editor.insts(c.editor.entry()).find(|&first| c.editor.op(first) != Op::Alloca)?,
    };
    let dominators = c.dominators;
    let home = c.editor.block_of(first)?;
    let reaches = |function: &Function, Use { user, index }| match function.op(user) {
        Op::Phi => dominators.dominates(home, function.incoming_block(user, index)),
        _ if function.block_of(user) == Some(home) => function.comes_before(first, user),
        _ => function.block_of(user).is_some_and(|block| dominators.dominates(home, block)),
    };
    let gains = |function: &Function, found: Use| {
        found.user != inst && (found.user == first || reaches(function, found))
    };
    if !c.editor.uses(source).any(|found| gains(c.editor, found)) {
        return None;
    }
    c.editor.insert(inst, Position::Before(first));
    c.editor.replace_uses_if(source, inst, gains);
    Some(inst)
}

/// `freeze (phi undef, C) -> phi 0, C`
pub(super) fn phi_of_constants(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, phi, ty) = (c.cx, c.editor.operand(inst, 0), c.ty(inst));
    let can_freeze = |&value: &Value| {
        value.is_constant() && (cx.is_undef_or_poison(value) || c.query().is_well_defined(value))
    };
    let is_simple = c.editor.op(phi) == Op::Phi && !ty.is_target_extension();
    (is_simple && c.editor.operands(phi).iter().all(can_freeze)).then_some(())?;
    for index in 0..c.editor.operands(phi).len() {
        if cx.is_undef_or_poison(c.editor.operand(phi, index)) {
            c.editor.set_operand(phi, index, cx.zero(ty));
        }
    }
    c.editor.drop_poison_generating(phi);
    Some(phi)
}
