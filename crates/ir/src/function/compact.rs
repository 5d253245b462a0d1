//! A copy of a body without the room that its erased instructions took.

use super::{BlockData, Function, Link, NIL, Node, Side};
use crate::{Detail, Value};
use theriac_base::Op;

/// The new index of each node and operand slot. A thread keeps one from copy to copy.
#[derive(Default)]
pub struct Renumbering {
    nodes: Vec<u32>,
    /// Only the entries of slots in use mean anything.
    slots: Vec<u32>,
    kept: Vec<u32>,
}

/// The room that a phi with this many entries is given for them.
fn phi_capacity(entries: u32) -> u32 {
    entries.max(2)
}

impl Renumbering {
    /// Gives the number of slots that the copy needs.
    fn plan(&mut self, function: &Function) -> usize {
        // Without a branch, since erased and live nodes alternate at random.
        let mut count = 0;
        self.kept.resize(function.nodes.len(), 0);
        self.nodes.clear();
        self.nodes.extend(function.nodes.iter().zip(0..).map(|(node, index)| {
            let new = count as u32;
            self.kept[count] = index;
            let is_kept = node.op != Op::Erased;
            count += usize::from(is_kept);
            if is_kept { new } else { NIL }
        }));
        self.kept.truncate(count);
        self.slots.resize(self.slots.len().max(function.operands.len()), NIL);
        let mut next_slot = 0;
        for &index in &self.kept {
            let Node { op, first_operand, operand_count, .. } = function.nodes[index as usize];
            let slots = &mut self.slots[first_operand as usize..][..operand_count as usize];
            slots.iter_mut().zip(next_slot..).for_each(|(slot, new)| *slot = new);
            next_slot +=
                if op == Op::Phi { 2 * phi_capacity(operand_count) } else { operand_count };
        }
        next_slot as usize
    }

    #[inline]
    fn node(&self, old: u32) -> u32 {
        *self.nodes.get(old as usize).unwrap_or(&NIL)
    }

    #[inline]
    fn slot(&self, old: u32) -> u32 {
        *self.slots.get(old as usize).unwrap_or(&NIL)
    }

    #[inline]
    fn value(&self, old: Value) -> Value {
        Value::from_bits(*self.nodes.get(old.bits() as usize).unwrap_or(&old.bits()))
    }
}

impl Function {
    /// The same body, in no more memory than it needs. Locals get new indices, in their old order;
    /// blocks keep theirs. Nothing may use an erased value.
    pub fn compacted(&self, new: &mut Renumbering) -> Function {
        let slot_count = new.plan(self);
        let new = &*new;
        let (mut operands, mut links) =
            (Vec::with_capacity(slot_count), Vec::with_capacity(slot_count));
        let copy_node = |(&index, user): (&u32, u32)| {
            let mut node = self.nodes[index as usize];
            let (used, start) = (node.slots(), operands.len());
            operands.extend(self.operands[used.clone()].iter().map(|&value| new.value(value)));
            let copy_link = |link: &Link| Link {
                user,
                previous: new.slot(link.previous),
                next: new.slot(link.next),
            };
            links.extend(self.links[used.clone()].iter().map(copy_link));
            if let Detail::Phi { capacity } = &mut node.detail {
                let blocks = &self.operands[used.start + *capacity as usize..][..used.len()];
                *capacity = phi_capacity(node.operand_count);
                operands.resize(start + *capacity as usize, Value::FALSE);
                operands.extend_from_slice(blocks);
                operands.resize(start + 2 * *capacity as usize, Value::FALSE);
                links.resize(operands.len(), Link::UNLINKED);
            }
            Node { first_operand: start as u32, first_use: new.slot(node.first_use), ..node }
        };
        let nodes = new.kept.iter().zip(0..).map(copy_node).collect();
        let copy_side = |side: Side| Side {
            previous: new.node(side.previous),
            next: new.node(side.next),
            first_debug_use: new.slot(side.first_debug_use),
            ..side
        };
        let copy_block = |block: &BlockData| BlockData {
            first: new.node(block.first),
            last: new.node(block.last),
            first_use: new.slot(block.first_use),
            ..*block
        };
        Function {
            nodes,
            sides: new.kept.iter().map(|&index| copy_side(self.sides[index as usize])).collect(),
            operands,
            links,
            blocks: self.blocks.iter().map(copy_block).collect(),
            attachments: self.attachments.clone(),
            names: self.names.clone(),
            ..*self
        }
    }
}
