//! Limits on time and memory, and the reasons for giving no answer.

use std::fmt;
use std::sync::OnceLock;
use std::time::Instant;

use crate::Terms;

static MEMORY_IS_SHORT: OnceLock<fn() -> bool> = OnceLock::new();

/// Work whose estimate is below this part of its limit is not what has made memory short.
const HARMLESS_PART: usize = 32;

/// Estimates miss what the SAT solver learns and what allocators hold back, so a program that owns
/// its process can have large work stopped whenever `is_short` says so. It is asked often.
pub fn watch_memory(is_short: fn() -> bool) {
    MEMORY_IS_SHORT.get_or_init(|| is_short);
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub deadline: Option<Instant>,
    /// The limit in bytes on an estimate of the memory in use.
    pub max_memory: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { deadline: None, max_memory: 2 << 30 }
    }
}

impl Limits {
    /// Fails if a limit is met. Callers ask now and then while they build terms.
    pub fn check(&self, terms: &Terms) -> Result<(), Unknown> {
        self.check_bytes(terms.memory_bytes())
    }

    pub(crate) fn check_bytes(&self, bytes: usize) -> Result<(), Unknown> {
        let is_short = || MEMORY_IS_SHORT.get().is_some_and(|is_short| is_short());
        if bytes > self.max_memory || bytes > self.max_memory / HARMLESS_PART && is_short() {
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
