//! Parser and printer for LLVM's textual IR.
