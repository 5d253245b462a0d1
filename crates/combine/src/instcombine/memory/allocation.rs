//! Removes allocations that are never read, or that only hold a copy of a constant.

use smallvec::SmallVec;
use theriac_analysis::alloc_kind::*;
use theriac_analysis::{
    allocator, freed_argument, is_noalias_call, is_read_only_object, library_name, object_size,
    underlying_object,
};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Attr, AttrKind, Detail, MemoryKind, ModRef, Type, Use, Value, View};

use crate::instcombine::Combiner;

const MAX_USES: usize = 512;

/// Calls `accepts` on each use of an object and of the pointers computed from it. If it accepts
/// them all, gives the users, each after the pointer that it uses. It also follows the phis and
/// selects that it accepts.
fn accepted_users(
    view: View,
    object: Value,
    mut accepts: impl FnMut(Use) -> bool,
) -> Option<SmallVec<[Value; 16]>> {
    let mut users = SmallVec::<[Value; 16]>::new();
    let is_merge = |user| matches!(view.op(user), Op::Phi | Op::Select);
    let (mut pointer, mut next) = (Some(object), 0);
    while let Some(current) = pointer {
        for found in view.uses(current) {
            if users.len() == MAX_USES
                || view.op(found.user) != Op::GetElementPtr && !accepts(found)
            {
                return None;
            }
            if !is_merge(found.user) || !users.contains(&found.user) {
                users.push(found.user);
            }
        }
        let is_pointer = |user| view.op(user) == Op::GetElementPtr || is_merge(user);
        next += users[next..].iter().take_while(|&&user| !is_pointer(user)).count();
        pointer = users.get(next).copied();
        next += 1;
    }
    Some(users)
}

/// An allocator must give null for an alignment that is not a power of two.
fn has_valid_alignment(view: View, call: Value, kind: u64) -> bool {
    match view.first_param_with(call, AttrKind::AllocAlign) {
        Some(index) => {
            view.cx.unsigned_value(view.operand(call, index)).is_some_and(u64::is_power_of_two)
        }
        None => kind & ALIGNED == 0,
    }
}

/// Whether the only effect of a call is on the memory at `pointer`.
fn only_writes_to(view: View, call: Value, pointer: Value) -> bool {
    let is_harmless = |(index, &argument): (usize, &Value)| {
        let has = |kind| view.param_attr(call, index, kind).is_some();
        argument == pointer
            || !view.cx.scalar_type(view.ty(argument)).is_pointer()
            || has(AttrKind::ReadOnly)
            || has(AttrKind::ReadNone)
    };
    view.is_unused(call)
        && !view.call_effects(call).with(MemoryKind::Argument, ModRef::NONE).overall().writes()
        && view.always_continues(call)
        && !view.has_bundles(call)
        && view.may_change_control_dependence(call)
        && view.call_arguments(call).iter().enumerate().all(is_harmless)
}

/// A local whose address is only tested for equality may be placed where it equals no other
/// pointer. All such tests are folded together, so that they agree.
#[doc(alias = "foldAllocaCmp")]
pub(super) fn compare_hidden(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let is_equality = |test| view.int_predicate(test).is_some_and(IntPredicate::is_equality);
    let sides: [Value; 2] = view.matches(inst, Op::ICmp).filter(|_| is_equality(inst))?;
    let tests = sides.into_iter().filter(|side| side.is_local()).find_map(|side| {
        let object = Some(underlying_object(view, side)).filter(|&o| view.op(o) == Op::Alloca)?;
        // A program could try every address of a small space, and may know the layout of one in
        // which null is valid.
        (!view.null_is_valid(view.ty(object))).then_some(())?;
        cx.index_type(view.ty(object)).int_width().filter(|&width| width >= 32)?;
        let users = accepted_users(view, object, |Use { user, index }| match view.op(user) {
            Op::LifetimeStart | Op::LifetimeEnd => true,
            Op::Load | Op::Memset | Op::Memcpy | Op::Memmove => !view.is_volatile(user),
            Op::Store => index == 1 && !view.is_volatile(user),
            Op::ICmp => is_equality(user),
            Op::Call => {
                view.is_unused(user)
                    && view.param_attr(user, index, AttrKind::Captures)
                        == Some(&Attr::Int(AttrKind::Captures, 0))
            }
            _ => false,
        })?;
        // A test of two pointers into the object is among the users twice, and stays.
        let mut tests: Vec<_> = users.into_iter().filter(|&u| view.op(u) == Op::ICmp).collect();
        tests.sort_unstable_by_key(|test| test.index());
        let single = tests.chunk_by(Value::eq).filter(|same| same.len() == 1).map(|same| same[0]);
        Some(single.collect::<Vec<_>>()).filter(|tests| tests.contains(&inst))
    })?;
    for test in tests {
        let differs = c.editor.int_predicate(test) == Some(IntPredicate::Ne);
        c.editor.replace(test, cx.splat(c.ty(test), Value::bool(differs)));
    }
    Some(inst)
}

/// Erases an allocation that is only written or only read, with all that uses it.
#[doc(alias = "visitAllocSite")]
pub(crate) fn remove_unneeded(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let (family, kind) = match view.op(inst) {
        Op::Alloca => (None, UNINITIALIZED),
        _ if !view.ty(inst).is_pointer() => return None,
        _ => allocator(view, inst)
            .filter(|found| found.1 & ALLOCATES != 0)
            .map(|(family, kind)| (Some(family), kind))?,
    };
    let (mut is_read, mut is_written) = (false, false);
    let users = accepted_users(view, inst, |Use { user, index }| {
        let is_plain = || !view.is_volatile(user);
        let is_accepted = match view.op(user) {
            Op::LifetimeStart | Op::LifetimeEnd => return true,
            Op::Load => {
                is_read = true;
                is_plain() && kind & (UNINITIALIZED | ZEROED) != 0
            }
            Op::Store
            | Op::Memset
            | Op::MemsetInline
            | Op::Memcpy
            | Op::MemcpyInline
            | Op::Memmove => {
                let writes = index == usize::from(view.op(user) == Op::Store);
                *if writes { &mut is_written } else { &mut is_read } = true;
                is_plain() && (writes || view.op(user) != Op::Store && family.is_none())
            }
            // A removed allocation counts as one that succeeded, unless its alignment makes it
            // fail.
            Op::ICmp => {
                let other = view.operand(user, 1 - index);
                let is_elsewhere = || {
                    let object = underlying_object(view, other);
                    view.op(other) == Op::Load || object != inst && is_noalias_call(view, object)
                };
                view.int_predicate(user).is_some_and(IntPredicate::is_equality)
                    && view.operand(user, index) == inst
                    && (cx.is_zero(other) || is_elsewhere())
                    && !view.null_is_valid(view.ty(inst))
                    && has_valid_alignment(view, inst, kind)
            }
            Op::Call if family.is_some() && freed_argument(view, user).is_some() => {
                freed_argument(view, user) == family.map(|family| (family, index))
            }
            Op::Call => {
                is_written = true;
                only_writes_to(view, user, view.operand(user, index))
            }
            _ => false,
        };
        is_accepted && !(is_read && is_written)
    })?;
    for &user in users.iter().rev() {
        match c.editor.op(user) {
            Op::Erased => {}
            Op::ICmp => c
                .editor
                .replace(user, Value::bool(c.editor.int_predicate(user) == Some(IntPredicate::Ne))),
            Op::Load if kind & ZEROED != 0 => c.editor.replace(user, cx.zero(c.ty(user))),
            Op::Load => c.editor.replace(user, cx.undef(c.ty(user))),
            _ => c.editor.erase_with_poison(user),
        }
    }
    c.editor.erase(inst);
    Some(inst)
}

/// Reads a constant itself, rather than a local copy of it that nothing changes.
#[doc(alias = "isOnlyCopiedFromConstantMemory")]
pub(crate) fn use_constant_source(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let mut copy = None;
    let users = accepted_users(view, inst, |Use { user, index }| match view.op(user) {
        Op::LifetimeStart | Op::LifetimeEnd | Op::Phi | Op::Select => true,
        Op::Load => view.access(user).is_some_and(|access| access.is_simple()),
        Op::Memcpy | Op::Memmove if !view.is_volatile(user) => {
            index == 1 || view.operand(user, 0) == inst && copy.replace(user).is_none()
        }
        Op::Call | Op::Invoke => {
            let has = |kind| view.param_attr(user, index, kind).is_some();
            let keeps_nothing = view.param_attr(user, index, AttrKind::Captures)
                == Some(&Attr::Int(AttrKind::Captures, 0));
            has(AttrKind::ByVal)
                || keeps_nothing && (has(AttrKind::ReadOnly) || !view.may_write_memory(user))
        }
        _ => false,
    })?;
    let (copy, Detail::Alloca { align, .. }) = (copy?, view.detail(inst)) else { return None };
    let source = view.operand(copy, 1);
    let is_available = source.is_constant() || view.op(source) == Op::Argument;
    let (ty, is_same_space) = (view.ty(source), view.ty(source) == view.ty(inst));
    let can_change_space = |&user: &Value| match view.op(user) {
        Op::GetElementPtr => view.ty(user) == view.ty(inst),
        op => user == copy || matches!(op, Op::Load | Op::LifetimeStart | Op::LifetimeEnd),
    };
    let fits = (is_same_space
        || c.cx.index_type(ty) == c.cx.index_type(view.ty(inst))
            && users.iter().all(can_change_space))
        && c.query().is_dereferenceable(source, object_size(view, inst)?, align);
    if !is_available || !fits || !is_read_only_object(view, underlying_object(view, source)) {
        return None;
    }
    for user in users {
        if user == copy || matches!(c.editor.op(user), Op::LifetimeStart | Op::LifetimeEnd) {
            c.editor.erase(user);
        } else if !is_same_space && c.editor.op(user) == Op::GetElementPtr {
            // Flags about wrapping spoke of other addresses.
            let flags = c.editor.flags(user);
            c.editor.set_flags(user, flags.when(flags.contains(Flags::INBOUNDS)));
            c.editor.set_type(user, ty);
        }
    }
    Some(source)
}

/// `alloca T, N -> alloca [N x T]`, for a constant `N`. Another count gets the index type.
pub(crate) fn count_into_type(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, count) = (c.cx, c.editor.operand(inst, 0));
    let one = Some(cx.small_int(Type::I32, 1)).filter(|&one| one != count)?;
    let index_type = cx.index_type(c.ty(inst));
    if count.is_local() && c.ty(count).int_width() < index_type.int_width() {
        let wide = c.resize(Op::ZExt, count, index_type);
        return c.set_operand(inst, 0, wide);
    }
    let Detail::Alloca { ty, align, inalloca, swifterror } = c.editor.detail(inst) else {
        return None;
    };
    let ty = match cx.unsigned_value(count).filter(|_| !cx.is_scalable(ty))? {
        1 => ty,
        count => cx.array_type(ty, count),
    };
    c.editor.set_detail(inst, Detail::Alloca { ty, align, inalloca, swifterror });
    c.set_operand(inst, 0, one)
}

/// Erases a `lifetime.start` and a `lifetime.end` that have nothing between them.
pub(crate) fn empty_lifetime(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let markers = view
        .insts_before(inst)
        .take(16)
        .take_while(|&earlier| matches!(view.op(earlier), Op::LifetimeStart | Op::LifetimeEnd));
    let start =
        markers.into_iter().find(|&marker| view.operand(marker, 0) == view.operand(inst, 0))?;
    // Without any marker left the object would be alive throughout, which only allows more.
    if view.op(start) != Op::LifetimeStart || !view.may_drop_empty_lifetimes() {
        return None;
    }
    c.editor.erase(start);
    c.editor.erase(inst);
    Some(inst)
}

/// Freeing null does nothing.
pub(crate) fn free_of_null(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    view.call_arguments(inst).iter().find(|argument| argument.is_constant())?;
    let pointer = view.operand(inst, freed_argument(view, inst)?.1);
    if c.cx.is_undef_or_poison(pointer) {
        return c.mark_unreachable(inst);
    }
    // Where null is an address like any other, only the library promises to ignore it.
    let is_ignored = !view.null_is_valid(view.ty(pointer)) || library_name(view, inst).is_some();
    (c.cx.is_zero(pointer) && is_ignored).then(|| c.editor.erase(inst))?;
    Some(inst)
}
