//! Transforms across the elements of vectors and aggregates.

pub(super) mod aggregate;
pub(super) mod bitcast;
pub(super) mod blend;
pub(super) mod demanded_elements;
pub(super) mod element;
pub(super) mod insertion;
pub(super) mod lanewise;
pub(super) mod packed;
pub(super) mod recurrence;
pub(super) mod reduction;
pub(super) mod reorder;
pub(super) mod shuffle;
pub(super) mod subvector;
