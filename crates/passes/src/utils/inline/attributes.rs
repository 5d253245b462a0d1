//! The function attributes of a caller and its callee: which must agree, and how the rest combine.

use rustc_hash::FxHashSet;
use theriac_cost::Target;
use theriac_ir::{Arch, Attr, AttrKind, AttrList, Attrs, Context, Value, View};

/// The caller needs each of these that the callee has.
const INHERITED: [AttrKind; 3] =
    [AttrKind::NoImplicitFloat, AttrKind::NullPointerIsValid, AttrKind::SpeculativeLoadHardening];

/// The same for string attributes, by the starts of their keys.
const INHERITED_STRINGS: [&str; 3] = ["no-builtin", "no-jump-tables", "probe-stack"];

/// The caller keeps each of these assumptions only if the callee makes it too.
const SHARED_STRINGS: [&str; 6] = [
    "approx-func-fp-math",
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "unsafe-fp-math",
];

/// These decide what later passes add to a function's code.
const INSTRUMENTATION: [AttrKind; 14] = {
    use AttrKind::*;
    [
        DisableSanitizerInstrumentation,
        NoProfile,
        SafeStack,
        SanitizeAddress,
        SanitizeAllocToken,
        SanitizeHWAddress,
        SanitizeMemTag,
        SanitizeMemory,
        SanitizeNumericalStability,
        SanitizeRealtime,
        SanitizeRealtimeBlocking,
        SanitizeThread,
        SanitizeType,
        ShadowCallStack,
    ]
};

/// The same for string attributes.
const INSTRUMENTATION_STRINGS: [&str; 8] = [
    "branch-protection-pauth-lr",
    "guarded-control-stack",
    "ptrauth-auth-traps",
    "ptrauth-indirect-gotos",
    "ptrauth-returns",
    "sign-return-address",
    "sign-return-address-key",
    "use-sample-profile",
];

/// The levels of stack protection, from the weakest to the strongest.
const STACK_PROTECTORS: [AttrKind; 3] =
    [AttrKind::StackProtect, AttrKind::StackProtectStrong, AttrKind::StackProtectReq];

fn key(attr: &Attr) -> &[u8] {
    if let Attr::String(key, _) = attr { key } else { &[] }
}

fn enabled_features(attrs: &Attrs) -> FxHashSet<&[u8]> {
    let mut enabled = FxHashSet::default();
    for feature in attrs.string("target-features").unwrap_or_default().split(|&byte| byte == b',') {
        match feature {
            [b'-', name @ ..] => _ = enabled.remove(name),
            [b'+', name @ ..] => _ = enabled.insert(name),
            _ => {}
        }
    }
    enabled
}

/// Whether a function may use all of these features. rustc does not list those that come with the
/// processor, though each of its SIMD intrinsics asks for one.
fn has_features(view: View, mut wanted: FxHashSet<&[u8]>) -> bool {
    let attrs = view.function_attrs();
    let listed = enabled_features(attrs);
    wanted.retain(|feature| !listed.contains(feature));
    let mut changes = attrs.string("target-features").unwrap_or_default().split(|&it| it == b',');
    let is_restricted = changes.any(|change| change.starts_with(b"-") || change == b"+soft-float");
    let are_implied = |target: Target| {
        wanted.iter().all(|name| str::from_utf8(name).is_ok_and(|name| target.has_named(name)))
    };
    wanted.is_empty() || !is_restricted && Target::of_function(view).is_ok_and(are_implied)
}

/// Whether the callee's code can be compiled for the caller's processor, to the same effect.
fn has_compatible_target(caller: View, callee: View) -> bool {
    let (ours, theirs) = (caller.function_attrs(), callee.function_attrs());
    let is_same = |key| ours.string(key) == theirs.string(key);
    if is_same("target-cpu") && is_same("target-features") {
        return true;
    }
    // A front end that names a processor for one function also lists that processor's features.
    let lists_its_features = is_same("target-cpu")
        || theirs.string("target-cpu").is_none()
        || theirs.string("target-features").is_some();
    // The features decide in which registers a vector is passed.
    let passes_vectors = |call: Value| {
        let mut values = callee.operands(call).iter().chain([&call]);
        callee.op(call).has_callee()
            && callee.other_intrinsic_name(call).is_none()
            && values.any(|&value| callee.ty(value).is_vector())
    };
    lists_its_features
        && has_features(caller, enabled_features(theirs))
        && !callee.all_insts().any(passes_vectors)
}

#[doc(alias = "areInlineCompatible")]
pub(super) fn are_compatible(caller: View, callee: View) -> bool {
    let (ours, theirs) = (caller.function_attrs(), callee.function_attrs());
    let has_same_denormals = |key| {
        let mode = theirs.string(key);
        mode == ours.string(key) || matches!(mode, Some(b"dynamic" | b"dynamic,dynamic"))
    };
    // These say in which mode of the processor the function runs.
    let is_mode = |attr: &&Attr| key(attr).starts_with(b"aarch64_");
    callee.header().gc.is_none_or(|gc| Some(gc) == caller.header().gc)
        && has_same_denormals("denormal-fp-math")
        && has_same_denormals("denormal-fp-math-f32")
        && theirs.all().iter().filter(is_mode).all(|mode| ours.all().contains(mode))
        && has_compatible_target(caller, callee)
}

/// Whether the callee's code would be instrumented and hardened in the caller as it is now, and
/// would not restrict the caller's. `alwaysinline` overrides this.
pub(super) fn are_alike(caller: View, callee: View) -> bool {
    let (ours, theirs) = (caller.function_attrs(), callee.function_attrs());
    let is_restriction = |attr: &&Attr| {
        attr.kind() == Some(AttrKind::NullPointerIsValid) || key(attr).starts_with(b"no-builtin")
    };
    let is_protected = |attrs: &Attrs| STACK_PROTECTORS.iter().any(|&kind| attrs.has(kind));
    // Elsewhere a feature may select a mode or an ABI, and not just add instructions.
    let features_only_add =
        matches!(caller.cx.triple.arch(), Arch::X86 | Arch::X86_64 | Arch::AArch64);
    std::ptr::eq(ours, theirs)
        || INSTRUMENTATION.iter().all(|&kind| ours.has(kind) == theirs.has(kind))
            && INSTRUMENTATION_STRINGS.iter().all(|key| ours.string(key) == theirs.string(key))
            && theirs.all().iter().filter(is_restriction).all(|attr| ours.all().contains(attr))
            && (is_protected(ours) || !theirs.has(AttrKind::StackProtectReq))
            && (features_only_add
                || ours.string("target-features") == theirs.string("target-features"))
}

/// Returns the caller's attributes with what must hold for the callee's code too.
#[doc(alias = "mergeAttributesForInlining")]
pub(super) fn merged(cx: &Context, caller: AttrList, theirs: &Attrs) -> AttrList {
    let mut list = cx.call_attrs(caller).clone();
    let ours = cx.attrs(list.function);
    let number = |attrs: &Attrs, key| str::from_utf8(attrs.string(key)?).ok()?.parse::<u64>().ok();
    let string =
        |key: &str, n: u64| Attr::String(key.as_bytes().into(), n.to_string().as_bytes().into());

    let needs_agreement = |attr: &Attr| {
        attr.kind() == Some(AttrKind::MustProgress)
            || SHARED_STRINGS.iter().any(|shared| key(attr) == shared.as_bytes())
    };
    let is_inherited = |attr: &&Attr| {
        attr.kind().is_some_and(|kind| INHERITED.contains(&kind))
            || INHERITED_STRINGS.iter().any(|start| key(attr).starts_with(start.as_bytes()))
                && !matches!(attr, Attr::String(_, value) if **value == *b"false")
    };
    let mut merged = ours.all().to_vec();
    merged.retain(|attr| !needs_agreement(attr) || theirs.all().contains(attr));
    merged.extend(theirs.all().iter().filter(is_inherited).cloned());

    // A caller with no stack protector has opted out, as code that sets up the canary must.
    let level = |attrs: &Attrs| STACK_PROTECTORS.iter().rposition(|&kind| attrs.has(kind));
    if let Some((own, other)) = level(ours).zip(level(theirs)) {
        merged.retain(|attr| attr.kind().is_none_or(|kind| !STACK_PROTECTORS.contains(&kind)));
        merged.push(Attr::Flag(STACK_PROTECTORS[own.max(other)]));
    }
    let probe_size = "stack-probe-size";
    if let Some(size) = number(theirs, probe_size) {
        merged.push(string(probe_size, number(ours, probe_size).map_or(size, |own| own.min(size))));
    }
    // A function without this attribute may need vectors of any width.
    let width = "min-legal-vector-width";
    merged.retain(|attr| key(attr) != width.as_bytes());
    let widths = number(ours, width).zip(number(theirs, width));
    merged.extend(widths.map(|(own, other)| string(width, own.max(other))));

    list.function = cx.attr_set(merged);
    cx.attr_list(list)
}
