//! `inline`: NOT WRITTEN YET.

use crate::{PassContext, Scc};

pub(crate) fn run(_: &mut Scc, _: &mut PassContext) {}
