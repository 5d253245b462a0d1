//! Value tracking, alias analysis, constant folding and the call graph.
//!
//! | To learn | Use |
//! |---|---|
//! | What an operation on constants gives | [`fold_constant`], [`load_from_constant`] |
//! | Bits, ranges, classes, comparisons, poison, speculation | [`Query`] |
//! | A range that follows from branches and phis | [`LazyValueInfo`] |
//! | Which bits of an operand matter | [`demanded_operand_bits`] |
//! | What a pointer points into | [`underlying_object`], [`strip_constant_offsets`] |
//! | Whether two accesses overlap | [`AliasAnalysis`] |
//! | How a value changes in a loop, and how often the loop runs | [`ScalarEvolution`] |
//! | Which function calls which | [`CallGraph`] |
//!
//! Every walk has a fixed budget, so a query takes constant time. Nothing here changes a function.

mod call_graph;
mod constant;
mod definition;
mod domain;
mod lattice;
mod lazy_value_info;
mod library;
mod memory;
mod predicate_info;
mod scalar_evolution;
mod underlying_objects;
mod value_tracking;

pub use call_graph::{CallGraph, Component};
pub use constant::*;
pub use definition::{Definition, float_environment, operation_of};
pub use domain::*;
pub use lattice::*;
pub use lazy_value_info::{LazyValueCache, LazyValueInfo};
pub use library::*;
pub use memory::*;
pub use predicate_info::*;
pub use scalar_evolution::{
    Exit, ExitLimit, Expr, Facts, ScalarEvolution, Scev, Test, must_progress,
};
pub use underlying_objects::underlying_objects;
pub use value_tracking::{Query, QueryCache};
