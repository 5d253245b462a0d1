//! Concrete execution of LLVM IR, with every undefined behaviour caught.
//!
//! [`run`] executes one function. A [`World`] supplies what lies outside it, and [`Choices`]
//! resolves what the IR leaves open. This crate does no I/O, and never guesses: what it cannot
//! execute ends the run as [`Ending::Unsupported`], and what it is unsure of is a [`Doubt`].
//!
//! # Values
//! Poison is per lane, and remembers where it was born. A value that depends on `undef` is a set:
//! each use computes it anew, with new choices. Where a value must be well defined (a branch, an
//! address, `noundef`) it is computed twice, and two different results are undefined behaviour.
//!
//! # Memory
//! An object has an address, a size and [`Byte`]s. *Outer* objects, which are globals and whatever
//! the caller owns, belong to the [`World`] and are the same in every run. *Local* objects are
//! numbered in order of allocation, and start as `undef`.
//!
//! A [`Pointer`] is an address and a [`Provenance`]. Comparisons see only the address. An access
//! must be aligned and lie within the live object of its provenance. `inttoptr` gives
//! [`Provenance::Wild`], which reaches any outer object and any local one whose address was taken.
//! Null has no provenance, except that it is wild where null is valid.
//!
//! A stack object with a `lifetime.start` is dead until then. Loading from it while it is dead
//! gives poison; storing is undefined. The bits that pad an integer to whole bytes are stored as
//! poison, or are a choice in a [mild](Options::harsh) run of one function.
//! Two accesses to a byte, one of them a write, are undefined if `noalias`, alias scopes or
//! TBAA say that they do not alias. There is one thread, so atomics are plain accesses.
//!
//! # Calls
//! Allocation and common library functions are built in, and a callee with a body that cannot be
//! replaced is executed. Any other call is an [`Event`] that the world answers, within what the
//! attributes allow. So is a volatile access.

mod access;
mod aliasing;
mod attributes;
mod bytes;
mod calls;
mod choices;
mod compute;
mod constants;
mod constrained;
mod control;
mod escape;
mod intrinsics;
mod library;
mod machine;
mod memory;
mod objects;
mod outcome;
mod ranges;
mod show;
mod tbaa;
mod undef;
mod value;
mod varargs;
mod volatile;
mod world;
mod x86;

pub use attributes::implied_alignment;
pub use choices::{Choices, FirstChoices, Search, Site, Why};
pub use constrained::{ROUNDING_MODES, constrained_operation};
pub use library::math_function;
pub use machine::{Options, run};
pub use memory::{Memory, Object, ObjectKind};
pub use outcome::{Action, Doubt, Ending, Event, Outcome, Step, Undefined};
pub use show::{describe_cause, show_constant};
pub use tbaa::{generalizations, is_immutable, scope_list, scopes_exclude, types_are_disjoint};
pub use value::{Birth, Byte, Cause, ObjectId, Place, Pointer, Provenance, Val};
pub use varargs::has_private_lists;
pub use world::{Answer, Call, Callee, Layout, OuterObject, Reply, Sandbox, Wanted, World};
pub use x86::x86_intrinsic;
