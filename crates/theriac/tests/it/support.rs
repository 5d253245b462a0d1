//! Running our binary and LLVM's tools.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const THERIAC: &str = env!("CARGO_BIN_EXE_theriac");

pub struct Finished {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Its output, once it is seen to have exited with 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

pub fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Finished {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        // It may well exit without reading.
        scope.spawn(move || pipe.write_all(stdin));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Finished {
        status: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

pub fn theriac(arguments: &[impl AsRef<OsStr>], stdin: impl AsRef<[u8]>) -> Finished {
    finish(Command::new(THERIAC).args(arguments), stdin)
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// One of LLVM 22's tools, from `LLVM_BIN` or where Debian puts it. Without it a test says that it
/// skips, except in CI, where it fails.
pub fn llvm_tool(name: &str) -> Option<PathBuf> {
    let folder =
        std::env::var_os("LLVM_BIN").map_or(PathBuf::from("/usr/lib/llvm-22/bin"), PathBuf::from);
    let tool = folder.join(name);
    if tool.exists() {
        return Some(tool);
    }
    assert!(std::env::var_os("CI").is_none(), "{} is missing", tool.display());
    // Not `eprintln!`, which the test harness would hide.
    let notice = format!("skipping what needs LLVM 22's {name}; install it or set LLVM_BIN\n");
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
    None
}

/// The entries of a folder, in order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}
