//! `opt --verify`: checks what each pass does to each function.

use std::io::IsTerminal;
use std::path::PathBuf;

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget};
use rayon::prelude::*;
use theriac_ir::{Function, Module, View, check_function};
use theriac_passes::{Pipeline, Settings, Step, Worker};
use theriac_verify::{Options, Report, Side, Verdict, verify};

use crate::cli::failure::to_stderr;
use crate::cli::verify::pairs::{Pair, spelled};
use crate::cli::verify::{seconds, text};
use crate::cli::{Failure, output, prove, reduce, specimen};

/// Only this many wrong functions are explained; the rest are named.
const EXPLAINED: usize = 3;

#[derive(clap::Args)]
pub struct Validation {
    /// Prove each change that each pass makes; if one is wrong, name it and write no output
    #[arg(long)]
    verify: bool,
    /// The time to spend on proving the changes to one function
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds, requires = "verify")]
    verify_timeout: Duration,
    /// The time to spend on all functions; those left over count as unknown
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "verify")]
    verify_budget: Option<Duration>,
    /// Write the first wrong pair, reduced, to this file rather than to standard error
    #[arg(long, value_name = "FILE", requires = "verify")]
    verify_pair: Option<PathBuf>,
    /// List each function that is not proven, with the pass and the reason
    #[arg(long, requires = "verify")]
    verify_verbose: bool,
    /// Try the rules of this file before the built-in ones, WITHOUT proving them
    #[arg(long, value_name = "FILE")]
    unsafe_rules: Option<PathBuf>,
}

/// A change that one pass made.
struct Change<'p> {
    step: &'p Step,
    before: Function,
    after: Function,
}

/// The worst change to a function.
struct Finding<'p> {
    verdict: Verdict,
    reason: String,
    step: &'p Step,
    /// Kept only if it is wrong.
    change: Option<Change<'p>>,
}

struct Validator<'v> {
    module: &'v Module,
    settings: Settings,
    timeout: Duration,
}

impl<'v> Validator<'v> {
    fn side<'s>(&'s self, function: &'s Function) -> Side<'s> {
        Side { module: self.module, function }
    }

    fn options(&self, timeout: Duration) -> Options {
        let usual = Options::default();
        Options { timeout, max_memory: usual.max_memory / rayon::current_num_threads(), ..usual }
    }

    /// The function after one pass, and what the pass said.
    fn run(&self, step: &Step, before: &Function, settings: &Settings) -> (Function, String) {
        let (mut after, mut worker) = (before.clone(), Worker::default());
        step.run(&self.module.context, &mut after, settings, &mut worker);
        (after, worker.report.messages)
    }

    fn check(&self, before: &Function, after: &Function, timeout: Duration) -> Report {
        match check_function(View::new(&self.module.context, after)) {
            Err(fault) => Report {
                verdict: Verdict::Wrong,
                reason: format!("the result is ill-formed: {}", fault.message),
                ..Report::default()
            },
            Ok(()) if timeout.is_zero() => {
                Report { reason: "no time was left".into(), ..Report::default() }
            }
            Ok(()) => verify(self.side(before), self.side(after), &self.options(timeout)),
        }
    }

    /// `None` if no pass changes the function.
    fn function<'p>(
        &self,
        pipeline: &'p Pipeline,
        original: &Function,
        time: Duration,
    ) -> Option<Finding<'p>> {
        let (mut versions, mut steps) = (vec![original.clone()], Vec::new());
        for step in &pipeline.steps {
            let before = versions.last().expect("the original");
            let after = self.run(step, before, &self.settings).0;
            if after.version() != before.version() {
                let is_usable = check_function(View::new(&self.module.context, &after)).is_ok();
                versions.push(after);
                steps.push(step);
                if !is_usable {
                    break;
                }
            }
        }
        let (start, mut worst) = (Instant::now(), None::<Finding>);
        for (index, &step) in steps.iter().enumerate() {
            // A hard change may take half of what is left, so that the later ones get their turn.
            let share =
                time.saturating_sub(start.elapsed()) / if index + 1 == steps.len() { 1 } else { 2 };
            let (before, after) = (&versions[index], &versions[index + 1]);
            let Report { verdict, reason, .. } = self.check(before, after, share);
            if verdict == Verdict::Wrong {
                let change = Some(Change { step, before: before.clone(), after: after.clone() });
                return Some(Finding { verdict, reason, step, change });
            }
            if worst.as_ref().is_none_or(|worst| verdict < worst.verdict) {
                worst = Some(Finding { verdict, reason, step, change: None });
            }
        }
        worst
    }

    /// Narrows a wrong change to one firing of a rule or transform, and gives its trace line.
    fn bisect<'p>(&self, change: &Change<'p>) -> Option<(String, Change<'p>)> {
        let stopped_after = |firings| {
            let settings =
                Settings { firing_limit: firings, trace_rules: true, ..self.settings.clone() };
            self.run(change.step, &change.before, &settings)
        };
        let is_wrong = |firings| {
            self.check(&change.before, &stopped_after(Some(firings)).0, self.timeout).verdict
                == Verdict::Wrong
        };
        let (mut right, mut wrong) = (0, stopped_after(None).1.lines().count());
        if wrong == 0 || is_wrong(0) {
            return None;
        }
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            if is_wrong(middle) { wrong = middle } else { right = middle }
        }
        let (before, (after, trace)) = (stopped_after(Some(right)).0, stopped_after(Some(wrong)));
        let is_alone_wrong = self.check(&before, &after, self.timeout).verdict == Verdict::Wrong;
        let before = if is_alone_wrong { before } else { change.before.clone() };
        Some((trace.lines().last()?.to_owned(), Change { step: change.step, before, after }))
    }

    /// The firing and the counterexample, and the pair.
    fn explain(&self, change: &Change) -> (String, String) {
        let bisected = self.bisect(change);
        let (firing, change) =
            bisected.as_ref().map_or((String::new(), change), |(line, narrow)| {
                (format!("It goes wrong at {line}\n"), narrow)
            });
        let before = alone(self.module, &change.before);
        if check_function(self.side(&change.after).view()).is_err() {
            return (firing, specimen::module_text(&before));
        }
        let after = alone(self.module, &change.after);
        let sides = [&before, &after].map(|module| Side { module, function: &module.functions[0] });
        let options = self.options(self.timeout.max(Duration::from_secs(5)));
        let Some(small) = reduce::reduced(sides[0], sides[1], &options)
            .or_else(|| specimen::of(sides[0], sides[1]))
        else {
            return (firing, specimen::module_text(&before));
        };
        let shown = small.finished();
        let [source, target] = [small.source, small.target]
            .map(|id| Side { module: &shown, function: shown.body(id).expect("a side") });
        (
            firing
                + &text::report(
                    &Pair { source, target },
                    &verify(source, target, &options),
                    "Transformation",
                ),
            specimen::module_text(&shown),
        )
    }
}

/// A module of this version of a function, ready to print.
fn alone(module: &Module, function: &Function) -> Module {
    let alone = Module { context: module.context.clone(), functions: vec![function.clone()] };
    let mut alone = theriac_verify::isolate(&alone, &[function.id()]);
    alone.functions[0].make_names_unique();
    alone.declare_missing();
    alone
}

impl Validation {
    pub fn is_wanted(&self) -> bool {
        self.verify || self.unsafe_rules.is_some()
    }

    /// The settings to optimize with, unless the pipeline breaks a function under them.
    pub fn run(
        &self,
        pipeline: &Pipeline,
        module: &Module,
        mut settings: Settings,
    ) -> Result<Settings, Failure> {
        if let Some(file) = &self.unsafe_rules {
            let mut rules = prove::load(std::slice::from_ref(file))?;
            rules.extend(
                settings
                    .rules
                    .as_deref()
                    .unwrap_or(theriac_combine::builtin_rules())
                    .rules()
                    .cloned(),
            );
            settings.rules = Some(theriac_rules::Table::new(&rules).into());
        }
        if self.verify {
            self.validate(
                pipeline,
                module,
                Settings { trace_rules: false, why_not: None, ..settings.clone() },
            )?;
        }
        Ok(settings)
    }

    /// Runs the pipeline on copies of the functions.
    fn validate(
        &self,
        pipeline: &Pipeline,
        module: &Module,
        settings: Settings,
    ) -> Result<(), Failure> {
        let validator = Validator { module, settings, timeout: self.verify_timeout };
        let target = if std::io::stderr().is_terminal() {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        let progress = ProgressBar::with_draw_target(Some(module.functions.len() as u64), target);
        let (start, numbered) = (Instant::now(), module.functions.iter().enumerate());
        let check = |(index, function)| {
            let left = self
                .verify_budget
                .map_or(Duration::MAX, |budget| budget.saturating_sub(start.elapsed()));
            let finding = validator.function(pipeline, function, left.min(self.verify_timeout));
            progress.inc(1);
            Some((index, finding?))
        };
        let mut findings: Vec<(usize, Finding)> = numbered.par_bridge().filter_map(check).collect();
        progress.finish_and_clear();
        findings.sort_by_key(|entry| entry.0);

        let mut wrong = 0;
        for (index, Finding { verdict, reason, step, change }) in &findings {
            let (name, pass) = (spelled(validator.side(&module.functions[*index])), step.pass.name);
            let Some(change) = change else {
                if self.verify_verbose && *verdict != Verdict::Correct {
                    to_stderr(&format!("{name}: {} after {pass}: {reason}\n", verdict.name()));
                }
                continue;
            };
            wrong += 1;
            to_stderr(&format!("{pass} breaks {name}: {reason}\n"));
            if wrong <= EXPLAINED {
                let (explanation, pair) = validator.explain(change);
                match self.verify_pair.as_ref().filter(|_| wrong == 1) {
                    Some(path) => output::write(path, &[pair]).map(|()| {
                        to_stderr(&format!("{explanation}The pair is in {}\n\n", path.display()))
                    })?,
                    None => to_stderr(&format!("{explanation}{pair}\n")),
                }
            }
        }
        let count = |verdict| findings.iter().filter(|entry| entry.1.verdict == verdict).count();
        let [proven, bounded, unknown, unsupported] =
            [Verdict::Correct, Verdict::Bounded, Verdict::Unknown, Verdict::Unsupported].map(count);
        to_stderr(&format!(
            "changed functions: {proven} proven, {bounded} bounded, {unknown} unknown, {unsupported} unsupported, {wrong} wrong\n"
        ));
        if wrong == 0 {
            Ok(())
        } else {
            Err(Failure::new("a pass is wrong, so no output was written"))
        }
    }
}
