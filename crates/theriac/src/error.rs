use std::fmt;

/// Why IR, a pipeline or a rule file was refused. It displays as the binary prints it, which for
/// a fault in a file is `file:line:column: error: cause`, the line, and a caret.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    text: String,
    position: Option<(usize, usize)>,
    is_located: bool,
}

impl Error {
    pub(crate) fn new(text: impl fmt::Display, position: Option<(usize, usize)>) -> Error {
        Error { text: text.to_string(), position, is_located: position.is_some() }
    }

    /// For a text that starts with `file: error:`, and has no line to give.
    pub(crate) fn in_file(text: impl fmt::Display) -> Error {
        Error { text: text.to_string(), position: None, is_located: true }
    }

    /// Whether the message says where the fault is: at a position, or in a file that it names.
    pub fn is_located(&self) -> bool {
        self.is_located
    }

    /// The line and column of the fault in the text that was given, both counted from 1.
    /// Bitcode has no lines, so its faults have none.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl std::error::Error for Error {}
