//! Where the fields of each kind of debug-info node stand in its record.
//!
//! A record starts with a header, whose lowest bit says `distinct`. Each further operand is a field
//! of [`DebugKind::fields`], whose type says whether it is a number or a reference. A field that has
//! been added since LLVM 14 is at the end, and may be missing.

use std::sync::LazyLock;
use theriac_ir::DebugKind::{self, *};

/// The bit of a compile unit's language that makes it a `sourceLanguageName`.
pub const NAMED_LANGUAGE: u64 = 1 << 63;
pub const NO_ENUM_KIND: u64 = u32::MAX as u64;
pub const NO_SUSPEND_INDEX: u64 = u64::MAX;
pub const ENUMERATOR_WIDTH: &str = "bit width";
pub const MACRO_START_FILE: u64 = 3;

/// The fields that share the operand of `ptrAuthKey`, each with its first bit and its width.
pub const POINTER_AUTHENTICATION: [(&str, u32, u32); 5] = [
    ("ptrAuthKey", 0, 4),
    ("ptrAuthIsAddressDiscriminated", 4, 1),
    ("ptrAuthExtraDiscriminator", 5, 16),
    ("ptrAuthIsaPointer", 21, 1),
    ("ptrAuthAuthenticatesNullValues", 22, 1),
];

/// Each kind with its code, the bits of the header that every version since LLVM 14 sets, and its
/// fields. A `_` is an operand that is no longer used.
#[rustfmt::skip]
const ROWS: &[(DebugKind, u32, u64, &str)] = &[
    (Generic, 12, 0, "tag _ header"),
    (Subrange, 13, 4, "count lowerBound upperBound stride"),
    (Enumerator, 14, 4, "_ name"),
    (BasicType, 15, 0, "tag name size align encoding flags num_extra_inhabitants dataSize"),
    (File, 16, 0, "filename directory checksumkind checksum source"),
    (DerivedType, 17, 0, "tag name file line scope baseType size align offset flags extraData \
        dwarfAddressSpace annotations ptrAuthKey"),
    (CompositeType, 18, 2, "tag name file line scope baseType size align offset flags elements \
        runtimeLang vtableHolder templateParams identifier discriminator dataLocation associated \
        allocated rank annotations num_extra_inhabitants specification enumKind bitStride"),
    (SubroutineType, 19, 2, "flags types cc"),
    (CompileUnit, 20, 1, "language file producer isOptimized flags runtimeVersion \
        splitDebugFilename emissionKind enums retainedTypes _ globals imports dwoId macros \
        splitDebugInlining debugInfoForProfiling nameTableKind rangesBaseAddress sysroot sdk \
        sourceLanguageVersion"),
    (Subprogram, 21, 6, "scope name linkageName file line type scopeLine containingType spFlags \
        virtualIndex flags unit templateParams declaration retainedNodes thisAdjustment \
        thrownTypes annotations targetFuncName keyInstructions"),
    (LexicalBlock, 22, 0, "scope file line column"),
    (LexicalBlockFile, 23, 0, "scope file discriminator"),
    (Namespace, 24, 0, "scope name"),
    (TemplateTypeParameter, 25, 0, "name type defaulted"),
    (TemplateValueParameter, 26, 0, "tag name type defaulted value"),
    (GlobalVariable, 27, 4, "scope name linkageName file line type isLocal isDefinition \
        declaration templateParams align annotations"),
    (LocalVariable, 28, 2, "scope name file line type arg flags align annotations"),
    (ObjCProperty, 30, 0, "name file line setter getter attributes type"),
    (ImportedEntity, 31, 0, "tag scope entity line name file elements"),
    (Module, 32, 0, "file scope name configMacros includePath apinotes line isDecl"),
    (Macro, 33, 0, "type line name value"),
    (MacroFile, 34, 0, "type line file nodes"),
    (GlobalVariableExpression, 37, 0, "var expr"),
    (Label, 40, 0, "scope name file line column coroSuspendIdx"),
    (StringType, 41, 0, "tag name stringLength stringLengthExpression stringLocationExpression \
        size align encoding"),
    (CommonBlock, 44, 0, "scope declaration name file line"),
    (GenericSubrange, 45, 0, "count lowerBound upperBound stride"),
    (AssignId, 47, 1, ""),
    (SubrangeType, 48, 0, "name file line scope size align flags baseType lowerBound upperBound \
        stride bias"),
    (FixedPointType, 49, 0, "tag name size align encoding flags kind factor"),
];

pub struct Layout {
    pub kind: DebugKind,
    pub code: u32,
    /// The bits that every header has.
    pub header: u64,
    /// The bit of the header that makes sizes and offsets references, and not numbers.
    pub size_bit: u64,
    /// The field that the second bit of the header holds, if any.
    pub header_field: Option<usize>,
    /// The field of each operand after the header.
    pub fields: Vec<Option<usize>>,
}

static LAYOUTS: LazyLock<Vec<Layout>> = LazyLock::new(|| {
    let layout = |&(kind, code, header, names): &(DebugKind, u32, u64, &str)| {
        let field = |name| (name != "_").then(|| kind.field_index(name));
        let size_bit = match kind {
            CompositeType => 4,
            BasicType | DerivedType | StringType | SubrangeType | FixedPointType => 2,
            _ => 0,
        };
        let header_field = match kind {
            Enumerator => field("isUnsigned"),
            Label => field("isArtificial"),
            Namespace => field("exportSymbols"),
            _ => None,
        };
        let fields = names.split_whitespace().map(field).collect();
        Layout { kind, code, header, size_bit, header_field, fields }
    };
    ROWS.iter().map(layout).collect()
});

impl Layout {
    pub fn of_code(code: u32) -> Option<&'static Layout> {
        ROWS.iter().position(|row| row.1 == code).map(|index| &LAYOUTS[index])
    }

    pub fn of_kind(kind: DebugKind) -> &'static Layout {
        &LAYOUTS[ROWS.iter().position(|row| row.0 == kind).expect("every kind has a layout")]
    }

    /// Returns the place of a field among the operands, of which the header is the first.
    pub fn place(&self, name: &str) -> usize {
        let field = Some(self.kind.field_index(name));
        1 + self.fields.iter().position(|&known| known == field).expect("the field has an operand")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_has_a_code_of_its_own() {
        for &kind in DebugKind::ALL.iter().filter(|&&kind| kind != Location) {
            assert_eq!(Layout::of_code(Layout::of_kind(kind).code).unwrap().kind, kind);
        }
    }
}
