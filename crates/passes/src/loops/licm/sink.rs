//! Moves an instruction whose result only the exits need into those exits.

use super::Licm;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Block, MetadataKind, Value};

/// Each exit gets its own copy.
const MAX_COPIES: usize = 4;
const MAX_EXIT_EDGES: usize = 32;

impl Licm<'_, '_> {
    pub(super) fn sink_all(&mut self) {
        for index in (0..self.scratch.blocks.len()).rev() {
            let end = self.editor.terminator(self.scratch.blocks[index]);
            let mut next = self.editor.previous_inst(end);
            while let Some(inst) = next.filter(|&inst| self.editor.op(inst) != Op::Phi) {
                next = self.editor.previous_inst(inst);
                if self.editor.view().is_trivially_dead(inst) {
                    self.editor.erase(inst);
                } else if let Some(exits) = self.exits_that_use(inst)
                    && self.may_run_later(inst)
                {
                    self.sink(inst, &exits);
                }
            }
        }
    }

    /// Returns the exits that hold all the users of `inst`, if a copy in each can serve them.
    fn exits_that_use(&mut self, inst: Value) -> Option<SmallVec<[Block; MAX_COPIES]>> {
        let view = self.editor.view();
        let mut exits = SmallVec::<[Block; MAX_COPIES]>::new();
        for user in view.users(inst) {
            let block = view.block_of(user).filter(|&block| !self.simple.contains(block))?;
            if !exits.contains(&block) {
                (exits.len() < MAX_COPIES).then(|| exits.push(block))?;
            }
            let is_served = match (view.op(user), view.operands(user)) {
                (Op::Phi, values) => {
                    values.len() <= MAX_EXIT_EDGES && values.iter().all(|&value| value == inst)
                }
                (op, _) => !op.is_exception_pad(),
            };
            is_served.then_some(())?;
        }
        (!exits.is_empty() && exits.iter().all(|&exit| self.is_usable_exit(exit))).then_some(exits)
    }

    fn may_run_later(&mut self, inst: Value) -> bool {
        let view = self.editor.view();
        match view.op(inst) {
            _ if !view.may_duplicate(inst) || view.has_bundles(inst) => false,
            op if op.is_pure() => !view.is_strict(op),
            Op::Load => {
                view.access(inst).is_some_and(|access| access.is_simple())
                    && view.attachment(inst, MetadataKind::INVARIANT_LOAD).is_none()
                    && !self.is_load_clobbered(inst)
            }
            _ => false,
        }
    }

    /// The copies read their operands from inside the loop. The pass closes the loops at its end.
    fn sink(&mut self, inst: Value, exits: &[Block]) {
        for &exit in exits {
            let copy = self.editor.duplicate(inst);
            self.insert_in_exit(copy, exit);
            self.editor.names().derive_name(copy, inst, ".le");
            let is_here = |user| self.editor.block_of(user) == Some(exit);
            let uses: SmallVec<[_; 4]> =
                self.editor.uses(inst).filter(|found| is_here(found.user)).collect();
            for found in uses {
                match self.editor.op(found.user) {
                    Op::Erased => {}
                    Op::Phi => self.editor.replace(found.user, copy),
                    _ => self.editor.set_operand(found.user, found.index, copy),
                }
            }
        }
        self.editor.erase(inst);
        self.counts.sunk += 1;
    }
}
