//! Giving a function one `ret` and one `resume`, so that the paths to them can become selects.

use super::Simplifier;
use super::edges::Blocks;
use theriac_base::Op;
use theriac_ir::{Block, Position, TailKind, Type, Value, View};

/// Whether the call before a `ret` has to stay there.
fn is_tied_to_call(view: View, exit: Value) -> bool {
    view.insts_before(exit).take(2).any(|call| {
        view.op(call) == Op::Call
            && (view.call_site(call).is_some_and(|site| site.tail == TailKind::MustTail)
                || view
                    .other_intrinsic_name(call)
                    .is_some_and(|name| name.starts_with(b"experimental.deoptimize")))
    })
}

impl Simplifier<'_, '_> {
    pub(super) fn merge_exits(&mut self) {
        let view = self.ir.view();
        let mut exits = [Blocks::new(), Blocks::new()];
        for block in view.blocks() {
            let exit = view.terminator(block);
            if matches!(view.op(exit), Op::Ret | Op::Resume)
                && view.operands(exit).iter().all(|&value| view.ty(value) != Type::TOKEN)
                && !is_tied_to_call(view, exit)
            {
                exits[usize::from(view.op(exit) == Op::Resume)].push(block);
            }
        }
        for (blocks, name) in exits.iter().zip([&b"common.ret"[..], b"common.resume"]) {
            if blocks.len() > 1 {
                self.merge_into_one_exit(blocks, name);
            }
        }
    }

    fn merge_into_one_exit(&mut self, blocks: &[Block], name: &[u8]) {
        let common = self.ir.add_block(Some(blocks[0]));
        self.ir.names().set_name(common, name);
        let exit = self.ir.duplicate(self.ir.terminator(blocks[0]));
        self.ir.insert(exit, Position::End(common));
        if let Some(&first) = self.ir.operands(exit).first() {
            let incoming: Vec<_> = blocks
                .iter()
                .map(|&from| (self.ir.operand(self.ir.terminator(from), 0), from))
                .collect();
            let ty = self.ir.ty(first);
            let phi = self.ir.at(Position::Start(common)).phi(ty, &incoming);
            self.ir.names().derive_name(phi, common, ".op");
            self.ir.set_operand(exit, 0, phi);
        }
        for &block in blocks {
            let old = self.ir.terminator(block);
            self.ir.merge_into(exit, old, true);
            self.ir.before(old).br(common);
            self.ir.erase(old);
        }
    }
}
