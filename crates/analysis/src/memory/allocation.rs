//! Recognizes the calls that allocate and free memory.

use crate::library_name;
use alloc_kind::*;
use theriac_ir::{Attr, AttrKind, Type, Value, View};

/// The bits of `allockind`.
pub mod alloc_kind {
    pub const ALLOCATES: u64 = 1;
    pub const REALLOCATES: u64 = 2;
    pub const FREES: u64 = 4;
    pub const UNINITIALIZED: u64 = 8;
    pub const ZEROED: u64 = 16;
    pub const ALIGNED: u64 = 32;
}

/// The family and the `allockind` of a call to an allocator.
pub fn allocator<'a>(view: View<'a>, call: Value) -> Option<(&'a [u8], u64)> {
    if let Some(&Attr::Int(_, kind)) = view.call_attr(call, AttrKind::AllocKind) {
        is_builtin(view, call).then_some(())?;
        let lists = view.call_attr_lists(call);
        let family =
            lists.into_iter().find_map(|list| view.cx.attrs(list.function).string("alloc-family"));
        if let Some(family) = family {
            return Some((family, kind));
        }
    }
    Some(match library_name(view, call)? {
        "malloc" => (b"malloc", ALLOCATES | UNINITIALIZED),
        "calloc" => (b"malloc", ALLOCATES | ZEROED),
        "free" => (b"malloc", FREES),
        "_Znwm" | "_Znwj" => (b"_Znwm", ALLOCATES | UNINITIALIZED),
        "_Znam" | "_Znaj" => (b"_Znam", ALLOCATES | UNINITIALIZED),
        "_ZdlPv" | "_ZdlPvm" | "_ZdlPvj" => (b"_Znwm", FREES),
        "_ZdaPv" | "_ZdaPvm" | "_ZdaPvj" => (b"_Znam", FREES),
        _ => return None,
    })
}

/// The family of a call that only frees, and which of its arguments it frees.
pub fn freed_argument<'a>(view: View<'a>, call: Value) -> Option<(&'a [u8], usize)> {
    let (family, _) = allocator(view, call)
        .filter(|found| found.1 & FREES != 0 && view.ty(call) == Type::VOID)?;
    Some((family, freed_index(view, call)?))
}

/// The `allockind` of a call, which may lack the family that [`allocator`] needs.
pub fn allocation_kind(view: View, call: Value) -> Option<u64> {
    match view.call_attr(call, AttrKind::AllocKind) {
        Some(&Attr::Int(_, kind)) => is_builtin(view, call).then_some(kind),
        _ => allocator(view, call).map(|found| found.1),
    }
}

/// The pointer that a call frees, of whichever family.
pub fn freed_pointer(view: View, call: Value) -> Option<Value> {
    allocation_kind(view, call).filter(|kind| kind & FREES != 0)?;
    view.call_arguments(call).get(freed_index(view, call)?).copied()
}

fn freed_index(view: View, call: Value) -> Option<usize> {
    view.first_param_with(call, AttrKind::AllocPtr).or_else(|| library_name(view, call).map(|_| 0))
}

fn is_builtin(view: View, call: Value) -> bool {
    !view.call_has(call, AttrKind::NoBuiltin) || view.call_has(call, AttrKind::Builtin)
}
