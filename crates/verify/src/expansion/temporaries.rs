//! Lets a callee that cannot learn an address be given another object with the same contents.
//!
//! Where the source passes an `alloca` and the target something else, both are made to pass a new
//! temporary, which is copied in before the call and copied out after it. The proof then compares
//! the contents, and shows that the target's memory has the room and the alignment.
//!
//! Under `captures(none)` nothing that the callee does depends on the address, and it keeps no
//! pointer. So it does the same on a copy, unless someone accesses the original during the call, or
//! reads it after an unwind. One of these rules that out:
//!
//! - Nothing is written: the callee only reads, or the original is constant.
//! - The original is an `alloca` that has not escaped. Or it is a `noalias writable` argument that has
//!   not, and nobody sees it on an unwind.
//! - The callee accesses only its arguments, no other of them is the original, and it returns.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Align, Attr, AttrKind, Captures, Detail, Editor, Function, MemoryEffects};
use theriac_ir::{MemoryKind, MetadataKind, ModRef, Position, TailKind, Type, Value, View};

use super::direct_calls;
use super::inline::{call_site, constrain, copy_bytes, mark_lifetime, temporary};
use crate::encode::ParameterPromises;
use crate::model::global_name;
use crate::pair::Role;
use crate::pointers::{Escape, base_and_offset, pointer_operands, underlying_objects, uses_of};

/// An argument of a call that both sides make, and the source's object.
struct Slot {
    calls: [Value; 2],
    index: usize,
    bytes: u64,
    align: Align,
}

/// Returns the two functions with temporaries, or `None` if they pass the same objects anyway.
pub fn pass_temporaries(views: [View; 2]) -> Option<[Function; 2]> {
    let mut slots = slots(views);
    let object = |slot: &Slot, side: usize| views[side].operand(slot.calls[side], slot.index);
    // Where the two sides' objects correspond one to one, the pairing of allocations is enough.
    let partners: FxHashSet<[Value; 2]> =
        slots.iter().map(|x| [object(x, 0), object(x, 1)]).collect();
    let is_exchanged = |&[own, other]: &[Value; 2]| {
        views[1].op(other) != Op::Alloca
            || views[0].name(own) != views[1].name(other)
            || partners.iter().any(|pair| (pair[0] == own) != (pair[1] == other))
            || is_copied_from(views[0], own) && !is_copied_from(views[1], other)
            || is_copied_to(views[0], own) && !is_copied_to(views[1], other)
    };
    partners.iter().any(is_exchanged).then_some(())?;
    slots.retain(|slot| {
        is_alive_at(views[0], object(slot, 0), slot.calls[0])
            && !has_alias_tags(views[1], slot.calls[1])
            && [0, 1].into_iter().all(|side| may_copy(views[side], slot.calls[side], slot))
    });
    (!slots.is_empty()).then(|| {
        Role::BOTH.map(|role| {
            let view = views[role as usize];
            let mut function = view.function.clone();
            for (number, slot) in slots.iter().enumerate() {
                pass_temporary(&mut Editor::new(view.cx, &mut function), role, slot, number);
            }
            function
        })
    })
}

/// These speak of the memory that a call is given, and would be true of any temporary.
fn has_alias_tags(view: View, call: Value) -> bool {
    let kinds = [MetadataKind::TBAA, MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS];
    kinds.into_iter().any(|kind| view.attachment(call, kind).is_some())
}

fn is_copied_from(view: View, object: Value) -> bool {
    view.uses(object).any(|found| view.op(found.user) == Op::Memcpy && found.index == 1)
}

fn is_copied_to(view: View, object: Value) -> bool {
    view.uses(object).any(|found| view.op(found.user) == Op::Memcpy && found.index == 0)
}

/// Pairs the calls of each function in their order. A poor pairing only loses the proof.
fn slots([source, target]: [View; 2]) -> Vec<Slot> {
    let mut partners: FxHashMap<Box<[u8]>, Vec<Value>> = FxHashMap::default();
    for (call, id) in direct_calls(target).into_iter().rev() {
        partners.entry(global_name(target.cx, id)).or_default().push(call);
    }
    let mut slots = Vec::new();
    for (call, id) in direct_calls(source) {
        let partner = partners.get_mut(&global_name(source.cx, id)).and_then(Vec::pop);
        let Some(other) = partner else { continue };
        let pairs = source.call_arguments(call).iter().zip(target.call_arguments(other));
        for (index, (&own, &theirs)) in pairs.enumerate() {
            let Detail::Alloca { ty, align, .. } = source.detail(own) else { continue };
            let count = source.cx.unsigned_value(source.operand(own, 0));
            let bytes = count.and_then(|count| source.cx.alloc_size(ty)?.checked_mul(count));
            let bytes = bytes.filter(|&bytes| bytes > 0 && source.ty(own) == target.ty(theirs));
            let promised = ParameterPromises::of_argument(source, call, index);
            if let Some(bytes) = bytes.filter(|_| promised.captures == Captures::NONE) {
                slots.push(Slot { calls: [call, other], index, bytes, align });
            }
        }
    }
    slots
}

fn access(view: View, call: Value, index: usize) -> ModRef {
    let own = ParameterPromises::of_argument(view, call, index).access;
    own.intersect(view.call_effects(call).get(MemoryKind::Argument))
}

/// Whether nothing can tell a call that works on a copy from one that works in place.
fn may_copy(view: View, call: Value, slot: &Slot) -> bool {
    let is_plain = view.op(call) == Op::Call
        && view.call_site(call).is_some_and(|x| x.tail == TailKind::None && x.bundles.is_empty())
        && view.param_attr(call, slot.index, AttrKind::ByVal).is_none()
        && ParameterPromises::of_argument(view, call, slot.index).captures == Captures::NONE;
    let (object, offset) = base_and_offset(view, view.operand(call, slot.index));
    let (effects, writes) = (view.call_effects(call), access(view, call, slot.index).writes());
    let is_constant = object.as_global().and_then(|id| view.cx.global(id).as_variable());
    let stays_the_same = !effects.overall().writes()
        || !writes && is_constant.is_some_and(|variable| variable.is_constant);

    let is_unseen = || {
        let uses = uses_of(view, object);
        uses.iter().filter(|found| found.inst == call).count() == 1
            && !Escape::new(view, &uses).reaches(view, call)
    };
    let returns = |kind| view.call_has(call, kind);
    // `writable` stands for a store on entry, after which `noalias` keeps everyone else away.
    let is_owned = view.argument_attrs(object).is_some_and(|attrs| {
        let pointee = attrs.ty(AttrKind::StructRet).and_then(|ty| view.cx.alloc_size(ty));
        let room = attrs.int(AttrKind::Dereferenceable).max(pointee);
        let end = offset.and_then(|offset| u64::try_from(offset).ok()?.checked_add(slot.bytes));
        attrs.has(AttrKind::NoAlias)
            && attrs.has(AttrKind::Writable)
            && (attrs.has(AttrKind::DeadOnUnwind) || returns(AttrKind::NoUnwind))
            && end.is_some_and(|end| Some(end) <= room)
    });
    let is_private = (view.op(object) == Op::Alloca || is_owned) && is_unseen();

    let is_other_local = |&other: &Value| {
        let is_named = object.is_constant() || matches!(view.op(object), Op::Alloca | Op::Argument);
        is_named && other != object && view.op(other) == Op::Alloca
    };
    let pointers = pointer_operands(view, call);
    let is_apart = |&pointer: &Value| underlying_objects(view, pointer).iter().all(is_other_local);
    let has_no_other_way = effects.with(MemoryKind::Argument, ModRef::NONE) == MemoryEffects::NONE
        && pointers.iter().filter(|pointer| !is_apart(pointer)).count() == 1
        && view.call_arguments(call).iter().all(|&x| !view.ty(x).is_aggregate())
        && returns(AttrKind::WillReturn)
        && returns(AttrKind::NoUnwind);
    is_plain && (stays_the_same || is_private || has_no_other_way)
}

/// Whether every path to `inst` has the object within its lifetime, so that it may be written.
fn is_alive_at(view: View, alloca: Value, inst: Value) -> bool {
    let is_marker = |&other: &Value| {
        matches!(view.op(other), Op::LifetimeStart | Op::LifetimeEnd)
            && view.operand(other, 0) == alloca
    };
    if !view.users(alloca).any(|user| is_marker(&user)) {
        return true;
    }
    let (mut pending, mut seen) = (vec![inst], FxHashSet::default());
    while let Some(last) = pending.pop() {
        let block = view.block_of(last).expect("the instruction is in a block");
        match view.insts_before(last).find(is_marker) {
            Some(marker) if view.op(marker) == Op::LifetimeStart => {}
            None if block != view.entry() => {
                let earlier = view.predecessors(block).filter(|&other| seen.insert(other));
                pending.extend(earlier.map(|other| view.terminator(other)));
            }
            _ => return false,
        }
    }
    true
}

fn pass_temporary(editor: &mut Editor, role: Role, slot: &Slot, number: usize) {
    let (cx, call, index) = (editor.cx, slot.calls[role as usize], slot.index);
    let (view, before) = (editor.view(), Position::Before(call));
    let writes = access(view, call, index).writes();
    let whole = Attr::Initializes([(0, slot.bytes as i64)].into());
    let is_overwritten =
        writes && view.param_attr(call, index, AttrKind::Initializes) == Some(&whole);
    let sets = [cx.call_attrs(call_site(editor, call).attributes), view.call_attr_lists(call)[1]];
    let sets = sets.map(|list| list.param(index));

    let pointer = editor.operand(call, index);
    let pointer = constrain(editor, role, before, pointer, sets);
    let ty = cx.array_type(Type::I8, slot.bytes);
    let copy = temporary(editor, role, call, ty, slot.align, editor.ty(pointer));
    editor.names().set_name(copy, format!("temporary.{number}").as_bytes());
    copy_bytes(editor, before, [copy, pointer], ty, slot.align);
    if is_overwritten {
        // The callee does not read it, so the two sides need not agree on what it held.
        mark_lifetime(editor, before, Op::LifetimeStart, copy);
    }
    editor.set_operand(call, index, copy);
    let end = mark_lifetime(editor, Position::After(call), Op::LifetimeEnd, copy);
    if writes {
        copy_bytes(editor, Position::Before(end), [pointer, copy], ty, slot.align);
    }
}
