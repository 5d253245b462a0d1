//! Gives back the room of what was erased, and puts the arenas in the order of the layout.

use super::{BlockData, Function, Link, NIL, Neighbours, Node, Side};
use crate::{Attachment, Block, Detail, MetadataKind, Value};
use theriac_base::Op;

/// The new index of each old one. `NIL` stays `NIL`.
struct Renumbering(Vec<u32>);

impl Renumbering {
    fn new(count: usize, kept: impl Iterator<Item = usize>) -> Renumbering {
        let mut new = vec![NIL; count];
        kept.zip(0..).for_each(|(old, index)| new[old] = index);
        Renumbering(new)
    }

    fn of(&self, old: u32) -> u32 {
        self.0.get(old as usize).copied().unwrap_or(NIL)
    }
}

impl Function {
    /// Renumbers the values and blocks if a good part of them were erased. Nothing else changes: not
    /// the order of uses, nor what a [`Fixpoint`](super::Fixpoint) knows of each instruction.
    pub fn compact(&mut self) {
        let erased = self.nodes.iter().filter(|node| node.op == Op::Erased).count();
        if 4 * erased <= self.nodes.len() {
            return;
        }
        // Which of two equal names is the older would be lost.
        self.make_names_unique();
        let blocks: Vec<Block> = self.blocks().collect();
        let placed = blocks.iter().flat_map(|&block| self.nodes(block));
        let is_unplaced =
            |&value: &Value| self.op(value) != Op::Erased && !self.is_instruction(value);
        let unplaced = (self.arguments().len()..self.nodes.len()).map(Value::local);
        let mut values = Vec::with_capacity(self.nodes.len() - erased);
        values.extend(self.arguments().chain(placed).chain(unplaced.filter(is_unplaced)));
        *self = self.renumbered(&values, &blocks);
    }

    /// The slots that a node owns. A phi's incoming blocks follow the room for its values.
    fn owned_slots(&self, value: Value) -> std::ops::Range<usize> {
        let node = &self.nodes[value.index()];
        match node.detail {
            Detail::Phi { capacity } => {
                node.first_operand as usize..(node.first_operand + 2 * capacity) as usize
            }
            _ => node.slots(),
        }
    }

    fn renumbered(&self, values: &[Value], blocks: &[Block]) -> Function {
        let node = Renumbering::new(self.nodes.len(), values.iter().map(|value| value.index()));
        let block = Renumbering::new(self.blocks.len(), blocks.iter().map(|block| block.index()));
        let slots = values.iter().flat_map(|&value| self.owned_slots(value));
        let slot = Renumbering::new(self.operands.len(), slots);

        let mut new = Function::new(self.id, &[]);
        (new.argument_count, new.first_block, new.last_block) =
            (self.argument_count, block.of(self.first_block), block.of(self.last_block));
        (new.version, new.cfg_version) = (self.version + 1, self.cfg_version + 1);
        new.reserve(values.len());
        for &value in values {
            let (old, side) = (self.nodes[value.index()], self.sides[value.index()]);
            let Neighbours { previous, next } = self.neighbours[value.index()];
            let (first_operand, first_use) = (new.operands.len() as u32, slot.of(old.first_use));
            new.nodes.push(Node { first_operand, first_use, block: block.of(old.block), ..old });
            new.neighbours.push(Neighbours { previous: node.of(previous), next: node.of(next) });
            let name = new.names.copy(&self.names, side.name);
            let attachments = new.push_attachments(self.attachments(value));
            let first_debug_use = slot.of(side.first_debug_use);
            new.sides.push(Side { name, attachments, first_debug_use, ..side });
            for index in self.owned_slots(value) {
                // The spare slots of a phi may name what is gone.
                let operand = self.operands[index];
                new.operands.push(match operand.as_block() {
                    Some(target) if self.has_block(target) => Block(block.of(target.0)).into(),
                    None if !operand.is_local() => operand,
                    None if node.of(operand.bits()) != NIL => {
                        Value::from_bits(node.of(operand.bits()))
                    }
                    _ => Value::FALSE,
                });
                let Link { user, previous, next } = self.links[index];
                let (previous, next) = (slot.of(previous), slot.of(next));
                new.links.push(Link { user: node.of(user), previous, next });
            }
        }
        for old in blocks.iter().map(|block| self.blocks[block.index()]) {
            new.blocks.push(BlockData {
                first: node.of(old.first),
                last: node.of(old.last),
                previous: block.of(old.previous),
                next: block.of(old.next),
                first_use: slot.of(old.first_use),
                name: new.names.copy(&self.names, old.name),
                ..old
            });
        }
        new
    }

    /// Adds a run of attachments to the pool, and returns where its header is.
    #[inline]
    pub(crate) fn push_attachments(&mut self, attachments: &[Attachment]) -> u32 {
        let Some(first) = attachments.first() else { return NIL };
        let header = self.attachments.len() as u32;
        self.attachments
            .push(Attachment { kind: MetadataKind(attachments.len() as u32), ..*first });
        attachments.iter().for_each(|&attachment| self.attachments.push(attachment));
        header
    }
}
