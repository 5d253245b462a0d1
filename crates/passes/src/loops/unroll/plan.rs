//! Decides whether and how to unroll one loop.

use super::Options;
use super::peel::{self, Peeling};
use super::size::{BACK_EDGE, is_lowered_to_call, loop_size, simulate, unrolled_size};
use crate::loops::SimpleLoop;
use crate::loops::expander::{CHEAP, Expander, expansion_cost};
use crate::loops::metadata::LoopProperties;
use crate::utils::clone_loop::can_clone;
use theriac_analysis::{ScalarEvolution, Scev};
use theriac_base::Op;
use theriac_ir::{AttrKind, Editor, Value, View};

/// The size that a pragma may unroll a loop to.
const PRAGMA_THRESHOLD: u32 = 16 * 1024;
/// No more copies of a body are made, whatever a pragma says.
const MAX_COPIES: u64 = 2048;
/// The most iterations that are unrolled when the loop may also end earlier.
const MAX_UPPER_BOUND: u64 = 8;
const MAX_SIMULATED_TRIPS: u64 = 10;
/// By what factor folded instructions can raise the threshold.
const MAX_BOOST: u32 = 4;
const RUNTIME_COUNT: u64 = 8;

pub(super) enum Plan {
    /// No loop is left. The header runs at most `trips` times.
    Complete {
        trips: u64,
    },
    Peel(Peeling),
    /// The loop gets `count` copies of its body. All keep the latch's test, unless it is known which
    /// one will leave.
    Partial {
        count: u64,
        latch_exits_in: Option<u64>,
    },
    /// A new loop with `count` copies runs first, and the old loop does the rest.
    Runtime {
        count: u64,
        back_edges: Value,
    },
}

struct Candidate<'a> {
    view: View<'a>,
    simple: SimpleLoop<'a>,
    options: &'a Options,
    properties: LoopProperties<'a>,
    size: u32,
    /// The count in `#pragma unroll N`.
    asked_count: Option<u64>,
    is_forced: bool,
    threshold: u32,
}

/// Plans a loop, and computes ahead of it what the plan needs.
#[doc(alias = "computeUnrollCount")]
pub(super) fn choose(
    editor: &mut Editor,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    options: &Options,
) -> Option<Plan> {
    let view = editor.view();
    let candidate = Candidate::new(view, simple, options)?;
    if let Some(trips) = candidate.complete_trips(scev) {
        return candidate.can_copy().then_some(Plan::Complete { trips });
    }
    let is_innermost = simple.forest.nest(simple.id).nth(1).is_none();
    ((is_innermost || candidate.is_forced) && candidate.can_copy()).then_some(())?;
    // Peeling and a remainder both put a convergent call under new conditions. An alias scope is
    // no obstacle, since each copy declares a new one.
    let may_copy = |inst| view.may_duplicate(inst) || view.op(inst) == Op::NoAliasScopeDecl;
    let may_split = simple.insts(view).all(may_copy);
    if options.peeling && may_split && !candidate.is_forced {
        let most = (candidate.threshold / candidate.size).saturating_sub(1);
        if let Some(peeling) = peel::choose(view, scev, simple, most.into()) {
            return Some(Plan::Peel(peeling));
        }
    }
    (!options.only_complete).then_some(())?;
    let latch_exit = scev.exits(view, simple.id).pop().filter(|exit| exit.block == simple.latch);
    let back_edges = latch_exit.and_then(|exit| exit.limit.exact);
    let count = candidate.partial_count(scev, back_edges)?;
    let latch_exits_in = back_edges.and_then(|it| leaving_copy(scev, it, count));
    if latch_exits_in.is_none()
        && let Some(back_edges) =
            back_edges.filter(|&it| may_split && candidate.allows_remainder(scev, it, count))
    {
        let mut expander = Expander::in_preheader(editor, simple);
        let back_edges = expander.expand(scev, back_edges);
        return Some(Plan::Runtime { count, back_edges: expander.well_defined(back_edges) });
    }
    (latch_exits_in.is_some() || candidate.asked_count.is_some() && may_split)
        .then_some(Plan::Partial { count, latch_exits_in })
}

/// Returns which of `count` copies takes the latch's exit, if that is known.
fn leaving_copy(scev: &mut ScalarEvolution, back_edges: Scev, count: u64) -> Option<u64> {
    if let Some(back_edges) = scev.unsigned_value(back_edges) {
        return Some(back_edges % count);
    }
    let trips = scev.add_constant(back_edges, 1);
    (count.is_power_of_two() && scev.trailing_zeros(trips) >= count.ilog2()).then_some(count - 1)
}

impl<'a> Candidate<'a> {
    fn new(view: View<'a>, simple: SimpleLoop<'a>, options: &'a Options) -> Option<Self> {
        let properties = LoopProperties::of(view, simple.latch);
        let asked_count = properties.number("unroll.count").filter(|&count| count > 0);
        let is_forced = asked_count.is_some()
            || properties.has("unroll.full")
            || properties.has("unroll.enable");
        let is_allowed = !properties.has("unroll.disable")
            && asked_count != Some(1)
            && (is_forced || !properties.allows_only_forced())
            && simple.forest.loop_of(simple.latch) == Some(simple.id)
            && matches!(view.op(view.terminator(simple.latch)), Op::Br | Op::CondBr);
        is_allowed.then_some(())?;
        let threshold =
            match view.function_has(AttrKind::OptSize) || view.function_has(AttrKind::MinSize) {
                _ if is_forced => PRAGMA_THRESHOLD,
                true => 0,
                false => options.threshold,
            };
        let size = loop_size(view, simple, threshold.max(options.threshold) * MAX_BOOST)?;
        Some(Candidate {
            view,
            simple,
            options,
            properties,
            size,
            asked_count,
            is_forced,
            threshold,
        })
    }

    fn can_copy(&self) -> bool {
        can_clone(self.view, self.simple.forest.blocks(self.simple.id))
    }

    /// Returns the number of copies that replace the loop, if that is small enough.
    fn complete_trips(&self, scev: &mut ScalarEvolution) -> Option<u64> {
        let Candidate { view, simple, options, threshold, .. } = *self;
        let exits = scev.exits(view, simple.id);
        let trips = exits.iter().filter_map(|exit| exit.limit.max).min()?.checked_add(1)?;
        if trips == 1 {
            return Some(trips);
        }
        let is_exact = exits
            .iter()
            .any(|exit| exit.limit.exact.is_some_and(|it| scev.unsigned_value(it).is_some()));
        let is_wanted = match self.asked_count {
            Some(count) => trips <= count,
            None => is_exact || (options.upper_bound || self.is_forced) && trips <= MAX_UPPER_BOUND,
        };
        (is_wanted && trips <= options.full_max.min(MAX_COPIES)).then_some(())?;
        if unrolled_size(self.size, trips) < threshold.into() {
            return Some(trips);
        }
        (trips <= MAX_SIMULATED_TRIPS && simple.forest.nest(simple.id).nth(1).is_none())
            .then_some(())?;
        let run = simulate(view, simple, trips, threshold * MAX_BOOST)?;
        // The threshold grows by the factor by which the copies run fewer instructions.
        let [unrolled, rolled] = [run.unrolled, run.rolled].map(u64::from);
        (unrolled * unrolled < u64::from(threshold) * rolled).then_some(trips)
    }

    /// Returns how many copies of the body a loop that stays should have.
    fn partial_count(&self, scev: &ScalarEvolution, back_edges: Option<Scev>) -> Option<u64> {
        let Candidate { view, simple, options, size, .. } = *self;
        if let Some(count) = self.asked_count {
            return (count <= MAX_COPIES && unrolled_size(size, count) < PRAGMA_THRESHOLD.into())
                .then_some(count);
        }
        let trips = scev.unsigned_value(back_edges?).and_then(|it| it.checked_add(1));
        let is_wanted = self.properties.has("unroll.enable")
            || !self.is_forced
                && self.threshold > 0
                && if trips.is_some() {
                    options.partial
                } else {
                    options.runtime && self.allows_runtime()
                }
                && !simple.insts(view).any(|inst| is_lowered_to_call(view, inst));
        is_wanted.then_some(())?;
        let limit = if self.is_forced { options.threshold } else { options.partial_threshold };
        let most = u64::from((limit - BACK_EDGE) / (size - BACK_EDGE));
        let dividing =
            trips.and_then(|trips| (2..=most.min(trips)).rev().find(|&it| trips % it == 0));
        dividing
            .or_else(|| Some(1 << most.min(RUNTIME_COUNT).checked_ilog2()?))
            .filter(|&count| count > 1)
    }

    fn allows_runtime(&self) -> bool {
        !self.properties.has("unroll.runtime.disable")
    }

    fn allows_remainder(&self, scev: &mut ScalarEvolution, back_edges: Scev, count: u64) -> bool {
        let Candidate { view, simple, .. } = *self;
        let cost = expansion_cost(view, scev, back_edges, view.terminator(simple.preheader));
        let exits = scev.exits(view, simple.id);
        let most = exits.iter().filter_map(|exit| exit.limit.max).min().unwrap_or(u64::MAX);
        let pays = cost <= Some(CHEAP)
            && most >= MAX_UPPER_BOUND
            && exits.len() == 1
            && scev.knows_all_exits(view, simple.id);
        let fits = count.ilog2() + 1 < scev.width(back_edges);
        cost.is_some() && fits && self.allows_runtime() && (pays || self.is_forced)
    }
}
