//! Simplifies calls to the C library.

mod attributes;
mod copy;
mod math;
mod output;
mod power;
mod search;
mod string;

pub(crate) use math::{fused, of_intrinsic as elementary_function};

use smallvec::SmallVec;
use theriac_analysis::library_name;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Access, Align, Attr, AttrKind, TailKind, Type, Value};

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
    let call = &mut Call::new(c, inst);
    let types = call.arguments.iter().map(|&argument| call.c.ty(argument));
    if types.chain([call.ty]).any(|ty| ty.is_pointer() && ty != Type::PTR) {
        return None;
    }
    let result = string::simplify(call, name)
        .or_else(|| search::simplify(call, name))
        .or_else(|| copy::simplify(call, name))
        .or_else(|| output::simplify(call, name))
        .or_else(|| integer(call, name))
        .or_else(|| math::simplify(call));
    let Some(result) = result else { return attributes::annotate(call, name) };
    if result != inst && !c.editor.is_unused(inst) {
        c.editor.replace_all_uses(inst, result);
    }
    c.editor.erase(inst);
    Some(inst)
}

impl<'k, 'c, 'a> Call<'k, 'c, 'a> {
    fn new(c: &'k mut Combiner<'c, 'a>, inst: Value) -> Self {
        let (ty, arguments) = (c.ty(inst), c.view().call_arguments(inst).into());
        Call { c, inst, ty, arguments }
    }

    fn int_type(&self) -> Type {
        Type::int(self.c.cx.triple.int_width())
    }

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

    fn is_non_zero(&self, value: Value) -> bool {
        self.c.query().is_non_zero(value)
    }

    /// Whether every use of the result compares it with `other`, and there is one.
    fn is_only_compared_with(&self, other: Value, for_equality: bool) -> bool {
        let view = self.c.view();
        let is_test = |user| {
            view.int_predicate(user).is_some_and(|test| test.is_equality() || !for_equality)
                && view.operands(user).contains(&other)
        };
        !view.is_unused(self.inst) && view.users(self.inst).all(is_test)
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

    fn store_byte(&mut self, byte: Value, to: Value) {
        self.c.editor.before(self.inst).store(byte, to, Access::simple(Align::ONE));
    }

    fn terminate(&mut self, text: Value, length: usize) {
        let end = self.advance(text, self.size(length));
        self.store_byte(self.c.cx.zero(Type::I8), end);
    }

    /// Copies as much of a string of this length as fits in `room` bytes with a terminator.
    fn write_text(&mut self, to: Value, from: Value, length: usize, room: u64) {
        if room > length as u64 {
            self.mem_intrinsic(Op::Memcpy, to, from, self.size(length + 1));
        } else if let Some(kept) = (room as usize).checked_sub(1) {
            self.mem_intrinsic(Op::Memcpy, to, from, self.size(kept));
            self.terminate(to, kept);
        }
    }

    /// Builds a pointer to the terminator of a string.
    fn end_of(&mut self, text: Value) -> Option<Value> {
        let length = self.call("strlen", self.size_type(), &[text])?;
        Some(self.advance(text, length))
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.c.op(Op::Select, self.c.ty(if_true), Flags::NONE, &[condition, if_true, if_false])
    }

    /// A new call touches no more of the caller's stack than the old one, so it may be `tail` too.
    fn tail(&self) -> TailKind {
        let tail = self.c.view().call_site(self.inst).map(|site| site.tail);
        if tail == Some(TailKind::Tail) { TailKind::Tail } else { TailKind::None }
    }

    /// Builds an operation with the type of its first operand, in the place of the call.
    fn operation(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Value {
        let (first_new, tail) = (self.c.editor.value_count(), self.tail());
        let result = self.c.op(op, self.c.ty(operands[0]), flags, operands);
        if tail == TailKind::Tail && result.is_local() && result.index() >= first_new {
            self.c.editor.edit_call_site(result, |site| site.tail = tail);
        }
        result
    }

    /// Builds a `memcpy`, `memmove` or `memset`, which keeps what the call says of its pointers.
    fn mem_intrinsic(&mut self, op: Op, to: Value, from: Value, length: Value) -> Value {
        use AttrKind::{Align, Dereferenceable, NoUndef, NoUnwind, NonNull};
        let (cx, tail, operands) = (self.c.cx, self.tail(), [to, from, length, Value::FALSE]);
        let old = self.c.view().call_site(self.inst).expect("a call").attributes;
        let (old, mut new) = (cx.call_attrs(old), theriac_ir::CallAttrs::default());
        let kept = |set, kinds: &[AttrKind]| {
            let is_kept = |attr: &&Attr| attr.kind().is_some_and(|kind| kinds.contains(&kind));
            cx.attr_set(cx.attrs(set).all().iter().filter(is_kept).cloned().collect())
        };
        new.function = kept(old.function, &[NoUnwind]);
        for (index, &pointer) in operands[..2].iter().enumerate() {
            if self.c.ty(pointer).is_pointer() && self.arguments.get(index) == Some(&pointer) {
                let kinds = [Align, Dereferenceable, NoUndef, NonNull];
                new.set_param(index, kept(old.param(index), &kinds));
            }
        }
        let write = self.c.editor.before(self.inst).op(op, Type::VOID, Flags::NONE, &operands);
        self.c.editor.edit_call_site(write, |site| {
            (site.attributes, site.tail) = (cx.attr_list(new), tail);
        });
        to
    }

    fn can_call(&self, name: &str, result: Type, params: &[Type]) -> bool {
        let ty = self.c.cx.function_type(result, params, false);
        self.c.view().library_callee(name, ty).is_some()
    }

    fn call(&mut self, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
        self.call_with_rest(name, result, arguments, None)
    }

    /// Calls a function that is variadic after so many `fixed` arguments, if that is given.
    fn call_with_rest(
        &mut self,
        name: &str,
        result: Type,
        arguments: &[Value],
        fixed: Option<usize>,
    ) -> Option<Value> {
        let named = &arguments[..fixed.unwrap_or(arguments.len())];
        let params: SmallVec<[Type; 4]> = named.iter().map(|&value| self.c.ty(value)).collect();
        let ty = self.c.cx.function_type(result, &params, fixed.is_some());
        let (callee, mut site) = self.c.view().library_callee(name, ty)?;
        site.tail = self.tail();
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
