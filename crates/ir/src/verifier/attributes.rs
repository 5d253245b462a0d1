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
            "'{}' and '{}' cannot be used together",
            first.name(),
            second.name()
        );
    }
    Ok(())
}

/// Checks the attributes of a function or a call. A call's `params` include its variadic arguments.
pub(super) fn check_list(
    cx: &Context,
    list: &CallAttrs,
    result: Type,
    params: &[Type],
    is_intrinsic: bool,
) -> Check {
    require!(
        list.params.len() <= params.len(),
        "there are attributes for more parameters than exist"
    );
    if list.result != AttrSet::EMPTY {
        let attrs = cx.attrs(list.result);
        let stray = attrs.kind_mask() & !ON_RESULTS;
        require!(stray == 0, "a result cannot have the attribute '{}'", first_name(stray));
        check_value(cx, attrs, result)?;
    }
    let mut seen = 0;
    for (index, (&set, &ty)) in list.params.iter().zip(params).enumerate() {
        let attrs = cx.attrs(set);
        let kinds = attrs.kind_mask();
        let stray = kinds & !ON_PARAMETERS;
        require!(stray == 0, "a parameter cannot have the attribute '{}'", first_name(stray));
        check_value(cx, attrs, ty)?;
        if kinds & !PLAIN == 0 {
            continue;
        }
        let repeated = seen & kinds & ON_ONE_PARAMETER;
        require!(repeated == 0, "only one parameter can be '{}'", first_name(repeated));
        seen |= kinds;
        require!(
            is_intrinsic || !attrs.has(ImmArg),
            "only a parameter of an intrinsic can be 'immarg'"
        );
        require!(
            !attrs.has(Returned) || can_return(cx, ty, result),
            "a 'returned' parameter must have the type of the result"
        );
        require!(
            !attrs.has(StructRet) || index < 2,
            "only one of the first two parameters can be 'sret'"
        );
        require!(
            !attrs.has(InAlloca) || index + 1 == params.len(),
            "only the last parameter can be 'inalloca'"
        );
    }
    if list.function == AttrSet::EMPTY {
        return Ok(());
    }
    let attrs = cx.attrs(list.function);
    require!(
        seen & mask(&[Writable]) == 0 || attrs.memory().get(MemoryKind::Argument).writes(),
        "a parameter is 'writable', but 'memory' forbids writing through arguments"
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
    require!(
        misfits == 0,
        "a value of this type cannot have the attribute '{}'",
        first_name(misfits)
    );
    if let Some((lower, _)) = attrs.range() {
        require!(
            Some(lower.width()) == lane.int_width(),
            "the 'range' attribute and its value differ in width"
        );
    }
    if kinds.count_ones() > 1 {
        check_combination(attrs)?;
    }
    if kinds & mask(&PASSED_IN_MEMORY) != 0 {
        for kind in PASSED_IN_MEMORY.into_iter().filter(|&kind| kind != StructRet) {
            let Some(passed) = attrs.ty(kind) else { continue };
            let name = kind.name();
            require!(cx.is_sized(passed), "the type in '{name}' has no size");
            require!(
                cx.min_alloc_size(passed).is_some_and(|size| size < 1 << 32),
                "the type in '{name}' must be smaller than 4 GiB"
            );
        }
    }
    if let Some(Attr::Initializes(ranges)) = attrs.get(Initializes) {
        require!(!ranges.is_empty(), "'initializes' needs at least one range");
        require!(
            ranges.iter().all(|(start, end)| start < end)
                && ranges.windows(2).all(|pair| pair[0].1 < pair[1].0),
            "the ranges in 'initializes' must be sorted, apart and not empty"
        );
    }
    require!(attrs.int(NoFPClass) != Some(0), "'nofpclass' names no class");
    Ok(())
}

fn check_combination(attrs: &Attrs) -> Check {
    let kinds = attrs.kind_mask();
    require!(
        !attrs.has(ImmArg) || kinds & !mask(&[ImmArg, Range]) == 0,
        "an 'immarg' parameter can have no other attribute than 'range'"
    );
    let ways_to_pass = (kinds & mask(&[ByVal, InAlloca, Preallocated, Nest, ByRef])).count_ones()
        + u32::from(attrs.has(StructRet) || attrs.has(InReg));
    require!(
        ways_to_pass <= 1,
        "an argument is passed in one way only: choose among 'byref', 'byval', 'inalloca', \
         'nest', 'preallocated', and 'sret' or 'inreg'"
    );
    check_clashes(attrs, &VALUE_CLASHES)
}

fn check_function_set(attrs: &Attrs, params: &[Type]) -> Check {
    let stray = attrs.kind_mask() & ON_VALUES_ONLY;
    require!(stray == 0, "'{}' is an attribute of a value, not of a function", first_name(stray));
    check_clashes(attrs, &FUNCTION_CLASHES)?;
    require!(
        !attrs.has(OptNone) || attrs.has(NoInline),
        "an 'optnone' function must also be 'noinline'"
    );
    let halves = |kind| attrs.int(kind).map(|both| ((both >> 32) as u32, both as u32));
    if let Some((size, count)) = halves(AllocSize) {
        for index in [size].into_iter().chain((count != u32::MAX).then_some(count)) {
            let param = params
                .get(index as usize)
                .ok_or("'allocsize' names a parameter that does not exist")?;
            require!(param.is_int(), "'allocsize' names a parameter that is not an integer");
        }
    }
    if let Some((least, most)) = halves(VScaleRange) {
        require!(least > 0, "'vscale_range' cannot start at 0");
        require!(least.is_power_of_two(), "'vscale_range' must start at a power of two");
        if most != 0 {
            require!(least <= most, "'vscale_range' ends before it starts");
            require!(most.is_power_of_two(), "'vscale_range' must end at a power of two");
        }
    }
    attrs.int(AllocKind).map_or(Ok(()), check_allocation_kind)
}

fn check_allocation_kind(bits: u64) -> Check {
    let (action, is_free, modifiers) = (bits & 0b111, bits & 0b100 != 0, bits >> 3);
    require!(action.is_power_of_two(), "'allockind' must name one action: alloc, realloc or free");
    require!(!is_free || modifiers == 0, "in 'allockind', free must stand alone");
    require!(modifiers & 0b11 != 0b11, "in 'allockind', zeroed contradicts uninitialized");
    Ok(())
}

/// Checks the string attributes of a function whose values LLVM restricts.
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
            "the attribute '{}' cannot have the value '{}'",
            key.escape_ascii(),
            value.escape_ascii()
        );
    }
    Ok(())
}
