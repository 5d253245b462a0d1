//! The one table of passes.

use crate::PassContext;
use theriac_ir::Editor;

pub struct Pass {
    /// As `-passes=` spells it.
    pub name: &'static str,
    /// As opt's logs spell it.
    pub class_name: &'static str,
    /// What may stand between `<` and `>`. A name also allows `no-name`; `name=` takes a number.
    pub params: &'static [&'static str],
    /// It may stand inside `loop(...)`. It is still given the whole function.
    pub is_loop_pass: bool,
    /// It changes nothing, so it runs on `optnone` functions and past a bisect limit too.
    pub is_required: bool,
    pub run: fn(&mut Editor, &mut PassContext),
}

const fn pass(
    name: &'static str,
    class_name: &'static str,
    run: fn(&mut Editor, &mut PassContext),
) -> Pass {
    Pass { name, class_name, params: &[], is_loop_pass: false, is_required: false, run }
}

/// In alphabetical order.
pub static PASSES: &[Pass] = &[
    pass("dce", "DCEPass", crate::dce::run),
    Pass { params: &["memssa"], ..pass("early-cse", "EarlyCSEPass", crate::early_cse::run) },
    Pass {
        params: &["pre", "load-pre", "split-backedge-load-pre", "memdep", "memoryssa"],
        ..pass("gvn", "GVNPass", crate::gvn::run)
    },
    Pass {
        params: &["verify-fixpoint", "max-iterations="],
        ..pass("instcombine", "InstCombinePass", crate::combine::instcombine)
    },
    pass("instsimplify", "InstSimplifyPass", crate::combine::instsimplify),
    pass("lcssa", "LCSSAPass", crate::loops::lcssa::run),
    Pass {
        is_loop_pass: true,
        ..pass("loop-deletion", "LoopDeletionPass", crate::loops::deletion::run)
    },
    Pass {
        is_loop_pass: true,
        ..pass("loop-idiom", "LoopIdiomRecognizePass", crate::loops::idiom::run)
    },
    Pass {
        params: &["header-duplication", "prepare-for-lto"],
        is_loop_pass: true,
        ..pass("loop-rotate", "LoopRotatePass", crate::loops::rotate::run)
    },
    pass("loop-simplify", "LoopSimplifyPass", crate::loops::simplify::run),
    pass("mem2reg", "PromotePass", crate::mem2reg::run),
    Pass { is_required: true, ..pass("no-op-function", "NoOpFunctionPass", |_, _| {}) },
    Pass {
        is_required: true,
        ..pass("print<cost-model>", "CostModelPrinterPass", crate::print_cost::run)
    },
    Pass {
        params: crate::simplifycfg::PARAMS,
        ..pass("simplifycfg", "SimplifyCFGPass", crate::simplifycfg::run)
    },
    Pass { params: &["modify-cfg", "preserve-cfg"], ..pass("sroa", "SROAPass", crate::sroa::run) },
    Pass { is_required: true, ..pass("verify", "VerifierPass", crate::verify::run) },
    pass("x86-prepare", "X86PreparePass", crate::x86_prepare::run),
];
