//! Follows a write along all paths, to find which of its bytes may be read.

use super::byte_set::ByteSet;
use super::is_masked_store;
use crate::utils::memory_walk::{ACCESS_COST, Precision, Tracked, Walk, written_location};
use rustc_hash::FxHashMap;
use std::ops::Range;
use theriac_analysis::{
    Alias, MemoryLocation, freed_pointer, is_dead_on_return, may_unwind_to_caller, object_size,
    strip_constant_offsets,
};
use theriac_base::Op;
use theriac_ir::{AtomicOrdering, Attr, AttrKind, Block, Value};

const ALL: Range<u64> = 0..u64::MAX;

/// The memory of the search.
#[derive(Default)]
pub(super) struct Liveness {
    /// The bytes that may still hold the written value when a block starts.
    entering: FxHashMap<(Block, Precision), ByteSet>,
    pending: Vec<(Block, Precision)>,
}

/// The search for one write.
struct Search<'a> {
    walk: Walk<'a>,
    write: Value,
    tracked: Tracked,
    /// The offsets that are written. A write of unknown size has all.
    extent: Range<u64>,
    /// The smallest range that holds the bytes that may be read.
    needed: Range<u64>,
    /// Whether some path overwrites the bytes or ends their life.
    has_end: bool,
}

impl Liveness {
    /// Returns a range that holds all the bytes of a write that may be read, or `None` if no part
    /// of the write can go.
    pub fn needed_bytes(
        &mut self,
        mut walk: Walk,
        write: Value,
        location: MemoryLocation,
    ) -> Option<Range<u64>> {
        let (view, tree, tracked) = (walk.view, walk.tree, walk.track(location));
        walk.walker.start_search();
        self.entering.clear();
        self.pending.clear();
        let extent = 0..location.size.unwrap_or(ALL.end);
        let mut live = ByteSet::default();
        live.insert(extent.clone());
        let has_end = extent.is_empty();
        let mut search = Search { walk, write, tracked, extent, needed: 0..0, has_end };
        let (mut block, mut precision) = (view.block_of(write)?, Precision::Exact);
        let mut next = view.next_inst(write);
        loop {
            while let Some(inst) = next.filter(|_| !live.is_empty()) {
                search.step(inst, &mut live, precision)?;
                next = view.next_inst(inst);
            }
            for to in view.successors(block).take_while(|_| !live.is_empty()) {
                search.walk.walker.spend(ACCESS_COST)?;
                self.enter((to, tracked.across(tree, block, to, precision)?), &live);
            }
            let Some(place) = self.pending.pop() else { break };
            (block, precision) = place;
            (live, next) = (self.entering[&place].clone(), view.first_inst(block));
        }
        // What is stored ahead of a crash or an endless loop stays, for a debugger to see.
        (search.has_end || is_dead_on_return(view, tracked.object)).then_some(search.needed)
    }

    fn enter(&mut self, place: (Block, Precision), live: &ByteSet) {
        let known = self.entering.entry(place).or_default();
        let before = known.clone();
        live.ranges().for_each(|range| known.insert(range));
        if *known != before {
            self.pending.push(place);
        }
    }
}

impl Search<'_> {
    /// Applies one instruction to the live bytes. Returns `None` if the search has failed.
    fn step(&mut self, inst: Value, live: &mut ByteSet, precision: Precision) -> Option<()> {
        let (view, object) = (self.walk.view, self.tracked.object);
        let op = view.op(inst);
        if op.is_pure() || matches!(op, Op::Phi | Op::Br | Op::CondBr | Op::Switch | Op::Alloca) {
            return self.walk.walker.spend(1);
        }
        self.walk.walker.spend(ACCESS_COST)?;
        let location = self.tracked.at(precision);
        match op {
            Op::LifetimeStart | Op::LifetimeEnd if view.operand(inst, 0) == object => {
                self.kill(live, ALL)
            }
            Op::LifetimeStart | Op::LifetimeEnd => {}
            Op::Ret if is_dead_on_return(view, object) => self.kill(live, ALL),
            Op::Ret => self.read(live, ALL)?,
            Op::Load | Op::Store | Op::Fence | Op::AtomicRmw | Op::CmpXchg
                if self.may_publish(inst) =>
            {
                self.read(live, ALL)?
            }
            Op::Fence => {}
            Op::Load | Op::AtomicRmw | Op::CmpXchg => {
                self.read_from(live, MemoryLocation::of(view, inst)?, precision)?
            }
            Op::Store | Op::Memset | Op::MemsetInline => self.overwrite(inst, live, precision)?,
            Op::Memcpy | Op::MemcpyInline | Op::Memmove => {
                self.read_from(live, MemoryLocation::source(view, inst)?, precision)?;
                self.overwrite(inst, live, precision)?;
            }
            Op::Call if self.frees_object(inst) || self.is_same_masked_store(inst, precision) => {
                self.kill(live, ALL)
            }
            _ if may_unwind_to_caller(view, inst)
                && !self.walk.aliases.is_dead_on_unwind(view, object, inst) =>
            {
                self.read(live, ALL)?
            }
            _ => {
                let effect = self.walk.aliases.mod_ref(view, inst, &location);
                if effect.writes() {
                    self.initialize(inst, live, precision);
                }
                if effect.reads() {
                    self.read(live, ALL)?;
                }
            }
        }
        Some(())
    }

    fn kill(&mut self, live: &mut ByteSet, range: Range<u64>) {
        self.has_end |= !live.remove(range).is_empty();
    }

    fn read(&mut self, live: &mut ByteSet, range: Range<u64>) -> Option<()> {
        let seen = live.remove(range);
        if !seen.is_empty() {
            let known = if self.needed.is_empty() { &seen } else { &self.needed };
            self.needed = known.start.min(seen.start)..known.end.max(seen.end);
            // Only a memory intrinsic can be shortened.
            let is_whole = matches!(self.walk.view.op(self.write), Op::Store | Op::Call);
            return (!is_whole && self.needed != self.extent).then_some(());
        }
        Some(())
    }

    /// Returns whether an atomic operation may let another thread read the bytes.
    fn may_publish(&mut self, inst: Value) -> bool {
        let (view, object) = (self.walk.view, self.tracked.object);
        // A thread may wait on even a monotonic load, and what it stored before should be there.
        let weakest = if view.op(inst) == Op::Load {
            AtomicOrdering::Unordered
        } else {
            AtomicOrdering::Monotonic
        };
        let is_ordered = view
            .access(inst)
            .is_some_and(|access| access.ordering.max(access.failure_ordering) > weakest);
        is_ordered
            && !(view.op(object) == Op::Alloca
                && self.walk.aliases.is_private_through(view, object, inst))
    }

    /// Returns the offsets of the write that `other` covers: exactly, or `None` if unknown.
    fn overlap(&mut self, other: &MemoryLocation, precision: Precision) -> Option<Range<u64>> {
        let location = self.tracked.at(precision);
        let offset = match self.walk.aliases.alias(self.walk.view, &location, other) {
            Alias::No => return Some(0..0),
            Alias::May => return None,
            Alias::Must => 0,
            Alias::Partial(offset) => offset,
        };
        let end = location.size.and(other.size)?.saturating_add_signed(offset);
        Some(offset.max(0) as u64..end)
    }

    fn read_from(
        &mut self,
        live: &mut ByteSet,
        source: MemoryLocation,
        precision: Precision,
    ) -> Option<()> {
        let range = self.overlap(&source, precision).unwrap_or(ALL);
        self.read(live, range)
    }

    fn overwrite(&mut self, inst: Value, live: &mut ByteSet, precision: Precision) -> Option<()> {
        let (view, object) = (self.walk.view, self.tracked.object);
        let written = written_location(view, inst)?;
        let range = self.overlap(&written, precision).unwrap_or_else(|| {
            let covers_object = written.pointer == object
                && written.size.is_some()
                && written.size == object_size(view, object);
            if covers_object || self.has_same_variable_size(inst, &written, precision) {
                ALL
            } else {
                0..0
            }
        });
        self.kill(live, range);
        Some(())
    }

    fn has_same_variable_size(
        &mut self,
        inst: Value,
        written: &MemoryLocation,
        precision: Precision,
    ) -> bool {
        let view = self.walk.view;
        let is_same_size = match (view.op(self.write), view.op(inst)) {
            (Op::Store, Op::Store) => {
                view.ty(view.operand(self.write, 0)) == view.ty(view.operand(inst, 0))
            }
            (Op::Store | Op::Call, _) | (_, Op::Store) => false,
            _ => view.operand(self.write, 2) == view.operand(inst, 2),
        };
        is_same_size
            && precision == Precision::Exact
            && self.walk.aliases.alias(view, &self.tracked.location, written) == Alias::Must
    }

    fn is_same_masked_store(&self, call: Value, precision: Precision) -> bool {
        let view = self.walk.view;
        view.op(self.write) == Op::Call
            && precision == Precision::Exact
            && is_masked_store(view, call)
            && view.operands(call)[1..] == view.operands(self.write)[1..]
    }

    fn frees_object(&mut self, call: Value) -> bool {
        let (view, object) = (self.walk.view, self.tracked.object);
        let is_freed = |argument| self.walk.aliases.object(view, argument) == object;
        view.call_arguments(call).iter().copied().any(is_freed)
            && freed_pointer(view, call)
                .is_some_and(|freed| self.walk.aliases.object(view, freed) == object)
    }

    /// Kills the bytes that a callee writes before it reads them.
    fn initialize(&mut self, call: Value, live: &mut ByteSet, precision: Precision) {
        let (view, location) = (self.walk.view, self.tracked.at(precision));
        let Some(first) = view.first_param_with(call, AttrKind::Initializes) else { return };
        for (index, &argument) in view.call_arguments(call).iter().enumerate().skip(first) {
            let attr = |kind| view.param_attr(call, index, kind);
            let Some(Attr::Initializes(ranges)) = attr(AttrKind::Initializes) else { continue };
            // If the callee unwinds, it may not have written yet. A `byval` callee writes a copy.
            let may_be_caught =
                view.op(call) != Op::Call && !view.call_has(call, AttrKind::NoUnwind);
            if may_be_caught
                || attr(AttrKind::ByVal).is_some()
                || self.walk.aliases.mod_ref_beside(view, call, index, &location).reads()
            {
                continue;
            }
            let (base, start) = strip_constant_offsets(view, argument);
            let (own_base, own_start) = strip_constant_offsets(view, location.pointer);
            let distance = start.checked_sub(own_start).filter(|_| base == own_base);
            let Some(distance) = location.size.and(distance) else { continue };
            let offset = |bound: i64| bound.saturating_add(distance).max(0) as u64;
            ranges.iter().for_each(|&(low, high)| self.kill(live, offset(low)..offset(high)));
        }
    }
}
