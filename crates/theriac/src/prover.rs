//! The rule prover, with a ledger of earlier proofs and a report on each rule. To load rules for a
//! pipeline, [`Rules::prove`] is enough.
//!
//! ```
//! use theriac::prover::{Prover, RuleFile, RuleSet, RuleVerdict};
//!
//! let file = RuleFile::new("my.rules", "version 1 rule wrong: add(x, 1) => x");
//! let proofs = Prover::new().prove(&RuleSet::parse(&[file])?, |_| ());
//! assert_eq!(proofs[0].verdict, RuleVerdict::Refuted);
//! assert!(proofs[0].to_string().contains("@src"));
//! # Ok::<(), theriac::Error>(())
//! ```

mod export;
mod ledger;
mod proof;
mod rule_set;
mod suggest;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use theriac_prove::{
    Fingerprint, Options, Report, Verdict, families, prove_every_width, retry, test_usual_types,
};
use theriac_rules::Rule;

use crate::{Error, Rules};
pub use export::{Export, Exported};
pub use ledger::Ledger;
pub use proof::{Proof, RuleVerdict};
pub use rule_set::{RuleFile, RuleSet};

/// Which earlier proofs count.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Reuse {
    /// A rule that is unchanged since its proof is not proven again.
    #[default]
    All,
    /// The types at which a rule has no proof are tried again.
    Complete,
    /// Every rule is proven anew.
    Nothing,
}

/// Proves rules, and keeps a ledger of the proofs.
#[derive(Debug, Default)]
pub struct Prover {
    options: Options,
    reuse: Reuse,
    /// These proofs are looked up too, but are no part of the ledger.
    builtin: Ledger,
    ledger: Mutex<Ledger>,
}

impl Prover {
    /// The widest integer type at which a rule is proven.
    pub const MAX_WIDTH: u32 = Options::WIDEST;

    /// With an empty ledger, and ten seconds for one rule at one choice of types.
    pub fn new() -> Prover {
        Prover::default()
    }

    /// Spends at most this long on one rule at one choice of types.
    pub fn timeout(mut self, limit: Duration) -> Prover {
        self.options.timeout = limit;
        self
    }

    /// Leaves out the types that are wider than this.
    pub fn max_width(mut self, bits: u32) -> Prover {
        self.options.max_width = bits.clamp(1, Prover::MAX_WIDTH);
        self
    }

    /// Says which earlier proofs count.
    pub fn reuse(self, reuse: Reuse) -> Prover {
        Prover { reuse, ..self }
    }

    /// Starts from these proofs.
    pub fn with_ledger(self, ledger: Ledger) -> Prover {
        Prover { ledger: Mutex::new(ledger), ..self }
    }

    /// Also looks up the proofs of the built-in rules that ship with Theriac.
    pub fn with_builtin_proofs(self) -> Prover {
        Prover { builtin: Ledger::builtin(), ..self }
    }

    /// The proofs that it started with, and those that it has made so far.
    pub fn ledger(&self) -> Ledger {
        self.lock().clone()
    }

    /// Proves the rules in parallel. `on_proof` gets each result as it comes, from any thread.
    pub fn prove(&self, rules: &RuleSet, on_proof: impl Fn(&Proof) + Sync) -> Vec<Proof> {
        let all: Vec<&[Rule]> = families(&rules.rules).collect();
        let prove =
            |family: &[Rule]| self.prove_family(family, rules.may_be_only_tested(&family[0]));
        all.into_par_iter().with_max_len(1).map(prove).inspect(&on_proof).collect()
    }

    /// As [`Rules::prove`], but it proves only what the ledger lacks.
    pub fn rules(&self, file: &RuleFile, on_proof: impl Fn(&Proof) + Sync) -> Result<Rules, Error> {
        Rules::proven_by(&file.name, &file.text, |family| {
            let proof = self.prove_family(family, false);
            on_proof(&proof);
            proof.report
        })
    }

    /// The rules of a user's file, if the ledger has a full proof of each.
    pub fn recorded_rules(&self, file: &RuleFile) -> Option<Rules> {
        let recorded = |family: &[Rule]| {
            let key = Fingerprint::of(family);
            let found = self.look_up(|ledger| ledger.get(key, &Options::default()));
            found.unwrap_or(Report::without_widths(Verdict::Unknown(String::new())))
        };
        let file = Some(file).filter(|file| !file.is_builtin_copy())?;
        Rules::proven_by(&file.name, &file.text, recorded).ok()
    }

    fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The best of what `find` gives for the two ledgers.
    fn look_up(&self, find: impl Fn(&theriac_prove::Ledger) -> Option<&Report>) -> Option<Report> {
        let own = self.lock();
        let reports = [&self.builtin, &*own].map(|ledger| find(&ledger.0));
        reports.into_iter().flatten().max_by_key(|report| report.widths_proven.len()).cloned()
    }

    fn prove_family(&self, family: &[Rule], may_be_only_tested: bool) -> Proof {
        let (start, key, options) = (Instant::now(), Fingerprint::of(family), &self.options);
        let is_enough = |earlier: &Report| match self.reuse {
            Reuse::All => true,
            Reuse::Complete => !proof::is_worth_retrying(earlier),
            Reuse::Nothing => false,
        };
        let reused = self.look_up(|ledger| ledger.get(key, options)).filter(is_enough);
        let is_reused = reused.is_some();
        let report = reused.unwrap_or_else(|| {
            match self
                .look_up(|ledger| ledger.partial(key))
                .filter(|_| self.reuse != Reuse::Nothing)
            {
                Some(earlier) => retry(family, options, earlier),
                None => prove_every_width(family, options),
            }
        });
        let report = match (may_be_only_tested, is_reused) {
            (true, true) => report,
            (true, false) => test_usual_types(family, options, report),
            (false, _) => report.without_tested_types(),
        };
        let report = report.replayed(|pair| theriac_text::parse("pair", pair.as_bytes()).ok());
        if !is_reused {
            self.lock().0.record(family, key, &report, options);
        }
        Proof::new(family, key, report, is_reused, start.elapsed())
    }
}
