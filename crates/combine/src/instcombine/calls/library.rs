//! Simplifies calls to the C library.

mod math;
mod output;
mod string;

pub(crate) use math::{fused, of_intrinsic as elementary_function};

use smallvec::SmallVec;
use theriac_analysis::library_name;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Access, Align, Type, Value};

use crate::instcombine::Combiner;

/// A call that is being simplified.
#[doc(alias = "LibCallSimplifier", alias = "SimplifyLibCalls")]
struct Call<'k, 'c, 'a> {
    c: &'k mut Combiner<'c, 'a>,
    inst: Value,
    ty: Type,
    arguments: SmallVec<[Value; 4]>,
}

pub(crate) fn simplify(c: &mut Combiner, inst: Value) -> Option<Value> {
    let name = library_name(c.view(), inst)?;
    let (ty, arguments) = (c.ty(inst), c.view().call_arguments(inst).into());
    let call = &mut Call { c, inst, ty, arguments };
    let types = call.arguments.iter().map(|&argument| call.c.ty(argument));
    if types.chain([ty]).any(|ty| ty.is_pointer() && ty != Type::PTR) {
        return None;
    }
    let result = string::simplify(call, name)
        .or_else(|| output::simplify(call, name))
        .or_else(|| integer(call, name))
        .or_else(|| math::simplify(call))?;
    if result != inst && !c.editor.is_unused(inst) {
        c.editor.replace_all_uses(inst, result);
    }
    c.editor.erase(inst);
    Some(inst)
}

impl Call<'_, '_, '_> {
    fn size_type(&self) -> Type {
        self.c.cx.index_type(Type::PTR)
    }

    /// The first arguments. Their types are those of the function's prototype.
    fn first<const N: usize>(&self) -> Option<[Value; N]> {
        self.arguments.first_chunk().copied()
    }

    fn number(&self, value: Value) -> Option<u64> {
        self.c.cx.unsigned_value(value)
    }

    fn result(&self, value: i64) -> Option<Value> {
        Some(self.c.cx.small_int(self.ty, value))
    }

    /// The bytes of a constant, from the pointer to its end.
    fn bytes(&self, pointer: Value) -> Option<Vec<u8>> {
        pointer.is_constant().then(|| theriac_analysis::constant_string(self.c.cx, pointer))?
    }

    /// A constant string, without its terminator.
    fn text(&self, pointer: Value) -> Option<Vec<u8>> {
        let mut bytes = self.bytes(pointer)?;
        bytes.truncate(bytes.iter().position(|&byte| byte == 0)?);
        Some(bytes)
    }

    fn size(&self, size: usize) -> Value {
        self.c.cx.small_int(self.size_type(), size as i64)
    }

    fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        self.c.gep(Type::I8, Flags::INBOUNDS | Flags::NUSW, pointer, &[bytes])
    }

    /// Builds a pointer to this position of a string, or null if there is none.
    fn found(&mut self, pointer: Value, position: Option<usize>) -> Option<Value> {
        Some(position.map_or(self.c.cx.zero(Type::PTR), |position| {
            self.advance(pointer, self.size(position))
        }))
    }

    fn first_byte(&mut self, pointer: Value) -> Value {
        self.c.editor.before(self.inst).load(Type::I8, pointer, Access::simple(Align::ONE))
    }

    fn mem_intrinsic(&mut self, op: Op, to: Value, from: Value, length: Value) -> Value {
        self.c.editor.before(self.inst).op(
            op,
            Type::VOID,
            Flags::NONE,
            &[to, from, length, Value::FALSE],
        );
        to
    }

    fn call(&mut self, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
        let params: SmallVec<[Type; 4]> =
            arguments.iter().map(|&argument| self.c.ty(argument)).collect();
        let ty = self.c.cx.function_type(result, &params, false);
        let (callee, site) = self.c.view().library_callee(name, ty)?;
        Some(self.c.editor.before(self.inst).call_with(site, callee, arguments))
    }
}

fn integer(call: &mut Call, name: &str) -> Option<Value> {
    let [x] = call.first().filter(|&[x]| call.c.ty(x).is_int())?;
    let (ty, source, c) = (call.ty, call.c.ty(x), &mut *call.c);
    let number = |value| c.cx.small_int(source, value);
    let (zero, one, ascii_end, digit_zero, ten, low_seven) =
        (number(0), number(1), number(128), number(48), number(10), number(127));
    let result = match name {
        "abs" | "labs" | "llabs" => c.op(Op::Abs, ty, Flags::NONE, &[x, Value::TRUE]),
        "toascii" => c.binary(Op::And, Flags::NONE, x, low_seven),
        "isascii" => c.icmp(IntPredicate::Ult, x, ascii_end),
        "isdigit" => {
            let digit = c.binary(Op::Sub, Flags::NONE, x, digit_zero);
            c.icmp(IntPredicate::Ult, digit, ten)
        }
        "ffs" | "ffsl" | "ffsll" => {
            let zeros = c.op(Op::Cttz, source, Flags::NONE, &[x, Value::TRUE]);
            let position = c.binary(Op::Add, Flags::NONE, zeros, one);
            let (position, is_set) =
                (c.resize(Op::ZExt, position, ty), c.icmp(IntPredicate::Ne, x, zero));
            c.op(Op::Select, ty, Flags::NONE, &[is_set, position, c.cx.zero(ty)])
        }
        "fls" | "flsl" | "flsll" => {
            let width = c.cx.small_int(source, source.int_width()?.into());
            let zeros = c.op(Op::Ctlz, source, Flags::NONE, &[x, Value::FALSE]);
            c.binary(Op::Sub, Flags::NONE, width, zeros)
        }
        _ => return None,
    };
    Some(c.resize(Op::ZExt, result, ty))
}
