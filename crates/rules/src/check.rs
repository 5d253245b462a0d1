//! From the text of rule files to checked rules.

use rustc_hash::FxHashMap;

use crate::error::{Problem, Span};
use crate::lints::lint;
use crate::lower::{Definitions, lower_rule};
use crate::syntax::{Items, parse_file};
use crate::table::shadowed;
use crate::{Error, Rule, Source};

/// Reads and checks rule files. The rules come in the order of the files; each file sees the
/// `pattern`s and `def`s of all.
pub fn check(sources: &[Source]) -> Result<Vec<Rule>, Vec<Error>> {
    let (mut items, mut problems) = (Items::default(), Vec::new());
    for (index, source) in sources.iter().enumerate() {
        parse_file(source.text, index as u32, &mut items, &mut problems);
    }
    let definitions = definitions(&items, &mut problems);
    let mut rules = Vec::new();
    let mut spans: FxHashMap<&str, Span> = FxHashMap::default();
    for text in &items.rules {
        if spans.insert(text.name, text.span).is_some() {
            problems.push(text.span.problem(format!("there is already a rule `{}`", text.name)));
        }
        match lower_rule(text, &definitions, sources) {
            Ok(lowered) => {
                let message = lowered.iter().find_map(|rule| lint(rule).err());
                match message {
                    Some(message) => problems.push(text.span.problem(message)),
                    None => rules.extend(lowered),
                }
            }
            Err(problem) => problems.push(problem),
        }
    }
    for (late, early) in shadowed(&rules) {
        let Rule { name, file, line, .. } = early;
        let message = format!("this never fires: `{name}` at {file}:{line} always does first");
        problems.push(spans[late.name.as_str()].problem(message));
    }
    if problems.is_empty() {
        return Ok(rules);
    }
    problems.sort_by_key(|problem| (problem.span.source, problem.span.start));
    problems.dedup_by_key(|problem| problem.span);
    problems.truncate(MAX_ERRORS);
    Err(problems.into_iter().map(|problem| problem.locate(sources)).collect())
}

const MAX_ERRORS: usize = 200;

fn definitions<'a>(items: &'a Items<'a>, problems: &mut Vec<Problem>) -> Definitions<'a> {
    let mut definitions = Definitions::default();
    for definition in &items.definitions {
        let alternatives = definitions.entry(definition.name).or_default();
        let is_alternative = alternatives.first().is_none_or(|first| {
            first.is_pattern
                && definition.is_pattern
                && first.span.source == definition.span.source
                && first.parameters.len() == definition.parameters.len()
        });
        match is_alternative {
            true => alternatives.push(definition),
            false => problems
                .push(definition.span.problem(format!("`{}` is already defined", definition.name))),
        }
    }
    definitions
}
