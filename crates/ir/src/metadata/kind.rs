//! The kinds under which instructions and globals attach metadata.

use super::Metadata;

/// The name in `!name !0`. The fixed kinds are numbered, and so ordered, as in LLVM; the
/// others come after them, in no set order.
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
