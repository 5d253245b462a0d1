//! What is known, at every width, of the operations that have no automaton.
//!
//! Such a term stays in the query, where it counts as a variable. Lowering first writes as much as
//! it can in other operations, and then lemmas tie the rest down.

use rustc_hash::FxHashMap;
use theriac_base::ApInt;
use theriac_smt::{Kind, Term, Terms};

use super::{Constant, STAND_INS, is_free};

/// A product by a number below this is written as sums.
const MAX_FACTOR: i64 = 16;
/// Lemmas bring in new terms, which get lemmas in turn this many times.
const ROUNDS: usize = 3;

pub(super) struct Lowering<'a> {
    t: &'a Terms,
    lowered: FxHashMap<Term, Term>,
    shifted: FxHashMap<(Term, Term), Term>,
    /// Whether the query has a width as a number. Otherwise no lemma brings one in.
    has_width: bool,
}

impl<'a> Lowering<'a> {
    pub fn new(t: &'a Terms) -> Self {
        Lowering {
            t,
            lowered: FxHashMap::default(),
            shifted: FxHashMap::default(),
            has_width: false,
        }
    }

    fn constant(&self, term: Term) -> Option<Constant> {
        Constant::of(&self.t.as_const(term).filter(|value| value.width() > Terms::NARROW)?)
    }

    fn number(&self, like: Term, number: i64) -> Term {
        self.t.constant(ApInt::from_i64(self.t.width(like), number))
    }

    /// The width of `like`, in its type.
    fn width(&self, like: Term) -> Term {
        self.number(like, self.t.width(like).into())
    }

    fn signed_min(&self, like: Term) -> Term {
        self.t.constant(ApInt::signed_min(self.t.width(like)))
    }

    fn last_bit(&self, like: Term) -> Term {
        self.t.sub(self.width(like), self.number(like, 1))
    }

    /// Whether it is a word of an open type. A written type is taken to be open too, but its width
    /// is then a mere number, so nothing may be said of that.
    fn is_open(&self, term: Term) -> bool {
        STAND_INS.contains(&self.t.width(term))
    }

    /// An equal term.
    pub fn lower(&mut self, root: Term) -> Term {
        for term in self.t.subterms(&[root]) {
            let operands: Vec<_> = self.t.operands(term).iter().map(|x| self.lowered[x]).collect();
            let rebuilt = self.t.rebuild(term, &operands);
            let lowered = self.define(rebuilt).unwrap_or(rebuilt);
            self.lowered.insert(term, lowered);
        }
        self.lowered[&root]
    }

    fn define(&mut self, term: Term) -> Option<Term> {
        let (t, width) = (self.t, self.t.width(term));
        match self.constant(term) {
            Some(Constant::Width(of)) => return Some(t.zext_or_trunc(t.int(of, of.into()), width)),
            Some(Constant::LastBit) => return Some(self.last_bit(term)),
            _ => {}
        }
        let &[a, b] = &t.operands(term)[..] else { return None };
        (self.is_open(a) && self.is_open(b)).then_some(())?;
        let [zero, one] = [0, 1].map(|number| self.number(a, number));
        let is_last = b == self.last_bit(a);
        Some(match t.kind(term) {
            Kind::Shl | Kind::LShr | Kind::AShr if b == zero => a,
            Kind::Shl if b == one => t.add(a, a),
            Kind::Shl if is_last => t.ite(t.bit(a, 0), self.signed_min(a), zero),
            Kind::LShr if is_last => t.zext(t.is_negative(a), width),
            Kind::AShr if is_last => t.sext(t.is_negative(a), width),
            Kind::Shl => self.shl(a, b),
            Kind::LShr => self.lshr(a, b),
            Kind::AShr => {
                t.or(self.lshr(a, b), t.and(t.sext(t.is_negative(a), width), t.not(self.kept(b))))
            }
            Kind::Mul => self.times(a, b)?,
            Kind::Eq if b == zero && t.kind(a) == Kind::LShr => {
                t.eq(t.and(t.operands(a)[0], self.filled(t.operands(a)[1])), zero)
            }
            // Most queries then have no need of the width as a number.
            Kind::Ult if b == self.width(a) && a == self.last_bit(a) => Term::TRUE,
            Kind::Ult if b == self.width(a) && !t.is_const(a) => t.ne(self.filled(a), zero),
            _ => return None,
        })
    }

    /// `a * factor` as sums, if the factor is a small number.
    fn times(&self, a: Term, factor: Term) -> Option<Term> {
        let t = self.t;
        let Constant::Number(number) = self.constant(factor)? else { return None };
        let size = number.checked_abs().filter(|&size| size < MAX_FACTOR)?;
        let doubles = std::iter::successors(Some(a), |&half| Some(t.add(half, half)));
        let parts = (0..MAX_FACTOR.ilog2()).zip(doubles).filter(|(bit, _)| size >> bit & 1 == 1);
        let sum = parts.map(|(_, part)| part).reduce(|a, b| t.add(a, b)).unwrap_or(factor);
        Some(if number < 0 { t.neg(sum) } else { sum })
    }

    /// `-1 << amount`: the bits that a left shift can set.
    fn filled(&self, amount: Term) -> Term {
        self.t.shl(self.number(amount, -1), amount)
    }

    /// `-1 >>u amount`: the bits that a left shift keeps.
    fn kept(&self, amount: Term) -> Term {
        self.t.lshr(self.number(amount, -1), amount)
    }

    /// `a << amount`, with the shift moved down to the leaves of `a`.
    fn shl(&mut self, a: Term, amount: Term) -> Term {
        if let Some(&known) = self.shifted.get(&(a, amount)) {
            return known;
        }
        let (t, filled) = (self.t, self.filled(amount));
        let shifted = match (t.kind(a), &t.operands(a)[..]) {
            (Kind::Const, _) if a != self.number(a, -1) => {
                self.times(t.neg(filled), a).unwrap_or_else(|| t.shl(a, amount))
            }
            (Kind::Not, &[b]) => t.xor(self.shl(b, amount), filled),
            (Kind::And | Kind::Xor | Kind::Add | Kind::Sub, &[b, c]) => {
                t.rebuild(a, &[self.shl(b, amount), self.shl(c, amount)])
            }
            (Kind::Ite, &[test, b, c]) => t.ite(test, self.shl(b, amount), self.shl(c, amount)),
            (Kind::SignExtend, &[bit]) if t.width(bit) == 1 => t.and(a, filled),
            (Kind::LShr, &[b, back]) if back == amount => t.and(b, filled),
            _ => t.shl(a, amount),
        };
        self.shifted.insert((a, amount), shifted);
        shifted
    }

    /// `a >>u amount`, which undoes a left shift.
    fn lshr(&self, a: Term, amount: Term) -> Term {
        let t = self.t;
        match (t.kind(a), &t.operands(a)[..]) {
            (Kind::Shl, &[b, forth]) if forth == amount => t.and(b, self.kept(amount)),
            _ if a == self.number(a, 0) => a,
            _ => t.lshr(a, amount),
        }
    }

    /// Three conditions that always hold. Each costs more than the one before.
    pub fn lemmas(&mut self, query: Term) -> [Term; 3] {
        let t = self.t;
        self.has_width = t.subterms(&[query]).into_iter().any(|x| t.is_const(x) && is_free(t, x));
        let facts = self.facts(query);
        let transfers = self.transfers(query);
        let is_shift = |&term: &Term| t.kind(term) == Kind::Shl && self.is_open(term);
        let shifts = t.subterms(&[transfers]).into_iter().filter(is_shift);
        let fills = shifts.map(|shift| self.subset(shift, self.filled(t.operands(shift)[1])));
        let all = t.and(t.and(facts, transfers), t.and_all(fills));
        [self.for_pairs(query, Self::congruence), facts, all]
    }

    fn subset(&self, a: Term, b: Term) -> Term {
        self.t.eq(self.t.and(a, b), a)
    }

    /// Whether the type of `a` has fewer bits than that of `b`.
    fn is_narrower(&self, a: Term, b: Term) -> Term {
        let t = self.t;
        t.ne(t.zext_or_trunc(self.number(a, -1), t.width(b)), self.number(b, -1))
    }

    /// The value of `-1 << amount`, if the amount is the width of a narrower type, or one less.
    fn filled_past_type(&self, amount: Term) -> Option<Term> {
        let t = self.t;
        let (width, is_one_less) = match (t.kind(amount), &t.operands(amount)[..]) {
            (Kind::Sub, &[width, one]) if one == self.number(amount, 1) => (width, true),
            _ => (amount, false),
        };
        let (Kind::Concat, &[_, narrow]) = (t.kind(width), &t.operands(width)[..]) else {
            return None;
        };
        (self.is_open(narrow) && narrow == self.width(narrow)).then(|| {
            let low =
                if is_one_less { t.not(self.signed_min(narrow)) } else { self.number(narrow, -1) };
            let value = t.not(t.zext(low, t.width(amount)));
            t.implies(self.is_narrower(narrow, amount), t.eq(self.filled(amount), value))
        })
    }

    fn facts(&self, query: Term) -> Term {
        let t = self.t;
        let mut all = Term::TRUE;
        for _ in 0..ROUNDS {
            let terms = t.subterms(&[query, all]);
            all = t.and_all(terms.into_iter().filter_map(|term| self.fact(term)));
        }
        t.and(all, self.for_pairs(t.and(query, all), Self::order))
    }

    /// The lemmas on all pairs of terms with the same operation and types.
    fn for_pairs(&self, query: Term, lemma: fn(&Self, Term, Term) -> Option<Term>) -> Term {
        let t = self.t;
        let mut opaque = t.subterms(&[query]);
        opaque.retain(|&term| self.is_opaque(term));
        let pairs = (0..opaque.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let pairs = pairs.map(|(i, j)| (opaque[i], opaque[j]));
        t.and_all(
            pairs.filter(|&(a, b)| t.kind(a) == t.kind(b)).filter_map(|(a, b)| lemma(self, a, b)),
        )
    }

    fn is_opaque(&self, term: Term) -> bool {
        let operand = self.t.operands(term).first().copied().unwrap_or(term);
        is_free(self.t, term) && !self.t.is_var(term) && self.is_open(operand)
    }

    /// Equal operands give equal results.
    fn congruence(&self, a: Term, b: Term) -> Option<Term> {
        let (t, left, mut right) = (self.t, self.t.operands(a), self.t.operands(b));
        (t.width(*left.first()?) == t.width(right[0])).then_some(())?;
        let same = |right: &[Term]| t.and_all(left.iter().zip(right).map(|(&a, &b)| t.eq(a, b)));
        let straight = same(&right);
        right.reverse();
        let crossed = if t.kind(a).is_commutative() { same(&right) } else { Term::FALSE };
        Some(t.implies(t.or(straight, crossed), t.eq(a, b)))
    }

    /// Two widths are in the order of their types, and two masks in that of their amounts.
    fn order(&self, a: Term, b: Term) -> Option<Term> {
        let t = self.t;
        if t.kind(a) == Kind::Const {
            let grows =
                |a, b| t.implies(self.is_narrower(a, b), t.ult(t.zext_or_trunc(a, t.width(b)), b));
            return Some(t.and(grows(a, b), grows(b, a)));
        }
        let (&[_, first], &[_, second]) = (&t.operands(a)[..], &t.operands(b)[..]) else {
            return None;
        };
        let is_mask = |term, amount| [self.filled(amount), self.kept(amount)].contains(&term);
        if !is_mask(a, first) || !is_mask(b, second) {
            return self.congruence(a, b).filter(|_| t.operands(a)[0] == t.operands(b)[0]);
        }
        (t.width(a) == t.width(b)).then(|| {
            let shrinks = |a, b, first, second| {
                t.eq(t.ult(b, a), t.and(t.ult(first, second), t.not(t.is_zero(a))))
            };
            t.and(shrinks(a, b, first, second), shrinks(b, a, second, first))
        })
    }

    /// What always holds of one term.
    fn fact(&self, term: Term) -> Option<Term> {
        let (t, operands) = (self.t, self.t.operands(term));
        let subset = |a, b| self.subset(a, b);
        if let (Kind::Extract { low: 0 }, &[width]) = (t.kind(term), &operands[..])
            && self.is_opaque(width)
            && t.is_const(width)
            && !self.is_open(term)
            && t.width(term) >= super::WIDTH_BITS
        {
            return Some(
                t.and(t.eq(t.zext(term, t.width(width)), width), t.not(t.is_negative(term))),
            );
        }
        let a = *operands.first().unwrap_or(&term);
        self.is_opaque(term).then_some(())?;
        let b = *operands.last().unwrap_or(&term);
        let [zero, one, two, ones] = [0, 1, 2, -1].map(|number| self.number(a, number));
        let is = |a, b| t.eq(a, b);
        let is_mask = |a| t.is_zero(t.and(a, t.add(a, one)));
        let is_count = || if self.has_width { t.ule(term, self.width(a)) } else { Term::TRUE };
        let is_small_width = |number| t.eq(is(term, number), is(self.signed_min(a), number));
        Some(
            t.and_all(match t.kind(term) {
                Kind::Const => vec![t.ne(term, zero), is_small_width(one), is_small_width(two)],
                kind @ (Kind::Shl | Kind::LShr) if a == ones => vec![
                    is_mask(if kind == Kind::Shl { t.not(term) } else { term }),
                    t.eq(is(term, ones), is(b, zero)),
                    self.filled_past_type(b).unwrap_or(Term::TRUE),
                    match kind {
                        Kind::LShr => t.eq(is(term, zero), is(self.filled(b), zero)),
                        _ if self.has_width => t.eq(t.ne(term, zero), t.ult(b, self.width(b))),
                        _ => Term::TRUE,
                    },
                    match kind {
                        _ if !self.has_width => Term::TRUE,
                        Kind::LShr => t.eq(is(term, one), is(b, self.last_bit(b))),
                        _ => t.eq(is(term, self.signed_min(b)), is(b, self.last_bit(b))),
                    },
                ],
                Kind::Shl => vec![
                    subset(term, self.filled(b)),
                    t.implies(is(b, zero), is(term, a)),
                    t.eq(is(term, zero), is(t.and(a, self.kept(b)), zero)),
                ],
                Kind::LShr => vec![
                    subset(term, self.kept(b)),
                    t.implies(is(b, zero), is(term, a)),
                    t.eq(is(term, zero), is(t.and(a, self.filled(b)), zero)),
                ],
                Kind::TrailingZeros => {
                    vec![is(self.filled(term), t.or(a, t.neg(a))), is_count()]
                }
                Kind::LeadingZeros => {
                    let kept = self.kept(term);
                    let is_tight = t.ite(is(a, zero), is(kept, zero), t.ult(t.xor(kept, a), a));
                    vec![subset(a, kept), is_tight, is_count()]
                }
                Kind::CountOnes => vec![
                    t.eq(is(term, zero), is(a, zero)),
                    t.eq(is(term, one), t.is_power_of_two(a)),
                    t.eq(is(term, self.width(a)), is(a, ones)),
                    t.ule(term, self.width(a)),
                ],
                Kind::Reverse { .. } => {
                    vec![t.eq(is(term, zero), is(a, zero)), t.eq(is(term, ones), is(a, ones))]
                }
                Kind::Mul => [(a, b), (b, a)]
                    .into_iter()
                    .flat_map(|(a, b)| {
                        let products = [(zero, zero), (one, b), (ones, t.neg(b))];
                        products
                            .map(|(factor, product)| t.implies(is(a, factor), is(term, product)))
                    })
                    .collect(),
                Kind::UMulOverflow | Kind::SMulOverflow => {
                    vec![t.implies(term, t.and(t.ne(a, zero), t.ne(b, zero)))]
                }
                Kind::UDiv => vec![
                    t.eq(is(term, zero), t.ult(a, b)),
                    t.implies(is(b, one), is(term, a)),
                    t.or(is(b, zero), t.ule(term, a)),
                ],
                Kind::URem => vec![
                    t.or(is(b, zero), t.ult(term, b)),
                    t.ite(t.ult(a, b), is(term, a), t.ule(term, t.sub(a, b))),
                    t.implies(is_mask(t.sub(b, one)), is(term, t.and(a, t.sub(b, one)))),
                ],
                _ => return None,
            }),
        )
    }

    /// A left shift keeps the order of the bits that it keeps. That is said of each comparison, for
    /// each amount by which the query shifts more than a mask.
    fn transfers(&mut self, query: Term) -> Term {
        let (t, terms) = (self.t, self.t.subterms(&[query]));
        let shifts = terms.iter().filter(|&&term| matches!(t.kind(term), Kind::Shl | Kind::LShr));
        let mut amounts: Vec<Term> = (shifts.filter(|&&term| self.is_open(term)))
            .map(|&term| t.operands(term))
            .filter_map(|operands| {
                (operands[0] != self.number(operands[0], -1)).then(|| operands[1])
            })
            .collect();
        amounts.sort_unstable();
        amounts.dedup();
        let mut all = Term::TRUE;
        for &test in
            terms.iter().filter(|&&x| matches!(t.kind(x), Kind::Eq | Kind::Ult | Kind::Slt))
        {
            let sides = [0, 1].map(|index| t.operands(test)[index]);
            for &amount in amounts.iter().filter(|&&x| t.width(x) == t.width(sides[0])) {
                if sides.iter().any(|&side| self.is_shifted_or_amount(side, amount)) {
                    continue;
                }
                let compare = if t.kind(test) == Kind::Eq { Terms::eq } else { Terms::ult };
                let [a, b] = sides.map(|side| t.and(side, self.kept(amount)));
                let [c, d] = sides.map(|side| self.shl(side, amount));
                all = t.and(all, t.eq(compare(t, a, b), compare(t, c, d)));
            }
        }
        all
    }

    /// Whether shifting `term` left by `amount` would tell nothing.
    fn is_shifted_or_amount(&self, term: Term, amount: Term) -> bool {
        let (t, operands) = (self.t, self.t.operands(term));
        match t.kind(term) {
            _ if term == amount || term == self.width(amount) => true,
            Kind::Shl => operands[1] == amount,
            Kind::Not | Kind::And | Kind::Xor | Kind::Add | Kind::Sub => {
                operands.iter().any(|&operand| self.is_shifted_or_amount(operand, amount))
            }
            _ => false,
        }
    }
}
