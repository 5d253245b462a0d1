//! How names, strings and numbers are written.

use crate::bytes::run_length;

static NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = is_bare(byte as u8) || byte as u8 == b'$';
        byte += 1;
    }
    table
};

/// Whether the byte is printed in a name without quotes. It has no branches, so it vectorizes.
#[inline(always)]
const fn is_bare(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte.wrapping_sub(b'-') < 2)
        | (byte == b'_')
}

#[inline(always)]
fn is_unescaped(byte: u8) -> bool {
    (byte.wrapping_sub(b' ') < 95) & (byte != b'"') & (byte != b'\\')
}

/// Whether the byte is read in a name without quotes.
#[inline(always)]
pub fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

/// How many name bytes the text starts with.
#[inline(always)]
pub fn name_length(text: &[u8]) -> usize {
    run_length(text, |byte| is_bare(byte) | (byte == b'$'))
}

#[inline]
pub fn is_bare_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && run_length(name, is_bare) == name.len()
}

/// A name without its sigil, in quotes if it needs them.
pub fn push_name(out: &mut Vec<u8>, name: &[u8]) {
    if is_bare_name(name) {
        out.extend_from_slice(name);
    } else {
        push_quoted(out, name);
    }
}

/// A metadata name without its `!`. It is escaped, never quoted.
pub fn push_metadata_name(out: &mut Vec<u8>, name: &[u8]) {
    for (index, &byte) in name.iter().enumerate() {
        if is_name_byte(byte) && !(index == 0 && byte.is_ascii_digit()) {
            out.push(byte);
        } else {
            push_escape(out, byte);
        }
    }
}

pub fn push_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    let mut rest = text;
    while let Some(&byte) = rest.first() {
        let mut length = 1;
        if is_unescaped(byte) {
            length = run_length(rest, is_unescaped);
            out.extend_from_slice(&rest[..length]);
        } else if byte == b'\\' {
            out.extend_from_slice(b"\\\\");
        } else {
            push_escape(out, byte);
        }
        rest = &rest[length..];
    }
    out.push(b'"');
}

#[inline]
fn push_escape(out: &mut Vec<u8>, byte: u8) {
    let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
    out.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)]);
}

#[inline]
pub fn push_unsigned(out: &mut Vec<u8>, value: u64) {
    let digit = |value: u64| b'0' + (value % 10) as u8;
    match value {
        0..10 => out.push(digit(value)),
        10..100 => out.extend_from_slice(&[digit(value / 10), digit(value)]),
        100..1000 => out.extend_from_slice(&[digit(value / 100), digit(value / 10), digit(value)]),
        _ => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
    }
}

#[inline]
pub fn push_signed(out: &mut Vec<u8>, value: i64) {
    if value < 0 {
        out.push(b'-');
    }
    push_unsigned(out, value.unsigned_abs());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_the_names_that_need_it() {
        let mut out = Vec::new();
        for name in ["a.b-c_9", "9a", "a$b", "a\\\"\né"] {
            push_name(&mut out, name.as_bytes());
            out.push(b' ');
        }
        assert_eq!(out, br#"a.b-c_9 "9a" "a$b" "a\\\22\0A\C3\A9" "#);
    }
}
