//! The constants of one body or of the module, each after its operands.

use super::records::{Mention, RecordBuilder, ValueId};
use crate::bitstream::rotate_sign;
use crate::codes::enumerations::{CASTS, encode_binary, encode_flags};
use crate::codes::{block, constant as code};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use theriac_base::{ApInt, Flags, FloatKind, Op};
use theriac_ir::{Constant, ConstantExpr, Context, Detail, GlobalId, InlineAsm, Type, Value};

#[derive(Default)]
pub struct ConstantPool {
    indices: FxHashMap<Value, u32>,
    /// Inline assembly has a constant for each type that it is called with.
    assembly: FxHashMap<(Value, Type), u32>,
    /// The index of the next value.
    pub next: u32,
    /// The type of the last constant. While it is `None`, the block is not open yet.
    ty: Option<Type>,
    /// The functions whose blocks have their addresses here.
    pub addressed: Vec<GlobalId>,
}

/// Returns the words of an integer as its record has them.
pub fn wide_words(int: &ApInt) -> impl ExactSizeIterator<Item = u64> {
    let words = int.words().iter().take(int.active_bits().div_ceil(64).max(1) as usize);
    words.map(|&word| rotate_sign(word as i64))
}

/// Returns the width and the two bounds of a range, as operands.
pub fn range(lower: &ApInt, upper: &ApInt) -> Vec<u64> {
    let mut operands = vec![lower.width().into()];
    if lower.width() <= 64 {
        operands.extend([lower, upper].map(|bound| rotate_sign(bound.to_i64().expect("it fits"))));
    } else {
        let (lower, upper) = (wide_words(lower), wide_words(upper));
        operands.push(lower.len() as u64 | (upper.len() as u64) << 32);
        operands.extend(lower.chain(upper));
    }
    operands
}

/// Returns the bits of an integer or a float that a `DATA` record can hold.
fn data_element(cx: &Context, element: Value) -> Option<u64> {
    let bits = cx.int_value(element).or_else(|| cx.float_bits(element).cloned())?;
    matches!(bits.width(), 8 | 16 | 32 | 64).then(|| bits.low_u64())
}

fn is_data(cx: &Context, ty: Type, elements: &[Value]) -> bool {
    !ty.is_struct() && elements.iter().all(|&element| data_element(cx, element).is_some())
}

fn is_number(cx: &Context, value: Value) -> bool {
    value.as_inline_int().is_some()
        || matches!(cx.constant(value), Some(Constant::Int(_) | Constant::Float(_)))
}

/// Returns the values that a constant's record names.
fn operands_of(cx: &Context, value: Value) -> SmallVec<[Value; 4]> {
    let ty = cx.constant_type(value);
    match cx.constant(value) {
        Some(&Constant::Splat(lane)) if is_number(cx, lane) => smallvec![],
        // A scalable vector has no list of lanes, so it is a shuffle of its first.
        Some(&Constant::Splat(lane)) if ty.is_scalable_vector() => {
            let parts = [cx.poison(ty), lane, cx.zero(Type::I64)];
            let first = cx.expr(Op::InsertElement, ty, Flags::NONE, Detail::None, &parts);
            smallvec![first, cx.poison(ty), cx.zero(cx.with_scalar(ty, Type::I32))]
        }
        Some(Constant::Aggregate(elements)) if is_data(cx, ty, elements) => smallvec![],
        Some(Constant::BlockAddress { .. }) => smallvec![cx.small_int(Type::I32, 1)],
        _ => cx.constant_operands(value).into(),
    }
}

impl ConstantPool {
    /// Starts a block whose first constant has the index `first`.
    pub fn start(&mut self, first: u32) {
        // Clearing takes time in proportion to the capacity, so a large table is dropped.
        if self.indices.capacity() > 1024 {
            self.indices = FxHashMap::default();
        }
        self.indices.clear();
        self.assembly.clear();
        self.addressed.clear();
        (self.next, self.ty) = (first, None);
    }

    pub fn finish(&mut self, out: &mut RecordBuilder) {
        if self.ty.take().is_some() {
            out.exit();
        }
    }

    /// Returns how a record names a global, or a constant that has been added.
    #[inline]
    pub fn id(&self, cx: &Context, value: Value) -> ValueId {
        if let Some(id) = value.as_global() {
            return ValueId::Shared(Mention::Global(id));
        }
        match self.indices.get(&value) {
            Some(&index) => ValueId::Own(index),
            None => match cx.constant(value) {
                Some(Constant::Undeclared { name, .. }) => {
                    ValueId::Shared(Mention::Callee(cx.symbol(name.as_bytes())))
                }
                _ => unreachable!("{value:?} was not added"),
            },
        }
    }

    pub fn assembly_id(&self, callee: Value, function_type: Type) -> ValueId {
        ValueId::Own(self.assembly[&(callee, function_type)])
    }

    #[inline]
    fn needs(&self, value: Value) -> bool {
        value.as_global().is_none() && !self.indices.contains_key(&value)
    }

    /// Writes a constant and those inside it, unless the pool has them.
    #[inline]
    pub fn add(&mut self, cx: &Context, value: Value, out: &mut RecordBuilder) {
        if self.needs(value) {
            self.add_new(cx, value, out);
        }
    }

    fn add_new(&mut self, cx: &Context, root: Value, out: &mut RecordBuilder) {
        let mut pending: SmallVec<[(Value, bool); 8]> = smallvec![(root, false)];
        while let Some((value, is_leaving)) = pending.pop() {
            if !self.needs(value) || matches!(cx.constant(value), Some(Constant::Undeclared { .. }))
            {
                continue;
            }
            let operands = operands_of(cx, value);
            if is_leaving || operands.is_empty() {
                let index = self.start_constant(cx.constant_type(value), out);
                let code = self.record(cx, value, &operands, out);
                out.end(code);
                self.indices.insert(value, index);
            } else {
                pending.push((value, true));
                pending.extend(operands.into_iter().rev().map(|operand| (operand, false)));
            }
        }
    }

    pub fn add_assembly(
        &mut self,
        (callee, function_type): (Value, Type),
        asm: &InlineAsm,
        out: &mut RecordBuilder,
    ) {
        if self.assembly.contains_key(&(callee, function_type)) {
            return;
        }
        let index = self.start_constant(Type::PTR, out);
        self.assembly.insert((callee, function_type), index);
        out.ty(function_type);
        let flags = [asm.side_effects, asm.align_stack, asm.intel_dialect, asm.unwinds];
        out.number((0..).zip(flags).map(|(bit, is_set)| u64::from(is_set) << bit).sum::<u64>());
        for text in [&asm.text, &asm.constraints] {
            out.number(text.len() as u64);
            out.text(text);
        }
        out.end(code::INLINE_ASM);
    }

    fn start_constant(&mut self, ty: Type, out: &mut RecordBuilder) -> u32 {
        if self.ty.is_none() {
            out.enter(block::CONSTANTS);
        }
        if self.ty.replace(ty) != Some(ty) {
            out.ty(ty);
            out.end(code::SET_TYPE);
        }
        self.next += 1;
        self.next - 1
    }

    fn plain(&self, cx: &Context, values: &[Value], out: &mut RecordBuilder) {
        values.iter().for_each(|&value| out.absolute(self.id(cx, value)));
    }

    fn typed(&self, cx: &Context, values: &[Value], out: &mut RecordBuilder) {
        for &value in values {
            out.ty(cx.constant_type(value));
            out.absolute(self.id(cx, value));
        }
    }

    /// Adds the operands of a constant's record, and returns its code.
    fn record(
        &mut self,
        cx: &Context,
        value: Value,
        operands: &[Value],
        out: &mut RecordBuilder,
    ) -> u32 {
        let ty = cx.constant_type(value);
        let constant = match cx.constant(value) {
            _ if cx.is_zero(value) => return code::NULL,
            None => return number(cx, value, out),
            Some(constant) => constant,
        };
        match *constant {
            Constant::Zero => code::NULL,
            Constant::Undef => code::UNDEF,
            Constant::Poison => code::POISON,
            Constant::Int(_) | Constant::Float(_) => number(cx, value, out),
            Constant::Splat(lane) if operands.is_empty() => number(cx, lane, out),
            Constant::Splat(_) => {
                let lanes = cx.lanes(ty);
                (0..lanes.unwrap_or(1)).for_each(|_| self.plain(cx, operands, out));
                if lanes.is_some() { code::AGGREGATE } else { code::SHUFFLE }
            }
            Constant::Bytes(ref bytes) => {
                out.text(bytes);
                code::STRING
            }
            Constant::Aggregate(ref elements) if operands.is_empty() => {
                elements
                    .iter()
                    .flat_map(|&each| data_element(cx, each))
                    .for_each(|bits| out.number(bits));
                code::DATA
            }
            Constant::Aggregate(_) | Constant::PtrAuth(_) => {
                self.plain(cx, operands, out);
                if ty.is_pointer() { code::PTR_AUTH } else { code::AGGREGATE }
            }
            Constant::Expr(ref expr) => self.expression(cx, expr, out),
            Constant::BlockAddress { function, .. } => {
                self.addressed.push(function);
                self.typed(cx, &[function.into()], out);
                out.mention(Mention::AddressedBlock(value));
                self.typed(cx, operands, out);
                code::BLOCK_ADDRESS
            }
            Constant::DsoLocalEquivalent(id) => {
                self.typed(cx, &[id.into()], out);
                code::DSO_LOCAL_EQUIVALENT
            }
            Constant::NoCfi(id) => {
                self.typed(cx, &[id.into()], out);
                code::NO_CFI
            }
            Constant::InlineAsm(_) | Constant::Undeclared { .. } => {
                out.records.refusal = Some("inline assembly that is not called");
                code::POISON
            }
        }
    }

    fn expression(&self, cx: &Context, expr: &ConstantExpr, out: &mut RecordBuilder) -> u32 {
        let (op, operands) = (expr.op, &expr.operands[..]);
        match (op, expr.detail) {
            (_, Detail::Gep(source)) => {
                out.ty(source);
                out.number(encode_flags(op, expr.flags));
                expr.in_range.iter().for_each(|(start, end)| out.numbers(&range(start, end)));
                self.typed(cx, operands, out);
                if expr.in_range.is_some() { code::INRANGE_GEP } else { code::GEP }
            }
            (Op::ExtractElement, _) => {
                self.typed(cx, operands, out);
                code::EXTRACT_ELEMENT
            }
            (Op::InsertElement, _) => {
                self.plain(cx, &operands[..2], out);
                self.typed(cx, &operands[2..], out);
                code::INSERT_ELEMENT
            }
            (Op::ShuffleVector, _) => {
                self.typed(cx, &operands[..1], out);
                self.plain(cx, &operands[1..], out);
                code::RESIZING_SHUFFLE
            }
            _ if op.is_cast() => {
                out.number(CASTS.encode(op));
                self.typed(cx, operands, out);
                code::CAST
            }
            _ => {
                out.number(encode_binary(op));
                self.plain(cx, operands, out);
                out.number(encode_flags(op, expr.flags));
                code::BINARY
            }
        }
    }
}

/// Adds an integer or a float, and returns its code. Under a vector type it is a splat.
fn number(cx: &Context, value: Value, out: &mut RecordBuilder) -> u32 {
    let ty = cx.constant_type(value);
    if let Some(bits) = cx.float_bits(value).map(ApInt::low_u128) {
        match ty.float_kind() {
            Some(FloatKind::X86Fp80) => out.numbers(&[(bits >> 16) as u64, bits as u64 & 0xffff]),
            Some(FloatKind::Fp128 | FloatKind::PpcFp128) => {
                out.numbers(&[bits as u64, (bits >> 64) as u64])
            }
            _ => out.number(bits as u64),
        }
        return code::FLOAT;
    }
    if let Some(signed) = cx.signed_value(value).filter(|_| ty.int_width() <= Some(64)) {
        out.number(rotate_sign(signed));
        return code::INTEGER;
    }
    wide_words(&cx.int_value(value).expect("a number")).for_each(|word| out.number(word));
    code::WIDE_INTEGER
}
