//! The part of a function from which some instructions can be reached without passing others.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Block, Value, View};

const MAX_BLOCKS: usize = 400;

/// The points from which a path leads to a use with no kill on the way.
pub(super) struct LiveRegion {
    /// The uses and kills of each block, with `true` for a use.
    events: FxHashMap<Block, SmallVec<[(Value, bool); 4]>>,
    live_out: FxHashSet<Block>,
    pub is_live_on_entry: bool,
}

impl LiveRegion {
    /// Returns `None` if the region is too large. An instruction that is in both lists is a use.
    pub fn new(view: View, uses: &[Value], kills: &[Value]) -> Option<LiveRegion> {
        let mut region = LiveRegion {
            events: FxHashMap::default(),
            live_out: FxHashSet::default(),
            is_live_on_entry: false,
        };
        for (insts, is_use) in [(uses, true), (kills, false)] {
            for &inst in insts {
                region.events.entry(view.block_of(inst)?).or_default().push((inst, is_use));
            }
        }
        let mut live_in: Vec<Block> = uses.iter().filter_map(|&inst| view.block_of(inst)).collect();
        live_in.retain(|&block| region.first_event(view, block, None) == Some(true));
        let mut budget = MAX_BLOCKS;
        while let Some(block) = live_in.pop() {
            region.is_live_on_entry |= block == view.entry();
            for from in view.predecessors(block) {
                budget = budget.checked_sub(1)?;
                if region.live_out.insert(from) && !region.events.contains_key(&from) {
                    live_in.push(from);
                }
            }
        }
        Some(region)
    }

    /// Returns whether the first event in a block, or the first after an instruction, is a use.
    fn first_event(&self, view: View, block: Block, after: Option<Value>) -> Option<bool> {
        let events = self.events.get(&block)?.iter().copied();
        events
            .filter(|event| after.is_none_or(|after| view.comes_before(after, event.0)))
            .reduce(|first, next| if view.comes_before(next.0, first.0) { next } else { first })
            .map(|event| event.1)
    }

    pub fn is_live_after(&self, view: View, inst: Value) -> bool {
        view.block_of(inst).is_some_and(|block| {
            self.first_event(view, block, Some(inst))
                .unwrap_or_else(|| self.live_out.contains(&block))
        })
    }
}

/// Returns whether an `alloca` is certainly within its lifetime at `inst`.
pub(super) fn is_within_lifetime(view: View, alloca: Value, inst: Value) -> bool {
    const MAX_USERS: usize = 256;
    if view.users(alloca).nth(MAX_USERS).is_some() {
        return false;
    }
    let markers = |op| -> SmallVec<[Value; 4]> {
        view.users(alloca).filter(|&user| view.op(user) == op).collect()
    };
    let (starts, ends) = (markers(Op::LifetimeStart), markers(Op::LifetimeEnd));
    starts.is_empty() && ends.is_empty()
        || LiveRegion::new(view, &[inst], &starts).is_some_and(|region| {
            (starts.is_empty() || !region.is_live_on_entry)
                && !ends.iter().any(|&end| region.is_live_after(view, end))
        })
}
