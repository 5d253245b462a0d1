//! Builds all metadata before any body is read.
//!
//! LLVM puts the nodes that only one function uses in a block at the start of its body. A node on a
//! cycle cannot be made while threads share the context, so those blocks are read here, in parallel,
//! and their nodes join the module's in one graph.

mod records;

pub use records::location;

use super::globals;
use super::module::Reader;
use crate::bitstream::{Entry, Record};
use crate::codes::{block, function, metadata as code};
use crate::error::{Read, entry, fail, require};
use records::{MetadataReader, Nodes};
use rustc_hash::FxHashMap;
use theriac_ir::{
    Attachment, Context, GlobalId, GlobalKind, Metadata, MetadataKind, MetadataNode, NamedMetadata,
    Type, node_graph,
};

/// What a metadata id stands for.
#[derive(Clone)]
pub enum MetadataSlot {
    /// A string or a constant.
    Leaf(Metadata),
    Node(Metadata),
    /// A value of one body, by its id.
    Local(u32, Type),
    /// A `!DIArgList`, by the metadata ids of its values.
    ArgList(Box<[u64]>),
}

impl MetadataSlot {
    #[inline]
    pub fn node(&self) -> Read<Metadata> {
        match *self {
            MetadataSlot::Node(node) => Ok(node),
            _ => fail!("metadata that must be a node is a string or a value"),
        }
    }
}

/// The kinds of attachment, by the numbers that the file gives them.
#[derive(Default)]
pub struct Kinds(FxHashMap<u64, MetadataKind>);

impl Kinds {
    fn record(&mut self, cx: &Context, code: u32, record: &mut Record) -> Read<()> {
        require!(code == code::KIND, "the kinds of metadata have an unknown record");
        let (number, name) = (record.take()?, record.text());
        let kind = cx.metadata.kind(&name, self.0.len());
        let is_new = self.0.insert(number, kind).is_none();
        require!(is_new && !name.is_empty(), "a kind of metadata has no name, or two");
        Ok(())
    }

    /// Takes a kind and a node.
    #[inline]
    pub fn attachment(
        &self,
        record: &mut Record,
        node: impl FnOnce(u64) -> Read<Metadata>,
    ) -> Read<Attachment> {
        let number = record.take()?;
        let Some(&kind) = self.0.get(&number) else {
            fail!("there is no kind of metadata with the number {number}");
        };
        Ok(Attachment { kind, node: node(record.take()?)? })
    }
}

/// The metadata that is in scope in a body: the module's, and then the body's own.
#[derive(Clone, Copy)]
pub struct MetadataScope<'a> {
    pub outer: &'a [MetadataSlot],
    pub own: &'a [MetadataSlot],
}

impl<'a> MetadataScope<'a> {
    #[inline]
    pub fn get(self, id: u64) -> Read<&'a MetadataSlot> {
        let id_within = usize::try_from(id).unwrap_or(usize::MAX);
        let own = || self.own.get(id_within - self.outer.len());
        match self.outer.get(id_within).or_else(own) {
            Some(slot) => Ok(slot),
            None => fail!("there is no metadata with the number {id}"),
        }
    }

    #[inline]
    pub fn node(self, id: u64) -> Read<Metadata> {
        self.get(id)?.node()
    }
}

pub fn read(reader: &mut Reader) -> Read<()> {
    let Reader { cx, outline, tables, .. } = reader;
    outline.for_each_record(block::METADATA_KINDS, |code, record| {
        tables.kinds.record(cx, code, record)
    })?;
    let mut module = MetadataReader::new(&reader.cx, &reader.tables, None);
    for section in reader.outline.sections(block::METADATA) {
        module.block(reader.outline.open(section), &mut Vec::new())?;
    }
    let (mut module, uses) = module.finish()?;
    let in_bodies = reader.each_definition(|operands: &mut Vec<u64>, definition| {
        let mut own = MetadataReader::new(&reader.cx, &reader.tables, Some(&module));
        let mut cursor = reader.outline.open(definition.section);
        loop {
            match cursor.next(operands)? {
                Entry::Block(found) if found.id == block::METADATA => {
                    own.block(cursor.open(found), operands)?;
                }
                Entry::Block(_) | Entry::Record(function::DECLARE_BLOCKS) => {}
                _ => return own.finish().map(|finished| finished.0),
            }
        }
    })?;
    let first_own = module.temporaries.len();
    let mut temporaries = std::mem::take(&mut module.temporaries);
    for (definition, mut nodes) in reader.definitions.iter_mut().zip(in_bodies) {
        nodes.move_positions(first_own, temporaries.len());
        temporaries.append(&mut nodes.temporaries);
        definition.metadata = nodes.slots;
    }
    let handles = node_graph::build(&mut reader.cx.metadata, temporaries, false);
    reader.tables.metadata = module.slots;
    let own_slots = reader.definitions.iter_mut().flat_map(|definition| &mut definition.metadata);
    for slot in reader.tables.metadata.iter_mut().chain(own_slots) {
        if let MetadataSlot::Node(node) = slot {
            *node = node_graph::position(*node).map_or(*node, |position| handles[position]);
        }
    }
    uses.apply(reader)
}

/// The records that use the module's nodes, which are kept until the nodes are built.
#[derive(Default)]
struct Uses {
    /// Each name, with the ids of its nodes.
    named: Vec<(Vec<u8>, Vec<u64>)>,
    /// The id of a global, and then pairs of a kind and a node.
    attachments: Vec<Vec<u64>>,
}

impl Uses {
    fn apply(self, Reader { cx, tables, .. }: &mut Reader) -> Read<()> {
        let node = |id| entry(&tables.metadata, id, "metadata")?.node();
        let mut positions = FxHashMap::default();
        for (name, ids) in self.named {
            require!(!name.is_empty(), "named metadata has no name");
            let named = cx.metadata.named_mut();
            let position = *positions.entry(name).or_insert_with_key(|name| {
                named.push(NamedMetadata { name: name[..].into(), operands: Vec::new() });
                named.len() - 1
            });
            for id in ids {
                named[position].operands.push(node(id)?);
            }
        }
        for operands in &self.attachments {
            let mut record = Record(operands);
            let id = record.take()?;
            let is_alias =
                matches!(entry(&cx.globals, id, "global")?.kind, GlobalKind::Alias { .. });
            require!(!is_alias, "an alias cannot have metadata");
            let attachments = (0..record.0.len().div_ceil(2))
                .map(|_| tables.kinds.attachment(&mut record, node))
                .collect::<Read<Vec<_>>>()?;
            globals::attach(cx.global_mut(GlobalId(id as u32)), &attachments);
        }
        Ok(())
    }
}

impl Nodes {
    /// Moves the temporary nodes from position `from` on, so that they start at `to`.
    fn move_positions(&mut self, from: usize, to: usize) {
        let moved = |node: Metadata| match node_graph::position(node) {
            Some(position) if position >= from => node_graph::temporary(position - from + to),
            _ => node,
        };
        let nodes = self.temporaries.iter_mut().map(|temporary| &mut temporary.node);
        nodes.for_each(|node: &mut MetadataNode| node.map_operands(moved));
        for slot in &mut self.slots {
            if let MetadataSlot::Node(node) = slot {
                *node = moved(*node);
            }
        }
    }
}
