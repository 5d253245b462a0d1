//! Constants, and the names of globals.

use theriac_base::{Flags, Op};
use theriac_ir::{Constant, ConstantExpr, Detail, GlobalId, InlineAsm, Type, Value, ValueKind};

use super::batch::Placeholder;
use super::writer::{Lists, Writer};
use crate::float;
use crate::spelling::{push_name, push_signed};

impl Writer<'_> {
    pub fn global_name(&mut self, id: GlobalId) {
        self.put("@");
        match &*self.cx.global(id).name {
            [] => match self.numbering.global_numbers.get(&id) {
                Some(&number) => self.number(number),
                None => self.number(super::numbering::global_numbers(self.cx)[&id]),
            },
            name => push_name(&mut self.out, name),
        }
    }

    pub fn typed_constant(&mut self, value: Value) {
        self.ty(self.cx.constant_type(value));
        self.put(" ");
        self.constant(value);
    }

    /// Prints any value but a local or a block.
    pub fn constant(&mut self, value: Value) {
        match (value.as_inline_int(), value.kind()) {
            (Some((Type::I1, bit)), _) => self.put(if bit == 0 { "false" } else { "true" }),
            (Some((_, signed)), _) => push_signed(&mut self.out, signed),
            (_, ValueKind::Global(id)) => self.global_name(id),
            (_, ValueKind::Metadata(metadata)) => self.metadata(metadata),
            _ => self.pooled_constant(value),
        }
    }

    fn pooled_constant(&mut self, value: Value) {
        let ty = self.cx.constant_type(value);
        match self.cx.constant(value).expect("a constant") {
            Constant::Int(int) => match int.to_i64() {
                Some(signed) => push_signed(&mut self.out, signed),
                None => self.put(&int.to_signed_string()),
            },
            Constant::Float(bits) => {
                float::push(&mut self.out, ty.float_kind().expect("a float type"), bits.low_u128());
            }
            Constant::Zero if ty.is_pointer() => self.put("null"),
            Constant::Zero if ty == Type::TOKEN => self.put("none"),
            Constant::Zero => self.put("zeroinitializer"),
            Constant::Undef => self.put("undef"),
            Constant::Poison => self.put("poison"),
            Constant::Splat(lane) => self.splat(ty, *lane),
            Constant::Bytes(bytes) => {
                self.put("c");
                self.quoted(bytes);
            }
            Constant::Aggregate(elements) => self.aggregate(ty, elements.iter().copied()),
            Constant::Expr(expr) => self.constant_expr(ty, expr),
            Constant::BlockAddress { function, label } => {
                self.block_address(value, *function, label)
            }
            Constant::DsoLocalEquivalent(id) => {
                self.put("dso_local_equivalent ");
                self.global_name(*id);
            }
            Constant::NoCfi(id) => {
                self.put("no_cfi ");
                self.global_name(*id);
            }
            Constant::PtrAuth(operands) => {
                let last = operands.iter().rposition(|&operand| !self.cx.is_zero(operand));
                self.put("ptrauth (");
                self.list(
                    operands[..=last.unwrap_or(0).max(1)].iter().copied(),
                    Self::typed_constant,
                );
                self.put(")");
            }
            Constant::InlineAsm(asm) => self.inline_asm(asm),
            Constant::Undeclared { name, .. } => {
                self.put("@");
                push_name(&mut self.out, name.as_bytes());
            }
        }
    }

    fn aggregate(&mut self, ty: Type, elements: impl Iterator<Item = Value>) {
        if let Some(body) = self.cx.struct_body(ty) {
            return self.braces(body, |writer| writer.list(elements, Self::typed_constant));
        }
        self.put(if ty.is_vector() { "<" } else { "[" });
        self.list(elements, Self::typed_constant);
        self.put(if ty.is_vector() { ">" } else { "]" });
    }

    fn splat(&mut self, ty: Type, lane: Value) {
        let is_number = self.cx.int_value(lane).is_some() || self.cx.float_bits(lane).is_some();
        match self.cx.lanes(ty) {
            _ if is_number => {
                self.put("splat (");
                self.typed_constant(lane);
                self.put(")");
            }
            Some(lanes) => self.aggregate(ty, (0..lanes).map(|_| lane)),
            None => {
                self.put("shufflevector (");
                self.ty(ty);
                self.put(" insertelement (");
                self.list(
                    [self.cx.poison(ty), lane, self.cx.zero(Type::I64)],
                    Self::typed_constant,
                );
                self.put("), ");
                let mask = self.cx.zero(self.cx.with_scalar(ty, Type::I32));
                self.list([self.cx.poison(ty), mask], Self::typed_constant);
                self.put(")");
            }
        }
    }

    /// Prints a shuffle mask. It is never a `splat`, and its unused lanes are always poison.
    pub fn shuffle_mask(&mut self, mask: Value) {
        let (cx, ty) = (self.cx, self.cx.constant_type(mask));
        self.ty(ty);
        self.put(" ");
        let defined = |value| match cx.is_undef(value) {
            true => cx.poison(cx.constant_type(value)),
            false => value,
        };
        if ty.is_scalable_vector() || cx.is_zero(mask) || cx.is_undef_or_poison(mask) {
            return self.constant(defined(mask));
        }
        self.aggregate(ty, (0..).map_while(|lane| cx.element(mask, lane)).map(defined));
    }

    /// Prints each flag after a space.
    #[inline]
    pub fn flags(&mut self, flags: Flags) {
        if flags == Flags::INBOUNDS | Flags::NUSW {
            self.put(" inbounds");
        } else if !flags.is_empty() {
            self.flag_list(flags);
        }
    }

    fn flag_list(&mut self, flags: Flags) {
        if flags == Flags::FAST {
            return self.put(" fast");
        }
        let mut bits = (flags - Flags::NUSW.when(flags.contains(Flags::INBOUNDS))).bits();
        while bits != 0 {
            self.put(" ");
            self.put(Flags::NAMED[bits.trailing_zeros() as usize].1);
            bits &= bits - 1;
        }
    }

    fn constant_expr(&mut self, ty: Type, expr: &ConstantExpr) {
        self.put(expr.op.name());
        self.flags(expr.flags);
        if let Some((start, end)) = &expr.in_range {
            self.put(&format!(" inrange({start}, {end})"));
        }
        self.put(" (");
        if let Detail::Gep(source) = expr.detail {
            self.ty(source);
            self.put(", ");
        }
        self.list(expr.operands.iter().enumerate(), |writer, (index, &operand)| {
            match (expr.op, index) {
                (Op::ShuffleVector, 2) => writer.shuffle_mask(operand),
                _ => writer.typed_constant(operand),
            }
        });
        if expr.op.is_cast() {
            self.put(" to ");
            self.ty(ty);
        }
        self.put(")");
    }

    fn block_address(&mut self, address: Value, function: GlobalId, as_written: &[u8]) {
        if self.writes_placeholder(Placeholder::BlockAddress(address)) {
            return;
        }
        let as_written = [b"%", as_written].concat();
        let label = match &self.numbering.block_labels {
            Some(labels) => labels.get(&address).map(Vec::as_slice),
            None => Some(&as_written[..]),
        };
        let Some(label) = label else {
            // The block was deleted. Its address must still differ from null.
            self.put("inttoptr (i32 1 to ");
            self.ty(self.cx.constant_type(address));
            return self.put(")");
        };
        self.put("blockaddress(");
        self.global_name(function);
        self.put(", ");
        self.out.extend_from_slice(label);
        self.put(")");
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.put("asm ");
        self.put_if(asm.side_effects, "sideeffect ");
        self.put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel_dialect, "inteldialect ");
        self.put_if(asm.unwinds, "unwind ");
        self.list([&*asm.text, &*asm.constraints], Self::quoted);
    }
}
