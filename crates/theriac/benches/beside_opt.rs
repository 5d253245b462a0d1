//! Times `theriac opt` beside LLVM's `opt`, text in and text out, and prints the ratios.
//!
//!     cargo bench --bench beside_opt -- [FILE.ll...]
//!
//! Without files, it uses the unoptimized IR of some of this workspace's crates. `LLVM_BIN` names
//! the folder of LLVM 22's tools, and `PASSES` a pipeline other than `default<O2>`.

mod common;

use common::{Outcome, fastest, llvm_tool, passes, run};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

#[derive(Clone, Copy, Default)]
struct Measurement {
    time: Duration,
    instructions: usize,
}

/// The fastest of a few runs, and the instructions that are left.
fn measure(tool: &[&str], module: &Path, output: &Path) -> Outcome<Measurement> {
    let time = fastest(|| {
        let mut command = Command::new(tool[0]);
        run(command
            .args(&tool[1..])
            .args(["-S", "-passes", &passes(), "-o"])
            .arg(output)
            .arg(module))
    })?;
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
    let modules = common::modules(scratch.path())?;
    let opt = llvm_tool("opt");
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
