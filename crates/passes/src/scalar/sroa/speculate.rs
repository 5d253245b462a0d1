//! Making accesses through a phi or select of pointers direct, so that their allocas can be
//! promoted.

use super::Queue;
use super::slices::{Kind, Slice, Slices, offset_after};
use smallvec::{SmallVec, smallvec};
use theriac_analysis::{Query, strip_constant_offsets, underlying_object};
use theriac_base::{Flags, Op};
use theriac_ir::{Access, Block, Editor, MetadataKind, Position, Use, Value, View};

/// The most phis, selects and offsets that are followed from one use of an alloca.
const MAX_POINTERS: usize = 64;
/// How far into its block a load through a phi may be.
const MAX_SCAN: usize = 256;

/// What a phi or select always gives: a pointer, and an offset from it.
pub(super) fn only_operand(view: View, choice: Value) -> Option<(Value, i64)> {
    let arms = match (view.op(choice), view.operands(choice)) {
        (Op::Select, [Value::TRUE, chosen, _] | [Value::FALSE, _, chosen]) => {
            std::slice::from_ref(chosen)
        }
        (Op::Select, [_, arms @ ..]) | (Op::Phi, arms) => arms,
        _ => return None,
    };
    let mut others = arms.iter().copied().filter(|&arm| arm != choice && !view.cx.is_poison(arm));
    let first = others.next()?;
    if arms.iter().all(|&arm| arm == first || arm == choice) {
        return Some((first, 0));
    }
    let (base, offset) = strip_constant_offsets(view, first);
    let is_early_alloca = view.op(base) == Op::Alloca
        && view.block_of(base) == Some(view.entry())
        && view.ty(base) == view.ty(choice);
    let has_room =
        view.block_of(choice).is_some_and(|block| view.first_insertion_point(block).is_some());
    (is_early_alloca
        && has_room
        && others.all(|other| strip_constant_offsets(view, other) == (base, offset)))
    .then_some((base, offset))
}

/// How many bytes are accessed from a chosen pointer on: `Some(None)` if that is not known, and
/// `None` if the pointer is more than loaded and stored through. Adds the `getelementptr`s that
/// are worth unfolding to `choices`.
pub(super) fn reach(view: View, start: Value, choices: &mut Vec<Value>) -> Option<Option<u64>> {
    let mut pointers: SmallVec<[Value; 8]> = smallvec![start];
    let mut size = Some(0);
    let mut next = 0;
    while let Some(&pointer) = pointers.get(next) {
        next += 1;
        if view.op(pointer) == Op::GetElementPtr {
            if chosen_operand(view, pointer).is_some() {
                choices.push(pointer);
            } else if pointer == start {
                return None;
            }
            size = size.filter(|_| offset_after(view, pointer, 0) == Some(0));
        }
        for Use { user, index } in view.uses(pointer) {
            let accessed = match view.op(user) {
                Op::Load => user,
                Op::Store if index == 1 => view.operand(user, 0),
                Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Phi | Op::Select
                    if view.ty(user).is_pointer() && pointers.len() < MAX_POINTERS =>
                {
                    pointers.extend((!pointers.contains(&user)).then_some(user));
                    continue;
                }
                _ => return None,
            };
            let bytes = view.cx.store_size(view.ty(accessed))?;
            size = size.map(|size: u64| size.max(bytes));
        }
    }
    Some(size)
}

/// The one operand of a `getelementptr` that is not fixed, with the phi or select behind it.
fn chosen_operand(view: View, gep: Value) -> Option<(usize, Value)> {
    let operands = view.operands(gep);
    let mut variable = (1..operands.len()).filter(|&index| !operands[index].is_constant());
    let index = match (variable.next(), variable.next()) {
        (index, None) => index.unwrap_or(0),
        _ => return None,
    };
    let choice = match view.op(operands[index]) {
        Op::ZExt | Op::SExt => view.operand(operands[index], 0),
        _ => operands[index],
    };
    let is_everywhere = |value| {
        !view.is_instruction(value)
            || view.op(value) == Op::Alloca && view.block_of(value) == Some(view.entry())
    };
    let is_fixed = |&arm: &Value| match index {
        0 => view.op(choice) == Op::Select || is_everywhere(strip_constant_offsets(view, arm).0),
        _ => view.cx.signed_value(arm).is_some(),
    };
    let can_unfold = match view.op(choice) {
        Op::Select => view.operands(choice)[1..].iter().all(is_fixed),
        Op::Phi => {
            let has_room = |(_, from)| view.op(view.terminator(from)) != Op::CatchSwitch;
            (index == 0 || is_everywhere(operands[0]))
                && view.operands(choice).iter().all(is_fixed)
                && view.incoming(choice).all(has_room)
        }
        _ => false,
    };
    (can_unfold && view.ty(gep).is_pointer()).then_some((index, choice))
}

/// Turns an offset from a choice, or by a choice, into a choice of offset pointers.
fn unfold(editor: &mut Editor, gep: Value, index: usize, choice: Value) {
    let (cx, chosen) = (editor.cx, editor.operand(gep, index));
    let offset_arm = |editor: &mut Editor, arm: Value, before: Value| {
        let arm = match (cx.int_value(arm), editor.ty(chosen).int_width()) {
            (Some(int), Some(width)) if editor.op(chosen) == Op::ZExt => {
                cx.scalar_int(&int.zext(width))
            }
            (Some(int), Some(width)) => cx.scalar_int(&int.sext(width)),
            _ => arm,
        };
        let copy = editor.duplicate(gep);
        editor.set_operand(copy, index, arm);
        editor.insert(copy, Position::Before(before));
        copy
    };
    let unfolded = editor.duplicate(choice);
    editor.set_type(unfolded, editor.ty(gep));
    if editor.op(choice) == Op::Select {
        for arm in 1..=2 {
            let pointer = offset_arm(editor, editor.operand(choice, arm), gep);
            editor.set_operand(unfolded, arm, pointer);
        }
        editor.insert(unfolded, Position::Before(gep));
    } else {
        per_predecessor(editor, unfolded, offset_arm);
        editor.insert(unfolded, Position::Before(choice));
    }
    editor.names().take_name(unfolded, gep);
    editor.replace(gep, unfolded);
    editor.erase_if_dead(chosen);
}

/// Replaces each operand of a phi by what `make` builds from it before the predecessor's end.
fn per_predecessor(
    editor: &mut Editor,
    phi: Value,
    mut make: impl FnMut(&mut Editor, Value, Value) -> Value,
) {
    let mut made = rustc_hash::FxHashMap::<Block, Value>::default();
    for index in 0..editor.operands(phi).len() {
        let (value, from) = (editor.operand(phi, index), editor.incoming_block(phi, index));
        let end = editor.terminator(from);
        let new = *made.entry(from).or_insert_with(|| make(editor, value, end));
        editor.set_operand(phi, index, new);
    }
}

fn is_safe_to_load(view: View, load: Value, pointer: Value, at: Value) -> bool {
    let (Some(access), Some(bytes)) = (view.access(load), view.cx.store_size(view.ty(load))) else {
        return false;
    };
    let object = view.matches(pointer, Op::AddrSpaceCast).map_or(pointer, |[source]| source);
    Query::new(view).at(at).is_safe_to_load(object, bytes, access.align)
}

/// The first load through a phi, if all its users are loads that can move to its predecessors.
fn movable_load(view: View, phi: Value) -> Option<Value> {
    let mut remaining = view.users(phi).count();
    let (mut first, mut is_certain) = (None, true);
    for inst in view.insts_after(phi).filter(|&inst| view.op(inst) != Op::Phi).take(MAX_SCAN) {
        if view.matches(inst, Op::Load) == Some([phi]) {
            let first = *first.get_or_insert(inst);
            if !view.access(inst)?.is_simple() || view.ty(inst) != view.ty(first) {
                return None;
            }
            remaining -= 1;
        } else if remaining == 0 || view.may_write_memory(inst) {
            break;
        }
        is_certain &= first.is_some() || view.always_continues(inst);
    }
    let load = first.filter(|_| remaining == 0)?;
    let can_load = |(pointer, from)| {
        let end = view.terminator(from);
        matches!(view.op(end), Op::Br | Op::CondBr | Op::Switch)
            && (is_certain && view.op(end) == Op::Br || is_safe_to_load(view, load, pointer, end))
    };
    view.incoming(phi).all(can_load).then_some(load)
}

fn load_in_predecessors(editor: &mut Editor, phi: Value, load: Value) {
    let ty = editor.ty(load);
    let access = editor.access(load).expect("a load");
    let loaded = editor.duplicate(phi);
    editor.set_type(loaded, ty);
    per_predecessor(editor, loaded, |editor, pointer, end| {
        editor.before(end).load(ty, pointer, access)
    });
    editor.insert(loaded, Position::Before(phi));
    editor.names().take_name(loaded, load);
    let loads: SmallVec<[Value; 4]> = editor.users(phi).collect();
    loads.into_iter().for_each(|load| editor.replace(load, loaded));
    editor.erase(phi);
}

/// For each arm of a select, whether an access through it can run whichever is chosen.
fn speculatable_arms(view: View, select: Value, access: Value) -> [bool; 2] {
    let is_load = view.op(access) == Op::Load && view.access(access).is_some_and(Access::is_simple);
    [1, 2].map(|arm| is_load && is_safe_to_load(view, access, view.operand(select, arm), access))
}

fn can_split_select(view: View, select: Value, may_modify_cfg: bool) -> bool {
    view.users(select).all(|user| {
        matches!(view.op(user), Op::Load | Op::Store)
            && view.access(user).is_some_and(Access::is_simple)
            && (may_modify_cfg
                && view.block_of(user).is_some_and(|home| view.may_restructure(home))
                || speculatable_arms(view, select, user) == [true; 2])
    })
}

/// An access through a select on undef is defined if both arms are one pointer. A branch never is.
fn may_hide_undef(view: View, select: Value) -> bool {
    let [first, second] = [1, 2].map(|arm| underlying_object(view, view.operand(select, arm)));
    let are_apart = |alloca: Value, other: Value| {
        view.op(alloca) == Op::Alloca
            && alloca != other
            && matches!(view.op(other), Op::Alloca | Op::Argument | Op::NotLocal)
    };
    !are_apart(first, second)
        && !are_apart(second, first)
        && !Query::new(view).at(select).is_not_undef(view.operand(select, 0))
}

/// Replaces a load or store through a select by one for each arm.
fn split_access(editor: &mut Editor, select: Value, access: Value) {
    let is_safe = speculatable_arms(editor.view(), select, access);
    let condition = editor.operand(select, 0);
    let copies = [0, 1].map(|arm| {
        let copy = editor.duplicate(access);
        editor.set_operand(
            copy,
            editor.operands(access).len() - 1,
            editor.operand(select, arm + 1),
        );
        if is_safe[arm] {
            editor.drop_ub_implying(copy);
        }
        editor.insert(copy, Position::Before(access));
        copy
    });
    if is_safe == [true; 2] {
        let chosen = editor.before(access).select(condition, copies[0], copies[1]);
        editor.copy_attachments(chosen, select);
        editor.names().take_name(chosen, access);
        return editor.replace(access, chosen);
    }
    let condition = match may_hide_undef(editor.view(), select) {
        true => editor.before(access).freeze(condition),
        false => condition,
    };
    let head = editor.block_of(access).expect("the access is in a block");
    let tail = editor.split_block(access);
    editor.names().derive_name(tail, head, ".cont");
    let location = editor.debug_location(access);
    let sources = [0, 1].map(|arm| {
        if is_safe[arm] {
            return head;
        }
        let block = editor.add_block(Some(tail));
        editor.names().derive_name(block, head, [".then", ".else"][arm]);
        editor.insert(copies[arm], Position::End(block));
        editor.at(Position::End(block)).located(location).br(tail);
        block
    });
    let [if_true, if_false] = sources.map(|source| if source == head { tail } else { source });
    editor.erase(editor.terminator(head));
    let branch =
        editor.at(Position::End(head)).located(location).cond_br(condition, if_true, if_false);
    editor.set_attachment(
        branch,
        MetadataKind::PROF,
        editor.attachment(select, MetadataKind::PROF),
    );
    if editor.op(access) == Op::Load {
        let ty = editor.ty(access);
        let phi =
            editor.before(access).phi(ty, &[(copies[0], sources[0]), (copies[1], sources[1])]);
        editor.names().take_name(phi, access);
        editor.replace_all_uses(access, phi);
    }
    editor.erase(access);
    if head == editor.entry() {
        let is_static = |&inst: &Value| {
            editor.matches(inst, Op::Alloca).is_some_and(|[count]| count.is_constant())
        };
        let stranded: Vec<Value> = editor.insts(tail).filter(is_static).collect();
        stranded.into_iter().for_each(|alloca| editor.insert(alloca, Position::Before(branch)));
    }
}

fn resolve_choice(editor: &mut Editor, choice: Value) -> bool {
    if let Some((base, offset)) = only_operand(editor.view(), choice) {
        let after_phis =
            editor.block_of(choice).and_then(|block| editor.first_insertion_point(block));
        let place = after_phis.filter(|_| editor.op(choice) == Op::Phi).unwrap_or(choice);
        let only = editor.before(place).byte_offset(Flags::NONE, base, offset);
        editor.replace(choice, only);
    } else if editor.op(choice) == Op::GetElementPtr
        && let Some((index, source)) = chosen_operand(editor.view(), choice)
    {
        unfold(editor, choice, index, source);
    } else {
        return false;
    }
    true
}

/// Erases a choice that only feeds other choices, with those.
fn erase_if_never_accessed(editor: &mut Editor, choice: Value) -> bool {
    let mut web: SmallVec<[Value; 8]> = smallvec![choice];
    let mut next = 0;
    while let Some(&pointer) = web.get(next) {
        next += 1;
        for user in editor.users(pointer) {
            if !matches!(editor.op(user), Op::Phi | Op::Select | Op::GetElementPtr)
                || web.len() == MAX_POINTERS
            {
                return false;
            }
            web.extend((!web.contains(&user)).then_some(user));
        }
    }
    web.into_iter().for_each(|pointer| editor.erase_with_poison(pointer));
    true
}

fn make_direct(
    editor: &mut Editor,
    choice: Value,
    queue: &mut Queue,
    may_modify_cfg: bool,
) -> bool {
    if !editor.is_instruction(choice) {
        return false;
    }
    let pointers = SmallVec::<[Value; 4]>::from_slice(editor.operands(choice));
    match editor.op(choice) {
        _ if erase_if_never_accessed(editor, choice) => {}
        Op::Phi => match movable_load(editor.view(), choice) {
            Some(load) => load_in_predecessors(editor, choice, load),
            None => return false,
        },
        Op::Select if can_split_select(editor.view(), choice, may_modify_cfg) => {
            let accesses: SmallVec<[Value; 4]> = editor.users(choice).collect();
            accesses.into_iter().for_each(|access| split_access(editor, choice, access));
            editor.erase(choice);
        }
        _ => return false,
    }
    pointers.into_iter().for_each(|pointer| queue.push_object_of(editor.view(), pointer));
    true
}

/// Takes one step towards direct accesses. Returns true if the alloca must be scanned again.
pub(super) fn resolve(
    editor: &mut Editor,
    slices: &Slices,
    queue: &mut Queue,
    may_modify_cfg: bool,
) -> bool {
    let mut changed = false;
    for &choice in &slices.choices {
        changed |= resolve_choice(editor, choice);
    }
    if changed {
        return true;
    }
    let of_kind = |kind| slices.accesses.iter().filter(move |slice| slice.kind == kind);
    // Nothing is gained for bytes that stay in memory anyway.
    let pinned: SmallVec<[&Slice; 4]> = of_kind(Kind::Pinned).take(MAX_POINTERS).collect();
    let mut tried = rustc_hash::FxHashSet::default();
    for slice in of_kind(Kind::Indirect) {
        if !pinned.iter().any(|other| other.overlaps(slice)) && tried.insert(slice.user) {
            changed |= make_direct(editor, slice.user, queue, may_modify_cfg);
        }
    }
    changed
}
