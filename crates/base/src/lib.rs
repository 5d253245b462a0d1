//! The vocabulary that every other crate shares: wide integers, floats, and the one table of
//! operations, flags and predicates. It also wraps the prefetch instruction.
//!
//! Nothing here knows about modules, functions or solvers.

mod flags;
mod float;
mod int;
mod op;
mod predicate;
mod prefetch;

pub use flags::Flags;
pub use float::{Float, FloatKind, Rounding};
pub use int::ApInt;
pub use op::{Op, OpClass};
pub use predicate::{FloatPredicate, IntPredicate};
pub use prefetch::prefetch;
