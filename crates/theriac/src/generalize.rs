//! From one example of a fold to a general, proven rule.

use std::fmt;
use std::time::{Duration, Instant};

use theriac_explore::{Generalization, ProvenRule, Reach, generalize_other_form};
use theriac_ir::View;
use theriac_prove::list_widths;
use theriac_rules::FORMAT_VERSION;
use theriac_verify::Side;

use crate::{Checker, Error, Module, Outcome, Pair, Pipeline, Verdict};

/// Makes a rule of a pair, as `theriac generalize` does.
///
/// ```no_run
/// use theriac::{Generalized, Generalizer, Module, Pair};
///
/// let module = Module::parse("pair.ll", "
///     define i8 @src(i8 %x) {\n %a = or i8 %x, 12\n %r = sub i8 %a, 4\n ret i8 %r\n }
///     define i8 @tgt(i8 %x) {\n %a = or i8 %x, 12\n %r = xor i8 %a, 4\n ret i8 %r\n }")?;
/// match Generalizer::new().generalize(Pair::new((&module, "src"), (&module, "tgt"))?)? {
///     Generalized::Rule(rule) => print!("{rule}"),
///     Generalized::Wrong(outcome) => print!("{outcome}"),
///     Generalized::NoRule(reason) => println!("{reason}"),
/// }
/// # Ok::<(), theriac::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Generalizer {
    timeout: Duration,
    name: Option<String>,
}

/// What became of a pair.
#[derive(Clone, Debug)]
pub enum Generalized {
    /// The pair is an instance of this rule.
    Rule(GeneralRule),
    /// The pair has a counterexample.
    Wrong(Box<Outcome>),
    /// Why no rule was proven.
    NoRule(String),
}

/// A proven rule. It displays as a rule file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GeneralRule {
    /// Its name.
    pub name: String,
    /// The rule, under a comment that says where it is proven. A second rule follows it if, with
    /// other constants, instcombine leaves the pattern in another form.
    pub text: String,
    /// False if it is only for the example's own constants and types.
    pub is_general: bool,
    /// What its user should know, such as that time ran out.
    pub notes: Vec<String>,
}

impl Default for Generalizer {
    fn default() -> Self {
        Generalizer { timeout: Duration::from_secs(40), name: None }
    }
}

/// The rule, under a comment on its proof.
pub(crate) fn commented(ProvenRule { text, report, .. }: &ProvenRule) -> String {
    let mut comment = match &report.licence_names()[..] {
        [] if report.has_all_widths() => "# Proven for all widths.".to_owned(),
        [] => format!("# Proven at widths {}.", list_widths(&report.widths_proven)),
        flags => format!("# Proven for real numbers, by licence of {}.", flags.join(" ")),
    };
    if !report.widths_open.is_empty() || !report.widths_tested.is_empty() {
        comment += " `theriac prove` takes longer, and may prove more.";
    }
    format!("{comment}\n{text}")
}

impl Generalizer {
    /// With forty seconds, and a name made of the pattern's operations.
    pub fn new() -> Generalizer {
        Generalizer::default()
    }

    /// After about this long, gives the most general rule that is proven so far.
    pub fn timeout(self, timeout: Duration) -> Generalizer {
        Generalizer { timeout, ..self }
    }

    /// Gives the rule this name, which is made of letters, digits, `-` and `_`.
    pub fn name(self, name: &str) -> Generalizer {
        Generalizer { name: Some(name.to_owned()), ..self }
    }

    /// It is an error if the name is none that a rule can have.
    pub fn generalize(&self, pair: Pair) -> Result<Generalized, Error> {
        let (start, name) = (Instant::now(), self.name.as_deref());
        if let Some(name) = name.filter(|name| !is_rule_name(name)) {
            return Err(Error::new(format_args!("`{name}` cannot be the name of a rule"), None));
        }
        let outcome = Checker::new().timeout(self.timeout / 4).check_pair(pair);
        if outcome.verdict == Verdict::Wrong {
            return Ok(Generalized::Wrong(outcome.into()));
        }
        let combined = combined(pair.source)?;
        let canonical = Side { module: &combined.ir, function: &combined.ir.functions[0] };
        let views = [pair.source, canonical, pair.target].map(Side::view);
        let time = self.timeout.saturating_sub(start.elapsed());
        let found = match theriac_explore::generalize(views, name, time) {
            Ok(found) => found,
            Err(reason) => return Ok(Generalized::NoRule(reason)),
        };
        let time = self.timeout.saturating_sub(start.elapsed()) / 2;
        let second = generalize_other_form(&found.rule, time).map(|rule| {
            format!("\n# With some constants, instcombine leaves this form.\n{}", commented(&rule))
        });
        Ok(Generalized::Rule(GeneralRule {
            name: found.rule.rule.name.clone(),
            text: commented(&found.rule) + &second.unwrap_or_default(),
            is_general: found.reach.is_general(),
            notes: notes(&found, views).map(str::to_owned).collect(),
        }))
    }
}

/// `views` are the source, the source as instcombine leaves it, and the target.
fn notes(found: &Generalization, views: [View; 3]) -> impl Iterator<Item = &'static str> {
    let reach = match found.reach {
        Reach::General => None,
        Reach::NarrowTypes => {
            Some("the rule is not yet proven at the example's types; try `theriac prove`")
        }
        Reach::Example { is_cut_short: true } => {
            Some("time ran out, so the rule is only for this example")
        }
        Reach::Example { .. } => {
            Some("no general rule was proven, so this one is only for this example")
        }
    };
    let [before, after, wanted] = views.map(|view| view.all_insts().count());
    let firing = match [views[0], views[1]].map(|view| found.rule.applies(view)) {
        _ if after < before && after <= wanted => {
            Some("instcombine already shrinks the source this far")
        }
        [_, true] => None,
        [true, false] => Some("instcombine changes the source before the rule sees it"),
        [false, false] => {
            Some("the rule does not fire on the example; `theriac opt --why-not` says why")
        }
    };
    reach.into_iter().chain(firing)
}

fn is_rule_name(name: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    name.starts_with(is_letter)
        && name.chars().all(|c| is_letter(c) || c == '-')
        && !["rule", "def", "pattern", "in"].contains(&name)
}

/// A module with just this function, as instcombine leaves it.
fn combined(side: Side) -> Result<Module, Error> {
    let mut module = Module::from_ir(theriac_explore::isolate(side.module, &[side.function.id()]));
    "instcombine".parse::<Pipeline>()?.run(&mut module)?;
    Ok(module)
}

impl fmt::Display for GeneralRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "version {FORMAT_VERSION}\n\n{}", self.text)
    }
}
