//! Turns `ldexp` by a constant into a product. This is not a rule, since the solver does not prove
//! it in time.

use theriac_analysis::float_environment;
use theriac_base::{Flags, Float, Op};
use theriac_ir::Value;
use theriac_semantics::FloatEnvironment;

use crate::instcombine::Combiner;

/// `ldexp x, 3 -> x * 8.0`, and `ldexp x, (zext b) -> x * (b ? 2.0 : 1.0)`. Both sides round the
/// same number once, provided that the format has the power of two.
pub(crate) fn to_product(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let ([x, exponent], flags) = (view.matches(inst, Op::Ldexp)?, view.flags(inst));
    let kind = cx.scalar_type(ty).float_kind().filter(|kind| kind.is_ieee())?;
    (float_environment(view) == FloatEnvironment::default()).then_some(())?;
    let power = |exponent| {
        let power = Float::one(kind).ldexp(exponent);
        (power.is_finite() && !power.is_zero()).then(|| cx.float(ty, power.to_apint()))
    };
    let factor = match view.op(exponent) {
        op @ (Op::ZExt | Op::SExt) => {
            let condition = view.operand(exponent, 0);
            (cx.scalar_width(view.ty(condition))? == 1).then_some(())?;
            let arms = [power(if op == Op::ZExt { 1 } else { -1 })?, power(0)?];
            c.op(Op::Select, ty, Flags::NONE, &[condition, arms[0], arms[1]])
        }
        _ => power(cx.splat_int(exponent)?.to_i64()?.try_into().ok()?)?,
    };
    Some(c.binary(Op::FMul, flags, x, factor))
}
