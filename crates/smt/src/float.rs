//! Floating-point operations on bit patterns.

mod circuits;
mod compact;
mod lemmas;
mod unpacked;

use theriac_base::{ApInt, Float, FloatKind, Rounding};

use crate::{Term, Terms};

/// Rounds to nearest, ties to even.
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
    /// Rounds to an integral value of the same format.
    Round(Rounding),
    /// Converts to another format.
    Convert(FloatKind),
    /// The operand is an integer of any width, and the format is that of the result.
    FromInt {
        signed: bool,
    },
    /// Rounds towards zero and saturates; NaN gives zero.
    ToInt {
        signed: bool,
        width: u32,
    },
    /// The first operand times two to the power of the second, a signed 32-bit integer.
    Scale,
}

impl FloatOp {
    pub(crate) fn result_width(self, kind: FloatKind) -> u32 {
        match self {
            FloatOp::Convert(to) => to.bits(),
            FloatOp::ToInt { width, .. } => width,
            _ => kind.bits(),
        }
    }

    pub(crate) fn evaluate(self, kind: FloatKind, operands: &[ApInt]) -> ApInt {
        let operand = |index: usize| Float::from_apint(kind, &operands[index]);
        let a = operand(0);
        let result = match self {
            FloatOp::Add => a + operand(1),
            FloatOp::Sub => a - operand(1),
            FloatOp::Mul => a * operand(1),
            FloatOp::Div => a / operand(1),
            FloatOp::Rem => a % operand(1),
            FloatOp::Fma => a.fma(operand(1), operand(2)),
            FloatOp::Sqrt => a.sqrt(),
            FloatOp::Round(rounding) => a.round_to_integral(rounding),
            FloatOp::Convert(to) => a.convert(to),
            FloatOp::FromInt { signed } => Float::from_int(kind, &operands[0], signed),
            FloatOp::ToInt { signed, width } => return a.to_int_saturating(width, signed),
            FloatOp::Scale => a.ldexp(operands[1].low_u64() as i32),
        };
        if result.is_nan() { Float::nan(result.kind()) } else { result }.to_apint()
    }
}

impl Terms {
    pub(crate) fn rewrite_float(
        &self,
        op: FloatOp,
        kind: FloatKind,
        [a, b, c]: [Term; 3],
    ) -> Option<Term> {
        if kind == FloatKind::PpcFp128 {
            return None;
        }
        let constant = |value: Float| self.constant(value.to_apint());
        let negated = |x| self.xor(x, constant(-Float::zero(kind)));
        let unchanged = |x| {
            let x = self.compact(kind, x);
            self.ite(self.is_nan(kind, x), constant(Float::nan(kind)), self.expand(kind, x))
        };
        let one = Float::one(kind);
        let second = self.as_const(b).map(|bits| Float::from_apint(kind, &bits));
        Some(match (op, second) {
            (FloatOp::Sub, _) => self.float(FloatOp::Add, kind, &[a, negated(b)]),
            (FloatOp::Add, Some(zero)) if zero.is_negative_zero() => unchanged(a),
            (FloatOp::Add, _) if a == b => {
                self.float(FloatOp::Mul, kind, &[a, constant(one + one)])
            }
            (FloatOp::Mul, Some(factor)) if factor == one => unchanged(a),
            (FloatOp::Mul, Some(factor)) if factor == -one => unchanged(negated(a)),
            (FloatOp::Div, Some(divisor)) => {
                self.float(FloatOp::Mul, kind, &[a, constant(divisor.exact_inverse()?)])
            }
            (FloatOp::Fma, Some(factor)) if factor.abs() == one => {
                self.float(FloatOp::Add, kind, &[if factor == one { a } else { negated(a) }, c])
            }
            (FloatOp::Fma, _) if self.is_float_zero(c) == Term::TRUE => {
                // Only a product that is exactly zero takes its sign from the sum.
                let product = self.float(FloatOp::Mul, kind, &[a, b]);
                let has_zero = self.or(self.is_float_zero(a), self.is_float_zero(b));
                self.ite(
                    self.and(has_zero, self.is_float_zero(product)),
                    self.and(product, c),
                    product,
                )
            }
            _ => return None,
        })
    }
}
