//! Refinement checking and the rule prover.

mod domain;
mod pair;

pub use domain::{Approximation, Symbolic};
pub use pair::{Mismatch, Side};
