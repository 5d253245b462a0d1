//! The callee's stack frame: copies of `byval` arguments, static allocas and dynamic ones.

use super::{Body, tail_kind};
use theriac_base::{Flags, Op};
use theriac_ir::{
    Align, AttrKind, Detail, Editor, Function, Position, TailKind, Type, Value, ValueMap, View,
};

/// An alloca that takes the place of a `byval` argument.
pub(super) struct ByValCopy {
    alloca: Value,
    source: Value,
    size: u64,
}

/// Whether an alloca is allocated once, with the frame, if it is in the entry block.
fn has_fixed_size(function: &Function, inst: Value) -> bool {
    matches!(function.detail(inst), Detail::Alloca { inalloca: false, .. })
        && function.operand(inst, 0).is_constant()
}

/// Maps each of the callee's parameters to the call's argument, or to an alloca for its copy.
pub(super) fn pass_arguments(
    editor: &mut Editor,
    call: Value,
    callee: View,
    map: &mut ValueMap,
) -> Vec<ByValCopy> {
    let (cx, mut copies) = (editor.cx, Vec::new());
    for (index, parameter) in callee.arguments().enumerate() {
        let (source, attrs) =
            (editor.operand(call, index), cx.attrs(callee.own_attrs().param(index)));
        let Some((ty, size)) =
            attrs.ty(AttrKind::ByVal).and_then(|ty| Some((ty, cx.alloc_size(ty)?)))
        else {
            map.insert(parameter, source);
            continue;
        };
        let asked = attrs.int(AttrKind::Align).and_then(Align::from_bytes).unwrap_or(Align::ONE);
        let (align, space) = (asked.max(cx.preferred_align(ty)), cx.layout().alloca_address_space);
        let alloca = editor.at(Position::Start(editor.entry())).alloca(ty, align, space);
        editor.names().derive_name(alloca, source, ".byval");
        map.insert(parameter, alloca);
        copies.push(ByValCopy { alloca, source, size });
    }
    copies
}

/// Moves the body's static allocas to the caller's entry block, limits their lifetimes to the body,
/// fills the `byval` copies, and frees the dynamic allocas when the body returns.
pub(super) fn move_to_caller(
    editor: &mut Editor,
    call: Value,
    body: &Body,
    copies: Vec<ByValCopy>,
) {
    let fixed: Vec<Value> =
        editor.insts(body.entry).filter(|&inst| has_fixed_size(editor, inst)).collect();
    let all = body.nodes.iter().filter(|&&node| editor.op(node) == Op::Alloca).count();
    for &alloca in fixed.iter().rev() {
        editor.insert(alloca, Position::Start(editor.entry()));
    }
    // The caller returns at once, and nothing may come between a `musttail` call and its `ret`.
    if tail_kind(editor.view(), call) == TailKind::MustTail {
        return;
    }
    if all > fixed.len() {
        restore_stack_on_return(editor, call, body);
    }
    let is_marker = |user| matches!(editor.op(user), Op::LifetimeStart | Op::LifetimeEnd);
    let unmarked =
        (fixed.into_iter().chain(copies.iter().map(|copy| copy.alloca))).filter(|&alloca| {
            !editor.view().is_swifterror(alloca) && !editor.users(alloca).any(is_marker)
        });
    for alloca in unmarked.collect::<Vec<_>>() {
        editor.before(call).op(Op::LifetimeStart, Type::VOID, Flags::NONE, &[alloca]);
        for &ret in &body.returns {
            editor.before(ret).op(Op::LifetimeEnd, Type::VOID, Flags::NONE, &[alloca]);
        }
    }
    for ByValCopy { alloca, source, size } in copies {
        let size = editor.cx.small_int(Type::I64, size as i64);
        let operands = [alloca, source, size, Value::FALSE];
        editor.before(call).op(Op::Memcpy, Type::VOID, Flags::NONE, &operands);
    }
}

/// Without this, a call in a loop would grow the stack in every iteration.
fn restore_stack_on_return(editor: &mut Editor, call: Value, body: &Body) {
    let (cx, space) = (editor.cx, editor.cx.layout().alloca_address_space);
    let pointer = Type::pointer(space);
    let intrinsic =
        |name, ty| Some((ty, cx.intrinsic_callee(&format!("llvm.{name}.p{space}"), ty)?));
    let save = intrinsic("stacksave", cx.function_type(pointer, &[], false));
    let restore = intrinsic("stackrestore", cx.function_type(Type::VOID, &[pointer], false));
    let (save, restore) = save.zip(restore).expect("an intrinsic's name fixes its type");
    let saved = editor.before(call).call(save.0, save.1, &[]);
    for &ret in &body.returns {
        editor.before(ret).call(restore.0, restore.1, &[saved]);
    }
}

/// Moves the caller's own static allocas to the start of its entry block, before that is split.
pub(super) fn keep_static(editor: &mut Editor, call: Value) {
    if editor.block_of(call) == Some(editor.entry()) {
        let later = editor.insts_after(call).filter(|&inst| has_fixed_size(editor, inst));
        for alloca in later.collect::<Vec<_>>().into_iter().rev() {
            editor.insert(alloca, Position::Start(editor.entry()));
        }
    }
}
