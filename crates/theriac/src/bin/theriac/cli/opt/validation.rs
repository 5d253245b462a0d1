//! `opt --verify`: checks what each pass does to each function.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use theriac::{Explanation, Finding, Module, Pipeline, Report, Summary, Validator, Verdict};

use crate::cli::failure::to_stderr;
use crate::cli::verify::flags::seconds;
use crate::cli::{Failure, output, prove};

#[derive(clap::Args)]
pub struct Validation {
    /// Prove each change that each pass makes; if one is wrong, name it and write no output
    #[arg(long)]
    verify: bool,
    /// The time for each change [default: 0.15 on average, and at most 2]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "verify")]
    verify_timeout: Option<Duration>,
    /// The time to spend on all changes; those left over count as unknown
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

/// The firing and the counterexample, and then the pair.
fn spell_out(explanation: &Explanation) -> (String, &str) {
    let firing = explanation.firing.iter().map(|line| format!("It goes wrong at {line}\n"));
    let outcome = explanation.outcome.iter().map(ToString::to_string);
    (firing.chain(outcome).collect(), &explanation.module)
}

impl Validation {
    pub fn is_wanted(&self) -> bool {
        self.verify
    }

    pub fn add_unsafe_rules(&self, pipeline: Pipeline) -> Result<Pipeline, Failure> {
        let Some(file) = &self.unsafe_rules else { return Ok(pipeline) };
        Ok(pipeline.with_unproven_rules(&prove::load(std::slice::from_ref(file))?))
    }

    /// Optimizes the module, and fails if a pass breaks a function.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<Report, Failure> {
        let style = ProgressStyle::with_template("{spinner} {pos} changes checked");
        let progress = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        let bar = progress.clone();
        let validator =
            (self.verify_timeout.into_iter().fold(Validator::new(), Validator::timeout))
                .budget(self.verify_budget.unwrap_or(Duration::MAX))
                .on_progress(move |checked| bar.set_position(checked as u64));
        let validation = validator.run(pipeline, module);
        progress.finish_and_clear();
        let validation = validation?;
        self.show(&validation.findings, &validation.summary)?;
        match validation.is_wrong() {
            true => Err(Failure::new("a pass is wrong, so no output was written")),
            false => Ok(validation.report),
        }
    }

    fn show(&self, findings: &[Finding], summary: &Summary) -> Result<(), Failure> {
        let mut pair_file = self.verify_pair.as_ref();
        for Finding { function, pass, verdict, reason, explanation, .. } in findings {
            if *verdict == Verdict::Wrong {
                to_stderr(&format!("{pass} breaks {function}: {reason}\n"));
            } else if self.verify_verbose && *verdict != Verdict::Correct {
                let verdict = verdict.name();
                to_stderr(&format!("{function}: {verdict} after {pass}: {reason}\n"));
            }
            let Some((text, pair)) = explanation.as_ref().map(spell_out) else { continue };
            match pair_file.take() {
                Some(path) => {
                    output::write(path, &[pair])?;
                    to_stderr(&format!("{text}The pair is in {}\n\n", path.display()));
                }
                None => to_stderr(&format!("{text}{pair}\n")),
            }
        }
        let count = |verdict| findings.iter().filter(|finding| finding.verdict == verdict).count();
        let [proven, bounded, unknown, unsupported, wrong] = [
            Verdict::Correct,
            Verdict::Bounded,
            Verdict::Unknown,
            Verdict::Unsupported,
            Verdict::Wrong,
        ]
        .map(count);
        to_stderr(&format!(
            "{summary}changed functions: {proven} proven, {bounded} bounded, {unknown} unknown, {unsupported} unsupported, {wrong} wrong\n"
        ));
        Ok(())
    }
}
