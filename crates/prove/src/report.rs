//! What is known of a rule once the prover has done.

use theriac_base::Flags;
use theriac_ir::Module;
use theriac_rules::{Rule, TypeSet};

use super::{Counterexample, list_widths};
use theriac_verify::Side;

#[derive(Clone, PartialEq, Debug)]
pub enum Verdict {
    /// It is proven at the widths listed, or over the real numbers if there is a licence.
    Proven,
    Refuted(Counterexample),
    /// Nothing meets its conditions.
    Vacuous,
    Unknown(String),
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Proven => "proven",
            Verdict::Refuted(_) => "refuted",
            Verdict::Vacuous => "vacuous",
            Verdict::Unknown(_) => "unknown",
        }
    }
}

/// Where a rule has several types, a width is that of the widest.
#[derive(Clone, PartialEq, Debug)]
pub struct Report {
    pub verdict: Verdict,
    pub widths_proven: Vec<u32>,
    /// The widths without a proof at which random inputs found no fault. If there are `types`,
    /// these are only those of the `tested_types`.
    pub widths_tested: Vec<u32>,
    /// The widths at which it does not fire at some types, for want of a proof.
    pub widths_open: Vec<u32>,
    /// The fast-math flags that allow the rule, if it holds only for real numbers.
    pub licence: Flags,
    /// For each member of the family, all the types at which it is proven. A proof at a sample of
    /// the types leaves this empty.
    pub types: Vec<TypeSet>,
    /// For each member, the types at which it fires without a proof. Empty if there are none.
    pub tested_types: Vec<TypeSet>,
    /// The widest type that a sample was asked for. A member was tried past it only if it has no
    /// narrower form. This is 0 if there are `types`.
    pub sample_width: u32,
}

impl Report {
    pub fn without_widths(verdict: Verdict) -> Report {
        Report {
            verdict,
            widths_proven: Vec::new(),
            widths_tested: Vec::new(),
            widths_open: Vec::new(),
            licence: Flags::NONE,
            types: Vec::new(),
            tested_types: Vec::new(),
            sample_width: 0,
        }
    }

    /// Whether it is proven for integers of every width that it can have.
    pub fn has_all_widths(&self) -> bool {
        !self.types.is_empty()
            && self.types.iter().all(|types| types.integers_up_to() == TypeSet::ANY_WIDTH)
    }

    /// The report for a rule that may fire only where it is proven.
    pub fn without_tested_types(mut self) -> Report {
        if !std::mem::take(&mut self.tested_types).is_empty() {
            self.stop_firing_where_tested();
        }
        self
    }

    pub(super) fn stop_firing_where_tested(&mut self) {
        self.widths_open.append(&mut self.widths_tested);
        self.widths_open.sort_unstable();
        self.widths_open.dedup();
    }

    /// Keeps a refutation only if the checker refutes its pair too, which it does by running it.
    /// `parse` reads a module.
    pub fn replayed(mut self, parse: impl Fn(&str) -> Option<Module>) -> Report {
        let Verdict::Refuted(example) = &self.verdict else { return self };
        let verdict = parse(&example.pair).and_then(|module| {
            let side =
                |name| Some(Side { module: &module, function: module.function_named(name)? });
            Some(
                theriac_verify::verify(
                    side(b"src")?,
                    side(b"tgt")?,
                    &theriac_verify::Options::default(),
                )
                .verdict,
            )
        });
        if verdict != Some(theriac_verify::Verdict::Wrong) {
            let member = &example.member;
            self.verdict = Verdict::Unknown(format!(
                "the proof of {member} fails, but running it shows no fault"
            ));
        }
        self
    }

    /// Whether it is proven at 32 and at 64 bits. `None` if it lacks a form at one of them, as a
    /// rule about `i1` does.
    pub fn covers_machine_words(&self) -> Option<bool> {
        let has_word = |widths: &[u32]| widths.contains(&32) || widths.contains(&64);
        match self.verdict {
            Verdict::Proven if has_word(&self.widths_tested) || has_word(&self.widths_open) => {
                Some(false)
            }
            Verdict::Proven => {
                [32, 64].iter().all(|width| self.widths_proven.contains(width)).then_some(true)
            }
            _ => Some(false),
        }
    }

    pub fn licence_names(&self) -> Vec<&'static str> {
        self.licence.iter().map(|(_, name)| name).collect()
    }

    /// A line about `rule`, and the pair if it is refuted.
    pub fn describe(&self, rule: &Rule) -> String {
        let place = format!("{}:{}", rule.file, rule.line);
        let mut parts = Vec::new();
        match &self.verdict {
            Verdict::Refuted(example) => {
                return format!("{place}: {} is refuted\n{}\n", example.member, example.pair);
            }
            Verdict::Vacuous => parts.push("vacuous: nothing meets its conditions".to_owned()),
            Verdict::Unknown(reason) => parts.push(format!("unknown: {reason}")),
            Verdict::Proven => {}
        }
        if !self.licence.is_empty() {
            parts.push(format!(
                "proven for real numbers only, by licence of {}",
                self.licence_names().join(" ")
            ));
        }
        let lists = [
            ("proven at widths", &self.widths_proven),
            ("only tested at widths", &self.widths_tested),
            (
                "it fires only where it is proven, which leaves out types of widths",
                &self.widths_open,
            ),
        ];
        let is_open = rule.types.iter().any(|ty| ty.fixed.is_none());
        let has_all_widths = is_open && self.has_all_widths();
        parts.extend(has_all_widths.then(|| "proven for all widths".to_owned()));
        for (how, widths) in lists.into_iter().skip(has_all_widths.into()) {
            if !widths.is_empty() {
                parts.push(format!("{how} {}", list_widths(widths)));
            }
        }
        format!("{place}: {} is {}\n", rule.name, parts.join("; "))
    }
}
