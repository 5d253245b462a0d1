//! Simplifies `br`, `switch`, `unreachable` and the condition of `assume`.

use theriac_base::{ApInt, Op};
use theriac_ir::{Type, Value};

use crate::instcombine::integer::invert::swap_sides;
use crate::instcombine::{Combiner, prefers_type};

/// `br (not c), a, b -> br c, b, a`, and branches whose condition is constant or does not matter.
pub(crate) fn condition(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [condition, if_true, if_false] = c.editor.matches(inst, Op::CondBr)?;
    if condition.is_constant() {
        return c.follow_constant_branch(inst);
    }
    if if_true == if_false {
        return c.set_operand(inst, 0, Value::FALSE);
    }
    let operand = c.not_operand(condition)?;
    swap_sides(c.editor, inst);
    c.set_operand(inst, 0, operand)
}

pub(crate) fn switch(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, condition) = (c.cx, c.editor.operand(inst, 0));
    if condition.is_constant() {
        return c.follow_constant_branch(inst);
    }
    let cases: Vec<ApInt> =
        c.editor.cases(inst).map(|(value, _)| cx.int_value(value)).collect::<Option<_>>()?;
    let (condition, cases) =
        undo_operation(c, condition, &cases).or_else(|| narrow_switch(c, condition, &cases))?;
    for (index, case) in cases.iter().enumerate() {
        c.editor.set_operand(inst, 2 + 2 * index, cx.scalar_int(case));
    }
    c.set_operand(inst, 0, condition)
}

/// `switch (x + K)` becomes `switch x` with `K` taken from each case, and likewise for the other
/// operations that can be undone.
fn undo_operation(c: &Combiner, condition: Value, cases: &[ApInt]) -> Option<(Value, Vec<ApInt>)> {
    let (op, operands) = (c.editor.op(condition), c.editor.operands(condition));
    let map = |operand: Value, undo: &dyn Fn(&ApInt) -> Option<ApInt>| {
        Some((operand, cases.iter().map(undo).collect::<Option<_>>()?))
    };
    match (op, operands) {
        (Op::Add, &[x, k]) if let Some(k) = c.cx.int_value(k) => map(x, &|case| Some(case - &k)),
        (Op::Xor, &[x, k]) if let Some(k) = c.cx.int_value(k) => map(x, &|case| Some(case ^ &k)),
        (Op::Sub, &[k, x]) if let Some(k) = c.cx.int_value(k) => map(x, &|case| Some(&k - case)),
        (Op::ZExt | Op::SExt, &[x]) => {
            let width = c.ty(x).int_width()?;
            let needed = |case: &ApInt| {
                if op == Op::ZExt { case.active_bits() } else { case.significant_bits() }
            };
            map(x, &|case| (needed(case) <= width).then(|| case.trunc(width)))
        }
        _ => None,
    }
}

/// Drops the leading bits in which the condition and all cases agree.
fn narrow_switch(
    c: &mut Combiner,
    condition: Value,
    cases: &[ApInt],
) -> Option<(Value, Vec<ApInt>)> {
    let (known, width) = (c.query().known_bits(condition), c.ty(condition).int_width()?);
    let zeros = cases.iter().map(ApInt::leading_zeros).fold(known.zeros().leading_ones(), u32::min);
    let ones = cases.iter().map(ApInt::leading_ones).fold(known.ones().leading_ones(), u32::min);
    let needed = Some(width - zeros.max(ones)).filter(|needed| (1..width).contains(needed))?;
    if !prefers_type(c.cx, Type::int(width), Type::int(needed)) {
        return None;
    }
    let narrow = c.editor.before(c.current).cast(Op::Trunc, condition, Type::int(needed));
    Some((narrow, cases.iter().map(|case| case.trunc(needed)).collect()))
}

/// Erases the instructions that always lead to `unreachable`, since they never run either.
pub(crate) fn erase_before_unreachable(c: &mut Combiner, inst: Value) -> Option<Value> {
    let mut erased = None;
    while let Some(previous) = c.editor.previous_inst(inst)
        && !c.editor.op(previous).is_exception_pad()
        && c.ty(previous) != Type::TOKEN
        && c.view().always_continues(previous)
    {
        c.editor.erase_with_poison(previous);
        erased = Some(inst);
    }
    erased
}

/// `assume (a && b) -> assume a; assume b`. An `assume` that says nothing new is erased.
pub(crate) fn assume(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [condition] = c.editor.matches(inst, Op::Assume).filter(|_| !c.view().has_bundles(inst))?;
    let repeats = |next| c.editor.op(next) == Op::Assume && c.editor.operand(next, 0) == condition;
    if condition == Value::TRUE || c.editor.next_inst(inst).is_some_and(repeats) {
        c.editor.erase(inst);
        return Some(inst);
    }
    let parts = match c.not_operand(condition) {
        Some(either) => match (c.editor.op(either), c.editor.operands(either)) {
            (Op::Or, &[a, b]) | (Op::Select, &[a, Value::TRUE, b]) => [c.not(a), c.not(b)],
            _ => return None,
        },
        None => match (c.editor.op(condition), c.editor.operands(condition)) {
            (Op::And, &[a, b]) | (Op::Select, &[a, b, Value::FALSE]) => [a, b],
            _ => return None,
        },
    };
    let first = c.editor.duplicate(inst);
    c.editor.set_operand(first, 0, parts[0]);
    c.editor.insert(first, theriac_ir::Position::Before(inst));
    c.set_operand(inst, 0, parts[1])
}
