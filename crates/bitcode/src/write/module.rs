//! A whole file: everything is numbered, and then the blocks are written in the order that LLVM
//! needs.

use super::constants::ConstantPool;
use super::globals::{self, Globals};
use super::numbering::Numbering;
use super::records::{Mention, RecordBuilder, Records, ValueId};
use super::{EncodedBatch, attributes, formats, metadata, types};
use crate::bitstream::{BlockFormat, MAGIC, StreamWriter};
use crate::codes::{SINGLE_THREAD, STRING, block, identification, module as code};
use std::io::{self, Write};
use theriac_ir::{Context, parallel};

const PRODUCER: &str = concat!("Theriac", env!("CARGO_PKG_VERSION"));
const MODULE: BlockFormat = BlockFormat::plain(block::MODULE);

/// The parts of a module outside its bodies.
struct Outside {
    numbering: Numbering,
    pool: ConstantPool,
    constants: Records,
    globals: Globals,
    attachments: Records,
}

pub fn write(cx: &Context, batches: &[EncodedBatch], mut out: impl Write) -> io::Result<()> {
    let mut outside = Outside::number(cx, batches).map_err(|cause| {
        io::Error::new(io::ErrorKind::InvalidData, format!("bitcode cannot express {cause}"))
    })?;
    let mut file = StreamWriter::new();
    file.bits.aligned_bytes(MAGIC);
    file.block(BlockFormat::plain(block::IDENTIFICATION), |file| {
        file.text(identification::PRODUCER, PRODUCER.as_bytes());
        file.record(identification::EPOCH, &[0]);
    });
    file.block(MODULE, |file| {
        outside.write(cx, file);
        // The last block has ended at a word, and so does each body.
        let numbering = &outside.numbering;
        let pieces = parallel::map_tasks(
            batches.len(),
            || (),
            |(), index| {
                let mut piece = StreamWriter::inside(MODULE);
                batches[index].records.emit(cx, numbering, numbering.first_local, &mut piece);
                piece.bits.into_bytes()
            },
        );
        pieces.into_iter().for_each(|piece| file.bits.aligned_bytes(&piece));
    });
    file.block(BlockFormat::plain(block::STRING_TABLE), |file| {
        file.blob(STRING, &[], &outside.globals.string_table);
    });
    out.write_all(&file.bits.into_bytes())
}

impl Outside {
    /// The error is something that bitcode cannot express.
    fn number(cx: &Context, batches: &[EncodedBatch]) -> Result<Outside, &'static str> {
        let mut numbering = Numbering::new(cx);
        // The bodies come first, so that the types that they use have the shortest numbers.
        batches.iter().try_for_each(|batch| numbering.add(cx, &batch.records))?;
        let attachments = globals::attachments_outside_bodies(cx);
        numbering.add(cx, &attachments)?;
        for &node in cx.metadata.named().iter().flat_map(|named| &named.operands) {
            numbering.metadata.add(cx, node);
        }
        numbering.metadata.finish();
        let (mut pool, mut constants) = (ConstantPool::default(), RecordBuilder::default());
        for constant in cx.globals.iter().flat_map(globals::operands) {
            pool.add(cx, constant, &mut constants);
        }
        let in_metadata = numbering.metadata.constants.clone();
        for constant in in_metadata.into_iter().flat_map(|each| cx.metadata.constant(each)) {
            pool.add(cx, constant, &mut constants);
            numbering.add_mention(cx, Mention::Type(cx.constant_type(constant)))?;
            if let ValueId::Shared(global) = pool.id(cx, constant) {
                numbering.add_mention(cx, global)?;
            }
        }
        pool.finish(&mut constants);
        let (constants, globals) = (constants.records, Globals::encode(cx, &pool));
        numbering.add(cx, &constants)?;
        numbering.add(cx, &globals.records)?;
        numbering.first_local = numbering.global_count + pool.next;
        Ok(Outside { numbering, pool, constants, globals, attachments })
    }

    fn write(&mut self, cx: &Context, out: &mut StreamWriter) {
        let numbering = &self.numbering;
        let emit = |records: &Records, out: &mut _| {
            records.emit(cx, numbering, numbering.global_count, out)
        };
        out.record(code::VERSION, &[code::CURRENT_VERSION]);
        out.block_info(&formats::ABBREVIATED);
        types::write(cx, &numbering.types, out);
        attributes::write(cx, numbering, out);
        let settings = [
            (code::TRIPLE, cx.triple.as_bytes()),
            (code::DATA_LAYOUT, cx.layout().text.as_bytes()),
            (code::ASM, &cx.module_asm),
        ];
        for (code, text) in settings.into_iter().filter(|setting| !setting.1.is_empty()) {
            out.text(code, text);
        }
        out.text(code::SOURCE_FILENAME, &cx.source_filename);
        self.globals.write_tables(cx, out);
        emit(&self.globals.records, out);
        emit(&self.constants, out);
        metadata::write_kinds(cx, numbering, out);
        out.block(formats::METADATA_NODES, |out| {
            metadata::write(cx, numbering, &self.pool, out);
            emit(&self.attachments, out);
        });
        out.block(BlockFormat::plain(block::BUNDLE_TAGS), |out| {
            numbering
                .bundle_tags
                .items
                .iter()
                .for_each(|&tag| out.text(STRING, cx.symbol_text(tag)));
        });
        out.block(BlockFormat::plain(block::SYNC_SCOPES), |out| {
            out.text(STRING, SINGLE_THREAD);
            numbering
                .scopes
                .items
                .iter()
                .for_each(|&scope| out.text(STRING, cx.sync_scope_name(scope)));
        });
    }
}
