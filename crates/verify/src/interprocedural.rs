//! The forms in which a pair is tried: as it is written, and with its calls rewritten.
//!
//! A proof of any form is a proof of the pair. A counterexample counts only if the functions as they
//! are written show it.

use std::time::Instant;

use theriac_ir::Function;

use crate::expansion::{Definitions, Extent, Forced, direct_calls, expand, pass_temporaries};
use crate::model::global_name;
use crate::running::Start;
use crate::{Counterexample, ModulePair, Options, Report, Side, Trial, Verdict};
use crate::{check, interface, same_signatures, scalable};

/// Steps of the interpreter before the rewritten forms are tried, and after they have failed.
const FIRST_RUN: u64 = 600;
const LAST_RUN: u64 = 100_000;
/// Its steps in a function that is proven, in search of a fault of another.
const SPOT_CHECK: u64 = 5_000;

/// Whether `target` refines `source`: for every input, all that it can do the source can do.
///
/// To check many functions of two modules, make one [`ModulePair`].
pub fn verify(source: Side, target: Side, options: &Options) -> Report {
    if options.across_functions && ModulePair::are_versions([source, target]) {
        return ModulePair::new(source.module, target.module, options).verify(source, target);
    }
    let sides = [source, target];
    let definitions = sides.map(|side| Definitions { module: side.module, copies: None });
    let start = &Start::default();
    Forms { written: sides, sides, definitions, forced: &|_| false, start, options }.check()
}

/// A pair, and what is needed to rewrite it.
pub(crate) struct Forms<'a> {
    pub written: [Side<'a>; 2],
    /// The same functions, in modules that may have been made more alike.
    pub sides: [Side<'a>; 2],
    pub definitions: [Definitions<'a>; 2],
    pub forced: Forced<'a>,
    pub start: &'a Start,
    pub options: &'a Options,
}

/// The tries so far.
struct Progress {
    deadline: Instant,
    best: Option<Report>,
}

impl Progress {
    fn verdict(&self) -> Option<Verdict> {
        self.best.as_ref().map(|report| report.verdict)
    }

    fn is_over(&self) -> bool {
        matches!(self.verdict(), Some(Verdict::Correct | Verdict::Wrong))
            || self.best.is_some() && Instant::now() >= self.deadline
    }

    fn forget_failure(&mut self) {
        self.best.take_if(|best| matches!(best.verdict, Verdict::Unknown | Verdict::Unsupported));
    }

    /// Of two reports without an answer the first stays, as it is of the likelier form.
    fn record(&mut self, report: Report) {
        let is_better = match report.verdict {
            Verdict::Correct | Verdict::Wrong => true,
            Verdict::Bounded => self.verdict() != Some(Verdict::Bounded),
            Verdict::Unknown | Verdict::Unsupported => self.best.is_none(),
        };
        if is_better {
            self.best = Some(report);
        }
    }
}

impl<'a> Forms<'a> {
    pub fn check(&self) -> Report {
        let (start, [source, target]) = (Instant::now(), self.sides);
        if !same_signatures(source, target) {
            return check::verify(source, target, self.options);
        }
        let mut progress = Progress { deadline: self.options.deadline(start), best: None };
        self.try_forms(&mut progress);
        let report = progress.best.expect("the last form is always tried");
        Report { time: start.elapsed(), ..report }
    }

    fn try_forms(&self, progress: &mut Progress) {
        let reads = self.options.across_functions;
        let extent = if reads { Extent::Differing } else { Extent::Nothing };
        let expanded = expand(self.sides, self.definitions, extent, self.forced, progress.deadline);
        let base = expanded.as_ref().map_or(self.sides, |functions| self.with(functions));
        let temporaries = pass_temporaries(base.map(Side::view));
        let rewritten = [&temporaries, &expanded].into_iter().flatten();
        let forms: Vec<[Side; 2]> = rewritten.map(|functions| self.with(functions)).collect();
        let is_rewritten = !forms.is_empty();
        if is_rewritten {
            self.search(FIRST_RUN, progress);
        }
        // A call that is gone, with nothing in its place, was more likely dead than inlined.
        let [before, after] = self.sides.map(|side| side.function.all_insts().count());
        let is_tried_first = is_rewritten && temporaries.is_none() && after < before;
        if is_tried_first {
            self.try_form(self.sides, false, 0.5, progress);
            progress.forget_failure();
        }
        for form in forms {
            self.try_form(form, false, if is_tried_first { 1.0 } else { 0.75 }, progress);
        }
        if !is_tried_first {
            self.try_form(self.sides, !is_rewritten, 1.0, progress);
        }
        if reads
            && !progress.is_over()
            && progress.verdict() != Some(Verdict::Bounded)
            && let Some(all) =
                expand(self.sides, self.definitions, Extent::All, self.forced, progress.deadline)
        {
            self.try_form(self.with(&all), false, 1.0, progress);
        }
        // So far, any long search was of other functions, or let local variables hold anything.
        if is_rewritten || !self.is_written(self.sides) || !self.start.is_empty() {
            self.search(LAST_RUN, progress);
        }
    }

    fn is_written(&self, sides: [Side; 2]) -> bool {
        [0, 1].into_iter().all(|x| std::ptr::eq(sides[x].function, self.written[x].function))
    }

    fn with<'f>(&'f self, functions: &'f [Function; 2]) -> [Side<'f>; 2] {
        [0, 1].map(|side| Side { function: &functions[side], ..self.sides[side] })
    }

    fn forced_callee(&self, sides: [Side; 2]) -> Option<Box<[u8]>> {
        let names = |side: Side| -> Vec<Box<[u8]>> {
            let calls = direct_calls(side.view()).into_iter();
            calls.map(|(_, id)| global_name(&side.module.context, id)).collect()
        };
        sides.into_iter().flat_map(names).find(|name| (self.forced)(name))
    }

    /// Checks one form, for at most this `share` of the time that is left.
    fn try_form(&self, sides: [Side; 2], runs_first: bool, share: f32, progress: &mut Progress) {
        if progress.is_over() {
            return;
        }
        if let Some(name) = self.forced_callee(sides) {
            let name = String::from_utf8_lossy(&name);
            let why = format!("it calls @{name}, which differs and cannot be expanded here");
            return progress.record(Report::unknown(why));
        }
        let timeout = progress.deadline.saturating_duration_since(Instant::now()).mul_f32(share);
        let runs_first = runs_first && self.options.runs_first;
        let options = Options { timeout, runs_first, ..self.options.clone() };
        let mut report = check::verify(sides[0], sides[1], &options);
        report.is_identical &= std::ptr::eq(sides[0].function, self.sides[0].function);
        match report.counterexample.take() {
            Some(found) if self.is_written(sides) && !self.start.bears_on(sides, &found) => {
                report = self.upheld(*found);
            }
            Some(found) => {
                let trial = Trial { vscale: found.vscale, ..self.trial(progress) };
                let again = self.can_run().then(|| trial.repeat(self.start, sides, &found));
                report = match again.flatten() {
                    Some(found) => self.upheld(found),
                    None if self.start.bears_on(sides, &found) => Report::unknown(
                        "it differs in local globals, or for values that they may never have",
                    ),
                    None => Report::unknown(format!(
                        "a rewritten form of it differs ({}), but no run has shown that",
                        found.mismatch.message()
                    )),
                };
            }
            None => {}
        }
        progress.record(report);
    }

    fn can_run(&self) -> bool {
        same_signatures(self.written[0], self.written[1])
            && self.written.into_iter().all(check::is_quick_to_run)
    }

    fn trial(&self, progress: &Progress) -> Trial<'a> {
        let ([source, target], options) = (self.written, self.options);
        let vscale = scalable::scales(self.written.map(Side::view)).values.first().copied();
        Trial {
            source,
            target,
            vscale: vscale.unwrap_or(1),
            undef_inputs: options.undef_inputs,
            poison_inputs: options.poison_inputs,
            deadline: progress.deadline,
        }
    }

    fn search(&self, steps: u64, progress: &mut Progress) {
        if !progress.is_over()
            && let Some(report) = self.refutation(steps, progress)
        {
            progress.record(report);
        }
    }

    fn refutation(&self, steps: u64, progress: &Progress) -> Option<Report> {
        (self.options.runs_first && self.can_run())
            .then(|| self.trial(progress).search_from(self.start, steps))?
            .map(|found| self.upheld(found))
    }

    /// Runs a pair that is proven on the condition that the other functions are, to see whether one
    /// is not.
    pub fn fault_of_another(&self) -> Option<Report> {
        let progress = Progress { deadline: self.options.deadline(Instant::now()), best: None };
        self.refutation(SPOT_CHECK, &progress).filter(|report| report.verdict == Verdict::Wrong)
    }

    fn upheld(&self, found: Counterexample) -> Report {
        let views = self.written.map(Side::view);
        let why = interface::whole_module_change(views, &found);
        match why.or_else(|| interface::unknown_promise(views[0])) {
            Some(reason) => Report { verdict: Verdict::Unsupported, reason, ..Report::default() },
            None => Report {
                verdict: Verdict::Wrong,
                reason: found.mismatch.message().to_owned(),
                counterexample: Some(Box::new(found)),
                ..Report::default()
            },
        }
    }
}
