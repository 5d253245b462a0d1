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

/// Returns whether the byte is printed in a name without quotes. It has no branches, so it
/// vectorizes.
#[inline(always)]
pub const fn is_bare(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte.wrapping_sub(b'-') < 2)
        | (byte == b'_')
}

#[inline(always)]
fn is_unescaped(byte: u8) -> bool {
    (byte.wrapping_sub(b' ') < 95) & (byte != b'"') & (byte != b'\\')
}

/// Returns whether the byte is read in a name without quotes.
#[inline(always)]
pub fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

/// Returns how many name bytes the text starts with.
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
    if value >= 100_000_000 {
        return out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }
    // The number is split into halves, pairs and digits, each step on all parts at once. The first
    // digit is the lowest byte.
    let halves = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((halves * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | ((halves - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | ((pairs - 10 * tens) << 8);
    let zeros = ((digits | 1 << 56).trailing_zeros() / 8) as usize;
    let end = out.len() + 8 - zeros;
    out.extend_from_slice(&((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes());
    out.truncate(end);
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
    fn writes_numbers_in_decimal() {
        // The two halves of a number are worked on apart, so this covers every value of each.
        let halves = (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001]);
        for value in halves.chain([100_000_000, u64::MAX]) {
            let mut out = Vec::new();
            push_unsigned(&mut out, value);
            assert_eq!(out, value.to_string().as_bytes());
        }
    }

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
