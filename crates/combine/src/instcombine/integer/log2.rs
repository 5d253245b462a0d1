//! Computes the logarithm of a power of two from the way it is made, which turns a product or a
//! quotient into a shift, and a count of zeros into a sum.

use theriac_base::{Flags, Op};
use theriac_ir::{Value, View};

use crate::instcombine::Combiner;

const MAX_DEPTH: u32 = 4;

/// Whether the value is a power of two whose logarithm costs no more than it does. With
/// `is_non_zero`, the user is poison or undefined for zero, so a bit may be shifted out.
#[doc(alias = "takeLog2")]
fn has_log2(view: View, value: Value, is_non_zero: bool, depth: u32) -> bool {
    if value.is_constant() {
        return view.cx.splat_int(value).is_some_and(|int| int.is_power_of_two());
    }
    let of = |index, is_non_zero| {
        depth < MAX_DEPTH
            && view.has_one_use(value)
            && has_log2(view, view.operand(value, index), is_non_zero, depth + 1)
    };
    let keeps_bit = |flags| is_non_zero || view.flags(value).intersects(flags);
    match view.op(value) {
        Op::Shl if view.cx.splat_int(view.operand(value, 0)).is_some_and(|int| int.is_one()) => {
            true
        }
        Op::Shl => keeps_bit(Flags::WRAP) && of(0, is_non_zero),
        Op::LShr => keeps_bit(Flags::EXACT) && of(0, is_non_zero),
        Op::Trunc => keeps_bit(Flags::NUW) && of(0, is_non_zero),
        Op::ZExt => of(0, is_non_zero),
        Op::Select => of(1, is_non_zero) && of(2, is_non_zero),
        // A maximum that is not zero may still have an operand that is.
        Op::UMin | Op::UMax => of(0, false) && of(1, false),
        _ => false,
    }
}

/// Builds the logarithm of a value that [`has_log2`].
fn log2(c: &mut Combiner, value: Value) -> Value {
    let (op, ty) = (c.editor.op(value), c.ty(value));
    if let Some(power) = c.cx.splat_int(value) {
        return c.cx.small_int(ty, power.trailing_zeros().into());
    }
    let of = |c: &mut Combiner, index| log2(c, c.editor.operand(value, index));
    match op {
        Op::Shl | Op::LShr => {
            let (start, amount) = (of(c, 0), c.editor.operand(value, 1));
            c.binary(if op == Op::Shl { Op::Add } else { Op::Sub }, Flags::NONE, start, amount)
        }
        Op::Trunc | Op::ZExt => {
            let source = of(c, 0);
            c.resize(Op::ZExt, source, ty)
        }
        Op::Select => {
            let arms = [of(c, 1), of(c, 2)];
            c.select_like(value, arms[0], arms[1])
        }
        _ => {
            let sides = [of(c, 0), of(c, 1)];
            c.binary(op, Flags::NONE, sides[0], sides[1])
        }
    }
}

/// Gives the logarithm of an operand that is not a constant.
fn of_operand(c: &mut Combiner, inst: Value, index: usize, is_non_zero: bool) -> Option<Value> {
    let power = c.editor.operand(inst, index);
    (power.is_local() && has_log2(c.view(), power, is_non_zero, 0)).then(|| log2(c, power))
}

/// `x * 2^n -> x << n`
pub(crate) fn product(c: &mut Combiner, inst: Value) -> Option<Value> {
    // A constant factor is better kept as one than shifted.
    if c.editor.operand(inst, 1).is_constant() {
        return None;
    }
    let (amount, other) = [0, 1]
        .into_iter()
        .find_map(|index| Some((of_operand(c, inst, index, false)?, 1 - index)))?;
    let (flags, factor) = (c.editor.flags(inst) & Flags::NUW, c.editor.operand(inst, other));
    Some(c.binary(Op::Shl, flags, factor, amount))
}

/// `x /u 2^n -> x >>u n`
pub(crate) fn quotient(c: &mut Combiner, inst: Value) -> Option<Value> {
    let amount = of_operand(c, inst, 1, true)?;
    Some(c.binary(Op::LShr, c.editor.flags(inst), c.editor.operand(inst, 0), amount))
}

/// `cttz(2^n) -> n`, and `ctlz(2^n) -> width - 1 - n`
pub(crate) fn count(c: &mut Combiner, inst: Value) -> Option<Value> {
    let position = of_operand(c, inst, 0, c.editor.operand(inst, 1) == Value::TRUE)?;
    if c.editor.op(inst) == Op::Cttz {
        return Some(position);
    }
    let last = c.cx.small_int(c.ty(inst), i64::from(c.cx.scalar_width(c.ty(inst))?) - 1);
    Some(c.binary(Op::Sub, Flags::WRAP, last, position))
}
