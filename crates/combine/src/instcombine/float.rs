//! Transforms of floating-point values.

pub(super) mod demanded_fpclass;
pub(super) mod denormals;
pub(super) mod fptrunc;
pub(super) mod integers;
pub(super) mod ldexp;
pub(super) mod select;
