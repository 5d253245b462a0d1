//! `lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their final answers,
//! and removes the code that those answers cut off. Such code may not compile: it can hold inline
//! assembly that needs a constant, or a call that is marked as an error.

mod object_size;

use super::simplifycfg::CfgEditor;
use crate::PassContext;
use theriac_analysis::{Query, fold_instruction};
use theriac_base::Op;
use theriac_combine::simplify_instruction;
use theriac_ir::{Block, Editor, Value};

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let is_query = |op| matches!(op, Op::IsConstant | Op::ObjectSize);
    if !(0..editor.value_count()).any(|index| is_query(editor.op(Value::local(index)))) {
        return;
    }
    // Unreachable code may refer to itself, which simplification does not expect.
    editor.remove_unreachable_blocks();
    // One answer may make the operand of a later call a constant.
    let insts = editor.reverse_postorder().into_iter().flat_map(|block| editor.insts(block));
    let calls: Vec<Value> = insts.filter(|&inst| is_query(editor.op(inst))).collect();
    context.count("calls lowered", calls.len());
    let mut branching = Vec::new();
    for call in calls {
        let answer = match editor.op(call) {
            Op::IsConstant => fold_instruction(editor.view(), call).unwrap_or(Value::FALSE),
            Op::ObjectSize => object_size::lower(editor, call),
            _ => continue,
        };
        replace_and_simplify(editor, call, answer, &mut branching);
    }
    context.with_scratch(|_, scratch| {
        let mut cfg = CfgEditor::new(editor, scratch);
        branching.into_iter().for_each(|block| cfg.note_changed(block));
        // Any block may be a loop's header, so none is bypassed.
        cfg.clean_up(|_| true);
    });
    editor.remove_unreachable_blocks();
}

/// Replaces `call`, and then each user that simplifies. Collects the blocks whose branch it
/// reaches.
#[doc(alias = "replaceAndRecursivelySimplify")]
fn replace_and_simplify(editor: &mut Editor, call: Value, with: Value, branching: &mut Vec<Block>) {
    let mut pending: Vec<Value> = editor.users(call).collect();
    editor.replace(call, with);
    while let Some(inst) = pending.pop() {
        if matches!(editor.op(inst), Op::CondBr | Op::Switch) {
            branching.extend(editor.block_of(inst));
        } else if (editor.op(inst).is_pure() || editor.op(inst) == Op::Phi)
            && let Some(simpler) = simplify_instruction(Query::new(editor.view()), inst)
            && simpler != inst
        {
            pending.extend(editor.users(inst));
            editor.replace(inst, simpler);
        }
    }
}
