//! The folding that LLVM does as it builds a constant expression. It never looks at the data
//! layout, and it ignores flags.

use crate::{Constant, ConstantExpr, Context, Detail, Type, Value};
use theriac_base::{Flags, Op};

/// Returns the lanes of a fixed vector that is not an expression.
fn lanes(cx: &Context, vector: Value) -> Option<Vec<Value>> {
    (0..cx.lanes(cx.constant_type(vector))?).map(|lane| cx.element(vector, lane.into())).collect()
}

fn plain(cx: &Context, op: Op, ty: Type, operands: &[Value]) -> Value {
    cx.expr(op, ty, Flags::NONE, Detail::None, operands)
}

pub fn cast(cx: &Context, op: Op, value: Value, to: Type) -> Value {
    let from = cx.constant_type(value);
    if from == to {
        value
    } else if cx.is_poison(value) {
        cx.poison(to)
    } else if cx.is_undef(value) {
        cx.undef(to)
    } else if cx.is_zero(value) && op != Op::AddrSpaceCast && to != Type::X86_AMX {
        cx.zero(to)
    } else if let Some((op, inner)) = cast_pair(cx, op, value, to) {
        cast(cx, op, inner, to)
    } else if from.is_vector() && to.is_vector() && cx.min_lanes(from) == cx.min_lanes(to) {
        let lane = |lane| cast(cx, op, lane, cx.scalar_type(to));
        match (cx.splat_value(value), lanes(cx, value)) {
            (Some(only), _) => cx.splat(to, lane(only)),
            (_, Some(all)) => cx.aggregate(to, &all.into_iter().map(lane).collect::<Vec<_>>()),
            _ => plain(cx, op, to, &[value]),
        }
    } else {
        number_cast(cx, op, value, to).unwrap_or_else(|| plain(cx, op, to, &[value]))
    }
}

/// Folds `op (cast x)` into a single cast of `x`.
fn cast_pair(cx: &Context, op: Op, value: Value, to: Type) -> Option<(Op, Value)> {
    let first = cx.as_expr(value).filter(|first| first.op.is_cast())?;
    let inner = first.operands[0];
    let merged = match (first.op, op) {
        (Op::PtrToInt | Op::Trunc, Op::Trunc) | (Op::BitCast, Op::BitCast) => first.op,
        (Op::AddrSpaceCast, Op::AddrSpaceCast) => op,
        _ => return None,
    };
    let from = cx.constant_type(inner);
    (from == to || crate::cast_is_valid(cx, merged, from, to)).then_some((merged, inner))
}

fn number_cast(cx: &Context, op: Op, value: Value, to: Type) -> Option<Value> {
    let (from, lane) = (cx.constant_type(value), cx.splat_value(value)?);
    let bits = cx.int_value(lane).or_else(|| cx.float_bits(lane).cloned())?;
    let target = cx.scalar_type(to);
    let width = target.int_width().or_else(|| Some(target.float_kind()?.bits()))?;
    let from_bits = |bits| if target.is_int() { cx.int(to, &bits) } else { cx.float(to, bits) };
    // The order of the halves of a ppc_fp128 depends on the layout.
    let is_pair = |ty: Type| ty.float_kind() == Some(theriac_base::FloatKind::PpcFp128);
    match op {
        Op::Trunc => Some(from_bits(bits.trunc(width))),
        Op::BitCast if bits.is_all_ones() => Some(from_bits(theriac_base::ApInt::all_ones(width))),
        Op::BitCast if from.is_vector() || is_pair(from) || is_pair(to) => None,
        Op::BitCast if to.is_vector() => {
            Some(cast(cx, op, cx.splat(cx.vector_type(from, 1), value), to))
        }
        Op::BitCast => Some(from_bits(bits)),
        _ => None,
    }
}

/// Folds an operation that is neither a cast nor a `getelementptr`.
pub fn operation(cx: &Context, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Value {
    let folded = match *operands {
        [vector, index] if op == Op::ExtractElement => extract(cx, ty, vector, index),
        [vector, lane, index] if op == Op::InsertElement => insert(cx, ty, vector, lane, index),
        [left, right, mask] => shuffle(cx, ty, left, right, mask),
        [left, right] => binary(cx, op, ty, left, right),
        _ => None,
    };
    folded.unwrap_or_else(|| cx.expr(op, ty, flags, Detail::None, operands))
}

fn binary(cx: &Context, op: Op, ty: Type, left: Value, right: Value) -> Option<Value> {
    if cx.is_zero(right) {
        return Some(left);
    }
    if cx.is_zero(left) && op.is_commutative() {
        return Some(right);
    }
    if cx.is_poison(left) || cx.is_poison(right) {
        return Some(cx.poison(ty));
    }
    if (cx.is_undef(left) || cx.is_undef(right)) && cx.lanes(ty).is_none() {
        return Some(if op == Op::Xor && left == right { cx.zero(ty) } else { cx.undef(ty) });
    }
    let lane = |left, right| operation(cx, op, cx.scalar_type(ty), Flags::NONE, &[left, right]);
    match (cx.int_value(left), cx.int_value(right)) {
        (Some(left), Some(right)) => Some(cx.scalar_int(&match op {
            Op::Add => left + right,
            Op::Sub => left - right,
            _ => left ^ right,
        })),
        (Some(_), None) if op.is_commutative() => binary(cx, op, ty, right, left),
        _ if ty.is_scalable_vector() => {
            Some(cx.splat(ty, lane(cx.splat_value(left)?, cx.splat_value(right)?)))
        }
        _ => {
            let pairs = lanes(cx, left)?.into_iter().zip(lanes(cx, right)?);
            Some(
                cx.aggregate(ty, &pairs.map(|(left, right)| lane(left, right)).collect::<Vec<_>>()),
            )
        }
    }
}

fn extract(cx: &Context, ty: Type, vector: Value, index: Value) -> Option<Value> {
    if cx.is_poison(vector) || cx.is_undef_or_poison(index) {
        return Some(cx.poison(ty));
    }
    if cx.is_undef(vector) {
        return Some(cx.undef(ty));
    }
    let index = cx.int_value(index)?.limited(u32::MAX);
    match cx.lanes(cx.constant_type(vector)) {
        Some(count) if index >= count => Some(cx.poison(ty)),
        _ => cx.element(vector, index.into()),
    }
}

fn insert(cx: &Context, ty: Type, vector: Value, lane: Value, index: Value) -> Option<Value> {
    if cx.is_undef_or_poison(index) {
        return Some(cx.poison(ty));
    }
    if cx.is_zero(vector) && cx.is_zero(lane) {
        return Some(vector);
    }
    let (index, mut all) = (cx.int_value(index)?.limited(u32::MAX), lanes(cx, vector)?);
    let Some(slot) = all.get_mut(index as usize) else { return Some(cx.poison(ty)) };
    *slot = lane;
    Some(cx.aggregate(ty, &all))
}

fn shuffle(cx: &Context, ty: Type, left: Value, right: Value, mask: Value) -> Option<Value> {
    if cx.is_undef_or_poison(mask) {
        return Some(cx.poison(ty));
    }
    if ty.is_scalable_vector() {
        // The mask is all zeros.
        if let Some(zero) = cx.element(left, 0).filter(|&lane| cx.is_zero(lane)) {
            return Some(cx.splat(ty, zero));
        }
        // This is the long spelling of a splat.
        let insertion = cx.as_expr(left).filter(|expr| expr.op == Op::InsertElement)?;
        let &[vector, lane, index] = &insertion.operands[..] else { return None };
        let is_number = cx.int_value(lane).is_some() || cx.float_bits(lane).is_some();
        let is_splat =
            cx.is_undef_or_poison(vector) && cx.is_zero(index) && cx.is_undef_or_poison(right);
        return (is_splat && is_number).then(|| cx.splat(ty, lane));
    }
    let sources = [lanes(cx, left)?, lanes(cx, right)?].concat();
    let pick = |lane: Option<u32>| {
        lane.map_or_else(|| cx.undef(cx.scalar_type(ty)), |lane| sources[lane as usize])
    };
    Some(cx.aggregate(ty, &cx.shuffle_mask(mask).into_iter().map(pick).collect::<Vec<_>>()))
}

pub fn gep(cx: &Context, ty: Type, source: Type, mut expr: ConstantExpr) -> Value {
    let (&mut base, indices) = expr.operands.split_first_mut().expect("a base");
    if cx.is_undef_or_poison(base) {
        return if cx.is_poison(base) { cx.poison(ty) } else { cx.undef(ty) };
    }
    let stays = indices.iter().all(|&index| cx.is_zero(index) || cx.is_undef_or_poison(index));
    if indices.is_empty() || stays && expr.in_range.is_none() {
        return if cx.constant_type(base) == ty { base } else { cx.splat(ty, base) };
    }
    // In a vector of addresses, the index of a field is a scalar and every other is a vector.
    let mut indexed = None;
    for index in indices.iter_mut().filter(|_| ty.is_vector()) {
        let index_type = cx.constant_type(*index);
        if indexed.is_some_and(Type::is_struct) {
            *index = cx.splat_value(*index).unwrap_or(*index);
        } else if !index_type.is_vector() {
            *index = cx.splat(cx.with_scalar(ty, index_type), *index);
        }
        let field = cx.unsigned_value(*index).unwrap_or(0);
        indexed = indexed.map_or(Some(source), |outer| cx.element_type(outer, field));
    }
    cx.intern_constant(ty, Constant::Expr(Box::new(expr)))
}
