//! LLVM modules and functions as data.
