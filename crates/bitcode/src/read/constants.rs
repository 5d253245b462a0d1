//! A block of constants. They may name later ones, so those with operands are built at its end.

mod build;
mod expressions;

use super::types::Types;
use super::values::{BlockAddress, Compound, Form, Values};
use crate::bitstream::{Cursor, Record, unrotate_sign};
use crate::codes::constant as code;
use crate::error::{Read, fail, require};
use smallvec::SmallVec;
use theriac_base::{ApInt, FloatKind};
use theriac_ir::{Constant, Context, GlobalId, InlineAsm, Type, Value, limits};

pub struct ConstantReader<'r, 'v> {
    cx: &'r Context,
    types: &'r Types,
    values: &'r mut Values<'v>,
    /// The type of the constants that follow.
    ty: Type,
}

pub fn read(
    cx: &Context,
    types: &Types,
    values: &mut Values,
    cursor: Cursor,
    operands: &mut Vec<u64>,
) -> Read<()> {
    let (first, start) = (values.count(), cursor.entry_at);
    let mut reader = ConstantReader { cx, types, values, ty: Type::I32 };
    cursor.for_each_record(operands, |code, record, _| reader.record(code, record))?;
    build::build_compounds(cx, values, first).map_err(|fault| fault.at(start))
}

/// Builds an integer from words whose signs are rotated. Missing words are zero.
pub fn wide_int(width: u64, words: &[u64]) -> Read<ApInt> {
    require!((1..=limits::INT_WIDTH.into()).contains(&width), "an integer has {width} bits");
    let words: SmallVec<[u64; 2]> = words.iter().map(|&word| unrotate_sign(word) as u64).collect();
    Ok(ApInt::from_words(width as u32, &words))
}

/// Takes a width, and the two bounds of a range.
pub fn range(record: &mut Record) -> Read<(ApInt, ApInt)> {
    let width = record.take()?;
    let counts = if width > 64 { record.take()? } else { 1 << 32 | 1 };
    let lower = wide_int(width, record.slice(counts & 0xffff_ffff)?)?;
    Ok((lower, wide_int(width, record.slice(counts >> 32)?)?))
}

impl ConstantReader<'_, '_> {
    #[inline]
    fn record(&mut self, code: u32, record: &mut Record) -> Read<()> {
        let (cx, ty) = (self.cx, self.ty);
        let value = match code {
            code::SET_TYPE => {
                self.ty = self.types.take_value_type(record)?;
                let is_opaque = self.ty.is_struct() && cx.struct_body(self.ty).is_none();
                require!(!is_opaque, "a constant has the type of an opaque struct");
                return Ok(());
            }
            code::NULL if ty != Type::X86_AMX => cx.zero(ty),
            code::UNDEF => cx.undef(ty),
            code::POISON => cx.poison(ty),
            code::INTEGER => {
                self.int_width()?;
                cx.small_int(ty, unrotate_sign(record.take()?))
            }
            code::WIDE_INTEGER => cx.int(ty, &wide_int(self.int_width()?.into(), record.rest())?),
            code::FLOAT => self.float(record)?,
            code::STRING | code::C_STRING => {
                let mut bytes = record.text();
                bytes.extend((code == code::C_STRING).then_some(0));
                self.of_current_type(cx.bytes(bytes.into()))?
            }
            code::DATA => self.data(record.rest())?,
            code::BLOCK_ADDRESS => self.block_address(record)?,
            code::DSO_LOCAL_EQUIVALENT => {
                let id = self.global(record)?;
                require!(
                    cx.global(id).value_type.is_function(),
                    "'dso_local_equivalent' needs a function, or an alias or ifunc of one"
                );
                cx.intern_constant(ty, Constant::DsoLocalEquivalent(id))
            }
            code::NO_CFI => cx.intern_constant(ty, Constant::NoCfi(self.global(record)?)),
            _ => {
                let compound = self.compound(code, record)?;
                self.values.push_compound(compound, ty);
                return Ok(());
            }
        };
        self.values.push(value, ty);
        Ok(())
    }

    #[inline]
    fn int_width(&self) -> Read<u32> {
        match self.cx.scalar_width(self.ty) {
            Some(width) => Ok(width),
            None => fail!("an integer constant does not have an integer type"),
        }
    }

    fn of_current_type(&self, value: Value) -> Read<Value> {
        require!(self.cx.constant_type(value) == self.ty, "a constant does not fit its type");
        Ok(value)
    }

    fn float(&self, record: &mut Record) -> Read<Value> {
        let Some(kind) = self.cx.scalar_type(self.ty).float_kind() else {
            fail!("a float constant does not have a floating-point type");
        };
        let first = u128::from(record.take()?);
        let bits = match kind {
            FloatKind::X86Fp80 => first << 16 | u128::from(record.take()? as u16),
            FloatKind::Fp128 | FloatKind::PpcFp128 => first | u128::from(record.take()?) << 64,
            _ => first,
        };
        Ok(self.cx.float(self.ty, ApInt::from_u128(kind.bits(), bits)))
    }

    /// Reads an array or a vector of numbers.
    fn data(&self, elements: &[u64]) -> Read<Value> {
        let (cx, ty) = (self.cx, self.ty);
        let element = cx.element_type(ty, 0).filter(|_| !ty.is_struct()).unwrap_or(Type::VOID);
        let width = element.int_width().or_else(|| Some(element.float_kind()?.bits()));
        let fits = cx.element_count(ty) == Some(elements.len() as u64);
        let Some(width @ ..=64) = width.filter(|_| fits) else {
            fail!("a constant does not fit its type");
        };
        let number = |&bits: &u64| match element.is_int() {
            true => cx.small_int(element, bits as i64),
            false => cx.float(element, ApInt::from_u64(width, bits)),
        };
        Ok(cx.aggregate(ty, &elements.iter().map(number).collect::<Vec<_>>()))
    }

    /// Takes a global of the current type.
    fn global(&self, record: &mut Record) -> Read<GlobalId> {
        self.types.take(record)?;
        let slot = self.values.get(record.narrow()?).filter(|slot| slot.ty == self.ty);
        match slot.and_then(|slot| slot.value?.as_global()) {
            Some(id) => Ok(id),
            None => fail!("a constant about a global names no global of its type"),
        }
    }

    fn block_address(&mut self, record: &mut Record) -> Read<Value> {
        let (function, block) = (self.global(record)?, record.narrow::<usize>()?);
        require!(
            self.cx.global(function).as_function().is_some_and(|header| header.has_body),
            "'blockaddress' needs a function that is defined"
        );
        let label = block.to_string().as_bytes().into();
        let constant = self.cx.intern_constant(self.ty, Constant::BlockAddress { function, label });
        self.values.own.addresses.push(BlockAddress { function, block, constant });
        Ok(constant)
    }

    fn inline_asm(&self, record: &mut Record) -> Read<Compound> {
        let (_function_type, flags) = (self.types.take(record)?, record.take()?);
        require!(self.ty.is_pointer() && flags < 16, "inline assembly has an unknown form");
        let [side_effects, align_stack, intel_dialect, unwinds] =
            [1, 2, 4, 8].map(|bit| flags & bit != 0);
        let (text, constraints) = (record.counted_text()?.into(), record.counted_text()?.into());
        let asm =
            InlineAsm { text, constraints, side_effects, align_stack, intel_dialect, unwinds };
        let ty = Type::pointer(self.cx.layout().program_address_space);
        let callee = self.cx.intern_constant(ty, Constant::InlineAsm(Box::new(asm)));
        Ok(Compound { form: Form::Callee(callee), operands: SmallVec::new() })
    }
}
