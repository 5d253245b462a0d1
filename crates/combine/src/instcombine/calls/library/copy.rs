//! Simplifies the functions of `<string.h>` that write, and their fortified forms.

use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Type, Value};

use super::Call;

pub(super) fn simplify(call: &mut Call, name: &str) -> Option<Value> {
    match name {
        "memcpy" | "memmove" | "mempcpy" | "memset" => to_intrinsic(call, name),
        "__memcpy_chk" | "__memmove_chk" | "__mempcpy_chk" | "__memset_chk" => {
            let [_, _, length, room] = call.first()?;
            fits(call, length, room).then(|| to_intrinsic(call, unchecked(name)))?
        }
        "strcpy" | "stpcpy" => {
            let [to, from] = call.first()?;
            match name {
                "strcpy" if to == from => Some(to),
                "stpcpy" if call.c.editor.is_unused(call.inst) && call.text(from).is_none() => {
                    call.call("strcpy", Type::PTR, &[to, from])
                }
                _ => copy(call, to, from, name == "stpcpy", u64::MAX),
            }
        }
        "__strcpy_chk" | "__stpcpy_chk" | "__strcat_chk" => {
            let [to, from, room] = call.first()?;
            if is_unlimited(call, room) {
                return without_check(call, name, &[to, from]);
            }
            let room = call.number(room).filter(|_| name != "__strcat_chk")?;
            copy(call, to, from, name == "__stpcpy_chk", room)
        }
        "__strncpy_chk" | "__stpncpy_chk" | "__strlcpy_chk" | "__strlcat_chk" | "__memccpy_chk"
        | "__strncat_chk" => {
            let arguments = call.arguments.clone();
            let (&room, rest) = arguments.split_last()?;
            // `strncat` writes after what the destination holds already.
            let is_safe = is_unlimited(call, room)
                || name != "__strncat_chk" && fits(call, *rest.last()?, room);
            is_safe.then(|| without_check(call, name, rest))?
        }
        "strncpy" | "stpncpy" => bounded_copy(call, name == "stpncpy"),
        "strlcpy" => truncating_copy(call),
        "memccpy" => copy_until(call),
        "strcat" => call.first().and_then(|[to, from]| append(call, to, from, u64::MAX)),
        "strncat" => {
            let [to, from, limit] = call.first()?;
            match call.number(limit) {
                Some(0) => Some(to),
                limit => append(call, to, from, limit.unwrap_or(0)),
            }
        }
        _ => None,
    }
}

/// `__strcpy_chk -> strcpy`
pub(super) fn unchecked(name: &str) -> &str {
    &name["__".len()..name.len() - "_chk".len()]
}

fn without_check(call: &mut Call, name: &str, arguments: &[Value]) -> Option<Value> {
    let name = unchecked(name);
    let result = call.call(name, call.ty, arguments)?;
    let gives_destination = matches!(name, "strcpy" | "strncpy" | "strcat" | "strncat");
    Some(if gives_destination { arguments[0] } else { result })
}

pub(super) fn is_unlimited(call: &Call, room: Value) -> bool {
    call.c.cx.signed_value(room) == Some(-1)
}

/// Whether a fortified call that writes `length` bytes passes its check.
pub(super) fn fits(call: &Call, length: Value, room: Value) -> bool {
    is_unlimited(call, room)
        || room == length
        || call.number(length).zip(call.number(room)).is_some_and(|(length, room)| length <= room)
}

fn to_intrinsic(call: &mut Call, name: &str) -> Option<Value> {
    let [to, from, length] = call.first()?;
    let (op, from) = match name {
        "memset" => (Op::Memset, call.c.resize(Op::ZExt, from, Type::I8)),
        "memmove" => (Op::Memmove, from),
        _ => (Op::Memcpy, from),
    };
    call.mem_intrinsic(op, to, from, length);
    Some(if name == "mempcpy" { call.advance(to, length) } else { to })
}

fn copy(call: &mut Call, to: Value, from: Value, gives_end: bool, room: u64) -> Option<Value> {
    let length = call.text(from).map(|text| text.len()).filter(|&length| (length as u64) < room)?;
    call.mem_intrinsic(Op::Memcpy, to, from, call.size(length + 1));
    call.found(to, Some(if gives_end { length } else { 0 }))
}

/// `strcat(to, "abc") -> memcpy(to + strlen(to), "abc", 4)`
fn append(call: &mut Call, to: Value, from: Value, limit: u64) -> Option<Value> {
    let length = call.text(from).map(|text| text.len()).filter(|&length| length as u64 <= limit)?;
    if length > 0 {
        let end = call.end_of(to)?;
        call.mem_intrinsic(Op::Memcpy, end, from, call.size(length + 1));
    }
    Some(to)
}

fn bounded_copy(call: &mut Call, gives_end: bool) -> Option<Value> {
    let [to, from, limit] = call.first()?;
    let (length, count) = (call.text(from).map(|text| text.len() as u64), call.number(limit));
    match (length, count) {
        (_, Some(0)) => Some(to),
        (Some(0), _) => Some(call.mem_intrinsic(Op::Memset, to, call.c.cx.zero(Type::I8), limit)),
        (Some(length), Some(count)) if count <= length + 1 => {
            call.mem_intrinsic(Op::Memcpy, to, from, limit);
            call.found(to, Some(if gives_end { length.min(count) as usize } else { 0 }))
        }
        (None, Some(1)) => {
            let byte = call.first_byte(from);
            call.store_byte(byte, to);
            if !gives_end {
                return Some(to);
            }
            let goes_on = call.c.icmp(IntPredicate::Ne, byte, call.c.cx.zero(Type::I8));
            let step = call.c.op(Op::ZExt, call.size_type(), Flags::NONE, &[goes_on]);
            Some(call.advance(to, step))
        }
        _ => None,
    }
}

/// `strlcpy` gives the length of the source, however much of it fits.
fn truncating_copy(call: &mut Call) -> Option<Value> {
    let [to, from, room] = call.first()?;
    let (length, room) = (call.text(from)?.len(), call.number(room)?);
    call.write_text(to, from, length, room);
    call.result(length as i64)
}

/// `memccpy` copies up to and including the first match, and points past it.
fn copy_until(call: &mut Call) -> Option<Value> {
    let [to, from, byte, limit] = call.first()?;
    let limit = usize::try_from(call.number(limit)?).ok()?;
    if limit == 0 {
        return call.found(to, None);
    }
    let (bytes, byte) = (call.bytes(from)?, call.number(byte)? as u8);
    let end = bytes.iter().take(limit).position(|&other| other == byte).map(|index| index + 1);
    let length = end.or((limit <= bytes.len()).then_some(limit))?;
    call.mem_intrinsic(Op::Memcpy, to, from, call.size(length));
    call.found(to, end)
}
