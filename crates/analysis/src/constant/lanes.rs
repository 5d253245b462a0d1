//! Operations that the semantics defines lane by lane.

use super::{Fold, MAX_LANES};
use crate::definition::{operation_of, scalar_of};
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Context, Type, Value};
use theriac_semantics::{
    ChooseZero, Concrete, ConcreteLane, eval_pair, eval_reduction, fold, propagates_poison,
};

/// Converts a scalar constant to a lane. Undef reads as zero, which is one of its values.
pub(super) fn lane_of(cx: &Context, value: Value) -> Option<ConcreteLane> {
    if let Some(bits) = cx.int_value(value).or_else(|| cx.float_bits(value).cloned()) {
        return Some(ConcreteLane::defined(bits));
    }
    let ty = cx.constant_type(value);
    if !cx.is_undef_or_poison(value) || ty.is_pointer() {
        return None;
    }
    let width = scalar_of(cx, ty)?.width();
    Some(ConcreteLane { poison: cx.is_poison(value), ..ConcreteLane::poison(width) })
}

pub(super) fn constant_of(cx: &Context, ty: Type, lane: ConcreteLane) -> Value {
    match lane.poison {
        true => cx.poison(ty),
        false if ty.is_float() => cx.float(ty, lane.bits),
        false => cx.scalar_int(&lane.bits),
    }
}

/// Returns the lanes of a fixed vector constant, or a scalar alone.
pub(super) fn lanes_of(cx: &Context, value: Value) -> Option<Vec<Value>> {
    let ty = cx.constant_type(value);
    if !ty.is_vector() {
        return Some(vec![value]);
    }
    let count = cx.lanes(ty).filter(|&count| count <= MAX_LANES)?;
    (0..count).map(|lane| cx.element(value, lane.into())).collect()
}

/// Applies `each` to the operands' lanes. A scalar operand is used for every lane.
pub(super) fn map_lanes(
    cx: &Context,
    ty: Type,
    operands: &[Value],
    mut each: impl FnMut(&[Value]) -> Option<Value>,
) -> Option<Value> {
    if !ty.is_vector() {
        return each(operands);
    }
    let splats: Option<SmallVec<[Value; 4]>> =
        operands.iter().map(|&operand| cx.splat_value(operand)).collect();
    if let Some(splats) = splats {
        return Some(cx.splat(ty, each(&splats)?));
    }
    let mut fold_lane = |lane: u32| {
        let pick = |&operand: &Value| match cx.constant_type(operand).is_vector() {
            true => cx.element(operand, lane.into()),
            false => Some(operand),
        };
        each(&operands.iter().map(pick).collect::<Option<SmallVec<[Value; 4]>>>()?)
    };
    let lanes: Option<Vec<Value>> = (0..cx.lanes(ty)?).map(&mut fold_lane).collect();
    Some(cx.aggregate(ty, &lanes?))
}

impl Fold<'_> {
    pub(super) fn lanewise(self, ty: Type, operands: &[Value]) -> Option<Value> {
        let cx = self.view.cx;
        if self.op == Op::Select && !cx.constant_type(operands[0]).is_vector() {
            return self.select(ty, operands);
        }
        map_lanes(cx, ty, operands, |lanes| self.scalar(cx.scalar_type(ty), lanes))
    }

    fn scalar(self, ty: Type, operands: &[Value]) -> Option<Value> {
        let cx = self.view.cx;
        match self.op {
            Op::Select => return self.select(ty, operands),
            Op::Expect | Op::ExpectWithProbability => return Some(operands[0]),
            // `freeze undef` stays, because its users know better which value to choose.
            Op::Freeze if cx.is_undef_or_poison(operands[0]) => return None,
            Op::Freeze => {
                return (!ty.is_aggregate() && cx.as_expr(operands[0]).is_none())
                    .then_some(operands[0]);
            }
            _ => {}
        }
        let is_poisoned =
            |(index, &operand)| cx.is_poison(operand) && propagates_poison(self.op, index);
        if operands.iter().enumerate().any(is_poisoned) {
            return Some(cx.poison(ty));
        }
        if operands.iter().any(|&operand| cx.is_undef(operand))
            && let Some(result) = self.with_undef(ty, operands)
        {
            return Some(result);
        }
        let lanes: Option<SmallVec<[ConcreteLane; 3]>> =
            operands.iter().map(|&operand| lane_of(cx, operand)).collect();
        let Some(lanes) = lanes.filter(|_| !ty.is_pointer()) else {
            return self.symbolic(ty, operands);
        };
        let operation =
            operation_of(self.view, self.op, self.detail, cx.constant_type(operands[0]), ty)?;
        Some(constant_of(cx, ty, fold(&operation, self.flags, &lanes)?))
    }

    fn select(self, ty: Type, operands: &[Value]) -> Option<Value> {
        let cx = self.view.cx;
        let &[condition, if_true, if_false] = operands else { return None };
        match condition {
            Value::TRUE => Some(if_true),
            Value::FALSE => Some(if_false),
            _ if cx.is_poison(condition) => Some(cx.poison(ty)),
            _ if cx.is_undef(condition) && cx.is_undef_or_poison(if_true) => Some(if_true),
            _ if cx.is_undef(condition) || if_true == if_false || cx.is_poison(if_true) => {
                Some(if_false)
            }
            _ => cx.is_poison(if_false).then_some(if_true),
        }
    }

    pub(super) fn pair(self, ty: Type, operands: &[Value]) -> Option<Value> {
        let cx = self.view.cx;
        let first = cx.constant_type(operands[0]);
        let operation = operation_of(self.view, self.op, self.detail, first, ty)?;
        let field = |index: usize| {
            let field_type = cx.element_type(ty, index as u64)?;
            let lane_type = cx.scalar_type(field_type);
            map_lanes(cx, field_type, operands, |values| {
                let is_poison = values.iter().any(|&value| cx.is_poison(value));
                if values.len() == 2 && !is_poison && values.iter().any(|&v| cx.is_undef(v)) {
                    // The undef is chosen as the other operand's complement, as the other operand,
                    // or as zero.
                    let adds = matches!(self.op, Op::UAddWithOverflow | Op::SAddWithOverflow);
                    return Some(cx.small_int(lane_type, -i64::from(adds && index == 0)));
                }
                let lanes: Option<Vec<_>> = values.iter().map(|&v| lane_of(cx, v)).collect();
                let mut domain = Concrete::new(ChooseZero);
                let lane = eval_pair(&mut domain, &operation, &lanes?)[index].clone();
                domain.is_reliable().then(|| constant_of(cx, lane_type, lane))
            })
        };
        Some(cx.aggregate(ty, &[field(0)?, field(1)?]))
    }

    pub(super) fn reduction(self, ty: Type, operands: &[Value]) -> Option<Value> {
        let cx = self.view.cx;
        if operands.iter().any(|&operand| cx.is_poison(operand)) {
            return Some(cx.poison(ty));
        }
        let mut lanes = Vec::new();
        for &operand in operands {
            for value in lanes_of(cx, operand)? {
                lanes.push(lane_of(cx, value)?);
            }
        }
        let operation = operation_of(self.view, self.op, self.detail, ty, ty)?;
        let mut domain = Concrete::new(ChooseZero);
        let lane = eval_reduction(&mut domain, &operation, &self.flags.into(), &lanes);
        domain.is_reliable().then(|| constant_of(cx, ty, lane))
    }
}
