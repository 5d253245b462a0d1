//! Asks the solver about all widths up to 128 at once, by speaking of single bits.
//!
//! A word is a function from positions to bits, so a shift only adds to a position, and a width is
//! just a small number. A comparison names the highest position at which its operands differ, and
//! claims that they agree at all above it. The solver is told that claim for one position after
//! another, until it finds a contradiction. A carry is such a comparison of the bits below it.
//!
//! What cannot be said so, such as a product, may have any bits. Every solution of the query thus
//! gives one of its translation, but not the other way round.

mod bits;
mod numbers;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_rules::{Constraint, Rule, TypeId};
use theriac_smt::{Answer, Function, Kind, Limits, Model, Solver, Term, Terms};

use super::STAND_INS;
use crate::typing::Typing;
use numbers::Number;

pub(crate) const MAX_BOUND: u32 = 128;
/// The size of a position or a width. The sum of two positions does not wrap.
const BYTE: u32 = 8;
/// Claims at new positions could go on without end.
const MAX_CLAIMS: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum End {
    Lowest,
    Highest,
}

/// Whether two words differ below a `limit`, and where they do so nearest to one `end`.
#[derive(Clone, Copy)]
struct Difference {
    words: [Term; 2],
    end: End,
    limit: Term,
    exists: Term,
    position: Term,
}

#[derive(Clone, Copy)]
struct Width {
    value: Term,
    /// Whether it is at most a [`BYTE`].
    is_small: bool,
}

/// Translates terms `from` an arena with stand-in widths into the arena `t`.
struct Translator<'a> {
    from: &'a Terms,
    t: &'a Terms,
    open_widths: FxHashMap<u32, Width>,
    /// The words that are amounts or counts, which are compared as numbers.
    numeric: FxHashSet<Term>,
    narrow: FxHashMap<Term, Term>,
    numbers: FxHashMap<Term, Number>,
    bits: FxHashMap<(Term, Term), Term>,
    /// The bits of each word of which nothing else is known.
    functions: FxHashMap<Term, Function>,
    differences: Vec<Difference>,
    /// What the new variables always meet.
    facts: Vec<Term>,
}

/// Whether it shows that the query holds at no widths up to `bound` that the rule allows.
pub(super) fn refutes(
    from: &Terms,
    query: Term,
    (rule, typing): (&Rule, &Typing),
    bound: u32,
    limits: Limits,
) -> bool {
    let stand_in = |ty: TypeId| typing.of(ty).width();
    let (mut open, written): (Vec<u32>, Vec<u32>) = (0..rule.types.len() as u16)
        .map(|index| stand_in(TypeId(index)))
        .partition(|width| STAND_INS.contains(width));
    open.sort_unstable();
    if written.into_iter().chain([bound]).any(|width| width > MAX_BOUND) {
        return false;
    }
    // Only in a small type do small numbers wrap, so the two cases are much easier apart.
    (0..1u32 << open.len()).all(|smalls| {
        let t = &Terms::new();
        let mut translator = Translator::new(from, t, query);
        for (index, &stand_in) in open.iter().enumerate() {
            translator.declare(stand_in, smalls >> index & 1 == 1, bound);
        }
        let width = |ty| translator.width_for(stand_in(ty)).value;
        let allowed = t.and_all(rule.constraints.iter().map(|&x| constraint_holds(t, x, width)));
        let query = translator.narrow(query);
        query.and_then(|query| translator.search(t.and(allowed, query), limits)).is_some()
    })
}

fn constraint_holds(t: &Terms, constraint: Constraint, width: impl Fn(TypeId) -> Term) -> Term {
    let number = |number: u32| t.int(BYTE, number.min(MAX_BOUND + 1).into());
    match constraint {
        Constraint::Narrower(a, b) => t.ult(width(a), width(b)),
        Constraint::SameWidth(a, b) => t.eq(width(a), width(b)),
        Constraint::AtLeast(ty, least) => t.ule(number(least), width(ty)),
        Constraint::MultipleOf(ty, unit) => t.is_zero(t.urem(width(ty), number(unit))),
    }
}

impl<'a> Translator<'a> {
    fn new(from: &'a Terms, t: &'a Terms, query: Term) -> Self {
        let (open_widths, narrow, numbers, bits, functions, differences, facts) =
            Default::default();
        let numeric = numbers::numeric_words(from, query);
        Translator {
            from,
            t,
            open_widths,
            numeric,
            narrow,
            numbers,
            bits,
            functions,
            differences,
            facts,
        }
    }

    fn declare(&mut self, stand_in: u32, is_small: bool, bound: u32) {
        let (t, value) = (self.t, self.t.var("width", BYTE));
        let (least, most) = if is_small { (1, bound.min(BYTE)) } else { (BYTE + 1, bound) };
        self.facts.extend([t.ule(self.byte(least), value), t.ule(value, self.byte(most))]);
        self.open_widths.insert(stand_in, Width { value, is_small });
    }

    fn byte(&self, number: u32) -> Term {
        self.t.int(BYTE, number.into())
    }

    fn width_for(&self, stand_in: u32) -> Width {
        let written = || Width { value: self.byte(stand_in), is_small: stand_in <= BYTE };
        self.open_widths.get(&stand_in).copied().unwrap_or_else(written)
    }

    fn width(&self, term: Term) -> Width {
        self.width_for(self.from.width(term))
    }

    fn top(&self, term: Term) -> Term {
        self.t.sub(self.width(term).value, self.byte(1))
    }

    fn is_word(&self, term: Term) -> bool {
        self.from.width(term) > Terms::NARROW
    }

    /// Translates a term that is no word. The depth is that of the rule, which its checker bounds.
    fn narrow(&mut self, term: Term) -> Option<Term> {
        if !self.narrow.contains_key(&term) {
            let operands = self.from.operands(term);
            let copy = match operands.iter().any(|&operand| self.is_word(operand)) {
                true => self.test_of_words(term)?,
                false => {
                    let copies: Option<Vec<_>> = operands.iter().map(|&x| self.narrow(x)).collect();
                    self.narrow_operation(term, &copies?)
                }
            };
            self.narrow.insert(term, copy);
        }
        self.narrow.get(&term).copied()
    }

    fn narrow_operation(&self, term: Term, operands: &[Term]) -> Term {
        let (t, width) = (self.t, self.from.width(term));
        match (self.from.kind(term), operands) {
            (Kind::Not, &[a]) => t.not(a),
            (Kind::And, &[a, b]) => t.and(a, b),
            (Kind::Xor, &[a, b]) => t.xor(a, b),
            (Kind::Add, &[a, b]) => t.add(a, b),
            (Kind::Sub, &[a, b]) => t.sub(a, b),
            (Kind::Shl, &[a, b]) => t.shl(a, b),
            (Kind::LShr, &[a, b]) => t.lshr(a, b),
            (Kind::Eq, &[a, b]) => t.eq(a, b),
            (Kind::Ult, &[a, b]) => t.ult(a, b),
            (Kind::Slt, &[a, b]) => t.slt(a, b),
            (Kind::Ite, &[test, a, b]) => t.ite(test, a, b),
            _ => self.from.as_const(term).map_or_else(|| t.var("any", width), |x| t.constant(x)),
        }
    }

    fn test_of_words(&mut self, term: Term) -> Option<Term> {
        let (t, width) = (self.t, self.from.width(term));
        Some(match (self.from.kind(term), &self.from.operands(term)[..]) {
            (Kind::Extract { low: 0 }, &[a]) if width == 1 => self.bit(a, self.byte(0))?,
            (Kind::Extract { low }, &[a]) if low + 1 == self.from.width(a) => self.sign(a)?,
            (Kind::Eq, &[a, b]) => self.compare(a, b)?.0,
            (Kind::Ult, &[a, b]) => self.compare(a, b)?.1,
            (Kind::Slt, &[a, b]) => {
                let signs_differ = t.xor(self.sign(a)?, self.sign(b)?);
                t.xor(self.compare(a, b)?.1, signs_differ)
            }
            _ => t.var("any", width),
        })
    }

    /// Whether `a` equals `b`, and whether it is less as an unsigned number.
    fn compare(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        if self.numeric.contains(&a) || self.numeric.contains(&b) {
            return self.compare_numbers(a, b);
        }
        let Difference { exists, position, .. } = self.difference([a, b], End::Highest)?;
        Some((self.t.not(exists), self.t.and(exists, self.bit(b, position)?)))
    }

    fn difference(&mut self, words: [Term; 2], end: End) -> Option<Difference> {
        self.difference_below(self.width(words[0]).value, words, end)
    }

    fn difference_below(
        &mut self,
        limit: Term,
        mut words: [Term; 2],
        end: End,
    ) -> Option<Difference> {
        words.sort_unstable();
        let is_same = |x: &&Difference| (x.words, x.end, x.limit) == (words, end, limit);
        if let Some(&known) = self.differences.iter().find(is_same) {
            return Some(known);
        }
        let t = self.t;
        let (exists, position) = (t.var("differs", 1), t.var("position", BYTE));
        let differs = t.xor(self.bit(words[0], position)?, self.bit(words[1], position)?);
        self.facts.push(t.ult(position, self.width(words[0]).value));
        self.facts.push(t.implies(exists, t.and(differs, t.ult(position, limit))));
        self.differences.push(Difference { words, end, limit, exists, position });
        self.differences.last().copied()
    }

    /// Whether the words must agree `at` a position.
    fn must_agree(&self, difference: Difference, at: Term) -> Term {
        let (t, Difference { words, end, limit, exists, position }) = (self.t, difference);
        let is_beyond = if end == End::Highest { t.ult(position, at) } else { t.ult(at, position) };
        let is_inside = t.and(t.ult(at, limit), t.ult(at, self.width(words[0]).value));
        t.and(is_inside, t.implies(exists, is_beyond))
    }

    /// `None` unless there is no solution.
    fn search(&mut self, query: Term, limits: Limits) -> Option<()> {
        let (mut solver, mut told) = (Solver::new(limits), Vec::new());
        let (mut new, mut claims) = (vec![query], 0);
        while !new.is_empty() && claims <= MAX_CLAIMS {
            new.append(&mut self.facts);
            new.iter().for_each(|&condition| solver.assert(condition));
            told.append(&mut new);
            match solver.check(self.t, &[]) {
                Answer::Unsat => return Some(()),
                Answer::Unknown(_) => return None,
                Answer::Sat(model) => new = self.broken_claims(&model, &told)?,
            }
            claims += new.len();
        }
        None
    }

    /// The claims that the model breaks, at positions that bear on what the solver was `told`. If
    /// there are none, the new ones that it happens to meet, since they lead to further positions.
    fn broken_claims(&mut self, model: &Model, told: &[Term]) -> Option<Vec<Term>> {
        let (t, mut claims) = (self.t, Vec::new());
        let reads = t.applications(told);
        for difference in self.differences.clone() {
            let ([a, b], last) = (difference.words, t.sub(difference.limit, self.byte(1)));
            let mut positions =
                [self.positions(a, &reads)?, self.positions(b, &reads)?, vec![last]].concat();
            positions.sort_unstable();
            positions.dedup();
            for at in positions {
                let applies = self.must_agree(difference, at);
                if claims.len() <= MAX_CLAIMS && model.holds(t, applies) {
                    claims.push(t.implies(applies, t.eq(self.bit(a, at)?, self.bit(b, at)?)));
                }
            }
        }
        claims.retain(|claim| *claim != Term::TRUE && !told.contains(claim));
        let (met, broken): (Vec<_>, Vec<_>) = claims.iter().partition(|&&x| model.holds(t, x));
        Some(if broken.is_empty() { met } else { broken })
    }
}
