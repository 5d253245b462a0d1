//! Turns the text of rule files into checked rules.

use rustc_hash::FxHashMap;

use crate::definitions::Definitions;
use crate::error::Span;
use crate::lints::lint;
use crate::lower::lower_rule;
use crate::syntax::{Items, parse_file};
use crate::table::shadowed;
use crate::{Error, Rule, Source};

/// Reads and checks rule files. The rules come in the order of the files. The first file is the
/// prelude; each of the others sees the `pattern`s and `def`s of all, and its own hide the rest.
pub fn check(sources: &[Source]) -> Result<Vec<Rule>, Vec<Error>> {
    let (mut items, mut problems) = (Items::default(), Vec::new());
    for (index, source) in sources.iter().enumerate() {
        parse_file(source.text, index as u32, &mut items, &mut problems);
    }
    let definitions = Definitions::new(&items.definitions, &mut problems);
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
