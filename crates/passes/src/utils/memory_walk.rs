//! Bounded searches along the CFG for the instructions that write a location. Most searches end
//! within a few accesses, which is cheaper than building a memory SSA form.

use super::marks::Marks;
use theriac_analysis::{
    Alias, AliasAnalysis, MemoryLocation, alloc_kind, allocation_kind, strip_constant_offsets,
};
use theriac_base::Op;
use theriac_ir::{Block, DominatorTree, Value, View};

/// How many instructions one search may pass, and as how many an access or an edge counts.
const BUDGET: usize = 1200;
pub(crate) const ACCESS_COST: usize = 6;
/// Generated code can have thousands of accesses in a row that are all out of each other's reach.
/// After this many, searches get the small budget until one of them ends within it.
const MAX_OVERRUNS: u32 = 8;
const SMALL_BUDGET: usize = 100;

/// How much of a location still holds on a path. Alias analysis compares values within one
/// iteration of a cycle, so a path that goes round one loses some of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Precision {
    Exact,
    /// Alias scopes may have been declared anew.
    Unscoped,
    /// The pointer may have been computed anew, but it is in the same object.
    WholeObject,
}

/// A location that is followed along paths.
#[derive(Clone, Copy)]
pub(crate) struct Tracked {
    pub location: MemoryLocation,
    pub object: Value,
    /// The preorder indices of the blocks that compute the pointer and the object.
    pointer_home: u32,
    object_home: u32,
}

impl Tracked {
    pub fn at(&self, precision: Precision) -> MemoryLocation {
        let tags = self.location.tags.without_scopes();
        match precision {
            Precision::Exact => self.location,
            Precision::Unscoped => MemoryLocation { tags, ..self.location },
            Precision::WholeObject => MemoryLocation { pointer: self.object, size: None, tags },
        }
    }

    /// Returns the precision that is left after an edge, or `None` if even the object may change.
    pub fn across(
        &self,
        tree: &DominatorTree,
        from: Block,
        to: Block,
        precision: Precision,
    ) -> Option<Precision> {
        match tree.preorder_index(to) {
            target if target > tree.preorder_index(from) => Some(precision),
            target if target > self.pointer_home => Some(precision.max(Precision::Unscoped)),
            target => (target > self.object_home).then_some(Precision::WholeObject),
        }
    }
}

/// The memory and the budget of the searches.
#[derive(Default)]
pub(crate) struct Walker {
    visited: Marks,
    pending: Vec<(Block, Precision)>,
    budget: usize,
    overruns: u32,
}

impl Walker {
    /// Resets the budget, so that a function's result does not depend on those before it.
    pub fn start_function(&mut self) {
        self.budget = BUDGET;
    }

    pub fn start_search(&mut self) {
        self.overruns = if self.budget == 0 { self.overruns.saturating_add(1) } else { 0 };
        self.budget = if self.overruns > MAX_OVERRUNS { SMALL_BUDGET } else { BUDGET };
    }

    /// Returns `None` once the search has used up its budget.
    #[inline]
    pub fn spend(&mut self, cost: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(cost);
        (self.budget > 0).then_some(())
    }
}

/// What a search needs. It starts in a reachable block.
#[doc(alias = "MemorySSAWalker")]
pub(crate) struct Walk<'a> {
    pub view: View<'a>,
    pub tree: &'a DominatorTree,
    pub aliases: &'a mut AliasAnalysis,
    pub walker: &'a mut Walker,
}

impl Walk<'_> {
    pub fn track(&mut self, location: MemoryLocation) -> Tracked {
        let object = self.aliases.object(self.view, location.pointer);
        let home =
            |value| self.view.block_of(value).map_or(0, |home| self.tree.preorder_index(home));
        let base = strip_constant_offsets(self.view, location.pointer).0;
        Tracked { location, object, pointer_home: home(base), object_home: home(object) }
    }

    /// Returns whether every path back from `start` meets `stop`, or else an instruction that may
    /// write the location and that `accepts` takes. The object's own allocation counts as a write.
    pub fn all_clobbers(
        &mut self,
        start: Value,
        location: &MemoryLocation,
        stop: Option<Value>,
        mut accepts: impl FnMut(&mut Self, Value) -> bool,
    ) -> bool {
        self.search(start, location, stop, &mut accepts).is_some()
    }

    fn search(
        &mut self,
        start: Value,
        location: &MemoryLocation,
        stop: Option<Value>,
        accepts: &mut dyn FnMut(&mut Self, Value) -> bool,
    ) -> Option<()> {
        let (view, tracked) = (self.view, self.track(*location));
        self.walker.start_search();
        self.walker.visited.clear();
        self.walker.pending.clear();
        let (mut block, mut precision) = (view.block_of(start)?, Precision::Exact);
        let mut next = view.previous_inst(start);
        loop {
            match self.scan(next, &tracked, precision, stop)? {
                found @ Some(_) if found == stop => {}
                Some(writer) => {
                    (precision != Precision::WholeObject && accepts(self, writer)).then_some(())?
                }
                None if block == view.entry() => return None,
                None => {
                    for from in view.predecessors(block) {
                        self.walker.spend(ACCESS_COST)?;
                        if self.tree.is_reachable(from) {
                            let left = tracked.across(self.tree, from, block, precision)?;
                            if self.walker.visited.insert(3 * from.index() + left as usize) {
                                self.walker.pending.push((from, left));
                            }
                        }
                    }
                }
            }
            let Some(earlier) = self.walker.pending.pop() else { return Some(()) };
            (block, precision) = earlier;
            next = Some(view.terminator(block));
        }
    }

    /// Goes back within a block from `next`, and returns the first writer or `stop`, if any.
    fn scan(
        &mut self,
        mut next: Option<Value>,
        tracked: &Tracked,
        precision: Precision,
        stop: Option<Value>,
    ) -> Option<Option<Value>> {
        let (view, location) = (self.view, tracked.at(precision));
        while let Some(inst) = next {
            let may_write = view.may_write_memory(inst);
            self.walker.spend(if may_write { ACCESS_COST } else { 1 })?;
            if next == stop
                || inst == tracked.object && view.op(inst) == Op::Alloca
                || may_write && self.aliases.mod_ref(view, inst, &location).writes()
            {
                break;
            }
            next = view.previous_inst(inst);
        }
        Some(next)
    }

    /// Returns the one instruction that is the last to write the location on every path to `start`.
    #[doc(alias = "getClobberingMemoryAccess")]
    pub fn clobber(&mut self, start: Value, location: &MemoryLocation) -> Option<Value> {
        let mut found = None;
        let is_unique = self.all_clobbers(start, location, None, |_, writer| {
            *found.get_or_insert(writer) == writer
        });
        found.filter(|_| is_unique)
    }

    /// Returns whether the location may be written between `first` and a `second` that it
    /// dominates.
    pub fn is_written_between(
        &mut self,
        first: Value,
        second: Value,
        location: &MemoryLocation,
    ) -> bool {
        !self.all_clobbers(second, location, Some(first), |_, _| false)
    }

    /// Returns whether the location holds undef before `inst`.
    pub fn is_undefined_before(&mut self, inst: Value, location: &MemoryLocation) -> bool {
        let (view, object) = (self.view, self.aliases.object(self.view, location.pointer));
        view.is_instruction(object)
            && self.all_clobbers(inst, location, None, |_, writer| {
                leaves_undefined(view, writer, object)
            })
    }

    /// Returns where a location starts in what a store or a memory intrinsic writes, if it is all
    /// in there.
    pub fn offset_in(&mut self, writer: Value, location: &MemoryLocation) -> Option<u64> {
        let written = written_location(self.view, writer)?;
        let offset = match self.aliases.alias(self.view, &written, location) {
            Alias::Must => 0,
            Alias::Partial(offset) => u64::try_from(offset).ok()?,
            Alias::No | Alias::May => return None,
        };
        (offset.checked_add(location.size?)? <= written.size?).then_some(offset)
    }
}

/// Returns the location that a store or a memory intrinsic overwrites.
pub(crate) fn written_location(view: View, inst: Value) -> Option<MemoryLocation> {
    match view.op(inst) {
        Op::Store => MemoryLocation::of(view, inst),
        _ => MemoryLocation::destination(view, inst),
    }
}

/// Returns whether all of `object` is alive and holds undef after `inst`.
pub(crate) fn leaves_undefined(view: View, inst: Value, object: Value) -> bool {
    const MAX_USERS: usize = 256;
    match view.op(inst) {
        Op::LifetimeStart => view.operand(inst, 0) == object,
        _ if inst != object => false,
        // With a `lifetime.start` anywhere, the object is dead at first.
        Op::Alloca => view
            .users(object)
            .enumerate()
            .all(|(index, user)| index < MAX_USERS && view.op(user) != Op::LifetimeStart),
        _ => allocation_kind(view, inst).is_some_and(|kind| {
            kind & (alloc_kind::UNINITIALIZED | alloc_kind::REALLOCATES)
                == alloc_kind::UNINITIALIZED
        }),
    }
}
