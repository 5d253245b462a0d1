//! The syntax of `-passes=`. Every pass works on one function, so nesting only groups.

use super::{Pipeline, Step};
use crate::{PASSES, Params, Pass};
use std::fmt;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PipelineError {
    /// Counted from 1.
    pub column: usize,
    pub message: String,
}

impl fmt::Display for PipelineError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in the pipeline at column {}: {}", self.column, self.message)
    }
}

impl std::error::Error for PipelineError {}

/// Analyses that `require<…>` and `invalidate<…>` may name. Passes compute what they need, so
/// both do nothing.
const ANALYSES: [&str; 11] = [
    "aa",
    "all",
    "assumptions",
    "domtree",
    "loops",
    "memdep",
    "memoryssa",
    "opt-remark-emit",
    "postdomtree",
    "scalar-evolution",
    "target-ir",
];

fn check_param(pass: &Pass, param: &str) -> Result<(), String> {
    let is_known = pass.params.iter().any(|known| match param.strip_prefix(known) {
        Some(number) if known.ends_with('=') => number.parse::<u32>().is_ok(),
        _ => !known.ends_with('=') && param.strip_prefix("no-").unwrap_or(param) == *known,
    });
    match pass.params {
        _ if is_known => Ok(()),
        [] => Err(format!("'{}' takes no parameters, but was given '{param}'", pass.name)),
        known => Err(format!(
            "invalid parameter '{param}' of '{}'; it takes: {}",
            pass.name,
            known.join(", ")
        )),
    }
}

fn step(word: &str, in_loop: bool) -> Result<Option<Step>, String> {
    let find = |name| PASSES.iter().find(|pass| pass.name == name);
    let (name, params) = match word.strip_suffix('>').and_then(|word| word.split_once('<')) {
        Some(split) if find(word).is_none() => split,
        _ => (word, ""),
    };
    if matches!(name, "require" | "invalidate") && ANALYSES.contains(&params) {
        return Ok(None);
    }
    let Some(pass) = find(name) else {
        let names: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
        return Err(format!("unknown pass name '{word}'; the passes are: {}", names.join(", ")));
    };
    if in_loop && !pass.is_loop_pass {
        return Err(format!("'{name}' is not a loop pass, so it cannot stand inside loop(...)"));
    }
    let params: Vec<String> =
        params.split(';').filter(|param| !param.is_empty()).map(String::from).collect();
    params.iter().try_for_each(|param| check_param(pass, param))?;
    Ok(Some(Step { pass, params: Params(params) }))
}

impl Pipeline {
    pub fn parse(text: &str) -> Result<Pipeline, PipelineError> {
        let mut steps = Vec::new();
        // For each open parenthesis, whether it holds loop passes.
        let mut groups: Vec<bool> = Vec::new();
        let mut rest = text.trim_start();
        let error_at = |rest: &str, message: String| PipelineError {
            column: text.len() - rest.len() + 1,
            message,
        };
        while !rest.is_empty() {
            let (word, after) = rest.split_at(rest.find([',', '(', ')']).unwrap_or(rest.len()));
            let in_loop = groups.last() == Some(&true);
            if let Some(inside) = after.strip_prefix('(') {
                groups.push(match word.split('<').next().unwrap_or(word).trim() {
                    "module" | "cgscc" | "function" if !in_loop => false,
                    "loop" | "loop-mssa" => true,
                    _ => {
                        return Err(error_at(
                            rest,
                            format!(
                                "'{word}' cannot hold passes here; use function(...) or loop(...)"
                            ),
                        ));
                    }
                });
                rest = inside;
                continue;
            }
            steps.extend(step(word.trim(), in_loop).map_err(|message| error_at(rest, message))?);
            rest = after;
            while let Some(outside) = rest.strip_prefix(')') {
                groups.pop().ok_or_else(|| error_at(rest, "this ')' closes nothing".to_owned()))?;
                rest = outside.trim_start();
            }
            rest = match rest.strip_prefix(',') {
                Some("") => return Err(error_at("", "expected a pass after ','".to_owned())),
                Some(next) => next,
                None if rest.is_empty() => rest,
                None => return Err(error_at(rest, "expected ','".to_owned())),
            };
        }
        match groups.is_empty() {
            true => Ok(Pipeline { steps }),
            false => Err(error_at("", "expected ')'".to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> PipelineError {
        Pipeline::parse(text).err().expect("the pipeline is refused")
    }

    #[test]
    fn groups_are_flattened() {
        let pipeline =
            Pipeline::parse("dce,module(function(require<aa>,no-op-function)),dce").unwrap();
        let names: Vec<&str> = pipeline.steps.iter().map(|step| step.pass.name).collect();
        assert_eq!(names, ["dce", "no-op-function", "dce"]);
    }

    #[test]
    fn an_unknown_pass_lists_those_that_exist() {
        let error = error("dce,licm");
        assert_eq!(error.column, 5);
        assert!(error.message.starts_with("unknown pass name 'licm'; the passes are: dce, "));
    }

    #[test]
    fn malformed_pipelines_are_refused_where_they_go_wrong() {
        for (text, column) in [
            ("function(dce", 13),
            ("dce)", 4),
            ("dce,", 5),
            ("dce<x>", 1),
            ("loop(dce)", 6),
            ("dce(dce)", 1),
            ("function(dce)dce", 14),
        ] {
            assert_eq!(error(text).column, column, "{text}");
        }
    }
}
