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
mod parallel;
mod parse;
mod print;
mod source;
mod spelling;

pub use error::{Error, Severity};
pub use parse::{BodyEditor, Options, ParsedModule, parse, parse_and_edit, parse_with};
pub use print::{
    BatchPrinter, DiagnosticText, FunctionText, PrintedBatch, constant_to_string,
    function_to_string, metadata_to_string, to_string, type_to_string, write, write_batches,
};

/// The limits past which the parser refuses input, so that nothing after it can overflow a stack or
/// a table.
pub mod limits {
    /// The width of an integer. It is LLVM's own limit.
    pub const INT_WIDTH: u32 = theriac_ir::Type::MAX_INT_WIDTH;
    /// The number of lanes in a vector.
    pub const LANES: u32 = 1 << 20;
    /// The depth of nested brackets in types, constants and metadata.
    pub const NESTING: u32 = 256;
    /// The depth of nested types, including those behind the names of structs.
    pub const TYPE_DEPTH: u32 = 1024;
    /// The number of types that a name for a non-struct type expands to.
    pub const ALIAS_SIZE: u32 = 4096;
    /// The size of a file, in bytes.
    pub const FILE_SIZE: usize = (1 << 31) - 1;
}
