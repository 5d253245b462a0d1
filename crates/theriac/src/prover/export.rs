//! Rules as the proofs and the tests that a patch to LLVM needs.

use theriac_explore::{export_proofs, export_tests};
use theriac_prove::{Options, Verdict, families, prove};
use theriac_rules::Rule;

use super::RuleSet;

/// Nearly every fault shows at these widths, and at once.
const CHECKED_WIDTH: u32 = 8;

/// What to make of a rule.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Export {
    /// A `@src` and a `@tgt`, with the constants as arguments and the conditions as `llvm.assume`.
    Proof,
    /// A lit file with the tests that LLVM's InstCombine contributor guide asks for.
    Tests,
}

/// What became of the rules.
#[derive(Clone, Debug)]
pub enum Exported {
    /// The text of one module.
    Module(String),
    /// A rule is wrong, as this report shows.
    Refuted(String),
    /// Why a rule cannot be written so.
    Impossible(String),
}

impl RuleSet {
    /// Writes the rules as `theriac export` does. It looks for a fault in each at up to 8 bits, but
    /// that is no substitute for a [`Prover`](super::Prover).
    ///
    /// ```
    /// use theriac::prover::{Export, Exported, RuleFile, RuleSet};
    ///
    /// let text = "version 1 rule set-bits: and(or(x, A), B) => B if subset(B, A)";
    /// let rules = RuleSet::parse(&[RuleFile::new("my.rules", text)])?;
    /// let Exported::Module(proof) = rules.export(Export::Proof) else { panic!() };
    /// assert!(proof.contains("@src(i8 %x, i8 noundef %A, i8 noundef %B)"));
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn export(&self, kind: Export) -> Exported {
        let families: Vec<&[Rule]> = families(&self.rules).collect();
        let options = Options { max_width: CHECKED_WIDTH, ..Options::default() };
        for family in &families {
            let parse = |pair: &str| theriac_text::parse("pair", pair.as_bytes()).ok();
            let report = prove(family, &options).replayed(parse);
            if matches!(report.verdict, Verdict::Refuted(_)) {
                return Exported::Refuted(report.describe(&family[0]));
            }
        }
        let text = match kind {
            Export::Proof => export_proofs(&families),
            Export::Tests => export_tests(&families),
        };
        text.map_or_else(Exported::Impossible, Exported::Module)
    }
}
