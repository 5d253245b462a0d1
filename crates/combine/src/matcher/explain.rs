//! Says why a rule does not apply.

use std::fmt::Write;

use theriac_analysis::Query;
use theriac_ir::{DominatorTree, Value, View};
use theriac_rules::{NodeId, Rule, RuleSet, Table};

use super::terms::Prefilter;
use super::{Miss, attempt, candidates};
use crate::Expression;
use crate::log::place;

/// Gives a line for each instruction whose opcode the pattern of the rule `name` starts with.
pub fn why_not(view: View, dominators: &DominatorTree, table: &Table, name: &str) -> String {
    let roots: Vec<_> = table
        .rules()
        .filter(|rule| rule.name == name)
        .map(|rule| rule.node(rule.root).kind.op())
        .collect();
    let mut text = String::new();
    for inst in dominators.reverse_postorder().iter().flat_map(|&block| view.function.insts(block))
    {
        if roots.contains(&Some(view.op(inst))) {
            let query = Query::new(view).with_dominators(dominators).at(inst);
            let _ = writeln!(
                text,
                "{}: {name}: {}",
                place(view, inst),
                explain(query, inst, table, name)
            );
        }
    }
    text
}

fn explain(query: Query, inst: Value, table: &Table, name: &str) -> String {
    let root = Expression::of(query.view, inst);
    let trees = [RuleSet::SIMPLIFY, RuleSet::COMBINE]
        .into_iter()
        .filter_map(|set| table.tree(set, root.op));
    let mut nearest = ((0, 0), "its operands do not have the pattern's shape".to_owned());
    let forms_in = |tree| candidates::list(table, tree, query.view, root, Prefilter::ShapeOnly);
    for form in trees.flat_map(forms_in) {
        let rule = table.rule(form.rule);
        if rule.name == name {
            match attempt(rule, form, root, query) {
                Ok(_) => return "it applies, but this pass does not use it".into(),
                Err(miss) => nearest = nearest.max(describe(miss, rule)),
            }
        }
    }
    nearest.1
}

/// How near the rule came, and what stopped it.
fn describe(miss: Miss, rule: &Rule) -> ((u8, usize), String) {
    let name = |id: NodeId| match (rule.node(id).name.as_str(), rule.node(id).kind.op()) {
        ("", Some(op)) => format!("the `{}`", op.name()),
        ("", None) => "a constant".to_owned(),
        (name, _) => format!("`{name}`"),
    };
    match miss {
        Miss::Shape => ((1, 0), "an operand is not of the kind that the pattern asks for".into()),
        Miss::Flags(id, flags) => {
            let flags: Vec<_> = flags.iter().map(|(_, name)| name).collect();
            ((2, 0), format!("{} lacks `{}`", name(id), flags.join(" ")))
        }
        Miss::Types => ((3, 0), "the types do not fit the rule".into()),
        Miss::Literal(id) => ((4, 0), format!("{} does not have the pattern's value", name(id))),
        Miss::Condition(index) => {
            ((5, index), format!("`{}` is false", rule.conditions[index].text))
        }
        Miss::Unproven => ((6, 0), "it is not proven at these types".into()),
        Miss::Result => {
            ((7, 0), "the result cannot be built for these lanes or this predicate".into())
        }
        Miss::Forbidden => {
            ((6, 1), "`strictfp`, `noimplicitfloat` or a non-integral pointer forbids it".into())
        }
        Miss::Cost { added, removed } => (
            (8, 0),
            format!("it would add {added} instructions, and other uses let only {removed} go"),
        ),
    }
}
