//! The one integration-test binary: it uses the `theriac` binary and library as their users do.

mod cases;
mod opt;
mod outsiders;
mod run;
mod support;
mod workspace;
