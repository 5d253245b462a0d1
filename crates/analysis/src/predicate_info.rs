//! An index from each value to the places from which a branch or an `assume` says something of it.
//!
//! With it, the facts about a value at an instruction are found without a walk over the blocks in
//! between, and a value that nothing tests costs one bit.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Block, DominatorTree, Type, Value, View};

/// How many operations deep the values in a condition are indexed.
const MAX_DEPTH: u32 = 5;
/// How many values of one condition are indexed.
const MAX_TESTED: usize = 16;
/// Nothing is learnt from the edges into a block that has more.
const MAX_EDGES: usize = 16;
/// How many predicates in other branches of the dominator tree a search may pass.
const MAX_CLIMB: usize = 32;
const NONE: u32 = u32::MAX;

type Tested = SmallVec<[Value; MAX_TESTED]>;

/// A place from which on more may be known about a value.
#[derive(Clone, Copy)]
pub struct Predicate {
    pub value: Value,
    pub block: Block,
    /// The `assume` or guard. Without one, the fact comes from the edges into the block.
    pub assume: Option<Value>,
    /// The nearest predicate on the same value that dominates this one.
    parent: u32,
    preorder_index: u32,
}

/// It stays valid while the dominator tree that it was built from does, and no `assume` is erased.
#[derive(Default)]
pub struct PredicateInfo {
    /// Sorted by value, and then in the dominator tree's preorder.
    predicates: Vec<Predicate>,
    /// A bit for each value that has a predicate.
    has_any: Vec<u64>,
}

/// Returns the condition that holds after an `assume` or a guard.
#[inline]
pub fn assumed_condition(view: View, inst: Value) -> Option<Value> {
    let is_guard = || view.other_intrinsic_name(inst) == Some(b"experimental.guard");
    let op = view.op(inst);
    (op == Op::Assume || op == Op::Call && is_guard()).then(|| view.operand(inst, 0))
}

/// Returns the sources of the edges into `block`, except those of back edges.
pub fn forward_predecessors(
    view: View,
    tree: &DominatorTree,
    block: Block,
) -> impl Iterator<Item = Block> {
    view.function.predecessors(block).filter(move |&from| !tree.dominates(block, from))
}

/// Collects the values that a condition is made of. One with a single use is asked about nowhere.
fn collect_tested(view: View, value: Value, depth: u32, tested: &mut Tested) {
    use Op::*;
    if !value.is_local() || tested.len() == MAX_TESTED || tested.contains(&value) {
        return;
    }
    if !view.has_one_use(value) {
        tested.push(value);
    }
    let is_boolean = view.local_type(value) == Type::I1;
    let depth = match view.op(value) {
        _ if depth == 0 => return,
        ICmp => 1,
        And | Or | Xor | Select if is_boolean => depth - 1,
        ExtractValue if is_boolean => 1,
        Add | Sub | And | Or | URem | LShr | AShr | Trunc | ZExt | SExt | Ctpop => 0,
        op if crate::overflow_operation(op).is_some() => 0,
        _ => return,
    };
    view.operands(value).iter().for_each(|&operand| collect_tested(view, operand, depth, tested));
}

impl PredicateInfo {
    pub fn rebuild(&mut self, view: View, tree: &DominatorTree) {
        self.predicates.clear();
        for &block in tree.preorder() {
            let preorder_index = tree.preorder_index(block);
            let mut add = |value, assume| {
                let predicate = Predicate { value, block, assume, parent: NONE, preorder_index };
                self.predicates.push(predicate);
            };
            for value in tested_on_entry(view, tree, block) {
                add(value, None);
            }
            for inst in view.insts(block) {
                if let Some(condition) = assumed_condition(view, inst) {
                    let mut tested = Tested::new();
                    collect_tested(view, condition, MAX_DEPTH, &mut tested);
                    tested.into_iter().for_each(|value| add(value, Some(inst)));
                }
            }
        }
        self.predicates.sort_by_key(|predicate| predicate.value.index());
        self.has_any.clear();
        let last = self.predicates.last();
        self.has_any.resize(last.map_or(0, |last| last.value.index() / 64 + 1), 0);
        for index in 0..self.predicates.len() {
            let Predicate { value, block, .. } = self.predicates[index];
            self.has_any[value.index() / 64] |= 1 << (value.index() % 64);
            let parent = self.climb(index, value).find(|&at| tree.dominates(self[at].block, block));
            self.predicates[index].parent = parent.map_or(NONE, |parent| parent as u32);
        }
    }

    pub fn len(&self) -> usize {
        self.predicates.len()
    }

    pub fn is_empty(&self) -> bool {
        self.predicates.is_empty()
    }

    /// Returns whether anything tests this local.
    #[inline]
    pub fn has_any(&self, value: Value) -> bool {
        self.has_any
            .get(value.index() / 64)
            .is_some_and(|word| word >> (value.index() % 64) & 1 != 0)
    }

    /// Returns the last predicate before `end`, if it is on `value`, and those that dominate it.
    fn climb(&self, end: usize, value: Value) -> impl Iterator<Item = usize> {
        let last = end.checked_sub(1).filter(|&last| self[last].value == value);
        std::iter::successors(last, |&index| self.parent(index))
    }

    /// Returns the nearest predicate on a local that holds at the instruction `at`.
    #[inline]
    pub fn nearest(
        &self,
        view: View,
        tree: &DominatorTree,
        value: Value,
        at: Value,
    ) -> Option<usize> {
        let block = self.has_any(value).then(|| view.block_of(at))??;
        let here = (value.index(), tree.is_reachable(block).then(|| tree.preorder_index(block))?);
        let end = self.predicates.partition_point(|predicate| {
            let place = (predicate.value.index(), predicate.preorder_index);
            let has_run = |assume| view.comes_before(assume, at);
            place < here || place == here && predicate.assume.is_none_or(has_run)
        });
        let mut candidates = self.climb(end, value).take(MAX_CLIMB);
        candidates.find(|&index| tree.dominates(self[index].block, block))
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        let parent = self[index].parent;
        (parent != NONE).then_some(parent as usize)
    }
}

impl std::ops::Index<usize> for PredicateInfo {
    type Output = Predicate;

    fn index(&self, index: usize) -> &Predicate {
        &self.predicates[index]
    }
}

/// Returns the values that the only edge into a block tests, or at least two of several edges.
fn tested_on_entry(view: View, tree: &DominatorTree, block: Block) -> Tested {
    let (mut once, mut twice, mut edges) = (Tested::new(), Tested::new(), 0);
    if view.predecessors(block).nth(MAX_EDGES).is_some() {
        return twice;
    }
    for from in forward_predecessors(view, tree, block) {
        edges += 1;
        let terminator = view.terminator(from);
        if matches!(view.op(terminator), Op::CondBr | Op::Switch) {
            let mut tested = Tested::new();
            collect_tested(view, view.operand(terminator, 0), MAX_DEPTH, &mut tested);
            for value in tested {
                let list = if once.contains(&value) { &mut twice } else { &mut once };
                list.extend((!list.contains(&value)).then_some(value));
            }
        }
    }
    // In a cycle, the edges may have tested an earlier instance of a value that is defined later.
    let is_defined_above = |value: &mut Value| {
        view.block_of(*value).is_none_or(|home| tree.strictly_dominates(home, block))
    };
    let mut tested = if edges == 1 { once } else { twice };
    tested.retain(is_defined_above);
    tested
}
