//! The constrained intrinsics that round, run in the world's rounding mode. Exception flags are
//! not kept.

use rustc_apfloat::{Round, ieee};
use theriac_base::{Float, FloatKind, Op, Rounding};
use theriac_ir::{Value, View};

use crate::calls::Invocation;
use crate::machine::{Flow, Machine};
use crate::{Undefined, Val};

const OPERATIONS: [(&str, Op); 5] = [
    ("fadd", Op::FAdd),
    ("fsub", Op::FSub),
    ("fmul", Op::FMul),
    ("fdiv", Op::FDiv),
    ("fma", Op::Fma),
];

/// Each mode, with its name in the LangRef.
pub const ROUNDING_MODES: [(Rounding, &str); 5] = [
    (Rounding::NearestEven, "round.tonearest"),
    (Rounding::Down, "round.downward"),
    (Rounding::Up, "round.upward"),
    (Rounding::TowardZero, "round.towardzero"),
    (Rounding::NearestAway, "round.tonearestaway"),
];

/// The ordinary operation behind `call`, if it is a constrained intrinsic that can be run.
pub fn constrained_operation(view: View, call: Value) -> Option<Op> {
    let name = view.other_intrinsic_name(call)?.strip_prefix(b"experimental.constrained.")?;
    let base = name.split(|&byte| byte == b'.').next()?;
    OPERATIONS.iter().find(|row| row.0.as_bytes() == base).map(|row| row.1)
}

fn round<Soft: rustc_apfloat::Float>(op: Op, operands: &[u128], rounding: Rounding) -> u128 {
    let mode = match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::NearestAway => Round::NearestTiesToAway,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
    };
    let x = |index: usize| Soft::from_bits(operands[index]);
    let result = match op {
        Op::FAdd => x(0).add_r(x(1), mode),
        Op::FSub => x(0).sub_r(x(1), mode),
        Op::FMul => x(0).mul_r(x(1), mode),
        Op::FDiv => x(0).div_r(x(1), mode),
        _ => x(0).mul_add_r(x(1), x(2), mode),
    };
    result.value.to_bits()
}

impl Machine<'_> {
    pub fn constrained(&mut self, op: Op, call: &Invocation) -> Flow<Val> {
        let (view, ty) = (self.view(), call.result_type);
        let count = if op == Op::Fma { 3 } else { 2 };
        let operands = &call.arguments[..count];
        let pure = self.pure(op, ty, view.flags(call.inst), &call.types[..count]);
        if !self.events.is_empty() {
            return self.unsupported("a constrained operation after a call that may set the mode");
        }
        if !pure.flags.is_empty()
            || pure.environment != Default::default()
            || !operands.iter().all(Val::is_fixed)
        {
            return self
                .unsupported("a constrained operation with flags, a denormal mode or undef");
        }
        let kind = self.cx.scalar_type(ty).float_kind().expect("the result is a float");
        let round = match kind {
            FloatKind::Half => round::<ieee::Half>,
            FloatKind::BFloat => round::<ieee::BFloat>,
            FloatKind::Float => round::<ieee::Single>,
            FloatKind::Double => round::<ieee::Double>,
            FloatKind::Fp128 => round::<ieee::Quad>,
            _ => return self.unsupported(format!("a constrained operation on {}", kind.name())),
        };
        let rounding = self.world.rounding();
        self.rounding = Some(rounding);
        let assumed = view.operand(call.inst, count).as_metadata();
        let assumed = assumed.and_then(|node| self.cx.metadata.string(node));
        let assumed = ROUNDING_MODES.iter().find(|mode| Some(mode.1.as_bytes()) == assumed);
        self.require(assumed.is_none_or(|mode| mode.0 == rounding), Undefined::RoundingMode)?;
        // Poison and NaN are what they are in the default mode.
        let nearest = self.apply(pure, operands)?;
        let lane = |(index, nearest): (usize, &Val)| {
            let float = |val: &Val| val.as_bits().map(|bits| Float::from_apint(kind, bits));
            let given: Option<Vec<u128>> =
                operands.iter().map(|val| Some(float(&val.elements()[index])?.bits())).collect();
            match given.filter(|_| float(nearest).is_some_and(|x| !x.is_nan())) {
                Some(given) => {
                    Val::Bits(Float::from_bits(kind, round(op, &given, rounding)).to_apint())
                }
                None => nearest.clone(),
            }
        };
        let mut lanes: Vec<Val> = nearest.elements().iter().enumerate().map(lane).collect();
        Ok(if ty.is_vector() { Val::list(lanes) } else { lanes.remove(0) })
    }
}
