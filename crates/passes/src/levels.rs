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

const SIMPLIFYCFG: &str = "simplifycfg<switch-range-to-icmp>";

fn join(passes: &[&str]) -> String {
    passes.iter().copied().filter(|pass| !pass.is_empty()).collect::<Vec<_>>().join(",")
}

impl OptLevel {
    /// The level's pipeline, in the syntax of `-passes=`.
    #[doc(alias = "buildPerModuleDefaultPipeline")]
    pub fn pipeline(self) -> String {
        let inline = match self {
            O0 => return "refuse-unlowered,always-inline".to_owned(),
            O1 | O2 => "inline",
            O3 => "inline<threshold=250>",
            Os => "inline<threshold=50>",
            Oz => "inline<threshold=5>",
        };
        // Threading comes first. Otherwise the branch in an iterator's `next` becomes a select, which
        // hides the loop's induction variable.
        let cleanup = join(&[
            "sroa,early-cse<memssa>",
            self.above_o1("jump-threading"),
            SIMPLIFYCFG,
            "instcombine",
        ]);
        let simplification = format!("function<unless-inlined>({})", self.simplification());
        join(&[
            "globaldce,refuse-unlowered,inferattrs",
            "function(lower-expect,sroa,simplifycfg,early-cse)",
            "ipsccp,globalopt",
            self.at(&[O3], "argpromotion"),
            &format!("cgscc({inline},function({cleanup}),{simplification},function-attrs)"),
            "deadargelim,globalopt,elim-avail-extern,globaldce,switch-to-lookup",
            &format!("function({})", self.optimization()),
            "globaldce,constmerge",
        ])
    }

    /// These passes at the given levels, and nothing at the others.
    fn at(self, levels: &[OptLevel], passes: &'static str) -> &'static str {
        if levels.contains(&self) { passes } else { "" }
    }

    fn above_o1(self, passes: &'static str) -> &'static str {
        self.at(&[O2, O3, Os, Oz], passes)
    }

    fn rotation(self) -> &'static str {
        if self == Oz { "loop-rotate<no-header-duplication>" } else { "loop-rotate" }
    }

    /// What a function goes through once its calls are inlined, before its callers see it.
    #[doc(alias = "buildFunctionSimplificationPipeline")]
    fn simplification(self) -> String {
        let loops = join(&[
            "licm",
            if self == O3 { "simple-loop-unswitch<nontrivial>" } else { "simple-loop-unswitch" },
            SIMPLIFYCFG,
            "instcombine,loop-idiom,indvars,loop-deletion",
            if self == O3 { "loop-unroll-full<O3>" } else { "loop-unroll-full" },
            "sroa,adce",
        ]);
        join(&[
            self.above_o1("correlated-propagation"),
            self.at(&[O1, O3], SIMPLIFYCFG),
            "tailcallelim,reassociate",
            self.at(&[O3], "constraint-elimination"),
            self.rotation(),
            &format!("function<after-loops>({loops})"),
            self.above_o1("gvn"),
            self.at(&[O1, O3], "sccp"),
            "instcombine,memcpyopt",
            self.above_o1("dse"),
            self.at(&[O3], "jump-threading,correlated-propagation,licm"),
            "simplifycfg<switch-range-to-icmp;switch-to-arithmetic;hoist-common-insts;sink-common-insts>",
            self.at(&[O3], "instcombine"),
        ])
    }

    /// What the functions that are left go through at the end. It would have hindered inlining.
    #[doc(alias = "buildModuleOptimizationPipeline")]
    fn optimization(self) -> String {
        let loops = join(&[
            "licm,loop-deletion",
            self.at(&[O2, O3, Os], "loop-vectorize"),
            self.at(&[O2, Os, Oz], "loop-unroll"),
            self.at(&[O3], "loop-unroll<O3>"),
            "sroa<preserve-cfg>",
        ]);
        join(&[
            "lower-constant-intrinsics",
            self.rotation(),
            &format!("function<after-loops>({loops})"),
            if self == O3 { "instcombine" } else { "instcombine<only-edited>" },
            "simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-arithmetic;no-keep-loops;\
             hoist-common-insts;sink-common-insts;speculate-unpredictables>",
            "tailcallelim",
        ])
    }
}
