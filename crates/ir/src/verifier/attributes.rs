//! Which attributes may stand where, on which types, and together.

use super::Check;
use crate::AttrKind::{self, *};
use crate::{Attr, AttrSet, Attrs, CallAttrs, Context, MemoryKind, Type};

const fn mask(kinds: &[AttrKind]) -> u128 {
    match kinds {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | mask(rest),
    }
}

const ON_RESULTS: u128 = mask(&[
    InReg,
    NoAlias,
    NoExt,
    NoUndef,
    NonNull,
    SExt,
    ZExt,
    Align,
    Dereferenceable,
    DereferenceableOrNull,
    NoFPClass,
    Range,
]);
const ON_VALUES_ONLY: u128 = ON_RESULTS & !mask(&[Align])
    | mask(&[
        AllocAlign,
        AllocPtr,
        DeadOnReturn,
        DeadOnUnwind,
        ImmArg,
        Nest,
        ReadNone,
        ReadOnly,
        WriteOnly,
        Returned,
        SwiftAsync,
        SwiftError,
        SwiftSelf,
        Writable,
        ByRef,
        ByVal,
        ElementType,
        InAlloca,
        StructRet,
        Captures,
        Initializes,
    ]);
const ON_PARAMETERS: u128 = ON_VALUES_ONLY | mask(&[Align, AlignStack, NoFree, Preallocated]);

const NEED_INTEGER: u128 = mask(&[AllocAlign, SExt, ZExt]);
const NEED_POINTER: u128 = mask(&[
    AllocPtr,
    DeadOnReturn,
    DeadOnUnwind,
    Nest,
    NoAlias,
    NonNull,
    ReadNone,
    ReadOnly,
    SwiftError,
    Writable,
    ByRef,
    ByVal,
    ElementType,
    InAlloca,
    Preallocated,
    StructRet,
    Captures,
    Dereferenceable,
    DereferenceableOrNull,
    Initializes,
]);
const PASSED_IN_MEMORY: [AttrKind; 5] = [ByVal, ByRef, InAlloca, Preallocated, StructRet];
const ON_ONE_PARAMETER: u128 =
    mask(&[Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError]);
/// The attributes of values that need no check beyond their position and type.
const PLAIN: u128 = mask(&[
    NoUndef,
    NonNull,
    NoAlias,
    Align,
    Dereferenceable,
    DereferenceableOrNull,
    Captures,
    NoFree,
    DeadOnReturn,
    DeadOnUnwind,
]);

const VALUE_CLASHES: [[AttrKind; 2]; 8] = [
    [InAlloca, ReadOnly],
    [StructRet, Returned],
    [ZExt, SExt],
    [ReadNone, ReadOnly],
    [ReadNone, WriteOnly],
    [ReadOnly, WriteOnly],
    [Writable, ReadNone],
    [Writable, ReadOnly],
];
const FUNCTION_CLASHES: [[AttrKind; 2]; 7] = [
    [NoInline, AlwaysInline],
    [OptSize, OptNone],
    [MinSize, OptNone],
    [OptDebug, OptNone],
    [OptSize, OptDebug],
    [MinSize, OptDebug],
    [SanitizeRealtime, SanitizeRealtimeBlocking],
];

fn first_name(kinds: u128) -> &'static str {
    AttrKind::ALL[kinds.trailing_zeros() as usize].name()
}

fn check_clashes(attrs: &Attrs, clashes: &[[AttrKind; 2]]) -> Check {
    for &[first, second] in clashes {
        require!(
            !(attrs.has(first) && attrs.has(second)),
            "Attributes '{} and {}' are incompatible!",
            first.name(),
            second.name()
        );
    }
    Ok(())
}

/// The attributes of a function or a call. A call's `params` include its variadic arguments.
pub(super) fn check_list(
    cx: &Context,
    list: &CallAttrs,
    result: Type,
    params: &[Type],
    is_intrinsic: bool,
) -> Check {
    require!(list.params.len() <= params.len(), "Attribute after last parameter!");
    if list.result != AttrSet::EMPTY {
        let attrs = cx.attrs(list.result);
        let stray = attrs.kind_mask() & !ON_RESULTS;
        require!(
            stray == 0,
            "Attribute '{}' does not apply to function return values",
            first_name(stray)
        );
        check_value(cx, attrs, result)?;
    }
    let mut seen = 0;
    for (index, (&set, &ty)) in list.params.iter().zip(params).enumerate() {
        let attrs = cx.attrs(set);
        let kinds = attrs.kind_mask();
        let stray = kinds & !ON_PARAMETERS;
        require!(stray == 0, "Attribute '{}' does not apply to parameters", first_name(stray));
        check_value(cx, attrs, ty)?;
        if kinds & !PLAIN == 0 {
            continue;
        }
        let repeated = seen & kinds & ON_ONE_PARAMETER;
        require!(repeated == 0, "More than one parameter has attribute {}!", first_name(repeated));
        seen |= kinds;
        require!(is_intrinsic || !attrs.has(ImmArg), "immarg attribute only applies to intrinsics");
        require!(
            !attrs.has(Returned) || can_return(cx, ty, result),
            "Incompatible argument and return types for 'returned' attribute"
        );
        require!(
            !attrs.has(StructRet) || index < 2,
            "Attribute 'sret' is not on first or second parameter!"
        );
        require!(
            !attrs.has(InAlloca) || index + 1 == params.len(),
            "inalloca isn't on the last parameter!"
        );
    }
    if list.function == AttrSet::EMPTY {
        return Ok(());
    }
    let attrs = cx.attrs(list.function);
    require!(
        seen & mask(&[Writable]) == 0 || attrs.memory().get(MemoryKind::Argument).writes(),
        "Attribute writable and memory without argmem: write are incompatible!"
    );
    check_function_set(attrs, params)
}

fn can_return(cx: &Context, param: Type, result: Type) -> bool {
    let both_vectors = param.is_vector() && result.is_vector();
    let is_amx = param == Type::X86_AMX || result == Type::X86_AMX;
    param == result
        || (both_vectors || is_amx) && cx.min_size_in_bits(param) == cx.min_size_in_bits(result)
}

#[inline]
fn check_value(cx: &Context, attrs: &Attrs, ty: Type) -> Check {
    let kinds = attrs.kind_mask();
    if kinds & !PLAIN == 0 && ty.is_pointer() || kinds == mask(&[NoUndef]) && ty != Type::VOID {
        return Ok(());
    }
    check_value_fully(cx, attrs, ty)
}

fn check_value_fully(cx: &Context, attrs: &Attrs, ty: Type) -> Check {
    let (kinds, lane) = (attrs.kind_mask(), cx.scalar_type(ty));
    let unless = |fits: bool, kinds: u128| if fits { 0 } else { kinds };
    let misfits = kinds
        & (unless(ty.is_int(), NEED_INTEGER)
            | unless(ty.is_pointer(), NEED_POINTER)
            | unless(lane.is_pointer(), mask(&[Align]))
            | unless(ty != Type::VOID, mask(&[NoUndef]))
            | unless(!attrs.has(NoFPClass) || cx.supports_fast_math(ty), mask(&[NoFPClass]))
            | unless(lane.is_int(), mask(&[Range])));
    require!(misfits == 0, "Attribute '{}' applied to incompatible type!", first_name(misfits));
    if let Some((lower, _)) = attrs.range() {
        require!(
            Some(lower.width()) == lane.int_width(),
            "Range bit width must match type bit width!"
        );
    }
    if kinds.count_ones() > 1 {
        check_combination(attrs)?;
    }
    if kinds & mask(&PASSED_IN_MEMORY) != 0 {
        for kind in PASSED_IN_MEMORY.into_iter().filter(|&kind| kind != StructRet) {
            let Some(passed) = attrs.ty(kind) else { continue };
            let name = kind.name();
            require!(cx.is_sized(passed), "Attribute '{name}' does not support unsized types!");
            require!(
                cx.min_alloc_size(passed).is_some_and(|size| size < 1 << 32),
                "huge '{name}' arguments are unsupported"
            );
        }
    }
    if let Some(Attr::Initializes(ranges)) = attrs.get(Initializes) {
        require!(!ranges.is_empty(), "Attribute 'initializes' does not support empty list");
        require!(
            ranges.iter().all(|(start, end)| start < end)
                && ranges.windows(2).all(|pair| pair[0].1 < pair[1].0),
            "Attribute 'initializes' does not support unordered ranges"
        );
    }
    require!(
        attrs.int(NoFPClass) != Some(0),
        "Attribute 'nofpclass' must have at least one test bit set"
    );
    Ok(())
}

fn check_combination(attrs: &Attrs) -> Check {
    let kinds = attrs.kind_mask();
    require!(
        !attrs.has(ImmArg) || kinds & !mask(&[ImmArg, Range]) == 0,
        "Attribute 'immarg' is incompatible with other attributes except the 'range' attribute"
    );
    let ways_to_pass = (kinds & mask(&[ByVal, InAlloca, Preallocated, Nest, ByRef])).count_ones()
        + u32::from(attrs.has(StructRet) || attrs.has(InReg));
    require!(
        ways_to_pass <= 1,
        "Attributes 'byval', 'inalloca', 'preallocated', 'inreg', 'nest', 'byref', and 'sret' are \
         incompatible!"
    );
    check_clashes(attrs, &VALUE_CLASHES)
}

fn check_function_set(attrs: &Attrs, params: &[Type]) -> Check {
    let stray = attrs.kind_mask() & ON_VALUES_ONLY;
    require!(stray == 0, "Attribute '{}' does not apply to functions!", first_name(stray));
    check_clashes(attrs, &FUNCTION_CLASHES)?;
    require!(
        !attrs.has(OptNone) || attrs.has(NoInline),
        "Attribute 'optnone' requires 'noinline'!"
    );
    let halves = |kind| attrs.int(kind).map(|both| ((both >> 32) as u32, both as u32));
    if let Some((size, count)) = halves(AllocSize) {
        for index in [size].into_iter().chain((count != u32::MAX).then_some(count)) {
            let param =
                params.get(index as usize).ok_or("'allocsize' argument is out of bounds")?;
            require!(param.is_int(), "'allocsize' argument must refer to an integer parameter");
        }
    }
    if let Some((least, most)) = halves(VScaleRange) {
        require!(least > 0, "'vscale_range' minimum must be greater than 0");
        require!(least.is_power_of_two(), "'vscale_range' minimum must be power-of-two value");
        if most != 0 {
            require!(least <= most, "'vscale_range' minimum cannot be greater than maximum");
            require!(most.is_power_of_two(), "'vscale_range' maximum must be power-of-two value");
        }
    }
    attrs.int(AllocKind).map_or(Ok(()), check_allocation_kind)
}

fn check_allocation_kind(bits: u64) -> Check {
    let (action, is_free, modifiers) = (bits & 0b111, bits & 0b100 != 0, bits >> 3);
    require!(
        action.is_power_of_two(),
        "'allockind()' requires exactly one of alloc, realloc, and free"
    );
    require!(
        !is_free || modifiers == 0,
        "'allockind(\"free\")' doesn't allow uninitialized, zeroed, or aligned modifiers."
    );
    require!(modifiers & 0b11 != 0b11, "'allockind()' can't be both zeroed and uninitialized");
    Ok(())
}

/// The string attributes of a function whose values LLVM restricts.
pub(super) fn check_strings(attrs: &Attrs) -> Check {
    for attr in attrs.all() {
        let Attr::String(key, value) = attr else { continue };
        let is_one_of = |words: &str| words.split(',').any(|word| word.as_bytes() == &**value);
        let is_valid = match &**key {
            b"frame-pointer" => is_one_of("all,non-leaf,none,reserved,non-leaf-no-reserve"),
            b"sign-return-address" => is_one_of("none,all,non-leaf"),
            b"sign-return-address-key" => is_one_of("a_key,b_key"),
            b"less-precise-fpmad"
            | b"no-infs-fp-math"
            | b"no-nans-fp-math"
            | b"no-jump-tables"
            | b"no-signed-zeros-fp-math"
            | b"no-inline-line-tables"
            | b"use-sample-profile"
            | b"profile-sample-accurate" => is_one_of(",true,false"),
            b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
                str::from_utf8(value).is_ok_and(|text| text.parse::<u32>().is_ok())
            }
            _ => true,
        };
        require!(
            is_valid,
            "invalid value for '{}' attribute: {}",
            key.escape_ascii(),
            value.escape_ascii()
        );
    }
    Ok(())
}
