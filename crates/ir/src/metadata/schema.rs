//! The kinds of debug-info node and their fields: the one table behind reading and printing them.

use super::dwarf_names::{self as names, Names};
use super::{Field, FieldValue, MetadataNode};
use smallvec::SmallVec;

const VIRTUALITY_FLAGS: u64 = 3;
const DEFINITION_FLAG: u64 = 8;

#[derive(Clone, Copy)]
pub enum FieldType {
    /// An unsigned number, with its largest value.
    Unsigned(u64),
    /// A signed 32-bit number.
    Signed,
    /// A number of any size, held as a string of its digits.
    Digits,
    Bool,
    Text,
    Node,
    /// An unsigned number or a node.
    Size,
    /// A signed number, with its smallest value, or a node.
    Bound(i64),
    Enumerator(&'static Names),
    Flags(&'static Names),
    /// `{…}` without a `!`, held as a tuple that gets no number.
    List,
}

/// When a field is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    UnlessDefault,
    IfWritten,
    Always,
    /// The field is dropped or folded into another field, unless only bitcode has it.
    Never,
}

#[derive(Clone, Copy)]
pub struct FieldSpec {
    pub name: &'static str,
    pub ty: FieldType,
    pub presence: Presence,
    /// The default of a number. Nodes default to `null`, and strings to `""`.
    pub default: u64,
    pub is_required: bool,
    /// Whether `null` and `""` are refused.
    pub is_never_empty: bool,
    /// LLVM numbers a node's operands by rank, and those of equal rank as they are printed.
    pub rank: u8,
}

const fn field(name: &'static str, ty: FieldType) -> FieldSpec {
    let presence = Presence::UnlessDefault;
    FieldSpec { name, ty, presence, default: 0, is_required: false, is_never_empty: false, rank: 9 }
}

impl FieldSpec {
    /// Returns whether the text shows this value. Bitcode tells apart some nodes that print alike,
    /// such as one with a size of 0 and one with no size.
    pub fn is_printed(&self, value: FieldValue) -> bool {
        self.presence != Presence::Never
            && !matches!((self.ty, value), (FieldType::Size, FieldValue::Int(0)))
    }

    fn default_value(&self) -> FieldValue {
        use FieldType::*;
        match self.ty {
            Text | Node | List | Digits | Bound(_) => FieldValue::Null,
            _ => FieldValue::Int(self.default),
        }
    }

    const fn printed(self, presence: Presence) -> Self {
        FieldSpec { presence, ..self }
    }

    const fn always(self) -> Self {
        self.printed(Presence::Always)
    }

    const fn if_written(self) -> Self {
        self.printed(Presence::IfWritten)
    }

    const fn never(self) -> Self {
        self.printed(Presence::Never)
    }

    const fn default(self, default: u64) -> Self {
        FieldSpec { default, ..self }
    }

    /// LLVM leaves out a few such fields when they are empty, and then refuses its own text.
    const fn required(self) -> Self {
        FieldSpec { is_required: true, ..self.always() }
    }

    const fn never_empty(self) -> Self {
        FieldSpec { is_never_empty: true, ..self }
    }

    const fn rank(self, rank: u8) -> Self {
        FieldSpec { rank, ..self }
    }
}

const fn node(name: &'static str) -> FieldSpec {
    field(name, FieldType::Node)
}

const fn text(name: &'static str) -> FieldSpec {
    field(name, FieldType::Text)
}

const fn truth(name: &'static str) -> FieldSpec {
    field(name, FieldType::Bool)
}

const fn bits(name: &'static str, width: u32) -> FieldSpec {
    field(name, FieldType::Unsigned(u64::MAX >> (64 - width)))
}

const fn one_of(name: &'static str, names: &'static Names) -> FieldSpec {
    field(name, FieldType::Enumerator(names))
}

const fn bound(name: &'static str) -> FieldSpec {
    field(name, FieldType::Bound(i64::MIN)).if_written()
}

const NAME: FieldSpec = text("name");
const LINE: FieldSpec = bits("line", 32);
const COLUMN: FieldSpec = bits("column", 16);
const ALIGN: FieldSpec = bits("align", 32);
const SCOPE: FieldSpec = node("scope");
const LOCAL_SCOPE: FieldSpec = SCOPE.required().never_empty();
const FILE: FieldSpec = node("file");
/// In types and scopes the file is numbered before the scope.
const FILE_FIRST: FieldSpec = FILE.rank(0);
const SIZE: FieldSpec = field("size", FieldType::Size).rank(2);
const OFFSET: FieldSpec = field("offset", FieldType::Size).rank(3);
const TYPE: FieldSpec = node("type");
const TAG: FieldSpec = one_of("tag", &names::TAGS);
const REQUIRED_TAG: FieldSpec = TAG.required();
const ENCODING: FieldSpec = one_of("encoding", &names::ENCODINGS);
const FLAGS: FieldSpec = field("flags", FieldType::Flags(&names::FLAGS));
const ANNOTATIONS: FieldSpec = node("annotations");

macro_rules! debug_kinds {
    ($($kind:ident = $name:literal [$($field:expr),* $(,)?])*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum DebugKind { $($kind),* }

        impl DebugKind {
            pub const ALL: &[DebugKind] = &[$(DebugKind::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(DebugKind::$kind => $name),* }
            }

            pub fn from_name(name: &str) -> Option<DebugKind> {
                match name {
                    $($name => Some(DebugKind::$kind),)*
                    _ => None,
                }
            }

            /// Returns the fields in the order in which they are printed.
            #[inline]
            pub fn fields(self) -> &'static [FieldSpec] {
                static FIELDS: [&[FieldSpec]; DebugKind::ALL.len()] = [$(&[$($field),*]),*];
                FIELDS[self as usize]
            }
        }
    };
}

debug_kinds! {
    // Only its syntax is here: the node is a `MetadataNode::Location`.
    Location = "DILocation" [
        LINE.always(), COLUMN, LOCAL_SCOPE, node("inlinedAt"), truth("isImplicitCode"),
        bits("atomGroup", 64), bits("atomRank", 8),
    ]
    AssignId = "DIAssignID" []
    Generic = "GenericDINode" [REQUIRED_TAG, text("header"), field("operands", FieldType::List)]
    Subrange = "DISubrange" [
        field("count", FieldType::Bound(-1)).if_written().never_empty(), bound("lowerBound"),
        bound("upperBound"), bound("stride"),
    ]
    GenericSubrange = "DIGenericSubrange" [
        bound("count"), bound("lowerBound"), bound("upperBound"), bound("stride"),
    ]
    Enumerator = "DIEnumerator" [
        NAME.required(), field("value", FieldType::Digits).required(), truth("isUnsigned"),
        // Only bitcode has this field.
        bits("bit width", 32).never(),
    ]
    BasicType = "DIBasicType" [
        TAG.default(0x24), NAME, SIZE, ALIGN, bits("dataSize", 32), ENCODING,
        bits("num_extra_inhabitants", 32), FLAGS,
    ]
    FixedPointType = "DIFixedPointType" [
        TAG.default(0x24), NAME, SIZE, ALIGN, ENCODING, FLAGS,
        one_of("kind", &names::FIXED_POINT_KINDS).always(), field("factor", FieldType::Signed),
        field("numerator", FieldType::Digits), field("denominator", FieldType::Digits),
    ]
    StringType = "DIStringType" [
        TAG.default(0x12), NAME, node("stringLength"), node("stringLengthExpression"),
        node("stringLocationExpression"), SIZE, ALIGN, ENCODING,
    ]
    DerivedType = "DIDerivedType" [
        REQUIRED_TAG, NAME, SCOPE.rank(1), FILE_FIRST, LINE, node("baseType").required(),
        SIZE, ALIGN, OFFSET, FLAGS, node("extraData"),
        bits("dwarfAddressSpace", 32).default(u32::MAX as u64), ANNOTATIONS, bits("ptrAuthKey", 3),
        truth("ptrAuthIsAddressDiscriminated").if_written(), bits("ptrAuthExtraDiscriminator", 16),
        truth("ptrAuthIsaPointer").if_written(), truth("ptrAuthAuthenticatesNullValues").if_written(),
    ]
    SubrangeType = "DISubrangeType" [
        NAME, SCOPE.rank(1), FILE_FIRST, LINE, SIZE, ALIGN, FLAGS, node("baseType").always(),
        bound("lowerBound"), bound("upperBound"), bound("stride"), bound("bias"),
    ]
    CompositeType = "DICompositeType" [
        REQUIRED_TAG, NAME, SCOPE.rank(1), FILE_FIRST, LINE, node("baseType"), SIZE, ALIGN, OFFSET,
        bits("num_extra_inhabitants", 32), FLAGS, node("elements"),
        one_of("runtimeLang", &names::LANGUAGES), node("vtableHolder"), node("templateParams"),
        text("identifier"), node("discriminator"), node("dataLocation"), node("associated"),
        node("allocated"), bound("rank"), ANNOTATIONS, node("specification"),
        one_of("enumKind", &names::ENUM_KINDS).if_written(), node("bitStride"),
    ]
    SubroutineType = "DISubroutineType" [
        FLAGS, one_of("cc", &names::CONVENTIONS), node("types").required(),
    ]
    File = "DIFile" [
        text("filename").required(), text("directory").required(),
        one_of("checksumkind", &names::CHECKSUM_KINDS).if_written(), text("checksum").if_written(),
        text("source").if_written(),
    ]
    CompileUnit = "DICompileUnit" [
        one_of("language", &names::LANGUAGES).if_written(),
        one_of("sourceLanguageName", &names::LANGUAGE_NAMES).if_written(),
        bits("sourceLanguageVersion", 32), FILE.required().never_empty(), text("producer"),
        truth("isOptimized").always(), text("flags"), bits("runtimeVersion", 32).always(),
        text("splitDebugFilename"), one_of("emissionKind", &names::EMISSION_KINDS).always(),
        node("enums"), node("retainedTypes"), node("globals"), node("imports"), node("macros"),
        bits("dwoId", 64), truth("splitDebugInlining").default(1), truth("debugInfoForProfiling"),
        one_of("nameTableKind", &names::NAME_TABLE_KINDS), truth("rangesBaseAddress"),
        text("sysroot"), text("sdk"),
    ]
    Subprogram = "DISubprogram" [
        NAME, text("linkageName"), SCOPE.always().rank(1), FILE_FIRST, LINE, TYPE.rank(2),
        bits("scopeLine", 32), node("containingType").rank(6), bits("virtualIndex", 32),
        field("thisAdjustment", FieldType::Signed), FLAGS,
        field("spFlags", FieldType::Flags(&names::SUBPROGRAM_FLAGS)).always(), node("unit").rank(3),
        node("templateParams"), node("declaration").rank(4), node("retainedNodes").rank(5),
        node("thrownTypes"), ANNOTATIONS, text("targetFuncName"), truth("keyInstructions"),
        truth("isLocal").never(), truth("isDefinition").default(1).never(),
        truth("isOptimized").never(), one_of("virtuality", &names::VIRTUALITIES).never(),
    ]
    LexicalBlock = "DILexicalBlock" [LOCAL_SCOPE, FILE_FIRST, LINE, COLUMN]
    LexicalBlockFile = "DILexicalBlockFile" [
        LOCAL_SCOPE, FILE_FIRST, bits("discriminator", 32).required(),
    ]
    Namespace = "DINamespace" [NAME, SCOPE.required(), truth("exportSymbols")]
    CommonBlock = "DICommonBlock" [
        SCOPE.required(), node("declaration").always(), NAME, FILE, LINE,
    ]
    Macro = "DIMacro" [
        one_of("type", &names::MACRO_KINDS).required(), LINE, NAME.required(), text("value"),
    ]
    MacroFile = "DIMacroFile" [
        one_of("type", &names::MACRO_KINDS).never(), LINE, FILE.required(), node("nodes"),
    ]
    Module = "DIModule" [
        SCOPE.required(), NAME.required(), text("configMacros"), text("includePath"),
        text("apinotes"), FILE_FIRST, LINE, truth("isDecl"),
    ]
    TemplateTypeParameter = "DITemplateTypeParameter" [
        NAME, TYPE.required(), truth("defaulted"),
    ]
    TemplateValueParameter = "DITemplateValueParameter" [
        TAG.default(0x30), NAME, TYPE, truth("defaulted"), node("value").required(),
    ]
    GlobalVariable = "DIGlobalVariable" [
        NAME.never_empty(), text("linkageName"), SCOPE.always(), FILE, LINE, TYPE,
        truth("isLocal").always(), truth("isDefinition").default(1).always(), node("declaration"),
        node("templateParams"), ALIGN, ANNOTATIONS,
    ]
    LocalVariable = "DILocalVariable" [
        NAME, bits("arg", 16), LOCAL_SCOPE, FILE, LINE, TYPE, FLAGS, ALIGN, ANNOTATIONS,
    ]
    Label = "DILabel" [
        LOCAL_SCOPE, NAME.required(), FILE.required(), LINE.required(), COLUMN, truth("isArtificial"),
        bits("coroSuspendIdx", 32).if_written(),
    ]
    GlobalVariableExpression = "DIGlobalVariableExpression" [
        node("var").required().never_empty(), node("expr").required().never_empty(),
    ]
    ObjCProperty = "DIObjCProperty" [
        NAME, FILE, LINE, text("setter"), text("getter"), bits("attributes", 32), TYPE,
    ]
    ImportedEntity = "DIImportedEntity" [
        REQUIRED_TAG, NAME, SCOPE.required(), node("entity"), FILE, LINE, node("elements"),
    ]
}

impl DebugKind {
    /// Returns the index of the field with this name, which it must have.
    pub fn field_index(self, name: &str) -> usize {
        self.fields().iter().position(|field| field.name == name).expect("a field of this kind")
    }

    /// The most fields that any kind has.
    pub const MAX_FIELDS: usize = 26;

    /// Returns whether LLVM allows only a `distinct` node with these fields.
    pub fn must_be_distinct(self, written: &[Option<FieldValue>; Self::MAX_FIELDS]) -> bool {
        match self {
            DebugKind::Subprogram => matches!(
                written[self.field_index("spFlags")],
                Some(FieldValue::Int(flags)) if flags & DEFINITION_FLAG != 0
            ),
            _ => matches!(self, DebugKind::CompileUnit | DebugKind::AssignId),
        }
    }

    /// Builds a node with the fields that LLVM prints, from those that were written.
    pub fn node(self, written: &[Option<FieldValue>; Self::MAX_FIELDS]) -> MetadataNode {
        let mut fields = SmallVec::<[Field; 16]>::new();
        for (index, (spec, &written)) in self.fields().iter().zip(written).enumerate() {
            if written.is_none() && spec.presence != Presence::Always {
                continue;
            }
            let value = match spec.presence {
                Presence::UnlessDefault => written.filter(|&value| value != spec.default_value()),
                Presence::IfWritten if matches!(spec.ty, FieldType::Text) => written,
                Presence::IfWritten => written.filter(|&value| value != FieldValue::Null),
                Presence::Always => Some(written.unwrap_or_else(|| spec.default_value())),
                Presence::Never => None,
            };
            fields.extend(value.map(|value| Field { index: index as u8, value }));
        }
        if self == DebugKind::Subprogram
            && let Some(FieldValue::Int(flags)) = written[self.field_index("spFlags")]
            && flags & VIRTUALITY_FLAGS != 0
        {
            // A virtual function shows its index even if that is 0.
            let index = self.field_index("virtualIndex") as u8;
            if let Err(place) = fields.binary_search_by_key(&index, |field| field.index) {
                fields.insert(place, Field { index, value: FieldValue::Int(0) });
            }
        }
        MetadataNode::Debug(self, fields[..].into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_fits() {
        assert!(DebugKind::ALL.iter().all(|kind| kind.fields().len() <= DebugKind::MAX_FIELDS));
    }
}
