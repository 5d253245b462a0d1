//! Linear forms over the integers, in which nothing wraps.

use super::Scev;
use smallvec::{SmallVec, smallvec};
use theriac_ir::Loop;

/// The prover eliminates the greatest atom first, so inner loops go before the loops around them,
/// and expressions before their operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Atom {
    /// An expression, read as a signed or an unsigned number.
    Value { scev: Scev, signed: bool },
    /// The number of back edges that a loop has taken so far.
    Iteration(Loop),
}

/// `constant + Σ factor × atom`. An operation whose numbers grow too large returns `None`.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub(super) struct Linear {
    pub constant: i128,
    /// These are sorted, and no factor is zero.
    pub terms: SmallVec<[(Atom, i128); 3]>,
}

impl Linear {
    pub fn number(constant: i128) -> Linear {
        Linear { constant, terms: SmallVec::new() }
    }

    pub fn atom(atom: Atom) -> Linear {
        Linear { constant: 0, terms: smallvec![(atom, 1)] }
    }

    pub fn factor(&self, atom: Atom) -> i128 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    pub fn plus(mut self, constant: i128) -> Option<Linear> {
        self.constant = self.constant.checked_add(constant)?;
        Some(self)
    }

    pub fn times(&self, factor: i128) -> Option<Linear> {
        Linear::default().add(self, factor)
    }

    /// Returns `self + factor × other`.
    pub fn add(mut self, other: &Linear, factor: i128) -> Option<Linear> {
        for &(atom, own) in &other.terms {
            let product = own.checked_mul(factor)?;
            match self.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.checked_add(product)?,
                Err(index) => self.terms.insert(index, (atom, product)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        let is_tame = self.terms.iter().all(|term| term.1.unsigned_abs() >> 100 == 0);
        self.plus(other.constant.checked_mul(factor)?).filter(|_| is_tame)
    }
}

/// Returns the least and the greatest number of a width.
pub(super) fn limits(width: u32, signed: bool) -> (i128, i128) {
    let least = if signed { -(1 << (width - 1)) } else { 0 };
    (least, least + (1 << width) - 1)
}
