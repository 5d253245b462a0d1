//! The variables that stand for one function's nondeterminism.
//!
//! A variable that comes from `undef` *varies*: each use of a value that contains it gets a copy
//! with a new variable in its place.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use theriac_semantics::Choice;
use theriac_smt::{Term, Terms};

use super::{Symbol, Symbols};

/// Where a choice comes from. The source first tries what the target chose in the same family.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Family {
    /// An undef argument, and a lane of it.
    Input(usize, usize),
    /// Undef bits in memory or in the result of a call, by a term that both functions are likely to
    /// have for that value.
    Outside(Term),
    /// An `undef` constant, or memory that was never written.
    Undef,
    Operation(Choice),
    /// The high bits of the address of the local object with this number.
    Address(u64),
    /// What `llvm.is.constant` says, or whether a weak `cmpxchg` fails.
    Spurious,
}

#[derive(Clone, Copy, Debug)]
pub struct Chosen {
    pub variable: Term,
    pub family: Family,
    /// A hash of the uses that led to this copy.
    pub path: u64,
    pub varies: bool,
    /// For undef bits from outside, this is the value that they have if they are not undef.
    pub defined: Option<Term>,
    /// Whether it is the second of two samples, taken to see if they can differ.
    pub is_probe: bool,
}

#[derive(Default)]
pub struct Choices {
    pub all: Vec<Chosen>,
    varying: FxHashMap<Term, Chosen>,
    /// Whether each term seen so far contains a varying variable.
    contains_varying: FxHashMap<Term, bool>,
    /// The bits and the undef mask of each term that is no more than a partly undef value.
    partly_undef: FxHashMap<Term, [Term; 2]>,
    /// Each term seen so far, with no bit from outside taken to be undef.
    as_defined: FxHashMap<Term, Term>,
    /// Each term seen so far, with one variable in place of all the choices of a family.
    as_shared: FxHashMap<Term, Term>,
    families: FxHashMap<Term, Family>,
}

/// Rebuilds `root` with its variables replaced, remembering each step in `known`.
fn rewrite(
    t: &Terms,
    root: Term,
    known: &mut FxHashMap<Term, Term>,
    replace: impl Fn(Term) -> Option<Term>,
) -> Term {
    let mut stack = vec![root];
    while let Some(&term) = stack.last() {
        let before = t.operands(term);
        if known.contains_key(&term) {
            stack.pop();
        } else if let Some(&operand) = before.iter().find(|operand| !known.contains_key(operand)) {
            stack.push(operand);
        } else {
            let after: Vec<Term> = before.iter().map(|operand| known[operand]).collect();
            let same = replace(term).or((after[..] == before[..]).then_some(term));
            known.insert(term, same.unwrap_or_else(|| t.rebuild(term, &after)));
        }
    }
    known[&root]
}

impl Choices {
    pub fn add(&mut self, variable: Term, family: Family, path: u64, varies: bool) -> Term {
        self.record(Chosen { variable, family, path, varies, defined: None, is_probe: false })
    }

    /// A variable that each use chooses anew, and that is `usual` where nothing is undef.
    pub fn add_pick(&mut self, t: &Terms, usual: Term, family: Family, path: u64) -> Term {
        let (variable, defined) = (t.var("undef", t.width(usual)), Some(self.as_defined(t, usual)));
        self.record(Chosen { variable, family, path, varies: true, defined, is_probe: false })
    }

    /// Makes `terms`, whose choices are the `other` function's, a use by this one.
    pub fn adopt(&mut self, t: &Terms, other: &Choices, terms: &mut [&mut Term]) {
        let roots: Vec<Term> = terms.iter().map(|term| **term).collect();
        let mut copies = Vec::new();
        for &old in t.variables(&roots).iter().filter_map(|x| other.varying.get(x)) {
            let variable = t.var("undef", t.width(old.variable));
            copies.push((old.variable, self.record(Chosen { variable, ..old })));
        }
        terms.iter_mut().zip(t.substitute(&roots, &copies)).for_each(|(old, new)| **old = new);
    }

    /// `bits`, but for those of `mask`, which each use takes from what it has `picked`.
    pub fn add_undef_bits(&mut self, t: &Terms, [bits, mask]: [Term; 2], picked: Term) -> Term {
        // In this form it is `bits` itself, to the rewriter, once `bits` is chosen.
        let value = t.xor(bits, t.and(t.xor(bits, picked), mask));
        if value != bits {
            self.partly_undef.insert(value, [bits, mask]);
        }
        value
    }

    /// The bits and the undef mask of a value that only passes on what came from outside.
    pub fn partly_undef(&self, value: Term) -> Option<[Term; 2]> {
        self.partly_undef.get(&value).copied()
    }

    /// The use of `term` at which each undef bit from outside has its defined value.
    pub fn as_defined(&mut self, t: &Terms, term: Term) -> Term {
        if !self.varies(t, term) {
            return term;
        }
        rewrite(t, term, &mut self.as_defined, |x| self.varying.get(&x)?.defined)
    }

    /// A term that is equal in both functions if `term` differs only in their own choices.
    pub fn as_shared(&mut self, symbols: &Symbols, term: Term) -> Term {
        let (t, term) = (symbols.t, self.as_defined(symbols.t, term));
        let shared =
            |x| Some(symbols.variable(Symbol::Choice(*self.families.get(&x)?), t.width(x)));
        rewrite(t, term, &mut self.as_shared, shared)
    }

    fn record(&mut self, chosen: Chosen) -> Term {
        self.all.push(chosen);
        self.families.insert(chosen.variable, chosen.family);
        if chosen.varies {
            self.varying.insert(chosen.variable, chosen);
        }
        chosen.variable
    }

    pub fn varies(&mut self, t: &Terms, root: Term) -> bool {
        if self.varying.is_empty() {
            return false;
        }
        let mut stack = vec![root];
        while let Some(&term) = stack.last() {
            let operands = t.operands(term);
            let known = &mut self.contains_varying;
            if let Some(&operand) = operands.iter().find(|operand| !known.contains_key(operand)) {
                stack.push(operand);
                continue;
            }
            let found = self.varying.contains_key(&term) || operands.iter().any(|x| known[x]);
            known.insert(term, found);
            stack.pop();
        }
        self.contains_varying[&root]
    }

    /// Makes `terms` what another use sees.
    pub fn refresh<'t>(&mut self, t: &Terms, terms: impl Iterator<Item = &'t mut Term>, at: u64) {
        self.copy(t, terms, at, |chosen| chosen);
    }

    /// Makes `terms` one of the values that they can take, for good.
    pub fn fix<'t>(&mut self, t: &Terms, terms: impl Iterator<Item = &'t mut Term>, at: u64) {
        self.copy(t, terms, at, |chosen| Chosen { varies: false, ..chosen });
    }

    /// Does what [`Choices::fix`] does, for a second sample.
    pub fn probe<'t>(&mut self, t: &Terms, terms: impl Iterator<Item = &'t mut Term>, at: u64) {
        self.copy(t, terms, at, |chosen| Chosen { varies: false, is_probe: true, ..chosen });
    }

    fn copy<'t>(
        &mut self,
        t: &Terms,
        terms: impl Iterator<Item = &'t mut Term>,
        at: u64,
        adjust: impl Fn(Chosen) -> Chosen,
    ) {
        let roots: Vec<&mut Term> = terms.filter(|term| self.varies(t, **term)).collect();
        let mut stack: Vec<Term> = roots.iter().map(|root| **root).collect();
        let mut seen = FxHashSet::default();
        while let Some(term) = stack.pop() {
            if self.contains_varying[&term] && seen.insert(term) {
                stack.extend(t.operands(term));
            }
        }
        let mut order: Vec<Term> = seen.into_iter().collect();
        order.sort_unstable();
        let mut copies = FxHashMap::default();
        for term in order {
            let copy = match self.varying.get(&term) {
                Some(&old) => {
                    let variable = t.var("undef", t.width(term));
                    let path = FxBuildHasher.hash_one((old.path, at));
                    self.record(adjust(Chosen { variable, path, ..old }))
                }
                None => {
                    let mut operands = t.operands(term);
                    operands.iter_mut().for_each(|x| *x = copies.get(x).copied().unwrap_or(*x));
                    t.rebuild(term, &operands)
                }
            };
            if let Some([bits, mask]) = self.partly_undef(term)
                && self.varies(t, copy)
            {
                self.partly_undef.insert(copy, [copies.get(&bits).copied().unwrap_or(bits), mask]);
            }
            copies.insert(term, copy);
        }
        for root in roots {
            *root = copies[root];
        }
    }
}
