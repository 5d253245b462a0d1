//! A rule as a lit file with the tests that LLVM's InstCombine contributor guide asks for.
//!
//! The matcher says whether the rule applies to a test, and instcombine gives its CHECK lines.

mod basic;
mod negative;
mod variants;

use std::collections::BTreeSet;

use theriac_combine::builtin_rules;
use theriac_rules::{Rule, Table};

use super::case::Case;
use super::check_lines::with_check_lines;
use super::{comment, function, identifier};

/// So many members of a family get a basic test. The first gets all the others too.
const MAX_MEMBERS: usize = 12;

const HEADER: &str = "; RUN: opt < %s -passes=instcombine -S | FileCheck %s

; The CHECK lines show what Theriac's instcombine gives with the fold. For a patch, have
; llvm/utils/update_test_checks.py write them again, before the change and after it.
";

struct Test<'a> {
    /// What follows the rule's name in the function's.
    name: String,
    note: String,
    /// `None` if no function was found that does what the note says.
    case: Option<Case<'a>>,
}

impl<'a> Test<'a> {
    fn new(name: impl Into<String>, note: impl Into<String>, case: Case<'a>) -> Test<'a> {
        Test { name: name.into(), note: note.into(), case: Some(case) }
    }
}

fn tests_of<'a>(family: &'a [Rule], table: &Table) -> Result<Vec<Test<'a>>, String> {
    let Rule { name, set, .. } = &family[0];
    if !set.is_empty() {
        return Err(format!("{name} belongs to {set}, not to instcombine"));
    }
    let mut members = family.iter().filter_map(|rule| basic::find(rule, table)).take(MAX_MEMBERS);
    let basic =
        members.next().ok_or_else(|| format!("no function was found that {name} applies to"))?;
    let mut tests = vec![Test::new("", &basic.rule.instance, basic.clone())];
    tests.extend(members.map(|case| Test::new("_form", &case.rule.instance, case)));
    tests.extend(variants::of(&basic));
    tests.extend(negative::of(&basic));
    Ok(tests)
}

/// The text of a lit file for these families. The error says why one has no tests.
pub fn export_tests(families: &[&[Rule]]) -> Result<String, String> {
    let is_builtin =
        |rule: &Rule| builtin_rules().rules().any(|x| x.name == rule.name && x.file == rule.file);
    let own: Vec<&Rule> = families.iter().filter(|x| !is_builtin(&x[0])).flat_map(|&x| x).collect();
    let all = || own.iter().copied().chain(builtin_rules().rules()).cloned().collect::<Vec<_>>();
    let extended = (!own.is_empty()).then(|| Table::new(&all()));
    let table = extended.as_ref().unwrap_or(builtin_rules());

    let (mut declarations, mut names, mut parts) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for family in families {
        for Test { name, note, case } in tests_of(family, table)? {
            let Some(case) = case else {
                parts.push(comment(&note));
                continue;
            };
            let stem = identifier(case.rule) + &name;
            let mut numbered =
                [stem.clone()].into_iter().chain((2..).map(|n| format!("{stem}{n}")));
            let name =
                numbered.find(|name| names.insert(name.clone())).expect("numbers do not run out");
            let Some(mut module) = case.module(&name) else { continue };
            let before = function::text(&module);
            function::combine(&mut module, table, case.rule);
            declarations.extend(case.declarations());
            parts.push(comment(&note) + &with_check_lines(&before, &function::text(&module)));
        }
    }
    let declarations =
        Some(declarations.into_iter().collect::<String>()).filter(|all| !all.is_empty());
    Ok([HEADER.to_owned()]
        .into_iter()
        .chain(declarations)
        .chain(parts)
        .collect::<Vec<_>>()
        .join("\n"))
}
