//! The order in which instructions are visited: first from the top, then wherever a change was.

use theriac_base::Op;
use theriac_ir::{Fixpoint, Type, Value, View};

use super::{Combiner, table};
use crate::Scratch;

/// What kind of visit an instruction is waiting for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Due {
    No,
    ForLostUse,
    Wholly,
}

/// Whether it is common, and no transform starts from it.
fn is_inert(op: Op) -> bool {
    matches!(op, Op::Br | Op::LifetimeStart)
}

/// The last reader of an allocation may have gone from anywhere.
#[inline]
fn may_allocate(op: Op, ty: Type) -> bool {
    (op == Op::Alloca) | (op == Op::Call) & ty.is_pointer()
}

/// Whether its transforms depend on more than its operands, so that an earlier visit says little.
#[inline]
fn looks_far(view: View, inst: Value, is_block_unchanged: bool) -> bool {
    use Op::*;
    match view.op(inst) {
        Phi | Freeze | LifetimeEnd | Assume | Unreachable => true,
        Load => !is_block_unchanged,
        // The last store of a block may merge with that of another.
        Store => {
            !is_block_unchanged || view.next_inst(inst).is_some_and(|next| view.op(next) == Br)
        }
        op => may_allocate(op, view.local_type(inst)),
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
        scratch.due.clear();
        scratch.due.resize(self.editor.value_count(), Due::No);
        self.clear_dead_blocks();
        fixpoint.find_changed_blocks(self.editor, &mut self.scratch.is_changed, may_allocate);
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
                } else if !is_inert(self.editor.op(inst))
                    && (looks_far(self.view(), inst, is_unchanged)
                        || !fixpoint.is_unchanged(self.editor, inst))
                {
                    self.refold_constant_operands(inst);
                    self.scratch.due[inst.index()] = Due::Wholly;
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

    pub(super) fn next(&mut self) -> Option<(Value, Due)> {
        loop {
            let inst = self.scratch.stack.pop()?;
            let due = std::mem::replace(&mut self.scratch.due[inst.index()], Due::No);
            // Any other instruction without a result dies only of a change to itself.
            let may_have_died =
                self.ty(inst) != Type::VOID || self.editor.op(inst) == Op::LifetimeEnd;
            if may_have_died && self.view().is_trivially_dead(inst) {
                self.editor.erase(inst);
                self.absorb_changes();
            } else if self
                .editor
                .block_of(inst)
                .is_some_and(|block| self.scratch.is_live[block.index()])
            {
                return Some((inst, due));
            }
        }
    }

    pub(super) fn drop_pending_above(&mut self, kept: usize) {
        let Scratch { stack, due, .. } = &mut *self.scratch;
        stack.drain(kept..).for_each(|inst| due[inst.index()] = Due::No);
    }

    /// Has an instruction visited again, although the editor did not touch it.
    #[inline(always)]
    pub fn revisit(&mut self, inst: Value) {
        self.queue(inst, Due::Wholly);
    }

    #[inline(always)]
    fn queue(&mut self, inst: Value, kind: Due) {
        if !self.editor.is_instruction(inst) || self.editor.op(inst).is_record() {
            return;
        }
        let Scratch { stack, due, .. } = &mut *self.scratch;
        if due.len() <= inst.index() {
            due.resize(self.editor.value_count(), Due::No);
        }
        let due = &mut due[inst.index()];
        if *due == Due::No {
            stack.push(inst);
        }
        *due = kind.max(*due);
    }

    pub fn revisit_users(&mut self, value: Value) {
        let mut users = std::mem::take(&mut self.scratch.changed);
        users.extend(self.editor.users(value));
        users.drain(..).for_each(|user| self.revisit(user));
        self.scratch.changed = users;
    }

    /// As [`Combiner::absorb_changes`], after an instruction has had its last change.
    #[inline]
    pub(super) fn absorb_changes_but_for(&mut self, done: Value) {
        if self.editor.journal.as_ref().is_some_and(|journal| !journal.is_empty()) {
            let due = std::mem::replace(&mut self.scratch.due[done.index()], Due::Wholly);
            self.absorb_changes();
            self.scratch.due[done.index()] = due;
        }
    }

    /// Erases what the last change left unused, so that counts of uses are true, and queues the rest
    /// of what it touched.
    pub(super) fn absorb_changes(&mut self) {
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
            self.queue(value, if only_lost_use { Due::ForLostUse } else { Due::Wholly });
        }
    }
}
