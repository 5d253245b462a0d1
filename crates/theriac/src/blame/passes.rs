//! The passes of one of opt's pipelines.

use super::{Opt, Trouble};

/// Classes whose name in a pipeline does not start theirs.
const IRREGULAR: [(&str, &str); 14] = [
    ("Promote", "mem2reg"),
    ("CorrelatedValuePropagation", "correlated-propagation"),
    ("IndVarSimplify", "indvars"),
    ("LoopFullUnroll", "loop-unroll-full"),
    ("MergedLoadStoreMotion", "mldst-motion"),
    ("LoopSimplify", "loop-simplify"),
    ("LCSSA", "lcssa"),
    ("LibCallsShrinkWrap", "libcalls-shrinkwrap"),
    ("PostOrderFunctionAttrs", "function-attrs"),
    ("ReversePostOrderFunctionAttrs", "rpo-function-attrs"),
    ("InferFunctionAttrs", "inferattrs"),
    ("ArgumentPromotion", "argpromotion"),
    ("ConstantMerge", "constmerge"),
    ("DeadArgumentElimination", "deadargelim"),
];

/// One pass of a pipeline.
#[derive(Clone, PartialEq, Debug)]
pub struct Pass {
    pub name: String,
    /// A pipeline of it alone, with its parameters.
    pub alone: String,
    pub is_on_functions: bool,
}

/// A pipeline that opt accepts.
#[derive(Clone, Default, Debug)]
pub struct Pipeline {
    pub text: String,
    /// What opt lists at the top level: module passes, and adaptors with all that is in them.
    pub stages: Vec<String>,
    /// This is empty if opt cannot list its passes.
    pub passes: Vec<Pass>,
    /// Whether opt can print the module after any number of chosen runs of passes.
    can_number_passes: bool,
}

impl Pipeline {
    pub fn new(opt: &Opt, text: &str) -> Result<Pipeline, Trouble> {
        let mut pipeline = Pipeline { text: text.into(), ..Pipeline::default() };
        let flag = pipeline.flag();
        let dry_run =
            |more: &[&str]| opt.output(&[&[&*flag, "-disable-output"], more].concat(), b"");
        let list = "-print-pipeline-passes";
        let numbered = dry_run(&[list, "-print-after-pass-number=1,2", "-print-loop-func-scope"]);
        pipeline.can_number_passes = numbered.is_ok();
        match numbered.or_else(|_| dry_run(&[list])) {
            Ok(printed) => {
                let printed = String::from_utf8_lossy(&printed);
                (pipeline.stages, pipeline.passes) = (stages(&printed), listed(&printed));
            }
            Err(_) => drop(dry_run(&[])?),
        }
        Ok(pipeline)
    }

    pub fn flag(&self) -> String {
        format!("-passes={}", self.text)
    }

    /// Another pipeline of the same passes.
    pub fn with_text(&self, text: String) -> Pipeline {
        Pipeline { text, ..self.clone() }
    }

    /// One stage, with the analyses that earlier ones have left for it.
    pub fn only_stage(&self, index: usize) -> Pipeline {
        let earlier = self.stages.iter().take(index).filter(|stage| stage.starts_with("require<"));
        self.with_text(earlier.chain(self.stages.get(index)).cloned().collect::<Vec<_>>().join(","))
    }

    pub fn name_of_stage(&self, index: usize) -> &str {
        self.stages.get(index).and_then(|stage| stage.split(['<', '(']).next()).unwrap_or_default()
    }

    /// Whether dumps are needed, and opt can print just those that are wanted.
    pub fn can_be_planned(&self) -> bool {
        self.can_number_passes && self.only_pass().is_none()
    }

    /// With one pass, opt's output shows the change, and no dumps are needed.
    pub fn only_pass(&self) -> Option<&Pass> {
        self.passes.first().filter(|_| self.passes.len() == 1)
    }

    /// The name in this pipeline of a class such as `InstCombinePass`, or else the class itself.
    pub fn name_of<'p>(&'p self, class: &'p str) -> &'p str {
        let stem = class.split('<').next().unwrap_or(class).trim_end_matches("Pass");
        let starts = |name: &&str| stem.to_lowercase().starts_with(&name.replace('-', ""));
        let names = self.passes.iter().map(|pass| &*pass.name);
        let regular = || names.filter(starts).max_by_key(|name| name.len());
        IRREGULAR
            .iter()
            .find(|row| row.0 == stem)
            .map(|row| row.1)
            .or_else(regular)
            .unwrap_or(class)
    }
}

fn stages(pipeline: &str) -> Vec<String> {
    let mut depth = 0;
    let ends_stage = |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    };
    let is_idle = |stage: &str| ["BitcodeWriterPass", "no-op-module"].contains(&stage);
    pipeline.trim().split(ends_stage).filter(|stage| !is_idle(stage)).map(String::from).collect()
}

/// The passes in the output of `-print-pipeline-passes`, but for those that change nothing.
fn listed(pipeline: &str) -> Vec<Pass> {
    let (mut passes, mut nesting) = (Vec::new(), Vec::<&str>::new());
    for piece in pipeline.trim().split_inclusive([',', '(', ')']) {
        let text = piece.trim_end_matches([',', '(', ')']);
        let name = text.split('<').next().unwrap_or(text);
        if piece.ends_with('(') {
            nesting.push(name);
            continue;
        }
        if !["", "verify", "print", "require", "invalidate", "BitcodeWriterPass"].contains(&name) {
            let alone = match nesting.last() {
                Some(&adaptor @ ("loop" | "loop-mssa")) => format!("{adaptor}({text})"),
                _ => text.replace("<>", ""),
            };
            passes.push(Pass {
                name: name.into(),
                alone,
                is_on_functions: nesting.contains(&"function"),
            });
        }
        if piece.ends_with(')') {
            nesting.pop();
        }
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_alone_keeps_the_analyses_before_it() {
        let stages = stages("a<b>,require<c>,cgscc(d,function(e,f)),require<g>\n");
        let pipeline = Pipeline { stages, ..Pipeline::default() };
        assert_eq!(pipeline.only_stage(2).text, "require<c>,cgscc(d,function(e,f))");
        assert_eq!(pipeline.name_of_stage(0), "a");
    }

    #[test]
    fn passes_keep_their_parameters_and_their_loop_adaptor() {
        let passes = listed(
            "globalopt,function<eager-inv>(gvn<>,loop-mssa(licm<allowspeculation>),loop(loop-idiom)),cgscc(inline),verify\n",
        );
        let found: Vec<_> =
            passes.iter().map(|pass| (&*pass.alone, pass.is_on_functions)).collect();
        let expected = [
            ("globalopt", false),
            ("gvn", true),
            ("loop-mssa(licm<allowspeculation>)", true),
            ("loop(loop-idiom)", true),
            ("inline", false),
        ];
        assert_eq!(found, expected);
        let pipeline = Pipeline { passes: passes.clone(), ..Pipeline::default() };
        let names = ["LoopIdiomRecognizePass", "InlinerPass", "PromotePass", "OtherPass"]
            .map(|class| pipeline.name_of(class));
        assert_eq!(names, ["loop-idiom", "inline", "mem2reg", "OtherPass"]);
    }
}
