//! Runs the passes on each batch of functions as soon as it is read, and drafts its text.

use std::time::{Duration, Instant};

use theriac_ir::{Context, Function};
use theriac_passes::{Pipeline, Report, Settings, Worker};
use theriac_text::{BodyEditor, Draft, Drafter, Options};

use super::Optimized;
use super::logs::{PARSING, PRINTING, Stopwatch};
use crate::cli::input::Source;

pub struct Job<'a> {
    pub pipeline: &'a Pipeline,
    pub settings: &'a Settings,
    pub wants_text: bool,
}

struct Optimizer<'a> {
    job: &'a Job<'a>,
    worker: Worker,
    drafter: Drafter,
    drafts: Vec<Draft>,
    optimizing: Duration,
    drafting: Duration,
}

impl BodyEditor for Optimizer<'_> {
    fn accepts(&mut self, cx: &Context, bodies: &[Function]) -> bool {
        self.worker.accepts(cx, bodies)
    }

    fn edit(&mut self, cx: &Context, bodies: &mut [Function]) -> bool {
        let (Job { pipeline, settings, wants_text }, start) = (self.job, Instant::now());
        let succeeded = pipeline.run_on(cx, bodies, settings, &mut self.worker);
        let middle = Instant::now();
        if succeeded && *wants_text {
            self.drafts.push(self.drafter.draft(cx, bodies));
        }
        self.optimizing += middle - start;
        self.drafting += middle.elapsed();
        succeeded
    }
}

impl Job<'_> {
    /// `None` if anything is amiss; reading the module whole, and then running the passes, says what.
    pub fn run(
        &self,
        source: &Source,
        options: &Options,
        times: &mut Stopwatch,
    ) -> Option<(Optimized, Report)> {
        crate::allocator::keep_freed_pages();
        let start = Instant::now();
        let new_optimizer = || {
            let (worker, drafter, drafts, optimizing, drafting) = Default::default();
            Optimizer { job: self, worker, drafter, drafts, optimizing, drafting }
        };
        let (context, mut optimizers) =
            theriac_text::parse_and_edit(&source.name, &source.bytes, options, new_optimizer)?;
        let mean = |time: fn(&Optimizer) -> Duration| {
            optimizers.iter().map(time).sum::<Duration>() / optimizers.len().max(1) as u32
        };
        let (optimizing, drafting) = (mean(|each| each.optimizing), mean(|each| each.drafting));
        times.add(PARSING, start.elapsed().saturating_sub(optimizing + drafting));
        times.add(PRINTING, drafting);
        let drafts = optimizers.iter_mut().flat_map(|each| each.drafts.drain(..)).collect();
        let report = Report::of_workers(optimizers.into_iter().map(|each| each.worker));
        Some((Optimized::Drafted(context, drafts), report))
    }
}
