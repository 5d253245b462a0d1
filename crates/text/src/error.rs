//! Errors and warnings, with the place in the file that they are about.

use std::fmt;

/// How much of a long line is shown on each side of the caret.
const CONTEXT: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Severity {
    Error,
    Warning,
}

/// Displays as `file:line:column: error: message`, the line, and a caret.
#[doc(alias = "SMDiagnostic")]
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column, counted in characters from 1.
    pub column: usize,
    pub severity: Severity,
    pub message: String,
    excerpt: String,
}

impl Error {
    pub(crate) fn locate(file: &str, text: &[u8], fault: Fault, severity: Severity) -> Error {
        let (at, message) = *fault.0;
        // The end of the file is shown after its last token, not on an empty line.
        let at = if at >= text.len() { text.trim_ascii_end().len() } else { at };
        let start = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |newline| newline + 1);
        let end =
            memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |newline| at + newline);
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', &text[..start])
            .filter(|&end| !text[end..].starts_with(b"\r\n"));
        let before = String::from_utf8_lossy(&text[start..at]);
        let after = String::from_utf8_lossy(&text[at..end]);
        let width = before.chars().count();
        Error {
            file: file.to_owned(),
            line: line_ends.count() + 1,
            column: width + 1,
            severity,
            message: message.chars().map(printable).collect(),
            excerpt: excerpt(&before, width, after.trim_end()),
        }
    }
}

fn excerpt(before: &str, width: usize, after: &str) -> String {
    let hidden = width.saturating_sub(CONTEXT);
    let mut line = String::from(if hidden > 0 { "..." } else { "" });
    line.extend(before.chars().skip(hidden).map(printable));
    let indent: String = line.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    line.extend(after.chars().take(CONTEXT).map(printable));
    if after.chars().nth(CONTEXT).is_some() {
        line.push_str("...");
    }
    format!("{line}\n{indent}^")
}

/// Replaces a control character, so that none from the input reaches the terminal.
fn printable(character: char) -> char {
    if character.is_control() && character != '\t' { '\u{fffd}' } else { character }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Error { file, line, column, severity, message, excerpt } = self;
        let severity = if *severity == Severity::Error { "error" } else { "warning" };
        write!(out, "{file}:{line}:{column}: {severity}: {message}\n{excerpt}")
    }
}

impl std::error::Error for Error {}

/// A byte offset and a message. It is boxed so that the parser's results fit in registers.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<(usize, String)>);

pub(crate) type Parsed<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub fn new(at: usize, message: impl Into<String>) -> Fault {
        Fault(Box::new((at, message.into())))
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }

    pub fn at(&self) -> usize {
        self.0.0
    }
}

/// Returns a fault at an offset, with a formatted message.
macro_rules! fail {
    ($at:expr, $($message:tt)+) => {
        return Err($crate::error::Fault::new($at, format!($($message)+)))
    };
}
pub(crate) use fail;

#[cfg(test)]
mod tests {
    use super::*;

    fn show(text: &str, at: usize) -> String {
        Error::locate("a.ll", text.as_bytes(), Fault::new(at, "bad"), Severity::Error).to_string()
    }

    #[test]
    fn caret_follows_tabs_and_wide_characters() {
        assert_eq!(show("x\n\té y\r\nz", 6), "a.ll:2:4: error: bad\n\té y\n\t  ^");
    }

    #[test]
    fn end_of_file_is_shown_after_the_last_token() {
        assert_eq!(show("ab\n\n", 4), "a.ll:1:3: error: bad\nab\n  ^");
    }

    #[test]
    fn long_lines_are_cut_and_escapes_are_hidden() {
        let shown = show(&format!("{0}\x1b{0}", "a".repeat(5000)), 5000);
        assert!(shown.starts_with("a.ll:1:5001: error: bad\n...aaa"));
        assert!(shown.len() < 400 && !shown.contains('\x1b'));
    }
}
