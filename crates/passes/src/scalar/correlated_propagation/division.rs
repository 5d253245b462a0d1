//! Divisions that a comparison can do, or that fit in fewer bits.

use theriac_analysis::{Query, Range};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Editor, Type, Value};

/// No target divides faster in fewer bits than this.
const MIN_WIDTH: u32 = 8;

/// Returns true if the division was replaced.
pub(super) fn simplify(editor: &mut Editor, inst: Value, ranges: [Range; 2]) -> bool {
    let Some(result) = expand(editor, inst, ranges).or_else(|| narrow(editor, inst, ranges)) else {
        return false;
    };
    editor.names().take_name(result, inst);
    editor.replace(inst, result);
    true
}

/// A dividend below twice the divisor has a quotient of 0 or 1.
#[doc(alias = "expandUDivOrURem")]
fn expand(editor: &mut Editor, inst: Value, [a, b]: [Range; 2]) -> Option<Value> {
    let (op, ty) = (editor.op(inst), editor.ty(inst));
    if !matches!(op, Op::UDiv | Op::URem) || a.unsigned_max() / 2 >= b.unsigned_min() {
        return None;
    }
    let mut operands = [0, 1].map(|index| editor.operand(inst, index));
    if op == Op::UDiv {
        let fits = editor.before(inst).icmp(IntPredicate::Uge, operands[0], operands[1]);
        return Some(editor.before(inst).cast(Op::ZExt, fits, ty));
    }
    if a.compare(IntPredicate::Uge, b) == Some(true) {
        return Some(editor.before(inst).binary(Op::Sub, Flags::NUW, operands[0], operands[1]));
    }
    // Each operand gets several uses, which must all see one value.
    for operand in &mut operands {
        if !Query::new(editor.view()).at(inst).is_not_undef(*operand) {
            *operand = editor.before(inst).freeze(*operand);
        }
    }
    let ([dividend, divisor], mut builder) = (operands, editor.before(inst));
    let reduced = builder.binary(Op::Sub, Flags::NUW, dividend, divisor);
    let is_less = builder.icmp(IntPredicate::Ult, dividend, divisor);
    Some(builder.select(is_less, dividend, reduced))
}

fn narrow(editor: &mut Editor, inst: Value, [a, b]: [Range; 2]) -> Option<Value> {
    let (cx, op, ty) = (editor.cx, editor.op(inst), editor.ty(inst));
    let is_signed = matches!(op, Op::SDiv | Op::SRem);
    let active_bits = |number: u128| u128::BITS - number.leading_zeros();
    let signed_bits = |number: i128| active_bits(number.max(!number) as u128) + 1;
    let bits = |range: Range| match is_signed {
        true => signed_bits(range.signed_min()).max(signed_bits(range.signed_max())),
        false => active_bits(range.unsigned_max()),
    };
    let mut needed = bits(a).max(bits(b));
    // The least number divided by -1 overflows, which is undefined behaviour.
    if is_signed && b.contains(u128::MAX) && a.signed_min() == -1 << (needed - 1) {
        needed += 1;
    }
    let width = needed.next_power_of_two().max(MIN_WIDTH);
    if width >= a.width() {
        return None;
    }
    let (narrow, flags) = (cx.with_scalar(ty, Type::int(width)), editor.flags(inst));
    let [dividend, divisor] = [0, 1].map(|index| {
        let operand = editor.operand(inst, index);
        match cx
            .splat_value(operand)
            .filter(|_| operand.is_constant())
            .and_then(|n| cx.int_value(n))
        {
            Some(number) => cx.int(narrow, &number.trunc(width)),
            None => editor.before(inst).cast(Op::Trunc, operand, narrow),
        }
    });
    let mut builder = editor.before(inst);
    let result = builder.binary(op, flags, dividend, divisor);
    Some(builder.cast(if is_signed { Op::SExt } else { Op::ZExt }, result, ty))
}
