//! Searches around a pair or a rule: for a smaller pair with the same fault, edits that mend it,
//! other widths, the general rule of an example, the tests of a rule, and the folds that a program
//! lacks.
//!
//! This crate only guesses. It never decides a verdict itself, and never offers a change or a rule
//! that the checker or the prover has not proven.

mod editing;
mod export;
mod fold;
mod generalize;
mod instance;
mod learn;
mod mend;
mod mine;
mod reduce;
mod suggest;
mod timed_checker;
mod widths;

pub use editing::{PairModule, isolate};
pub use export::{export_proofs, export_tests};
pub use generalize::{Generalization, ProvenRule, Reach, generalize, generalize_other_form};
pub use mend::mend;
pub use mine::{MinedRule, MiningOptions, Place, mine};
pub use reduce::{Reduction, reduce, reduce_function};
pub use suggest::{Suggestion, improvements, repairs};
pub use timed_checker::{Proof, TimedChecker};
pub use widths::{main_width, with_width};
