//! The X86 cost model.
