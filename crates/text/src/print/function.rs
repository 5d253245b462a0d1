//! Function bodies: the numbers of their values, their blocks, and their debug records.

use std::ops::{Deref, DerefMut, Range};

use theriac_base::Op;
use theriac_ir::{Block, Detail, Function, GlobalId, Value, View};

use super::locals::Locals;
use super::templates::Templates;
use super::writer::{Lists, Writer};

/// Where the `; preds` comment starts.
const COMMENT_COLUMN: usize = 50;

/// The buffers that a thread keeps from one function to the next.
#[derive(Default)]
pub struct Scratch {
    locals: Locals,
    templates: Templates,
}

impl Writer<'_> {
    pub fn definition(&mut self, function: &Function) {
        self.definition_with(function, &mut Scratch::default());
    }

    /// Prints a declaration or definition, as a part of its module.
    pub fn function(&mut self, id: GlobalId, body: Option<&Function>, scratch: &mut Scratch) {
        self.put("\n");
        match body {
            Some(body) => self.definition_with(body, scratch),
            None => self.declaration(id),
        }
    }

    fn definition_with(&mut self, function: &Function, scratch: &mut Scratch) {
        if function.names_may_clash() {
            return self.definition_with(&with_unique_names(function), scratch);
        }
        let Scratch { locals, templates } = scratch;
        function.prefetch();
        locals.number(function);
        self.header(function.id(), Some((function, locals)));
        self.put(" {");
        let mut body = Body::new(self, function, locals);
        function.blocks().for_each(|block| body.block(block, templates));
        self.put("}\n");
    }
}

pub fn with_unique_names(function: &Function) -> Function {
    let mut copy = function.clone();
    copy.make_names_unique();
    copy
}

/// Returns whether it is a local, a block or a global.
#[inline]
pub fn has_name(value: Value) -> bool {
    value.is_local() || value.as_block().is_some() || value.as_global().is_some()
}

/// A writer that is inside a function.
pub struct Body<'w, 'a> {
    pub writer: &'w mut Writer<'a>,
    pub f: View<'w>,
    locals: &'w Locals,
    /// While it is `Some`, this receives each name that is printed, and where.
    pub names: Option<Vec<(Range<usize>, Value)>>,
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

impl Lists for Body<'_, '_> {
    #[inline(always)]
    fn separate(&mut self) {
        self.writer.separate();
    }
}

impl<'w, 'a> Body<'w, 'a> {
    pub fn new(writer: &'w mut Writer<'a>, function: &'w Function, locals: &'w Locals) -> Self {
        Body { f: View::new(writer.cx, function), writer, locals, names: None }
    }

    pub fn value(&mut self, value: Value) {
        if self.f.op(value) == Op::LocalMetadata {
            return self.locations(value, self.f.function.operands(value));
        }
        if !has_name(value) {
            return self.constant(value);
        }
        let start = self.out.len();
        self.name(value);
        if let Some(names) = &mut self.names {
            names.push((start..self.writer.out.len(), value));
        }
    }

    /// Prints a local, a block or a global.
    #[inline(always)]
    pub fn name(&mut self, value: Value) {
        match value.as_global() {
            Some(id) => self.global_name(id),
            None => self.locals.push(&mut self.writer.out, self.f.function, value),
        }
    }

    pub fn typed(&mut self, value: Value) {
        self.writer.ty(self.f.ty(value));
        self.put(" ");
        self.value(value);
    }

    #[inline]
    pub fn typed_list(&mut self, values: &[Value]) {
        self.list(values.iter().copied(), Self::typed);
    }

    fn block(&mut self, block: Block, templates: &mut Templates) {
        let f = self.f.function;
        let (is_entry, start) = (block == f.entry(), self.out.len());
        if !is_entry || f.name(block).is_some() {
            self.name(block.into());
            // A label has no `%`, and a line break takes its place.
            self.out[start] = b'\n';
            self.put(":");
        }
        if !is_entry {
            let comment_start = (start + 1 + COMMENT_COLUMN).max(self.out.len() + 1);
            self.put("                                                  ");
            self.out.truncate(comment_start);
            self.put("; preds = ");
            let list_start = self.out.len();
            self.list(f.predecessors(block), |body, predecessor| body.name(predecessor.into()));
            if self.out.len() == list_start {
                self.out.truncate(comment_start);
                self.put("; No predecessors!");
            }
        }
        for node in f.nodes(block) {
            if f.op(node).is_record() {
                self.put("\n    ");
                self.record(node);
            } else {
                self.put("\n  ");
                self.instruction(node, |body| body.repeated_operation(node, templates));
            }
        }
        self.put("\n");
    }

    pub fn node(&mut self, node: Value) {
        match self.f.op(node).is_record() {
            true => self.record(node),
            false => self.instruction(node, |body| body.operation(node)),
        }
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
        self.list(described.iter().copied(), Self::as_metadata);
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
        self.list(values.iter().copied(), Self::as_metadata);
        self.put_if(is_list, ")");
    }

    fn as_metadata(&mut self, value: Value) {
        match value.as_metadata() {
            Some(metadata) => self.metadata(metadata),
            None => self.typed(value),
        }
    }
}
