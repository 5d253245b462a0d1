//! Simplifies `printf` and its relatives where the format is trivial.

use theriac_base::Op;
use theriac_ir::{Type, Value};

use super::Call;

pub(super) fn simplify(call: &mut Call, name: &str) -> Option<Value> {
    let is_unused = call.c.editor.is_unused(call.inst);
    match name {
        "printf" => {
            let [format] = call.first()?;
            match (&call.text(format)?[..], &call.arguments.clone()[1..]) {
                (b"", _) => call.result(0),
                _ if !is_unused => None,
                (b"%s\n", &[text]) if call.c.ty(text) == Type::PTR => {
                    call.call("puts", call.ty, &[text])
                }
                (b"%c", &[byte]) if call.c.ty(byte) == call.ty => {
                    call.call("putchar", call.ty, &[byte])
                }
                (b"%s", &[text]) => match call.text(text)?[..] {
                    [] => call.result(0),
                    [byte] => put_byte(call, byte),
                    _ => None,
                },
                (&[byte], _) | (&[byte @ b'%', b'%'], _) => put_byte(call, byte),
                _ => None,
            }
        }
        "puts" if is_unused => call
            .first()
            .and_then(|[text]| call.text(text)?.is_empty().then(|| put_byte(call, b'\n'))?),
        "fputs" if is_unused => call
            .first()
            .and_then(|[text, _]| call.text(text)?.is_empty().then(|| call.result(0))?),
        "fwrite" => {
            let [_, size, count, _] = call.first()?;
            (call.number(size) == Some(0) || call.number(count) == Some(0))
                .then(|| call.result(0))?
        }
        "sprintf" => call.first().and_then(|[to, _]| print_to_memory(call, to, 1, u64::MAX)),
        "snprintf" => {
            let [to, room, _] = call.first()?;
            // POSIX makes it an error if the room does not fit an `int`.
            let limit = 1 << (call.ty.int_width()? - 1);
            print_to_memory(call, to, 2, call.number(room).filter(|&room| room < limit)?)
        }
        _ => None,
    }
}

fn put_byte(call: &mut Call, byte: u8) -> Option<Value> {
    call.call("putchar", call.ty, &[call.c.cx.small_int(call.ty, byte.into())])
}

fn print_to_memory(call: &mut Call, to: Value, format_index: usize, room: u64) -> Option<Value> {
    let format = call.arguments[format_index];
    let source = match (&call.text(format)?[..], &call.arguments[format_index + 1..]) {
        (b"%s", &[text]) if call.c.ty(text) == Type::PTR => text,
        (plain, []) if !plain.contains(&b'%') => format,
        _ => return None,
    };
    let length = call.text(source)?.len();
    if room > 0 {
        (room > length as u64)
            .then(|| call.mem_intrinsic(Op::Memcpy, to, source, call.size(length + 1)))?;
    }
    call.result(length as i64)
}
