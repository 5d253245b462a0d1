//! The bit of a word at a position. It means nothing unless the position is below the width.

use theriac_base::ApInt;
use theriac_smt::{Kind, Term};

use super::{BYTE, End, Translator};
use crate::all_widths::Constant;

impl Translator<'_> {
    pub(super) fn sign(&mut self, term: Term) -> Option<Term> {
        self.bit(term, self.top(term))
    }

    pub(super) fn bit(&mut self, term: Term, at: Term) -> Option<Term> {
        if !self.bits.contains_key(&(term, at)) {
            let bit = self.new_bit(term, at)?;
            self.bits.insert((term, at), bit);
        }
        self.bits.get(&(term, at)).copied()
    }

    fn new_bit(&mut self, term: Term, at: Term) -> Option<Term> {
        let (from, t) = (self.from, self.t);
        if !self.is_word(term) {
            let byte = t.zext(self.narrow(term)?, BYTE);
            return Some(self.bit_of_byte(byte, at));
        }
        Some(match (from.kind(term), &from.operands(term)[..]) {
            (Kind::Const, _) => self.bit_of_constant(term, at)?,
            (Kind::Not, &[a]) => t.not(self.bit(a, at)?),
            (Kind::And, &[a, b]) => t.and(self.bit(a, at)?, self.bit(b, at)?),
            (Kind::Xor, &[a, b]) => t.xor(self.bit(a, at)?, self.bit(b, at)?),
            (Kind::Ite, &[test, a, b]) => {
                t.ite(self.narrow(test)?, self.bit(a, at)?, self.bit(b, at)?)
            }
            (Kind::Extract { .. } | Kind::Concat, _) => {
                let a = self.resized(term)?;
                t.and(t.ult(at, self.width(a).value), self.bit(a, at)?)
            }
            (Kind::SignExtend, &[a]) => {
                t.ite(t.ult(at, self.width(a).value), self.bit(a, at)?, self.sign(a)?)
            }
            (Kind::Shl, &[a, amount]) => {
                let amount = self.number(amount)?;
                let is_kept = t.and(amount.fits, t.ule(amount.low, at));
                t.and(is_kept, self.bit(a, t.sub(at, amount.low))?)
            }
            (kind @ (Kind::LShr | Kind::AShr), &[a, amount]) => {
                let (amount, width) = (self.number(amount)?, self.width(a).value);
                let source = t.add(at, amount.low);
                let is_kept =
                    t.and_all([amount.fits, t.ult(amount.low, width), t.ult(source, width)]);
                let fill = if kind == Kind::AShr { self.sign(a)? } else { Term::FALSE };
                t.ite(is_kept, self.bit(a, source)?, fill)
            }
            (Kind::Reverse { unit }, &[a]) => self.bit(a, self.mirrored(a, unit, at))?,
            _ if self.numeric.contains(&term) => self.bit_of_number(term, at)?,
            _ if let Some((a, stop, is_negation)) = self.carry_stop(term) => {
                let is_before = t.ule(at, stop?);
                t.xor(self.bit(a, at)?, if is_negation { t.not(is_before) } else { is_before })
            }
            (kind @ (Kind::Add | Kind::Sub), &[a, b]) => {
                let first = if kind == Kind::Add { from.not(a) } else { a };
                let below = self.difference_below(at, [first, b], End::Highest)?;
                let carry = t.and(below.exists, self.bit(b, below.position)?);
                t.xor(t.xor(self.bit(a, at)?, self.bit(b, at)?), carry)
            }
            _ => self.any_bit(term, at),
        })
    }

    fn bit_of_byte(&self, byte: Term, at: Term) -> Term {
        self.t.bit(self.t.lshr(byte, at), 0)
    }

    fn any_bit(&mut self, term: Term, at: Term) -> Term {
        let t = self.t;
        t.apply(*self.functions.entry(term).or_insert_with(|| t.function("bit", 1)), &[at])
    }

    fn bit_of_number(&mut self, term: Term, at: Term) -> Option<Term> {
        let (t, number) = (self.t, self.number(term)?);
        let high = t.and(t.not(number.fits), self.any_bit(term, at));
        Some(t.ite(t.ult(at, self.byte(BYTE)), self.bit_of_byte(number.low, at), high))
    }

    fn bit_of_constant(&mut self, term: Term, at: Term) -> Option<Term> {
        let t = self.t;
        Some(match self.constant(term)? {
            Constant::SignedMin => t.eq(at, self.top(term)),
            Constant::SignedMax => t.ne(at, self.top(term)),
            Constant::Number(number) => {
                let size = ApInt::from_i64(i64::BITS, number).significant_bits().max(BYTE);
                t.bit(t.ashr(t.constant(ApInt::from_i64(size, number)), t.zext(at, size)), 0)
            }
            Constant::Width(_) | Constant::LastBit => self.bit_of_number(term, at)?,
        })
    }

    pub(super) fn constant(&self, term: Term) -> Option<Constant> {
        Constant::of(&self.from.as_const(term)?)
    }

    /// What `term` truncates or extends with zeros. Either may turn out to be the other.
    pub(super) fn resized(&self, term: Term) -> Option<Term> {
        match (self.from.kind(term), &self.from.operands(term)[..]) {
            (Kind::Extract { low: 0 }, &[a]) => Some(a),
            (Kind::Concat, &[high, a]) if self.from.as_const(high)?.is_zero() => Some(a),
            _ => None,
        }
    }

    /// Where a bit goes if the groups of `unit` bits are reversed.
    fn mirrored(&self, term: Term, unit: u32, at: Term) -> Term {
        self.t.xor(self.t.sub(self.top(term), at), self.byte(unit - 1))
    }

    /// `a + 1` and `a - 1` flip the bits of `a` up to some position, and `-a` those above one.
    /// That is much easier than a carry at each position. Gives `a`, that position, and whether it is
    /// the negation.
    fn carry_stop(&mut self, term: Term) -> Option<(Term, Option<Term>, bool)> {
        let (from, width) = (self.from, self.from.width(term));
        let &[a, b] = &from.operands(term)[..] else { return None };
        let [zero, one, ones] = [from.zero(width), from.int(width, 1), from.ones(width)];
        let (operand, run, is_negation) = match from.kind(term) {
            Kind::Add if b == one => (a, ones, false),
            Kind::Add if b == ones => (a, zero, false),
            Kind::Sub if b == one => (a, zero, false),
            Kind::Sub if a == zero => (b, zero, true),
            _ => return None,
        };
        Some((operand, self.run_length([operand, run], End::Lowest), is_negation))
    }

    /// The positions of `term` that come from the ends of its parts, or from the bits of them that
    /// are among the `reads`. These are only guesses of what matters.
    pub(super) fn positions(&mut self, term: Term, reads: &[Term]) -> Option<Vec<Term>> {
        let (from, t) = (self.from, self.t);
        let operands = from.operands(term);
        let mut found = match (from.kind(term), &operands[..]) {
            _ if !self.is_word(term) => Vec::new(),
            (kind @ (Kind::Shl | Kind::LShr | Kind::AShr), &[a, amount]) => {
                let amount = self.number(amount)?.low;
                let moved =
                    |at| if kind == Kind::Shl { t.add(at, amount) } else { t.sub(at, amount) };
                self.positions(a, reads)?.into_iter().map(moved).collect()
            }
            (Kind::Reverse { unit }, &[a]) => {
                self.positions(a, reads)?.into_iter().map(|at| self.mirrored(a, unit, at)).collect()
            }
            (Kind::Concat, &[_, a]) => self.positions(a, reads)?,
            (Kind::Not | Kind::And | Kind::Xor | Kind::Ite, _)
            | (Kind::Extract { .. } | Kind::SignExtend, _) => {
                let parts: Option<Vec<_>> =
                    operands.iter().map(|&x| self.positions(x, reads)).collect();
                parts?.concat()
            }
            _ if let Some(&function) = self.functions.get(&term) => {
                let own = reads.iter().filter(|&&read| t.application(read) == Some(function));
                let low =
                    (0..BYTE).filter(|_| self.numeric.contains(&term)).map(|at| self.byte(at));
                own.map(|&read| t.operands(read)[0]).chain(low).collect()
            }
            _ if let Some((a, stop, _)) = self.carry_stop(term) => {
                [self.positions(a, reads)?, vec![stop?]].concat()
            }
            (Kind::Add | Kind::Sub, &[a, b]) => {
                [self.positions(a, reads)?, self.positions(b, reads)?].concat()
            }
            _ => Vec::new(),
        };
        found.extend([self.byte(0), self.top(term)]);
        found.sort_unstable();
        found.dedup();
        Some(found)
    }
}
