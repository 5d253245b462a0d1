//! The module's metadata. All nodes are in this one block, whichever bodies use them.

use super::constants::ConstantPool;
use super::numbering::Numbering;
use super::records::{Mention, ValueId};
use super::{debug_nodes, formats};
use crate::bitstream::{BitWriter, BlockFormat, StreamWriter};
use crate::codes::{block, metadata as code};
use theriac_ir::{Context, Metadata, MetadataNode, parallel};

const NODES_PER_TASK: usize = 4096;
const UNSEEN: u32 = u32::MAX;

/// The metadata that is in use, in the order that spares LLVM's reader from temporary nodes.
#[derive(Default)]
pub struct MetadataOrder {
    strings: Vec<Metadata>,
    pub constants: Vec<Metadata>,
    distinct: Vec<Metadata>,
    /// Each of these comes after its operands, except on a cycle.
    uniqued: Vec<Metadata>,
    /// How many distinct nodes have had their operands added.
    opened: usize,
    numbers: Vec<u32>,
    pending: Vec<(Metadata, bool)>,
}

impl MetadataOrder {
    pub fn new(cx: &Context) -> MetadataOrder {
        MetadataOrder { numbers: vec![UNSEEN; cx.metadata.count()], ..MetadataOrder::default() }
    }

    /// Adds metadata, and all that it refers to.
    pub fn add(&mut self, cx: &Context, root: Metadata) {
        self.pending.push((root, false));
        loop {
            while let Some((metadata, is_leaving)) = self.pending.pop() {
                match is_leaving {
                    true => self.uniqued.push(metadata),
                    false => self.visit(cx, metadata),
                }
            }
            let Some(&next) = self.distinct.get(self.opened) else { return };
            self.opened += 1;
            self.push_operands(cx, next);
        }
    }

    fn visit(&mut self, cx: &Context, metadata: Metadata) {
        // Numbers in debug info become constants on the way, so the table may have grown.
        if metadata.index() >= self.numbers.len() {
            self.numbers.resize(metadata.index() + 1, UNSEEN);
        }
        if std::mem::replace(&mut self.numbers[metadata.index()], 0) != UNSEEN {
            return;
        }
        match cx.metadata.node(metadata) {
            MetadataNode::String(_) => self.strings.push(metadata),
            MetadataNode::Constant(_) => self.constants.push(metadata),
            _ if cx.metadata.is_distinct(metadata) => self.distinct.push(metadata),
            _ => {
                self.pending.push((metadata, true));
                self.push_operands(cx, metadata);
            }
        }
    }

    fn push_operands(&mut self, cx: &Context, metadata: Metadata) {
        let push = |operand: Metadata| {
            if self.numbers.get(operand.index()).is_none_or(|&number| number == UNSEEN) {
                self.pending.push((operand, false));
            }
        };
        match cx.metadata.node(metadata) {
            MetadataNode::Debug(kind, fields) => {
                debug_nodes::for_each_reference(cx, *kind, fields, push)
            }
            node => node.for_each_operand(push),
        }
    }

    /// Gives each piece its number. Nothing can be added after this.
    pub fn finish(&mut self) {
        let all = [&self.strings, &self.constants, &self.distinct, &self.uniqued];
        for (number, metadata) in (0..).zip(all.into_iter().flatten()) {
            self.numbers[metadata.index()] = number;
        }
    }

    pub fn count(&self) -> u32 {
        (self.strings.len() + self.constants.len() + self.distinct.len() + self.uniqued.len())
            as u32
    }

    #[inline]
    pub fn number(&self, metadata: Metadata) -> u32 {
        self.numbers[metadata.index()]
    }

    /// Returns one more than the number, or 0 for `null`.
    #[inline]
    pub fn optional(&self, metadata: Option<Metadata>) -> u64 {
        metadata.map_or(0, |metadata| u64::from(self.number(metadata)) + 1)
    }
}

/// LLVM prints attachments of its own kinds first, and then the others in the order of this block.
pub fn write_kinds(cx: &Context, numbering: &Numbering, out: &mut StreamWriter) {
    let mut kinds = numbering.kinds.items.clone();
    kinds.sort_by_key(|&kind| cx.metadata.kind_order(kind));
    out.block(BlockFormat::plain(block::METADATA_KINDS), |out| {
        for kind in kinds {
            let name = cx.metadata.kind_name(kind).iter().map(|&byte| byte.into());
            let number = numbering.kinds.number(kind).into();
            out.record(code::KIND, &[number].into_iter().chain(name).collect::<Vec<_>>());
        }
    });
}

/// Writes the records of the metadata itself, into a block that is open.
pub fn write(cx: &Context, numbering: &Numbering, pool: &ConstantPool, out: &mut StreamWriter) {
    let order = &numbering.metadata;
    write_strings(cx, &order.strings, out);
    for constant in order.constants.iter().flat_map(|&constant| cx.metadata.constant(constant)) {
        let id = match pool.id(cx, constant) {
            ValueId::Own(index) => numbering.global_count + index,
            ValueId::Shared(global) => numbering.number(cx, global),
        };
        let ty = numbering.number(cx, Mention::Type(cx.constant_type(constant)));
        out.record(code::VALUE, &[ty.into(), id.into()]);
    }
    let runs: Vec<_> = [&order.distinct, &order.uniqued]
        .iter()
        .flat_map(|all| all.chunks(NODES_PER_TASK))
        .collect();
    let pieces = parallel::map_tasks(runs.len(), Vec::new, |operands, task| {
        let mut out = StreamWriter::inside(formats::METADATA_NODES);
        for &node in runs[task] {
            operands.clear();
            let code = record(cx, order, node, operands);
            out.record(code, operands);
        }
        out.bits
    });
    pieces.iter().for_each(|piece| out.bits.append(piece));
    for named in cx.metadata.named() {
        out.text(code::NAME, &named.name);
        let numbers = named.operands.iter().map(|&node| order.number(node).into());
        out.record(code::NAMED, &numbers.collect::<Vec<_>>());
    }
}

fn write_strings(cx: &Context, strings: &[Metadata], out: &mut StreamWriter) {
    if strings.is_empty() {
        return;
    }
    let texts = || strings.iter().flat_map(|&string| cx.metadata.string(string));
    let mut lengths = BitWriter::default();
    texts().for_each(|text| lengths.vbr(text.len() as u64, 6));
    let mut blob = lengths.into_bytes();
    let operands = [strings.len() as u64, blob.len() as u64];
    texts().for_each(|text| blob.extend_from_slice(text));
    out.blob(code::STRINGS, &operands, &blob);
}

/// Adds the operands of a node's record, and returns its code.
fn record(cx: &Context, order: &MetadataOrder, node: Metadata, operands: &mut Vec<u64>) -> u32 {
    let is_distinct = cx.metadata.is_distinct(node);
    match cx.metadata.node(node) {
        MetadataNode::Tuple(elements) => {
            operands.extend(elements.iter().map(|&element| order.optional(element)));
            if is_distinct { code::DISTINCT_TUPLE } else { code::TUPLE }
        }
        MetadataNode::Location(location) => {
            operands.extend([
                is_distinct.into(),
                location.line.into(),
                location.column.into(),
                order.number(location.scope).into(),
                order.optional(location.inlined_at),
                location.is_implicit_code.into(),
                location.atom_group,
                location.atom_rank.into(),
            ]);
            code::LOCATION
        }
        MetadataNode::Expression(elements) => {
            operands.push(code::EXPRESSION_VERSION | u64::from(is_distinct));
            operands.extend_from_slice(elements);
            code::EXPRESSION
        }
        MetadataNode::Debug(..) => debug_nodes::record(cx, order, node, operands),
        MetadataNode::String(_) | MetadataNode::Constant(_) => unreachable!("it is not a node"),
    }
}
