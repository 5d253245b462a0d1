//! A record of proofs, so that only what has changed is proven again.
//!
//! After a line with the version, each line is `NAME FINGERPRINT proven=WIDTHS`, followed where
//! they apply by `tested=WIDTHS`, `licence=FLAGS` and `up-to=WIDTH`. Version 2 adds `types=SETS` for
//! a proof at every width. A ledger without such a line is still written as version 1.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::hash::Hasher;

use siphasher::sip128::{Hasher128, SipHasher};
use theriac_base::Flags;
use theriac_rules::{Kinds, Rule, TypeSet};
use theriac_smt::Terms;

use super::typing::{self, Typing};
use super::{Options, Report, Verdict, encode};

const HEADER: &str = "theriac proofs version";

/// The types at which a rule is to be proven.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Coverage {
    /// A sample of the types, as for the built-in rules.
    Sample,
    EveryWidth,
}

impl Coverage {
    fn of(report: &Report) -> Coverage {
        if report.types.is_empty() { Coverage::Sample } else { Coverage::EveryWidth }
    }
}

/// Changes with a rule, and with what its operations mean. Names and comments don't count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Fingerprint(u128);

impl Fingerprint {
    pub fn of(family: &[Rule]) -> Fingerprint {
        let mut hasher = SipHasher::new();
        for rule in family {
            let nodes: Vec<_> = rule.nodes.iter().map(|node| (&node.kind, node.ty)).collect();
            let conditions: Vec<_> =
                rule.conditions.iter().map(|c| (c.expr, c.is_legality)).collect();
            let shape = (
                &rule.types,
                &rule.constraints,
                nodes,
                rule.root,
                rule.result,
                &rule.exprs,
                conditions,
            );
            hasher.write(format!("{shape:?}").as_bytes());

            // The query itself, before rewriting, at one width that is not a special case.
            if let Some((_, text)) = typing::typings(rule, 16).last().and_then(|at| query(rule, at))
            {
                hasher.write(text.as_bytes());
            }
            // That may show neither who sees a float's choices, nor the ways of `x86_fp80`.
            if rule.types.iter().any(|ty| ty.kinds.allows(Kinds::FLOAT))
                && let Some(widest) = typing::typings(rule, 80).iter().rfind(|at| at.has_float())
                && let Some((has_inner_choices, text)) = query(rule, widest)
                && (has_inner_choices || typing::computes_with_floats(rule))
            {
                hasher.write(text.as_bytes());
            }
        }
        Fingerprint(hasher.finish128().as_u128())
    }
}

/// Whether others may see some choice of the pattern, and the structure of the query.
fn query(rule: &Rule, typing: &Typing) -> Option<(bool, String)> {
    let terms = Terms::without_rewriting();
    let query = encode::encode(&terms, rule, typing).ok()?;
    let mut parts = vec![
        query.legal,
        query.promises,
        query.source_is_undefined,
        query.target_is_undefined,
        query.refines,
    ];
    parts.extend(query.inner_choices.iter().flat_map(|inner| [inner.choice, inner.is_seen]));
    Some((!query.inner_choices.is_empty(), terms.structure(&parts)))
}

#[derive(Clone, PartialEq, Debug)]
struct Entry {
    name: String,
    report: Report,
    max_width: u32,
}

/// Holds only rules that are proven.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Ledger {
    entries: BTreeMap<(Fingerprint, Coverage), Entry>,
}

#[derive(Debug, PartialEq)]
pub struct LedgerError {
    pub line: usize,
    pub message: String,
}

impl Ledger {
    pub fn parse(text: &str) -> Result<Ledger, LedgerError> {
        let mut lines = text.lines();
        if !matches!(lines.next().and_then(|line| line.strip_prefix(HEADER)), Some(" 1" | " 2")) {
            return Err(LedgerError { line: 1, message: format!("expected `{HEADER} 1`, or 2") });
        }
        let mut ledger = Ledger::default();
        for (index, line) in lines.enumerate() {
            let message = "expected a rule, its fingerprint and its widths";
            let (key, entry) = parse_entry(line)
                .ok_or_else(|| LedgerError { line: index + 2, message: message.into() })?;
            ledger.keep_better(key, entry);
        }
        Ok(ledger)
    }

    /// The report of an earlier proof that covered at least as much as is asked.
    pub fn get(&self, key: Fingerprint, coverage: Coverage, options: &Options) -> Option<&Report> {
        let entries = self.entries.range((key, coverage)..=(key, Coverage::EveryWidth));
        let mut entries = entries.map(|(_, entry)| entry);
        entries.find(|entry| entry.max_width >= options.max_width).map(|entry| &entry.report)
    }

    pub fn contains(&self, key: Fingerprint) -> bool {
        self.entries.range((key, Coverage::Sample)..=(key, Coverage::EveryWidth)).next().is_some()
    }

    pub fn record(&mut self, name: &str, key: Fingerprint, report: &Report, options: &Options) {
        if report.verdict == Verdict::Proven {
            // A retry at narrow widths still speaks of the wider ones that it left alone.
            let old = self.entries.get(&(key, Coverage::of(report)));
            let covered = old.filter(|old| widest(&old.report) <= widest(report));
            let max_width = covered.map_or(0, |old| old.max_width).max(options.max_width);
            self.keep_better(key, Entry { name: name.into(), report: report.clone(), max_width });
        } else if matches!(report.verdict, Verdict::Refuted(_) | Verdict::Vacuous) {
            self.retain(|other| other != key);
        }
    }

    pub fn merge(&mut self, other: Ledger) {
        other.entries.into_iter().for_each(|((key, _), entry)| self.keep_better(key, entry));
    }

    /// Forgets the rules that are gone.
    pub fn retain(&mut self, is_current: impl Fn(Fingerprint) -> bool) {
        self.entries.retain(|&(key, _), _| is_current(key));
    }

    fn keep_better(&mut self, key: Fingerprint, new: Entry) {
        let worth = |entry: &Entry| (entry.max_width, entry.report.widths_proven.len());
        let (coverage, sample) = (Coverage::of(&new.report), (key, Coverage::Sample));
        if self.entries.get(&sample).is_some_and(|old| worth(old) <= worth(&new)) {
            self.entries.remove(&sample);
        }
        if self.entries.get(&(key, coverage)).is_none_or(|old| worth(old) <= worth(&new)) {
            self.entries.insert((key, coverage), new);
        }
    }
}

fn widest(report: &Report) -> Option<u32> {
    report.widths_proven.iter().chain(&report.widths_tested).copied().max()
}

fn parse_entry(line: &str) -> Option<(Fingerprint, Entry)> {
    let mut words = line.split(' ');
    let name = words.next()?.to_owned();
    let key = Fingerprint(u128::from_str_radix(words.next()?, 16).ok()?);
    let mut entry =
        Entry { name, report: Report::without_widths(Verdict::Proven), max_width: Options::WIDEST };
    for word in words {
        match word.split_once('=')? {
            ("proven", list) => entry.report.widths_proven = parse_widths(list)?,
            ("tested", list) => entry.report.widths_tested = parse_widths(list)?,
            ("types", list) => entry.report.types = TypeSet::parse_list(list)?,
            ("up-to", width) => entry.max_width = width.parse().ok()?,
            ("licence", list) => {
                entry.report.licence = list
                    .split(',')
                    .try_fold(Flags::NONE, |all, name| Some(all | Flags::from_name(name)?))?;
            }
            _ => return None,
        }
    }
    let has_proof = !entry.report.widths_proven.is_empty()
        || !entry.report.licence.is_empty()
        || !entry.report.types.is_empty();
    has_proof.then_some((key, entry))
}

fn parse_widths(list: &str) -> Option<Vec<u32>> {
    let mut widths = Vec::new();
    for run in list.split_terminator(',') {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        widths.extend((first.parse::<u16>().ok()?..=last.parse().ok()?).map(u32::from));
    }
    Some(widths)
}

/// Spells a list of widths, as in `1-8,16,32`.
pub fn list_widths(widths: &[u32]) -> String {
    let runs = widths.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_types = self.entries.keys().any(|key| key.1 == Coverage::EveryWidth);
        writeln!(f, "{HEADER} {}", if has_types { 2 } else { 1 })?;
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|(_, entry)| &entry.name);
        for ((key, _), Entry { name, report, max_width }) in entries {
            write!(f, "{name} {:032x} proven={}", key.0, list_widths(&report.widths_proven))?;
            if !report.widths_tested.is_empty() {
                write!(f, " tested={}", list_widths(&report.widths_tested))?;
            }
            if !report.licence.is_empty() {
                write!(f, " licence={}", report.licence_names().join(","))?;
            }
            if *max_width != Options::WIDEST {
                write!(f, " up-to={max_width}")?;
            }
            if !report.types.is_empty() {
                write!(f, " types={}", TypeSet::list(&report.types))?;
            }
            f.write_char('\n')?;
        }
        Ok(())
    }
}
