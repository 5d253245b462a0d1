//! Trimming an alloca to the bytes that are still accessed.

use super::slices::Slices;
use crate::scalar::mem2reg::Declaration;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Editor, Type, Value};

pub(super) fn trim(editor: &mut Editor, alloca: Value, slices: &Slices) {
    let Detail::Alloca { align, inalloca, swifterror, .. } = editor.detail(alloca) else { return };
    let all = || slices.accesses.iter().chain(&slices.ranges);
    let (Some(first), Some(end)) =
        (all().map(|slice| slice.begin).min(), all().map(|slice| slice.end).max())
    else {
        return;
    };
    // The accesses keep their alignment.
    let begin = first & !(align.bytes() - 1);

    let is_movable = |&(pointer, _): &(Value, i64)| {
        matches!(editor.op(pointer), Op::Alloca | Op::GetElementPtr)
            && editor.users(pointer).all(|user| editor.op(user) != Op::Assume)
    };
    if end - begin == slices.size || !slices.pointers.iter().all(is_movable) {
        return;
    }
    for declaration in Declaration::all_of(editor, alloca) {
        declaration.declare_part(editor, (begin, end), alloca, 0);
        editor.erase(declaration.record);
    }
    for &(pointer, offset) in slices.pointers[1..].iter().rev() {
        if !editor.is_unused(pointer) {
            let moved =
                editor.before(pointer).byte_offset(Flags::GEP, alloca, offset - begin as i64);
            editor.replace_all_uses(pointer, moved);
        }
        editor.erase(pointer);
    }
    let stale: Vec<_> = editor
        .debug_uses(alloca)
        .filter(|found| begin > 0 && editor.op(found.user) != Op::DbgDeclare)
        .collect();
    for found in stale {
        editor.set_operand(found.user, found.index, editor.cx.poison(editor.ty(alloca)));
    }
    let ty = editor.cx.array_type(Type::I8, end - begin);
    editor.set_detail(alloca, Detail::Alloca { ty, align, inalloca, swifterror });
    editor.set_operand(alloca, 0, editor.cx.small_int(Type::I32, 1));
}
