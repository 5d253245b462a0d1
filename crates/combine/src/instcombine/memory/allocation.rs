//! Removes allocations that are never read, or that only hold a copy of a constant.

use smallvec::SmallVec;
use theriac_analysis::alloc_kind::*;
use theriac_analysis::{
    allocator, freed_argument, is_read_only_object, library_name, object_size, underlying_object,
};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Attr, AttrKind, Detail, Type, Use, Value, View};

use crate::instcombine::Combiner;

const MAX_USES: usize = 512;

/// Calls `accepts` on each use of an object and of the pointers computed from it. If it accepts
/// them all, gives the users, each after the pointer that it uses.
fn accepted_users(
    view: View,
    object: Value,
    mut accepts: impl FnMut(Use) -> bool,
) -> Option<SmallVec<[Value; 16]>> {
    let mut users = SmallVec::<[Value; 16]>::new();
    let (mut pointer, mut next) = (Some(object), 0);
    while let Some(current) = pointer {
        for found in view.uses(current) {
            if users.len() == MAX_USES
                || view.op(found.user) != Op::GetElementPtr && !accepts(found)
            {
                return None;
            }
            users.push(found.user);
        }
        next +=
            users[next..].iter().take_while(|&&user| view.op(user) != Op::GetElementPtr).count();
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
                let is_null_test = view.int_predicate(user).is_some_and(IntPredicate::is_equality)
                    && view.operands(user)[0] == inst;
                is_null_test
                    && cx.is_zero(view.operand(user, 1))
                    && !view.null_is_valid(view.ty(inst))
                    && has_valid_alignment(view, inst, kind)
            }
            Op::Call => {
                family.is_some_and(|family| freed_argument(view, user) == Some((family, index)))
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
        Op::LifetimeStart | Op::LifetimeEnd => true,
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
    let fits = view.ty(source) == view.ty(inst)
        && c.query().is_dereferenceable(source, object_size(view, inst)?, align);
    if !is_available || !fits || !is_read_only_object(view, underlying_object(view, source)) {
        return None;
    }
    for user in users {
        if user == copy || matches!(c.editor.op(user), Op::LifetimeStart | Op::LifetimeEnd) {
            c.editor.erase(user);
        }
    }
    Some(source)
}

/// `alloca T, N -> alloca [N x T]`, for a constant `N`.
pub(crate) fn count_into_type(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, count) = (c.cx, c.editor.operand(inst, 0));
    let one = Some(cx.small_int(Type::I32, 1)).filter(|&one| one != count)?;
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
