//! Metadata nodes, and the kinds under which instructions and globals attach them.

use crate::Value;
use crate::intern::Interner;
use std::num::NonZeroU32;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Metadata(NonZeroU32);

impl Metadata {
    #[inline]
    pub fn from_index(index: u32) -> Metadata {
        Metadata(NonZeroU32::MIN.saturating_add(index))
    }

    /// A dense index, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The name in `!name !0`. The fixed kinds are numbered, and so ordered, as in LLVM.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct MetadataKind(pub u32);

macro_rules! fixed_kinds {
    ($($constant:ident = $name:literal),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Numbering { $($constant),* }

        impl MetadataKind {
            $(pub const $constant: MetadataKind = MetadataKind(Numbering::$constant as u32);)*
            pub const FIXED_NAMES: &[&str] = &[$($name),*];
        }
    };
}

fixed_kinds! {
    DBG = "dbg", TBAA = "tbaa", PROF = "prof", FPMATH = "fpmath", RANGE = "range",
    TBAA_STRUCT = "tbaa.struct", INVARIANT_LOAD = "invariant.load", ALIAS_SCOPE = "alias.scope",
    NOALIAS = "noalias", NONTEMPORAL = "nontemporal",
    PARALLEL_LOOP_ACCESS = "llvm.mem.parallel_loop_access", NONNULL = "nonnull",
    DEREFERENCEABLE = "dereferenceable", DEREFERENCEABLE_OR_NULL = "dereferenceable_or_null",
    MAKE_IMPLICIT = "make.implicit", UNPREDICTABLE = "unpredictable",
    INVARIANT_GROUP = "invariant.group", ALIGN = "align", LOOP = "llvm.loop", TYPE = "type",
    SECTION_PREFIX = "section_prefix", ABSOLUTE_SYMBOL = "absolute_symbol",
    ASSOCIATED = "associated", CALLEES = "callees", IRR_LOOP = "irr_loop",
    ACCESS_GROUP = "llvm.access.group", CALLBACK = "callback",
    PRESERVE_ACCESS_INDEX = "llvm.preserve.access.index", VCALL_VISIBILITY = "vcall_visibility",
    NOUNDEF = "noundef", ANNOTATION = "annotation", NOSANITIZE = "nosanitize",
    FUNC_SANITIZE = "func_sanitize", EXCLUDE = "exclude", MEMPROF = "memprof",
    CALLSITE = "callsite", KCFI_TYPE = "kcfi_type", PCSECTIONS = "pcsections",
    DI_ASSIGN_ID = "DIAssignID", CORO_OUTSIDE_FRAME = "coro.outside.frame", MMRA = "mmra",
    NOALIAS_ADDRSPACE = "noalias.addrspace", CALLEE_TYPE = "callee_type", NOFREE = "nofree",
    CAPTURES = "captures", ALLOC_TOKEN = "alloc_token", IMPLICIT_REF = "implicit.ref",
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Attachment {
    pub kind: MetadataKind,
    pub node: Metadata,
}

/// A `!DILocation`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    pub line: u32,
    pub column: u16,
    pub scope: Metadata,
    pub inlined_at: Option<Metadata>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
enum Node {
    String(Box<[u8]>),
    Constant(Value),
    Tuple(Box<[Option<Metadata>]>),
    Location(Location),
    Expression(Box<[u64]>),
}

/// Equal nodes that are not `distinct` have one handle.
#[derive(Clone, Default)]
pub struct MetadataTable {
    nodes: Interner<Node>,
}

impl MetadataTable {
    fn node(&self, metadata: Metadata) -> &Node {
        self.nodes.get(metadata.index() as u32)
    }

    fn intern(&self, node: Node) -> Metadata {
        Metadata::from_index(self.nodes.intern(node))
    }

    pub fn string(&self, metadata: Metadata) -> Option<&[u8]> {
        if let Node::String(text) = self.node(metadata) { Some(text) } else { None }
    }

    pub fn constant(&self, metadata: Metadata) -> Option<Value> {
        if let Node::Constant(value) = self.node(metadata) { Some(*value) } else { None }
    }

    /// The operands of a `!{…}`; `None` among them is `null`.
    pub fn tuple(&self, metadata: Metadata) -> Option<&[Option<Metadata>]> {
        if let Node::Tuple(operands) = self.node(metadata) { Some(operands) } else { None }
    }

    pub fn location(&self, metadata: Metadata) -> Option<Location> {
        if let Node::Location(location) = self.node(metadata) { Some(*location) } else { None }
    }

    /// The DWARF operations and arguments of a `!DIExpression`.
    pub fn expression(&self, metadata: Metadata) -> Option<&[u64]> {
        if let Node::Expression(elements) = self.node(metadata) { Some(elements) } else { None }
    }

    pub fn tuple_operand(&self, tuple: Metadata, index: usize) -> Option<Metadata> {
        *self.tuple(tuple)?.get(index)?
    }

    pub fn tuple_constant(&self, tuple: Metadata, index: usize) -> Option<Value> {
        self.constant(self.tuple_operand(tuple, index)?)
    }

    pub fn intern_string(&self, text: &[u8]) -> Metadata {
        self.intern(Node::String(text.into()))
    }

    pub fn intern_constant(&self, value: Value) -> Metadata {
        self.intern(Node::Constant(value))
    }

    pub fn intern_tuple(&self, operands: &[Option<Metadata>]) -> Metadata {
        self.intern(Node::Tuple(operands.into()))
    }

    pub fn intern_location(&self, location: Location) -> Metadata {
        self.intern(Node::Location(location))
    }

    pub fn intern_expression(&self, elements: &[u64]) -> Metadata {
        self.intern(Node::Expression(elements.into()))
    }
}
