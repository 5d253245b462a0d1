//! What `blame` prints while it runs.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use indicatif::{ProgressBar, ProgressStyle};
use theriac::Verdict;
use theriac::blame::{Cause, Examination, Fault, Finding, Observer, Opt, Trouble};

use super::json;
use super::settings::Settings;
use super::tally::{Tally, described};
use crate::cli::failure::to_stderr;
use crate::cli::{Failure, interrupt, output};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Text {
        verbose: bool,
    },
    /// Standard error gets a line for each fault as it is found.
    Json,
    /// Nothing but new faults, on standard error.
    Faults,
}

pub struct Reporter<'r> {
    opt: &'r Opt,
    folder: Option<&'r Path>,
    style: Style,
    /// It is drawn only on a terminal.
    progress: ProgressBar,
    files: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tally: Tally,
    finished_files: usize,
    /// The passes and causes whose pair has been printed.
    shown: HashSet<(String, Cause)>,
    /// A write that failed where it could not be reported.
    failure: Option<Failure>,
}

/// Reports on one file.
pub struct FileReporter<'r> {
    all: &'r Reporter<'r>,
    pub name: String,
    /// The file's place among all files, whatever the shard.
    number: usize,
}

/// Safe as part of a file's name.
fn tamed(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_ascii_alphanumeric() || "-_".contains(*character))
        .take(60)
        .collect()
}

/// The verdict on a file that has this trouble, and the reason.
pub fn verdict_of(trouble: &Trouble) -> (&'static str, &str) {
    match trouble {
        Trouble::Refused(why) => ("error", why),
        Trouble::Failed(why) => ("unknown", why),
    }
}

impl<'r> Reporter<'r> {
    pub fn new(
        opt: &'r Opt,
        settings: &'r Settings,
        style: Style,
        files: usize,
    ) -> Result<Reporter<'r>, Failure> {
        let state = State { tally: Tally::new(settings.baseline()?), ..State::default() };
        let folder = settings.output.as_deref();
        if let Some(folder) = folder {
            std::fs::create_dir_all(folder).map_err(|error| {
                Failure::new(format_args!("could not create '{}': {error}", folder.display()))
            })?;
        }
        let look = ProgressStyle::with_template("{wide_bar} {pos}/{len} steps {msg}");
        let progress =
            if style == Style::Faults { ProgressBar::hidden() } else { ProgressBar::new(0) };
        progress.set_style(look.expect("the template is valid"));
        Ok(Reporter { opt, folder, style, progress, files, state: Mutex::new(state) })
    }

    pub fn file(&self, number: usize, path: &Path) -> FileReporter<'_> {
        FileReporter { all: self, name: path.display().to_string(), number }
    }

    pub fn into_tally(self) -> Tally {
        self.progress.finish_and_clear();
        std::mem::take(&mut self.state().tally)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics while it reports")
    }
}

impl FileReporter<'_> {
    pub fn is_accepted(&self, fault: &Fault) -> bool {
        self.all.state().tally.accepts(fault)
    }

    /// Where `-o` puts the pair. The hash tells a function's several faults apart.
    pub fn saved(&self, fault: &Fault) -> Option<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (&fault.function, &fault.evidence.as_ref()?.module).hash(&mut hasher);
        let stem = tamed(&Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy());
        let (function, number, hash) =
            (tamed(&fault.function), self.number, hasher.finish() as u32);
        Some(self.all.folder?.join(format!("{stem}.{function}.{number}-{hash:08x}.ll")))
    }

    /// The command that makes the pair's target from its source.
    pub fn command(&self, fault: &Fault) -> Option<String> {
        let file = self.saved(fault).unwrap_or("pair.ll".into());
        let passes = fault.evidence.as_ref()?.passes.as_ref()?;
        Some(self.all.opt.command_line(passes, &file.display().to_string()))
    }

    /// The reduced pair and its counterexample, if there is one.
    fn details(&self, fault: &Fault) -> Option<String> {
        let evidence = fault.evidence.as_ref().filter(|evidence| evidence.is_reduced)?;
        let how = match (self.command(fault), self.all.folder) {
            (Some(command), Some(_)) => format!("To see @src become @tgt:\n  {command}"),
            (Some(command), None) => {
                format!("To see @src become @tgt, save the pair as pair.ll and run:\n  {command}")
            }
            (None, _) => {
                "The pass does this only within the pipeline, and to the unreduced function.".into()
            }
        };
        Some(format!("\n{}\n{}{how}\n\n", evidence.module, evidence.outcome))
    }

    fn report_fault(&self, fault: &Fault, state: &mut State) -> Result<(), Failure> {
        let (Fault { function, pass, reason, cause, evidence, .. }, style) =
            (fault, self.all.style);
        state.tally.add_fault(&self.name, fault);
        if let Some((path, evidence)) = self.saved(fault).zip(evidence.as_ref()) {
            output::write(&path, &[&evidence.module])?;
        }
        let mut text = format!(
            "{}: {pass} breaks {function}: {reason}\n  cause: {}\n",
            self.name,
            described(cause)
        );
        if state.tally.accepts(fault) {
            if style != (Style::Text { verbose: true }) {
                return Ok(());
            }
            text += "  The baseline accepts this.\n";
        } else if let Some(details) = self.details(fault).filter(|_| style != Style::Json)
            && state.shown.insert((pass.clone(), cause.clone()))
        {
            text += &details;
        }
        match style {
            Style::Text { .. } => return output::to_stdout(text),
            Style::Json | Style::Faults => to_stderr(&text),
        }
        Ok(())
    }

    /// The line for a function that is neither proven nor broken.
    fn unproven(&self, finding: &Finding) -> Option<String> {
        let Finding { function, verdict, pass, reason, .. } = finding;
        let verdict =
            verdict.filter(|verdict| !matches!(verdict, Verdict::Correct | Verdict::Wrong))?;
        let what = if function.is_empty() { "the module" } else { function };
        let after = if pass.is_empty() { String::new() } else { format!(" after {pass}") };
        Some(format!("{}: {what} is {}{after}: {reason}\n", self.name, verdict.name()))
    }

    pub fn json(&self, examination: &Examination) -> String {
        json::lines(self, examination)
    }

    pub fn finish(self, examination: &Examination) -> Result<(), Failure> {
        let text = match self.all.style {
            Style::Json => self.json(examination),
            Style::Faults => String::new(),
            Style::Text { verbose } => {
                let findings = examination.findings.iter().chain(&examination.outside);
                let unproven = findings.filter(|_| verbose).filter_map(|x| self.unproven(x));
                let trouble = examination.trouble.iter().map(verdict_of);
                let line = |(verdict, why)| format!("{}: {verdict}: {why}\n", self.name);
                unproven.chain(trouble.map(line)).collect()
            }
        };
        let mut state = self.all.state();
        state.tally.add_file(examination);
        state.finished_files += 1;
        self.all.progress.set_message(format!("{}/{} files", state.finished_files, self.all.files));
        state.failure.take().map_or(Ok(()), Err)?;
        self.all.progress.suspend(|| output::to_stdout(text))
    }
}

impl Observer for FileReporter<'_> {
    fn will_check(&self, steps: usize) {
        self.all.progress.inc_length(steps as u64);
    }

    fn has_checked(&self) {
        self.all.progress.inc(1);
    }

    fn found(&self, fault: &Fault) {
        let state = &mut *self.all.state();
        if let Err(failure) = self.all.progress.suspend(|| self.report_fault(fault, state)) {
            // Nothing more could be reported either.
            state.failure.get_or_insert(failure);
            interrupt::pretend();
        }
    }
}
