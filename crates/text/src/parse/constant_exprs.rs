//! Constant expressions, and the keywords of operations and flags that instructions share.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{
    ConstantExpr, Detail, Type, Value, cast_is_valid, constant_fold as fold, gep_result_type,
};

use super::cursor::as_str;
use super::parser::Parser;
use crate::error::{Fault, Parsed, fail};

/// Returns the operation with this keyword. For `br` it is the unconditional branch.
#[inline]
pub fn opcode(word: &[u8]) -> Option<Op> {
    Some(match word {
        b"load" => Op::Load,
        b"store" => Op::Store,
        b"br" => Op::Br,
        b"call" => Op::Call,
        b"getelementptr" => Op::GetElementPtr,
        b"alloca" => Op::Alloca,
        b"icmp" => Op::ICmp,
        b"extractvalue" => Op::ExtractValue,
        b"insertvalue" => Op::InsertValue,
        b"ret" => Op::Ret,
        _ => return rarer_opcode(word),
    })
}

fn rarer_opcode(word: &[u8]) -> Option<Op> {
    static BY_NAME: std::sync::LazyLock<rustc_hash::FxHashMap<&[u8], Op>> =
        std::sync::LazyLock::new(|| {
            let instructions = Op::ALL.iter().take_while(|op| !op.is_intrinsic());
            instructions.map(|&op| (op.name().as_bytes(), op)).collect()
        });
    BY_NAME.get(word).copied()
}

/// Returns whether this kind of expression is written without a type when it is an aliasee.
pub fn stands_without_type(op: Op) -> bool {
    matches!(op, Op::BitCast | Op::GetElementPtr | Op::AddrSpaceCast | Op::IntToPtr)
}

impl Parser<'_, '_> {
    /// Reads the flags that are here and that `op` may have.
    #[inline]
    pub fn flags(&mut self, op: Op) -> Flags {
        let (allowed, mut flags) = (op.allowed_flags(), Flags::NONE);
        if op == Op::GetElementPtr && self.eat_keyword("inbounds") {
            flags = Flags::INBOUNDS | Flags::NUSW;
        }
        let flag = |word: &[u8]| match word {
            b"nuw" => Some(Flags::NUW),
            b"nsw" => Some(Flags::NSW),
            _ => Flags::from_name(as_str(word)),
        };
        // No flag starts like an integer or pointer type.
        while !matches!(self.rest(), [b'i', b'0'..=b'9', ..] | [..b'a' | b'p' | b'u'.., ..])
            && let Some(found) =
                self.eat_one_of(|word| flag(word).filter(|&found| allowed.contains(found)))
        {
            flags |= found;
        }
        flags
    }

    pub fn constant_expr(&mut self) -> Parsed<Value> {
        use Op::*;
        let at = self.at;
        let op = self.expect_one_of("a value", opcode)?;
        match op {
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => {
                self.parenthesized(|parser| parser.constant_cast(at, op))
            }
            GetElementPtr => self.constant_gep(at),
            Add | Sub | Xor | ExtractElement | InsertElement | ShuffleVector => {
                let flags = self.flags(op);
                self.expect(b'(')?;
                let operands: SmallVec<[Value; 3]> = self.list(b')', Self::typed_constant)?;
                match self.expr_type(op, &operands) {
                    Some(ty) => Ok(fold::operation(self.cx, op, ty, flags, &operands)),
                    None => fail!(at, "invalid operands for '{}'", op.name()),
                }
            }
            _ if op.is_pure() => fail!(
                at,
                "LLVM no longer has '{0}' constant expressions: compute this with a '{0}' instruction",
                op.name()
            ),
            _ => fail!(at, "expected a value, but found the instruction '{}'", op.name()),
        }
    }

    fn expr_type(&self, op: Op, operands: &[Value]) -> Option<Type> {
        let cx = self.cx;
        let types: SmallVec<[Type; 3]> =
            operands.iter().map(|&operand| cx.constant_type(operand)).collect();
        match (op, &types[..]) {
            (Op::ExtractElement, &[vector, index]) => {
                (vector.is_vector() && index.is_int()).then(|| cx.scalar_type(vector))
            }
            (Op::InsertElement, &[vector, lane, index]) => {
                (vector.is_vector() && cx.scalar_type(vector) == lane && index.is_int())
                    .then_some(vector)
            }
            (Op::ShuffleVector, &[left, right, mask]) => {
                let fits = left == right && theriac_ir::shuffle_is_valid(cx, left, operands[2]);
                fits.then(|| cx.with_scalar(mask, cx.scalar_type(left)))
            }
            (_, &[left, right]) if op.is_binary() => {
                (left == right && cx.scalar_type(left).is_int()).then_some(left)
            }
            _ => None,
        }
    }

    fn constant_cast(&mut self, at: usize, op: Op) -> Parsed<Value> {
        let value = self.typed_constant()?;
        self.expect_keyword("to")?;
        let (from, to) = (self.cx.constant_type(value), self.ty()?);
        if !cast_is_valid(self.cx, op, from, to) {
            fail!(
                at,
                "'{}' cannot turn '{}' into '{}'",
                op.name(),
                self.type_text(from),
                self.type_text(to)
            );
        }
        Ok(fold::cast(self.cx, op, value, to))
    }

    fn constant_gep(&mut self, at: usize) -> Parsed<Value> {
        let cx = self.cx;
        let flags = self.flags(Op::GetElementPtr);
        let bounds = |parser: &mut Self| {
            let start = parser.signed()?;
            parser.expect(b',')?;
            Ok((start, parser.signed()?))
        };
        let bounds =
            if self.eat_keyword("inrange") { Some(self.parenthesized(bounds)?) } else { None };
        self.expect(b'(')?;
        let source = self.ty()?;
        self.expect_gep_comma()?;
        let operands: Vec<Value> = self.list(b')', Self::typed_constant)?;
        let ty = gep_result_type(cx, source, &operands, |value| cx.constant_type(value))
            .map_err(|message| Fault::new(at, message))?;
        let width = cx.scalar_width(cx.index_type(ty)).expect("an index is an integer");
        let bound = |value| theriac_base::ApInt::from_i64(width, value);
        let in_range = bounds.map(|(start, end)| (bound(start), bound(end)));
        if in_range.as_ref().is_some_and(|(start, end)| !start.slt(end)) {
            fail!(at, "the end of 'inrange' must be greater than its start");
        }
        let (op, detail) = (Op::GetElementPtr, Detail::Gep(source));
        Ok(fold::gep(
            cx,
            ty,
            source,
            ConstantExpr { op, flags, detail, operands: operands.into(), in_range },
        ))
    }

    /// Reads the comma after the type, which `load` and `getelementptr` gained in LLVM 3.7.
    #[inline]
    pub fn expect_gep_comma(&mut self) -> Parsed<()> {
        if self.eat(b',') {
            return Ok(());
        }
        Err(self.expected("',' (the type that is accessed comes first, as in 'i32, ptr %p')"))
    }
}
