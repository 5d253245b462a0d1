//! Simplifies the functions of the C library that measure, compare and parse strings.

use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Access, Align, Detail, Type, Value};

use super::Call;

pub(super) fn simplify(call: &mut Call, name: &str) -> Option<Value> {
    match name {
        "strlen" => length(call, 1),
        "wcslen" => {
            let size = call.c.cx.module_flag_number("wchar_size");
            length(call, size.filter(|size| matches!(size, 2 | 4))? as usize)
        }
        "strnlen" => call.first().and_then(|[text, limit]| bounded_length(call, text, limit)),
        "strcmp" => call.first().and_then(|[a, b]| compare(call, [a, b], Some(u64::MAX), true)),
        "strncmp" | "memcmp" | "bcmp" => {
            let [a, b, limit] = call.first()?;
            compare(call, [a, b], call.number(limit), name == "strncmp")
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

/// The index of the first terminator of a constant whose characters have `size` bytes, and how many
/// characters the constant has.
fn terminator(call: &Call, text: Value, size: usize) -> Option<(usize, usize)> {
    let bytes = call.bytes(text)?;
    let is_zero = |character: &[u8]| character.iter().all(|&byte| byte == 0);
    Some((bytes.chunks_exact(size).position(is_zero)?, bytes.len().div_ceil(size)))
}

fn length(call: &mut Call, size: usize) -> Option<Value> {
    let [text] = call.first()?;
    known_length(call, text, size)
        .or_else(|| is_only_tested_for_zero(call).then(|| first_character(call, text, size))?)
}

fn known_length(call: &mut Call, text: Value, size: usize) -> Option<Value> {
    let constant = |call: &Call, text| call.result(terminator(call, text, size)?.0 as i64);
    if let Some([_, first, second]) = call.c.editor.matches(text, Op::Select)
        && let (Some(first), Some(second)) = (constant(call, first), constant(call, second))
    {
        return Some(call.c.select_like(text, first, second));
    }
    constant(call, text).or_else(|| length_of_suffix(call, text, size))
}

/// `strlen(&"abc"[i]) -> 3 - i`, where `i` cannot lie past the first terminator.
fn length_of_suffix(call: &mut Call, text: Value, size: usize) -> Option<Value> {
    let (cx, view) = (call.c.cx, call.c.view());
    let [base, index] = view.matches(text, Op::GetElementPtr)?;
    let Detail::Gep(element) = view.detail(text) else { return None };
    (cx.alloc_size(element)? == size as u64 && view.ty(index) == call.ty).then_some(())?;
    let (length, count) = terminator(call, base, size)?;
    // Any other index is undefined, unless it can be scaled back into the object.
    let cannot_wrap = size == 1 || view.flags(text).contains(Flags::NUSW);
    let is_whole_object = base.as_global().is_some() && length + 1 == count && cannot_wrap;
    (is_whole_object || call.c.query().range(index).unsigned_max() <= length as u128)
        .then(|| call.c.binary(Op::Sub, Flags::NONE, call.size(length), index))
}

fn is_only_tested_for_zero(call: &Call) -> bool {
    call.is_only_compared_with(call.c.cx.zero(call.ty), true)
}

fn first_character(call: &mut Call, text: Value, size: usize) -> Option<Value> {
    let (ty, align) = (Type::int(8 * size as u32), Align::from_bytes(size as u64)?);
    (ty.int_width() <= call.ty.int_width()).then_some(())?;
    let character = call.c.editor.before(call.inst).load(ty, text, Access::simple(align));
    Some(call.c.resize(Op::ZExt, character, call.ty))
}

fn widened_first_byte(call: &mut Call, text: Value) -> Value {
    let byte = call.first_byte(text);
    call.c.resize(Op::ZExt, byte, call.ty)
}

fn bounded_length(call: &mut Call, text: Value, limit: Value) -> Option<Value> {
    if call.number(limit) == Some(0) {
        return call.result(0);
    }
    let length = match call.bytes(text) {
        Some(bytes) => call.size(bytes.iter().take_while(|&&byte| byte != 0).count()),
        None if is_only_tested_for_zero(call) && call.is_non_zero(limit) => {
            return Some(widened_first_byte(call, text));
        }
        None if call.number(limit) == Some(1) => {
            let byte = call.first_byte(text);
            let goes_on = call.c.icmp(IntPredicate::Ne, byte, call.c.cx.zero(Type::I8));
            return Some(call.c.resize(Op::ZExt, goes_on, call.ty));
        }
        // With a limit of zero, the pointer might be anything.
        None => call.is_non_zero(limit).then(|| known_length(call, text, 1))??,
    };
    Some(call.c.binary(Op::UMin, Flags::NONE, limit, length))
}

/// `strcmp(p, "abc") -> memcmp(p, "abc", 4)`, where `p` has that many bytes. A shorter string
/// differs at its terminator, so what follows that decides nothing.
fn compare_as_memory(call: &mut Call, [a, b]: [Value; 2], limit: u64) -> Option<Value> {
    let (text, other) = call.text(a).map(|text| (text, b)).or_else(|| Some((call.text(b)?, a)))?;
    let size = limit.min(text.len() as u64 + 1);
    (call.is_only_compared_with(call.result(0)?, false)
        && call.c.query().can_speculate_load(other, size, Align::ONE))
    .then(|| call.call("memcmp", call.ty, &[a, b, call.size(size as usize)]))?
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
        return stops_at_zero.then(|| compare_as_memory(call, pointers, limit?))?;
    }
    let [a, b] = pointers.map(|pointer| widened_first_byte(call, pointer));
    Some(call.c.binary(Op::Sub, Flags::NONE, a, b))
}
