//! Compiles the built-in rules, so that the program need not parse them when it starts. Each gets
//! the types at which the ledger says that it may fire.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, process};

use theriac_rules::{Rule, Source, Table, TypeSet, check, digest};

/// The value of `name=` in a line of the ledger.
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

/// A rule that the ledger lacks, as after an edit, fires nowhere until it is proven.
fn limit_to_proven_types(rules: &mut [Rule], ledger: &str) {
    let lines: HashMap<_, _> =
        ledger.lines().filter_map(|line| Some((field(line, "rule")?, line))).collect();
    let mut unproven = Vec::new();
    for family in rules.chunk_by_mut(|a, b| a.name == b.name) {
        let line = lines.get(digest(family).as_str()).copied();
        unproven.extend(line.is_none().then(|| family[0].name.clone()));
        let [mut proven, mut tested] = ["types", "tested-types"].map(|name| {
            line.and_then(|line| TypeSet::parse_list(field(line, name)?)).into_iter().flatten()
        });
        for rule in family {
            let types = proven.next().unwrap_or_default().union(&tested.next().unwrap_or_default());
            rule.proven_types = Some(Box::new(types));
        }
    }
    if let [first, others @ ..] = &unproven[..] {
        println!(
            "cargo::warning={first} and {} more rules fire nowhere until you run \
             `theriac prove --ledger rules/proofs.ledger` and build again",
            others.len()
        );
    }
}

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
    let mut rules = check(&sources).unwrap_or_else(|errors| {
        errors.iter().for_each(|error| eprintln!("{error}"));
        process::exit(1)
    });
    limit_to_proven_types(&mut rules, &fs::read_to_string("proofs.ledger")?);
    let entries: String = (names.iter().zip(&texts))
        .map(|(name, text)| format!("Source {{ name: {name:?}, text: {text:?} }},"))
        .collect();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("table.bin"), Table::new(&rules).bytes())?;
    fs::write(out.join("sources.rs"), format!("&[{entries}]"))?;
    Ok(())
}
