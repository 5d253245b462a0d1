//! Simplifies calls to the functions of `<string.h>`.

use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Type, Value};

use super::Call;

pub(super) fn simplify(call: &mut Call, name: &str) -> Option<Value> {
    match name {
        "strlen" => call.first().and_then(|[text]| length(call, text)),
        "strnlen" => call.first().and_then(|[text, limit]| bounded_length(call, text, limit)),
        "strcmp" => call.first().and_then(|[a, b]| compare(call, [a, b], Some(u64::MAX), true)),
        "strncmp" | "memcmp" | "bcmp" => {
            let [a, b, limit] = call.first()?;
            compare(call, [a, b], call.number(limit), name == "strncmp")
        }
        "strchr" | "strrchr" => {
            let [text, byte] = call.first()?;
            let (bytes, byte) = ([call.text(text)?, vec![0]].concat(), call.number(byte)? as u8);
            call.found(text, position(&bytes, byte, name == "strrchr"))
        }
        "memchr" | "memrchr" => {
            call.first().and_then(|arguments| find_byte(call, arguments, name == "memrchr"))
        }
        "strspn" | "strcspn" | "strpbrk" | "strstr" => search(call, name),
        "memcpy" | "memmove" | "mempcpy" | "memset" => to_intrinsic(call, name),
        "__memcpy_chk" | "__memmove_chk" | "__mempcpy_chk" | "__memset_chk" => {
            to_intrinsic(call, &name[2..name.len() - 4])
        }
        "strcpy" | "stpcpy" => {
            call.first().and_then(|[to, from]| copy(call, to, from, name == "stpcpy", u64::MAX))
        }
        "__strcpy_chk" | "__stpcpy_chk" => {
            let [to, from, room] = call.first()?;
            copy(call, to, from, name == "__stpcpy_chk", call.number(room)?)
        }
        "strncpy" => call.first().and_then(|arguments| bounded_copy(call, arguments)),
        "strcat" => call.first().and_then(|[to, from]| call.text(from)?.is_empty().then_some(to)),
        "strncat" => {
            let [to, from, limit] = call.first()?;
            (call.number(limit) == Some(0) || call.text(from)?.is_empty()).then_some(to)
        }
        "atoi" | "atol" | "atoll" => {
            let [text] = call.first()?;
            let value: i64 =
                str::from_utf8(&call.text(text)?).ok()?.trim_start_matches(' ').parse().ok()?;
            (value.unsigned_abs() >> (call.ty.int_width()? - 1) == 0).then(|| call.result(value))?
        }
        "strtol" | "strtoll" => parse_integer(call, true),
        "strtoul" | "strtoull" => parse_integer(call, false),
        _ => None,
    }
}

/// Folds `strtol` of a string that is one number in range and nothing more, so that neither the
/// locale nor `errno` matters.
fn parse_integer(call: &mut Call, signed: bool) -> Option<Value> {
    let [text, end, base] = call.first()?;
    let bytes = call.text(text).filter(|_| call.c.cx.is_zero(end))?;
    let digits = str::from_utf8(&bytes).ok()?.trim_start_matches(' ');
    let base = match call.number(base)? {
        0 if !digits.trim_start_matches(['+', '-']).starts_with('0') => 10,
        base @ 2..=36 => base as u32,
        _ => return None,
    };
    let value = i128::from_str_radix(digits, base).ok()?;
    let limit = 1 << (call.ty.int_width().filter(|&width| width <= 64)? - u32::from(signed));
    let lowest = if signed { -limit } else { 0 };
    (lowest..limit).contains(&value).then(|| call.result(value as i64))?
}

fn position(bytes: &[u8], byte: u8, from_end: bool) -> Option<usize> {
    if from_end {
        bytes.iter().rposition(|&other| other == byte)
    } else {
        bytes.iter().position(|&other| other == byte)
    }
}

fn length(call: &mut Call, text: Value) -> Option<Value> {
    let constant = |call: &Call, text| call.result(call.text(text)?.len() as i64);
    if let Some([_, first, second]) = call.c.editor.matches(text, Op::Select)
        && let (Some(first), Some(second)) = (constant(call, first), constant(call, second))
    {
        return Some(call.c.select_like(text, first, second));
    }
    constant(call, text)
        .or_else(|| is_only_tested_for_zero(call).then(|| widened_first_byte(call, text)))
}

fn is_only_tested_for_zero(call: &Call) -> bool {
    let view = call.c.view();
    let is_test = |user| {
        view.int_predicate(user).is_some_and(IntPredicate::is_equality)
            && view.cx.is_zero(view.operand(user, 1))
    };
    !view.is_unused(call.inst) && view.users(call.inst).all(is_test)
}

fn widened_first_byte(call: &mut Call, text: Value) -> Value {
    let byte = call.first_byte(text);
    call.c.resize(Op::ZExt, byte, call.ty)
}

fn bounded_length(call: &mut Call, text: Value, limit: Value) -> Option<Value> {
    if call.number(limit) == Some(0) {
        return call.result(0);
    }
    let bytes = call.bytes(text)?;
    let length = call.size(position(&bytes, 0, false).unwrap_or(bytes.len()));
    Some(call.c.binary(Op::UMin, Flags::NONE, limit, length))
}

fn compare(
    call: &mut Call,
    pointers: [Value; 2],
    limit: Option<u64>,
    stops_at_zero: bool,
) -> Option<Value> {
    if pointers[0] == pointers[1] || limit == Some(0) {
        return call.result(0);
    }
    let [first, second] = pointers.map(|pointer| call.bytes(pointer));
    if let (Some(first), Some(second)) = (&first, &second) {
        // To read past the end of either would be undefined.
        let mut pairs = first
            .iter()
            .zip(second)
            .take_while(|&(&a, &b)| !stops_at_zero || a != 0 || b != 0)
            .enumerate();
        let Some((index, (a, b))) = pairs.find(|(_, (a, b))| a != b) else { return call.result(0) };
        let (equal, unequal) = (call.result(0)?, call.result(a.cmp(b) as i64)?);
        let Some(&limit) = call.arguments.get(2) else { return Some(unequal) };
        let stops_short = call.c.icmp(IntPredicate::Ule, limit, call.size(index));
        return Some(call.c.op(Op::Select, call.ty, Flags::NONE, &[stops_short, equal, unequal]));
    }
    let is_empty = |bytes: &Option<Vec<u8>>| {
        stops_at_zero && bytes.as_ref().is_some_and(|bytes| bytes.first() == Some(&0))
    };
    if limit? != 1 && !is_empty(&first) && !is_empty(&second) {
        return None;
    }
    let [a, b] = pointers.map(|pointer| widened_first_byte(call, pointer));
    Some(call.c.binary(Op::Sub, Flags::NONE, a, b))
}

fn find_byte(call: &mut Call, [start, byte, limit]: [Value; 3], from_end: bool) -> Option<Value> {
    if call.number(limit) == Some(0) {
        return call.found(start, None);
    }
    let (bytes, byte) = (call.bytes(start)?, call.number(byte)? as u8);
    match (call.number(limit), position(&bytes, byte, false)) {
        (_, None) => call.found(start, None),
        (Some(limit), _) => call.found(
            start,
            position(
                bytes.get(..limit as usize).or((!from_end).then_some(&bytes))?,
                byte,
                from_end,
            ),
        ),
        (None, _) => None,
    }
}

fn search(call: &mut Call, name: &str) -> Option<Value> {
    let gives_length = name.ends_with("spn");
    let [haystack, needle] = call.first()?;
    let (text, set) = (call.text(haystack), call.text(needle));
    let is_empty = |text: &Option<Vec<u8>>| text.as_ref().is_some_and(Vec::is_empty);
    match name {
        "strstr" if haystack == needle || is_empty(&set) => Some(haystack),
        "strspn" | "strcspn" if is_empty(&text) || name == "strspn" && is_empty(&set) => {
            call.result(0)
        }
        "strpbrk" if is_empty(&text) || is_empty(&set) => call.found(haystack, None),
        _ => {
            let (text, set) = (text?, set?);
            let index = match name {
                "strstr" => text.windows(set.len()).position(|window| window == set),
                _ => text.iter().position(|byte| set.contains(byte) != (name == "strspn")),
            };
            if gives_length {
                call.result(index.unwrap_or(text.len()) as i64)
            } else {
                call.found(haystack, index)
            }
        }
    }
}

/// Turns `memcpy` and its relatives into intrinsics. The fourth argument of a `_chk` form is the
/// size of the destination.
fn to_intrinsic(call: &mut Call, name: &str) -> Option<Value> {
    let [to, from, length] = call.first()?;
    if let Some(&room) = call.arguments.get(3) {
        let is_unlimited = call.c.cx.signed_value(room) == Some(-1);
        (is_unlimited || room == length || call.number(length)? <= call.number(room)?)
            .then_some(())?;
    }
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

fn bounded_copy(call: &mut Call, [to, from, limit]: [Value; 3]) -> Option<Value> {
    if call.number(limit) == Some(0) {
        return Some(to);
    }
    match call.text(from)?.len() as u64 {
        0 => Some(call.mem_intrinsic(Op::Memset, to, call.c.cx.zero(Type::I8), limit)),
        length => (call.number(limit)? <= length + 1)
            .then(|| call.mem_intrinsic(Op::Memcpy, to, from, limit)),
    }
}
