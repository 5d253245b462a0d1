//! The domain of plain numbers, and constant folding with it.

use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, Float, FloatKind, Op};

use crate::{
    BitsOp, Choice, Comparison, Domain, FloatOp, Inexact, Lane, Operation, Ub, UnaryOp, Wrapping,
    eval,
};

pub type ConcreteLane = Lane<ApInt, bool>;

impl ConcreteLane {
    pub fn defined(bits: ApInt) -> Self {
        Lane::new(bits, false)
    }

    pub fn poison(width: u32) -> Self {
        Lane::new(ApInt::zero(width), true)
    }

    /// Returns the bits, unless they are poison.
    pub fn value(&self) -> Option<&ApInt> {
        (!self.poison).then_some(&self.bits)
    }
}

/// Resolves nondeterminism.
pub trait Chooser {
    /// Chooses any value of `width` bits.
    fn bits(&mut self, width: u32, why: Choice) -> ApInt;
    /// Chooses any number below `count`, which is at least two.
    fn index(&mut self, count: usize, why: Choice) -> usize;
}

impl<C: Chooser + ?Sized> Chooser for &mut C {
    fn bits(&mut self, width: u32, why: Choice) -> ApInt {
        (**self).bits(width, why)
    }

    fn index(&mut self, count: usize, why: Choice) -> usize {
        (**self).index(count, why)
    }
}

/// Always chooses zero, which gives the result of LLVM's constant folder.
#[derive(Clone, Copy, Default, Debug)]
pub struct ChooseZero;

impl Chooser for ChooseZero {
    fn bits(&mut self, width: u32, _: Choice) -> ApInt {
        ApInt::zero(width)
    }

    fn index(&mut self, _: usize, _: Choice) -> usize {
        0
    }
}

/// Computes with numbers, and notes what happened on the way.
#[derive(Clone, Default, Debug)]
pub struct Concrete<C = ChooseZero> {
    pub chooser: C,
    /// The first undefined behaviour.
    pub ub: Option<Ub>,
    /// Why the result is only one of several. A reason that makes it unreliable takes precedence.
    pub inexact: Option<Inexact>,
    /// How many choices were made.
    pub choices: u32,
}

impl<C: Chooser> Concrete<C> {
    pub fn new(chooser: C) -> Self {
        Concrete { chooser, ub: None, inexact: None, choices: 0 }
    }

    /// Returns whether every result so far is one that the program could give.
    pub fn is_reliable(&self) -> bool {
        !matches!(self.inexact, Some(Inexact::DynamicDenormals | Inexact::Format))
    }

    fn note_inexact(&mut self, why: Inexact) {
        if self.is_reliable() {
            self.inexact = Some(why);
        }
    }
}

/// Folds a lane-wise operation on constants, or returns `None` if no constant may replace it.
/// Undefined behaviour gives poison. Functions of the math library are computed by the `libm`
/// crate.
pub fn fold(
    operation: &Operation,
    flags: Flags,
    operands: &[ConcreteLane],
) -> Option<ConcreteLane> {
    let mut domain = Concrete::new(ChooseZero);
    let lane = eval(&mut domain, operation, &flags.into(), operands);
    if domain.ub.is_some() {
        return Some(Lane::poison(operation.result.width()));
    }
    domain.is_reliable().then_some(lane)
}

impl<C: Chooser> Domain for Concrete<C> {
    type Bits = ApInt;
    type Bool = bool;

    fn boolean(&mut self, value: bool) -> bool {
        value
    }

    fn not(&mut self, a: &bool) -> bool {
        !a
    }

    fn and(&mut self, a: &bool, b: &bool) -> bool {
        a & b
    }

    fn or(&mut self, a: &bool, b: &bool) -> bool {
        a | b
    }

    fn known(&self, condition: &bool) -> Option<bool> {
        Some(*condition)
    }

    fn width(&self, a: &ApInt) -> u32 {
        a.width()
    }

    fn constant(&mut self, value: ApInt) -> ApInt {
        value
    }

    fn ite(&mut self, condition: &bool, then: &ApInt, other: &ApInt) -> ApInt {
        if *condition { then.clone() } else { other.clone() }
    }

    fn unary(&mut self, op: UnaryOp, a: &ApInt) -> ApInt {
        let count = |count: u32| ApInt::from_u64(a.width(), count.into());
        match op {
            UnaryOp::Not => !a,
            UnaryOp::Neg => -a,
            UnaryOp::Ctpop => count(a.count_ones()),
            UnaryOp::Ctlz => count(a.leading_zeros()),
            UnaryOp::Cttz => count(a.trailing_zeros()),
            UnaryOp::Bswap => a.swap_bytes(),
            UnaryOp::BitReverse => a.reverse_bits(),
        }
    }

    #[inline]
    fn binary(&mut self, op: BitsOp, a: &ApInt, b: &ApInt) -> ApInt {
        match op {
            BitsOp::Add => a + b,
            BitsOp::Sub => a - b,
            BitsOp::Mul => a * b,
            BitsOp::UDiv | BitsOp::SDiv | BitsOp::URem | BitsOp::SRem if b.is_zero() => b.clone(),
            BitsOp::UDiv => a.udiv(b),
            BitsOp::SDiv => a.sdiv(b),
            BitsOp::URem => a.urem(b),
            BitsOp::SRem => a.srem(b),
            BitsOp::And => a & b,
            BitsOp::Or => a | b,
            BitsOp::Xor => a ^ b,
            BitsOp::Shl => a.shl(b.limited(a.width())),
            BitsOp::LShr => a.lshr(b.limited(a.width())),
            BitsOp::AShr => a.ashr(b.limited(a.width())),
        }
    }

    #[inline]
    fn compare(&mut self, op: Comparison, a: &ApInt, b: &ApInt) -> bool {
        match op {
            Comparison::Eq => a == b,
            Comparison::Ult => a.ult(b),
            Comparison::Slt => a.slt(b),
        }
    }

    fn extract(&mut self, a: &ApInt, low: u32, width: u32) -> ApInt {
        a.extract(low, width)
    }

    fn concat(&mut self, high: &ApInt, low: &ApInt) -> ApInt {
        high.concat(low)
    }

    fn extend(&mut self, a: &ApInt, width: u32, signed: bool) -> ApInt {
        if signed { a.sext(width) } else { a.zext(width) }
    }

    fn float(&mut self, op: FloatOp, kind: FloatKind, operands: &[&ApInt]) -> ApInt {
        let float = |index: usize| Float::from_apint(kind, operands[index]);
        let exponent = || operands[1].low_u64() as i32;
        let result = match op {
            FloatOp::Add => float(0) + float(1),
            FloatOp::Sub => float(0) - float(1),
            FloatOp::Mul => float(0) * float(1),
            FloatOp::Div => float(0) / float(1),
            FloatOp::Rem => float(0) % float(1),
            FloatOp::Fma => float(0).fma(float(1), float(2)),
            FloatOp::Sqrt => float(0).sqrt(),
            FloatOp::RoundToIntegral(rounding) => float(0).round_to_integral(rounding),
            FloatOp::Convert(to) => float(0).convert(to),
            FloatOp::FromInt { signed } => Float::from_int(kind, operands[0], signed),
            FloatOp::ToInt { signed, width } => return float(0).to_int_saturating(width, signed),
            FloatOp::Scale => float(0).ldexp(exponent()),
            FloatOp::Library(op) => {
                if kind.bits() > 64 {
                    self.note_inexact(Inexact::Format);
                }
                let second = match op {
                    Op::Powi => exponent().into(),
                    _ => float(operands.len() - 1).to_f64(),
                };
                Float::from_f64(kind, library_function(op, float(0).to_f64(), second))
            }
        };
        result.to_apint()
    }

    fn choose(&mut self, width: u32, why: Choice) -> ApInt {
        self.choices = self.choices.saturating_add(1);
        self.chooser.bits(width, why)
    }

    fn undefined_if(&mut self, condition: bool, why: Ub) {
        if condition {
            self.ub.get_or_insert(why);
        }
    }

    fn inexact_if(&mut self, condition: bool, why: Inexact, value: ApInt) -> ApInt {
        if condition {
            self.note_inexact(why);
        }
        value
    }

    fn pick(&mut self, options: &[ApInt], why: Choice) -> ApInt {
        let mut distinct = SmallVec::<[&ApInt; 8]>::new();
        for option in options {
            if !distinct.contains(&option) {
                distinct.push(option);
            }
        }
        if distinct.len() == 1 {
            return options[0].clone();
        }
        self.choices = self.choices.saturating_add(1);
        distinct[self.chooser.index(distinct.len(), why)].clone()
    }

    fn overflows(&mut self, op: Wrapping, signed: bool, a: &ApInt, b: &ApInt) -> bool {
        match (op, signed) {
            (Wrapping::Add, false) => a.uadd_overflow(b).1,
            (Wrapping::Add, true) => a.sadd_overflow(b).1,
            (Wrapping::Sub, false) => a.usub_overflow(b).1,
            (Wrapping::Sub, true) => a.ssub_overflow(b).1,
            (Wrapping::Mul, false) => a.umul_overflow(b).1,
            (Wrapping::Mul, true) => a.smul_overflow(b).1,
        }
    }
}

/// Uses the `libm` crate, because the host's library would make the last bit depend on the machine.
fn library_function(op: Op, x: f64, y: f64) -> f64 {
    match op {
        Op::Sin => libm::sin(x),
        Op::Cos => libm::cos(x),
        Op::Tan => libm::tan(x),
        Op::Asin => libm::asin(x),
        Op::Acos => libm::acos(x),
        Op::Atan => libm::atan(x),
        Op::Sinh => libm::sinh(x),
        Op::Cosh => libm::cosh(x),
        Op::Tanh => libm::tanh(x),
        Op::Exp => libm::exp(x),
        Op::Exp2 => libm::exp2(x),
        Op::Exp10 => libm::pow(10.0, x),
        Op::Log => libm::log(x),
        Op::Log2 => libm::log2(x),
        Op::Log10 => libm::log10(x),
        Op::Pow | Op::Powi => libm::pow(x, y),
        Op::Atan2 => libm::atan2(x, y),
        _ => unreachable!("{op:?} is not a function of the math library"),
    }
}
