//! Tools that are not tied to one pass.

pub(crate) mod branch_weights;
pub(crate) mod clone_loop;
pub(crate) mod cycles;
pub(crate) mod inline;
pub(crate) mod marks;
pub(crate) mod memory_walk;
pub(crate) mod simplify;
pub(crate) mod ssa_updater;
