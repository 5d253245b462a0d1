//! Decides whether an instruction may read or write a location.

use super::{
    Alias, AliasAnalysis, AliasTags, MemoryLocation, is_local_object, is_read_only_object,
};
use theriac_base::Op;
use theriac_ir::{AtomicOrdering, AttrKind, Detail, MemoryKind, ModRef, TailKind, Value, View};

impl AliasAnalysis {
    /// Returns what `inst` may do to `location`. An access that orders others counts as reading and
    /// writing all shared memory.
    #[doc(alias = "getModRefInfo")]
    pub fn mod_ref(&mut self, view: View, inst: Value, location: &MemoryLocation) -> ModRef {
        let access = self.unmasked(view, inst, location);
        if access.writes() && self.is_constant_memory(view, location) {
            return access.intersect(ModRef::READ);
        }
        access
    }

    /// Returns whether nothing may write to the location while the function runs.
    pub fn is_constant_memory(&mut self, view: View, location: &MemoryLocation) -> bool {
        is_read_only_object(view, self.object(view, location.pointer))
            || location.tags.is_immutable(view.cx)
    }

    fn if_overlaps(
        &mut self,
        view: View,
        accessed: Option<MemoryLocation>,
        location: &MemoryLocation,
        access: ModRef,
    ) -> ModRef {
        let overlaps =
            accessed.is_some_and(|accessed| self.alias(view, &accessed, location) != Alias::No);
        if overlaps { access } else { ModRef::NONE }
    }

    fn unmasked(&mut self, view: View, inst: Value, location: &MemoryLocation) -> ModRef {
        use Op::*;
        match view.op(inst) {
            op @ (Load | Store | AtomicRmw | CmpXchg) => {
                let access = view.access(inst).expect("an access");
                let weakest = if matches!(op, Load | Store) {
                    AtomicOrdering::Unordered
                } else {
                    AtomicOrdering::Monotonic
                };
                if access.ordering.max(access.failure_ordering) > weakest {
                    return ModRef::READ_WRITE;
                }
                let effect = match op {
                    Load => ModRef::READ,
                    Store => ModRef::WRITE,
                    _ => ModRef::READ_WRITE,
                };
                self.if_overlaps(view, MemoryLocation::of(view, inst), location, effect)
            }
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
                let mut effect = |block: Option<MemoryLocation>, access| match block {
                    Some(block) if self.block_may_overlap(view, &block, location) => access,
                    _ => ModRef::NONE,
                };
                let read = effect(MemoryLocation::source(view, inst), ModRef::READ);
                read.union(effect(MemoryLocation::destination(view, inst), ModRef::WRITE))
            }
            LifetimeStart | LifetimeEnd => {
                let object = MemoryLocation::new(view.operand(inst, 0), None);
                self.if_overlaps(view, Some(object), location, ModRef::READ_WRITE)
            }
            Call | Invoke | CallBr => self.of_call(view, inst, location, None),
            Assume | NoAliasScopeDecl | SideEffect | Trap => ModRef::NONE,
            _ => view.memory_access(inst),
        }
    }

    /// Returns what a call may do to `location` other than through the argument at `index`.
    pub fn mod_ref_beside(
        &mut self,
        view: View,
        call: Value,
        index: usize,
        location: &MemoryLocation,
    ) -> ModRef {
        self.of_call(view, call, location, Some(index))
    }

    fn of_call(
        &mut self,
        view: View,
        call: Value,
        location: &MemoryLocation,
        ignored: Option<usize>,
    ) -> ModRef {
        let effects = view.call_effects(call);
        let mut anywhere = effects.get(MemoryKind::Other);
        let errno = effects.get(MemoryKind::Errno);
        let on_arguments = effects.get(MemoryKind::Argument);
        let object = self.object(view, location.pointer);
        let is_stack = view.op(object) == Op::Alloca;
        if errno != ModRef::NONE && self.may_be_errno(view, object, location) {
            anywhere = anywhere.union(errno);
        }
        if self.tags.are_disjoint(view.cx, AliasTags::of(view, call), location.tags) {
            return ModRef::NONE;
        }
        if call == object {
            return if effects.overall().writes() { ModRef::READ_WRITE } else { effects.overall() };
        }
        if is_stack && frees_stack(view, call, object) {
            return ModRef::READ_WRITE;
        }
        // When `setjmp` returns a second time, later stores may have changed anything but the
        // stack.
        let may_rerun = || !is_stack && view.call_has(call, AttrKind::ReturnsTwice);
        let is_tail = || {
            view.call_site(call)
                .is_some_and(|site| matches!(site.tail, TailKind::Tail | TailKind::MustTail))
        };
        if anywhere != ModRef::NONE && is_local_object(view, object) && !view.has_bundles(call) {
            if is_stack && is_tail() {
                anywhere = ModRef::NONE;
            } else if !may_rerun() {
                anywhere = anywhere.intersect(self.escapes.access_before(view, object, Some(call)));
            }
        }
        let mut access = anywhere;
        for (index, &argument) in view.call_arguments(call).iter().enumerate() {
            let ty = view.ty(argument);
            if access == ModRef::READ_WRITE
                || ignored == Some(index)
                || !view.cx.scalar_type(ty).is_pointer()
            {
                continue;
            }
            let has = |kind| view.param_attr(call, index, kind).is_some();
            let effect = match on_arguments {
                _ if has(AttrKind::ByVal) => ModRef::READ,
                _ if has(AttrKind::ReadNone) => ModRef::NONE,
                all if has(AttrKind::ReadOnly) => all.intersect(ModRef::READ),
                all if has(AttrKind::WriteOnly) => all.intersect(ModRef::WRITE),
                all => all,
            };
            if access.union(effect) != access {
                let pointee = MemoryLocation::new(argument, None);
                let effect = if ty.is_vector() {
                    effect
                } else {
                    self.if_overlaps(view, Some(pointee), location, effect)
                };
                access = access.union(effect);
            }
        }
        access
    }

    fn may_be_errno(&mut self, view: View, object: Value, location: &MemoryLocation) -> bool {
        let mut types = view.cx.metadata.named_operands("llvm.errno.tbaa").iter();
        let is_other_type = |&tbaa| {
            let errno = AliasTags { tbaa: Some(tbaa), ..AliasTags::default() };
            self.tags.are_disjoint(view.cx, errno, location.tags)
        };
        // Each type is from one module's hierarchy, and says nothing about the others.
        !is_local_object(view, object) && !types.any(is_other_type)
    }
}

/// Returns whether a call is a `stackrestore` that may end the life of this `alloca`.
fn frees_stack(view: View, call: Value, alloca: Value) -> bool {
    let is_static = view.block_of(alloca) == Some(view.entry())
        && view.operand(alloca, 0).is_constant()
        && !matches!(view.detail(alloca), Detail::Alloca { inalloca: true, .. });
    !is_static
        && view.other_intrinsic_name(call).is_some_and(|name| name.starts_with(b"stackrestore"))
}
