//! Makes copies of a loop's body, one for each iteration, and joins them.

use crate::loops::SimpleLoop;
use crate::loops::metadata::{self, LoopProperties};
use crate::utils::clone_loop::{clone_blocks, forget_outside_debug_uses, renew_declared_scopes};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_analysis::ScalarEvolution;
use theriac_ir::{Block, Editor, MetadataKind, Position, Value, ValueMap, View};

type Values = SmallVec<[Value; 4]>;

/// What is known of a loop before the CFG changes.
pub(super) struct Body {
    pub blocks: Vec<Block>,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub phis: Values,
    /// The blocks that leave the loop after a constant number of back edges, each with that number
    /// and the value of its condition that stays.
    counted_exits: SmallVec<[(Block, u64, bool); 2]>,
}

/// One copy of the body, or the body itself.
pub(super) struct Iteration {
    pub header: Block,
    pub latch: Block,
    /// What the header's phis are in the iteration after it.
    pub next_values: Values,
    counted_exits: SmallVec<[Block; 2]>,
}

/// Leads the edges from one block to `old` to `new` instead. Phis stay as they are.
pub(super) fn redirect(editor: &mut Editor, from: Block, old: Block, new: Block) {
    let branch = editor.terminator(from);
    for index in 0..editor.operands(branch).len() {
        if editor.operand(branch, index) == old.into() {
            editor.set_operand(branch, index, new.into());
        }
    }
}

/// Fixes whether a latch that has a choice goes on to `next`.
pub(super) fn decide_latch(editor: &mut Editor, latch: Block, next: Block, goes_on: bool) {
    let branch = editor.terminator(latch);
    let outcome = Value::bool((editor.operand(branch, 1) == next.into()) == goes_on);
    editor.set_operand(branch, 0, outcome);
}

/// Gives a loop the properties of its `followup`, or else keeps it from being unrolled again.
pub(super) fn mark_unrolled(editor: &mut Editor, latch: Block, followup: &str) {
    let properties = LoopProperties::of(editor.view(), latch);
    let followups = ["unroll.followup_all", followup].map(|name| properties.followup(name));
    if followups.iter().any(Option::is_some) {
        let added: Vec<_> = followups.into_iter().flatten().flatten().collect();
        return metadata::rewrite(editor, latch, &[""], &added);
    }
    let disable = metadata::property(editor.cx, "unroll.disable", None);
    metadata::rewrite(editor, latch, &["unroll."], &[disable]);
}

impl Body {
    pub fn new(view: View, scev: &mut ScalarEvolution, simple: SimpleLoop) -> Body {
        let mut blocks: Vec<Block> = simple.forest.blocks(simple.id).collect();
        blocks.sort_by_key(|&block| simple.dominators.preorder_index(block));
        let counted_exits = scev.exits(view, simple.id).into_iter().filter_map(|exit| {
            Some((exit.block, scev.unsigned_value(exit.limit.exact?)?, exit.stays_if))
        });
        Body {
            blocks,
            preheader: simple.preheader,
            header: simple.header,
            latch: simple.latch,
            phis: view.phis(simple.header).collect(),
            counted_exits: counted_exits.collect(),
        }
    }

    pub fn forget_outside_debug_uses(&self, editor: &mut Editor) {
        let inside: FxHashSet<Block> = self.blocks.iter().copied().collect();
        forget_outside_debug_uses(editor, &self.blocks, |block| inside.contains(&block));
    }

    pub fn incoming(&self, editor: &Editor, from: Block) -> Values {
        let value = |&phi| editor.incoming_value(phi, from).expect("the header has two edges");
        self.phis.iter().map(value).collect()
    }

    fn iteration(&self, editor: &Editor, map: &ValueMap) -> Iteration {
        let block = |block| map.block(block).unwrap_or(block);
        Iteration {
            header: block(self.header),
            latch: block(self.latch),
            next_values: self
                .incoming(editor, self.latch)
                .into_iter()
                .map(|it| map.map(it))
                .collect(),
            counted_exits: self.counted_exits.iter().map(|exit| block(exit.0)).collect(),
        }
    }

    /// Copies `count` successive iterations to before `next`. In the first, the header's phis are
    /// `values`. Each copy's latch still leads to its own header.
    pub fn copy(
        &self,
        editor: &mut Editor,
        mut values: Values,
        count: u64,
        next: Option<Block>,
        suffix: &str,
    ) -> Vec<Iteration> {
        let renew_scopes = |editor: &mut Editor, blocks: &[Block]| {
            let nodes: Vec<Value> = blocks.iter().flat_map(|&block| editor.insts(block)).collect();
            renew_declared_scopes(editor, &nodes);
        };
        let mut copies = Vec::new();
        for number in 1..=count {
            let mut map = ValueMap::default();
            self.phis.iter().zip(values).for_each(|(&phi, value)| map.insert(phi, value));
            let blocks =
                clone_blocks(editor, &self.blocks, &mut map, next, &format!("{suffix}.{number}"));
            renew_scopes(editor, &blocks);
            let copy = self.iteration(editor, &map);
            editor.set_attachment(editor.terminator(copy.latch), MetadataKind::LOOP, None);
            values = copy.next_values.clone();
            copies.push(copy);
        }
        // Code after the loop may name a scope of the last iteration, which this need not be.
        renew_scopes(editor, &self.blocks);
        copies
    }

    /// Leads each iteration to the one after it, and the last to `end`.
    pub fn chain(&self, editor: &mut Editor, iterations: &[Iteration], end: Block) {
        let followers = iterations.iter().skip(1).map(|it| it.header).chain([end]);
        for (iteration, follower) in iterations.iter().zip(followers) {
            redirect(editor, iteration.latch, iteration.header, follower);
        }
    }

    /// Returns the body and `count - 1` copies that follow it.
    fn repeat(&self, editor: &mut Editor, count: u64) -> Vec<Iteration> {
        let own = self.iteration(editor, &ValueMap::default());
        let next = editor.next_block(self.latch);
        let mut iterations = self.copy(editor, own.next_values.clone(), count - 1, next, "");
        iterations.insert(0, own);
        iterations
    }

    pub fn unroll_completely(&self, editor: &mut Editor, trips: u64) {
        let iterations = self.repeat(editor, trips);
        for (trip, iteration) in (0..).zip(&iterations) {
            for (&block, &(_, count, stays_if)) in
                iteration.counted_exits.iter().zip(&self.counted_exits)
            {
                let outcome = Value::bool(stays_if == (trip < count));
                editor.set_operand(editor.terminator(block), 0, outcome);
            }
        }
        let last = iterations.last().expect("the header runs").latch;
        let never = editor.add_block(editor.next_block(last));
        editor.at(Position::End(never)).unreachable();
        self.chain(editor, &iterations, never);
        if editor.single_successor(last).is_none() {
            decide_latch(editor, last, never, false);
        }
        editor.remove_phi_entries(self.header, self.latch);
        editor.set_attachment(editor.terminator(self.latch), MetadataKind::LOOP, None);
    }

    pub fn unroll_partially(&self, editor: &mut Editor, count: u64, latch_exits_in: Option<u64>) {
        mark_unrolled(editor, self.latch, "unroll.followup_unrolled");
        let iterations = self.repeat(editor, count);
        let last = iterations.last().expect("there are copies");
        for (&phi, &value) in self.phis.iter().zip(&last.next_values) {
            editor.retain_incoming(phi, |_, from| from != self.latch);
            editor.add_incoming(phi, value, last.latch);
        }
        for (trip, iteration) in (0..).zip(&iterations) {
            if latch_exits_in.is_some_and(|leaving| leaving != trip) {
                decide_latch(editor, iteration.latch, iteration.header, true);
            }
        }
        self.chain(editor, &iterations, self.header);
        let [old, new] = [self.latch, last.latch].map(|latch| editor.terminator(latch));
        editor.set_attachment(new, MetadataKind::LOOP, editor.attachment(old, MetadataKind::LOOP));
        editor.set_attachment(old, MetadataKind::LOOP, None);
    }
}
