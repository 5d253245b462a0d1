//! Walks over terms, with explicit stacks.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::Node;
use crate::{Term, Terms};

impl Terms {
    /// Gives `root` an entry in `results`, after its operands. Does not look below entries.
    pub(crate) fn fill_bottom_up<T>(
        &self,
        root: Term,
        results: &mut FxHashMap<Term, T>,
        mut compute: impl FnMut(Term, &Node, &FxHashMap<Term, T>) -> T,
    ) {
        let mut stack = vec![root];
        while let Some(&term) = stack.last() {
            if results.contains_key(&term) {
                stack.pop();
                continue;
            }
            let node = self.node(term);
            match node.operands().iter().find(|operand| !results.contains_key(operand)) {
                Some(&operand) => stack.push(operand),
                None => {
                    let result = compute(term, &node, results);
                    results.insert(term, result);
                }
            }
        }
    }

    /// The roots and all below them, operands first, leaving out the terms that `skip` picks and
    /// whatever only they lead to.
    pub(crate) fn reachable(&self, roots: &[Term], skip: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut stack = roots.to_vec();
        let mut found = Vec::new();
        while let Some(term) = stack.pop() {
            if !skip(term) && seen.insert(term) {
                found.push(term);
                stack.extend_from_slice(self.node(term).operands());
            }
        }
        found.sort_unstable();
        found
    }

    /// The roots and all below them, in rising order.
    pub fn subterms(&self, roots: &[Term]) -> Vec<Term> {
        self.reachable(roots, |_| false)
    }

    /// The variables that occur in `roots`, oldest first.
    pub fn variables(&self, roots: &[Term]) -> Vec<Term> {
        let mut found = self.reachable(roots, |_| false);
        found.retain(|&term| self.is_var(term));
        found
    }

    /// The applications of functions that occur in `roots`, oldest first.
    pub fn applications(&self, roots: &[Term]) -> Vec<Term> {
        let mut found = self.reachable(roots, |_| false);
        found.retain(|&term| self.application(term).is_some());
        found
    }

    /// A text that differs whenever the terms under `roots` do, in anything but names.
    pub fn structure(&self, roots: &[Term]) -> String {
        let describe = |term: Term| {
            let node = self.node(term);
            let (kind, width, value) = (node.kind, node.width, self.as_const(term));
            format!("{term:?}{kind:?}{width}{:?}{value:?}", node.operands())
        };
        self.reachable(roots, |_| false)
            .into_iter()
            .map(describe)
            .chain([format!("{roots:?}")])
            .collect()
    }

    /// Whether `part` occurs in `root`.
    pub fn contains(&self, root: Term, part: Term) -> bool {
        self.reachable(&[root], |term| term < part).first() == Some(&part)
    }

    /// Replaces the first term of each pair by the second, all at once, and rewrites the result.
    pub fn substitute(&self, roots: &[Term], replacements: &[(Term, Term)]) -> Vec<Term> {
        let mut results = replacements.iter().copied().collect();
        roots.iter().map(|&root| self.substitute_with(root, &mut results)).collect()
    }

    /// `results` holds the replacements, and gains what is computed on the way.
    pub(crate) fn substitute_with(&self, root: Term, results: &mut FxHashMap<Term, Term>) -> Term {
        self.fill_bottom_up(root, results, |term, _, results| {
            self.map_operands(term, |operand| results[&operand])
        });
        results[&root]
    }

    /// The operation of `term` on other operands of the same widths.
    pub fn rebuild(&self, term: Term, operands: &[Term]) -> Term {
        let mut operands = operands.iter().copied();
        self.map_operands(term, |old| operands.next().unwrap_or(old))
    }

    pub(crate) fn map_operands(&self, term: Term, mut map: impl FnMut(Term) -> Term) -> Term {
        let node = self.node(term);
        let mut mapped = node;
        for (slot, &operand) in mapped.args.iter_mut().zip(node.operands()) {
            *slot = map(operand);
        }
        if mapped == node { term } else { self.make(mapped) }
    }
}
