//! Changes operands and maintains their use lists.

use super::Editor;
use crate::function::{Link, NIL, Node};
use crate::{Block, Detail, Function, Type, Use, Value};
use smallvec::SmallVec;
use theriac_base::{Flags, Op};

impl Function {
    /// Returns the head of the list that holds the uses of `value`, if it has one.
    #[inline(always)]
    pub(super) fn use_list(&mut self, value: Value, by_records: bool) -> Option<&mut u32> {
        if !value.is_local() {
            return value.as_block().map(|block| &mut self.blocks[block.index()].first_use);
        }
        Some(match by_records {
            true => &mut self.sides[value.index()].first_debug_use,
            false => &mut self.nodes[value.index()].first_use,
        })
    }

    #[inline(always)]
    fn is_record(&self, user: u32) -> bool {
        self.nodes[user as usize].op.is_record()
    }

    #[inline(always)]
    fn link(&mut self, slot: u32, user: u32, value: Value) {
        self.operands[slot as usize] = value;
        let next = self
            .use_list(value, self.is_record(user))
            .map_or(NIL, |head| std::mem::replace(head, slot));
        self.links[slot as usize] = Link { user, previous: NIL, next };
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = slot;
        }
    }

    #[inline(always)]
    fn unlink(&mut self, slot: u32) {
        let Link { user, previous, next } = self.links[slot as usize];
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = previous;
        }
        if let Some(previous) = self.links.get_mut(previous as usize) {
            previous.next = next;
        } else if let Some(head) = self.use_list(self.operands[slot as usize], self.is_record(user))
        {
            *head = next;
        }
    }

    /// Moves a use to another slot, keeping its place in its list.
    fn relocate(&mut self, from: u32, to: u32) {
        let (value, link) = (self.operands[from as usize], self.links[from as usize]);
        (self.operands[to as usize], self.links[to as usize]) = (value, link);
        if let Some(next) = self.links.get_mut(link.next as usize) {
            next.previous = to;
        }
        if let Some(previous) = self.links.get_mut(link.previous as usize) {
            previous.next = to;
        } else if let Some(head) = self.use_list(value, self.is_record(link.user)) {
            *head = to;
        }
    }

    #[inline]
    fn allocate_slots(&mut self, count: usize) -> u32 {
        let start = self.operands.len();
        self.operands.resize(start + count, Value::FALSE);
        self.links.resize(start + count, Link::UNLINKED);
        start as u32
    }
}

impl Editor<'_> {
    /// Gives a node without operands new slots at the end of the arena.
    #[inline(always)]
    pub(super) fn append_operands(&mut self, inst: Value, operands: &[Value]) {
        let start = self.function.allocate_slots(operands.len());
        self.fill_operands(inst, start, operands);
    }

    #[inline]
    fn fill_operands(&mut self, inst: Value, start: u32, operands: &[Value]) {
        let node = &mut self.function.nodes[inst.index()];
        (node.first_operand, node.operand_count) = (start, operands.len() as u32);
        for (slot, &operand) in (start..).zip(operands) {
            self.function.link(slot, inst.bits(), operand);
        }
    }

    #[inline(always)]
    fn release(&mut self, slot: u32) {
        let old = self.function.operands[slot as usize];
        if old.is_local() {
            self.function.unlink(slot);
            // Losing one of many uses enables no rewrite.
            if self.has_one_use(old) {
                self.function.nodes[old.index()].marks |= Node::EDITED;
            }
            self.log_change(old);
        } else if old.as_block().is_some() {
            self.function.unlink(slot);
            self.function.cfg_version += 1;
        }
    }

    /// Drops all the uses that a node makes, before it is erased.
    #[inline]
    pub(super) fn release_operands(&mut self, inst: Value) {
        let node = &mut self.function.nodes[inst.index()];
        let (first, count) = (node.first_operand, std::mem::take(&mut node.operand_count));
        (first..first + count).for_each(|slot| self.release(slot));
    }

    pub fn set_operand(&mut self, inst: Value, index: usize, value: Value) {
        if self.operand(inst, index) != value {
            let slot = self.function.nodes[inst.index()].first_operand + index as u32;
            self.release(slot);
            self.function.link(slot, inst.bits(), value);
            self.touch(inst);
        }
    }

    /// Replaces all operands, of any instruction but a phi. Their number may change.
    pub fn set_operands(&mut self, inst: Value, operands: &[Value]) {
        debug_assert!(self.op(inst) != Op::Phi || operands.is_empty());
        let node = self.function.nodes[inst.index()];
        for slot in node.first_operand..node.first_operand + node.operand_count {
            self.release(slot);
        }
        if operands.len() <= node.operand_count as usize {
            self.fill_operands(inst, node.first_operand, operands);
        } else {
            self.append_operands(inst, operands);
        }
        self.function.cfg_version += u64::from(node.op.is_terminator());
        self.touch(inst);
    }

    /// Exchanges two operands. For a branch's destinations, the edges stay the same.
    pub fn swap_operands(&mut self, inst: Value, first: usize, second: usize) {
        let (a, b) = (self.operand(inst, first), self.operand(inst, second));
        let start = self.function.nodes[inst.index()].first_operand;
        for (index, value) in [(first, b), (second, a)] {
            self.function.unlink(start + index as u32);
            self.function.link(start + index as u32, inst.bits(), value);
        }
        self.touch(inst);
    }

    /// Redirects every use of a local, debug records included, or every edge to a block.
    #[doc(alias("replaceAllUsesWith", "RAUW"))]
    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        assert!(old != new, "a value cannot replace itself");
        let keeps_forms = old.is_local()
            && new.is_local()
            && self.local_type(old) == self.local_type(new)
            && self.local_type(new) != Type::METADATA;
        let kept_marks = if keeps_forms { Node::VERIFIED } else { 0 };
        loop {
            let slot = self.first_use(old);
            let Some(&Link { user, .. }) = self.function.links.get(slot as usize) else { break };
            self.release(slot);
            self.function.link(slot, user, new);
            let marks = &mut self.function.nodes[user as usize].marks;
            *marks = *marks & kept_marks | Node::CHANGED;
            self.log_change(Value::from_bits(user));
        }
        if old.is_local() {
            self.replace_debug_uses(old, new);
        }
    }

    #[inline]
    pub fn replace_debug_uses(&mut self, old: Value, new: Value) {
        assert!(old != new, "a value cannot replace itself");
        loop {
            let slot = self.function.sides[old.index()].first_debug_use;
            let Some(&Link { user, .. }) = self.function.links.get(slot as usize) else { break };
            self.function.unlink(slot);
            self.function.link(slot, user, new);
        }
    }

    /// Redirects the uses of a local that `wanted` picks, and counts them.
    #[doc(alias = "replaceUsesWithIf")]
    pub fn replace_uses_if(
        &mut self,
        old: Value,
        new: Value,
        mut wanted: impl FnMut(&Function, Use) -> bool,
    ) -> usize {
        let picked: SmallVec<[Use; 8]> =
            self.uses(old).filter(|&found| wanted(self, found)).collect();
        for &Use { user, index } in &picked {
            self.set_operand(user, index, new);
        }
        picked.len()
    }

    /// Creates a phi that is in no block yet.
    pub fn create_phi(&mut self, ty: Type, flags: Flags, incoming: &[(Value, Block)]) -> Value {
        let capacity = incoming.len().max(2);
        let phi =
            self.function.push_node(Op::Phi, ty, flags, Detail::Phi { capacity: capacity as u32 });
        self.function.allocate_slots(2 * capacity);
        for &(value, block) in incoming {
            self.add_incoming(phi, value, block);
        }
        phi
    }

    pub fn add_incoming(&mut self, phi: Value, value: Value, from: Block) {
        let node = self.function.nodes[phi.index()];
        let count = node.operand_count;
        if node.detail == (Detail::Phi { capacity: count }) {
            let (capacity, old_blocks) = (2 * count, self.incoming_start(phi));
            let start = self.function.allocate_slots(2 * capacity as usize);
            for index in 0..count {
                self.function.relocate(node.first_operand + index, start + index);
            }
            let blocks = old_blocks..old_blocks + count as usize;
            self.function.operands.copy_within(blocks, (start + capacity) as usize);
            let node = &mut self.function.nodes[phi.index()];
            (node.first_operand, node.detail) = (start, Detail::Phi { capacity });
        }
        let node = &mut self.function.nodes[phi.index()];
        node.operand_count += 1;
        let slot = node.first_operand + count;
        self.function.link(slot, phi.bits(), value);
        self.set_incoming_block(phi, count as usize, from);
    }

    pub fn set_incoming_block(&mut self, phi: Value, index: usize, from: Block) {
        let slot = self.incoming_start(phi) + index;
        self.function.operands[slot] = from.into();
        self.touch(phi);
    }

    /// Removes entry `index` of a phi. The last entry takes its place.
    pub fn remove_incoming(&mut self, phi: Value, index: usize) {
        let start = self.function.nodes[phi.index()].first_operand;
        let last = self.operands(phi).len() - 1;
        self.release(start + index as u32);
        if index != last {
            self.function.relocate(start + last as u32, start + index as u32);
            self.set_incoming_block(phi, index, self.incoming_block(phi, last));
        }
        self.function.nodes[phi.index()].operand_count -= 1;
        self.touch(phi);
    }

    /// Keeps the entries of a phi that `keep` picks, in their order.
    pub fn retain_incoming(&mut self, phi: Value, mut keep: impl FnMut(Value, Block) -> bool) {
        let start = self.function.nodes[phi.index()].first_operand;
        let mut kept = 0;
        for index in 0..self.operands(phi).len() {
            let block = self.incoming_block(phi, index);
            if !keep(self.operand(phi, index), block) {
                self.release(start + index as u32);
                self.touch(phi);
                continue;
            }
            if kept != index {
                self.function.relocate(start + index as u32, start + kept as u32);
                self.set_incoming_block(phi, kept, block);
            }
            kept += 1;
        }
        self.function.nodes[phi.index()].operand_count = kept as u32;
    }
}
