//! Keeps the number of changes linear in the size of a function, and detects cycles.
//!
//! A *cascade* is the changes that follow from the first visit of one instruction. Only a cascade
//! that uses a whole budget by itself is taken for a cycle. Once a budget is gone, each instruction
//! that is left still gets a short cascade, so that trouble in one place does not stop the rest.

use theriac_ir::Function;

use crate::log::Cause;

/// A budget is this many changes, and more for each instruction.
const BASE: usize = 500;
const PER_INSTRUCTION: usize = 20;
const SHORT_CASCADE: usize = 40;
/// How many of the last changes the warning looks at.
const SUSPECTS: usize = 24;

pub(super) enum Verdict {
    Continue,
    EndCascade,
    /// These made the last changes of a cascade that would not end.
    Cycle(Vec<Cause>),
}

#[derive(Default)]
pub(super) struct Fuel {
    /// This is computed on demand, since it takes a walk over the function.
    budget: Option<usize>,
    used: usize,
    used_before_cascade: usize,
    suspects: Vec<Cause>,
}

impl Fuel {
    #[inline]
    pub fn start_cascade(&mut self) {
        self.used_before_cascade = self.used;
    }

    #[inline]
    pub fn spend(&mut self, cause: Cause, function: &Function) -> Verdict {
        self.used += 1;
        if self.used < BASE - SUSPECTS { Verdict::Continue } else { self.judge(cause, function) }
    }

    #[cold]
    fn judge(&mut self, cause: Cause, function: &Function) -> Verdict {
        // Only live instructions count. Those that one cycle erased must not add to the next
        // budget.
        let count = || BASE + PER_INSTRUCTION * function.all_insts().count();
        let (budget, length) =
            (*self.budget.get_or_insert_with(count), self.used - self.used_before_cascade);
        if self.used_before_cascade >= budget {
            return if length < SHORT_CASCADE { Verdict::Continue } else { Verdict::EndCascade };
        }
        if length + SUSPECTS > budget && !self.suspects.contains(&cause) {
            self.suspects.push(cause);
        }
        match length < budget {
            true => Verdict::Continue,
            false => Verdict::Cycle(std::mem::take(&mut self.suspects)),
        }
    }
}
