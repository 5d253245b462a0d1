//! One thread's parser, and the symbol tables that all threads share.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{AttrSet, CallSiteId, Context, GlobalId, Metadata, MetadataNode, Type, Value};

use super::calls::CallShape;
use super::cursor::{Cursor, Name};
use super::number_map::NumberMap;
use super::outline::{Span, TOP_LEVEL};
use crate::error::{Fault, Parsed, fail};
use crate::limits;

/// What the module's names stand for.
#[derive(Default)]
pub struct Symbols<'t> {
    pub text: &'t [u8],
    pub lenient: bool,
    /// Whether templates may be used, which is so if an error makes the file be read again without
    /// them.
    pub uses_templates: bool,
    pub types: FxHashMap<Name<'t>, Type>,
    pub has_all_types: bool,
    pub comdats: FxHashMap<Name<'t>, u32>,
    pub attribute_groups: NumberMap<AttrSet>,
    /// Named globals are found through the context.
    pub numbered_globals: NumberMap<GlobalId>,
    /// What a use of each global needs to know.
    pub uses: Vec<GlobalUse>,
    pub nodes: NumberMap<Metadata>,
    /// How many `!N =` definitions there are.
    pub node_count: usize,
    pub notes: Mutex<Notes<'t>>,
}

/// What a use of a global needs to know, kept apart so that it stays in the cache.
#[derive(Clone, Copy)]
pub struct GlobalUse {
    pub ty: Type,
    /// The operation that a call becomes, if it has this function type.
    pub operation: Option<(Op, Type)>,
    /// Whether this is an intrinsic that an upgrade replaces, so that it can only be called.
    pub is_outdated: bool,
}

impl GlobalUse {
    /// Returns whether the global has type `ty`, and needs no special handling as a callee or an
    /// operand.
    #[inline]
    pub fn is_ordinary(self, ty: Type) -> bool {
        self.ty == ty && self.operation.is_none() && !self.is_outdated
    }
}

/// The things that Compiler Explorer filters out.
#[derive(Clone, Copy)]
pub enum Filtered {
    AttributeGroup,
    Metadata,
    Comdat,
}

/// The rare findings that are dealt with once everything is read.
#[derive(Default)]
pub struct Notes<'t> {
    /// The first name without a definition. A syntax error may be its cause, and so takes
    /// precedence.
    pub undefined: Option<Fault>,
    /// The first warning for each of [`Filtered`].
    pub filtered: [Option<Fault>; 3],
    /// The warning that the properties of `module asm` are left out.
    pub assembly_properties: Option<Fault>,
    pub block_addresses: Vec<BlockAddress<'t>>,
    /// Nodes without a number that refer to nodes that are not built yet.
    pub inline_temporaries: Vec<MetadataNode>,
    pub calls_undeclared: bool,
}

impl Notes<'_> {
    pub fn is_clean(&self) -> bool {
        self.undefined.is_none()
            && self.filtered.iter().all(Option::is_none)
            && self.assembly_properties.is_none()
            && !self.calls_undeclared
    }
}

pub struct BlockAddress<'t> {
    pub at: usize,
    pub constant: Value,
    pub function: GlobalId,
    pub label: Name<'t>,
}

impl<'t> Symbols<'t> {
    pub fn notes(&self) -> MutexGuard<'_, Notes<'t>> {
        self.notes.lock().expect("no parser panics")
    }
}

pub struct Parser<'t, 'a> {
    pub cursor: Cursor<'t>,
    pub cx: &'a Context,
    pub symbols: &'a Symbols<'t>,
    depth: u32,
    // These caches avoid the shared tables, and parsing the same text again.
    pub known_types: FxHashMap<&'t [u8], Type>,
    /// Each set is cached with the length of the text that it takes up.
    pub known_attributes: FxHashMap<&'t [u8], (AttrSet, usize)>,
    pub known_calls: FxHashMap<CallShape, (CallSiteId, Type)>,
}

impl<'t> Deref for Parser<'t, '_> {
    type Target = Cursor<'t>;

    #[inline(always)]
    fn deref(&self) -> &Cursor<'t> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

fn keep_first(slot: &mut Option<Fault>, at: usize, message: impl FnOnce() -> String) {
    if slot.as_ref().is_none_or(|known| at < known.at()) {
        *slot = Some(Fault::new(at, message()));
    }
}

impl<'t, 'a> Parser<'t, 'a> {
    pub fn new(cx: &'a Context, symbols: &'a Symbols<'t>, at: usize) -> Self {
        Parser {
            cursor: Cursor::new(symbols.text, at),
            cx,
            symbols,
            depth: 0,
            known_types: FxHashMap::default(),
            known_attributes: FxHashMap::default(),
            known_calls: FxHashMap::default(),
        }
    }

    /// Runs `parse` one level of brackets deeper.
    #[inline]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            fail!(self.at, "this is nested deeper than the limit of {} levels", limits::NESTING);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Runs `parse` between `(` and `)`.
    #[inline]
    pub fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let result = parse(self)?;
        self.expect(b')').map(|()| result)
    }

    /// Reads items separated by commas, up to and including `close`.
    #[inline]
    pub fn list<T, Items: Default + Extend<T>>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Items> {
        let (mut items, mut is_first) = (Items::default(), true);
        while self.next_item(std::mem::take(&mut is_first), close)? {
            items.extend([item(self)?]);
        }
        Ok(items)
    }

    /// Checks that an entity ended where the outline says that the next one starts.
    pub fn finish(&self, span: &Span) -> Parsed<()> {
        match self.at {
            at if at == span.end => Ok(()),
            at if at < span.end => Err(self.expected(TOP_LEVEL)),
            _ => fail!(span.end, "expected the rest of the entity before this one"),
        }
    }

    #[cold]
    pub fn note_undefined(&self, at: usize, message: impl FnOnce() -> String) {
        keep_first(&mut self.symbols.notes().undefined, at, message);
    }

    /// Notes the use of something whose definition may have been filtered out.
    #[cold]
    pub fn note_filtered(&self, at: usize, kind: Filtered, name: &dyn std::fmt::Display) {
        let what = match kind {
            Filtered::AttributeGroup => format!("attribute group '#{name}'"),
            Filtered::Metadata => format!("metadata '!{name}'"),
            Filtered::Comdat => format!("comdat '${name}'"),
        };
        // LLVM itself reads on without an attribute group.
        if !self.symbols.lenient && !matches!(kind, Filtered::AttributeGroup) {
            return self.note_undefined(at, || format!("use of undefined {what}"));
        }
        keep_first(&mut self.symbols.notes().filtered[kind as usize], at, || {
            format!(
                "the {what} is not defined, so it and any others like it are left out, which can \
                 change the answer; in Compiler Explorer, turn the filters off"
            )
        });
    }

    pub fn type_text(&self, ty: Type) -> String {
        crate::print::type_to_string(self.cx, ty)
    }

    #[cold]
    pub fn wrong_type(&self, at: usize, what: &str, found: Type, wanted: Type) -> Fault {
        let (found, wanted) = (self.type_text(found), self.type_text(wanted));
        Fault::new(at, format!("{what} has type '{found}', but '{wanted}' is expected here"))
    }
}
