//! The variables that stand for one function's nondeterminism.
//!
//! A variable that comes from `undef` *varies*: each use of a value that contains it gets a copy
//! with a new variable in its place.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use theriac_semantics::Choice;
use theriac_smt::{Term, Terms};

/// Where a choice comes from. The source first tries what the target chose in the same family.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Family {
    /// An undef argument, and a lane of it.
    Input(usize, usize),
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
    /// Whether it is the second of two samples, taken to see if they can differ.
    pub is_probe: bool,
}

#[derive(Default)]
pub struct Choices {
    pub all: Vec<Chosen>,
    varying: FxHashMap<Term, Chosen>,
    /// Whether each term seen so far contains a varying variable.
    contains_varying: FxHashMap<Term, bool>,
}

impl Choices {
    pub fn add(&mut self, variable: Term, family: Family, path: u64, varies: bool) -> Term {
        self.record(Chosen { variable, family, path, varies, is_probe: false })
    }

    fn record(&mut self, chosen: Chosen) -> Term {
        self.all.push(chosen);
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

    /// As [`Choices::fix`], for a second sample.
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
            copies.insert(term, copy);
        }
        for root in roots {
            *root = copies[root];
        }
    }
}
