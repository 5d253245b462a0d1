//! Bit-vector terms, rewriting and solving.
