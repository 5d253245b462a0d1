//! `function-attrs`: NOT WRITTEN YET.

use crate::{PassContext, Scc};

pub(crate) const PARAMS: &[&str] = &[];

pub(crate) fn run(_: &mut Scc, _: &mut PassContext) {}
