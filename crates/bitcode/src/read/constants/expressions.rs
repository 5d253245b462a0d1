//! The records of constants that have operands.

use super::{ConstantReader, range};
use crate::bitstream::Record;
use crate::codes::constant as code;
use crate::codes::enumerations::{
    CASTS, UNARY_OPERATIONS, decode_binary, decode_flags, decode_predicate,
};
use crate::error::{Read, fail};
use crate::read::values::{Compound, Form};
use smallvec::{SmallVec, smallvec};
use theriac_base::{Flags, Op};
use theriac_ir::Detail;

type Ids = SmallVec<[u32; 4]>;

fn ids(record: &mut Record, count: usize) -> Read<Ids> {
    (0..count).map(|_| record.narrow()).collect()
}

fn operation(op: Op, flags: Flags, detail: Detail, operands: Ids) -> Compound {
    Compound { form: Form::Operation { op, flags, detail, in_range: None }, operands }
}

impl ConstantReader<'_, '_> {
    /// Takes a type and an id. The value says its own type, once it is known.
    fn typed_id(&self, record: &mut Record) -> Read<u32> {
        self.types.take(record)?;
        record.narrow()
    }

    pub(super) fn compound(&self, code: u32, record: &mut Record) -> Read<Compound> {
        let (op, operands) = match code {
            code::AGGREGATE | code::OLD_PTR_AUTH | code::PTR_AUTH => {
                let form = if code == code::AGGREGATE { Form::Aggregate } else { Form::PtrAuth };
                return Ok(Compound { form, operands: ids(record, record.0.len())? });
            }
            code::INLINE_ASM => return self.inline_asm(record),
            code::GEP
            | code::INRANGE_GEP
            | code::OLD_GEP
            | code::OLD_INBOUNDS_GEP
            | code::OLD_INRANGE_GEP => return self.gep(code, record),
            code::BINARY => {
                let op = decode_binary(record.take()?, self.cx.scalar_type(self.ty))?;
                let operands = ids(record, 2)?;
                return Ok(operation(
                    op,
                    decode_flags(op, record.or_zero())?,
                    Detail::None,
                    operands,
                ));
            }
            code::COMPARE => {
                let operands = smallvec![self.typed_id(record)?, record.narrow()?];
                let (op, detail) = decode_predicate(record.take()?)?;
                return Ok(operation(op, Flags::NONE, detail, operands));
            }
            code::UNARY => (UNARY_OPERATIONS.decode(record.take()?)?, ids(record, 1)?),
            code::CAST => (CASTS.decode(record.take()?)?, smallvec![self.typed_id(record)?]),
            code::SELECT => (Op::Select, ids(record, 3)?),
            code::EXTRACT_ELEMENT => {
                (Op::ExtractElement, smallvec![self.typed_id(record)?, self.typed_id(record)?])
            }
            code::INSERT_ELEMENT => {
                let (vector, lane) = (record.narrow()?, record.narrow()?);
                (Op::InsertElement, smallvec![vector, lane, self.typed_id(record)?])
            }
            code::SHUFFLE => (Op::ShuffleVector, ids(record, 3)?),
            code::RESIZING_SHUFFLE => {
                let left = self.typed_id(record)?;
                (Op::ShuffleVector, smallvec![left, record.narrow()?, record.narrow()?])
            }
            _ => fail!("LLVM 22 has no constant of this type with the code {code}"),
        };
        Ok(operation(op, Flags::NONE, Detail::None, operands))
    }

    fn gep(&self, code: u32, record: &mut Record) -> Read<Compound> {
        let (op, detail) = (Op::GetElementPtr, Detail::Gep(self.types.take(record)?));
        let bits = match code {
            code::OLD_GEP => 0,
            code::OLD_INBOUNDS_GEP => 1,
            // The old `inrange`, on one index, is dropped as in LLVM.
            code::OLD_INRANGE_GEP => record.take()? & 1,
            _ => record.take()?,
        };
        let in_range = (code == code::INRANGE_GEP).then(|| range(record).map(Box::new));
        let (flags, in_range) = (decode_flags(op, bits)?, in_range.transpose()?);
        let operands =
            (0..record.0.len() / 2).map(|_| self.typed_id(record)).collect::<Read<_>>()?;
        Ok(Compound { form: Form::Operation { op, flags, detail, in_range }, operands })
    }
}
