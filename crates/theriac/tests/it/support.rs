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
    /// Its output, as one JSON object a line.
    #[cfg(feature = "verify")]
    pub fn objects(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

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

/// Spells out `%t = entry`, `%t = anchor`, `%t = loop %u` and `use %t`, a convergent call of
/// `@callee`. Any other line stays.
pub fn convergent_call(line: &str) -> String {
    let bundle = |token| format!("[\"convergencectrl\"(token {token})]");
    let control =
        |name, kind| format!("{name} = call token @llvm.experimental.convergence.{kind}()");
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, "=", kind @ ("entry" | "anchor")] => control(name, kind),
        [name, "=", "loop", token] => format!("{} {}", control(name, "loop"), bundle(token)),
        ["use", token] => format!("call void @callee() convergent {}", bundle(token)),
        _ => line.to_owned(),
    }
}

/// The result of `theriac opt -S`, which LLVM must accept.
#[track_caller]
pub fn optimized(passes: &str, module: &str) -> String {
    let run = theriac(&["opt", "-S", &format!("-passes={passes}")], module);
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""), "{module}");
    if let Some(opt) = llvm_tool("opt") {
        let checked = finish(Command::new(opt).arg("-disable-output"), &run.stdout);
        assert_eq!(checked.status, Some(0), "{module}{}", checked.stderr);
    }
    run.stdout
}

/// Puts each choice in place of the `$` in a module. The result must hold `sign` for all of
/// `with`, and for none of `without`, so that neither half can pass by accident.
#[track_caller]
pub fn check_choices(passes: &str, module: &str, sign: &str, with: &[&str], without: &[&str]) {
    for choice in with.iter().chain(without) {
        let result = optimized(passes, &module.replace('$', choice));
        assert_eq!(
            result.contains(sign),
            with.contains(choice),
            "`{sign}` under `{choice}`:\n{result}"
        );
    }
}

/// The entries of a folder, in order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}
