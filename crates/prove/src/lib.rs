//! Proves the rules of the rule language.
//!
//! A rule is proven for one lane, over the one semantics and with the default denormal mode: for
//! all integer widths at once where that can be decided, and otherwise at each of a list of types.
//! The report says at which types the proof succeeded, and the rule fires only there.
//!
//! This crate never depends on the optimizer or its analyses.

mod all_widths;
mod constants;
mod encode;
mod every_width;
mod intervals;
mod ledger;
mod observers;
mod pair;
mod query;
mod reals;
mod report;
mod shortcuts;
mod special;
#[cfg(test)]
mod tests;
mod typing;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

pub use every_width::{prove_every_width, retry, test_usual_types};
pub use ledger::{Fingerprint, Ledger, LedgerError, list_widths};
pub use pair::Counterexample;
use query::{Decision, Query};
use rayon::prelude::*;
pub use report::{Report, Verdict};
use theriac_base::Flags;
use theriac_rules::Rule;
use theriac_smt::{Terms, Unknown};
use typing::Typing;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The time for one rule at one choice of types.
    pub timeout: Duration,
    pub max_width: u32,
}

impl Options {
    pub const WIDEST: u32 = 128;
}

impl Default for Options {
    fn default() -> Self {
        Options { timeout: Duration::from_secs(10), max_width: Options::WIDEST }
    }
}

/// The members of each rule's family, which `theriac_rules::check` lists together.
pub fn families(rules: &[Rule]) -> impl Iterator<Item = &[Rule]> {
    rules.chunk_by(|a, b| a.name == b.name)
}

/// Whether the rule is about integers and pointers alone.
pub fn is_integer_rule(family: &[Rule]) -> bool {
    !family.iter().any(typing::computes_with_floats)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    Tested,
    Proven,
}

/// What is known of one member of a family.
#[derive(Default)]
struct Findings {
    /// The weakest evidence among the types of each width.
    by_width: BTreeMap<u32, Evidence>,
    has_example: bool,
    /// Why some proof is missing.
    gap: Option<String>,
    licence: Flags,
    /// What the licence does not cover.
    fault: Option<String>,
}

/// The ranges of widths within which wider is harder. Circuits decide small widths, but not wide
/// ones.
const BANDS: [RangeInclusive<u32>; 2] = [1..=8, 9..=u32::MAX];

/// Proves all the members of one family, at a sample of the types.
pub fn prove(family: &[Rule], options: &Options) -> Report {
    // A fault nearly always shows at the small widths, so all members try those first.
    let mut all: Vec<Findings> = family.iter().map(|_| Findings::default()).collect();
    let too_hard = AtomicU32::new(u32::MAX);
    for widths in BANDS {
        let members = family.par_iter().zip(&mut all);
        let refuted = members.find_map_first(|(rule, findings)| {
            let mut typings = typing::typings(rule, options.max_width);
            typings.retain(|typing| widths.contains(&typing.width));
            // A counterexample reads better in bytes than in single bits.
            typings.sort_by_key(|typing| typing.width != 8);
            examine(rule, &typings, options, &too_hard, findings).err()
        });
        if let Some(counterexample) = refuted {
            return Report::without_widths(Verdict::Refuted(counterexample));
        }
    }
    Report { sample_width: options.max_width, ..summarize(&all) }
}

/// `too_hard` is the least wide width at which some member of the family has no proof.
fn examine(
    rule: &Rule,
    typings: &[Typing],
    options: &Options,
    too_hard: &AtomicU32,
    findings: &mut Findings,
) -> Result<(), Counterexample> {
    if findings.licence.is_empty() && !rule.licence().is_empty() && reals::holds(rule) {
        findings.licence = rule.licence();
        findings.fault = special::check(rule, options.timeout).err();
    }
    for typing in typings {
        let terms = Terms::new();
        let encoding = match encode::encode(&terms, rule, typing) {
            Ok(encoding) => encoding,
            Err(reason) => {
                findings.gap = Some(reason);
                findings.by_width.insert(typing.width, Evidence::None);
                continue;
            }
        };
        // The widest types are proven only where that is cheap.
        let is_extra = typing.width > 64 && findings.has_example;
        let timeout = if is_extra { options.timeout / EXTRA_SHARE } else { options.timeout };
        let mut query = Query::new(&terms, &encoding, timeout);
        if !findings.has_example {
            match query.has_example() {
                Ok(found) => findings.has_example = found,
                Err(reason) => findings.gap = Some(reason),
            }
        }
        if !findings.licence.is_empty() {
            continue;
        }
        // The family has no proof at that width whatever this member does, and wider is harder.
        let has_proof = findings.by_width.values().any(|&evidence| evidence == Evidence::Proven);
        let is_hopeless = has_proof && typing.width >= too_hard.load(Relaxed);
        let mut decision = if is_hopeless {
            Decision::Open(Unknown::Timeout.to_string())
        } else {
            decide(rule, typing, &mut query)
        };
        let mut evidence = Evidence::Proven;
        if let Decision::Open(reason) = decision {
            findings.gap.get_or_insert(reason);
            too_hard.fetch_min(typing.width.max(9), Relaxed);
            decision = query.test();
            evidence =
                if matches!(decision, Decision::Holds) { Evidence::Tested } else { Evidence::None };
        }
        if let Decision::Fails(model) = decision {
            return Err(pair::describe(&terms, rule, typing, &encoding, &model));
        }
        let weakest = findings.by_width.entry(typing.width).or_insert(evidence);
        *weakest = evidence.min(*weakest);
    }
    Ok(())
}

fn decide(rule: &Rule, typing: &Typing, query: &mut Query) -> Decision {
    match shortcuts::proves(rule, typing, query.timeout) {
        Ok(true) => Decision::Holds,
        Ok(false) => query.decide(),
        Err(reason) => Decision::Open(reason),
    }
}

const EXTRA_SHARE: u32 = 50;

fn summarize(members: &[Findings]) -> Report {
    if let Some(fault) = members.iter().find_map(|findings| findings.fault.clone()) {
        return Report::without_widths(Verdict::Unknown(fault));
    }
    let mut by_width = BTreeMap::new();
    for (&width, &evidence) in members.iter().flat_map(|findings| &findings.by_width) {
        let weakest = by_width.entry(width).or_insert(evidence);
        *weakest = evidence.min(*weakest);
    }
    let widths =
        |wanted| by_width.iter().filter(|&(_, &e)| e == wanted).map(|(&width, _)| width).collect();
    // A member that nothing satisfies needs no example, as long as another has one.
    let has_example = members.iter().any(|findings| findings.has_example);
    let lacks_proof = |findings: &&Findings| {
        let has_proof = !findings.licence.is_empty()
            || findings.by_width.values().any(|&e| e == Evidence::Proven);
        findings.gap.is_some() && !(has_proof && has_example)
    };
    let verdict = match members.iter().find(lacks_proof).and_then(|findings| findings.gap.clone()) {
        Some(reason) => Verdict::Unknown(reason),
        None if has_example => Verdict::Proven,
        None => return Report::without_widths(Verdict::Vacuous),
    };
    Report {
        widths_proven: widths(Evidence::Proven),
        widths_tested: widths(Evidence::Tested),
        licence: members.iter().fold(Flags::NONE, |all, findings| all | findings.licence),
        ..Report::without_widths(verdict)
    }
}
