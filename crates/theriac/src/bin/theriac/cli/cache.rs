//! The user's cache of proofs. It only saves time, so a failure to read or write it is ignored.

use etcetera::BaseStrategy;
use std::path::PathBuf;

/// A record for each rule file, which `opt --rules` reads faster than a ledger.
pub const RULE_FILES: &str = "rule-files.proofs";

fn directory() -> Option<PathBuf> {
    let chosen = std::env::var_os("THERIAC_CACHE_DIR").filter(|value| !value.is_empty());
    let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("theriac"));
    chosen.map(PathBuf::from).or_else(usual)
}

pub fn read(name: &str) -> String {
    directory()
        .and_then(|directory| std::fs::read_to_string(directory.join(name)).ok())
        .unwrap_or_default()
}

#[cfg(feature = "verify")]
pub fn write(name: &str, text: &str) {
    if let Some(directory) =
        directory().filter(|directory| std::fs::create_dir_all(directory).is_ok())
    {
        let _ = super::output::write(&directory.join(name), &[text]);
    }
}
