//! The type suffixes in the names of overloaded intrinsics.

use super::Intrinsic;
use crate::{Context, Type, TypeData, Value, View};
use smallvec::{SmallVec, smallvec};
use theriac_base::FloatKind;

/// Appends the name, such as `llvm.ctpop.i32`, that a well-formed intrinsic operation calls.
pub fn write_callee_name(view: View<'_>, inst: Value, out: &mut Vec<u8>) {
    let intrinsic = Intrinsic::of(view.op(inst)).expect("an intrinsic operation");
    let signature = intrinsic.entry().signature();
    let result = view.local_type(inst);
    let results = signature.split_result(view.cx, &result).unwrap_or_default();
    let arguments = view.operands(inst).iter().map(|&argument| view.ty(argument));
    let slots = signature.slots().zip(results.iter().copied().chain(arguments));
    let overloads = slots.filter(|(slot, _)| slot.shape.is_overload()).map(|(_, ty)| ty);
    write_name(view.cx, intrinsic, overloads, out);
}

pub(super) fn write_name(
    cx: &Context,
    intrinsic: Intrinsic,
    overloads: impl Iterator<Item = Type>,
    out: &mut Vec<u8>,
) {
    out.extend_from_slice(b"llvm.");
    out.extend_from_slice(intrinsic.name.as_bytes());
    for ty in overloads {
        out.push(b'.');
        mangle_type(cx, ty, out);
    }
}

/// Returns false if a numbered struct is involved. Those all mangle alike, so LLVM tells the
/// declarations apart by a further suffix, and the name cannot be derived from the types.
pub fn is_uniquely_named(cx: &Context, overloads: &[Type]) -> bool {
    let mut pending: SmallVec<[Type; 8]> = overloads.into();
    while let Some(ty) = pending.pop() {
        match cx.type_data(ty) {
            Some(TypeData::Named { numbered: true, .. }) => return false,
            Some(TypeData::Array { element, .. }) => pending.push(*element),
            Some(TypeData::Struct(body)) => pending.extend_from_slice(&body.fields),
            Some(TypeData::Target { types, .. }) => pending.extend_from_slice(types),
            _ => {}
        }
    }
    true
}

enum Piece {
    Type(Type),
    Text(&'static str),
    Number(u32),
}

pub fn mangle_type(cx: &Context, ty: Type, out: &mut Vec<u8>) {
    if ty.table_index().is_none() {
        return mangle_scalar(ty, out);
    }
    let mut pending: SmallVec<[Piece; 8]> = smallvec![Piece::Type(ty)];
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Text(text) => out.extend_from_slice(text.as_bytes()),
            Piece::Number(number) => write_number("_", number.into(), out),
            Piece::Type(ty) => match cx.type_data(ty) {
                Some(data) => {
                    let start = pending.len();
                    open_type(data, out, &mut pending);
                    pending[start..].reverse();
                }
                None => mangle_scalar(ty, out),
            },
        }
    }
}

/// Writes how a derived type starts, and lists what follows.
fn open_type(data: &TypeData, out: &mut Vec<u8>, rest: &mut SmallVec<[Piece; 8]>) {
    match data {
        TypeData::Vector { element, lanes, scalable } => {
            write_number(if *scalable { "nxv" } else { "v" }, (*lanes).into(), out);
            rest.push(Piece::Type(*element));
        }
        TypeData::Array { element, len } => {
            write_number("a", *len, out);
            rest.push(Piece::Type(*element));
        }
        TypeData::Struct(body) => {
            out.extend_from_slice(b"sl_");
            rest.extend(body.fields.iter().copied().map(Piece::Type));
            rest.push(Piece::Text("s"));
        }
        TypeData::Named { name, numbered } => {
            out.extend_from_slice(b"s_");
            out.extend_from_slice(if *numbered { b"" } else { name });
            out.push(b's');
        }
        TypeData::Function(signature) => {
            out.extend_from_slice(b"f_");
            rest.push(Piece::Type(signature.result));
            rest.extend(signature.params.iter().copied().map(Piece::Type));
            rest.push(Piece::Text(if signature.variadic { "varargf" } else { "f" }));
        }
        TypeData::Target { name, types, ints } => {
            out.push(b't');
            out.extend_from_slice(name);
            rest.extend(types.iter().flat_map(|&ty| [Piece::Text("_"), Piece::Type(ty)]));
            rest.extend(ints.iter().copied().map(Piece::Number));
            rest.push(Piece::Text("t"));
        }
    }
}

fn mangle_scalar(ty: Type, out: &mut Vec<u8>) {
    if let Some(width) = ty.int_width() {
        return write_number("i", width.into(), out);
    }
    if let Some(address_space) = ty.address_space() {
        return write_number("p", address_space.into(), out);
    }
    out.extend_from_slice(match (ty, ty.float_kind()) {
        (_, Some(FloatKind::BFloat)) => b"bf16",
        (_, Some(FloatKind::PpcFp128)) => b"ppcf128",
        (_, Some(kind)) => return write_number("f", kind.bits().into(), out),
        (Type::VOID, _) => b"isVoid",
        (Type::METADATA, _) => b"Metadata",
        (Type::X86_AMX, _) => b"x86amx",
        (Type::TOKEN, _) => b"token",
        _ => b"label",
    });
}

fn write_number(prefix: &str, mut number: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(prefix.as_bytes());
    let start = out.len();
    loop {
        out.push(b'0' + (number % 10) as u8);
        number /= 10;
        if number == 0 {
            return out[start..].reverse();
        }
    }
}
