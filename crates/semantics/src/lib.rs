//! What each LLVM operation means, stated once over a [`Domain`].
//!
//! The constant folder, the interpreter, the checker and the rule prover all run these definitions,
//! and the analyses are tested against them. Nothing here knows about modules, memory or solvers.
//!
//! | To evaluate | Call |
//! |---|---|
//! | An operation of [`Shape::Lanewise`], on one lane | [`eval`] |
//! | `*.with.overflow` and `frexp`, on one lane | [`eval_pair`] |
//! | `vector.reduce.*` | [`eval_reduction`] |
//! | Vector elements, shuffles and `bitcast` | [`vector`] |
//! | x86's integer vector intrinsics | [`x86`] |
//! | The address of a `getelementptr` | [`gep`] |
//! | `range`, `nofpclass`, `align`, `nonnull`, fast-math flags on `phi` and `call` | [`attributes`] |
//!
//! `undef` belongs to the caller, who replaces each use of one by a [`Domain::choose`]. So does
//! provenance: here a pointer is its address.

pub mod attributes;
mod concrete;
mod domain;
mod domain_ext;
mod effects;
mod eval;
mod float;
mod format;
pub mod gep;
mod integer;
mod operation;
pub mod vector;
pub mod x86;

pub use concrete::{ChooseZero, Chooser, Concrete, ConcreteLane, fold};
pub use domain::{BitsOp, Choice, Comparison, Domain, FloatOp, Inexact, Ub, UnaryOp, Wrapping};
pub use domain_ext::DomainExt;
pub use effects::{Effects, can_create_poison, effects, propagates_poison};
pub use eval::{Shape, eval, eval_pair, eval_reduction, shape};
pub use format::FloatClasses;
pub use operation::{
    DenormalMode, Denormals, FlagSet, FloatEnvironment, Lane, LaneOf, Operation, Predicate, Scalar,
};
pub use theriac_base::Rounding;
