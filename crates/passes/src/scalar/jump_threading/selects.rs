//! Turns a select that feeds a phi into a branch, so that each arm has an edge of its own.

use crate::scalar::simplifycfg::CfgEditor;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Op;
use theriac_ir::{Block, MetadataKind, Position, Value};

#[doc(alias = "unfoldSelectInstr")]
pub(super) fn unfold(editor: &mut CfgEditor, phi: Value, from: Block) -> bool {
    let (jump, select) = (editor.terminator(from), editor.value_from(phi, from));
    let (Some(block), Some([mut condition, if_true, if_false])) =
        (editor.block_of(phi), editor.matches(select, Op::Select))
    else {
        return false;
    };
    // A select on poison gives poison, but a branch on it is undefined behaviour.
    if !Query::new(editor.view()).at(jump).is_well_defined(condition) {
        condition = editor.before(jump).freeze(condition);
    }
    let arm = editor.add_block(Some(block));
    editor.names().derive_name(arm, select, ".unfold");
    let location = editor.debug_location(jump);
    editor.at(Position::End(arm)).located(location).br(block);
    let branch = editor.before(jump).cond_br(condition, arm, block);
    for kind in [MetadataKind::PROF, MetadataKind::UNPREDICTABLE] {
        let node = editor.attachment(select, kind);
        editor.set_attachment(branch, kind, node);
    }
    editor.erase(jump);
    for other in editor.phis(block).collect::<SmallVec<[Value; 8]>>() {
        let value = if other == phi { if_true } else { editor.value_from(other, from) };
        editor.add_entry(other, value, arm);
    }
    editor.replace_uses_if(select, if_false, |_, _| true);
    editor.erase(select);
    true
}
