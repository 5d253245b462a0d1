//! Transforms of floating-point values.

pub(super) mod demanded_fpclass;
pub(super) mod fptrunc;
