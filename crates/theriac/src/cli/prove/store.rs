//! Where proofs are kept between runs.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use theriac_verify::prove::{Fingerprint, Ledger, Options, Report};

use crate::cli::{Failure, output};

const BUILTIN_LEDGER: &str = include_str!("../../../../../rules/proofs.ledger");
/// So that an interrupted run loses little.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Store {
    builtin: Ledger,
    path: Option<PathBuf>,
    /// A cache is only a help: one that cannot be read or written is passed over.
    is_cache: bool,
    state: Mutex<State>,
}

struct State {
    ledger: Ledger,
    saved: Ledger,
    saved_at: Instant,
}

fn cache_directory() -> Option<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared =
        || variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("THERIAC_CACHE_DIR").or_else(|| Some(shared()?.join("theriac")))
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
    fn new(builtin: Ledger, ledger: Ledger, path: Option<PathBuf>, is_cache: bool) -> Store {
        let state = Mutex::new(State { saved: ledger.clone(), ledger, saved_at: Instant::now() });
        Store { builtin, path, is_cache, state }
    }

    /// The built-in ledger and the user's cache.
    pub fn cache() -> Store {
        let path = cache_directory().map(|directory| directory.join("proofs.ledger"));
        let cached = path.as_deref().and_then(|path| read(path).ok()).unwrap_or_default();
        Store::new(Ledger::parse(BUILTIN_LEDGER).unwrap_or_default(), cached, path, true)
    }

    pub fn ledger(path: &Path) -> Result<Store, Failure> {
        Ok(Store::new(Ledger::default(), read(path)?, Some(path.into()), false))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: Fingerprint, options: &Options) -> Option<Report> {
        let state = self.state();
        let reports = [&self.builtin, &state.ledger].map(|ledger| ledger.get(key, options));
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
        let Some(path) = self.path.as_ref().filter(|_| state.ledger != state.saved) else {
            return Ok(());
        };
        if self.is_cache {
            // Another run may have added to it meanwhile.
            let mut added = read(path).unwrap_or_default();
            added.retain(|key| !state.saved.contains(key));
            state.ledger.merge(added);
            let _ = path.parent().map(std::fs::create_dir_all);
        }
        match output::write(path, &[state.ledger.to_string()]) {
            Ok(()) => state.saved = state.ledger.clone(),
            Err(failure) if !self.is_cache => return Err(failure),
            Err(_) => {}
        }
        Ok(())
    }
}
