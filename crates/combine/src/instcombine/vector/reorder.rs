//! Builds a vector in the order that a shuffle would put it in.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Value, View};

use super::shuffle::Shuffle;
use crate::Expression;
use crate::instcombine::Combiner;

const MAX_DEPTH: u32 = 6;

/// Whether a vector is made from scalars and constants alone, by instructions that nothing else
/// uses.
#[doc(alias = "canEvaluateShuffled")]
fn can_reorder(view: View, value: Value, mask: &[Option<u32>], depth: u32) -> bool {
    let (cx, op) = (view.cx, view.op(value));
    if value.is_constant() || !view.ty(value).is_vector() {
        return cx.as_expr(value).is_none();
    }
    let operands =
        || view.operands(value).iter().all(|&operand| can_reorder(view, operand, mask, depth + 1));
    match op {
        _ if !view.has_one_use(value) || depth > MAX_DEPTH => false,
        Op::InsertElement => {
            let lane = cx
                .unsigned_value(view.operand(value, 2))
                .filter(|&lane| Some(lane) < cx.element_count(view.ty(value)));
            lane.is_some_and(|lane| {
                mask.iter().filter(|&&source| source == Some(lane as u32)).count() <= 1
            }) && operands()
        }
        _ if op.is_division() && mask.contains(&None)
            || cx.element_count(view.ty(value)) < Some(mask.len() as u64) =>
        {
            false
        }
        Op::BitCast => false,
        _ => {
            (op.is_binary()
                || op.is_cast()
                || matches!(op, Op::ICmp | Op::FCmp | Op::GetElementPtr))
                && operands()
        }
    }
}

#[doc(alias = "evaluateInDifferentElementOrder")]
fn reorder(c: &mut Combiner, value: Value, mask: &[Option<u32>]) -> Value {
    let (cx, ty) = (c.cx, c.ty(value));
    if !ty.is_vector() {
        return value;
    }
    if value.is_constant() {
        return c.shuffle(value, cx.poison(ty), mask);
    }
    let Expression { op, flags, detail, operands, .. } = Expression::of(c.view(), value);
    let mut operands = SmallVec::<[Value; 4]>::from_slice(operands);
    operands.iter_mut().for_each(|operand| *operand = reorder(c, *operand, mask));
    if op == Op::InsertElement {
        let lane =
            mask.iter().position(|source| source.map(u64::from) == cx.unsigned_value(operands[2]));
        return lane
            .map_or(operands[0], |lane| c.insert_lane(operands[0], operands[1], lane as u32));
    }
    let ty = cx.vector_type(cx.scalar_type(ty), mask.len() as u32);
    c.build(Expression { op, ty, flags, detail, operands: &operands, inst: None })
}

pub(crate) fn build_in_order(c: &mut Combiner, inst: Value) -> Option<Value> {
    let Shuffle { sources: [source, _], count, mask } = Shuffle::of(c.view(), inst)?;
    let is_unary = source.is_local() && mask.iter().flatten().all(|&lane| lane < count);
    (is_unary && can_reorder(c.view(), source, &mask, 0)).then(|| reorder(c, source, &mask))
}
