use std::fmt;
use std::hash::Hasher;

use siphasher::sip128::{Hasher128, SipHasher};
use theriac_combine::{BUILTIN_SOURCES, builtin_rules};
use theriac_rules::{FORMAT_VERSION, Rule, Source, Table, TypeSet};

#[cfg(feature = "verify")]
use theriac_prove::{Options, Report, Verdict, families, prove_every_width};

use crate::{Error, Pipeline};

/// The first words of a record of proofs, with the version of its format.
const RECORD: &str = "theriac-proofs 3 ";
/// These differ only in that none has a proof for all widths.
const RECORD_2: &str = "theriac-proofs 2 ";
/// These do not say at which types the rules were proven.
const OLD_RECORD: &str = "theriac-proofs 1 ";

/// A file of rules, all of them proven, for [`Pipeline::with_rules`].
///
/// A rule is proven for all integer widths where that can be decided. Otherwise it is proven at the
/// widths 1 to 64 and 128, and at each float format, as far as the solver gets in its time. It fires
/// only at the types where it is proven.
///
/// Proving needs the `verify` feature. A program without it loads the rules with a record of
/// proofs that was made earlier, as by its build script.
#[derive(Clone)]
pub struct Rules {
    rules: Vec<Rule>,
    /// How a record of this text goes on after its version.
    key: String,
}

fn digest(text: &str) -> String {
    let mut hasher = SipHasher::new();
    hasher.write(text.as_bytes());
    format!("{:032x}", hasher.finish128().as_u128())
}

fn no_proof(name: &str) -> Error {
    let cause = "there is no proof of this text by this version of Theriac";
    Error::in_file(format_args!("{name}: error: {cause}"))
}

/// Reads the rules, and checks their types. The error lists every fault.
pub(crate) fn check(sources: &[Source]) -> Result<Vec<Rule>, Error> {
    theriac_rules::check(sources).map_err(|errors| {
        let position = errors.first().map(|first| (first.line as usize, first.column as usize));
        Error::new(errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"), position)
    })
}

impl Rules {
    /// Reads and proves the rules in `text`. `name` is for messages. If one is refuted, the error
    /// has a `@src` and a `@tgt` that show why.
    ///
    /// ```
    /// use theriac::{Module, Pipeline, Rules};
    ///
    /// let text = "version 1
    ///     rule cube-parity: and(mul(mul(x, x), x), 1) => and(x, 1)";
    /// let rules = Rules::prove("my.rules", text)?;
    /// let mut module = Module::parse("parity.ll", "
    ///     define i8 @parity(i8 %x) {
    ///       %square = mul i8 %x, %x
    ///       %cube = mul i8 %square, %x
    ///       %r = and i8 %cube, 1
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
        Rules::proven_by(name, text, |family| {
            let parse = |pair: &str| theriac_text::parse("pair", pair.as_bytes()).ok();
            prove_every_width(family, &Options::default()).replayed(parse)
        })
    }

    /// As [`Rules::prove`], with `prove` to give the report on each rule's family.
    #[cfg(feature = "verify")]
    pub(crate) fn proven_by(
        name: &str,
        text: &str,
        prove: impl Fn(&[Rule]) -> Report + Sync,
    ) -> Result<Rules, Error> {
        use rayon::prelude::*;

        let rules = Rules::read(name, text)?;
        let proof = |family: &[Rule]| match prove(family) {
            Report { verdict: Verdict::Proven, types, .. } => Ok(types),
            report => {
                let position = Some((family[0].line as usize, 1));
                Err(Error::new(report.describe(&family[0]).trim_end(), position))
            }
        };
        let families: Vec<&[Rule]> = families(&rules.rules).collect();
        let proofs: Vec<_> = families.into_par_iter().with_max_len(1).map(proof).collect();
        let types = proofs.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
        rules.limited_to(types).ok_or_else(|| no_proof(name))
    }

    /// One line that says that this very text was proven by this version of Theriac, and at which
    /// types.
    pub fn proofs(&self) -> String {
        let sets = self.rules.iter().filter_map(|rule| rule.proven_types.as_deref().cloned());
        let line = format!("{RECORD}{}{}", self.key, TypeSet::list(&sets.collect::<Vec<_>>()));
        format!("{line} {}\n", digest(&line))
    }

    /// Reads the rules in `text` without proving them again. `proofs` must hold what
    /// [`Rules::proofs`] gave for the same text, and may hold the records of other files.
    ///
    /// The record guards against mistakes, not against forgery. One from Theriac 0.1 lists no
    /// types, so the rules are proven again, or refused without the `verify` feature.
    ///
    /// ```
    /// let text = "version 1 rule wrong: add(x, 1) => x";
    /// let error = theriac::Rules::with_proofs("my.rules", text, "").unwrap_err();
    /// assert!(error.to_string().contains("no proof"));
    /// ```
    pub fn with_proofs(name: &str, text: &str, proofs: &str) -> Result<Rules, Error> {
        if let Some(rules) = Rules::recorded(name, text, proofs)? {
            return Ok(rules);
        }
        if !proofs.lines().any(|line| line.starts_with(OLD_RECORD)) {
            return Err(no_proof(name));
        }
        #[cfg(feature = "verify")]
        return Rules::prove(name, text);
        #[cfg(not(feature = "verify"))]
        Err(Error::in_file(format_args!(
            "{}; make the record again with a build that can prove",
            no_proof(name)
        )))
    }

    /// As [`Rules::with_proofs`], but gives `None` if `proofs` has no record that suffices.
    pub fn recorded(name: &str, text: &str, proofs: &str) -> Result<Option<Rules>, Error> {
        let rules = Rules::read(name, text)?;
        let types = proofs.lines().rev().find_map(|line| {
            let (record, check) = line.rsplit_once(' ')?;
            TypeSet::parse_list(rules.types_in(record).filter(|_| digest(record) == check)?)
        });
        Ok(types.and_then(|types| rules.limited_to(types)))
    }

    /// `proofs` with this record in place of any other of the same text.
    pub fn added_to(&self, proofs: &str) -> String {
        let others = proofs.lines().filter(|line| self.types_in(line).is_none());
        others.flat_map(|line| [line, "\n"]).collect::<String>() + &self.proofs()
    }

    /// What follows the key, if this is a record of the same text.
    fn types_in<'a>(&self, record: &'a str) -> Option<&'a str> {
        record.strip_prefix(RECORD).or(record.strip_prefix(RECORD_2))?.strip_prefix(&self.key)
    }

    fn limited_to(mut self, types: Vec<TypeSet>) -> Option<Rules> {
        let fits = types.len() == self.rules.len();
        for (rule, types) in self.rules.iter_mut().zip(types) {
            rule.proven_types = Some(Box::new(types));
        }
        fits.then_some(self)
    }

    fn read(name: &str, text: &str) -> Result<Rules, Error> {
        let prelude = BUILTIN_SOURCES[0];
        let rules = check(&[prelude, Source { name, text }])?;
        let version = env!("CARGO_PKG_VERSION");
        let source = digest(&format!("{version} {FORMAT_VERSION}\0{}\0{text}", prelude.text));
        Ok(Rules { rules, key: format!("{source} ") })
    }

    /// These rules, and after them those of `others` or else the built-in ones.
    fn ahead_of(&self, others: Option<&Table>) -> Table {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_version_2_is_read_and_replaced() {
        let text = "version 1 rule parity: and(mul(x, x), 1) => and(x, 1)";
        let line = format!("theriac-proofs 2 {}0-19", Rules::read("my.rules", text).unwrap().key);
        let record = format!("{line} {}\n", digest(&line));
        let rules = Rules::with_proofs("my.rules", text, &record).unwrap();
        assert!(
            rules.proofs().starts_with("theriac-proofs 3 ") && rules.proofs().contains(" 0-19 ")
        );
        assert_eq!(rules.added_to(&record), rules.proofs());
    }
}
