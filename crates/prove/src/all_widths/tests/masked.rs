//! The plain way to ask the solver about all widths up to a bound, which is exact but slow.
//!
//! Each open type becomes a word of the bound's size whose width is a variable. The bits past that
//! width are kept zero.

use rustc_hash::FxHashMap;
use theriac_base::ApInt;
use theriac_rules::{Constraint, Rule, TypeId};
use theriac_smt::{Function, Kind, Term, Terms};

use crate::all_widths::{Constant, STAND_INS, WIDTH_BITS};
use crate::typing::Typing;

/// The bits of a variable width, which are enough for any bound that a test has.
const VARIABLE_BITS: u32 = 7;

/// How the values of one type are held.
#[derive(Clone, Copy)]
struct Shape {
    size: u32,
    /// The width of the type, as a number of [`WIDTH_BITS`].
    width: Term,
    mask: Term,
    sign: Term,
}

/// Copies terms with stand-in widths, which are `from` one arena, into another.
pub(super) struct Masker<'a> {
    from: &'a Terms,
    t: &'a Terms,
    bound: u32,
    shapes: FxHashMap<u32, Shape>,
    functions: FxHashMap<Function, Function>,
    copies: FxHashMap<Term, Term>,
}

impl<'a> Masker<'a> {
    pub fn new(from: &'a Terms, t: &'a Terms, bound: u32) -> Self {
        let (shapes, functions, copies) = Default::default();
        Masker { from, t, bound, shapes, functions, copies }
    }

    /// The condition that `query` holds at some widths up to the bound that the rule allows. `None`
    /// if a term makes no sense at other widths.
    pub fn holds(mut self, query: Term, rule: &Rule, typing: &Typing) -> Option<Term> {
        let (t, query) = (self.t, self.copy(query)?);
        let number = |number: u32| t.int(WIDTH_BITS, number.into());
        let mut width = |ty: TypeId| self.shape(typing.of(ty).width()).width;
        let constraints = t.and_all(rule.constraints.iter().map(|&constraint| match constraint {
            Constraint::Narrower(a, b) => t.ult(width(a), width(b)),
            Constraint::SameWidth(a, b) => t.eq(width(a), width(b)),
            Constraint::AtLeast(ty, least) => t.ule(number(least), width(ty)),
            Constraint::MultipleOf(ty, unit) => t.is_zero(t.urem(width(ty), number(unit))),
        }));
        let fit = STAND_INS.iter().filter_map(|stand_in| self.shapes.get(stand_in)).map(|shape| {
            t.and(t.ule(number(1), shape.width), t.ule(shape.width, number(shape.size)))
        });
        Some(t.and_all(fit.chain([constraints, query])))
    }

    fn shape(&mut self, stand_in: u32) -> Shape {
        let (t, bound) = (self.t, self.bound);
        *self.shapes.entry(stand_in).or_insert_with(|| {
            let (size, width) = match STAND_INS.contains(&stand_in) {
                true => (bound, t.zext(t.var("width", VARIABLE_BITS), WIDTH_BITS)),
                false => (stand_in, t.int(WIDTH_BITS, stand_in.into())),
            };
            let has_bit = |bit: u32| t.ult(t.int(WIDTH_BITS, bit.into()), width);
            let mask = (1..size).fold(Term::TRUE, |low, bit| t.concat(has_bit(bit), low));
            Shape { size, width, mask, sign: t.xor(mask, t.lshr(mask, t.int(size, 1))) }
        })
    }

    fn resize(&self, value: Term, to: Shape) -> Term {
        self.t.and(self.t.zext_or_trunc(value, to.size), to.mask)
    }

    /// The value with copies of its sign in place of the zeros past its width.
    fn signed(&self, value: Term, of: Shape) -> Term {
        let t = self.t;
        t.ite(t.is_zero(t.and(value, of.sign)), value, t.or(value, t.not(of.mask)))
    }

    /// The depth is that of the rule, which its checker bounds.
    fn copy(&mut self, term: Term) -> Option<Term> {
        if !self.copies.contains_key(&term) {
            let (unmasked, shape) = (self.unmasked(term)?, self.shape(self.from.width(term)));
            self.copies.insert(term, self.resize(unmasked, shape));
        }
        self.copies.get(&term).copied()
    }

    /// A term whose low bits are those of `term`, once it is truncated or extended with zeros.
    fn unmasked(&mut self, term: Term) -> Option<Term> {
        let (from, t) = (self.from, self.t);
        let (shape, operands) = (self.shape(from.width(term)), from.operands(term));
        match (from.kind(term), &operands[..]) {
            (Kind::Const, _) => self.constant(from.as_const(term)?, shape),
            (Kind::Var { .. }, _) => Some(t.var("x", shape.size)),
            (Kind::Concat, &[high, low]) => {
                from.as_const(high)?.is_zero().then(|| self.copy(low))?
            }
            (Kind::Ite, &[test, a, b]) => {
                Some(t.ite(self.copy(test)?, self.copy(a)?, self.copy(b)?))
            }
            (Kind::Extract { low }, &[a]) if low > 0 => {
                let sign = self.shape(from.width(a)).sign;
                (low + 1 == from.width(a)).then_some(t.not(t.is_zero(t.and(self.copy(a)?, sign))))
            }
            (kind, &[a]) => {
                let (value, of) = (self.copy(a)?, self.shape(from.width(a)));
                self.unary(kind, value, of, shape)
            }
            (kind, &[a, b]) => {
                let (values, of) = ([self.copy(a)?, self.copy(b)?], self.shape(from.width(a)));
                self.binary(kind, values, of)
            }
            _ => None,
        }
    }

    fn constant(&mut self, value: ApInt, shape: Shape) -> Option<Term> {
        let t = self.t;
        Some(match Constant::of(&value)? {
            Constant::Number(number) => t.constant(ApInt::from_i64(shape.size, number)),
            Constant::SignedMin => shape.sign,
            Constant::SignedMax => t.not(shape.sign),
            Constant::Width(of) => self.shape(of).width,
            Constant::LastBit => t.sub(shape.width, t.int(WIDTH_BITS, 1)),
        })
    }

    fn unary(&mut self, kind: Kind, a: Term, of: Shape, to: Shape) -> Option<Term> {
        let t = self.t;
        let unused = t.sub(t.int(WIDTH_BITS, of.size.into()), of.width);
        let unused = t.zext_or_trunc(unused, of.size);
        Some(match kind {
            Kind::Not => t.not(a),
            Kind::Extract { low: 0 } => a,
            Kind::SignExtend => t.sext_or_trunc(self.signed(a, of), to.size),
            Kind::CountOnes => t.count_ones(a),
            Kind::LeadingZeros => t.sub(t.leading_zeros(a), unused),
            Kind::TrailingZeros => t.trailing_zeros(t.or(a, t.not(of.mask))),
            Kind::Reverse { unit: 1 } => t.lshr(t.reverse_bits(a), unused),
            Kind::Reverse { unit: 8 } if of.size.is_multiple_of(8) => {
                t.lshr(t.swap_bytes(a), unused)
            }
            Kind::Apply(function) => {
                let copy =
                    self.functions.entry(function).or_insert_with(|| t.function("f", to.size));
                t.apply(*copy, &[a])
            }
            _ => return None,
        })
    }

    fn binary(&self, kind: Kind, [a, b]: [Term; 2], of: Shape) -> Option<Term> {
        let t = self.t;
        Some(match kind {
            Kind::And => t.and(a, b),
            Kind::Xor => t.xor(a, b),
            Kind::Add => t.add(a, b),
            Kind::Sub => t.sub(a, b),
            Kind::Mul => t.mul(a, b),
            Kind::UDiv => t.udiv(a, b),
            Kind::URem => t.urem(a, b),
            Kind::Shl => t.shl(a, b),
            Kind::LShr => t.lshr(a, b),
            Kind::AShr => t.ashr(self.signed(a, of), b),
            Kind::Eq => t.eq(a, b),
            Kind::Ult => t.ult(a, b),
            Kind::Slt => t.slt(self.signed(a, of), self.signed(b, of)),
            Kind::UMulOverflow => t.or(t.umul_overflows(a, b), t.ult(of.mask, t.mul(a, b))),
            Kind::SMulOverflow => {
                let [a, b] = [a, b].map(|factor| self.signed(factor, of));
                let kept = self.signed(t.and(t.mul(a, b), of.mask), of);
                t.or(t.smul_overflows(a, b), t.ne(kept, t.mul(a, b)))
            }
            _ => return None,
        })
    }
}
