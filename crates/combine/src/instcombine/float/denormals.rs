//! Tests of floats in a function that reads subnormals as zero. These are not rules, since rules
//! are proven for the default mode.

use theriac_analysis::{class, float_environment};
use theriac_base::{Flags, Float, FloatKind, FloatPredicate, Op};
use theriac_ir::{Detail, Type, Value};
use theriac_semantics::DenormalMode;

use crate::Expression;
use crate::instcombine::Combiner;

/// The format of `x`, if its subnormals are certain to be read as zero.
fn flushed_format(c: &Combiner, x: Value) -> Option<FloatKind> {
    let kind = c.cx.scalar_type(c.ty(x)).float_kind().filter(|kind| kind.is_ieee())?;
    let mode = float_environment(c.view()).denormals(kind).input;
    matches!(mode, DenormalMode::PreserveSign | DenormalMode::PositiveZero).then_some(kind)
}

fn compare_with_zero(c: &mut Combiner, inst: Value, outcomes: u8, x: Value) -> Value {
    let operands = [x, c.cx.zero(c.ty(x))];
    let ty = c.cx.with_scalar(c.ty(x), Type::I1);
    c.build(Expression {
        detail: Detail::FloatCompare(FloatPredicate::from_outcomes(outcomes)),
        flags: c.editor.flags(inst) & Flags::FAST,
        ..Expression::new(Op::FCmp, ty, &operands)
    })
}

/// `fabs x < the least normal -> x == 0.0`
pub(crate) fn below_least_normal(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let [x] = view.matches(view.operand(inst, 0), Op::Fabs)?;
    let bound = cx.float_bits(cx.splat_value(view.operand(inst, 1))?)?;
    let kind = flushed_format(c, x)?;
    (Float::from_apint(kind, bound).bits() == 1 << (kind.precision() - 1)).then_some(())?;
    let outcomes = view.float_predicate(inst)?.outcomes();
    let zero_outcomes = match FloatPredicate::from_outcomes(outcomes & !FloatPredicate::UNORDERED) {
        FloatPredicate::Olt => FloatPredicate::EQUAL,
        FloatPredicate::Oge => FloatPredicate::LESS | FloatPredicate::GREATER,
        _ => return None,
    };
    Some(compare_with_zero(c, inst, zero_outcomes | outcomes & FloatPredicate::UNORDERED, x))
}

/// `is.fpclass x, mask -> fcmp x, 0.0`, where that comparison holds for just these classes.
pub(crate) fn class_test(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [x, mask] = c.editor.matches(inst, Op::IsFPClass)?;
    flushed_format(c, x).filter(|_| !c.view().is_strict(Op::FCmp))?;
    let mask = c.cx.unsigned_value(mask)? as u16;
    let groups = [
        (FloatPredicate::UNORDERED, class::NAN),
        (FloatPredicate::EQUAL, class::ZERO | class::SUBNORMAL),
        (FloatPredicate::LESS, class::BELOW_ZERO & !class::SUBNORMAL),
        (FloatPredicate::GREATER, class::ABOVE_ZERO & !class::SUBNORMAL),
    ];
    let outcomes = groups.into_iter().try_fold(0, |outcomes, (outcome, classes)| {
        let held = mask & classes;
        if held == 0 { Some(outcomes) } else { (held == classes).then_some(outcomes | outcome) }
    })?;
    Some(compare_with_zero(c, inst, outcomes, x))
}
