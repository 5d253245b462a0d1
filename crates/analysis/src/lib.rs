//! Facts about values and memory.
