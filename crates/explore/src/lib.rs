//! Tools that explore the pairs near a given one: [`reduce`] shrinks a wrong pair, [`repairs`] and
//! [`improvements`] suggest changes, and [`with_width`] retypes one.
//!
//! Each edits a copy of the pair and asks `theriac-verify` about it. This crate never decides a
//! verdict itself, and never offers a change that the checker has not proven.

mod editing;
mod reduce;
mod suggest;
mod timed_checker;
mod widths;

pub use editing::{PairModule, isolate};
pub use reduce::{Reduction, reduce, reduce_function};
pub use suggest::{Suggestion, improvements, repairs};
pub use timed_checker::{Proof, TimedChecker};
pub use widths::{main_width, with_width};
