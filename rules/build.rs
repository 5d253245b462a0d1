//! Compiles the built-in rules, so that the program need not parse them when it starts.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, process};

use theriac_rules::{Source, Table, check};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=.");
    let mut files = Vec::new();
    for entry in fs::read_dir(".")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        files.extend(file.ends_with(".rules").then_some(file));
    }
    files.sort_by_key(|file| (file != "prelude.rules", file.clone()));
    // Messages name each file by its path in the repository.
    let names: Vec<_> = files.iter().map(|file| format!("rules/{file}")).collect();
    let texts = files.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let sources: Vec<_> =
        names.iter().zip(&texts).map(|(name, text)| Source { name, text }).collect();
    let rules = check(&sources).unwrap_or_else(|errors| {
        errors.iter().for_each(|error| eprintln!("{error}"));
        process::exit(1)
    });
    let entries: String = (names.iter().zip(&texts))
        .map(|(name, text)| format!("Source {{ name: {name:?}, text: {text:?} }},"))
        .collect();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("table.bin"), Table::new(&rules).bytes())?;
    fs::write(out.join("sources.rs"), format!("&[{entries}]"))?;
    Ok(())
}
