//! Simplifies `extractelement`, and the index of `insertelement`.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value, View};

use crate::Expression;
use crate::instcombine::Combiner;
use crate::instsimplify::{Origin, lane_history, splat_source};

/// Gives a constant index the canonical type, `i64`.
pub(crate) fn index_type(c: &mut Combiner, inst: Value) -> Option<Value> {
    let position = c.editor.operands(inst).len() - 1;
    let index = c.editor.operand(inst, position);
    let lane = c.cx.unsigned_value(index).filter(|_| c.ty(index) != Type::I64)?;
    c.set_operand(inst, position, c.cx.small_int(Type::I64, lane as i64))
}

pub(super) fn constant_lane(view: View, vector: Value, index: Value) -> Option<u32> {
    let count = view.cx.min_lanes(view.ty(vector))?;
    view.cx.unsigned_value(index).filter(|&lane| lane < count.into()).map(|lane| lane as u32)
}

impl Combiner<'_, '_> {
    pub(crate) fn extract_lane(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() {
            self.op(Op::ExtractElement, self.cx.scalar_type(ty), Flags::NONE, &[vector, index])
        } else {
            vector
        }
    }

    pub(crate) fn insert_lane(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let index = self.cx.small_int(Type::I64, lane.into());
        self.op(Op::InsertElement, self.ty(vector), Flags::NONE, &[vector, scalar, index])
    }
}

pub(crate) fn extract_from_source(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [vector, index] = c.editor.matches(inst, Op::ExtractElement)?;
    let lane = constant_lane(c.view(), vector, index)?;
    if c.editor.op(vector) == Op::StepVector {
        return (c.ty(inst).int_width()? >= 8 && lane < 128)
            .then(|| c.cx.small_int(c.ty(inst), lane.into()));
    }
    let Origin::Lane(source, lane) = lane_history(c.view(), vector, lane).last()? else {
        return None;
    };
    c.editor.set_operands(inst, &[source, c.cx.small_int(Type::I64, lane.into())]);
    Some(inst)
}

/// Whether one lane of a vector can be computed without one more `extractelement`.
#[doc(alias = "cheapToScalarize")]
pub(super) fn has_cheap_lane(view: View, vector: Value, index: Value, depth: u32) -> bool {
    let op = view.op(vector);
    match op {
        _ if splat_source(view, vector).is_some() => true,
        Op::NotLocal | Op::StepVector => index.is_constant(),
        Op::InsertElement => index.is_constant() && view.operand(vector, 2).is_constant(),
        _ if !view.has_one_use(vector) || depth > 4 => false,
        Op::Load | Op::FNeg => true,
        _ => {
            (op.is_binary() || matches!(op, Op::ICmp | Op::FCmp))
                && view
                    .operands(vector)
                    .iter()
                    .any(|&operand| has_cheap_lane(view, operand, index, depth + 1))
        }
    }
}

/// Computes only the lane that is extracted.
pub(crate) fn scalarize(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let [vector, index] = view.matches(inst, Op::ExtractElement)?;
    let Expression { op, flags, detail, operands, .. } =
        Expression::of(view, Some(vector).filter(|&vector| view.has_one_use(vector))?);
    let is_worthwhile = match op {
        Op::BitCast | Op::Load => false,
        // With a lane that is out of range, the divisor would be poison.
        _ if op.is_division() && constant_lane(view, vector, index).is_none() => false,
        Op::Select => {
            !view.ty(operands[0]).is_vector()
                && index.is_constant()
                && operands[1..].iter().any(|arm| arm.is_constant())
        }
        Op::GetElementPtr => {
            index.is_constant()
                && operands
                    .iter()
                    .filter(|&&operand| {
                        view.ty(operand).is_vector() && !has_cheap_lane(view, operand, index, 0)
                    })
                    .count()
                    <= 1
        }
        _ => {
            op.is_cast()
                || (op.is_binary() || matches!(op, Op::ICmp | Op::FCmp | Op::FNeg))
                    && has_cheap_lane(view, vector, index, 0)
        }
    };
    let mut operands = SmallVec::<[Value; 4]>::from_slice(is_worthwhile.then_some(operands)?);
    operands.iter_mut().for_each(|operand| *operand = c.extract_lane(*operand, index));
    Some(c.build(Expression { op, ty, flags, detail, operands: &operands, inst: None }))
}

/// `extractelement (bitcast x), i -> trunc (lshr x, n)`, where `x` is a scalar or its lane is
/// known.
pub(crate) fn extract_from_bits(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let [vector, index] = view.matches(inst, Op::ExtractElement)?;
    let ([source], lane) =
        (view.matches(vector, Op::BitCast)?, constant_lane(view, vector, index)?);
    let (count, source_count) =
        (cx.lanes(view.ty(vector))?, cx.lanes(view.ty(source)).unwrap_or(1));
    let parts = count.is_multiple_of(source_count).then_some(count / source_count)?;
    let whole = match view.ty(source).is_vector() {
        true => c.simplifier().simplify(Expression::new(
            Op::ExtractElement,
            cx.scalar_type(view.ty(source)),
            &[source, cx.small_int(Type::I64, (lane / parts).into())],
        ))?,
        false => source,
    };
    if parts == 1 {
        return Some(c.op(Op::BitCast, ty, Flags::NONE, &[whole]));
    }
    let width = cx.size_in_bits(ty)? as u32;
    let rank = if cx.layout().big_endian { parts - 1 - lane % parts } else { lane % parts };
    let wide = Some(view.ty(whole))
        .filter(|wide| wide.is_int() && (ty.is_int() && rank == 0 || view.has_one_use(vector)))?;
    let is_cheap = rank == 0
        || view.ty(source).is_vector()
        || matches!(width * parts, 8 | 16 | 32)
        || cx.layout().is_legal_integer(width * parts);
    let shifted = is_cheap.then(|| match rank {
        0 => whole,
        _ => c.binary(Op::LShr, Flags::NONE, whole, cx.small_int(wide, (rank * width).into())),
    })?;
    let part = c.resize(Op::ZExt, shifted, Type::int(width));
    Some(c.op(Op::BitCast, ty, Flags::NONE, &[part]))
}

/// `zext (vscale) -> vscale`, since the narrow one is poison where it does not fit.
pub(crate) fn widen_vscale(c: &mut Combiner, inst: Value) -> Option<Value> {
    (c.editor.op(c.editor.operand(inst, 0)) == Op::VScale)
        .then(|| c.op(Op::VScale, c.ty(inst), Flags::NONE, &[]))
}
