//! The one table of passes.

use crate::diagnostics::{print_cost, refuse_unlowered, verify};
use crate::{Loops, PassContext, Scc, ipo, loops, scalar};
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
    Pass::new("adce", "ADCEPass", Function(scalar::adce::run)),
    Pass::new("always-inline", "AlwaysInlinerPass", PassKind::Module(ipo::always_inline::run))
        .required(),
    Pass::new(
        "argpromotion",
        "ArgumentPromotionPass",
        PassKind::Module(ipo::argument_promotion::run),
    ),
    Pass::new("constmerge", "ConstantMergePass", PassKind::Module(ipo::constant_merge::run)),
    Pass::new(
        "constraint-elimination",
        "ConstraintEliminationPass",
        Function(scalar::constraint_elimination::run),
    ),
    Pass::new(
        "correlated-propagation",
        "CorrelatedValuePropagationPass",
        Function(scalar::correlated_propagation::run),
    ),
    Pass::new("dce", "DCEPass", Function(scalar::dce::run)),
    Pass::new(
        "deadargelim",
        "DeadArgumentEliminationPass",
        PassKind::Module(ipo::dead_arguments::run),
    ),
    Pass::new("dse", "DSEPass", Function(scalar::dse::run)),
    Pass::new("early-cse", "EarlyCSEPass", Function(scalar::early_cse::run))
        .with_params(&["memssa"]),
    Pass::new(
        "elim-avail-extern",
        "EliminateAvailableExternallyPass",
        PassKind::Module(ipo::available_externally::run),
    ),
    Pass::new("function-attrs", "PostOrderFunctionAttrsPass", CallGraph(ipo::function_attrs::run))
        .with_params(ipo::function_attrs::PARAMS),
    Pass::new("globaldce", "GlobalDCEPass", PassKind::Module(ipo::global_dce::run)),
    Pass::new("globalopt", "GlobalOptPass", PassKind::Module(ipo::global_opt::run)),
    Pass::new("gvn", "GVNPass", Function(scalar::gvn::run)).with_params(scalar::gvn::PARAMS),
    Pass::new("indvars", "IndVarSimplifyPass", Loop(loops::indvars::run))
        .with_params(loops::indvars::PARAMS),
    Pass::new("inferattrs", "InferFunctionAttrsPass", PassKind::Module(ipo::infer_attrs::run)),
    Pass::new("inline", "InlinerPass", CallGraph(ipo::inliner::run))
        .with_params(ipo::inliner::PARAMS),
    Pass::new("instcombine", "InstCombinePass", Function(scalar::combine::instcombine))
        .with_params(&["only-edited", "verify-fixpoint", "max-iterations="]),
    Pass::new("instsimplify", "InstSimplifyPass", Function(scalar::combine::instsimplify)),
    Pass::new("ipsccp", "IPSCCPPass", PassKind::Module(ipo::ipsccp::run))
        .with_params(ipo::ipsccp::PARAMS),
    Pass::new("jump-threading", "JumpThreadingPass", Function(scalar::jump_threading::run)),
    Pass::new("lcssa", "LCSSAPass", Function(loops::lcssa::run)),
    Pass::new("licm", "LICMPass", Loop(loops::licm::run)).with_params(loops::licm::PARAMS),
    Pass::new("loop-deletion", "LoopDeletionPass", Loop(loops::deletion::run)),
    Pass::new("loop-idiom", "LoopIdiomRecognizePass", Loop(loops::idiom::run)),
    Pass::new("loop-rotate", "LoopRotatePass", Loop(loops::rotate::run))
        .with_params(&["header-duplication", "prepare-for-lto"]),
    Pass::new("loop-simplify", "LoopSimplifyPass", Function(loops::simplify::run)),
    Pass::new("loop-unroll", "LoopUnrollPass", Function(loops::unroll::run))
        .with_params(loops::unroll::PARAMS),
    Pass::new("loop-unroll-full", "LoopFullUnrollPass", Loop(loops::full_unroll::run))
        .with_params(loops::full_unroll::PARAMS),
    Pass::new("loop-vectorize", "LoopVectorizePass", Function(loops::vectorize::run))
        .with_params(loops::vectorize::PARAMS),
    Pass::new(
        "lower-constant-intrinsics",
        "LowerConstantIntrinsicsPass",
        Function(scalar::lower_constant_intrinsics::run),
    ),
    Pass::new("lower-expect", "LowerExpectIntrinsicPass", Function(scalar::lower_expect::run)),
    Pass::new("mem2reg", "PromotePass", Function(scalar::mem2reg::run)),
    Pass::new("memcpyopt", "MemCpyOptPass", Function(scalar::memcpyopt::run)),
    Pass::new("no-op-cgscc", "NoOpCGSCCPass", CallGraph(|_, _| {})).required(),
    Pass::new("no-op-function", "NoOpFunctionPass", Function(|_, _| {})).required(),
    Pass::new("no-op-module", "NoOpModulePass", PassKind::Module(|_, _| {})).required(),
    Pass::new("print<cost-model>", "CostModelPrinterPass", Function(print_cost::run)).required(),
    Pass::new("reassociate", "ReassociatePass", Function(scalar::reassociate::run)),
    Pass::new("refuse-unlowered", "RefuseUnloweredPass", PassKind::Module(refuse_unlowered::run))
        .required(),
    Pass::new("sccp", "SCCPPass", Function(scalar::sccp::run)),
    Pass::new("simple-loop-unswitch", "SimpleLoopUnswitchPass", Loop(loops::unswitch::run))
        .with_params(loops::unswitch::PARAMS),
    Pass::new("simplifycfg", "SimplifyCFGPass", Function(scalar::simplifycfg::run))
        .with_params(scalar::simplifycfg::PARAMS),
    Pass::new("sroa", "SROAPass", Function(scalar::sroa::run))
        .with_params(&["modify-cfg", "preserve-cfg"]),
    Pass::new(
        "switch-to-lookup",
        "SwitchToLookupPass",
        PassKind::Module(ipo::switch_to_lookup::run),
    ),
    Pass::new("tailcallelim", "TailCallElimPass", Function(scalar::tail_calls::run)),
    Pass::new("verify", "VerifierPass", Function(verify::run)).required(),
    Pass::new("x86-prepare", "X86PreparePass", Function(scalar::x86_prepare::run)),
];
