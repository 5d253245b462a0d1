//! Concrete execution of LLVM IR.
