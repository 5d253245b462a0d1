//! The passes that work on one function as a whole.

#[doc(alias = "InstCombinePass", alias = "InstSimplifyPass")]
pub(crate) mod combine;
#[doc(alias = "DCEPass")]
pub(crate) mod dce;
#[doc(alias = "EarlyCSEPass")]
pub(crate) mod early_cse;
#[doc(alias = "GVNPass")]
pub(crate) mod gvn;
#[doc(alias = "PromotePass", alias = "PromoteMemToReg")]
pub(crate) mod mem2reg;
mod redundancy;
#[doc(alias = "SimplifyCFGPass")]
pub(crate) mod simplifycfg;
#[doc(alias = "SROAPass")]
pub(crate) mod sroa;
pub(crate) mod x86_prepare;
