//! `loop-simplify`: gives each loop a preheader, one back edge, and exits that only it reaches.

use crate::PassContext;
use rustc_hash::FxHashSet;
use theriac_base::Op;
use theriac_ir::{Block, Editor, Loop, LoopForest, MetadataKind, Position};

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    simplify_loops(editor, context);
}

/// Simplifies every loop and returns the loops, or `None` if the function has none.
pub(super) fn simplify_loops(editor: &mut Editor, context: &mut PassContext) -> Option<LoopForest> {
    editor.next_block(editor.entry())?;
    let cached = context.analysis::<LoopForest>(editor.view());
    let mut forest = (!cached.is_empty()).then(|| LoopForest::clone(&cached))?;
    let blocks_before = editor.block_count();
    for id in forest.innermost_first() {
        add_preheader(editor, &mut forest, id);
        dedicate_exits(editor, &mut forest, id);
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

fn dedicate_exits(editor: &mut Editor, forest: &mut LoopForest, id: Loop) {
    let mut seen = FxHashSet::default();
    for (_, exit) in forest.exit_edges(editor, id) {
        if seen.insert(exit)
            && editor.predecessors(exit).any(|from| !forest.contains(id, from))
            && let Some(dedicated) =
                gather_edges(editor, exit, ".loopexit", |from| forest.contains(id, from))
        {
            let mut around =
                std::iter::successors(forest.parent(id), |&inner| forest.parent(inner));
            let home = around.find(|&outer| forest.contains(outer, exit));
            forest.add_block(dedicated, home);
        }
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
    let edges = editor.uses(block.into()).filter(|edge| {
        editor.op(edge.user).is_terminator() && editor.block_of(edge.user).is_some_and(&is_moved)
    });
    let edges: Vec<_> = edges.collect();
    let is_fixed = |user| !matches!(editor.op(user), Op::Br | Op::CondBr | Op::Switch | Op::Invoke);
    if editor.is_exception_pad(block) || edges.iter().any(|edge| is_fixed(edge.user)) {
        return None;
    }
    let location = editor.debug_location(editor.first_non_phi(block)?);
    let gathered = editor.add_block(Some(block));
    editor.names().derive_name(gathered, block, suffix);
    let branch = editor.at(Position::End(gathered)).located(location).br(block);
    for edge in edges {
        editor.set_operand(edge.user, edge.index, gathered.into());
    }
    editor.for_each_phi(block, |editor, phi| {
        let moved: Vec<_> = editor.incoming(phi).filter(|&(_, from)| is_moved(from)).collect();
        let mut value = moved[0].0;
        if moved.iter().any(|&(other, _)| other != value) {
            value = editor.create_phi(editor.ty(phi), editor.flags(phi), &moved);
            editor.insert(value, Position::Before(branch));
            editor.names().derive_name(
                value,
                phi,
                if suffix == ".backedge" { ".be" } else { ".ph" },
            );
        }
        editor.retain_incoming(phi, |_, from| !is_moved(from));
        editor.add_incoming(phi, value, gathered);
    });
    Some(gathered)
}
