//! Transforms of calls to functions, to intrinsics and to the C library.

pub(super) mod call_site;
pub(super) mod hints;
pub(super) mod library;
