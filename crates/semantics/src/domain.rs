//! The primitives in which every operation is defined.

use theriac_base::{ApInt, FloatKind, Op, Rounding};

use crate::format::{self, FloatClasses};

/// Something that computes with bit vectors: numbers, solver terms or abstract values.
///
/// Every primitive is total. Where its description says *unspecified*, the definitions never let
/// the result be seen. Methods with a body are defined in terms of the others; a domain overrides
/// them only to be quicker or to keep their structure.
pub trait Domain: Sized {
    type Bits: Clone;
    type Bool: Clone;

    fn boolean(&mut self, value: bool) -> Self::Bool;
    fn not(&mut self, a: &Self::Bool) -> Self::Bool;
    fn and(&mut self, a: &Self::Bool, b: &Self::Bool) -> Self::Bool;
    fn or(&mut self, a: &Self::Bool, b: &Self::Bool) -> Self::Bool;

    /// Returns the value of a condition if it is evident. `None` is always correct, but causes work
    /// and choices that turn out not to matter.
    fn known(&self, condition: &Self::Bool) -> Option<bool>;

    fn width(&self, a: &Self::Bits) -> u32;
    fn constant(&mut self, value: ApInt) -> Self::Bits;
    fn ite(&mut self, condition: &Self::Bool, then: &Self::Bits, other: &Self::Bits) -> Self::Bits;
    fn unary(&mut self, op: UnaryOp, a: &Self::Bits) -> Self::Bits;
    fn binary(&mut self, op: BitsOp, a: &Self::Bits, b: &Self::Bits) -> Self::Bits;
    fn compare(&mut self, op: Comparison, a: &Self::Bits, b: &Self::Bits) -> Self::Bool;

    /// Extracts `width` bits from bit `low` up.
    fn extract(&mut self, a: &Self::Bits, low: u32, width: u32) -> Self::Bits;
    fn concat(&mut self, high: &Self::Bits, low: &Self::Bits) -> Self::Bits;
    /// Widens to `width`, which is more than the width of `a`.
    fn extend(&mut self, a: &Self::Bits, width: u32, signed: bool) -> Self::Bits;

    /// Does IEEE-754 arithmetic on bit patterns of format `kind`, rounding to nearest even. Which
    /// NaN it returns is unspecified.
    fn float(&mut self, op: FloatOp, kind: FloatKind, operands: &[&Self::Bits]) -> Self::Bits;

    /// Chooses a value nondeterministically. Zero stands for what LLVM's constant folder picks.
    fn choose(&mut self, width: u32, why: Choice) -> Self::Bits;

    fn undefined_if(&mut self, condition: Self::Bool, why: Ub);

    /// Says that, if `condition` holds, `value` is one plausible result among others that the
    /// definition cannot list. Returns the value to go on with.
    ///
    /// A checker must not refute by such a result in the source, nor rely on it in the target.
    fn inexact_if(&mut self, condition: Self::Bool, why: Inexact, value: Self::Bits) -> Self::Bits;

    /// Chooses any one of `options`. The first is what LLVM's constant folder picks.
    fn pick(&mut self, options: &[Self::Bits], why: Choice) -> Self::Bits {
        let mut picked = options[0].clone();
        if options.len() > 1 {
            let width = (options.len() - 1).ilog2() + 1;
            let index = self.choose(width, why);
            for (position, option) in options.iter().enumerate().skip(1) {
                let position = self.constant(ApInt::from_u64(width, position as u64));
                let here = self.compare(Comparison::Eq, &index, &position);
                picked = self.ite(&here, option, &picked);
            }
        }
        picked
    }

    /// Returns whether the exact result of `op` differs from the wrapped one.
    fn overflows(
        &mut self,
        op: Wrapping,
        signed: bool,
        a: &Self::Bits,
        b: &Self::Bits,
    ) -> Self::Bool {
        let width = self.width(a);
        let wide = if op == Wrapping::Mul { 2 * width } else { width + 1 };
        let (wide_a, wide_b) = (self.extend(a, wide, signed), self.extend(b, wide, signed));
        let exact = self.binary(op.into(), &wide_a, &wide_b);
        let wrapped = self.binary(op.into(), a, b);
        let wrapped = self.extend(&wrapped, wide, signed);
        let same = self.compare(Comparison::Eq, &exact, &wrapped);
        self.not(&same)
    }

    /// Returns whether a float is in one of `classes`.
    fn in_classes(&mut self, kind: FloatKind, a: &Self::Bits, classes: FloatClasses) -> Self::Bool {
        format::in_classes(self, kind, a, classes)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum UnaryOp {
    Not,
    Neg,
    Ctpop,
    /// For an operand of zero this gives the width, as does `Cttz`.
    Ctlz,
    Cttz,
    Bswap,
    BitReverse,
}

/// Division by zero and shifts by the width or more are unspecified. The least signed value
/// divided by -1 wraps.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum BitsOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    Eq,
    Ult,
    Slt,
}

/// The operations that can overflow.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Wrapping {
    Add,
    Sub,
    Mul,
}

impl From<Wrapping> for BitsOp {
    fn from(op: Wrapping) -> BitsOp {
        match op {
            Wrapping::Add => BitsOp::Add,
            Wrapping::Sub => BitsOp::Sub,
            Wrapping::Mul => BitsOp::Mul,
        }
    }
}

/// Comparisons, signs, classes, minimum and maximum are defined on the bits and are not here.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    RoundToIntegral(Rounding),
    /// Converts to another format.
    Convert(FloatKind),
    /// The operand is an integer of any width, and `kind` is the result's format.
    FromInt {
        signed: bool,
    },
    /// Rounds toward zero. Unspecified where the result does not fit.
    ToInt {
        signed: bool,
        width: u32,
    },
    /// The first operand times two to the power of the second, a signed 32-bit integer.
    Scale,
    /// `sin`, `pow` and the like: some function of the operands. The exponent of `powi` is a
    /// signed 32-bit integer.
    Library(Op),
}

/// Why an execution can go more than one way.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Choice {
    /// One use of an `undef`.
    Undef,
    Freeze,
    NanSign,
    NanPayload,
    /// Whether a signaling NaN is treated as a quiet one.
    SignalingNan,
    /// The sign of a zero under `nsz`.
    ZeroSign,
    /// Whether a subnormal result is flushed.
    Flush,
    /// Whether `fmuladd` rounds once or twice.
    Fusion,
    /// Which way a fixed-point product rounds.
    Rounding,
    /// A result that the LangRef leaves open, such as `lrint` of a huge number.
    Unspecified,
}

/// Undefined behaviour of an operation on values.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Ub {
    DivisionByZero,
    DivisionByPoison,
    DivisionOverflow,
    FixedPointOverflow,
}

impl Ub {
    pub fn describe(self) -> &'static str {
        match self {
            Ub::DivisionByZero => "division by zero",
            Ub::DivisionByPoison => "division by poison",
            Ub::DivisionOverflow => "signed division overflows",
            Ub::FixedPointOverflow => "fixed-point multiplication overflows",
        }
    }
}

/// Why a result is not pinned down.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Inexact {
    /// `reassoc`, `arcp`, `contract` or `afn`, which license rewrites. The value given is the one
    /// without the flag, which is always allowed.
    Rewrite(theriac_base::Flags),
    /// A function whose last bits depend on the math library.
    Library,
    /// A subnormal under `"denormal-fp-math"="dynamic"`.
    DynamicDenormals,
    /// `ppc_fp128`, or an `x86_fp80` that is not canonical. The value given may be wrong.
    Format,
}

impl Inexact {
    pub fn describe(self) -> &'static str {
        match self {
            Inexact::Rewrite(_) => "a fast-math flag allows other results",
            Inexact::Library => "the result depends on the math library",
            Inexact::DynamicDenormals => "the result depends on the dynamic denormal mode",
            Inexact::Format => "ppc_fp128 and non-canonical x86_fp80 values are not modelled",
        }
    }
}
