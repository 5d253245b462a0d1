//! Metadata: strings, constants, tuples and debug-info nodes.

pub mod dwarf_names;
mod kind;
pub mod node_graph;
mod schema;

pub use kind::{Attachment, MetadataKind};
pub use schema::{DebugKind, FieldSpec, FieldType, Presence};

use crate::Value;
use crate::intern::Interner;
use smallvec::SmallVec;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Metadata(NonZeroU32);

impl Metadata {
    #[inline]
    pub const fn from_index(index: u32) -> Metadata {
        Metadata(NonZeroU32::MIN.saturating_add(index))
    }

    /// Returns a dense index, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// A `!DILocation`.
#[doc(alias("DILocation", "DebugLoc"))]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    pub line: u32,
    pub column: u16,
    pub scope: Metadata,
    pub inlined_at: Option<Metadata>,
    pub is_implicit_code: bool,
    pub atom_group: u64,
    pub atom_rank: u8,
}

impl Location {
    pub fn new(line: u32, column: u16, scope: Metadata, inlined_at: Option<Metadata>) -> Location {
        Location {
            line,
            column,
            scope,
            inlined_at,
            is_implicit_code: false,
            atom_group: 0,
            atom_rank: 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FieldValue {
    /// A number, a truth value, an enumerator or flags. Signed numbers are sign-extended.
    Int(u64),
    /// A node, a string or a constant.
    Metadata(Metadata),
    Null,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Field {
    /// The field's index in [`DebugKind::fields`].
    pub index: u8,
    pub value: FieldValue,
}

#[doc(alias = "MDNode")]
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum MetadataNode {
    String(Box<[u8]>),
    Constant(Value),
    Tuple(Box<[Option<Metadata>]>),
    Location(Location),
    Expression(Box<[u64]>),
    /// Any other `!DI…` node, with the fields that are printed, in their order. One from bitcode
    /// may have [others](FieldSpec::is_printed) too.
    Debug(DebugKind, Box<[Field]>),
}

impl MetadataNode {
    /// Visits the node's operands in the order in which LLVM numbers them. Strings in fields are
    /// skipped.
    #[inline]
    pub fn for_each_operand(&self, mut visit: impl FnMut(Metadata)) {
        match self {
            Self::Tuple(operands) => operands.iter().flatten().copied().for_each(visit),
            Self::Location(location) => {
                visit(location.scope);
                location.inlined_at.map(visit);
            }
            Self::Debug(kind, fields) => {
                let specs = kind.fields();
                let mut operands = SmallVec::<[(u8, Metadata); 16]>::new();
                for field in fields {
                    if let FieldValue::Metadata(operand) = field.value
                        && let spec = &specs[usize::from(field.index)]
                        && !matches!(spec.ty, FieldType::Text)
                    {
                        operands.push((spec.rank, operand));
                    }
                }
                operands.sort_by_key(|operand| operand.0);
                operands.into_iter().for_each(|operand| visit(operand.1));
            }
            Self::String(_) | Self::Constant(_) | Self::Expression(_) => {}
        }
    }

    /// Replaces each reference to other metadata, in no set order.
    #[inline]
    pub fn map_operands(&mut self, mut replace: impl FnMut(Metadata) -> Metadata) {
        let mut update = |operand: &mut Metadata| *operand = replace(*operand);
        match self {
            Self::Tuple(operands) => operands.iter_mut().flatten().for_each(update),
            Self::Location(location) => {
                update(&mut location.scope);
                location.inlined_at.iter_mut().for_each(update);
            }
            Self::Debug(_, fields) => {
                for field in fields {
                    if let FieldValue::Metadata(operand) = &mut field.value {
                        update(operand);
                    }
                }
            }
            Self::String(_) | Self::Constant(_) | Self::Expression(_) => {}
        }
    }

    /// Returns a field of a `!DI…` node, by its name in the text.
    pub fn field(&self, name: &str) -> Option<FieldValue> {
        let Self::Debug(kind, fields) = self else { return None };
        let is_named = |field: &&Field| kind.fields()[usize::from(field.index)].name == name;
        fields.iter().find(is_named).map(|field| field.value)
    }
}

/// A definition of the form `!name = !{…}`.
#[doc(alias = "NamedMDNode")]
#[derive(Clone, Debug)]
pub struct NamedMetadata {
    pub name: Box<[u8]>,
    pub operands: Vec<Metadata>,
}

#[derive(Clone)]
struct Entry {
    node: MetadataNode,
    is_distinct: bool,
}

struct CustomKind {
    name: Box<[u8]>,
    first_mention: AtomicUsize,
}

impl Clone for CustomKind {
    fn clone(&self) -> Self {
        CustomKind {
            name: self.name.clone(),
            first_mention: self.first_mention.load(Relaxed).into(),
        }
    }
}

/// The metadata of a module. Equal nodes that are not `distinct` have one handle.
#[derive(Clone, Default)]
pub struct MetadataTable {
    /// The named metadata, in the order in which it is printed.
    named: Vec<NamedMetadata>,
    /// Caches the `SemanticInterposition` module flag until `named` changes.
    pub(crate) semantic_interposition: OnceLock<bool>,
    nodes: Interner<Entry>,
    kinds: Interner<CustomKind>,
    constants: boxcar::Vec<Value>,
}

impl MetadataTable {
    /// Returns one more than the largest [`Metadata::index`].
    pub fn count(&self) -> usize {
        self.nodes.len() as usize
    }

    #[inline]
    pub fn node(&self, metadata: Metadata) -> &MetadataNode {
        &self.nodes.get(metadata.index() as u32).node
    }

    #[inline]
    pub fn is_distinct(&self, metadata: Metadata) -> bool {
        self.nodes.get(metadata.index() as u32).is_distinct
    }

    pub fn intern(&self, node: MetadataNode) -> Metadata {
        // A string hashes as its bytes alone, so that it can be looked up without a copy.
        if let MetadataNode::String(text) = &node {
            return self.intern_string(text);
        }
        let build = |node| {
            if let MetadataNode::Constant(value) = node {
                self.constants.push(value);
            }
            Entry { node, is_distinct: false }
        };
        Metadata::from_index(self.nodes.intern_by(node, |entry, node| entry.node == *node, build))
    }

    /// Adds a `distinct` node. `build` gets its handle, since a loop's node names itself.
    pub fn add_distinct(&self, build: impl FnOnce(Metadata) -> MetadataNode) -> Metadata {
        let entry = |index| Entry { node: build(Metadata::from_index(index)), is_distinct: true };
        Metadata::from_index(self.nodes.push_distinct_with(entry))
    }

    /// Reserves a handle for a node on a cycle. [`MetadataTable::fill`] gives it its contents.
    pub fn reserve(&self) -> Metadata {
        self.add_distinct(|_| MetadataNode::Tuple(Box::default()))
    }

    pub fn fill(&mut self, reserved: Metadata, node: MetadataNode, is_distinct: bool) {
        let index = reserved.index() as u32;
        *self.nodes.get_mut(index) = Entry { node, is_distinct };
        if !is_distinct {
            self.nodes.register(index, self.node(reserved));
        }
    }

    pub fn string(&self, metadata: Metadata) -> Option<&[u8]> {
        if let MetadataNode::String(text) = self.node(metadata) { Some(text) } else { None }
    }

    pub fn constant(&self, metadata: Metadata) -> Option<Value> {
        if let MetadataNode::Constant(value) = self.node(metadata) { Some(*value) } else { None }
    }

    /// Returns every constant that some metadata holds, in no set order.
    pub fn constants(&self) -> impl Iterator<Item = Value> {
        self.constants.iter().map(|(_, &value)| value)
    }

    /// Returns the operands of a `!{…}`; `None` among them is `null`.
    pub fn tuple(&self, metadata: Metadata) -> Option<&[Option<Metadata>]> {
        if let MetadataNode::Tuple(operands) = self.node(metadata) { Some(operands) } else { None }
    }

    pub fn location(&self, metadata: Metadata) -> Option<Location> {
        if let MetadataNode::Location(location) = self.node(metadata) {
            Some(*location)
        } else {
            None
        }
    }

    /// Returns the DWARF operations and arguments of a `!DIExpression`.
    pub fn expression(&self, metadata: Metadata) -> Option<&[u64]> {
        if let MetadataNode::Expression(elements) = self.node(metadata) {
            Some(elements)
        } else {
            None
        }
    }

    /// Returns the kind of a `!DI…` node. Locations and expressions have none.
    pub fn debug_kind(&self, metadata: Metadata) -> Option<DebugKind> {
        if let MetadataNode::Debug(kind, _) = self.node(metadata) { Some(*kind) } else { None }
    }

    /// Returns a field of a `!DI…` node that holds a node or a string, such as `"scope"` or
    /// `"name"`.
    pub fn node_field(&self, metadata: Metadata, name: &str) -> Option<Metadata> {
        match self.node(metadata).field(name)? {
            FieldValue::Metadata(operand) => Some(operand),
            _ => None,
        }
    }

    /// Returns a field of a `!DI…` node that holds a number. Most are left out when they are 0.
    pub fn int_field(&self, metadata: Metadata, name: &str) -> Option<u64> {
        match self.node(metadata).field(name)? {
            FieldValue::Int(value) => Some(value),
            _ => None,
        }
    }

    /// Returns the size in bits of a `!DILocalVariable`, seen through typedefs and qualifiers.
    pub fn variable_size(&self, variable: Metadata) -> Option<u64> {
        let base = |&ty: &Metadata| {
            self.node_field(ty, "baseType")
                .filter(|_| self.debug_kind(ty) == Some(DebugKind::DerivedType))
        };
        // The bound ends a cycle of typedefs.
        let mut types = std::iter::successors(self.node_field(variable, "type"), base).take(256);
        types.find_map(|ty| self.int_field(ty, "size").filter(|&size| size != 0))
    }

    pub fn tuple_operand(&self, tuple: Metadata, index: usize) -> Option<Metadata> {
        *self.tuple(tuple)?.get(index)?
    }

    pub fn tuple_constant(&self, tuple: Metadata, index: usize) -> Option<Value> {
        self.constant(self.tuple_operand(tuple, index)?)
    }

    pub fn named(&self) -> &[NamedMetadata] {
        &self.named
    }

    pub fn named_mut(&mut self) -> &mut Vec<NamedMetadata> {
        self.semantic_interposition.take();
        &mut self.named
    }

    /// Returns the operands of `!name = !{…}`.
    pub fn named_operands(&self, name: &str) -> &[Metadata] {
        let named = self.named.iter().find(|named| *named.name == *name.as_bytes());
        named.map_or(&[], |named| &named.operands)
    }

    /// Returns the value of an entry of `!llvm.module.flags`.
    pub fn module_flag(&self, key: &str) -> Option<Metadata> {
        let key_of = |flag| self.string(self.tuple_operand(flag, 1)?);
        let mut flags = self.named_operands("llvm.module.flags").iter();
        self.tuple_operand(*flags.find(|&&flag| key_of(flag) == Some(key.as_bytes()))?, 2)
    }

    pub fn intern_string(&self, text: &[u8]) -> Metadata {
        let is_same = |entry: &Entry, text: &&[u8]| matches!(&entry.node, MetadataNode::String(known) if **known == **text);
        let build =
            |text: &[u8]| Entry { node: MetadataNode::String(text.into()), is_distinct: false };
        Metadata::from_index(self.nodes.intern_by(text, is_same, build))
    }

    pub fn intern_constant(&self, value: Value) -> Metadata {
        self.intern(MetadataNode::Constant(value))
    }

    pub fn intern_tuple(&self, operands: &[Option<Metadata>]) -> Metadata {
        self.intern(MetadataNode::Tuple(operands.into()))
    }

    pub fn intern_location(&self, location: Location) -> Metadata {
        self.intern(MetadataNode::Location(location))
    }

    pub fn intern_expression(&self, elements: &[u64]) -> Metadata {
        self.intern(MetadataNode::Expression(elements.into()))
    }

    /// Interns a kind that is mentioned at a byte offset of the input. Custom kinds print in the
    /// order of their first mentions, which does not depend on thread timing.
    pub fn kind(&self, name: &[u8], mention: usize) -> MetadataKind {
        let fixed = MetadataKind::FIXED_NAMES;
        if let Some(index) = fixed.iter().position(|known| known.as_bytes() == name) {
            return MetadataKind(index as u32);
        }
        let build = |name: &[u8]| CustomKind { name: name.into(), first_mention: mention.into() };
        let index = self.kinds.intern_by(name, |known, name| *known.name == **name, build);
        self.kinds.get(index).first_mention.fetch_min(mention, Relaxed);
        MetadataKind(fixed.len() as u32 + index)
    }

    fn custom_kind(&self, kind: MetadataKind) -> Option<&CustomKind> {
        kind.0
            .checked_sub(MetadataKind::FIXED_NAMES.len() as u32)
            .map(|index| self.kinds.get(index))
    }

    pub fn kind_name(&self, kind: MetadataKind) -> &[u8] {
        let fixed = || MetadataKind::FIXED_NAMES[kind.0 as usize].as_bytes();
        self.custom_kind(kind).map_or_else(fixed, |custom| &custom.name)
    }

    /// Returns a key that sorts kinds into the order in which they are printed.
    pub fn kind_order(&self, kind: MetadataKind) -> (bool, usize) {
        let custom = self.custom_kind(kind);
        custom.map_or((false, kind.0 as usize), |custom| (true, custom.first_mention.load(Relaxed)))
    }
}
