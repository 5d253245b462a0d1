//! Simplifies integers that hold the lanes of a vector.

use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Detail, Type, Value, View};

use super::lanewise::repeated_lane;
use crate::Expression;
use crate::instcombine::Combiner;
use crate::instsimplify::MAX_LANES;

const MAX_DEPTH: u32 = 24;

/// Simplifies `icmp (bitcast v), C`.
pub(crate) fn compare(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, packed) = (c.cx, c.view(), c.editor.operand(inst, 0));
    let [vector] = view.matches(packed, Op::BitCast)?;
    let (predicate, constant) = (view.int_predicate(inst)?, cx.int_value(view.operand(inst, 1))?);
    let (count, width) = (cx.lanes(view.ty(vector))?, cx.scalar_width(view.ty(vector))?);
    if let Some((source, lane)) = repeated_lane(view, vector) {
        // Numbers that each repeat one digit are ordered as those digits are.
        (constant.rotate_left(width) == constant).then_some(())?;
        let index = cx.small_int(Type::I64, lane.into());
        let digit = c.op(Op::ExtractElement, Type::int(width), Flags::NONE, &[source, index]);
        return Some(c.icmp(predicate, digit, cx.scalar_int(&constant.trunc(width))));
    }
    (predicate.is_equality() && view.has_one_use(packed)).then_some(())?;
    let tested = match (view.op(vector), view.operands(vector)) {
        _ if constant.is_all_ones() => inverse(c, vector)?,
        _ if !constant.is_zero() => return None,
        (Op::ZExt | Op::SExt | Op::VectorReverse, &[source]) => source,
        (Op::ICmp, &[a, b]) if view.int_predicate(vector) == Some(IntPredicate::Ne) => {
            let bits = cx.scalar_width(view.ty(a))?.checked_mul(count)?;
            (view.has_one_use(vector) && cx.layout().is_legal_integer(bits)).then_some(())?;
            let [a, b] = [a, b].map(|side| c.bitcast(side, Type::int(bits)));
            return Some(c.icmp(predicate, a, b));
        }
        _ => return None,
    };
    let ty = Type::int(cx.scalar_width(c.ty(tested))? * count);
    let packed = c.bitcast(tested, ty);
    Some(c.icmp(predicate, packed, cx.zero(ty)))
}

/// The complement of a vector, if it takes no further instruction.
fn inverse(c: &mut Combiner, vector: Value) -> Option<Value> {
    let detail = match c.editor.detail(vector) {
        Detail::IntCompare(predicate) => Detail::IntCompare(predicate.inverse()),
        Detail::FloatCompare(predicate) => Detail::FloatCompare(predicate.inverse()),
        _ => return c.not_operand(vector),
    };
    let (op, ty, flags) = (c.editor.op(vector), c.ty(vector), c.editor.flags(vector));
    let operands: [Value; 2] =
        c.editor.matches(vector, op).filter(|_| c.editor.has_one_use(vector))?;
    Some(c.build(Expression { flags, detail, ..Expression::new(op, ty, &operands) }))
}

/// Puts the parts of `value` into `lanes`, which has the least significant first. Parts beyond the
/// end are shifted out.
fn split(
    view: View,
    value: Value,
    width: u32,
    lanes: &mut [Option<Value>],
    depth: u32,
) -> Option<()> {
    let (cx, bits) = (view.cx, view.ty(value).int_width()?);
    let count = lanes.len().min(bits.is_multiple_of(width).then_some(bits / width)? as usize);
    let lanes = &mut lanes[..count];
    let place = |lane: &mut Option<Value>, part| lane.replace(part).is_none().then_some(());
    if let Some(constant) = cx.int_value(value) {
        let parts = (0..).map(|rank| constant.extract(rank * width, width));
        let mut filled = lanes.iter_mut().zip(parts).filter(|(_, part)| !ApInt::is_zero(part));
        return filled.try_for_each(|(lane, part)| place(lane, cx.scalar_int(&part)));
    }
    if bits == width {
        return place(lanes.first_mut()?, value);
    }
    (view.has_one_use(value) && depth < MAX_DEPTH).then_some(())?;
    match (view.op(value), view.operands(value)) {
        (Op::ZExt, &[narrow]) => split(view, narrow, width, lanes, depth + 1),
        (Op::Or, &[a, b]) => {
            [a, b].into_iter().try_for_each(|part| split(view, part, width, lanes, depth + 1))
        }
        (Op::Shl, &[low, amount]) => {
            let amount = cx.int_value(amount)?.to_u32().filter(|n| n.is_multiple_of(width))?;
            split(view, low, width, lanes.get_mut((amount / width) as usize..)?, depth + 1)
        }
        _ => None,
    }
}

/// `bitcast (zext a | zext b << n) -> <a, b>`
pub(crate) fn to_insertions(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, ty, packed) = (c.cx, c.ty(inst), c.editor.operand(inst, 0));
    let count = cx.lanes(ty).filter(|count| (2..=MAX_LANES).contains(count))?;
    let width = c.ty(packed).int_width()? / count;
    let mut lanes = vec![None; count as usize];
    split(c.view(), packed, width, &mut lanes, 0)?;
    if cx.layout().big_endian {
        lanes.reverse();
    }
    let parts = lanes.into_iter().zip(0..).filter_map(|(part, lane)| Some((part?, lane)));
    Some(parts.fold(cx.zero(ty), |vector, (part, lane)| {
        let scalar = c.bitcast(part, cx.scalar_type(ty));
        c.insert_lane(vector, scalar, lane)
    }))
}

/// Inserting both halves of an integer into a poison vector becomes one insertion of all of it.
pub(crate) fn insert_both_halves(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let [inner, second, second_lane] = view.matches(inst, Op::InsertElement)?;
    let [rest, first, first_lane] = view.matches(inner, Op::InsertElement)?;
    let (low, high) = if cx.layout().big_endian { (second, first) } else { (first, second) };
    let ([whole], [shifted]) = (view.matches(low, Op::Trunc)?, view.matches(high, Op::Trunc)?);
    let (width, count) = (cx.scalar_width(ty)?, cx.lanes(ty)?);
    let lane = u32::try_from(cx.unsigned_value(first_lane)?).ok()?;
    let is_pair = cx.is_poison(rest)
        && lane < count
        && (lane | count).is_multiple_of(2)
        && cx.unsigned_value(second_lane)? == u64::from(lane) + 1
        && view.ty(whole).int_width()? == 2 * width
        && view.matches(shifted, Op::LShr)? == [whole, cx.small_int(view.ty(whole), width.into())];
    let wide = cx.poison(cx.vector_type(view.ty(whole), is_pair.then_some(count / 2)?));
    let inserted = c.insert_lane(wide, whole, lane / 2);
    Some(c.bitcast(inserted, ty))
}
