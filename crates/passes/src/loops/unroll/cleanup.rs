//! Folds what has become constant in the copies, so that the loops around them are measured at
//! their real size.

use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_combine::simplify_instruction;
use theriac_ir::{Block, Editor, MetadataKind, Value};

/// Simplifies `originals`, and the blocks from the index `first_new` on.
#[doc(alias = "simplifyLoopAfterUnroll")]
pub(super) fn simplify_copies(
    editor: &mut Editor,
    originals: impl Iterator<Item = Block>,
    first_new: usize,
) {
    let mut is_copy: Vec<bool> =
        (0..editor.block_count()).map(|index| index >= first_new).collect();
    originals.for_each(|block| is_copy[block.index()] = true);
    let mut order = editor.reverse_postorder();
    order.retain(|block| is_copy[block.index()]);
    let mut seen = Vec::new();
    for block in order {
        if editor.predecessors(block).next().is_none() {
            editor.erase_block(block);
            continue;
        }
        let mut current = editor.first_inst(block);
        while let Some(inst) = current {
            current = editor.next_inst(inst);
            join_constants(editor, inst);
            let simpler = simplify_instruction(Query::new(editor.view()), inst);
            if let Some(simpler) = simpler.filter(|&simpler| simpler != inst) {
                editor.replace_all_uses(inst, simpler);
            }
            seen.push(inst);
        }
        fold_branch(editor, block);
    }
    editor.remove_unreachable_blocks();
    for inst in seen.into_iter().rev() {
        editor.erase_if_dead(inst);
    }
    editor.merge_block_chains();
}

/// `(x + a) + b` -> `x + (a + b)`, so that the copies of a counter do not wait for each other.
fn join_constants(editor: &mut Editor, inst: Value) -> Option<()> {
    let [inner, second] = editor.matches(inst, Op::Add)?;
    let [base, first] = editor.matches(inner, Op::Add)?;
    let (cx, ty) = (editor.cx, editor.ty(inst));
    let (first, second) = (cx.signed_value(first)?, cx.signed_value(second)?);
    let sum = first.checked_add(second).filter(|_| base != inst)?;
    let constant = cx.small_int(ty, sum);
    let fits = cx.signed_value(constant) == Some(sum);
    let kept = Flags::NUW | Flags::NSW.when(fits);
    editor.set_flags(inst, editor.flags(inst) & editor.flags(inner) & kept);
    editor.set_operands(inst, &[base, constant]);
    Some(())
}

fn fold_branch(editor: &mut Editor, block: Block) -> Option<()> {
    let branch = editor.terminator(block);
    let (taken, skipped) = match editor.matches(branch, Op::CondBr)? {
        [Value::TRUE, taken, skipped] | [Value::FALSE, skipped, taken] => (taken, skipped),
        _ => return None,
    };
    editor.remove_phi_entries(skipped.as_block()?, block);
    let jump = editor.before(branch).br(taken.as_block()?);
    editor.set_attachment(jump, MetadataKind::LOOP, editor.attachment(branch, MetadataKind::LOOP));
    editor.erase(branch);
    Some(())
}
