//! Refinement checking and the rule prover.

mod domain;
mod pair;
pub mod prove;
mod running;

pub use domain::{Approximation, Symbolic};
pub use pair::{Mismatch, Side};
pub use running::{Certainty, Counterexample, Trial};
