//! The rule matcher, instsimplify and instcombine.
//!
//! A peephole belongs in a rule file, where it is proven. Rust holds only what a rule cannot say:
//! walks of any depth, phis, memory and operations across lanes. Each such transform has a name,
//! and a row in `simplify/table.rs` or `instcombine/table.rs`.
//!
//! Nothing here changes the control-flow graph.

mod builtin;
mod expression;
mod instcombine;
mod instsimplify;
mod log;
mod matcher;
mod scratch;
mod simplify;
mod truth_table;

pub use builtin::{BUILTIN_LEDGER, BUILTIN_SOURCES, builtin_rules};
pub use expression::Expression;
pub use instcombine::{apply_rule_set, instcombine};
pub use instsimplify::instsimplify;
pub use log::Log;
pub use matcher::why_not;
pub use scratch::Scratch;
pub use simplify::{Simplifier, simplify, simplify_instruction};
