//! The record of earlier proofs.

use std::collections::BTreeSet;
use std::fmt;

use super::Proof;
use crate::Error;

/// Proofs of rules, each under a fingerprint of its rule. It displays as the text of a ledger file.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Ledger(pub(super) theriac_prove::Ledger);

impl Ledger {
    /// Reads the text of a ledger file. `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Ledger, Error> {
        theriac_prove::Ledger::parse(text).map(Ledger).map_err(|error| {
            let line = error.line;
            Error::new(format_args!("{name}:{line}:1: error: {}", error.message), Some((line, 1)))
        })
    }

    pub(super) fn builtin() -> Ledger {
        Ledger::parse("proofs.ledger", theriac_combine::BUILTIN_LEDGER).unwrap_or_default()
    }

    /// Adds the proofs that `other` has gained since it was `earlier`.
    pub fn add_new(&mut self, mut other: Ledger, earlier: &Ledger) {
        other.0.retain(|key| !earlier.0.contains(key));
        self.0.merge(other.0);
    }

    /// Forgets all but the rules that these proofs are of.
    pub fn retain(&mut self, proofs: &[Proof]) {
        let current: BTreeSet<_> = proofs.iter().map(|proof| proof.key).collect();
        self.0.retain(|key| current.contains(&key));
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
