//! The rule matcher, instsimplify and instcombine.
//!
//! A peephole belongs in a rule file, where it is proven. Rust holds only what a rule cannot say:
//! walks of any depth, phis, memory and operations across lanes. Each such transform has a name,
//! and a row in `instsimplify/table.rs` or `instcombine/table.rs`.
//!
//! Nothing here changes the control-flow graph.

mod expression;
mod instcombine;
mod instsimplify;
mod log;
mod matcher;
mod scratch;
mod truth_table;

pub use expression::Expression;
pub use instcombine::{apply_rule_set, instcombine};
pub use instsimplify::{Simplifier, instsimplify, simplify, simplify_instruction};
pub use log::Log;
pub use matcher::{Probe, why_not};
pub use scratch::Scratch;
pub use theriac_builtin_rules::{BUILTIN_LEDGER, BUILTIN_SOURCES, ONLY_TESTED, builtin_rules};
