//! The matcher is outside the proofs, so each rule is also run on an example made from its pattern.

mod example;

use theriac_analysis::{Query, fold_constant};
use theriac_base::Op;
use theriac_ir::{DominatorTree, Editor, Function, Module, Value, View};
use theriac_rules::{Rule, RuleSet, Table};

use super::{Miss, Sieve, attempt, candidates};
use crate::{BUILTIN_SOURCES, Expression, Log, Scratch, builtin_rules, instcombine};
use example::{Example, asks_about_values};

const TRIES: usize = 30_000;
/// Random operands seldom have the facts that a rule needs, so such a rule gets fewer tries.
const TRIES_WITH_FACTS: usize = 120;
const INPUTS: usize = 6;

fn module() -> Module {
    let text = "target datalayout = \"n8:16:32:64\"\ndefine void @example() {\n  ret void\n}";
    theriac_text::parse("example.ll", text.as_bytes()).unwrap()
}

/// What the function stores. `None` where that is not pinned down, or the function traps.
fn run(view: View, arguments: &[Value]) -> Option<Value> {
    let mut values = arguments.to_vec();
    values.resize(view.value_count(), Value::FALSE);
    for inst in view.all_insts() {
        let known =
            |&operand: &Value| if operand.is_local() { values[operand.index()] } else { operand };
        let (op, operands): (_, Vec<_>) =
            (view.op(inst), view.operands(inst).iter().map(known).collect());
        if op == Op::Store {
            return Some(operands[0]);
        }
        let result =
            fold_constant(view, op, view.ty(inst), view.flags(inst), view.detail(inst), &operands)?;
        values[inst.index()] =
            Some(result).filter(|&result| !op.is_division() || !view.cx.is_poison(result))?;
    }
    None
}

fn assert_refines(example: &Example, changed: &Function, what: &str, rng: &mut fastrand::Rng) {
    let (before, after) =
        (View::new(example.cx, &example.function), View::new(example.cx, changed));
    // A float operation has a choice of results.
    if example.has_floats {
        return;
    }
    for _ in 0..INPUTS {
        let arguments = example.random_arguments(rng);
        let expected =
            run(before, &arguments).filter(|&value| !example.cx.is_undef_or_poison(value));
        if let Some((expected, found)) = expected.zip(run(after, &arguments)) {
            assert_eq!(found, expected, "{what}, on {arguments:?}");
        }
    }
}

/// Tries the forms of one rule that the decision tree offers, and builds the result.
fn fire(table: &Table, index: u32, example: &Example) -> Result<Function, Miss> {
    let (view, rule) = (View::new(example.cx, &example.function), table.rule(index));
    let plain = if rule.simplifies() { RuleSet::SIMPLIFY } else { RuleSet::COMBINE };
    let root = Expression::of(view, example.root);
    let tree = table.tree(table.set(&rule.set).unwrap_or(plain), root.op).ok_or(Miss::Shape)?;
    let (query, mut miss) = (Query::new(view).at(example.root), Miss::Shape);
    let offered = |sieve| candidates::list(table, tree, view, root, sieve);
    for form in offered(Sieve::Coarse).into_iter().filter(|form| form.rule == index) {
        match attempt(rule, form, root, query) {
            Ok(rewrite) => {
                assert!(offered(Sieve::Fine).contains(&form), "{} is sieved out", rule.full_name());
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

/// Whether the rule fired, or else got as far as a condition that only an analysis can meet.
fn check_family(module: &Module, members: &[(u32, &Rule)], scratch: &mut Scratch) -> Option<bool> {
    let (table, mut rng) =
        (builtin_rules(), fastrand::Rng::with_seed(members[0].1.name.len() as u64));
    let mut near_misses = 0;
    for _ in 0..TRIES {
        let (index, rule) = members[rng.usize(..members.len())];
        let Some(example) = Example::new(module, rule, &mut rng) else { continue };
        match fire(table, index, &example) {
            Ok(changed) => {
                assert_refines(&example, &changed, &rule.full_name(), &mut rng);
                let (mut combined, mut log) = (example.function.clone(), Log::default());
                let dominators = DominatorTree::new(&combined);
                instcombine(
                    &mut Editor::new(example.cx, &mut combined),
                    &dominators,
                    table,
                    scratch,
                    &mut log,
                );
                assert_eq!(log.text, "", "on the example of {}", rule.full_name());
                assert_refines(
                    &example,
                    &combined,
                    &format!("instcombine after {}", rule.full_name()),
                    &mut rng,
                );
                return Some(true);
            }
            Err(Miss::Condition(index)) if asks_about_values(rule, rule.conditions[index].expr) => {
                near_misses += 1
            }
            Err(_) => {}
        }
        if near_misses == TRIES_WITH_FACTS {
            break;
        }
    }
    (near_misses > 0).then_some(false)
}

#[test]
fn each_rule_fires_on_an_example_and_instcombine_ends_there() {
    let (module, mut scratch) = (module(), Scratch::default());
    let rules: Vec<_> = (0..).zip(builtin_rules().rules()).collect();
    let families = rules.chunk_by(|a, b| a.1.name == b.1.name);
    let outcomes: Vec<_> = families
        .map(|members| (&members[0].1.name, check_family(&module, members, &mut scratch)))
        .collect();
    let with = |wanted| {
        outcomes.iter().filter(|entry| entry.1 == wanted).map(|entry| entry.0).collect::<Vec<_>>()
    };
    let (unmatched, short_of_facts) = (with(None), with(Some(false)));
    println!(
        "{} of {} matched, but lacked a fact: {short_of_facts:?}",
        short_of_facts.len(),
        outcomes.len()
    );
    assert!(unmatched.is_empty(), "these match no example of their own: {unmatched:?}");
    assert!(short_of_facts.len() * 100 < outcomes.len());
}

#[test]
fn remembered_walks_find_what_fresh_ones_do() {
    let (module, mut rng) = (module(), fastrand::Rng::with_seed(1));
    // Only the built-in table itself has its walks remembered.
    let copy = Table::from_bytes(builtin_rules().bytes().to_vec().into());
    let mut found_count = 0;
    for rule in builtin_rules().rules().chain(builtin_rules().rules()) {
        let Some(example) = Example::new(&module, rule, &mut rng) else { continue };
        let view = View::new(example.cx, &example.function);
        for root in view.all_insts().map(|inst| Expression::of(view, inst)) {
            for set in [RuleSet::SIMPLIFY, RuleSet::COMBINE] {
                let Some(tree) = copy.tree(set, root.op) else { continue };
                let [remembered, fresh] = [builtin_rules(), &copy]
                    .map(|table| candidates::list(table, tree, view, root, Sieve::Fine));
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
    assert!(checked.iter().eq(builtin_rules().rules()));
}

#[test]
fn a_cycle_ends_as_soon_each_time_with_a_warning_that_names_its_rules() {
    let text = "version 1
        rule there canonical: xor(x, int_min) => add(x, int_min)
        rule back canonical: add(x, int_min) => xor(x, int_min)";
    let table = Table::new(
        &theriac_rules::check(&[theriac_rules::Source { name: "loop.rules", text }]).unwrap(),
    );
    let source = "define i8 @f(i8 %x) {\n  %r = xor i8 %x, -128\n  ret i8 %r\n}";
    let mut module = theriac_text::parse("loop.ll", source.as_bytes()).unwrap();
    let (dominators, mut log) = (DominatorTree::new(&module.functions[0]), Log::default());
    let mut editor = Editor::new(&module.context, &mut module.functions[0]);
    for _ in 0..2 {
        let (before, root) = (editor.value_count(), editor.all_insts().next().unwrap());
        // An edit, or the second run would find the function settled.
        let operands = editor.operands(root).to_vec();
        editor.set_operands(root, &operands);
        instcombine(&mut editor, &dominators, &table, &mut Scratch::default(), &mut log);
        assert_eq!(editor.value_count() - before, 540);
    }
    assert_eq!(editor.all_insts().count(), 2);
    assert!(
        ["warning", "@f", "rule there", "rule back"].iter().all(|part| log.text.contains(part)),
        "{}",
        log.text
    );
}
