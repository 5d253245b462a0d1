//! Function passes and pipelines.
