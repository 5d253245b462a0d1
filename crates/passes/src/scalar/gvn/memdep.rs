//! Searching backwards from a load for the accesses that give it its value.

use super::Gvn;
use super::coerce::Source;
use super::phi_translate::Edge;
use theriac_analysis::{
    Alias, MemoryLocation, reinterpret_constant, strip_constant_offsets, underlying_object,
};
use theriac_base::Op;
use theriac_ir::{AtomicOrdering, Attr, AttrKind, Block, MetadataKind, Type, Value, View};

/// How many instructions the search for one load may pass, and as how many a block counts.
const BUDGET: usize = 2000;
const BLOCK_COST: usize = 10;
/// Generated code can have thousands of loads in a row whose sources are all out of reach. After
/// this many, searches get the small budget until one of them ends within it.
const MAX_OVERRUNS: u32 = 16;
const SMALL_BUDGET: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dependence {
    Known(Source),
    Unknown,
    /// The block leaves the memory as it found it.
    Transparent,
}

/// The load being searched for.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    ty: Type,
    is_atomic: bool,
    is_invariant: bool,
    pub location: MemoryLocation,
}

impl Wanted {
    pub fn of(view: View, load: Value) -> Option<Wanted> {
        let access = view.access(load).filter(|access| access.is_unordered())?;
        Some(Wanted {
            ty: view.ty(load),
            is_atomic: access.is_atomic(),
            is_invariant: view.attachment(load, MetadataKind::INVARIANT_LOAD).is_some(),
            location: MemoryLocation::of(view, load)?,
        })
    }

    pub fn at(self, pointer: Value) -> Wanted {
        Wanted { location: self.location.with_pointer(pointer), ..self }
    }
}

/// What the memory holds at the end of a block.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub block: Block,
    pointer: Value,
    pub dependence: Dependence,
}

#[derive(Default)]
pub(super) struct Search {
    pub findings: Vec<Finding>,
    /// For each block, an index into `findings` that counts only if it points back at the block.
    places: Vec<u32>,
    pending: Vec<(Block, Value)>,
    budget: usize,
    /// How many of the latest searches used up their budgets.
    overruns: u32,
}

impl Search {
    pub fn restart(&mut self, blocks: usize) {
        self.findings.clear();
        self.places.resize(self.places.len().max(blocks), 0);
        self.overruns = if self.budget == 0 { self.overruns.saturating_add(1) } else { 0 };
        self.budget = if self.overruns > MAX_OVERRUNS { SMALL_BUDGET } else { BUDGET };
    }

    /// Resets the budget, so that a function's result does not depend on those before it.
    pub fn start_function(&mut self) {
        self.budget = BUDGET;
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.budget == 0
    }

    pub fn place_of(&self, block: Block) -> Option<usize> {
        let place = *self.places.get(block.index())? as usize;
        self.findings.get(place).filter(|finding| finding.block == block).map(|_| place)
    }

    pub fn record(&mut self, block: Block, pointer: Value, dependence: Dependence) {
        self.places.resize(self.places.len().max(block.index() + 1), 0);
        self.places[block.index()] = self.findings.len() as u32;
        self.findings.push(Finding { block, pointer, dependence });
    }
}

/// Only an acquiring operation can show this thread what another has written.
fn lets_loads_pass(ordering: AtomicOrdering) -> bool {
    ordering <= AtomicOrdering::Monotonic || ordering == AtomicOrdering::Release
}

/// What a new allocation holds, if `inst` is one that says.
fn fresh_contents(view: View, inst: Value, ty: Type) -> Option<Value> {
    const REALLOC: u64 = 2;
    const UNINITIALIZED: u64 = 8;
    const ZEROED: u64 = 16;
    match view.call_attr(inst, AttrKind::AllocKind) {
        _ if view.op(inst) == Op::Alloca => Some(view.cx.undef(ty)),
        Some(Attr::Int(_, kind)) if kind & (REALLOC | UNINITIALIZED) == UNINITIALIZED => {
            Some(view.cx.undef(ty))
        }
        Some(Attr::Int(_, kind))
            if kind & (REALLOC | ZEROED) == ZEROED && !ty.is_target_extension() =>
        {
            Some(view.cx.zero(ty))
        }
        _ => None,
    }
}

/// The value that a load finds `offset` bytes into what an instruction accessed.
pub(super) fn source_in(view: View, inst: Value, offset: u64, wanted: &Wanted) -> Option<Source> {
    let (cx, operands) = (view.cx, view.operands(inst));
    if wanted.is_atomic && !view.access(inst).is_some_and(|access| access.is_atomic()) {
        return None;
    }
    match view.op(inst) {
        Op::Store => return Source::from_store(view, operands[0], offset, wanted.ty),
        Op::Load => return Source::from_load(view, inst, offset, wanted.ty),
        _ => {}
    }
    if view.is_volatile(inst)
        || offset.checked_add(wanted.location.size?)? > cx.unsigned_value(operands[2])?
    {
        return None;
    }
    if matches!(view.op(inst), Op::Memset | Op::MemsetInline) {
        return Source::from_memset(view, operands[1], wanted.ty);
    }
    let (origin, start) = strip_constant_offsets(view, operands[1]);
    let contents = cx.constant_initializer(cx.global(origin.as_global()?))?;
    reinterpret_constant(cx, contents, start.checked_add_unsigned(offset)?, wanted.ty)
        .map(Source::whole)
}

impl Gvn<'_, '_> {
    /// What `last` and the instructions before it in its block leave in the wanted memory.
    pub(super) fn scan(&mut self, last: Option<Value>, wanted: &Wanted) -> Dependence {
        let view = self.editor.view();
        let location = &wanted.location;
        let (base, start) = strip_constant_offsets(view, location.pointer);
        let object = underlying_object(view, base);
        let offset_in = |pointer| {
            let (other_base, other_start) = strip_constant_offsets(view, pointer);
            u64::try_from(start.checked_sub(other_start).filter(|_| other_base == base)?).ok()
        };
        for inst in std::iter::successors(last, |&inst| view.previous_inst(inst)) {
            let Some(budget) = self.tables.search.budget.checked_sub(1) else {
                return Dependence::Unknown;
            };
            self.tables.search.budget = budget;
            let op = view.op(inst);
            if op.is_pure() {
                continue;
            }
            let accessed = match op {
                Op::Load
                | Op::Memcpy
                | Op::MemcpyInline
                | Op::Memmove
                | Op::Memset
                | Op::MemsetInline => Some(view.operand(inst, 0)),
                Op::Store => Some(view.operand(inst, 1)),
                _ => None,
            };
            if let Some(source) = accessed
                .and_then(offset_in)
                .and_then(|offset| source_in(view, inst, offset, wanted))
            {
                return Dependence::Known(source);
            }
            let fresh = match op {
                Op::LifetimeStart if view.operand(inst, 0) == object => {
                    Some(view.cx.undef(wanted.ty))
                }
                _ if inst == object => fresh_contents(view, inst, wanted.ty),
                _ => None,
            };
            if let Some(contents) = fresh {
                return Dependence::Known(Source::whole(contents));
            }
            // Scopes say nothing across their declaration, which a loop may pass again.
            if op == Op::NoAliasScopeDecl
                && (location.tags.scopes.is_some() || location.tags.noalias.is_some())
            {
                return Dependence::Unknown;
            }
            if wanted.is_invariant || !view.may_write_memory(inst) {
                continue;
            }
            let is_clobber = match view
                .access(inst)
                .filter(|access| !access.is_unordered() && lets_loads_pass(access.ordering))
            {
                Some(_) if matches!(op, Op::Load | Op::Fence) => false,
                Some(_) if op == Op::Store => MemoryLocation::of(view, inst).is_none_or(|stored| {
                    !matches!(self.aliases.alias(view, &stored, location), Alias::No)
                }),
                _ => self.aliases.mod_ref(view, inst, location).writes(),
            };
            if !is_clobber {
                continue;
            }
            let stored = MemoryLocation::of(view, inst).filter(|_| op == Op::Store);
            let offset =
                stored.and_then(|stored| match self.aliases.alias(view, &stored, location) {
                    Alias::Must => Some(0),
                    Alias::Partial(offset) => u64::try_from(offset).ok(),
                    _ => None,
                });
            return offset
                .and_then(|offset| source_in(view, inst, offset, wanted))
                .map_or(Dependence::Unknown, Dependence::Known);
        }
        Dependence::Transparent
    }

    /// Whether every path to `edge` gives the wanted memory a known value. If so, the findings
    /// now cover those paths; if not, they are as before.
    pub(super) fn is_known_along(&mut self, edge: Edge, wanted: &Wanted) -> bool {
        let kept = self.tables.search.findings.len();
        self.tables.search.pending.clear();
        let is_known = self
            .follow(edge, wanted.location.pointer)
            .and_then(|()| self.drain_pending(wanted))
            .is_some();
        if !is_known {
            self.tables.search.findings.truncate(kept);
        }
        is_known
    }

    fn follow(&mut self, edge: Edge, pointer: Value) -> Option<()> {
        self.tables.search.budget = self.tables.search.budget.checked_sub(BLOCK_COST)?;
        if !self.is_dead_edge(edge.from, edge.to) {
            let pointer = edge.translate(self.editor.view(), &self.tree, pointer)?;
            self.tables.search.pending.push((edge.from, pointer));
        }
        Some(())
    }

    fn drain_pending(&mut self, wanted: &Wanted) -> Option<()> {
        while let Some((block, pointer)) = self.tables.search.pending.pop() {
            if let Some(place) = self.tables.search.place_of(block) {
                (self.tables.search.findings[place].pointer == pointer).then_some(())?;
                continue;
            }
            let dependence = self.scan(Some(self.editor.terminator(block)), &wanted.at(pointer));
            if dependence == Dependence::Unknown
                || dependence == Dependence::Transparent && block == self.editor.entry()
            {
                return None;
            }
            self.tables.search.record(block, pointer, dependence);
            if dependence == Dependence::Transparent {
                for from in self.predecessors_within_budget(block)? {
                    self.follow(Edge { from, to: block }, pointer)?;
                }
            }
        }
        Some(())
    }

    pub(super) fn predecessors_within_budget(
        &self,
        block: Block,
    ) -> Option<smallvec::SmallVec<[Block; 8]>> {
        let limit = self.tables.search.budget / BLOCK_COST;
        let predecessors: smallvec::SmallVec<[Block; 8]> =
            self.editor.predecessors(block).take(limit + 1).collect();
        (predecessors.len() <= limit).then_some(predecessors)
    }
}
