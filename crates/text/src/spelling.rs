//! How names, strings and numbers are written.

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

#[inline(always)]
fn all(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(true, |all, &byte| all & test(byte))
}

/// How many name bytes the text starts with.
#[inline(always)]
pub fn name_length(text: &[u8]) -> usize {
    let mut length = 0;
    // Mangled names run to hundreds of bytes.
    while text[length..].first_chunk::<16>().is_some_and(|chunk| all(chunk, is_bare)) {
        length += 16;
    }
    length + text[length..].iter().take_while(|&&byte| is_name_byte(byte)).count()
}

#[inline]
pub fn is_bare_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit()) && all(name, is_bare)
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
    if all(text, is_unescaped) {
        out.extend_from_slice(text);
    } else {
        for &byte in text {
            match byte {
                b'\\' => out.extend_from_slice(b"\\\\"),
                _ if is_unescaped(byte) => out.push(byte),
                _ => push_escape(out, byte),
            }
        }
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

    #[test]
    fn measures_names_of_every_length() {
        for length in 0..50 {
            let text = format!("{}$, b", "a".repeat(length));
            assert_eq!(name_length(text.as_bytes()), length + 1);
        }
    }
}
