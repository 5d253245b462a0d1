//! Reads the parts of a module in order, and keeps the tables that bodies refer to.

use super::body::Scratch;
use super::container::{Container, TOO_OLD};
use super::globals::{self, GlobalReader};
use super::metadata::{self, Kinds, MetadataSlot};
use super::outline::{Outline, Section};
use super::types::Types;
use super::values::{Compound, Form, ValueTable, Values};
use super::{Options, attributes, body, constants, upgrade};
use crate::codes::{SINGLE_THREAD, STRING, block, module as code};
use crate::error::{Fault, Read, fail, require};
use theriac_base::Op;
use theriac_ir::upgrade::{is_outdated, operation};
use theriac_ir::{
    AttrList, Context, DataLayout, Editor, Function, GlobalId, Module, Symbol, SyncScope, Triple,
    Type, default_data_layout, parallel,
};

const BITS_PER_TASK: usize = 8 * (16 << 10);
/// A low estimate of the bits for each value of a body, for reserving space.
const BITS_PER_VALUE: usize = 64;

/// A function's body, not yet read.
pub struct Definition {
    pub id: GlobalId,
    pub section: Section,
    /// The metadata that is numbered after the module's.
    pub metadata: Vec<MetadataSlot>,
}

impl Definition {
    pub fn bits(&self) -> usize {
        self.section.block.end - self.section.block.start
    }
}

/// What the numbers in a body stand for.
#[derive(Default)]
pub struct Tables {
    pub types: Types,
    pub attributes: Vec<AttrList>,
    pub values: ValueTable,
    /// For each global, the operation that a call to it is.
    pub operations: Vec<Option<Op>>,
    pub metadata: Vec<MetadataSlot>,
    pub kinds: Kinds,
    pub bundle_tags: Vec<Symbol>,
    pub scopes: Vec<SyncScope>,
}

pub struct Reader<'a> {
    pub cx: Context,
    pub outline: Outline<'a>,
    pub tables: Tables,
    pub definitions: Vec<Definition>,
    pub has_outdated_intrinsics: bool,
}

impl<'a> Reader<'a> {
    pub fn up_to_bodies(name: &str, container: Container<'a>, options: &Options) -> Read<Self> {
        let mut reader = Reader {
            cx: Context::default(),
            outline: Outline::scan(container)?,
            tables: Tables::default(),
            definitions: Vec::new(),
            has_outdated_intrinsics: false,
        };
        reader.cx.identifier = name.to_owned();
        reader.cx.source_filename = name.as_bytes().into();
        reader.settings(options)?;
        let Reader { cx, outline, tables, .. } = &mut reader;
        tables.types = Types::read(cx, outline)?;
        tables.attributes = attributes::read(cx, outline, &tables.types)?;
        reader.globals_and_constants()?;
        reader.tags_and_scopes()?;
        reader.find_definitions()?;
        metadata::read(&mut reader)?;
        upgrade::debug_info::move_local_imports(&mut reader.cx);
        Ok(reader)
    }

    fn settings(&mut self, options: &Options) -> Read<()> {
        let (cx, mut version, mut layout) = (&mut self.cx, 0, String::new());
        let utf8 = |text| {
            String::from_utf8(text).or_else(|_| fail!("the triple or data layout is not UTF-8"))
        };
        self.outline.for_each_own_record(|code, mut record| {
            match code {
                code::VERSION => version = record.take()?,
                code::TRIPLE => cx.triple = Triple::from(&*utf8(record.text())?),
                code::DATA_LAYOUT => layout = utf8(record.text())?,
                code::SOURCE_FILENAME => cx.source_filename = record.text().into(),
                code::ASM => cx.module_asm = record.text(),
                _ => {}
            }
            Ok(())
        })?;
        require!(version >= code::CURRENT_VERSION, "{TOO_OLD}");
        require!(
            version == code::CURRENT_VERSION,
            "the module is too new: its version is {version}"
        );
        if cx.module_asm.last().is_some_and(|&last| last != b'\n') {
            cx.module_asm.push(b'\n');
        }
        let layout = upgrade::layout::upgrade(layout, &cx.triple);
        if let Some(triple) = &options.triple {
            cx.triple = Triple::from(&**triple).normalized();
        }
        let text = match &options.data_layout {
            Some(text) => text.clone(),
            None if layout.is_empty() => default_data_layout(&cx.triple).ok_or_else(|| {
                let triple = cx.triple.escape_debug();
                Fault::new(format_args!("the target '{triple}' is not known: give a data layout"))
            })?,
            None => layout,
        };
        match DataLayout::parse(&text) {
            Ok(layout) => cx.set_layout(layout),
            Err(cause) => fail!("invalid data layout {text:?}: {cause}"),
        }
        Ok(())
    }

    fn globals_and_constants(&mut self) -> Read<()> {
        let Reader { cx, outline, tables, .. } = self;
        let mut reader =
            GlobalReader::new(cx, outline.container, &tables.types, &tables.attributes);
        outline.for_each_own_record(|code, record| reader.record(code, record))?;
        let operands = reader.operands;
        let mut values = Values { outer: &ValueTable::default(), own: &mut tables.values };
        for (id, global) in cx.global_ids().zip(&cx.globals) {
            let ty = Type::pointer(global.address_space);
            tables.operations.push(operation(cx, global));
            if tables.types.has_typed_pointers {
                upgrade::refuse_if_pointee_is_needed(global)?;
            }
            if is_outdated(cx, global) {
                self.has_outdated_intrinsics = true;
                let (form, operands) = (Form::Callee(id.into()), Default::default());
                values.push_compound(Compound { form, operands }, ty);
            } else {
                values.push(id.into(), ty);
            }
        }
        for section in outline.sections(block::CONSTANTS) {
            constants::read(
                cx,
                &tables.types,
                &mut values,
                outline.open(section),
                &mut Vec::new(),
            )?;
        }
        tables.values.addresses.sort_by_key(|address| address.function);
        let mut incomplete = cx.globals.iter_mut().zip(operands);
        incomplete
            .try_for_each(|(global, operands)| globals::complete(global, operands, &tables.values))
    }

    fn tags_and_scopes(&mut self) -> Read<()> {
        let Reader { cx, outline, tables, .. } = self;
        outline.for_each_record(block::BUNDLE_TAGS, |code, record| {
            require!(code == STRING, "the tags of bundles have an unknown record");
            tables.bundle_tags.push(cx.symbol(&record.text()));
            Ok(())
        })?;
        let scope = |name: &[u8]| match cx.sync_scope(name) {
            Some(scope) => Ok(scope),
            None => fail!("there are more synchronization scopes than the limit of 256"),
        };
        outline.for_each_record(block::SYNC_SCOPES, |code, record| {
            require!(code == STRING, "the synchronization scopes have an unknown record");
            scope(&record.text()).map(|scope| tables.scopes.push(scope))
        })?;
        if tables.scopes.is_empty() {
            tables.scopes = vec![scope(SINGLE_THREAD)?, SyncScope::SYSTEM];
        }
        Ok(())
    }

    /// Pairs the bodies with the functions that have one, which are in the same order.
    fn find_definitions(&mut self) -> Read<()> {
        let has_body =
            |&id: &GlobalId| self.cx.global(id).as_function().is_some_and(|f| f.has_body);
        let ids: Vec<GlobalId> = self.cx.global_ids().filter(has_body).collect();
        let sections: Vec<Section> = self.outline.sections(block::FUNCTION).collect();
        require!(
            ids.len() == sections.len(),
            "the module defines {} functions, but has {} bodies",
            ids.len(),
            sections.len()
        );
        let definition = |(id, section)| Definition { id, section, metadata: Vec::new() };
        self.definitions = ids.into_iter().zip(sections).map(definition).collect();
        Ok(())
    }

    /// Runs `work` on each definition, in parallel. The error is the first in the file.
    pub fn each_definition<State: Default + Send, T: Send>(
        &self,
        work: impl Fn(&mut State, &Definition) -> Read<T> + Sync,
    ) -> Read<Vec<T>> {
        let all = &self.definitions;
        let runs = parallel::runs(all.len(), BITS_PER_TASK, |index| all[index].bits());
        let results = parallel::map_tasks(runs.len(), State::default, |state, task| {
            let run = all[runs[task].clone()].iter();
            run.map(|definition| work(state, definition)).collect::<Read<Vec<T>>>()
        });
        let mut joined = Vec::with_capacity(all.len());
        for run in results {
            joined.extend(run?);
        }
        Ok(joined)
    }

    pub fn into_module(mut self) -> Read<Module> {
        let bodies = self.each_definition(|scratch: &mut Scratch, definition| {
            let mut function = Function::new(definition.id, &[]);
            function.reserve(definition.bits() / BITS_PER_VALUE);
            let remainder = body::read(&self, definition, &mut function, scratch)?;
            Ok((function, remainder))
        })?;
        let (mut functions, mut addresses) = (Vec::with_capacity(bodies.len()), Vec::new());
        for (function, remainder) in bodies {
            globals::attach(self.cx.global_mut(function.id()), &remainder.attachments);
            addresses.extend(remainder.foreign_addresses);
            functions.push((function, remainder.block_count));
        }
        for address in addresses {
            let index = functions.binary_search_by_key(&address.function, |body| body.0.id());
            let (function, block_count) = &mut functions[index.expect("the function has a body")];
            address.bind(&mut Editor::new(&self.cx, function), *block_count)?;
        }
        let functions = functions.into_iter().map(|body| body.0).collect();
        Ok(Module { context: self.cx, functions })
    }
}
