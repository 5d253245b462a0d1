//! The range, constant or nullness of a value at an instruction or on an edge, computed on demand.
//!
//! LLVM keeps a fact for each value in each block. This keeps one for each definition and one for
//! each entry of the [`PredicateInfo`], so the work does not grow with the blocks in between.

use crate::predicate_info::{assumed_condition, forward_predecessors};
use crate::{Lattice, LatticeCell, LatticeTable, Predicate, PredicateInfo, Query, Range};
use theriac_base::Op;
use theriac_ir::{Block, DominatorTree, Type, Use, Value, View};

/// How many facts may wait for one another.
const MAX_DEPTH: u32 = 20;
/// Nothing is learnt from a phi with more incoming values.
const MAX_INCOMING: usize = 64;
/// How many single uses are followed to a select or a phi.
const MAX_USE_CHAIN: usize = 3;

/// The facts found so far. They stay true while edits only refine values and remove edges.
#[derive(Default)]
pub struct LazyValueCache {
    predicates: PredicateInfo,
    table: LatticeTable,
    of_definitions: Vec<LatticeCell>,
    of_predicates: Vec<LatticeCell>,
}

impl LazyValueCache {
    /// Starts on a function, and forgets all facts.
    pub fn reset(&mut self, view: View, tree: &DominatorTree) {
        self.predicates.rebuild(view, tree);
        self.table.clear();
        self.of_definitions.clear();
        self.of_predicates.clear();
        self.of_predicates.resize(self.predicates.len(), LatticeCell::default());
    }

    /// Returns whether a branch or an `assume` tests this value, and something else uses it.
    pub fn is_tested(&self, value: Value) -> bool {
        value.is_local() && self.predicates.has_any(value)
    }
}

pub struct LazyValueInfo<'a> {
    pub view: View<'a>,
    pub tree: &'a DominatorTree,
    cache: &'a mut LazyValueCache,
    depth: u32,
}

impl<'a> LazyValueInfo<'a> {
    /// The cache must have been [reset](LazyValueCache::reset) with this tree.
    pub fn new(view: View<'a>, tree: &'a DominatorTree, cache: &'a mut LazyValueCache) -> Self {
        LazyValueInfo { view, tree, cache, depth: 0 }
    }

    pub fn is_tested(&self, value: Value) -> bool {
        self.cache.is_tested(value)
    }

    pub fn query(&self) -> Query<'a> {
        Query::new(self.view).with_dominators(self.tree)
    }

    /// Returns whether facts about this operation's result follow from those about its operands.
    /// Float arithmetic is left out, since it may give any of several results.
    pub fn looks_through(op: Op) -> bool {
        Range::understands(op)
            || matches!(op, Op::Xor | Op::ICmp | Op::FCmp | Op::Select | Op::ExtractValue)
            || op == Op::PtrToInt
    }

    /// Returns what is known of a value just before the instruction `at`.
    #[doc(alias = "getValueAt")]
    pub fn at(&mut self, value: Value, at: Value) -> Lattice {
        if !value.is_local() {
            return Lattice::of_constant(self.view, value);
        }
        match self.cache.predicates.nearest(self.view, self.tree, value, at) {
            Some(predicate) => self.under(predicate),
            None => self.of_definition(value),
        }
    }

    /// Works like [`LazyValueInfo::at`], and also uses what has been learnt about the value's
    /// operands since it was computed.
    pub fn at_with_operands(&mut self, value: Value, at: Value) -> Lattice {
        let (view, known) = (self.view, self.at(value, at));
        let may_know_more =
            view.operands(value).iter().any(|&operand| self.cache.is_tested(operand));
        if known.is_constant() || !Self::looks_through(view.op(value)) || !may_know_more {
            return known;
        }
        known.meet(view, Lattice::transfer(view, value, &mut |operand| self.at(operand, at)))
    }

    /// Returns what is known of a value when control goes from one block to another.
    #[doc(alias = "getValueOnEdge")]
    pub fn on_edge(&mut self, value: Value, from: Block, to: Block) -> Lattice {
        let (view, end) = (self.view, self.view.terminator(from));
        let known = self.at(value, end);
        if !value.is_local() {
            return known;
        }
        known.along_edge(view, value, (from, to), &mut |bound| self.at(bound, end))
    }

    /// Works like [`LazyValueInfo::at`], but covers only the cases in which the user's result
    /// matters. In the others, a transform may change that result but must add no undefined
    /// behaviour.
    #[doc(alias = "getValueAtUse")]
    pub fn at_use(&mut self, Use { user, index }: Use) -> Lattice {
        let (view, value) = (self.view, self.view.operand(user, index));
        let mut known = self.at(value, user);
        if !value.is_local() || view.has_one_use(value) {
            return known;
        }
        let mut current = user;
        for _ in 0..MAX_USE_CHAIN {
            let is_harmless = match view.op(current) {
                op if op.is_division() => {
                    view.operand(current, 1).is_constant() && self.query().is_speculatable(current)
                }
                // Any other operation may mix lanes, or turn poison into something that matters.
                op => Self::looks_through(op) && op != Op::ExtractValue,
            };
            let is_annotated = view.call_site(current).is_some()
                && view.call_attr_lists(current)[0] != &Default::default();
            if !view.has_one_use(current) || !is_harmless || is_annotated {
                break;
            }
            let next = view.uses(current).next().expect("it has one use");
            let (operands, bound) =
                (view.operands(next.user), &mut |bound| Lattice::of_annotations(view, bound));
            match view.op(next.user) {
                Op::Phi => {
                    let to = view.block_of(next.user).expect("a phi is in a block");
                    let edge = (view.incoming_block(next.user, next.index), to);
                    // A condition is cheap to look up, so the branches further up count too.
                    if view.ty(value) == Type::I1 && self.tree.is_reachable(edge.0) {
                        return known.meet(view, self.on_edge(value, edge.0, edge.1));
                    }
                    return known.along_edge(view, value, edge, bound);
                }
                Op::Select if next.index > 0 => {
                    let tested =
                        Lattice::of_condition(view, value, operands[0], next.index == 1, bound);
                    if !tested.is_overdefined() && self.query().is_not_undef(operands[0]) {
                        known = known.meet(view, tested);
                    }
                }
                _ => {}
            }
            current = next.user;
        }
        known
    }

    /// Returns what is known of a local wherever it is used.
    pub fn of_definition(&mut self, value: Value) -> Lattice {
        let cells = &mut self.cache.of_definitions;
        if value.index() >= cells.len() {
            cells.resize(self.view.value_count(), LatticeCell::default());
        }
        self.cached(
            |cache| &mut cache.of_definitions[value.index()],
            |this| this.compute_definition(value),
        )
    }

    fn under(&mut self, predicate: usize) -> Lattice {
        self.cached(
            |cache| &mut cache.of_predicates[predicate],
            |this| this.compute_under(predicate),
        )
    }

    #[inline]
    fn cached(
        &mut self,
        cell: impl Fn(&mut LazyValueCache) -> &mut LatticeCell,
        compute: impl FnOnce(&mut Self) -> Lattice,
    ) -> Lattice {
        let mut place = *cell(self.cache);
        if place.is_set() {
            return self.cache.table.get(place);
        }
        if self.depth == MAX_DEPTH {
            return Lattice::OVERDEFINED;
        }
        // A fact that depends on itself finds this in its place.
        *cell(self.cache) = LatticeCell::OVERDEFINED;
        self.depth += 1;
        let fact = compute(self);
        self.depth -= 1;
        self.cache.table.set(&mut place, fact);
        *cell(self.cache) = place;
        fact
    }

    fn compute_definition(&mut self, value: Value) -> Lattice {
        let view = self.view;
        match view.op(value) {
            Op::Phi if view.operands(value).len() <= MAX_INCOMING => {
                let (block, tree) = (view.block_of(value).expect("a phi is in a block"), self.tree);
                let entries = view.incoming(value);
                let entries =
                    entries.filter(|&(other, from)| other != value && tree.is_reachable(from));
                self.join_edges(entries, block)
            }
            op if Self::looks_through(op) => {
                Lattice::transfer(view, value, &mut |operand| self.at(operand, value))
            }
            _ => Lattice::of_annotations(view, value),
        }
    }

    fn compute_under(&mut self, index: usize) -> Lattice {
        let (view, tree) = (self.view, self.tree);
        let Predicate { value, block, assume, .. } = self.cache.predicates[index];
        let Some(assume) = assume else {
            // The value does not change in a loop that starts here, so back edges add nothing.
            let edges = forward_predecessors(view, tree, block).map(|from| (value, from));
            return self.join_edges(edges, block);
        };
        let condition = assumed_condition(view, assume).expect("no assume was erased");
        let bound = &mut |bound| self.at(bound, assume);
        let assumed = Lattice::of_condition(view, value, condition, true, bound);
        self.at(value, assume).meet(view, assumed)
    }

    fn join_edges(&mut self, edges: impl Iterator<Item = (Value, Block)>, to: Block) -> Lattice {
        let mut joined = Lattice::UNKNOWN;
        for (value, from) in edges {
            joined = joined.join(self.view, self.on_edge(value, from, to));
            if joined.is_overdefined() {
                break;
            }
        }
        joined
    }
}
