//! A copy of memory, as an intrinsic or as a load and a store, and the building of intrinsics.

use theriac_analysis::{AliasTags, MemoryLocation};
use theriac_base::{Flags, Op};
use theriac_ir::{Align, Attr, AttrKind, AttrSet, Detail, Editor, MetadataKind, Type, Value, View};

#[derive(Clone, Copy)]
pub(super) struct Transfer {
    /// The instruction that reads. For an intrinsic it is also the one that writes.
    pub read: Value,
    pub write: Value,
    pub source: MemoryLocation,
    pub dest: MemoryLocation,
    pub source_align: Align,
    pub dest_align: Align,
}

impl Transfer {
    /// Matches a copy that is neither volatile nor atomic, by the instruction that writes.
    pub fn of(view: View, write: Value) -> Option<Transfer> {
        if view.op(write) != Op::Store {
            let source = MemoryLocation::source(view, write)?;
            let dest = MemoryLocation::destination(view, write)?;
            let [dest_align, source_align] = [0, 1].map(|index| param_align(view, write, index));
            let transfer = Transfer { read: write, write, source, dest, source_align, dest_align };
            return (!view.is_volatile(write) && !view.has_bundles(write)).then_some(transfer);
        }
        let read = view.operand(write, 0);
        let is_pair = view.op(read) == Op::Load
            && view.has_one_use(read)
            && view.block_of(read) == view.block_of(write)
            && view.attachment(write, MetadataKind::NONTEMPORAL).is_none();
        let align =
            |inst| Some(view.access(inst).filter(|access| is_pair && access.is_simple())?.align);
        let (source_align, dest_align) = (align(read)?, align(write)?);
        let (source, dest) = (MemoryLocation::of(view, read)?, MemoryLocation::of(view, write)?);
        Some(Transfer { read, write, source, dest, source_align, dest_align })
    }
}

pub(super) fn param_align(view: View, call: Value, index: usize) -> Align {
    match view.param_attr(call, index, AttrKind::Align) {
        Some(&Attr::Int(_, bytes)) => Align::from_bytes(bytes).unwrap_or(Align::ONE),
        _ => Align::ONE,
    }
}

/// Builds a `memset`, `memcpy` or `memmove`, given the alignments of its pointers.
pub(super) fn build_intrinsic(
    editor: &mut Editor,
    before: Value,
    op: Op,
    [dest, second, length]: [Value; 3],
    aligns: &[Align],
) -> Value {
    let cx = editor.cx;
    let operands = [dest, second, length, Value::FALSE];
    let call = editor.before(before).op(op, Type::VOID, Flags::NONE, &operands);
    let aligned =
        |align: &Align| cx.with_attr(AttrSet::EMPTY, Attr::Int(AttrKind::Align, align.bytes()));
    editor.edit_call_attrs(call, |attrs| attrs.params = aligns.iter().map(aligned).collect());
    call
}

/// Returns a number of bytes as the length operand of an intrinsic.
pub(super) fn length_for(view: View, pointer: Value, size: u64) -> Value {
    view.cx.small_int(view.cx.index_type(view.ty(pointer)), size as i64)
}

/// Gives `inst` the alias tags that hold for the accesses of both `first` and `second`.
pub(super) fn set_common_tags(
    editor: &mut Editor,
    inst: Value,
    first: AliasTags,
    second: AliasTags,
) {
    let table = &editor.cx.metadata;
    let noalias = first.noalias.zip(second.noalias).and_then(|(a, b)| {
        const MAX_SCOPES: usize = 64;
        let (mut scopes, others) = (table.tuple(a)?.to_vec(), table.tuple(b)?);
        scopes.retain(|scope| a == b || others.iter().take(MAX_SCOPES).any(|other| other == scope));
        (!scopes.is_empty()).then(|| table.intern_tuple(&scopes))
    });
    let common = |a, b| if a == b { a } else { None };
    editor.set_attachment(inst, MetadataKind::TBAA, common(first.tbaa, second.tbaa));
    editor.set_attachment(inst, MetadataKind::ALIAS_SCOPE, common(first.scopes, second.scopes));
    editor.set_attachment(inst, MetadataKind::NOALIAS, noalias);
    editor.set_attachment(inst, MetadataKind::TBAA_STRUCT, None);
}

/// Returns the alignment of an ordinary `alloca`, one that is neither `inalloca` nor `swifterror`.
pub(super) fn alloca_align(view: View, value: Value) -> Option<Align> {
    match view.detail(value) {
        Detail::Alloca { align, inalloca: false, swifterror: false, .. } => Some(align),
        _ => None,
    }
}

/// Gives an `alloca` at least this alignment. Any other value is left as it is.
pub(super) fn raise_alignment(editor: &mut Editor, alloca: Value, wanted: Align) {
    if let Detail::Alloca { ty, align, inalloca, swifterror } = editor.detail(alloca)
        && align < wanted
    {
        editor.set_detail(alloca, Detail::Alloca { ty, align: wanted, inalloca, swifterror });
    }
}

pub(super) fn is_lifetime_marker(view: View, inst: Value) -> bool {
    matches!(view.op(inst), Op::LifetimeStart | Op::LifetimeEnd)
}

/// Erases an `alloca` that only lifetime markers use.
pub(super) fn erase_unused_alloca(editor: &mut Editor, alloca: Value) {
    let view = editor.view();
    if view.op(alloca) == Op::Alloca
        && view.users(alloca).all(|user| is_lifetime_marker(view, user))
    {
        view.users(alloca).collect::<Vec<_>>().into_iter().for_each(|marker| editor.erase(marker));
        editor.erase(alloca);
    }
}
