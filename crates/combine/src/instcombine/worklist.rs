//! The worklist. Instructions are visited from the top first, and then wherever something changed.

use theriac_base::Op;
use theriac_ir::{Fixpoint, Type, Value, View};

use super::{Combiner, table};
use crate::Scratch;

/// What kind of visit an instruction is waiting for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visit {
    None,
    AfterLostUse,
    Full,
}

/// Whether this is one of the common opcodes that no transform starts from.
fn has_no_transforms(op: Op) -> bool {
    matches!(op, Op::Br | Op::LifetimeStart)
}

/// Whether this may be an allocation or declares an alias scope. Those are always visited, since
/// the last access that needed them may have been erased in any block.
#[inline]
fn may_be_orphaned(op: Op, ty: Type) -> bool {
    (op == Op::Alloca) | (op == Op::NoAliasScopeDecl) | (op == Op::Call) & ty.is_pointer()
}

/// Whether an instruction's transforms depend on more than its operands, so that it needs a visit
/// even if it has not changed.
#[inline]
fn depends_on_context(view: View, inst: Value, is_block_unchanged: bool) -> bool {
    use Op::*;
    match view.op(inst) {
        Phi | Freeze | LifetimeEnd | Assume | Unreachable => true,
        Load => !is_block_unchanged,
        // The last store of a block may merge with that of another.
        Store => {
            !is_block_unchanged || view.next_inst(inst).is_some_and(|next| view.op(next) == Br)
        }
        op => may_be_orphaned(op, view.local_type(inst)),
    }
}

impl Combiner<'_, '_> {
    pub(super) fn start(&mut self, fixpoint: Fixpoint) {
        let scratch = &mut *self.scratch;
        scratch.start_function();
        scratch.stack.clear();
        scratch.aliases = Default::default();
        scratch.useful_scopes = None;
        scratch.moves.clear();
        scratch.pending.clear();
        scratch.pending.resize(self.editor.value_count(), Visit::None);
        self.clear_dead_blocks();
        fixpoint.find_changed_blocks(self.editor, &mut self.scratch.is_changed, may_be_orphaned);
        for &block in self.dominators.reverse_postorder().iter().rev() {
            let is_unchanged = fixpoint.is_block_unchanged(self.editor, block);
            let Scratch { is_live, is_changed, .. } = &*self.scratch;
            let mut next = (self.editor.last_node(block))
                .filter(|_| is_live[block.index()] && is_changed[block.index()]);
            while let Some(inst) = next {
                next = self.editor.previous_inst(inst);
                if self.view().is_trivially_dead(inst) {
                    // Its operands may die with it.
                    for &operand in self.editor.operands(inst) {
                        if let Some(home) = self.editor.block_of(operand) {
                            self.scratch.is_changed[home.index()] = true;
                        }
                    }
                    self.editor.erase(inst);
                } else if !has_no_transforms(self.editor.op(inst))
                    && (depends_on_context(self.view(), inst, is_unchanged)
                        || !fixpoint.is_unchanged(self.editor, inst))
                {
                    self.refold_constant_operands(inst);
                    self.scratch.pending[inst.index()] = Visit::Full;
                    self.scratch.stack.push(inst);
                }
            }
        }
        self.editor.journal = Some(std::mem::take(&mut self.scratch.journal));
    }

    pub(super) fn finish(&mut self) {
        self.scratch.journal = self.editor.journal.take().unwrap_or_default();
        self.scratch.journal.clear();
    }

    pub(super) fn next(&mut self) -> Option<(Value, Visit)> {
        loop {
            let inst = self.scratch.stack.pop()?;
            let pending = std::mem::replace(&mut self.scratch.pending[inst.index()], Visit::None);
            // Any other instruction without a result dies only of a change to itself.
            let may_have_died =
                self.ty(inst) != Type::VOID || self.editor.op(inst) == Op::LifetimeEnd;
            if may_have_died && self.view().is_trivially_dead(inst) {
                self.editor.erase(inst);
                self.queue_changes();
            } else if self
                .editor
                .block_of(inst)
                .is_some_and(|block| self.scratch.is_live[block.index()])
            {
                return Some((inst, pending));
            }
        }
    }

    pub(super) fn drop_pending_above(&mut self, kept: usize) {
        let Scratch { stack, pending, .. } = &mut *self.scratch;
        stack.drain(kept..).for_each(|inst| pending[inst.index()] = Visit::None);
    }

    /// Queues an instruction that the editor did not touch.
    #[inline(always)]
    pub fn revisit(&mut self, inst: Value) {
        self.queue(inst, Visit::Full);
    }

    #[inline(always)]
    fn queue(&mut self, inst: Value, kind: Visit) {
        if !self.editor.is_instruction(inst) || self.editor.op(inst).is_record() {
            return;
        }
        let Scratch { stack, pending, .. } = &mut *self.scratch;
        if pending.len() <= inst.index() {
            pending.resize(self.editor.value_count(), Visit::None);
        }
        let pending = &mut pending[inst.index()];
        if *pending == Visit::None {
            stack.push(inst);
        }
        *pending = kind.max(*pending);
    }

    pub fn revisit_users(&mut self, value: Value) {
        let mut users = std::mem::take(&mut self.scratch.changed);
        users.extend(self.editor.users(value));
        users.drain(..).for_each(|user| self.revisit(user));
        self.scratch.changed = users;
    }

    /// Does what [`Combiner::queue_changes`] does, but does not queue `done` again.
    #[inline]
    pub(super) fn queue_changes_except(&mut self, done: Value) {
        if self.editor.journal.as_ref().is_some_and(|journal| !journal.is_empty()) {
            let pending = std::mem::replace(&mut self.scratch.pending[done.index()], Visit::Full);
            self.queue_changes();
            self.scratch.pending[done.index()] = pending;
        }
    }

    /// Erases what the last change left unused, so that counts of uses are true, and queues the
    /// rest of what it touched.
    pub(super) fn queue_changes(&mut self) {
        let mut index = 0;
        while let Some(&value) = self.editor.journal.as_ref().and_then(|journal| journal.get(index))
        {
            if self.view().is_trivially_dead(value) {
                self.editor.erase(value);
            }
            index += 1;
        }
        while let Some(value) = self.editor.journal.as_mut().and_then(Vec::pop) {
            // A rule that needs this value to die with its user may apply now.
            let only_user =
                self.editor.users(value).next().filter(|_| self.editor.has_one_use(value));
            only_user.into_iter().for_each(|user| self.revisit(user));
            let only_lost_use = self.editor.is_examined(value)
                && table::covers_lost_use(self.editor.op(value))
                && !self.ty(value).is_vector();
            self.queue(value, if only_lost_use { Visit::AfterLostUse } else { Visit::Full });
        }
    }
}
