//! Values, objects and memory as terms: what the source and the target have in common.
//!
//! A pointer is an address and the number of the object that it may access. *Outer* objects belong
//! to the caller; their extent and contents are unknown functions of their number. *Local* objects
//! are made by the function that runs.

mod axioms;
mod choices;
mod environment;
mod lane;
mod objects;
mod pairing;
mod store;
mod symbols;

pub(crate) use axioms::{axioms_about, memory_lemmas};
pub(crate) use choices::{Choices, Chosen, Family};
pub(crate) use environment::{
    Environment, find_global, global_name, has_odd_width, has_part, has_wrong_convention,
};
pub(crate) use lane::{LOCAL, Lane, Lanes, OBJECT_BITS, Provenance, Reach};
pub(crate) use objects::{Local, Objects, Snapshot, Storage};
pub(crate) use pairing::{Pairing, is_only_loaded};
pub(crate) use store::{
    ByteInfo, Change, EPOCH_BITS, Escapes, Memory, Query, Scope, Store, Word, undef_byte,
};
pub(crate) use symbols::{Symbol, Symbols};
