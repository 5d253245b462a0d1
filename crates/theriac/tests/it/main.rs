//! The one integration-test binary: it uses the `theriac` binary and library as their users do.

mod across_functions;
#[cfg(feature = "verify")]
mod allocas_and_branches;
mod bitcode;
#[cfg(feature = "verify")]
mod blame;
#[cfg(feature = "verify")]
mod blame_causes;
mod cases;
#[cfg(unix)]
mod cc;
mod constraints;
mod cost;
#[cfg(feature = "verify")]
mod export;
#[cfg(feature = "verify")]
mod generalize;
mod large;
mod levels;
mod library;
mod loops;
#[cfg(feature = "verify")]
mod merging;
#[cfg(feature = "verify")]
mod mine;
#[cfg(feature = "verify")]
mod miscompiles;
mod opt;
#[cfg(target_os = "linux")]
mod output;
mod outsiders;
mod pipelines;
#[cfg(feature = "verify")]
mod prove;
mod run;
mod small_stack;
mod support;
mod tuning;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod vectorize;
mod vectorize_limits;
#[cfg(feature = "verify")]
mod verify;
mod well_formed;
mod workspace;
mod x86;
