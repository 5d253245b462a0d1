//! The one table of passes.

use crate::diagnostics::{print_cost, verify};
use crate::ipo::{always_inline, global_dce};
use crate::loops::{self, Loops};
use crate::scalar::{combine, dce, early_cse, gvn, mem2reg, simplifycfg, sroa, x86_prepare};
use crate::{PassContext, Scc};
use PassKind::{CallGraph, Function, Loop};
use theriac_ir::{Editor, Module};

pub struct Pass {
    /// The name in `-passes=`.
    pub name: &'static str,
    /// The name in opt's logs.
    pub class_name: &'static str,
    /// What may stand between `<` and `>`. A name also allows `no-name`; `name=` takes a number.
    pub params: &'static [&'static str],
    /// Whether it runs on `optnone` functions, and past a bisect limit, too.
    pub is_required: bool,
    pub kind: PassKind,
}

/// What a pass works on, with the function that runs it.
#[derive(Clone, Copy)]
pub enum PassKind {
    Module(fn(&mut Module, &mut PassContext)),
    CallGraph(fn(&mut Scc, &mut PassContext)),
    Function(fn(&mut Editor, &mut PassContext)),
    /// It is given all the loops of a function at once, and is not run where there are none.
    Loop(fn(&mut Editor, &Loops, &mut PassContext)),
}

/// The levels of a pipeline, from the outermost to the innermost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    Module,
    CallGraph,
    Function,
    Loop,
}

impl Level {
    /// The name in `-passes=`.
    pub fn name(self) -> &'static str {
        ["module", "cgscc", "function", "loop"][self as usize]
    }
}

impl Pass {
    pub const fn new(name: &'static str, class_name: &'static str, kind: PassKind) -> Pass {
        Pass { name, class_name, params: &[], is_required: false, kind }
    }

    const fn with_params(self, params: &'static [&'static str]) -> Pass {
        Pass { params, ..self }
    }

    const fn required(self) -> Pass {
        Pass { is_required: true, ..self }
    }

    pub fn level(&self) -> Level {
        match self.kind {
            PassKind::Module(_) => Level::Module,
            CallGraph(_) => Level::CallGraph,
            Function(_) => Level::Function,
            Loop(_) => Level::Loop,
        }
    }
}

/// Every pass, in alphabetical order.
#[doc(alias = "PassRegistry")]
pub static PASSES: &[Pass] = &[
    Pass::new("always-inline", "AlwaysInlinerPass", PassKind::Module(always_inline::run))
        .required(),
    Pass::new("dce", "DCEPass", Function(dce::run)),
    Pass::new("early-cse", "EarlyCSEPass", Function(early_cse::run)).with_params(&["memssa"]),
    Pass::new("globaldce", "GlobalDCEPass", PassKind::Module(global_dce::run)),
    Pass::new("gvn", "GVNPass", Function(gvn::run)).with_params(gvn::PARAMS),
    Pass::new("instcombine", "InstCombinePass", Function(combine::instcombine))
        .with_params(&["verify-fixpoint", "max-iterations="]),
    Pass::new("instsimplify", "InstSimplifyPass", Function(combine::instsimplify)),
    Pass::new("lcssa", "LCSSAPass", Function(loops::lcssa::run)),
    Pass::new("loop-deletion", "LoopDeletionPass", Loop(loops::deletion::run)),
    Pass::new("loop-idiom", "LoopIdiomRecognizePass", Loop(loops::idiom::run)),
    Pass::new("loop-rotate", "LoopRotatePass", Loop(loops::rotate::run))
        .with_params(&["header-duplication", "prepare-for-lto"]),
    Pass::new("loop-simplify", "LoopSimplifyPass", Function(loops::simplify::run)),
    Pass::new("mem2reg", "PromotePass", Function(mem2reg::run)),
    Pass::new("no-op-cgscc", "NoOpCGSCCPass", CallGraph(|_, _| {})).required(),
    Pass::new("no-op-function", "NoOpFunctionPass", Function(|_, _| {})).required(),
    Pass::new("no-op-module", "NoOpModulePass", PassKind::Module(|_, _| {})).required(),
    Pass::new("print<cost-model>", "CostModelPrinterPass", Function(print_cost::run)).required(),
    Pass::new("simplifycfg", "SimplifyCFGPass", Function(simplifycfg::run))
        .with_params(simplifycfg::PARAMS),
    Pass::new("sroa", "SROAPass", Function(sroa::run)).with_params(&["modify-cfg", "preserve-cfg"]),
    Pass::new("verify", "VerifierPass", Function(verify::run)).required(),
    Pass::new("x86-prepare", "X86PreparePass", Function(x86_prepare::run)),
];
