//! Sending an edge past a branch whose outcome is known on that edge.

use super::Simplifier;
use super::edges::{Blocks, Branch, body};
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Op;
use theriac_combine::simplify_instruction;
use theriac_ir::{Block, Position, Use, Value, ValueMap};

const MAX_COPIED: usize = 10;
/// The most blocks, and uses, that are looked at to see where a block's values are needed.
const MAX_LIVE_BLOCKS: usize = 24;
const MAX_USES: usize = 256;

impl Simplifier<'_, '_> {
    /// What the condition of the branch in `block` is when it is entered from `from`.
    fn condition_on_edge(&self, condition: Value, block: Block, from: Block) -> Option<bool> {
        if !matches!(
            self.ir.op(self.ir.terminator(from)),
            Op::Br | Op::CondBr | Op::Switch | Op::Invoke
        ) {
            return None;
        }
        match self.on_entering(condition, block, from) {
            Value::TRUE => Some(true),
            Value::FALSE => Some(false),
            value => {
                let earlier =
                    Branch::ending(self.ir, from).filter(|earlier| earlier.condition == value)?;
                earlier.side_of(block).map(|side| side == 0)
            }
        }
    }

    fn is_worth_copying(&self, block: Block) -> bool {
        let view = self.ir.view();
        body(self.ir, block).nth(MAX_COPIED).is_none()
            && body(self.ir, block).all(|inst| view.may_duplicate(inst))
    }

    /// The blocks that need a value of `block` to be there when they are entered.
    fn blocks_needing_values_of(&self, block: Block) -> Option<Blocks> {
        let ir = &*self.ir;
        let mut needing = Blocks::new();
        let add = |needing: &mut Blocks, other| {
            needing.extend((other != block && !needing.contains(&other)).then_some(other));
            (needing.len() <= MAX_LIVE_BLOCKS).then_some(())
        };
        for (count, Use { user, index }) in
            ir.insts(block).flat_map(|inst| ir.uses(inst)).enumerate()
        {
            let place = if ir.op(user) == Op::Phi {
                ir.incoming_block(user, index)
            } else {
                ir.block_of(user)?
            };
            add(&mut needing, place).filter(|_| count < MAX_USES)?;
        }
        let mut next = 0;
        while let Some(&current) = needing.get(next) {
            next += 1;
            ir.predecessors(current).try_for_each(|from| add(&mut needing, from))?;
        }
        Some(needing)
    }

    pub(super) fn thread_known_condition(&mut self, block: Block, branch: Branch) -> bool {
        let is_computed_here = self.ir.block_of(branch.condition) == Some(block)
            && self.ir.op(branch.condition) != Op::Phi;
        if is_computed_here || self.copies_left == 0 {
            return false;
        }
        let mut known = [Blocks::new(), Blocks::new()];
        for from in self.ir.predecessors(block).filter(|&from| from != block) {
            if let Some(holds) = self.condition_on_edge(branch.condition, block, from) {
                known[usize::from(!holds)].push(from);
            }
        }
        if known.iter().all(Blocks::is_empty) || !self.is_worth_copying(block) {
            return false;
        }
        let Some(needing) = self.blocks_needing_values_of(block) else { return false };
        let can_thread = |&side: &usize| {
            !known[side].is_empty()
                && branch.targets[side] != block
                && !needing.contains(&branch.targets[side])
        };
        let Some(side) = (0..2).find(can_thread) else { return false };
        known[side].sort_unstable();
        known[side].dedup();
        self.copies_left -= 1;
        self.thread(block, &known[side], &branch, side);
        true
    }

    fn thread(&mut self, block: Block, sources: &[Block], branch: &Branch, side: usize) {
        let target = branch.targets[side];
        let edge = self.split_predecessors(block, sources, ".critedge");
        self.ir.place_block(edge, Some(target));
        let jump = self.ir.terminator(edge);
        let mut copies = ValueMap::default();
        let nodes: SmallVec<[Value; 16]> =
            self.ir.nodes(block).take_while(|&node| node != branch.inst).collect();
        self.ir.phis(block).for_each(|phi| copies.insert(phi, self.value_from(phi, edge)));
        copies.insert(branch.condition, Value::bool(side == 0));
        let mut made = SmallVec::<[Value; 16]>::new();
        for node in nodes {
            if self.ir.op(node) == Op::Phi {
                continue;
            }
            let copy = self.ir.clone_inst(node, &mut copies, Position::Before(jump));
            self.ir.names().derive_name(copy, node, ".c");
            let query = Query::new(self.ir.view());
            let simpler =
                self.ir.op(copy).is_pure().then(|| simplify_instruction(query, copy)).flatten();
            match simpler.filter(|&simpler| simpler != copy) {
                Some(simpler) => {
                    self.ir.replace(copy, simpler);
                    copies.insert(node, simpler);
                }
                None => made.push(copy),
            }
        }
        for phi in self.phis_of(target) {
            self.add_entry(phi, copies.map(self.value_from(phi, block)), edge);
        }
        self.replace_terminator(edge, &[target], |builder| builder.br(target));
        made.into_iter().rev().for_each(|copy| _ = self.ir.erase_if_dead(copy));
        self.forget_debug_uses_elsewhere(block);
    }

    /// A record after the block may now be reached without passing through it.
    fn forget_debug_uses_elsewhere(&mut self, block: Block) {
        let ir = &*self.ir;
        let uses = ir.insts(block).flat_map(|inst| ir.debug_uses(inst));
        let is_safe = |home: Block| home == block || ir.single_predecessor(home) == Some(block);
        let stale: Vec<Use> =
            uses.filter(|found| !ir.block_of(found.user).is_some_and(is_safe)).collect();
        for Use { user, index } in stale {
            self.ir.set_operand(
                user,
                index,
                self.ir.cx.poison(self.ir.ty(self.ir.operand(user, index))),
            );
        }
    }
}
