//! `indvars`: NOT WRITTEN YET.

use crate::{Loops, PassContext};
use theriac_ir::Editor;

pub(crate) fn run(_: &mut Editor, _: &Loops, _: &mut PassContext) {}
