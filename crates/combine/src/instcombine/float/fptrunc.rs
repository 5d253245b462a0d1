//! `fptrunc (op (fpext x), (fpext y)) -> op x, y`, where rounding twice equals rounding once.
//!
//! That holds for `+`, `-`, `*`, `/` and `sqrt` if the wide format has at least twice the precision
//! and two bits more, and for `frem`, which is exact. This is not a rule, since the solver cannot
//! prove it at these widths.

use smallvec::SmallVec;
use theriac_analysis::float_environment;
use theriac_base::{Flags, Float, FloatKind, Op};
use theriac_ir::Value;
use theriac_semantics::FloatEnvironment;

use crate::instcombine::Combiner;
use crate::instsimplify::MAX_LANES;

fn rounds_alike(narrow: FloatKind, wide: FloatKind) -> bool {
    narrow.is_ieee()
        && wide != FloatKind::PpcFp128
        && wide.precision() >= 2 * narrow.precision() + 2
        && wide.exponent_bits() > narrow.exponent_bits()
}

pub(crate) fn narrow_arithmetic(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let wide = Some(view.operand(inst, 0)).filter(|&wide| view.has_one_use(wide))?;
    let op = Some(view.op(wide)).filter(|op| {
        matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::Sqrt)
    })?;
    let (to, from) =
        (cx.scalar_type(ty).float_kind()?, cx.scalar_type(view.ty(wide)).float_kind()?);
    if !rounds_alike(to, from) || float_environment(view) != FloatEnvironment::default() {
        return None;
    }
    let exact_lane = |lane: Value| {
        let constant = Float::from_apint(from, cx.float_bits(lane)?);
        let narrow = constant.convert_exactly(to).filter(|_| !constant.is_nan())?;
        Some(cx.float(cx.scalar_type(ty), narrow.to_apint()))
    };
    let narrowed =
        |&operand: &Value| match (view.matches(operand, Op::FPExt), cx.splat_value(operand)) {
            (Some([source]), _) => {
                let kind = cx.scalar_type(view.ty(source)).float_kind()?;
                let fits = kind.precision() < to.precision() && kind.bits() < to.bits();
                (kind == to || fits && view.has_one_use(operand)).then_some(source)
            }
            (_, Some(lane)) => Some(cx.splat(ty, exact_lane(lane)?)),
            _ => {
                let lanes = (0..cx.lanes(ty).filter(|&lanes| lanes <= MAX_LANES)?)
                    .map(|lane| exact_lane(cx.element(operand, lane.into())?));
                Some(cx.aggregate(ty, &lanes.collect::<Option<Vec<_>>>()?))
            }
        };
    let mut operands: SmallVec<[Value; 2]> =
        view.operands(wide).iter().map(narrowed).collect::<Option<_>>()?;
    // What is finite in the wide format may overflow in the narrow one.
    let flags = view.flags(wide) - Flags::NINF.when(!view.flags(inst).contains(Flags::NINF));
    let flags = flags - Flags::NSZ.when(!view.flags(inst).contains(Flags::NSZ));
    for operand in &mut operands {
        if c.ty(*operand) != ty {
            *operand = c.op(Op::FPExt, ty, Flags::NONE, &[*operand]);
        }
    }
    Some(c.op(op, ty, flags, &operands))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_twice_changes_nothing_for_the_pairs_of_formats_that_qualify() {
        let mut rng = fastrand::Rng::with_seed(3);
        let pairs =
            FloatKind::ALL.into_iter().flat_map(|narrow| FloatKind::ALL.map(|wide| (narrow, wide)));
        let pairs: Vec<_> = pairs.filter(|&(narrow, wide)| rounds_alike(narrow, wide)).collect();
        assert!(pairs.contains(&(FloatKind::Float, FloatKind::Double)));
        let operations: [fn(Float, Float) -> Float; 6] =
            [|a, b| a + b, |a, b| a - b, |a, b| a * b, |a, b| a / b, |a, b| a % b, |a, _| a.sqrt()];
        for (narrow, wide) in pairs {
            for operation in operations.into_iter().cycle().take(2500) {
                let [a, b] = [(); 2].map(|()| Float::from_bits(narrow, rng.u128(..)));
                let (once, twice) =
                    (operation(a, b), operation(a.convert(wide), b.convert(wide)).convert(narrow));
                assert!(
                    once == twice || once.is_nan() && twice.is_nan(),
                    "{a:?} and {b:?} in {wide:?}"
                );
            }
        }
    }
}
