//! The facts about one function's values, blocks and edges, and the worklists that grow them.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use theriac_analysis::{
    Lattice, LatticeCell, LatticeTable, Predicate, PredicateInfo, ValueSet, assumed_condition,
    forward_predecessors,
};
use theriac_base::Op;
use theriac_ir::{Block, Context, DominatorTree, Type, Value, View};

/// A struct with more fields has one fact for all of them.
const MAX_FIELDS: u64 = 16;
/// How often a range may grow before it is given up.
const MAX_GROWTH: usize = 12;
/// How many of the conditions that dominate a use narrow its operand.
const MAX_PREDICATES: usize = 4;

/// What the rest of the module says to a function, and wants to hear from it.
pub(crate) trait Boundary {
    /// Returns the fact about a field of an argument, a call or a load, if it is tracked.
    fn input(&self, view: View, value: Value, field: usize) -> Option<Lattice>;
    /// Returns whether the operands of a call, a `ret` or a store are tracked.
    fn is_output(&self, view: View, inst: Value) -> bool;
}

/// Returns how many facts a value of this type has, if it is a struct with one for each field.
pub(super) fn split_fields(cx: &Context, ty: Type) -> Option<usize> {
    let count = ty.is_struct().then(|| cx.element_count(ty))??;
    (1..=MAX_FIELDS).contains(&count).then_some(count as usize)
}

pub(crate) fn field_count(cx: &Context, ty: Type) -> usize {
    split_fields(cx, ty).unwrap_or(1)
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum BlockState {
    #[default]
    Dead,
    Queued,
    Visited,
    /// It was visited, and every edge that leaves it is feasible.
    Open,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    cell: LatticeCell,
    changes: u8,
    is_queued: bool,
}

#[doc(alias = "SCCPSolver")]
#[derive(Default)]
pub(crate) struct Solver {
    table: LatticeTable,
    /// A slot for each local, and after them those for the fields of structs.
    slots: Vec<Slot>,
    first_fields: FxHashMap<Value, u32>,
    blocks: Vec<BlockState>,
    /// The feasible edges that leave blocks which are not open.
    edges: FxHashSet<(Block, Block)>,
    conditions: Option<(DominatorTree, PredicateInfo)>,
    /// The instructions whose facts rest on a value that is not their operand.
    readers: FxHashMap<Value, SmallVec<[Value; 2]>>,
    reads: FxHashSet<(Value, Value)>,
    pending_blocks: Vec<Block>,
    pending: Vec<Value>,
    /// The instructions that have waited for an operand to be more than undef. Entries repeat.
    pub(super) unresolved: Vec<Value>,
    /// The [outputs](Boundary::is_output) whose operands may have changed. Entries repeat.
    pub outputs: Vec<Value>,
}

impl Solver {
    /// Forgets all facts, and marks the function's entry as executable.
    pub fn start(&mut self, view: View, boundary: &impl Boundary) {
        self.table.clear();
        self.slots.clear();
        self.slots.resize(view.value_count(), Slot::default());
        self.blocks.clear();
        self.blocks.resize(view.block_count(), BlockState::Dead);
        self.first_fields.clear();
        self.edges.clear();
        self.readers.clear();
        self.reads.clear();
        self.blocks[view.entry().index()] = BlockState::Queued;
        self.pending_blocks.push(view.entry());
        view.arguments().for_each(|argument| _ = self.visit_input(view, boundary, argument));
    }

    /// Lets branches and assumptions narrow the values that they test. Call it before solving.
    pub fn use_conditions(&mut self, view: View) {
        // A value with one use is tested or used, but not both.
        let is_shared = |&value: &Value| value.is_local() && !view.has_one_use(value);
        let may_narrow = |inst| match view.op(inst) {
            Op::ICmp => view.operands(inst).iter().any(is_shared),
            Op::CondBr | Op::Switch => is_shared(&view.operand(inst, 0)),
            _ => false,
        };
        if view.all_insts().any(may_narrow) {
            let (tree, mut predicates) = (DominatorTree::new(&view), PredicateInfo::default());
            predicates.rebuild(view, &tree);
            self.conditions = (!predicates.is_empty()).then_some((tree, predicates));
        }
    }

    pub fn solve(&mut self, view: View, boundary: &impl Boundary) {
        loop {
            while let Some(value) = self.pending.pop() {
                self.slots[value.index()].is_queued = false;
                if self.visit(view, boundary, value) {
                    self.revisit_users(view, value);
                }
            }
            let Some(block) = self.pending_blocks.pop() else { return };
            // No use of these instructions has been visited yet, so none needs to be told.
            self.blocks[block.index()] = BlockState::Visited;
            for inst in view.insts(block) {
                if self.visit(view, boundary, inst) && !self.readers.is_empty() {
                    self.revisit_readers(view, inst);
                }
            }
        }
    }

    pub fn has_unresolved(&self) -> bool {
        !self.unresolved.is_empty()
    }

    /// Gives up on the instructions that still wait for an operand. Solving must then go on.
    #[doc(alias = "resolvedUndefsIn")]
    pub fn resolve(&mut self, view: View) {
        for inst in std::mem::take(&mut self.unresolved) {
            if self.field(view, inst, 0).is_empty()
                && self.merge_whole(view, inst, Lattice::OVERDEFINED)
            {
                self.revisit_users(view, inst);
            }
        }
    }

    fn revisit_users(&mut self, view: View, value: Value) {
        view.users(value).for_each(|user| self.revisit(view, user));
        self.revisit_readers(view, value);
    }

    fn revisit_readers(&mut self, view: View, value: Value) {
        let readers = self.readers.get(&value).cloned().unwrap_or_default();
        readers.into_iter().for_each(|reader| self.revisit(view, reader));
    }

    /// Has an argument, or an instruction that was visited, looked at again.
    pub fn revisit(&mut self, view: View, value: Value) {
        let slot = &mut self.slots[value.index()];
        let is_visited = |block: Block| self.blocks[block.index()] >= BlockState::Visited;
        let is_final = slot.cell == LatticeCell::OVERDEFINED && !view.op(value).has_callee();
        if !slot.is_queued && !is_final && view.block_of(value).is_none_or(is_visited) {
            slot.is_queued = true;
            self.pending.push(value);
        }
    }

    pub fn is_executable(&self, block: Block) -> bool {
        self.blocks[block.index()] != BlockState::Dead
    }

    pub(super) fn is_open(&self, block: Block) -> bool {
        self.blocks[block.index()] == BlockState::Open
    }

    pub(super) fn is_feasible(&self, from: Block, to: Block) -> bool {
        self.is_open(from) || !self.edges.is_empty() && self.edges.contains(&(from, to))
    }

    pub(super) fn mark_edge(&mut self, view: View, from: Block, to: Block) {
        if self.edges.insert((from, to)) {
            self.enter(view, to);
        }
    }

    pub(super) fn mark_all_edges(&mut self, view: View, from: Block) {
        self.blocks[from.index()] = BlockState::Open;
        view.successors(from).rev().for_each(|to| self.enter(view, to));
    }

    fn enter(&mut self, view: View, block: Block) {
        match self.blocks[block.index()] {
            BlockState::Dead => {
                self.blocks[block.index()] = BlockState::Queued;
                self.pending_blocks.push(block);
            }
            BlockState::Queued => {}
            _ => view.phis(block).for_each(|phi| self.revisit(view, phi)),
        }
    }

    /// Returns the fact about a field of a value, or about a value that is not split.
    pub fn field(&self, view: View, value: Value, field: usize) -> Lattice {
        let is_split = split_fields(view.cx, view.ty(value)).is_some();
        match (value.is_local(), is_split) {
            (true, false) => self.table.get(self.slots[value.index()].cell),
            (true, true) => self.first_fields.get(&value).map_or(Lattice::UNKNOWN, |&first| {
                self.table.get(self.slots[first as usize + field].cell)
            }),
            (false, _) if !value.is_constant() => Lattice::OVERDEFINED,
            (false, false) => Lattice::of_constant(view, value),
            (false, true) => field_of(view, Lattice::of_constant(view, value), field),
        }
    }

    /// Returns whether a value is undef or poison, as far as is known yet.
    pub(super) fn is_empty(&self, view: View, value: Value) -> bool {
        match value.is_local() {
            true => {
                !view.local_type(value).is_struct()
                    && self.table.get(self.slots[value.index()].cell).is_empty()
            }
            false => view.cx.is_undef_or_poison(value),
        }
    }

    /// Returns the fact about a whole value.
    #[inline]
    pub(super) fn fact(&self, view: View, value: Value) -> Lattice {
        let (cx, ty) = (view.cx, view.ty(value));
        let Some(count) = split_fields(cx, ty) else { return self.field(view, value, 0) };
        let facts = (0..count).map(|field| self.field(view, value, field));
        let constants = facts
            .clone()
            .zip(0..)
            .map(|(fact, field)| fact.constant(cx, cx.element_type(ty, field)?));
        match constants.collect::<Option<SmallVec<[Value; 4]>>>() {
            Some(fields) => Lattice::of_constant(view, cx.aggregate(ty, &fields))
                .or_undef(facts.clone().any(|fact| fact.may_be_undef)),
            None => Lattice::OVERDEFINED,
        }
    }

    /// Works like [`Solver::fact`], and has `reader` revisited when the fact changes.
    pub(super) fn read(&mut self, view: View, value: Value, reader: Value) -> Lattice {
        let fact = self.fact(view, value);

        if value.is_local() && !fact.is_overdefined() && self.reads.insert((value, reader)) {
            self.readers.entry(value).or_default().push(reader);
        }
        fact
    }

    /// Returns the fact about a value at the instruction `at`, on behalf of `reader`.
    pub(super) fn read_at(
        &mut self,
        view: View,
        value: Value,
        at: Value,
        reader: Value,
    ) -> Lattice {
        let is_operand = view.op(reader) == Op::Phi || view.operands(reader).contains(&value);
        let mut fact =
            if is_operand { self.fact(view, value) } else { self.read(view, value, reader) };
        let Some((tree, predicates)) = &self.conditions else { return fact };
        if !value.is_local() || !predicates.has_any(value) || fact.is_empty() {
            return fact;
        }
        let nearest = predicates.nearest(view, tree, value, at);
        let mut found = SmallVec::<[(Predicate, SmallVec<[Block; 2]>); MAX_PREDICATES]>::new();
        for index in
            std::iter::successors(nearest, |&index| predicates.parent(index)).take(MAX_PREDICATES)
        {
            let Predicate { block, assume, .. } = predicates[index];
            let sources = forward_predecessors(view, tree, block).take_while(|_| assume.is_none());
            found.push((predicates[index], sources.collect()));
        }
        let bound = &mut |bound| self.read(view, bound, reader);
        for (Predicate { block, assume, .. }, sources) in found.into_iter().rev() {
            fact = match assume.and_then(|assume| assumed_condition(view, assume)) {
                Some(condition) => {
                    fact.meet(view, Lattice::of_condition(view, value, condition, true, bound))
                }
                None => sources.into_iter().fold(Lattice::UNKNOWN, |joined, from| {
                    joined.join(view, fact.along_edge(view, value, (from, block), bound))
                }),
            };
        }
        fact
    }

    /// Returns the fact about a field of an operand of `inst`.
    pub fn operand_field(
        &mut self,
        view: View,
        value: Value,
        field: usize,
        inst: Value,
    ) -> Lattice {
        match view.ty(value).is_struct() {
            true => self.field(view, value, field),
            false => self.read_at(view, value, inst, inst),
        }
    }

    pub(super) fn has_conditions(&self) -> bool {
        self.conditions.is_some()
    }

    /// Adds to the fact about a field of a local. Returns true if it grew.
    pub(super) fn merge(&mut self, view: View, value: Value, field: usize, fact: Lattice) -> bool {
        let index = match split_fields(view.cx, view.local_type(value)) {
            None => value.index(),
            Some(count) => {
                let end = self.slots.len();
                let first = *self.first_fields.entry(value).or_insert(end as u32) as usize;
                self.slots.resize(end.max(first + count), Slot::default());
                first + field
            }
        };
        // A phi may grow once for each of its edges before it is taken to be counting.
        let limit =
            if view.op(value) == Op::Phi { view.operands(value).len() + 1 } else { MAX_GROWTH };
        let slot = &mut self.slots[index];
        let grown = grow(view, self.table.get(slot.cell), fact, &mut slot.changes, limit);
        grown.map(|grown| self.table.set(&mut slot.cell, grown)).is_some()
    }

    /// Adds to the facts about all fields of a local. Returns true if any grew.
    pub(super) fn merge_whole(&mut self, view: View, value: Value, fact: Lattice) -> bool {
        match split_fields(view.cx, view.local_type(value)) {
            None => self.merge(view, value, 0, fact),
            Some(count) => (0..count).fold(false, |grew, field| {
                self.merge(view, value, field, field_of(view, fact, field)) | grew
            }),
        }
    }
}

/// Returns the join of two facts if it is more than the old one. After `limit` such changes a range
/// is given up, so that a counter does not take a step for each of its values.
#[inline]
pub(crate) fn grow(
    view: View,
    old: Lattice,
    new: Lattice,
    changes: &mut u8,
    limit: usize,
) -> Option<Lattice> {
    let joined = old.join(view, new);
    if joined == old {
        return None;
    }
    *changes = changes.saturating_add(1);
    Some(if usize::from(*changes) > limit { Lattice::OVERDEFINED } else { joined })
}

fn field_of(view: View, whole: Lattice, field: usize) -> Lattice {
    match whole.set {
        ValueSet::Empty => whole,
        ValueSet::Constant(constant) => (view.cx.element(constant, field as u64))
            .map_or(Lattice::OVERDEFINED, |element| Lattice::of_constant(view, element))
            .or_undef(whole.may_be_undef),
        _ => Lattice::OVERDEFINED,
    }
}
