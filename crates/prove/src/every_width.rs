//! Extends a proof from a sample of the types to all of them, as a user's rule needs.
//!
//! Most of the queries take a millisecond, and some would never end. So each first gets a moment,
//! and then those that are left get more time, until one fails. The report lists exactly the
//! types that were proven.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use theriac_rules::{Rule, TypeSet};
use theriac_smt::Terms;

use super::query::{Decision, Query};
use super::typing::{Typing, every_typing, typings};
use super::{Counterexample, EXTRA_SHARE, Options, Report, Verdict, decide, encode, pair, reals};

/// All the queries of a family get this many times the limit for one, summed over the threads.
const BUDGET: u32 = 3;
/// After this many widths at which a moment was not enough, the others do not get one.
const MAX_HARD_WIDTHS: usize = 8;
/// The part of the time limit for a width below one that is known to be too hard. Each bit
/// multiplies the time there, so all of it would gain a width or two.
const HARD_SHARE: u32 = 5;

/// One member of the family at one choice of types.
struct Goal {
    member: usize,
    typing: Typing,
    code: u32,
    is_usual: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Quick,
    Patient,
    /// Random inputs, at one goal of each width that is still open.
    Testing,
}

#[derive(Default)]
struct Progress {
    /// The codes of the types at which each member is proven.
    proven: Vec<BTreeSet<u32>>,
    tested_widths: BTreeSet<u32>,
    /// The widths at which a query ran out of time in this round.
    hard_widths: BTreeSet<u32>,
    time_left: Duration,
    has_example: bool,
    /// Counterexamples by the index of their goal, so that the one reported does not depend on the
    /// threads.
    faults: BTreeMap<usize, Counterexample>,
}

struct Prover<'a> {
    family: &'a [Rule],
    progress: Mutex<Progress>,
}

/// Proves a family at every type that a user's rule may fire at, as far as time allows.
pub fn prove_every_width(family: &[Rule], options: &Options) -> Report {
    let sample = super::prove(family, options);
    let hard_widths = sample.widths_tested.iter().copied().filter(|&width| width <= 64).collect();
    extend(family, options, sample, hard_widths)
}

/// Adds to an `earlier` report, with no more than a quick try at or past the `hard_widths`.
pub(super) fn extend(
    family: &[Rule],
    options: &Options,
    earlier: Report,
    hard_widths: BTreeSet<u32>,
) -> Report {
    // A rule that the sample finds vacuous may be meant for other widths.
    if !matches!(earlier.verdict, Verdict::Proven | Verdict::Vacuous) {
        return earlier;
    }
    let has_example = earlier.verdict == Verdict::Proven;
    let (goals, proven) = plan(family, options, &earlier);
    let progress = Progress {
        proven,
        tested_widths: earlier.widths_tested.iter().copied().collect(),
        time_left: options.timeout.saturating_mul(BUDGET),
        has_example,
        ..Progress::default()
    };
    let prover = Prover { family, progress: Mutex::new(progress) };
    prover.run(&goals, Round::Quick, options.timeout / EXTRA_SHARE);
    let share = if hard_widths.is_empty() { 1 } else { HARD_SHARE };
    prover.progress().hard_widths = hard_widths;
    prover.run(&goals, Round::Patient, options.timeout / share);
    prover.progress().time_left = options.timeout;
    prover.run(&goals, Round::Testing, options.timeout);

    let Progress { proven, mut tested_widths, has_example, mut faults, .. } =
        std::mem::take(&mut *prover.progress());
    if let Some((_, counterexample)) = faults.pop_first() {
        return Report::without_widths(Verdict::Refuted(counterexample));
    }
    if !has_example {
        return earlier;
    }
    let mut widths: BTreeSet<u32> = earlier.widths_proven.iter().copied().collect();
    widths.extend(goals.iter().map(|goal| goal.typing.width));
    for open in goals.iter().filter(|goal| !proven[goal.member].contains(&goal.code)) {
        widths.remove(&open.typing.width);
    }
    tested_widths.retain(|width| !widths.contains(width));
    Report {
        verdict: Verdict::Proven,
        widths_proven: widths.into_iter().collect(),
        widths_tested: tested_widths.into_iter().collect(),
        licence: earlier.licence,
        types: proven.into_iter().map(TypeSet::from_iter).collect(),
    }
}

/// The goals, with those that matter most first, and what is already proven of each member.
fn plan(family: &[Rule], options: &Options, earlier: &Report) -> (Vec<Goal>, Vec<BTreeSet<u32>>) {
    let (mut goals, mut proven) = (Vec::new(), Vec::new());
    for (member, rule) in family.iter().enumerate() {
        let own = every_typing(rule, options.max_width).into_iter().filter_map(|typing| {
            Some(Goal { member, code: typing.code(rule)?, is_usual: typing.is_usual(rule), typing })
        });
        let mut known: BTreeSet<u32> = match earlier.types.get(member) {
            Some(types) => types.codes().collect(),
            None => (typings(rule, options.max_width).iter())
                .filter(|typing| earlier.widths_proven.contains(&typing.width))
                .filter_map(|typing| typing.code(rule))
                .collect(),
        };
        if rule.licence().is_empty() || !reals::holds(rule) {
            goals.extend(own);
        } else if earlier.verdict == Verdict::Proven {
            // An identity of real numbers does not depend on the types.
            known.extend(own.map(|goal| goal.code));
        }
        proven.push(known);
    }
    goals.sort_by_key(|goal| (!goal.is_usual, goal.typing.width));
    (goals, proven)
}

impl Progress {
    fn is_worth_trying(&self, goal: &Goal, round: Round) -> bool {
        let width = goal.typing.width;
        let has_hope = match round {
            Round::Quick if goal.is_usual => true,
            Round::Quick => {
                self.hard_widths.len() < MAX_HARD_WIDTHS && !self.hard_widths.contains(&width)
            }
            Round::Patient => self.hard_widths.first().is_none_or(|&hard| width < hard),
            Round::Testing => !self.tested_widths.contains(&width),
        };
        has_hope
            && self.faults.is_empty()
            && !self.time_left.is_zero()
            && !self.proven[goal.member].contains(&goal.code)
    }
}

impl Prover<'_> {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, goals: &[Goal], round: Round, timeout: Duration) {
        // The bridge hands out the goals in order.
        let due = goals.iter().enumerate();
        let due = due.filter(|(_, goal)| self.progress().is_worth_trying(goal, round));
        due.par_bridge().for_each(|(index, goal)| {
            let start = Instant::now();
            let outcome = self.attempt(goal, round, timeout);
            let mut progress = self.progress();
            progress.time_left = progress.time_left.saturating_sub(start.elapsed());
            match outcome {
                Ok(true) if round == Round::Testing => {
                    _ = progress.tested_widths.insert(goal.typing.width)
                }
                Ok(true) => _ = progress.proven[goal.member].insert(goal.code),
                Ok(false) => _ = progress.hard_widths.insert(goal.typing.width),
                Err(counterexample) => _ = progress.faults.insert(index, counterexample),
            }
        });
    }

    /// Whether the goal holds, or under [`Round::Testing`] seems to.
    fn attempt(
        &self,
        goal: &Goal,
        round: Round,
        timeout: Duration,
    ) -> Result<bool, Counterexample> {
        let (rule, terms) = (&self.family[goal.member], Terms::new());
        let Ok(encoding) = encode::encode(&terms, rule, &goal.typing) else { return Ok(false) };
        let mut query = Query::new(&terms, &encoding, timeout);
        let needs_example = !self.progress().has_example;
        if needs_example && query.has_example() == Ok(true) {
            self.progress().has_example = true;
        }
        let decision = match round {
            Round::Testing => query.test(),
            _ => decide(rule, &goal.typing, &mut query),
        };
        match decision {
            Decision::Holds => Ok(true),
            Decision::Open(_) => Ok(false),
            Decision::Fails(model) => {
                Err(pair::describe(&terms, rule, &goal.typing, &encoding, &model))
            }
        }
    }
}
