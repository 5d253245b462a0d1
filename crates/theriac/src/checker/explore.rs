//! What holds of the pairs near a given one: suggestions, and other widths.

use std::time::{Duration, Instant};

use serde_json::json;
use theriac_explore::{
    PairModule, Proof, TimedChecker, improvements, main_width, repairs, with_width,
};
use theriac_verify::{Options, verify};

use super::{Checker, Outcome, Pair, Verdict, pair_module};

/// After a time-out, these widths are tried, in this share of the time that it took.
const NARROWER: [u32; 7] = [2, 3, 4, 6, 8, 16, 32];
const NARROWER_SHARE: u32 = 10;

/// What [`Checker::explore`] looks for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exploration {
    /// Whether to look for proven repairs of a wrong pair, and for more flags and fewer freezes in
    /// a right one.
    pub suggest: bool,
    /// The widths to put in place of the pair's main integer type.
    pub widths: Option<Vec<u32>>,
}

impl Exploration {
    /// The widest integer type that LLVM has.
    pub const MAX_WIDTH: u32 = theriac_ir::Type::MAX_INT_WIDTH;
}

impl Checker {
    /// Adds to the `outcome` of a pair what holds of the pairs near it. Where the check ran out of
    /// time and no widths are asked for, it briefly tries narrower ones.
    ///
    /// ```
    /// use theriac::{Checker, Exploration, Module, Pair};
    ///
    /// let module = Module::parse("pair.ll", "
    ///     define i8 @src(i8 %x) {\n %r = add i8 %x, 1\n ret i8 %r\n }
    ///     define i8 @tgt(i8 %x) {\n %r = sub nsw i8 %x, -1\n ret i8 %r\n }")?;
    /// let (checker, pair) = (Checker::new(), Pair::new((&module, "src"), (&module, "tgt"))?);
    /// let (mut outcome, mut wanted) = (checker.check_pair(pair), Exploration::default());
    /// wanted.suggest = true;
    /// checker.explore(pair, &mut outcome, &wanted);
    /// assert!(outcome.suggestions[0].contains("sub i8 %x, -1"));
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn explore(&self, pair: Pair, outcome: &mut Outcome, wanted: &Exploration) {
        let options = &self.options;
        let timed_out = outcome.verdict == Verdict::Unknown
            && outcome.time >= options.timeout.min(options.query_timeout);
        if !wanted.suggest && wanted.widths.is_none() && !timed_out {
            return;
        }
        let joined = pair_module::of(pair.source, pair.target);
        if wanted.suggest {
            outcome.suggest(joined.as_ref(), options);
        }
        match (&wanted.widths, &joined) {
            (Some(widths), _) => outcome.at_widths(joined.as_ref(), widths, options),
            (None, Some(joined)) if timed_out => {
                outcome.narrower(joined, outcome.time / NARROWER_SHARE, options)
            }
            _ => {}
        }
    }
}

impl Outcome {
    fn suggest(&mut self, joined: Option<&PairModule>, options: &Options) {
        let checker = TimedChecker::new(options);
        let (suggestions, otherwise) = match (joined, self.verdict) {
            (Some(joined), Verdict::Wrong) => (repairs(joined, &checker), "no repair was found"),
            (Some(joined), Verdict::Correct | Verdict::Bounded) => (
                improvements(joined, &checker).into_iter().collect(),
                "no flag to add or freeze to remove was found",
            ),
            (Some(_), _) => (Vec::new(), "the pair is undecided"),
            (None, _) => (Vec::new(), "the two functions cannot share a module"),
        };
        if suggestions.is_empty() {
            self.text += &format!("No suggestion: {otherwise}.\n\n");
        }
        let (before, mut entries) = (joined.map(pair_module::text).unwrap_or_default(), Vec::new());
        for (rank, suggestion) in (1..).zip(&suggestions) {
            let after = pair_module::text(&suggestion.pair);
            let (verdict, proof) = match suggestion.proof {
                Proof::Complete => ("correct", "proven"),
                Proof::Bounded => ("bounded", "proven within a loop bound"),
            };
            self.text += &format!(
                "Suggestion {rank} ({proof}): {}\n{}\n",
                suggestion.change,
                pair_module::diff(&before, &after)
            );
            if rank == 1 {
                self.text += &format!("With it:\n{after}\n");
            }
            entries.push(json!({"change": suggestion.change, "verdict": verdict, "module": after}));
            self.suggestions.push(after);
        }
        self.json["suggestions"] = entries.into();
    }

    fn at_widths(&mut self, joined: Option<&PairModule>, widths: &[u32], options: &Options) {
        let Some((joined, own)) = joined.and_then(|joined| Some((joined, main_width(joined)?)))
        else {
            self.text += "Other widths: the pair has no integer type to change.\n\n";
            self.json["widths"] = json!([]);
            return;
        };
        self.text += &format!("With i{own} changed:\n");
        let (mut entries, mut first_wrong) = (Vec::new(), None);
        for &width in widths {
            let is_valid = (1..=Exploration::MAX_WIDTH).contains(&width);
            let Some(retyped) = is_valid.then(|| with_width(joined, width)).flatten() else {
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
            let (remarks, module) = (remarks.join("; "), pair_module::text(&retyped));
            self.text += &format!(
                "  i{width}: {}{}{remarks}\n",
                report.verdict.name(),
                if remarks.is_empty() { "" } else { ": " }
            );
            entries.push(json!({"width": width, "verdict": report.verdict.name(), "reason": remarks, "module": module}));
            if Verdict::of(report.verdict) == Verdict::Wrong {
                first_wrong.get_or_insert(format!("\nThe pair at i{width}:\n{module}"));
            }
            self.widths.push((width, Verdict::of(report.verdict)));
        }
        self.text += &(first_wrong.unwrap_or_default() + "\n");
        self.json["widths"] = entries.into();
    }

    fn narrower(&mut self, joined: &PairModule, time: Duration, options: &Options) {
        let (deadline, own) = (Instant::now() + time, main_width(joined).unwrap_or(0));
        let holds = |&width: &u32| {
            let timeout = deadline.saturating_duration_since(Instant::now());
            with_width(joined, width).filter(|_| !timeout.is_zero()).is_some_and(|narrow| {
                let report = verify(
                    narrow.sides()[0],
                    narrow.sides()[1],
                    &Options { timeout, ..options.clone() },
                );
                Verdict::of(report.verdict) == Verdict::Correct && report.warnings.is_empty()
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
            self.json["narrower_widths_proven"] = proven.into();
        }
    }
}
