//! Copies the blocks of a loop within their function, for unswitching, unrolling and peeling.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{
    AttrKind, Block, Editor, Metadata, MetadataKind, MetadataNode, MetadataTable, Position, Type,
    Value, ValueMap, View,
};

/// Returns whether [`clone_blocks`] can copy the loop that consists of `blocks`. Whether its
/// convergent calls may be copied depends on the transform, and is left to the caller.
#[doc(alias = "isSafeToClone")]
pub(crate) fn can_clone(view: View, mut blocks: impl Iterator<Item = Block>) -> bool {
    let can_copy = |inst| {
        !matches!(view.op(inst), Op::IndirectBr | Op::CallBr)
            && view.local_type(inst) != Type::TOKEN
            && !view.call_has(inst, AttrKind::NoDuplicate)
    };
    blocks.all(|block| view.block_address(block).is_none() && view.insts(block).all(can_copy))
}

/// Copies `blocks` to before `next`, or to the end, and returns the copies in the same order.
///
/// - The blocks must be in LCSSA form. Their exit blocks are shared, and the phis there get an
///   entry for each copied edge.
/// - `map` receives every copy. An instruction that it already has is left out, which is how a
///   caller replaces the header's phis by their values in one iteration.
/// - No edge leads to the copies yet. Their phis keep any entry for a block that is not copied.
/// - Each copied loop gets an id of its own, with the same properties.
#[doc(alias = "cloneLoopWithPreheader", alias = "remapInstructionsInBlocks")]
pub(crate) fn clone_blocks(
    editor: &mut Editor,
    blocks: &[Block],
    map: &mut ValueMap,
    next: Option<Block>,
    suffix: &str,
) -> Vec<Block> {
    let mut copies = Vec::with_capacity(blocks.len());
    let mut new_nodes = Vec::new();
    for &block in blocks {
        let copy = editor.add_block(next);
        editor.names().derive_name(copy, block, suffix);
        map.insert(block, copy);
        copies.push(copy);
        let mut current = editor.first_node(block);
        while let Some(node) = current {
            current = editor.next_node(node);
            if map.get(node).is_none() {
                let new_node = editor.duplicate(node);
                editor.insert(new_node, Position::End(copy));
                editor.names().derive_name(new_node, node, suffix);
                map.insert(node, new_node);
                new_nodes.push(new_node);
            }
        }
    }
    for node in new_nodes {
        remap_operands(editor, node, map);
    }
    extend_exit_phis(editor, blocks, map);
    renew_loop_ids(editor, &copies);
    copies
}

fn remap_operands(editor: &mut Editor, node: Value, map: &ValueMap) {
    for index in 0..editor.operands(node).len() {
        let operand = editor.operand(node, index);
        if let Some(copy) = map.get(operand) {
            editor.set_operand(node, index, copy);
        } else if editor.op(operand) == Op::LocalMetadata {
            let wrapper = editor.duplicate(operand);
            remap_operands(editor, wrapper, map);
            editor.set_operand(node, index, wrapper);
        }
        if editor.op(node) == Op::Phi
            && let Some(from) = map.block(editor.incoming_block(node, index))
        {
            editor.set_incoming_block(node, index, from);
        }
    }
}

fn extend_exit_phis(editor: &mut Editor, blocks: &[Block], map: &ValueMap) {
    let successors = blocks.iter().flat_map(|&block| editor.successors(block));
    let mut exits: SmallVec<[Block; 4]> = successors.filter(|&to| map.get(to).is_none()).collect();
    exits.sort_unstable();
    exits.dedup();
    for exit in exits {
        editor.for_each_phi(exit, |editor, phi| {
            for index in 0..editor.operands(phi).len() {
                if let Some(from) = map.block(editor.incoming_block(phi, index)) {
                    editor.add_incoming(phi, map.map(editor.operand(phi, index)), from);
                }
            }
        });
    }
}

/// Makes a distinct node like `node`, whose first operand names itself.
fn distinct_copy(metadata: &MetadataTable, node: Metadata) -> Metadata {
    let rest = metadata.tuple(node).unwrap_or_default().iter().skip(1).copied();
    metadata.add_distinct(|own| MetadataNode::Tuple([Some(own)].into_iter().chain(rest).collect()))
}

fn renew_loop_ids(editor: &mut Editor, copies: &[Block]) {
    let metadata = &editor.cx.metadata;
    let mut renewed = FxHashMap::default();
    for &block in copies {
        let branch = editor.terminator(block);
        if let Some(id) = editor.attachment(branch, MetadataKind::LOOP) {
            let new_id = *renewed.entry(id).or_insert_with(|| distinct_copy(metadata, id));
            editor.set_attachment(branch, MetadataKind::LOOP, Some(new_id));
        }
    }
}

/// Replaces the alias scopes that `nodes` declare by new ones, in those nodes.
///
/// Such a scope holds from one execution of its declaration to the next. A copy that runs before or
/// after the original, as another iteration, must therefore not share it.
#[doc(alias = "cloneAndAdaptNoAliasScopes")]
pub(crate) fn renew_declared_scopes(editor: &mut Editor, nodes: &[Value]) {
    let metadata = &editor.cx.metadata;
    let declared_list = |editor: &Editor, node| {
        editor.matches(node, Op::NoAliasScopeDecl).and_then(|[list]| list.as_metadata())
    };
    let mut renewed = FxHashMap::default();
    for list in nodes.iter().filter_map(|&node| declared_list(editor, node)) {
        for &scope in metadata.tuple(list).unwrap_or_default().iter().flatten() {
            renewed.entry(scope).or_insert_with(|| distinct_copy(metadata, scope));
        }
    }
    if renewed.is_empty() {
        return;
    }
    let mut lists = FxHashMap::default();
    let mut renew_list = |list| {
        *lists.entry(list).or_insert_with(|| {
            let scopes = metadata.tuple(list).unwrap_or_default().iter().flatten();
            let renew = |scope| Some(*renewed.get(scope).unwrap_or(scope));
            metadata.intern_tuple(&scopes.map(renew).collect::<Vec<_>>())
        })
    };
    for &node in nodes {
        if let Some(list) = declared_list(editor, node) {
            editor.set_operand(node, 0, renew_list(list).into());
        }
        for kind in [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS] {
            if let Some(list) = editor.attachment(node, kind) {
                editor.set_attachment(node, kind, Some(renew_list(list)));
            }
        }
    }
}

/// Makes the debug records outside a loop forget the values of its `blocks`, which will no longer
/// be computed on every path to them.
pub(crate) fn forget_outside_debug_uses(
    editor: &mut Editor,
    blocks: &[Block],
    is_inside: impl Fn(Block) -> bool,
) {
    let insts = blocks.iter().flat_map(|&block| editor.insts(block));
    let uses = insts.flat_map(|inst| editor.debug_uses(inst));
    let outside: Vec<_> =
        uses.filter(|found| editor.block_of(found.user).is_some_and(|b| !is_inside(b))).collect();
    for found in outside {
        let unknown = editor.cx.poison(editor.ty(editor.operand(found.user, found.index)));
        editor.set_operand(found.user, found.index, unknown);
    }
}
