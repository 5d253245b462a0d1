//! A private folder for temporary files, which is removed even on Ctrl-C.

use crate::cli::{Failure, signals};
use signal_hook::iterator::Signals;
use std::io;
use std::path::Path;
use tempfile::TempDir;

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Scratch, Failure> {
        Scratch::create().map_err(|error| {
            Failure::new(format_args!("could not make a temporary folder: {error}"))
        })
    }

    fn create() -> io::Result<Scratch> {
        let mut signals = Signals::new(signals::fatal())?;
        let folder = tempfile::Builder::new().prefix("theriac-cc-").tempdir()?;
        let path = folder.path().to_owned();
        std::thread::Builder::new().spawn(move || {
            for signal in signals.forever() {
                // The process is about to end, and has nothing better to do if either fails.
                let _ = std::fs::remove_dir_all(&path);
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })?;
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}
