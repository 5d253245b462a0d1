//! Words as small numbers: amounts, counts and widths.

use rustc_hash::FxHashSet;
use theriac_base::ApInt;
use theriac_smt::{Kind, Term, Terms};

use super::{BYTE, Difference, End, Translator};
use crate::all_widths::Constant;

#[derive(Clone, Copy)]
pub(super) struct Number {
    /// The lowest byte of the word, with zeros past its width.
    pub low: Term,
    /// Whether all the other bits are zero.
    pub fits: Term,
}

/// The amounts, counts and widths in the query, and what they are computed from or compared with.
/// Any choice would be sound.
pub(super) fn numeric_words(from: &Terms, query: Term) -> FxHashSet<Term> {
    use Kind::*;
    let is_plain = |&term: &Term| {
        from.width(term) > Terms::NARROW
            && matches!(
                from.kind(term),
                Var { .. } | Add | Sub | Ite | URem | Extract { .. } | Concat
            )
    };
    let (terms, mut numeric) = (from.subterms(&[query]), FxHashSet::default());
    let mut groups: Vec<Vec<Term>> = Vec::new();
    for &term in &terms {
        let operands = from.operands(term);
        let constant = from.as_const(term).and_then(|value| Constant::of(&value));
        match from.kind(term) {
            Shl | LShr | AShr => numeric.extend(Some(operands[1]).filter(is_plain)),
            LeadingZeros | TrailingZeros | CountOnes => _ = numeric.insert(term),
            Const if matches!(constant, Some(Constant::Width(_) | Constant::LastBit)) => {
                numeric.insert(term);
            }
            Eq | Ult | Slt => groups.push(operands.to_vec()),
            _ if is_plain(&term) => groups.push([&operands[..], &[term]].concat()),
            _ => {}
        }
    }
    while let Some(index) =
        groups.iter().position(|group| group.iter().any(|x| numeric.contains(x)))
    {
        numeric.extend(groups.swap_remove(index).into_iter().filter(is_plain));
    }
    numeric
}

impl Translator<'_> {
    pub(super) fn number(&mut self, term: Term) -> Option<Number> {
        if !self.numbers.contains_key(&term) {
            let (t, width, mut number) = (self.t, self.width(term), self.unwrapped(term)?);
            if width.is_small {
                let past_width = t.shl(t.ones(BYTE), width.value);
                number = Number { low: t.and(number.low, t.not(past_width)), fits: Term::TRUE };
            }
            self.numbers.insert(term, number);
        }
        self.numbers.get(&term).copied()
    }

    /// The number, if its type is wider than a byte. Otherwise only the bits within the width count.
    fn unwrapped(&mut self, term: Term) -> Option<Number> {
        let (from, t) = (self.from, self.t);
        let exactly = |low| Number { low, fits: Term::TRUE };
        let any = || Number { low: t.var("low", BYTE), fits: t.var("fits", 1) };
        if !self.is_word(term) {
            return Some(exactly(t.zext(self.narrow(term)?, BYTE)));
        }
        Some(match (from.kind(term), &from.operands(term)[..]) {
            (Kind::Const, _) => match self.constant(term)? {
                Constant::Width(of) => exactly(self.width_for(of).value),
                Constant::LastBit => exactly(self.top(term)),
                Constant::Number(number @ -256..=255) => Number {
                    low: t.constant(ApInt::from_i64(BYTE, number)),
                    fits: t.bool(number >= 0),
                },
                _ => self.number_from_bits(term)?,
            },
            (kind @ (Kind::Add | Kind::Sub), &[a, b]) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                let low = if kind == Kind::Add { t.add(a.low, b.low) } else { t.sub(a.low, b.low) };
                let stays = if kind == Kind::Add { t.ule(a.low, low) } else { t.ule(b.low, a.low) };
                Number { low, fits: t.ite(t.and(a.fits, b.fits), stays, any().fits) }
            }
            (Kind::URem, &[a, b]) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                let divides = t.and(b.fits, t.not(t.is_zero(b.low)));
                let is_reduced = t.and(a.fits, t.ult(a.low, b.low));
                let rest = any();
                self.facts.push(t.implies(divides, t.and(rest.fits, t.ult(rest.low, b.low))));
                self.choose(t.and(divides, is_reduced), a, rest)
            }
            (Kind::Ite, &[test, a, b]) => {
                let (test, a, b) = (self.narrow(test)?, self.number(a)?, self.number(b)?);
                self.choose(test, a, b)
            }
            (Kind::Extract { .. } | Kind::Concat, _) => {
                let source = self.resized(term)?;
                let (a, narrows) = (self.number(source)?, t.ult(self.top(term), self.top(source)));
                Number { fits: t.or(a.fits, t.and(narrows, any().fits)), ..a }
            }
            (kind @ (Kind::LeadingZeros | Kind::TrailingZeros), &[a]) => {
                let end = if kind == Kind::LeadingZeros { End::Highest } else { End::Lowest };
                exactly(self.run_length([a, from.zero(from.width(a))], end)?)
            }
            (Kind::Var { .. } | Kind::CountOnes, _) if self.numeric.contains(&term) => any(),
            _ => self.number_from_bits(term)?,
        })
    }

    fn choose(&self, test: Term, a: Number, b: Number) -> Number {
        Number { low: self.t.ite(test, a.low, b.low), fits: self.t.ite(test, a.fits, b.fits) }
    }

    fn number_from_bits(&mut self, term: Term) -> Option<Number> {
        let (t, zero) = (self.t, self.from.zero(self.from.width(term)));
        let mut low = self.bit(term, self.byte(0))?;
        for position in 1..BYTE {
            low = t.concat(self.bit(term, self.byte(position))?, low);
        }
        let Difference { exists, position, .. } = self.difference([term, zero], End::Highest)?;
        Some(Number { low, fits: t.implies(exists, t.ult(position, self.byte(BYTE))) })
    }

    /// In how many bits at one `end` the words agree.
    pub(super) fn run_length(&mut self, words: [Term; 2], end: End) -> Option<Term> {
        let (t, Difference { exists, position, .. }) = (self.t, self.difference(words, end)?);
        let length =
            if end == End::Lowest { position } else { t.sub(self.top(words[0]), position) };
        Some(t.ite(exists, length, self.width(words[0]).value))
    }

    /// As [`Translator::compare`]. Of two large numbers, it knows only whether their low bytes differ.
    pub(super) fn compare_numbers(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        let (t, a, b) = (self.t, self.number(a)?, self.number(b)?);
        let pick = |if_both, if_first, if_neither| {
            t.ite(a.fits, t.ite(b.fits, if_both, if_first), t.and(t.not(b.fits), if_neither))
        };
        let same_low = t.eq(a.low, b.low);
        let equal = pick(same_low, Term::FALSE, t.and(same_low, t.var("equal", 1)));
        Some((equal, pick(t.ult(a.low, b.low), Term::TRUE, t.var("less", 1))))
    }
}
