//! What instructions cost on x86-64, in the units of LLVM's cost model.
//!
//! A type is first legalized: promoted, widened or split until it fills registers ([`Shape`]).
//! The cost of an operation on one register comes from a [`Table`] of measurements, by feature
//! level. Where the table is silent, the operation costs as much as its expansion into simpler
//! ones, or as doing it lane by lane.
//!
//! Costs are estimates for comparing code. Nothing here decides whether a rewrite is legal.

mod arithmetic;
mod casts;
mod cost;
mod intrinsics;
mod lanes;
mod masks;
mod memory;
mod model;
mod operand;
mod shape;
mod shuffles;
mod table;
mod target;

pub use cost::{Cost, CostKind};
pub use model::Model;
pub use shape::{Element, Legal, Shape};
pub use table::{Row, Table};
pub use target::{Feature, Features, Target, TargetError};
