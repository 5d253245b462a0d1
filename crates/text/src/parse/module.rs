//! Reads the entities of a module, each kind after those that it can name:
//!
//! 1. settings, types, comdats and attribute groups;
//! 2. the heads of globals, in parallel;
//! 3. metadata, in parallel;
//! 4. the tails of globals, with the bodies of functions, in parallel.
//!
//! Old spellings are then upgraded, and the module is checked.

mod streaming;

pub use streaming::read_and_edit;

use std::iter::Flatten;
use std::vec::IntoIter;

use rustc_hash::FxHashMap;
use theriac_ir::node_graph::{self, MISSING, Temporary};
use theriac_ir::{
    Block, Comdat, ComdatKind, Context, DataLayout, Editor, Function, Global, GlobalId, Module,
    NamedMetadata, Place, Triple, Type, Value, VerifierError, default_data_layout, parallel,
    upgrade,
};

use super::body::{Definition, Scratch};
use super::cursor::{Cursor, Name, as_str};
use super::globals::Tail;
use super::llvm23;
use super::outline::{Outline, Span};
use super::parser::{BlockAddress, Filtered, GlobalUse, Parser, Symbols};
use super::{Options, type_definitions};
use crate::error::{Fault, Parsed, fail};

const BYTES_PER_TASK: usize = 64 << 10;
/// The work of reading a global's head, in bytes of text, whatever the size of the rest.
const BYTES_PER_HEAD: usize = 200;

struct Reader<'t, 'o> {
    cx: Context,
    symbols: Symbols<'t>,
    outline: &'o Outline,
    tails: Vec<Tail<'t>>,
    /// The number in each `!N =`.
    node_numbers: Vec<u32>,
}

/// Reads a module, and returns it with its warnings.
pub fn read(
    name: &str,
    text: &[u8],
    outline: &Outline,
    options: &Options,
) -> Parsed<(Module, Vec<Fault>)> {
    let mut reader = Reader::up_to_tails(name, text, outline, options)?;
    let mut definitions = reader.tails()?;
    reader.ignored_entities()?;
    let notes = std::mem::take(&mut *reader.symbols.notes());
    if let Some(undefined) = notes.undefined {
        return Err(undefined);
    }
    resolve_block_addresses(&reader.cx, &mut definitions, notes.block_addresses)?;
    let functions = definitions.into_iter().map(|definition| definition.function).collect();
    let mut module = Module { context: std::mem::take(&mut reader.cx), functions };
    let mut warnings: Vec<Fault> = notes.filtered.into_iter().flatten().collect();
    warnings.extend(notes.assembly_properties);
    let source = upgrade::Source::Text { calls_undeclared: notes.calls_undeclared };
    let dropped = upgrade::upgrade_module(&mut module, source)
        .map_err(|error| reader.locate(&module.context, error))?;
    warnings.extend(dropped.map(|cause| reader.locate(&module.context, cause)));
    if options.verify {
        theriac_ir::verify_module(&module)
            .map_err(|error| reader.locate(&module.context, error))?;
        let dropped = upgrade::drop_broken_debug_info(&mut module);
        warnings.extend(dropped.map(|cause| reader.locate(&module.context, cause)));
    }
    warnings.sort_by_key(Fault::at);
    Ok((module, warnings))
}

impl<'t, 'o> Reader<'t, 'o> {
    fn up_to_tails(
        name: &str,
        text: &'t [u8],
        outline: &'o Outline,
        options: &Options,
    ) -> Parsed<Self> {
        let mut cx = Context::default();
        cx.identifier = name.to_owned();
        cx.source_filename = name.as_bytes().into();
        let symbols = Symbols {
            text,
            lenient: options.lenient,
            uses_templates: outline.is_guess,
            ..Symbols::default()
        };
        let mut reader =
            Reader { cx, symbols, outline, tails: Vec::new(), node_numbers: Vec::new() };
        reader.settings(options)?;
        type_definitions::read(&reader.cx, &mut reader.symbols, &outline.types)?;
        reader.comdats()?;
        reader.attribute_groups()?;
        reader.heads()?;
        reader.nodes()?;
        reader.named_metadata()?;
        Ok(reader)
    }

    fn parser_at(&self, at: usize) -> Parser<'t, '_> {
        Parser::new(&self.cx, &self.symbols, at)
    }

    /// Runs `parse` at the start of each span, in parallel. The error is the first in the file.
    fn each<T: Send>(
        &self,
        spans: &[Span],
        weight: impl Fn(&Span) -> usize,
        parse: impl Fn(&mut Parser<'t, '_>, &mut Scratch, usize) -> Parsed<T> + Sync,
    ) -> Parsed<Flatten<IntoIter<Vec<T>>>> {
        let runs = parallel::runs(spans.len(), BYTES_PER_TASK, |index| weight(&spans[index]));
        let state = || (self.parser_at(0), Scratch::default());
        let results = parallel::map_tasks(runs.len(), state, |(parser, scratch), task| {
            let mut results = Vec::with_capacity(runs[task].len());
            for index in runs[task].clone() {
                parser.at = spans[index].start;
                results.push(parse(parser, scratch, index)?);
            }
            Ok(results)
        });
        Ok(results.into_iter().collect::<Parsed<Vec<_>>>()?.into_iter().flatten())
    }

    /// Reads what follows `module asm`. Since LLVM 23 it may be several strings.
    fn module_assembly(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        if let Some(warning) = llvm23::skip_assembly_properties(cursor)? {
            self.symbols.notes().assembly_properties.get_or_insert(warning);
        }
        let assembly = &mut self.cx.module_asm;
        loop {
            assembly.extend_from_slice(&cursor.string()?);
            assembly.extend(assembly.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            if cursor.peek() != b'"' {
                return Ok(());
            }
        }
    }

    fn settings(&mut self, options: &Options) -> Parsed<()> {
        let (mut layout, mut triple_at) = ((0, String::new()), 0);
        for span in &self.outline.settings {
            let mut cursor = Cursor::new(self.symbols.text, span.start);
            if cursor.eat_keyword("module") {
                cursor.expect_keyword("asm")?;
                self.module_assembly(&mut cursor)?;
            } else {
                let is_target = cursor.eat_keyword("target");
                let key = cursor.expect_one_of("'triple' or 'datalayout'", |word| {
                    (!is_target || matches!(word, b"triple" | b"datalayout")).then_some(word)
                })?;
                cursor.expect(b'=')?;
                let (at, value) = (cursor.at, cursor.string()?);
                match (key, str::from_utf8(&value)) {
                    (b"source_filename", _) => self.cx.source_filename = value.into(),
                    (b"triple", Ok(text)) => (triple_at, self.cx.triple) = (at, text.into()),
                    (_, Ok(text)) => layout = (at, text.into()),
                    (_, Err(_)) => fail!(at, "this string must be UTF-8"),
                }
            }
            self.parser_at(cursor.at).finish(span)?;
        }
        if let Some(triple) = &options.triple {
            self.cx.triple = Triple::from(&**triple).normalized();
        }
        let (at, text) = match &options.data_layout {
            Some(text) => (0, text.clone()),
            None if layout.1.is_empty() => match default_data_layout(&self.cx.triple) {
                Some(text) => (0, text),
                None if options.lenient => layout,
                None => fail!(
                    triple_at,
                    "the target '{}' is not known: add a 'target datalayout'",
                    self.cx.triple
                ),
            },
            None => layout,
        };
        llvm23::check_layout(at, &text)?;
        match DataLayout::parse(&text) {
            Ok(layout) => self.cx.set_layout(layout),
            Err(cause) => fail!(at, "invalid data layout \"{text}\": {cause}"),
        }
        Ok(())
    }

    fn comdats(&mut self) -> Parsed<()> {
        self.symbols.comdats.reserve(self.outline.comdats.len());
        for span in &self.outline.comdats {
            let mut parser = self.parser_at(span.start);
            let name = parser.comdat_name()?;
            parser.expect(b'=')?;
            parser.expect_keyword("comdat")?;
            let kind = parser.expect_one_of("a kind of comdat, such as 'any'", |word| {
                ComdatKind::from_name(as_str(word))
            })?;
            parser.finish(span)?;
            if self.symbols.comdats.insert(name.clone(), self.cx.comdats.len() as u32).is_some() {
                fail!(span.start, "redefinition of comdat '${name}'");
            }
            self.cx.comdats.push(Comdat { name: name.text().into(), kind });
        }
        Ok(())
    }

    fn attribute_groups(&mut self) -> Parsed<()> {
        self.symbols.attribute_groups.reset(self.outline.attribute_groups.len());
        for span in &self.outline.attribute_groups {
            let mut parser = self.parser_at(span.start);
            parser.expect_keyword("attributes")?;
            let number = parser.group_number()?;
            parser.expect(b'=')?;
            parser.expect(b'{')?;
            let mut attrs = Vec::new();
            parser.written_function_attributes(&mut attrs)?;
            if attrs.is_empty() || !parser.eat(b'}') {
                return Err(parser.expected("an attribute that LLVM 22 knows"));
            }
            parser.finish(span)?;
            self.symbols.attribute_groups.insert(number, self.cx.attr_set(attrs));
        }
        Ok(())
    }

    fn heads(&mut self) -> Parsed<()> {
        let count = self.outline.globals.len();
        let heads =
            self.each(&self.outline.globals, |_| BYTES_PER_HEAD, |parser, _, _| parser.head())?;
        // Aliases were read before the globals that they name, so those are not undefined yet.
        self.symbols.notes().undefined = None;
        self.cx.reserve_globals(count);
        self.tails.reserve(count);
        let mut next_number = 0;
        for head in heads {
            let (at, global) = (head.name_at, head.global);
            if self.cx.global_named(&global.name).is_some() {
                fail!(at, "redefinition of global '@{}'", Name::Text(global.name[..].into()));
            }
            let is_numbered = global.name.is_empty();
            let is_outdated = upgrade::is_outdated(&self.cx, &global);
            let operation = upgrade::operation(&self.cx, &global).map(|op| (op, global.value_type));
            self.symbols.uses.push(GlobalUse {
                ty: Type::pointer(global.address_space),
                operation,
                is_outdated,
            });
            let id = self.cx.add_global(global);
            if is_numbered {
                let number = head.number.unwrap_or(next_number);
                if number < next_number {
                    fail!(
                        at,
                        "this must be numbered '@{next_number}' or greater: unnamed globals count upwards"
                    );
                }
                self.symbols.numbered_globals.insert(number, id);
                next_number = number.saturating_add(1);
            }
            self.tails.push(head.tail);
        }
        Ok(())
    }

    fn nodes(&mut self) -> Parsed<()> {
        let spans = &self.outline.nodes;
        self.symbols.node_count = spans.len();
        self.symbols.nodes.reset(spans.len());
        for (index, span) in spans.iter().enumerate() {
            let number = Cursor::new(self.symbols.text, span.start + 1).unsigned32()?;
            if self.symbols.nodes.insert(number, node_graph::temporary(index)).is_some() {
                fail!(span.start, "redefinition of metadata '!{number}'");
            }
            self.node_numbers.push(number);
        }
        let mut temporaries = Vec::with_capacity(spans.len());
        temporaries.extend(self.each(spans, Span::len, |parser, _, index| {
            parser.at += 1;
            parser.unsigned()?;
            parser.expect(b'=')?;
            let is_distinct = parser.eat_keyword("distinct");
            let node = parser.node_body(is_distinct)?;
            parser.finish(&spans[index]).map(|()| Temporary { node, is_distinct })
        })?);
        let mut notes = self.symbols.notes();
        temporaries.extend(
            notes.inline_temporaries.drain(..).map(|node| Temporary { node, is_distinct: false }),
        );
        let has_missing =
            notes.undefined.is_some() || notes.filtered[Filtered::Metadata as usize].is_some();
        drop(notes);
        let handles = node_graph::build(&mut self.cx.metadata, temporaries, has_missing);
        for (&number, handle) in self.node_numbers.iter().zip(handles) {
            self.symbols.nodes.insert(number, handle);
        }
        Ok(())
    }

    fn named_metadata(&mut self) -> Parsed<()> {
        let mut positions = FxHashMap::default();
        for span in &self.outline.named_metadata {
            let mut parser = self.parser_at(span.start);
            let name = parser.metadata_name()?;
            b"=!{".iter().try_for_each(|&byte| parser.expect(byte))?;
            let operands: Vec<_> = parser.list(b'}', Parser::node)?;
            parser.finish(span)?;
            let named = self.cx.metadata.named_mut();
            let position = *positions.entry(name.clone()).or_insert_with(|| {
                named.push(NamedMetadata { name: name.into(), operands: Vec::new() });
                named.len() - 1
            });
            named[position].operands.extend(operands.into_iter().filter(|&node| node != MISSING));
        }
        Ok(())
    }

    fn tail(
        &self,
        parser: &mut Parser<'t, '_>,
        scratch: &mut Scratch,
        index: usize,
    ) -> Parsed<(Global, Option<Definition>)> {
        let (id, span, tail) =
            (GlobalId(index as u32), &self.outline.globals[index], &self.tails[index]);
        let mut global = parser.cx.global(id).clone();
        parser.tail(&mut global, tail)?;
        let has_body = global.as_function().is_some_and(|header| header.has_body);
        let definition =
            if has_body { Some(parser.body(id, tail, span.end, scratch)?) } else { None };
        parser.finish(span).map(|()| (global, definition))
    }

    fn tails(&mut self) -> Parsed<Vec<Definition>> {
        let results = self.each(&self.outline.globals, Span::len, |parser, scratch, index| {
            self.tail(parser, scratch, index)
        })?;
        let mut definitions = Vec::with_capacity(self.tails.len());
        for (slot, (global, definition)) in self.cx.globals.iter_mut().zip(results) {
            *slot = global;
            definitions.extend(definition);
        }
        Ok(definitions)
    }

    /// Checks and drops use-list orders and ThinLTO summaries, which `opt` does not write either.
    fn ignored_entities(&self) -> Parsed<()> {
        for span in &self.outline.use_list_orders {
            let mut parser = self.parser_at(span.start);
            if parser.eat_keyword("uselistorder_bb") {
                let function = parser.global()?;
                parser.expect(b',')?;
                let at = parser.at;
                if !matches!(parser.name()?, Name::Text(_))
                    || function.is_none_or(|id| self.cx.global(id).is_declaration())
                {
                    fail!(at, "'uselistorder_bb' needs a named block of a defined function");
                }
            } else {
                parser.expect_keyword("uselistorder")?;
                parser.typed_constant()?;
            }
            parser.use_list_order()?;
            parser.finish(span)?;
        }
        for span in &self.outline.summaries {
            let mut parser = self.parser_at(span.start + 1);
            parser.unsigned()?;
            parser.expect(b'=')?;
            let is_number = match parser.word() {
                b"flags" | b"blockcount" => true,
                b"gv" | b"module" | b"typeid" => false,
                _ => {
                    return Err(
                        parser.expected("'gv', 'module', 'typeid', 'flags' or 'blockcount'")
                    );
                }
            };
            parser.skip_token()?;
            parser.expect(b':')?;
            if !is_number && parser.peek() != b'(' {
                return Err(parser.expected("'('"));
            }
            parser.skip_group()?;
            parser.finish(span)?;
        }
        Ok(())
    }

    /// Finds the text offset of a verifier error. If it is in a body, that body is parsed again.
    fn locate(&self, cx: &Context, error: VerifierError) -> Fault {
        let start = |id: GlobalId| self.outline.globals.get(id.0 as usize).map(|span| span.start);
        let inside = |id: GlobalId, value: Value| {
            let mut scratch = Scratch::default();
            scratch.places = Some(Vec::new());
            // An upgrade may have renamed what the body names. That only adds a note, which is
            // ignored.
            self.tail(&mut Parser::new(cx, &self.symbols, 0), &mut scratch, id.0 as usize).ok();
            let found = scratch.places.into_iter().flatten().find(|place| place.0 == value);
            found.map(|place| place.1).or(start(id))
        };
        let at = match error.place {
            Place::Module => None,
            Place::Global(id) => {
                start(id).or_else(|| memchr::memmem::find(self.symbols.text, &cx.global(id).name))
            }
            Place::Block { function, block } => inside(function, block.into()),
            Place::Instruction { function, inst } => inside(function, inst),
            Place::Metadata(node) => {
                let index = self
                    .node_numbers
                    .iter()
                    .position(|&number| self.symbols.nodes.get(number) == Some(node));
                index.map(|index| self.outline.nodes[index].start)
            }
        };
        Fault::new(at.unwrap_or(0), error.message)
    }
}

fn resolve_block_addresses(
    cx: &Context,
    definitions: &mut [Definition],
    mut addresses: Vec<BlockAddress>,
) -> Parsed<()> {
    addresses.sort_by_key(|address| (address.function, address.at));
    for addresses in addresses.chunk_by(|a, b| a.function == b.function) {
        let Ok(index) =
            definitions.binary_search_by_key(&addresses[0].function, |found| found.function.id())
        else {
            fail!(addresses[0].at, "'blockaddress' needs a function that is defined");
        };
        let Definition { function, numbered_blocks } = &mut definitions[index];
        find_addressed_blocks(cx, function, numbered_blocks, addresses)?;
    }
    Ok(())
}

fn find_addressed_blocks(
    cx: &Context,
    function: &mut Function,
    numbered_blocks: &[(u32, Block)],
    addresses: &[BlockAddress],
) -> Parsed<()> {
    let named = function
        .blocks()
        .filter_map(|block| Some((Name::Text(function.name(block)?.to_vec().into()), block)));
    let numbered = numbered_blocks.iter().map(|&(number, block)| (Name::Number(number), block));
    let blocks: FxHashMap<Name, Block> = named.chain(numbered).collect();
    for address in addresses {
        match blocks.get(&address.label) {
            Some(&block) => {
                Editor::new(cx, function).set_block_address(block, Some(address.constant))
            }
            None => fail!(address.at, "that function has no block '%{}'", address.label),
        }
    }
    Ok(())
}
