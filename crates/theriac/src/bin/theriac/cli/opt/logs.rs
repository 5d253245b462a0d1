//! What `-stats`, `-time-passes`, `-print-changed` and `-opt-bisect-limit` print, in opt's words.

use crate::cli::failure::to_stderr;
use std::time::{Duration, Instant};
use theriac_ir::{Module, View};
use theriac_passes::{Pipeline, Report, Settings, Worker};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ChangeStyle {
    /// Also the module at the start, and a line for each pass that changes nothing
    Verbose,
    Quiet,
}

pub const PARSING: &str = "(parse and check)";
pub const PRINTING: &str = "(print and write)";

/// The phases outside the passes, with their wall times.
#[derive(Default)]
pub struct Stopwatch(Vec<(&'static str, Duration)>);

impl Stopwatch {
    pub fn of<T>(&mut self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(phase, start.elapsed());
        result
    }

    pub fn add(&mut self, phase: &'static str, time: Duration) {
        match self.0.iter_mut().find(|known| known.0 == phase) {
            Some(known) => known.1 += time,
            None => self.0.push((phase, time)),
        }
    }
}

fn banner(title: &str) -> String {
    let rule = format!("==={}===\n", "-".repeat(73));
    format!("{rule}{}\n{rule}\n", format!("{title:^79}").trim_end())
}

pub fn statistics(report: &Report) -> String {
    let lines = report
        .counts
        .iter()
        .map(|((pass, what), count)| format!("{count:>8} {pass:<13} - {what}\n"));
    banner("... Statistics Collected ...") + &lines.collect::<String>()
}

pub fn timing(report: &Report, phases: &Stopwatch) -> String {
    let mut rows: Vec<(&str, Duration)> =
        report.times.iter().map(|(pass, time)| (*pass, *time)).collect();
    rows.extend(&phases.0);
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    let total: Duration = rows.iter().map(|row| row.1).sum();
    rows.push(("Total", total));
    let line = |(name, time): &(&str, Duration)| {
        format!(
            "  {:8.4} ({:5.1}%)  {name}\n",
            time.as_secs_f64(),
            100.0 * time.div_duration_f64(total)
        )
    };
    let heading = "  A pass's time is summed over the threads.\n\n  -----Seconds-----  Name\n";
    banner("Pass execution timing report") + heading + &rows.iter().map(line).collect::<String>()
}

/// Runs the pipeline on one thread, saying at once what each pass does to each function.
pub fn run_logged(
    pipeline: &Pipeline,
    module: &mut Module,
    settings: &Settings,
    changes: Option<ChangeStyle>,
    bisect_limit: Option<i64>,
) -> Report {
    if changes == Some(ChangeStyle::Verbose) {
        to_stderr(&format!("*** IR Dump At Start ***\n{}", theriac_text::to_string(module)));
    }
    let mut worker = Worker::default();
    let mut pass_number = 0;
    for index in 0..module.functions.len() {
        let name =
            String::from_utf8_lossy(&module.context.global(module.functions[index].id()).name)
                .into_owned();
        let text = |module: &Module| {
            changes.map(|_| {
                theriac_text::function_to_string(View::new(
                    &module.context,
                    &module.functions[index],
                ))
            })
        };
        let (mut before, first_version) = (text(module), module.functions[index].version());
        for step in &pipeline.steps {
            let what = format!("{} on {name}", step.pass.class_name);
            let applies = step.applies_to(View::new(&module.context, &module.functions[index]));
            if let Some(limit) = bisect_limit.filter(|_| applies && !step.pass.is_required) {
                pass_number += 1;
                let runs = limit < 0 || pass_number <= limit;
                let not = if runs { "" } else { "NOT " };
                to_stderr(&format!(
                    "BISECT: {not}running pass ({pass_number}) {}\n",
                    what.replacen(step.pass.class_name, step.pass.name, 1)
                ));
                if !runs {
                    continue;
                }
            }
            step.run(&module.context, &mut module.functions[index], settings, &mut worker);
            to_stderr(&std::mem::take(&mut worker.report.messages));
            let after = text(module);
            match &after {
                Some(function) if after != before => {
                    to_stderr(&format!("*** IR Dump After {what} ***\n{function}"))
                }
                _ if changes == Some(ChangeStyle::Verbose) => {
                    to_stderr(&format!("*** IR Dump After {what} omitted because no change ***\n"));
                }
                _ => {}
            }
            before = after;
        }
        let result = View::new(&module.context, &module.functions[index]);
        worker.check_result(result, first_version, settings);
        if worker.report.error.is_some() {
            break;
        }
        module.functions[index].make_names_unique();
    }
    module.declare_missing();
    worker.report
}

#[cfg(test)]
mod tests {
    use super::*;
    use theriac_passes::{Checks, Params, Pass, Step};

    static BREAKS_DOMINANCE: Pass = Pass {
        name: "break",
        class_name: "BreakPass",
        params: &[],
        is_loop_pass: false,
        is_required: false,
        run: |editor, _| {
            let first = editor.all_insts().next().unwrap();
            editor.set_operand(first, 0, first);
        },
    };

    #[test]
    fn a_logged_run_checks_its_output() {
        let error = |changes, limit, checks| {
            let text = b"define i8 @f(i8 %x) {\n  %r = add i8 %x, 1\n  ret i8 %r\n}";
            let mut module = theriac_text::parse("f.ll", text).unwrap();
            let steps = vec![Step { pass: &BREAKS_DOMINANCE, params: Params::default() }];
            let settings = Settings { checks, ..Settings::default() };
            run_logged(&Pipeline { steps }, &mut module, &settings, changes, limit).error
        };
        for (changes, limit) in [(Some(ChangeStyle::Quiet), None), (None, Some(1))] {
            let cause = error(changes, limit, Checks::AtEnd).unwrap();
            assert!(cause.starts_with("the pipeline left @f ill formed"), "{cause}");
        }
        assert_eq!(error(None, Some(0), Checks::AtEnd), None);
        assert_eq!(error(None, Some(1), Checks::Never), None);
    }
}
