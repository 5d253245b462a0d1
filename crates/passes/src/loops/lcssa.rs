//! `lcssa`: a value that is used outside its loop leaves through phis in the loop's exit blocks.

use crate::PassContext;
use rustc_hash::FxHashMap;
use theriac_base::Flags;
use theriac_ir::{Block, DominatorTree, Editor, Loop, LoopForest, Position, Type, Use, Value};

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let dominators = context.dominators(editor);
    let forest = context.analysis::<LoopForest>(editor.view());
    let closed = close_loops(editor, &forest, &dominators);
    context.count("values that leave a loop", closed);
}

/// Returns how many values needed phis.
pub(super) fn close_loops(
    editor: &mut Editor,
    forest: &LoopForest,
    dominators: &DominatorTree,
) -> usize {
    let mut closed = 0;
    let mut pending = Vec::new();
    for id in forest.innermost_first() {
        pending.extend(forest.own_blocks(id).iter().flat_map(|&block| editor.insts(block)));
    }
    pending.reverse();
    while let Some(value) = pending.pop() {
        let Some(id) = editor.block_of(value).and_then(|home| forest.loop_of(home)) else {
            continue;
        };
        let escapes = |&found: &Use| {
            let is_outside = |block| !forest.contains(id, block) && dominators.is_reachable(block);
            editor.reading_block(found).is_some_and(is_outside)
        };
        let uses: Vec<Use> = editor.uses(value).filter(escapes).collect();
        if uses.is_empty() || editor.ty(value) == Type::TOKEN {
            continue;
        }
        let mut escape = Escape {
            forest,
            dominators,
            id,
            value,
            reaching: FxHashMap::default(),
            phis: Vec::new(),
        };
        for found in uses {
            let block = editor.reading_block(found).expect("a user is in a block");
            let closed_value = escape.value_in(editor, block);
            editor.set_operand(found.user, found.index, closed_value);
        }
        // A new phi may itself be in a loop that it must leave.
        pending.extend(escape.complete_phis(editor));
        closed += 1;
    }
    closed
}

/// Finds or makes the phis through which one value leaves its loop.
struct Escape<'a> {
    forest: &'a LoopForest,
    dominators: &'a DominatorTree,
    id: Loop,
    value: Value,
    reaching: FxHashMap<Block, Value>,
    phis: Vec<Value>,
}

impl Escape<'_> {
    /// Paths from different exits first meet in a block whose immediate dominator is in the loop,
    /// so only such blocks, and exits, need a phi.
    fn value_in(&mut self, editor: &mut Editor, start: Block) -> Value {
        let is_inside = |block| self.forest.contains(self.id, block);
        let mut passed = Vec::new();
        let mut block = start;
        let value = loop {
            if let Some(&known) = self.reaching.get(&block) {
                break known;
            }
            passed.push(block);
            match self.dominators.immediate_dominator(block) {
                _ if is_inside(block) => break self.value,
                None => break editor.cx.poison(editor.ty(self.value)),
                Some(above) if !is_inside(above) => block = above,
                Some(_) => {
                    let phi = editor.create_phi(editor.ty(self.value), Flags::NONE, &[]);
                    editor.insert(phi, Position::Start(block));
                    editor.names().derive_name(phi, self.value, ".lcssa");
                    self.phis.push(phi);
                    break phi;
                }
            }
        };
        self.reaching.extend(passed.into_iter().map(|block| (block, value)));
        value
    }

    fn complete_phis(mut self, editor: &mut Editor) -> Vec<Value> {
        let mut done = Vec::new();
        while let Some(phi) = self.phis.pop() {
            let block = editor.block_of(phi).expect("the phi was placed");
            for from in editor.predecessors(block).collect::<Vec<_>>() {
                let incoming = self.value_in(editor, from);
                editor.add_incoming(phi, incoming, from);
            }
            done.push(phi);
        }
        done
    }
}
