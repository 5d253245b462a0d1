//! Refinement checking.
//!
//! [`verify`] says whether a target function refines a source. It runs both on a few inputs, then
//! encodes them as terms (`encode`, over the memory of `model`), states how they can differ
//! (`refinement`) and asks the solver (`solve`). A model counts only once `replay` has shown the
//! difference in the interpreter. `induction` does the same one segment at a time, which proves loops
//! with no bound. Where the two make different calls, `interprocedural` also tries
//! them with callees in the place of the calls (`expansion`). A [`ModulePair`] judges two modules by
//! what can be seen from outside.
//!
//! This crate never depends on the optimizer or its analyses, and never answers "correct" for what
//! it does not model.

mod changed;
mod check;
mod domain;
mod encode;
mod expansion;
mod induction;
mod inference;
mod interface;
mod interprocedural;
mod model;
mod modules;
mod pair;
mod pointers;
mod refinement;
mod replay;
mod report;
mod running;
mod same;
mod scalable;
mod solve;

pub use changed::changed_functions;
pub use check::same_signatures;
pub use domain::{Approximation, Symbolic};
pub use interface::OutsideDifference;
pub use interprocedural::verify;
pub use modules::ModulePair;
pub use pair::{Mismatch, Side};
use report::Stop;
pub use report::{Bound, Options, Report, Verdict};
pub use running::{Certainty, Counterexample, Trial};
