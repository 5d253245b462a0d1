//! What the benchmarks share: their pipeline, their input and their way of timing.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const DEFAULT_PASSES: &str = "default<O2>";
const OWN_CRATES: [&str; 3] = ["theriac-ir", "theriac-text", "theriac-analysis"];
const RUNS: usize = 3;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

/// The pipeline to time, which the variable `PASSES` may name.
pub fn passes() -> String {
    std::env::var("PASSES").unwrap_or_else(|_| DEFAULT_PASSES.to_owned())
}

/// One of LLVM 22's tools, from `LLVM_BIN` or where Debian puts it.
pub fn llvm_tool(name: &str) -> String {
    let folder = std::env::var("LLVM_BIN").unwrap_or_else(|_| "/usr/lib/llvm-22/bin".to_owned());
    format!("{folder}/{name}")
}

pub fn run(command: &mut Command) -> Outcome<()> {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?}: {status}").into()),
        Err(error) => Err(format!("{command:?}: {error}").into()),
    }
}

fn emit_own_ir(name: &str, scratch: &Path) -> Outcome<PathBuf> {
    let module = scratch.join(name).with_extension("ll");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["rustc", "--quiet", "--release", "--lib", "--package", name, "--target-dir"])
        .arg(scratch);
    run(cargo.args([
        "--",
        "-Cno-prepopulate-passes",
        &format!("--emit=llvm-ir={}", module.display()),
    ]))?;
    Ok(module)
}

/// The files named on the command line, or else the unoptimized IR of some of this workspace's
/// crates, which is written to `scratch`.
pub fn modules(scratch: &Path) -> Outcome<Vec<PathBuf>> {
    // Cargo starts a benchmark in its package's folder; the shell's is what the user means.
    let invoked_in = std::env::var_os("PWD").map(PathBuf::from).unwrap_or_default();
    let named = std::env::args_os().skip(1).filter(|argument| argument != "--bench");
    let named: Vec<PathBuf> = named.map(|file| invoked_in.join(file)).collect();
    match named.is_empty() {
        true => OWN_CRATES.iter().map(|name| emit_own_ir(name, scratch)).collect(),
        false => Ok(named),
    }
}

/// The shortest time of a few runs.
pub fn fastest(mut work: impl FnMut() -> Outcome<()>) -> Outcome<Duration> {
    (0..RUNS).try_fold(Duration::MAX, |best, _| {
        let start = Instant::now();
        work().map(|()| best.min(start.elapsed()))
    })
}
