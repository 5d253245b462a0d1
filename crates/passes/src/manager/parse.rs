//! The syntax of `-passes=`.
//!
//! Nesting says where a pass may stand, and which function passes follow the call graph. Apart from
//! that it only groups, so neighbouring function passes always end up in one stage.

use super::{Conditions, Params, Pipeline, Stage, Step};
use crate::levels::OptLevel;
use crate::{Level, PASSES, Pass};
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

/// Analyses that `require<…>` and `invalidate<…>` may name. The manager computes an analysis
/// when a pass asks for it, and knows when it is out of date, so both do nothing.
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

pub(super) fn check_param(pass: &Pass, param: &str) -> Result<(), String> {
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

fn step(word: &str, (around, conditions): (Level, Conditions)) -> Result<Option<Step>, String> {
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
    if pass.level() < around {
        let group = around.name();
        return Err(format!(
            "'{name}' is not a {group} pass, so it cannot stand inside {group}(...)"
        ));
    }
    let params: Vec<String> =
        params.split(';').filter(|param| !param.is_empty()).map(String::from).collect();
    params.iter().try_for_each(|param| check_param(pass, param))?;
    Ok(Some(Step { pass, params: Params(params), conditions }))
}

/// The pipeline that a word such as `default<O2>` stands for. `None` for any other word.
fn level(word: &str, around: Level) -> Result<Option<Pipeline>, String> {
    let Some(name) = word.strip_prefix("default<").and_then(|rest| rest.strip_suffix('>')) else {
        return Ok(None);
    };
    if around != Level::Module {
        return Err(format!("'{word}' cannot stand inside {}(...)", around.name()));
    }
    let pipeline = Pipeline::parse(&name.parse::<OptLevel>()?.pipeline());
    Ok(Some(pipeline.expect("a level names only passes that exist")))
}

/// The level of the passes that `word(…)` holds.
fn group(word: &str, around: Level) -> Result<Level, String> {
    let level = match word.split('<').next().unwrap_or(word).trim() {
        "module" if around != Level::Loop => Level::Module,
        "cgscc" if around != Level::Loop => Level::CallGraph,
        "devirt" if around == Level::CallGraph => Level::CallGraph,
        "function" if around != Level::Loop => Level::Function,
        "loop" | "loop-mssa" => Level::Loop,
        _ => {
            return Err(format!(
                "'{word}' cannot hold passes here; use function(...) or loop(...)"
            ));
        }
    };
    Ok(level.max(around))
}

fn push_step(stages: &mut Vec<Stage>, step: Step) {
    match (step.pass.level(), stages.last_mut()) {
        (Level::Module | Level::CallGraph, _) => stages.push(Stage::Pass(step)),
        (_, Some(Stage::Functions(steps))) => steps.push(step),
        _ => stages.push(Stage::Functions(vec![step])),
    }
}

/// Adds the steps of one `cgscc(…)`, or a step that stands outside any. Function passes cannot tell
/// in which order functions are visited, so only a call-graph pass calls for a walk of the graph.
fn push_group(stages: &mut Vec<Stage>, steps: Vec<Step>) {
    if steps.iter().any(|step| step.pass.level() == Level::CallGraph) {
        let mut inner = Vec::new();
        steps.into_iter().for_each(|step| push_step(&mut inner, step));
        stages.push(Stage::CallGraph(inner));
    } else {
        steps.into_iter().for_each(|step| push_step(stages, step));
    }
}

impl Pipeline {
    pub fn parse(text: &str) -> Result<Pipeline, PipelineError> {
        let (mut stages, mut steps) = (Vec::new(), Vec::new());
        // What holds inside each open parenthesis.
        let mut groups: Vec<(Level, Conditions)> = Vec::new();
        let innermost =
            |groups: &[_]| groups.last().copied().unwrap_or((Level::Module, Conditions::default()));
        let mut rest = text.trim_start();
        let error_at = |rest: &str, message: String| PipelineError {
            column: text.len() - rest.len() + 1,
            message,
        };
        while !rest.is_empty() {
            let (word, after) = rest.split_at(rest.find([',', '(', ')']).unwrap_or(rest.len()));
            let (around, conditions) = innermost(&groups);
            if let Some(inside) = after.strip_prefix('(') {
                let level = group(word, around).map_err(|message| error_at(rest, message))?;
                groups.push((level, conditions.with(word)));
                rest = inside;
                continue;
            }
            match level(word.trim(), around).map_err(|message| error_at(rest, message))? {
                Some(level) => stages.extend(level.stages),
                None => steps.extend(
                    step(word.trim(), (around, conditions))
                        .map_err(|message| error_at(rest, message))?,
                ),
            }
            rest = after;
            while let Some(outside) = rest.strip_prefix(')') {
                groups.pop().ok_or_else(|| error_at(rest, "this ')' closes nothing".to_owned()))?;
                rest = outside.trim_start();
            }
            if innermost(&groups).0 == Level::Module {
                push_group(&mut stages, std::mem::take(&mut steps));
            }
            rest = match rest.strip_prefix(',') {
                Some("") => return Err(error_at("", "expected a pass after ','".to_owned())),
                Some(next) => next,
                None if rest.is_empty() => rest,
                None => return Err(error_at(rest, "expected ','".to_owned())),
            };
        }
        match groups.is_empty() {
            true => Ok(Pipeline { stages }),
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
    fn neighbouring_function_passes_share_a_stage() {
        for (text, tree) in [
            ("dce,module(function(require<aa>,gvn)),cgscc(dce)", "function(dce,gvn,dce)"),
            (
                "dce,globaldce,loop(loop-rotate)",
                "function(dce),globaldce,function(loop(loop-rotate))",
            ),
            (
                "cgscc(no-op-cgscc,dce,function(gvn<no-pre>)),dce",
                "cgscc(no-op-cgscc,function(dce,gvn<no-pre>)),function(dce)",
            ),
            (
                "function<eager-inv>(dce,function<after-loops>(gvn,function<unless-inlined>(dce)))",
                "function(dce),function<after-loops>(gvn),function<unless-inlined;after-loops>(dce)",
            ),
            ("no-op-cgscc,dce", "cgscc(no-op-cgscc),function(dce)"),
        ] {
            assert_eq!(Pipeline::parse(text).unwrap().to_string(), tree);
        }
    }

    #[test]
    fn an_unknown_pass_lists_those_that_exist() {
        let error = error("dce,sink");
        assert_eq!(error.column, 5);
        assert!(error.message.starts_with("unknown pass name 'sink'; the passes are: adce, "));
    }

    #[test]
    fn malformed_pipelines_are_refused_where_they_go_wrong() {
        for (text, column) in [
            ("function(dce", 13),
            ("dce)", 4),
            ("dce,", 5),
            ("dce<x>", 1),
            ("loop(dce)", 6),
            ("function(globaldce)", 10),
            ("cgscc(module(globaldce))", 14),
            ("function(no-op-cgscc)", 10),
            ("dce(dce)", 1),
            ("dce,default<O4>", 5),
            ("function(default<O2>)", 10),
            ("function(dce)dce", 14),
        ] {
            assert_eq!(error(text).column, column, "{text}");
        }
    }
}
