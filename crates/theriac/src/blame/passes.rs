//! The passes of one of opt's pipelines, and the dumps of `-print-changed`.

/// Classes whose name in a pipeline does not start theirs.
const IRREGULAR: [(&str, &str); 12] = [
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

/// The passes in the output of `-print-pipeline-passes`, but for those that change nothing.
pub fn listed(pipeline: &str) -> Vec<Pass> {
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

/// The name in a pipeline of a class such as `InstCombinePass`, or else the class itself.
pub fn name_of<'p>(class: &'p str, passes: &'p [Pass]) -> &'p str {
    let stem = class.split('<').next().unwrap_or(class).trim_end_matches("Pass");
    let starts = |name: &&str| stem.to_lowercase().starts_with(&name.replace('-', ""));
    let regular =
        || passes.iter().map(|pass| &*pass.name).filter(starts).max_by_key(|name| name.len());
    IRREGULAR.iter().find(|row| row.0 == stem).map(|row| row.1).or_else(regular).unwrap_or(class)
}

/// A module that opt printed after a pass changed it.
#[derive(PartialEq, Debug)]
pub struct Dump<'t> {
    pub class: &'t str,
    /// Whether the pass worked on one function or loop.
    pub is_on_function: bool,
    pub module: &'t str,
}

pub fn dumps(log: &str) -> impl Iterator<Item = Dump<'_>> {
    const BANNER: &str = "*** IR Dump After ";
    let starts_line = |at: &usize| *at == 0 || log[..*at].ends_with('\n');
    let starts: Vec<usize> = log
        .match_indices(BANNER)
        .map(|found| found.0)
        .filter(starts_line)
        .chain([log.len()])
        .collect();
    (1..starts.len()).filter_map(move |index| {
        let (banner, module) =
            log[starts[index - 1] + BANNER.len()..starts[index]].split_once('\n')?;
        let (class, unit) = banner.split_once(" on ")?;
        let module = module.find("\n*** IR ").map_or(module, |end| &module[..end]);
        Some(Dump { class, is_on_function: !unit.starts_with(['[', '(']), module })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let names = ["LoopIdiomRecognizePass", "InlinerPass", "PromotePass", "OtherPass"]
            .map(|class| name_of(class, &passes));
        assert_eq!(names, ["loop-idiom", "inline", "mem2reg", "OtherPass"]);
    }

    #[test]
    fn a_banner_inside_a_line_is_text() {
        let log = "*** IR Dump After A on [module] ***\nc\"*** IR Dump After B on f ***\"\n*** IR Dump After C on f ***\nlast\n*** IR Deleted After D on f ***\n";
        let found: Vec<_> =
            dumps(log).map(|dump| (dump.class, dump.is_on_function, dump.module)).collect();
        assert_eq!(
            found,
            [("A", false, "c\"*** IR Dump After B on f ***\"\n"), ("C", true, "last")]
        );
    }
}
