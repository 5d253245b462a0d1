//! The order in which edits are tried.
//!
//! Trying an edit costs time in proportion to the pair, so a large pair first gets its edits in
//! batches that halve in size. Single edits then go on until none is taken.

use std::time::Instant;

use super::edits::{Counterparts, Edit, apply, candidates};
use super::{Acceptor, argument_for, counterparts, evidence, keeps_values};
use crate::editing::PairModule;

/// A function of more instructions and arguments gets batches.
const SMALL: usize = 100;

/// The kinds of edit that make up a batch, the boldest first.
const KINDS: [fn(&Edit) -> bool; 8] = [
    |edit| matches!(edit, Edit::Return(_)),
    |edit| matches!(edit, Edit::Branch(..)),
    |edit| matches!(edit, Edit::Erase(_)),
    |edit| matches!(edit, Edit::Abstract(_)),
    |edit| matches!(edit, Edit::DropArgument(_)),
    |edit| matches!(edit, Edit::Bypass(..)),
    |edit| matches!(edit, Edit::Fix(..)),
    |edit| matches!(edit, Edit::Withdraw(_)),
];

pub struct Reduction {
    pub pair: PairModule,
    /// False if time ran out while there were edits left to try.
    pub is_complete: bool,
}

struct Search<'r> {
    pair: PairModule,
    /// The edits that apply to the pair as it now is. Those that its counterexample rules out are
    /// `None`.
    edits: Vec<Option<Edit>>,
    deadline: Instant,
    acceptor: &'r mut dyn Acceptor,
}

/// Applies edits while there is time and the acceptor takes them.
pub(super) fn shrink(
    pair: PairModule,
    deadline: Instant,
    acceptor: &mut dyn Acceptor,
) -> Reduction {
    let mut search = Search { pair, edits: Vec::new(), deadline, acceptor };
    search.list_edits();
    search.try_batches();
    search.try_single_edits();
    Reduction { is_complete: search.has_time(), pair: search.pair }
}

impl Search<'_> {
    fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    fn size(&self) -> usize {
        let sizes = self.pair.views().map(|view| view.arguments().chain(view.all_insts()).count());
        sizes[0].max(sizes[1])
    }

    fn list_edits(&mut self) {
        let (pair, example) = (&self.pair, self.acceptor.example());
        let ([source, target], runs) = (pair.views(), evidence(pair, example));
        let counterparts: Vec<(Counterparts, bool)> = if pair.source == pair.target {
            source.all_insts().map(|inst| ([inst; 2], true)).collect()
        } else {
            counterparts::counterparts(source, target, &runs)
        };
        let is_possible = |edit: &Edit| {
            let lacks_argument = matches!(*edit, Edit::Abstract(values)
                if self.acceptor.needs_arguments() && argument_for(values, &runs).is_none());
            example.is_none() || keeps_values(edit, pair, &runs) && !lacks_argument
        };
        let all = candidates(pair, &counterparts, &runs).into_iter();
        self.edits = all.map(|edit| Some(edit).filter(is_possible)).collect();
    }

    fn take(&mut self, batch: &[Edit]) -> bool {
        let Some(smaller) = apply(batch, &self.pair) else { return false };
        if !self.acceptor.accepts(&self.pair, batch, &smaller) {
            return false;
        }
        self.pair = smaller;
        self.list_edits();
        true
    }

    fn of_kind(&self, is_of_kind: fn(&Edit) -> bool) -> Vec<Edit> {
        self.edits.iter().flatten().filter(|edit| is_of_kind(edit)).cloned().collect()
    }

    fn try_batches(&mut self) {
        let mut length = self.size();
        while length > 1 && self.size() > SMALL {
            let before = self.size();
            for is_of_kind in KINDS {
                self.try_batches_of(is_of_kind, length);
            }
            // What has gone may have been in the way of a batch as long.
            length = if self.size() < before / 2 { self.size() } else { length / 2 };
        }
    }

    fn try_batches_of(&mut self, is_of_kind: fn(&Edit) -> bool, length: usize) {
        let (mut edits, mut start) = (self.of_kind(is_of_kind), 0);
        while start < edits.len() && self.has_time() {
            // One early return does the work of all the later ones.
            let count = if matches!(edits[start], Edit::Return(_)) { 1 } else { length };
            if self.take(&edits[start..edits.len().min(start + count)]) {
                edits = self.of_kind(is_of_kind);
            } else {
                start += length;
            }
        }
    }

    fn try_single_edits(&mut self) {
        let (mut position, mut failures) = (0, 0);
        while failures < self.edits.len() && self.has_time() {
            position %= self.edits.len();
            if self.edits[position].clone().is_some_and(|edit| self.take(&[edit])) {
                failures = 0;
            } else {
                (position, failures) = (position + 1, failures + 1);
            }
        }
    }
}
