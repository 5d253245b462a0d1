//! Simplifies an operation from what is known about its operands.

use smallvec::SmallVec;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Constant, Detail, Type, Value};
use theriac_semantics::propagates_poison;

use super::Simplifier;
use crate::Expression;
use crate::truth_table::Tree;

/// Propagates poison, and chooses a value for an undef operand. That is not a rule, since the value
/// may depend on the other operand.
pub(super) fn undefined_operand(s: &Simplifier, e: Expression) -> Option<Value> {
    let cx = s.cx;
    let is_undefined = |&operand: &Value| cx.is_undef_or_poison(operand);
    if !e.op.is_pure() || e.op != Op::Select && !e.operands.iter().any(is_undefined) {
        return None;
    }
    let poison = |(index, &operand): (usize, &Value)| {
        cx.is_poison(operand) && propagates_poison(e.op, index)
    };
    if e.operands.iter().enumerate().any(poison) {
        return Some(cx.poison(e.ty));
    }
    if e.op == Op::Select {
        return undefined_arm(s, e);
    }
    let undef = e.operands.iter().position(|&operand| cx.is_undef(operand))?;
    match (e.op, e.detail) {
        (Op::Add | Op::Sub | Op::Xor, _) => Some(e.operands[undef]),
        (_, Detail::IntCompare(predicate)) if predicate.is_equality() => Some(cx.undef(e.ty)),
        (_, Detail::IntCompare(predicate)) => {
            Some(cx.splat(e.ty, Value::bool(predicate.is_true_when_equal())))
        }
        (Op::UAddSat | Op::SAddSat, _) => Some(cx.small_int(e.ty, -1)),
        (Op::USubSat | Op::SSubSat | Op::UCmp | Op::SCmp, _) => Some(cx.zero(e.ty)),
        (
            Op::USubWithOverflow
            | Op::SSubWithOverflow
            | Op::UMulWithOverflow
            | Op::SMulWithOverflow,
            _,
        ) => Some(cx.zero(e.ty)),
        (Op::UAddWithOverflow | Op::SAddWithOverflow, _) => {
            let (sum, overflow) = (cx.element_type(e.ty, 0)?, cx.element_type(e.ty, 1)?);
            Some(cx.aggregate(e.ty, &[cx.small_int(sum, -1), cx.zero(overflow)]))
        }
        (Op::Fshl | Op::Fshr, _) if e.operands[..2].iter().all(|&half| cx.is_undef(half)) => {
            Some(e.operands[0])
        }
        _ => None,
    }
}

fn undefined_arm(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, &[condition, a, b]) = (s.cx, e.operands) else { return None };
    if cx.is_undef(condition) {
        return Some(if b.is_constant() { b } else { a });
    }
    let better = |first: Value, second: Value| {
        let replaces = |arm, other| {
            cx.is_poison(other)
                || cx.is_undef(other)
                    && (s.query.is_not_poison(arm) || s.query.implies_poison(arm, condition))
        };
        if first == second || replaces(second, first) {
            Some(second)
        } else {
            replaces(first, second).then_some(first)
        }
    };
    let has_lanes = |arm| matches!(cx.constant(arm), Some(Constant::Aggregate(_)));
    better(a, b).or_else(|| {
        let lanes = cx.lanes(e.ty).filter(|_| has_lanes(a) || has_lanes(b))?;
        let lanes = (0..lanes.into()).map(|lane| {
            let (a, b) = (cx.element(a, lane)?, cx.element(b, lane)?);
            // A lane is poison or not by itself, whatever the condition's other lanes are.
            better(a, b).filter(|&kept| a == b || !cx.is_poison(kept) && cx.as_expr(kept).is_none())
        });
        Some(cx.aggregate(e.ty, &lanes.collect::<Option<SmallVec<[Value; 8]>>>()?))
    })
}

pub(super) fn known_comparison(s: &Simplifier, e: Expression) -> Option<Value> {
    let Detail::IntCompare(predicate) = e.detail else { return None };
    let holds = s.query.choosing_undef().compare(predicate, e.operands[0], e.operands[1])?;
    Some(s.cx.splat(e.ty, Value::bool(holds)))
}

pub(super) fn known_condition(s: &Simplifier, e: Expression) -> Option<Value> {
    let condition = Some(e.operands[0]).filter(|&condition| s.view.ty(condition) == Type::I1)?;
    Some(e.operands[if s.query.condition_value(condition)? { 1 } else { 2 }])
}

/// Simplifies `(a op b) op c` as `a op (b op c)`, if both new operations simplify.
#[doc(alias = "simplifyAssociativeBinOp")]
pub(super) fn reassociate(s: &Simplifier, e: Expression) -> Option<Value> {
    let (op, &[left, right]) = (e.op, e.operands) else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(inner, c)| {
        let ([a, b], s) = (s.view.matches(inner, op)?, s.deeper()?);
        [(a, b), (b, a)].into_iter().find_map(|(a, b)| match s.binary(op, b, c)? {
            // The flags of `inner` are already a source of poison here.
            part if part == b => Some(inner),
            part => s.binary(op, a, part),
        })
    })
}

/// Regroups `(a + b) - c`, `a - (b + c)` and `a - (b - c)`, if both new operations simplify.
pub(super) fn reassociate_difference(s: &Simplifier, e: Expression) -> Option<Value> {
    let (s, &[left, right]) = (s.deeper()?, e.operands) else { return None };
    let terms = |sum| s.view.matches(sum, Op::Add).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
    let of_sum = |(a, b)| s.binary(Op::Add, a, s.binary(Op::Sub, b, right)?);
    let less_sum = |(b, c)| s.binary(Op::Sub, s.binary(Op::Sub, left, b)?, c);
    terms(left).find_map(of_sum).or_else(|| terms(right).find_map(less_sum)).or_else(|| {
        let [b, c] = s.view.matches(right, Op::Sub)?;
        s.binary(Op::Add, s.binary(Op::Sub, left, b)?, c)
    })
}

/// Finds a constant or an inner value that has the truth table of a whole bitwise expression.
pub(super) fn bitwise(s: &Simplifier, e: Expression) -> Option<Value> {
    let tree = Tree::new(s.view, e.op, e.operands)?;
    match tree.table {
        0 | u16::MAX => Some(s.cx.small_int(e.ty, -i64::from(tree.table & 1))),
        table => {
            Some(tree.parts.iter().find(|part| part.table == table && part.reads_each_once)?.value)
        }
    }
}

/// `smul.fix x, 0 -> 0`, and `smul.fix x, 1.0 -> x`
pub(super) fn fixed_point_product(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, &[a, b, scale]) = (s.cx, e.operands) else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(value, factor)| {
        if cx.is_undef(factor) || cx.is_zero(factor) {
            return Some(cx.zero(e.ty));
        }
        let factor = cx.splat_int(factor).filter(|factor| factor.is_non_negative())?;
        (u64::from(factor.exact_log2()?) == cx.unsigned_value(scale)?).then_some(value)
    })
}

/// `a op b -> b op b`, where a branch or an `assume` shows that `a == b`.
pub(super) fn equal_operands(s: &Simplifier, e: Expression) -> Option<Value> {
    let (s, &[a, b]) = (s.deeper()?, e.operands) else { return None };
    let compares_both =
        |user| s.view.matches(user, Op::ICmp).is_some_and(|pair| pair == [a, b] || pair == [b, a]);
    if a == b || !b.is_local() || !s.view.users(a).take(4).any(compares_both) {
        return None;
    }
    s.query.compare(IntPredicate::Eq, a, b).filter(|&equal| equal)?;
    s.simplify(e.with_operands(&[b, b]))
}
