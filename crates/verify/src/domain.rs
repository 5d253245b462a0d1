//! The semantics' [`Domain`] over solver terms.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, FloatKind, Op};
use theriac_semantics::Wrapping;
use theriac_semantics::{BitsOp, Choice, Comparison, Domain, FloatOp, Inexact, Ub, UnaryOp};
use theriac_smt::{self as smt, Function, Term, Terms};

/// Builds terms, and collects the side conditions of what it evaluates for the caller to take.
pub struct Symbolic<'a> {
    pub terms: &'a Terms,
    /// When something evaluated is undefined behaviour.
    pub ub: Term,
    /// A variable for each choice, in the order they were made.
    pub choices: Vec<(Term, Choice)>,
    /// When a result is only one of those allowed, and why.
    pub inexact: Vec<(Term, Inexact)>,
    /// Whether to replace a result that a fast-math flag leaves open by an unknown function of it.
    pub approximation: Approximation,
    functions: FxHashMap<Unknown, Function>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Approximation {
    Never,
    /// Adds a one-bit [`Choice::Rounding`] that says whether to.
    Chosen,
    Always,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unknown {
    Library(Op, FloatKind),
    Rewrite(theriac_base::Flags, u32),
}

impl<'a> Symbolic<'a> {
    pub fn new(terms: &'a Terms) -> Self {
        Symbolic {
            terms,
            ub: Term::FALSE,
            choices: Vec::new(),
            inexact: Vec::new(),
            approximation: Approximation::Never,
            functions: FxHashMap::default(),
        }
    }

    fn apply(&mut self, unknown: Unknown, name: &str, width: u32, operands: &[Term]) -> Term {
        let t = self.terms;
        t.apply(*self.functions.entry(unknown).or_insert_with(|| t.function(name, width)), operands)
    }
}

impl Domain for Symbolic<'_> {
    type Bits = Term;
    type Bool = Term;

    fn boolean(&mut self, value: bool) -> Term {
        self.terms.bool(value)
    }

    fn not(&mut self, a: &Term) -> Term {
        self.terms.not(*a)
    }

    fn and(&mut self, a: &Term, b: &Term) -> Term {
        self.terms.and(*a, *b)
    }

    fn or(&mut self, a: &Term, b: &Term) -> Term {
        self.terms.or(*a, *b)
    }

    fn known(&self, condition: &Term) -> Option<bool> {
        self.terms.as_bool(*condition)
    }

    fn width(&self, a: &Term) -> u32 {
        self.terms.width(*a)
    }

    fn constant(&mut self, value: ApInt) -> Term {
        self.terms.constant(value)
    }

    fn ite(&mut self, condition: &Term, then: &Term, other: &Term) -> Term {
        self.terms.ite(*condition, *then, *other)
    }

    fn unary(&mut self, op: UnaryOp, a: &Term) -> Term {
        let build = match op {
            UnaryOp::Not => Terms::not,
            UnaryOp::Neg => Terms::neg,
            UnaryOp::Ctpop => Terms::count_ones,
            UnaryOp::Ctlz => Terms::leading_zeros,
            UnaryOp::Cttz => Terms::trailing_zeros,
            UnaryOp::Bswap => Terms::swap_bytes,
            UnaryOp::BitReverse => Terms::reverse_bits,
        };
        build(self.terms, *a)
    }

    fn binary(&mut self, op: BitsOp, a: &Term, b: &Term) -> Term {
        let build = match op {
            BitsOp::Add => Terms::add,
            BitsOp::Sub => Terms::sub,
            BitsOp::Mul => Terms::mul,
            BitsOp::UDiv => Terms::udiv,
            BitsOp::SDiv => Terms::sdiv,
            BitsOp::URem => Terms::urem,
            BitsOp::SRem => Terms::srem,
            BitsOp::And => Terms::and,
            BitsOp::Or => Terms::or,
            BitsOp::Xor => Terms::xor,
            BitsOp::Shl => Terms::shl,
            BitsOp::LShr => Terms::lshr,
            BitsOp::AShr => Terms::ashr,
        };
        build(self.terms, *a, *b)
    }

    fn compare(&mut self, op: Comparison, a: &Term, b: &Term) -> Term {
        let build = match op {
            Comparison::Eq => Terms::eq,
            Comparison::Ult => Terms::ult,
            Comparison::Slt => Terms::slt,
        };
        build(self.terms, *a, *b)
    }

    fn extract(&mut self, a: &Term, low: u32, width: u32) -> Term {
        self.terms.extract(*a, low, width)
    }

    fn concat(&mut self, high: &Term, low: &Term) -> Term {
        self.terms.concat(*high, *low)
    }

    fn extend(&mut self, a: &Term, width: u32, signed: bool) -> Term {
        if signed { self.terms.sext(*a, width) } else { self.terms.zext(*a, width) }
    }

    fn float(&mut self, op: FloatOp, kind: FloatKind, operands: &[&Term]) -> Term {
        let operands: Vec<Term> = operands.iter().map(|&&operand| operand).collect();
        let op = match op {
            FloatOp::Add => smt::FloatOp::Add,
            FloatOp::Sub => smt::FloatOp::Sub,
            FloatOp::Mul => smt::FloatOp::Mul,
            FloatOp::Div => smt::FloatOp::Div,
            FloatOp::Rem => smt::FloatOp::Rem,
            FloatOp::Fma => smt::FloatOp::Fma,
            FloatOp::Sqrt => smt::FloatOp::Sqrt,
            FloatOp::Scale => smt::FloatOp::Scale,
            FloatOp::RoundToIntegral(mode) => smt::FloatOp::Round(mode),
            FloatOp::Convert(to) => smt::FloatOp::Convert(to),
            FloatOp::FromInt { signed } => smt::FloatOp::FromInt { signed },
            FloatOp::ToInt { signed, width } => smt::FloatOp::ToInt { signed, width },
            FloatOp::Library(op) => {
                return self.apply(Unknown::Library(op, kind), op.name(), kind.bits(), &operands);
            }
        };
        self.terms.float(op, kind, &operands)
    }

    fn choose(&mut self, width: u32, why: Choice) -> Term {
        let variable = self.terms.var("choice", width);
        self.choices.push((variable, why));
        variable
    }

    fn undefined_if(&mut self, condition: Term, _: Ub) {
        self.ub = self.terms.or(self.ub, condition);
    }

    fn inexact_if(&mut self, condition: Term, why: Inexact, value: Term) -> Term {
        if condition == Term::FALSE {
            return value;
        }
        self.inexact.push((condition, why));
        let Inexact::Rewrite(flag) = why else { return value };
        let applies = match self.approximation {
            Approximation::Never => return value,
            Approximation::Chosen => self.choose(1, Choice::Rounding),
            Approximation::Always => Term::TRUE,
        };
        let (t, width) = (self.terms, self.terms.width(value));
        let approximate = self.apply(Unknown::Rewrite(flag, width), "rewritten", width, &[value]);
        t.ite(t.and(condition, applies), approximate, value)
    }

    fn overflows(&mut self, op: Wrapping, signed: bool, a: &Term, b: &Term) -> Term {
        let build = match (op, signed) {
            (Wrapping::Add, false) => Terms::uadd_overflows,
            (Wrapping::Add, true) => Terms::sadd_overflows,
            (Wrapping::Sub, false) => Terms::usub_overflows,
            (Wrapping::Sub, true) => Terms::ssub_overflows,
            (Wrapping::Mul, false) => Terms::umul_overflows,
            (Wrapping::Mul, true) => Terms::smul_overflows,
        };
        build(self.terms, *a, *b)
    }
}
