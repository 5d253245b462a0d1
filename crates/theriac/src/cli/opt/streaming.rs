//! Runs the passes on each batch of functions as soon as it is read.

use std::time::{Duration, Instant};

use theriac_ir::{Context, Function, Module};
use theriac_passes::{Pipeline, Report, Settings, Worker};
use theriac_text::{BodyEditor, Options};

use super::logs::{PARSING, Stopwatch};
use crate::cli::input::Source;

struct Optimizer<'a> {
    pipeline: &'a Pipeline,
    settings: &'a Settings,
    worker: Worker,
    /// Counted only under `-time-passes`.
    time: Duration,
}

impl BodyEditor for Optimizer<'_> {
    fn accepts(&mut self, cx: &Context, bodies: &[Function]) -> bool {
        self.worker.accepts(cx, bodies)
    }

    fn edit(&mut self, cx: &Context, bodies: &mut [Function]) -> bool {
        let start = self.settings.time_passes.then(Instant::now);
        let succeeded = self.pipeline.run_on(cx, bodies, self.settings, &mut self.worker);
        self.time += start.map(|start| start.elapsed()).unwrap_or_default();
        succeeded
    }
}

/// `None` if anything is amiss; reading the module whole, and then running the passes, says what.
pub fn optimize(
    source: &Source,
    options: &Options,
    pipeline: &Pipeline,
    settings: &Settings,
    times: &mut Stopwatch,
) -> Option<(Module, Report)> {
    crate::allocator::keep_freed_pages();
    let start = Instant::now();
    let new_optimizer =
        || Optimizer { pipeline, settings, worker: Worker::default(), time: Duration::ZERO };
    let (mut module, optimizers) =
        theriac_text::parse_and_edit(&source.name, &source.bytes, options, new_optimizer)?;
    let in_passes: Duration = optimizers.iter().map(|optimizer| optimizer.time).sum();
    times.add(PARSING, start.elapsed().saturating_sub(in_passes / optimizers.len().max(1) as u32));
    module.declare_missing();
    Some((module, Report::of_workers(optimizers.into_iter().map(|optimizer| optimizer.worker))))
}
