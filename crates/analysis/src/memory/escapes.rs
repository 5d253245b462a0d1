//! Tracks from which instructions on a local object is captured.

use super::capture::{PointerUse, visit_pointer_uses};
use super::reachability::{Rank, Ranks};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_ir::{Block, Captures, ModRef, Value, View};

/// An object with more captures that do not follow one another counts as always captured.
const MAX_ESCAPES: usize = 16;

/// A capture that gives others `access` to the object.
#[derive(Clone, Copy)]
struct Escape {
    inst: Value,
    /// Where the instruction was. `None` if that is unknown, or it may be anywhere.
    place: Option<(Block, Rank)>,
    access: ModRef,
}

impl Escape {
    /// Returns whether it may have happened when `inst`, which has this rank, starts.
    fn may_precede(&self, view: View, inst: Value, rank: Rank) -> bool {
        let Some((block, own)) = self.place else { return true };
        let is_later_in_block = || {
            view.block_of(self.inst) == Some(block)
                && view.block_of(inst) == Some(block)
                && !view.comes_before(self.inst, inst)
        };
        own.may_reach(rank) && (own.is_in_cycle || own != rank || !is_later_in_block())
    }

    /// Returns whether this makes `other` tell nothing new.
    fn covers(&self, view: View, other: &Escape) -> bool {
        self.access.union(other.access) == self.access
            && other
                .place
                .map_or(self.place.is_none(), |(_, rank)| self.may_precede(view, other.inst, rank))
    }
}

/// Caches where each local object is first captured. It stays valid while no edit adds a capture.
#[doc(alias = "EarliestEscapeAnalysis")]
#[derive(Default)]
pub(super) struct EarliestEscapes {
    objects: FxHashMap<Value, SmallVec<[Escape; 2]>>,
    ranks: Option<Ranks>,
}

/// Returns the rank of an instruction. The blocks are not ranked again after a CFG change, which
/// would take quadratic time.
fn place_of(ranks: &mut Option<Ranks>, view: View, inst: Value) -> Option<(Block, Rank)> {
    let (ranks, block) = (ranks.get_or_insert_with(|| Ranks::new(view)), view.block_of(inst)?);
    ranks.of(block).filter(|_| ranks.cfg_version == view.cfg_version()).map(|rank| (block, rank))
}

fn find_escapes(ranks: &mut Option<Ranks>, view: View, object: Value) -> SmallVec<[Escape; 2]> {
    let mut escapes = SmallVec::<[Escape; 2]>::new();
    let is_complete = visit_pointer_uses(view, object, |found: PointerUse| {
        let access = match found.captured & Captures::PROVENANCE {
            0 => return,
            Captures::READ_PROVENANCE => ModRef::READ,
            _ => ModRef::READ_WRITE,
        };
        let escape = Escape { inst: found.user, place: place_of(ranks, view, found.user), access };
        let is_ranked = ranks.as_ref().is_some_and(|ranks| ranks.cfg_version == view.cfg_version());
        if escape.place.is_none() && is_ranked && view.is_instruction(found.user) {
            // The capture is unreachable.
            return;
        }
        if escapes.len() <= MAX_ESCAPES && !escapes.iter().any(|known| known.covers(view, &escape))
        {
            escapes.retain(|known| !escape.covers(view, known));
            escapes.push(escape);
        }
    });
    if !is_complete || escapes.len() > MAX_ESCAPES {
        return smallvec::smallvec![Escape {
            inst: object,
            place: None,
            access: ModRef::READ_WRITE
        }];
    }
    escapes
}

impl EarliestEscapes {
    pub fn forget(&mut self) {
        if !self.objects.is_empty() {
            self.objects = FxHashMap::default();
        }
    }

    /// Returns false only if no path leads from `first` to `second`.
    pub fn may_precede(&mut self, view: View, first: Value, second: Value) -> bool {
        let place = place_of(&mut self.ranks, view, first);
        let escape = Escape { inst: first, place, access: ModRef::NONE };
        place_of(&mut self.ranks, view, second)
            .is_none_or(|(_, rank)| escape.may_precede(view, second, rank))
    }

    /// Returns what others may do to the object through the captures before `inst`, or through any
    /// if that is `None`.
    pub fn access_before(&mut self, view: View, object: Value, inst: Option<Value>) -> ModRef {
        let EarliestEscapes { objects, ranks } = self;
        let escapes = objects.entry(object).or_insert_with(|| find_escapes(ranks, view, object));
        if escapes.is_empty() {
            return ModRef::NONE;
        }
        let at = inst.and_then(|inst| Some((inst, place_of(ranks, view, inst)?.1)));
        let is_earlier =
            |escape: &&Escape| at.is_none_or(|(inst, rank)| escape.may_precede(view, inst, rank));
        escapes.iter().filter(is_earlier).fold(ModRef::NONE, |all, escape| all.union(escape.access))
    }

    pub fn is_not_captured_before(
        &mut self,
        view: View,
        object: Value,
        inst: Option<Value>,
    ) -> bool {
        self.access_before(view, object, inst) == ModRef::NONE
    }
}
