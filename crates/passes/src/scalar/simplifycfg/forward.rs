//! Merging a block into its predecessor, and bypassing a block that only jumps on.

use super::Simplifier;
use super::edges::{Blocks, distinct_predecessors, has_edge, jump_target};
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Op;
use theriac_ir::{Block, MetadataKind, Use, Value};

/// Bypassing a block copies each entry for it once for each of its predecessors.
const MAX_NEW_PHI_ENTRIES: usize = 1000;
const MANY_EDGES: usize = 16;

impl Simplifier<'_, '_> {
    /// The predecessor that is the only way to a block, and leads nowhere else.
    #[inline(always)]
    fn lead_in(&self, block: Block) -> Option<Block> {
        let above = self.ir.single_predecessor(block)?;
        (jump_target(self.ir, above).is_some()
            && self.ir.block_address(block).is_none()
            && self.ir.view().may_restructure(block))
        .then_some(above)
    }

    pub(super) fn merge_with_predecessor(&mut self, block: Block) -> bool {
        let Some(mut head) = self.lead_in(block).filter(|&above| above != block) else {
            return false;
        };
        // The chain is merged from the top down, so that no instruction moves twice.
        while let Some(above) = self.lead_in(head).filter(|&above| above != block) {
            head = above;
        }
        while let Some(next) = jump_target(self.ir, head).filter(|_| self.ir.has_block(block)) {
            self.append_block(head, next);
        }
        true
    }

    fn append_block(&mut self, above: Block, block: Block) {
        let jump = self.ir.terminator(above);
        self.ir.for_each_phi(block, |editor, phi| match editor.operand(phi, 0) {
            value if value == phi => editor.erase_with_poison(phi),
            value => editor.replace(phi, value),
        });
        let targets: Blocks = self.ir.successors(block).collect();
        if targets.len() <= 2 {
            for target in targets {
                self.phis_of(target)
                    .into_iter()
                    .for_each(|phi| self.rename_entry(phi, block, above));
            }
        } else {
            self.scratch.seen.clear();
            for target in
                targets.into_iter().filter(|target| self.scratch.seen.insert(target.index()))
            {
                self.ir.rename_phi_entries(target, block, above);
            }
        }
        // Moving an instruction says nothing new about any other block.
        let journal = self.ir.journal.take();
        self.ir.erase(jump);
        let first = self.ir.first_node(block).expect("a block ends in a terminator");
        self.ir.splice(first, above);
        self.ir.journal = journal;
        if self.ir.name(above).is_none() {
            self.ir.names().take_name(above, block);
        }
        self.ir.erase_block(block);
        self.scratch.changed.push(above);
    }

    /// Whether `strong` is one of the values that `weak` may have.
    pub(super) fn can_stand_for(&self, strong: Value, weak: Value) -> bool {
        strong == weak
            || self.ir.cx.is_poison(weak)
            || self.ir.cx.is_undef(weak) && Query::new(self.ir.view()).is_not_poison(strong)
    }

    /// The one value that can stand for both in a phi.
    fn common_value(&self, first: Value, second: Value) -> Option<Value> {
        if self.can_stand_for(first, second) {
            Some(first)
        } else {
            self.can_stand_for(second, first).then_some(second)
        }
    }

    /// What a phi of the target gets from `from`, both through `block` and directly.
    fn value_when_bypassed(
        &self,
        phi: Value,
        block: Block,
        from: Block,
        is_direct_too: bool,
    ) -> Option<Value> {
        let through = self.on_entering(self.value_from(phi, block), block, from);
        if is_direct_too {
            self.common_value(through, self.value_from(phi, from))
        } else {
            Some(through)
        }
    }

    /// Loop passes want a loop's entries, and its back edges, gathered in blocks of their own.
    fn keeps_loop_shape(&self, block: Block, target: Block) -> bool {
        let is_header = |block: Block| self.scratch.loop_headers.contains(block.index());
        self.options.keep_loops
            && (is_header(block) || is_header(target))
            && self.ir.predecessors(block).nth(1).is_some()
    }

    fn can_bypass(&self, block: Block, target: Block) -> bool {
        let ir = &*self.ir;
        let feeds_target = |Use { user, index }| {
            ir.op(user) == Op::Phi
                && ir.block_of(user) == Some(target)
                && ir.incoming_block(user, index) == block
        };
        let has_loop = |block| ir.attachment(ir.terminator(block), MetadataKind::LOOP).is_some();
        let copied =
            ir.phis(target).filter(|&phi| ir.block_of(self.value_from(phi, block)) != Some(block));
        let extra_edges = ir.predecessors(block).count().saturating_sub(1);
        ir.phis(block).all(|phi| ir.uses(phi).all(feeds_target))
            && !(has_loop(block) && ir.predecessors(block).any(has_loop))
            && (extra_edges == 0 || extra_edges * copied.count() <= MAX_NEW_PHI_ENTRIES)
    }

    /// Where a block goes that holds only phis and a jump.
    fn forwards_to(&self, block: Block) -> Option<Block> {
        let is_empty = self
            .ir
            .previous_inst(self.ir.terminator(block))
            .is_none_or(|inst| self.ir.op(inst) == Op::Phi);
        jump_target(self.ir, block).filter(|&target| is_empty && target != block)
    }

    pub(super) fn forward_empty_block(&mut self, block: Block) -> bool {
        let Some(mut next) = self.forwards_to(block) else { return false };
        // Edges that pile up along a chain of such blocks would move once for each. Starting from
        // its far end moves them once.
        let mut chain = Blocks::new();
        if self.ir.predecessors(block).nth(MANY_EDGES).is_some() {
            self.scratch.seen.clear();
            while let Some(after) =
                self.forwards_to(next).filter(|_| self.scratch.seen.insert(next.index()))
            {
                chain.push(std::mem::replace(&mut next, after));
            }
        }
        let version = self.ir.version();
        for link in chain.into_iter().rev().chain([block]) {
            if self.ir.has_block(link) && self.bypass(link) {
                self.erase_orphans();
            }
        }
        self.ir.version() != version
    }

    fn bypass(&mut self, block: Block) -> bool {
        let Some(target) = self.forwards_to(block) else { return false };
        let jump = self.ir.terminator(block);
        if self.ir.is_unused(block.into())
            || self.ir.block_address(block).is_some()
            || self.keeps_loop_shape(block, target)
            || !self.can_bypass(block, target)
        {
            return false;
        }
        let phis = self.phis_of(target);
        let sources = distinct_predecessors(self.ir, block);
        let is_direct: SmallVec<[bool; 8]> = sources
            .iter()
            .map(|&from| !phis.is_empty() && has_edge(self.ir, from, target))
            .collect();
        let conflicts = |&(&from, &is_direct): &(&Block, &bool)| {
            is_direct
                && phis
                    .iter()
                    .any(|&phi| self.value_when_bypassed(phi, block, from, true).is_none())
        };
        let staying: Blocks = sources
            .iter()
            .zip(&is_direct)
            .filter(conflicts)
            .map(|(&from, _)| from)
            .take(2)
            .collect();
        // With one predecessor left, the block's phis go.
        if staying.len() > usize::from(self.ir.has_phis(block) && sources.len() > 1) {
            return false;
        }
        let loop_id = self.ir.attachment(jump, MetadataKind::LOOP);
        let mut edges: SmallVec<[(Block, Use); 8]> = self
            .ir
            .uses(block.into())
            .filter_map(|edge| Some((self.ir.block_of(edge.user)?, edge)))
            .collect();
        edges.sort_by_key(|edge| edge.0);
        let moves = edges
            .chunk_by(|a, b| a.0 == b.0)
            .zip(&is_direct)
            .filter(|(edges, _)| !staying.contains(&edges[0].0));
        let mut values = SmallVec::<[Value; 16]>::new();
        for (edges, &is_direct) in moves.clone() {
            values
                .extend(phis.iter().filter_map(|&phi| {
                    self.value_when_bypassed(phi, block, edges[0].0, is_direct)
                }));
        }
        if staying.is_empty() {
            // The old entries go before the new ones come, which leaves them in LLVM's order.
            self.jump_to(block, None);
        }
        let mut values = values.into_iter();
        for (edges, &is_direct) in moves {
            let (from, Use { user: terminator, .. }) = edges[0];
            for (&phi, value) in phis.iter().zip(&mut values) {
                if is_direct && self.value_from(phi, from) != value {
                    self.set_value_from(phi, from, value);
                }
                edges.iter().for_each(|_| self.add_entry(phi, value, from));
            }
            edges
                .iter()
                .for_each(|(_, edge)| self.ir.set_operand(terminator, edge.index, target.into()));
            self.remove_entries(block, from, edges.len());

            if loop_id.is_some() {
                self.ir.set_attachment(terminator, MetadataKind::LOOP, loop_id);
            }
        }
        if staying.is_empty() && self.ir.name(target).is_none() {
            self.ir.names().take_name(target, block);
        }
        true
    }
}
