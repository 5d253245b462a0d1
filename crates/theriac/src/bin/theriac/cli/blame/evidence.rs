//! A small pair that shows a pass of opt's to be wrong, and that opt itself produces.

use std::time::Instant;

use theriac_ir::Module;
use theriac_verify::{Mismatch, Options, Side, Specimen, isolate, reduce_function, verify};

use super::inquiry::{Inquiry, Stage};
use crate::cli::verify::pairs::Pair;
use crate::cli::verify::{json, text};
use crate::cli::{reduce, specimen};

pub struct Evidence {
    /// With `@src` and `@tgt`.
    pub module: String,
    /// The pipeline that turns that `@src` into that `@tgt`, if one does.
    pub passes: Option<String>,
    pub example: String,
    pub example_json: serde_json::Value,
}

fn only_side(module: &Module) -> Option<Side<'_>> {
    Some(Side { module, function: module.functions.first()? })
}

/// What opt makes of a module of one function, if that is wrong.
fn miscompiled(
    inquiry: &Inquiry,
    passes: &str,
    module: &Module,
    options: &Options,
) -> Option<(Module, Mismatch)> {
    let output = inquiry
        .opt
        .run(&["-S", &format!("-passes={passes}")], specimen::module_text(module).as_bytes())
        .output();
    let after = Stage::read(&output.ok()?).ok()?.module;
    let mismatch = verify(only_side(module)?, only_side(&after)?, options).counterexample?.mismatch;
    Some((after, mismatch))
}

fn evidence(specimen: &Specimen, passes: Option<String>, options: &Options) -> Option<Evidence> {
    let [source, target] = specimen.sides();
    let (pair, report) = (Pair { source, target }, verify(source, target, options));
    report.counterexample.as_ref()?;
    let (example, example_json) = (
        text::report(&pair, &report, "Transformation"),
        json::report(&pair, &report)["counterexample"].take(),
    );
    Some(Evidence { module: specimen::text(specimen), passes, example, example_json })
}

/// `None` if the two functions cannot be shown in one module.
pub fn gather(inquiry: &Inquiry, pass: &str, source: Side, target: Side) -> Option<Evidence> {
    let (options, deadline) = (&inquiry.options, Instant::now() + inquiry.reduce_time);
    let within = |time: std::time::Duration| Options {
        timeout: options.timeout.min(time),
        ..options.clone()
    };
    let in_process = reduce::reduced(source, target, &within(inquiry.reduce_time / 2));
    let brief = within(inquiry.reduce_time / 8);
    let mut pipelines: Vec<&str> = inquiry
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
            let (passes, (after, mismatch)) = pipelines.iter().find_map(|&passes| {
                Some((passes, miscompiled(inquiry, passes, &start, options)?))
            })?;
            Some((start, passes, after, mismatch))
        });
    let from_opt = reproduced.and_then(|(start, passes, mut after, mismatch)| {
        let small = reduce_function(&start, start.functions[0].id(), deadline, |smaller| {
            miscompiled(inquiry, passes, smaller, &brief)
                .filter(|found| found.1 == mismatch)
                .map(|found| after = found.0)
                .is_some()
        });
        evidence(
            &specimen::of(only_side(&small)?, only_side(&after)?)?,
            Some(passes.into()),
            options,
        )
    });
    from_opt
        .or_else(|| evidence(&in_process.or_else(|| specimen::of(source, target))?, None, options))
}
