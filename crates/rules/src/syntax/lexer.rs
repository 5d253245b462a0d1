//! Splits a rule file into tokens.

use crate::error::{Checked, Span, ends_line};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum TokenKind {
    Word,
    Number,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
    pub line: u32,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "(", ")", ",", ".", ":", "@", "[", "]", "=>", "==", "=", "!=", "!", "&&", "&", "||", "|", "^",
    "~", "+", "-", "*", "<<", ">>u", ">>s", "<=u", "<=s", ">=u", ">=s", "<u", "<s", ">u", ">s",
    "/u", "/s", "%u", "%s",
];

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn tokenize(text: &str, source: u32) -> Checked<Vec<Token<'_>>> {
    let bytes = text.as_bytes();
    let run = |from: usize, accept: &dyn Fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|&&byte| accept(byte)).count()
    };
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = if text.starts_with('\u{feff}') { 3 } else { 0 };
    let mut line = 1;
    while let Some(&byte) = bytes.get(start) {
        let span = |end: usize| Span { source, start: start as u32, end: end as u32 };
        let (kind, end) = if byte.is_ascii_whitespace() {
            line += u32::from(ends_line(bytes, start));
            start += 1;
            continue;
        } else if byte == b'#' {
            start = run(start, &|byte| !matches!(byte, b'\n' | b'\r'));
            continue;
        } else if is_word_byte(byte)
            && tokens.last().is_some_and(|last| matches!(last.text, "rule" | "in"))
        {
            (TokenKind::Word, run(start, &|byte| is_word_byte(byte) || byte == b'-'))
        } else if byte.is_ascii_digit() {
            (TokenKind::Number, run(start, &|byte| is_word_byte(byte) || byte == b'.'))
        } else if is_word_byte(byte) {
            (TokenKind::Word, run(start, &is_word_byte))
        } else if let Some(symbol) = symbol_at(&bytes[start..]) {
            (TokenKind::Symbol, start + symbol.len())
        } else if matches!(byte, b'<' | b'>' | b'/' | b'%') {
            return span(start).fail("this operator needs a `u` or an `s`, as in `<u` or `>>s`");
        } else {
            let found = text[start..].chars().next().unwrap_or_default();
            return span(start).fail(format!("unexpected character {found:?}"));
        };
        tokens.push(Token { kind, text: &text[start..end], span: span(end), line });
        start = end;
    }
    Ok(tokens)
}

fn symbol_at(rest: &[u8]) -> Option<&'static str> {
    SYMBOLS.iter().copied().find(|symbol| {
        let runs_into_word = || {
            symbol.ends_with(['u', 's'])
                && rest.get(symbol.len()).copied().is_some_and(is_word_byte)
        };
        rest.starts_with(symbol.as_bytes()) && !runs_into_word()
    })
}
