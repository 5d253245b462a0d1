//! Hooks, through which a client watches and steers a run.

use super::{Report, Step};
use crate::diagnostics::verify;
use std::time::Duration;
use theriac_ir::{Context, Fixpoint, Function, Module, View};

/// The IR that a pass runs on.
#[derive(Clone, Copy)]
pub enum Unit<'a> {
    Module(&'a Module),
    /// A component of the call graph.
    Scc(&'a Context, &'a [Function]),
    Function(View<'a>),
}

impl<'a> Unit<'a> {
    pub fn functions(self) -> impl Iterator<Item = View<'a>> {
        let (cx, functions) = match self {
            Unit::Module(module) => (&module.context, &module.functions[..]),
            Unit::Scc(cx, functions) => (cx, functions),
            Unit::Function(view) => (view.cx, std::slice::from_ref(view.function)),
        };
        functions.iter().map(move |function| View::new(cx, function))
    }

    /// The name that opt's logs give it.
    pub fn name(self) -> String {
        let names = self.functions().map(|view| String::from_utf8_lossy(&view.global().name));
        match self {
            Unit::Module(_) => "[module]".to_owned(),
            Unit::Scc(..) => format!("({})", names.collect::<Vec<_>>().join(", ")),
            Unit::Function(_) => names.collect(),
        }
    }
}

/// The versions that a function went through in one stage of function passes.
pub struct History<'a> {
    pub original: Function,
    pub changes: Vec<Change<'a>>,
}

/// A run of one pass that changed a function.
pub struct Change<'a> {
    pub step: &'a Step,
    /// The fixpoint that the pass started from. To repeat the change, a client must supply it again.
    pub fixpoint: Fixpoint,
    pub result: Function,
}

/// Something that is told of each pass. Its methods are called from many threads at once, unless it
/// asks for order. It makes the run fail by putting an error into the report.
#[doc(alias = "PassInstrumentation")]
pub trait Hook: Sync {
    /// Whether passes must run on one thread, with each function through a stage before the next.
    fn needs_order(&self) -> bool {
        false
    }

    /// Whether [`Hook::after_function`] and [`Hook::after_module`] are wanted. That costs a copy of
    /// what each pass works on.
    fn needs_history(&self) -> bool {
        false
    }

    /// Returns false to skip the pass. The hooks that were added later are then not asked.
    fn before_pass(&self, _: &Step, _: Unit) -> bool {
        true
    }

    fn after_pass(&self, _: &Step, _: Unit, _elapsed: Duration, _: &mut Report) {}

    /// Called once a function is through a stage of function passes, even if one of them failed.
    /// The module has the bodies from before that stage.
    fn after_function(&self, _: &Module, _: &History, _: &mut Report) {}

    /// Called once a module pass has succeeded, or a call-graph pass on all the components of one
    /// height, with the module before and after. What the bodies began to call may not be declared.
    fn after_module(&self, _: &Step, _: [&Module; 2], _: &mut Report) {}
}

/// `-time-passes`.
pub(super) struct TimePasses;

impl Hook for TimePasses {
    fn after_pass(&self, step: &Step, _: Unit, elapsed: Duration, report: &mut Report) {
        *report.times.entry(step.pass.name).or_default() += elapsed;
    }
}

/// `-verify-each`.
pub(super) struct VerifyEach;

impl Hook for VerifyEach {
    fn after_pass(&self, step: &Step, unit: Unit, _: Duration, report: &mut Report) {
        if report.error.is_none() {
            let in_globals = || match unit {
                Unit::Module(module) => verify::fault_in_globals(module, step.pass.name),
                _ => None,
            };
            let in_bodies = unit.functions().find_map(|view| verify::fault(view, step.pass.name));
            report.error = in_bodies.or_else(in_globals);
        }
    }
}
