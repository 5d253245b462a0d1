//! Undoes what editors, shells and chat windows do to a file. Line numbers are kept.

use std::borrow::Cow;

use crate::error::Fault;
use crate::spelling::name_length;

/// The text as 8-bit bytes without a byte-order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => Cow::Borrowed(rest),
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => from_utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => from_utf16(bytes, u16::from_be_bytes),
        _ => Cow::Borrowed(bytes),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Cow<'static, [u8]> {
    let units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    Cow::Owned(String::from_utf16_lossy(&units).into_bytes())
}

/// Whether the bytes start like LLVM bitcode, bare or in its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// What follows the marks of a Markdown code fence, if the line is one.
fn fence_language(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii();
    let marks = line.iter().take_while(|byte| matches!(byte, b'`' | b'~')).count();
    (marks >= 3).then(|| line[marks..].trim_ascii())
}

/// Empties every line outside the Markdown code blocks that hold IR. `None` without a fence.
pub fn unfence(text: &[u8]) -> Option<Vec<u8>> {
    let lines = || {
        let lines = text.split(|&byte| byte == b'\n');
        lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
    };
    let languages: Vec<_> = lines().filter_map(fence_language).collect();
    let is_llvm = |language: &[u8]| {
        ["llvm", "ll", "llvm-ir", "ir"]
            .iter()
            .any(|name| language.eq_ignore_ascii_case(name.as_bytes()))
    };
    // A block of C or of shell commands often stands beside the one marked as IR.
    let only_marked = languages.iter().any(|language| is_llvm(language));
    // One bare fence is half of a pair, and the IR may be on either side of it.
    let lone = matches!(languages[..], [[]]);
    let (mut inside, mut wanted) = (false, lone);
    let mut kept = Vec::with_capacity(text.len());
    for line in lines() {
        match fence_language(line) {
            Some(language) => {
                inside = !inside;
                wanted =
                    lone || inside && (!only_marked || is_llvm(language) || language.is_empty());
            }
            None if wanted => kept.extend_from_slice(line),
            None => {}
        }
        kept.push(b'\n');
    }
    (!languages.is_empty()).then_some(kept)
}

/// Whether the line has a name like the ones in `@square(int)(i32 %x)` and `@ns::count`.
fn has_demangled_name(text: &[u8], at: usize) -> bool {
    let at = at.min(text.len());
    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
    let line =
        text[start..].split(|&byte| byte == b'\n' || byte == b';').next().unwrap_or_default();
    let has_pair = |rest: &[u8]| memchr::memmem::find(rest, b")(").is_some();
    let mut names = line.split(|&byte| byte == b'@').skip(1).map(|rest| &rest[name_length(rest)..]);
    names.any(|after| {
        after.starts_with(b"::") || matches!(after, [b'(' | b'<', ..]) && has_pair(after)
    })
}

/// Adds to a message what the line suggests has really gone wrong.
pub fn add_likely_cause(text: &[u8], fault: Fault, ends_open: bool) -> Fault {
    let rest = text.get(fault.at()..).unwrap_or_default().trim_ascii_end();
    let line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_curly = |bytes: &[u8]| matches!(bytes, [0xe2, 0x80, 0x9c | 0x9d]);
    let cause = if line.windows(3).any(is_curly) && !fault.message().contains("curly") {
        "this line has a curly quote: replace it with a straight \""
    } else if has_demangled_name(text, fault.at()) {
        "a name here looks demangled: in Compiler Explorer, turn off \"Demangle identifiers\""
    } else if ends_open && line.len() == rest.len() && !fault.message().contains("end of the file")
    {
        "a bracket is still open at the end of the file: is it cut short?"
    } else {
        return fault;
    };
    Fault::new(fault.at(), format!("{}; {cause}", fault.message()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_every_unicode_form() {
        let little: Vec<u8> = "; é".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "; é".encode_utf16().flat_map(u16::to_be_bytes).collect();
        let marked = [[&[0xff, 0xfe], &little[..]].concat(), [&[0xfe, 0xff], &big[..]].concat()];
        for bytes in marked.into_iter().chain([little, big, "\u{feff}; é".into()]) {
            assert_eq!(&*decode(&bytes), "; é".as_bytes());
        }
    }

    #[test]
    fn keeps_the_blocks_of_ir_on_their_lines() {
        let kept = unfence(b"See:\n```c\nint x;\n```\n```llvm\nIR\n```\nThanks").unwrap();
        assert_eq!(kept, b"\n\n\n\n\nIR\n\n\n");
        assert_eq!(unfence(b"IR\n```").unwrap(), b"IR\n\n");
        assert_eq!(unfence(b"IR"), None);
    }
}
