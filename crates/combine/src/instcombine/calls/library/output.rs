//! Simplifies `printf` and its relatives where the format is trivial.

use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Type, Value};

use super::Call;
use super::copy::{fits, is_unlimited, unchecked};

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
                (b"%c", &[byte]) if call.c.ty(byte).is_int() => {
                    let byte = call.c.resize(Op::ZExt, byte, call.ty);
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
        "fputs" if is_unused => {
            let [text, stream] = call.first()?;
            put_text(call, text, stream)
        }
        "fprintf" if is_unused => {
            let [stream, format] = call.first()?;
            match (&call.text(format)?[..], &call.arguments.clone()[2..]) {
                (b"%s", &[text]) if call.c.ty(text) == Type::PTR => {
                    call.call("fputs", call.ty, &[text, stream])
                }
                (b"%c", &[byte]) if call.c.ty(byte).is_int() => {
                    let byte = call.c.resize(Op::SExt, byte, call.ty);
                    call.call("fputc", call.ty, &[byte, stream])
                }
                (plain, []) if !plain.contains(&b'%') => put_text(call, format, stream),
                _ => None,
            }
        }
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
        "__sprintf_chk" | "__vsprintf_chk" | "__snprintf_chk" | "__vsnprintf_chk" => {
            without_check(call, unchecked(name))
        }
        _ => None,
    }
}

/// Drops the flag and the size of a fortified call that passes its check. A flag other than zero
/// asks for checks of the format too.
fn without_check(call: &mut Call, name: &str) -> Option<Value> {
    let (arguments, is_bounded) = (call.arguments.clone(), name.ends_with("nprintf"));
    let (kept, rest) = arguments.split_at(1 + usize::from(is_bounded));
    let (&[flag, room], rest) = rest.split_first_chunk()?;
    let is_safe = if is_bounded { fits(call, kept[1], room) } else { is_unlimited(call, room) };
    // The attributes of a variadic argument say how it is passed.
    let site = call.c.view().call_site(call.inst)?;
    let mut variadic = call.c.cx.call_attrs(site.attributes).params.iter().skip(kept.len() + 3);
    let is_plain = |&set| {
        let is_hint =
            |attr: &Attr| matches!(attr, Attr::Flag(AttrKind::NoUndef | AttrKind::NonNull));
        call.c.cx.attrs(set).all().iter().all(is_hint)
    };
    (is_safe && call.number(flag) == Some(0) && variadic.all(is_plain)).then_some(())?;
    let fixed = (!name.starts_with('v')).then_some(kept.len() + 1);
    call.call_with_rest(name, call.ty, &[kept, rest].concat(), fixed)
}

fn put_byte(call: &mut Call, byte: u8) -> Option<Value> {
    call.call("putchar", call.ty, &[call.c.cx.small_int(call.ty, byte.into())])
}

/// Writes a constant string to a stream, for a call whose result is unused.
fn put_text(call: &mut Call, text: Value, stream: Value) -> Option<Value> {
    let view = call.c.view();
    // `fwrite` takes two more arguments.
    let is_small = view.function_has(AttrKind::OptSize) || view.function_has(AttrKind::MinSize);
    match call.text(text)?[..] {
        [] => {}
        [byte] => {
            call.call("fputc", call.ty, &[call.result(byte.into())?, stream])?;
        }
        _ if is_small => return None,
        ref bytes => {
            let arguments = [text, call.size(bytes.len()), call.size(1), stream];
            call.call("fwrite", call.size_type(), &arguments)?;
        }
    }
    call.result(0)
}

fn print_to_memory(call: &mut Call, to: Value, format_index: usize, room: u64) -> Option<Value> {
    let format = call.arguments[format_index];
    let source = match (&call.text(format)?[..], &call.arguments[format_index + 1..]) {
        (b"%c", &[byte]) if call.c.ty(byte).is_int() => {
            if room > 1 {
                let byte = call.c.resize(Op::ZExt, byte, Type::I8);
                call.store_byte(byte, to);
            }
            if room > 0 {
                call.terminate(to, usize::from(room > 1));
            }
            return call.result(1);
        }
        (b"%s", &[text]) if call.c.ty(text) == Type::PTR => text,
        (plain, []) if !plain.contains(&b'%') => format,
        _ => return None,
    };
    let Some(length) = call.text(source).map(|text| text.len()) else {
        (room == u64::MAX && call.c.editor.is_unused(call.inst)).then_some(())?;
        return call.call("strcpy", Type::PTR, &[to, source]);
    };
    call.write_text(to, source, length, room);
    call.result(length as i64)
}
