//! Each float operation in terms of bit vectors.

use theriac_base::{ApInt, Float, FloatKind, Rounding};

use super::FloatOp;
use super::compact::compact_width;
use super::unpacked::Unpacked;
use crate::{Term, Terms};

impl Terms {
    /// A term without floats that equals the operation. There is none for `ppc_fp128`, nor for the
    /// remainder of `x86_fp80` and `fp128`.
    pub(crate) fn float_circuit(
        &self,
        op: FloatOp,
        kind: FloatKind,
        operands: [Term; 3],
    ) -> Option<Term> {
        let (result_kind, range) = match op {
            FloatOp::Convert(to) => (to, to.exponent_bits()),
            FloatOp::FromInt { .. } => (kind, self.width(operands[0]).ilog2() + 1),
            FloatOp::ToInt { width, .. } => (kind, width.ilog2() + 1),
            FloatOp::Scale => (kind, 17),
            FloatOp::Rem if kind.bits() > 64 => return None,
            _ => (kind, 0),
        };
        if [kind, result_kind].contains(&FloatKind::PpcFp128) {
            return None;
        }
        let [a, b, c] = operands.map(|operand| self.compact_operand(op, kind, operand));
        let exponent_width = range.max(kind.exponent_bits()).max(6) + 3;
        let circuit = Circuit { t: self, kind, result_kind, exponent_width };
        let result = match op {
            FloatOp::Add => circuit.add(a, b),
            FloatOp::Sub => {
                circuit.add(a, self.concat(self.not(self.is_negative(b)), self.magnitude(b)))
            }
            FloatOp::Mul => circuit.mul(a, b),
            FloatOp::Div => circuit.div(a, b),
            FloatOp::Rem => circuit.rem(a, b),
            FloatOp::Fma => circuit.fma(a, b, c),
            FloatOp::Sqrt => circuit.sqrt(a),
            FloatOp::Round(rounding) => circuit.round_to_integral(a, rounding),
            FloatOp::Convert(_) => circuit.finish_unary(a, circuit.unpack(a)),
            FloatOp::FromInt { signed } => circuit.int_to_float(a, signed),
            FloatOp::ToInt { signed, width } => {
                return Some(circuit.float_to_int(a, signed, width));
            }
            FloatOp::Scale => circuit.scale(a, b),
        };
        Some(self.expand(result_kind, result))
    }
}

struct Circuit<'a> {
    t: &'a Terms,
    kind: FloatKind,
    result_kind: FloatKind,
    exponent_width: u32,
}

impl Circuit<'_> {
    fn unpack(&self, x: Term) -> Unpacked {
        self.t.unpack(self.kind, x, self.exponent_width)
    }

    fn exponent(&self, value: i64) -> Term {
        self.t.constant(ApInt::from_i64(self.exponent_width, value))
    }

    fn any_nan(&self, operands: &[Term]) -> Term {
        self.t.or_all(operands.iter().map(|&x| self.t.is_nan(self.kind, x)))
    }

    fn is_infinite(&self, x: Term) -> Term {
        self.t.is_infinite(self.kind, x)
    }

    /// NaN if `is_nan`, else an infinity of that `sign` if `is_infinite`, else `finite`.
    fn choose(&self, is_nan: Term, is_infinite: Term, sign: Term, finite: Term) -> Term {
        let t = self.t;
        let infinity = t.concat(sign, t.infinite_magnitude(self.result_kind));
        let nan = t.compact_constant(Float::nan(self.result_kind));
        t.ite(is_nan, nan, t.ite(is_infinite, infinity, finite))
    }

    /// Packs the result of an operation that keeps infinities and NaNs.
    fn finish_unary(&self, a: Term, result: Unpacked) -> Term {
        let finite = self.t.round(self.result_kind, result);
        self.choose(self.any_nan(&[a]), self.is_infinite(a), result.sign, finite)
    }

    fn add(&self, a: Term, b: Term) -> Term {
        let (x, y) = (self.unpack(a), self.unpack(b));
        self.finish_sum(self.any_nan(&[a, b]), (x, self.is_infinite(a)), (y, self.is_infinite(b)))
    }

    /// Each addend comes with whether it is infinite.
    fn finish_sum(&self, is_nan: Term, a: (Unpacked, Term), b: (Unpacked, Term)) -> Term {
        let (t, (x, x_infinite), (y, y_infinite)) = (self.t, a, b);
        let opposed = t.and_all([x_infinite, y_infinite, t.xor(x.sign, y.sign)]);
        let sign = t.ite(x_infinite, x.sign, y.sign);
        let finite = t.round(self.kind, t.add_unpacked(x, y));
        self.choose(t.or(is_nan, opposed), t.or(x_infinite, y_infinite), sign, finite)
    }

    /// Whether the product is NaN, and whether it is infinite otherwise.
    fn classify_product(&self, a: Term, b: Term) -> (Term, Term) {
        let t = self.t;
        let is_infinite = t.or(self.is_infinite(a), self.is_infinite(b));
        let is_zero = t.or(t.is_float_zero(a), t.is_float_zero(b));
        (t.or(self.any_nan(&[a, b]), t.and(is_infinite, is_zero)), is_infinite)
    }

    fn mul(&self, a: Term, b: Term) -> Term {
        let (is_nan, is_infinite) = self.classify_product(a, b);
        let product = self.t.mul_unpacked(self.unpack(a), self.unpack(b));
        self.choose(is_nan, is_infinite, product.sign, self.t.round(self.kind, product))
    }

    fn fma(&self, a: Term, b: Term, c: Term) -> Term {
        let t = self.t;
        let (is_nan, is_infinite) = self.classify_product(a, b);
        let lowest = self.exponent(-1 << (self.exponent_width - 2));
        let prepare = |x: Unpacked| {
            let normal = t.normalize(x);
            Unpacked {
                sign: x.sign,
                exponent: t.ite(t.is_zero(x.significand), lowest, normal.exponent),
                significand: t.padded(normal.significand, 2 * self.kind.precision()),
            }
        };
        let product = prepare(t.mul_unpacked(self.unpack(a), self.unpack(b)));
        let addend = (prepare(self.unpack(c)), self.is_infinite(c));
        self.finish_sum(t.or(is_nan, self.any_nan(&[c])), (product, is_infinite), addend)
    }

    fn div(&self, a: Term, b: Term) -> Term {
        let (t, precision) = (self.t, self.kind.precision());
        let (x, y) = (t.normalize(self.unpack(a)), t.normalize(self.unpack(b)));
        let width = 2 * precision + 2;
        let (dividend, divisor) = (t.padded(x.significand, width), t.zext(y.significand, width));
        let quotient = t.trunc(t.udiv(dividend, divisor), precision + 3);
        let significand = t.concat(quotient, t.not(t.is_zero(t.urem(dividend, divisor))));
        let sign = t.xor(x.sign, y.sign);
        let exponent = t.sub(x.exponent, y.exponent);
        let rounded = t.round(self.kind, Unpacked { sign, exponent, significand });
        let vanishes = t.or(t.is_float_zero(a), self.is_infinite(b));
        let explodes = t.or(self.is_infinite(a), t.is_float_zero(b));
        let finite = t.ite(vanishes, t.padded(sign, compact_width(self.kind)), rounded);
        self.choose(t.or(self.any_nan(&[a, b]), t.and(vanishes, explodes)), explodes, sign, finite)
    }

    fn rem(&self, a: Term, b: Term) -> Term {
        let (t, precision) = (self.t, self.kind.precision());
        let (x, y) = (self.unpack(a), self.unpack(b));
        let width = precision + (1 << self.kind.exponent_bits());
        let distance = t.trunc(t.sub(x.exponent, y.exponent), self.kind.exponent_bits());
        let dividend = t.shl(t.zext(x.significand, width), t.zext(distance, width));
        let significand = t.trunc(t.urem(dividend, t.zext(y.significand, width)), precision);
        let reduced =
            t.round(self.kind, Unpacked { sign: x.sign, exponent: y.exponent, significand });
        let finite = t.ite(t.ult(t.magnitude(a), t.magnitude(b)), a, reduced);
        let is_nan = t.or_all([self.any_nan(&[a, b]), self.is_infinite(a), t.is_float_zero(b)]);
        self.choose(is_nan, Term::FALSE, Term::FALSE, finite)
    }

    fn sqrt(&self, a: Term) -> Term {
        let t = self.t;
        let x = t.normalize(self.unpack(a));
        let digits = self.kind.precision() + 1;
        // With an even exponent the radicand lies in [1, 4), and its root in [1, 2).
        let doubled = t.padded(x.significand, 2 * digits);
        let radicand = t.ite(t.bit(x.exponent, 0), doubled, t.lshr(doubled, t.int(2 * digits, 1)));
        let (mut root, mut rest) = (Term::FALSE, t.zero(2));
        for digit in (0..digits).rev() {
            let trial = t.concat(root, t.int(2, 1));
            let next = t.concat(rest, t.extract(radicand, 2 * digit, 2));
            let trial = t.zext(trial, t.width(next));
            let fits = t.ule(trial, next);
            root = t.concat(root, fits);
            rest = t.trunc(t.ite(fits, t.sub(next, trial), next), t.width(root) + 1);
        }
        let significand = t.concat(t.trunc(root, digits), t.not(t.is_zero(rest)));
        let exponent = t.ashr(x.exponent, self.exponent(1));
        let rounded = t.round(self.kind, Unpacked { sign: Term::FALSE, exponent, significand });
        let is_zero = t.is_float_zero(a);
        let is_nan = t.or(self.any_nan(&[a]), t.and(x.sign, t.not(is_zero)));
        self.choose(is_nan, self.is_infinite(a), Term::FALSE, t.ite(is_zero, a, rounded))
    }

    fn round_to_integral(&self, a: Term, rounding: Rounding) -> Term {
        let (t, precision, x) = (self.t, self.kind.precision(), self.unpack(a));
        let integral = self.exponent(i64::from(precision) - 1);
        let fixed = t.padded(x.significand, precision + 2);
        let fixed = t.shift_right_sticky(fixed, t.sub(integral, x.exponent));
        let [sticky, half, odd] = [0, 1, 2].map(|index| t.bit(fixed, index));
        let up = match rounding {
            Rounding::NearestEven => t.and(half, t.or(sticky, odd)),
            Rounding::NearestAway => half,
            Rounding::Up => t.and(t.not(x.sign), t.or(half, sticky)),
            Rounding::Down => t.and(x.sign, t.or(half, sticky)),
            Rounding::TowardZero => Term::FALSE,
        };
        let significand = t.add(t.extract(fixed, 2, precision), t.zext(up, precision));
        let rounded =
            t.round(self.kind, Unpacked { sign: x.sign, exponent: integral, significand });
        let result = t.ite(t.slt(x.exponent, integral), rounded, a);
        self.choose(self.any_nan(&[a]), Term::FALSE, Term::FALSE, result)
    }

    fn int_to_float(&self, a: Term, signed: bool) -> Term {
        let t = self.t;
        let sign = t.and(t.bool(signed), t.is_negative(a));
        let exponent = self.exponent(i64::from(t.width(a)) - 1);
        t.round(self.kind, Unpacked { sign, exponent, significand: t.negate_if(sign, a) })
    }

    fn float_to_int(&self, a: Term, signed: bool, width: u32) -> Term {
        let (t, precision, x) = (self.t, self.kind.precision(), self.unpack(a));
        let room = width + precision;
        let shifted = t.shl(t.zext(x.significand, room), t.zext_or_trunc(x.exponent, room));
        let value = t.negate_if(x.sign, t.extract(shifted, precision - 1, width));
        let [least, greatest] = match signed {
            true => [ApInt::signed_min(width), ApInt::signed_max(width)],
            false => [ApInt::zero(width), ApInt::all_ones(width)],
        };
        let too_large = t.sle(self.exponent(i64::from(width) - i64::from(signed)), x.exponent);
        let saturates = t.or_all([too_large, self.is_infinite(a), t.and(x.sign, t.bool(!signed))]);
        let limit = t.ite(x.sign, t.constant(least), t.constant(greatest));
        let is_zero = t.or(self.any_nan(&[a]), t.is_negative(x.exponent));
        t.ite(is_zero, t.zero(width), t.ite(saturates, limit, value))
    }

    fn scale(&self, a: Term, power: Term) -> Term {
        let (t, x) = (self.t, self.unpack(a));
        let (low, high) = (t.signed_like(power, -1 << 17), t.signed_like(power, 1 << 17));
        let clamped = t.ite(t.slt(power, low), low, t.ite(t.slt(high, power), high, power));
        let exponent = t.add(x.exponent, t.trunc(clamped, self.exponent_width));
        self.finish_unary(a, Unpacked { exponent, ..x })
    }
}
