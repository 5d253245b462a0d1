//! Peels the first iterations off a loop, where the later ones then need a phi or a test less.

use super::copies::{Body, redirect};
use crate::loops::SimpleLoop;
use crate::loops::metadata::{self, LoopProperties};
use smallvec::SmallVec;
use theriac_analysis::{ScalarEvolution, Test};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Editor, Type, Value, View};

/// The most iterations that are peeled off one loop, in all runs together.
const MAX_PEELED: u64 = 7;
const PEELED_COUNT: &str = "peeled.count";

pub(super) struct Peeling {
    count: u64,
    already_peeled: u64,
    /// The comparisons that have one outcome in all later iterations.
    decided: SmallVec<[(Value, bool); 2]>,
}

#[doc(alias = "computePeelCount")]
pub(super) fn choose(
    view: View,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    most: u64,
) -> Option<Peeling> {
    let already_peeled = LoopProperties::of(view, simple.latch).number(PEELED_COUNT).unwrap_or(0);
    let exits = scev.exits(view, simple.id);
    let back_edges = exits.iter().filter_map(|exit| exit.limit.max).min().unwrap_or(u64::MAX);
    let most = most.min(MAX_PEELED.saturating_sub(already_peeled)).min(back_edges);
    let is_rotated = exits.last().is_some_and(|exit| exit.block == simple.latch);
    (most > 0 && is_rotated).then_some(())?;
    let settling =
        view.phis(simple.header).filter_map(|phi| trips_to_invariance(view, simple, phi, most));
    let mut peeling =
        Peeling { count: settling.max().unwrap_or(0), already_peeled, decided: SmallVec::new() };
    let end = view.terminator(simple.latch);
    let chooses = |user| user != end && matches!(view.op(user), Op::CondBr | Op::Select);
    let comparisons = simple.insts(view).filter(|&inst| view.op(inst) == Op::ICmp);
    for comparison in comparisons.filter(|&inst| view.users(inst).any(chooses)) {
        if let Some((count, outcome)) = trips_to_decide(view, scev, simple, comparison, most) {
            peeling.count = peeling.count.max(count);
            peeling.decided.push((comparison, outcome));
        }
    }
    (peeling.count > 0).then_some(peeling)
}

/// Returns after how many iterations a phi is the same in all that follow.
fn trips_to_invariance(view: View, simple: SimpleLoop, phi: Value, most: u64) -> Option<u64> {
    let next = |&value: &Value| simple.recurrence(view, value).map(|(_, next)| next);
    let mut chain = std::iter::successors(Some(phi), next).take(most as usize + 1);
    chain.position(|value| simple.is_invariant(view, value)).map(|count| count as u64)
}

/// Returns after how many iterations a comparison of a counter stops changing, and its outcome then.
#[doc(alias = "countToEliminateCompares")]
fn trips_to_decide(
    view: View,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    comparison: Value,
    most: u64,
) -> Option<(u64, bool)> {
    let test = Test::of(view, comparison, true)?;
    let test = if simple.is_invariant(view, test.left) { test.swapped() } else { test };
    simple.is_invariant(view, test.right).then_some(())?;
    let (moving, bound) = scev.sides(view, &test)?;
    let (start, step) = scev.strided(moving, simple.id)?;
    let outcome = match test.predicate {
        IntPredicate::Eq | IntPredicate::Ne => test.predicate == IntPredicate::Ne,
        _ => test.is_less() == (step < 0),
    };
    let settled = if outcome { test.predicate } else { test.predicate.inverse() };
    let count = scev.with_entry_facts(view, simple.id, |scev, facts| {
        let mut holds_in = |trip: u64, predicate| {
            let value = scev.add_constant(start, step.wrapping_mul(trip as i64));
            scev.proves(facts, predicate, value, bound)
        };
        if settled == IntPredicate::Ne {
            return holds_in(0, IntPredicate::Eq).then_some(1);
        }
        holds_in(0, settled.inverse()).then(|| (1..=most).find(|&trip| holds_in(trip, settled)))?
    })?;
    let mut facts = scev.facts_before(view, comparison);
    let senses = [settled.is_signed(), !settled.is_unsigned()];
    senses
        .into_iter()
        .any(|signed| {
            scev.is_monotonic_from_start(view, &mut facts, (test.left, simple.id), signed)
        })
        .then_some((count, outcome))
}

impl Body {
    #[doc(alias = "peelLoop")]
    pub(super) fn peel(&self, editor: &mut Editor, peeling: &Peeling) {
        let starts = self.incoming(editor, self.preheader);
        let copies = self.copy(editor, starts, peeling.count, Some(self.header), ".peel");
        let last = copies.last().expect("an iteration is peeled");
        redirect(editor, self.preheader, self.header, copies[0].header);
        self.chain(editor, &copies, self.header);
        for (&phi, &value) in self.phis.iter().zip(&last.next_values) {
            editor.retain_incoming(phi, |_, from| from != self.preheader);
            editor.add_incoming(phi, value, last.latch);
        }
        for &(comparison, outcome) in &peeling.decided {
            editor.replace(comparison, Value::bool(outcome));
        }
        let total = editor.cx.small_int(Type::I32, (peeling.already_peeled + peeling.count) as i64);
        let property = metadata::property(editor.cx, PEELED_COUNT, Some(total));
        metadata::rewrite(editor, self.latch, &[PEELED_COUNT], &[property]);
    }
}
