//! Where nondeterminism is resolved, and a search through all the ways to resolve it.

use theriac_base::ApInt;
use theriac_semantics::Choice;

use crate::Place;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Site {
    /// The instruction being executed; for `undef`, the one that observes the value.
    pub at: Place,
    pub why: Why,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Why {
    Value(Choice),
    /// Whether an allocation fails.
    Allocation,
    /// Whether a weak `cmpxchg` fails for no reason.
    WeakExchange,
    /// What `llvm.objectsize` or `llvm.is.constant` can tell.
    Knowledge,
}

/// Zero is always the ordinary choice.
pub trait Choices {
    fn bits(&mut self, site: Site, width: u32) -> ApInt;
    /// A number below `count`.
    fn index(&mut self, site: Site, count: usize) -> usize;
}

/// Always chooses zero.
pub struct FirstChoices;

impl Choices for FirstChoices {
    fn bits(&mut self, _: Site, width: u32) -> ApInt {
        ApInt::zero(width)
    }

    fn index(&mut self, _: Site, _: usize) -> usize {
        0
    }
}

/// Steps through the executions of a function: run with it, then [`Search::advance`], until that
/// is false. Executions with fewer unusual choices come first.
#[derive(Clone, Debug)]
pub struct Search {
    whole_width: u32,
    hints: Vec<ApInt>,
    /// The option taken at each choice of this execution, and how many there were.
    path: Vec<(usize, usize)>,
    position: usize,
    /// This round visits the executions with at most this many choices other than the first.
    unusual: usize,
    /// Whether some execution has more of them.
    deeper: bool,
    exhaustive: bool,
}

impl Search {
    /// Tries every value of up to `whole_width` bits (at most 16); of wider ones, the boundary
    /// values and the `hints`, resized to fit.
    pub fn new(whole_width: u32, hints: Vec<ApInt>) -> Search {
        Search {
            whole_width: whole_width.min(16),
            hints,
            path: Vec::new(),
            position: 0,
            unusual: 0,
            deeper: false,
            exhaustive: true,
        }
    }

    /// Whether every value of each choice met so far is on offer. If this holds once `advance`
    /// has returned false, every execution was seen.
    pub fn is_exhaustive(&self) -> bool {
        self.exhaustive
    }

    /// Whether the last execution made any choice.
    pub fn chose(&self) -> bool {
        self.position > 0
    }

    /// Prepares the next execution. One may come up more than once.
    pub fn advance(&mut self) -> bool {
        self.path.truncate(self.position);
        self.position = 0;
        let mut unusual = self.path.iter().filter(|step| step.0 != 0).count();
        while let Some((taken, count)) = self.path.pop() {
            unusual -= usize::from(taken != 0);
            if taken + 1 < count {
                if unusual < self.unusual {
                    self.path.push((taken + 1, count));
                    return true;
                }
                self.deeper = true;
            }
        }
        // The last round is the one that leaves nothing out, so double to keep rounds few.
        self.unusual = (2 * self.unusual).max(1);
        std::mem::take(&mut self.deeper)
    }

    /// Makes the next execution the same as the last.
    pub fn repeat(&mut self) {
        self.position = 0;
    }

    fn next(&mut self, count: usize) -> usize {
        if self.position == self.path.len() {
            self.path.push((0, count));
        }
        self.position += 1;
        self.path[self.position - 1].0.min(count - 1)
    }
}

impl Choices for Search {
    fn bits(&mut self, _: Site, width: u32) -> ApInt {
        if width <= self.whole_width {
            return ApInt::from_u64(width, self.next(1 << width) as u64);
        }
        self.exhaustive = false;
        match self.next(self.hints.len() + 5) {
            0 => ApInt::zero(width),
            1 => ApInt::all_ones(width),
            2 => ApInt::one(width),
            3 => ApInt::signed_min(width),
            4 => ApInt::signed_max(width),
            hint => self.hints[hint - 5].sext_or_trunc(width),
        }
    }

    fn index(&mut self, _: Site, count: usize) -> usize {
        self.next(count)
    }
}
