//! The C library. It only converts between C and the `theriac` crate, and lets no panic out.
//!
//! The comments on the exported items go into `include/theriac.h`. The rules for pointers, which
//! make each function safe to call, are stated once, at the top of that header.

#![allow(clippy::missing_safety_doc)]

#[cfg(panic = "abort")]
compile_error!("a panic would end the host program: build with `--profile library`");

mod arguments;
mod buffer;
mod checker;
mod error;
mod module;
mod pipeline;
mod rules;

use std::ffi::c_char;

/// Returns the library's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
