//! Tests of reading and printing through the crate's public functions.

mod errors;
mod layout;
mod llvm23;
mod mutation;
mod pasted;
mod size;
mod streaming;
mod upgrades;

/// Modules that `opt -S` of LLVM 22 prints unchanged.
const CANONICAL: [&str; 4] = [
    include_str!("../canonical/globals.ll"),
    include_str!("../canonical/instructions.ll"),
    include_str!("../canonical/repetition.ll"),
    include_str!("../canonical/debug-info.ll"),
];

/// Returns the module as it is printed, or the error.
fn reprint(text: impl AsRef<[u8]>) -> String {
    match theriac_text::parse("<stdin>", text.as_ref()) {
        Ok(module) => theriac_text::to_string(&module),
        Err(error) => error.to_string(),
    }
}

/// Works like [`reprint`], but leaves out the module's name, comments and empty lines.
fn essentials(text: &str) -> String {
    let is_kept = |line: &&str| {
        !line.is_empty() && !line.starts_with(';') && !line.starts_with("source_filename")
    };
    reprint(text).lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}
