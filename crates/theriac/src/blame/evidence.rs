//! A small pair that shows a pass of opt's to be wrong, and that opt itself produces.

use std::time::Instant;

use theriac_explore::{PairModule, isolate, reduce_function};
use theriac_ir::Module;
use theriac_verify::{Mismatch, Options, Report, Side, verify};

use super::Blame;
use super::dumps::read_module;
use crate::checker::{pair_module, reduced};
use crate::{Outcome, Pair};

/// A pair that shows a pass to be wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// The text of a module with `@src` and `@tgt`.
    pub module: String,
    /// The pipeline that turns that `@src` into that `@tgt`, if one is known to.
    pub passes: Option<String>,
    /// The verdict on that pair, with its counterexample.
    pub outcome: Outcome,
    /// False if it has the two functions as they were.
    pub is_reduced: bool,
}

fn only_side(module: &Module) -> Option<Side<'_>> {
    Some(Side { module, function: module.functions.first()? })
}

/// What opt makes of a module of one function, if that is wrong.
fn miscompiled(
    blame: &Blame,
    passes: &str,
    module: &Module,
    options: &Options,
) -> Option<(Module, Mismatch)> {
    let input = pair_module::module_text(module);
    let output = blame.opt.without_target_flags().optimize(passes, input.as_bytes());
    let after = read_module(&output.ok()?).ok()?;
    let mismatch = verify(only_side(module)?, only_side(&after)?, options).counterexample?.mismatch;
    Some((after, mismatch))
}

/// A reduced pair, and what is shown of it.
pub(super) struct Small {
    pub pair: PairModule,
    pub evidence: Evidence,
}

fn confirmed(pair: PairModule, passes: Option<String>, options: &Options) -> Option<Small> {
    let [source, target] = pair.sides();
    let report = verify(source, target, options);
    report.counterexample.as_ref()?;
    let outcome = Outcome::new(Pair { source, target }, report, false);
    let module = pair_module::text(&pair);
    Some(Small { pair, evidence: Evidence { module, passes, outcome, is_reduced: true } })
}

/// The two functions as they are, with the report that refutes them.
pub(super) fn whole([source, target]: [Side; 2], report: Report) -> Option<Evidence> {
    let module = pair_module::text(&pair_module::of(source, target)?);
    let outcome = Outcome::new(Pair { source, target }, report, false);
    Some(Evidence { module, passes: None, outcome, is_reduced: false })
}

/// `None` if the two functions cannot be shown to be wrong in one module.
pub(super) fn reduce(
    blame: &Blame,
    pass: &str,
    [source, target]: [Side; 2],
    options: &Options,
) -> Option<Small> {
    let deadline = Instant::now() + blame.reduce_time;
    let within = |time: std::time::Duration| Options {
        timeout: options.timeout.min(time),
        ..options.clone()
    };
    let in_process = reduced(source, target, &within(blame.reduce_time / 2));
    let brief = within(blame.reduce_time / 8);
    let mut pipelines: Vec<&str> = blame
        .pipeline
        .passes
        .iter()
        .filter(|known| known.name == pass)
        .map(|known| &*known.alone)
        .collect();
    pipelines.insert(0, pass);
    pipelines.dedup();
    // The reduced source is a head start, if opt still miscompiles it.
    let starts = in_process.iter().map(|small| small.sides()[0]).chain([source]);
    let reproduced =
        starts.map(|start| isolate(start.module, &[start.function.id()])).find_map(|start| {
            let (passes, (after, mismatch)) = pipelines
                .iter()
                .find_map(|&passes| Some((passes, miscompiled(blame, passes, &start, options)?)))?;
            Some((start, passes, after, mismatch))
        });
    let from_opt = reproduced.and_then(|(start, passes, mut after, mismatch)| {
        let small = reduce_function(&start, start.functions[0].id(), deadline, |smaller| {
            miscompiled(blame, passes, smaller, &brief)
                .filter(|found| found.1 == mismatch)
                .map(|found| after = found.0)
                .is_some()
        });
        confirmed(
            pair_module::of(only_side(&small)?, only_side(&after)?)?,
            Some(passes.into()),
            options,
        )
    });
    from_opt.or_else(|| {
        confirmed(in_process.or_else(|| pair_module::of(source, target))?, None, options)
    })
}
