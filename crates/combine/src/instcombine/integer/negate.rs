//! Pushes a negation into the expression that it applies to.

use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value, View};

use super::invert::not_operand;
use crate::instcombine::Combiner;

const MAX_DEPTH: u32 = 6;

/// How to build the negation of a value.
enum Negation {
    /// A constant, or a boolean, which is its own negation.
    Folded(Value),
    /// A new operation on these operands, in the type and at the place of the instruction.
    Rebuilt(Value, Op, Vec<Negation>),
    Kept(Value),
}

struct Negator<'a> {
    view: View<'a>,
    /// Whether the subtraction is from zero, and so goes away instead of becoming an addition.
    saves_one: bool,
}

impl Negator<'_> {
    fn plan(&self, value: Value, depth: u32) -> Option<Negation> {
        use Negation::*;
        let (view, cx) = (self.view, self.view.cx);
        let (op, ty) = (view.op(value), view.ty(value));
        let width = cx.scalar_width(ty)?;
        if value.is_constant() || width == 1 {
            return cx.as_expr(value).is_none().then_some(Folded(value));
        }
        if let Some([zero, negated]) = view.matches(value, Op::Sub)
            && cx.is_zero(zero)
        {
            return Some(Kept(negated));
        }
        let has_one_use = view.has_one_use(value);
        let is_affordable = has_one_use || self.saves_one && depth == 0;
        if !is_affordable || depth > MAX_DEPTH {
            return None;
        }
        let operand = |index| view.operand(value, index);
        let number = |index| {
            cx.splat_value_allowing_poison(operand(index)).and_then(|lane| cx.signed_value(lane))
        };
        let (kept, int) = (|index| Kept(operand(index)), |number| Kept(cx.small_int(ty, number)));
        let negated = |index| self.plan(operand(index), depth + 1);
        let rebuilt = |op, operands| Some(Rebuilt(value, op, operands));
        let is_sign_shift = || number(1) == Some(i64::from(width) - 1);
        let is_from_bool = || cx.scalar_type(view.ty(operand(0))) == Type::I1;
        match op {
            Op::Add if number(1) == Some(1) => rebuilt(Op::Xor, vec![kept(0), int(-1)]),
            Op::Xor if not_operand(view, value).is_some() => {
                rebuilt(Op::Add, vec![kept(0), int(1)])
            }
            Op::AShr if is_sign_shift() => rebuilt(Op::LShr, vec![kept(0), kept(1)]),
            Op::LShr if is_sign_shift() => rebuilt(Op::AShr, vec![kept(0), kept(1)]),
            Op::SExt if is_from_bool() => rebuilt(Op::ZExt, vec![kept(0)]),
            Op::ZExt if is_from_bool() => rebuilt(Op::SExt, vec![kept(0)]),
            Op::Sub if has_one_use || operand(0).is_constant() => {
                rebuilt(Op::Sub, vec![kept(1), kept(0)])
            }
            Op::Select if has_one_use || operand(1).is_constant() && operand(2).is_constant() => {
                let negates = |a, b| {
                    view.matches(a, Op::Sub) == Some([cx.zero(ty), b]) && view.flags(a).is_empty()
                };
                if negates(operand(1), operand(2)) || negates(operand(2), operand(1)) {
                    return rebuilt(op, vec![kept(0), kept(2), kept(1)]);
                }
                rebuilt(op, vec![kept(0), negated(1)?, negated(2)?])
            }
            _ if !has_one_use => None,
            Op::UCmp | Op::SCmp => rebuilt(op, vec![kept(1), kept(0)]),
            Op::SDiv
                if cx
                    .splat_int(operand(1))
                    .is_some_and(|divisor| !divisor.is_one() && !divisor.is_signed_min()) =>
            {
                rebuilt(op, vec![kept(0), Folded(operand(1))])
            }
            Op::Trunc | Op::Freeze => rebuilt(op, vec![negated(0)?]),
            Op::ExtractElement => rebuilt(op, vec![negated(0)?, kept(1)]),
            Op::InsertElement | Op::ShuffleVector => {
                rebuilt(op, vec![negated(0)?, negated(1)?, kept(2)])
            }
            Op::Phi
                if view
                    .operands(value)
                    .iter()
                    .all(|&incoming| view.cx.splat_int(incoming).is_some()) =>
            {
                rebuilt(op, view.operands(value).iter().map(|&incoming| Folded(incoming)).collect())
            }
            Op::Shl => match negated(0) {
                Some(shifted) => rebuilt(op, vec![shifted, kept(1)]),
                None if self.saves_one && operand(1).is_constant() => {
                    rebuilt(Op::Mul, vec![kept(0), rebuilt(Op::Shl, vec![int(-1), kept(1)])?])
                }
                None => None,
            },
            Op::Or if !view.flags(value).contains(Flags::DISJOINT) => None,
            Op::Or if number(1) == Some(1) => rebuilt(Op::Xor, vec![kept(0), int(-1)]),
            Op::Add | Op::Or => match (negated(0), negated(1)) {
                (Some(a), Some(b)) => rebuilt(Op::Add, vec![a, b]),
                (Some(a), None) if self.saves_one => rebuilt(Op::Sub, vec![a, kept(1)]),
                (None, Some(b)) if self.saves_one => rebuilt(Op::Sub, vec![b, kept(0)]),
                _ => None,
            },
            Op::Xor if self.saves_one && depth == 0 && operand(1).is_constant() => {
                let flipped = rebuilt(Op::Xor, vec![kept(1), int(-1)])?;
                rebuilt(Op::Add, vec![rebuilt(Op::Xor, vec![kept(0), flipped])?, int(1)])
            }
            Op::Mul => match negated(1) {
                Some(b) => rebuilt(op, vec![kept(0), b]),
                None => rebuilt(op, vec![negated(0)?, kept(1)]),
            },
            _ => None,
        }
    }
}

impl Negation {
    fn build(&self, c: &mut Combiner) -> Value {
        match *self {
            Negation::Kept(value) => value,
            Negation::Folded(value) => {
                c.binary(Op::Sub, Flags::NONE, c.cx.zero(c.ty(value)), value)
            }
            Negation::Rebuilt(inst, op, ref plans) => {
                let operands: Vec<Value> = plans.iter().map(|plan| plan.build(c)).collect();
                // A negated divisor or another kind of right shift drops the same bits.
                let (ty, flags) = (c.ty(inst), c.editor.flags(inst) & Flags::EXACT);
                if op == Op::Phi {
                    let blocks = c.editor.incoming(inst).map(|(_, block)| block);
                    let incoming: Vec<_> = operands.into_iter().zip(blocks).collect();
                    return c.editor.before(inst).phi(ty, &incoming);
                }
                c.at(inst, |c| c.op(op, ty, flags, &operands))
            }
        }
    }
}

/// `a - b -> a + -b`, where `-b` is free.
pub(crate) fn subtrahend(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [a, b] = c.editor.matches(inst, Op::Sub)?;
    let saves_one = c.cx.splat_value_allowing_poison(a).is_some_and(|lane| c.cx.is_zero(lane));
    // The negation in an absolute value is left for the select to recognize.
    let picks_either =
        |user| c.editor.op(user) == Op::Select && c.editor.operands(user)[1..].contains(&b);
    if saves_one && c.editor.users(inst).take(8).any(picks_either) {
        return None;
    }
    let negated = Negator { view: c.view(), saves_one }.plan(b, 0)?.build(c);
    Some(if saves_one { negated } else { c.binary(Op::Add, Flags::NONE, negated, a) })
}

/// `a * -(2^k) -> -a << k`, where `-a` is free.
pub(crate) fn factor(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [a, b] = c.editor.matches(inst, Op::Mul)?;
    let power = (-c.cx.splat_int(b)?).exact_log2().filter(|_| c.editor.has_one_use(a))?;
    let negated = Negator { view: c.view(), saves_one: false }.plan(a, 0)?.build(c);
    Some(c.binary(Op::Shl, Flags::NONE, negated, c.cx.small_int(c.ty(inst), power.into())))
}
