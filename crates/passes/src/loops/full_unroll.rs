//! `loop-unroll-full`: the part of [`loop-unroll`](super::unroll) that simplifies. It unrolls
//! completely and peels, but never leaves a loop with several copies of its body.

use super::unroll::{Options, unroll_loops};
use crate::{Loops, PassContext};
use theriac_ir::Editor;

pub(crate) const PARAMS: &[&str] = &["O1", "O2", "O3"];

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    let options = Options::complete_only(context.params);
    unroll_loops(editor, loops, &options, context);
}
