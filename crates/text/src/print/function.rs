//! Function bodies: the numbers of their values, their blocks, and their debug records.

use std::ops::{Deref, DerefMut};

use theriac_base::Op;
use theriac_ir::{Block, Detail, Function, Type, Value, View};

use super::writer::Writer;
use crate::spelling::{push_name, push_unsigned};

/// Where the `; preds` comment starts.
const COMMENT_COLUMN: usize = 50;
const UNNUMBERED: u32 = u32::MAX;

/// The numbers of a function's unnamed values and blocks.
#[derive(Default)]
pub struct Locals {
    values: Vec<u32>,
    blocks: Vec<u32>,
}

impl Locals {
    pub fn number(&mut self, f: &Function) {
        for (numbers, count) in
            [(&mut self.values, f.value_count()), (&mut self.blocks, f.block_count())]
        {
            numbers.clear();
            numbers.resize(count, UNNUMBERED);
        }
        let mut next = 0;
        let mut assign = |number: &mut u32| (*number, next) = (next, next + 1);
        for argument in f.arguments().filter(|&argument| f.name(argument).is_none()) {
            assign(&mut self.values[argument.index()]);
        }
        for block in f.blocks() {
            if f.name(block).is_none() {
                assign(&mut self.blocks[block.index()]);
            }
            for node in f.nodes(block) {
                if f.local_type(node) != Type::VOID && f.name(node).is_none() {
                    assign(&mut self.values[node.index()]);
                }
            }
        }
    }

    /// The name or number of a local or a block, without its `%`.
    #[inline]
    pub fn push_name(&self, out: &mut Vec<u8>, f: &Function, value: Value) {
        let number = match value.as_block() {
            Some(block) => self.blocks[block.index()],
            None => self.values[value.index()],
        };
        if number != UNNUMBERED {
            return push_unsigned(out, number.into());
        }
        match f.name(value) {
            Some(name) => push_name(out, name),
            None => out.extend_from_slice(b"<badref>"),
        }
    }
}

impl Writer<'_> {
    pub fn definition(&mut self, function: &Function) {
        self.definition_with(function, &mut Locals::default());
    }

    /// `locals` is only scratch space.
    pub fn definition_with(&mut self, function: &Function, locals: &mut Locals) {
        if function.names_may_clash() {
            return self.definition_with(&with_unique_names(function), locals);
        }
        locals.number(function);
        self.header(function.id(), Some((function, locals)));
        self.put(" {");
        let mut body = Body::new(self, function, locals);
        function.blocks().for_each(|block| body.block(block));
        self.put("}\n");
    }
}

pub fn with_unique_names(function: &Function) -> Function {
    let mut copy = function.clone();
    copy.make_names_unique();
    copy
}

/// A writer that is inside a function.
pub struct Body<'w, 'a> {
    pub writer: &'w mut Writer<'a>,
    pub f: View<'w>,
    pub locals: &'w Locals,
}

impl<'a> Deref for Body<'_, 'a> {
    type Target = Writer<'a>;

    #[inline(always)]
    fn deref(&self) -> &Writer<'a> {
        self.writer
    }
}

impl DerefMut for Body<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.writer
    }
}

impl<'w, 'a> Body<'w, 'a> {
    pub fn new(writer: &'w mut Writer<'a>, function: &'w Function, locals: &'w Locals) -> Self {
        Body { f: View::new(writer.cx, function), writer, locals }
    }

    pub fn value(&mut self, value: Value) {
        if value.is_constant() || value.as_metadata().is_some() {
            return self.constant(value);
        }
        if self.f.op(value) == Op::LocalMetadata {
            return self.locations(value, self.f.function.operands(value));
        }
        self.put("%");
        self.locals.push_name(&mut self.writer.out, self.f.function, value);
    }

    pub fn typed(&mut self, value: Value) {
        self.writer.ty(self.f.ty(value));
        self.put(" ");
        self.value(value);
    }

    /// Prints each item, with commas between them.
    #[inline]
    pub fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.put_if(index > 0, ", ");
            print(self, item);
        }
    }

    #[inline]
    pub fn typed_list(&mut self, values: &[Value]) {
        self.each(values.iter().copied(), Self::typed);
    }

    fn block(&mut self, block: Block) {
        let f = self.f.function;
        let is_entry = block == f.entry();
        let line_start = self.out.len() + 1;
        if !is_entry || f.name(block).is_some() {
            self.put("\n");
            self.locals.push_name(&mut self.writer.out, f, block.into());
            self.put(":");
        }
        if !is_entry {
            let comment_start = (line_start + COMMENT_COLUMN).max(self.out.len() + 1);
            self.out.resize(comment_start, b' ');
            match f.predecessors(block).next() {
                Some(_) => self.put("; preds = "),
                None => self.put("; No predecessors!"),
            }
            self.each(f.predecessors(block), |body, predecessor| body.value(predecessor.into()));
        }
        for node in f.nodes(block) {
            self.put("\n  ");
            if f.op(node).is_record() {
                self.put("  ");
            }
            self.node(node);
        }
        self.put("\n");
    }

    #[inline]
    pub fn node(&mut self, node: Value) {
        if self.f.op(node).is_record() { self.record(node) } else { self.instruction(node) }
    }

    fn record(&mut self, record: Value) {
        let f = self.f;
        let (described, locations) =
            f.function.operands(record).split_at(f.first_record_location(record));
        self.put("#");
        self.put(f.op(record).name());
        self.put("(");
        if f.op(record) != Op::DbgLabel {
            self.locations(record, locations);
            self.put(", ");
        }
        self.each(described.iter().copied(), Self::as_metadata);
        self.put(", ");
        match f.debug_location(record) {
            Some(location) => self.metadata(location),
            None => self.put("(null)"),
        }
        self.put(")");
    }

    fn locations(&mut self, holder: Value, values: &[Value]) {
        let is_list = self.f.detail(holder) == Detail::ArgList;
        self.put_if(is_list, "!DIArgList(");
        self.each(values.iter().copied(), Self::as_metadata);
        self.put_if(is_list, ")");
    }

    fn as_metadata(&mut self, value: Value) {
        match value.as_metadata() {
            Some(metadata) => self.metadata(metadata),
            None => self.typed(value),
        }
    }
}
