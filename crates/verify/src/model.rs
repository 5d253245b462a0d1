//! Values, objects and memory as terms: what the source and the target have in common.
//!
//! A pointer is an address and the number of the object that it may access. *Outer* objects belong
//! to the caller; their extent and contents are unknown functions of their number. *Local* objects
//! are made by the function that runs.

mod choices;
mod facts;
mod lane;
mod objects;
mod pairing;
mod store;
mod symbols;
mod universe;

pub(crate) use choices::{Choices, Chosen, Family};
pub(crate) use facts::{facts_about, memory_lemmas};
pub(crate) use lane::{LOCAL, Lane, Lanes, OBJECT_BITS, Provenance, Reach};
pub(crate) use objects::{Local, Objects, Snapshot, Storage};
pub(crate) use pairing::{Pairing, is_only_loaded};
pub(crate) use store::{ByteInfo, Change, Escapes, Memory, Query, Scope, Store, Word, undef_byte};
pub(crate) use symbols::{Symbol, Symbols};
pub(crate) use universe::{Universe, find_global, global_name};
