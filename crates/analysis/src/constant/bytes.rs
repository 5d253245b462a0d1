//! Reads a constant as memory, so that a load of any type at any offset can fold.

use super::address::int_to_pointer;
use super::structural::bitcast;
use crate::memory::strip_constant_pointer;
use theriac_base::{ApInt, Flags, FloatKind, Op};
use theriac_ir::{Constant, Context, Detail, Type, Value, View};

const MAX_BYTES: u64 = 256;
const MAX_DEPTH: u32 = 32;

/// Folds a load of `ty` from a constant pointer into a constant global.
#[doc(alias = "ConstantFoldLoadFromConstPtr")]
pub fn load_from_constant(cx: &Context, pointer: Value, ty: Type) -> Option<Value> {
    let (base, offset) = strip_constant_pointer(cx, pointer);
    reinterpret_constant(cx, cx.constant_initializer(cx.global(base.as_global()?))?, offset, ty)
}

/// Folds a load of `ty` at `offset` bytes into memory that holds only `constant`.
#[doc(alias = "ConstantFoldLoadFromConst")]
pub fn reinterpret_constant(cx: &Context, constant: Value, offset: i64, ty: Type) -> Option<Value> {
    let source = cx.constant_type(constant);
    if offset == 0 && source == ty {
        return Some(constant);
    }
    if ty.is_target_extension() || source.is_target_extension() || ty == Type::X86_AMX {
        return None;
    }
    let (total, size) = (cx.alloc_size(source)?, cx.store_size(ty)?);
    let Some(offset) = u64::try_from(offset).ok().filter(|&offset| offset < total) else {
        return (size > 0).then(|| cx.poison(ty));
    };
    if offset.checked_add(size)? > total {
        return None;
    }
    read(cx, constant, offset, ty, 0)
}

/// Returns the `i8` that each byte of a stored `value` is, if there is one.
#[doc(alias = "isBytewiseValue")]
pub fn repeated_byte(view: View, value: Value) -> Option<Value> {
    let (cx, ty) = (view.cx, view.ty(value));
    if ty == Type::I8 {
        return Some(value);
    }
    let size = cx.store_size(ty).filter(|_| value.is_constant())?;
    // A store of a type such as `i1` leaves its other bits unspecified.
    let is_plain = cx.size_in_bits(ty) == size.checked_mul(8)
        && !ty.is_target_extension()
        && !cx.is_non_integral_pointer(ty);
    if !is_plain || cx.is_zero(value) {
        return is_plain.then(|| cx.zero(Type::I8));
    }
    if let Some((_, number)) = value.as_inline_int() {
        let is_repeated =
            number.to_le_bytes().iter().take(size as usize).all(|&byte| byte == number as u8);
        return is_repeated.then(|| cx.small_int(Type::I8, (number as i8).into()));
    }
    let byte = |offset| reinterpret_constant(cx, value, offset, Type::I8);
    let first = (size <= MAX_BYTES).then(|| byte(0))??;
    (cx.int_value(first).is_some() && (1..size as i64).all(|offset| byte(offset) == Some(first)))
        .then_some(first)
}

fn read(cx: &Context, mut constant: Value, mut offset: u64, ty: Type, depth: u32) -> Option<Value> {
    let size = cx.store_size(ty)?;
    for _ in 0..MAX_DEPTH {
        if offset == 0 && cx.constant_type(constant) == ty {
            return Some(constant);
        }
        match cx.constant(constant) {
            Some(Constant::Poison) if is_dense(cx, cx.constant_type(constant)) => {
                return Some(cx.poison(ty));
            }
            Some(Constant::Undef | Constant::Poison) => return Some(cx.undef(ty)),
            Some(Constant::Zero) => return Some(cx.zero(ty)),
            _ => {}
        }
        match part_at(cx, constant, offset) {
            Some((part, start))
                if offset - start + size <= cx.store_size(cx.constant_type(part))? =>
            {
                (constant, offset) = (part, offset - start);
            }
            _ => break,
        }
    }
    if let Some(cast) = (offset == 0).then(|| cast_whole(cx, constant, ty)).flatten() {
        return Some(cast);
    }
    if size > MAX_BYTES || depth > MAX_DEPTH {
        return None;
    }
    if ty.is_aggregate() || ty.is_vector() {
        let element = |index| {
            let start = offset + element_offset(cx, ty, index)?;
            read(cx, constant, start, cx.element_type(ty, index)?, depth + 1)
        };
        let count = cx.element_count(ty).filter(|&count| count <= MAX_BYTES)?;
        return Some(cx.aggregate(ty, &(0..count).map(element).collect::<Option<Vec<_>>>()?));
    }
    let mut bytes: Vec<u8> =
        (offset..offset + size).map(|at| byte_at(cx, constant, at)).collect::<Option<_>>()?;
    if cx.layout().big_endian {
        bytes.reverse();
    }
    let bits = ApInt::from_le_bytes(cx.size_in_bits(ty)? as u32, &bytes);
    match ty.float_kind() {
        Some(FloatKind::PpcFp128) => None,
        Some(_) => Some(cx.float(ty, bits)),
        None if ty.is_int() => Some(cx.scalar_int(&bits)),
        None if cx.is_non_integral_pointer(ty) && !bits.is_zero() => None,
        None => int_to_pointer(cx, cx.scalar_int(&bits), ty),
    }
}

/// Returns whether a store of `ty` is known to write every byte that it spans.
fn is_dense(cx: &Context, ty: Type) -> bool {
    let element = if ty.is_array() { cx.element_type(ty, 0).unwrap_or(ty) } else { ty };
    !element.is_aggregate()
        && cx.size_in_bits(element) == cx.alloc_size(element).map(|size| size * 8)
}

fn cast_whole(cx: &Context, constant: Value, ty: Type) -> Option<Value> {
    let source = cx.constant_type(constant);
    if cx.size_in_bits(source) != cx.size_in_bits(ty) || source.is_aggregate() || ty.is_aggregate()
    {
        return None;
    }
    if cx.is_non_integral_pointer(source) || cx.is_non_integral_pointer(ty) {
        return None;
    }
    match (source.is_pointer(), ty.is_pointer()) {
        (true, false) if ty.is_int() => {
            Some(cx.expr(Op::PtrToInt, ty, Flags::NONE, Detail::None, &[constant]))
        }
        (false, true) if source.is_int() => int_to_pointer(cx, constant, ty),
        _ if cx.scalar_type(ty).is_pointer() => None,
        _ => bitcast(cx, constant, ty),
    }
}

fn element_offset(cx: &Context, ty: Type, index: u64) -> Option<u64> {
    match cx.struct_layout(ty) {
        Some(offsets) => offsets.get(index as usize).copied(),
        None => Some(stride(cx, ty)? * index),
    }
}

/// Returns the distance between elements, or `None` for a vector whose lanes are not whole bytes.
fn stride(cx: &Context, ty: Type) -> Option<u64> {
    let element = cx.element_type(ty, 0)?;
    match ty.is_vector() {
        true => cx.size_in_bits(element).filter(|bits| bits % 8 == 0).map(|bits| bits / 8),
        false => cx.alloc_size(element),
    }
}

/// Returns the last field, element or lane that starts at or before `offset`, and where it starts.
fn part_at(cx: &Context, constant: Value, offset: u64) -> Option<(Value, u64)> {
    let ty = cx.constant_type(constant);
    let index = match cx.struct_layout(ty) {
        Some(offsets) => offsets.partition_point(|&start| start <= offset).checked_sub(1)? as u64,
        None => offset.checked_div(stride(cx, ty)?)?,
    };
    Some((cx.element(constant, index)?, element_offset(cx, ty, index)?))
}

/// Returns one byte of a constant. Padding, undef and poison read as zero.
fn byte_at(cx: &Context, mut constant: Value, mut offset: u64) -> Option<u8> {
    for _ in 0..MAX_DEPTH {
        let ty = cx.constant_type(constant);
        match cx.constant(constant) {
            _ if offset >= cx.store_size(ty)? => return Some(0),
            Some(Constant::Zero | Constant::Undef | Constant::Poison) => return Some(0),
            Some(Constant::Bytes(bytes)) => return Some(bytes[offset as usize]),
            _ if ty.is_aggregate() || ty.is_vector() => {
                let (part, start) = part_at(cx, constant, offset)?;
                (constant, offset) = (part, offset - start);
            }
            _ => {
                let bits = cx.int_value(constant).or_else(|| cx.float_bits(constant).cloned())?;
                if bits.width() % 8 != 0 || ty.float_kind() == Some(FloatKind::PpcFp128) {
                    return None;
                }
                let low = offset as u32 * 8;
                let low = if cx.layout().big_endian { bits.width() - 8 - low } else { low };
                return Some(bits.extract(low, 8).low_u64() as u8);
            }
        }
    }
    None
}

/// Returns the bytes from a constant pointer to the end of the constant global that it points into.
#[doc(alias = "getConstantStringInfo")]
pub fn constant_string(cx: &Context, pointer: Value) -> Option<Vec<u8>> {
    const MAX_LENGTH: u64 = 1 << 12;
    let (base, offset) = strip_constant_pointer(cx, pointer);
    let initializer = cx.constant_initializer(cx.global(base.as_global()?))?;
    let (offset, size) =
        (u64::try_from(offset).ok()?, cx.store_size(cx.constant_type(initializer))?);
    if size.checked_sub(offset)? > MAX_LENGTH {
        return None;
    }
    (offset..size).map(|at| byte_at(cx, initializer, at)).collect()
}
