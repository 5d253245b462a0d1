//! The order in which a pair is tried: as text, by running, by segments, and then whole.

mod bounds;
mod segments;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use theriac_ir::{AttrKind, Block};
use theriac_smt::Terms;

use crate::encode::{Settings, encode};
use crate::induction::Outcome;
use crate::model::{Environment, Symbols};
use crate::same::Comparer;
use crate::solve::{Budget, Finding, Lemmas, Problem};
use crate::{
    Counterexample, Mismatch, Options, Report, Side, Stop, Trial, Verdict, interface, replay,
    scalable,
};

/// Steps of the interpreter before the solver is asked, and after it has failed to decide the pair.
const FIRST_RUN: u64 = 600;
const LONG_RUN: u64 = 3_000_000;
/// How long loops are unrolled further, when no bound is given.
const DEEPENING: Duration = Duration::from_secs(1);
const MAX_RUN_LANES: u64 = 50_000;

/// Whether the two take and return the same types. If not, they cannot be compared.
pub fn same_signatures(source: Side, target: Side) -> bool {
    let [source, target] = [source.view(), target.view()];
    Comparer::new([source.cx, target.cx])
        .same_types(source.global().value_type, target.global().value_type)
}

/// Whether `target` refines `source`: for every input, all that it can do the source can do.
pub fn verify(source: Side, target: Side, options: &Options) -> Report {
    let (start, views) = (Instant::now(), [source.view(), target.view()]);
    let deadline = options.deadline(start);
    let mut report = Report::default();
    let scripts = options.keep_queries.then(RefCell::default);
    let budget =
        Budget { deadline, query: options.query_timeout, max_memory: options.max_memory, scripts };
    let (undef_inputs, poison_inputs) = (options.undef_inputs, options.poison_inputs);
    let trial = Trial { source, target, vscale: 1, undef_inputs, poison_inputs, deadline };
    let ending = if same_signatures(source, target) {
        let is_same = || Comparer::new(views.map(|view| view.cx)).same_functions(views);
        match interface::pair_difference(views) {
            // No proof can stand, but a run may still show a difference.
            Some(why) => match at_every_scale(trial, false, options, &budget, &mut report) {
                Ok(Some(found)) => Ok(Some(found)),
                _ => Err(Stop::Unsupported(why)),
            },
            None if !options.always_verify && is_same() => {
                report.is_identical = true;
                Ok(None)
            }
            None => at_every_scale(trial, true, options, &budget, &mut report),
        }
    } else {
        Err(Stop::unsupported("functions with different signatures"))
    };
    if !matches!(ending, Ok(None)) {
        (report.bound, report.unreached, report.is_identical) = Default::default();
    }
    (report.verdict, report.reason) = match ending {
        Ok(Some(example)) => {
            let reason = example.mismatch.message().to_owned();
            report.counterexample = Some(example);
            (Verdict::Wrong, reason)
        }
        Ok(None) => report.bound.map_or((Verdict::Correct, String::new()), |bound| {
            (Verdict::Bounded, format!("{bound}{}", bounds::describe_unreached(&report.unreached)))
        }),
        Err(Stop::Unknown(why) | Stop::Doubt(why) | Stop::Strict(why)) => (Verdict::Unknown, why),
        Err(Stop::Unsupported(what)) => (Verdict::Unsupported, what),
    };
    report.queries = budget.scripts.map(RefCell::into_inner).unwrap_or_default();
    report.time = start.elapsed();
    report
}

/// One run cannot be stopped at a limit, and its cost grows with the lanes that it computes.
pub fn is_quick_to_run(side: Side) -> bool {
    let view = side.view();
    let lanes = view.function.all_insts().filter_map(|inst| view.cx.min_lanes(view.ty(inst)));
    lanes.map(u64::from).sum::<u64>() <= MAX_RUN_LANES
}

/// Whether undef can come in from outside: in an argument, from memory or from a callee.
fn takes_undef(side: Side) -> bool {
    let view = side.view();
    let may_be_undef = |x| view.argument_attrs(x).is_some_and(|set| !set.has(AttrKind::NoUndef));
    view.function.arguments().any(may_be_undef)
        || view.function.all_insts().any(|x| view.may_read_memory(x) || view.op(x).has_callee())
}

/// A counterexample, or `None` for a proof.
type Ending = Result<Option<Box<Counterexample>>, Stop>;

fn at_every_scale(
    trial: Trial,
    is_strict: bool,
    options: &Options,
    budget: &Budget,
    report: &mut Report,
) -> Ending {
    let scales = scalable::scales([trial.source.view(), trial.target.view()]);
    let mut ending = Ok(None);
    for vscale in scales.values {
        let terms = Terms::new();
        let symbols = Symbols::new(&terms);
        let (trial, lemmas) = (Trial { vscale, ..trial }, Lemmas::default());
        let (symbols, unreached, report) = (&symbols, Default::default(), &mut *report);
        let mut check =
            Check { trial, is_strict, options, budget, symbols, lemmas, unreached, report };
        match check.run() {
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
    /// See [`Settings::is_strict`].
    is_strict: bool,
    options: &'c Options,
    budget: &'c Budget,
    symbols: &'c Symbols<'c>,
    lemmas: Lemmas,
    /// The blocks of each side that no bound so far has reached.
    unreached: [Vec<Block>; 2],
    report: &'c mut Report,
}

/// What is known once no execution within a bound shows a difference.
#[derive(Default)]
struct Coverage {
    is_partial: bool,
    is_empty: bool,
    /// Whether the target's bound cuts off an execution that the source's does not.
    target_runs_longer: bool,
}

enum Round {
    Holds(Coverage),
    Fails(Box<Counterexample>),
}

impl Check<'_> {
    fn run(&mut self) -> Ending {
        let may_run = self.options.runs_first
            && is_quick_to_run(self.trial.source)
            && is_quick_to_run(self.trial.target);
        if let Some(found) = may_run.then(|| self.trial.search(FIRST_RUN, 0)).flatten() {
            return Ok(Some(self.gravest(Box::new(found))));
        }
        let Outcome::Open(suspects) = self.prove_by_segments() else { return Ok(None) };
        if let Some(found) = may_run.then(|| self.search_long_runs(&suspects)).flatten() {
            return Ok(Some(Box::new(found)));
        }
        let ending = self.solve();
        let is_decided =
            matches!(ending, Ok(Some(_))) || ending.is_ok() && self.report.bound.is_none();
        if is_decided || !may_run {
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
        self.is_strict = false;
        match self.attempt(&budget, unroll, false, Some(found.mismatch)) {
            Ok(Round::Fails(other)) if other.mismatch < found.mismatch => other,
            _ => found,
        }
    }

    /// Where only the strict model may have a difference, looks for one that a run can show.
    fn solve(&mut self) -> Ending {
        let ending = self.deepen();
        let Err(Stop::Strict(why)) = ending else { return ending };
        self.is_strict = false;
        match self.deepen() {
            ending @ Ok(Some(_)) => ending,
            Err(Stop::Doubt(doubt)) => Err(Stop::Doubt(format!("{why}; {doubt}"))),
            _ => Err(Stop::Strict(why)),
        }
    }

    /// Inputs that are not undef come first, since most mistakes show on them and cost less to find.
    fn round(&mut self, budget: &Budget, unroll: [u32; 2]) -> Result<Round, Stop> {
        self.lemmas.clear();
        let first = self.attempt(budget, unroll, false, None)?;
        let Round::Holds(coverage) = first else { return Ok(first) };
        if !self.options.undef_inputs
            || ![self.trial.source, self.trial.target].into_iter().any(takes_undef)
        {
            return Ok(Round::Holds(coverage));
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
        let (poison_inputs, vscale, limits) = (trial.poison_inputs, trial.vscale, budget.limits());
        let is_strict = self.is_strict;
        let settings = Settings { unroll, undef_inputs, poison_inputs, is_strict, vscale, limits };
        let env =
            Environment::new(self.symbols, [trial.source.view(), trial.target.view()], &settings)?;
        let mut encoding = encode(&env, &settings)?;
        let problem = Problem::new(&env, &mut encoding, budget, below)?;
        let replay = |model: &_, formulas: &_| {
            replay::replay(&trial, &env, problem.sides(), model, formulas)
        };
        if let Finding::Refuted(found) = problem.solve(&mut self.lemmas, &replay)? {
            return Ok(Round::Fails(found));
        }
        if below.is_some() {
            return Ok(Round::Holds(Coverage::default()));
        }
        let mut coverage = Coverage { is_partial: problem.is_cut_short(), ..Coverage::default() };
        if undef_inputs {
            return Ok(Round::Holds(coverage));
        }
        coverage.is_empty = problem.is_vacuous();
        if coverage.is_partial {
            coverage.target_runs_longer = problem.target_runs_longer();
            let is_worth_a_run =
                coverage.target_runs_longer && (unroll[1] <= 2 || self.options.unroll[1].is_some());
            if let Some(found) = is_worth_a_run.then(|| problem.run_past_bound(&replay)).flatten() {
                return Ok(Round::Fails(Box::new(found)));
            }
            self.unreached = problem.unreached(&self.unreached);
        }
        Ok(Round::Holds(coverage))
    }
}
