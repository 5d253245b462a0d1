use std::fmt;
use std::hash::Hasher;

use siphasher::sip128::{Hasher128, SipHasher};
use theriac_combine::{BUILTIN_SOURCES, builtin_rules};
use theriac_rules::{FORMAT_VERSION, Rule, Source, Table};

use crate::{Error, Pipeline};

/// The first words of a record of proofs, with the version of its format.
const RECORD: &str = "theriac-proofs 1";

/// A file of rules, all of them proven, for [`Pipeline::with_rules`].
///
/// Proving needs the `verify` feature. A program without it loads the rules with a record of
/// proofs that was made earlier, as by its build script.
#[derive(Clone)]
pub struct Rules {
    rules: Vec<Rule>,
    record: String,
}

impl Rules {
    /// Reads and proves the rules in `text`. `name` is for messages. If one is refuted, the error
    /// has a `@src` and a `@tgt` that show why.
    ///
    /// ```
    /// use theriac::{Module, Pipeline, Rules};
    ///
    /// let text = "version 1
    ///     rule square-parity: and(mul(x, x), 1) => and(x, 1)";
    /// let rules = Rules::prove("my.rules", text)?;
    /// let mut module = Module::parse("parity.ll", "
    ///     define i8 @parity(i8 %x) {
    ///       %square = mul i8 %x, %x
    ///       %r = and i8 %square, 1
    ///       ret i8 %r
    ///     }")?;
    /// "instcombine".parse::<Pipeline>()?.with_rules(&rules).run(&mut module)?;
    /// assert!(module.to_string().contains("and i8 %x, 1"));
    ///
    /// assert!(Rules::with_proofs("my.rules", text, &rules.proofs()).is_ok());
    /// assert!(Rules::prove("my.rules", &text.replace("1)", "2)")).is_err());
    /// # Ok::<(), theriac::Error>(())
    /// ```
    #[cfg(feature = "verify")]
    pub fn prove(name: &str, text: &str) -> Result<Rules, Error> {
        use rayon::prelude::*;
        use theriac_verify::prove::{Options, Verdict, families, prove};

        let rules = Rules::read(name, text)?;
        let failure = |family: &[Rule]| {
            let parse = |pair: &str| theriac_text::parse("pair", pair.as_bytes()).ok();
            let report = prove(family, &Options::default()).replayed(parse);
            let position = Some((family[0].line as usize, 1));
            (report.verdict != Verdict::Proven)
                .then(|| Error::new(report.describe(&family[0]).trim_end(), position))
        };
        let families: Vec<&[Rule]> = families(&rules.rules).collect();
        families.into_par_iter().find_map_first(failure).map_or(Ok(rules), Err)
    }

    /// One line that says that this very text was proven by this version of Theriac.
    pub fn proofs(&self) -> String {
        format!("{}\n", self.record)
    }

    /// Reads the rules in `text` without proving them again. `proofs` must hold what
    /// [`Rules::proofs`] gave for the same text, and may hold the records of other files.
    ///
    /// The record guards against mistakes, not against forgery.
    ///
    /// ```
    /// let text = "version 1 rule wrong: add(x, 1) => x";
    /// let error = theriac::Rules::with_proofs("my.rules", text, "").unwrap_err();
    /// assert!(error.to_string().contains("no proof"));
    /// ```
    pub fn with_proofs(name: &str, text: &str, proofs: &str) -> Result<Rules, Error> {
        let rules = Rules::read(name, text)?;
        if proofs.lines().any(|line| line == rules.record) {
            return Ok(rules);
        }
        let cause = "there is no proof of this text by this version of Theriac";
        Err(Error::new(format_args!("{name}: error: {cause}"), None))
    }

    fn read(name: &str, text: &str) -> Result<Rules, Error> {
        let prelude = BUILTIN_SOURCES[0];
        let rules = theriac_rules::check(&[prelude, Source { name, text }]).map_err(|errors| {
            let position = errors.first().map(|first| (first.line as usize, first.column as usize));
            Error::new(
                errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
                position,
            )
        })?;
        let mut hasher = SipHasher::new();
        let version = env!("CARGO_PKG_VERSION");
        hasher.write(format!("{version} {FORMAT_VERSION}\0{}\0{text}", prelude.text).as_bytes());
        Ok(Rules { rules, record: format!("{RECORD} {:032x}", hasher.finish128().as_u128()) })
    }

    /// These rules, and after them those of `others` or else the built-in ones.
    #[doc(hidden)]
    pub fn ahead_of(&self, others: Option<&Table>) -> Table {
        let others = others.unwrap_or_else(|| builtin_rules()).rules();
        Table::new(&self.rules.iter().chain(others).cloned().collect::<Vec<_>>())
    }
}

impl Pipeline {
    /// Has `instsimplify` and `instcombine` try `rules` before those that they already have.
    pub fn with_rules(mut self, rules: &Rules) -> Pipeline {
        self.settings.rules = Some(rules.ahead_of(self.settings.rules.as_deref()).into());
        self
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.rules.iter().map(Rule::full_name)).finish()
    }
}
