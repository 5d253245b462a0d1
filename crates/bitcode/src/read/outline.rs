//! Lists the blocks and the records directly inside the module, without reading the blocks.

use super::container::Container;
use crate::bitstream::{BLOCK_INFO, Block, BlockInfo, Cursor, Entry, Record};
use crate::codes::block;
use crate::error::{Read, require};
use std::ops::Range;

/// A block, with the index of the abbreviations that were in force where it starts.
#[derive(Clone, Copy)]
pub struct Section {
    pub block: Block,
    info: usize,
}

struct ModuleRecord {
    code: u32,
    at: usize,
    operands: Range<usize>,
}

pub struct Outline<'a> {
    pub container: Container<'a>,
    infos: Vec<BlockInfo>,
    sections: Vec<Section>,
    records: Vec<ModuleRecord>,
    operands: Vec<u64>,
}

impl<'a> Outline<'a> {
    pub fn scan(container: Container<'a>) -> Read<Outline<'a>> {
        let (sections, records, operands) = Default::default();
        let mut outline =
            Outline { container, infos: vec![BlockInfo::default()], sections, records, operands };
        let mut buffer = Vec::new();
        let mut cursor = Cursor::new(container.bytes, BlockInfo::empty(), container.module);
        let mut has_constants = false;
        loop {
            match cursor.next(&mut buffer)? {
                Entry::Record(code) => {
                    use crate::codes::module::{ALIAS, FUNCTION, IFUNC, VARIABLE};
                    // Values are numbered in the order of the file, and globals are read first.
                    require!(
                        !(has_constants && matches!(code, VARIABLE | FUNCTION | ALIAS | IFUNC)),
                        "a global comes after the module's constants"
                    );
                    let start = outline.operands.len();
                    outline.operands.extend_from_slice(&buffer);
                    let operands = start..outline.operands.len();
                    outline.records.push(ModuleRecord { code, at: cursor.entry_at, operands });
                }
                Entry::Block(found) if found.id == BLOCK_INFO => {
                    outline.infos.push(BlockInfo::read(container.bytes, found)?);
                }
                Entry::Block(found) => {
                    has_constants |= found.id == block::CONSTANTS;
                    outline.sections.push(Section { block: found, info: outline.infos.len() - 1 });
                }
                Entry::End => return Ok(outline),
            }
        }
    }

    pub fn sections(&self, id: u32) -> impl Iterator<Item = Section> {
        self.sections.iter().copied().filter(move |section| section.block.id == id)
    }

    pub fn open(&self, section: Section) -> Cursor<'_> {
        Cursor::new(self.container.bytes, &self.infos[section.info], section.block)
    }

    /// Visits the records of every block of this kind, as [`Cursor::for_each_record`] does.
    pub fn for_each_record(
        &self,
        id: u32,
        mut visit: impl FnMut(u32, &mut Record) -> Read<()>,
    ) -> Read<()> {
        let mut operands = Vec::new();
        self.sections(id).try_for_each(|section| {
            self.open(section).for_each_record(&mut operands, |code, record, _| visit(code, record))
        })
    }

    /// Visits the records directly inside the module.
    pub fn for_each_own_record(&self, mut visit: impl FnMut(u32, Record) -> Read<()>) -> Read<()> {
        self.records.iter().try_for_each(|record| {
            visit(record.code, Record(&self.operands[record.operands.clone()]))
                .map_err(|fault| fault.at(record.at))
        })
    }
}
