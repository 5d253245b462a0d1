//! Reads the bitcode of LLVM 14 to 22, and writes that of LLVM 22.
//!
//! Both directions work on functions in parallel, and neither result depends on the number of
//! threads. The reader trusts no index and no length in a file: bad input gives an [`Error`], never
//! a panic, and a record that it does not know is an error too.
//!
//! This crate never optimizes, beyond the folding of constant expressions that LLVM's own reader
//! does, and it opens no files.

#![forbid(unsafe_code)]

mod bitstream;
mod codes;
mod error;
mod read;
mod write;

pub use error::Error;
pub use read::{Options, ReadModule, is_bitcode, read, read_and_edit};
pub use write::{BatchEncoder, EncodedBatch, write, write_batches};
