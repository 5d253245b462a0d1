//! Transforms across the elements of vectors and aggregates.

pub(super) mod aggregate;
pub(super) mod bitcast;
pub(super) mod demanded_elements;
pub(super) mod element;
pub(super) mod reorder;
pub(super) mod shuffle;
