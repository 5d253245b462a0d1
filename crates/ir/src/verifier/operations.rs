//! The types of the operations that only compute, as instructions or as constant expressions.

use super::Check;
use crate::{Context, Detail, Type, TypeData, Value};
use theriac_base::{Op, OpClass};

/// Returns whether both are scalars, or vectors of as many lanes.
fn same_shape(cx: &Context, first: Type, second: Type) -> bool {
    !first.is_vector() && !second.is_vector()
        || first.is_scalable_vector() == second.is_scalable_vector()
            && cx.min_lanes(first) == cx.min_lanes(second)
}

/// Returns whether an instruction can have it as an operand or a result.
pub(super) fn is_data(ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) && !ty.is_function()
}

#[doc(alias = "castIsValid")]
pub fn cast_is_valid(cx: &Context, op: Op, from: Type, to: Type) -> bool {
    let (source, target) = (cx.scalar_type(from), cx.scalar_type(to));
    let widths = source.int_width().zip(target.int_width());
    let float_widths = || Some((source.float_kind()?.bits(), target.float_kind()?.bits()));
    let lanes_fit = match op {
        Op::Trunc => widths.is_some_and(|(from, to)| from > to),
        Op::ZExt | Op::SExt => widths.is_some_and(|(from, to)| from < to),
        Op::FPTrunc => float_widths().is_some_and(|(from, to)| from > to),
        Op::FPExt => float_widths().is_some_and(|(from, to)| from < to),
        Op::UIToFP | Op::SIToFP => source.is_int() && target.is_float(),
        Op::FPToUI | Op::FPToSI => source.is_float() && target.is_int(),
        Op::PtrToInt => source.is_pointer() && target.is_int(),
        Op::PtrToAddr => source.is_pointer() && target == cx.index_type(source),
        Op::IntToPtr => source.is_int() && target.is_pointer(),
        Op::AddrSpaceCast => source.is_pointer() && target.is_pointer() && source != target,
        Op::BitCast => return bitcast_is_valid(cx, from, to),
        _ => false,
    };
    lanes_fit && same_shape(cx, from, to)
}

fn bitcast_is_valid(cx: &Context, from: Type, to: Type) -> bool {
    let (source, target) = (cx.scalar_type(from), cx.scalar_type(to));
    let same_scale = from.is_scalable_vector() == to.is_scalable_vector();
    if source.is_pointer() || target.is_pointer() {
        let lanes = |ty| cx.min_lanes(ty).unwrap_or(1);
        return source == target && same_scale && lanes(from) == lanes(to);
    }
    let bits = |ty: Type, lane: Type| {
        let has_bits = lane.is_int() || lane.is_float() || lane == Type::X86_AMX;
        if has_bits { cx.min_size_in_bits(ty) } else { None }
    };
    is_data(from)
        && !from.is_aggregate()
        && same_scale
        && bits(from, source) == bits(to, target)
        && !to.is_aggregate()
}

/// Returns the type of a `getelementptr` whose operands are the base and then the indices.
pub fn gep_result_type(
    cx: &Context,
    source: Type,
    operands: &[Value],
    type_of: impl Fn(Value) -> Type,
) -> Result<Type, String> {
    const NO_POINTER: &str = "the first operand of this getelementptr is not a pointer";
    let (&base, indices) = operands.split_first().ok_or(NO_POINTER)?;
    let mut result = type_of(base);
    require!(cx.scalar_type(result).is_pointer(), "{NO_POINTER}");
    require!(cx.is_sized(source), "the type that this getelementptr steps over has no size");
    require!(
        !(source.is_struct() && cx.is_scalable(source)),
        "a struct that holds a scalable vector has no offsets for getelementptr"
    );
    let mut indexed = source;
    for (position, &index) in indices.iter().enumerate() {
        let ty = type_of(index);
        require!(cx.scalar_type(ty).is_int(), "an index of this getelementptr is not an integer");
        if ty.is_vector() {
            require!(
                !result.is_vector() || same_shape(cx, result, ty),
                "the vectors in this getelementptr differ in their number of lanes"
            );
            result = cx.with_scalar(ty, cx.scalar_type(result));
        }
        if position > 0 {
            let field = match indexed.is_struct() {
                true if cx.scalar_type(ty) != Type::I32 || ty.is_scalable_vector() => None,
                true => cx.splat_value(index).and_then(|lane| cx.unsigned_value(lane)),
                false => Some(0),
            };
            let element = field.and_then(|field| cx.element_type(indexed, field));
            indexed =
                element.ok_or("an index of this getelementptr names no member of its type")?;
        }
    }
    Ok(result)
}

fn member_type(cx: &Context, aggregate: Type, indices: &[Value]) -> Option<Type> {
    indices.first()?;
    indices.iter().try_fold(aggregate, |ty, &index| {
        let index = cx.unsigned_value(index)?;
        (ty.is_aggregate() && index < cx.element_count(ty)?).then(|| cx.element_type(ty, index))?
    })
}

pub fn shuffle_is_valid(cx: &Context, input: Type, mask: Value) -> bool {
    if !mask.is_constant() || !input.is_vector() {
        return false;
    }
    let ty = cx.constant_type(mask);
    let Some(&TypeData::Vector { element: Type::I32, scalable, .. }) = cx.type_data(ty) else {
        return false;
    };
    let limit = 2 * u64::from(cx.min_lanes(input).unwrap_or(0));
    let is_lane = |&lane: &Value| {
        cx.is_undef_or_poison(lane) || cx.unsigned_value(lane).is_some_and(|lane| lane < limit)
    };
    let is_listed = || {
        !scalable && cx.as_expr(mask).is_none() && cx.constant_operands(mask).iter().all(is_lane)
    };
    scalable == input.is_scalable_vector()
        && (cx.is_undef_or_poison(mask) || cx.is_zero(mask) || is_listed())
}

/// Checks a binary operation, a cast, or any operation of [`OpClass::Value`].
#[inline]
pub fn check(
    cx: &Context,
    op: Op,
    ty: Type,
    detail: Detail,
    operands: &[Value],
    type_of: impl Fn(Value) -> Type,
) -> Check {
    let name = op.name();
    let expected = match (op, detail, operands) {
        (Op::GetElementPtr, Detail::Gep(source), _) => {
            gep_result_type(cx, source, operands, type_of)?
        }
        (_, Detail::None, &[left, right]) if op.class() == OpClass::Binary => {
            let (input, lane) = (type_of(left), cx.scalar_type(ty));
            require!(input == type_of(right), "the operands of this {name} differ in type");
            let takes_floats = matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem);
            require!(
                if takes_floats { lane.is_float() } else { lane.is_int() },
                "{name} cannot take a value of this type"
            );
            input
        }
        (_, Detail::None, &[value]) if op.is_cast() => {
            require!(
                cast_is_valid(cx, op, type_of(value), ty),
                "{name} cannot convert between these types"
            );
            ty
        }
        (Op::ICmp, Detail::IntCompare(_), &[left, right])
        | (Op::FCmp, Detail::FloatCompare(_), &[left, right]) => {
            let input = type_of(left);
            let lane = cx.scalar_type(input);
            require!(input == type_of(right), "the operands of this {name} differ in type");
            if op == Op::ICmp {
                require!(
                    lane.is_int() || lane.is_pointer(),
                    "icmp can only compare integers and pointers"
                );
            } else {
                require!(lane.is_float(), "fcmp can only compare floats");
            }
            if input.is_vector() { cx.with_scalar(input, Type::I1) } else { Type::I1 }
        }
        (Op::FNeg, Detail::None, &[value]) => {
            require!(cx.scalar_type(ty).is_float(), "{name} cannot take a value of this type");
            type_of(value)
        }
        (Op::Freeze, Detail::None, &[value]) => {
            require!(is_data(ty), "{name} cannot take a value of this type");
            type_of(value)
        }
        (Op::Select, Detail::None, &[condition, if_true, if_false]) => {
            check_select(cx, [condition, if_true, if_false].map(type_of))?
        }
        (_, Detail::None, _) => member_result_type(cx, op, operands, type_of)
            .ok_or_else(|| format!("{name} cannot have these operands"))?,
        _ => return Err(format!("{name} cannot have these operands")),
    };
    require!(
        ty == expected,
        "the result of this {name} does not have the type that its operands give"
    );
    Ok(())
}

fn check_select(cx: &Context, [condition, ty, other]: [Type; 3]) -> Result<Type, String> {
    require!(ty == other, "the arms of this select differ in type");
    require!(
        ty != Type::TOKEN && is_data(ty),
        "a select cannot choose between values of this type"
    );
    require!(
        cx.scalar_type(condition) == Type::I1,
        "a select can only test an i1 or a vector of i1"
    );
    require!(
        !condition.is_vector() || same_shape(cx, condition, ty),
        "the condition and the arms of this select differ in their number of lanes"
    );
    Ok(ty)
}

/// Returns the result type of an operation on the lanes of a vector or the members of an aggregate.
fn member_result_type(
    cx: &Context,
    op: Op,
    operands: &[Value],
    type_of: impl Fn(Value) -> Type,
) -> Option<Type> {
    let (&whole, rest) = operands.split_first()?;
    let ty = type_of(whole);
    let lane = cx.scalar_type(ty);
    let is_lane_index = |index| ty.is_vector() && type_of(index).is_int();
    match (op, rest) {
        (Op::ExtractElement, &[index]) => is_lane_index(index).then_some(lane),
        (Op::InsertElement, &[value, index]) => {
            (is_lane_index(index) && type_of(value) == lane).then_some(ty)
        }
        (Op::ShuffleVector, &[right, mask]) => (type_of(right) == ty
            && shuffle_is_valid(cx, ty, mask))
        .then(|| cx.with_scalar(type_of(mask), lane)),
        (Op::ExtractValue, indices) => member_type(cx, ty, indices),
        (Op::InsertValue, [value, indices @ ..]) => {
            (member_type(cx, ty, indices)? == type_of(*value)).then_some(ty)
        }
        _ => None,
    }
}
