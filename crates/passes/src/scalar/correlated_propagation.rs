//! `correlated-propagation`: NOT WRITTEN YET.

use crate::PassContext;
use theriac_ir::Editor;

pub(crate) fn run(_: &mut Editor, _: &mut PassContext) {}
