//! The user's cache of proofs. It is only a help: what cannot be read or written is passed over.

use std::path::PathBuf;

/// A record for each rule file, which `opt --rules` reads faster than a ledger.
pub const RULE_FILES: &str = "rule-files.proofs";

fn directory() -> Option<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared =
        || variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("THERIAC_CACHE_DIR").or_else(|| Some(shared()?.join("theriac")))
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
