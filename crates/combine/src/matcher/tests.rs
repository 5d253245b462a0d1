//! The matcher is outside the proofs, so each rule is also run on an example made from its pattern.

mod compare;
mod cycles;
mod example;

use theriac_analysis::Query;
use theriac_ir::{DominatorTree, Editor, Function, Module, View};
use theriac_rules::{Kinds, Rule, RuleSet, Source, Table};

use super::{Match, Miss, Prefilter, candidates};
use crate::{BUILTIN_SOURCES, Expression, Log, Scratch, builtin_rules, instcombine};
use compare::assert_refines;
use example::{Example, Shape, asks_about_values};

const TRIES: usize = 30_000;
/// Random operands seldom have the facts that a rule needs, so such a rule gets fewer tries.
const TRIES_WITH_FACTS: usize = 120;
/// Some rules give only poison, or are licensed to give another value.
const FIRINGS: usize = 20;

fn module() -> Module {
    let text = "target datalayout = \"n8:16:32:64\"\ndefine void @example() {\n  ret void\n}";
    theriac_text::parse("example.ll", text.as_bytes()).unwrap()
}

/// The function after instcombine, and the warnings of that run.
fn combined(example: &Example, table: &Table, scratch: &mut Scratch) -> (Function, String) {
    let (mut function, mut log) = (example.function.clone(), Log::default());
    let dominators = DominatorTree::new(&function);
    instcombine(
        &mut Editor::new(example.cx, &mut function),
        &mut Default::default(),
        &dominators,
        table,
        scratch,
        &mut log,
    );
    (function, log.text)
}

/// Tries the forms of one rule that the decision tree offers, and builds the result.
fn fire(table: &Table, index: u32, example: &Example) -> Result<Function, Miss> {
    let (view, rule) = (View::new(example.cx, &example.function), table.rule(index));
    let plain = if rule.simplifies() { RuleSet::SIMPLIFY } else { RuleSet::COMBINE };
    let root = Expression::of(view, example.root);
    let tree =
        table.tree(table.set(&rule.set).unwrap_or(plain), root.op).ok_or(Miss::Shape(rule.root))?;
    let (query, mut miss) = (Query::new(view).at(example.root), Miss::Shape(rule.root));
    let offered = |prefilter| candidates::list(table, tree, view, root, prefilter);
    for form in offered(Prefilter::ShapeOnly).into_iter().filter(|form| form.rule == index) {
        match Match::new(rule, form, root, query).run(rule, form) {
            Ok(rewrite) => {
                assert!(
                    offered(Prefilter::Full).contains(&form),
                    "{} is filtered out",
                    rule.full_name()
                );
                let mut changed = example.function.clone();
                let mut editor = Editor::new(example.cx, &mut changed);
                let result = rewrite.build(&mut editor, example.root);
                editor.replace(example.root, result);
                return Ok(changed);
            }
            Err(found) if !matches!(miss, Miss::Condition(_)) => miss = found,
            Err(_) => {}
        }
    }
    Err(miss)
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Outcome {
    Unmatched,
    /// It got as far as a condition that only an analysis can meet.
    LacksFact,
    Fired {
        is_compared: bool,
    },
}

/// Goes on until the rule has fired on an example whose result is pinned down, if there is one.
fn check_family(module: &Module, members: &[(u32, &Rule)], scratch: &mut Scratch) -> Outcome {
    let (table, mut rng) =
        (builtin_rules(), fastrand::Rng::with_seed(members[0].1.name.len() as u64));
    let (mut near_misses, mut firings) = (0, 0);
    for _ in 0..TRIES {
        let (index, rule) = members[rng.usize(..members.len())];
        let Some(example) = Example::new(module, rule, Shape::PLAIN, &mut rng) else { continue };
        match fire(table, index, &example) {
            Ok(changed) => {
                let name = rule.full_name();
                let (combined, warning) = combined(&example, table, scratch);
                assert_eq!(warning, "", "on the example of {name}");
                assert_refines(&example, &combined, &format!("instcombine after {name}"), &mut rng);
                if assert_refines(&example, &changed, &name, &mut rng) {
                    return Outcome::Fired { is_compared: true };
                }
                firings += 1;
            }
            Err(Miss::Condition(index)) if asks_about_values(rule, rule.conditions[index].expr) => {
                near_misses += 1
            }
            Err(_) => {}
        }
        if near_misses == TRIES_WITH_FACTS || firings == FIRINGS {
            break;
        }
    }
    match (firings, near_misses) {
        (0, 0) => Outcome::Unmatched,
        (0, _) => Outcome::LacksFact,
        _ => Outcome::Fired { is_compared: false },
    }
}

#[test]
fn each_rule_fires_on_an_example_and_keeps_its_value() {
    let (module, mut scratch) = (module(), Scratch::default());
    let rules: Vec<_> = (0..).zip(builtin_rules().rules()).collect();
    let families = rules.chunk_by(|a, b| a.1.name == b.1.name);
    let outcomes: Vec<_> = families
        .map(|members| (members[0].1, check_family(&module, members, &mut scratch)))
        .collect();
    let with = |wanted, is_counted: &dyn Fn(&Rule) -> bool| -> Vec<&str> {
        let entries = outcomes.iter().filter(|entry| entry.1 == wanted && is_counted(entry.0));
        entries.map(|entry| entry.0.name.as_str()).collect()
    };
    let (unmatched, short_of_facts) =
        (with(Outcome::Unmatched, &|_| true), with(Outcome::LacksFact, &|_| true));
    assert!(unmatched.is_empty(), "these match no example of their own: {unmatched:?}");
    assert!(short_of_facts.len() * 100 < outcomes.len(), "these lack a fact: {short_of_facts:?}");

    let is_exact_float = |rule: &Rule| {
        rule.licence().is_empty() && rule.types.iter().any(|ty| ty.kinds == Kinds::FLOAT)
    };
    let [compared, skipped] =
        [true, false].map(|is_compared| with(Outcome::Fired { is_compared }, &is_exact_float));
    println!("{} float rules were compared, and not {skipped:?}", compared.len());
    assert!(skipped.len() * 10 < compared.len(), "these were not compared: {skipped:?}");
}

#[test]
fn remembered_walks_find_what_fresh_ones_do() {
    let (module, mut rng) = (module(), fastrand::Rng::with_seed(1));
    // Only the built-in table itself has its walks remembered.
    let copy = Table::from_bytes(builtin_rules().bytes().to_vec().into());
    let mut found_count = 0;
    for rule in builtin_rules().rules().chain(builtin_rules().rules()) {
        let Some(example) = Example::new(&module, rule, Shape::PLAIN, &mut rng) else { continue };
        let view = View::new(example.cx, &example.function);
        for root in view.all_insts().map(|inst| Expression::of(view, inst)) {
            for set in [RuleSet::SIMPLIFY, RuleSet::COMBINE] {
                let Some(tree) = copy.tree(set, root.op) else { continue };
                let [remembered, fresh] = [builtin_rules(), &copy]
                    .map(|table| candidates::list(table, tree, view, root, Prefilter::Full));
                assert_eq!(remembered, fresh, "on an example of {}", rule.full_name());
                found_count += fresh.len();
            }
        }
    }
    assert!(found_count > copy.rules().count());
}

#[test]
fn the_compiled_table_holds_the_rules_of_the_files() {
    let mut checked = theriac_rules::check(BUILTIN_SOURCES).unwrap();
    checked.sort_by_key(|rule| (!rule.simplifies(), rule.marks.late));
    let compiled = builtin_rules().rules().map(|rule| Rule { proven_types: None, ..rule.clone() });
    assert!(checked.into_iter().eq(compiled));
}

/// Compiles a table of these rules alone, without the built-in ones.
fn table_of(rules: &str) -> Table {
    let source = Source { name: "test.rules", text: &format!("version 1\n{rules}") };
    Table::new(&theriac_rules::check(&[source]).unwrap())
}
