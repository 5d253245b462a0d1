//! The blocks that end a body: the names of its values, and its attachments.

use super::Body;
use crate::bitstream::{Cursor, Record};
use crate::codes::{metadata, names};
use crate::error::{Read, entry, fail, require};
use crate::read::metadata::{Kinds, MetadataScope};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use theriac_ir::upgrade::upgrade_tbaa_tag;
use theriac_ir::{Attachment, MetadataKind, Value};

/// Takes the function's own attachments, if the record has those and not an instruction's.
pub fn own_attachments(
    kinds: &Kinds,
    scope: MetadataScope,
    record: &mut Record,
    found: &mut Vec<Attachment>,
) -> Read<()> {
    while record.0.len().is_multiple_of(2) && !record.is_empty() {
        found.push(kinds.attachment(record, |id| scope.node(id))?);
    }
    Ok(())
}

impl Body<'_> {
    pub(super) fn names(&mut self, cursor: Cursor, operands: &mut Vec<u64>) -> Read<()> {
        // Clearing takes time in proportion to the capacity, so a set that one large function grew
        // is dropped.
        if self.buffers.name_hashes.capacity() > 16 * self.editor.value_count().max(64) {
            self.buffers.name_hashes = FxHashSet::default();
        }
        self.buffers.name_hashes.clear();
        cursor.for_each_record(operands, |code, record, _| {
            let named = match code {
                names::BLOCK => Some(self.block_operand(record)?.into()),
                names::VALUE => self.values.get(record.narrow()?).and_then(|slot| slot.value),
                _ => fail!("the names of a function have an unknown record"),
            };
            let Some(named) = named.filter(|named: &Value| !named.is_constant()) else {
                fail!("a name belongs to no local value");
            };
            let name = &mut self.buffers.name;
            name.clear();
            name.extend(record.rest().iter().map(|&byte| byte as u8));
            require!(!name.contains(&0), "a name has a NUL byte");
            match !name.is_empty() && self.buffers.name_hashes.insert(FxBuildHasher.hash_one(&name))
            {
                true => self.editor.names().set_unique_name(named, name),
                // If it is in fact taken, it gets a number at the end.
                false => self.editor.names().set_name(named, name),
            }
            Ok(())
        })
    }

    pub(super) fn attachments(&mut self, cursor: Cursor, operands: &mut Vec<u64>) -> Read<()> {
        cursor.for_each_record(operands, |code, record, _| {
            require!(code == metadata::ATTACHMENT, "the attachments have an unknown record");
            let own = &mut self.remainder.attachments;
            own_attachments(&self.tables.kinds, self.metadata, record, own)?;
            match record.optional() {
                Some(index) => {
                    self.attach(*entry(&self.buffers.insts, index, "instruction")?, record)
                }
                None => Ok(()),
            }
        })
    }

    fn attach(&mut self, inst: Value, record: &mut Record) -> Read<()> {
        let mut attachments =
            SmallVec::<[Attachment; 8]>::from_slice(self.editor.attachments(inst));
        while !record.is_empty() {
            let mut new = self.tables.kinds.attachment(record, |id| self.metadata.node(id))?;
            if new.kind == MetadataKind::DBG {
                self.editor.set_debug_location(inst, Some(new.node));
                continue;
            }
            if new.kind == MetadataKind::TBAA {
                new.node = upgrade_tbaa_tag(self.cx, new.node);
            }
            match attachments.binary_search_by_key(&new.kind, |known| known.kind) {
                Ok(index) => attachments[index] = new,
                Err(index) => attachments.insert(index, new),
            }
        }
        self.editor.set_attachments(inst, &attachments);
        Ok(())
    }
}
