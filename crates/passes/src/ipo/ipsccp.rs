//! `ipsccp`: NOT WRITTEN YET.

use crate::PassContext;
use theriac_ir::Module;

pub(crate) const PARAMS: &[&str] = &[];

pub(crate) fn run(_: &mut Module, _: &mut PassContext) {}
