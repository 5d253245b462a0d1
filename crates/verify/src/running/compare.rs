//! Whether what the target shows refines what the source shows.

use std::collections::{BTreeMap, BTreeSet};

use theriac_interp::{
    Action, Byte, Callee, Ending, Memory, Object, ObjectId, ObjectKind, Outcome, Pointer, Val,
    Wanted, World,
};

use super::Trial;
use super::call_matching::Transcript;
use crate::Mismatch;

/// The target's object for each local object of the source that has been seen from outside.
pub(super) type Pairing = BTreeMap<ObjectId, ObjectId>;

/// For the token of a call and a local object of the target, the source's object that the call
/// wrote in its place. Several of the source's may share one of the target's in turn.
pub(super) type Written = BTreeMap<(u32, ObjectId), ObjectId>;

/// Where two objects were last overwritten by different calls, this many bytes are compared.
pub(super) const PROBED_BYTES: u64 = 64;

#[derive(Clone, Debug)]
pub(super) struct Difference {
    pub mismatch: Mismatch,
    pub what: String,
}

impl Difference {
    pub fn new(mismatch: Mismatch, what: impl Into<String>) -> Difference {
        Difference { mismatch, what: what.into() }
    }

    /// Ranks a difference. The higher the rank, the more had to agree before it showed.
    pub fn rank(&self) -> u8 {
        self.mismatch as u8
    }
}

pub(super) fn callee_name(callee: &Callee) -> String {
    match callee {
        Callee::Named(name) => format!("@{}", String::from_utf8_lossy(name)),
        Callee::Assembly(_) => "inline assembly".into(),
        Callee::Indirect(_) => "a function pointer".into(),
    }
}

/// A comparison of the two sides at one moment.
pub(super) struct Comparison<'c> {
    pub trial: &'c Trial<'c>,
    pub world: &'c mut dyn World,
    pub source: &'c Memory,
    pub target: &'c Memory,
    pub pairing: Pairing,
    pub written: &'c Written,
}

impl Comparison<'_> {
    /// The first lane where the target is not a refinement: how it fails, and its path.
    pub fn values(&mut self, source: &Val, target: &Val) -> Option<(Mismatch, Vec<usize>)> {
        let mismatch = match (source, target) {
            (Val::List(sources), Val::List(targets)) if sources.len() == targets.len() => {
                let lanes = sources.iter().zip(targets.iter()).enumerate();
                let differing = lanes.filter_map(|(index, (source, target))| {
                    let (mismatch, path) = self.values(source, target)?;
                    Some((mismatch, [vec![index], path].concat()))
                });
                return differing.min_by_key(|found| found.0 as u8);
            }
            (Val::Poison(_), _) => return None,
            (_, Val::Poison(_)) => Mismatch::Poison,
            (Val::Undef, _) => return None,
            (Val::Pointer(source), Val::Pointer(target)) if self.pointers(*source, *target) => {
                return None;
            }
            (Val::Bits(source), Val::Bits(target)) if source == target => return None,
            _ => Mismatch::Value,
        };
        Some((mismatch, Vec::new()))
    }

    pub fn pointers(&mut self, source: Pointer, target: Pointer) -> bool {
        // `inttoptr` may well be based on the source's pointer.
        if target.provenance == theriac_interp::Provenance::Wild {
            return source.address == target.address
                || matches!(source.object(), Some(ObjectId::Local(_)));
        }
        let Some(id @ ObjectId::Local(_)) = source.object() else {
            let has_no_object = source.object().is_none() || source.address == 0;
            return source.address == target.address
                && (has_no_object || source.provenance == target.provenance);
        };
        let Some(own) = self.source.object(id).filter(|object| object.alive) else { return true };
        let Some((other_id, other)) =
            target.object().and_then(|id| Some((id, self.target.object(id)?)))
        else {
            return false;
        };
        // A copy that is only read may be replaced by its original.
        let stands_in = match other_id {
            ObjectId::Local(_) => {
                other.alive && (own.kind != ObjectKind::Heap || other.kind == ObjectKind::Heap)
            }
            ObjectId::Outer(_) => return own.kind == ObjectKind::Stack && !own.access.writes(),
        };
        let is_live = |id: &ObjectId| {
            self.source.object(*id).is_some_and(|object| object.alive && object.escaped)
        };
        // Objects of no size need not have addresses of their own.
        let is_taken = own.escaped
            && own.size > 0
            && self
                .pairing
                .iter()
                .any(|(taker, taken)| *taken == other_id && *taker != id && is_live(taker));
        let same_offset =
            source.address.wrapping_sub(own.address) == target.address.wrapping_sub(other.address);
        stands_in
            && same_offset
            && !is_taken
            && *self.pairing.entry(id).or_insert(other_id) == other_id
    }

    /// If the source `varies`, its byte may be just one of the values that it stored.
    pub fn bytes(&mut self, source: &Byte, target: &Byte, varies: bool) -> bool {
        let parts = |byte: &Byte| match *byte {
            Byte::Bits(bits) => (bits, 0),
            Byte::Partial { bits, poison } => (bits, poison),
            Byte::Pointer { pointer, index } => {
                (pointer.address.unbounded_shr(8 * u32::from(index)) as u8, 0)
            }
            Byte::Poison(_) => (0, 0xff),
            Byte::Undef | Byte::Varying(..) => (0, 0),
        };
        let ((bits, poison), (other_bits, other_poison)) = (parts(source), parts(target));
        match (source, target) {
            _ if other_poison & !poison != 0 => false,
            (Byte::Poison(_) | Byte::Undef | Byte::Varying(..), _) | (_, Byte::Varying(..)) => true,
            (_, Byte::Undef) => varies,
            (
                Byte::Pointer { pointer, index },
                Byte::Pointer { pointer: other, index: other_index },
            ) if pointer.object().is_some() => {
                index == other_index && self.pointers(*pointer, *other)
            }
            (Byte::Pointer { pointer, .. }, _) if pointer.object().is_some() => false,
            _ => (bits ^ other_bits) & !poison == 0,
        }
    }

    /// `named` is what the world calls the object.
    pub fn byte(&mut self, memory: &Memory, id: ObjectId, named: ObjectId, offset: u64) -> Byte {
        let (object, wanted) =
            (memory.object(id), Wanted { start: offset, size: 1, is_pointer: false });
        match (object.and_then(|object| object.byte(offset)), token(memory, id), named) {
            (Some(byte), ..) => byte.clone(),
            (_, Some(token), _) => self.world.clobbered_byte(token, named, offset, wanted),
            (_, _, ObjectId::Outer(index)) => self.world.initial_byte(index, offset, wanted),
            _ => Byte::Undef,
        }
    }

    /// What the world calls an object of the target that a callee has overwritten.
    pub fn written_as(&self, id: ObjectId) -> Option<ObjectId> {
        self.written.get(&(token(self.target, id)?, id)).copied()
    }

    fn objects(&mut self, id: ObjectId, other_id: ObjectId) -> Option<String> {
        let (source, target) = (self.source.object(id), self.target.object(other_id));
        let either = source.or(target)?;
        if source.is_some_and(|object| !object.alive) || !either.writable {
            return None;
        }
        // A variable that only the target's module has is its own.
        let name = target
            .and_then(|object| object.global)
            .map(|id| &self.trial.target.module.context.global(id).name);
        if source.is_none()
            && name.is_some_and(|name| {
                !name.is_empty() && self.trial.source.module.context.global_named(name).is_none()
            })
        {
            return None;
        }
        if target.is_some_and(|object| !object.alive) {
            let was_alive = source.is_some()
                || matches!(id, ObjectId::Outer(index) if self.world.object(index).alive);
            return was_alive.then(|| format!("{}, which the target frees", self.name(id)));
        }
        let written =
            source.into_iter().chain(target).flat_map(Object::written).map(|(offset, _)| offset);
        let mut offsets: BTreeSet<u64> = written.filter(|&offset| offset < either.size).collect();
        let named = self.written_as(other_id).unwrap_or(id);
        if token(self.source, id) != token(self.target, other_id)
            || named != id
            || source.map(|o| &o.fill) != target.map(|o| &o.fill)
        {
            offsets.extend(0..either.size.min(PROBED_BYTES));
        }
        for offset in offsets {
            let (own, other) = (
                self.byte(self.source, id, id, offset),
                self.byte(self.target, other_id, named, offset),
            );
            if !self.bytes(&own, &other, source.is_some_and(|object| object.varies)) {
                return Some(format!(
                    "byte {offset} of {}: {}, not {}",
                    self.name(id),
                    show(&other),
                    show(&own)
                ));
            }
        }
        None
    }

    /// Compares the objects that are `visible` in the source; `unmet` says if those are that the
    /// source has not met.
    pub fn memories(&mut self, visible: impl Fn(&Object) -> bool, unmet: bool) -> Option<String> {
        let all = self.source.objects().chain(self.target.objects()).map(|(id, _)| id);
        let outer: BTreeSet<ObjectId> = all.filter(|id| matches!(id, ObjectId::Outer(_))).collect();
        let mut pending: Vec<(ObjectId, ObjectId)> =
            outer.into_iter().rev().map(|id| (id, id)).collect();
        let mut done = BTreeSet::new();
        loop {
            while let Some((id, other)) = pending.pop() {
                if self.source.object(id).map_or(unmet, &visible)
                    && let Some(difference) = self.objects(id, other)
                {
                    return Some(difference);
                }
            }
            pending.extend(
                self.pairing
                    .iter()
                    .map(|(&id, &other)| (id, other))
                    .filter(|pair| done.insert(pair.0)),
            );
            if pending.is_empty() {
                return None;
            }
        }
    }

    fn name(&self, id: ObjectId) -> String {
        let global = |memory: &Memory, side: crate::Side| {
            let name = &side.module.context.global(memory.object(id)?.global?).name;
            Some(format!("@{}", String::from_utf8_lossy(name)))
        };
        let address =
            self.source.object(id).or(self.target.object(id)).map_or(0, |object| object.address);
        match id {
            ObjectId::Local(_) => "an object that the function allocates".into(),
            ObjectId::Outer(_) => global(self.source, self.trial.source)
                .or_else(|| global(self.target, self.trial.target))
                .unwrap_or_else(|| format!("the object at {address:#x}")),
        }
    }
}

fn token(memory: &Memory, id: ObjectId) -> Option<u32> {
    memory.object(id).map_or(memory.others_clobbered, |object| object.clobbered)
}

fn show(byte: &Byte) -> String {
    match byte {
        Byte::Poison(_) => "poison".into(),
        Byte::Undef | Byte::Varying(..) => "undef".into(),
        Byte::Bits(bits) => format!("{bits:#04x}"),
        Byte::Partial { bits, poison } => {
            format!("{bits:#04x} with poison in the bits {poison:#04x}")
        }
        Byte::Pointer { pointer, index } => {
            format!("byte {index} of a pointer to {:#x}", pointer.address)
        }
    }
}

/// "element 1 of element 0 of `whole`".
pub(super) fn part_of(path: &[usize], whole: &str) -> String {
    path.iter().fold(whole.into(), |outer, index| format!("element {index} of {outer}"))
}

fn how_it_ends(ending: &Ending) -> &'static str {
    match ending {
        Ending::Returned(_) => "returns",
        Ending::Unwound => "unwinds",
        Ending::Exited => "ends in a call or a volatile store",
        _ => "never ends",
    }
}

/// Compares two runs that came to an end, where the source's is not undefined.
pub(super) fn outcomes(
    trial: &Trial,
    world: &mut dyn World,
    (source, asked): (&Outcome, &Transcript),
    (target, followed): (&Outcome, &Transcript),
) -> Option<Difference> {
    if let Ending::Undefined { why, .. } = &target.ending {
        return Some(Difference::new(
            Mismatch::Undefined,
            followed.objection.clone().unwrap_or_else(|| why.to_string()),
        ));
    }
    if std::mem::discriminant(&source.ending) != std::mem::discriminant(&target.ending) {
        let what = format!(
            "the source {}, and the target {}",
            how_it_ends(&source.ending),
            how_it_ends(&target.ending)
        );
        return Some(Difference::new(Mismatch::Undefined, what));
    }
    let (pairing, written) = (followed.pairing.clone(), &followed.written);
    let mut comparison = Comparison {
        trial,
        world,
        source: &source.memory,
        target: &target.memory,
        pairing,
        written,
    };
    if let Some(difference) = results(&mut comparison, source, target) {
        return Some(difference);
    }
    let has_left = matches!(source.ending, Ending::Returned(_) | Ending::Unwound);
    let in_memory = if let Some(call) = asked.ordered().nth(followed.ordered_calls) {
        Some(format!("the call of {}, which the target does not make", callee_name(&call.callee)))
    } else if !volatile_accesses_agree(&mut comparison, source, target) {
        Some("the volatile accesses".into())
    } else if source.side_effects != target.side_effects && has_left {
        Some("the number of calls of @llvm.sideeffect".into())
    } else if has_left {
        comparison.memories(|object| object.escaped, true)
    } else {
        None
    };
    in_memory.map(|what| Difference::new(Mismatch::Memory, what))
}

fn results(comparison: &mut Comparison, source: &Outcome, target: &Outcome) -> Option<Difference> {
    let (own, other, whole) = match (&source.ending, &target.ending) {
        (Ending::Returned(own), Ending::Returned(other)) => (own, other, "the result"),
        _ => (source.exception.as_ref()?, target.exception.as_ref()?, "the exception"),
    };
    let first = comparison.values(own, other);
    let second = comparison.values(
        source.second_result.as_ref().unwrap_or(own),
        target.second_result.as_ref().unwrap_or(other),
    );
    let (mut mismatch, path) = first.into_iter().chain(second).min_by_key(|found| found.0 as u8)?;
    let at_path =
        |val: &Val| path.iter().fold(val.clone(), |outer, &index| outer.elements()[index].clone());
    let varies = |first: &Val, second: &Option<Val>| {
        second.as_ref().is_some_and(|second| at_path(second) != at_path(first))
    };
    if mismatch == Mismatch::Value
        && varies(other, &target.second_result)
        && source.second_result.is_none()
    {
        mismatch = Mismatch::Undef;
    }
    Some(Difference::new(mismatch, part_of(&path, whole)))
}

fn volatile_accesses_agree(
    comparison: &mut Comparison,
    source: &Outcome,
    target: &Outcome,
) -> bool {
    let accesses = |outcome: &Outcome| -> Vec<(Pointer, (u64, bool), Option<Val>)> {
        let outer = outcome.events.iter().filter_map(|event| match &event.action {
            Action::Volatile { pointer, size, is_float, stored }
                if !matches!(pointer.object(), Some(ObjectId::Local(_))) =>
            {
                Some((*pointer, (*size, *is_float), stored.clone()))
            }
            _ => None,
        });
        outer.collect()
    };
    let (own, other) = (accesses(source), accesses(target));
    own.len() == other.len()
        && own.iter().zip(&other).all(|(own, other)| {
            let same_data = match (&own.2, &other.2) {
                (Some(Val::Bits(own)), Some(Val::Bits(other))) => own == other,
                (Some(own @ Val::Pointer(_)), Some(other @ Val::Pointer(_))) => {
                    comparison.values(own, other).is_none()
                }
                (own, other) => own.is_some() == other.is_some(),
            };
            own.0.address == other.0.address && own.1 == other.1 && same_data
        })
}
