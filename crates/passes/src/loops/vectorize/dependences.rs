//! Finds the widths at which vector code keeps the order of all accesses that overlap, and the
//! checks that must establish it at run time.
//!
//! A vector access makes all its lanes before the next access makes any. So two accesses change
//! their order only where the one that runs first belongs to a later iteration.

use super::accesses::{Access, Accesses};
use super::body::Body;
use super::hints::MAX_WIDTH;
use smallvec::SmallVec;
use std::ops::RangeInclusive;
use theriac_analysis::{Alias, AliasAnalysis, AliasTags, MemoryLocation};
use theriac_base::Op;

const MAX_CHECKS: usize = 16;
/// A load that straddles a store stalls until that has left the store buffer, which takes about
/// this many vector iterations.
const FORWARDING_WINDOW: u64 = 8;

/// `fixed + each × (n - 1)` bytes, where `n` iterations may be out of order.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub fixed: i64,
    pub each: i64,
}

/// The distances from the start of one cluster to that of another at which the scalar loop must run.
#[derive(Clone, Copy)]
pub(super) struct Check<T> {
    pub clusters: [T; 2],
    /// Whether all iterations count, and not only those of one vector.
    pub spans_loop: bool,
    pub lowest: Bound,
    pub highest: Bound,
}

#[doc(alias = "LoopAccessInfo")]
pub(super) struct Dependences {
    pub max_width: u32,
    pub checks: SmallVec<[Check<usize>; 2]>,
}

impl Dependences {
    pub fn of(
        body: &Body,
        accesses: &Accesses,
        aliases: &mut AliasAnalysis,
    ) -> Option<Dependences> {
        let mut found = Dependences { max_width: MAX_WIDTH, checks: SmallVec::new() };
        let locations: Vec<_> = accesses.all.iter().map(|it| location(body, it)).collect();
        for second in 0..accesses.all.len() {
            for first in 0..second {
                let (a, b) = (&accesses.all[first], &accesses.all[second]);
                if (a.is_store || b.is_store)
                    && aliases.alias(body.view, &locations[first], &locations[second]) != Alias::No
                {
                    found.add(Pair::of(accesses, first, second)?)?;
                }
            }
        }
        (found.max_width > 1).then_some(found)
    }

    fn add(&mut self, pair: Pair) -> Option<()> {
        if pair.clusters[0] == pair.clusters[1] {
            self.max_width = self.max_width.min(pair.max_width());
            return Some(());
        }
        let check = pair.check();
        match self.checks.iter_mut().find(|known| known.clusters == check.clusters) {
            Some(Check { lowest, highest, .. }) => {
                lowest.fixed = lowest.fixed.min(check.lowest.fixed);
                lowest.each = lowest.each.min(check.lowest.each);
                highest.fixed = highest.fixed.max(check.highest.fixed);
                highest.each = highest.each.max(check.highest.each);
            }
            None => self.checks.push(check),
        }
        (self.checks.len() <= MAX_CHECKS).then_some(())
    }
}

/// Returns a location that covers the access in all iterations.
fn location(body: &Body, access: &Access) -> MemoryLocation {
    let (view, metadata) = (body.view, &body.view.cx.metadata);
    let mut tags = AliasTags::of(view, access.inst);
    // A scope that the loop declares says nothing about two different iterations.
    if let Some(scopes) = tags.scopes.and_then(|list| metadata.tuple(list)) {
        let declared = |inst| view.matches::<1>(inst, Op::NoAliasScopeDecl)?[0].as_metadata();
        let mut lists = body.insts().filter_map(declared).filter_map(|list| metadata.tuple(list));
        if lists.any(|list| list.iter().any(|scope| scopes.contains(scope))) {
            tags.scopes = None;
        }
    }
    let pointer = view.accessed_pointer(access.inst).expect("a load or a store");
    MemoryLocation { pointer, size: None, tags }
}

/// Two accesses, of which one at least is a store. The second's cluster is not before the first's.
struct Pair {
    clusters: [usize; 2],
    steps: [i64; 2],
    is_store: [bool; 2],
    /// They overlap where the second's cluster is this many bytes ahead of the first's.
    overlap: RangeInclusive<i64>,
    is_first_in_scalar_loop: bool,
    is_first_in_vector_loop: bool,
}

impl Pair {
    fn of(accesses: &Accesses, mut first: usize, mut second: usize) -> Option<Pair> {
        if accesses.all[second].place?.0 < accesses.all[first].place?.0 {
            (first, second) = (second, first);
        }
        let (a, b) = (&accesses.all[first], &accesses.all[second]);
        let (places, position) =
            ([a.place?, b.place?], |group: usize| accesses.groups[group].position);
        let distance = places[1].1 - places[0].1;
        Some(Pair {
            clusters: places.map(|place| place.0),
            steps: places.map(|place| accesses.clusters[place.0].step),
            is_store: [a.is_store, b.is_store],
            overlap: 1 - b.size - distance..=a.size - 1 - distance,
            is_first_in_scalar_loop: first < second,
            is_first_in_vector_loop: position(a.group?) < position(b.group?),
        })
    }

    /// Returns the widest safe vector for accesses of one cluster.
    fn max_width(&self) -> u32 {
        let step = self.steps[0];
        if step == 0 {
            return if self.overlap.contains(&0) { 1 } else { MAX_WIDTH };
        }
        // No access is larger than the step, so the two meet at no more than two lags.
        let near = self.overlap.start() / step;
        let lags = (near - 2..=near + 2).filter(|lag| self.overlap.contains(&(lag * step)));
        lags.map(|lag| self.max_width_at(lag)).min().unwrap_or(MAX_WIDTH)
    }

    /// The second access meets the first `lag` iterations later.
    fn max_width_at(&self, lag: i64) -> u32 {
        let is_first = lag > 0 || lag == 0 && self.is_first_in_scalar_loop;
        let apart = lag.unsigned_abs();
        let mut width = u64::from(MAX_WIDTH);
        if is_first != self.is_first_in_vector_loop {
            width = width.min(1 << apart.max(1).ilog2());
        }
        let is_forwarded = self.is_store == [is_first, !is_first];
        while is_forwarded && !apart.is_multiple_of(width) && apart / width < FORWARDING_WINDOW {
            width /= 2;
        }
        width as u32
    }

    fn check(&self) -> Check<usize> {
        let [first, second] = self.steps;
        let spans_loop = first != second || first == 0;
        let (shift, least, most) = if spans_loop {
            (0, first.min(0) - second.max(0), first.max(0) - second.min(0))
        } else {
            // Only lags of one sign are out of order, and a lag of zero only if a group moved one.
            let toward = if self.is_first_in_vector_loop { first } else { -first };
            let is_moved = self.is_first_in_scalar_loop != self.is_first_in_vector_loop;
            (if is_moved { 0 } else { toward }, toward.min(0), toward.max(0))
        };
        Check {
            clusters: self.clusters,
            spans_loop,
            lowest: Bound { fixed: self.overlap.start() + shift.max(0), each: least },
            highest: Bound { fixed: self.overlap.end() + shift.min(0), each: most },
        }
    }
}
