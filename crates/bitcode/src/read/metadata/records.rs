//! Reads the records of the module's metadata, or of one body's, into temporary nodes.

use super::{MetadataScope, MetadataSlot, Uses};
use crate::bitstream::{BitReader, Cursor, Record};
use crate::codes::debug_info::Layout;
use crate::codes::metadata as code;
use crate::error::{Read, fail, require};
use crate::read::debug_nodes::{self, References};
use crate::read::module::Tables;
use theriac_ir::node_graph::{self, Temporary};
use theriac_ir::{Context, DebugKind, Location, Metadata, MetadataNode};

/// A reference to a later id is a temporary position from here on, until the block is read. No file
/// within the limit on size has this many nodes.
const FIRST_FORWARD: usize = 1 << 30;

/// The temporary nodes of a body have the positions after those of the module.
#[derive(Default)]
pub struct Nodes {
    pub slots: Vec<MetadataSlot>,
    pub temporaries: Vec<Temporary>,
}

pub struct MetadataReader<'a> {
    cx: &'a Context,
    tables: &'a Tables,
    /// The module's nodes, if this reads those of a body.
    outer: Option<&'a Nodes>,
    own: Nodes,
    uses: Uses,
    name: Vec<u8>,
}

impl<'a> MetadataReader<'a> {
    pub fn new(cx: &'a Context, tables: &'a Tables, outer: Option<&'a Nodes>) -> Self {
        let (own, uses, name) = Default::default();
        MetadataReader { cx, tables, outer, own, uses, name }
    }

    pub fn block(&mut self, cursor: Cursor, operands: &mut Vec<u64>) -> Read<()> {
        cursor.for_each_record(operands, |code, record, blob| self.record(code, record, blob))
    }

    /// Resolves the references to later ids.
    pub(super) fn finish(mut self) -> Read<(Nodes, Uses)> {
        let mut temporaries = std::mem::take(&mut self.own.temporaries);
        let mut outcome = Ok(());
        for temporary in &mut temporaries {
            temporary.node.map_operands(|operand| {
                let position = node_graph::position(operand).unwrap_or(0);
                let Some(id) = position.checked_sub(FIRST_FORWARD) else { return operand };
                self.scope().get(id as u64).and_then(as_operand).unwrap_or_else(|fault| {
                    outcome = Err(fault);
                    operand
                })
            });
        }
        outcome.map(|()| (Nodes { temporaries, slots: self.own.slots }, self.uses))
    }

    fn scope(&self) -> MetadataScope<'_> {
        MetadataScope { outer: self.outer.map_or(&[], |outer| &outer.slots), own: &self.own.slots }
    }

    fn record(&mut self, code: u32, record: &mut Record, blob: &[u8]) -> Read<()> {
        let is_module = self.outer.is_none();
        match code {
            code::STRINGS => self.strings(record, blob)?,
            code::VALUE => {
                let (ty, id) = (self.tables.types.take_value_type(record)?, record.narrow()?);
                let slot = match self.tables.values.slots.get(id as usize) {
                    None if !is_module => MetadataSlot::Local(id, ty),
                    _ => {
                        let constant = self.tables.values.constant(id.into())?;
                        MetadataSlot::Leaf(self.cx.metadata.intern_constant(constant))
                    }
                };
                self.own.slots.push(slot);
            }
            code::ARG_LIST => self.own.slots.push(MetadataSlot::ArgList(record.rest().into())),
            code::NAME if is_module => self.name = record.text(),
            code::NAMED if is_module => {
                self.uses.named.push((std::mem::take(&mut self.name), record.rest().to_vec()));
            }
            code::GLOBAL_ATTACHMENT if is_module => {
                self.uses.attachments.push(record.rest().to_vec());
            }
            // The index is for reading single nodes.
            code::INDEX_OFFSET | code::INDEX => drop(record.rest()),
            _ => {
                let node = self.node(code, record)?;
                let handle = match node.node {
                    // It has no operands, so it can be interned in this thread.
                    MetadataNode::Expression(_) if !node.is_distinct => {
                        self.cx.metadata.intern(node.node)
                    }
                    _ => self.add(node),
                };
                self.own.slots.push(MetadataSlot::Node(handle));
            }
        }
        Ok(())
    }

    fn add(&mut self, node: Temporary) -> Metadata {
        let first = self.outer.map_or(0, |outer| outer.temporaries.len());
        self.own.temporaries.push(node);
        node_graph::temporary(first + self.own.temporaries.len() - 1)
    }

    /// The blob has the length of each string, and then their bytes.
    fn strings(&mut self, record: &mut Record, blob: &[u8]) -> Read<()> {
        let count = record.take()?;
        let Some((lengths, mut text)) = blob.split_at_checked(record.narrow()?) else {
            fail!("the strings of metadata lie outside their record");
        };
        let mut bits = BitReader { bytes: lengths, at: 0 };
        for _ in 0..count {
            let string = usize::try_from(bits.vbr(6)?).ok().and_then(|end| text.split_off(..end));
            let Some(string) = string.filter(|_| bits.at <= 8 * lengths.len()) else {
                fail!("the strings of metadata lie outside their record");
            };
            self.own.slots.push(MetadataSlot::Leaf(self.cx.metadata.intern_string(string)));
        }
        Ok(())
    }

    fn tuple(&self, record: &mut Record) -> Read<MetadataNode> {
        let mut operands = Vec::with_capacity(record.0.len());
        for &operand in record.rest() {
            operands.push(self.optional(operand)?);
        }
        Ok(MetadataNode::Tuple(operands.into()))
    }

    fn node(&mut self, code: u32, record: &mut Record) -> Read<Temporary> {
        if let code::TUPLE | code::DISTINCT_TUPLE = code {
            let is_distinct = code == code::DISTINCT_TUPLE;
            return Ok(Temporary { node: self.tuple(record)?, is_distinct });
        }
        let header = record.take()?;
        let node = match (code, Layout::of_code(code)) {
            (code::LOCATION, _) => {
                let (line, column) = (record.take()?, record.take()?);
                let scope = self.reference(record.take()?)?;
                let inlined_at = self.optional(record.take()?)?;
                MetadataNode::Location(location(line, column, scope, inlined_at, record))
            }
            (code::EXPRESSION, _) => {
                require!(header & !1 == code::EXPRESSION_VERSION, "an expression has an old form");
                MetadataNode::Expression(record.rest().into())
            }
            (_, Some(layout)) => {
                let mut fields = debug_nodes::fields(self.cx, self, layout, header, record)?;
                if layout.kind == DebugKind::Generic && !record.is_empty() {
                    let list = Temporary { node: self.tuple(record)?, is_distinct: false };
                    fields.set_node("operands", self.add(list));
                }
                return fields.finish(header & 1 != 0);
            }
            _ => fail!("LLVM 22 has no metadata with the code {code}"),
        };
        Ok(Temporary { node, is_distinct: header & 1 != 0 })
    }

    fn reference(&self, id: u64) -> Read<Metadata> {
        let scope = self.scope();
        if id < (scope.outer.len() + scope.own.len()) as u64 {
            return scope.get(id).and_then(as_operand);
        }
        require!(id < FIRST_FORWARD as u64 - 1, "there is no metadata with the number {id}");
        Ok(node_graph::temporary(FIRST_FORWARD + id as usize))
    }
}

impl References for MetadataReader<'_> {
    #[inline]
    fn optional(&self, operand: u64) -> Read<Option<Metadata>> {
        operand.checked_sub(1).map(|id| self.reference(id)).transpose()
    }
}

fn as_operand(slot: &MetadataSlot) -> Read<Metadata> {
    match *slot {
        MetadataSlot::Leaf(metadata) | MetadataSlot::Node(metadata) => Ok(metadata),
        _ => fail!("a metadata node names a value of one function"),
    }
}

/// Takes the operands that end both kinds of record for a location.
#[inline]
pub fn location(
    line: u64,
    column: u64,
    scope: Metadata,
    inlined_at: Option<Metadata>,
    record: &mut Record,
) -> Location {
    Location {
        is_implicit_code: record.or_zero() != 0,
        atom_group: record.or_zero(),
        atom_rank: record.or_zero() as u8,
        // As in LLVM, a column that does not fit is unknown.
        ..Location::new(line as u32, column.try_into().unwrap_or(0), scope, inlined_at)
    }
}
