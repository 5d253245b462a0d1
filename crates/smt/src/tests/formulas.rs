//! Random formulas, with a meaning that does not go through terms.

use fastrand::Rng;
use theriac_base::{ApInt, IntPredicate};

use super::random_value;
use crate::{Term, Terms};

pub struct Operation {
    pub name: &'static str,
    pub build: fn(&Terms, Term, Term) -> Term,
    pub compute: fn(&ApInt, &ApInt) -> ApInt,
    /// The SMT-LIB text, with `a` and `b` for the operands. An overflow test has the extension and
    /// the operation.
    pub smtlib: &'static str,
}

macro_rules! operations {
    ($($name:ident $smtlib:literal $compute:expr;)*) => {
        &[$(Operation {
            name: stringify!($name),
            build: Terms::$name,
            compute: $compute,
            smtlib: $smtlib,
        }),*]
    };
}

pub const BINARY: &[Operation] = operations! {
    and "(bvand a b)" |a, b| a & b;
    or "(bvor a b)" |a, b| a | b;
    xor "(bvxor a b)" |a, b| a ^ b;
    add "(bvadd a b)" |a, b| a + b;
    sub "(bvsub a b)" |a, b| a - b;
    mul "(bvmul a b)" |a, b| a * b;
    shl "(bvshl a b)" |a, b| a.shl(b.limited(u32::MAX));
    lshr "(bvlshr a b)" |a, b| a.lshr(b.limited(u32::MAX));
    ashr "(bvashr a b)" |a, b| a.ashr(b.limited(u32::MAX));
    udiv "(bvudiv a b)" |a, b| if b.is_zero() { !b } else { a.udiv(b) };
    urem "(bvurem a b)" |a, b| if b.is_zero() { a.clone() } else { a.urem(b) };
    srem "(bvsrem a b)" |a, b| if b.is_zero() { a.clone() } else { a.srem(b) };
    sdiv "(bvsdiv a b)" |a, b| match (b.is_zero(), a.is_negative()) {
        (true, true) => b.incremented(),
        (true, false) => !b,
        _ => a.sdiv(b),
    };
};

pub const OVERFLOWS: &[Operation] = operations! {
    uadd_overflows "zero_extend bvadd" |a, b| ApInt::from_bool(a.uadd_overflow(b).1);
    sadd_overflows "sign_extend bvadd" |a, b| ApInt::from_bool(a.sadd_overflow(b).1);
    usub_overflows "zero_extend bvsub" |a, b| ApInt::from_bool(a.usub_overflow(b).1);
    ssub_overflows "sign_extend bvsub" |a, b| ApInt::from_bool(a.ssub_overflow(b).1);
    umul_overflows "zero_extend bvmul" |a, b| ApInt::from_bool(a.umul_overflow(b).1);
    smul_overflows "sign_extend bvmul" |a, b| ApInt::from_bool(a.smul_overflow(b).1);
};

type Unary = (fn(&Terms, Term) -> Term, fn(&ApInt) -> ApInt);

const UNARY: &[Unary] = &[
    (Terms::not, |a| !a),
    (Terms::not, |a| !a),
    (Terms::neg, |a| -a),
    (Terms::count_ones, |a| ApInt::from_u64(a.width(), a.count_ones().into())),
    (Terms::leading_zeros, |a| ApInt::from_u64(a.width(), a.leading_zeros().into())),
    (Terms::trailing_zeros, |a| ApInt::from_u64(a.width(), a.trailing_zeros().into())),
    (Terms::reverse_bits, ApInt::reverse_bits),
];

/// A term, and the value that it should have for each of some inputs.
#[derive(Clone)]
pub struct Sample {
    pub term: Term,
    pub values: Vec<ApInt>,
}

/// Builds terms out of earlier ones, so that they share parts as real formulas do.
pub struct Generator<'a> {
    terms: &'a Terms,
    rng: Rng,
    width: u32,
    /// The indices into `BINARY` in use: with few operations, rules that need several apply.
    palette: Vec<usize>,
    pub variables: Vec<Term>,
    pub samples: Vec<Sample>,
}

impl<'a> Generator<'a> {
    pub fn new(terms: &'a Terms, seed: u64, inputs: &[Vec<ApInt>]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let width = inputs[0][0].width();
        let variables: Vec<Term> = inputs[0].iter().map(|_| terms.var("x", width)).collect();
        let column = |index: usize| inputs.iter().map(|input| input[index].clone()).collect();
        let samples =
            variables.iter().enumerate().map(|(i, &term)| Sample { term, values: column(i) });
        let palette = (0..rng.usize(2..7)).map(|_| rng.usize(..BINARY.len())).collect();
        Generator { terms, rng, width, palette, samples: samples.collect(), variables }
    }

    fn derive(&self, term: Term, value: impl Fn(usize) -> ApInt) -> Sample {
        Sample { term, values: (0..self.samples[0].values.len()).map(value).collect() }
    }

    fn constant(&self, value: ApInt) -> Sample {
        self.derive(self.terms.constant(value.clone()), |_| value.clone())
    }

    fn any(&mut self) -> Sample {
        let recent =
            self.samples.len().saturating_sub(if self.rng.bool() { 3 } else { usize::MAX });
        self.samples[self.rng.usize(recent..self.samples.len())].clone()
    }

    fn of_width(&mut self, width: u32) -> Sample {
        let fitting = self.samples.iter().filter(|sample| sample.values[0].width() == width);
        let fitting: Vec<&Sample> = fitting.collect();
        if fitting.is_empty() || self.rng.u8(..4) == 0 {
            let value = random_value(&mut self.rng, width);
            return self.constant(value);
        }
        fitting[self.rng.usize(..fitting.len())].clone()
    }

    fn apply(&self, operation: &Operation, a: &Sample, b: &Sample) -> Sample {
        let term = (operation.build)(self.terms, a.term, b.term);
        self.derive(term, |i| (operation.compute)(&a.values[i], &b.values[i]))
    }

    pub fn condition(&mut self) -> Sample {
        let a = self.any();
        let b = self.of_width(a.values[0].width());
        let (a, b) = if self.rng.u8(..4) == 0 { (b, a) } else { (a, b) };
        let predicate = match self.rng.u8(..4) {
            0 => {
                let index = self.rng.usize(..OVERFLOWS.len());
                return self.apply(&OVERFLOWS[index], &a, &b);
            }
            1 => IntPredicate::Eq,
            _ => IntPredicate::ALL[self.rng.usize(..10)],
        };
        let term = self.terms.compare(predicate, a.term, b.term);
        self.derive(term, |i| ApInt::from_bool(a.values[i].compare(predicate, &b.values[i])))
    }

    pub fn grow(&mut self) -> Sample {
        let (t, a) = (self.terms, self.any());
        let width = a.values[0].width();
        let b = self.of_width(width);
        let (a, b) = if self.rng.u8(..3) == 0 { (b, a) } else { (a, b) };
        let room = (2 * self.width).saturating_sub(width);
        let sample = match self.rng.u8(..20) {
            0..=2 => self.condition(),
            3 | 4 => {
                let c = self.of_width(1);
                let arm = |i: usize| if c.values[i].is_one() { &a } else { &b }.values[i].clone();
                self.derive(t.ite(c.term, a.term, b.term), arm)
            }
            5 | 6 => {
                let (build, compute) = UNARY[self.rng.usize(..UNARY.len())];
                self.derive(build(t, a.term), |i| compute(&a.values[i]))
            }
            7 | 8 => {
                let low = if self.rng.bool() { 0 } else { self.rng.u32(..width) };
                let count =
                    if self.rng.bool() { width - low } else { self.rng.u32(1..=width - low) };
                self.derive(t.extract(a.term, low, count), |i| a.values[i].extract(low, count))
            }
            9 if room > 0 => {
                let low_width = self.rng.u32(1..=room);
                let low = self.of_width(low_width);
                self.derive(t.concat(a.term, low.term), |i| a.values[i].concat(&low.values[i]))
            }
            10 | 11 => {
                let to = if width < self.width { self.width } else { width + room };
                match self.rng.bool() {
                    true => self.derive(t.zext(a.term, to), |i| a.values[i].zext(to)),
                    false => self.derive(t.sext(a.term, to), |i| a.values[i].sext(to)),
                }
            }
            12 => self.apply(&BINARY[6], &self.constant(ApInt::one(width)), &a),
            13 if width.is_multiple_of(8) => {
                self.derive(t.swap_bytes(a.term), |i| a.values[i].swap_bytes())
            }
            _ => {
                let index = self.palette[self.rng.usize(..self.palette.len())];
                self.apply(&BINARY[index], &a, &b)
            }
        };
        if !t.is_const(sample.term) {
            self.samples.push(sample.clone());
        }
        sample
    }
}
