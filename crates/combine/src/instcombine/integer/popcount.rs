//! Recognizes arithmetic that adds up the bits of one value in ever wider fields.
//!
//! Each step is followed as a weighted sum of the source's bits. So it does not matter whether the
//! fields are masked before or after they are added, or gathered by shifts or by a product.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Value, View};

use crate::instcombine::Combiner;

const MAX_WIDTH: u32 = 128;
const MAX_DEPTH: u32 = 40;
/// Fewer bits are as cheap to add by hand.
const MIN_BITS: u32 = 8;

/// A value as the sum of one weight for each set bit of the source, wrapped to its width.
type Weights = Vec<u128>;

fn low_bits(count: u32) -> u128 {
    u128::MAX.checked_shr(u128::BITS - count).unwrap_or(0)
}

/// Whether the sum can never carry into the bit at `position`.
fn has_no_carry(weights: &Weights, position: u32) -> bool {
    let low = low_bits(position);
    let most = weights.iter().try_fold(0u128, |sum, weight| sum.checked_add(weight & low));
    most.is_some_and(|most| most <= low)
}

fn constant_operand(view: View, inst: Value) -> Option<u128> {
    view.cx.splat_int(view.operand(inst, 1))?.to_u128()
}

/// Follows one path down to a mask of every other bit, and returns what that is taken from. Nearly
/// all other code is refused within a step or two.
fn source_of(view: View, root: Value) -> Option<Value> {
    use Op::*;
    let has_constant = |value| !view.operand(value, 1).is_local();
    let mut value = root;
    for _ in 0..MAX_DEPTH {
        value = match view.op(value) {
            And if matches!(constant_operand(view, value)? as u8, 0x55 | 0xaa) => {
                let inner = |&value: &Value| match view.op(value) {
                    ZExt => Some(view.operand(value, 0)),
                    And | LShr | AShr => has_constant(value).then(|| view.operand(value, 0)),
                    _ => None,
                };
                return std::iter::successors(Some(value), inner).take(5).last();
            }
            And | LShr | AShr | Mul if has_constant(value) => view.operand(value, 0),
            ZExt | Trunc => view.operand(value, 0),
            Add | Sub => {
                let is_field = |&x: &Value| matches!(view.op(x), And | LShr | AShr | ZExt | Trunc);
                view.operands(value).iter().copied().rfind(is_field)?
            }
            _ => return None,
        };
    }
    None
}

struct Tracer<'a> {
    view: View<'a>,
    known: FxHashMap<Value, Weights>,
}

impl Tracer<'_> {
    fn width(&self, value: Value) -> Option<u32> {
        self.view.cx.scalar_width(self.view.ty(value)).filter(|&width| width <= MAX_WIDTH)
    }

    fn trace(&mut self, value: Value, depth: u32) -> Option<Weights> {
        if !self.known.contains_key(&value) {
            let mask = low_bits(self.width(value).filter(|_| depth < MAX_DEPTH)?);
            let weights = self.step(value, depth)?.iter().map(|weight| weight & mask).collect();
            self.known.insert(value, weights);
        }
        self.known.get(&value).cloned()
    }

    fn step(&mut self, value: Value, depth: u32) -> Option<Weights> {
        use Op::*;
        let (view, op, width) = (self.view, self.view.op(value), self.width(value)?);
        matches!(op, Add | Sub | Mul | And | LShr | AShr | ZExt | Trunc).then_some(())?;
        let first = view.operand(value, 0);
        let weights = self.trace(first, depth + 1)?;
        let map = |change: &dyn Fn(u128) -> u128| weights.iter().map(|&x| change(x)).collect();
        match op {
            Trunc => Some(weights),
            ZExt => has_no_carry(&weights, self.width(first)?).then_some(weights),
            Add | Sub => {
                let combine = if op == Add { u128::wrapping_add } else { u128::wrapping_sub };
                let others = self.trace(view.operand(value, 1), depth + 1)?;
                Some(weights.iter().zip(others).map(|(&a, b)| combine(a, b)).collect())
            }
            Mul => constant_operand(view, value).map(|factor| map(&|x| x.wrapping_mul(factor))),
            And => {
                let mask = constant_operand(view, value)?;
                let mut edges = (1..width).filter(|bit| (mask ^ mask << 1) >> bit & 1 == 1);
                edges.all(|edge| has_no_carry(&weights, edge)).then(|| map(&|x| x & mask))
            }
            _ => {
                let amount = constant_operand(view, value).filter(|&x| x < width.into())? as u32;
                let is_negative = |weight: &u128| weight >> (width - 1) == 1;
                let is_logical = op == LShr
                    || has_no_carry(&weights, width - 1) && !weights.iter().any(is_negative);
                (is_logical && has_no_carry(&weights, amount) && has_no_carry(&weights, width))
                    .then(|| map(&|x| x >> amount))
            }
        }
    }
}

#[doc(alias = "tryToRecognizePopCount")]
pub(crate) fn sum_of_bits(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let source = source_of(view, inst)?;
    let mut tracer = Tracer { view, known: FxHashMap::default() };
    let width = tracer.width(source)?;
    tracer.known.insert(source, (0..width).map(|bit| 1 << bit).collect());
    let weights = tracer.trace(inst, 0)?;
    let counted = weights
        .iter()
        .rev()
        .try_fold(0u128, |mask, &weight| (weight <= 1).then_some(mask << 1 | weight));
    let counted = counted.filter(|mask| mask.count_ones() >= MIN_BITS)?;
    let ty = c.ty(source);
    let mask = c.cx.int(ty, &ApInt::from_u128(width, counted));
    let bits = c.binary(Op::And, Flags::NONE, source, mask);
    let count = c.op(Op::Ctpop, ty, Flags::NONE, &[bits]);
    Some(c.resize(Op::ZExt, count, c.ty(inst)))
}
