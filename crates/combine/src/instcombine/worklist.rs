//! The order in which instructions are visited: first from the top, then wherever a change was.

use theriac_base::Op;
use theriac_ir::{Value, View};

use super::Combiner;

/// Buffers that one thread can reuse from function to function.
#[derive(Default)]
pub struct Scratch {
    stack: Vec<Value>,
    /// By value.
    is_queued: Vec<bool>,
    journal: Vec<Value>,
    changed: Vec<Value>,
    /// By block: whether some path from the entry, following constant branches, reaches it.
    pub(super) is_live: Vec<bool>,
    pub(super) aliases: theriac_analysis::AliasAnalysis,
    /// Found when the first scope is declared.
    pub(super) useful_scopes: Option<super::hints::Scopes>,
}

/// Whether its transforms depend on more than its operands, so that an earlier visit says little.
fn looks_far(view: View, inst: Value) -> bool {
    use Op::*;
    match view.op(inst) {
        Load | Store | Alloca | Phi | Freeze | LifetimeEnd | Assume | Unreachable => true,
        // It may be an allocation whose last reader has gone.
        Call => view.ty(inst).is_pointer(),
        _ => false,
    }
}

impl Combiner<'_, '_> {
    pub(super) fn start(&mut self) {
        let scratch = &mut *self.scratch;
        scratch.stack.clear();
        scratch.aliases = Default::default();
        scratch.useful_scopes = None;
        scratch.is_queued.clear();
        scratch.is_queued.resize(self.editor.value_count(), false);
        self.clear_dead_blocks();
        for &block in self.dominators.reverse_postorder().iter().rev() {
            let mut next =
                self.editor.last_node(block).filter(|_| self.scratch.is_live[block.index()]);
            while let Some(inst) = next {
                next = self.editor.previous_inst(inst);
                if self.view().is_trivially_dead(inst) {
                    self.editor.erase(inst);
                } else if looks_far(self.view(), inst) || !self.editor.is_settled(inst) {
                    self.refold_constant_operands(inst);
                    self.scratch.is_queued[inst.index()] = true;
                    self.scratch.stack.push(inst);
                }
            }
        }
        self.editor.journal = Some(std::mem::take(&mut self.scratch.journal));
    }

    pub(super) fn finish(&mut self) {
        self.scratch.journal = self.editor.journal.take().unwrap_or_default();
        self.scratch.journal.clear();
        self.editor.names().settle();
    }

    pub(super) fn next(&mut self) -> Option<Value> {
        loop {
            let inst = self.scratch.stack.pop()?;
            self.scratch.is_queued[inst.index()] = false;
            if self.view().is_trivially_dead(inst) {
                self.editor.erase(inst);
                self.absorb_changes();
            } else if self
                .editor
                .block_of(inst)
                .is_some_and(|block| self.scratch.is_live[block.index()])
            {
                return Some(inst);
            }
        }
    }

    /// Has an instruction visited again, although the editor did not touch it.
    pub fn revisit(&mut self, inst: Value) {
        if !self.editor.is_instruction(inst) || self.editor.op(inst).is_record() {
            return;
        }
        let Scratch { stack, is_queued, .. } = &mut *self.scratch;
        if is_queued.len() <= inst.index() {
            is_queued.resize(self.editor.value_count(), false);
        }
        if !std::mem::replace(&mut is_queued[inst.index()], true) {
            stack.push(inst);
        }
    }

    pub fn revisit_users(&mut self, value: Value) {
        let mut users = std::mem::take(&mut self.scratch.changed);
        users.extend(self.editor.users(value));
        users.drain(..).for_each(|user| self.revisit(user));
        self.scratch.changed = users;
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
            self.revisit(value);
        }
    }
}
