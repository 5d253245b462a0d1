//! Finding which bytes of an alloca each instruction touches.

use super::{aggregates, scalable, speculate};
use crate::utils::marks::Marks;
use theriac_analysis::strip_constant_offsets;
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Captures, Detail, Type, Use, Value, View};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Kind {
    Load(Type),
    Store(Type),
    /// This is no access, but a field that the garbage collector must see. Its user is the alloca.
    Collected(Type),
    /// An access that needs the bytes to be in memory.
    Pinned,
    /// Accesses through a phi or select. They are pinned, unless they can be made direct.
    Indirect,
    Fill,
    CopyIn,
    CopyOut,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slice {
    pub begin: u64,
    pub end: u64,
    pub user: Value,
    pub kind: Kind,
}

impl Slice {
    pub fn ty(&self) -> Option<Type> {
        if let Kind::Load(ty) | Kind::Store(ty) | Kind::Collected(ty) = self.kind {
            Some(ty)
        } else {
            None
        }
    }

    pub fn overlaps(&self, other: &Slice) -> bool {
        self.begin < other.end && other.begin < self.end
    }
}

#[derive(Default)]
pub(super) struct Slices {
    pub size: u64,
    /// All the slices that are not in `ranges`.
    pub accesses: Vec<Slice>,
    /// The `memset`s and copies, which can be cut anywhere.
    pub ranges: Vec<Slice>,
    /// Accesses that do nothing, or that lie outside the alloca and so never run.
    pub dead: Vec<Value>,
    /// The alloca, then each pointer at a known offset from it, after its base.
    pub pointers: Vec<(Value, i64)>,
    /// `getelementptr`s of a phi or select, that could become a phi or select of pointers.
    pub choices: Vec<Value>,
    /// Loads and stores of scalable vectors, with the fixed type that each can have instead.
    pub scalable: Vec<(Value, Type)>,
    /// Whether code that we do not see may read the alloca. It cannot write it.
    pub is_observed: bool,
    derived: Marks,
}

/// Whether a call can neither write through an argument nor let anyone do so later.
fn only_observes(view: View, Use { user: call, index }: Use) -> bool {
    if index >= view.call_arguments(call).len() {
        return false;
    }
    let has = |kind| view.param_attr(call, index, kind).is_some();
    let keeps_no_write_access = matches!(
        view.param_attr(call, index, AttrKind::Captures),
        Some(&Attr::Int(_, bits)) if {
            let captures = Captures(bits as u8);
            (captures.other() | captures.returned()) & Captures::PROVENANCE != Captures::PROVENANCE
        }
    );
    has(AttrKind::ByVal)
        || keeps_no_write_access
            && (has(AttrKind::ReadOnly) || has(AttrKind::ReadNone) || !view.may_write_memory(call))
}

fn returns_its_argument(view: View, call: Value) -> bool {
    view.other_intrinsic_name(call).is_some_and(|name| {
        name.starts_with(b"launder.invariant.group") || name.starts_with(b"strip.invariant.group")
    })
}

/// `offset` moved by a `getelementptr` whose indices are constant.
pub(super) fn offset_after(view: View, gep: Value, offset: i64) -> Option<i64> {
    let Detail::Gep(source) = view.detail(gep) else { return None };
    let indices = &view.operands(gep)[1..];
    if !indices.iter().all(|index| index.is_constant()) {
        return None;
    }
    let step = view.cx.gep_offsets(source, indices).filter(|step| step.variable.is_empty())?;
    let unused = 64u32.checked_sub(view.cx.index_type(view.ty(gep)).int_width()?)?;
    Some(offset.wrapping_add(step.constant) << unused >> unused)
}

impl Slices {
    /// Whether `value` is one of [`Slices::pointers`].
    pub fn is_derived(&self, value: Value) -> bool {
        value.is_local() && self.derived.contains(value.index())
    }

    /// `None` if the alloca may be written in a way that we cannot follow.
    pub fn scan(&mut self, view: View, alloca: Value) -> Option<()> {
        let Detail::Alloca { ty, inalloca: false, swifterror: false, .. } = view.detail(alloca)
        else {
            return None;
        };
        let count = view.cx.unsigned_value(view.operand(alloca, 0))?;
        self.size = view.cx.alloc_size(ty)?.checked_mul(count).filter(|&size| size < 1 << 62)?;
        self.accesses.clear();
        self.ranges.clear();
        self.dead.clear();
        self.pointers.clear();
        self.choices.clear();
        self.scalable.clear();
        self.derived.clear();
        self.is_observed = false;
        self.follow(alloca, 0);
        let mut next = 0;
        while let Some(&(pointer, offset)) = self.pointers.get(next) {
            next += 1;
            for found in view.uses(pointer) {
                self.visit(view, found, offset)?;
            }
        }
        self.pin_copies_within_alloca(view);
        Some(())
    }

    fn follow(&mut self, pointer: Value, offset: i64) {
        self.derived.insert(pointer.index());
        self.pointers.push((pointer, offset));
    }

    fn visit(&mut self, view: View, found: Use, offset: i64) -> Option<()> {
        let Use { user, index } = found;
        match view.op(user) {
            Op::Load => self.add_access(view, user, offset, view.ty(user))?,
            Op::Store if index == 1 => {
                self.add_access(view, user, offset, view.ty(view.operand(user, 0)))?
            }
            Op::GetElementPtr => match offset_after(view, user, offset) {
                Some(offset) => self.follow(user, offset),
                None if view.is_unused(user) => self.dead.push(user),
                None => self.add_indirect(view, user, offset)?,
            },
            Op::BitCast | Op::AddrSpaceCast if view.ty(user).is_pointer() => {
                self.follow(user, offset)
            }
            Op::LifetimeStart | Op::LifetimeEnd | Op::Assume => {}
            Op::Memset | Op::MemsetInline if index == 0 => {
                self.add_range(view, user, offset, Kind::Fill)
            }
            Op::Memcpy | Op::MemcpyInline | Op::Memmove if index < 2 => {
                self.add_range(
                    view,
                    user,
                    offset,
                    if index == 0 { Kind::CopyIn } else { Kind::CopyOut },
                );
            }
            Op::Phi | Op::Select => self.add_indirect(view, user, offset)?,
            Op::Call if returns_its_argument(view, user) => self.follow(user, offset),
            Op::Call | Op::Invoke if only_observes(view, found) => self.is_observed = true,
            Op::ICmp => self.is_observed = true,
            _ => return None,
        }
        Some(())
    }

    /// The part of an access that lies in the alloca, if it starts there.
    fn clamp(&self, user: Value, offset: i64, size: u64, kind: Kind) -> Option<Slice> {
        let begin = u64::try_from(offset).ok().filter(|&begin| begin < self.size && size > 0)?;
        Some(Slice { begin, end: begin.saturating_add(size).min(self.size), user, kind })
    }

    fn add_access(&mut self, view: View, user: Value, offset: i64, ty: Type) -> Option<()> {
        let Some(size) = view.cx.store_size(ty) else {
            self.scalable.push((
                user,
                scalable::fixed_equivalent(view, ty).filter(|_| !view.is_volatile(user))?,
            ));
            self.pin_all(user);
            return Some(());
        };
        let is_load = view.op(user) == Op::Load;
        let Some(mut slice) = self.clamp(user, offset, size, Kind::Pinned) else {
            if view.is_volatile(user) {
                return None;
            }
            self.dead.push(user);
            return Some(());
        };
        let inside = slice.end - slice.begin;
        if view.is_volatile(user) || ty.is_aggregate() && !aggregates::is_splittable(view.cx, ty) {
            slice.kind = Kind::Pinned;
        } else if inside == size || ty.is_aggregate() {
            slice.kind = if is_load { Kind::Load(ty) } else { Kind::Store(ty) };
        } else if ty.is_int() {
            // This is undefined, but front ends widen accesses like this, so keep the bytes that
            // exist.
            let narrow = Type::int(8 * inside as u32);
            slice.kind = if is_load { Kind::Load(narrow) } else { Kind::Store(narrow) };
        }
        self.accesses.push(slice);
        Some(())
    }

    fn add_range(&mut self, view: View, user: Value, offset: i64, kind: Kind) {
        let length = view.cx.unsigned_value(view.operand(user, 2));
        let is_plain = !view.is_volatile(user) && !view.has_bundles(user);
        match self.clamp(user, offset, length.unwrap_or(u64::MAX), kind) {
            Some(slice) if is_plain && length.is_some() => self.ranges.push(slice),
            Some(slice) => self.accesses.push(Slice { kind: Kind::Pinned, ..slice }),
            None if is_plain => self.dead.push(user),
            None => self.pin_all(user),
        }
    }

    fn pin_all(&mut self, user: Value) {
        self.accesses.extend(self.clamp(user, 0, self.size, Kind::Pinned));
        self.is_observed |= self.size == 0;
    }

    fn add_indirect(&mut self, view: View, user: Value, offset: i64) -> Option<()> {
        if speculate::only_operand(view, user).is_some() {
            self.choices.push(user);
            self.pin_all(user);
            return Some(());
        }
        match speculate::reach(view, user, &mut self.choices)? {
            Some(size) if view.op(user) != Op::GetElementPtr => {
                self.accesses.extend(self.clamp(user, offset, size.max(1), Kind::Indirect));
            }
            _ => self.pin_all(user),
        }
        Some(())
    }

    /// A copy from the alloca to itself is rewritten at its source first, and at its destination
    /// once it has become stores.
    fn pin_copies_within_alloca(&mut self, view: View) {
        let mut index = 0;
        while let Some(&slice) = self.ranges.get(index) {
            index += 1;
            let [destination, source] = [0, 1].map(|index| view.operand(slice.user, index));
            if !self.is_derived(destination) || !self.is_derived(source) {
                continue;
            }
            let [to, from] =
                [destination, source].map(|pointer| strip_constant_offsets(view, pointer));
            let distance = (to.0 == from.0).then(|| to.1.abs_diff(from.1));
            let is_apart = distance.is_some_and(|distance| distance >= slice.end - slice.begin);
            if slice.kind == Kind::CopyOut && is_apart {
                continue;
            }
            index -= 1;
            self.ranges.swap_remove(index);
            match distance {
                Some(0) => self.dead.push(slice.user),
                _ => self.accesses.push(Slice { kind: Kind::Pinned, ..slice }),
            }
        }
    }
}
