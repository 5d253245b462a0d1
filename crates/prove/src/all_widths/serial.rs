//! Turns a query into an automaton that reads one bit of each word at a step, the lowest first.
//!
//! A word is a term that is wider than [`Terms::NARROW`]. Its type ends when an input says so, and
//! its later bits mean nothing. A narrow term, such as a comparison, has its value once all types
//! have ended. Where a word depends on one, that value is guessed at the start and checked at the
//! end.

use std::collections::BTreeMap;

use biodivine_lib_bdd::Bdd;
use rustc_hash::FxHashMap;
use theriac_smt::{Kind, Limits, Term, Terms};

use super::automaton::Automaton;
use super::{Constant, is_free};

/// Each bit of a number takes a latch. A longer one is taken to be any value.
const MAX_NUMBER_BITS: u32 = 10;

/// The steps that belong to a type.
#[derive(Clone)]
struct Span {
    is_inside: Bdd,
    is_last: Bdd,
}

/// Each constant that a narrow term can be, and when it is.
type Cases = BTreeMap<Term, Bdd>;

struct Translator<'a> {
    t: &'a Terms,
    automaton: Automaton<'a>,
    spans: BTreeMap<u32, Span>,
    /// The present bit of each word, and the value of each term of one bit.
    bits: FxHashMap<Term, Bdd>,
    cases: FxHashMap<Term, Cases>,
    /// Conditions, each with the parameter that guesses it.
    guesses: Vec<(Bdd, Bdd)>,
}

/// Whether the query can hold at some widths, if each operation that has no automaton may give any
/// value. `None` if a limit is met, or a term makes no sense at other widths.
pub(super) fn is_satisfiable(t: &Terms, query: Term, limits: Limits) -> Option<bool> {
    let (spans, bits, cases, guesses) = Default::default();
    let automaton = Automaton::new(t, limits);
    let mut translator = Translator { t, automaton, spans, bits, cases, guesses };
    for test in tests_by_leaves(t, query) {
        translator.bit(test)?;
    }
    let mut accepting = translator.bit(query)?;
    let Translator { automaton, spans, guesses, .. } = translator;
    let ended = spans.values().map(|span| span.is_inside.not());
    for condition in ended.chain(guesses.iter().map(|(condition, guess)| guess.iff(condition))) {
        accepting = automaton.and(&accepting, &condition)?;
    }
    automaton.reaches(&accepting)
}

/// The comparisons of words. Those that read the same variables are together, since their latches
/// depend on each other, and a diagram stays small if such latches are neighbours.
fn tests_by_leaves(t: &Terms, query: Term) -> Vec<Term> {
    let is_word = |&term: &Term| t.width(term) > Terms::NARROW;
    let mut leaves: FxHashMap<Term, u128> = FxHashMap::default();
    let (mut tests, mut count) = (t.subterms(&[query]), 0);
    for &term in &tests {
        let operands = t.operands(term);
        let read = operands.iter().filter(|x| is_word(x)).fold(0, |all, x| all | leaves[x]);
        let is_leaf = is_word(&term) && is_free(t, term);
        count += u32::from(is_leaf);
        leaves.insert(term, if is_leaf { 1u128.rotate_left(count) } else { read });
    }
    tests.retain(|&term| t.width(term) == 1 && t.operands(term).iter().any(is_word));
    tests.sort_by_key(|test| leaves[test]);
    tests
}

impl Translator<'_> {
    fn is_word(&self, term: Term) -> bool {
        self.t.width(term) > Terms::NARROW
    }

    fn span(&mut self, width: u32) -> Option<Span> {
        if !self.spans.contains_key(&width) {
            let stops = self.automaton.input()?;
            let is_inside = self.automaton.ever(stops.clone())?.not();
            self.spans.insert(width, Span { is_last: is_inside.and(&stops), is_inside });
        }
        self.spans.get(&width).cloned()
    }

    /// The present bit of a word, or the value of a term of one bit. The depth is that of the rule,
    /// which its checker bounds.
    fn bit(&mut self, term: Term) -> Option<Bdd> {
        if !self.bits.contains_key(&term) {
            let bit = self.translate(term)?;
            self.bits.insert(term, self.automaton.within_limits(bit)?);
        }
        self.bits.get(&term).cloned()
    }

    fn translate(&mut self, term: Term) -> Option<Bdd> {
        let (t, operands) = (self.t, self.t.operands(term));
        Some(match (t.kind(term), &operands[..]) {
            (Kind::Not, &[a]) => self.bit(a)?.not(),
            (Kind::And, &[a, b]) => {
                let (a, b) = (self.bit(a)?, self.bit(b)?);
                self.automaton.and(&a, &b)?
            }
            (Kind::Xor, &[a, b]) => self.bit(a)?.xor(&self.bit(b)?),
            (Kind::Ite, &[test, a, b]) => {
                let test = if self.is_word(term) { self.guess(test)? } else { self.bit(test)? };
                Bdd::if_then_else(&test, &self.bit(a)?, &self.bit(b)?)
            }
            _ if self.is_word(term) => self.word(term)?,
            (Kind::Const, _) => self.automaton.constant(term == Term::TRUE),
            (Kind::Var { .. } | Kind::Apply(_), _) => self.automaton.parameter()?,
            (_, &[a, ..]) if self.is_word(a) => self.test_of_words(term)?,
            _ => {
                self.fold_cases(term)?.remove(&Term::TRUE).unwrap_or(self.automaton.constant(false))
            }
        })
    }

    fn word(&mut self, term: Term) -> Option<Bdd> {
        let (t, width, operands) = (self.t, self.t.width(term), self.t.operands(term));
        Some(match (t.kind(term), &operands[..]) {
            (Kind::Const, _) => self.constant(Constant::of(&t.as_const(term)?)?, width)?,
            (kind @ (Kind::Add | Kind::Sub), &[a, b]) => {
                let carry = self.carry(a, b, kind == Kind::Sub)?;
                self.bit(a)?.xor(&self.bit(b)?).xor(&carry)
            }
            // Neither of these assumes which type is the wider.
            (Kind::Extract { low: 0 }, &[a]) => self.zero_extended(a)?,
            (Kind::Concat, &[high, a]) if t.as_const(high)?.is_zero() => self.zero_extended(a)?,
            (Kind::Extract { .. } | Kind::Concat, _) => return None,
            (Kind::SignExtend, &[a]) if t.width(a) == 1 => self.guess(a)?,
            (Kind::SignExtend, &[a]) if self.is_word(a) => {
                let is_inside = self.span(t.width(a))?.is_inside;
                Bdd::if_then_else(&is_inside, &self.bit(a)?, &self.sign(a)?)
            }
            _ => self.automaton.input()?,
        })
    }

    fn test_of_words(&mut self, term: Term) -> Option<Bdd> {
        let (t, operands) = (self.t, self.t.operands(term));
        Some(match (t.kind(term), &operands[..]) {
            (Kind::Eq, &[a, b]) => {
                let differs = self.bit(a)?.xor(&self.bit(b)?);
                let is_inside = self.span(t.width(a))?.is_inside;
                self.automaton.ever(differs.and(&is_inside))?.not()
            }
            (Kind::Ult, &[a, b]) => self.carry(a, b, true)?,
            (Kind::Slt, &[a, b]) => self.carry(a, b, true)?.xor(&self.sign(a)?).xor(&self.sign(b)?),
            (Kind::Extract { low: 0 }, &[a]) => {
                let lowest = self.bit(a)?.and(&self.is_at(0)?);
                self.automaton.ever(lowest)?
            }
            (Kind::Extract { low }, &[a]) if low + 1 == t.width(a) => self.sign(a)?,
            (Kind::UMulOverflow | Kind::SMulOverflow, _) => self.automaton.parameter()?,
            _ => return None,
        })
    }

    /// The carry into the present bit of `a + b`, or the borrow of `a - b`. The last one stays.
    fn carry(&mut self, a: Term, b: Term, subtracts: bool) -> Option<Bdd> {
        let is_inside = self.span(self.t.width(a))?.is_inside;
        let (a, b) = (self.bit(a)?, self.bit(b)?);
        let a = if subtracts { a.not() } else { a };
        self.automaton.latch(is_inside.and(&a).and(&b), is_inside.and_not(&a).and_not(&b))
    }

    /// The highest bit of a word, from the step after that bit.
    fn sign(&mut self, a: Term) -> Option<Bdd> {
        let highest = self.span(self.t.width(a))?.is_last.and(&self.bit(a)?);
        self.automaton.ever(highest)
    }

    fn zero_extended(&mut self, a: Term) -> Option<Bdd> {
        match self.t.width(a) {
            1 => Some(self.guess(a)?.and(&self.is_at(0)?)),
            ..=Terms::NARROW => self.automaton.input(),
            width => Some(self.span(width)?.is_inside.and(&self.bit(a)?)),
        }
    }

    /// Whether at least `steps` steps came before this one.
    fn is_past(&mut self, steps: u32) -> Option<Bdd> {
        (0..steps).try_fold(self.automaton.constant(true), |past, _| self.automaton.ever(past))
    }

    fn is_at(&mut self, step: u32) -> Option<Bdd> {
        Some(self.is_past(step)?.and_not(&self.is_past(step + 1)?))
    }

    fn constant(&mut self, constant: Constant, width: u32) -> Option<Bdd> {
        match constant {
            Constant::SignedMin => Some(self.span(width)?.is_last),
            Constant::SignedMax => Some(self.span(width)?.is_last.not()),
            Constant::Number(number) => {
                let length = i64::BITS - (number ^ (number >> 63)).leading_zeros();
                if length > MAX_NUMBER_BITS {
                    return self.automaton.input();
                }
                let rest = self.is_past(length)?.and(&self.automaton.constant(number < 0));
                let mut ones = (0..length).filter(|&step| number >> step & 1 == 1);
                ones.try_fold(rest, |bit, step| Some(bit.or(&self.is_at(step)?)))
            }
            // No automaton can count its steps, so only lemmas tell of these.
            Constant::Width(_) | Constant::LastBit => self.automaton.input(),
        }
    }

    /// The value of a term of one bit, from the first step on.
    fn guess(&mut self, term: Term) -> Option<Bdd> {
        let condition = self.bit(term)?;
        if self.automaton.is_steady(&condition) {
            return Some(condition);
        }
        let opposite = condition.not();
        for (known, guess) in &self.guesses {
            if *known == condition || *known == opposite {
                return Some(if *known == condition { guess.clone() } else { guess.not() });
            }
        }
        let guess = self.automaton.parameter()?;
        self.guesses.push((condition, guess.clone()));
        Some(guess)
    }

    fn cases(&mut self, term: Term) -> Option<Cases> {
        let (t, width) = (self.t, self.t.width(term));
        if let Some(cases) = self.cases.get(&term) {
            return Some(cases.clone());
        }
        let cases = if t.is_const(term) {
            Cases::from([(term, self.automaton.constant(true))])
        } else if width == 1 {
            let bit = self.bit(term)?;
            Cases::from([(Term::FALSE, bit.not()), (Term::TRUE, bit)])
        } else if t.is_var(term) || t.operands(term).iter().any(|&a| self.is_word(a)) {
            let mut values = vec![(0, self.automaton.constant(true))];
            for _ in 0..width {
                let bit = self.automaton.parameter()?;
                let split = |(high, when): &(u64, Bdd)| {
                    [(2 * high, when.and_not(&bit)), (2 * high + 1, when.and(&bit))]
                };
                values = values.iter().flat_map(split).collect();
            }
            values.into_iter().map(|(value, when)| (t.int(width, value), when)).collect()
        } else {
            self.fold_cases(term)?
        };
        self.cases.insert(term, cases.clone());
        Some(cases)
    }

    /// Computes an operation on narrow terms for all the values that those can have.
    fn fold_cases(&mut self, term: Term) -> Option<Cases> {
        let mut choices = vec![(Vec::new(), self.automaton.constant(true))];
        for operand in self.t.operands(term) {
            let (cases, earlier) = (self.cases(operand)?, std::mem::take(&mut choices));
            for ((values, first), (&value, second)) in
                earlier.iter().flat_map(|choice| cases.iter().map(move |case| (choice, case)))
            {
                let both = self.automaton.and(first, second)?;
                choices.extend((!both.is_false()).then(|| ([values, &[value][..]].concat(), both)));
            }
        }
        let mut cases = Cases::new();
        for (values, when) in choices {
            let value = Some(self.t.rebuild(term, &values)).filter(|&x| self.t.is_const(x))?;
            cases.entry(value).and_modify(|other| *other = other.or(&when)).or_insert(when);
        }
        Some(cases)
    }
}
