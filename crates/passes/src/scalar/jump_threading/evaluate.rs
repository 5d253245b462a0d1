//! What a block's values are when it is entered along one edge.

use theriac_analysis::{Lattice, LazyValueInfo, inserted_field};
use theriac_base::{IntPredicate, Op};
use theriac_combine::{Simplifier, builtin_rules};
use theriac_ir::{Block, Type, Value, View};

/// How many operations deep a condition is evaluated.
const MAX_DEPTH: u32 = 4;
/// A wider phi is read only if it lists its edges in the same order as the block's first phi.
const MAX_SEARCHED_ENTRIES: usize = 64;
/// How many branches on the only way to an edge are asked whether they imply a condition.
const MAX_IMPLYING_BRANCHES: usize = 3;

/// A way into a block.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub from: Block,
    pub block: Block,
    /// Where the block's phis probably have their entry for this edge.
    pub entry: usize,
    /// A block that the path goes on to, and that has no other predecessor.
    pub onward: Option<Block>,
}

/// Returns whether the edge by which `blocks` are entered may make a difference to `value`.
pub(super) fn depends_on_path(view: View, value: Value, blocks: [Block; 2]) -> bool {
    fn depends(view: View, value: Value, blocks: [Block; 2], depth: u32) -> bool {
        let op = view.op(value);
        let is_inside = view.block_of(value).is_some_and(|home| blocks.contains(&home));
        if !value.is_local() || op == Op::Phi && is_inside || !is_inside && !view.has_one_use(value)
        {
            return value.is_local();
        }
        let deeper = |&operand: &Value| depends(view, operand, blocks, depth - 1);
        depth > 0
            && (op == Op::Freeze || LazyValueInfo::looks_through(op))
            && view.operands(value).iter().any(deeper)
    }
    depends(view, value, blocks, MAX_DEPTH)
}

/// Returns the condition of the branch that ends `from`, with its value on the edge to `to`.
fn edge_condition(view: View, from: Block, to: Block) -> Option<(Value, bool)> {
    let [condition, if_true, if_false] = view.matches(view.terminator(from), Op::CondBr)?;
    (if_true != if_false).then_some((condition, if_true == to.into()))
}

/// Returns the value of a condition that the branches on the only way to an edge imply.
pub(super) fn implied_on_edge(
    values: &LazyValueInfo,
    condition: Value,
    from: Block,
    to: Block,
) -> Option<bool> {
    let view = values.view;
    let above = |&(from, _): &(Block, Block)| Some((view.single_predecessor(from)?, from));
    let edges = std::iter::successors(Some((from, to)), above).take(MAX_IMPLYING_BRANCHES);
    edges
        .filter_map(|(from, to)| edge_condition(view, from, to))
        .find_map(|(known, holds)| values.query().implies(known, holds, condition))
}

impl Path {
    fn contains(self, view: View, value: Value) -> bool {
        view.block_of(value).is_some_and(|home| home == self.block || Some(home) == self.onward)
    }

    /// Returns what stands for `value` at the start of the path, if anything does.
    pub fn translate(self, view: View, value: Value) -> Option<Value> {
        if !self.contains(view, value) {
            return Some(value);
        }
        if view.op(value) != Op::Phi || view.block_of(value) != Some(self.block) {
            return None;
        }
        let width = view.operands(value).len();
        if self.entry < width && view.incoming_block(value, self.entry) == self.from {
            return Some(view.operand(value, self.entry));
        }
        (width <= MAX_SEARCHED_ENTRIES).then(|| view.incoming_value(value, self.from))?
    }

    #[doc(alias = "computeValueKnownInPredecessors")]
    pub fn evaluate(self, values: &mut LazyValueInfo, value: Value) -> Lattice {
        self.evaluate_with(values, value, None, MAX_DEPTH)
    }

    /// Evaluates `value` as if `assumed.0`, a phi, had the incoming value `assumed.1`.
    pub fn evaluate_assuming(
        self,
        values: &mut LazyValueInfo,
        value: Value,
        assumed: (Value, Value),
    ) -> Lattice {
        self.evaluate_with(values, value, Some(assumed), MAX_DEPTH)
    }

    fn evaluate_with(
        self,
        values: &mut LazyValueInfo,
        value: Value,
        assumed: Option<(Value, Value)>,
        depth: u32,
    ) -> Lattice {
        let view = values.view;
        let translate = |value| match assumed {
            Some((phi, incoming)) if phi == value => Some(incoming),
            _ => self.translate(view, value),
        };
        if let Some(earlier) = translate(value) {
            return self.on_entry(values, earlier, depth);
        }
        let (op, operands) = (view.op(value), view.operands(value));
        let earlier = |index| translate(operands[index]);
        if op == Op::Freeze {
            let at_end = values.query().at(view.terminator(self.from));
            let frozen = earlier(0).filter(|&operand| at_end.is_well_defined(operand));
            return frozen
                .map_or(Lattice::OVERDEFINED, |frozen| self.on_entry(values, frozen, depth));
        }
        if depth == 0 || !LazyValueInfo::looks_through(op) {
            return Lattice::of_annotations(view, value);
        }
        if op == Op::ExtractValue
            && let [_, index] = *operands
            && let Some(field) = earlier(0).and_then(|whole| inserted_field(view, whole, index))
        {
            return self.on_entry(values, field, depth - 1);
        }
        let of = &mut |operand| self.evaluate_with(values, operand, assumed, depth - 1);
        let fact = Lattice::transfer(view, value, of);
        if fact.is_overdefined()
            && view.local_type(value) == Type::I1
            && let Some(predicate) = view.int_predicate(value)
            && let (Some(left), Some(right)) = (earlier(0), earlier(1))
        {
            let outcome = match operands == [left, right] {
                true if operands.iter().any(|&operand| self.contains(view, operand)) => None,
                true => implied_on_edge(values, value, self.from, self.block),
                false => self.compare_on_entry(values, predicate, left, right),
            };
            return outcome.map_or(fact, Lattice::from);
        }
        fact
    }

    /// Evaluates a value that is computed before the path starts.
    fn on_entry(self, values: &mut LazyValueInfo, value: Value, depth: u32) -> Lattice {
        let view = values.view;
        let known = values.on_edge(value, self.from, self.block);
        let op = view.op(value);
        if known.is_constant() || known.is_empty() || depth == 0 {
            return known;
        }
        if view.ty(value) == Type::I1
            && op != Op::Phi
            && let Some(holds) = implied_on_edge(values, value, self.from, self.block)
        {
            return holds.into();
        }
        if !LazyValueInfo::looks_through(op) {
            return known;
        }
        // More may be known of the operands here than where the value was computed.
        let of = &mut |operand| self.on_entry(values, operand, depth / 2);
        known.meet(view, Lattice::transfer(view, value, of))
    }

    fn compare_on_entry(
        self,
        values: &LazyValueInfo,
        predicate: IntPredicate,
        left: Value,
        right: Value,
    ) -> Option<bool> {
        let view = values.view;
        if let Some((test, holds)) = edge_condition(view, self.from, self.block)
            && let Some(tested) = view.int_predicate(test)
        {
            let same = [([left, right], predicate), ([right, left], predicate.swapped())];
            if let Some(&(_, asked)) = same.iter().find(|same| same.0 == view.operands(test))
                && (asked == tested || asked == tested.inverse())
            {
                return Some((asked == tested) == holds);
            }
        }
        let query = values.query().at(view.terminator(self.from));
        match Simplifier::new(query, builtin_rules()).icmp(predicate, left, right)? {
            Value::TRUE => Some(true),
            Value::FALSE => Some(false),
            _ => None,
        }
    }
}
