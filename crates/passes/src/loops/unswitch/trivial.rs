//! Moves to the preheader each invariant exit that the first iteration reaches with no effect.

use super::{frozen_before, invariant_terms, is_back_edge, jump_to};
use smallvec::SmallVec;
use std::borrow::Cow;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Editor, Loop, LoopForest, MetadataKind, Position, Use, Value, View};

/// How many uses of a condition are searched for those in the loop.
const MAX_USES: usize = 64;
/// Each move scans the phis of its exit, so an exit with longer ones is left alone.
const MAX_INCOMING: usize = 256;

/// Returns how many tests were moved. The loops are then no longer in canonical form.
pub(super) fn unswitch_all(editor: &mut Editor, forest: &LoopForest) -> usize {
    let mut forest = Cow::Borrowed(forest);
    let mut moved = 0;
    for id in forest.innermost_first() {
        let Some(preheader) = forest.preheader(editor, id) else { continue };
        let mut walk = Walk { forest: &mut forest, id, preheader, moved: 0 };
        walk.run(editor);
        moved += walk.moved;
    }
    moved
}

/// Follows the one path on which every iteration starts.
///
/// A loop that loses an exit may thereby drop out of the loop around it. The forest then still has
/// it inside, which only makes fewer values look invariant.
struct Walk<'a, 'f> {
    forest: &'a mut Cow<'f, LoopForest>,
    id: Loop,
    preheader: Block,
    moved: usize,
}

impl Walk<'_, '_> {
    fn run(&mut self, editor: &mut Editor) {
        let header = self.forest.header(self.id);
        let mut block = header;
        // A cycle that misses the header would be an inner loop or irreducible.
        for _ in 0..self.forest.own_blocks(self.id).len() {
            let (view, terminator) = (editor.view(), editor.terminator(block));
            let is_skippable = |inst| {
                inst == terminator
                    || !view.may_have_side_effects(inst) && view.may_change_control_dependence(inst)
                    || view.op(inst) == Op::NoAliasScopeDecl
            };
            if !view.insts(block).all(is_skippable) {
                return;
            }
            if matches!(view.op(terminator), Op::CondBr | Op::Switch) {
                self.unswitch(editor, block);
            }
            match self.certain_successor(editor.view(), block) {
                Some(next) if next != header && self.forest.loop_of(next) == Some(self.id) => {
                    block = next
                }
                _ => return,
            }
        }
    }

    fn certain_successor(&self, view: View, block: Block) -> Option<Block> {
        let terminator = view.terminator(block);
        match (view.op(terminator), view.operands(terminator)) {
            (Op::Br, &[to]) | (Op::CondBr, &[Value::TRUE, to, _] | &[Value::FALSE, _, to]) => {
                to.as_block()
            }
            _ => None,
        }
    }

    fn is_invariant(&self, view: View, value: Value) -> bool {
        self.forest.is_invariant(&view, self.id, value)
    }

    /// Returns whether the edge leaves the loop, and carries only invariant values.
    fn is_movable_exit(&self, view: View, from: Block, to: Block) -> bool {
        let is_known = |phi| {
            view.operands(phi).len() <= MAX_INCOMING
                && view.incoming_value(phi, from).is_some_and(|v| self.is_invariant(view, v))
        };
        !self.forest.contains(self.id, to) && view.phis(to).all(is_known)
    }

    fn unswitch(&mut self, editor: &mut Editor, block: Block) {
        let (view, terminator) = (editor.view(), editor.terminator(block));
        let condition = view.operand(terminator, 0);
        let is_switch = view.op(terminator) == Op::Switch;
        // An impossible case tells the loop more than it costs.
        let is_impossible =
            |to| is_switch && view.first_non_phi(to).is_some_and(|i| view.op(i) == Op::Unreachable);
        let mut exits: SmallVec<[Block; 2]> = view.successors(block).collect();
        exits.sort_unstable();
        exits.dedup();
        exits.retain(|&mut to| self.is_movable_exit(view, block, to) && !is_impossible(to));
        if exits.is_empty() || !condition.is_local() {
            return;
        }
        if self.is_invariant(view, condition) {
            self.move_exits(editor, block, &exits);
        } else if !is_switch && view.may_speculate_branches() {
            self.move_terms(editor, block, exits[0]);
        }
    }

    /// Ends the preheader with a copy of the terminator of `block` that leads to the sorted `exits`
    /// where that does, and otherwise to a new preheader.
    fn test_in_preheader(&mut self, editor: &mut Editor, block: Block, exits: &[Block]) -> Value {
        let (guard, entry) = (self.preheader, editor.terminator(self.preheader));
        self.preheader = editor.split_edge(entry, 0);
        if editor.name(guard).is_some() {
            let header = self.forest.header(self.id);
            editor.names().derive_name(self.preheader, header, ".split");
        }
        let parent = self.forest.parent(self.id);
        self.forest.to_mut().add_block(self.preheader, parent);
        let test = editor.duplicate(editor.terminator(block));
        editor.set_attachment(test, MetadataKind::LOOP, None);
        editor.erase(entry);
        editor.insert(test, Position::End(guard));
        for index in 1..editor.operands(test).len() {
            let Some(to) = editor.operand(test, index).as_block() else { continue };
            if exits.binary_search(&to).is_err() {
                editor.set_operand(test, index, self.preheader.into());
                continue;
            }
            editor.for_each_phi(to, |editor, phi| {
                let value = editor.incoming_value(phi, block).expect("an entry for each edge");
                editor.add_incoming(phi, value, guard);
            });
        }
        self.moved += 1;
        test
    }

    fn move_exits(&mut self, editor: &mut Editor, block: Block, exits: &[Block]) {
        let terminator = editor.terminator(block);
        let stays = |to: &Block| exits.binary_search(to).is_err();
        let staying: SmallVec<[Block; 2]> = editor.successors(block).filter(stays).collect();
        let Some(&last) = staying.last() else { return };
        self.test_in_preheader(editor, block, exits);
        if let Some([condition, if_true, _]) = editor.matches(terminator, Op::CondBr) {
            self.assume_in_loop(editor, condition, if_true == last.into());
        }
        if staying.iter().all(|&to| to == last) {
            return jump_to(editor, block, last, is_back_edge(self.forest, block, last));
        }
        let mut cases: Vec<(Value, Block)> =
            editor.cases(terminator).filter(|case| stays(&case.1)).collect();
        let default = editor.operand(terminator, 1).as_block().filter(stays);
        let default = default.unwrap_or_else(|| cases.pop().expect("two edges stay").1);
        let (condition, id) =
            (editor.operand(terminator, 0), editor.attachment(terminator, MetadataKind::LOOP));
        let switch = editor.before(terminator).switch(condition, default, &cases);
        editor.set_attachment(switch, MetadataKind::LOOP, id);
        editor.erase(terminator);
        for &exit in exits {
            editor.for_each_phi(exit, |editor, phi| {
                editor.retain_incoming(phi, |_, from| from != block)
            });
        }
    }

    /// Moves the invariant terms of a condition that leads to `exit` as soon as one of them does.
    fn move_terms(&mut self, editor: &mut Editor, block: Block, exit: Block) {
        let (view, branch) = (editor.view(), editor.terminator(block));
        let exits_if = view.operand(branch, 1) == exit.into();
        let is_invariant = |term| self.is_invariant(view, term);
        let terms = invariant_terms(view, view.operand(branch, 0), exits_if, is_invariant);
        if terms.is_empty() {
            return;
        }
        let test = self.test_in_preheader(editor, block, &[exit]);
        editor.set_attachments(test, &[]);
        let frozen: Vec<Value> = terms.iter().map(|&t| frozen_before(editor, t, test)).collect();
        let op = if exits_if { Op::Or } else { Op::And };
        let combine = |left, right| editor.before(test).binary(op, Flags::NONE, left, right);
        let condition = frozen.into_iter().reduce(combine).expect("there is a term");
        editor.set_operand(test, 0, condition);
        for term in terms {
            self.assume_in_loop(editor, term, !exits_if);
        }
    }

    fn assume_in_loop(&self, editor: &mut Editor, condition: Value, truth: bool) {
        let is_inside = |found: &Use| !self.is_invariant(editor.view(), found.user);
        let uses: Vec<Use> = editor.uses(condition).take(MAX_USES).filter(is_inside).collect();
        for found in uses {
            editor.set_operand(found.user, found.index, Value::bool(truth));
        }
    }
}
