//! Builds the kernels with `theriac opt -O2` and with LLVM's `opt -O2`, between the same front ends
//! and the same back end. It prints how long each optimizer takes, and how long its code runs.
//!
//!     cargo bench --bench run_time
//!
//! It needs `clang++`, `opt` and `llc` from LLVM 22, whose folder `LLVM_BIN` names.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use common::{Outcome, fastest, llvm_tool, run};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const RUNS: usize = 15;

fn printed_by(command: &mut Command) -> Outcome<String> {
    let output = command.output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(format!("{command:?}: {}", output.status).into()),
    }
}

fn unoptimized_modules(scratch: &Path) -> Outcome<[PathBuf; 2]> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/kernels");
    let [cpp, rust] = ["main.ll", "kernels.ll"].map(|name| scratch.join(name));
    run(Command::new(llvm_tool("clang++"))
        .args(["-std=c++20", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o"])
        .args([&cpp, &sources.join("main.cpp")]))?;
    run(Command::new("rustc")
        .args(["--edition=2024", "--crate-type=lib", "-O", "-Cno-prepopulate-passes"])
        .args(["--emit=llvm-ir", "-o"])
        .args([&rust, &sources.join("kernels.rs")]))?;
    Ok([cpp, rust])
}

/// The flags that link with Rust's standard library.
fn rust_library() -> Outcome<[String; 2]> {
    let folder = printed_by(Command::new("rustc").arg("--print=target-libdir"))?;
    let is_std = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libstd-"))
            && path
                .extension()
                .is_some_and(|extension| extension == std::env::consts::DLL_EXTENSION)
    };
    let library =
        Path::new(folder.trim()).read_dir()?.flatten().map(|entry| entry.path()).find(is_std);
    let library = library.ok_or("rustc has no shared standard library")?;
    Ok([library.display().to_string(), format!("-Wl,-rpath,{}", folder.trim())])
}

/// Builds `program`, and returns the time that the optimizer took.
fn build(optimizer: &[&str], modules: &[PathBuf], program: &Path) -> Outcome<Duration> {
    let (mut time, mut link) = (Duration::ZERO, Command::new(llvm_tool("clang++")));
    for module in modules {
        let (optimized, object) = (module.with_extension("opt.ll"), module.with_extension("o"));
        time += fastest(|| {
            let mut command = Command::new(optimizer[0]);
            run(command.args(&optimizer[1..]).args(["-O2", "-S", "-o"]).args([&optimized, module]))
        })?;
        run(Command::new(llvm_tool("llc"))
            .args(["-O2", "-relocation-model=pic", "-filetype=obj", "-o"])
            .args([&object, &optimized]))?;
        link.arg(object);
    }
    run(link.args(rust_library()?).arg("-o").arg(program)).map(|()| time)
}

/// The shortest time of each kernel in each program. The programs take turns, so that a busy machine
/// slows both alike.
fn time_kernels(programs: &[PathBuf; 2]) -> Outcome<BTreeMap<String, [f64; 2]>> {
    let (mut times, mut checksums) = (BTreeMap::new(), BTreeMap::new());
    for side in (0..2).cycle().take(2 * RUNS) {
        for line in printed_by(&mut Command::new(&programs[side]))?.lines() {
            let [name, checksum, seconds] = line.split(' ').collect::<Vec<_>>()[..] else {
                return Err(format!("a kernel printed '{line}'").into());
            };
            if checksums.entry(name.to_owned()).or_insert(checksum.to_owned()) != checksum {
                return Err(format!("the two builds of {name} disagree").into());
            }
            let best = &mut times.entry(name.to_owned()).or_insert([f64::MAX; 2])[side];
            *best = best.min(seconds.parse()?);
        }
    }
    Ok(times)
}

fn print_row(name: &str, [ours, theirs]: [f64; 2]) {
    println!("{name:24} {:8.1} ms {:8.1} ms {:8.2}", ours * 1e3, theirs * 1e3, ours / theirs);
}

fn main() -> Outcome<()> {
    let scratch = tempfile::tempdir()?;
    let modules = unoptimized_modules(scratch.path())?;
    let programs = ["theriac", "opt"].map(|name| scratch.path().join(name));
    let ours = build(&[env!("CARGO_BIN_EXE_theriac"), "opt", "-j1"], &modules, &programs[0])?;
    let theirs = build(&[&llvm_tool("opt")], &modules, &programs[1])?;

    println!("{:24} {:>11} {:>11} {:>8}", "", "theriac", "opt", "ratio");
    print_row("optimizing, one thread", [ours, theirs].map(|time| time.as_secs_f64()));
    let times = time_kernels(&programs)?;
    times.iter().for_each(|(name, &both)| print_row(name, both));
    let mean = |side: usize| {
        (times.values().map(|both| both[side].ln()).sum::<f64>() / times.len() as f64).exp()
    };
    print_row("running, geometric mean", [mean(0), mean(1)]);
    Ok(())
}
