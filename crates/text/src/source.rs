//! Undoes what editors, shells and chat windows do to a file. Line numbers are kept.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::error::Fault;
use crate::spelling::name_length;

/// Removes a byte-order mark, and converts the text to UTF-8 if the mark says UTF-16.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        // IR strings hold arbitrary bytes, which decoding as UTF-8 would replace.
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

/// Returns what follows the marks of a Markdown code fence, if the line is one.
fn fence_language(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii();
    let marks = line.iter().take_while(|byte| matches!(byte, b'`' | b'~')).count();
    (marks >= 3).then(|| line[marks..].trim_ascii())
}

/// Returns whether a Markdown code fence starts at `at`, with only spaces before it on its line.
pub fn is_fence_at(text: &[u8], at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let previous = before.iter().rfind(|&&byte| !matches!(byte, b' ' | b'\t'));
    matches!(previous, None | Some(b'\n' | b'\r'))
        && fence_language(&after[..after.len().min(3)]).is_some()
}

/// Empties every line outside the Markdown code blocks that hold IR. Returns `None` if there is no
/// fence.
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

/// Returns whether the line has a name like the ones in `@square(int)(i32 %x)` and `@ns::count`.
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

/// Adds the likely cause to an error message, where the text suggests one.
pub fn add_likely_cause(text: &[u8], fault: Fault, ends_open: bool) -> Fault {
    let rest = text.get(fault.at()..).unwrap_or_default().trim_ascii_end();
    let line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_curly = |bytes: &[u8]| matches!(bytes, [0xe2, 0x80, 0x9c | 0x9d]);
    let cause = if memchr::memchr(0, text).is_some() {
        "the file has NUL bytes, as UTF-16 without a byte-order mark does: save it as UTF-8"
    } else if line.windows(3).any(is_curly) && !fault.message().contains("curly") {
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
    fn decodes_by_the_byte_order_mark() {
        let little: Vec<u8> = "; é".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "; é".encode_utf16().flat_map(u16::to_be_bytes).collect();
        let marked = [[&[0xff, 0xfe], &little[..]].concat(), [&[0xfe, 0xff], &big[..]].concat()];
        for bytes in marked.into_iter().chain(["\u{feff}; é".into()]) {
            assert_eq!(&*decode(&bytes), "; é".as_bytes());
        }
        assert_eq!(&*decode(&little), little);
        assert_eq!(&*decode(b"\xef\xbb\xbf\xe9"), b"\xe9");
    }

    #[test]
    fn keeps_the_blocks_of_ir_on_their_lines() {
        let kept = unfence(b"See:\n```c\nint x;\n```\n```llvm\nIR\n```\nThanks").unwrap();
        assert_eq!(kept, b"\n\n\n\n\nIR\n\n\n");
        assert_eq!(unfence(b"IR\n```").unwrap(), b"IR\n\n");
        assert_eq!(unfence(b"IR"), None);
    }
}
