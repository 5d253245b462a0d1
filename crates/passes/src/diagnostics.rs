//! The passes that only report on a function.

pub(crate) mod print_cost;
pub(crate) mod verify;
