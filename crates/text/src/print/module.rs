//! A whole module: its sections are printed in pieces, in parallel, and written in order.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Mutex;

use theriac_ir::{Constant, Context, Function, GlobalId, Module, parallel};

use super::batch::PrintedBatch;
use super::function::Scratch;
use super::numbering::{self, Numbering};
use super::writer::Writer;
use crate::spelling::push_name;

/// A piece this size stays in the cache from printing to writing.
const BYTES_PER_PIECE: usize = 256 << 10;
const BYTES_PER_VALUE: usize = 48;
const BYTES_PER_LINE: usize = 128;
const BYTES_PER_ELEMENT: usize = 32;
/// A byte of a string takes this many if it is escaped.
const BYTES_PER_CHARACTER: usize = 3;

/// The module as one list of items: a prologue, each data global, each batch, each other function,
/// the attribute groups with the named metadata, and each numbered node.
struct Sections<'a> {
    data: [Vec<GlobalId>; 3],
    batches: &'a [PrintedBatch],
    functions: Vec<(GlobalId, Option<&'a Function>)>,
    numbering: Numbering,
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Prologue,
    Data { id: GlobalId, is_first: bool },
    PrintedBatch(&'a PrintedBatch),
    Function(GlobalId, Option<&'a Function>),
    Tables,
    Node(usize),
}

impl Item<'_> {
    fn estimated_size(self, cx: &Context) -> usize {
        let initializer = |id| cx.constant(cx.global(id).as_variable()?.initializer?);
        let contents = match self {
            Item::PrintedBatch(batch) => batch.text.len(),
            Item::Function(_, Some(body)) => body.value_count() * BYTES_PER_VALUE,
            Item::Data { id, .. } => match initializer(id) {
                Some(Constant::Aggregate(elements)) => elements.len() * BYTES_PER_ELEMENT,
                Some(Constant::Bytes(bytes)) => bytes.len() * BYTES_PER_CHARACTER,
                _ => 0,
            },
            _ => 0,
        };
        BYTES_PER_LINE + contents
    }
}

impl<'a> Sections<'a> {
    fn item_count(&self) -> usize {
        2 + self.data.iter().map(Vec::len).sum::<usize>()
            + self.batches.len()
            + self.functions.len()
            + self.numbering.nodes.len()
    }

    fn item(&self, index: usize) -> Item<'a> {
        let Some(mut index) = index.checked_sub(1) else { return Item::Prologue };
        for list in &self.data {
            match list.get(index) {
                Some(&id) => return Item::Data { id, is_first: index == 0 },
                None => index -= list.len(),
            }
        }
        match self.batches.get(index) {
            Some(batch) => return Item::PrintedBatch(batch),
            None => index -= self.batches.len(),
        }
        match self.functions.get(index) {
            Some(&(id, body)) => Item::Function(id, body),
            None => (index - self.functions.len()).checked_sub(1).map_or(Item::Tables, Item::Node),
        }
    }

    fn print(&self, writer: &mut Writer, scratch: &mut Scratch, items: Range<usize>) {
        for index in items {
            match self.item(index) {
                Item::Prologue => {
                    writer.settings();
                    writer.struct_definitions();
                    let cx = writer.cx;
                    let functions =
                        cx.global_ids().filter(|&id| cx.global(id).as_function().is_some());
                    writer.comdats(functions.chain(self.data[0].iter().copied()));
                }
                Item::Data { id, is_first } => {
                    writer.put_if(is_first, "\n");
                    writer.data_global(id);
                }
                Item::PrintedBatch(batch) => writer.resolve_placeholders(&batch.text),
                Item::Function(id, body) => writer.function(id, body, scratch),
                Item::Tables => writer.tables(),
                Item::Node(number) => {
                    writer.put_if(number == 0, "\n");
                    writer.numbered_node(self.numbering.nodes[number]);
                }
            }
        }
    }
}

/// Writes pieces in order, holding those that are finished early.
struct Sequencer<W> {
    out: W,
    next: usize,
    waiting: BTreeMap<usize, Vec<u8>>,
    outcome: io::Result<()>,
}

impl<W: Write> Sequencer<W> {
    fn deliver(&mut self, piece: usize, text: &mut Vec<u8>) {
        if piece != self.next {
            self.waiting.insert(piece, std::mem::take(text));
            return;
        }
        self.write(text);
        text.clear();
        while let Some(text) = self.waiting.remove(&self.next) {
            self.write(&text);
        }
    }

    fn write(&mut self, text: &[u8]) {
        self.next += 1;
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(text);
        }
    }
}

/// Writes the module's text in large pieces, so `out` needs no buffer.
#[doc(alias = "AsmWriter")]
pub fn write(module: &Module, out: impl Write + Send) -> io::Result<()> {
    let (cx, functions) = (&module.context, numbering::functions(module));
    let data = numbering::data_globals(cx);
    let numbering = Numbering::of_module(cx, &data, Vec::new(), &functions);
    write_sections(cx, &Sections { data, batches: &[], functions, numbering }, out)
}

/// Works like [`write`] for a module whose bodies were all printed in batches. It first declares
/// the functions that they have new calls to.
pub fn write_batches(
    cx: &mut Context,
    batches: &mut [PrintedBatch],
    out: impl Write + Send,
) -> io::Result<()> {
    batches.sort_unstable_by_key(|batch| batch.ids.start);
    for missing in batches.iter().flat_map(|batch| &batch.missing) {
        missing.declare(cx);
    }
    let rest = cx.global_ids().skip(batches.last().map_or(0, |last| last.ids.end as usize));
    let functions: Vec<_> =
        rest.filter(|&id| cx.global(id).as_function().is_some()).map(|id| (id, None)).collect();
    let scanned = batches.iter_mut().map(|batch| std::mem::take(&mut batch.mentions)).collect();
    let data = numbering::data_globals(cx);
    let numbering = Numbering::of_module(cx, &data, scanned, &functions);
    write_sections(cx, &Sections { data, batches, functions, numbering }, out)
}

fn write_sections(cx: &Context, sections: &Sections, out: impl Write + Send) -> io::Result<()> {
    let size_of = |index| sections.item(index).estimated_size(cx);
    let pieces = parallel::runs(sections.item_count(), BYTES_PER_PIECE, size_of);
    let sequencer =
        Mutex::new(Sequencer { out, next: 0, waiting: BTreeMap::new(), outcome: Ok(()) });
    let state = || (Writer::new(cx, &sections.numbering), Scratch::default());
    parallel::map_tasks(pieces.len(), state, |(writer, scratch), piece| {
        // A buffer that grows to hold a large table leaves all its smaller copies behind.
        if pieces.len() > 1 {
            writer
                .out
                .reserve(size_of(pieces[piece].end - 1).max(BYTES_PER_PIECE) + BYTES_PER_PIECE);
        }
        sections.print(writer, scratch, pieces[piece].clone());
        sequencer.lock().expect("no writer panics").deliver(piece, &mut writer.out);
    });
    sequencer.into_inner().expect("no writer panics").outcome
}

impl Writer<'_> {
    fn settings(&mut self) {
        let cx = self.cx;
        if !cx.identifier.is_empty() && !cx.identifier.contains(['\n', '\r']) {
            self.put(&format!("; ModuleID = '{}'\n", cx.identifier));
        }
        let settings = [
            ("source_filename = ", &*cx.source_filename),
            ("target datalayout = ", cx.layout().text.as_bytes()),
            ("target triple = ", cx.triple.as_bytes()),
        ];
        for (label, value) in settings.into_iter().filter(|setting| !setting.1.is_empty()) {
            self.put(label);
            self.quoted(value);
            self.put("\n");
        }
        self.put_if(!cx.module_asm.is_empty(), "\n");
        for line in cx.module_asm.split_inclusive(|&byte| byte == b'\n') {
            self.put("module asm ");
            self.quoted(line.strip_suffix(b"\n").unwrap_or(line));
            self.put("\n");
        }
    }

    fn struct_definitions(&mut self) {
        self.put_if(!self.numbering.structs.is_empty(), "\n");
        for &ty in &self.numbering.structs {
            self.ty(ty);
            self.put(" = type ");
            match self.cx.struct_body(ty) {
                Some(body) => self.struct_body(body),
                None => self.put("opaque"),
            }
            self.put("\n");
        }
    }

    fn comdats(&mut self, users: impl Iterator<Item = GlobalId>) {
        let cx = self.cx;
        let mut printed = vec![false; cx.comdats.len()];
        for index in users.filter_map(|id| cx.global(id).comdat) {
            if !std::mem::replace(&mut printed[index as usize], true) {
                let comdat = &cx.comdats[index as usize];
                self.put("\n$");
                push_name(&mut self.out, &comdat.name);
                self.put(" = comdat ");
                self.put(comdat.kind.name());
                self.put("\n");
            }
        }
    }

    fn tables(&mut self) {
        self.put_if(!self.numbering.groups.is_empty(), "\n");
        self.numbering.groups.iter().for_each(|&set| self.attribute_group(set));
        self.put_if(!self.cx.metadata.named().is_empty(), "\n");
        self.cx.metadata.named().iter().for_each(|named| self.named_metadata(named));
    }
}
