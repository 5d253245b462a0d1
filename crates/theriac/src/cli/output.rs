//! Writing results. A file is replaced whole or not at all.

use super::Failure;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

type Sink<'a> = &'a mut (dyn Write + Send);

/// Holds back Ctrl-C and its kin while `work` has a temporary file, then lets them take effect.
#[cfg(unix)]
fn uninterrupted<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::flag;
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock};

    static STATE: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
        let (idle, caught) = (Arc::new(AtomicBool::new(true)), Arc::new(AtomicUsize::new(0)));
        // Without a handler the write is still atomic; only a temporary file may stay behind.
        for signal in [SIGINT, SIGTERM, SIGHUP] {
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

/// Where a chain of symbolic links ends, even if nothing is there yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}

/// Swaps two files in one step. Renaming one over the other would make ext4 start writing it to
/// the disk, which takes longer than printing it. As with opt's output, a power cut may lose it.
#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

fn replace_file(path: &Path, emit: impl FnOnce(Sink) -> io::Result<()>) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        // A device or a pipe cannot be replaced.
        return emit(&mut OpenOptions::new().write(true).open(path)?);
    }
    let path = link_target(path);
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    uninterrupted(|| {
        let mut temporary = tempfile::Builder::new()
            .prefix(".theriac-")
            .make_in(folder, |path| File::create_new(path))?;
        emit(temporary.as_file_mut())?;
        if let Some(existing) = existing {
            temporary.as_file().set_permissions(existing.permissions())?;
            if exchange(temporary.path(), &path) {
                return temporary.close();
            }
        }
        temporary.persist(&path).map(drop).map_err(|failed| failed.error)
    })
}

/// Writes the chunks to a file, or to standard output for `-`.
pub fn write(path: &Path, chunks: &[impl AsRef<[u8]>]) -> Result<(), Failure> {
    let chunks: Vec<&[u8]> = chunks.iter().map(AsRef::as_ref).collect();
    stream(path, |out| chunks.iter().try_for_each(|chunk| out.write_all(chunk)))
}

/// As [`write`], for text that is made as it is written. The sink has no buffer.
pub fn stream(path: &Path, emit: impl FnOnce(Sink) -> io::Result<()>) -> Result<(), Failure> {
    let is_stdout = path == Path::new("-");
    let written = if is_stdout {
        emit(&mut io::stdout()).and_then(|()| io::stdout().flush())
    } else {
        replace_file(path, emit)
    };
    written.map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::closed_pipe(),
        _ if is_stdout => Failure::new(format_args!("could not write to standard output: {error}")),
        _ => Failure::new(format_args!("could not write '{}': {error}", path.display())),
    })
}

/// Unlike `print!`, this does not panic on a closed pipe.
pub fn to_stdout(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    write(Path::new("-"), &[text])
}
