//! Alias analysis, underlying objects and capture tracking.

mod alias;
mod available;
mod capture;
mod decompose;
mod location;
mod mod_ref;
mod object;
mod tags;
#[cfg(test)]
mod tests;

pub use alias::{Alias, AliasAnalysis};
pub use available::available_value;
pub use capture::may_be_captured;
pub use location::MemoryLocation;
pub use object::*;
pub use tags::AliasTags;
