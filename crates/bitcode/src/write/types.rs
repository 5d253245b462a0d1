//! The type table.

use super::numbering::Sequence;
use crate::bitstream::{BlockFormat, StreamWriter};
use crate::codes::enumerations::{FLOAT_TYPES, PLAIN_TYPES};
use crate::codes::{block, types as code};
use theriac_ir::{Context, Type, TypeData};

/// Adds a type after those inside it.
pub fn add(cx: &Context, types: &mut Sequence<Type>, root: Type) {
    if types.contains(root) {
        return;
    }
    let mut pending = vec![(root, false)];
    while let Some((ty, is_leaving)) = pending.pop() {
        if is_leaving {
            types.add(ty);
        } else if !types.contains(ty) {
            pending.push((ty, true));
            pending.extend(cx.inner_types(ty).rev().map(|inner| (inner, false)));
        }
    }
}

pub fn write(cx: &Context, types: &Sequence<Type>, out: &mut StreamWriter) {
    out.block(BlockFormat::plain(block::TYPES), |out| {
        out.record(code::COUNT, &[types.items.len() as u64]);
        let mut operands = Vec::new();
        for &ty in &types.items {
            if let Some(TypeData::Named { name, numbered: false } | TypeData::Target { name, .. }) =
                cx.type_data(ty)
            {
                out.text(code::NAME, name);
            }
            let (code, first) = head(cx, ty);
            operands.clear();
            operands.extend(first);
            operands.extend(cx.inner_types(ty).map(|inner| u64::from(types.number(inner))));
            match cx.type_data(ty) {
                Some(TypeData::Vector { scalable: true, .. }) => operands.push(1),
                Some(TypeData::Target { ints, .. }) => {
                    operands.extend(ints.iter().map(|&int| u64::from(int)))
                }
                _ => {}
            }
            out.record(code, &operands);
        }
    });
}

/// Returns the code of a type's record, and the operand before the types inside it.
fn head(cx: &Context, ty: Type) -> (u32, Option<u64>) {
    let (code, first) = match (cx.type_data(ty), ty.int_width(), ty.address_space()) {
        (Some(&TypeData::Vector { lanes, .. }), ..) => (code::VECTOR, lanes.into()),
        (Some(&TypeData::Array { len, .. }), ..) => (code::ARRAY, len),
        (Some(TypeData::Struct(body)), ..) => (code::LITERAL_STRUCT, body.packed.into()),
        (Some(TypeData::Named { .. }), ..) => match cx.struct_body(ty) {
            Some(body) => (code::NAMED_STRUCT, body.packed.into()),
            None => (code::OPAQUE, 0),
        },
        (Some(TypeData::Function(signature)), ..) => (code::FUNCTION, signature.variadic.into()),
        (Some(TypeData::Target { types, .. }), ..) => (code::TARGET, types.len() as u64),
        (_, Some(width), _) => (code::INTEGER, width.into()),
        (_, _, Some(space)) => (code::POINTER, space.into()),
        _ => {
            let float = ty.float_kind().map(|kind| FLOAT_TYPES.encode(kind));
            return (float.unwrap_or_else(|| PLAIN_TYPES.encode(ty)) as u32, None);
        }
    };
    (code, Some(first))
}
