//! Reads tokens straight from the bytes. There is no token type: the parser asks for what it
//! expects. Between calls the cursor always stands on the first byte of a token.

use std::borrow::Cow;
use std::fmt;

use crate::bytes::{run_length, short_number};
use crate::error::{Fault, Parsed, fail};
use crate::spelling::{is_name_byte, name_length, push_name};

/// What follows `%`, `@` or `$`, or precedes a label's colon.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Name<'_> {
    /// Empty for a number.
    pub fn text(&self) -> &[u8] {
        match self {
            Name::Number(_) => &[],
            Name::Text(text) => text,
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Number(number) => number.fmt(out),
            Name::Text(text) => {
                let mut spelled = Vec::new();
                push_name(&mut spelled, text);
                out.write_str(&String::from_utf8_lossy(&spelled))
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// Returns a cursor on the first token at or after `at`.
    pub fn new(text: &'a [u8], at: usize) -> Self {
        let mut cursor = Cursor { text, at };
        cursor.skip_blanks();
        cursor
    }

    /// Returns the next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.ahead(0)
    }

    #[inline(always)]
    pub fn ahead(&self, distance: usize) -> u8 {
        self.text.get(self.at + distance).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Skips a token of `length` bytes and the blanks after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        self.at += usize::from(self.peek() == b' ');
        if MAY_BE_BLANK[usize::from(self.peek())] {
            self.skip_blanks();
        }
    }

    /// Moves to the first token from `at` on. It is fastest when `at` is the end of a line.
    #[inline(always)]
    pub fn next_line(&mut self, at: usize) {
        self.at = at;
        match self.rest() {
            [b'\n', b' ', b' ', b'%' | b'a'..=b'z', ..] => self.at += 3,
            [b'\n', b'!' | b'@', ..] => self.at += 1,
            [b'\n', b'\n', b'0'..=b'9' | b'a'..=b'z', ..] => self.at += 2,
            _ => self.skip_blanks(),
        }
    }

    fn skip_blanks(&mut self) {
        let mut rest = self.rest();
        loop {
            rest = match rest {
                [b' ' | b'\n', ..] => {
                    &rest[run_length(rest, |byte| (byte == b' ') | (byte == b'\n'))..]
                }
                [b'\t' | b'\r', tail @ ..] => tail,
                [b';', ..] => &rest[run_length(rest, |byte| (byte != b'\n') & (byte != b'\r'))..],
                [b'/' | 0 | 0x80.., ..] => match rare_blank_length(rest) {
                    0 => break,
                    length => &rest[length..],
                },
                _ => break,
            };
        }
        self.at = self.text.len() - rest.len();
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    /// Returns the run of name characters here, which may be empty, without consuming it.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..name_length(rest)]
    }

    /// Works like [`Cursor::word`], but returns an empty word for a label.
    #[inline(always)]
    pub fn keyword(&self) -> &'a [u8] {
        let word = self.word();
        if self.ahead(word.len()) == b':' { &[] } else { word }
    }

    #[inline(always)]
    pub fn is_at(&self, keyword: &str) -> bool {
        self.rest().starts_with(keyword.as_bytes()) && {
            let next = self.ahead(keyword.len());
            !is_name_byte(next) && next != b':'
        }
    }

    #[inline(always)]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.is_at(keyword);
        if found {
            self.advance(keyword.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("'{keyword}'"))) }
    }

    /// Passes the keyword here if `meaning` knows it.
    #[inline(always)]
    pub fn eat_one_of<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.keyword();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    #[inline(always)]
    pub fn expect_one_of<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Parsed<T> {
        self.eat_one_of(meaning).ok_or_else(|| self.expected(what))
    }

    /// Passes a comma, unless it starts the metadata attachments that end an instruction.
    #[inline(always)]
    pub fn eat_inner_comma(&mut self) -> bool {
        let mut after = *self;
        let inner = after.eat(b',') && after.peek() != b'!';
        if inner {
            self.at = after.at;
        }
        inner
    }

    /// Steps through a bracketed list. Returns true before each item, and false once `close` is
    /// consumed.
    #[inline(always)]
    pub fn next_item(&mut self, is_first: bool, close: u8) -> Parsed<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("',' or '{}'", char::from(close))))
        }
    }

    /// Scans the digits after `skip` bytes, and returns their value, unless it overflows, and where
    /// they end.
    #[inline(always)]
    pub fn digits(&self, skip: usize) -> (Option<u64>, usize) {
        let (mut value, mut end) = (0u64, skip);
        while let digit @ b'0'..=b'9' = self.ahead(end) {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            end += 1;
        }
        match end - skip {
            0 => (None, end),
            1..20 => (Some(value), end),
            _ => (as_str(&self.rest()[skip..end]).parse().ok(), end),
        }
    }

    #[inline]
    pub fn unsigned(&mut self) -> Parsed<u64> {
        let Some((value, length)) = short_number(self.rest()) else { return self.long_unsigned() };
        self.advance(length);
        Ok(value.into())
    }

    #[cold]
    fn long_unsigned(&mut self) -> Parsed<u64> {
        if let (Some(value), end) = self.digits(0) {
            self.advance(end);
            return Ok(value);
        }
        let word = self.word();
        let hexadecimal = word.strip_prefix(b"u0x").map(as_str);
        if let Some(Ok(value)) = hexadecimal.map(|digits| u64::from_str_radix(digits, 16)) {
            self.advance(word.len());
            return Ok(value);
        }
        if self.peek().is_ascii_digit() {
            fail!(self.at, "this number is too large: the limit is {}", u64::MAX);
        }
        Err(self.expected("an unsigned integer"))
    }

    #[inline]
    pub fn unsigned_up_to(&mut self, limit: u64) -> Parsed<u64> {
        let at = self.at;
        let value = self.unsigned()?;
        if value > limit {
            fail!(at, "this number is too large: the limit is {limit}");
        }
        Ok(value)
    }

    #[inline]
    pub fn unsigned32(&mut self) -> Parsed<u32> {
        Ok(self.unsigned_up_to(u32::MAX.into())? as u32)
    }

    pub fn signed(&mut self) -> Parsed<i64> {
        let negative = self.peek() == b'-';
        let (magnitude, end) = self.digits(negative.into());
        let value = magnitude.map(|value| i128::from(value) * if negative { -1 } else { 1 });
        let Some(value) = value.and_then(|value| i64::try_from(value).ok()) else {
            return Err(self.expected("a signed integer of at most 64 bits"));
        };
        self.advance(end);
        Ok(value)
    }

    /// Reads a string in double quotes, with its escapes replaced.
    pub fn string(&mut self) -> Parsed<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string in double quotes"));
        }
        let (text, length) = self.quoted(0)?;
        self.advance(length);
        Ok(text)
    }

    /// Scans the string that opens after `skip` bytes, and returns it and where it ends.
    fn quoted(&self, skip: usize) -> Parsed<(Cow<'a, [u8]>, usize)> {
        let body = &self.rest()[skip + 1..];
        let special = run_length(body, |byte| (byte != b'"') & (byte != b'\\'));
        if body.get(special) == Some(&b'"') {
            return Ok((Cow::Borrowed(&body[..special]), skip + special + 2));
        }
        let Some(length) = memchr::memchr(b'"', body) else {
            fail!(self.at, "this string is still open at the end of the file: a '\"' is missing");
        };
        Ok((Cow::Owned(unescape(&body[..length])), skip + length + 2))
    }

    /// Reads the name after the one-byte sigil here.
    #[inline(always)]
    pub fn name(&mut self) -> Parsed<Name<'a>> {
        let (name, end) = match self.ahead(1) {
            b'0'..=b'9' => match self.digits(1) {
                (Some(number), end) if number < u32::MAX.into() => {
                    (Name::Number(number as u32), end)
                }
                _ => return Err(Fault::new(self.at, "this number is too large for a name")),
            },
            b'"' => self.quoted_name(1)?,
            _ => {
                let rest = &self.rest()[1..];
                let length = name_length(rest);
                if length == 0 {
                    return Err(Cursor { at: self.at + 1, ..*self }.expected("a name"));
                }
                (Name::Text(Cow::Borrowed(&rest[..length])), length + 1)
            }
        };
        self.advance(end);
        Ok(name)
    }

    fn quoted_name(&self, skip: usize) -> Parsed<(Name<'a>, usize)> {
        let (text, end) = self.quoted(skip)?;
        if matches!(text, Cow::Owned(_)) && text.contains(&0) {
            fail!(self.at, "a name cannot contain a NUL character");
        }
        Ok((Name::Text(text), end))
    }

    /// Passes a block's label with its colon, if one is here.
    #[inline]
    pub fn label(&mut self) -> Parsed<Option<Name<'a>>> {
        let word = self.word();
        let (name, end) = match self.digits(0) {
            _ if self.peek() == b'"' => self.quoted_name(0)?,
            (Some(number), end) if end == word.len() && number < u32::MAX.into() => {
                (Name::Number(number as u32), end)
            }
            _ => (Name::Text(Cow::Borrowed(word)), word.len()),
        };
        if end == 0 || self.ahead(end) != b':' {
            return Ok(None);
        }
        self.at += end + 1;
        // Most labels have a comment that lists their predecessors.
        self.at += run_length(self.rest(), |byte| byte == b' ');
        if self.peek() == b';' {
            self.at += run_length(self.rest(), |byte| (byte != b'\n') & (byte != b'\r'));
        }
        self.next_line(self.at);
        Ok(Some(name))
    }

    /// Reads the `name` of `!name`.
    pub fn metadata_name(&mut self) -> Parsed<Cow<'a, [u8]>> {
        let rest = self.rest().strip_prefix(b"!").unwrap_or_default();
        let length = rest.iter().take_while(|&&byte| is_name_byte(byte) || byte == b'\\').count();
        let name = &rest[..length];
        if name.first().is_none_or(u8::is_ascii_digit) {
            return Err(self.expected("a metadata name, such as '!dbg'"));
        }
        self.advance(length + 1);
        Ok(if name.contains(&b'\\') { Cow::Owned(unescape(name)) } else { Cow::Borrowed(name) })
    }

    /// Passes one token of any kind.
    pub fn skip_token(&mut self) -> Parsed<()> {
        match self.peek() {
            b'"' => drop(self.string()?),
            _ if self.is_at_end() => return Err(self.expected("a closing bracket")),
            _ => self.advance(self.word().len().max(1)),
        }
        Ok(())
    }

    /// Passes one token, or a bracket with all that it holds.
    pub fn skip_group(&mut self) -> Parsed<()> {
        let mut depth = 0usize;
        loop {
            match self.peek() {
                b'(' | b'{' => depth += 1,
                b')' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.skip_token()?;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Fault {
        self.expected(&format!("'{}'", char::from(byte)))
    }

    /// Makes an error that says what was expected and what was found.
    #[cold]
    pub fn expected(&self, what: &str) -> Fault {
        Fault::new(self.at, format!("expected {what}, but found {}", self.describe()))
    }

    fn describe(&self) -> String {
        let rest = self.rest();
        let head = String::from_utf8_lossy(&rest[..rest.len().min(4)]);
        let Some(first) = head.chars().next() else {
            return "the end of the file: is it cut short?".into();
        };
        let code = format!("U+{:04X}", u32::from(first));
        match first {
            '\u{201c}'..='\u{201f}' | '\u{2018}' | '\u{2019}' | '«' | '»' | '\u{2033}' => {
                format!("the curly quote {first} ({code}): replace it with a straight \"")
            }
            '\u{2010}'..='\u{2015}' | '\u{2212}' => {
                format!("the dash {first} ({code}): replace it with a plain -")
            }
            '×' => format!("the sign × ({code}): replace it with the letter x"),
            '…' => {
                format!("the ellipsis … ({code}): replace it with ... or with what was left out")
            }
            '\u{fffd}' => format!("the byte 0x{:02X}: is this a text file?", rest[0]),
            '\x1b' => "a terminal escape code: save the file again without colours".into(),
            _ if !first.is_ascii_graphic() => format!("the character {code}"),
            _ if rest.starts_with(b"/*") => {
                "a comment that is open until the end of the file".into()
            }
            _ if rest.starts_with(b"//") => "'//': comments in LLVM IR start with ';'".into(),
            _ if rest.starts_with(b"=>") => {
                "'=>': this is Alive2's notation; LLVM IR needs two functions, @src and @tgt".into()
            }
            _ => {
                let sigil = usize::from(matches!(first, '%' | '@' | '!' | '#'));
                let length = (sigil + name_length(&rest[sigil..])).clamp(1, 60);
                format!("'{}'", as_str(&rest[..length]))
            }
        }
    }
}

static MAY_BE_BLANK: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, 0..=b' ' | b';' | b'/' | 0x80..);
        byte += 1;
    }
    table
};

/// Returns the length of a block comment, or of a space that web pages and word processors put in.
#[cold]
fn rare_blank_length(text: &[u8]) -> usize {
    match text {
        [0, ..] => 1,
        [b'/', b'*', body @ ..] => memchr::memmem::find(body, b"*/").map_or(0, |end| end + 4),
        [0xc2, 0xa0, ..] => 2,
        [0xe2, 0x80, 0x80..=0x8f | 0xaf, ..]
        | [0xe2, 0x81, 0x9f | 0xa0, ..]
        | [0xe3, 0x80, 0x80, ..]
        | [0xef, 0xbb, 0xbf, ..] => 3,
        _ => 0,
    }
}

/// Converts a word, which is always ASCII, to a string.
pub fn as_str(word: &[u8]) -> &str {
    str::from_utf8(word).unwrap_or_default()
}

/// Replaces `\\` and `\XX`. Any other backslash stands for itself.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| (byte & 15) + 9 * (byte >> 6);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [b'\\', high, low, rest @ ..]
                if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
            {
                (digit(*high) << 4 | digit(*low), rest)
            }
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cursor(text: &str) -> Cursor<'_> {
        Cursor::new(text.as_bytes(), 0)
    }

    #[test]
    fn skips_comments_and_unicode_spaces() {
        assert_eq!(cursor("; a\r\n\t/* b\n*/\u{a0}\u{200b}ret void").word(), b"ret");
    }

    #[test]
    fn a_label_is_not_a_keyword() {
        assert!(cursor("align 4").is_at("align"));
        assert!(!cursor("align:").is_at("align"));
        assert!(!cursor("align.x").is_at("align"));
    }

    #[test]
    fn strings_keep_stray_backslashes() {
        assert_eq!(&*cursor(r#""a\0a\\41\q\4""#).string().unwrap(), b"a\n\\41\\q\\4");
    }

    #[test]
    fn numbers_do_not_wrap() {
        assert_eq!(cursor("18446744073709551615").unsigned().unwrap(), u64::MAX);
        assert!(cursor("18446744073709551616").unsigned().is_err());
        assert_eq!(cursor("-9223372036854775808").signed().unwrap(), i64::MIN);
        assert!(cursor("9223372036854775808").signed().is_err());
    }
}
