//! Refinement checking and the rule prover.
