//! `loop-simplify`: gives each loop a preheader, one back edge, and exits that only it reaches.

use crate::PassContext;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cmp::Reverse;
use theriac_base::Op;
use theriac_ir::{Block, Editor, Loop, LoopForest, MetadataKind, Position, Use, Value};

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    simplify_loops(editor, context);
}

/// Simplifies every loop and returns the loops, or `None` if the function has none.
pub(super) fn simplify_loops(editor: &mut Editor, context: &mut PassContext) -> Option<LoopForest> {
    editor.next_block(editor.entry())?;
    let cached = context.analysis::<LoopForest>(editor.view());
    let mut forest = (!cached.is_empty()).then(|| LoopForest::clone(&cached))?;
    let blocks_before = editor.block_count();
    let mut seen_exits = FxHashSet::default();
    for id in forest.innermost_first() {
        add_preheader(editor, &mut forest, id);
        // The exits of inner loops are dedicated already.
        let successors = forest.own_blocks(id).iter().flat_map(|&block| editor.successors(block));
        let exits: SmallVec<[Block; 4]> =
            successors.filter(|&to| !forest.contains(id, to)).collect();
        for exit in exits {
            if editor.predecessors(exit).any(|from| !forest.contains(id, from))
                && seen_exits.insert(exit)
            {
                dedicate_exit(editor, &mut forest, exit);
            }
        }
        join_back_edges(editor, &mut forest, id);
    }
    context.count("blocks added to simplify loops", editor.block_count() - blocks_before);
    Some(forest)
}

fn add_preheader(editor: &mut Editor, forest: &mut LoopForest, id: Loop) {
    let header = forest.header(id);
    if forest.preheader(editor, id).is_none()
        && let Some(preheader) =
            gather_edges(editor, header, ".preheader", |from| !forest.contains(id, from))
    {
        forest.add_block(preheader, forest.parent(id));
    }
}

/// Gives every loop that leaves to `exit` its own block. All are done at once, since many may share
/// an exit whose phis would otherwise be rewritten for each.
fn dedicate_exit(editor: &mut Editor, forest: &mut LoopForest, exit: Block) {
    let left_loop =
        |from| forest.loop_of(from).filter(|&id| !forest.contains(id, exit)).map(Reverse);
    for (Reverse(id), dedicated) in gather_groups(editor, exit, ".loopexit", left_loop) {
        let mut around = std::iter::successors(forest.parent(id), |&inner| forest.parent(inner));
        let home = around.find(|&outer| forest.contains(outer, exit));
        forest.add_block(dedicated, home);
    }
}

fn join_back_edges(editor: &mut Editor, forest: &mut LoopForest, id: Loop) {
    if forest.latch(editor, id).is_some() {
        return;
    }
    let is_inside = |from| forest.contains(id, from);
    let Some(latch) = gather_edges(editor, forest.header(id), ".backedge", is_inside) else {
        return;
    };
    let old_latches: Vec<Block> = editor.predecessors(latch).collect();
    editor.place_block(latch, editor.next_block(old_latches[0]).filter(|&next| next != latch));
    for old in old_latches.into_iter().filter(|&old| forest.loop_of(old) == Some(id)) {
        let branch = editor.terminator(old);
        if let Some(properties) = editor.attachment(branch, MetadataKind::LOOP) {
            editor.set_attachment(editor.terminator(latch), MetadataKind::LOOP, Some(properties));
            editor.set_attachment(branch, MetadataKind::LOOP, None);
        }
    }
    forest.add_block(latch, Some(id));
}

/// Leads the edges to `block` that `is_moved` picks by their source through one new block.
/// `None` if one of them cannot be redirected.
fn gather_edges(
    editor: &mut Editor,
    block: Block,
    suffix: &str,
    is_moved: impl Fn(Block) -> bool,
) -> Option<Block> {
    let gathered = gather_groups(editor, block, suffix, |from| is_moved(from).then_some(()));
    gathered.first().map(|&((), block)| block)
}

/// Leads the edges to `block` through one new block for each group of their sources, and returns
/// those. A group with an edge that cannot be redirected is left as it is.
fn gather_groups<Group: Copy + Ord>(
    editor: &mut Editor,
    block: Block,
    suffix: &str,
    group_of: impl Fn(Block) -> Option<Group>,
) -> SmallVec<[(Group, Block); 1]> {
    let mut gathered = SmallVec::<[(Group, Block); 1]>::new();
    if editor.is_exception_pad(block) {
        return gathered;
    }
    let edges = editor.uses(block.into()).filter(|edge| editor.op(edge.user).is_terminator());
    let grouped = edges.filter_map(|edge| Some((group_of(editor.block_of(edge.user)?)?, edge)));
    let mut edges: Vec<(Group, Use)> = grouped.collect();
    edges.sort_by_key(|edge| edge.0);
    let location = editor.first_non_phi(block).and_then(|first| editor.debug_location(first));
    for edges in edges.chunk_by(|a, b| a.0 == b.0) {
        let is_fixed =
            |user| !matches!(editor.op(user), Op::Br | Op::CondBr | Op::Switch | Op::Invoke);
        if edges.iter().any(|(_, edge)| is_fixed(edge.user)) {
            continue;
        }
        let new_block = editor.add_block(Some(block));
        editor.names().derive_name(new_block, block, suffix);
        editor.at(Position::End(new_block)).located(location).br(block);
        for (_, edge) in edges {
            editor.set_operand(edge.user, edge.index, new_block.into());
        }
        gathered.push((edges[0].0, new_block));
    }
    let new_block_of = |from| {
        let index = gathered.binary_search_by_key(&group_of(from)?, |entry| entry.0).ok()?;
        Some(gathered[index].1)
    };
    let phi_suffix = if suffix == ".backedge" { ".be" } else { ".ph" };
    editor.for_each_phi(block, |editor, phi| split_phi(editor, phi, phi_suffix, new_block_of));
    gathered
}

/// Replaces the entries of a phi whose edges now pass a new block by one entry for that block.
fn split_phi(
    editor: &mut Editor,
    phi: Value,
    suffix: &str,
    new_block_of: impl Fn(Block) -> Option<Block>,
) {
    let entries = editor.incoming(phi).filter_map(|entry| Some((new_block_of(entry.1)?, entry)));
    let mut moved: Vec<(Block, (Value, Block))> = entries.collect();
    if moved.is_empty() {
        return;
    }
    moved.sort_by_key(|entry| entry.0);
    editor.retain_incoming(phi, |_, from| new_block_of(from).is_none());
    for entries in moved.chunk_by(|a, b| a.0 == b.0) {
        let (new_block, (mut value, _)) = entries[0];
        if entries.iter().any(|&(_, (other, _))| other != value) {
            let incoming: Vec<(Value, Block)> = entries.iter().map(|entry| entry.1).collect();
            value = editor.create_phi(editor.ty(phi), editor.flags(phi), &incoming);
            editor.insert(value, Position::Before(editor.terminator(new_block)));
            editor.names().derive_name(value, phi, suffix);
        }
        editor.add_incoming(phi, value, new_block);
    }
}
