//! `call`, `invoke`, `callbr` and the intrinsics that are operations.

use super::Body;
use crate::codes::enumerations::encode_flags;
use crate::codes::{call as bit, function as code};
use crate::write::records::{Mention, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::intrinsics::write_callee_name;
use theriac_ir::{CallSiteId, Symbol, TailKind, Type, Value};

/// An operation, with the types of its result and its arguments.
type Overload = (Op, Type, SmallVec<[Type; 4]>);

/// The name and the type of the function that each operation calls.
#[derive(Default)]
pub struct IntrinsicCallees(FxHashMap<Overload, (Symbol, Type)>);

impl Body<'_> {
    pub(super) fn call(&mut self, call: Value) -> u32 {
        let (f, cx, op) = (self.f, self.f.cx, self.f.op(call));
        let site = f.call_site(call).unwrap_or_else(|| cx.call_site(CallSiteId::PLAIN));
        let (operands, arguments) = (f.function.operands(call), f.call_arguments(call));
        let mut rest = &operands[arguments.len()..];
        for bundle in &site.bundles {
            let own = rest.split_off(..bundle.operand_count as usize).expect("it has its operands");
            self.bundle(bundle.tag, own);
        }
        let (callee, convention) = (rest.split_off_last(), u64::from(site.calling_convention));
        self.out().mention(Mention::Attributes(site.attributes));
        let code = match op {
            Op::Invoke => {
                self.out().number(convention | bit::INVOKE_EXPLICIT_TYPE);
                self.destinations(rest);
                code::INVOKE
            }
            Op::CallBr => {
                self.out().number(convention << 1 | bit::EXPLICIT_TYPE);
                self.destination(rest[0]);
                self.out().number(rest.len() as u64 - 1);
                self.destinations(&rest[1..]);
                code::CALL_BR
            }
            _ => {
                self.markers(call, convention, site.tail);
                code::CALL
            }
        };
        let function_type = match callee {
            Some(&callee) => self.callee(callee, site.function_type),
            None => self.intrinsic_callee(call, arguments),
        };
        let params = &cx.signature(function_type).expect("a function type").params;
        for (&argument, &ty) in arguments.iter().zip(params) {
            match ty {
                Type::METADATA => self.metadata_operand(argument),
                _ => self.value(argument),
            }
        }
        match &arguments[params.len()..] {
            more if more.iter().any(|&argument| f.ty(argument) == Type::METADATA) => {
                self.out().records.refusal = Some("metadata as a variadic argument");
            }
            more => self.typed_values(more),
        }
        code
    }

    fn markers(&mut self, call: Value, convention: u64, tail: TailKind) {
        let tail = match tail {
            TailKind::None => 0,
            TailKind::Tail => bit::TAIL,
            TailKind::MustTail => bit::TAIL | bit::MUST_TAIL,
            TailKind::NoTail => bit::NO_TAIL,
        };
        let (bits, flags) = (convention << 1 | tail | bit::EXPLICIT_TYPE, self.f.flags(call));
        match flags.is_empty() {
            true => self.out().number(bits),
            false => self.out().numbers(&[bits | bit::FAST_MATH, encode_flags(Op::Call, flags)]),
        }
    }

    /// Adds a function type and a callee, and returns that type.
    fn callee(&mut self, callee: Value, function_type: Type) -> Type {
        self.out().ty(function_type);
        if self.f.is_inline_asm(callee) {
            let id = self.scratch.constants.assembly_id(callee, function_type);
            self.scratch.out.relative(id, self.next);
        } else {
            self.typed_value(callee);
        }
        function_type
    }

    fn intrinsic_callee(&mut self, call: Value, arguments: &[Value]) -> Type {
        let f = self.f;
        let key = (f.op(call), f.ty(call), arguments.iter().map(|&value| f.ty(value)).collect());
        let callees = &mut self.scratch.callees.0;
        let (name, function_type) =
            *callees.entry(key).or_insert_with_key(|(_, result, params)| {
                let mut name = Vec::new();
                write_callee_name(f, call, &mut name);
                (f.cx.symbol(&name), f.cx.function_type(*result, params, false))
            });
        self.out().ty(function_type);
        self.scratch.out.relative(ValueId::Shared(Mention::Callee(name)), self.next);
        function_type
    }

    fn metadata_operand(&mut self, value: Value) {
        let metadata = match self.f.op(value) {
            Op::LocalMetadata => self.locations(value, self.f.function.operands(value)),
            _ => self.as_metadata(value),
        };
        self.scratch.out.relative(ValueId::Shared(metadata), self.next);
    }

    fn bundle(&mut self, tag: Symbol, operands: &[Value]) {
        self.out().mention(Mention::BundleTag(tag));
        for &operand in operands {
            if self.f.ty(operand) == Type::METADATA {
                self.out().number(bit::METADATA_OPERAND);
                self.metadata_operand(operand);
            } else {
                self.typed_value(operand);
            }
        }
        self.out().end(code::BUNDLE);
    }
}
