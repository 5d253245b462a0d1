//! What an instruction may do beside computing its result, from its operation and attributes.

use crate::{AtomicOrdering, AttrKind, Constant, MemoryEffects, MemoryKind, ModRef, Value, View};
use theriac_base::Op;

impl View<'_> {
    /// Returns what a call or an intrinsic may do to memory.
    #[doc(alias = "getMemoryEffects")]
    pub fn call_effects(self, call: Value) -> MemoryEffects {
        let on_arguments = |access| MemoryEffects::only(MemoryKind::Argument, access);
        let hidden = |access| MemoryEffects::only(MemoryKind::Inaccessible, access);
        match self.op(call) {
            Op::Call | Op::Invoke | Op::CallBr if !self.call_may_have(call, AttrKind::Memory) => {
                MemoryEffects::ANY
            }
            Op::Call | Op::Invoke | Op::CallBr => {
                let [site, callee] = self.call_lists(call);
                site.memory.intersect(callee.memory.union(self.bundle_effects(call)))
            }
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::MemsetInline
                if self.is_volatile(call) =>
            {
                on_arguments(ModRef::READ_WRITE).union(hidden(ModRef::READ_WRITE))
            }
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::LifetimeStart | Op::LifetimeEnd => {
                on_arguments(ModRef::READ_WRITE)
            }
            Op::Memset | Op::MemsetInline => on_arguments(ModRef::WRITE),
            Op::Assume | Op::Trap => hidden(ModRef::WRITE),
            Op::NoAliasScopeDecl | Op::SideEffect => hidden(ModRef::READ_WRITE),
            _ => MemoryEffects::NONE,
        }
    }

    fn bundle_effects(self, call: Value) -> MemoryEffects {
        if !self.has_bundles(call) {
            return MemoryEffects::NONE;
        }
        let access = self.bundles(call).fold(ModRef::NONE, |all, (tag, _)| match tag {
            b"ptrauth" | b"kcfi" | b"convergencectrl" | b"deactivation-symbol" => all,
            b"deopt" | b"funclet" => all.union(ModRef::READ),
            _ => ModRef::READ_WRITE,
        });
        MemoryEffects::everywhere(access)
    }

    /// Returns whether `inst` is a volatile access, or a volatile `memcpy`, `memmove` or `memset`.
    pub fn is_volatile(self, inst: Value) -> bool {
        match self.op(inst) {
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::MemsetInline => {
                self.operand(inst, 3) != Value::FALSE
            }
            _ => self.access(inst).is_some_and(|access| access.volatile),
        }
    }

    /// Returns whether it may read or write memory. An ordered or volatile access counts as doing
    /// both.
    #[inline]
    pub fn memory_access(self, inst: Value) -> ModRef {
        let op = self.op(inst);
        if op.is_pure() {
            return ModRef::NONE;
        }
        let is_unordered = || self.access(inst).is_some_and(|access| access.is_unordered());
        match op {
            Op::Load if is_unordered() => ModRef::READ,
            Op::Store if is_unordered() => ModRef::WRITE,
            Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg | Op::Fence | Op::VaArg => {
                ModRef::READ_WRITE
            }
            Op::CatchPad | Op::CatchRet => ModRef::READ_WRITE,
            _ if op.has_callee() || op.is_intrinsic() => self.call_effects(inst).overall(),
            _ => ModRef::NONE,
        }
    }

    #[inline]
    pub fn may_read_memory(self, inst: Value) -> bool {
        self.memory_access(inst).reads()
    }

    #[inline]
    pub fn may_write_memory(self, inst: Value) -> bool {
        self.memory_access(inst).writes()
    }

    /// Returns whether an exception may leave the function from here.
    #[inline]
    pub fn may_throw(self, inst: Value) -> bool {
        match self.op(inst) {
            Op::Call => !self.call_has(inst, AttrKind::NoUnwind),
            Op::Resume => true,
            Op::CleanupRet => self.operands(inst).len() == 1,
            Op::CatchSwitch => self.detail(inst) != crate::Detail::Unwinds,
            _ => false,
        }
    }

    /// Returns whether it certainly ends, by returning or by unwinding.
    #[inline]
    pub fn will_return(self, inst: Value) -> bool {
        match self.op(inst) {
            Op::Call | Op::Invoke | Op::CallBr => self.call_has(inst, AttrKind::WillReturn),
            Op::Trap => false,
            Op::Load => true,
            _ => !self.is_volatile(inst),
        }
    }

    /// Returns whether the next instruction, or a successor, certainly runs after this one.
    #[doc(alias = "isGuaranteedToTransferExecutionToSuccessor")]
    #[inline(always)]
    pub fn always_continues(self, inst: Value) -> bool {
        let op = self.op(inst);
        op.is_pure() | matches!(op, Op::Load | Op::Phi | Op::Br | Op::CondBr)
            || self.effect_continues(inst)
    }

    fn effect_continues(self, inst: Value) -> bool {
        match self.op(inst) {
            Op::Call => {
                self.call_has(inst, AttrKind::WillReturn) && self.call_has(inst, AttrKind::NoUnwind)
            }
            Op::Ret | Op::Unreachable | Op::CatchPad => false,
            _ => !self.may_throw(inst) && self.will_return(inst),
        }
    }

    #[doc(alias = "mayHaveSideEffects")]
    #[inline]
    pub fn may_have_side_effects(self, inst: Value) -> bool {
        !self.op(inst).is_pure()
            && (self.may_write_memory(inst) || self.may_throw(inst) || !self.will_return(inst))
    }

    /// Returns whether `value` is an unused instruction that can simply be erased.
    #[doc(alias = "isInstructionTriviallyDead")]
    #[inline]
    pub fn is_trivially_dead(self, value: Value) -> bool {
        self.is_unused(value) && self.is_instruction(value) && self.is_removable_if_unused(value)
    }

    #[inline(always)]
    pub fn is_removable_if_unused(self, inst: Value) -> bool {
        let op = self.op(inst);
        op.is_pure() || !(op.is_terminator() | (op == Op::Store)) && self.has_no_needed_effect(inst)
    }

    fn has_no_needed_effect(self, inst: Value) -> bool {
        let op = self.op(inst);
        match op {
            _ if op.is_record() || op.is_exception_pad() => false,
            Op::Assume => self.operands(inst) == [Value::TRUE],
            Op::LifetimeStart | Op::LifetimeEnd => {
                let object = self.operand(inst, 0);
                let is_marker = |user| matches!(self.op(user), Op::LifetimeStart | Op::LifetimeEnd);
                self.cx.is_undef_or_poison(object)
                    || object.is_local() && self.users(object).all(is_marker)
            }
            Op::Load => self.access(inst).is_some_and(|access| {
                let global = self.operand(inst, 0).as_global();
                let variable = global.and_then(|id| self.cx.global(id).as_variable());
                let is_constant = variable.is_some_and(|variable| variable.is_constant);
                !access.volatile && (access.ordering <= AtomicOrdering::Unordered || is_constant)
            }),
            Op::Call => match self.cx.constant(self.operand(inst, self.operands(inst).len() - 1)) {
                Some(Constant::InlineAsm(asm)) if asm.side_effects => false,
                _ => !self.may_have_side_effects(inst) || self.is_droppable_intrinsic(inst),
            },
            _ => !self.may_have_side_effects(inst),
        }
    }

    fn keeps_exceptions(self, call: Value) -> bool {
        let option = self.call_arguments(call).last().and_then(|option| option.as_metadata());
        let behaviour = option.and_then(|option| self.cx.metadata.string(option));
        !matches!(behaviour, Some(b"fpexcept.ignore" | b"fpexcept.maytrap"))
    }

    /// Matches the intrinsics that are declared to write memory only so that they stay in order.
    fn is_droppable_intrinsic(self, call: Value) -> bool {
        self.other_intrinsic_name(call).is_some_and(|name| {
            let prefixes: [&[u8]; 4] = [
                b"stacksave",
                b"launder.invariant.group",
                b"allow.runtime.check",
                b"allow.ubsan.check",
            ];
            prefixes.iter().any(|prefix| name.starts_with(prefix))
                || name.starts_with(b"experimental.constrained.") && !self.keeps_exceptions(call)
                || name == b"experimental.guard" && self.operand(call, 0) == Value::TRUE
        })
    }
}
