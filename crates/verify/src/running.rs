//! Refuting a pair by running both sides on the same inputs.
//!
//! The source runs under the harsh reading of what the LangRef leaves open, and the target
//! under the mild one, so that no example rests on such a reading.

mod call_matching;
mod compare;
mod exchange;
mod long_runs;
mod random_world;
mod shrink;
mod start;
#[cfg(test)]
mod tests;
mod values;

use std::time::Instant;

use theriac_base::ApInt;
use theriac_interp::{
    Action, Byte, Choices, Doubt, Ending, Options, Outcome, Search, Site, Val, Why, World,
};
use theriac_semantics::Inexact;

use crate::{Mismatch, Side};
pub(crate) use start::Start;

use call_matching::{CallMatcher, Transcript};
use compare::Difference;
use random_world::RandomWorld;
use values::Values;

/// Inputs on which the target does something that the source cannot.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub mismatch: Mismatch,
    /// The calls that come first, from the start of the program: each name and its arguments.
    pub history: Vec<(Box<[u8]>, Vec<Val>)>,
    pub arguments: Vec<Val>,
    pub vscale: u32,
    /// The execution of the source that comes closest to the target's.
    pub source: Outcome,
    pub target: Outcome,
    /// What differs, as a phrase: "lane 2 of the result".
    pub difference: String,
    /// The object, offset and first contents of each byte of outer memory that was read.
    pub initial_bytes: Vec<(u32, u64, Byte)>,
    pub certainty: Certainty,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Certainty {
    /// Every execution of the source was tried.
    Confirmed,
    /// The source has too many executions to try; none of those tried matches.
    Unenumerated,
    /// The source may have behaviours that the interpreter does not show, for this reason.
    Doubtful(String),
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub source: Side<'a>,
    pub target: Side<'a>,
    pub vscale: u32,
    pub undef_inputs: bool,
    pub poison_inputs: bool,
    pub deadline: Instant,
}

/// How hard to try on one input.
#[derive(Clone, Copy)]
struct Effort {
    steps_per_run: u64,
    source_runs: usize,
    target_runs: usize,
    /// Give up as soon as an example could not be confirmed.
    only_confirmed: bool,
}

const THOROUGH: Effort =
    Effort { steps_per_run: 1 << 20, source_runs: 5000, target_runs: 2000, only_confirmed: false };
/// The width up to which every value of a choice is tried.
const WHOLE_WIDTH: u32 = 8;
/// What starting a run costs, in steps.
const RUN_COST: u64 = 10;
/// Where the source has too many executions to try them all, it is the solver that decides.
const SAMPLED_SOURCE_RUNS: usize = 200;
const MAX_TRACED_STEPS: u64 = 10_000;

/// One input, and what has been spent on it.
struct Attempt<'t, 'a> {
    trial: &'t Trial<'a>,
    arguments: &'t [Val],
    world: &'t mut dyn World,
    hints: &'t [ApInt],
    effort: Effort,
    spent: u64,
}

/// A search that remembers what it chose.
struct Watched<'s> {
    search: &'s mut Search,
    chosen: Vec<ApInt>,
    allocation_failed: bool,
}

impl Choices for Watched<'_> {
    fn bits(&mut self, site: Site, width: u32) -> ApInt {
        let bits = self.search.bits(site, width);
        if self.chosen.len() < 8 {
            self.chosen.push(bits.clone());
        }
        bits
    }

    fn index(&mut self, site: Site, count: usize) -> usize {
        let index = self.search.index(site, count);
        self.allocation_failed |= site.why == Why::Allocation && index != 0;
        index
    }
}

struct Run {
    outcome: Outcome,
    transcript: Transcript,
    chosen: Vec<ApInt>,
    allocation_failed: bool,
}

/// How one execution of the target fares against all those of the source.
enum Standing {
    Matched,
    /// The source is undefined or cannot be run, so the input is of no use.
    Hopeless,
    Unmatched(Box<Counterexample>),
}

impl Trial<'_> {
    /// An execution of the target on these inputs that no execution of the source, of those
    /// tried, matches. `hints` are values worth trying for wide choices.
    pub fn replay(
        &self,
        arguments: &[Val],
        world: &mut dyn World,
        hints: &[ApInt],
    ) -> Option<Counterexample> {
        Attempt { trial: self, arguments, world, hints, effort: THOROUGH, spent: 0 }.refute()
    }

    /// Tries made-up inputs for about `steps` steps. What it finds is confirmed, and small.
    pub fn search(&self, steps: u64, seed: u64) -> Option<Counterexample> {
        self.search_among(&Values::of(self), &Start::default(), steps, seed)
    }

    fn search_among(
        &self,
        values: &Values,
        start: &Start,
        steps: u64,
        seed: u64,
    ) -> Option<Counterexample> {
        let (mut spent, mut round) = (0, 0u64);
        while spent < steps && Instant::now() < self.deadline {
            let mut world = RandomWorld::new(
                self,
                values,
                start,
                seed.wrapping_mul(0x9e37_79b9).wrapping_add(round),
            );
            let arguments = world.arguments(round)?;
            // Most inputs that run long say nothing, so only a few may.
            let share = if round % 64 == 7 { 16 } else { 1024 };
            let steps_per_run = (steps / share).max(500);
            let effort =
                Effort { steps_per_run, source_runs: 600, target_runs: 6, only_confirmed: true };
            let hints = &values.integers[..values.integers.len().min(4)];
            let mut attempt = Attempt {
                trial: self,
                arguments: &arguments,
                world: &mut world,
                hints,
                effort,
                spent: 0,
            };
            let found = attempt.refute();
            (spent, round) = (spent + attempt.spent, round + 1);
            if let Some(found) = found {
                let small = self.shrink(&arguments, &mut world, found);
                if world.is_sound() {
                    return Some(small);
                }
            }
        }
        None
    }

    fn options(&self, is_source: bool, max_steps: u64, trace: bool) -> Options {
        Options {
            max_steps,
            trace,
            harsh: is_source,
            resolve_undef: !is_source,
            vscale: self.vscale,
            ..Options::default()
        }
    }
}

impl Attempt<'_, '_> {
    /// Runs the source, or the target in answer to a run of the source.
    fn run(&mut self, leader: Option<&Run>, search: &mut Search, trace: bool) -> Run {
        let side = if leader.is_some() { self.trial.target } else { self.trial.source };
        let options = self.trial.options(leader.is_none(), self.effort.steps_per_run, trace);
        let mut matcher =
            CallMatcher::new(self.trial, self.world, leader.map(|run| &run.transcript));
        search.repeat();
        let mut choices = Watched { search, chosen: Vec::new(), allocation_failed: false };
        let outcome = theriac_interp::run(
            side.module,
            side.function,
            self.arguments,
            &mut matcher,
            &mut choices,
            &options,
        );
        self.spent += outcome.steps.min(options.max_steps) + RUN_COST;
        Run {
            outcome,
            transcript: matcher.finish(),
            chosen: choices.chosen,
            allocation_failed: choices.allocation_failed,
        }
    }

    fn difference(&mut self, source: &Run, target: &Run) -> Option<Difference> {
        compare::outcomes(
            self.trial,
            self.world,
            (&source.outcome, &source.transcript),
            (&target.outcome, &target.transcript),
        )
    }

    fn refute(&mut self) -> Option<Counterexample> {
        let first = self.run(None, &mut Search::new(WHOLE_WIDTH, Vec::new()), false);
        if !is_conclusive(&first.outcome)
            || matches!(first.outcome.ending, Ending::Undefined { .. })
        {
            return None;
        }
        let mut targets = Search::new(2, self.hints.to_vec());
        let mut uncertain = None;
        for _ in 0..self.effort.target_runs {
            let target = self.run(Some(&first), &mut targets, false);
            if is_conclusive(&target.outcome) && self.difference(&first, &target).is_some() {
                match self.try_sources(&target, &targets) {
                    Standing::Matched => {}
                    Standing::Hopeless => return None,
                    Standing::Unmatched(found) if found.certainty == Certainty::Confirmed => {
                        return Some(*found);
                    }
                    Standing::Unmatched(found) => uncertain = uncertain.or(Some(*found)),
                }
            }
            let is_enough = uncertain.is_some() && self.spent > 5_000;
            if is_enough || !targets.advance() || Instant::now() >= self.trial.deadline {
                break;
            }
        }
        uncertain
    }

    /// `path` repeats the choices of `target`.
    fn try_sources(&mut self, target: &Run, path: &Search) -> Standing {
        let mut hints = target.chosen.clone();
        if let Ending::Returned(result) = &target.outcome.ending {
            let results = std::iter::once(result).chain(&target.outcome.second_result);
            hints.extend(results.flat_map(Val::elements).filter_map(Val::as_bits).take(8).cloned());
        }
        let mut sources = Search::new(WHOLE_WIDTH, hints);
        let mut closest: Option<(Difference, Search)> = None;
        let (mut certainty, mut runs) = (Certainty::Confirmed, 0);
        loop {
            let source = self.run(None, &mut sources, false);
            let is_undefined = matches!(source.outcome.ending, Ending::Undefined { .. });
            // Whether memory runs out is not the source's to choose, if it does not in the target.
            if !source.allocation_failed || target.allocation_failed {
                if is_undefined || !is_conclusive(&source.outcome) {
                    return Standing::Hopeless;
                }
                let has_calls =
                    !source.outcome.events.is_empty() || !target.outcome.events.is_empty();
                let answered = has_calls.then(|| self.run(Some(&source), &mut path.clone(), false));
                let target = answered.as_ref().unwrap_or(target);
                let difference = is_conclusive(&target.outcome)
                    .then(|| self.difference(&source, target))
                    .flatten();
                let Some(difference) = difference else { return Standing::Matched };
                let exchange = target.transcript.doubt.clone();
                if let Some(reason) = exchange.or_else(|| doubt(&source.outcome, &target.outcome)) {
                    certainty = Certainty::Doubtful(reason);
                }
                if closest.as_ref().is_none_or(|known| difference.rank() > known.0.rank()) {
                    closest = Some((difference, sources.clone()));
                }
            }
            runs += 1;
            // Only one placement of the local objects is ever run.
            let is_placed = source.outcome.doubts.contains(&Doubt::Address);
            let more = sources.advance();
            let limit =
                if sources.is_exhaustive() { self.effort.source_runs } else { SAMPLED_SOURCE_RUNS };
            let gives_up = more && (runs >= limit || Instant::now() >= self.trial.deadline);
            if certainty == Certainty::Confirmed
                && (gives_up || is_placed || !sources.is_exhaustive())
            {
                certainty = Certainty::Unenumerated;
            }
            if self.effort.only_confirmed && certainty != Certainty::Confirmed {
                return Standing::Matched;
            }
            if gives_up || !more {
                break;
            }
        }
        closest.map_or(Standing::Hopeless, |(difference, sources)| {
            Standing::Unmatched(Box::new(self.record(
                difference,
                sources,
                path.clone(),
                target,
                certainty,
            )))
        })
    }

    /// Runs both sides once more, traced.
    fn record(
        &mut self,
        difference: Difference,
        mut sources: Search,
        mut targets: Search,
        seen: &Run,
        certainty: Certainty,
    ) -> Counterexample {
        let mut source = self.run(None, &mut sources, false);
        if source.outcome.steps <= MAX_TRACED_STEPS {
            source = self.run(None, &mut sources, true);
        }
        let target = self.run(Some(&source), &mut targets, seen.outcome.steps <= MAX_TRACED_STEPS);
        // Bytes that only one side overwrites are read by the comparison alone.
        let mut reader = CallMatcher::new(self.trial, self.world, None);
        compare::outcomes(
            self.trial,
            &mut reader,
            (&source.outcome, &source.transcript),
            (&target.outcome, &target.transcript),
        );
        let mut initial_bytes = [source.transcript, target.transcript, reader.finish()]
            .map(|transcript| transcript.initial_bytes)
            .concat();
        initial_bytes.sort_by_key(|read| (read.0, read.1));
        initial_bytes.dedup_by_key(|read| (read.0, read.1));
        Counterexample {
            mismatch: difference.mismatch,
            history: self.world.earlier_calls(),
            arguments: self.arguments.to_vec(),
            vscale: self.trial.vscale,
            source: source.outcome,
            target: target.outcome,
            difference: difference.what,
            initial_bytes,
            certainty,
        }
    }
}

fn is_conclusive(outcome: &Outcome) -> bool {
    !matches!(outcome.ending, Ending::OutOfSteps | Ending::Unsupported { .. })
}

/// Whether a callee that writes nothing is called more than once, and once on `undef` or poison.
/// That call may act as any of the others, but it is given only one answer.
fn has_vague_call(source: &Outcome) -> bool {
    let calls = || {
        source.events.iter().filter_map(|event| match &event.action {
            Action::Call { callee, arguments, effects, .. } if !effects.overall().writes() => {
                Some((callee, arguments))
            }
            _ => None,
        })
    };
    let is_vague = |val: &Val| !val.is_fixed() || val.poison().is_some();
    calls().any(|(callee, arguments)| {
        arguments.iter().any(is_vague) && calls().filter(|other| other.0 == callee).count() > 1
    })
}

/// Why a difference between these two may not be a real one.
fn doubt(source: &Outcome, target: &Outcome) -> Option<String> {
    let of_source = source.doubts.iter().find_map(|doubt| match doubt {
        Doubt::Float(why) => Some(why.describe()),
        Doubt::Unchecked => Some("the source makes a promise that running does not check"),
        Doubt::Target => Some("the source depends on the target machine"),
        Doubt::Unspecified | Doubt::Address | Doubt::Library(_) | Doubt::Body | Doubt::Assembly => {
            None
        }
    });
    let of_either = source.doubts.iter().chain(&target.doubts).find_map(|doubt| match doubt {
        Doubt::Float(why @ Inexact::Library) => Some(why.describe().into()),
        Doubt::Library(name) => Some(format!("the library function @{name} is not modelled")),
        Doubt::Assembly => Some("what inline assembly does is not known".into()),
        Doubt::Body => Some("a callee has a body that is not at hand".into()),
        _ => None,
    });
    let vague = has_vague_call(source)
        .then_some("a function of its arguments is also called on undef or poison");
    of_source.or(vague).map(String::from).or(of_either)
}
