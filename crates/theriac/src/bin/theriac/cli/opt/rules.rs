//! `--rules`: a user's rule files, each proven once and then found in the cache.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use theriac::Rules;
use theriac_rules::Table;

use crate::cli::{Failure, cache, input};

/// The rules of `files`, in order, and then the built-in ones. `None` if there are no files.
pub fn table(files: &[PathBuf]) -> Result<Option<Arc<Table>>, Failure> {
    let loaded = files.iter().map(|file| load(file)).collect::<Result<Vec<_>, _>>()?;
    Ok(loaded.iter().rfold(None, |later, rules| Some(Arc::new(rules.ahead_of(later.as_deref())))))
}

/// Refuses a `name` that no rule of `table`, or else no built-in one, has.
pub fn check_exists(name: Option<&str>, table: Option<&Table>) -> Result<(), Failure> {
    let Some(name) = name else { return Ok(()) };
    let exists = table
        .unwrap_or_else(|| theriac_combine::builtin_rules())
        .rules()
        .any(|rule| rule.name == name);
    exists.then_some(()).ok_or_else(|| Failure::new(format_args!("there is no rule `{name}`")))
}

fn load(file: &Path) -> Result<Rules, Failure> {
    let (name, text) = input::read_text(file)?;
    let records = cache::read(cache::RULE_FILES);
    #[cfg(feature = "verify")]
    return match Rules::recorded(&name, &text, &records).map_err(Failure::located)? {
        Some(rules) => Ok(rules),
        None => crate::cli::prove::for_use(&name, &text),
    };
    #[cfg(not(feature = "verify"))]
    Rules::with_proofs(&name, &text, &records).map_err(Failure::located)
}
