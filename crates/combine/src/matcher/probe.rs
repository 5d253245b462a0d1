//! Tries one rule on an instruction, and changes nothing.

use theriac_analysis::Query;
use theriac_ir::{DominatorTree, Value, View};
use theriac_rules::{Form, Rule};

use super::Match;
use crate::Expression;

pub struct Probe<'a> {
    rule: &'a Rule,
    forms: Vec<Form>,
}

impl<'a> Probe<'a> {
    pub fn new(rule: &'a Rule) -> Probe<'a> {
        Probe { rule, forms: Form::all_of(0, rule).collect() }
    }

    /// How many instructions the rule saves at `inst`, if it applies there, whatever other rules do.
    pub fn savings(&self, view: View, dominators: &DominatorTree, inst: Value) -> Option<isize> {
        let rule = self.rule;
        if rule.node(rule.root).kind.op() != Some(view.op(inst)) {
            return None;
        }
        let query = Query::new(view).with_dominators(dominators).at(inst);
        let mut attempt = Match::new(rule, *self.forms.first()?, Expression::of(view, inst), query);
        let rewrite = self.forms.iter().find_map(|&form| attempt.run(rule, form).ok())?;
        Some(attempt.savings(&rewrite))
    }
}
