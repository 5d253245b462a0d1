//! A record of proofs, so that only what has changed is proven again.
//!
//! After a line with the version, each line is `NAME FINGERPRINT proven=WIDTHS`, followed where
//! they apply by `tested=WIDTHS`, `open=WIDTHS`, `licence=FLAGS`, `up-to=WIDTH`, `types=SETS`,
//! `tested-types=SETS` and `rule=DIGEST`. The build of the built-in rules reads the last three.
//!
//! A line of version 1 has no types, and one of version 2 no digest. Such a proof still holds, but
//! never tried all widths, so it is only the start of a new one.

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
const VERSION: u32 = 3;

/// Changes with a rule, and with what its operations mean. Names and comments don't count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Fingerprint(u128);

impl Fingerprint {
    pub fn of(family: &[Rule]) -> Fingerprint {
        let mut hasher = SipHasher::new();
        for rule in family {
            hasher.write(rule.claim().as_bytes());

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
    /// What [`theriac_rules::digest`] gives, unless an older version wrote the line.
    digest: Option<String>,
}

/// Holds only rules that are proven.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Ledger {
    entries: BTreeMap<Fingerprint, Entry>,
}

#[derive(Debug, PartialEq)]
pub struct LedgerError {
    pub line: usize,
    pub message: String,
}

impl Ledger {
    pub fn parse(text: &str) -> Result<Ledger, LedgerError> {
        let mut lines = text.lines();
        let version = lines.next().and_then(|line| line.strip_prefix(HEADER)?.trim().parse().ok());
        if !matches!(version, Some(1..=VERSION)) {
            let message = format!("expected `{HEADER} {VERSION}`, or an earlier one");
            return Err(LedgerError { line: 1, message });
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

    /// The report of an earlier proof that tried at least as much as is asked.
    pub fn get(&self, key: Fingerprint, options: &Options) -> Option<&Report> {
        let entry = self.entries.get(&key).filter(|entry| entry.digest.is_some())?;
        (entry.max_width >= options.max_width).then_some(&entry.report)
    }

    /// The report of any earlier proof, for [`retry`](super::retry) to add to.
    pub fn partial(&self, key: Fingerprint) -> Option<&Report> {
        self.entries.get(&key).map(|entry| &entry.report)
    }

    pub fn contains(&self, key: Fingerprint) -> bool {
        self.entries.contains_key(&key)
    }

    pub fn record(
        &mut self,
        family: &[Rule],
        key: Fingerprint,
        report: &Report,
        options: &Options,
    ) {
        if report.verdict == Verdict::Proven {
            // A retry at narrow widths still speaks of the wider ones that it left alone.
            let old = self.entries.get(&key).filter(|old| old.digest.is_some());
            let covered = old.filter(|old| widest(&old.report) <= widest(report));
            let entry = Entry {
                name: family[0].name.clone(),
                report: report.clone(),
                max_width: covered.map_or(0, |old| old.max_width).max(options.max_width),
                digest: (!report.types.is_empty()).then(|| theriac_rules::digest(family)),
            };
            self.keep_better(key, entry);
        } else if matches!(report.verdict, Verdict::Refuted(_) | Verdict::Vacuous) {
            self.entries.remove(&key);
        }
    }

    pub fn merge(&mut self, other: Ledger) {
        other.entries.into_iter().for_each(|(key, entry)| self.keep_better(key, entry));
    }

    /// Forgets the rules that are gone.
    pub fn retain(&mut self, is_current: impl Fn(Fingerprint) -> bool) {
        self.entries.retain(|&key, _| is_current(key));
    }

    fn keep_better(&mut self, key: Fingerprint, new: Entry) {
        let worth = |Entry { report, max_width, digest, .. }: &Entry| {
            (digest.is_some(), *max_width, report.widths_proven.len())
        };
        if self.entries.get(&key).is_none_or(|old| worth(old) <= worth(&new)) {
            self.entries.insert(key, new);
        }
    }
}

fn widest(report: &Report) -> Option<u32> {
    [&report.widths_proven, &report.widths_tested, &report.widths_open]
        .into_iter()
        .flatten()
        .copied()
        .max()
}

fn parse_entry(line: &str) -> Option<(Fingerprint, Entry)> {
    let mut words = line.split(' ');
    let name = words.next()?.to_owned();
    let key = Fingerprint(u128::from_str_radix(words.next()?, 16).ok()?);
    let report = Report::without_widths(Verdict::Proven);
    let mut entry = Entry { name, report, max_width: Options::WIDEST, digest: None };
    for word in words {
        match word.split_once('=')? {
            ("proven", list) => entry.report.widths_proven = parse_widths(list)?,
            ("tested", list) => entry.report.widths_tested = parse_widths(list)?,
            ("types", list) => entry.report.types = TypeSet::parse_list(list)?,
            ("open", list) => entry.report.widths_open = parse_widths(list)?,
            ("tested-types", list) => entry.report.tested_types = TypeSet::parse_list(list)?,
            ("rule", digest) => entry.digest = Some(digest.to_owned()),
            ("up-to", width) => entry.max_width = width.parse().ok()?,
            ("licence", list) => {
                entry.report.licence = list
                    .split(',')
                    .try_fold(Flags::NONE, |all, name| Some(all | Flags::from_name(name)?))?;
            }
            _ => return None,
        }
    }
    if entry.report.types.is_empty() {
        entry.report.sample_width = entry.max_width;
    }
    // In version 2, a rule did not fire where it was tested.
    if !entry.report.types.is_empty() && entry.report.tested_types.is_empty() {
        entry.report.stop_firing_where_tested();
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
        writeln!(f, "{HEADER} {VERSION}")?;
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|(_, entry)| &entry.name);
        for (key, Entry { name, report, max_width, digest }) in entries {
            write!(f, "{name} {:032x} proven={}", key.0, list_widths(&report.widths_proven))?;
            for (field, widths) in
                [("tested", &report.widths_tested), ("open", &report.widths_open)]
            {
                if !widths.is_empty() {
                    write!(f, " {field}={}", list_widths(widths))?;
                }
            }
            if !report.licence.is_empty() {
                write!(f, " licence={}", report.licence_names().join(","))?;
            }
            if *max_width != Options::WIDEST {
                write!(f, " up-to={max_width}")?;
            }
            for (field, sets) in [("types", &report.types), ("tested-types", &report.tested_types)]
            {
                if !sets.is_empty() {
                    write!(f, " {field}={}", TypeSet::list(sets))?;
                }
            }
            if let Some(digest) = digest {
                write!(f, " rule={digest}")?;
            }
            f.write_char('\n')?;
        }
        Ok(())
    }
}
