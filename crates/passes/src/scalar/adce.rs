//! `adce`: takes every instruction to be dead until something with an effect needs it. That also
//! removes cycles of phis, and branches that decide nothing.
//!
//! No post-dominator tree is needed. A branch that closes a cycle always stays, since the cycle may
//! not end, so what lies between live blocks has no cycles. A branch is then dead if all its
//! successors lead to the same first live block.

use crate::PassContext;
use crate::utils::marks::Marks;
use theriac_base::Op;
use theriac_ir::{Block, DominatorTree, Editor, Value, View};

/// A live branch can make a value live in a block that the sweep has passed, so that another sweep
/// is needed. After this many, all branches stay.
const MAX_SWEEPS: usize = 6;

#[derive(Default)]
struct Liveness {
    values: Marks,
    /// The blocks that hold a live instruction, or that a live phi tells apart.
    blocks: Marks,
    pending: Vec<Value>,
    /// For each block, the first live block on every path from its start.
    targets: Vec<Option<Block>>,
    dead: Vec<Value>,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    context.with_scratch(|context, liveness: &mut Liveness| {
        liveness.mark_roots(editor.view());
        let is_undecided = |block| is_choice(editor.op(editor.terminator(block)));
        if editor.blocks().any(is_undecided) {
            let tree = context.dominators(editor);
            liveness.mark_branches(editor.view(), &tree);
        }
        let view = editor.view();
        let Liveness { values, dead, .. } = liveness;
        let is_dead = |&inst: &Value| !values.contains(inst.index()) && view.op(inst) != Op::Br;
        dead.extend(view.all_insts().filter(is_dead));
        let (branches, erased) = erase_all(editor, dead);
        context.count("branches removed", branches);
        context.count("instructions erased", erased);
    });
}

/// Empties `dead`, and returns how many branches and how many other instructions it held.
fn erase_all(editor: &mut Editor, dead: &mut Vec<Value>) -> (usize, usize) {
    let total = dead.len();
    // Users go first, so that a debug record is rewritten in terms of what is left.
    for &inst in dead.iter().rev() {
        if !is_choice(editor.op(inst)) {
            editor.salvage_debug_uses(inst);
            editor.erase_with_poison(inst);
        }
    }
    dead.retain(|&inst| is_choice(editor.op(inst)));
    let branches = dead.len();
    dead.drain(..).for_each(|branch| take_first_successor(editor, branch));
    if branches > 0 {
        editor.remove_unreachable_blocks();
    }
    (branches, total - branches)
}

fn is_choice(op: Op) -> bool {
    matches!(op, Op::CondBr | Op::Switch)
}

impl Liveness {
    fn mark(&mut self, view: View, root: Value) {
        self.pending.extend(self.values.insert(root.index()).then_some(root));
        while let Some(value) = self.pending.pop() {
            if let Some(block) = view.block_of(value) {
                self.blocks.insert(block.index());
            }
            if view.op(value) == Op::Phi {
                view.incoming(value).for_each(|(_, from)| _ = self.blocks.insert(from.index()));
            }
            for &operand in view.operands(value) {
                if operand.is_local() && self.values.insert(operand.index()) {
                    self.pending.push(operand);
                }
            }
        }
    }

    fn mark_roots(&mut self, view: View) {
        self.values.clear();
        self.blocks.clear();
        for inst in view.all_insts() {
            let op = view.op(inst);
            if !(op == Op::Br || is_choice(op) || view.is_removable_if_unused(inst)) {
                self.mark(view, inst);
            }
        }
    }

    fn mark_branches(&mut self, view: View, tree: &DominatorTree) {
        for block in view.blocks() {
            let closes_cycle = |next| tree.preorder_index(next) <= tree.preorder_index(block);
            if !tree.is_reachable(block) || view.successors(block).any(closes_cycle) {
                self.mark(view, view.terminator(block));
            }
        }
        self.targets.clear();
        self.targets.resize(view.block_count(), None);
        if !(0..MAX_SWEEPS).any(|_| self.sweep(view, tree)) {
            view.blocks().for_each(|block| self.mark(view, view.terminator(block)));
        }
    }

    /// Marks the branches that choose between live blocks. Returns whether that is complete.
    fn sweep(&mut self, view: View, tree: &DominatorTree) -> bool {
        for &block in tree.preorder().iter().rev() {
            let (end, mut target) = (view.terminator(block), None);
            if !self.values.contains(end.index()) {
                let mut targets = view.successors(block).map(|next| self.targets[next.index()]);
                target = targets.next().flatten();
                if targets.any(|other| other != target) {
                    self.mark(view, end);
                }
            }
            let is_live = self.blocks.contains(block.index());
            self.targets[block.index()] = if is_live { Some(block) } else { target };
        }
        let is_current = |&block: &Block| {
            !self.blocks.contains(block.index()) || self.targets[block.index()] == Some(block)
        };
        tree.preorder().iter().all(is_current)
    }
}

/// Replaces a dead branch. Any successor leads to the same live block.
fn take_first_successor(editor: &mut Editor, branch: Value) {
    let block = editor.block_of(branch).expect("the branch is in a block");
    let successors: Vec<Block> = editor.successors(block).collect();
    let first = successors[0];
    // Each other successor is visited once, however many cases lead to it.
    let mut others = successors[1..].to_vec();
    others.sort_unstable();
    others.dedup();
    for next in others {
        editor.for_each_phi(next, |editor, phi| {
            let mut keeps_one = next == first;
            editor.retain_incoming(phi, |_, from| from != block || std::mem::take(&mut keeps_one));
        });
    }
    editor.before(branch).br(first);
    editor.erase(branch);
}
