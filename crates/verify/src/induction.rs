//! Proves a pair one segment at a time, which needs no bound on its loops and spends next to nothing
//! on what the two functions have in common.
//!
//! Both functions are cut in each loop, and at other blocks that look alike. A *place* is a cut of
//! each. A *segment* runs both from a place until each leaves the function or comes to its next cut.
//! Each place has a [`Relation`] between the two states, which starts as all that can be guessed and
//! is weakened until every segment keeps it. `lockstep` proves the segments that are alike up to the
//! laws of `algebra`, and `step` gives the others to the solver.
//!
//! # Why a proof holds
//!
//! Take any run of the target. We build a run of the source, a segment at a time, that is undefined
//! or does the same. At each place there is a *middle* state, which refines the source's, which the
//! target's refines, and of which the relation holds. Every operation is monotone in refinement, so
//! it is enough to check a segment with both functions in the middle state. The check shows, unless
//! the source is undefined, that the target is not, that both make the same calls in the same order,
//! and that both leave the function alike or come to a place whose relation holds again.
//!
//! - **Values.** A value is poison, or a set of which each use takes any member. A class claims that
//!   one such value lies between all its variables; it is an unknown set unless it is shown not to
//!   vary. A formula is a further value that lies there for one variable. A pure instruction may be
//!   worked out again from its operands, which dominance keeps unchanged. A fact is claimed only of
//!   values that are neither poison nor undef, so it holds of whichever middle is taken. A pointer
//!   keeps its object even if it is null, and a phi gets its flags in the segment that it starts.
//! - **Choices.** The source makes one set of choices for all claims of a segment together, and what
//!   it freezes must serve for every use of what the target leaves open.
//! - **Memory.** At each cut the target's memory must refine the source's, in all outer objects and
//!   in all locals that both have, escaped or not. A segment starts in any memory in which bytes are
//!   poison as a whole, and a load with undef bits finds an unknown set. A cell that the source stores
//!   to may be left out, and is then poison in the target.
//! - **Locals.** Paired stack objects have one address in all segments. The target's is alive if the
//!   source's is, and has escaped only if the source's has. One without a partner may hold anything.
//!   What is allocated on the heap counts as the caller's from the next cut on, so the source may find
//!   its own locals in outer memory. Two objects whose addresses may show are alive together in a
//!   segment of the target if they are in the source's, so the target's layout serves for both.
//! - **Promises.** `noalias`, alias scopes and TBAA speak of accesses in different segments. So each
//!   access of the target that they may concern needs one of the source in the same segment that
//!   promises as much, and any clash in the target is then one in the source.
//! - **Termination.** A segment runs at least one instruction of each function, and must be shown to
//!   end. So the two runs are both finite or both infinite, and undefined behaviour on a path that
//!   never returns lies in some segment. `progress` shows that an infinite run breaks `mustprogress`
//!   in the target only if it does in the source, and which deleted loops of the source must end.
//! - **What is refused.** Irreducible flow, and whatever else [`Pair::new`] lists. `gaps` keeps the
//!   solver from the pairs that may have no middle state. `lockstep` needs none.
//!
//! Nothing rests on where the cuts are, or on what is guessed.

mod algebra;
mod alignment;
mod cuts;
mod flow;
mod gaps;
mod guesses;
mod locals;
mod lockstep;
mod meeting;
mod numbers;
mod pair;
mod progress;
mod relation;
mod scene;
mod start;
mod step;
#[cfg(test)]
mod tests;

pub(crate) use progress::is_marked as must_progress_at;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{Block, View};

use crate::encode::{Settings, TagNames};
use crate::pair::Role;
use crate::solve::Budget;
use cuts::{Cuts, Effort};
use lockstep::Walk;
use numbers::Numbers;
use pair::Pair;
use relation::{Relation, Variable};
use step::{Failure, Step};

/// A block of the source and one of the target.
type Place = [Block; 2];
type Relations = BTreeMap<Place, Relation>;

/// How many segments may fail before the pair is given up.
const MAX_FAILURES: u32 = 40;

pub enum Outcome {
    Proven,
    /// With the integers at which a trip round a loop was seen to fail.
    Open(Vec<u64>),
}

/// What may be used on a segment.
#[derive(Clone, Copy, PartialEq)]
pub enum Means {
    Lockstep,
    Solver,
}

pub fn prove(views: [View; 2], means: Means, settings: &Settings, budget: &Budget) -> Outcome {
    let Some(pair) = Pair::new(views, means) else { return Outcome::Open(Vec::new()) };
    let mut induction = Induction {
        pair: &pair,
        cuts: Cuts::new(&pair.flows),
        numbers: Numbers::new(&pair),
        tags: TagNames::of_all_scopes(views, &pair.numbering),
        settings,
        budget,
        relations: Relations::from([(pair.entry(), Relation::default())]),
        arrivals: FxHashMap::default(),
        open: BTreeSet::new(),
        suspects: Vec::new(),
    };
    match induction.run() {
        true => Outcome::Proven,
        false => Outcome::Open(induction.suspects),
    }
}

struct Induction<'i, 'a> {
    pair: &'i Pair<'a>,
    cuts: Cuts,
    numbers: Numbers<'i, 'a>,
    tags: [TagNames; 2],
    settings: &'i Settings,
    budget: &'i Budget,
    relations: Relations,
    /// Where each segment that has been proven may arrive.
    arrivals: FxHashMap<Place, Vec<Place>>,
    /// The places whose segments have not been proven under their present relations, by position.
    open: BTreeSet<(usize, Place)>,
    suspects: Vec<u64>,
}

impl Induction<'_, '_> {
    fn run(&mut self) -> bool {
        let mut failures = 0;
        self.reopen(self.pair.entry());
        while let Some((_, place)) = self.open.pop_first() {
            if !self.relations.contains_key(&place) {
                continue;
            }
            if self.budget.has_run_out() {
                return false;
            }
            let goes_on = match self.prove_segment(place) {
                Ok(arrivals) => {
                    self.accept(place, arrivals);
                    true
                }
                Err(failure) => {
                    failures += 1;
                    failures < MAX_FAILURES && self.recover(place, failure)
                }
            };
            if !goes_on {
                return false;
            }
        }
        let places: Vec<Place> = self.relations.keys().copied().collect();
        progress::is_kept(&self.pair.flows, &self.cuts, &places)
    }

    fn position(&self, place: Place) -> usize {
        self.pair.flows[0].order.position(place[0])
    }

    fn reopen(&mut self, place: Place) {
        self.open.insert((self.position(place), place));
    }

    /// The relations that hold on arriving from `place`, each as weak as the present one or weaker.
    fn prove_segment(&mut self, place: Place) -> Result<Relations, Failure> {
        let (pair, cuts, tags, relations) = (self.pair, &self.cuts, &self.tags, &self.relations);
        let mut start = self.numbers.start(&relations[&place]);
        let recomputed_classes = start.recomputed_classes.clone();
        let (numbers, start) = (&mut self.numbers, &mut start);
        let walked = Walk { pair, cuts, numbers, tags, relations, place, start, steps: 0 }.run();
        let is_tight = |arrivals: &Relations| {
            arrivals.iter().all(|(&end, relation)| self.lost(place, end, relation).is_empty())
        };
        if let Some(arrivals) = walked.filter(is_tight) {
            return Ok(arrivals);
        }
        let (settings, budget) = (self.settings, self.budget);
        Step { pair, cuts, tags, settings, budget, relations, place, recomputed_classes }.run()
    }

    /// The variables that a segment from `start` has failed to tie to the other function.
    fn lost(&self, start: Place, end: Place, relation: &Relation) -> Vec<Variable> {
        let mut loose = self.pair.loose_variables(end, relation);
        if !loose.is_empty() {
            let known = [start, end].into_iter().filter_map(|place| {
                Some(self.pair.loose_variables(place, self.relations.get(&place)?))
            });
            let known: FxHashSet<Variable> = known.flatten().collect();
            loose.retain(|variable| !known.contains(variable));
        }
        loose
    }

    fn has_likely_pair(&self, variables: &[Variable]) -> bool {
        let is_alike = |a: Variable, b: Variable| {
            a.role != b.role && self.pair.type_number(a) == self.pair.type_number(b)
        };
        variables.iter().any(|&a| variables.iter().any(|&b| is_alike(a, b)))
    }

    /// Takes over the relations, unless one has lost so much that its place had better be changed.
    fn accept(&mut self, place: Place, arrivals: Relations) {
        let flows = &self.pair.flows;
        for (&end, relation) in &arrivals {
            let lost = self.lost(place, end, relation);
            let is_plain = (0..2).any(|x| self.cuts.effort(&flows[x], x, end[x]) == Effort::Plain);
            let is_changed = match self.cuts.optional_at(0, end[0]) {
                Some(_) => !lost.is_empty() && self.remove_cuts(&[(0, end[0])]),
                // What comes before the loop may show that two values are equal on entering it.
                None if self.has_likely_pair(&lost) && self.remove_cuts(&[(0, place[0])]) => true,
                None => {
                    lost.iter().any(|variable| variable.role == Role::Target)
                        && is_plain
                        && self.raise_effort(&[(0, end[0]), (1, end[1])])
                }
            };
            if is_changed {
                return self.reopen(place);
            }
        }
        self.arrivals.insert(place, arrivals.keys().copied().collect());
        for (end, relation) in arrivals {
            if self.relations.get(&end) != Some(&relation) {
                self.relations.insert(end, relation);
                self.reopen(end);
            }
        }
    }

    /// Changes the cuts so that the next try may do better. Returns whether there was a way to.
    fn recover(&mut self, place: Place, failure: Failure) -> bool {
        let Failure::Differs { cuts, is_unmatched_access, suspects } = failure else {
            return false;
        };
        self.suspects.extend(suspects);
        let flows = &self.pair.flows;
        let regions = [0, 1].map(|side| self.cuts.region(&flows[side], side, place[side]));
        let start = [(0, place[0]), (1, place[1])];
        let ends = (0..2).flat_map(|side| regions[side].ends.iter().map(move |&x| (side, x)));
        let ends: Vec<(usize, Block)> = ends.collect();
        let effort = |&(side, block): &(usize, Block)| {
            let is_loop = self.cuts.loop_cut_at(side, block).is_some();
            is_loop.then(|| self.cuts.effort(&flows[side], side, block))
        };
        let all: Vec<_> =
            start.iter().chain(&ends).copied().filter(|x| effort(x).is_some()).collect();
        // What has been hoisted is matched by the first trip, and a plain relation knows no ranges.
        let needs_effort = match is_unmatched_access {
            true => ends.iter().any(|end| effort(end) == Some(Effort::Guessing)),
            false => effort(&start[0]) == Some(Effort::Plain),
        };
        self.reopen(place);
        self.remove_cuts(&cuts)
            || needs_effort && self.raise_effort(&all)
            || is_unmatched_access && self.remove_cuts(&[&start[..], &ends].concat())
            || self.remove_cuts(&start)
            || self.cuts.unroll_idle_loops(&regions[0])
            || self.remove_cuts(&ends)
            || self.raise_effort(&all)
    }

    /// Returns whether any of these is optional.
    fn remove_cuts(&mut self, blocks: &[(usize, Block)]) -> bool {
        let places = blocks.iter().filter_map(|&(side, block)| self.cuts.optional_at(side, block));
        let places: Vec<Place> = places.collect();
        places.iter().for_each(|&place| self.cuts.remove(place));
        self.forget(&places);
        !places.is_empty()
    }

    /// Returns whether there was anything left to try in the loops of these blocks.
    fn raise_effort(&mut self, blocks: &[(usize, Block)]) -> bool {
        let flows = &self.pair.flows;
        let raised = self.cuts.raise_effort(flows, blocks);
        let is_in_nest = |place: &&Place| {
            raised.iter().any(|&(side, nest)| flows[side].loops.contains(nest, place[side]))
        };
        // What comes after a nest may have been weakened by it.
        let first = self.relations.keys().filter(is_in_nest).map(|&x| self.position(x)).min();
        let is_later = |place: &Place| first.is_some_and(|first| self.position(*place) >= first);
        self.forget(&self.relations.keys().copied().filter(is_later).collect::<Vec<_>>());
        !raised.is_empty()
    }

    /// Drops the relations of `places`, and with them the proofs of the segments that arrive there.
    fn forget(&mut self, places: &[Place]) {
        for place in places {
            self.relations.remove(place);
            self.arrivals.remove(place);
        }
        let is_affected =
            |_: &Place, ends: &mut Vec<Place>| ends.iter().any(|x| places.contains(x));
        for (place, _) in self.arrivals.extract_if(is_affected).collect::<Vec<_>>() {
            self.reopen(place);
        }
    }
}
