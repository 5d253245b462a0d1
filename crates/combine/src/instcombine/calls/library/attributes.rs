//! Marks the pointers that a library function is certain to access.

use theriac_ir::{Attr, AttrKind, Value};

use super::Call;

/// Adds `noundef`, `nonnull` and `dereferenceable`, and gives the call if any was missing.
pub(super) fn annotate(call: &mut Call, name: &str) -> Option<Value> {
    let one_unless_zero = |index: usize| call.is_non_zero(call.arguments[index]).into();
    let whole = |index: usize| call.number(call.arguments[index]).unwrap_or(one_unless_zero(index));
    let string =
        |index: usize| call.text(call.arguments[index]).map_or(1, |text| text.len() as u64 + 1);
    let accessed: [u64; 2] = match name {
        "strlen" | "strchr" | "strrchr" | "printf" | "puts" => [1, 0],
        "strcpy" | "strcat" | "strstr" | "sprintf" => [1, 1],
        "strcmp" => [string(0), string(1)],
        "strnlen" | "snprintf" => [one_unless_zero(1), 0],
        "strncmp" => [0, 1].map(|index| string(index) * one_unless_zero(2)),
        "strncpy" | "stpncpy" => [one_unless_zero(2); 2],
        "strncat" => [1, one_unless_zero(2)],
        "strlcpy" => [one_unless_zero(2), 1],
        // This stops at the first match, so the object may be shorter than the limit.
        "memchr" => [one_unless_zero(2), 0],
        "memrchr" => [whole(2), 0],
        "memcmp" | "bcmp" => [whole(2); 2],
        _ => return None,
    };
    let (cx, inst, view) = (call.c.cx, call.inst, call.c.view());
    let mut missing = Vec::new();
    for (index, bytes) in accessed.into_iter().enumerate().filter(|&(_, bytes)| bytes > 0) {
        let stated = |kind| view.param_attr(inst, index, kind);
        let mut add = |attr| missing.push((index, attr));
        if stated(AttrKind::NoUndef).is_none() {
            add(Attr::Flag(AttrKind::NoUndef));
        }
        if view.null_is_valid(view.ty(call.arguments[index])) {
            continue;
        }
        if stated(AttrKind::NonNull).is_none() {
            add(Attr::Flag(AttrKind::NonNull));
        }
        let size = |kind| match stated(kind) {
            Some(&Attr::Int(_, size)) => size,
            _ => 0,
        };
        let bytes = bytes.max(size(AttrKind::DereferenceableOrNull));
        if size(AttrKind::Dereferenceable) < bytes {
            add(Attr::Int(AttrKind::Dereferenceable, bytes));
        }
    }
    let before = view.detail(inst);
    missing.first()?;
    call.c.editor.edit_call_attrs(inst, |attrs| {
        for (index, attr) in missing {
            let mut set = attrs.param(index);
            if attr.kind() == Some(AttrKind::Dereferenceable) {
                set = cx.without_attrs(set, &[AttrKind::DereferenceableOrNull]);
            }
            attrs.set_param(index, cx.with_attr(set, attr));
        }
    });
    (call.c.editor.detail(inst) != before).then_some(inst)
}
