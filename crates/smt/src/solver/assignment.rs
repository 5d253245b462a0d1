//! A solution of the gates, in which opaque terms may have wrong values.

use rustc_hash::FxHashSet;
use theriac_base::ApInt;

use crate::blast::{Blaster, Gates, Lit, value_of};
use crate::term::Kind;
use crate::{Term, Terms};

pub(crate) struct Assignment {
    gate_values: Vec<bool>,
}

impl Assignment {
    pub fn new(gate_values: Vec<bool>) -> Assignment {
        Assignment { gate_values }
    }

    /// Gates made since solving are simulated, with their new inputs false.
    pub fn word_value(&mut self, gates: &Gates, word: &[Lit]) -> ApInt {
        gates.simulate(&mut self.gate_values, |_| false);
        value_of(word, &self.gate_values).expect("every gate has been simulated")
    }

    /// `None` if the term was blasted later, or never.
    pub fn try_value(&self, blaster: &Blaster, term: Term) -> Option<ApInt> {
        value_of(blaster.word(term)?, &self.gate_values)
    }

    pub fn value(&self, blaster: &Blaster, term: Term) -> ApInt {
        self.try_value(blaster, term).expect("the term was blasted before solving")
    }

    /// The terms whose values explain those of the `roots`, oldest first. An arm not taken is left
    /// out, and one false conjunct stands for all. `stand_in` gives a term to follow instead.
    pub fn relevant(
        &self,
        terms: &Terms,
        blaster: &Blaster,
        roots: &[Term],
        stand_in: impl Fn(Term) -> Option<Term>,
    ) -> Vec<Term> {
        let is_false = |term| self.value(blaster, term).is_zero();
        let mut seen = FxHashSet::default();
        let mut stack = roots.to_vec();
        while let Some(term) = stack.pop() {
            if !seen.insert(term) {
                continue;
            }
            let node = terms.node(term);
            let [a, b, c] = node.args;
            match node.kind {
                Kind::Ite => stack.extend([a, if is_false(a) { c } else { b }]),
                Kind::And if node.width == 1 && is_false(term) => {
                    let take_a = is_false(a) && !(is_false(b) && seen.contains(&b));
                    stack.push(if take_a { a } else { b });
                }
                _ => stack.extend(node.operands().iter().copied().chain(stand_in(term))),
            }
        }
        let mut found: Vec<Term> = seen.into_iter().collect();
        found.sort_unstable();
        found
    }
}
