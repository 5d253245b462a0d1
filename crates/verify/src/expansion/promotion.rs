//! Tests the callee of an indirect call in the source against the functions that the target calls
//! directly.
//!
//! A call through a pointer that equals `@f` is a call of `@f`, and so has its attributes and its
//! body. The test adds no undefined behaviour: a callee that is poison or undef was undefined before.

use rustc_hash::FxHashMap;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Editor, GlobalId, Linkage, Position, TailKind, Type, Value, View};

use super::direct_calls;
use super::exceptions::{add_edge, unwind_destination};
use super::inline::{block_of, call_site, split_after};
use crate::model::{find_global, global_name};

const MAX_CANDIDATES: usize = 4;

/// Returns whether any call was promoted.
pub(super) fn promote(editor: &mut Editor, target: View) -> bool {
    let (cx, mut has_changed) = (editor.cx, false);
    let is_indirect = |&inst: &Value| {
        matches!(editor.op(inst), Op::Call | Op::Invoke)
            && editor.callee(inst).is_some_and(Value::is_local)
            && call_site(editor, inst).tail != TailKind::MustTail
            && !editor.view().call_has(inst, theriac_ir::AttrKind::Convergent)
    };
    let calls: Vec<Value> = editor.all_insts().filter(is_indirect).collect();
    let candidates = if calls.is_empty() { Vec::new() } else { new_callees(editor.view(), target) };
    for call in calls {
        let site = call_site(editor, call);
        let pointer = editor.callee(call).map(|callee| editor.ty(callee));
        let fits = |&&id: &&GlobalId| {
            let global = cx.global(id);
            global.as_function().is_some_and(|x| x.calling_convention == site.calling_convention)
                && global.value_type == site.function_type
                && global.linkage != Linkage::ExternWeak
                && Some(cx.constant_type(id.into())) == pointer
        };
        for &id in candidates.iter().filter(fits).take(MAX_CANDIDATES) {
            add_direct_call(editor, call, id.into());
            has_changed = true;
        }
    }
    has_changed
}

/// Returns the source's functions that the target calls more often.
fn new_callees(source: View, target: View) -> Vec<GlobalId> {
    let mut unmatched: FxHashMap<GlobalId, usize> = FxHashMap::default();
    direct_calls(source).into_iter().for_each(|call| *unmatched.entry(call.1).or_default() += 1);
    let mut found = Vec::new();
    for (_, callee) in direct_calls(target) {
        let Some(id) = find_global(source.cx, &global_name(target.cx, callee)) else { continue };
        match unmatched.get_mut(&id).filter(|count| **count > 0) {
            Some(count) => *count -= 1,
            None if found.contains(&id) || source.cx.global(id).name.starts_with(b"llvm.") => {}
            None => found.push(id),
        }
    }
    found
}

fn add_direct_call(editor: &mut Editor, call: Value, callee: Value) {
    let (head, indirect) = (block_of(editor, call), editor.split_block(call));
    let (exit, direct) = (split_after(editor, call), editor.add_block(Some(indirect)));
    let (last, copy) = (editor.operands(call).len() - 1, editor.duplicate(call));
    editor.insert(copy, Position::End(direct));
    editor.set_operand(copy, last, callee);
    match unwind_destination(editor, call) {
        Some(pad) => add_edge(editor, pad, direct, indirect),
        None => drop(editor.at(Position::End(direct)).br(exit)),
    }
    editor.erase(editor.terminator(head));
    let pointer = editor.operand(call, last);
    let mut builder = editor.at(Position::End(head));
    let is_it = builder.icmp(IntPredicate::Eq, pointer, callee);
    builder.cond_br(is_it, direct, indirect);
    let ty = editor.ty(call);
    if ty != Type::VOID {
        let result = editor.at(Position::Start(exit)).phi(ty, &[(copy, direct)]);
        editor.replace_all_uses(call, result);
        editor.add_incoming(result, call, indirect);
    }
}
