//! Rules that only `reassoc`, `arcp`, `contract` or `afn` allow, as identities of real numbers.
//!
//! Each value has two forms: a quotient of polynomials, and a sign with the logarithm of its
//! magnitude. Sums are exact in the first, and products, roots and powers in the second; what is
//! not exact gets a new unknown. Two values are equal if either of their forms is. The identity is
//! claimed where both sides are defined, with positive bases for `pow`.

use theriac_base::{ApInt, Op};
use theriac_rules::{ExprId, ExprKind, Kinds, NodeId, NodeKind, Rule};
use theriac_smt::{Answer, Limits, Solver, Term, Terms};

/// Polynomials are those of the rewriter, which are exact while coefficients fit.
const WIDTH: u32 = 1024;

#[derive(Clone, Copy)]
struct Ratio {
    top: Term,
    bottom: Term,
    /// The sum of the magnitudes of either part's coefficients is at most `2^size`.
    size: u32,
}

#[derive(Clone, Copy)]
struct Real {
    value: Ratio,
    negative: Term,
    logarithm: Ratio,
}

struct Algebra<'a> {
    t: &'a Terms,
    rule: &'a Rule,
    nodes: Vec<Real>,
    /// Every value so far, so that equal ones share their unknowns.
    seen: Vec<Real>,
    calls: Vec<(Op, Real, Real)>,
    /// The condition that the operands of the pattern's roots, logarithms and powers are positive.
    domain: Term,
}

pub(super) fn holds(rule: &Rule) -> bool {
    let t = Terms::new();
    let (nodes, seen, calls) = Default::default();
    let mut algebra = Algebra { t: &t, rule, nodes, seen, calls, domain: Term::TRUE };
    for id in rule.node_ids() {
        let value = algebra.node(id);
        algebra.nodes.push(value);
    }
    let [source, target] = [rule.root, rule.result].map(|id| algebra.nodes[id.index()]);
    rule.types[rule.node(rule.root).ty.index()].kinds == Kinds::FLOAT
        && algebra.equal(source, target)
}

impl Algebra<'_> {
    fn integer(&self, value: i64) -> Ratio {
        let top = self.t.constant(ApInt::from_i64(WIDTH, value));
        Ratio { top, bottom: self.t.int(WIDTH, 1), size: value.unsigned_abs().max(1).ilog2() + 1 }
    }

    fn unknown(&self) -> Ratio {
        Ratio { top: self.t.var("real", WIDTH), bottom: self.t.int(WIDTH, 1), size: 0 }
    }

    fn add(&self, a: Ratio, b: Ratio) -> Ratio {
        let t = self.t;
        let top = t.add(t.mul(a.top, b.bottom), t.mul(b.top, a.bottom));
        Ratio { top, bottom: t.mul(a.bottom, b.bottom), size: (a.size + b.size + 1).min(WIDTH) }
    }

    fn neg(&self, a: Ratio) -> Ratio {
        Ratio { top: self.t.neg(a.top), ..a }
    }

    fn mul(&self, a: Ratio, b: Ratio) -> Ratio {
        let (top, bottom) = (self.t.mul(a.top, b.top), self.t.mul(a.bottom, b.bottom));
        Ratio { top, bottom, size: (a.size + b.size).min(WIDTH) }
    }

    fn div(&self, a: Ratio, b: Ratio) -> Ratio {
        self.mul(a, Ratio { top: b.bottom, bottom: b.top, ..b })
    }

    fn same(&self, a: Ratio, b: Ratio) -> bool {
        let (difference, zero) = (self.add(a, self.neg(b)), self.t.zero(WIDTH));
        difference.size < WIDTH && difference.top == zero && difference.bottom != zero
    }

    fn equal(&self, a: Real, b: Real) -> bool {
        let signs_agree = || {
            let signs_differ = self.t.and(self.domain, self.t.xor(a.negative, b.negative));
            matches!(Solver::new(Limits::default()).check(self.t, &[signs_differ]), Answer::Unsat)
        };
        self.same(a.value, b.value) || self.same(a.logarithm, b.logarithm) && signs_agree()
    }

    /// An earlier value equal to `new`, or else `new`.
    fn shared(&mut self, new: Real) -> Real {
        self.seen.iter().copied().find(|&old| self.equal(old, new)).unwrap_or_else(|| {
            self.seen.push(new);
            new
        })
    }

    fn with_value(&mut self, value: Ratio) -> Real {
        let new = Real { value, negative: self.t.var("sign", 1), logarithm: self.unknown() };
        Real { value, ..self.shared(new) }
    }

    fn with_logarithm(&mut self, logarithm: Ratio) -> Real {
        let new = Real { value: self.unknown(), negative: Term::FALSE, logarithm };
        Real { value: self.shared(new).value, ..new }
    }

    fn literal(&mut self, value: f64) -> Real {
        const SCALE: i64 = 256;
        let scaled = value.abs() * SCALE as f64;
        // Others are rounded differently in each format.
        if scaled.fract() != 0.0 || scaled > 65536.0 || scaled == 0.0 {
            return self.with_value(if value == 0.0 { self.integer(0) } else { self.unknown() });
        }
        let magnitude = self.div(self.integer(scaled as i64), self.integer(SCALE));
        let logarithm = if value.abs() == 1.0 { self.integer(0) } else { self.unknown() };
        let positive = self.shared(Real { value: magnitude, negative: Term::FALSE, logarithm });
        if value < 0.0 { self.negated(positive) } else { positive }
    }

    fn negated(&self, a: Real) -> Real {
        Real { value: self.neg(a.value), negative: self.t.not(a.negative), ..a }
    }

    fn node(&mut self, id: NodeId) -> Real {
        let kind = match self.rule.node(id).kind {
            NodeKind::Weaken(matched) => return self.nodes[matched.index()],
            NodeKind::Literal(expr) => return self.expression(expr),
            ref kind => kind,
        };
        let operands: Vec<Real> =
            kind.operands().iter().map(|operand| self.nodes[operand.index()]).collect();
        let needs_positive =
            matches!(kind.op(), Some(Op::Sqrt | Op::Pow | Op::Log | Op::Log2 | Op::Log10));
        if needs_positive && self.rule.in_pattern(id) {
            self.domain = self.t.and(self.domain, self.t.not(operands[0].negative));
        }
        let known = kind.op().and_then(|op| self.apply(op, &operands));
        known.unwrap_or_else(|| self.with_value(self.unknown()))
    }

    fn expression(&mut self, id: ExprId) -> Real {
        let (op, operands) = match self.rule.expr(id).kind {
            ExprKind::Float(bits) => return self.literal(f64::from_bits(bits)),
            ExprKind::Constant(node) if node.index() < self.nodes.len() => {
                return self.nodes[node.index()];
            }
            ExprKind::Convert(op, a) => (op, vec![self.expression(a)]),
            ExprKind::FloatBinary(op, a, b) => (op, vec![self.expression(a), self.expression(b)]),
            _ => return self.with_value(self.unknown()),
        };
        self.apply(op, &operands).unwrap_or_else(|| self.with_value(self.unknown()))
    }

    fn apply(&mut self, op: Op, operands: &[Real]) -> Option<Real> {
        let (a, b) = (operands[0], *operands.get(1).unwrap_or(&operands[0]));
        let negative = self.t.xor(a.negative, b.negative);
        let scale = match op {
            Op::Exp2 | Op::Log2 => self.literal(2.0).logarithm,
            Op::Exp10 | Op::Log10 => self.literal(10.0).logarithm,
            _ => self.integer(1),
        };
        let result = match op {
            Op::FPExt | Op::FPTrunc => a,
            Op::FNeg => self.negated(a),
            Op::FAdd => self.with_value(self.add(a.value, b.value)),
            Op::FSub => self.with_value(self.add(a.value, self.neg(b.value))),
            Op::FMul => Real {
                value: self.mul(a.value, b.value),
                negative,
                logarithm: self.add(a.logarithm, b.logarithm),
            },
            Op::FDiv => {
                let logarithm = self.add(a.logarithm, self.neg(b.logarithm));
                Real { value: self.div(a.value, b.value), negative, logarithm }
            }
            Op::Fma | Op::FMulAdd => {
                self.with_value(self.add(self.mul(a.value, b.value), operands[2].value))
            }
            Op::Fabs => self.with_logarithm(a.logarithm),
            Op::Sqrt => self.with_logarithm(self.div(a.logarithm, self.integer(2))),
            Op::Pow => self.with_logarithm(self.mul(a.logarithm, b.value)),
            Op::Exp | Op::Exp2 | Op::Exp10 => self.with_logarithm(self.mul(a.value, scale)),
            Op::Log | Op::Log2 | Op::Log10 => self.with_value(self.div(a.logarithm, scale)),
            Op::Sin | Op::Cos | Op::Sinh | Op::Cosh => self.call(op, a),
            Op::Tan | Op::Tanh => {
                let parts = if op == Op::Tan { [Op::Sin, Op::Cos] } else { [Op::Sinh, Op::Cosh] };
                let parts = parts.map(|part| self.call(part, a));
                self.apply(Op::FDiv, &parts)?
            }
            _ => return None,
        };
        self.seen.push(result);
        Some(result)
    }

    fn call(&mut self, op: Op, operand: Real) -> Real {
        let earlier = self.calls.iter().find(|call| call.0 == op && self.equal(call.1, operand));
        let result = earlier.map(|call| call.2).unwrap_or_else(|| self.with_value(self.unknown()));
        self.calls.push((op, operand, result));
        result
    }
}
