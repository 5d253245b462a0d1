//! Function bodies: the numbers of their values and blocks, and the order of their records.

mod annotations;
mod calls;
mod debug_records;
mod instructions;

use super::EncodedBatch;
use super::constants::ConstantPool;
use super::records::{RecordBuilder, ValueId};
use crate::codes::{block, function as code};
use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{Constant, Context, Detail, Function, Metadata, Type, Value, View};

const UNNUMBERED: u32 = u32::MAX;

/// The buffers and caches that a thread keeps from one function to the next.
#[derive(Default)]
pub struct Scratch {
    out: RecordBuilder,
    constants: ConstantPool,
    /// The instructions and debug records, in order.
    nodes: Vec<Value>,
    /// The index of each instruction among those that give a value.
    ordinals: Vec<u32>,
    block_numbers: Vec<u32>,
    /// The values that are wrapped as metadata, and the holders of `!DIArgList`s, in order.
    wrapped: Vec<Value>,
    wrapped_numbers: FxHashMap<Value, u32>,
    callees: calls::IntrinsicCallees,
}

struct Body<'a> {
    f: View<'a>,
    scratch: &'a mut Scratch,
    /// The index of the first instruction's value, after the arguments and the constants.
    first_inst: u32,
    /// The index of the next value.
    next: u32,
    location: Option<Metadata>,
    /// Whether some `!dbg` is not a `!DILocation`, and so must be written as an attachment.
    has_odd_locations: bool,
}

impl Scratch {
    pub fn encode<'f>(
        &mut self,
        cx: &Context,
        bodies: impl Iterator<Item = &'f Function>,
    ) -> EncodedBatch {
        let mut first = None;
        for function in bodies {
            first.get_or_insert(function.id());
            let renamed = function.names_may_clash().then(|| {
                let mut copy = function.clone();
                copy.make_names_unique();
                copy
            });
            let f = View::new(cx, renamed.as_ref().unwrap_or(function));
            Body {
                f,
                scratch: self,
                first_inst: 0,
                next: 0,
                location: None,
                has_odd_locations: false,
            }
            .encode();
        }
        EncodedBatch { first, records: self.out.take(), missing: Vec::new() }
    }
}

impl Body<'_> {
    fn encode(&mut self) {
        let f = self.f;
        f.prefetch();
        self.out().enter(block::FUNCTION);
        self.number_blocks();
        self.number_values();
        self.local_metadata();
        let nodes = std::mem::take(&mut self.scratch.nodes);
        // In bitcode, debug records follow the instruction that they stand before.
        for run in nodes.split_inclusive(|&node| !f.op(node).is_record()) {
            let (&inst, records) = run.split_last().expect("a run is not empty");
            self.instruction(inst);
            self.next += u32::from(f.local_type(inst) != Type::VOID);
            self.location(inst);
            records.iter().for_each(|&record| self.debug_record(record));
        }
        self.out().address_users(f.id());
        self.names(&nodes);
        self.attachments(&nodes);
        self.out().exit();
        self.scratch.nodes = nodes;
    }

    #[inline(always)]
    fn out(&mut self) -> &mut RecordBuilder {
        &mut self.scratch.out
    }

    fn number_blocks(&mut self) {
        let (f, Scratch { out, block_numbers, .. }) = (self.f, &mut *self.scratch);
        block_numbers.clear();
        block_numbers.resize(f.block_count(), UNNUMBERED);
        let mut count = 0;
        for block in f.blocks() {
            block_numbers[block.index()] = count;
            out.records
                .addressed_blocks
                .extend(f.block_address(block).map(|address| (address, count)));
            count += 1;
        }
        out.number(count);
        out.end(code::DECLARE_BLOCKS);
    }

    /// Lists and numbers the nodes, and writes the constants that they use.
    fn number_values(&mut self) {
        let f = self.f;
        let Scratch { constants, nodes, ordinals, wrapped, wrapped_numbers, .. } = self.scratch;
        constants.start(f.arguments().len() as u32);
        nodes.clear();
        ordinals.clear();
        ordinals.resize(f.value_count(), UNNUMBERED);
        for value in wrapped.drain(..) {
            wrapped_numbers.remove(&value);
        }
        let mut count = 0;
        for node in f.blocks().flat_map(|block| f.function.nodes(block)) {
            self.scratch.nodes.push(node);
            self.collect_operands(node);
            if f.local_type(node) != Type::VOID {
                self.scratch.ordinals[node.index()] = count;
                count += 1;
            }
        }
        let Scratch { out, constants, .. } = self.scratch;
        constants.finish(out);
        let others = constants.addressed.iter().filter(|&&function| function != f.id());
        out.records.address_users.extend(others.map(|&function| (function, f.id())));
        (self.first_inst, self.next) = (constants.next, constants.next);
    }

    #[inline(always)]
    fn collect_operands(&mut self, node: Value) {
        let (f, cx) = (self.f, self.f.cx);
        let mut operands = f.function.operands(node);
        match f.op(node) {
            // The indices are in the record itself.
            Op::ExtractValue => operands = &operands[..1],
            Op::InsertValue => operands = &operands[..2],
            op if op.is_record() => self.wrap_record_operands(node),
            _ => {}
        }
        if let Some(callee) = f.callee(node)
            && let Some(Constant::InlineAsm(asm)) = cx.constant(callee)
            && let Detail::Call(site) = f.detail(node)
        {
            let Scratch { out, constants, .. } = self.scratch;
            constants.add_assembly((callee, cx.call_site(site).function_type), asm, out);
            operands = &operands[..operands.len() - 1];
        }
        for &operand in operands {
            if f.op(operand) == Op::LocalMetadata {
                f.operands(operand).iter().for_each(|&value| self.add_if_constant(value));
                self.wrap_locations(operand, f.function.operands(operand));
            }
            self.add_if_constant(operand);
        }
    }

    #[inline(always)]
    fn add_if_constant(&mut self, value: Value) {
        if value.is_constant() {
            self.scratch.constants.add(self.f.cx, value, &mut self.scratch.out);
        }
    }

    /// Returns how a record names an argument, an instruction or a constant.
    #[inline(always)]
    fn id(&self, value: Value) -> ValueId {
        if !value.is_local() {
            return self.scratch.constants.id(self.f.cx, value);
        }
        ValueId::Own(match self.f.argument_index(value) {
            Some(index) => index as u32,
            None => self.first_inst + self.scratch.ordinals[value.index()],
        })
    }

    /// Adds an operand whose type the reader knows.
    #[inline(always)]
    fn value(&mut self, value: Value) {
        self.scratch.out.relative(self.id(value), self.next);
    }

    /// Adds an operand, and its type if it is defined later.
    #[inline(always)]
    fn typed_value(&mut self, value: Value) {
        let id = self.id(value);
        self.scratch.out.relative(id, self.next);
        if matches!(id, ValueId::Own(index) if index >= self.next) {
            self.scratch.out.ty(self.f.ty(value));
        }
    }

    #[inline(always)]
    fn destination(&mut self, block: Value) {
        let block = block.as_block().expect("a destination is a block");
        self.scratch.out.number(self.scratch.block_numbers[block.index()]);
    }
}
