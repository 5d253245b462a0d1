//! Refinement checking and the rule prover.

mod domain;
mod pair;
mod running;

pub use domain::{Approximation, Symbolic};
pub use pair::{Mismatch, Side};
pub use running::{Certainty, Counterexample, Trial};
