//! The passes that work across functions.

pub(crate) mod always_inline;
pub(crate) mod global_dce;
