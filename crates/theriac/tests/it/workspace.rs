//! Holds the crates to the dependencies that `docs/architecture.md` allows. Above all, the checker
//! must not trust what it checks, and the optimizer must build without a solver.

use crate::support::{entries, repository};

/// Each crate, and all that it may use, directly or not.
const ALLOWED: &[(&str, &str)] = &[
    ("analysis", "base ir semantics"),
    ("base", ""),
    ("bitcode", "base ir"),
    ("capi", ""),
    ("combine", "analysis base builtin-rules ir rules semantics"),
    ("cost", "base ir"),
    (
        "explore",
        "analysis base builtin-rules combine interp ir prove rules semantics smt text verify",
    ),
    ("interp", "base ir semantics"),
    ("ir", "base"),
    ("passes", "analysis base combine cost ir rules semantics"),
    ("prove", "base interp ir rules semantics smt verify"),
    ("python", ""),
    ("rules", "base"),
    ("semantics", "base"),
    ("smt", "base"),
    ("text", "base ir"),
    ("verify", "base interp ir semantics smt"),
];

#[test]
fn crates_depend_only_on_what_they_may() {
    for folder in
        entries(&repository().join("crates")).iter().filter(|folder| !folder.ends_with("theriac"))
    {
        let (name, allowed) =
            ALLOWED.iter().find(|(name, _)| folder.ends_with(name)).expect("every crate is listed");
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let section = manifest
            .lines()
            .skip_while(|line| *line != "[dependencies]")
            .skip(1)
            .take_while(|line| !line.starts_with('['));
        for used in
            section.filter_map(|line| line.strip_prefix("theriac-")?.split(['.', ' ']).next())
        {
            assert!(allowed.split(' ').any(|allowed| allowed == used), "{name} depends on {used}");
        }
    }
}

#[test]
fn the_binary_uses_only_the_library() {
    let mut paths = vec![repository().join("crates/theriac/src/bin")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(entries(&path));
        } else {
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(!text.contains("theriac_"), "{} names an internal crate", path.display());
        }
    }
}
