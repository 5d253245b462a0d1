//! The passes that work on one function as a whole.

pub(crate) mod combine;
pub(crate) mod dce;
pub(crate) mod early_cse;
pub(crate) mod gvn;
pub(crate) mod mem2reg;
mod redundancy;
pub(crate) mod simplifycfg;
pub(crate) mod sroa;
pub(crate) mod x86_prepare;
