//! `--rules`: a user's rule files, each proven once and then found in the cache.

use std::path::{Path, PathBuf};

use theriac::{Pipeline, Rules};

use crate::cli::{Failure, cache, input};

/// Has the pipeline try the rules of `files`, in order, and then the built-in ones.
pub fn add_to(pipeline: Pipeline, files: &[PathBuf]) -> Result<Pipeline, Failure> {
    let loaded = files.iter().map(|file| load(file)).collect::<Result<Vec<_>, _>>()?;
    Ok(loaded.iter().rfold(pipeline, Pipeline::with_rules))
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
