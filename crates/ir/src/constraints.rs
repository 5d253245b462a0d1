//! What a function's attributes and calls forbid a transform to do, even where the values that it
//! computes would stay the same. Passes ask here, and never look for these attributes themselves.
//!
//! For library functions see [`View::library_function`], and for globals
//! [`Context::is_interposable`](crate::Context::is_interposable).

use crate::{AttrKind, Block, TailKind, Type, Value, View};
use theriac_base::Op;

/// The intrinsics that make convergence tokens.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ConvergenceControl {
    Anchor,
    Entry,
    Loop,
}

/// Returns whether `op` computes on floats. A load, store, select or `bitcast` only moves their
/// bits.
#[inline]
pub fn is_float_operation(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FMul | FSub | FDiv | FRem | FNeg | FCmp)
        || matches!(op, UIToFP | SIToFP | FPToUI | FPToSI | FPTrunc | FPExt)
        || (Fabs..=IsFPClass).contains(&op)
        || (ReduceFAdd..=ReduceFMaximum).contains(&op)
}

/// Returns whether `op` may raise a floating-point exception or read the rounding mode.
#[inline]
fn uses_float_environment(op: Op) -> bool {
    is_float_operation(op) && !matches!(op, Op::FNeg | Op::Fabs | Op::CopySign | Op::IsFPClass)
}

impl View<'_> {
    #[inline]
    fn function_has_any(self, kinds: &[AttrKind]) -> bool {
        let entry = self.cx.list_entry(self.header().attributes);
        kinds.iter().fold(false, |found, &kind| found | entry.function_has(kind))
    }

    /// Returns whether this function may observe the exceptions or the rounding of `op`. If so,
    /// `op` must not be introduced, speculated, merged or rewritten.
    #[inline]
    pub fn is_strict(self, op: Op) -> bool {
        uses_float_environment(op) && self.function_has(AttrKind::StrictFP)
    }

    /// Returns whether code that needs no float or vector register may become code that does.
    pub fn may_introduce_floats(self) -> bool {
        !self.function_has_any(&[AttrKind::NoImplicitFloat, AttrKind::StrictFP])
    }

    /// Returns whether a load or store may run where the program had none, or cover more bytes. A
    /// sanitizer would report it, however harmless it is to the machine.
    #[inline]
    pub fn may_speculate_accesses(self) -> bool {
        use AttrKind::*;
        !self.function_has_any(&[
            SanitizeAddress,
            SanitizeHWAddress,
            SanitizeMemTag,
            SanitizeMemory,
            SanitizeThread,
            SanitizeType,
        ])
    }

    /// Returns whether the markers of an empty lifetime may be removed. A sanitizer needs them to
    /// catch an access outside it.
    pub fn may_drop_empty_lifetimes(self) -> bool {
        use AttrKind::*;
        !self.function_has_any(&[
            SanitizeAddress,
            SanitizeHWAddress,
            SanitizeMemTag,
            SanitizeMemory,
        ])
    }

    /// Returns whether a condition may be branched on where the program did not test it.
    /// MemorySanitizer would report it if it is uninitialized.
    pub fn may_speculate_branches(self) -> bool {
        !self.function_has(AttrKind::SanitizeMemory)
    }

    /// Returns whether a garbage collector may move what such a pointer, or a vector of them,
    /// points to. It updates only the copies that are SSA values of that type.
    #[inline]
    pub fn is_collected_pointer(self, ty: Type) -> bool {
        self.cx.scalar_type(ty).address_space().is_some_and(|space| {
            self.cx.layout().pointer(space).non_integral || space != 0 && self.header().gc.is_some()
        })
    }

    /// Returns whether an instruction may move to where other branches decide if it runs.
    #[inline]
    pub fn may_change_control_dependence(self, inst: Value) -> bool {
        self.local_type(inst) != Type::TOKEN && !self.call_has(inst, AttrKind::Convergent)
    }

    /// Returns whether an instruction may be duplicated into some of the paths that lead to it.
    pub fn may_duplicate(self, inst: Value) -> bool {
        let op = self.op(inst);
        !matches!(op, Op::Alloca | Op::NoAliasScopeDecl)
            && !op.is_exception_pad()
            && self.may_change_control_dependence(inst)
            && !self.call_has(inst, AttrKind::NoDuplicate)
    }

    /// Returns whether this instruction may be merged with an identical one.
    #[inline]
    pub fn may_merge(self, inst: Value) -> bool {
        let is_unique = |tail| {
            let name = self.other_intrinsic_name(inst).unwrap_or_default();
            tail == TailKind::MustTail
                || self.call_has(inst, AttrKind::NoMerge)
                || name.starts_with(b"experimental.deoptimize")
        };
        self.may_change_control_dependence(inst)
            && !self.is_strict(self.op(inst))
            && !self.call_site(inst).is_some_and(|site| is_unique(site.tail))
    }

    pub fn convergence_control(self, inst: Value) -> Option<ConvergenceControl> {
        match self.other_intrinsic_name(inst)?.strip_prefix(b"experimental.convergence.")? {
            b"anchor" => Some(ConvergenceControl::Anchor),
            b"entry" => Some(ConvergenceControl::Entry),
            b"loop" => Some(ConvergenceControl::Loop),
            _ => None,
        }
    }

    /// Returns whether a block's instructions may move to another block, or a block be put before
    /// it. The `entry` and `loop` convergence intrinsics are tied to their place in the CFG.
    #[inline]
    pub fn may_restructure(self, block: Block) -> bool {
        let is_bound = |inst| {
            self.convergence_control(inst).is_some_and(|kind| kind != ConvergenceControl::Anchor)
        };
        !self.cx.has_convergence_tokens() || !self.insts(block).any(is_bound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use theriac_base::Flags;

    #[test]
    fn whatever_takes_fast_math_flags_computes_on_floats_or_only_moves_them() {
        use Op::*;
        let moves = [Select, Phi, Call, VectorReverse, VectorExtract, VectorInsert];
        for &op in Op::ALL.iter().filter(|op| op.allowed_flags() == Flags::FAST) {
            assert_eq!(is_float_operation(op), !moves.contains(&op), "{op:?}");
        }
    }
}
