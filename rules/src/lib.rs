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
