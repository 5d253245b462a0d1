//! The call slot optimization: a call that fills a temporary, which is then only copied, writes to
//! the copy's destination instead.

use super::live_region::is_within_lifetime;
use super::transfer::{
    Transfer, alloca_align, build_intrinsic, erase_unused_alloca, is_lifetime_marker, length_for,
    raise_alignment, set_common_tags,
};
use super::{Change, MemCpyOpt};
use theriac_analysis::{
    AliasTags, MemoryLocation, PointerUse, Query, object_size, visit_pointer_uses,
};
use theriac_base::Op;
use theriac_ir::{Align, Attr, AttrKind, ModRef, Position, Type, Value, View};

/// How many instructions may stand between the call and the copy.
pub(super) const MAX_DISTANCE: usize = 100;

/// What stands between a call and the copy of its result.
struct Gap {
    /// The destination's `lifetime.start`, which has to move above the call.
    start: Option<Value>,
    may_stop: bool,
    may_throw: bool,
}

impl MemCpyOpt<'_, '_> {
    /// `call` is the last instruction to write the copy's source.
    #[doc(alias = "performCallSlotOptzn")]
    pub(super) fn fill_call_slot(&mut self, copy: Transfer, call: Value) -> Change {
        let view = self.editor.view();
        let (temporary, dest, size) = (copy.source.pointer, copy.dest.pointer, copy.dest.size?);
        let align = alloca_align(view, temporary)?;
        let is_own_use = |user| user == call || user == copy.read || is_lifetime_marker(view, user);
        let is_candidate = view.block_of(call) == view.block_of(copy.write)
            && object_size(view, temporary) == Some(size)
            && view.users(temporary).all(is_own_use)
            && view.call_arguments(call).contains(&temporary)
            && view.ty(dest) == view.ty(temporary)
            && !view.has_bundles(call)
            && !view.is_volatile(call)
            && !view.is_swifterror(dest)
            && !self.has_hidden_edges;
        is_candidate.then_some(())?;
        let is_available = self.tree.is_available(&view, dest, call);
        let is_movable = || {
            view.op(dest) == Op::GetElementPtr
                && view.operands(dest).iter().all(|&part| self.tree.is_available(&view, part, call))
        };
        (is_available || is_movable()).then_some(())?;

        // The call's tags do not speak of the destination yet, and the copy's not of the call.
        let target = MemoryLocation::new(dest, Some(size));
        (self.aliases.mod_ref(view, call, &target) == ModRef::NONE).then_some(())?;
        let gap = self.gap(call, copy, &target)?;
        // A copy that might never have run promises no alignment.
        let view = self.editor.view();
        let is_aligned = !gap.may_stop && copy.dest_align >= align
            || Query::new(view).known_alignment(dest) >= align;
        (is_aligned || alloca_align(view, dest).is_some()).then_some(())?;
        (self.may_write_early(copy, &gap) && self.is_exchange_unseen(call, copy)).then_some(())?;
        // The call may leave some bytes as they were, and those must be undef on both sides.
        let needs_reset = !overwrites_all(self.editor.view(), call, temporary, size) && {
            self.walk().is_undefined_before(call, &copy.source).then_some(())?;
            gap.start.is_none() && !self.walk().is_undefined_before(copy.write, &target)
        };
        (!needs_reset || self.editor.view().may_introduce_call_to("memset")).then_some(())?;

        for inst in gap.start.into_iter().chain((!is_available).then_some(dest)) {
            self.editor.insert(inst, Position::Before(call));
        }
        if !is_aligned {
            raise_alignment(self.editor, dest, align);
        }
        if needs_reset {
            let view = self.editor.view();
            let operands = [dest, view.cx.undef(Type::I8), length_for(view, dest, size)];
            build_intrinsic(self.editor, call, Op::Memset, operands, &[align]);
        }
        self.editor.replace_uses_if(temporary, dest, |_, found| found.user == call);
        let tags = AliasTags::of(self.editor.view(), call);
        set_common_tags(self.editor, call, tags, copy.dest.tags);
        self.editor.erase(copy.write);
        if copy.read != copy.write {
            self.editor.erase(copy.read);
        }
        erase_unused_alloca(self.editor, temporary);
        self.aliases.forget_captures();
        Some("call slots")
    }

    /// Returns `None` if something between the call and the copy touches the destination.
    fn gap(&mut self, call: Value, copy: Transfer, target: &MemoryLocation) -> Option<Gap> {
        let view = self.editor.view();
        let object = self.aliases.object(view, target.pointer);
        let mut gap = Gap {
            start: None,
            may_stop: !view.always_continues(call),
            may_throw: view.may_throw(call),
        };
        for inst in view.insts_after(call).take(MAX_DISTANCE) {
            if inst == copy.write {
                return Some(gap);
            }
            if view.matches(inst, Op::LifetimeStart) == Some([object]) && gap.start.is_none() {
                // The marker resets all of the object, and must not pass the `alloca` itself.
                let whole = MemoryLocation::new(object, None);
                let mut passed =
                    view.insts_before(inst).take_while(|&other| other != call).chain([call]);
                let is_free =
                    passed.all(|other| self.aliases.mod_ref(view, other, &whole) == ModRef::NONE);
                (is_free && self.tree.is_available(&view, object, call)).then_some(())?;
                gap.start = Some(inst);
            } else if self.aliases.mod_ref(view, inst, target) != ModRef::NONE {
                return None;
            }
            gap.may_stop |= !view.always_continues(inst);
            gap.may_throw |= view.may_throw(inst);
        }
        None
    }

    /// If the copy might never have run, the destination must be writable, and nobody else may see
    /// that it was written.
    fn may_write_early(&mut self, copy: Transfer, gap: &Gap) -> bool {
        if !gap.may_stop {
            return true;
        }
        let (view, dest) = (self.editor.view(), copy.dest.pointer);
        let object = self.aliases.object(view, dest);
        let is_writable = match view.argument_attrs(object) {
            Some(attrs) => {
                attrs.has(AttrKind::Writable)
                    || attrs.has(AttrKind::ByVal) && !attrs.has(AttrKind::ReadOnly)
            }
            None => view.op(object) == Op::Alloca && is_within_lifetime(view, object, copy.write),
        };
        is_writable
            && copy
                .dest
                .size
                .is_some_and(|size| Query::new(view).is_dereferenceable(dest, size, Align::ONE))
            && self.aliases.is_private_through(view, object, copy.write)
            && (!gap.may_throw || self.aliases.is_dead_on_unwind(view, object, copy.write))
    }

    /// Returns whether the program cannot tell that the call was given another pointer.
    fn is_exchange_unseen(&mut self, call: Value, copy: Transfer) -> bool {
        let view = self.editor.view();
        let (mut keeps_pointer, mut sees_address) = (false, false);
        let is_complete = visit_pointer_uses(view, copy.source.pointer, |found| {
            keeps_pointer |= found.captures_provenance();
            sees_address |= found.captures_address();
        });
        if !is_complete || !keeps_pointer && !sees_address {
            return is_complete;
        }
        // The destination's address could be compared with the one that the call saw.
        let object = self.aliases.object(view, copy.dest.pointer);
        let mut is_seen = view.op(object) != Op::Alloca;
        let note =
            |found: PointerUse| is_seen |= found.captures_address() || found.captures_provenance();
        let is_hidden = visit_pointer_uses(view, object, note) && !is_seen;
        is_hidden && (!keeps_pointer || self.dies_unused(call, copy))
    }

    /// Returns whether the temporary's life ends before a kept pointer can be used.
    fn dies_unused(&mut self, call: Value, copy: Transfer) -> bool {
        let view = self.editor.view();
        let temporary = MemoryLocation::new(copy.source.pointer, copy.source.size);
        for inst in view.insts_after(call).take(MAX_DISTANCE) {
            match view.op(inst) {
                Op::Ret => return true,
                Op::LifetimeEnd if view.operand(inst, 0) == temporary.pointer => return true,
                _ if inst == copy.read => {}
                _ if self.aliases.mod_ref(view, inst, &temporary) != ModRef::NONE => return false,
                _ => {}
            }
        }
        false
    }
}

/// Returns whether a call writes each byte of `object` before it reads it.
fn overwrites_all(view: View, call: Value, object: Value, size: u64) -> bool {
    let arguments = view.call_arguments(call);
    let mut places = (0..arguments.len()).filter(|&index| arguments[index] == object);
    let (Some(index), None) = (places.next(), places.next()) else { return false };
    match view.param_attr(call, index, AttrKind::Initializes) {
        Some(Attr::Initializes(ranges)) => ranges
            .iter()
            .any(|&(start, end)| start <= 0 && u64::try_from(end).is_ok_and(|end| end >= size)),
        _ => {
            index == 0
                && MemoryLocation::destination(view, call).is_some_and(|to| to.size == Some(size))
        }
    }
}
