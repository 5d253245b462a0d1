//! Pipelines of passes.

use crate::arguments::{deliver, optional_string, required, string};
use crate::buffer::TheriacBuffer;
use crate::error::{Fallible, TheriacError};
use crate::module::{TheriacModule, usable};
use crate::rules::TheriacRules;
use std::ffi::c_char;
use theriac::Pipeline;
use theriac::host::{Workload, call};

/// Passes to run in order. One pipeline can run on many modules, from many threads.
pub struct TheriacPipeline(Pipeline);

/// Leaves the pipeline as it was if the change fails.
fn configure(
    pipeline: Option<&mut TheriacPipeline>,
    change: impl FnOnce(Pipeline) -> Pipeline + Send,
) -> Fallible<()> {
    let TheriacPipeline(pipeline) = required(pipeline, "pipeline")?;
    *pipeline = call(Workload::Small, || Ok(change(pipeline.clone())))?;
    Ok(())
}

/// Reads the syntax of `opt -passes=`, such as "default<O2>" or "sroa,instcombine".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_pipeline_parse(
    passes: *const c_char,
    result: *mut *mut TheriacPipeline,
) -> Option<Box<TheriacError>> {
    let parse = || {
        let passes = unsafe { string(passes, "passes") }?;
        Ok(TheriacPipeline(call(Workload::Small, || passes.parse())?))
    };
    unsafe { deliver(result, parse) }
}

/// Does what `-mcpu` and `-mattr` do, as with "znver4" and "+popcnt,-avx". Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_pipeline_set_target(
    pipeline: Option<&mut TheriacPipeline>,
    cpu: *const c_char,
    features: *const c_char,
) -> Option<Box<TheriacError>> {
    let attempt = || {
        let cpu = unsafe { optional_string(cpu, "cpu") }?;
        let features = unsafe { optional_string(features, "features") }?;
        configure(pipeline, |pipeline| {
            let pipeline = cpu.into_iter().fold(pipeline, Pipeline::with_cpu);
            features.into_iter().fold(pipeline, Pipeline::with_features)
        })
    };
    attempt().err()
}

/// Has `instsimplify` and `instcombine` try these rules before those that they already have.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_pipeline_add_rules(
    pipeline: Option<&mut TheriacPipeline>,
    rules: Option<&TheriacRules>,
) -> Option<Box<TheriacError>> {
    let rules = required(rules, "rules");
    rules.and_then(|rules| configure(pipeline, |pipeline| pipeline.with_rules(&rules.0))).err()
}

/// Runs the passes on the module. Unless `messages` is NULL, it gets what they printed, which for
/// most is nothing. If a pass fails, every later call on the module fails too: free it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_pipeline_run(
    pipeline: Option<&TheriacPipeline>,
    module: Option<&mut TheriacModule>,
    messages: *mut *mut TheriacBuffer,
) -> Option<Box<TheriacError>> {
    let run = || {
        let pipeline = &required(pipeline, "pipeline")?.0;
        let workload = Workload::of_module(usable(module.as_deref(), "module")?);
        let TheriacModule(slot) = required(module, "module")?;
        let mut module = required(slot.take(), "module")?;
        let printed = call(workload, || pipeline.run(&mut module))?;
        *slot = Some(module);
        Ok(TheriacBuffer::new(printed))
    };
    if messages.is_null() { run().err() } else { unsafe { deliver(messages, run) } }
}

#[unsafe(no_mangle)]
pub extern "C" fn theriac_pipeline_free(pipeline: Option<Box<TheriacPipeline>>) {
    drop(pipeline);
}
