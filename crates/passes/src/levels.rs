//! The optimization levels, each of which stands for a pipeline.

use std::str::FromStr;

#[doc(alias = "OptimizationLevel")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum OptLevel {
    O0,
    O1,
    O2,
    O3,
    Os,
    Oz,
}

use OptLevel::*;

impl FromStr for OptLevel {
    type Err = String;

    fn from_str(name: &str) -> Result<OptLevel, String> {
        let found = [O0, O1, O2, O3, Os, Oz].into_iter().find(|level| format!("{level:?}") == name);
        found.ok_or_else(|| {
            format!("unknown level '{name}'; the levels are O0, O1, O2, O3, Os and Oz")
        })
    }
}

impl OptLevel {
    /// The level's pipeline, in the syntax of `-passes=`.
    #[doc(alias = "buildPerModuleDefaultPipeline")]
    pub fn pipeline(self) -> String {
        if self == O0 {
            return "refuse-unlowered,always-inline".to_owned();
        }
        let threshold = match self {
            O3 => "<threshold=250>",
            Os => "<threshold=50>",
            Oz => "<threshold=5>",
            _ => "",
        };
        format!(
            "refuse-unlowered,globaldce,inferattrs,\
             function(lower-expect,simplifycfg,sroa,early-cse),\
             ipsccp,globalopt,function(instcombine,simplifycfg<switch-range-to-icmp>),\
             cgscc(inline{threshold},function({}),function-attrs),\
             deadargelim,globalopt,elim-avail-extern,globaldce,switch-to-lookup,\
             function({}),globaldce,constmerge",
            self.simplification().join(","),
            self.optimization().join(","),
        )
    }

    /// `pass` at the given levels, and nothing at the others.
    fn only(self, levels: &[OptLevel], pass: &'static str) -> &'static str {
        if levels.contains(&self) { pass } else { "" }
    }

    /// What each function goes through once its calls are inlined, before its callers see it.
    #[doc(alias = "buildFunctionSimplificationPipeline")]
    fn simplification(self) -> Vec<&'static str> {
        const SIMPLIFYCFG: &str = "simplifycfg<switch-range-to-icmp>";
        let above_o1 = |pass| self.only(&[O2, O3, Os, Oz], pass);
        let mut passes = vec![
            "sroa",
            "early-cse<memssa>",
            above_o1("jump-threading"),
            above_o1("correlated-propagation"),
            SIMPLIFYCFG,
            "instcombine",
            above_o1("tailcallelim"),
            SIMPLIFYCFG,
            "reassociate",
            above_o1("constraint-elimination"),
            if self == Oz { "loop-rotate<no-header-duplication>" } else { "loop-rotate" },
            "licm",
            if self == O3 { "simple-loop-unswitch<nontrivial>" } else { "simple-loop-unswitch" },
            SIMPLIFYCFG,
            "instcombine",
            "loop-idiom",
            "indvars",
            "loop-deletion",
            "loop-unroll-full",
            "sroa",
            above_o1("gvn"),
            "sccp",
            "instcombine",
            above_o1("jump-threading"),
            above_o1("correlated-propagation"),
            "adce",
            "memcpyopt",
            above_o1("dse"),
            above_o1("licm"),
            "simplifycfg<switch-range-to-icmp;switch-to-arithmetic;hoist-common-insts;sink-common-insts>",
            "instcombine",
        ];
        passes.retain(|pass| !pass.is_empty());
        passes
    }

    /// What the functions that are left go through at the end. It would hinder inlining.
    #[doc(alias = "buildModuleOptimizationPipeline")]
    fn optimization(self) -> Vec<&'static str> {
        let mut passes = vec![
            "lower-constant-intrinsics",
            if self == Oz { "loop-rotate<no-header-duplication>" } else { "loop-rotate" },
            "loop-deletion",
            self.only(&[O2, O3, Os], "loop-vectorize"),
            "instcombine",
            "simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts>",
            self.only(&[O2, O3, Os, Oz], "loop-unroll"),
            "sroa<preserve-cfg>",
            "instcombine",
            "licm",
            "instsimplify",
            "tailcallelim",
            "simplifycfg<switch-range-to-icmp;switch-to-arithmetic;speculate-unpredictables>",
        ];
        passes.retain(|pass| !pass.is_empty());
        passes
    }
}
