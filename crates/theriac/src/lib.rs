//! Theriac.
