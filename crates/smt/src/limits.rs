//! Limits on time and memory, and the reasons for giving no answer.

use std::fmt;
use std::time::Instant;

use crate::Terms;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub deadline: Option<Instant>,
    /// In bytes, held against an estimate.
    pub max_memory: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { deadline: None, max_memory: 2 << 30 }
    }
}

impl Limits {
    /// For callers to ask now and then while they build terms.
    pub fn check(&self, terms: &Terms) -> Result<(), Unknown> {
        self.check_bytes(terms.memory_bytes())
    }

    pub(crate) fn check_bytes(&self, bytes: usize) -> Result<(), Unknown> {
        if bytes > self.max_memory {
            Err(Unknown::Memory)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Unknown::Timeout)
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unknown {
    Timeout,
    Memory,
    /// The answer depends on a float operation that has no circuit.
    Incomplete,
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Unknown::Timeout => "timeout",
            Unknown::Memory => "out of memory",
            Unknown::Incomplete => "the solver has no model of this floating-point operation",
        })
    }
}
