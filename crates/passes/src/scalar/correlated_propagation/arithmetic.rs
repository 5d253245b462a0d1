//! Masks, shifts and intrinsics that the ranges of their operands make needless or plain.

use super::strengthen::wrap_flags;
use theriac_analysis::{Range, low_mask, overflow_operation};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Editor, Value};

pub(super) fn may_simplify(op: Op) -> bool {
    use Op::*;
    matches!(op, And | AShr | Abs | UMin | UMax | SMin | SMax | UDiv | URem | SRem)
        || checked_operation(op).is_some()
}

/// Returns the arithmetic of an intrinsic that saturates or reports overflow, and whether it is
/// signed.
fn checked_operation(op: Op) -> Option<(Op, bool)> {
    match op {
        Op::UAddSat => Some((Op::Add, false)),
        Op::SAddSat => Some((Op::Add, true)),
        Op::USubSat => Some((Op::Sub, false)),
        Op::SSubSat => Some((Op::Sub, true)),
        _ => overflow_operation(op),
    }
}

/// Returns which operand the result always equals, if one does.
fn unchanged_operand(op: Op, [a, b]: [Range; 2]) -> Option<usize> {
    use IntPredicate::*;
    let keeps_first_if = match op {
        Op::And => {
            let mask = low_mask(b.value()?.trailing_ones());
            return (a.unsigned_max() <= mask).then_some(0);
        }
        Op::AShr => return (a.signed_min() >= -1 && a.signed_max() <= 0).then_some(0),
        Op::Abs => return (a.unsigned_max() <= 1 << (a.width() - 1)).then_some(0),
        Op::URem => return (a.compare(Ult, b) == Some(true)).then_some(0),
        Op::SRem => {
            let magnitude = a.signed_min().unsigned_abs().max(a.signed_max().unsigned_abs());
            return (b.signed_min() > 0 && magnitude < b.signed_min().unsigned_abs()).then_some(0);
        }
        Op::UMin => Ule,
        Op::UMax => Uge,
        Op::SMin => Sle,
        Op::SMax => Sge,
        _ => return None,
    };
    [(a, b), (b, a)].into_iter().position(|(x, y)| x.compare(keeps_first_if, y) == Some(true))
}

/// Returns true if the instruction was changed or replaced.
pub(super) fn simplify(editor: &mut Editor, inst: Value, ranges: [Range; 2]) -> bool {
    let op = editor.op(inst);
    if let Some(index) = unchanged_operand(op, ranges) {
        editor.replace(inst, editor.operand(inst, index));
        return true;
    }
    if op == Op::Abs {
        return simplify_abs(editor, inst, ranges[0]);
    }
    let Some((plain, signed)) = checked_operation(op) else { return false };
    let flags = wrap_flags(plain, ranges[0], ranges[1]);
    let is_safe = flags.contains(if signed { Flags::NSW } else { Flags::NUW });
    if is_safe {
        remove_overflow_check(editor, inst, plain, flags);
    }
    is_safe
}

fn simplify_abs(editor: &mut Editor, inst: Value, range: Range) -> bool {
    let may_be_minimum = range.contains(1 << (range.width() - 1));
    let is_poison_at_minimum = editor.operand(inst, 1) == Value::TRUE;
    if range.signed_max() <= 0 {
        let (zero, operand) = (editor.cx.zero(editor.ty(inst)), editor.operand(inst, 0));
        let flags = Flags::NSW.when(is_poison_at_minimum || !may_be_minimum);
        let negation = editor.before(inst).binary(Op::Sub, flags, zero, operand);
        editor.names().take_name(negation, inst);
        editor.replace(inst, negation);
        return true;
    }
    let can_be_poison = !may_be_minimum && !is_poison_at_minimum;
    if can_be_poison {
        editor.set_operand(inst, 1, Value::TRUE);
    }
    can_be_poison
}

/// Replaces an intrinsic that saturates or reports overflow by arithmetic with these flags.
pub(crate) fn remove_overflow_check(editor: &mut Editor, inst: Value, plain: Op, flags: Flags) {
    let (cx, ty) = (editor.cx, editor.ty(inst));
    let [left, right] = [0, 1].map(|index| editor.operand(inst, index));
    let mut result = editor.before(inst).binary(plain, flags, left, right);
    editor.names().take_name(result, inst);
    if let Some(flag) = ty.is_struct().then(|| cx.element_type(ty, 1)).flatten() {
        let rest = cx.aggregate(ty, &[cx.poison(editor.ty(result)), cx.zero(flag)]);
        result = editor.before(inst).insert_value(rest, result, 0);
    }
    editor.replace(inst, result);
}
