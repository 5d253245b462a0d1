//! `loop-deletion`: removes loops that end, change nothing, and compute nothing that is used.

use super::expander::{Expander, is_invariant_ahead};
use super::{Loops, SimpleLoop};
use crate::PassContext;
use rustc_hash::FxHashSet;
use theriac_analysis::ScalarEvolution;
use theriac_base::Op;
use theriac_ir::{Block, Editor, Type, Value, View};

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    let mut scev = loops.scalar_evolution(editor.cx);
    // The loops around one with a side effect have it too, and need not be searched.
    let mut with_side_effects = FxHashSet::default();
    for id in loops.forest.innermost_first() {
        let Some(simple) = loops.simple(editor.view(), id) else { continue };
        if with_side_effects.contains(&id) || simple.has_side_effects(editor.view()) {
            with_side_effects.extend(loops.forest.parent(id));
        } else if let Some(exit) = exit_of_dead_loop(editor.view(), &mut scev, simple) {
            delete(editor, simple, exit);
            context.count("loops deleted", 1);
        }
    }
}

/// What a phi of the exit block receives from the loop, if that is one value.
fn result(view: View, simple: SimpleLoop, phi: Value) -> Option<Value> {
    let mut values =
        view.incoming(phi).filter(|&(_, from)| simple.contains(from)).map(|entry| entry.0);
    values.next().filter(|&first| values.all(|other| other == first))
}

fn exit_of_dead_loop(view: View, scev: &mut ScalarEvolution, simple: SimpleLoop) -> Option<Block> {
    let exits = simple.forest.exit_edges(&view, simple.id);
    let exit = exits.first()?.1;
    let is_known = |phi| {
        result(view, simple, phi).is_some_and(|value| is_invariant_ahead(view, simple, value))
    };
    let is_private = |block| {
        view.block_address(block).is_none()
            && (block == simple.header
                || view.predecessors(block).all(|from| simple.contains(from)))
    };
    let is_pinned = |inst| view.ty(inst) == Type::TOKEN || view.op(inst) == Op::Invoke;
    let is_dead = exits.iter().all(|edge| edge.1 == exit)
        && view.phis(exit).all(is_known)
        && simple.forest.blocks(simple.id).all(is_private)
        && !simple.insts(view).any(is_pinned)
        && scev.nest_is_finite(view, simple.id);
    is_dead.then_some(exit)
}

fn delete(editor: &mut Editor, simple: SimpleLoop, exit: Block) {
    editor.for_each_phi(exit, |editor, phi| {
        let value = result(editor.view(), simple, phi).expect("the loop is dead");
        Expander::in_preheader(editor, simple).hoist(simple, value);
        editor.retain_incoming(phi, |_, from| !simple.contains(from));
        editor.add_incoming(phi, value, simple.preheader);
    });
    editor.set_operand(editor.terminator(simple.preheader), 0, exit.into());
    let blocks: Vec<Block> =
        simple.forest.blocks(simple.id).filter(|&block| editor.has_block(block)).collect();
    for block in blocks {
        editor.erase_block(block);
    }
}
