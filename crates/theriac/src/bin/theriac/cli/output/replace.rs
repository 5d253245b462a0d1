//! Replacing a regular file whole or not at all.

use std::fs::{File, Metadata};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Sink, folder_of};

/// Holds back Ctrl-C and its kin while `work` has a temporary file, then lets them take effect.
#[cfg(unix)]
fn uninterrupted<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    use signal_hook::consts::{SIGINT, SIGXFSZ};
    use signal_hook::flag;
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock};

    static STATE: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
        let (idle, caught) = (Arc::new(AtomicBool::new(true)), Arc::new(AtomicUsize::new(0)));
        // Without a handler the write is still atomic; only a temporary file may stay behind.
        let is_fatal = |&signal: &i32| signal != SIGINT || !crate::cli::interrupt::is_caught();
        for signal in crate::cli::signals::fatal().filter(is_fatal) {
            let _ = flag::register_conditional_default(signal, idle.clone());
            let _ = flag::register_usize(signal, caught.clone(), signal as usize);
        }
        // Past a file size limit, the write then fails like one to a full disk.
        let _ = flag::register(SIGXFSZ, Arc::default());
        (idle, caught)
    });
    let (idle, caught) = &*STATE;
    idle.store(false, SeqCst);
    let result = work();
    idle.store(true, SeqCst);
    match caught.load(SeqCst) {
        0 => result,
        signal => signal_hook::low_level::emulate_default_handler(signal as i32).and(result),
    }
}

#[cfg(not(unix))]
fn uninterrupted<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    work()
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(".theriac-")
        .make_in(folder_of(path), |new| File::create_new(new))
}

/// A new file that can take the place of the `old` one, with no change but to its contents.
fn stand_in(path: &Path, old: &Metadata) -> Option<NamedTempFile> {
    let temporary = temporary_beside(path).ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let new = temporary.as_file().metadata().ok().filter(|_| old.nlink() == 1)?;
        if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
            fchown(temporary.as_file(), Some(old.uid()), Some(old.gid())).ok()?;
        }
    }
    temporary.as_file().set_permissions(old.permissions()).ok()?;
    Some(temporary)
}

/// Writes into the file itself. The end goes first, so that a lack of room shows while the old
/// contents are still there.
fn overwrite(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let (old_size, size) = (file.metadata()?.len(), bytes.len() as u64);
    let split = old_size.min(size.saturating_sub(1));
    let (start, end) = bytes.split_at(split as usize);
    file.seek(SeekFrom::Start(split))?;
    file.write_all(end).inspect_err(|_| _ = file.set_len(old_size))?;
    file.rewind()?;
    file.write_all(start)?;
    file.set_len(size)
}

/// Makes a file where there is none.
pub fn create(path: &Path, emit: impl FnOnce(Sink) -> io::Result<()>) -> io::Result<()> {
    uninterrupted(|| {
        let mut temporary = temporary_beside(path)?;
        emit(temporary.as_file_mut())?;
        temporary.persist(path).map(drop).map_err(|failed| failed.error)
    })
}

/// Gives new contents to the `old` file, which is at `path` and open for writing.
pub fn replace(
    path: &Path,
    old: &File,
    emit: impl FnOnce(Sink) -> io::Result<()>,
) -> io::Result<()> {
    uninterrupted(|| {
        let Some(mut temporary) = stand_in(path, &old.metadata()?) else {
            let mut bytes = Vec::new();
            emit(&mut bytes)?;
            return overwrite(old, &bytes);
        };
        emit(temporary.as_file_mut())?;
        // A file that is mounted by itself, as in a container, cannot be renamed over.
        let renamed = temporary.persist(path).map(drop);
        renamed.or_else(|failed| overwrite(old, &std::fs::read(failed.file.path())?))
    })
}
