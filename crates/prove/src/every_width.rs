//! Proves a rule at every type where it is to fire.
//!
//! One proof for many widths is tried first. What that leaves is proven a type at a time, and the
//! types that programs commonly have go first. Most of those queries take a millisecond, and some
//! would never end. So each first gets a moment, and then those that are left get more time, until
//! one fails. The report lists exactly the types that were proven.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use theriac_rules::{Rule, TypeSet};
use theriac_smt::Terms;

use super::query::{Decision, Query};
use super::typing::{Typing, computes_with_floats, every_typing, typings};
use super::{
    Counterexample, EXTRA_SHARE, Options, Report, Verdict, all_widths, decide, encode, pair, reals,
};

/// A family gets this many times the limit for one query, summed over the threads: once for its
/// failures at the usual types, and once for all its queries at the others.
const BUDGET: u32 = 3;
/// After this many widths at which a moment was not enough, the others do not get one.
const MAX_HARD_WIDTHS: usize = 8;
/// The part of the time limit for a width below one that is known to be too hard. Each bit
/// multiplies the time there, so all of it would gain a width or two.
const HARD_SHARE: u32 = 5;
/// The solver checks a proof for all widths at the types up to this width.
const CROSS_CHECK_WIDTH: u32 = 2;
/// The parts of the time limit for the two ways to prove many widths at once.
const AUTOMATON_SHARE: u32 = 2;
const POSITIONS_SHARE: u32 = 5;

/// One member of the family at one choice of types.
#[derive(Clone)]
struct Goal {
    member: usize,
    typing: Arc<Typing>,
    has_only_integers: bool,
    code: u32,
    /// How many of its open types are not among those that programs commonly have.
    unusual_types: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Quick,
    Patient,
    /// Random inputs, which prove nothing.
    Testing,
}

/// What is known of one member of the family.
struct Member {
    /// It is proven at every choice of integers up to this width.
    integers_up_to: u32,
    /// The codes of the types at which it is proven by themselves.
    proven: BTreeSet<u32>,
    tested: BTreeSet<u32>,
    /// The widths at which a moment was not enough for an unusual type.
    hard_widths: BTreeSet<u32>,
    /// The least width at which patience was not enough.
    too_hard: u32,
}

#[derive(Default)]
struct Progress {
    members: Vec<Member>,
    time_left: Duration,
    has_example: bool,
    /// Counterexamples by their goals, so that the one reported does not depend on the threads.
    faults: BTreeMap<(usize, u32, usize, u32), Counterexample>,
}

struct Prover<'a> {
    family: &'a [Rule],
    options: &'a Options,
    earlier: Report,
    /// Those that matter most come first.
    goals: Vec<Goal>,
    progress: Mutex<Progress>,
}

/// Proves a family at every type that it may fire at, as far as time allows.
pub fn prove_every_width(family: &[Rule], options: &Options) -> Report {
    // A fault nearly always shows at once at the smallest widths.
    let narrow = Options { max_width: options.max_width.min(CROSS_CHECK_WIDTH), ..*options };
    let mut sample = super::prove(family, &narrow);
    if matches!(sample.verdict, Verdict::Refuted(_)) {
        // A counterexample reads better in bytes.
        let wider = super::prove(family, options);
        return if matches!(wider.verdict, Verdict::Refuted(_)) { wider } else { sample };
    }
    let bounds = prove_all_widths(family, options, &sample);
    let mut too_hard = None;
    if sample.verdict != Verdict::Proven || bounds.contains(&0) {
        sample = super::prove(family, options);
        too_hard = sample.widths_tested.first().copied().filter(|&width| width <= 64);
    }
    extend(family, options, sample, &bounds, too_hard.unwrap_or(u32::MAX))
}

/// Adds to an `earlier` proof of the family whatever it lacks, as far as time allows.
pub fn retry(family: &[Rule], options: &Options, earlier: Report) -> Report {
    let bounds = prove_all_widths(family, options, &earlier);
    extend(family, options, earlier, &bounds, u32::MAX)
}

/// Tries random inputs at the usual types that an `earlier` proof lacks, so that the rule may fire
/// there too.
pub fn test_usual_types(family: &[Rule], options: &Options, earlier: Report) -> Report {
    let bounds: Vec<u32> = earlier.types.iter().map(TypeSet::integers_up_to).collect();
    if earlier.verdict != Verdict::Proven || bounds.len() != family.len() {
        return earlier;
    }
    let prover = Prover::new(family, options, earlier, &bounds, u32::MAX);
    prover.progress().time_left = Duration::MAX;
    prover.run(prover.usual_and_others().0, Round::Testing, options.timeout);
    prover.report()
}

/// For each member, the width up to which it is proven for all integers.
fn prove_all_widths(family: &[Rule], options: &Options, earlier: &Report) -> Vec<u32> {
    let (timeout, width) = (options.timeout, options.max_width.min(all_widths::MAX_BOUND));
    let bound = |(member, rule)| {
        let known = earlier.types.get(member).map_or(0, TypeSet::integers_up_to);
        if known == TypeSet::ANY_WIDTH || all_widths::proves(rule, timeout / AUTOMATON_SHARE) {
            TypeSet::ANY_WIDTH
        } else if known < width && all_widths::proves_up_to(rule, width, timeout / POSITIONS_SHARE)
        {
            width
        } else {
            known
        }
    };
    family.par_iter().enumerate().map(bound).collect()
}

/// Adds to an `earlier` report, with no more than a quick try from the width `too_hard` on.
fn extend(
    family: &[Rule],
    options: &Options,
    earlier: Report,
    bounds: &[u32],
    too_hard: u32,
) -> Report {
    // A rule that the sample finds vacuous may be meant for other widths.
    if !matches!(earlier.verdict, Verdict::Proven | Verdict::Vacuous) {
        return earlier;
    }
    let prover = Prover::new(family, options, earlier, bounds, too_hard);
    let (usual, others) = prover.usual_and_others();
    prover.prove_each(usual);
    prover.prove_each(others);
    prover.report()
}

/// The goals of a rule, as the first member of a family.
fn goals_of(rule: &Rule, max_width: u32) -> Vec<Goal> {
    let goal = |typing: Typing| {
        Some(Goal {
            member: 0,
            has_only_integers: typing.has_only_integers_open(rule),
            code: typing.code(rule)?,
            unusual_types: typing.unusual_types(rule).len(),
            typing: Arc::new(typing),
        })
    };
    every_typing(rule, max_width).into_iter().filter_map(goal).collect()
}

/// The codes at which an `earlier` report proves one member of its family.
fn proven_codes(earlier: &Report, member: usize, rule: &Rule) -> BTreeSet<u32> {
    if let Some(types) = earlier.types.get(member) {
        return types.codes().collect();
    }
    let sample = typings(rule, earlier.sample_width).into_iter();
    let proven = sample.filter(|typing| earlier.widths_proven.contains(&typing.width));
    proven.filter_map(|typing| typing.code(rule)).collect()
}

impl Member {
    fn covers(&self, goal: &Goal) -> bool {
        goal.has_only_integers && goal.typing.width <= self.integers_up_to
            || self.proven.contains(&goal.code)
    }

    fn types(&self, rule: &Rule) -> TypeSet {
        // A rule without open types has just one choice of integers.
        let is_fixed = rule.types.iter().all(|ty| ty.fixed.is_some());
        let has_all = is_fixed && !self.proven.is_empty() && !computes_with_floats(rule);
        let listed: TypeSet = self.proven.iter().copied().collect();
        listed.with_integers_up_to(if has_all { TypeSet::ANY_WIDTH } else { self.integers_up_to })
    }
}

impl Progress {
    fn is_worth_trying(&self, goal: &Goal, round: Round) -> bool {
        let (width, member) = (goal.typing.width, &self.members[goal.member]);
        let has_hope = match round {
            Round::Quick => {
                member.hard_widths.len() < MAX_HARD_WIDTHS && !member.hard_widths.contains(&width)
            }
            Round::Patient => width < member.too_hard,
            Round::Testing => true,
        };
        has_hope
            && self.faults.is_empty()
            && !self.time_left.is_zero()
            && !(self.has_example && member.covers(goal))
    }
}

impl<'a> Prover<'a> {
    fn new(
        family: &'a [Rule],
        options: &'a Options,
        earlier: Report,
        bounds: &[u32],
        too_hard: u32,
    ) -> Self {
        let (mut goals, mut members, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for (member, rule) in family.iter().enumerate() {
            let typed_alike = |x: &Rule| x.types == rule.types && x.constraints == rule.constraints;
            if !family[..member].last().is_some_and(typed_alike) {
                own = goals_of(rule, options.max_width);
            }
            let mut proven = proven_codes(&earlier, member, rule);
            if rule.licence().is_empty() || !reals::holds(rule) {
                goals.extend(own.iter().map(|goal| Goal { member, ..goal.clone() }));
            } else if earlier.verdict == Verdict::Proven {
                // An identity of real numbers does not depend on the types.
                proven.extend(own.iter().map(|goal| goal.code));
            }
            let tested = earlier.tested_types.get(member).into_iter().flat_map(TypeSet::codes);
            members.push(Member {
                integers_up_to: bounds[member],
                proven,
                tested: tested.collect(),
                hard_widths: BTreeSet::new(),
                too_hard,
            });
        }
        goals.sort_by_key(|goal| (goal.unusual_types, goal.typing.width));
        let has_example = earlier.verdict == Verdict::Proven;
        let progress = Mutex::new(Progress { members, has_example, ..Progress::default() });
        Prover { family, options, earlier, goals, progress }
    }

    fn usual_and_others(&self) -> (&[Goal], &[Goal]) {
        self.goals.split_at(self.goals.partition_point(|goal| goal.unusual_types == 0))
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn prove_each(&self, goals: &[Goal]) {
        let timeout = self.options.timeout;
        self.progress().time_left = timeout.saturating_mul(BUDGET);
        self.run(goals, Round::Quick, timeout / EXTRA_SHARE);
        let is_hard = self.progress().members.iter().any(|member| member.too_hard <= 64);
        self.run(goals, Round::Patient, if is_hard { timeout / HARD_SHARE } else { timeout });
    }

    fn run(&self, goals: &[Goal], round: Round, timeout: Duration) {
        // The bridge hands out the goals in order.
        let due = goals.iter().filter(|goal| self.progress().is_worth_trying(goal, round));
        due.par_bridge().for_each(|goal| {
            let start = Instant::now();
            let outcome = self.attempt(goal, round, timeout);
            let progress = &mut *self.progress();
            let is_unusual = goal.unusual_types > 0;
            if is_unusual || outcome != Ok(true) {
                progress.time_left = progress.time_left.saturating_sub(start.elapsed());
            }
            let (member, width) = (&mut progress.members[goal.member], goal.typing.width);
            match (outcome, round) {
                (Ok(true), Round::Testing) => _ = member.tested.insert(goal.code),
                (Ok(true), _) => _ = member.proven.insert(goal.code),
                (Ok(false), Round::Quick) => member.hard_widths.extend(is_unusual.then_some(width)),
                (Ok(false), _) => member.too_hard = member.too_hard.min(width),
                (Err(example), _) => {
                    let order = (goal.unusual_types, width, goal.member, goal.code);
                    progress.faults.insert(order, example);
                }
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

    fn report(self) -> Report {
        let Progress { mut members, has_example, mut faults, .. } =
            std::mem::take(&mut *self.progress());
        let earlier = self.earlier;
        if let Some((_, counterexample)) = faults.pop_first() {
            return Report::without_widths(Verdict::Refuted(counterexample));
        }
        if !has_example {
            return earlier;
        }
        // What was said of the widths that were left out still holds.
        let widest = self.goals.iter().map(|goal| goal.typing.width).max().unwrap_or(0);
        let wider = |widths: &[u32]| -> BTreeSet<u32> {
            widths.iter().copied().filter(|&x| x > widest.max(self.options.max_width)).collect()
        };
        let [mut proven, mut tested, mut open] =
            [&earlier.widths_proven, &earlier.widths_tested, &earlier.widths_open]
                .map(|x| wider(x));
        if earlier.tested_types.is_empty() {
            open.append(&mut tested);
        }
        for goal in &self.goals {
            let member = &mut members[goal.member];
            let widths = if member.covers(goal) {
                member.tested.remove(&goal.code);
                &mut proven
            } else if member.tested.contains(&goal.code) {
                &mut tested
            } else {
                &mut open
            };
            widths.insert(goal.typing.width);
        }
        proven.retain(|width| !tested.contains(width) && !open.contains(width));
        let tested_types = members.iter().map(|member| member.tested.iter().copied().collect());
        Report {
            verdict: Verdict::Proven,
            tested_types: if tested.is_empty() { Vec::new() } else { tested_types.collect() },
            types: members.iter().zip(self.family).map(|(x, rule)| x.types(rule)).collect(),
            widths_proven: proven.into_iter().collect(),
            widths_tested: tested.into_iter().collect(),
            widths_open: open.into_iter().collect(),
            licence: earlier.licence,
            sample_width: 0,
        }
    }
}
