//! The passes, and the one pass manager that runs them.
//!
//! A function pass changes one function through an [`Editor`](theriac_ir::Editor), and reads no
//! other body. A call-graph pass also reads the bodies of callees that are finished. So functions
//! run in parallel, and the result never depends on the number of threads.
//!
//! A pass leaves alone what it does not understand. This crate does no I/O: what a pass has to
//! say goes into a [`Report`].

mod diagnostics;
mod ipo;
mod levels;
mod loops;
mod manager;
mod registry;
mod scalar;
mod utils;

pub use diagnostics::print_cost::{CostListing, InstructionPrinter};
pub use loops::Loops;
pub use manager::*;
pub use registry::{Level, PASSES, Pass, PassKind};
