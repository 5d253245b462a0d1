//! Builds a function from start to end, as a parser does.

use super::Editor;
use super::placement::ORDER_STRIDE;
use crate::function::{Link, NIL, Neighbours, Node, Side};
use crate::{Attachment, Block, Detail, Type, Value};
use theriac_base::{Flags, Op};

impl Editor<'_> {
    /// Does [`Editor::create`] and [`Editor::insert`] at the end of a block in one fast step. It
    /// writes no journal.
    #[inline(always)]
    pub fn append(
        &mut self,
        block: Block,
        op: Op,
        ty: Type,
        flags: Flags,
        detail: Detail,
        operands: &[Value],
    ) -> Value {
        let f = &mut *self.function;
        let (inst, first_operand) = (Value::local(f.nodes.len()), f.operands.len() as u32);
        let user = inst.bits();
        let data = &mut f.blocks[block.index()];
        let previous = std::mem::replace(&mut data.last, user);
        let mut order = ORDER_STRIDE;
        match f.neighbours.get_mut(previous as usize) {
            Some(last) => {
                (last.next, order) = (user, f.sides[previous as usize].order + ORDER_STRIDE)
            }
            None => data.first = user,
        }
        let (node, operand_count) =
            (Node::new(op, ty, flags, detail, first_operand), operands.len() as u32);
        f.neighbours.push(Neighbours { previous, next: NIL });
        f.sides.push(Side { order, ..Side::UNPLACED });
        let mut operands_dominate = true;
        for (slot, &operand) in (first_operand..).zip(operands) {
            if operand.is_local() {
                // This has no branch, since it would not be predictable.
                let Node { block: home, op, .. } = f.nodes[operand.index()];
                operands_dominate &= (home == block.0)
                    | (home == f.first_block) & !op.is_terminator()
                    | (op == Op::Argument);
            }
            let next = f
                .use_list(operand, op.is_record())
                .map_or(NIL, |head| std::mem::replace(head, slot));
            if let Some(next) = f.links.get_mut(next as usize) {
                next.previous = slot;
            }
            f.operands.push(operand);
            f.links.push(Link { user, previous: NIL, next });
        }
        let marks = node.marks | (Node::OPERANDS_DOMINATE * u8::from(operands_dominate));
        f.nodes.push(Node { block: block.0, operand_count, marks, ..node });
        f.version += 1;
        f.cfg_version += 1;
        inst
    }

    /// Gives a new instruction a run of attachments of its own, which may still be changed.
    #[inline]
    pub fn append_attachments(
        &mut self,
        inst: Value,
        attachments: &[Attachment],
    ) -> &mut [Attachment] {
        let header = self.function.push_attachments(attachments);
        self.function.sides[inst.index()].attachments = header;
        self.function.attachments.get_mut(header as usize + 1..).unwrap_or_default()
    }
}
