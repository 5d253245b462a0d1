//! Decides whether two memory locations may overlap.

use super::decompose::DecomposedGep;
use super::escapes::EarliestEscapes;
use super::object::wrap_offset;
use super::tags::TagCache;
use super::{
    MemoryLocation, is_identified_object, is_local_object, object_size, strip_constant_offsets,
    underlying_object,
};
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Value, View};

const MAX_OBJECTS: usize = 4;
const MAX_MERGES: usize = 6;
const MAX_CHOICES: usize = 12;

#[doc(alias = "AliasResult")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alias {
    No,
    May,
    /// They overlap, and the second starts this many bytes after the first.
    Partial(i64),
    /// They start at one address.
    Must,
}

/// Answers alias queries about one function. Its caches stay valid while no edit adds a capture.
///
/// A value that both locations depend on is taken to be the same in both, as it is within one
/// iteration of a loop.
#[doc(alias("AAResults", "BasicAA"))]
#[derive(Default)]
pub struct AliasAnalysis {
    pub(super) escapes: EarliestEscapes,
    pub(super) tags: TagCache,
    /// Caches the underlying object of each local. An entry stays valid until its object is erased.
    objects: Vec<Option<Value>>,
}

pub(super) type Objects = SmallVec<[Value; MAX_OBJECTS]>;

impl AliasAnalysis {
    pub fn alias(&mut self, view: View, first: &MemoryLocation, second: &MemoryLocation) -> Alias {
        self.alias_within(view, first, first.size, second)
    }

    /// Returns whether what a memory intrinsic accesses may overlap `other`. Even if its length is
    /// unknown, it touches nothing before its pointer.
    pub fn block_may_overlap(
        &mut self,
        view: View,
        block: &MemoryLocation,
        other: &MemoryLocation,
    ) -> bool {
        self.alias_within(view, block, block.size.or(Some(u64::MAX)), other) != Alias::No
    }

    /// `first` extends at most `reach` bytes from its pointer.
    fn alias_within(
        &mut self,
        view: View,
        first: &MemoryLocation,
        reach: Option<u64>,
        second: &MemoryLocation,
    ) -> Alias {
        let bounded = MemoryLocation { size: reach, ..*first };
        if first.size == Some(0) || second.size == Some(0) {
            return Alias::No;
        }
        if first.pointer == second.pointer {
            return Alias::Must;
        }
        let objects = [first, second].map(|location| self.object(view, location.pointer));
        if objects[0] == objects[1] {
            return match by_offsets(view, &bounded, second) {
                Alias::May if self.tags.are_disjoint(view.cx, first.tags, second.tags) => Alias::No,
                answer => answer,
            };
        }
        if self.tags.are_disjoint(view.cx, first.tags, second.tags) {
            return Alias::No;
        }
        let (firsts, seconds) =
            (self.candidates(view, objects[0]), self.candidates(view, objects[1]));
        let is_disjoint = firsts.iter().all(|&a| {
            seconds.iter().all(|&b| match a == b {
                true => self.choices_are_apart(view, a, &bounded, second),
                false => {
                    self.excludes(view, a, b, second.size) || self.excludes(view, b, a, first.size)
                }
            })
        });
        if is_disjoint { Alias::No } else { Alias::May }
    }

    /// Must be called after an edit that adds a capture, or moves one to an earlier place.
    pub fn forget_captures(&mut self) {
        self.escapes.forget();
    }

    /// Returns false only if no path leads from `first` to `second`. An instruction precedes itself
    /// only in a cycle.
    #[doc(alias = "isPotentiallyReachable")]
    pub fn may_precede(&mut self, view: View, first: Value, second: Value) -> bool {
        self.escapes.may_precede(view, first, second)
    }

    /// Returns [`underlying_object`], through the cache.
    #[inline]
    pub fn object(&mut self, view: View, pointer: Value) -> Value {
        if !pointer.is_local() {
            return underlying_object(view, pointer);
        }
        if let Some(&Some(object)) = self.objects.get(pointer.index())
            && view.op(object) != Op::Erased
        {
            return object;
        }
        if self.objects.len() <= pointer.index() {
            self.objects.resize(view.value_count(), None);
        }
        *self.objects[pointer.index()].insert(underlying_object(view, pointer))
    }

    /// Returns the objects that a phi or select chooses among, or else the object itself.
    pub(super) fn candidates(&mut self, view: View, object: Value) -> Objects {
        let mut found = Objects::new();
        let mut pending: SmallVec<[Value; 8]> = smallvec::smallvec![object];
        let mut merges = SmallVec::<[Value; MAX_MERGES]>::new();
        while let Some(current) = pending.pop() {
            if merges.contains(&current) || found.contains(&current) {
                continue;
            }
            let Some(choices) = choices_of(view, current) else {
                if found.len() == MAX_OBJECTS {
                    return smallvec::smallvec![object];
                }
                found.push(current);
                continue;
            };
            if merges.len() == MAX_MERGES || choices.len() > 2 * MAX_OBJECTS {
                return smallvec::smallvec![object];
            }
            merges.push(current);
            pending.extend(choices.iter().map(|&choice| self.object(view, choice)));
        }
        found
    }

    /// Returns whether two locations are apart whenever their phis and selects both choose `object`.
    fn choices_are_apart(
        &mut self,
        view: View,
        object: Value,
        first: &MemoryLocation,
        second: &MemoryLocation,
    ) -> bool {
        let (Some(before), Some(after)) = (first.size, second.size) else { return false };
        let Some(starts) = self.offsets_into(view, object, first.pointer) else { return false };
        let Some(others) = self.offsets_into(view, object, second.pointer) else { return false };
        let is_apart = |start: i64, other: i64| {
            wrap_offset(view.cx, view.ty(object), other.wrapping_sub(start))
                .is_some_and(|distance| are_apart(distance, before, after))
        };
        // In a cycle, a phi may hold the object of an earlier iteration.
        starts.iter().all(|&start| others.iter().all(|&other| is_apart(start, other)))
            && !(view.is_instruction(object) && self.may_precede(view, object, object))
    }

    /// Returns each offset into `object` that a pointer may have, if they are all constant.
    fn offsets_into(
        &mut self,
        view: View,
        object: Value,
        pointer: Value,
    ) -> Option<SmallVec<[i64; 4]>> {
        let mut offsets = SmallVec::new();
        let mut pending: SmallVec<[(Value, i64); 8]> = smallvec::smallvec![(pointer, 0)];
        for _ in 0..MAX_CHOICES {
            let Some((current, offset)) = pending.pop() else { return Some(offsets) };
            let (base, step) = strip_constant_offsets(view, current);
            let offset = offset.wrapping_add(step);
            match choices_of(view, base) {
                _ if base == object => offsets.push(offset),
                Some(choices) => pending.extend(choices.iter().map(|&choice| (choice, offset))),
                None => {
                    let other = self.object(view, base);
                    (other != object && choices_of(view, other).is_none()).then_some(())?;
                }
            }
        }
        None
    }

    /// Returns whether an access of `size` bytes based on `other` cannot touch `object`.
    fn excludes(&mut self, view: View, object: Value, other: Value, size: Option<u64>) -> bool {
        if !object.is_local() && object.as_global().is_none() {
            let is_null = view.cx.is_zero(object) && !view.null_is_valid(view.ty(object));
            return is_null || view.cx.is_undef_or_poison(object);
        }
        if !is_identified_object(view, object) {
            return false;
        }
        if is_identified_object(view, other) {
            return true;
        }
        if is_local_object(view, object) {
            let is_excluded = match view.op(other) {
                Op::Argument => true,
                Op::NotLocal => {
                    view.cx.as_expr(other).is_none()
                        || self.escapes.is_not_captured_before(view, object, None)
                }
                Op::Load | Op::IntToPtr | Op::ExtractValue | Op::ExtractElement => {
                    self.escapes.is_not_captured_before(view, object, Some(other))
                }
                // A call may return what it captures itself.
                Op::Call | Op::Invoke if underlying_object(view, other) == other => {
                    self.escapes.is_not_captured_before(view, object, view.next_inst(other))
                }
                _ => false,
            };
            if is_excluded {
                return true;
            }
        }
        size.is_some_and(|size| {
            size > 1 && object_size(view, object).is_some_and(|room| room < size)
        })
    }
}

/// Returns the values that a phi or a select chooses among.
fn choices_of<'a>(view: View<'a>, value: Value) -> Option<&'a [Value]> {
    match view.op(value) {
        Op::Phi => Some(view.function.operands(value)),
        Op::Select => Some(&view.function.operands(value)[1..]),
        _ => None,
    }
}

/// Returns whether `before` bytes, and `after` bytes that start `distance` later, do not overlap.
fn are_apart(distance: i64, before: u64, after: u64) -> bool {
    distance.unsigned_abs() >= if distance > 0 { before } else { after }
}

fn by_offsets(view: View, first: &MemoryLocation, second: &MemoryLocation) -> Alias {
    let start = DecomposedGep::new(view, first.pointer);
    let mut distance = DecomposedGep::new(view, second.pointer);
    if start.base != distance.base {
        return Alias::May;
    }
    distance.subtract(&start);
    let ty = view.ty(start.base);
    let Some(offset) = wrap_offset(view.cx, ty, distance.offset) else { return Alias::May };
    distance.offset = offset;
    if distance.terms.is_empty() && offset == 0 {
        return Alias::Must;
    }
    let (Some(before), Some(after)) = (first.size, second.size) else { return Alias::May };
    if distance.terms.is_empty() {
        return if are_apart(offset, before, after) { Alias::No } else { Alias::Partial(offset) };
    }
    let width = view.cx.index_type(ty).int_width().unwrap_or(64);
    if distance.keeps_apart(view, width, before, after) { Alias::No } else { Alias::May }
}
