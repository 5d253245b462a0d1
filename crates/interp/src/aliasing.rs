//! The promises that constrain accesses: attributes of pointer arguments, `memory`, TBAA and
//! alias scopes.

use std::ops::Range;

use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{
    Attr, AttrKind, Attrs, Captures, MemoryKind, Metadata, MetadataKind, ModRef, Value,
};

use crate::machine::{Flow, Machine};
use crate::ranges::Footprint;
use crate::tbaa::{scope_list, scopes_exclude, types_are_disjoint};
use crate::value::Basis;
use crate::{Birth, Byte, Cause, ObjectId, Pointer, Provenance, Undefined, Val};

/// How many `getelementptr`s are looked through for the pointer that they start from.
const MAX_OFFSETS: usize = 8;
/// An access is checked against each call in progress. Beyond this many, each check is a step.
const FREE_CHECKS: usize = 64;

/// A pointer argument of a call in progress, and what was done through it.
pub(crate) struct Argument {
    basis: u32,
    /// The index of its frame.
    depth: usize,
    pointer: Pointer,
    /// What may be done through it.
    pub access: ModRef,
    pub noalias: bool,
    pub no_free: bool,
    pub captures: Captures,
    dead_on_return: bool,
    dead_on_unwind: bool,
    /// Offsets in its object that it promises to write before it reads them.
    initializes: Vec<Range<u64>>,
    /// Whether code outside the run has a pointer based on it.
    pub escaped: bool,
    own: Footprint,
    /// Kept only under `noalias`.
    others: Footprint,
}

/// The `!alias.scope` and `!noalias` lists of an access.
pub(crate) type Scopes = [Option<Metadata>; 2];

/// The accesses to each object, grouped by their annotation.
pub(crate) type Log<Key> = FxHashMap<ObjectId, Vec<(Key, Footprint)>>;

#[derive(Default)]
pub(crate) struct Promises {
    /// For each basis but zero, this has the basis that it was derived from.
    parents: Vec<u32>,
    /// The tracked arguments, in rising order of their basis.
    pub arguments: Vec<Argument>,
    /// The frames that have a `memory` attribute.
    pub restricted: Vec<usize>,
    types: Log<Metadata>,
}

impl Promises {
    fn ancestry(&self, basis: Basis) -> impl Iterator<Item = u32> {
        let parent =
            |&basis: &u32| Some(self.parents[basis as usize - 1]).filter(|&parent| parent != 0);
        std::iter::successors(Some(basis.0).filter(|&basis| basis != 0), parent)
    }

    /// The positions in `arguments` of those that a pointer is based on, in falling order.
    pub fn bases_of(&self, pointer: Pointer) -> smallvec::SmallVec<[usize; 4]> {
        let position =
            |basis| self.arguments.binary_search_by_key(&basis, |argument| argument.basis).ok();
        self.ancestry(pointer.basis).filter_map(position).collect()
    }

    /// What `noalias` arguments leave an unknown callee to do to an object through a pointer with
    /// these bases: only what it may do through an escaped copy of each of the others.
    pub fn left_to(&self, object: ObjectId, bases: &[usize]) -> ModRef {
        let owners = self.arguments.iter().enumerate().filter(|(position, argument)| {
            argument.noalias
                && argument.pointer.object() == Some(object)
                && !bases.contains(position)
        });
        owners.fold(ModRef::READ_WRITE, |left, (_, owner)| {
            left.intersect(if owner.escaped { owner.access } else { ModRef::NONE })
        })
    }

    /// Whether a pointer is based on a `captures(none)` argument.
    pub fn is_uncaptured(&self, pointer: Pointer) -> bool {
        self.bases_of(pointer)
            .iter()
            .any(|&position| self.arguments[position].captures == Captures::NONE)
    }

    /// An unknown callee may have written through the pointer.
    pub fn assume_initialized(&mut self, pointer: Pointer) {
        for position in self.bases_of(pointer) {
            self.arguments[position].initializes.clear();
        }
    }

    pub fn forget_types(&mut self, object: ObjectId) {
        self.types.remove(&object);
    }
}

/// What the attributes of one parameter allow to be done through it.
pub(crate) fn parameter_access(sets: &[&Attrs]) -> ModRef {
    let has = |kind| sets.iter().any(|set| set.has(kind));
    let limits = [
        (AttrKind::ReadNone, ModRef::NONE),
        (AttrKind::ReadOnly, ModRef::READ),
        (AttrKind::WriteOnly, ModRef::WRITE),
    ];
    limits
        .iter()
        .filter(|limit| has(limit.0))
        .fold(ModRef::READ_WRITE, |all, limit| all.intersect(limit.1))
}

pub(crate) fn parameter_captures(sets: &[&Attrs]) -> Captures {
    Captures(sets.iter().fold(Captures::ALL.0, |all, set| all & set.captures().0))
}

/// Adds an access to a log. False if it conflicts with one from which it is `disjoint`.
fn log<Key: PartialEq + Copy>(
    log: &mut Log<Key>,
    (object, range, writes): (ObjectId, &Range<u64>, bool),
    key: Key,
    disjoint: impl Fn(Key) -> bool,
) -> bool {
    let entries = log.entry(object).or_default();
    if entries
        .iter()
        .any(|(other, footprint)| footprint.conflicts(range, writes) && disjoint(*other))
    {
        return false;
    }
    let position = entries.iter().position(|entry| entry.0 == key).unwrap_or_else(|| {
        entries.push((key, Footprint::default()));
        entries.len() - 1
    });
    entries[position].1.add(range.clone(), writes);
    true
}

impl Machine<'_> {
    /// Starts to watch an argument of the newest frame, if anything is promised of it.
    pub fn watch_argument(&mut self, pointer: Pointer, sets: &[&Attrs]) -> Pointer {
        let has = |kind| sets.iter().any(|set| set.has(kind));
        let depth = self.frames.len() - 1;
        let (access, captures) = (parameter_access(sets), parameter_captures(sets));
        let watched = [
            AttrKind::NoAlias,
            AttrKind::NoFree,
            AttrKind::DeadOnReturn,
            AttrKind::DeadOnUnwind,
            AttrKind::Initializes,
        ];
        if access == ModRef::READ_WRITE
            && captures == Captures::ALL
            && !watched.into_iter().any(has)
            && self.promises.restricted.last() != Some(&depth)
        {
            return pointer;
        }
        let mut initializes = Vec::new();
        if let Some(id) = pointer.object()
            && let Some(Attr::Initializes(ranges)) =
                sets.iter().find_map(|set| set.get(AttrKind::Initializes))
        {
            let object = self.object(id);
            let offset = |by| {
                pointer
                    .address
                    .wrapping_sub(object.address)
                    .saturating_add_signed(by)
                    .min(object.size)
            };
            initializes.extend(ranges.iter().map(|&(low, high)| offset(low)..offset(high)));
        }
        let promises = &mut self.promises;
        let parent =
            promises.bases_of(pointer).first().map_or(0, |&first| promises.arguments[first].basis);
        promises.parents.push(parent);
        let basis = promises.parents.len() as u32;
        promises.arguments.push(Argument {
            basis,
            depth,
            pointer,
            access,
            noalias: has(AttrKind::NoAlias),
            no_free: has(AttrKind::NoFree),
            captures,
            dead_on_return: has(AttrKind::DeadOnReturn),
            dead_on_unwind: has(AttrKind::DeadOnUnwind),
            initializes,
            escaped: false,
            own: Footprint::default(),
            others: Footprint::default(),
        });
        Pointer { basis: Basis(basis), ..pointer }
    }

    /// What the `memory` attributes of the calls in progress allow on an object, through a pointer
    /// with these bases.
    pub fn allowed_by_frames(&self, object: Option<ObjectId>, bases: &[usize]) -> ModRef {
        self.promises.restricted.iter().fold(ModRef::READ_WRITE, |allowed, &depth| {
            let frame = &self.frames[depth];
            if object.and_then(|id| self.allocation_number(id)) >= Some(frame.first_local) {
                return allowed;
            }
            let is_argument =
                bases.iter().any(|&position| self.promises.arguments[position].depth == depth);
            let kind = if is_argument { MemoryKind::Argument } else { MemoryKind::Other };
            let errno =
                if is_argument { ModRef::NONE } else { frame.effects.get(MemoryKind::Errno) };
            let constant =
                object.and_then(|id| self.memory.object(id)).is_some_and(|object| !object.writable);
            let is_variable = object.and_then(|id| self.memory.object(id)?.global).is_some();
            let extra = if constant && (is_variable || !self.options.harsh) {
                ModRef::READ
            } else if is_variable {
                ModRef::NONE
            } else {
                errno
            };
            allowed.intersect(frame.effects.get(kind).union(extra))
        })
    }

    /// As [`Machine::allowed_by_frames`], with the attributes of the bases too.
    pub fn allowed_through(&self, object: ObjectId, bases: &[usize]) -> ModRef {
        let limits = bases.iter().map(|&position| self.promises.arguments[position].access);
        limits.fold(self.allowed_by_frames(Some(object), bases), ModRef::intersect)
    }

    /// Checks an access by the current instruction against every promise in force.
    pub fn check_promises(
        &mut self,
        pointer: Pointer,
        object: ObjectId,
        range: Range<u64>,
        writes: bool,
    ) -> Flow<()> {
        let checks = self.promises.arguments.len() + self.promises.restricted.len();
        self.spend(checks.saturating_sub(FREE_CHECKS) as u64)?;
        let bases = self.promises.bases_of(pointer);
        // Which arguments an `inttoptr` is based on is not tracked.
        if pointer.provenance != Provenance::Wild {
            let allowed = self.allowed_by_frames(Some(object), &bases);
            self.check_permission(allowed, writes, AttrKind::Memory)?;
            self.check_arguments(&bases, object, &range, writes)?;
        } else if !self.promises.arguments.is_empty() || !self.promises.restricted.is_empty() {
            self.doubt(crate::Doubt::Unchecked);
        }
        let (cx, view, access) = (self.cx, self.view(), (object, &range, writes));
        if view.attachments(self.at.value).is_empty() {
            return Ok(());
        }
        if let Some(tag) = view.attachment(self.at.value, MetadataKind::TBAA)
            && view.access(self.at.value).is_some()
        {
            // A fourth operand may say that the memory never changes.
            if cx.metadata.tuple_constant(tag, 3).is_some_and(|immutable| !cx.is_zero(immutable)) {
                self.doubt(crate::Doubt::Unchecked);
            }
            let holds = log(&mut self.promises.types, access, tag, |other| {
                types_are_disjoint(cx, tag, other)
            });
            self.require(holds, Undefined::Metadata(MetadataKind::TBAA))?;
        }
        let own = [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS]
            .map(|kind| view.attachment(self.at.value, kind));
        if own != [None, None] {
            let disjoint = |other: Scopes| {
                scopes_exclude(cx, own[0], other[1]) || scopes_exclude(cx, other[0], own[1])
            };
            let holds = log(&mut self.frame_mut().scopes, access, own, disjoint);
            self.require(holds, Undefined::Metadata(MetadataKind::NOALIAS))?;
        }
        Ok(())
    }

    /// Whether this is a load that `dereferenceable`, or a global, lets run where the program did
    /// not ask for it. The LangRef allows that, yet has it break `noalias` like any other, and does
    /// not say what freeing the object means for it.
    pub fn may_be_speculated(&self) -> bool {
        let (view, inst) = (self.view(), self.at.value);
        if view.op(inst) != Op::Load || view.attachment(inst, MetadataKind::NOUNDEF).is_some() {
            return false;
        }
        let is_offset = |&x: &Value| view.is_instruction(x) && view.op(x) == Op::GetElementPtr;
        let step = |pointer: &Value| Some(*pointer).filter(is_offset).map(|x| view.operand(x, 0));
        std::iter::successors(Some(view.operand(inst, 0)), step).take(MAX_OFFSETS).any(|base| {
            base.is_constant()
                || view.argument_attrs(base).is_some_and(|x| x.has(AttrKind::Dereferenceable))
        })
    }

    fn check_permission(&mut self, allowed: ModRef, writes: bool, promise: AttrKind) -> Flow<()> {
        let permitted = if writes {
            allowed.writes()
        } else {
            allowed.reads() || allowed.writes() && !self.harshly()
        };
        self.require(permitted, Undefined::Attribute(promise))
    }

    fn check_arguments(
        &mut self,
        bases: &[usize],
        object: ObjectId,
        range: &Range<u64>,
        writes: bool,
    ) -> Flow<()> {
        for &position in bases {
            let access = self.promises.arguments[position].access;
            let promise = match access {
                ModRef::READ => AttrKind::ReadOnly,
                ModRef::WRITE => AttrKind::WriteOnly,
                _ => AttrKind::ReadNone,
            };
            self.check_permission(access, writes, promise)?;
        }
        let mut clash = false;
        let may_clash = self.promises.arguments.iter().any(|argument| argument.noalias);
        if may_clash && self.may_be_speculated() && !self.harshly() {
            return Ok(());
        }
        for (position, argument) in self.promises.arguments.iter_mut().enumerate() {
            if argument.pointer.object() != Some(object) {
                continue;
            }
            if bases.binary_search_by(|base| position.cmp(base)).is_ok() {
                clash |= argument.others.conflicts(range, writes);
                argument.own.add(range.clone(), writes);
            } else if argument.noalias {
                clash |= argument.own.conflicts(range, writes);
                argument.others.add(range.clone(), writes);
            }
        }
        self.require(!clash, Undefined::Attribute(AttrKind::NoAlias))
    }

    /// Poisons the bytes just read at `offset` that `initializes` says are not written yet.
    pub fn hide_uninitialized(&self, pointer: Pointer, offset: u64, bytes: &mut [Byte]) {
        for position in self.promises.bases_of(pointer) {
            let argument = &self.promises.arguments[position];
            for (offset, byte) in (offset..).zip(bytes.iter_mut()) {
                if argument.initializes.iter().any(|range| range.contains(&offset))
                    && !argument.own.written.overlaps(&(offset..offset + 1))
                {
                    *byte = Byte::Poison(self.birth(Cause::Attribute(AttrKind::Initializes)));
                }
            }
        }
    }

    /// Begins a new instance of each scope in the list.
    pub fn declare_scopes(&mut self, list: Option<Metadata>) {
        let cx = self.cx;
        let is_declared = |scope| scope_list(cx, list).any(|declared| declared == scope);
        for entries in self.frame_mut().scopes.values_mut() {
            entries
                .retain(|(key, _)| !key.iter().any(|&list| scope_list(cx, list).any(is_declared)));
        }
    }

    /// Ends the promises of the newest frame, which returns `result`, or unwinds if there is none.
    pub fn release_arguments(&mut self, result: Option<&Val>) -> Flow<()> {
        let depth = self.frames.len() - 1;
        while self.promises.arguments.last().is_some_and(|argument| argument.depth == depth) {
            self.check_captures(result)?;
            let argument = self.promises.arguments.pop().expect("just seen");
            let Some(object) = argument.pointer.object() else { continue };
            let promised = argument.initializes.iter().filter(|_| result.is_some());
            for offset in promised.flat_map(Range::clone) {
                self.spend(1)?;
                if !argument.own.written.overlaps(&(offset..offset + 1)) {
                    self.object(object).write(offset, [Byte::Undef]);
                }
            }
            if argument.dead_on_return || argument.dead_on_unwind && result.is_none() {
                let kind = if argument.dead_on_return {
                    AttrKind::DeadOnReturn
                } else {
                    AttrKind::DeadOnUnwind
                };
                let dead = Byte::Poison(self.birth(Cause::Attribute(kind)));
                for range in argument.own.written.iter() {
                    self.object(object).write(range.start, range.map(|_| dead.clone()));
                }
            }
        }
        self.promises.restricted.pop_if(|restricted| *restricted == depth);
        Ok(())
    }

    /// Whether the last argument outlives the call, though it promised not to.
    fn check_captures(&mut self, result: Option<&Val>) -> Flow<()> {
        let last = self.promises.arguments.len() - 1;
        let captures = self.promises.arguments[last].captures;
        let is_based = |pointer: Pointer| self.promises.bases_of(pointer).contains(&last);
        let returned = result
            .and_then(|val| val.find_leaf(&mut |leaf| leaf.as_pointer().filter(|p| is_based(*p))));
        let mut captured = returned.is_some() && captures.returned() & Captures::PROVENANCE == 0;
        // Scanning memory at every return would make a whole program quadratic.
        if captures.other() & Captures::PROVENANCE == 0 && self.frames.len() == 1 {
            let mut stored = self.memory.outer.values().flat_map(|object| object.written());
            captured |= stored.any(
                |(_, byte)| matches!(byte, Byte::Pointer { pointer, .. } if is_based(*pointer)),
            );
        }
        let broken = captured && (captures.returned() | captures.other() == 0 || self.harshly());
        self.require(!broken, Undefined::Attribute(AttrKind::Captures))
    }

    pub fn birth(&self, cause: Cause) -> Birth {
        Birth { at: Some(self.at), cause }
    }
}
