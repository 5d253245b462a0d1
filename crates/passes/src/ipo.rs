//! The passes that work across functions.

#[doc(alias = "AlwaysInlinerPass")]
pub(crate) mod always_inline;
#[doc(alias = "ArgumentPromotionPass")]
pub(crate) mod argument_promotion;
#[doc(alias = "EliminateAvailableExternallyPass")]
pub(crate) mod available_externally;
#[doc(alias = "ConstantMergePass")]
pub(crate) mod constant_merge;
#[doc(alias = "DeadArgumentEliminationPass")]
pub(crate) mod dead_arguments;
#[doc(alias = "PostOrderFunctionAttrsPass")]
pub(crate) mod function_attrs;
#[doc(alias = "GlobalDCEPass")]
pub(crate) mod global_dce;
#[doc(alias = "GlobalOptPass")]
pub(crate) mod global_opt;
#[doc(alias = "InferFunctionAttrsPass")]
pub(crate) mod infer_attrs;
#[doc(alias = "InlinerPass")]
pub(crate) mod inliner;
#[doc(alias = "IPSCCPPass")]
pub(crate) mod ipsccp;
mod mentions;
mod replace_globals;
mod signature;
pub(crate) mod switch_to_lookup;
