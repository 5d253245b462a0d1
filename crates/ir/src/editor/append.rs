//! Building a function from start to end, as a reader does.

use super::Editor;
use super::placement::ORDER_STRIDE;
use crate::function::{Link, NIL};
use crate::{Block, Detail, Type, Value};
use theriac_base::{Flags, Op};

impl Editor<'_> {
    /// [`Editor::create`] and [`Editor::insert`] at the end of a block, in one quick step. It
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
        let inst = f.push_node(op, ty, flags, detail);
        let user = inst.bits();
        let node = &mut f.nodes[inst.index()];
        (node.block, node.operand_count) = (block.0, operands.len() as u32);
        let data = &mut f.blocks[block.index()];
        let previous = std::mem::replace(&mut data.last, user);
        let mut order = ORDER_STRIDE;
        match f.sides.get_mut(previous as usize) {
            Some(side) => (side.next, order) = (user, side.order + ORDER_STRIDE),
            None => data.first = user,
        }
        let side = &mut f.sides[inst.index()];
        (side.previous, side.order) = (previous, order);
        for &operand in operands {
            let slot = f.operands.len() as u32;
            let next = f.use_list(operand, user).map_or(NIL, |head| std::mem::replace(head, slot));
            if let Some(next) = f.links.get_mut(next as usize) {
                next.previous = slot;
            }
            f.operands.push(operand);
            f.links.push(Link { user, previous: NIL, next });
        }
        f.version += 1;
        f.cfg_version += 1;
        inst
    }
}
