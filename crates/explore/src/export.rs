//! Writes rules as the proofs and the tests that a patch to LLVM's InstCombine needs.

mod case;
mod check_lines;
mod constants;
mod function;
mod instances;
mod lit;
mod proof;

pub(crate) use function::{combine, view};
pub use lit::export_tests;
pub use proof::export_proofs;
pub(crate) use proof::typical_pairs;

use theriac_rules::Rule;

/// The rule's name as a part of a function's.
fn identifier(rule: &Rule) -> String {
    rule.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// The comment lines that hold `text`.
fn comment(text: &str) -> String {
    text.lines().map(|line| format!("; {line}\n")).collect()
}
