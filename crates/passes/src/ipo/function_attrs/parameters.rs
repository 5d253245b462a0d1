//! What a function does with each pointer that it is given: `captures`, `readonly`, `writeonly` and
//! `readnone`.

use super::{Members, with_all};
use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{
    Attr, AttrKind, AttrSet, Captures, Context, MemoryKind, ModRef, Use, Value, View,
};

/// The index of a member, and that of one of its parameters.
type Parameter = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Usage {
    captures: Captures,
    access: ModRef,
}

impl Usage {
    const NONE: Usage = Usage { captures: Captures::NONE, access: ModRef::NONE };
    const ANY: Usage = Usage { captures: Captures::ALL, access: ModRef::READ_WRITE };

    fn accessing(access: ModRef) -> Usage {
        Usage { access, ..Usage::NONE }
    }

    /// A copy that keeps the provenance may be used for an access that no use list shows.
    fn capturing(components: u8) -> Usage {
        let access = match components & Captures::PROVENANCE {
            0 => ModRef::NONE,
            Captures::READ_PROVENANCE => ModRef::READ,
            _ => ModRef::READ_WRITE,
        };
        Usage { captures: Captures::new(components, components), access }
    }

    fn union(self, other: Usage) -> Usage {
        let captures = Captures(self.captures.0 | other.captures.0);
        Usage { captures, access: self.access.union(other.access) }
    }

    /// Adds to a parameter's attributes what this says beyond them.
    pub fn added_to(self, cx: &Context, set: AttrSet, function_writes_arguments: bool) -> AttrSet {
        use AttrKind::{Initializes, ReadNone, ReadOnly, Writable, WriteOnly};
        let old = cx.attrs(set);
        let access = self.access.intersect(access_allowed_by(|kind| old.has(kind)));
        let captures = Captures(self.captures.0 & old.captures().0);
        let mut added = Vec::new();
        added.extend(
            (captures != Captures::ALL).then_some(Attr::Int(AttrKind::Captures, captures.0.into())),
        );
        let (flag, excluded): (_, &[_]) = match (access.reads(), access.writes()) {
            (false, false) => (Some(ReadNone), &[ReadOnly, WriteOnly, Writable, Initializes]),
            (true, false) => (Some(ReadOnly), &[Writable, Initializes]),
            (false, true) => (Some(WriteOnly), &[]),
            (true, true) => (None, &[]),
        };
        added.extend(flag.map(Attr::Flag));
        let set = if function_writes_arguments { set } else { cx.without_attrs(set, &[Writable]) };
        with_all(cx, cx.without_attrs(set, excluded), added)
    }
}

/// Whether some offset from a pointer is null tells more of its address than whether it is null.
fn through_offset(components: u8) -> u8 {
    if components & Captures::ADDRESS == 0 { components } else { components | Captures::ADDRESS }
}

fn access_allowed_by(has: impl Fn(AttrKind) -> bool) -> ModRef {
    match (has(AttrKind::ReadOnly), has(AttrKind::WriteOnly)) {
        _ if has(AttrKind::ReadNone) => ModRef::NONE,
        (true, true) => ModRef::NONE,
        (true, false) => ModRef::READ,
        (false, true) => ModRef::WRITE,
        (false, false) => ModRef::READ_WRITE,
    }
}

/// What a call may do through one of its arguments, by the attributes of that argument.
pub(super) fn declared_access(view: View, call: Value, index: usize) -> ModRef {
    match (view.op(call), index) {
        (Op::Memcpy | Op::MemcpyInline | Op::Memmove, 0) => ModRef::WRITE,
        (Op::Memcpy | Op::MemcpyInline | Op::Memmove, _) => ModRef::READ,
        _ if view.param_attr(call, index, AttrKind::ByVal).is_some() => ModRef::READ,
        _ => access_allowed_by(|kind| view.param_attr(call, index, kind).is_some()),
    }
}

/// Returns the usage of each parameter of each member, or `None` for one that is not a pointer.
pub(super) fn analyze(members: &Members) -> Vec<Vec<Option<Usage>>> {
    let mut walk = Walk { members, givers: FxHashMap::default(), seen: FxHashSet::default() };
    let mut usages: Vec<Vec<Option<Usage>>> = Vec::new();
    for (member, view) in members.views.iter().enumerate() {
        let pointer = |value: Value| view.ty(value).is_pointer().then(|| walk.usage(member, value));
        usages.push(view.arguments().map(pointer).collect());
    }
    let mut pending: Vec<Parameter> = walk.givers.keys().copied().collect();
    while let Some(taker) = pending.pop() {
        let Some(usage) = usages[taker.0][taker.1] else { continue };
        // The result of a call among the members was not followed.
        let passed =
            Usage::capturing(through_offset(usage.captures.other() | usage.captures.returned()));
        for &giver in walk.givers.get(&taker).into_iter().flatten() {
            let old = usages[giver.0][giver.1];
            let new = old.map(|old| old.union(passed).union(Usage::accessing(usage.access)));
            usages[giver.0][giver.1] = new;
            pending.extend((new != old).then_some(giver));
        }
    }
    usages
}

struct Walk<'a> {
    members: &'a Members<'a>,
    /// For a parameter, those whose pointers are passed to it.
    givers: FxHashMap<Parameter, Vec<Parameter>>,
    seen: FxHashSet<Value>,
}

impl Walk<'_> {
    fn usage(&mut self, member: usize, parameter: Value) -> Usage {
        let view = self.members.views[member];
        let has = |kind| view.argument_attrs(parameter).is_some_and(|attrs| attrs.has(kind));
        let is_consumed = has(AttrKind::InAlloca) || has(AttrKind::Preallocated);
        let mut usage =
            if is_consumed { Usage::accessing(ModRef::READ_WRITE) } else { Usage::NONE };
        // Many parameters that share many users must not take quadratic time.
        let mut budget = 64 + 8 * view.value_count() / view.arguments().len();
        let mut pointers = vec![parameter];
        self.seen.clear();
        while let Some(pointer) = pointers.pop() {
            for found in view.uses(pointer) {
                let (direct, is_derived) = self.effect_of(member, parameter, found);
                (usage, budget) = (usage.union(direct), budget - 1);
                if usage == Usage::ANY || budget == 0 {
                    return Usage::ANY;
                }
                if is_derived && self.seen.insert(found.user) {
                    pointers.push(found.user);
                }
            }
        }
        usage
    }

    /// What one use does, and whether its result may be the pointer again.
    fn effect_of(&mut self, member: usize, parameter: Value, found: Use) -> (Usage, bool) {
        use Op::*;
        let (view, Use { user, index }) = (self.members.views[member], found);
        let usage = match view.op(user) {
            _ if view.is_volatile(user) => Usage::ANY,
            GetElementPtr | BitCast | AddrSpaceCast | PtrMask | Phi | Select
                if view.ty(user).is_pointer() =>
            {
                return (Usage::NONE, true);
            }
            Load => Usage::accessing(view.memory_access(user)),
            Store if index == 1 => Usage::accessing(view.memory_access(user)),
            AtomicRmw | CmpXchg if index == 0 => Usage::accessing(ModRef::READ_WRITE),
            Memcpy | MemcpyInline | Memmove => Usage::accessing(declared_access(view, user, index)),
            Memset | MemsetInline => Usage::accessing(ModRef::WRITE),
            ICmp if is_null_test_of(view, user, parameter) => {
                Usage::capturing(Captures::ADDRESS_IS_NULL)
            }
            ICmp | PtrToAddr => Usage::capturing(Captures::ADDRESS),
            Assume | ObjectSize => Usage::NONE,
            Ret => {
                let captures = Captures::new(0, Captures::ADDRESS | Captures::PROVENANCE);
                Usage { captures, ..Usage::NONE }
            }
            Call | Invoke => return self.effect_of_call(member, parameter, found),
            _ => Usage::ANY,
        };
        (usage, false)
    }

    fn effect_of_call(&mut self, member: usize, parameter: Value, found: Use) -> (Usage, bool) {
        let (view, Use { user: call, index }) = (self.members.views[member], found);
        if index + 1 == view.operands(call).len() {
            return (Usage::accessing(ModRef::READ), false);
        }
        if index >= view.call_arguments(call).len() {
            return (Usage::ANY, false);
        }
        if view.param_attr(call, index, AttrKind::ByVal).is_some() {
            return (Usage::accessing(ModRef::READ), false);
        }
        if let Some(callee) = self.members.called_by(view, call)
            && index < self.members.views[callee].arguments().len()
        {
            self.givers.entry((callee, index)).or_default().push((member, parameter.index()));
            return (Usage::NONE, false);
        }
        let declared = |list: &theriac_ir::CallAttrs| view.cx.attrs(list.param(index)).captures().0;
        let [on_call, on_callee] = view.call_attr_lists(call).map(declared);
        let captures = Captures(on_call & on_callee);
        let mut components = match view.operand(call, index) == parameter {
            true => captures.other(),
            false => through_offset(captures.other()),
        };
        let is_returned = captures.returned() & !captures.other() != 0;
        if is_returned && !view.ty(call).is_pointer() {
            components |= captures.returned() | Captures::ADDRESS;
        }
        let access = (view.call_effects(call).get(MemoryKind::Argument))
            .intersect(declared_access(view, call, index));
        let usage = Usage::capturing(components).union(Usage::accessing(access));
        (usage, is_returned && view.ty(call).is_pointer())
    }
}

fn is_null_test_of(view: View, compare: Value, parameter: Value) -> bool {
    matches!(view.int_predicate(compare), Some(IntPredicate::Eq | IntPredicate::Ne))
        && view.operand(compare, 0) == parameter
        && view.cx.is_zero(view.operand(compare, 1))
}
