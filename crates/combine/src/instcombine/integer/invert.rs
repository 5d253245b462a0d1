//! Pushes a bitwise not into the expression that it applies to, or into the users of its result.

use smallvec::SmallVec;
use theriac_base::{Flags, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Detail, Editor, MetadataKind, Type, Value, View};

use crate::instcombine::Combiner;

const MAX_DEPTH: u32 = 6;
const MAX_USERS: usize = 16;

/// The `x` of `xor x, -1`.
pub(crate) fn not_operand(view: View, value: Value) -> Option<Value> {
    let [operand, mask] = view.matches(value, Op::Xor)?;
    (view.cx.signed_value(view.cx.splat_value_allowing_poison(mask)?) == Some(-1))
        .then_some(operand)
}

/// For `select a, b, false` and `select a, true, b`, gives `and` or `or` and the index of `b`.
pub(super) fn logical_operation(view: View, select: Value) -> Option<(Op, usize)> {
    let [condition, if_true, if_false] = view.matches(select, Op::Select)?;
    let is = |arm, truth| view.cx.splat_value(arm) == Some(Value::bool(truth));
    match view.ty(condition) == view.ty(select) {
        true if is(if_false, false) => Some((Op::And, 1)),
        true if is(if_true, true) => Some((Op::Or, 2)),
        _ => None,
    }
}

#[doc(alias = "isFreeToInvert")]
pub(crate) fn is_free_to_invert(view: View, value: Value) -> bool {
    inversion(view, value, 0).is_some()
}

/// Gives `None` if the complement costs more than the value, and otherwise whether a `not` goes
/// away.
fn inversion(view: View, value: Value, depth: u32) -> Option<bool> {
    if value.is_constant() {
        return view.cx.as_expr(value).is_none().then_some(false);
    }
    if not_operand(view, value).is_some() {
        return Some(true);
    }
    if depth == MAX_DEPTH || !view.has_one_use(value) {
        return None;
    }
    let of = |index| inversion(view, view.operand(value, index), depth + 1);
    match view.op(value) {
        Op::ICmp | Op::FCmp => Some(false),
        Op::Add | Op::Xor => of(1).or_else(|| of(0)),
        Op::Sub | Op::AShr | Op::SExt | Op::Trunc => of(0),
        Op::ZExt if view.flags(value) == Flags::NNEG => of(0),
        Op::Select if let Some((_, arm)) = logical_operation(view, value) => {
            Some(of(0)? | of(arm)?)
        }
        Op::Select => Some(of(1)? | of(2)?),
        Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax => Some(of(0)? | of(1)?),
        Op::Phi => view.operands(value).iter().try_fold(false, |removes, &incoming| {
            let is_cycle = not_operand(view, incoming) == Some(value);
            Some(removes | inversion(view, incoming, MAX_DEPTH).filter(|_| !is_cycle)?)
        }),
        _ => None,
    }
}

/// How to build the complement of a value, decided before any use is added.
#[doc(alias = "getFreelyInverted")]
enum Complement {
    Not(Value),
    Of(Value, Vec<Option<Complement>>),
}

impl Complement {
    /// `value` must be free to invert at this depth.
    fn plan(view: View, value: Value, depth: u32) -> Complement {
        if value.is_constant() || not_operand(view, value).is_some() {
            return Complement::Not(value);
        }
        let is_free = |index| inversion(view, view.operand(value, index), depth + 1).is_some();
        let is_inverted = |index: usize| match view.op(value) {
            Op::ICmp | Op::FCmp => false,
            Op::Add | Op::Xor => index == usize::from(is_free(1)),
            Op::Sub | Op::AShr => index == 0,
            Op::Select => index > 0 || logical_operation(view, value).is_some(),
            _ => true,
        };
        let operands = view.operands(value).iter().enumerate();
        let plans = operands.map(|(index, &operand)| {
            is_inverted(index).then(|| Self::plan(view, operand, depth + 1))
        });
        Complement::Of(value, plans.collect())
    }

    fn build(&self, c: &mut Combiner) -> Value {
        let (value, plans) = match self {
            Complement::Not(value) => {
                return c.not_operand(*value).unwrap_or_else(|| c.not(*value));
            }
            Complement::Of(value, plans) => (*value, plans),
        };
        let mut operands = SmallVec::<[Value; 4]>::from_slice(c.editor.operands(value));
        for (operand, plan) in operands.iter_mut().zip(plans) {
            *operand = plan.as_ref().map_or(*operand, |plan| plan.build(c));
        }
        let (op, ty) = (c.editor.op(value), c.ty(value));
        let opposite = match op {
            Op::ICmp | Op::FCmp => {
                let (flags, detail) =
                    (c.editor.flags(value), inverse_predicate(c.editor.detail(value)));
                return c.editor.before(value).build(op, ty, flags, detail, &operands);
            }
            Op::Phi => {
                let blocks = c.editor.incoming(value).map(|(_, block)| block);
                let incoming: Vec<_> = operands.iter().copied().zip(blocks).collect();
                return c.editor.before(value).phi(ty, &incoming);
            }
            // With its condition inverted too, the arms change places.
            Op::Select if plans[0].is_some() => {
                operands.swap(1, 2);
                Op::Select
            }
            Op::Select => return c.select_like(value, operands[1], operands[2]),
            Op::Add => {
                operands.swap(0, usize::from(plans[1].is_some()));
                Op::Sub
            }
            Op::Sub => Op::Add,
            Op::ZExt => Op::SExt,
            Op::And => Op::Or,
            Op::Or => Op::And,
            _ => opposite_extreme(c.view(), value).unwrap_or(op),
        };
        c.op(opposite, ty, Flags::NONE, &operands)
    }
}

fn inverse_predicate(detail: Detail) -> Detail {
    match detail {
        Detail::IntCompare(predicate) => Detail::IntCompare(predicate.inverse()),
        Detail::FloatCompare(predicate) => Detail::FloatCompare(predicate.inverse()),
        other => other,
    }
}

pub(crate) fn not(c: &mut Combiner, inst: Value) -> Option<Value> {
    let operand = c.not_operand(inst)?;
    if matches!(c.editor.op(operand), Op::ICmp | Op::FCmp) && users_can_invert(c.view(), operand) {
        c.editor.set_detail(operand, inverse_predicate(c.editor.detail(operand)));
        invert_users(c, operand);
        return Some(inst);
    }
    inversion(c.view(), operand, 0)?;
    Some(Complement::plan(c.view(), operand, 0).build(c))
}

/// `~a - ~b -> b - a`, and `~a < ~b -> b < a`
pub(crate) fn operands(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, &[a, b]) = (c.view(), c.editor.operands(inst)) else { return None };
    view.cx.scalar_width(view.ty(a))?;
    if !(inversion(view, a, 0)? | inversion(view, b, 0)?) {
        return None;
    }
    let [a, b] = [a, b].map(|operand| Complement::plan(view, operand, 0)).map(|plan| plan.build(c));
    Some(match c.editor.int_predicate(inst) {
        Some(predicate) => c.icmp(predicate.swapped(), a, b),
        None => c.binary(Op::Sub, Flags::NONE, b, a),
    })
}

#[doc(alias = "canFreelyInvertAllUsersOf")]
fn users_can_invert(view: View, condition: Value) -> bool {
    others_can_invert(view, condition, None)
}

fn others_can_invert(view: View, condition: Value, except: Option<Value>) -> bool {
    view.uses(condition).enumerate().all(|(count, found)| {
        let user = found.user;
        count < MAX_USERS
            && match view.op(user) {
                _ if Some(user) == except => true,
                Op::Select => found.index == 0 && logical_operation(view, user).is_none(),
                Op::CondBr => true,
                _ => not_operand(view, user).is_some(),
            }
    })
}

/// Exchanges the two sides of a select or a conditional branch, with their weights.
pub(crate) fn swap_sides(editor: &mut Editor, inst: Value) {
    editor.swap_operands(inst, 1, 2);
    let metadata = &editor.cx.metadata;
    let weights = editor.attachment(inst, MetadataKind::PROF).and_then(|node| metadata.tuple(node));
    if let Some([head @ .., first, second]) = weights.filter(|weights| weights.len() >= 3) {
        let swapped = metadata.intern_tuple(&[head, &[*second, *first]].concat());
        editor.set_attachment(inst, MetadataKind::PROF, Some(swapped));
    }
}

/// Makes the users of a condition that now has the opposite value do what they did before.
fn invert_users(c: &mut Combiner, condition: Value) {
    invert_other_users(c, condition, None);
}

fn invert_other_users(c: &mut Combiner, condition: Value, except: Option<Value>) {
    if c.editor.debug_uses(condition).next().is_some() {
        c.editor.replace_debug_uses(condition, c.cx.poison(c.ty(condition)));
    }
    for user in c.editor.users(condition).collect::<SmallVec<[Value; 4]>>() {
        match c.editor.op(user) {
            _ if Some(user) == except => {}
            Op::Xor => c.editor.replace(user, condition),
            _ => swap_sides(c.editor, user),
        }
    }
}

/// Inverts a comparison to `eq` or a strict ordering, if all its users can be inverted for free.
pub(crate) fn comparison_and_users(c: &mut Combiner, inst: Value) -> Option<Value> {
    let detail = c.editor.detail(inst);
    let is_canonical = match detail {
        Detail::IntCompare(IntPredicate::Ne) => false,
        Detail::IntCompare(predicate) => predicate.is_equality() || !predicate.is_true_when_equal(),
        Detail::FloatCompare(predicate) => {
            use FloatPredicate::{Oge, Ole, One};
            let is_branch = |user| c.editor.op(user) == Op::CondBr;
            !matches!(predicate, One | Oge | Ole)
                || !c.editor.has_one_use(inst)
                || !c.editor.users(inst).all(is_branch)
        }
        _ => true,
    };
    if is_canonical || !users_can_invert(c.view(), inst) {
        return None;
    }
    c.editor.set_detail(inst, inverse_predicate(detail));
    invert_users(c, inst);
    c.canonicalized = Some(inst);
    Some(inst)
}

/// Inverts a `ne` of two opaque values that only a branch uses. This common case can go before the
/// rules, since they treat its `eq` and `ne` alike.
#[inline]
pub(crate) fn plain_inequality(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [left, right] = view.matches(inst, Op::ICmp)?;
    let is_plain = view.int_predicate(inst) == Some(IntPredicate::Ne)
        && [left, right].iter().all(|&side| !view.op(side).is_pure() && view.op(side) != Op::Phi)
        && view.ty(left) != Type::I1
        && view.has_one_use(inst)
        && view.users(inst).all(|user| view.op(user) == Op::CondBr);
    is_plain.then(|| comparison_and_users(c, inst))?
}

/// `select (not c), a, b -> select c, b, a`
pub(crate) fn select_on_not(c: &mut Combiner, inst: Value) -> Option<Value> {
    let condition = c.not_operand(c.editor.operand(inst, 0))?;
    if logical_operation(c.view(), inst).is_some() {
        return None;
    }
    swap_sides(c.editor, inst);
    c.set_operand(inst, 0, condition)
}

/// `~a & b -> ~(a | ~b)`, where `b` is free to invert and the users absorb the outer `not`.
pub(crate) fn logic_and_users(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    if c.cx.scalar_type(view.ty(inst)) != Type::I1 {
        return None;
    }
    let second = if view.op(inst) == Op::Select { logical_operation(view, inst)?.1 } else { 1 };
    let operands = [view.operand(inst, 0), view.operand(inst, second)];
    let is_not = |operand| not_operand(view, operand).is_some();
    if !operands.into_iter().any(is_not)
        || !operands.into_iter().all(|operand| inversion(view, operand, 1).is_some())
        || !users_can_invert(view, inst)
    {
        return logic_of_shared_comparison(c, inst, operands);
    }
    let first_new = view.value_count();
    let opposite = Complement::plan(view, inst, 0).build(c);
    if !opposite.is_local() || opposite.index() < first_new {
        return Some(c.not(opposite));
    }
    c.editor.replace(inst, opposite);
    invert_users(c, opposite);
    Some(inst)
}

/// `~(a & b) -> ~a | ~b` and `~a & b -> ~(a | ~b)`, where a comparison has other users. They are
/// inverted with it, and those of the result absorb the outer `not`.
fn logic_of_shared_comparison(c: &mut Combiner, inst: Value, [a, b]: [Value; 2]) -> Option<Value> {
    let view = c.view();
    let is_not = |value| not_operand(view, value).is_some();
    let is_comparison = |value| matches!(view.op(value), Op::ICmp | Op::FCmp);
    let is_free =
        |value| is_not(value) || is_comparison(value) && others_can_invert(view, value, Some(inst));
    let source = |value| not_operand(view, value).unwrap_or(value);
    if ![a, b].into_iter().any(|value| is_comparison(value) && !view.has_one_use(value))
        || !(is_not(a) || is_not(b) || view.users(inst).take(MAX_USERS).any(is_not))
        || source(a) == source(b)
        || is_not(source(a))
        || is_not(source(b))
        || !is_free(a)
        || !is_free(b)
        || !users_can_invert(view, inst)
    {
        return None;
    }
    let (logical, ty) = (logical_operation(view, inst), view.ty(inst));
    let (is_logical, op) = (logical.is_some(), logical.map_or(view.op(inst), |(op, _)| op));
    let [a, b] = [a, b].map(|operand| {
        c.not_operand(operand).unwrap_or_else(|| {
            c.editor.set_detail(operand, inverse_predicate(c.editor.detail(operand)));
            invert_other_users(c, operand, Some(inst));
            operand
        })
    });
    let [no, yes] = [c.cx.zero(ty), c.cx.splat(ty, Value::TRUE)];
    let mut builder = c.editor.before(inst);
    let opposite = match (is_logical, op) {
        (true, Op::And) => builder.op(Op::Select, ty, Flags::NONE, &[a, yes, b]),
        (true, _) => builder.op(Op::Select, ty, Flags::NONE, &[a, b, no]),
        (false, Op::And) => builder.op(Op::Or, ty, Flags::NONE, &[a, b]),
        (false, _) => builder.op(Op::And, ty, Flags::NONE, &[a, b]),
    };
    c.editor.replace(inst, opposite);
    invert_users(c, opposite);
    Some(inst)
}

/// Gives the operation for the complements, if the value is a minimum or a maximum.
fn opposite_extreme(view: View, value: Value) -> Option<Op> {
    match view.op(value) {
        Op::UMin => Some(Op::UMax),
        Op::UMax => Some(Op::UMin),
        Op::SMin => Some(Op::SMax),
        Op::SMax => Some(Op::SMin),
        _ => None,
    }
}

/// `~x - min(~x, y) -> ~x - ~max(x, ~y)`, where `y` is free to invert. The nots then cancel, here
/// and in other differences with the minimum.
pub(crate) fn subtracted_extreme(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [a, b] = view.matches(inst, Op::Sub)?;
    let (extreme, op, x, y) = [(a, b), (b, a)].into_iter().find_map(|(not, extreme)| {
        let (op, operands) = (opposite_extreme(view, extreme)?, view.operands(extreme));
        let x = not_operand(view, not)?;
        let y = operands[1 - operands[..2].iter().position(|&operand| operand == not)?];
        let is_free = view.users(not).nth(2).is_none() && is_free_to_invert(view, y);
        (is_free && !is_free_to_invert(view, x)).then_some((extreme, op, x, y))
    })?;
    let plan = Complement::plan(view, y, 0);
    let inverted = c.at(extreme, |c| {
        let y = plan.build(c);
        let opposite = c.binary(op, Flags::NONE, x, y);
        c.not(opposite)
    });
    c.editor.replace(extreme, inverted);
    Some(inst)
}
