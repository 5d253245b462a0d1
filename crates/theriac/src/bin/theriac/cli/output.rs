//! Writing results. A file is replaced whole or not at all.

mod replace;

use super::Failure;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub type Sink<'a> = &'a mut (dyn Write + Send);

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// The path, and each one that a chain of symbolic links leads to, even if nothing is there yet.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS)
}

/// The open file that a name such as `/dev/fd/3` stands for. It belongs to whoever opened it, so
/// it is written to and never replaced.
#[cfg(unix)]
fn descriptor(path: &Path) -> Option<io::Result<File>> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = folder_of(path).canonicalize().ok().filter(|folder| folder.ends_with("fd"))?;
    let is_own = folder == Path::new("/dev/fd")
        || Path::new("/proc/self").canonicalize().is_ok_and(|own| folder.starts_with(own));
    if !is_own {
        return folder.starts_with("/proc").then(|| OpenOptions::new().append(true).open(path));
    }
    // Opening it anew would not share its position, and the caller's next write would undo ours.
    Some(path.symlink_metadata().and_then(|_| {
        // SAFETY: the system has just listed it as open, and a caller's descriptor is never closed.
        let open = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
        open.try_clone_to_owned().map(File::from)
    }))
}

#[cfg(not(unix))]
fn descriptor(_: &Path) -> Option<io::Result<File>> {
    None
}

fn write_file(path: &Path, emit: impl FnOnce(Sink) -> io::Result<()>) -> io::Result<()> {
    if let Some(open) = links_from(path).find_map(|link| descriptor(&link)) {
        return emit(&mut open?);
    }
    let target = links_from(path).last().unwrap_or_default();
    // Renaming asks only the folder for permission, so this asks the file.
    let mut old = match OpenOptions::new().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return replace::create(&target, emit),
        opened => opened?,
    };
    match old.metadata()? {
        // A device or a pipe cannot be replaced.
        found if !found.is_file() => emit(&mut old),
        // The superuser may open it all the same.
        found if found.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
        _ => replace::replace(&target, &old, emit),
    }
}

/// Writes the chunks to a file, or to standard output for `-`.
pub fn write(path: &Path, chunks: &[impl AsRef<[u8]>]) -> Result<(), Failure> {
    let chunks: Vec<&[u8]> = chunks.iter().map(AsRef::as_ref).collect();
    stream(path, |out| chunks.iter().try_for_each(|chunk| out.write_all(chunk)))
}

/// As [`write`], for text that is made as it is written. The sink has no buffer.
pub fn stream(path: &Path, emit: impl FnOnce(Sink) -> io::Result<()>) -> Result<(), Failure> {
    let written = if path == Path::new("-") {
        emit(&mut io::stdout()).and_then(|()| io::stdout().flush())
    } else {
        write_file(path, emit)
    };
    written.map_err(|error| failure(path, &error))
}

/// What to say of a write that failed.
pub fn failure(path: &Path, error: &io::Error) -> Failure {
    match error.kind() {
        ErrorKind::BrokenPipe => Failure::closed_pipe(),
        _ if path == Path::new("-") => {
            Failure::new(format_args!("could not write to standard output: {error}"))
        }
        _ => Failure::new(format_args!("could not write '{}': {error}", path.display())),
    }
}

/// Unlike `print!`, this does not panic on a closed pipe.
pub fn to_stdout(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    write(Path::new("-"), &[text])
}
