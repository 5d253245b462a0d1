//! Transforms of loads, stores, allocations and addresses.

pub(super) mod allocation;
pub(super) mod atomic;
pub(super) mod barrier;
pub(super) mod constant_table;
pub(super) mod fence;
pub(super) mod gep;
pub(super) mod load_store;
pub(super) mod masked;
pub(super) mod mem_intrinsics;
pub(super) mod pointer;
pub(super) mod ptrmask;
