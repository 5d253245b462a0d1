//! A callee that is given other memory in place of a stack object of the source.
//!
//! Where the source's object lies is the source's to choose, so the callee may be unable to tell.
//! A run cannot go on from such a call, and it shows no fault either.

use std::collections::BTreeSet;

use theriac_interp::{Object, ObjectId, ObjectKind, Pointer};
use theriac_ir::{Captures, ModRef};

use super::compare::{Comparison, PROBED_BYTES};

impl Comparison<'_> {
    /// Whether a callee that [captures](Captures) this much of `source` may take `target` for it.
    pub fn may_exchange(&mut self, source: Pointer, target: Pointer, captures: Captures) -> bool {
        let (Some(id @ ObjectId::Local(_)), Some(other_id)) = (source.object(), target.object())
        else {
            return false;
        };
        let (Some(own), Some(other)) = (self.source.object(id), self.target.object(other_id))
        else {
            return false;
        };
        let start = target.address.wrapping_sub(source.address.wrapping_sub(own.address));
        let fits = own.kind == ObjectKind::Stack
            && other.alive
            && other.holds(start, own.size)
            && (other.writable || !own.access.writes());
        let is_known_elsewhere = own.escaped && self.pairing.contains_key(&id);
        fits && !is_known_elsewhere
            && self.is_out_of_sight((id, own), other_id, captures)
            && (!own.access.reads()
                || self.has_contents((id, own), (other_id, other), start - other.address))
    }

    /// Whether the callee has no second way to the target's object, with which to tell it apart.
    fn is_out_of_sight(
        &self,
        (id, own): (ObjectId, &Object),
        other: ObjectId,
        captures: Captures,
    ) -> bool {
        let interferes = |access: ModRef| {
            access != ModRef::NONE
                && own.access != ModRef::NONE
                && access.union(own.access).writes()
        };
        if let ObjectId::Outer(_) = other {
            // The caller knows the addresses of its own objects.
            let sees_address = (captures.other() | captures.returned()) & Captures::ADDRESS;
            let access =
                self.source.object(other).map_or(self.source.access_to_others, |x| x.access);
            return sees_address != Captures::ADDRESS && !interferes(access);
        }
        let sharers = self.pairing.iter().filter(|pair| *pair.0 != id && *pair.1 == other);
        let mut live = sharers.filter_map(|pair| self.source.object(*pair.0)).filter(|x| x.alive);
        !live.any(|sharer| interferes(sharer.access) || sharer.escaped && own.escaped)
    }

    /// Whether the target's object, from `start` on, refines the source's.
    fn has_contents(
        &mut self,
        (id, own): (ObjectId, &Object),
        (other_id, other): (ObjectId, &Object),
        start: u64,
    ) -> bool {
        let in_target = other.written().filter_map(|(offset, _)| offset.checked_sub(start));
        let offsets =
            own.written().map(|(offset, _)| offset).chain(in_target).chain(0..PROBED_BYTES);
        let offsets: BTreeSet<u64> = offsets.filter(|&offset| offset < own.size).collect();
        let named = self.written_as(other_id).unwrap_or(other_id);
        offsets.into_iter().all(|offset| {
            let source = self.byte(self.source, id, id, offset);
            let target = self.byte(self.target, other_id, named, start + offset);
            self.bytes(&source, &target, own.varies)
        })
    }
}
