//! Bit-vector terms, rewriting and solving.
//!
//! There is one sort: a Boolean is a vector of one bit, and a float is its bits. [`Terms`] rewrites
//! each term as it is built. [`Solver`] turns terms into gates for CaDiCaL, leaving functions,
//! floats, wide products and quotients opaque until a model shows that they matter.
//!
//! The rewriter, the circuits and the lemmas are trusted: `Unsat` rests on them. `Sat` does not,
//! since every model is evaluated before it is returned. Nothing here knows about LLVM, and nothing
//! recurses on the depth of a term without a limit.

mod blast;
mod float;
mod integers;
mod known;
mod limits;
mod model;
mod operations;
mod polynomial;
mod rewrite;
mod smtlib;
mod solver;
mod term;
#[cfg(test)]
mod tests;
mod traverse;
mod verbatim;

pub use float::FloatOp;
pub use limits::{Limits, Unknown, watch_memory};
pub use model::Model;
pub use solver::{Answer, Solver};
pub use term::{Function, Kind, Term, Terms};
