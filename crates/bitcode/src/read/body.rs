//! Function bodies: the order of their records, their blocks, and where instructions go.

mod annotations;
mod calls;
mod debug_records;
mod expansion;
mod instructions;
mod memory;
mod operands;
mod terminators;

pub use annotations::own_attachments;

use super::constants;
use super::metadata::MetadataScope;
use super::module::{Definition, Reader, Tables};
use super::values::{BlockAddress, ValueTable, Values};
use crate::bitstream::{Cursor, Entry, Record};
use crate::codes::{block, function as code};
use crate::error::{Read, fail, require};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{
    Attachment, Block, Bundle, Context, Detail, Editor, Function, Metadata, Position, Type, Value,
};

/// The buffers and caches that a thread keeps from one function to the next.
#[derive(Default)]
pub struct Scratch {
    values: ValueTable,
    record: Vec<u64>,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    /// The operands of the instruction that is being read.
    operands: Vec<Value>,
    incoming: Vec<(Value, Block)>,
    /// The bundles of the next call, and their operands.
    bundles: SmallVec<[Bundle; 1]>,
    bundle_operands: Vec<Value>,
    /// The instructions, which attachments name by their index.
    insts: Vec<Value>,
    /// The placeholder of each value that was used before its definition.
    forward: FxHashMap<u32, Value>,
    name: Vec<u8>,
    name_hashes: FxHashSet<u64>,
    call_sites: calls::CallSites,
}

/// What a body says about things outside it.
#[derive(Default)]
pub struct Remainder {
    /// The function's own attachments.
    pub attachments: Vec<Attachment>,
    /// The `blockaddress`es of other functions.
    pub foreign_addresses: Vec<BlockAddress>,
    /// How many blocks the file declares. Those that the reader adds come after them.
    pub block_count: usize,
}

/// An instruction whose operands are in [`Buffers::operands`].
#[derive(Clone, Copy)]
struct Shape {
    op: Op,
    ty: Type,
    flags: Flags,
    detail: Detail,
}

impl Shape {
    fn plain(op: Op, ty: Type) -> Shape {
        Shape { op, ty, flags: Flags::NONE, detail: Detail::None }
    }
}

struct Body<'a> {
    cx: &'a Context,
    tables: &'a Tables,
    metadata: MetadataScope<'a>,
    values: Values<'a>,
    buffers: &'a mut Buffers,
    editor: Editor<'a>,
    /// The index of the block that is being filled.
    block: usize,
    location: Option<Metadata>,
    expansions: expansion::Expansions,
    remainder: Remainder,
}

/// Reads a body into `function`, whose memory it reuses.
pub fn read(
    reader: &Reader,
    definition: &Definition,
    function: &mut Function,
    scratch: &mut Scratch,
) -> Read<Remainder> {
    let (cx, tables) = (&reader.cx, &reader.tables);
    let signature = cx.signature(cx.global(definition.id).value_type).expect("a function type");
    function.restart(definition.id, &signature.params);
    scratch.values.clear();
    let buffers = &mut scratch.buffers;
    buffers.insts.clear();
    buffers.bundles.clear();
    buffers.call_sites.candidate = None;
    buffers.bundle_operands.clear();
    if !buffers.forward.is_empty() {
        buffers.forward.clear();
    }
    let mut body = Body {
        cx,
        tables,
        metadata: MetadataScope { outer: &tables.metadata, own: &definition.metadata },
        values: Values { outer: &tables.values, own: &mut scratch.values },
        buffers,
        editor: Editor::new(cx, function),
        block: 0,
        location: None,
        expansions: Default::default(),
        remainder: Remainder::default(),
    };
    for (index, &ty) in signature.params.iter().enumerate() {
        body.values.push(Value::local(index), ty);
    }
    body.entries(reader.outline.open(definition.section), &mut scratch.record)?;
    Ok(body.remainder)
}

impl Body<'_> {
    fn entries(&mut self, mut cursor: Cursor, operands: &mut Vec<u64>) -> Read<()> {
        loop {
            let outcome = match cursor.next(operands)? {
                Entry::Record(code) => {
                    let mut record = Record(operands);
                    self.record(code, &mut record, &cursor).and_then(|()| record.finish())
                }
                Entry::Block(nested) => self.nested(nested.id, cursor.open(nested), operands),
                Entry::End => return self.finish().map_err(|fault| fault.at(cursor.entry_at)),
            };
            outcome.map_err(|fault| fault.at(cursor.entry_at))?;
        }
    }

    fn nested(&mut self, id: u32, cursor: Cursor, operands: &mut Vec<u64>) -> Read<()> {
        match id {
            block::CONSTANTS | block::METADATA if !self.buffers.insts.is_empty() => {
                fail!("constants or metadata come after an instruction");
            }
            block::CONSTANTS => {
                constants::read(self.cx, &self.tables.types, &mut self.values, cursor, operands)
            }
            block::VALUE_NAMES => self.names(cursor, operands),
            block::ATTACHMENTS => self.attachments(cursor, operands),
            // Metadata has been read already, and use-list orders are dropped.
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn record(&mut self, code: u32, record: &mut Record, cursor: &Cursor) -> Read<()> {
        self.buffers.operands.clear();
        match code {
            code::LOCATION => self.location(record),
            code::LOCATION_AGAIN => self.locate_last(),
            code::DBG_VALUE..=code::DBG_DECLARE_VALUE => self.debug_record(code, record),
            code::BUNDLE => self.bundle(record),
            code::DECLARE_BLOCKS => self.declare_blocks(record.narrow()?, cursor),
            // This helps only a reader that leaves some bodies unread.
            code::BLOCK_ADDRESS_USERS => {
                record.rest();
                Ok(())
            }
            _ => {
                let block = self.current_block()?;
                let shape = self.instruction(code, record)?;
                self.append(block, shape)
            }
        }
    }

    fn declare_blocks(&mut self, count: usize, cursor: &Cursor) -> Read<()> {
        // Each block needs a terminator, whose record has at least two bits.
        require!(
            self.editor.block_count() == 0 && count <= cursor.bits_left() / 2 && count < 1 << 27,
            "a body declares its blocks twice, or more than it has room for"
        );
        for _ in 0..count {
            self.editor.add_block(None);
        }
        self.remainder.block_count = count;
        Ok(())
    }

    #[inline(always)]
    fn current_block(&self) -> Read<Block> {
        require!(self.block < self.remainder.block_count, "an instruction is in no block");
        Ok(Block::from_index(self.block))
    }

    #[inline(always)]
    fn append(&mut self, block: Block, Shape { op, ty, flags, detail }: Shape) -> Read<()> {
        require!(self.buffers.bundles.is_empty(), "an operand bundle belongs to no call");
        let inst = match op {
            Op::Phi => {
                let phi = self.editor.create_phi(ty, flags, &self.buffers.incoming);
                self.editor.insert(phi, Position::End(block));
                phi
            }
            _ => self.editor.append(block, op, ty, flags, detail, &self.buffers.operands),
        };
        if let Some(head) = self.buffers.call_sites.candidate.take() {
            self.mark_if_repeated(inst, head);
        }
        self.buffers.insts.push(inst);
        self.block += usize::from(op.is_terminator());
        if ty == Type::VOID { Ok(()) } else { self.define(inst, ty) }
    }

    fn finish(&mut self) -> Read<()> {
        let block_count = self.remainder.block_count;
        require!(block_count > 0, "a function's body needs at least one block");
        require!(self.block == block_count, "a block does not end in a terminator");
        require!(self.buffers.forward.is_empty(), "a value is used but never defined");
        let (id, outer) = (self.editor.id(), &self.tables.values.addresses);
        let outer = &outer[outer.partition_point(|address| address.function < id)..];
        let outer = outer.iter().take_while(|address| address.function == id);
        for &address in outer.chain(&self.values.own.addresses) {
            match address.function == id {
                true => address.bind(&mut self.editor, block_count)?,
                false => self.remainder.foreign_addresses.push(address),
            }
        }
        self.insert_edge_blocks();
        self.editor.names().make_names_unique();
        Ok(())
    }
}
