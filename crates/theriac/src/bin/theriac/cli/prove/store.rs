//! Where proofs are kept between runs.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use theriac::prover::{Ledger, Prover};

use crate::cli::{Failure, cache, output};

const CACHE_FILE: &str = "proofs.ledger";
/// The ledger is saved this often, so that an interrupted run loses little.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Store {
    /// `None` for the cache.
    path: Option<PathBuf>,
    /// The ledger as it was last read or saved, and when that was.
    saved: Mutex<(Ledger, Instant)>,
}

fn cached() -> Ledger {
    Ledger::parse(CACHE_FILE, &cache::read(CACHE_FILE)).unwrap_or_default()
}

fn read(path: &Path) -> Result<Ledger, Failure> {
    let name = path.display().to_string();
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(Ledger::parse(&name, &text)?),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Ledger::default()),
        Err(error) => Err(Failure::new(format_args!("could not read '{name}': {error}"))),
    }
}

impl Store {
    /// Gives a prover the proofs of the file at `path`, or else those of the user's cache and the
    /// built-in ones.
    pub fn open(path: Option<&Path>) -> Result<(Store, Prover), Failure> {
        let (ledger, prover) = match path {
            Some(path) => (read(path)?, Prover::new()),
            None => (cached(), Prover::new().with_builtin_proofs()),
        };
        let saved = Mutex::new((ledger.clone(), Instant::now()));
        Ok((Store { path: path.map(Into::into), saved }, prover.with_ledger(ledger)))
    }

    pub fn save_if_due(&self, prover: &Prover) {
        if self.saved.lock().is_ok_and(|saved| saved.1.elapsed() > SAVE_INTERVAL) {
            // If this fails, so will the last save, which is reported.
            let _ = self.save(prover.ledger());
        }
    }

    pub fn save(&self, ledger: Ledger) -> Result<(), Failure> {
        let (saved, saved_at) = &mut *self.saved.lock().unwrap_or_else(PoisonError::into_inner);
        *saved_at = Instant::now();
        if ledger == *saved {
            return Ok(());
        }
        if let Some(path) = &self.path {
            output::write(path, &[ledger.to_string()])?;
        } else {
            // Another run may have added to it meanwhile.
            let mut merged = ledger.clone();
            merged.add_new(cached(), saved);
            cache::write(CACHE_FILE, &merged.to_string());
        }
        *saved = ledger;
        Ok(())
    }
}
