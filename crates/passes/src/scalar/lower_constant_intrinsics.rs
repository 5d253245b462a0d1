//! `lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their final answers,
//! and removes the code that those answers cut off. Such code may not compile: it can hold inline
//! assembly that needs a constant, or a call that is marked as an error.

mod object_size;

use crate::PassContext;
use theriac_analysis::{Query, fold_instruction};
use theriac_base::Op;
use theriac_combine::simplify_instruction;
use theriac_ir::{Block, Editor, MetadataKind, Value};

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
    let mut branches = Vec::new();
    for call in calls {
        let answer = match editor.op(call) {
            Op::IsConstant => fold_instruction(editor.view(), call).unwrap_or(Value::FALSE),
            Op::ObjectSize => object_size::lower(editor, call),
            _ => continue,
        };
        replace_and_simplify(editor, call, answer, &mut branches);
    }
    branches.into_iter().for_each(|branch| fold_branch(editor, branch));
    editor.remove_unreachable_blocks();
}

/// Replaces `call`, and then each user that simplifies. Collects the branches that this reaches.
#[doc(alias = "replaceAndRecursivelySimplify")]
fn replace_and_simplify(editor: &mut Editor, call: Value, with: Value, branches: &mut Vec<Value>) {
    let mut pending: Vec<Value> = editor.users(call).collect();
    editor.replace(call, with);
    while let Some(inst) = pending.pop() {
        if matches!(editor.op(inst), Op::CondBr | Op::Switch) {
            branches.push(inst);
        } else if (editor.op(inst).is_pure() || editor.op(inst) == Op::Phi)
            && let Some(simpler) = simplify_instruction(Query::new(editor.view()), inst)
            && simpler != inst
        {
            pending.extend(editor.users(inst));
            editor.replace(inst, simpler);
        }
    }
}

fn fold_branch(editor: &mut Editor, branch: Value) {
    let taken = match (editor.op(branch), editor.operands(branch)) {
        (Op::CondBr, &[Value::TRUE, taken, _] | &[Value::FALSE, _, taken]) => taken,
        (Op::Switch, &[value, default, ..]) if editor.cx.int_value(value).is_some() => {
            let case = editor.cases(branch).find(|&(case, _)| case == value);
            case.map_or(default, |(_, block)| block.into())
        }
        _ => return,
    };
    let block = editor.block_of(branch).expect("a branch is in a block");
    let mut dropped: Vec<Block> = editor.successors(block).collect();
    let kept = dropped.iter().position(|&successor| taken == successor.into());
    let taken = dropped.swap_remove(kept.expect("the destination is a successor"));
    dropped.into_iter().for_each(|successor| editor.remove_phi_entries(successor, block));
    let jump = editor.before(branch).br(taken);
    editor.set_attachment(jump, MetadataKind::LOOP, editor.attachment(branch, MetadataKind::LOOP));
    editor.erase(branch);
}
