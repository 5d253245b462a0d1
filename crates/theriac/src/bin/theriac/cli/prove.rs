//! `theriac prove`: proves the built-in rules, or a user's.

mod report;
mod store;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use report::Outcome;
use store::Store;
use theriac::Rules;
use theriac_combine::BUILTIN_SOURCES;
use theriac_rules::{Rule, Source};
use theriac_verify::prove::{
    Coverage, Fingerprint, Options, Report, Verdict, families, prove, prove_every_width, retry,
};

use super::failure::to_stderr;
use super::threads::Threads;
use super::{Failure, cache, input, output};

#[derive(clap::Args)]
#[command(after_help = "\
Rules that are unchanged since an earlier proof are not proven again. Proofs are looked up in the
built-in ledger and in the cache: $THERIAC_CACHE_DIR, $XDG_CACHE_HOME/theriac or ~/.cache/theriac.

Exit status: 0 if all are proven, 1 if one is refuted or vacuous, 2 for bad input, 3 if one is unknown.

Example:
  theriac prove my.rules --max-width=8")]
pub struct Prove {
    /// Rule files [default: the built-in rules]
    files: Vec<PathBuf>,
    /// Prove only this rule, even if it was proven before, unless --retry is given (repeatable)
    #[arg(long = "rule", value_name = "NAME", action = clap::ArgAction::Append)]
    rules: Vec<String>,
    /// Print one JSON object a line for each rule
    #[arg(long)]
    json: bool,
    /// List every rule, not only those that fall short
    #[arg(short, long)]
    verbose: bool,
    /// Leave out wider types; 8 finds nearly every fault, and quickly
    #[arg(long, value_name = "BITS", default_value_t = Options::WIDEST)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Options::WIDEST)))]
    max_width: u32,
    /// The time for one rule at one choice of types
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// Look proofs up in this file alone, and bring it up to date
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Ignore all earlier proofs
    #[arg(long)]
    fresh: bool,
    /// Try again the widths at which a rule was only tested (for a built-in rule, if one of them is at most 64)
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    threads: Threads,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number".into())
}

impl Prove {
    pub fn run(self) -> Result<u8, Failure> {
        self.threads.start(false)?;
        let texts = read(&self.files)?;
        let rules = check(&self.files, &texts)?;
        if let Some(name) = self.rules.iter().find(|&name| rules.iter().all(|r| r.name != *name)) {
            return Err(Failure::new(format_args!("there is no rule `{name}`")));
        }
        if rules.is_empty() {
            return Err(Failure::new("there are no rules to prove"));
        }
        let is_chosen =
            |family: &&[Rule]| self.rules.is_empty() || self.rules.contains(&family[0].name);
        let chosen: Vec<&[Rule]> = families(&rules).filter(is_chosen).collect();
        let store = self.ledger.as_deref().map_or_else(|| Ok(Store::cache()), Store::ledger)?;
        let reuse = match () {
            () if self.fresh => Reuse::Nothing,
            () if self.retry => Reuse::Complete,
            () if !self.rules.is_empty() => Reuse::Nothing,
            () => Reuse::All,
        };
        let options = Options { timeout: self.timeout, max_width: self.max_width };
        let is_users = |file: &&(String, String)| {
            !BUILTIN_SOURCES.iter().any(|source| is_copy_of(source, file.0.as_ref()))
        };
        let users: Vec<_> = texts.iter().filter(is_users).collect();
        let progress = ProgressBar::new(chosen.len() as u64).with_finish(ProgressFinish::AndClear);
        let outcomes = chosen.par_iter().with_max_len(1).map(|family| {
            let is_users = users.iter().any(|(name, _)| *name == family[0].file);
            let coverage = if is_users { Coverage::EveryWidth } else { Coverage::Sample };
            let outcome = outcome(family, coverage, &options, &store, reuse);
            progress.inc(1);
            outcome
        });
        let outcomes: Vec<Outcome> = outcomes.collect();
        drop(progress);
        if self.ledger.is_none() && outcomes.iter().any(|outcome| !outcome.is_reused) {
            users.iter().for_each(|(name, text)| update_record(name, text, &store));
        }
        if self.ledger.is_some() && self.files.is_empty() && self.rules.is_empty() {
            store.retain(outcomes.iter().map(|outcome| outcome.key).collect());
        }
        let saved = store.save();
        output::to_stdout(match self.json {
            true => outcomes.iter().map(Outcome::json).collect(),
            false => {
                report::text(&outcomes, self.verbose || !self.rules.is_empty(), self.max_width)
            }
        })?;
        saved?;
        let has = |test: fn(&Verdict) -> bool| outcomes.iter().any(|o| test(&o.report.verdict));
        Ok(match () {
            () if has(|verdict| matches!(verdict, Verdict::Refuted(_) | Verdict::Vacuous)) => 1,
            () if has(|verdict| *verdict != Verdict::Proven) => 3,
            () => 0,
        })
    }
}

/// The rules of `files`, or the built-in ones if there are none.
pub(super) fn load(files: &[PathBuf]) -> Result<Vec<Rule>, Failure> {
    check(files, &read(files)?)
}

/// The name and the text of each.
fn read(files: &[PathBuf]) -> Result<Vec<(String, String)>, Failure> {
    files.iter().map(|file| input::read_text(file)).collect()
}

/// A file in a directory with a prelude is an edited built-in one, and sees its neighbours.
fn is_copy_of(builtin: &Source, file: &Path) -> bool {
    let file_name =
        |source: &Source| Path::new(source.name).file_name().unwrap_or_default().to_owned();
    file.ends_with(file_name(builtin))
        && file.with_file_name(file_name(&BUILTIN_SOURCES[0])).is_file()
}

fn check(files: &[PathBuf], texts: &[(String, String)]) -> Result<Vec<Rule>, Failure> {
    let is_edited = |source: &Source| files.iter().any(|file| is_copy_of(source, file));
    let builtin = if files.is_empty() || BUILTIN_SOURCES.iter().any(is_edited) {
        BUILTIN_SOURCES
    } else {
        &BUILTIN_SOURCES[..1]
    };
    let mut sources: Vec<Source> =
        builtin.iter().copied().filter(|source| !is_edited(source)).collect();
    sources.extend(texts.iter().map(|(name, text)| Source { name, text }));
    // The prelude goes first, even if it is an edited one.
    sources.sort_by_key(|source| {
        source.name != BUILTIN_SOURCES[0].name
            && !is_copy_of(&BUILTIN_SOURCES[0], source.name.as_ref())
    });
    let mut rules = theriac_rules::check(&sources).map_err(|errors| {
        Failure::located(errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    })?;
    rules.retain(|rule| files.is_empty() || texts.iter().any(|(name, _)| *name == rule.file));
    Ok(rules)
}

/// Which earlier proofs count.
#[derive(Clone, Copy, PartialEq)]
enum Reuse {
    All,
    Complete,
    Nothing,
}

fn outcome<'a>(
    family: &'a [Rule],
    coverage: Coverage,
    options: &Options,
    store: &Store,
    reuse: Reuse,
) -> Outcome<'a> {
    let (start, key) = (Instant::now(), Fingerprint::of(family));
    let (report, is_reused) = match store.get(key, coverage, options) {
        Some(earlier) if reuse == Reuse::Complete && report::is_worth_retrying(&earlier) => {
            (retry(family, options, earlier), false)
        }
        Some(earlier) if reuse != Reuse::Nothing => (earlier, true),
        _ if coverage == Coverage::EveryWidth => (prove_every_width(family, options), false),
        _ => (prove(family, options), false),
    };
    let report = report.replayed(|pair| theriac_text::parse("pair", pair.as_bytes()).ok());
    if !is_reused {
        store.record(&family[0].name, key, &report, options);
    }
    Outcome { family, key, report, is_reused, time: start.elapsed() }
}

fn keep_record(rules: &Rules) {
    cache::write(cache::RULE_FILES, &rules.added_to(&cache::read(cache::RULE_FILES)));
}

/// Lets `opt --rules` know of the proofs that the store now has, if it has them for the whole file.
fn update_record(name: &str, text: &str, store: &Store) {
    let stored = |family: &[Rule]| {
        let found = store.get(Fingerprint::of(family), Coverage::EveryWidth, &Options::default());
        found.unwrap_or(Report::without_widths(Verdict::Unknown(String::new())))
    };
    Rules::proven_by(name, text, stored).iter().for_each(keep_record);
}

/// Proves those rules of a user's file that the cache has no proof of, for `opt --rules`.
pub(super) fn for_use(name: &str, text: &str) -> Result<Rules, Failure> {
    let store = Store::cache();
    let rules = Rules::proven_by(name, text, |family| {
        let Outcome { report, is_reused, .. } =
            outcome(family, Coverage::EveryWidth, &Options::default(), &store, Reuse::All);
        if !is_reused && report.verdict == Verdict::Proven && report::has_gaps(&report) {
            to_stderr(&format!("warning: {}", report.describe(&family[0])));
        }
        report
    });
    store.save()?;
    rules.inspect(keep_record).map_err(Failure::located)
}
