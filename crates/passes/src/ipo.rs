//! The passes that work across functions.

#[doc(alias = "AlwaysInlinerPass")]
pub(crate) mod always_inline;
#[doc(alias = "GlobalDCEPass")]
pub(crate) mod global_dce;
