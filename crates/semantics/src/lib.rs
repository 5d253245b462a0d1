//! What each LLVM operation means.
