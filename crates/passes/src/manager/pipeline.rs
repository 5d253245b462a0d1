//! A pipeline: the tree of passes that `-passes=` describes.

use super::{Params, Unit};
use crate::{Level, Pass};
use std::fmt;
use theriac_ir::AttrKind;

/// A pass with its parameters.
#[derive(Clone)]
pub struct Step {
    pub pass: &'static Pass,
    pub params: Params,
    pub conditions: Conditions,
}

/// The parameters of the `function<…>(…)` groups around a step, which limit where it runs.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct Conditions {
    /// Only on a function in which an earlier pass of the stage has met a loop.
    pub after_loops: bool,
    /// In a walk of the call graph, not on a function that is about to be inlined at its only call,
    /// since its caller will go through the step too. If it is not inlined after all, it goes
    /// through such steps when the walk is over.
    pub unless_inlined: bool,
}

impl Conditions {
    const AFTER_LOOPS: &str = "after-loops";
    const UNLESS_INLINED: &str = "unless-inlined";

    /// Adds those among a group's parameters. Any others are opt's, and tune only its caches.
    pub(super) fn with(self, group: &str) -> Conditions {
        let has = |name| group.split(['<', ';', '>']).any(|param| param == name);
        Conditions {
            after_loops: self.after_loops || has(Self::AFTER_LOOPS),
            unless_inlined: self.unless_inlined || has(Self::UNLESS_INLINED),
        }
    }

    pub(super) fn satisfy(self, required: Conditions) -> bool {
        (self.after_loops || !required.after_loops)
            && (self.unless_inlined || !required.unless_inlined)
    }

    fn names(self) -> Vec<&'static str> {
        let all =
            [(Self::UNLESS_INLINED, self.unless_inlined), (Self::AFTER_LOOPS, self.after_loops)];
        all.into_iter().filter(|each| each.1).map(|each| each.0).collect()
    }
}

/// A part of a pipeline that is complete before the next part starts.
#[derive(Clone)]
pub enum Stage {
    /// A module pass or, inside [`Stage::CallGraph`], a call-graph pass.
    Pass(Step),
    /// Function and loop passes. Each function goes through them independently of the others.
    #[doc(alias = "ModuleToFunctionPassAdaptor")]
    Functions(Vec<Step>),
    /// Stages that each component of the call graph goes through after all that it calls.
    #[doc(alias = "ModuleToPostOrderCGSCCPassAdaptor")]
    CallGraph(Vec<Stage>),
}

#[derive(Clone, Default)]
pub struct Pipeline {
    pub stages: Vec<Stage>,
}

/// Two steps are equal if they do the same where they run.
impl PartialEq for Step {
    fn eq(&self, other: &Step) -> bool {
        std::ptr::eq(self.pass, other.pass) && self.params == other.params
    }
}

impl Step {
    /// False for a function that asks not to be optimized. A pass across functions has to look for
    /// `optnone` itself.
    pub fn applies_to(&self, unit: Unit) -> bool {
        self.pass.is_required
            || !matches!(unit, Unit::Function(view) if view.function_has(AttrKind::OptNone))
    }
}

impl Pipeline {
    /// The steps, if none of them needs to see more than one function.
    pub fn function_steps(&self) -> Option<&[Step]> {
        match &self.stages[..] {
            [] => Some(&[]),
            [Stage::Functions(steps)] => Some(steps),
            _ => None,
        }
    }
}

fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pass = match &self.params.0[..] {
            [] => self.pass.name.to_owned(),
            params => format!("{}<{}>", self.pass.name, params.join(";")),
        };
        match self.pass.level() {
            Level::Loop => write!(out, "loop({pass})"),
            _ => out.write_str(&pass),
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stage::Pass(step) => step.fmt(out),
            Stage::Functions(steps) => {
                let group = |steps: &[Step]| match steps[0].conditions.names().join(";") {
                    names if names.is_empty() => format!("function({})", list(steps)),
                    names => format!("function<{names}>({})", list(steps)),
                };
                let groups: Vec<String> =
                    steps.chunk_by(|a, b| a.conditions == b.conditions).map(group).collect();
                out.write_str(&list(&groups))
            }
            Stage::CallGraph(stages) => write!(out, "cgscc({})", list(stages)),
        }
    }
}

/// A pipeline displays in the syntax of `-passes=`.
impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&list(&self.stages))
    }
}
