//! `loop-unroll`: copies the body of a loop, completely, for its first iterations, or several times
//! within the loop.
//!
//! Each round plans all the loops whose inner loops stay as they are, and then changes them
//! together. So the analyses are rebuilt once for each level of nesting, not for each loop.

mod cleanup;
mod copies;
mod peel;
mod plan;
mod remainder;
mod size;

use crate::{Loops, Params, PassContext};
use copies::Body;
use plan::Plan;
use rustc_hash::FxHashSet;
use theriac_cost::Target;
use theriac_ir::{Editor, Loop, View};

pub(crate) const PARAMS: &[&str] = &[
    "O0",
    "O1",
    "O2",
    "O3",
    "partial",
    "peeling",
    "profile-peeling",
    "runtime",
    "upperbound",
    "full-unroll-max=",
];

const MAX_ROUNDS: usize = 6;
/// The micro-operations that the loop buffer of a generic x86-64 processor holds.
const LOOP_BUFFER: u32 = 28;

pub(super) struct Options {
    /// The size that complete unrolling or peeling must stay under.
    threshold: u32,
    /// The size that a loop with several copies of its body may have.
    partial_threshold: u32,
    full_max: u64,
    only_complete: bool,
    partial: bool,
    runtime: bool,
    upper_bound: bool,
    peeling: bool,
}

impl Options {
    pub fn complete_only(params: &Params) -> Options {
        Options {
            threshold: if params.flag("O3", false) { 300 } else { 150 },
            partial_threshold: 150,
            full_max: params.number("full-unroll-max").map_or(u64::MAX, u64::from),
            only_complete: true,
            partial: false,
            runtime: false,
            upper_bound: false,
            peeling: params.flag("peeling", true),
        }
    }

    /// Without a known target, nothing says that a longer body runs faster, so that is opt-in.
    fn new(view: View, params: &Params) -> Options {
        let is_x86 = Target::of_function(view).is_ok();
        let basic = Options::complete_only(params);
        Options {
            partial_threshold: if is_x86 { LOOP_BUFFER } else { basic.partial_threshold },
            only_complete: false,
            partial: params.flag("partial", is_x86),
            runtime: params.flag("runtime", is_x86),
            upper_bound: params.flag("upperbound", is_x86),
            ..basic
        }
    }
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    if let Some(loops) = Loops::canonical(editor, context) {
        let options = Options::new(editor.view(), context.params);
        unroll_loops(editor, &loops, &options, context);
    }
}

pub(super) fn unroll_loops(
    editor: &mut Editor,
    loops: &Loops,
    options: &Options,
    context: &mut PassContext,
) {
    let mut is_unfinished = unroll_round(editor, loops, options, context);
    for _ in 1..MAX_ROUNDS {
        is_unfinished = is_unfinished
            && Loops::canonical(editor, context)
                .is_some_and(|loops| unroll_round(editor, &loops, options, context));
    }
}

/// Returns whether another round may find more: a loop was skipped because one inside it changed,
/// or was copied with the loop around it.
fn unroll_round(
    editor: &mut Editor,
    loops: &Loops,
    options: &Options,
    context: &mut PassContext,
) -> bool {
    let mut scev = loops.scalar_evolution(editor.cx);
    let mut waiting: FxHashSet<Loop> = FxHashSet::default();
    let (mut plans, mut copies_loops) = (Vec::new(), false);
    for id in loops.forest.innermost_first() {
        if !waiting.contains(&id) {
            let Some(simple) = loops.simple(editor.view(), id) else { continue };
            let Some(plan) = plan::choose(editor, &mut scev, simple, options) else { continue };
            copies_loops |= loops.forest.nest(id).nth(1).is_some();
            plans.push((Body::new(editor.view(), &mut scev, simple), plan));
        }
        waiting.extend(loops.forest.parent(id));
    }
    if plans.is_empty() {
        return false;
    }
    let first_new_block = editor.block_count();
    for (body, plan) in &plans {
        body.forget_outside_debug_uses(editor);
        let what = match *plan {
            Plan::Complete { trips } => {
                body.unroll_completely(editor, trips);
                "loops unrolled completely"
            }
            Plan::Peel(ref peeling) => {
                body.peel(editor, peeling);
                "loops peeled"
            }
            Plan::Partial { count, latch_exits_in } => {
                body.unroll_partially(editor, count, latch_exits_in);
                "loops unrolled partially"
            }
            Plan::Runtime { count, back_edges } => {
                body.unroll_with_remainder(editor, count, back_edges);
                "loops unrolled with a remainder"
            }
        };
        context.count(what, 1);
    }
    let originals = plans.iter().flat_map(|(body, _)| body.blocks.iter().copied());
    cleanup::simplify_copies(editor, originals, first_new_block);
    copies_loops || !waiting.is_empty()
}
