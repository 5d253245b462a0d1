//! Floating-point formats and values.

mod kind;

pub use kind::FloatKind;
