//! Alias analysis, underlying objects and capture tracking.

mod alias;
mod allocation;
mod available;
mod capture;
mod decompose;
mod escapes;
mod location;
mod mod_ref;
mod object;
mod reachability;
mod tags;
#[cfg(test)]
mod tests;
mod visibility;

pub use alias::{Alias, AliasAnalysis};
pub use allocation::{alloc_kind, allocation_kind, allocator, freed_argument, freed_pointer};
pub use available::available_value;
pub use capture::{PointerUse, may_be_captured, visit_pointer_uses};
pub use location::MemoryLocation;
pub use object::*;
pub use tags::AliasTags;
pub use visibility::{is_dead_on_return, may_unwind_to_caller};
