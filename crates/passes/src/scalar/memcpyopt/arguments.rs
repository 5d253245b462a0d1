//! Passes the original to a callee that would only read a copy of it.

use super::transfer::{Transfer, alloca_align, param_align, raise_alignment, set_common_tags};
use super::{Change, MemCpyOpt};
use theriac_analysis::{AliasTags, MemoryLocation, Query, object_size};
use theriac_base::Op;
use theriac_ir::{Align, Attr, AttrKind, Captures, Value};

const MAX_USERS: usize = 32;

impl MemCpyOpt<'_, '_> {
    pub(super) fn forward_to_arguments(&mut self, call: Value) -> Change {
        let mut change = None;
        for index in 0..self.editor.view().call_arguments(call).len() {
            change = self.forward_to_argument(call, index).or(change);
        }
        change
    }

    /// Returns the size and the alignment of an argument's memory, if the callee cannot tell it
    /// from other memory with the same contents.
    fn immutable_extent(&mut self, call: Value, index: usize) -> Option<(u64, Align)> {
        let view = self.editor.view();
        let (argument, attr) =
            (view.operand(call, index), |kind| view.param_attr(call, index, kind));
        view.ty(argument).is_pointer().then_some(())?;
        if let Some(&Attr::Type(_, ty)) = attr(AttrKind::ByVal) {
            // Without `align` the target chooses the alignment.
            attr(AttrKind::Align)?;
            return Some((view.cx.alloc_size(ty)?, param_align(view, call, index)));
        }
        let align = alloca_align(view, argument)?;
        view.users(argument).take(MAX_USERS).find(|&user| view.op(user) == Op::Memcpy)?;
        let is_uncaptured = attr(AttrKind::Captures)
            == Some(&Attr::Int(AttrKind::Captures, Captures::NONE.0.into()));
        (is_uncaptured && attr(AttrKind::DeadOnReturn).is_none()).then_some(())?;
        let size = object_size(view, argument)?;
        let is_immutable = attr(AttrKind::NoAlias).and(attr(AttrKind::ReadOnly)).is_some()
            || !self
                .aliases
                .mod_ref(view, call, &MemoryLocation::new(argument, Some(size)))
                .writes();
        is_immutable.then_some((size, align.max(param_align(view, call, index))))
    }

    fn forward_to_argument(&mut self, call: Value, index: usize) -> Change {
        let (size, align) = self.immutable_extent(call, index)?;
        let argument = self.editor.operand(call, index);
        let location = MemoryLocation::new(argument, Some(size));
        let mut walk = self.walk();
        let (view, writer) = (walk.view, walk.clobber(call, &location)?);
        let copy = Transfer::of(view, writer).filter(|_| view.op(writer) == Op::Memcpy)?;
        let original = MemoryLocation::new(copy.source.pointer, Some(size));
        let is_aligned =
            copy.source_align.max(Query::new(view).known_alignment(original.pointer)) >= align;
        // A `byval` argument is copied before the callee runs.
        let is_by_value = view.param_attr(call, index, AttrKind::ByVal).is_some();
        let is_same = view.ty(original.pointer) == view.ty(argument)
            && original.pointer != argument
            && (is_aligned || alloca_align(view, original.pointer).is_some())
            && walk.offset_in(writer, &location) == Some(0)
            && (is_by_value || !walk.aliases.mod_ref(view, call, &original).writes())
            && !walk.is_written_between(writer, call, &original);
        is_same.then_some(())?;
        let tags = AliasTags::of(view, call);
        if !is_aligned {
            raise_alignment(self.editor, original.pointer, align);
        }
        self.editor.set_operand(call, index, original.pointer);
        set_common_tags(self.editor, call, tags, copy.source.tags);
        Some("arguments forwarded")
    }
}
