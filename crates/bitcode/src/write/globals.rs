//! The records of variables, functions, aliases, ifuncs and comdats.

use super::constants::ConstantPool;
use super::numbering::Sequence;
use super::records::{Mention, RecordBuilder, Records};
use crate::bitstream::StreamWriter;
use crate::codes::enumerations::{
    CODE_MODELS, COMDAT_KINDS, DLL_STORAGES, LINKAGES, SANITIZERS, THREAD_LOCAL_MODELS,
    UNNAMED_ADDRS, VISIBILITIES, encode_align,
};
use crate::codes::{metadata, module as code};
use smallvec::{SmallVec, smallvec};
use theriac_ir::{
    Attachment, CallAttrs, Context, FunctionHeader, Global, GlobalKind, Symbol, Value, Variable,
};

/// The records of the globals, and the tables that they name.
#[derive(Default)]
pub struct Globals {
    pub records: Records,
    pub string_table: Vec<u8>,
    sections: Sequence<Symbol>,
    collectors: Sequence<Symbol>,
    comdats: Sequence<u32>,
}

/// Returns the constants that a global's record names.
pub fn operands(global: &Global) -> SmallVec<[Value; 3]> {
    match global.kind {
        GlobalKind::Variable(ref variable) => variable.initializer.into_iter().collect(),
        GlobalKind::Function(ref header) => {
            [header.prologue, header.prefix, header.personality].into_iter().flatten().collect()
        }
        GlobalKind::Alias { aliasee: target } | GlobalKind::IFunc { resolver: target } => {
            smallvec![target]
        }
        GlobalKind::Removed => smallvec![],
    }
}

/// Adds each attachment's kind and node.
pub fn attachments(out: &mut RecordBuilder, attachments: &[Attachment]) {
    for attachment in attachments {
        out.mention(Mention::Kind(attachment.kind));
        out.mention(Mention::Metadata(attachment.node));
    }
}

/// Returns the records for the attachments of the globals that have no body to hold them.
pub fn attachments_outside_bodies(cx: &Context) -> Records {
    let mut out = RecordBuilder::default();
    for (id, global) in cx.global_ids().zip(&cx.globals) {
        match global.kind {
            _ if global.attachments.is_empty() => {}
            GlobalKind::Function(FunctionHeader { has_body: true, .. }) | GlobalKind::Removed => {}
            GlobalKind::Alias { .. } => out.records.refusal = Some("metadata on an alias"),
            _ => {
                out.mention(Mention::Global(id));
                attachments(&mut out, &global.attachments);
                out.end(metadata::GLOBAL_ATTACHMENT);
            }
        }
    }
    out.records
}

impl Globals {
    pub fn encode(cx: &Context, pool: &ConstantPool) -> Globals {
        let (globals, out) = Default::default();
        let mut encoder = Encoder { cx, pool, globals, out };
        cx.globals.iter().for_each(|global| encoder.global(global));
        Globals { records: encoder.out.records, ..encoder.globals }
    }

    /// Writes the sections, the collectors and the comdats, which come before the globals.
    pub fn write_tables(&mut self, cx: &Context, out: &mut StreamWriter) {
        for (code, names) in
            [(code::SECTION_NAME, &self.sections), (code::GC_NAME, &self.collectors)]
        {
            names.items.iter().for_each(|&name| out.text(code, cx.symbol_text(name)));
        }
        for comdat in self.comdats.items.iter().map(|&index| &cx.comdats[index as usize]) {
            let [offset, length] = add_string(&mut self.string_table, &comdat.name);
            out.record(code::COMDAT, &[offset, length, COMDAT_KINDS.encode(comdat.kind)]);
        }
    }
}

fn add_string(table: &mut Vec<u8>, text: &[u8]) -> [u64; 2] {
    let offset = if text.is_empty() { 0 } else { table.len() };
    table.extend_from_slice(text);
    [offset as u64, text.len() as u64]
}

/// Returns one more than an item's number, or 0 for none.
fn optional<T: Copy + Eq + std::hash::Hash>(sequence: &mut Sequence<T>, item: Option<T>) -> u64 {
    item.map_or(0, |item| u64::from(sequence.add(item)) + 1)
}

struct Encoder<'a> {
    cx: &'a Context,
    pool: &'a ConstantPool,
    globals: Globals,
    out: RecordBuilder,
}

impl Encoder<'_> {
    fn global(&mut self, global: &Global) {
        if matches!(global.kind, GlobalKind::Removed) {
            return;
        }
        self.string(&global.name);
        self.out.ty(global.value_type);
        match global.kind {
            GlobalKind::Variable(ref variable) => self.variable(global, variable),
            GlobalKind::Function(ref header) => self.function(global, header),
            GlobalKind::Alias { aliasee } => self.alias(code::ALIAS, global, aliasee),
            GlobalKind::IFunc { resolver } => self.alias(code::IFUNC, global, resolver),
            GlobalKind::Removed => {}
        }
    }

    fn string(&mut self, text: &[u8]) {
        self.out.numbers(&add_string(&mut self.globals.string_table, text));
    }

    fn partition(&mut self, global: &Global) {
        self.string(global.partition.map_or(&[], |name| self.cx.symbol_text(name)));
    }

    fn constant(&mut self, value: Option<Value>) {
        self.out.optional_value(value.map(|value| self.pool.id(self.cx, value)));
    }

    fn placement(&mut self, global: &Global) {
        self.out.numbers(&[
            encode_align(global.align),
            optional(&mut self.globals.sections, global.section),
            VISIBILITIES.encode(global.visibility),
        ]);
    }

    fn variable(&mut self, global: &Global, variable: &Variable) {
        let cx = self.cx;
        self.out.number(
            u64::from(global.address_space) << 2
                | code::EXPLICIT_TYPE
                | u64::from(variable.is_constant),
        );
        self.constant(variable.initializer);
        self.out.number(LINKAGES.encode(global.linkage));
        self.placement(global);
        self.out.numbers(&[
            THREAD_LOCAL_MODELS.encode(global.thread_local),
            UNNAMED_ADDRS.encode(global.unnamed_addr),
            variable.externally_initialized.into(),
            DLL_STORAGES.encode(global.dll_storage),
            optional(&mut self.globals.comdats, global.comdat),
        ]);
        let attributes = CallAttrs { function: variable.attributes, ..CallAttrs::default() };
        self.out.mention(Mention::Attributes(cx.attr_list(attributes)));
        self.out.number(global.dso_local);
        self.partition(global);
        self.out
            .number(variable.sanitizers.iter().map(|&each| SANITIZERS.encode(each)).sum::<u64>());
        let is_model = |row: &&(u8, &[u8])| {
            variable.code_model.is_some_and(|name| row.1 == cx.symbol_text(name))
        };
        self.out.number(CODE_MODELS.rows.iter().find(is_model).map_or(0, |row| row.0));
        self.out.end(code::VARIABLE);
    }

    fn function(&mut self, global: &Global, header: &FunctionHeader) {
        self.out.number(header.calling_convention);
        self.out.number(!header.has_body);
        self.out.number(LINKAGES.encode(global.linkage));
        self.out.mention(Mention::Attributes(header.attributes));
        self.placement(global);
        self.out.number(optional(&mut self.globals.collectors, header.gc));
        self.out.number(UNNAMED_ADDRS.encode(global.unnamed_addr));
        self.constant(header.prologue);
        self.out.number(DLL_STORAGES.encode(global.dll_storage));
        self.out.number(optional(&mut self.globals.comdats, global.comdat));
        self.constant(header.prefix);
        self.constant(header.personality);
        self.out.number(global.dso_local);
        self.out.number(global.address_space);
        self.partition(global);
        self.out.end(code::FUNCTION);
    }

    fn alias(&mut self, code: u32, global: &Global, target: Value) {
        self.out.number(global.address_space);
        self.out.absolute(self.pool.id(self.cx, target));
        self.out
            .numbers(&[LINKAGES.encode(global.linkage), VISIBILITIES.encode(global.visibility)]);
        if code == code::ALIAS {
            self.out.numbers(&[
                DLL_STORAGES.encode(global.dll_storage),
                THREAD_LOCAL_MODELS.encode(global.thread_local),
                UNNAMED_ADDRS.encode(global.unnamed_addr),
            ]);
        }
        self.out.number(global.dso_local);
        self.partition(global);
        self.out.end(code);
    }
}
