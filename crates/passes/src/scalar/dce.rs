//! `dce`: erases the instructions whose results nothing uses and that have no other effect.

use crate::PassContext;
use theriac_ir::{Editor, Value};

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let dead: Vec<Value> =
        editor.all_insts().filter(|&inst| editor.view().is_trivially_dead(inst)).collect();
    context.count("unused results erased", dead.len());
    for inst in dead {
        editor.erase_if_dead(inst);
    }
}
