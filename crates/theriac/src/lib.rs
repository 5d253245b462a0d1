//! Theriac optimizes LLVM IR with rewrites that it has proven, and proves or refutes anyone
//! else's. It reads and writes LLVM 22's text and bitcode, and does not link to LLVM.
//!
//! ```
//! use theriac::{Module, Pipeline};
//!
//! let mut module = Module::parse("eighth.ll", "
//!     define i32 @eighth(i32 %x) {
//!       %r = udiv i32 %x, 8
//!       ret i32 %r
//!     }")?;
//! let pipeline: Pipeline = "sroa,instcombine,simplifycfg".parse()?;
//! pipeline.run(&mut module)?;
//! assert!(module.to_string().contains("lshr i32 %x, 3"));
//! # Ok::<(), theriac::Error>(())
//! ```
//!
//! Two features are on by default. `verify` adds the checker and the rule prover; it needs a C++
//! compiler to build the SAT solver. `cli` builds the `theriac` binary, and adds nothing to the
//! library. Without them the optimizer is pure Rust.
//!
//! Large modules are parsed, optimized and printed on the current [rayon](https://docs.rs/rayon)
//! thread pool; use `ThreadPool::install` to choose another. The result never depends on the
//! number of threads. Only `blame`, which runs LLVM's `opt`, touches any file.

#![warn(missing_docs)]

#[cfg(feature = "verify")]
pub mod blame;
#[cfg(feature = "verify")]
mod changes;
#[cfg(feature = "verify")]
mod checker;
mod cost;
mod error;
#[cfg(feature = "verify")]
mod generalize;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "verify")]
pub mod mine;
mod module;
mod pipeline;
pub mod program;
#[cfg(feature = "verify")]
pub mod prover;
mod rules;

#[cfg(feature = "verify")]
pub use changes::{Counts, Summary};
#[cfg(feature = "verify")]
pub use checker::{
    Checker, Difference, Exploration, ModulePair, Outcome, Pair, Reduced, Selection, Verdict,
};
pub use cost::{Cost, CostKind, CostModel};
pub use error::Error;
#[cfg(feature = "verify")]
pub use generalize::{GeneralRule, Generalized, Generalizer};
pub use module::{Module, ParseOptions};
pub use pipeline::{ChangeStyle, Checks, Diagnostics, Optimized, Pipeline, Report, Statistic};
#[cfg(feature = "verify")]
pub use pipeline::{Explanation, Finding, Validation, Validator};
pub use rules::Rules;

/// Runs the manual's example as a test. Cargo moves the page when it packages the crate.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
