//! Rule files, and errors that point into them.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The path, for messages.
    pub name: &'a str,
    pub text: &'a str,
}

/// A range of bytes in one of the sources.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(crate) struct Span {
    pub source: u32,
    pub start: u32,
    pub end: u32,
}

/// An error that has not been given its line yet.
#[derive(Debug)]
pub(crate) struct Problem {
    pub span: Span,
    pub message: String,
}

pub(crate) type Checked<T> = Result<T, Problem>;

impl Span {
    pub fn to(self, last: Span) -> Span {
        // A family's members bring in tokens from the rule's header.
        if last.end < self.start { self } else { Span { end: last.end, ..self } }
    }

    pub fn problem(self, message: impl Into<String>) -> Problem {
        Problem { span: self, message: message.into() }
    }

    pub fn fail<T>(self, message: impl Into<String>) -> Checked<T> {
        Err(self.problem(message))
    }

    pub fn text<'a>(self, sources: &[Source<'a>]) -> &'a str {
        &sources[self.source as usize].text[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub source_line: String,
}

/// Whether this byte is the last of a line end: LF, CR LF or a lone CR.
pub(crate) fn ends_line(text: &[u8], at: usize) -> bool {
    text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n')
}

impl Problem {
    pub fn locate(self, sources: &[Source]) -> Error {
        let source = sources[self.span.source as usize];
        let before = &source.text[..self.span.start as usize];
        let line_start = before.rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
        let line_ends = (0..before.len()).filter(|&at| ends_line(source.text.as_bytes(), at));
        let line = source.text[line_start..].split(['\n', '\r']).next().unwrap_or_default();
        Error {
            file: source.name.to_owned(),
            line: line_ends.count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
            message: self.message,
            source_line: line.to_owned(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Error { file, line, column, message, source_line } = self;
        let shown: String =
            source_line.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
        let indent = " ".repeat(*column as usize - 1);
        write!(out, "{file}:{line}:{column}: error: {message}\n{shown}\n{indent}^")
    }
}

impl std::error::Error for Error {}
