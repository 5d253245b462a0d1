//! How often a loop takes its back edge.
//!
//! A count holds for every execution without undefined behaviour. A branch on poison is undefined,
//! so a loop whose tested value would overflow may be given any count. A count may itself be
//! poison if the loop never reaches the test, as when a call before it does not return.

use super::exit_test::{Test, split_condition};
use super::{ScalarEvolution, Scev};
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{AttrKind, Block, Loop, MetadataKind, Type, Value, View};

/// No more exits of one loop are counted.
const MAX_EXITS: usize = 16;

/// How many back edges are taken before an exit is, unless the loop has ended in another way. The
/// counts are unsigned, and one more than a count may wrap to zero.
#[derive(Clone, Copy, Default)]
pub struct ExitLimit {
    pub exact: Option<Scev>,
    /// The exit is taken no later than this.
    pub bound: Option<Scev>,
    /// A constant that `bound` does not exceed.
    pub max: Option<u64>,
}

/// A conditional branch out of a loop that every complete iteration runs.
#[derive(Clone, Copy)]
pub struct Exit {
    pub block: Block,
    /// The value of the condition that stays in the loop.
    pub stays_if: bool,
    pub limit: ExitLimit,
}

#[derive(Default)]
pub(super) struct LoopExits {
    exits: SmallVec<[Exit; 2]>,
    /// The exits whose counts have not been begun.
    pending: SmallVec<[usize; 2]>,
    /// These two take a walk over the whole nest, so they are found on demand.
    is_complete: Option<bool>,
    has_no_abnormal_exit: Option<bool>,
}

/// Returns whether running for ever without a side effect is undefined behaviour.
pub fn must_progress(view: View, latch: Block) -> bool {
    let metadata = &view.cx.metadata;
    let properties = view.attachment(view.terminator(latch), MetadataKind::LOOP);
    let properties = properties.and_then(|node| metadata.tuple(node)).unwrap_or_default();
    let name = |property| metadata.string(metadata.tuple_operand(property, 0)?);
    view.function_has(AttrKind::MustProgress)
        || properties.iter().flatten().any(|&node| name(node) == Some(b"llvm.loop.mustprogress"))
}

impl ScalarEvolution<'_> {
    /// Returns the exits that every complete iteration passes, in the order in which it does.
    pub fn exits(&mut self, view: View, id: Loop) -> SmallVec<[Exit; 2]> {
        if !self.exits.contains_key(&id) {
            let found = self.find_exits(view, id).unwrap_or_default();
            self.exits.insert(id, found);
        }
        // One exit's test may need the count of another, and then comes back here.
        while let Some(index) = self.loop_exits(id).pending.pop() {
            let all = self.loop_exits(id);
            let (exit, is_alone) = (all.exits[index], all.exits.len() == 1);
            let limit = self.deeper(|this| this.branch_limit(view, id, exit, is_alone));
            self.loop_exits(id).exits[index].limit = limit.unwrap_or_default();
        }
        self.loop_exits(id).exits.clone()
    }

    fn loop_exits(&mut self, id: Loop) -> &mut LoopExits {
        self.exits.entry(id).or_default()
    }

    fn find_exits(&self, view: View, id: Loop) -> Option<LoopExits> {
        let (forest, header) = (self.forest, self.forest.header(id));
        let mut exits = SmallVec::<[Exit; 2]>::new();
        let mut block = forest.latch(&view, id)?;
        loop {
            let own = forest.loop_of(block)?;
            if own != id {
                block = forest.header(own);
            } else if view.has_block(block)
                && let Some([_, if_true, if_false]) =
                    view.matches(view.terminator(block), Op::CondBr)
                && let stays_if = forest.contains(id, if_true.as_block()?)
                && stays_if != forest.contains(id, if_false.as_block()?)
            {
                exits.push(Exit { block, stays_if, limit: ExitLimit::default() });
            }
            if block == header {
                break;
            }
            block = self.dominators.immediate_dominator(block)?;
        }
        // The latch's exit is most often the one that counts, so it is always kept.
        if exits.len() > MAX_EXITS {
            exits.drain(1..=exits.len() - MAX_EXITS);
        }
        exits.reverse();
        let pending = (0..exits.len()).collect();
        Some(LoopExits { exits, pending, ..LoopExits::default() })
    }

    fn branch_limit(&mut self, view: View, id: Loop, exit: Exit, alone: bool) -> Option<ExitLimit> {
        let mut parts = SmallVec::<[(Value, bool); 2]>::new();
        let branch = view.terminator(exit.block);
        split_condition(view, view.operand(branch, 0), exit.stays_if, &mut |part, holds| {
            parts.push((part, holds))
        });
        let is_alone = alone && parts.len() == 1;
        let limit = |part| self.part_limit(view, id, branch, part, is_alone);
        let limits: SmallVec<[ExitLimit; 2]> = parts.into_iter().map(limit).collect();
        limits.into_iter().reduce(|first, second| self.earlier(view, first, second))
    }

    /// Returns the limit of one of several conditions, for which `branch` leaves the loop unless the
    /// condition is `holds`. Every complete iteration must run that branch.
    pub fn condition_limit(
        &mut self,
        view: View,
        id: Loop,
        branch: Value,
        condition: Value,
        holds: bool,
    ) -> ExitLimit {
        self.part_limit(view, id, branch, (condition, holds), false)
    }

    fn part_limit(
        &mut self,
        view: View,
        id: Loop,
        branch: Value,
        (part, holds): (Value, bool),
        is_alone: bool,
    ) -> ExitLimit {
        let is_seen = |test: &Test| {
            ![test.left, test.right].iter().any(|&side| self.leaves_loop(view, side, branch))
        };
        let test = Test::of(view, part, holds).filter(is_seen);
        let limit =
            test.and_then(|test| self.test_limit(view, id, test, is_alone)).unwrap_or_default();
        let failure = match limit.exact {
            None if part == Value::bool(!holds) => Some(0),
            None => self.first_failure(view, id, part, holds),
            Some(_) => None,
        };
        failure.map_or(limit, |iteration| {
            let count = Some(self.constant(Type::I8, iteration as i64));
            ExitLimit { exact: count, bound: count, max: Some(iteration) }
        })
    }

    /// Combines two limits. The second may be poison if the first is zero.
    fn earlier(&mut self, view: View, first: ExitLimit, second: ExitLimit) -> ExitLimit {
        let mut least = |a: Scev, b: Scev| {
            let ty = self.ty(if self.width(a) < self.width(b) { b } else { a });
            let b = self.freeze(view, b);
            let (a, b) = (self.resize(Op::ZExt, a, ty), self.resize(Op::ZExt, b, ty));
            self.min_max(Op::UMin, a, b)
        };
        ExitLimit {
            exact: first.exact.zip(second.exact).map(|(a, b)| least(a, b)),
            bound: first.bound.into_iter().chain(second.bound).reduce(least),
            max: first.max.into_iter().chain(second.max).min(),
        }
    }

    /// Returns whether [`Self::exits`] lists every edge that leaves the loop.
    pub fn knows_all_exits(&mut self, view: View, id: Loop) -> bool {
        let (forest, known) = (self.forest, self.exits(view, id).len());
        *self.loop_exits(id).is_complete.get_or_insert_with(|| {
            let blocks = forest.blocks(id).filter(|&from| view.has_block(from));
            let edges = blocks.flat_map(|from| view.function.successors(from));
            edges.filter(|&to| !forest.contains(id, to)).nth(known).is_none()
        })
    }

    /// Returns the limit of the loop as a whole.
    #[doc(alias("getBackedgeTakenCount", "getConstantMaxBackedgeTakenCount"))]
    pub fn backedge_count(&mut self, view: View, id: Loop) -> ExitLimit {
        let limits = self.exits(view, id).into_iter().map(|exit| exit.limit);
        let all =
            limits.reduce(|first, second| self.earlier(view, first, second)).unwrap_or_default();
        ExitLimit { exact: all.exact.filter(|_| self.knows_all_exits(view, id)), ..all }
    }

    /// Truncates or zero-extends a count of this loop. The loop's guards often turn `zext (n - 1)`
    /// into `zext n - 1`.
    pub fn resize_count(&mut self, view: View, id: Loop, count: Scev, ty: Type) -> Scev {
        if self.ty(count).int_width() >= ty.int_width() || self.signed_value(count).is_some() {
            return self.resize(Op::ZExt, count, ty);
        }
        let lifted = self.with_entry_facts(view, id, |this, facts| this.lift(facts, count, false));
        self.lower(&lifted, ty)
    }

    /// Returns whether the loop and all cycles inside it end, or else have undefined behaviour.
    pub fn nest_is_finite(&mut self, view: View, id: Loop) -> bool {
        let forest = self.forest;
        let mut nest = forest.nest(id).filter(|&it| view.has_block(forest.header(it)));
        !forest.is_irreducible() && nest.all(|it| self.is_finite(view, it))
    }

    /// Returns whether each iteration reaches the back edge or an exit.
    #[doc(alias = "loopHasNoAbnormalExits")]
    pub fn has_no_abnormal_exit(&mut self, view: View, id: Loop) -> bool {
        self.exits(view, id);
        if let Some(known) = self.loop_exits(id).has_no_abnormal_exit {
            return known;
        }
        let forest = self.forest;
        let continues = |inst| {
            view.op(inst).is_terminator() && !view.op(inst).has_callee()
                || view.always_continues(inst)
        };
        let mut inner = forest.nest(id).skip(1).filter(|&it| view.has_block(forest.header(it)));
        let found = !forest.is_irreducible()
            && forest.blocks(id).flat_map(|block| view.function.insts(block)).all(continues)
            && inner.all(|inner| self.is_finite(view, inner));
        self.loop_exits(id).has_no_abnormal_exit = Some(found);
        found
    }

    /// Returns whether the loop takes its back edge a finite number of times.
    pub fn is_finite(&mut self, view: View, id: Loop) -> bool {
        self.exits(view, id).iter().any(|exit| exit.limit.max.is_some()) || self.must_end(view, id)
    }

    /// Returns whether running for ever would be undefined behaviour.
    #[doc(alias = "loopIsFiniteByAssumption")]
    pub(super) fn must_end(&self, view: View, id: Loop) -> bool {
        let is_silent = |inst| match view.access(inst) {
            Some(access) => !access.is_atomic() && !view.is_volatile(inst),
            None => !view.may_have_side_effects(inst),
        };
        let mut insts = self.forest.blocks(id).flat_map(|block| view.function.insts(block));
        view.function_has(AttrKind::WillReturn)
            || self.forest.latch(&view, id).is_some_and(|latch| must_progress(view, latch))
                && insts.all(is_silent)
    }
}
