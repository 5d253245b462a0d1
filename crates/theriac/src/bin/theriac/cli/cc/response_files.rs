//! Looks into `@file` arguments for the flags that clang's driver keeps to itself.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Returns the arguments and the words of their response files, in no particular order. Returns
/// `None` if a response file is a pipe, since only one run of the driver could read that.
pub fn all_words(arguments: &[OsString]) -> Option<HashSet<OsString>> {
    let (mut pending, mut words) = (arguments.to_vec(), HashSet::new());
    while let Some(word) = pending.pop() {
        if words.insert(word.clone())
            && let Some(path) = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes)
            && let Ok(found) = fs::metadata(path)
        {
            // The driver reports a file that cannot be read.
            let text = found.is_file().then(|| fs::read(path).unwrap_or_default())?;
            pending.extend(shlex::bytes::Shlex::new(&text).map(OsString::from_vec));
        }
    }
    Some(words)
}
