//! Why a command could not do its work, and how the user is told.

use std::fmt::Display;
use std::io::Write;

#[derive(Debug)]
pub struct Failure(String);

impl Failure {
    /// Shown as `theriac: error: cause`.
    pub fn new(cause: impl Display) -> Failure {
        Failure(format!("theriac: error: {cause}"))
    }

    /// For a message that already starts with its `file:line:col: error:`.
    pub fn located(message: impl Display) -> Failure {
        Failure(message.to_string())
    }

    /// The reader of our output has gone, which is nothing to tell anyone.
    pub fn closed_pipe() -> Failure {
        Failure(String::new())
    }

    pub fn report(&self) {
        if !self.0.is_empty() {
            to_stderr(&format!("{}\n", self.0.trim_end()));
        }
    }
}

impl From<theriac::Error> for Failure {
    fn from(error: theriac::Error) -> Failure {
        if error.is_located() { Failure::located(error) } else { Failure::new(error) }
    }
}

/// Unlike `eprint!`, this does not panic when stderr is closed.
pub fn to_stderr(text: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = std::io::stderr().write_all(text.as_bytes());
}
