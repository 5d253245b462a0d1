//! Decides which instructions and loads are safe to speculate.

use super::Query;
use crate::{global_size, object_size, returned_argument, strip_constant_offsets};
use theriac_base::Op;
use theriac_ir::{Align, AttrKind, Linkage, MetadataKind, Value};

const MAX_SCAN: usize = 32;

impl Query<'_> {
    /// Returns whether `inst` can run at the context instruction without effects or undefined
    /// behaviour, once its attributes and metadata that imply undefined behaviour are dropped.
    #[doc(alias = "isSafeToSpeculativelyExecute")]
    pub fn is_speculatable(self, inst: Value) -> bool {
        let view = self.view;
        match view.op(inst) {
            op if op.is_division() => {
                let is_signed = matches!(op, Op::SDiv | Op::SRem);
                let int = |index| view.cx.splat_int(view.operand(inst, index));
                let may_overflow = || int(0).is_none_or(|dividend| dividend.is_signed_min());
                int(1).is_some_and(|divisor| {
                    !(divisor.is_zero() || is_signed && divisor.is_all_ones() && may_overflow())
                })
            }
            // Each `ptrtoint` of a non-integral pointer may give another result, so the LangRef
            // allows no new ones.
            Op::PtrToInt if view.cx.is_non_integral_pointer(view.ty(view.operand(inst, 0))) => {
                false
            }
            Op::IntToPtr if view.cx.is_non_integral_pointer(view.ty(inst)) => false,
            _ if !view.may_change_control_dependence(inst) => false,
            op if op.is_pure() => !view.has_bundles(inst) && !view.is_strict(op),
            Op::Load => {
                let Some(access) = view.access(inst).filter(|access| access.is_unordered()) else {
                    return false;
                };
                let (pointer, size) = (view.operand(inst, 0), view.cx.store_size(view.ty(inst)));
                size.is_some_and(|size| self.can_speculate_load(pointer, size, access.align))
            }
            Op::Call => {
                let header = view.called_function(inst).and_then(|callee| callee.as_function());
                header.is_some_and(|header| {
                    view.cx
                        .attrs(view.cx.call_attrs(header.attributes).function)
                        .has(AttrKind::Speculatable)
                }) && !view.call_has(inst, AttrKind::StrictFP)
            }
            Op::ObjectSize => true,
            _ => false,
        }
    }

    /// Returns whether these bytes may be loaded where the program does not load them.
    pub fn can_speculate_load(self, pointer: Value, size: u64, align: Align) -> bool {
        self.view.may_speculate_accesses() && self.is_dereferenceable(pointer, size, align)
    }

    /// Returns whether `size` bytes at `pointer` exist, and it has this alignment. That alone does
    /// not allow a new load: see [`Query::can_speculate_load`].
    #[doc(alias = "isDereferenceableAndAlignedPointer")]
    pub fn is_dereferenceable(self, pointer: Value, size: u64, align: Align) -> bool {
        let view = self.view;
        let (base, offset) = strip_constant_offsets(view, pointer);
        let Some(end) = u64::try_from(offset).ok().and_then(|offset| offset.checked_add(size))
        else {
            return false;
        };
        let through = |source| {
            Align::MAX.at_offset(offset as u64) >= align
                && self.deeper().is_some_and(|deeper| deeper.is_dereferenceable(source, end, align))
        };
        if self.dereferenceable_bytes(base) >= end.max(1) {
            return align == Align::ONE
                || self.known_alignment(base).at_offset(offset as u64) >= align;
        }
        match (view.op(base), view.operands(base)) {
            (Op::Select, &[condition, a, b]) => {
                through(a) && through(b) && self.is_well_defined(condition)
            }
            (Op::Call | Op::Invoke, _) => returned_argument(view, base).is_some_and(through),
            _ => false,
        }
    }

    /// Returns how many bytes are known to be dereferenceable, starting at `pointer` itself.
    pub fn dereferenceable_bytes(self, pointer: Value) -> u64 {
        let (view, cx) = (self.view, self.view.cx);
        if let Some(global) = pointer.as_global().map(|id| cx.global(id)) {
            return global_size(cx, global)
                .filter(|_| global.linkage != Linkage::ExternWeak)
                .unwrap_or(0);
        }
        if view.op(pointer) == Op::Alloca {
            return object_size(view, pointer).unwrap_or(0);
        }
        let pointee = view.argument_attrs(pointer).and_then(|attrs| {
            let kinds = [
                AttrKind::ByVal,
                AttrKind::ByRef,
                AttrKind::StructRet,
                AttrKind::InAlloca,
                AttrKind::Preallocated,
            ];
            cx.store_size(kinds.into_iter().find_map(|kind| attrs.ty(kind))?)
        });
        let annotated = self.annotated_number(
            pointer,
            AttrKind::Dereferenceable,
            MetadataKind::DEREFERENCEABLE,
        );
        let unless_null = self
            .annotated_number(
                pointer,
                AttrKind::DereferenceableOrNull,
                MetadataKind::DEREFERENCEABLE_OR_NULL,
            )
            .filter(|_| self.is_non_zero(pointer));
        pointee.max(annotated).max(unless_null).unwrap_or(0)
    }

    /// Extends [`Query::can_speculate_load`] to memory that is accessed shortly before the context
    /// instruction, since that access would have trapped first.
    #[doc(alias = "isSafeToLoadUnconditionally")]
    pub fn is_safe_to_load(self, pointer: Value, size: u64, align: Align) -> bool {
        let view = self.view;
        if !view.may_speculate_accesses() {
            return false;
        }
        let keeps_memory = |&inst: &Value| match view.op(inst) {
            Op::Call | Op::Invoke | Op::CallBr | Op::LifetimeEnd | Op::Fence => {
                !view.may_write_memory(inst)
            }
            _ => true,
        };
        let covers = |inst: Value| {
            let location = crate::MemoryLocation::of(view, inst)
                .filter(|location| location.pointer == pointer);
            location.is_some_and(|location| location.size >= Some(size))
                && view.access(inst).is_some_and(|access| !access.volatile && access.align >= align)
        };
        self.is_dereferenceable(pointer, size, align)
            || self.at.is_some_and(|at| {
                view.insts_before(at).take(MAX_SCAN).take_while(keeps_memory).any(covers)
            })
    }
}
