//! Operations that move lanes, fields or bits about.

use super::lanes::{constant_of, lane_of, lanes_of, map_lanes};
use super::{Fold, MAX_LANES, address};
use crate::definition::scalar_of;
use theriac_base::{FloatKind, Op};
use theriac_ir::{Context, Detail, Type, Value};
use theriac_semantics::{ChooseZero, Concrete, vector};

const MAX_INDICES: usize = 32;

impl Fold<'_> {
    pub(super) fn structural(self, ty: Type, operands: &[Value]) -> Option<Value> {
        let cx = self.view.cx;
        match (self.op, operands) {
            (Op::GetElementPtr, _) => {
                let Detail::Gep(source) = self.detail else { return None };
                let lane_type = cx.scalar_type(ty);
                map_lanes(cx, ty, operands, |lanes| {
                    address::gep(cx, lane_type, self.flags, source, lanes, None)
                })
            }
            (Op::BitCast, &[value]) => bitcast(cx, value, ty),
            (Op::AddrSpaceCast, &[value]) if cx.is_poison(value) => Some(cx.poison(ty)),
            (Op::AddrSpaceCast, &[value]) if cx.is_undef(value) => Some(cx.undef(ty)),
            (Op::AddrSpaceCast, _) => Some(cx.expr(self.op, ty, self.flags, self.detail, operands)),
            (Op::ExtractValue, [aggregate, path @ ..]) => path
                .iter()
                .try_fold(*aggregate, |value, &index| cx.element(value, cx.unsigned_value(index)?)),
            (Op::InsertValue, [aggregate, value, path @ ..]) if path.len() <= MAX_INDICES => {
                insert_value(cx, *aggregate, *value, path)
            }
            (Op::ExtractElement, &[vector, index])
                if cx.as_expr(vector).is_some_and(|expr| expr.op == Op::InsertElement) =>
            {
                inserted_lane(cx, vector, cx.unsigned_value(index)?)
            }
            (Op::ExtractElement, &[vector, index]) => match lane_index(cx, vector, index)? {
                Some(index) => cx.element(vector, index),
                None => Some(cx.poison(ty)),
            },
            (Op::InsertElement, &[vector, value, index]) => {
                let Some(index) = lane_index(cx, vector, index)? else {
                    return Some(cx.poison(ty));
                };
                if cx.element(vector, index) == Some(value) {
                    return Some(vector);
                }
                let mut lanes = lanes_of(cx, vector)?;
                lanes[index as usize] = value;
                Some(cx.aggregate(ty, &lanes))
            }
            (Op::ShuffleVector, &[first, second, mask]) => shuffle(cx, ty, first, second, mask),
            (Op::VectorReverse, &[vector]) if cx.splat_value(vector).is_some() => Some(vector),
            (Op::VectorReverse, &[vector]) => {
                let mut lanes = lanes_of(cx, vector)?;
                lanes.reverse();
                Some(cx.aggregate(ty, &lanes))
            }
            (Op::VectorExtract, &[vector, start]) => {
                let (lanes, start) = (lanes_of(cx, vector)?, cx.unsigned_value(start)? as usize);
                Some(cx.aggregate(ty, lanes.get(start..)?.get(..cx.lanes(ty)? as usize)?))
            }
            (Op::VectorInsert, &[vector, part, start]) => {
                let (mut lanes, part) = (lanes_of(cx, vector)?, lanes_of(cx, part)?);
                let place = lanes.get_mut(cx.unsigned_value(start)? as usize..)?;
                place.get_mut(..part.len())?.copy_from_slice(&part);
                Some(cx.aggregate(ty, &lanes))
            }
            _ => None,
        }
    }
}

/// Returns the lane that `index` selects, or `Some(None)` if it may be out of range and give
/// poison.
fn lane_index(cx: &Context, vector: Value, index: Value) -> Option<Option<u64>> {
    let ty = cx.constant_type(vector);
    let count = u64::from(cx.min_lanes(ty)?);
    if cx.is_undef_or_poison(index) {
        return Some(None);
    }
    let index = cx.int_value(index)?.to_u64().filter(|&index| index < count);
    (index.is_some() || !ty.is_scalable_vector()).then_some(index)
}

/// Finds a lane in a chain of `insertelement` expressions, which only scalable vectors keep.
fn inserted_lane(cx: &Context, mut vector: Value, lane: u64) -> Option<Value> {
    for _ in 0..MAX_INDICES {
        let Some(insert) = cx.as_expr(vector).filter(|expr| expr.op == Op::InsertElement) else {
            break;
        };
        if cx.unsigned_value(insert.operands[2])? == lane {
            return Some(insert.operands[1]);
        }
        vector = insert.operands[0];
    }
    cx.element(vector, lane)
}

fn insert_value(cx: &Context, aggregate: Value, value: Value, path: &[Value]) -> Option<Value> {
    let Some((&index, rest)) = path.split_first() else { return Some(value) };
    let ty = cx.constant_type(aggregate);
    let count = cx.element_count(ty).filter(|&count| count <= MAX_LANES.into())?;
    let mut elements: Vec<Value> =
        (0..count).map(|index| cx.element(aggregate, index)).collect::<Option<_>>()?;
    let element = elements.get_mut(cx.unsigned_value(index)? as usize)?;
    *element = insert_value(cx, *element, value, rest)?;
    Some(cx.aggregate(ty, &elements))
}

fn shuffle(cx: &Context, ty: Type, first: Value, second: Value, mask: Value) -> Option<Value> {
    if cx.is_undef_or_poison(mask) {
        return Some(cx.poison(ty));
    }
    if cx.is_zero(mask) {
        return Some(cx.splat(ty, cx.element(first, 0)?));
    }
    let sources = cx.shuffle_mask(mask).into_iter().map(|lane| lane.map(|lane| lane as usize));
    let poison = cx.poison(cx.scalar_type(ty));
    let lanes = vector::shuffle(&lanes_of(cx, first)?, &lanes_of(cx, second)?, sources, &poison);
    Some(cx.aggregate(ty, &lanes))
}

pub(super) fn bitcast(cx: &Context, value: Value, ty: Type) -> Option<Value> {
    let earlier = cx.as_expr(value).filter(|expr| expr.op == Op::BitCast);
    let value = earlier.map_or(value, |cast| cast.operands[0]);
    let source = cx.constant_type(value);
    if source == ty {
        return Some(value);
    }
    let (from, to) = (cx.scalar_type(source), cx.scalar_type(ty));
    let (old, new) = (scalar_of(cx, from)?.width(), scalar_of(cx, to)?.width());
    if cx.is_poison(value) {
        return Some(cx.poison(ty));
    } else if cx.is_undef(value) {
        return Some(cx.undef(ty));
    } else if cx.is_zero(value) {
        return Some(cx.zero(ty));
    }
    // The halves of this format are ordered by the target, not by significance.
    let is_double_double = |ty: Type| ty.float_kind() == Some(FloatKind::PpcFp128);
    if is_double_double(from) || is_double_double(to) || from.is_pointer() {
        return None;
    }
    if old == new && source.is_vector() == ty.is_vector() {
        return map_lanes(cx, ty, &[value], |lane| match cx.is_undef(lane[0]) {
            true => Some(cx.undef(to)),
            false => Some(constant_of(cx, to, lane_of(cx, lane[0])?)),
        });
    }
    if cx.min_lanes(ty).is_some_and(|lanes| lanes > MAX_LANES) {
        return None;
    }
    let values = lanes_of(cx, value)?;
    let lanes: Vec<_> = values.iter().map(|&lane| lane_of(cx, lane)).collect::<Option<_>>()?;
    let regrouped =
        vector::bitcast(&mut Concrete::new(ChooseZero), &lanes, new, cx.layout().big_endian);
    let (old, new) = (old as usize, new as usize);
    let finish = |(index, lane): (usize, _)| {
        let parts = &values[index * new / old..((index + 1) * new).div_ceil(old)];
        match parts.iter().all(|&part| cx.is_undef(part)) {
            true => cx.undef(to),
            false => constant_of(cx, to, lane),
        }
    };
    let result: Vec<Value> = regrouped.into_iter().enumerate().map(finish).collect();
    Some(if ty.is_vector() { cx.aggregate(ty, &result) } else { result[0] })
}
