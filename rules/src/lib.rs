//! The built-in rules: their text, the table that the build script compiles from it, and the record
//! of their proofs.
//!
//! This crate holds only data. It never matches or proves a rule.

use std::sync::LazyLock;

use theriac_rules::{Source, Table};

/// The rule files. The first is the prelude, which has definitions and no rules.
pub static BUILTIN_SOURCES: &[Source] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The decision table of all the built-in rules.
#[inline]
pub fn builtin_rules() -> &'static Table {
    static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/table.bin"));
    static TABLE: LazyLock<Table> = LazyLock::new(|| Table::from_bytes(BYTES.into()));
    &TABLE
}

/// The record of the proofs of the built-in rules.
pub static BUILTIN_LEDGER: &str = include_str!("../proofs.ledger");

/// The rules that fire at the usual types even where the solver finds no proof in its time. There
/// they are tested with random inputs. `docs/proving.md` names them too. After a change to
/// this list, prove the rule again with `--rule`, since the build goes by the ledger.
pub static ONLY_TESTED: &[&str] = &[
    "add-long-multiplication",
    "add-scaled-masks",
    "always-overflows",
    "and-intervals",
    "and-intervals-one-bit-apart",
    "compare-constant-quotient-above",
    "compare-scaled-down",
    "compare-sdiv",
    "compare-shifted-one-above",
    "compare-shifted-one-below",
    "equal-scaled-odd",
    "extreme-of-both",
    "fcmp-beyond-maximum",
    "fcmp-beyond-minimum",
    "fdiv-by-power-of-two",
    "or-intervals",
    "or-intervals-one-bit-apart",
    "select-clear-bit-applies",
    "select-set-bit-applies",
    "srem-scaled-twice",
];
