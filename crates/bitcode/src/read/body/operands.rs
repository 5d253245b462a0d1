//! Turns the numbers in a record into operands.
//!
//! Most operands count back from the next value. One that is not defined yet has its type after it,
//! unless the instruction implies that type.

use super::Body;
use crate::bitstream::Record;
use crate::error::{Read, fail, require};
use crate::read::metadata::MetadataSlot;
use crate::read::values::Slot;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Detail, Type, Value};

impl Body<'_> {
    /// Takes a distance, and returns the id that it leads to.
    #[inline(always)]
    pub(super) fn relative_id(&self, record: &mut Record) -> Read<u32> {
        Ok(self.values.count().wrapping_sub(record.take()? as u32))
    }

    /// Returns the value with this id, which must have this type.
    #[inline(always)]
    pub(super) fn value(&mut self, id: u32, ty: Type) -> Read<Value> {
        match self.values.get(id) {
            Some(Slot { value: Some(value), ty: found }) if found == ty => Ok(value),
            _ => self.rarer_value(id, ty),
        }
    }

    #[inline(never)]
    fn rarer_value(&mut self, id: u32, ty: Type) -> Read<Value> {
        let found = match self.values.get(id) {
            Some(Slot { value: Some(value), .. }) => value,
            Some(_) => self.expand(id, self.current_block()?)?,
            None => *self.buffers.forward.entry(id).or_insert_with(|| {
                self.editor.create(Op::Placeholder, ty, Flags::NONE, Detail::None, &[])
            }),
        };
        require!(self.editor.ty(found) == ty, "an operand does not have the type that it needs");
        Ok(found)
    }

    #[inline(always)]
    pub(super) fn define(&mut self, value: Value, ty: Type) -> Read<()> {
        if !self.buffers.forward.is_empty()
            && let Some(placeholder) = self.buffers.forward.remove(&self.values.count())
        {
            require!(
                self.editor.local_type(placeholder) == ty,
                "a value was used with another type than it is defined with"
            );
            self.editor.replace(placeholder, value);
        }
        self.values.push(value, ty);
        Ok(())
    }

    /// Returns the value with this id, and takes its type if it is not defined yet.
    #[inline(always)]
    pub(super) fn typed_value(&mut self, id: u32, record: &mut Record) -> Read<(Value, Type)> {
        let ty = match self.values.get(id) {
            Some(Slot { value: Some(value), ty }) => return Ok((value, ty)),
            Some(slot) => slot.ty,
            None => self.tables.types.take_value_type(record)?,
        };
        Ok((self.rarer_value(id, ty)?, ty))
    }

    /// Adds an operand whose type the instruction does not imply, and returns that type.
    #[inline(always)]
    pub(super) fn operand(&mut self, record: &mut Record) -> Read<Type> {
        let (value, ty) = self.typed_value(self.relative_id(record)?, record)?;
        self.buffers.operands.push(value);
        Ok(ty)
    }

    #[inline(always)]
    pub(super) fn operand_of(&mut self, ty: Type, record: &mut Record) -> Read<()> {
        let value = self.value(self.relative_id(record)?, ty)?;
        self.buffers.operands.push(value);
        Ok(())
    }

    /// Adds an operand that is given by its id, and not by a distance.
    pub(super) fn absolute_operand(&mut self, ty: Type, record: &mut Record) -> Read<()> {
        let value = self.value(record.narrow()?, ty)?;
        self.buffers.operands.push(value);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn block_operand(&self, record: &mut Record) -> Read<Block> {
        let index = record.take()?;
        require!(index < self.remainder.block_count as u64, "there is no block {index}");
        Ok(Block::from_index(index as usize))
    }

    #[inline(always)]
    pub(super) fn destination(&mut self, record: &mut Record) -> Read<()> {
        let block = self.block_operand(record)?;
        self.buffers.operands.push(block.into());
        Ok(())
    }

    /// Returns metadata, or the value that it wraps.
    pub(super) fn unwrapped(&mut self, id: u64) -> Read<Value> {
        Ok(match *self.metadata.get(id)? {
            MetadataSlot::Leaf(leaf) => self.cx.metadata.constant(leaf).unwrap_or(leaf.into()),
            MetadataSlot::Node(node) => node.into(),
            MetadataSlot::Local(id, _)
                if self.values.get(id).is_some_and(|slot| slot.value.is_none()) =>
            {
                return self.values.compound(id).refuse();
            }
            MetadataSlot::Local(id, ty) => self.value(id, ty)?,
            MetadataSlot::ArgList(_) => fail!("a !DIArgList cannot stand here"),
        })
    }

    /// Adds one value or piece of metadata to the operands, or the values of a `!DIArgList`.
    pub(super) fn locations(&mut self, id: u64) -> Read<Detail> {
        let (ids, detail) = match self.metadata.get(id)? {
            MetadataSlot::ArgList(ids) => (&ids[..], Detail::ArgList),
            _ => (&[id][..], Detail::None),
        };
        for &id in ids {
            let value = self.unwrapped(id)?;
            require!(
                detail == Detail::None || value.as_metadata().is_none(),
                "a !DIArgList can only hold values"
            );
            self.buffers.operands.push(value);
        }
        Ok(detail)
    }

    /// Adds metadata as the argument of a call. Its id is given as a distance too.
    pub(super) fn metadata_operand(&mut self, record: &mut Record) -> Read<()> {
        let start = self.buffers.operands.len();
        let detail = self.locations(self.relative_id(record)?.into())?;
        let value = match (&self.buffers.operands[start..], detail) {
            (&[value], Detail::None) if value.as_metadata().is_some() => value,
            (&[value], Detail::None) if value.is_constant() => {
                self.cx.metadata.intern_constant(value).into()
            }
            (values, _) => {
                self.editor.create(Op::LocalMetadata, Type::METADATA, Flags::NONE, detail, values)
            }
        };
        self.buffers.operands.truncate(start);
        self.buffers.operands.push(value);
        Ok(())
    }
}
