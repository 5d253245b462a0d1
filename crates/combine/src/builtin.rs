//! The built-in rules, as the build script compiled them.

use std::sync::LazyLock;

use theriac_rules::{Source, Table};

/// The rule files. The first is the prelude, which has definitions and no rules.
pub static BUILTIN_SOURCES: &[Source] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

pub fn builtin_rules() -> &'static Table {
    static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/table.bin"));
    static TABLE: LazyLock<Table> = LazyLock::new(|| Table::from_bytes(BYTES.into()));
    &TABLE
}

/// The record of the proofs of the built-in rules.
pub static BUILTIN_LEDGER: &str = include_str!("../rules/proofs.ledger");
