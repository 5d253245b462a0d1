//! What `blame` checks: files of IR, and the sources of a build.

use std::path::{Path, PathBuf};

use super::compile_commands::Compile;
use crate::cli::{Failure, input};

pub enum Input {
    File(PathBuf),
    Source(Compile),
}

impl Input {
    pub fn path(&self) -> &Path {
        match self {
            Input::File(path) => path,
            Input::Source(compile) => &compile.file,
        }
    }

    /// The pipeline that the build runs on it.
    pub fn pipeline(&self) -> Option<String> {
        let Input::Source(compile) = self else { return None };
        Some(format!("default<{}>", compile.level()))
    }

    /// Its IR, or why there is none.
    pub fn read(&self) -> Result<input::Bytes, String> {
        match self {
            Input::File(path) => {
                input::read(path).map(|source| source.bytes).map_err(|_| "it cannot be read".into())
            }
            Input::Source(compile) => compile.unoptimized().map(input::Bytes::Owned),
        }
    }
}

/// Links to folders are not followed, since they may form a cycle.
pub fn files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let unreadable = |path: &Path, error| {
        Failure::new(format_args!("could not read '{}': {error}", path.display()))
    };
    let (mut found, mut folders) = (Vec::new(), Vec::new());
    for input in inputs {
        let is_folder = input != Path::new("-")
            && input.metadata().map_err(|error| unreadable(input, error))?.is_dir();
        if is_folder { folders.push(input.clone()) } else { found.push(input.clone()) }
    }
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().map_err(|error| unreadable(&folder, error))? {
            let path = entry.map_err(|error| unreadable(&folder, error))?.path();
            if path.is_dir() && !path.is_symlink() {
                folders.push(path);
            } else if path.is_file()
                && path.extension().is_some_and(|extension| extension == "ll" || extension == "bc")
            {
                found.push(path);
            }
        }
    }
    found.sort();
    found.dedup();
    if found.is_empty() && !inputs.is_empty() {
        return Err(Failure::new("there is no *.ll or *.bc file to check"));
    }
    Ok(found)
}
