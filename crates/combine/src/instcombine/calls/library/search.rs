//! Simplifies the functions of `<string.h>` that look for a byte or a string.

use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Type, Value};

use super::Call;

pub(super) fn simplify(call: &mut Call, name: &str) -> Option<Value> {
    match name {
        "strchr" | "strrchr" => find_in_text(call, name == "strrchr"),
        "memchr" | "memrchr" => find_byte(call, name == "memrchr"),
        "strspn" | "strcspn" | "strpbrk" | "strstr" => search(call, name),
        _ => None,
    }
}

fn position(bytes: &[u8], byte: u8, from_end: bool) -> Option<usize> {
    if from_end {
        bytes.iter().rposition(|&other| other == byte)
    } else {
        bytes.iter().position(|&other| other == byte)
    }
}

/// Builds `*pointer == byte ? pointer : null`.
fn test_one_byte(call: &mut Call, pointer: Value, byte: Value) -> Value {
    let (first, byte) = (call.first_byte(pointer), call.c.resize(Op::ZExt, byte, Type::I8));
    let is_match = call.c.icmp(IntPredicate::Eq, first, byte);
    call.select(is_match, pointer, call.c.cx.zero(Type::PTR))
}

fn find_in_text(call: &mut Call, from_end: bool) -> Option<Value> {
    let [text, wanted] = call.first()?;
    let bytes = call.text(text).map(|text| [text, vec![0]].concat());
    match (bytes, call.number(wanted).map(|byte| byte as u8)) {
        (Some(bytes), Some(byte)) => call.found(text, position(&bytes, byte, from_end)),
        _ if !from_end && call.is_only_compared_with(text, true) => {
            Some(test_one_byte(call, text, wanted))
        }
        (Some(bytes), None) => {
            let name = if from_end { "memrchr" } else { "memchr" };
            call.call(name, Type::PTR, &[text, wanted, call.size(bytes.len())])
        }
        // Every string has a terminator, and where it lies does not matter here.
        (None, Some(0)) if call.is_only_compared_with(call.c.cx.zero(Type::PTR), true) => {
            (!call.c.view().null_is_valid(Type::PTR)).then_some(text)
        }
        (None, Some(0)) => call.end_of(text),
        (None, _) => None,
    }
}

fn find_byte(call: &mut Call, from_end: bool) -> Option<Value> {
    let [start, wanted, limit] = call.first()?;
    let (bytes, count) = (call.bytes(start), call.number(limit));
    if count == Some(0) || bytes.as_ref().is_some_and(Vec::is_empty) {
        return call.found(start, None);
    }
    if count == Some(1)
        || !from_end && call.is_only_compared_with(start, true) && call.is_non_zero(limit)
    {
        return Some(test_one_byte(call, start, wanted));
    }
    let (bytes, null) = (bytes?, call.c.cx.zero(Type::PTR));
    let searched = match count {
        Some(count) => bytes.get(..count as usize).or((!from_end).then_some(&bytes))?,
        None => &bytes,
    };
    let Some(byte) = call.number(wanted).map(|byte| byte as u8) else {
        return count.and_then(|_| choose_among(call, searched, from_end));
    };
    let index = position(searched, byte, from_end);
    let (Some(index), None) = (index, count) else { return call.found(start, index) };
    // Which of several matches is the last depends on the limit.
    (position(searched, byte, false) == Some(index)).then_some(())?;
    let stops_short = call.c.icmp(IntPredicate::Ule, limit, call.size(index));
    let found = call.found(start, Some(index))?;
    Some(call.select(stops_short, null, found))
}

/// Turns a search of bytes that have one or two different values into selects.
fn choose_among(call: &mut Call, bytes: &[u8], from_end: bool) -> Option<Value> {
    let [start, wanted] = call.first()?;
    let first = *bytes.first()?;
    let second = bytes.iter().copied().find(|&byte| byte != first);
    if let Some(second) = second {
        let has_two = bytes.iter().all(|&byte| byte == first || byte == second);
        (has_two && call.c.query().is_not_undef(wanted)).then_some(())?;
    }
    let (cx, wanted) = (call.c.cx, call.c.resize(Op::ZExt, wanted, Type::I8));
    second.into_iter().chain([first]).try_fold(cx.zero(Type::PTR), |otherwise, byte| {
        let byte_value = cx.small_int(Type::I8, byte.cast_signed().into());
        let is_match = call.c.icmp(IntPredicate::Eq, wanted, byte_value);
        let found = call.found(start, position(bytes, byte, from_end))?;
        Some(call.c.op(Op::Select, Type::PTR, Flags::NONE, &[is_match, found, otherwise]))
    })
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
        "strcspn" if is_empty(&set) => call.call("strlen", call.ty, &[haystack]),
        "strstr" | "strpbrk" if text.is_none() => {
            let [byte] = set?[..] else { return None };
            let byte = call.c.cx.small_int(call.int_type(), byte.into());
            call.call("strchr", Type::PTR, &[haystack, byte])
        }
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
