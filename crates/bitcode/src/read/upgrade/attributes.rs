//! Attributes that have been replaced.

use theriac_ir::{Attr, AttrKind, AttrList, CallAttrs, Context, FunctionHeader, Global, Value};

/// Removes the string attribute with this key, and returns its value.
fn take_string(attrs: &mut Vec<Attr>, key: &str) -> Option<Box<[u8]>> {
    let has_key =
        |attr: &Attr| matches!(attr, Attr::String(known, _) if **known == *key.as_bytes());
    match attrs.remove(attrs.iter().position(has_key)?) {
        Attr::String(_, value) => Some(value),
        _ => None,
    }
}

pub fn replace_old_strings(attrs: &mut Vec<Attr>) {
    let is_true = |value: Box<[u8]>| *value == *b"true";
    let in_all = take_string(attrs, "no-frame-pointer-elim").map(is_true);
    let frame_pointer = match (in_all, take_string(attrs, "no-frame-pointer-elim-non-leaf")) {
        (Some(true), _) => Some("all"),
        (_, Some(_)) => Some("non-leaf"),
        (Some(false), _) => Some("none"),
        _ => None,
    };
    let string = |value: &str| Attr::String((*b"frame-pointer").into(), value.as_bytes().into());
    attrs.extend(frame_pointer.map(string));
    if take_string(attrs, "null-pointer-is-valid").is_some_and(is_true) {
        attrs.push(Attr::Flag(AttrKind::NullPointerIsValid));
    }
}

/// Turns the attribute that once named a function's section into that section.
pub fn upgrade_function(cx: &Context, global: &mut Global, header: &mut FunctionHeader) {
    const SECTION: &str = "implicit-section-name";
    let list = cx.call_attrs(header.attributes);
    let Some(section) = cx.attrs(list.function).string(SECTION) else { return };
    global.section = (!section.is_empty()).then(|| cx.symbol(section));
    let mut attrs = cx.attrs(list.function).all().to_vec();
    take_string(&mut attrs, SECTION);
    header.attributes = cx.attr_list(CallAttrs { function: cx.attr_set(attrs), ..list.clone() });
}

/// Returns the attributes of a call in a function that is not `strictfp`. There, `strictfp` on a
/// call once meant `nobuiltin`.
#[inline]
pub fn outside_strict_function(cx: &Context, attributes: AttrList, callee: Value) -> AttrList {
    let list = cx.call_attrs(attributes);
    let is_constrained = |id| cx.global(id).name.starts_with(b"llvm.experimental.constrained.");
    if !cx.attrs(list.function).has(AttrKind::StrictFP)
        || callee.as_global().is_some_and(is_constrained)
    {
        return attributes;
    }
    let others = cx.without_attrs(list.function, &[AttrKind::StrictFP]);
    let function = cx.with_attr(others, Attr::Flag(AttrKind::NoBuiltin));
    cx.attr_list(CallAttrs { function, ..list.clone() })
}
