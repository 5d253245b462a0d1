//! Guesses which use of an undef value in the target each use in the source should copy, by laying
//! the two sides of a formula over each other. A wrong guess only loses time.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_smt::{Term, Terms};

use crate::model::{Chosen, Family};

/// Whose uses of undef a term contains.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Nobody,
    Source,
    Target,
    Both,
}

impl Owner {
    fn with(self, other: Owner) -> Owner {
        match (self, other) {
            (Owner::Nobody, other) | (other, Owner::Nobody) => other,
            _ if self == other => self,
            _ => Owner::Both,
        }
    }
}

pub struct Matcher<'m> {
    t: &'m Terms,
    families: FxHashMap<Term, Family>,
    owners: FxHashMap<Term, Owner>,
    /// What each term is when nothing is undef. Terms that agree in this may do the same job.
    shapes: FxHashMap<Term, Term>,
    taken: FxHashSet<Term>,
    /// The target's variable for each of the source's that has found one.
    pub partners: FxHashMap<Term, Term>,
}

impl<'m> Matcher<'m> {
    /// `others` has a term for each choice of the source that is no use of undef from outside.
    pub fn new(
        t: &'m Terms,
        roots: &[Term],
        uses: [&[Chosen]; 2],
        others: &[(Term, Term)],
    ) -> Self {
        let (mut owners, mut families, mut defined) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for (uses, owner) in uses.into_iter().zip([Owner::Source, Owner::Target]) {
            for chosen in uses {
                if let Some(bits) = chosen.defined.filter(|&bits| bits != chosen.variable) {
                    owners.insert(chosen.variable, owner);
                    families.insert(chosen.variable, chosen.family);
                    defined.push((chosen.variable, bits));
                }
            }
        }
        let mut terms = t.subterms(roots);
        for &term in &terms {
            let owner = t.operands(term).iter().fold(Owner::Nobody, |all, x| all.with(owners[x]));
            owners.entry(term).or_insert(owner);
        }
        terms.retain(|term| matches!(owners[term], Owner::Source | Owner::Target));
        let shapes = t.substitute(&t.substitute(&terms, &defined), others);
        let shapes = terms.into_iter().zip(shapes).collect();
        Matcher {
            t,
            families,
            owners,
            shapes,
            taken: FxHashSet::default(),
            partners: FxHashMap::default(),
        }
    }

    pub fn has_source_use(&self, term: Term) -> bool {
        matches!(self.owners[&term], Owner::Source | Owner::Both)
    }

    /// Pairs the uses within `roots`, the largest alike terms first.
    pub fn overlay(&mut self, roots: &[Term]) {
        if roots.iter().all(|root| self.owners[root] == Owner::Nobody) {
            return;
        }
        let terms = self.t.subterms(roots);
        let mut theirs: FxHashMap<Term, Vec<Term>> = FxHashMap::default();
        let mut by_family = FxHashMap::default();
        for &term in terms.iter().filter(|term| self.owners[term] == Owner::Target) {
            theirs.entry(self.shapes[&term]).or_default().push(term);
            by_family.extend(self.families.get(&term).map(|&family| (family, term)));
        }
        self.taken.clear();
        let ours: Vec<Term> =
            terms.into_iter().filter(|x| self.owners[x] == Owner::Source).collect();
        for &term in ours.iter().rev() {
            let Some(alike) = theirs.get_mut(&self.shapes[&term]) else { continue };
            while alike.pop_if(|other| self.taken.contains(other)).is_some() {}
            if let Some(&other) = alike.last() {
                self.pair(term, other);
            }
        }
        // Where the target has fewer uses, several of the source's take the same value.
        for term in ours {
            if let Some(&other) = self.families.get(&term).and_then(|family| by_family.get(family))
            {
                self.partners.entry(term).or_insert(other);
            }
        }
    }

    fn pair(&mut self, ours: Term, theirs: Term) {
        let (t, mut pending) = (self.t, vec![(ours, theirs)]);
        while let Some((ours, theirs)) = pending.pop() {
            if t.is_var(ours) != t.is_var(theirs) || !self.taken.insert(ours) {
                continue;
            }
            self.taken.insert(theirs);
            if t.is_var(ours) {
                self.partners.entry(ours).or_insert(theirs);
            }
            let mut free = t.operands(theirs);
            for operand in t.operands(ours).into_iter().filter(|x| self.owners[x] == Owner::Source)
            {
                let is_alike = |x: &Term| self.shapes.get(x) == Some(&self.shapes[&operand]);
                if let Some(position) = free.iter().position(is_alike) {
                    pending.push((operand, free.remove(position)));
                }
            }
        }
    }
}
