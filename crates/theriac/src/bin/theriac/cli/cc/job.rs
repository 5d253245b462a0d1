//! One process that clang's driver would start.

use crate::cli::Failure;
use crate::cli::failure::to_stderr;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, PartialEq, Debug)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Succeeded,
    Failed(u8),
}

impl Job {
    /// It is a failure of ours if the job cannot start, or if a signal ends it.
    pub fn run(&self) -> Result<Ending, Failure> {
        let program = self.program.display();
        let status = Command::new(&self.program).args(&self.arguments).status();
        let status = status
            .map_err(|error| Failure::new(format_args!("could not run '{program}': {error}")))?;
        match status.code() {
            Some(0) => Ok(Ending::Succeeded),
            Some(code) => Ok(Ending::Failed(code as u8)),
            None => Err(Failure::new(format_args!("'{program}' was ended by {status}"))),
        }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// The place of the argument after the last `flag`.
    pub fn position_of_value(&self, flag: &str) -> Option<usize> {
        Some(self.arguments.windows(2).rposition(|pair| pair[0] == flag)? + 1)
    }

    pub fn value_of(&self, flag: &str) -> Option<&OsStr> {
        Some(&self.arguments[self.position_of_value(flag)?])
    }

    /// The file that the job writes, unless that is standard output.
    pub fn output(&self) -> Option<&OsStr> {
        self.value_of("-o").filter(|&path| path != "-")
    }

    /// An older object must not outlive a failed compile. As in clang, a device such as `/dev/null`
    /// and a read-only file stay.
    pub fn remove_output(&self) {
        let is_removable = |path: &&OsStr| {
            let found = Path::new(path).symlink_metadata();
            found.is_ok_and(|found| found.is_file() && !found.permissions().readonly())
        };
        if let Some(path) = self.output().filter(is_removable) {
            // The job's own failure is the one to report.
            let _ = std::fs::remove_file(path);
        }
    }

    /// Clang's own jobs explain themselves; the driver adds a line for any other.
    pub fn report_failure(&self, status: u8) {
        if !self.has("-cc1") && !self.has("-cc1as") {
            let program = self.program.display();
            to_stderr(&format!("theriac: error: '{program}' failed with exit code {status}\n"));
        }
    }
}
