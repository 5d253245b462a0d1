//! `theriac prove`: proves the built-in rules, or a user's.

mod report;
mod store;

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use store::Store;
use theriac::Rules;
use theriac::prover::{Prover, Reuse, RuleFile, RuleSet, RuleVerdict};

use super::failure::to_stderr;
use super::threads::Threads;
use super::verify::flags::seconds;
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
    #[arg(long, value_name = "BITS", default_value_t = Prover::MAX_WIDTH)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Prover::MAX_WIDTH)))]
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
    /// Try again the types at which a rule has no proof
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    threads: Threads,
}

impl Prove {
    pub fn run(self) -> Result<u8, Failure> {
        self.threads.start(false)?;
        let files = read(&self.files)?;
        let rules = chosen(RuleSet::parse(&files)?, &self.rules)?;
        let reuse = match () {
            () if self.fresh => Reuse::Nothing,
            () if self.retry => Reuse::Complete,
            () if !self.rules.is_empty() => Reuse::Nothing,
            () => Reuse::All,
        };
        let (store, prover) = Store::open(self.ledger.as_deref())?;
        let prover = prover.timeout(self.timeout).max_width(self.max_width).reuse(reuse);
        let count = rules.names().count() as u64;
        let progress = ProgressBar::new(count).with_finish(ProgressFinish::AndClear);
        let mut proofs = prover.prove(&rules, |_| {
            store.save_if_due(&prover);
            progress.inc(1);
        });
        drop(progress);
        prover.suggest(&files, &rules, &mut proofs);
        if self.ledger.is_none() && proofs.iter().any(|proof| !proof.is_reused) {
            // This lets `opt --rules` know of the new proofs.
            files
                .iter()
                .filter_map(|file| prover.recorded_rules(file))
                .for_each(|x| keep_record(&x));
        }
        let mut ledger = prover.ledger();
        if self.ledger.is_some() && self.files.is_empty() && self.rules.is_empty() {
            ledger.retain(&proofs);
        }
        let saved = store.save(ledger);
        output::to_stdout(match self.json {
            true => proofs.iter().map(|proof| proof.to_json() + "\n").collect(),
            false => report::text(&proofs, self.verbose || !self.rules.is_empty(), self.max_width),
        })?;
        saved?;
        let has = |verdict| proofs.iter().any(|proof| proof.verdict == verdict);
        Ok(match () {
            () if has(RuleVerdict::Refuted) || has(RuleVerdict::Vacuous) => 1,
            () if proofs.iter().all(|proof| proof.verdict == RuleVerdict::Proven) => 0,
            () => 3,
        })
    }
}

/// The rules with these `names`, or all of them if there are none.
pub(super) fn chosen(mut rules: RuleSet, names: &[String]) -> Result<RuleSet, Failure> {
    if let Some(name) = names.iter().find(|&name| rules.names().all(|x| x != name)) {
        return Err(Failure::new(format_args!("there is no rule `{name}`")));
    }
    if rules.names().next().is_none() {
        return Err(Failure::new("there are no rules to prove"));
    }
    rules.retain(|name| names.is_empty() || names.iter().any(|x| x == name));
    Ok(rules)
}

/// The rules of `files`, or the built-in ones if there are none.
pub(super) fn load(files: &[PathBuf]) -> Result<RuleSet, Failure> {
    Ok(RuleSet::parse(&read(files)?)?)
}

fn read(paths: &[PathBuf]) -> Result<Vec<RuleFile>, Failure> {
    let read_one = |path: &Path| {
        let (name, text) = input::read_text(path)?;
        let mut file = RuleFile::new(name, text);
        file.is_beside_prelude = path.with_file_name(RuleFile::PRELUDE).is_file();
        Ok(file)
    };
    paths.iter().map(|path| read_one(path)).collect()
}

fn keep_record(rules: &Rules) {
    cache::write(cache::RULE_FILES, &rules.added_to(&cache::read(cache::RULE_FILES)));
}

/// Proves those rules of a user's file that the cache has no proof of, for `opt --rules`.
pub(super) fn for_use(name: &str, text: &str) -> Result<Rules, Failure> {
    let (store, prover) = Store::open(None)?;
    let rules = prover.rules(&RuleFile::new(name, text), |proof| {
        store.save_if_due(&prover);
        if !proof.is_reused && proof.verdict == RuleVerdict::Proven && proof.has_gaps {
            to_stderr(&format!("warning: {proof}"));
        }
    });
    store.save(prover.ledger())?;
    rules.inspect(keep_record).map_err(Failure::located)
}
