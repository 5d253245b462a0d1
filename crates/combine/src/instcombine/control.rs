//! Transforms of terminators, phis and selects. None of them changes an edge.

pub(super) mod branch;
pub(super) mod dead_blocks;
pub(super) mod landingpad;
pub(super) mod phi;
pub(super) mod recurrence;
pub(super) mod select;
pub(super) mod sink;
pub(super) mod thread;
