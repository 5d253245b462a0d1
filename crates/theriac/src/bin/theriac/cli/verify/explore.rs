//! `verify --suggest` and `verify --widths`: what holds of pairs near the one given.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use theriac_verify::{
    Judge, Options, Proof, Report, Specimen, Verdict, improvements, main_width, repairs, verify,
    with_width,
};

use super::pairs::Pair;
use crate::cli::specimen;

/// After a time-out, these widths are tried, in this share of the time that it took.
const NARROWER: [u32; 7] = [2, 3, 4, 6, 8, 16, 32];
const NARROWER_SHARE: u32 = 10;
const MAX_WIDTHS: usize = 1024;

#[derive(clap::Args)]
pub struct Explore {
    /// Offer proven repairs for a wrong pair, and more flags and fewer freezes for a right one
    #[arg(long)]
    suggest: bool,
    /// Also check the pair with its main integer type at each of these widths, as in 1-16,32,64
    #[arg(long, value_name = "LIST", value_parser = widths)]
    widths: Option<Widths>,
}

#[derive(Clone)]
struct Widths(Vec<u32>);

fn widths(text: &str) -> Result<Widths, String> {
    let mut all = Vec::new();
    for item in text.split(',') {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        let number = |digits: &str| {
            digits
                .trim()
                .parse()
                .ok()
                .filter(|width| (1..=theriac_ir::Type::MAX_INT_WIDTH).contains(width))
        };
        let Some((low, high)) = number(low).zip(number(high)).filter(|(low, high)| low <= high)
        else {
            return Err(format!("'{item}' is not a width such as 8, or a range such as 1-16"));
        };
        all.extend((low..=high).take(MAX_WIDTHS + 1));
    }
    all.sort_unstable();
    all.dedup();
    if all.len() > MAX_WIDTHS {
        Err(format!("more than {MAX_WIDTHS} widths"))
    } else {
        Ok(Widths(all))
    }
}

/// What there is to add to a pair's report.
#[derive(Default)]
pub struct Findings {
    pub text: String,
    fields: Vec<(&'static str, Value)>,
    /// The worst among the widths that were asked for.
    pub verdict: Option<Verdict>,
}

impl Explore {
    pub fn around(&self, pair: &Pair, report: &Report, options: &Options) -> Findings {
        let mut findings = Findings::default();
        let timed_out = report.verdict == Verdict::Unknown
            && report.time >= options.timeout.min(options.query_timeout);
        if !self.suggest && self.widths.is_none() && !timed_out {
            return findings;
        }
        let specimen = specimen::of(pair.source, pair.target);
        if self.suggest {
            findings.suggest(specimen.as_ref(), report.verdict, options);
        }
        match (&self.widths, &specimen) {
            (Some(Widths(widths)), _) => findings.at_widths(specimen.as_ref(), widths, options),
            (None, Some(specimen)) if timed_out => {
                findings.narrower(specimen, report.time / NARROWER_SHARE, options)
            }
            _ => {}
        }
        findings
    }
}

impl Findings {
    pub fn added_to(&self, mut object: Value) -> Value {
        self.fields.iter().for_each(|(name, value)| object[name] = value.clone());
        object
    }

    fn suggest(&mut self, specimen: Option<&Specimen>, verdict: Verdict, options: &Options) {
        let judge = Judge::new(options);
        let (suggestions, otherwise) = match (specimen, verdict) {
            (Some(specimen), Verdict::Wrong) => (repairs(specimen, &judge), "no repair was found"),
            (Some(specimen), Verdict::Correct | Verdict::Bounded) => (
                improvements(specimen, &judge).into_iter().collect(),
                "no flag to add or freeze to remove was found",
            ),
            (Some(_), _) => (Vec::new(), "the pair is undecided"),
            (None, _) => (Vec::new(), "the two functions cannot share a module"),
        };
        if suggestions.is_empty() {
            self.text += &format!("No suggestion: {otherwise}.\n\n");
        }
        let (before, mut entries) = (specimen.map(specimen::text).unwrap_or_default(), Vec::new());
        for (rank, suggestion) in (1..).zip(&suggestions) {
            let after = specimen::text(&suggestion.specimen);
            let (verdict, proof) = match suggestion.proof {
                Proof::Complete => ("correct", "proven"),
                Proof::Bounded => ("bounded", "proven within a loop bound"),
            };
            self.text += &format!(
                "Suggestion {rank} ({proof}): {}\n{}\n",
                suggestion.change,
                specimen::diff(&before, &after)
            );
            if rank == 1 {
                self.text += &format!("With it:\n{after}\n");
            }
            entries.push(json!({"change": suggestion.change, "verdict": verdict, "module": after}));
        }
        self.fields.push(("suggestions", entries.into()));
    }

    fn at_widths(&mut self, specimen: Option<&Specimen>, widths: &[u32], options: &Options) {
        let Some((specimen, own)) =
            specimen.and_then(|specimen| Some((specimen, main_width(specimen)?)))
        else {
            self.text += "Other widths: the pair has no integer type to change.\n\n";
            self.fields.push(("widths", json!([])));
            return;
        };
        self.text += &format!("With i{own} changed:\n");
        let (mut entries, mut first_wrong) = (Vec::new(), None);
        for &width in widths {
            let Some(retyped) = with_width(specimen, width) else {
                self.text += &format!("  i{width}: does not apply\n");
                entries.push(json!({"width": width, "verdict": "inapplicable"}));
                continue;
            };
            let report = verify(retyped.sides()[0], retyped.sides()[1], options);
            let remarks: Vec<&str> = std::iter::once(&report.reason)
                .chain(&report.warnings)
                .map(|text| &**text)
                .filter(|text| !text.is_empty())
                .collect();
            let (remarks, module) = (remarks.join("; "), specimen::text(&retyped));
            self.text += &format!(
                "  i{width}: {}{}{remarks}\n",
                report.verdict.name(),
                if remarks.is_empty() { "" } else { ": " }
            );
            entries.push(json!({"width": width, "verdict": report.verdict.name(), "reason": remarks, "module": module}));
            if report.verdict == Verdict::Wrong {
                first_wrong.get_or_insert(format!("\nThe pair at i{width}:\n{module}"));
            }
            self.verdict = self.verdict.into_iter().chain([report.verdict]).min();
        }
        self.text += &(first_wrong.unwrap_or_default() + "\n");
        self.fields.push(("widths", entries.into()));
    }

    fn narrower(&mut self, specimen: &Specimen, time: Duration, options: &Options) {
        let (deadline, own) = (Instant::now() + time, main_width(specimen).unwrap_or(0));
        let holds = |&width: &u32| {
            let timeout = deadline.saturating_duration_since(Instant::now());
            with_width(specimen, width).filter(|_| !timeout.is_zero()).is_some_and(|narrow| {
                let report = verify(
                    narrow.sides()[0],
                    narrow.sides()[1],
                    &Options { timeout, ..options.clone() },
                );
                report.verdict == Verdict::Correct && report.warnings.is_empty()
            })
        };
        let proven: Vec<u32> =
            NARROWER.into_iter().filter(|&width| width < own).filter(holds).collect();
        if !proven.is_empty() {
            let types: Vec<String> = proven.iter().map(|width| format!("i{width}")).collect();
            self.text += &format!(
                "It is proven with {} in place of i{own}, which proves nothing of i{own}.\n\n",
                types.join(", ")
            );
            self.fields.push(("narrower_widths_proven", proven.into()));
        }
    }
}
