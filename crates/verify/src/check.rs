//! The order in which a pair is tried: as text, by running, and then by solving.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use theriac_smt::Terms;

use crate::encode::{Settings, encode, has_loops};
use crate::model::{Symbols, Universe};
use crate::same::Comparer;
use crate::solve::{Budget, Finding, Lemmas, Problem};
use crate::{
    Bound, Counterexample, Mismatch, Options, Report, Side, Stop, Trial, Verdict, replay, scalable,
};

/// Steps of the interpreter before the solver is asked, and after it has failed to settle the pair.
const FIRST_RUN: u64 = 600;
const LONG_RUN: u64 = 3_000_000;
/// How long loops are unrolled further, when no bound is given.
const DEEPENING: Duration = Duration::from_secs(1);
const MAX_RUN_LANES: u64 = 50_000;
const MAX_UNROLL: u32 = 256;

/// Whether the two take and return the same types. If not, they cannot be compared.
pub fn same_signatures(source: Side, target: Side) -> bool {
    Comparer::new([source.view(), target.view()]).same_signatures()
}

/// Whether `target` refines `source`: for every input, all that it can do the source can do.
pub fn verify(source: Side, target: Side, options: &Options) -> Report {
    let (start, views) = (Instant::now(), [source.view(), target.view()]);
    let deadline = start + options.timeout.min(Duration::from_secs(1 << 30));
    let mut report = Report::default();
    let scripts = options.keep_queries.then(RefCell::default);
    let budget =
        Budget { deadline, query: options.query_timeout, max_memory: options.max_memory, scripts };
    let ending = if !same_signatures(source, target) {
        Err(Stop::unsupported("functions with different signatures"))
    } else if !options.always_verify && Comparer::new(views).same_functions() {
        report.is_identical = true;
        Ok(None)
    } else {
        let (undef_inputs, poison_inputs) = (options.undef_inputs, options.poison_inputs);
        let trial = Trial { source, target, vscale: 1, undef_inputs, poison_inputs, deadline };
        at_every_scale(trial, options, &budget, &mut report)
    };
    (report.verdict, report.reason) = match ending {
        Ok(Some(example)) => {
            let reason = example.mismatch.message().to_owned();
            (report.counterexample, report.bound) = (Some(example), None);
            (Verdict::Wrong, reason)
        }
        Ok(None) => report.bound.map_or((Verdict::Correct, String::new()), |bound| {
            (Verdict::Bounded, bound.to_string())
        }),
        Err(Stop::Unknown(why)) => (Verdict::Unknown, why),
        Err(Stop::Unsupported(what)) => (Verdict::Unsupported, what),
    };
    report.queries = budget.scripts.map(RefCell::into_inner).unwrap_or_default();
    report.time = start.elapsed();
    report
}

/// One run cannot be stopped at a limit, and its cost grows with the lanes that it computes.
fn is_quick_to_run(side: Side) -> bool {
    let view = side.view();
    let lanes = view.function.all_insts().filter_map(|inst| view.cx.min_lanes(view.ty(inst)));
    lanes.map(u64::from).sum::<u64>() <= MAX_RUN_LANES
}

/// A counterexample, or `None` for a proof.
type Ending = Result<Option<Box<Counterexample>>, Stop>;

fn at_every_scale(trial: Trial, options: &Options, budget: &Budget, report: &mut Report) -> Ending {
    let scales = scalable::scales([trial.source.view(), trial.target.view()]);
    let mut ending = Ok(None);
    for vscale in scales.values {
        let terms = Terms::new();
        let symbols = Symbols::new(&terms);
        let (trial, lemmas) = (Trial { vscale, ..trial }, Lemmas::default());
        match (Check { trial, options, budget, symbols: &symbols, lemmas, report: &mut *report })
            .run()
        {
            Ok(None) => {}
            Ok(found) => return Ok(found),
            Err(stop) => ending = Err(stop),
        }
    }
    match ending {
        Ok(None) if !scales.are_all => {
            Err(Stop::Unknown("it holds for each vscale up to 16, and may not beyond".into()))
        }
        _ => ending,
    }
}

struct Check<'c> {
    trial: Trial<'c>,
    options: &'c Options,
    budget: &'c Budget,
    symbols: &'c Symbols<'c>,
    lemmas: Lemmas,
    report: &'c mut Report,
}

/// What is known once no execution within a bound shows a difference.
#[derive(Clone, Copy, Default)]
struct Coverage {
    is_partial: bool,
    is_empty: bool,
}

enum Round {
    Holds(Coverage),
    Fails(Box<Counterexample>),
}

impl Check<'_> {
    fn run(&mut self) -> Ending {
        if !self.options.runs_first
            || !is_quick_to_run(self.trial.source)
            || !is_quick_to_run(self.trial.target)
        {
            return self.deepen();
        }
        if let Some(found) = self.trial.search(FIRST_RUN, 0) {
            return Ok(Some(self.gravest(Box::new(found))));
        }
        let ending = self.deepen();
        let is_settled =
            matches!(ending, Ok(Some(_))) || ending.is_ok() && self.report.bound.is_none();
        if is_settled {
            return ending;
        }
        let patience = if ending.is_ok() { DEEPENING } else { 2 * DEEPENING };
        let deadline = self.budget.deadline.min(Instant::now() + patience);
        Trial { deadline, ..self.trial }
            .search(LONG_RUN, 1)
            .map_or(ending, |found| Ok(Some(Box::new(found))))
    }

    /// Looks briefly for a mismatch of a graver kind than the one in hand.
    fn gravest(&mut self, found: Box<Counterexample>) -> Box<Counterexample> {
        if found.mismatch == Mismatch::Undefined {
            return found;
        }
        let deadline = self.budget.deadline.min(Instant::now() + DEEPENING / 10);
        let budget = Budget { deadline, scripts: None, ..*self.budget };
        let unroll = self.options.unroll.map(|given| given.unwrap_or(2));
        match self.attempt(&budget, unroll, false, Some(found.mismatch)) {
            Ok(Round::Fails(other)) if other.mismatch < found.mismatch => other,
            _ => found,
        }
    }

    fn deepen(&mut self) -> Ending {
        let loops = [self.trial.source, self.trial.target].map(|side| has_loops(side.function));
        let is_open = (0..2).any(|side| loops[side] && self.options.unroll[side].is_none());
        let (enough, mut depth) = (Instant::now() + DEEPENING, 1);
        let mut proven: Option<Bound> = None;
        loop {
            let unroll = self.options.unroll.map(|given| given.unwrap_or(depth));
            let brief = Budget {
                deadline: enough.min(self.budget.deadline),
                scripts: None,
                ..*self.budget
            };
            let budget = if proven.is_some() { &brief } else { self.budget };
            let coverage = match self.round(budget, unroll) {
                Ok(Round::Fails(found)) => return Ok(Some(found)),
                Ok(Round::Holds(coverage)) => coverage,
                Err(Stop::Unknown(_)) if proven.is_some() && Instant::now() >= brief.deadline => {
                    break;
                }
                Err(stop) => return Err(stop),
            };
            if !coverage.is_partial {
                let warning = "the source is always undefined, or its assumptions cannot hold";
                self.report.warnings.extend(coverage.is_empty.then(|| warning.to_owned()));
                self.report.loops_are_covered = loops.contains(&true);
                return Ok(None);
            }
            let [source, target] = [0, 1].map(|side| loops[side].then_some(unroll[side]));
            proven = (!coverage.is_empty).then_some(Bound { source, target });
            if !is_open || depth >= MAX_UNROLL || Instant::now() >= enough && proven.is_some() {
                break;
            }
            depth *= 2;
        }
        self.report.bound = proven;
        proven
            .map(|_| None)
            .ok_or_else(|| Stop::Unknown("no execution ends within the loop bound".into()))
    }

    /// Inputs that are not undef come first, since most mistakes show on them and cost less to find.
    fn round(&mut self, budget: &Budget, unroll: [u32; 2]) -> Result<Round, Stop> {
        self.lemmas.clear();
        let first = self.attempt(budget, unroll, false, None)?;
        let view = self.trial.source.view();
        let may_be_undef = |argument| {
            view.argument_attrs(argument).is_some_and(|x| !x.has(theriac_ir::AttrKind::NoUndef))
        };
        let Round::Holds(coverage) = first else { return Ok(first) };
        if !self.options.undef_inputs || !view.function.arguments().any(may_be_undef) {
            return Ok(first);
        }
        Ok(match self.attempt(budget, unroll, true, None)? {
            Round::Holds(more) => Round::Holds(Coverage {
                is_partial: coverage.is_partial || more.is_partial,
                ..coverage
            }),
            fails => fails,
        })
    }

    /// With `below`, only graver mismatches than that are looked for.
    fn attempt(
        &mut self,
        budget: &Budget,
        unroll: [u32; 2],
        undef_inputs: bool,
        below: Option<Mismatch>,
    ) -> Result<Round, Stop> {
        let trial = Trial { deadline: budget.deadline, ..self.trial };
        let universe = Universe::new(self.symbols, [trial.source.view(), trial.target.view()])?;
        let (poison_inputs, vscale, limits) = (trial.poison_inputs, trial.vscale, budget.limits());
        let mut encoding =
            encode(&universe, &Settings { unroll, undef_inputs, poison_inputs, vscale, limits })?;
        let problem = Problem::new(&universe, &mut encoding, budget, below)?;
        let replay = |model: &_, formulas: &_| {
            replay::replay(&trial, &universe, problem.sides(), model, formulas)
        };
        Ok(match problem.solve(&mut self.lemmas, &replay)? {
            Finding::Refuted(found) => Round::Fails(found),
            Finding::Proven if below.is_some() => Round::Holds(Coverage::default()),
            Finding::Proven => Round::Holds(Coverage {
                is_partial: problem.is_cut_short(),
                is_empty: !undef_inputs && problem.is_vacuous(),
            }),
        })
    }
}
