use std::fmt;

/// Why IR, a pipeline or a rule file was refused. It displays as the binary prints it, which for
/// a fault in a file is `file:line:column: error: cause`, the line, and a caret.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    text: String,
    position: Option<(usize, usize)>,
}

impl Error {
    pub(crate) fn new(text: impl fmt::Display, position: Option<(usize, usize)>) -> Error {
        Error { text: text.to_string(), position }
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
