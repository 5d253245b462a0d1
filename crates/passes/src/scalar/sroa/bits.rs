//! Casting between types of one size, and taking bytes out of a register or putting them in.

use std::ops::Range;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Builder, Context, Type, Value};

/// Casts a value to another type with the same bytes.
pub(super) fn convert(builder: &mut Builder, mut value: Value, to: Type) -> Value {
    let (cx, from) = (builder.editor.cx, builder.editor.ty(value));
    if from == to {
        return value;
    }
    if cx.scalar_type(from).is_pointer() {
        let lane = cx.scalar_type(from);
        if lane == cx.scalar_type(to) {
            return builder.cast(Op::BitCast, value, to);
        }
        value = builder.cast(Op::PtrToInt, value, cx.int_pointer_type(from));
    }
    if !cx.scalar_type(to).is_pointer() {
        return builder.cast(Op::BitCast, value, to);
    }
    let address = builder.cast(Op::BitCast, value, cx.int_pointer_type(to));
    builder.cast(Op::IntToPtr, address, to)
}

fn byte_count(cx: &Context, ty: Type) -> u64 {
    cx.store_size(ty).expect("a register has a size")
}

pub(super) fn int_like(cx: &Context, ty: Type) -> Type {
    Type::int(8 * byte_count(cx, ty) as u32)
}

/// Moves bytes `bytes` of an integer to or from its low end.
fn shift(builder: &mut Builder, op: Op, flags: Flags, value: Value, bytes: &Range<u64>) -> Value {
    let (cx, ty) = (builder.editor.cx, builder.editor.ty(value));
    match if cx.layout().big_endian { byte_count(cx, ty) - bytes.end } else { bytes.start } {
        0 => value,
        below => builder.binary(op, flags, value, cx.small_int(ty, 8 * below as i64)),
    }
}

fn lanes_of(cx: &Context, vector: Type, bytes: &Range<u64>) -> Range<u32> {
    let bits = cx.size_in_bits(cx.scalar_type(vector)).expect("a lane has a size");
    (8 * bytes.start / bits) as u32..(8 * bytes.end / bits) as u32
}

/// The type in which some bytes of a register are handled when no access gives one.
pub(super) fn part_type(cx: &Context, whole: Type, bytes: &Range<u64>) -> Type {
    if bytes.end - bytes.start == byte_count(cx, whole) {
        return whole;
    }
    if !whole.is_vector() {
        return Type::int(8 * (bytes.end - bytes.start) as u32);
    }
    match lanes_of(cx, whole, bytes).len() {
        1 => cx.scalar_type(whole),
        count => cx.vector_type(cx.scalar_type(whole), count as u32),
    }
}

fn shuffle(
    builder: &mut Builder,
    first: Value,
    second: Option<Value>,
    mask: impl Iterator<Item = Option<u32>>,
) -> Value {
    let (cx, ty) = (builder.editor.cx, builder.editor.ty(first));
    let lane = |source: Option<u32>| {
        source.map_or(cx.poison(Type::I32), |source| cx.small_int(Type::I32, source.into()))
    };
    let mask: Vec<Value> = mask.map(lane).collect();
    let [mask_type, result] =
        [Type::I32, cx.scalar_type(ty)].map(|lane| cx.vector_type(lane, mask.len() as u32));
    let operands = [first, second.unwrap_or(cx.poison(ty)), cx.aggregate(mask_type, &mask)];
    builder.op(Op::ShuffleVector, result, Flags::NONE, &operands)
}

/// Some bytes of a value, as their [`part_type`].
pub(super) fn extract(builder: &mut Builder, whole: Value, bytes: Range<u64>) -> Value {
    let (cx, ty) = (builder.editor.cx, builder.editor.ty(whole));
    let part = part_type(cx, ty, &bytes);
    if part == ty {
        return whole;
    }
    if !ty.is_vector() {
        let int = convert(builder, whole, int_like(cx, ty));
        let shifted = shift(builder, Op::LShr, Flags::NONE, int, &bytes);
        return builder.cast(Op::Trunc, shifted, part);
    }
    let lanes = lanes_of(cx, ty, &bytes);
    if part.is_vector() {
        return shuffle(builder, whole, None, lanes.map(Some));
    }
    builder.op(
        Op::ExtractElement,
        part,
        Flags::NONE,
        &[whole, cx.small_int(Type::I32, lanes.start.into())],
    )
}

/// `vector` with the lanes that hold some of its bytes replaced.
pub(super) fn insert_lanes(
    builder: &mut Builder,
    vector: Value,
    bytes: Range<u64>,
    part: Value,
) -> Value {
    let (cx, ty) = (builder.editor.cx, builder.editor.ty(vector));
    let (lanes, count) = (lanes_of(cx, ty, &bytes), cx.lanes(ty).expect("a fixed vector"));
    let part = convert(builder, part, part_type(cx, ty, &bytes));
    if lanes.len() == 1 {
        let index = cx.small_int(Type::I32, lanes.start.into());
        return builder.op(Op::InsertElement, ty, Flags::NONE, &[vector, part, index]);
    }
    let source = |lane: u32| lanes.contains(&lane).then(|| lane - lanes.start);
    let widened = shuffle(builder, part, None, (0..count).map(source));
    let blend =
        (0..count).map(|lane| Some(if lanes.contains(&lane) { lane } else { count + lane }));
    shuffle(builder, widened, Some(vector), blend)
}

/// An integer with `part` at some of its bytes, and zeros in the rest.
pub(super) fn widen(builder: &mut Builder, part: Value, bytes: Range<u64>, to: Type) -> Value {
    let int = convert(builder, part, int_like(builder.editor.cx, builder.editor.ty(part)));
    let wide = builder.cast(Op::ZExt, int, to);
    shift(builder, Op::Shl, Flags::NUW, wide, &bytes)
}

/// The value whose bytes are all `byte`.
pub(super) fn repeat_byte(builder: &mut Builder, byte: Value, ty: Type) -> Value {
    let cx = builder.editor.cx;
    if cx.is_zero(byte) {
        return cx.zero(ty);
    }
    if cx.is_undef(byte) {
        return cx.undef(ty);
    }
    let (int, count) = (int_like(cx, ty), byte_count(cx, ty));
    let mut repeated = builder.cast(Op::ZExt, byte, int);
    if count > 1 {
        let ones = ApInt::from_le_bytes(8 * count as u32, &vec![1; count as usize]);
        repeated = builder.binary(Op::Mul, Flags::NONE, repeated, cx.scalar_int(&ones));
    }
    if ty.is_int() { builder.cast(Op::Trunc, repeated, ty) } else { convert(builder, repeated, ty) }
}
