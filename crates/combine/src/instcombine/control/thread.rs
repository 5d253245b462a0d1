//! Moves an operation into the arms of a select or the edges of a phi, where it then simplifies.

use smallvec::SmallVec;
use theriac_base::{ApInt, IntPredicate, Op};
use theriac_ir::{Block, Position, Type, Value, View};

use crate::Expression;
use crate::instcombine::{Combiner, prefers_type};

const MAX_INCOMING: usize = 64;

type Operands = SmallVec<[Value; 4]>;

/// What `operand` is known to be where `condition` has the value `holds`.
fn value_if(view: View, operand: Value, condition: Value, holds: bool) -> Value {
    let (cx, operands) = (view.cx, view.operands(operand));
    let equality = if holds { IntPredicate::Eq } else { IntPredicate::Ne };
    match view.op(operand) {
        Op::Select if operands[0] == condition => operands[if holds { 1 } else { 2 }],
        Op::ZExt if operands[0] == condition => cx.small_int(view.ty(operand), holds.into()),
        Op::SExt if operands[0] == condition => cx.small_int(view.ty(operand), -i64::from(holds)),
        _ => match view.matches(condition, Op::ICmp) {
            Some([compared, constant])
                if compared == operand
                    && view.int_predicate(condition) == Some(equality)
                    && cx.splat_int(constant).is_some() =>
            {
                constant
            }
            _ => operand,
        },
    }
}

/// Whether the select is in a form that later folds and back ends look for.
fn is_worth_keeping(view: View, select: Value, inst: Value) -> bool {
    let &[condition, a, b] = view.operands(select) else { return true };
    let compared = view.operands(condition);
    let is_float_min_max = view.op(condition) == Op::FCmp
        && view.has_one_use(condition)
        && (compared == [a, b] || compared == [b, a]);
    // A select is best in the type of its comparison.
    let leaves_compared_type = view.op(inst).is_cast()
        && matches!(view.op(condition), Op::ICmp | Op::FCmp)
        && view.ty(compared[0]) == view.ty(select)
        && !(view.op(inst) == Op::Trunc
            && !view.ty(inst).is_vector()
            && prefers_type(view.cx, view.ty(select), view.ty(inst)));
    view.cx.scalar_type(view.ty(select)) == Type::I1 || is_float_min_max || leaves_compared_type
}

/// `op (select c, a, b), x -> select c, (op a, x), (op b, x)`, where an arm simplifies.
#[doc(alias = "FoldOpIntoSelect")]
pub(crate) fn into_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    (0..c.editor.operands(inst).len()).find_map(|index| {
        let operand = c.editor.operand(inst, index);
        (c.editor.op(operand) == Op::Select).then(|| into_arms(c, inst, operand))?
    })
}

#[inline(never)]
fn into_arms(c: &mut Combiner, inst: Value, select: Value) -> Option<Value> {
    let (s, view) = (c.simplifier().deeper()?, c.view());
    let (e, condition) = (Expression::of(view, inst), view.operand(select, 0));
    if is_worth_keeping(view, select, inst)
        || view.has_bundles(inst)
        || view.ty(condition).is_vector() && !e.is_lane_wise()
    {
        return None;
    }
    // A poison condition would also spoil the lanes that come from the other vector.
    let mixes_vectors = match e.op {
        Op::ShuffleVector => !c.cx.is_poison(e.operands[1]),
        op => op == Op::VectorInsert,
    };
    if mixes_vectors && !c.query().is_not_poison(condition) {
        return None;
    }
    let arms = [true, false].map(|holds| {
        let operands: Operands =
            e.operands.iter().map(|&operand| value_if(view, operand, condition, holds)).collect();
        (s.simplify(e.with_operands(&operands)), operands)
    });
    let has_one_use = view.users(select).take(3).all(|user| user == inst);
    let others = || e.operands.iter().filter(|&&operand| operand != select);
    let is_worthwhile = match arms.each_ref().map(|arm| arm.0) {
        [Some(a), Some(b)] => {
            has_one_use
                || matches!(e.op, Op::ICmp | Op::ExtractValue)
                || e.op.is_binary() && a.is_constant() && b.is_constant()
        }
        [Some(only), None] | [None, Some(only)] => {
            let dies_too = |&other: &Value| {
                view.has_one_use(other) && value_if(view, other, condition, true) != other
            };
            let is_simple = others().all(|other| other.is_constant() || dies_too(other));
            has_one_use && (is_simple || e.op == Op::ICmp && only.is_constant())
        }
        [None, None] => false,
    };
    // Both arms are computed afterwards, whatever the condition is.
    let divisor_is_safe = |operands: &Operands| {
        let is_unsigned = matches!(e.op, Op::UDiv | Op::URem);
        c.cx.splat_int(operands[1])
            .is_some_and(|divisor| !divisor.is_zero() && (is_unsigned || !divisor.is_all_ones()))
    };
    if !is_worthwhile
        || e.op.is_division() && arms.iter().any(|arm| arm.0.is_none() && !divisor_is_safe(&arm.1))
    {
        return None;
    }
    let [if_true, if_false] = arms.map(|(simplified, operands)| {
        simplified.unwrap_or_else(|| copy(c, inst, &operands, Position::Before(inst)))
    });
    Some(c.select_like(select, if_true, if_false))
}

/// Copies an instruction with other operands, to a place where it may run speculatively.
fn copy(c: &mut Combiner, inst: Value, operands: &[Value], position: Position) -> Value {
    let copy = c.editor.duplicate(inst);
    c.editor.set_operands(copy, operands);
    c.editor.drop_ub_implying(copy);
    c.editor.insert(copy, position);
    copy
}

/// `op (phi a, b), x -> phi (op a, x), (op b, x)`, where all edges but one simplify.
#[doc(alias = "foldOpIntoPhi")]
#[inline]
pub(crate) fn into_phi(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, operands) = (c.view(), c.editor.operands(inst));
    let candidates = if view.op(inst) == Op::Select { &operands[..1] } else { operands };
    let phi = *candidates
        .iter()
        .find(|&&operand| view.op(operand) == Op::Phi && view.has_one_use(operand))?;
    into_incoming(c, inst, phi)
}

/// Whether an `icmp` of these operands takes the place of the first, and so adds no work.
pub(super) fn comparison_absorbs(view: View, operands: &[Value]) -> bool {
    let is_small = match (view.op(operands[0]), view.operands(operands[0])) {
        (Op::ZExt, &[bit]) => view.cx.scalar_type(view.ty(bit)) == Type::I1,
        (op, _) => matches!(op, Op::UCmp | Op::SCmp),
    };
    is_small && view.has_one_use(operands[0]) && operands[1].is_constant()
}

/// The result of comparing `operands` as `inst` does, on the edge from the branch `end` to `to`, if
/// that tests whether the same value equals a constant.
fn decided_by_edge(
    view: View,
    inst: Value,
    operands: &[Value],
    end: Value,
    to: Block,
) -> Option<Value> {
    let (cx, predicate) = (view.cx, view.int_predicate(inst)?);
    let [condition, yes, no] = view.matches(end, Op::CondBr)?;
    let test = view.int_predicate(condition).filter(|test| test.is_equality() && yes != no)?;
    let [tested, constant] = view.matches(condition, Op::ICmp)?;
    let (special, bound) = (cx.int_value(constant)?, cx.int_value(operands[1])?);
    // Adding a constant and extending keep different values apart.
    let (rest, addend) = match view.matches(operands[0], Op::Add) {
        Some([rest, addend]) if operands[0] != tested => (rest, cx.int_value(addend)?),
        _ => (operands[0], ApInt::zero(bound.width())),
    };
    (rest == tested || view.matches(rest, Op::ZExt)? == [tested]).then_some(())?;
    let special = special.zext_or_trunc(bound.width()).wrapping_add(&addend);
    if (test == IntPredicate::Eq) == (yes.as_block() == Some(to)) {
        return Some(Value::bool(special.compare(predicate, &bound)));
    }
    (predicate.is_equality() && special == bound)
        .then(|| Value::bool(predicate == IntPredicate::Ne))
}

#[inline(never)]
fn into_incoming(c: &mut Combiner, inst: Value, phi: Value) -> Option<Value> {
    let view = c.view();
    let e = Expression::of(view, inst);
    let (s, block) = (c.simplifier().deeper()?, view.block_of(phi)?);
    let is_sibling = |value| view.op(value) == Op::Phi && view.block_of(value) == Some(block);
    let is_available = |&value: &Value| is_sibling(value) || s.precedes_block_of(value, phi);
    let changes_int_type = e.op.is_cast() && e.ty.is_int() && view.ty(phi).is_int();
    if view.operands(phi).len() > MAX_INCOMING
        || !e.operands.iter().all(is_available)
        || view.has_bundles(inst)
        || changes_int_type && !prefers_type(c.cx, view.ty(phi), e.ty)
    {
        return None;
    }
    let has_constants = e.op == Op::Select
        || e.operands.iter().all(|&operand| operand == phi || operand.is_constant());
    let has_only_phis =
        e.operands.iter().all(|&operand| is_sibling(operand) && view.has_one_use(operand));
    if !has_constants && !has_only_phis {
        return None;
    }
    let mut incoming = SmallVec::<[_; 4]>::new();
    let mut moved = SmallVec::<[_; 2]>::new();
    let mut has_moved_work = false;
    // A division may go to a predecessor only if it was sure to run after it.
    let may_move = !e.op.is_division()
        || view.block_of(inst) == Some(block)
            && (view.insts_before(inst).enumerate())
                .all(|(count, earlier)| count < MAX_INCOMING && view.always_continues(earlier));
    for (_, from) in view.incoming(phi) {
        let translate = |&operand: &Value| {
            if is_sibling(operand) { view.incoming_value(operand, from) } else { Some(operand) }
        };
        let operands: Operands = e.operands.iter().map(translate).collect::<Option<_>>()?;
        let end = view.terminator(from);
        let simplified = s.at(end).simplify(e.with_operands(&operands));
        let simplified = simplified
            .filter(|&value| value != phi && value != inst && c.cx.as_expr(value).is_none())
            .or_else(|| decided_by_edge(view, inst, &operands, end, block));
        if simplified.is_none() {
            // On a back edge the operation would only go round the loop.
            let can_take_it =
                view.op(end) == Op::Br && !c.dominators.dominates(block, from) && may_move;
            let is_free = e.op == Op::ICmp && comparison_absorbs(view, &operands);
            if !can_take_it || !is_free && std::mem::replace(&mut has_moved_work, true) {
                return None;
            }
            moved.push((incoming.len(), operands, end));
        }
        incoming.push((simplified.unwrap_or(phi), from));
    }
    let ty = e.ty;
    for (index, operands, end) in moved {
        incoming[index].0 = copy(c, inst, &operands, Position::Before(end));
    }
    Some(c.editor.before(phi).phi(ty, &incoming))
}
