//! Reads and writes LLVM 22's textual IR, byte for byte as `opt -S` prints it.
//!
//! Both directions work on functions in parallel, and neither result depends on the number of
//! threads. Bad input gives a located [`Error`]: never a panic, and never a changed module.
//!
//! This crate never optimizes, beyond the folding of constant expressions that LLVM's own reader
//! does, and it opens no files.

mod bytes;
mod error;
mod expression;
mod float;
mod keywords;
mod parse;
mod print;
mod source;
mod spelling;

pub use error::{Error, Severity};
pub use parse::{Options, ParsedModule, parse, parse_and_edit, parse_with};
pub use print::{
    BatchPrinter, DiagnosticText, FunctionText, PrintedBatch, constant_to_string,
    function_to_string, metadata_to_string, to_string, type_to_string, write, write_batches,
};

pub use theriac_ir::{BodyEditor, limits};
