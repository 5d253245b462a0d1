//! Where the two functions are cut. Any choice is sound, since a segment that may not end fails.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Block, Loop};

use super::flow::Flow;
use super::{Place, alignment, progress};

/// How hard a nest of loops is tried, in the order of trying.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Effort {
    /// Only which values are the same is carried round.
    Plain,
    /// So are guesses about counters and memory.
    Guessing,
    /// The first trip belongs to the segment before the loop, which holds what was hoisted.
    Peeled,
    /// The source is cut at the other end of its exit test.
    Shifted,
}

impl Effort {
    fn next(self) -> Option<Effort> {
        [Effort::Guessing, Effort::Peeled, Effort::Shifted].into_iter().find(|&x| x > self)
    }
}

pub struct Cuts {
    /// For each side, the block at which each loop is cut.
    of_loops: [FxHashMap<Block, Loop>; 2],
    /// The other cuts, which only keep segments small, each with the other side's.
    optional: [FxHashMap<Block, Block>; 2],
    /// The headers of the source's loops that the target has deleted.
    pub idle_loops: FxHashSet<Block>,
    efforts: [FxHashMap<Loop, Effort>; 2],
}

/// The blocks of one side that a segment may run.
pub struct Region {
    pub start: Block,
    /// The blocks that it may come to and go on.
    pub entered: FxHashSet<Block>,
    pub ends: Vec<Block>,
}

impl Region {
    pub fn contains(&self, block: Block) -> bool {
        block == self.start || self.entered.contains(&block)
    }
}

/// Whether a loop's header only leads on to that of an inner loop, whose cut serves for both.
fn shares_header(flow: &Flow, id: Loop) -> bool {
    let (view, header) = (flow.view, flow.loops.header(id));
    view.first_non_phi(header).is_some_and(|first| view.op(first) == Op::Br)
        && view.single_successor(header).and_then(|x| flow.loop_at(x)).is_some_and(|x| x != id)
}

/// The block after a loop's header that each trip passes.
fn first_of_body(flow: &Flow, id: Loop) -> Option<Block> {
    let header = flow.loops.header(id);
    let mut bodies = flow.view.successors(header).filter(|&x| x != header);
    bodies.find(|&x| flow.loop_through(x) == Some(id) && !flow.view.is_exception_pad(x))
}

/// Where a trip of the source's loop starts, if the target has moved the exit test to the end.
fn rotated_start([source, target]: &[Flow; 2], [ours, theirs]: [Loop; 2]) -> Option<Block> {
    let exits =
        |flow: &Flow, id, block| flow.view.successors(block).any(|x| !flow.loops.contains(id, x));
    let [before, after] = [(source, ours), (target, theirs)].map(|(flow, id)| {
        [exits(flow, id, flow.loops.header(id)), flow.latches(id).any(|x| exits(flow, id, x))]
    });
    first_of_body(source, ours).filter(|_| before == [true, false] && after == [false, true])
}

impl Cuts {
    pub fn new(flows: &[Flow; 2]) -> Cuts {
        let places = alignment::align(flows);
        let mut chosen: [FxHashMap<Loop, Block>; 2] = Default::default();
        let headers = |place: &Place| [0, 1].map(|x| flows[x].loop_at(place[x]).is_some());
        // A rotated loop starts at a block that lies in the middle of the other side's trip.
        for wanted in [[true, true], [false, true], [true, false]] {
            for place in places.iter().filter(|place| headers(place) == wanted) {
                if let [Some(a), Some(b)] = [0, 1].map(|x| flows[x].loop_through(place[x]))
                    && !chosen[0].contains_key(&a)
                    && !chosen[1].contains_key(&b)
                {
                    let body = rotated_start(flows, [a, b]).filter(|_| wanted[0]);
                    chosen[0].insert(a, body.unwrap_or(place[0]));
                    chosen[1].insert(b, place[1]);
                }
            }
        }
        let all = flows.each_ref().map(|flow| flow.loops.innermost_first().collect::<Vec<_>>());
        let mut loops = all.clone();
        (0..2).for_each(|side| loops[side].retain(|&x| !shares_header(&flows[side], x)));
        // Hoisting may fill the header of an outer loop, which then needs its cut on both sides.
        if loops[0].len() != loops[1].len() && all[0].len() == all[1].len() {
            loops = all;
        }
        for (&a, &b) in loops[0].iter().zip(&loops[1]).filter(|_| loops[0].len() == loops[1].len())
        {
            let body = rotated_start(flows, [a, b]).filter(|_| !chosen[0].contains_key(&a));
            chosen[0].extend(body.map(|body| (a, body)));
        }
        let (of_loops, optional, idle_loops, efforts) = Default::default();
        let mut cuts = Cuts { of_loops, optional, idle_loops, efforts };
        let mut surplus = loops[0].len().saturating_sub(loops[1].len());
        for (side, flow) in flows.iter().enumerate() {
            for &id in &loops[side] {
                let header = flow.loops.header(id);
                let is_matched = |place: &Place| {
                    flow.loops.loop_of(place[0]) == Some(id)
                        && flows[1].loops_around(place[1]).count()
                            >= flow.loops_around(header).count()
                };
                let has_cut = || cuts.is_cut_inside(flow, side, id);
                if side == 0 && surplus > 0 && !places.iter().any(is_matched) && !has_cut() {
                    // The loop is gone: it did nothing, or it has been unrolled.
                    surplus -= 1;
                    cuts.idle_loops.extend(progress::is_idle(flow, id).then_some(header));
                } else {
                    cuts.of_loops[side]
                        .insert(chosen[side].get(&id).copied().unwrap_or(header), id);
                }
            }
        }
        for place in places {
            if [0, 1].into_iter().all(|side| cuts.may_add(&flows[side], side, place[side])) {
                cuts.optional[0].insert(place[0], place[1]);
                cuts.optional[1].insert(place[1], place[0]);
            }
        }
        cuts
    }

    fn may_add(&self, flow: &Flow, side: usize, block: Block) -> bool {
        let is_cut = |id| {
            shares_header(flow, id) && self.is_cut_inside(flow, side, id) || self.is_cut(side, id)
        };
        block != flow.view.entry()
            && !flow.view.is_exception_pad(block)
            && !self.of_loops[side].contains_key(&block)
            && flow.loops_around(block).all(is_cut)
    }

    /// Whether each trip round a loop passes a cut that lies in none of its inner loops.
    pub fn is_cut(&self, side: usize, id: Loop) -> bool {
        self.of_loops[side].values().any(|&other| other == id)
    }

    fn is_cut_inside(&self, flow: &Flow, side: usize, id: Loop) -> bool {
        flow.loops.nest(id).any(|inner| self.is_cut(side, inner))
    }

    /// Stops taking the loops of a region for idle. Returns whether it has any.
    pub fn unroll_idle_loops(&mut self, region: &Region) -> bool {
        self.idle_loops.extract_if(|&header| region.contains(header)).count() > 0
    }

    pub fn loop_cut_at(&self, side: usize, block: Block) -> Option<Loop> {
        self.of_loops[side].get(&block).copied()
    }

    /// The optional cut of both sides that `block` belongs to.
    pub fn optional_at(&self, side: usize, block: Block) -> Option<Place> {
        let other = *self.optional[side].get(&block)?;
        Some(if side == 0 { [block, other] } else { [other, block] })
    }

    pub fn remove(&mut self, place: Place) {
        self.optional[0].remove(&place[0]);
        self.optional[1].remove(&place[1]);
    }

    /// Whether the two sides may come to these cuts together.
    pub fn allow(&self, place: Place) -> bool {
        self.optional_at(0, place[0]) == Some(place)
            || [0, 1].into_iter().all(|side| self.of_loops[side].contains_key(&place[side]))
    }

    pub fn effort(&self, flow: &Flow, side: usize, block: Block) -> Effort {
        let nest = flow.loops_around(block).last();
        nest.and_then(|id| self.efforts[side].get(&id)).copied().unwrap_or(Effort::Plain)
    }

    pub fn is_peeled(&self, flow: &Flow, side: usize, block: Block) -> bool {
        self.effort(flow, side, block) == Effort::Peeled && flow.loop_at(block).is_some()
    }

    /// Whether a segment ends on taking an edge.
    pub fn ends(&self, flow: &Flow, side: usize, [from, to]: [Block; 2]) -> bool {
        let is_entry = || flow.order.position(from) < flow.order.position(to);
        self.optional[side].contains_key(&to)
            || self.of_loops[side].contains_key(&to)
                && !(self.is_peeled(flow, side, to) && is_entry())
    }

    pub fn region(&self, flow: &Flow, side: usize, start: Block) -> Region {
        let mut region = Region { start, entered: FxHashSet::default(), ends: Vec::new() };
        let mut open = vec![start];
        while let Some(from) = open.pop() {
            for to in flow.view.successors(from) {
                if !self.ends(flow, side, [from, to]) {
                    open.extend(region.entered.insert(to).then_some(to));
                } else if !region.ends.contains(&to) {
                    region.ends.push(to);
                }
            }
        }
        region
    }

    /// Tries harder in those nests of these blocks that have been tried least, and returns them.
    pub fn raise_effort(
        &mut self,
        flows: &[Flow; 2],
        blocks: &[(usize, Block)],
    ) -> Vec<(usize, Loop)> {
        let (mut blocks, mut raised) = (blocks.to_vec(), Vec::new());
        blocks.retain(|&(side, block)| flows[side].loops.loop_of(block).is_some());
        let least = blocks.iter().map(|&(side, x)| self.effort(&flows[side], side, x)).min();
        let Some(next) = least.and_then(Effort::next) else { return raised };
        for (side, block) in blocks {
            let flow = &flows[side];
            if self.effort(flow, side, block) >= next {
                continue;
            }
            let nest = flow.loops_around(block).last().expect("it is in a loop");
            self.efforts[side].insert(nest, next);
            raised.push((side, nest));
            for inside in flow.loops.blocks(nest) {
                self.optional_at(side, inside).into_iter().for_each(|place| self.remove(place));
            }
            if next == Effort::Shifted && side == 0 {
                self.shift(flow, nest);
            }
        }
        raised
    }

    fn shift(&mut self, flow: &Flow, nest: Loop) {
        let shifted = |(block, id): (Block, Loop)| {
            let header = flow.loops.header(id);
            match first_of_body(flow, id) {
                _ if !flow.loops.contains(nest, block) => (block, id),
                Some(body) if block == header => (body, id),
                _ => (header, id),
            }
        };
        self.of_loops[0] = std::mem::take(&mut self.of_loops[0]).into_iter().map(shifted).collect();
    }
}
