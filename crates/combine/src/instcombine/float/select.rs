//! Puts a select on a comparison of floats into LLVM's form.

use theriac_base::{Flags, FloatPredicate, Op};
use theriac_ir::{Detail, Value};

use crate::instcombine::Combiner;
use crate::instcombine::integer::invert::swap_sides;

/// `x ult y ? x : y -> x oge y ? y : x`. This is not a rule, since a pattern matches the inverse
/// comparison too.
pub(crate) fn ordered_comparison(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [condition, a, b] = view.matches(inst, Op::Select)?;
    let predicate = view.float_predicate(condition)?;
    let compared = view.operands(condition);
    (predicate.outcomes() & FloatPredicate::UNORDERED != 0
        && (compared == [a, b] || compared == [b, a])
        && view.has_one_use(condition)
        && view.debug_uses(condition).next().is_none())
    .then_some(())?;
    // Either arm was compared, so what poisons the comparison poisons the select already.
    let flags = view.flags(inst) | view.flags(condition) & (Flags::NNAN | Flags::NINF);
    c.editor.set_detail(condition, Detail::FloatCompare(predicate.inverse()));
    c.editor.set_flags(inst, flags);
    swap_sides(c.editor, inst);
    Some(inst)
}

/// Adds `nnan` to `x ult 0.0 ? fneg nnan x : x`, which is poison already if `x` is a NaN. This is
/// not a rule, since the prover cannot choose an undef `x` for it.
pub(crate) fn never_nan(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [condition, a, b] = view.matches(inst, Op::Select)?;
    let if_unordered = view.float_predicate(condition)?.outcomes() & FloatPredicate::UNORDERED != 0;
    let ((negation, x), flags) = (if if_unordered { (a, b) } else { (b, a) }, view.flags(inst));
    (view.matches(negation, Op::FNeg) == Some([x])
        && view.flags(negation).contains(Flags::NNAN)
        && view.operand(condition, 0) == x
        && !flags.contains(Flags::NNAN))
    .then(|| c.editor.set_flags(inst, flags | Flags::NNAN))?;
    Some(inst)
}
