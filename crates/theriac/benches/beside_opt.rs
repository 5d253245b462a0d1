//! Times `theriac opt` beside LLVM's `opt`, text in and text out, and prints the ratios.
//!
//!     cargo bench --bench beside_opt -- [FILE.ll...]
//!
//! Without files, it uses the unoptimized IR of some of this workspace's crates. `LLVM_BIN` names
//! the folder of LLVM 22's tools.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const PIPELINE: &str = "-passes=sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,gvn,simplifycfg,instcombine<no-verify-fixpoint>";
const OWN_CRATES: [&str; 3] = ["theriac-ir", "theriac-text", "theriac-analysis"];
const RUNS: usize = 3;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy, Default)]
struct Measurement {
    time: Duration,
    instructions: usize,
}

fn run(command: &mut Command) -> Outcome<()> {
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

/// The fastest of a few runs, and the instructions that are left.
fn measure(tool: &[&str], module: &Path, output: &Path) -> Outcome<Measurement> {
    let mut time = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        run(Command::new(tool[0])
            .args(&tool[1..])
            .args([PIPELINE, "-S", "-o"])
            .arg(output)
            .arg(module))?;
        time = time.min(start.elapsed());
    }
    let is_instruction = |line: &&[u8]| matches!(line, [b' ', b' ', b'%' | b'a'..=b'z', ..]);
    let instructions =
        std::fs::read(output)?.split(|&byte| byte == b'\n').filter(is_instruction).count();
    Ok(Measurement { time, instructions })
}

fn print_row(name: &str, [opt, one, all]: [Measurement; 3]) {
    println!(
        "{name:40} {:8.3} s {:11.2}x {:11.2}x {:13.3}",
        opt.time.as_secs_f64(),
        opt.time.div_duration_f64(one.time),
        opt.time.div_duration_f64(all.time),
        all.instructions as f64 / opt.instructions as f64,
    );
}

fn main() -> Outcome<()> {
    let scratch = tempfile::tempdir()?;
    // Cargo starts a benchmark in its package's folder; the shell's is what the user means.
    let invoked_in = std::env::var_os("PWD").map(PathBuf::from).unwrap_or_default();
    let named = std::env::args_os().skip(1).filter(|argument| argument != "--bench");
    let mut modules: Vec<PathBuf> = named.map(|file| invoked_in.join(file)).collect();
    if modules.is_empty() {
        modules = OWN_CRATES
            .iter()
            .map(|name| emit_own_ir(name, scratch.path()))
            .collect::<Outcome<_>>()?;
    }
    let opt =
        std::env::var("LLVM_BIN").unwrap_or_else(|_| "/usr/lib/llvm-22/bin".to_owned()) + "/opt";
    let theriac = env!("CARGO_BIN_EXE_theriac");
    let tools: [&[&str]; 3] = [&[&opt], &[theriac, "opt", "-j1"], &[theriac, "opt"]];

    println!(
        "{:40} {:>10} {:>12} {:>12} {:>13}",
        "module", "opt", "one thread", "all threads", "instructions"
    );
    let mut totals = [Measurement::default(); 3];
    for module in &modules {
        let mut row = totals;
        for ((tool, cell), total) in tools.iter().zip(&mut row).zip(&mut totals) {
            *cell = measure(tool, module, &scratch.path().join("out.ll"))?;
            total.time += cell.time;
            total.instructions += cell.instructions;
        }
        print_row(&module.file_name().unwrap_or_default().to_string_lossy(), row);
    }
    print_row("total", totals);
    Ok(())
}
