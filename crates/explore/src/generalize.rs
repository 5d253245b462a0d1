//! Makes a general, proven rule of one example of a fold.
//!
//! 1. `structure` finds a rule for just the example, with the precautions that a rule needs.
//! 2. `skeleton` makes its constants symbols, and opens its types.
//! 3. `holes` finds the result's constants as formulas of the pattern's.
//! 4. `search` has `learn` guess the condition, until the prover has no counterexample.
//! 5. The flags that the proof does not need are dropped, and the target's are put back.
//! 6. `other_form` looks for instances that instcombine changes so that the rule misses them.

mod holes;
mod other_form;
mod search;
mod skeleton;
mod structure;

pub(crate) use structure::possible_facts;

use std::time::{Duration, Instant};

use theriac_base::{Flags, Op};
use theriac_combine::Probe;
use theriac_ir::{DominatorTree, View};
use theriac_prove::{Options, Report, Verdict, prove, prove_every_width};
use theriac_rules::{FORMAT_VERSION, Rule, Source};

use crate::export::view;
use crate::fold::{Draft, Fold, Written, with_prelude};
use search::{Found, most_general};
use structure::Shaper;

/// Nearly every wrong guess is refuted at these widths, and quickly.
const QUICK_WIDTH: u32 = 6;
/// The longest time for one choice of types.
const PROOF_TIME: Duration = Duration::from_secs(1);
/// A proof at every width takes up to this many times the limit for one.
const PROOF_STEPS: u32 = 10;

/// A rule that the prover has proven.
#[derive(Clone)]
pub struct ProvenRule {
    /// From the word `rule` on.
    pub text: String,
    /// It fires only at the types where it is proven.
    pub rule: Rule,
    pub report: Report,
}

pub struct Generalization {
    pub rule: ProvenRule,
    pub reach: Reach,
}

/// How much a rule covers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    General,
    /// It is general, but the solver did not finish at the example's own types.
    NarrowTypes,
    /// It is only for the example's own constants and types.
    Example {
        /// Whether the search ended because time ran out.
        is_cut_short: bool,
    },
}

impl Reach {
    pub fn is_general(self) -> bool {
        !matches!(self, Reach::Example { .. })
    }
}

/// The time limits of one search.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub deadline: Instant,
}

impl Budget {
    pub fn new(timeout: Duration) -> Budget {
        Budget { deadline: Instant::now() + timeout.min(Duration::from_secs(1 << 30)) }
    }

    pub fn left(self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// When one of so many parts of the time that is left will be over.
    pub fn part(self, parts: u32) -> Instant {
        Instant::now() + self.left() / parts
    }

    fn options(self) -> Options {
        let timeout = (self.left() / PROOF_STEPS).clamp(PROOF_TIME / PROOF_STEPS, PROOF_TIME);
        Options { timeout, ..Options::default() }
    }

    pub fn prove_quickly(self, family: &[Rule]) -> Verdict {
        prove(family, &Options { max_width: QUICK_WIDTH, ..self.options() }).verdict
    }

    /// One choice of types gets at least `patience`.
    pub fn prove_fully(self, family: &[Rule], patience: Duration) -> Report {
        let options = self.options();
        prove_every_width(family, &Options { timeout: options.timeout.max(patience), ..options })
    }
}

impl ProvenRule {
    fn new(Written { text, mut rule }: Written, report: Report) -> Result<ProvenRule, Verdict> {
        rule.proven_types = report.types.first().cloned().map(Box::new);
        match report.verdict {
            Verdict::Proven => Ok(ProvenRule { text, rule, report }),
            verdict => Err(verdict),
        }
    }

    /// Proves a draft whose types are written out, which takes one query.
    pub(crate) fn exact(draft: &Draft, timeout: Duration) -> Option<ProvenRule> {
        let (written, options) = (draft.written()?, Options { timeout, ..Options::default() });
        let report = prove_every_width(std::slice::from_ref(&written.rule), &options);
        ProvenRule::new(written, report).ok()
    }

    /// Whether it applies to the value that the function returns, once it is proven at those types.
    pub fn applies(&self, view: View) -> bool {
        applies_to_result(view, &Rule { proven_types: None, ..self.rule.clone() })
    }
}

pub(crate) fn applies_to_result(view: View, rule: &Rule) -> bool {
    let result = view.operands(view.terminator(view.entry())).first().copied();
    let dominators = DominatorTree::new(view.function);
    result.is_some_and(|x| x.is_local() && Probe::new(rule).savings(view, &dominators, x).is_some())
}

/// A name such as `icmp-of-add-lshr`, from the outermost operations of the pattern.
pub(crate) fn name_for(fold: &Fold) -> String {
    let ops = fold.pattern().into_iter().rev().filter_map(|index| fold.nodes[index].op());
    let mut names: Vec<String> = ops.map(|op| op.name().replace('.', "-")).take(3).collect();
    names.insert(1, if names.len() > 1 { "of" } else { "fold" }.into());
    names.join("-")
}

/// A second rule, if instcombine leaves many instances of the `first` in a form that it misses.
pub fn generalize_other_form(first: &ProvenRule, timeout: Duration) -> Option<ProvenRule> {
    let modules = other_form::missed_instance(&first.rule)?;
    let (views, name) = (modules.each_ref().map(view), format!("{}-2", first.rule.name));
    let Generalization { rule, reach } = generalize(views, Some(&name), timeout).ok()?;
    let text = format!("version {FORMAT_VERSION}\n{}{}", first.text, rule.text);
    let is_valid = with_prelude(Source { name: "rules", text: &text }).is_some();
    (reach == Reach::General && rule.applies(views[1]) && is_valid).then_some(rule)
}

/// Makes a rule of the pair. Its pattern is `canonical`, which is `source` as instcombine leaves it.
/// The error says why there is no rule.
pub fn generalize(
    [source, canonical, target]: [View; 3],
    name: Option<&str>,
    timeout: Duration,
) -> Result<Generalization, String> {
    let cannot = |cause| format!("a rule cannot state this fold: {cause}");
    let original = structure::lift(source, target).map_err(cannot)?;
    // What instcombine has already made as good as the target is no pattern.
    let is_pattern = |fold: &Fold| {
        let size = fold.size(fold.root);
        size > fold.size(fold.result) || size >= original.size(original.root)
    };
    let is_inferred = |op: Op, flag| {
        !original
            .pattern()
            .into_iter()
            .map(|index| &original.nodes[index])
            .any(|node| node.op() == Some(op) && node.flags.contains(flag))
    };
    let budget = Budget::new(timeout);
    let attempt = |fold: Fold, view| {
        let applies =
            |draft: &Draft| draft.written().is_some_and(|x| applies_to_result(view, &x.rule));
        let name = name.map_or_else(|| name_for(&fold), str::to_owned);
        generalize_fold(&name, fold, (&applies, &is_inferred), budget)
    };
    // instcombine may have dropped a flag that the fold needs.
    let combined =
        structure::lift(canonical, target).ok().filter(|x| is_pattern(x) && *x != original);
    let found = combined.and_then(|fold| attempt(fold, canonical).ok());
    found.map_or_else(|| attempt(original.clone(), source), Ok)
}

/// What is known of where a fold came from: whether a draft applies there, and whether a flag of an
/// operation is one that instcombine inferred from this example's constants.
pub(crate) type Origin<'a> = (&'a dyn Fn(&Draft) -> bool, &'a dyn Fn(Op, Flags) -> bool);

pub(crate) fn generalize_fold(
    name: &str,
    mut fold: Fold,
    (applies, is_inferred): Origin,
    budget: Budget,
) -> Result<Generalization, String> {
    let with_flags = fold.clone();
    fold.new_nodes().into_iter().for_each(|index| fold.nodes[index].flags = Flags::NONE);
    if Draft::exact(name, fold.clone().shared()).written().is_none() {
        return Err("a rule cannot state this fold: it is past the limits of one".into());
    }
    let timeout = budget.left().max(PROOF_TIME);
    let shaper = Shaper { name, timeout: &|| budget.left() / 4 };
    let mut draft = shaper.sound(&fold, applies).ok_or(
        "no rule is proven even for these constants and types; the pair may owe its proof to \
         attributes or assumptions that a rule cannot ask about, or need a longer timeout",
    )?;
    let shaper = Shaper { name, timeout: &|| (budget.left() / 20).min(PROOF_TIME) };
    shaper.abstract_operations(&mut draft);
    shaper.drop_flags(&mut draft, is_inferred);

    if let Some(Found { rule, reaches_example, .. }) = most_general(&draft, &with_flags, budget) {
        let reach = if reaches_example { Reach::General } else { Reach::NarrowTypes };
        return Ok(Generalization { rule, reach });
    }
    let reach = Reach::Example { is_cut_short: budget.left().is_zero() };
    shaper.drop_flags(&mut draft, |_, _| true);
    let rule = ProvenRule::exact(&draft, timeout).ok_or("its rule is not proven in time")?;
    Ok(Generalization { rule, reach })
}
