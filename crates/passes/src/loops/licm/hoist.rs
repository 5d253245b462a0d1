//! Moves invariant instructions to the preheader.

use super::Licm;
use theriac_analysis::MemoryLocation;
use theriac_base::Op;
use theriac_ir::{ModRef, Position, Value};

impl Licm<'_, '_> {
    pub(super) fn hoist_all(&mut self) {
        for index in 0..self.scratch.blocks.len() {
            let mut next = self.editor.first_non_phi(self.scratch.blocks[index]);
            while let Some(inst) = next {
                next = self.editor.next_inst(inst);
                if self.editor.operands(inst).iter().all(|&operand| self.is_invariant(operand)) {
                    self.try_hoist(inst);
                } else if self.may_speculate && self.reassociate(inst) {
                    self.counts.reassociated += 1;
                }
            }
        }
    }

    fn try_hoist(&mut self, inst: Value) {
        if !self.is_movable(inst) {
            return;
        }
        let view = self.editor.view();
        // Flags only make poison, so such an instruction is the same wherever it runs.
        let is_bare = view.attachments(inst).is_empty() && view.call_site(inst).is_none();
        let is_speculatable = self.may_speculate && self.is_speculatable(inst);
        let is_speculated = is_speculatable && is_bare || !self.must_execute(inst);
        if is_speculated && !is_speculatable || self.depends_on_iteration(inst) {
            return;
        }
        if is_speculated && !is_bare {
            self.editor.drop_ub_implying(inst);
        }
        self.hoist(inst);
    }

    /// Returns whether it is a kind of instruction that may run once in place of many times.
    fn is_movable(&self, inst: Value) -> bool {
        let view = self.editor.view();
        let is_kind = match view.op(inst) {
            op if op.is_pure() => !view.is_strict(op),
            Op::Load | Op::Store => view.access(inst).is_some_and(|access| access.is_unordered()),
            Op::Call => {
                !view.may_have_side_effects(inst)
                    && view.is_removable_if_unused(inst)
                    && !theriac_analysis::is_noalias_call(view, inst)
            }
            Op::Memset => !view.is_volatile(inst),
            Op::Assume => true,
            _ => false,
        };
        is_kind && view.may_change_control_dependence(inst) && !view.has_bundles(inst)
    }

    fn is_speculatable(&self, inst: Value) -> bool {
        let (view, query) = (self.editor.view(), self.query());
        match (view.op(inst), view.access(inst), view.cx.store_size(view.ty(inst))) {
            (Op::Load, Some(access), Some(size)) => {
                query.is_safe_to_load(view.operand(inst, 0), size, access.align)
            }
            _ => query.is_speculatable(inst),
        }
    }

    /// Returns whether memory makes an instruction with invariant operands differ between
    /// iterations.
    fn depends_on_iteration(&mut self, inst: Value) -> bool {
        match self.editor.op(inst) {
            Op::Load => self.is_load_clobbered(inst),
            Op::Call => self.is_call_clobbered(inst),
            Op::Store | Op::Memset => !self.is_first_and_only_write(inst),
            _ => false,
        }
    }

    /// Returns whether nothing else in the loop writes what `store` does, or reads it earlier.
    fn is_first_and_only_write(&mut self, store: Value) -> bool {
        let view = self.editor.view();
        let written = MemoryLocation::of(view, store).or(MemoryLocation::destination(view, store));
        let Some(location) = written else { return false };
        (0..self.scratch.accesses.all.len()).all(|index| {
            let other = self.scratch.accesses.all[index];
            if other == store || self.is_invariant(other) {
                return true;
            }
            let is_later = self.dominates(store, other);
            let effect = self.effect_on(other, location, |_| is_later);
            effect == ModRef::NONE || effect == ModRef::READ && is_later
        })
    }

    fn hoist(&mut self, inst: Value) {
        let (op, end) = (self.editor.op(inst), self.preheader_end());
        self.editor.insert(inst, Position::Before(end));
        // A debugger would seem to jump into the loop, but a call needs a location to be inlined.
        if op != Op::Call {
            self.editor.set_debug_location(inst, None);
        }
        let view = self.editor.view();
        let takes_pointer = || view.operands(inst).iter().any(|&value| view.ty(value).is_pointer());
        let cannot_capture = matches!(op, Op::Load | Op::ICmp)
            || op == Op::GetElementPtr && view.ty(inst).is_pointer();
        if !cannot_capture && takes_pointer() {
            self.aliases.forget_captures();
        }
        self.counts.hoisted += 1;
    }
}
