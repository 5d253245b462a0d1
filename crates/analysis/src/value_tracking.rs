//! Value tracking: what is known about the values of one function.

mod annotations;
mod bits;
mod cache;
mod compare;
mod conditions;
mod floats;
mod implication;
mod lanes;
mod non_zero;
mod poison;
mod power_of_two;
mod ranges;
mod sign_bits;
mod speculation;
#[cfg(test)]
mod tests;

pub use cache::QueryCache;

use theriac_base::Op;
use theriac_ir::{Block, Context, DominatorTree, Type, Value, View};

const MAX_DEPTH: u8 = 6;
/// Nothing is learnt from a phi with more incoming values.
const MAX_INCOMING: usize = 16;
/// Longer constants and shuffle masks are not examined lane by lane.
const MAX_LANES: u32 = 128;

/// Answers questions about values. Except for questions about poison, an answer means that each
/// lane is poison or has the property. `false` and `None` mean that nothing is known.
#[doc(alias("ValueTracking", "SimplifyQuery"))]
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub view: View<'a>,
    dominators: Option<&'a DominatorTree>,
    cache: Option<&'a QueryCache>,
    at: Option<Value>,
    depth: u8,
    chooses_undef: bool,
}

impl<'a> Query<'a> {
    #[inline]
    pub fn new(view: View<'a>) -> Query<'a> {
        Query { view, dominators: None, cache: None, at: None, depth: 0, chooses_undef: false }
    }

    /// Adds a dominator tree. Edges may have been removed since it was built, but none added.
    #[inline]
    pub fn with_dominators(self, dominators: &'a DominatorTree) -> Query<'a> {
        Query { dominators: Some(dominators), ..self }
    }

    /// Adds a cache. All queries that share it must have the same function and dominator tree.
    #[inline]
    pub fn with_cache(self, cache: &'a QueryCache) -> Query<'a> {
        Query { cache: Some(cache), ..self }
    }

    pub fn dominators(self) -> Option<&'a DominatorTree> {
        self.dominators
    }

    /// Sets the context instruction, so that the branches and `assume`s that hold there are used.
    #[inline]
    pub fn at(self, inst: Value) -> Query<'a> {
        Query { at: self.view.is_instruction(inst).then_some(inst), ..self }
    }

    /// Takes all reads of an undef to see the same bits. An answer then describes one result that
    /// the program may give, so its only sound use is to replace that result with a constant.
    #[inline]
    pub fn choosing_undef(self) -> Query<'a> {
        Query { chooses_undef: true, ..self }
    }

    /// Returns whether two reads of `value` may be taken to be equal.
    fn reads_agree(self, value: Value) -> bool {
        self.is_not_undef(value) || {
            self.note_choice();
            self.chooses_undef
        }
    }

    /// Limits the depth to a value's own definition and little more.
    #[inline]
    pub fn shallow(self) -> Query<'a> {
        Query { depth: self.depth.max(MAX_DEPTH - 2), ..self }
    }

    /// Returns the query for an operand, or `None` at the depth limit.
    #[inline]
    fn deeper(self) -> Option<Query<'a>> {
        (self.depth < MAX_DEPTH).then_some(Query { depth: self.depth + 1, ..self })
    }

    /// Returns the width of a lane of an integer or pointer.
    #[inline]
    fn width(self, value: Value) -> Option<u32> {
        let ty = self.view.ty(value);
        ty.int_width().or_else(|| other_width(self.view.cx, ty))
    }

    /// Returns the bits of an integer constant of at most 128 bits, or of a splat of one.
    #[inline]
    fn number(self, value: Value) -> Option<u128> {
        if let Some((ty, signed)) = value.as_inline_int() {
            return Some(i128::from(signed) as u128 & crate::low_mask(ty.int_width()?));
        }
        if value.is_local() {
            return None;
        }
        let int = self.view.cx.int_value(self.view.cx.splat_value_allowing_poison(value)?)?;
        (int.width() <= crate::MAX_WIDTH).then(|| int.low_u128())
    }

    /// Returns the lanes of a constant that are not poison. An expression or a long vector is
    /// returned whole.
    fn constant_lanes(self, value: Value) -> impl Iterator<Item = Value> + use<'a> {
        let cx = self.view.cx;
        let splat = cx.splat_value(value);
        let lanes = if splat.is_some() || cx.as_expr(value).is_some() {
            &[]
        } else {
            cx.constant_operands(value)
        };
        let lanes = if lanes.len() > MAX_LANES as usize { &[] } else { lanes };
        let whole = lanes.is_empty().then(|| splat.unwrap_or(value));
        whole.into_iter().chain(lanes.iter().copied()).filter(move |&lane| !cx.is_poison(lane))
    }

    /// Matches `xor x, -1` and returns `x`.
    #[inline(always)]
    pub fn not_of(self, value: Value) -> Option<Value> {
        let [operand, ones] = self.view.matches(value, Op::Xor)?;
        (self.number(ones)? == crate::low_mask(self.width(value)?)).then_some(operand)
    }

    /// Matches `sub 0, x` and returns `x`.
    fn negation_of(self, value: Value) -> Option<Value> {
        let [zero, operand] = self.view.matches(value, Op::Sub)?;
        (self.number(zero) == Some(0)).then_some(operand)
    }

    /// Matches a commutative `op` of `known` and `x`, and returns `x`.
    fn other_operand(self, value: Value, op: Op, known: Value) -> Option<Value> {
        match self.view.matches(value, op)? {
            [first, other] | [other, first] if first == known => Some(other),
            _ => None,
        }
    }

    /// Returns each incoming value of a phi, with its block and a shallow query at the end of that
    /// block.
    fn incoming(
        self,
        phi: Value,
    ) -> Option<impl Iterator<Item = (Query<'a>, Value, Block)> + use<'a>> {
        let function = self.view.function;
        let depth = self.deeper()?.depth.max(MAX_DEPTH - 1);
        let entries = function.incoming(phi).filter(move |&(value, _)| value != phi);
        let at_end = move |(value, block)| {
            (Query { at: function.last_node(block), depth, ..self }, value, block)
        };
        (function.operands(phi).len() <= MAX_INCOMING).then(|| entries.map(at_end))
    }

    /// Matches the recurrence `phi [start], [phi op step]`.
    fn recurrence(self, phi: Value) -> Option<Recurrence<'a>> {
        let view = self.view;
        let values: [Value; 2] = view.matches(phi, Op::Phi)?;
        let depth = self.deeper()?.depth.max(MAX_DEPTH - 2);
        let at_end =
            |index| Query { at: view.last_node(view.incoming_block(phi, index)), depth, ..self };
        (0..2).find_map(|index| {
            let (next, start) = (values[index], values[1 - index]);
            let step = match (view.op(next), view.operands(next)) {
                (op, &[first, step]) if op.is_binary() && first == phi => step,
                (op, _) if op.is_binary() && op.is_commutative() => {
                    self.other_operand(next, op, phi)?
                }
                _ => return None,
            };
            Some(Recurrence {
                start,
                at_start: at_end(1 - index),
                next,
                step,
                at_step: at_end(index),
            })
        })
    }

    /// Returns the operands that every lane of a vector operation's result is taken from.
    fn lane_sources(self, value: Value) -> Option<&'a [Value]> {
        let (view, operands) = (self.view, self.view.function.operands(value));
        match view.op(value) {
            Op::ExtractElement | Op::VectorReverse | Op::VectorExtract | Op::Expect => {
                Some(&operands[..1])
            }
            Op::ReduceUMin | Op::ReduceUMax | Op::ReduceSMin | Op::ReduceSMax => Some(operands),
            Op::InsertElement | Op::VectorInsert => Some(&operands[..2]),
            Op::ShuffleVector if view.cx.min_lanes(view.ty(value)) > Some(MAX_LANES) => {
                Some(&operands[..2 - usize::from(view.cx.is_poison(operands[1]))])
            }
            Op::ShuffleVector => {
                let count = view.cx.min_lanes(view.ty(operands[0]))?;
                let mask = view.cx.shuffle_mask(operands[2]);
                let reads =
                    |second: bool| mask.iter().flatten().any(|&lane| (lane >= count) == second);
                Some(&operands[usize::from(!reads(false))..1 + usize::from(reads(true))])
            }
            _ => None,
        }
    }
}

#[inline(never)]
fn other_width(cx: &Context, ty: Type) -> Option<u32> {
    let lane = cx.scalar_type(ty);
    lane.int_width().or_else(|| Some(cx.layout().pointer(lane.address_space()?).bits))
}

struct Recurrence<'a> {
    start: Value,
    at_start: Query<'a>,
    next: Value,
    step: Value,
    at_step: Query<'a>,
}
