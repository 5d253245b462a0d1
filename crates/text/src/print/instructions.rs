//! Instructions.

use theriac_base::Op;
use theriac_ir::{
    Access, Align, AtomicOrdering, Detail, SyncScope, TailKind, Type, Value, intrinsics,
};

use super::function::Body;
use super::writer::Lists;

/// The start of a line that continues an instruction.
const CONTINUED: &str = "\n          ";

impl Body<'_, '_> {
    /// Prints an instruction. `operation` prints what is between its name and its attachments.
    #[inline(always)]
    pub fn instruction(&mut self, inst: Value, operation: impl FnOnce(&mut Self)) {
        let f = self.f.function;
        if f.local_type(inst) != Type::VOID {
            self.name(inst);
            self.put(" = ");
        }
        operation(self);
        if let Some(location) = f.debug_location(inst) {
            self.put(", !dbg ");
            self.metadata(location);
        }
        self.attachments(", ", f.attachments(inst));
        if f.op(inst) == Op::Call && f.operands(inst).len() == 4 {
            self.relocation_comment(inst, f.operands(inst));
        }
    }

    pub fn operation(&mut self, inst: Value) {
        let f = self.f.function;
        let operands = f.operands(inst);
        match f.detail(inst) {
            Detail::Call(_) => self.call(inst),
            Detail::Access(access) => self.memory_access(inst, access, operands),
            _ if f.op(inst).is_intrinsic() => self.call(inst),
            _ => {
                self.put(f.op(inst).name());
                self.flags(f.flags(inst));
                self.operands(inst, operands);
            }
        }
    }

    /// Names the base and the derived pointer of a `gc.relocate`.
    fn relocation_comment(&mut self, call: Value, operands: &[Value]) {
        let f = self.f;
        if f.ty(operands[0]) != Type::TOKEN
            || !f
                .other_intrinsic_name(call)
                .is_some_and(|name| name.starts_with(b"experimental.gc.relocate"))
        {
            return;
        }
        let statepoint = match f.block_of(operands[0]) {
            Some(pad) if f.op(operands[0]) == Op::LandingPad => {
                f.unique_predecessor(pad).map(|block| f.terminator(block))
            }
            _ => Some(operands[0]),
        };
        let pointer = |index: Value| {
            let statepoint = statepoint?;
            if !f.op(statepoint).has_callee() {
                return Some(f.cx.undef(Type::TOKEN));
            }
            let live = f.bundles(statepoint).find(|bundle| bundle.0 == b"gc-live");
            let values = live.map_or(f.call_arguments(statepoint), |bundle| bundle.1);
            values.get(f.cx.unsigned_value(index)? as usize).copied()
        };
        if let (Some(base), Some(derived)) = (pointer(operands[1]), pointer(operands[2])) {
            self.put(" ; (");
            self.list([base, derived], Self::value);
            self.put(")");
        }
    }

    fn operands(&mut self, inst: Value, operands: &[Value]) {
        let f = self.f.function;
        let (op, ty) = (f.op(inst), f.local_type(inst));
        self.put_if(op != Op::Unreachable, " ");
        match (op, f.detail(inst)) {
            (Op::Br, _) => {
                self.put("label ");
                self.value(operands[0]);
            }
            (_, Detail::Gep(source)) => {
                self.ty(source);
                self.put(", ");
                self.typed_list(operands);
            }
            (_, Detail::Alloca { ty: allocated, align, inalloca, swifterror }) => {
                self.put_if(inalloca, "inalloca ");
                self.put_if(swifterror, "swifterror ");
                self.ty(allocated);
                if operands[0].as_inline_int() != Some((Type::I32, 1)) {
                    self.put(", ");
                    self.typed(operands[0]);
                }
                self.alignment(align);
                if let Some(space @ 1..) = ty.address_space() {
                    self.put(", ");
                    self.address_space(space);
                }
            }
            (_, Detail::IntCompare(predicate)) => {
                self.keyword(predicate.name());
                self.pair(operands);
            }
            (_, Detail::FloatCompare(predicate)) => {
                self.keyword(predicate.name());
                self.pair(operands);
            }
            _ if op.is_binary() => self.pair(operands),
            _ if op.is_cast() || op == Op::VaArg => {
                self.typed(operands[0]);
                self.put(if op == Op::VaArg { ", " } else { " to " });
                self.ty(ty);
            }
            (Op::Ret, _) if operands.is_empty() => self.put("void"),
            (Op::Phi, _) => self.phi(inst),
            (Op::Switch, _) => self.switch(operands),
            (Op::ExtractValue | Op::InsertValue, _) => {
                let (values, indices) =
                    operands.split_at(if op == Op::ExtractValue { 1 } else { 2 });
                self.typed_list(values);
                for &index in indices {
                    self.put(", ");
                    self.writer.number(self.f.cx.unsigned_value(index).expect("a constant index"));
                }
            }
            (Op::ShuffleVector, _) => {
                self.typed_list(&operands[..2]);
                self.put(", ");
                self.shuffle_mask(operands[2]);
            }
            (Op::IndirectBr, _) => {
                self.typed(operands[0]);
                self.put(",");
                self.bracketed(&operands[1..]);
            }
            (Op::LandingPad, _) => self.landing_pad(inst, operands),
            (
                Op::CatchPad | Op::CleanupPad | Op::CatchSwitch | Op::CatchRet | Op::CleanupRet,
                _,
            ) => {
                self.funclet(inst, operands[0], &operands[1..]);
            }
            _ => self.typed_list(operands),
        }
    }

    #[inline]
    fn pair(&mut self, operands: &[Value]) {
        self.typed(operands[0]);
        self.put(", ");
        self.value(operands[1]);
    }

    fn bracketed(&mut self, values: &[Value]) {
        self.put(" [");
        self.typed_list(values);
        self.put("]");
    }

    #[inline]
    fn alignment(&mut self, align: Align) {
        self.put(", align ");
        self.number(align.bytes());
    }

    fn phi(&mut self, phi: Value) {
        let f = self.f.function;
        self.ty(f.local_type(phi));
        self.put(" ");
        self.list(f.incoming(phi), |body, (value, block)| {
            body.put("[ ");
            body.value(value);
            body.put(", ");
            body.value(block.into());
            body.put(" ]");
        });
    }

    fn switch(&mut self, operands: &[Value]) {
        self.typed_list(&operands[..2]);
        self.put(" [");
        for case in operands[2..].chunks(2) {
            self.put("\n    ");
            self.typed_list(case);
        }
        self.put("\n  ]");
    }

    fn landing_pad(&mut self, inst: Value, clauses: &[Value]) {
        self.writer.ty(self.f.ty(inst));
        if self.f.detail(inst) == Detail::Cleanup {
            self.put(CONTINUED);
            self.put("cleanup");
        }
        for &clause in clauses {
            self.put(CONTINUED);
            self.writer.put(if self.f.ty(clause).is_array() { "filter " } else { "catch " });
            self.typed(clause);
        }
    }

    fn funclet(&mut self, inst: Value, pad: Value, rest: &[Value]) {
        let op = self.f.op(inst);
        self.put(if op.is_exception_pad() { "within " } else { "from " });
        self.value(pad);
        match op {
            Op::CatchRet => {
                self.put(" to ");
                self.typed_list(rest);
            }
            Op::CleanupRet => self.unwind_destination(rest),
            Op::CatchSwitch => {
                let (unwind, handlers) =
                    rest.split_at((self.f.detail(inst) == Detail::Unwinds).into());
                self.bracketed(handlers);
                self.unwind_destination(unwind);
            }
            _ => self.bracketed(rest),
        }
    }

    fn unwind_destination(&mut self, destination: &[Value]) {
        self.put(if destination.is_empty() { " unwind to caller" } else { " unwind " });
        self.typed_list(destination);
    }

    fn memory_access(&mut self, inst: Value, access: Access, operands: &[Value]) {
        let op = self.f.op(inst);
        match op {
            Op::Load => self.put("load"),
            Op::Store => self.put("store"),
            _ => self.put(op.name()),
        }
        self.put_if(access.is_atomic() && matches!(op, Op::Load | Op::Store), " atomic");
        self.put_if(access.weak, " weak");
        self.put_if(access.volatile, " volatile");
        if op == Op::Fence {
            return self.orderings(access);
        }
        self.put(" ");
        if op == Op::Load {
            self.writer.ty(self.f.local_type(inst));
            self.put(", ");
        } else if op == Op::AtomicRmw {
            self.keyword(access.rmw.name());
        }
        self.typed_list(operands);
        if access.is_atomic() {
            self.orderings(access);
        }
        self.alignment(access.align);
    }

    fn orderings(&mut self, access: Access) {
        if access.scope != SyncScope::SYSTEM {
            self.put(" syncscope(");
            self.writer.quoted(self.f.cx.sync_scope_name(access.scope));
            self.put(")");
        }
        for ordering in [access.ordering, access.failure_ordering] {
            self.put_if(ordering != AtomicOrdering::NotAtomic, " ");
            self.put(ordering.name());
        }
    }

    fn call(&mut self, inst: Value) {
        let (f, cx, op) = (self.f, self.f.cx, self.f.op(inst));
        let site = f.call_site(inst).unwrap_or_else(|| cx.call_site(theriac_ir::CallSiteId::PLAIN));
        let attrs = cx.call_attrs(site.attributes);
        let callee = f.callee(inst);
        if site.tail != TailKind::None {
            self.keyword(site.tail.name());
        }
        match op {
            Op::Invoke | Op::CallBr => self.put(op.name()),
            _ => self.put("call"),
        }
        self.flags(f.flags(inst));
        self.calling_convention(site.calling_convention);
        self.attributes(attrs.result);
        let space = callee.and_then(|callee| f.ty(callee).address_space());
        if op != Op::CallBr {
            self.code_address_space(space.unwrap_or(cx.layout().program_address_space));
        }
        self.put(" ");
        let is_variadic = |ty| cx.signature(ty).is_some_and(|signature| signature.variadic);
        self.ty(if is_variadic(site.function_type) {
            site.function_type
        } else {
            f.local_type(inst)
        });
        self.put(" ");
        match callee {
            Some(callee) => self.value(callee),
            None => self.intrinsic_name(inst),
        }
        self.put("(");
        let arguments = f.call_arguments(inst);
        self.list(arguments.iter().enumerate(), |body, (index, &argument)| {
            body.ty(f.ty(argument));
            body.attributes(attrs.param(index));
            body.put(" ");
            body.value(argument);
        });
        let forwards = site.tail == TailKind::MustTail && is_variadic(f.global().value_type);
        self.close_parameters(arguments.len(), forwards);
        self.group_reference(attrs.function);
        if !site.bundles.is_empty() {
            self.bundles(inst);
        }
        if op.is_terminator() {
            self.destinations(inst);
        }
    }

    fn intrinsic_name(&mut self, inst: Value) {
        self.put("@");
        let start = self.out.len();
        intrinsics::write_callee_name(self.f, inst, &mut self.writer.out);
        // The name of a struct or target type may need quotes.
        if !crate::spelling::is_bare_name(&self.out[start..]) {
            let name = self.out.split_off(start);
            self.quoted(&name);
        }
    }

    fn bundles(&mut self, call: Value) {
        self.put(" [ ");
        self.list(self.f.bundles(call), |body, (tag, operands)| {
            body.quoted(tag);
            body.put("(");
            body.typed_list(operands);
            body.put(")");
        });
        self.put(" ]");
    }

    fn destinations(&mut self, call: Value) {
        let (_, operands) = self.f.function.operands(call).split_last().expect("a callee");
        let count =
            operands.iter().rev().take_while(|operand| operand.as_block().is_some()).count();
        let is_invoke = self.f.op(call) == Op::Invoke;
        let blocks = &operands[operands.len() - if is_invoke { 2 } else { count }..];
        self.put(CONTINUED);
        self.put("to ");
        self.typed(blocks[0]);
        if is_invoke { self.unwind_destination(&blocks[1..]) } else { self.bracketed(&blocks[1..]) }
    }
}
