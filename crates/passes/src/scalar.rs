//! The passes that work on one function as a whole.

#[doc(alias = "ADCEPass")]
pub(crate) mod adce;
#[doc(alias = "InstCombinePass", alias = "InstSimplifyPass")]
pub(crate) mod combine;
#[doc(alias = "ConstraintEliminationPass")]
pub(crate) mod constraint_elimination;
#[doc(alias = "CorrelatedValuePropagationPass")]
pub(crate) mod correlated_propagation;
#[doc(alias = "DCEPass")]
pub(crate) mod dce;
#[doc(alias = "DSEPass")]
pub(crate) mod dse;
#[doc(alias = "EarlyCSEPass")]
pub(crate) mod early_cse;
#[doc(alias = "GVNPass")]
pub(crate) mod gvn;
#[doc(alias = "JumpThreadingPass")]
pub(crate) mod jump_threading;
#[doc(alias = "LowerConstantIntrinsicsPass")]
pub(crate) mod lower_constant_intrinsics;
#[doc(alias = "LowerExpectIntrinsicPass")]
pub(crate) mod lower_expect;
#[doc(alias = "PromotePass", alias = "PromoteMemToReg")]
pub(crate) mod mem2reg;
#[doc(alias = "MemCpyOptPass")]
pub(crate) mod memcpyopt;
#[doc(alias = "ReassociatePass")]
pub(crate) mod reassociate;
mod redundancy;
#[doc(alias = "SCCPPass")]
pub(crate) mod sccp;
#[doc(alias = "SimplifyCFGPass")]
pub(crate) mod simplifycfg;
#[doc(alias = "SROAPass")]
pub(crate) mod sroa;
#[doc(alias = "TailCallElimPass")]
pub(crate) mod tail_calls;
pub(crate) mod x86_prepare;
