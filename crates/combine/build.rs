//! Compiles the built-in rules, so that the program need not parse them when it starts.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, process};

use theriac_rules::{Source, Table, check};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut names = Vec::new();
    for entry in fs::read_dir("rules")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        names.extend(name.ends_with(".rules").then(|| format!("rules/{name}")));
    }
    names.sort_by_key(|name| (name != "rules/prelude.rules", name.clone()));
    let texts = names.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let sources: Vec<_> =
        names.iter().zip(&texts).map(|(name, text)| Source { name, text }).collect();
    let rules = check(&sources).unwrap_or_else(|errors| {
        errors.iter().for_each(|error| eprintln!("{error}"));
        process::exit(1)
    });
    let include = |name| {
        let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/", {name:?})"#);
        format!("Source {{ name: {name:?}, text: include_str!({path}) }},")
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("table.bin"), Table::new(&rules).bytes())?;
    fs::write(
        out.join("sources.rs"),
        format!("&[{}]", names.iter().map(include).collect::<String>()),
    )?;
    Ok(())
}
