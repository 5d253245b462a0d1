//! `jump-threading`: sends the edges on which a block's branch is decided straight to its target,
//! through a copy of the block.
//!
//! The pass works in rounds. A round first plans a step for each block without changing anything,
//! so one dominator tree serves all queries. Then it takes all the steps, and repairs SSA form once
//! for all the copies. No step copies a loop header or adds an edge to one.

mod copy;
mod cost;
mod evaluate;
mod loads;
mod plan;
mod selects;

use super::simplifycfg::{CfgEditor, CfgScratch};
use crate::PassContext;
use crate::utils::marks::Marks;
use copy::Copier;
use plan::{Planner, Step};
use theriac_analysis::{LazyValueCache, LazyValueInfo};
use theriac_base::Op;
use theriac_ir::{Arch, Block, DominatorTree, Editor, Function, Value};

/// A path through more blocks than this is left to a later run.
const MAX_ROUNDS: usize = 12;

#[derive(Default)]
struct Scratch {
    facts: LazyValueCache,
    copier: Copier,
    headers: Marks,
    /// The blocks near a change of the last round.
    stale: Marks,
    steps: Vec<(Block, Step)>,
    journal: Vec<Value>,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    // Threads of a GPU that part at a branch meet again at the join that threading would remove.
    let may_diverge = matches!(editor.cx.triple.arch(), Arch::Gpu | Arch::Nvptx);
    if editor.next_block(editor.entry()).is_none() || may_diverge {
        return;
    }
    context.with_scratch(|context, (scratch, cfg): &mut (Scratch, CfgScratch)| {
        let outer = editor.journal.replace(std::mem::take(&mut scratch.journal));
        scratch.run(&mut CfgEditor::new(editor, cfg), context);
        scratch.journal = std::mem::replace(&mut editor.journal, outer).unwrap_or_default();
        scratch.journal.clear();
    });
}

fn has_choice(function: &Function, block: Block) -> bool {
    matches!(function.op(function.terminator(block)), Op::CondBr | Op::Switch | Op::IndirectBr)
}

impl Scratch {
    fn run(&mut self, editor: &mut CfgEditor, context: &mut PassContext) {
        let tree = context.dominators(editor);
        self.survey(editor, &tree);
        tree.preorder().iter().for_each(|&block| editor.note_changed(block));
        drop(tree);
        context.count("blocks cleaned up", self.clean_up(editor));
        self.copier.start(editor);
        let mut is_all_stale = true;
        for _ in 0..MAX_ROUNDS {
            if !self.copier.has_fuel() || !editor.blocks().any(|block| has_choice(editor, block)) {
                break;
            }
            let version = editor.cfg_version();
            let tree = context.dominators(editor);
            self.survey(editor, &tree);
            self.plan(editor, &tree, is_all_stale);
            drop(tree);
            if self.steps.is_empty() && editor.cfg_version() == version {
                return;
            }
            is_all_stale = self.take_steps(editor, context);
            self.clean_up(editor);
        }
        editor.remove_unreachable_blocks();
    }

    /// Finds the loop headers, and deletes the blocks that cannot run.
    fn survey(&mut self, editor: &mut CfgEditor, tree: &DominatorTree) {
        self.headers.clear();
        let seen = &mut self.stale;
        seen.clear();
        for &block in tree.reverse_postorder() {
            seen.insert(block.index());
            for target in editor.successors(block).filter(|target| seen.contains(target.index())) {
                self.headers.insert(target.index());
            }
        }
        if editor.blocks().count() > tree.preorder().len() {
            editor.remove_unreachable_blocks();
            tree.preorder().iter().for_each(|&block| editor.note_changed(block));
        }
    }

    fn clean_up(&self, editor: &mut CfgEditor) -> usize {
        editor.clean_up(|block| self.headers.contains(block.index()))
    }

    fn plan(&mut self, editor: &mut Editor, tree: &DominatorTree, is_all_stale: bool) {
        let mut journal = editor.journal.take().unwrap_or_default();
        let view = editor.view();
        self.stale.clear();
        for block in journal.drain(..).filter_map(|inst| view.block_of(inst)) {
            self.stale.insert(block.index());
        }
        let is_stale = |block: Block| self.stale.contains(block.index());
        let is_near_change = |block: Block| {
            let is_reached =
                |from| is_stale(from) || view.single_predecessor(from).is_some_and(is_stale);
            is_all_stale || is_stale(block) || view.predecessors(block).any(is_reached)
        };
        let blocks = tree.reverse_postorder().iter().copied();
        let mut blocks =
            blocks.filter(|&block| has_choice(&view, block) && is_near_change(block)).peekable();
        if blocks.peek().is_some() {
            self.facts.reset(view, tree);
            let values = LazyValueInfo::new(view, tree, &mut self.facts);
            let mut planner = Planner::new(values, &self.headers, &mut self.steps);
            blocks.for_each(|block| planner.visit(block));
        }
        editor.journal = Some(journal);
    }

    /// Returns true if some steps must wait for the next round.
    fn take_steps(&mut self, editor: &mut CfgEditor, context: &mut PassContext) -> bool {
        // These steps need SSA form, which the copies break until it is repaired.
        for &(block, ref step) in &self.steps {
            match *step {
                Step::UnfoldSelect { phi, from } => {
                    context.count("selects unfolded", selects::unfold(editor, phi, from).into());
                }
                Step::ForwardLoad(load) => {
                    context.count("loads forwarded", loads::forward(editor, block, load).into());
                }
                _ => {}
            }
        }
        let has_loops = editor.blocks().any(|block| self.headers.contains(block.index()));
        let (mut folds, mut has_postponed) = (Vec::new(), false);
        for (block, step) in self.steps.drain(..) {
            match step {
                Step::Fold(choice) => folds.push((block, choice)),
                Step::Copy(_) if self.copier.is_round_full(editor) => has_postponed = true,
                Step::Copy(routes) => {
                    let (copies, rest) = self.copier.copy(editor, block, &routes, has_loops);
                    context.count("jumps threaded", copies);
                    folds.extend(rest.map(|choice| (block, choice)));
                }
                _ => {}
            }
        }
        context.count("branches folded", folds.len());
        folds.into_iter().for_each(|(block, choice)| self.copier.fold(editor, block, choice));
        self.copier.finish(editor, context);
        has_postponed
    }
}
