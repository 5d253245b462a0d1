//! Where proofs are kept between runs.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use theriac_combine::BUILTIN_LEDGER;
use theriac_verify::prove::{Coverage, Fingerprint, Ledger, Options, Report};

use crate::cli::{Failure, cache, output};

const CACHE_FILE: &str = "proofs.ledger";
/// So that an interrupted run loses little.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Store {
    builtin: Ledger,
    /// `None` for the cache.
    path: Option<PathBuf>,
    state: Mutex<State>,
}

struct State {
    ledger: Ledger,
    saved: Ledger,
    saved_at: Instant,
}

fn cached() -> Ledger {
    Ledger::parse(&cache::read(CACHE_FILE)).unwrap_or_default()
}

fn read(path: &Path) -> Result<Ledger, Failure> {
    let name = path.display();
    match std::fs::read_to_string(path) {
        Ok(text) => Ledger::parse(&text).map_err(|error| {
            Failure::located(format_args!("{name}:{}:1: error: {}", error.line, error.message))
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Ledger::default()),
        Err(error) => Err(Failure::new(format_args!("could not read '{name}': {error}"))),
    }
}

impl Store {
    fn new(builtin: Ledger, ledger: Ledger, path: Option<PathBuf>) -> Store {
        let state = Mutex::new(State { saved: ledger.clone(), ledger, saved_at: Instant::now() });
        Store { builtin, path, state }
    }

    /// The built-in ledger and the user's cache.
    pub fn cache() -> Store {
        Store::new(Ledger::parse(BUILTIN_LEDGER).unwrap_or_default(), cached(), None)
    }

    pub fn ledger(path: &Path) -> Result<Store, Failure> {
        Ok(Store::new(Ledger::default(), read(path)?, Some(path.into())))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: Fingerprint, coverage: Coverage, options: &Options) -> Option<Report> {
        let state = self.state();
        let reports =
            [&self.builtin, &state.ledger].map(|ledger| ledger.get(key, coverage, options));
        reports.into_iter().flatten().max_by_key(|report| report.widths_proven.len()).cloned()
    }

    pub fn record(&self, name: &str, key: Fingerprint, report: &Report, options: &Options) {
        let mut state = self.state();
        state.ledger.record(name, key, report, options);
        let is_due = state.saved_at.elapsed() > SAVE_INTERVAL;
        drop(state);
        if is_due {
            // If this fails, so will the last save, which is reported.
            let _ = self.save();
        }
    }

    pub fn retain(&self, current: BTreeSet<Fingerprint>) {
        self.state().ledger.retain(|key| current.contains(&key));
    }

    pub fn save(&self) -> Result<(), Failure> {
        let mut state = self.state();
        state.saved_at = Instant::now();
        if state.ledger == state.saved {
            return Ok(());
        }
        if let Some(path) = &self.path {
            output::write(path, &[state.ledger.to_string()])?;
        } else {
            // Another run may have added to it meanwhile.
            let mut added = cached();
            added.retain(|key| !state.saved.contains(key));
            state.ledger.merge(added);
            cache::write(CACHE_FILE, &state.ledger.to_string());
        }
        state.saved = state.ledger.clone();
        Ok(())
    }
}
