//! The passes that only report on a function.

#[doc(alias = "CostModelPrinterPass")]
pub(crate) mod print_cost;
pub(crate) mod refuse_unlowered;
#[doc(alias = "VerifierPass")]
pub(crate) mod verify;
