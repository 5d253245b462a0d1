//! Cheap truths about float operations: their special cases, signs and rough sizes.

use theriac_base::{Float, FloatKind};

use super::FloatOp;
use crate::{Term, Terms};

#[derive(Clone, Copy)]
struct Parts {
    bits: Term,
    sign: Term,
    magnitude: Term,
    is_nan: Term,
    is_infinite: Term,
    is_zero: Term,
}

impl Terms {
    fn parts(&self, kind: FloatKind, bits: Term) -> Parts {
        Parts {
            bits,
            sign: self.is_negative(bits),
            magnitude: self.magnitude(bits),
            is_nan: self.is_nan(kind, bits),
            is_infinite: self.is_infinite(kind, bits),
            is_zero: self.is_float_zero(bits),
        }
    }

    /// The condition that a float has no fraction. It also holds of infinities and NaNs.
    fn is_integral(&self, kind: FloatKind, x: Parts) -> Term {
        let (fraction_bits, bias) = (kind.precision() - 1, kind.max_exponent());
        let exponent = self.extract(x.bits, fraction_bits, kind.exponent_bits());
        let reaches = |power: u32| {
            self.ule(self.signed_like(exponent, i64::from(bias) + i64::from(power)), exponent)
        };
        let whole_bits = (0..fraction_bits)
            .map(|bit| self.implies(self.bit(x.bits, bit), reaches(fraction_bits - bit)));
        self.or(x.is_zero, self.and(reaches(0), self.and_all(whole_bits)))
    }

    /// Conditions that hold whenever `result` is that of the operation.
    pub(crate) fn float_lemmas(
        &self,
        op: FloatOp,
        kind: FloatKind,
        operands: &[Term],
        result: Term,
    ) -> Vec<Term> {
        let result_kind = if let FloatOp::Convert(to) = op { to } else { kind };
        if [kind, result_kind].contains(&FloatKind::PpcFp128)
            || matches!(op, FloatOp::ToInt { .. } | FloatOp::Sub)
        {
            return Vec::new();
        }
        let operands: Vec<Term> =
            operands.iter().map(|&operand| self.compact_operand(op, kind, operand)).collect();
        let r = self.parts(result_kind, self.compact(result_kind, result));
        let mut lemmas = vec![self.is_canonical(result_kind, result)];
        lemmas.extend(self.compact_lemmas(op, [kind, result_kind], &operands, r));
        lemmas
    }

    fn compact_lemmas(
        &self,
        op: FloatOp,
        [kind, result_kind]: [FloatKind; 2],
        operands: &[Term],
        r: Parts,
    ) -> Vec<Term> {
        let t = self;
        if let FloatOp::FromInt { signed } = op {
            let sign = t.and(t.bool(signed), t.is_negative(operands[0]));
            return vec![
                t.is_integral(kind, r),
                t.and_all([
                    t.not(r.is_nan),
                    t.eq(r.sign, sign),
                    t.eq(r.is_zero, t.is_zero(operands[0])),
                ]),
            ];
        }
        let floats = if op == FloatOp::Scale { &operands[..1] } else { operands };
        let all: Vec<Parts> = floats.iter().map(|&bits| t.parts(kind, bits)).collect();
        let (a, b) = (all[0], all[1 % all.len()]);
        let (signs_differ, same_size) = (t.xor(a.sign, b.sign), t.eq(a.magnitude, b.magnitude));
        let (any_zero, any_infinite) =
            (t.or(a.is_zero, b.is_zero), t.or(a.is_infinite, b.is_infinite));
        let one = t.magnitude(t.compact_constant(Float::one(kind)));
        let mut facts = Vec::new();
        let mut keeps_specials = || {
            facts.push(t.and_all([
                t.eq(r.sign, a.sign),
                t.implies(a.is_zero, r.is_zero),
                t.implies(a.is_infinite, r.is_infinite),
            ]));
        };
        let is_invalid = match op {
            FloatOp::Add => {
                let larger = t.ite(t.ult(a.magnitude, b.magnitude), b.bits, a.bits);
                let cancels = t.and(signs_differ, same_size);
                facts.extend([
                    t.implies(
                        t.and(t.or(any_zero, any_infinite), t.not(cancels)),
                        t.eq(r.bits, larger),
                    ),
                    t.eq(r.is_zero, t.or(cancels, t.and(a.is_zero, b.is_zero))),
                    t.eq(r.sign, t.and(t.not(cancels), t.is_negative(larger))),
                    t.ite(
                        signs_differ,
                        t.ule(r.magnitude, t.magnitude(larger)),
                        t.ule(t.magnitude(larger), r.magnitude),
                    ),
                ]);
                t.and(cancels, a.is_infinite)
            }
            FloatOp::Mul => {
                facts.push(t.and_all([
                    t.eq(r.sign, signs_differ),
                    t.implies(any_zero, r.is_zero),
                    t.implies(any_infinite, r.is_infinite),
                ]));
                for (a, b) in [(a, b), (b, a)] {
                    facts.push(t.implies(t.ule(b.magnitude, one), t.ule(r.magnitude, a.magnitude)));
                    facts.push(t.implies(t.ule(one, b.magnitude), t.ule(a.magnitude, r.magnitude)));
                }
                t.and(any_zero, any_infinite)
            }
            FloatOp::Div => {
                let (vanishes, explodes) =
                    (t.or(a.is_zero, b.is_infinite), t.or(a.is_infinite, b.is_zero));
                facts.extend([
                    t.and_all([
                        t.eq(r.sign, signs_differ),
                        t.implies(vanishes, r.is_zero),
                        t.implies(explodes, r.is_infinite),
                    ]),
                    t.implies(same_size, t.eq(r.magnitude, one)),
                    t.implies(t.ule(b.magnitude, one), t.ule(a.magnitude, r.magnitude)),
                    t.implies(t.ule(one, b.magnitude), t.ule(r.magnitude, a.magnitude)),
                ]);
                t.and(vanishes, explodes)
            }
            FloatOp::Rem => {
                keeps_specials();
                facts.push(t.and(t.ult(r.magnitude, b.magnitude), t.implies(same_size, r.is_zero)));
                facts.push(t.implies(t.ult(a.magnitude, b.magnitude), t.eq(r.bits, a.bits)));
                t.or(a.is_infinite, b.is_zero)
            }
            FloatOp::Fma => {
                let c = all[2];
                let exact_sum =
                    t.ite(c.is_zero, t.concat(t.and(signs_differ, c.sign), c.magnitude), c.bits);
                facts.push(t.implies(t.or(any_zero, c.is_infinite), t.eq(r.bits, exact_sum)));
                facts.push(t.implies(
                    t.or(any_infinite, t.eq(signs_differ, c.sign)),
                    t.eq(r.sign, signs_differ),
                ));
                t.and(
                    any_infinite,
                    t.or(any_zero, t.and(c.is_infinite, t.xor(signs_differ, c.sign))),
                )
            }
            FloatOp::Sqrt => {
                keeps_specials();
                facts.push(
                    t.and(t.implies(r.is_zero, a.is_zero), t.implies(r.is_infinite, a.is_infinite)),
                );
                t.and(a.sign, t.not(a.is_zero))
            }
            FloatOp::Round(_) => {
                keeps_specials();
                facts.push(t.implies(t.is_integral(kind, a), t.eq(r.bits, a.bits)));
                facts.push(t.is_integral(kind, r));
                Term::FALSE
            }
            _ => {
                keeps_specials();
                Term::FALSE
            }
        };
        let is_nan = t.or_all(all.iter().map(|operand| operand.is_nan).chain([is_invalid]));
        let nan = t.compact_constant(Float::nan(result_kind));
        let nan_rule = t.ite(is_nan, t.eq(r.bits, nan), t.not(r.is_nan));
        [nan_rule].into_iter().chain(facts.into_iter().map(|fact| t.or(is_nan, fact))).collect()
    }
}
