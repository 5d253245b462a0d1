//! Reading a load's value out of an earlier access of another type or size.

use theriac_analysis::reinterpret_constant;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Builder, Context, Type, Value, View};

/// Where the bytes that a load reads came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The bytes start `offset` bytes into this stored value.
    Stored { value: Value, offset: u64 },
    /// The bytes start `offset` bytes into what this load read.
    Loaded { load: Value, offset: u64 },
    /// A `memset` set each of the bytes to this value.
    Repeated { byte: Value },
}

/// Whether every bit of its bytes is part of the value, and an integer can stand for them.
fn is_plain_bytes(cx: &Context, ty: Type) -> bool {
    let scalar = cx.scalar_type(ty);
    let has_bits =
        scalar.is_int() || scalar.is_float() || ty.is_pointer() && !cx.is_non_integral_pointer(ty);
    has_bits
        && cx.size_in_bits(ty).is_some()
        && cx.size_in_bits(scalar).is_some_and(|bits| bits.is_multiple_of(8))
}

/// The lane of a vector that holds all of `bytes` bytes at `offset`, and their offset in it.
fn lane_holding(cx: &Context, vector: Type, offset: u64, bytes: u64) -> Option<(u64, u64)> {
    let lane_bytes = cx.store_size(cx.scalar_type(vector)).filter(|_| vector.is_vector())?;
    (offset % lane_bytes + bytes <= lane_bytes)
        .then_some((offset / lane_bytes, offset % lane_bytes))
}

impl Source {
    pub fn whole(value: Value) -> Source {
        Source::Stored { value, offset: 0 }
    }

    /// A source for a load of `ty` that lies `offset` bytes into a stored value.
    pub fn from_store(view: View, value: Value, offset: u64, ty: Type) -> Option<Source> {
        let (cx, stored) = (view.cx, view.ty(value));
        if stored == ty && offset == 0 {
            return Some(Source::whole(value));
        }
        let bytes = cx
            .store_size(ty)
            .filter(|&bytes| Some(offset.saturating_add(bytes)) <= cx.store_size(stored))?;
        if value.is_constant()
            && let Some(constant) = reinterpret_constant(cx, value, offset as i64, ty)
        {
            return Some(Source::whole(constant));
        }
        // One poison lane would spread to all the bytes of an integer that stood for the vector.
        let keeps_lanes_apart = !stored.is_vector()
            || lane_holding(cx, stored, offset, bytes).is_some()
            || cx.store_size(stored) == Some(bytes);
        let is_possible = is_plain_bytes(cx, stored)
            && is_plain_bytes(cx, ty)
            && !(stored.is_pointer() && ty.is_pointer());
        (is_possible && keeps_lanes_apart).then_some(Source::Stored { value, offset })
    }

    /// As [`Source::from_store`], for an earlier load. One poison byte made all of its result
    /// poison, so a part of it will do only if the load is `!noundef`.
    pub fn from_load(view: View, load: Value, offset: u64, ty: Type) -> Option<Source> {
        let (cx, loaded) = (view.cx, view.ty(load));
        if loaded != ty || offset != 0 {
            // Most accesses to one object are to other fields, so this comes first.
            cx.store_size(loaded).filter(|&size| offset < size)?;
            let bytes = cx.store_size(ty)?;
            let lane_bytes = cx.store_size(cx.scalar_type(loaded))?;
            let reads_whole_lanes = offset.is_multiple_of(lane_bytes)
                && cx.store_size(cx.scalar_type(ty))?.is_multiple_of(lane_bytes);
            let is_defined = view.attachment(load, theriac_ir::MetadataKind::NOUNDEF).is_some();
            let puns_pointer =
                cx.scalar_type(loaded).is_pointer() || cx.scalar_type(ty).is_pointer();
            Source::from_store(view, load, offset, ty)
                .filter(|_| bytes > 0 && !puns_pointer && (reads_whole_lanes || is_defined))?;
        }
        Some(Source::Loaded { load, offset })
    }

    pub fn from_memset(view: View, byte: Value, ty: Type) -> Option<Source> {
        if view.cx.is_zero(byte) && !ty.is_target_extension() {
            return Some(Source::whole(view.cx.zero(ty)));
        }
        is_plain_bytes(view.cx, ty).then_some(Source::Repeated { byte })
    }

    /// Computes the value of `load` from this source.
    pub fn build(self, builder: &mut Builder, load: Value) -> Value {
        let (cx, ty) = (builder.editor.cx, builder.editor.ty(load));
        match self {
            Source::Stored { value, offset } => extract(builder, value, offset, ty),
            Source::Loaded { load: earlier, offset } => {
                if builder.editor.ty(earlier) == ty {
                    builder.editor.merge_into(earlier, load, false);
                } else if builder
                    .editor
                    .attachment(earlier, theriac_ir::MetadataKind::NOUNDEF)
                    .is_none()
                {
                    builder.editor.drop_poison_generating(earlier);
                }
                extract(builder, earlier, offset, ty)
            }
            Source::Repeated { byte } => {
                let integer = integer_like(cx, ty);
                let width = integer.int_width().expect("an integer");
                let ones = ApInt::all_ones(width).udiv(&ApInt::from_u64(width, 0xff));
                let bits = match cx.int_value(byte) {
                    Some(byte) => cx.int(integer, &(byte.zext(width) * ones)),
                    None if width == 8 => byte,
                    None => {
                        let wide = builder.cast(Op::ZExt, byte, integer);
                        builder.binary(Op::Mul, Flags::NUW, wide, cx.int(integer, &ones))
                    }
                };
                let folded = bits.is_constant().then(|| reinterpret_constant(cx, bits, 0, ty));
                folded.flatten().unwrap_or_else(|| reinterpret(builder, bits, ty))
            }
        }
    }
}

fn integer_like(cx: &Context, ty: Type) -> Type {
    Type::int(cx.size_in_bits(ty).expect("plain bytes have a size") as u32)
}

/// Casts a value to another type of the same size, keeping its bits.
fn reinterpret(builder: &mut Builder, mut value: Value, ty: Type) -> Value {
    let (cx, from) = (builder.editor.cx, builder.editor.ty(value));
    if from.is_pointer() {
        value = builder.cast(Op::PtrToInt, value, integer_like(cx, from));
    }
    if !ty.is_pointer() {
        return builder.cast(Op::BitCast, value, ty);
    }
    let address = builder.cast(Op::BitCast, value, integer_like(cx, ty));
    builder.cast(Op::IntToPtr, address, ty)
}

fn extract(builder: &mut Builder, mut value: Value, mut offset: u64, ty: Type) -> Value {
    let (cx, mut from) = (builder.editor.cx, builder.editor.ty(value));
    if from == ty {
        return value;
    }
    let size = |ty| cx.store_size(ty).expect("plain bytes have a size");
    if size(from) != size(ty)
        && let Some((lane, within)) = lane_holding(cx, from, offset, size(ty))
    {
        (from, offset) = (cx.scalar_type(from), within);
        value = builder.op(
            Op::ExtractElement,
            from,
            Flags::NONE,
            &[value, cx.small_int(Type::I64, lane as i64)],
        );
    }
    if size(from) != size(ty) {
        let integer = integer_like(cx, from);
        value = reinterpret(builder, value, integer);
        let low_bytes =
            if cx.layout().big_endian { size(from) - size(ty) - offset } else { offset };
        if low_bytes > 0 {
            value = builder.binary(
                Op::LShr,
                Flags::NONE,
                value,
                cx.small_int(integer, 8 * low_bytes as i64),
            );
        }
        value = builder.cast(Op::Trunc, value, integer_like(cx, ty));
    }
    if builder.editor.ty(value) == ty { value } else { reinterpret(builder, value, ty) }
}
