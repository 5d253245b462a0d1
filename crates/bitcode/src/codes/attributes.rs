//! The numbers of attributes.

use super::enumerations::Table;
use theriac_ir::AttrKind::{self, *};

pub const LIST: u32 = 2;
pub const GROUP: u32 = 3;

/// A group belongs to the function, to the result with 0, or to a parameter from 1 on.
pub const FUNCTION_SLOT: u64 = u32::MAX as u64;

// Each attribute in a group starts with its form.
pub const FLAG: u64 = 0;
pub const INT: u64 = 1;
pub const KEY: u64 = 3;
pub const KEY_AND_VALUE: u64 = 4;
pub const TYPE: u64 = 6;
pub const RANGE: u64 = 7;
pub const RANGE_LIST: u64 = 8;

// These attributes have been replaced by `captures` and `memory`.
pub const NO_CAPTURE: u64 = 11;
pub const ARGUMENT_MEMORY_ONLY: u64 = 45;
pub const INACCESSIBLE_MEMORY_ONLY: u64 = 49;
pub const INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY: u64 = 50;

/// The top byte of `memory` is a version. Version 0 has no `errnomem`.
pub const MEMORY_VERSION: u64 = 1 << 56;

#[rustfmt::skip]
pub const KINDS: Table<AttrKind> = Table { what: "attribute", rows: &[
    (1, Align), (2, AlwaysInline), (3, ByVal), (4, InlineHint), (5, InReg), (6, MinSize),
    (7, Naked), (8, Nest), (9, NoAlias), (10, NoBuiltin), (12, NoDuplicate), (13, NoImplicitFloat),
    (14, NoInline), (15, NonLazyBind), (16, NoRedZone), (17, NoReturn), (18, NoUnwind),
    (19, OptSize), (20, ReadNone), (21, ReadOnly), (22, Returned), (23, ReturnsTwice), (24, SExt),
    (25, AlignStack), (26, StackProtect), (27, StackProtectReq), (28, StackProtectStrong),
    (29, StructRet), (30, SanitizeAddress), (31, SanitizeThread), (32, SanitizeMemory),
    (33, UWTable), (34, ZExt), (35, Builtin), (36, Cold), (37, OptNone), (38, InAlloca),
    (39, NonNull), (40, JumpTable), (41, Dereferenceable), (42, DereferenceableOrNull),
    (43, Convergent), (44, SafeStack), (46, SwiftSelf), (47, SwiftError), (48, NoRecurse),
    (51, AllocSize), (52, WriteOnly), (53, Speculatable), (54, StrictFP), (55, SanitizeHWAddress),
    (56, NoCfCheck), (57, OptForFuzzing), (58, ShadowCallStack), (59, SpeculativeLoadHardening),
    (60, ImmArg), (61, WillReturn), (62, NoFree), (63, NoSync), (64, SanitizeMemTag),
    (65, Preallocated), (66, NoMerge), (67, NullPointerIsValid), (68, NoUndef), (69, ByRef),
    (70, MustProgress), (71, NoCallback), (72, Hot), (73, NoProfile), (74, VScaleRange),
    (75, SwiftAsync), (76, NoSanitizeCoverage), (77, ElementType),
    (78, DisableSanitizerInstrumentation), (79, NoSanitizeBounds), (80, AllocAlign), (81, AllocPtr),
    (82, AllocKind), (83, PresplitCoroutine), (84, FnRetThunkExtern), (85, SkipProfile),
    (86, Memory), (87, NoFPClass), (88, OptDebug), (89, Writable),
    (90, CoroDestroyOnlyWhenComplete), (91, DeadOnUnwind), (92, Range),
    (93, SanitizeNumericalStability), (94, Initializes), (95, HybridPatchable),
    (96, SanitizeRealtime), (97, SanitizeRealtimeBlocking), (98, CoroElideSafe), (99, NoExt),
    (100, NoDivergenceSource), (101, SanitizeType), (102, Captures), (103, DeadOnReturn),
    (104, SanitizeAllocToken), (105, NoCreateUndefOrPoison),
] };

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_has_a_number_of_its_own() {
        for &kind in AttrKind::ALL {
            assert_eq!(KINDS.decode(KINDS.encode(kind)).unwrap(), kind);
        }
    }
}
