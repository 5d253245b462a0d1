//! The function passes, and the pipelines that run them.
//!
//! A pass changes one function through an [`Editor`](theriac_ir::Editor), and reads nothing of
//! other bodies, so functions run in parallel and the result never depends on the thread count.
//! A pass leaves alone what it does not understand. This crate does no I/O: what a pass has to
//! say goes into a [`Report`].

mod combine;
mod context;
mod dce;
mod early_cse;
mod gvn;
mod loops;
mod marks;
mod mem2reg;
mod pipeline;
mod print_cost;
mod redundancy;
mod registry;
mod report;
mod simplify;
mod simplifycfg;
mod sroa;
mod verify;
mod x86_prepare;

pub use context::{Checks, Params, PassContext, Settings, Worker};
pub use pipeline::{Pipeline, PipelineError, Step};
pub use print_cost::{CostListing, InstructionPrinter};
pub use registry::{PASSES, Pass};
pub use report::Report;
