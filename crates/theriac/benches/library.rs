//! Times the library beside the `theriac` binary, from file to file, and prints the ratios.
//!
//!     cargo bench --bench library -- [FILE.ll...]
//!
//! Like the binary, it allocates with mimalloc.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use common::{Outcome, fastest, passes, run};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use theriac::{Module, ParseOptions, Pipeline};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn with_binary(input: &Path, output: &Path) -> Outcome<()> {
    let mut theriac = Command::new(env!("CARGO_BIN_EXE_theriac"));
    run(theriac.args(["opt", "-S", "-passes", &passes(), "-o"]).arg(output).arg(input))
}

fn with_module(input: &Path, output: &Path) -> Outcome<()> {
    let mut module = Module::parse(&input.to_string_lossy(), fs::read(input)?)?;
    passes().parse::<Pipeline>()?.run(&mut module)?;
    Ok(module.write_to(File::create(output)?)?)
}

fn with_streaming(input: &Path, output: &Path) -> Outcome<()> {
    let (pipeline, options) = (passes().parse::<Pipeline>()?, ParseOptions::default());
    let optimized = pipeline.optimize(&input.to_string_lossy(), fs::read(input)?, &options)?;
    Ok(optimized.write_to(File::create(output)?).map(drop)?)
}

fn print_row(name: &str, [binary, module, streaming]: [Duration; 3]) {
    println!(
        "{name:40} {:8.3} s {:18.2} {:18.2}",
        binary.as_secs_f64(),
        module.div_duration_f64(binary),
        streaming.div_duration_f64(binary),
    );
}

fn main() -> Outcome<()> {
    let scratch = tempfile::tempdir()?;
    let inputs = common::modules(scratch.path())?;
    println!("{:40} {:>10} {:>18} {:>18}", "module", "binary", "parse, run, write", "optimize");
    let mut totals = [Duration::ZERO; 3];
    for input in &inputs {
        let (mut row, mut texts) = (totals, Vec::new());
        for (index, way) in [with_binary, with_module, with_streaming].into_iter().enumerate() {
            let output = scratch.path().join("out.ll");
            row[index] = fastest(|| way(input, &output))?;
            totals[index] += row[index];
            texts.push(fs::read(output)?);
        }
        if texts.iter().any(|text| *text != texts[0]) {
            return Err(format!("the outputs for {} differ", input.display()).into());
        }
        print_row(&input.file_name().unwrap_or_default().to_string_lossy(), row);
    }
    print_row("total", totals);
    Ok(())
}
