//! From input to output, each text or bitcode. Where it can, this reads, optimizes and prints one
//! batch of functions at a time, while the batch is in the processor's cache, and keeps only what it
//! has printed.

use super::log::Log;
use super::{Pipeline, Report};
use crate::{Error, Module, ParseOptions};
use std::time::{Duration, Instant};
use std::{fmt, io};
use theriac_bitcode::{BatchEncoder, EncodedBatch};
use theriac_ir::{BodyEditor, Context, Function};
use theriac_passes::{PassManager, Settings, Step, Worker};
use theriac_text::{BatchPrinter, PrintedBatch};

const PARSING: &str = "(parse and check)";
const PRINTING: &str = "(print and write)";

/// An optimized module that can only be written. [`Pipeline::optimize`] and
/// [`Pipeline::optimize_to_bitcode`] make it.
pub struct Optimized {
    form: Form,
    report: Report,
    is_timed: bool,
}

#[derive(Clone, Copy)]
enum Format {
    Text,
    Bitcode,
}

enum Form {
    Whole(theriac_ir::Module, Format),
    /// Only the text of the bodies is left.
    Printed(Context, Vec<PrintedBatch>),
    /// Only the records of the bodies are left.
    Encoded(Context, Vec<EncodedBatch>),
}

impl Optimized {
    /// What the run printed, counted and measured. Its times include parsing, and printing so far.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Writes the module in large pieces, so `out` needs no buffer. Returns the complete report.
    pub fn write_to(mut self, out: impl io::Write + Send) -> io::Result<Report> {
        let start = Instant::now();
        match &mut self.form {
            Form::Whole(module, Format::Text) => theriac_text::write(module, out)?,
            Form::Whole(module, Format::Bitcode) => theriac_bitcode::write(module, out)?,
            Form::Printed(cx, bodies) => theriac_text::write_batches(cx, bodies, out)?,
            Form::Encoded(cx, bodies) => theriac_bitcode::write_batches(cx, bodies, out)?,
        }
        self.add_time(PRINTING, start.elapsed());
        Ok(self.report)
    }

    fn add_time(&mut self, phase: &'static str, time: Duration) {
        if self.is_timed {
            self.report.add_time(phase, time);
        }
    }
}

impl fmt::Debug for Optimized {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Optimized").field("report", &self.report).finish_non_exhaustive()
    }
}

impl Pipeline {
    /// Does what [`Module::parse_with`] and [`Pipeline::run`] do, for a client that only wants the
    /// resulting text. This is how `theriac opt` works. The text is the same, but a pipeline of
    /// function passes needs less time and far less memory this way.
    ///
    /// The parser's warnings become messages of the run.
    ///
    /// ```
    /// use theriac::{ParseOptions, Pipeline};
    ///
    /// let input = "define i8 @twice(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}";
    /// let pipeline: Pipeline = "instcombine".parse()?;
    /// let mut output = Vec::new();
    /// pipeline.optimize("twice.ll", input, &ParseOptions::default())?.write_to(&mut output)?;
    /// assert!(String::from_utf8(output)?.contains("shl i8 %x, 1"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn optimize(
        &self,
        name: &str,
        input: impl AsRef<[u8]>,
        options: &ParseOptions,
    ) -> Result<Optimized, Error> {
        self.optimize_to(Format::Text, name, input, options)
    }

    /// As [`Pipeline::optimize`], but the result is written as
    /// [bitcode](Module::write_bitcode_to).
    pub fn optimize_to_bitcode(
        &self,
        name: &str,
        input: impl AsRef<[u8]>,
        options: &ParseOptions,
    ) -> Result<Optimized, Error> {
        self.optimize_to(Format::Bitcode, name, input, options)
    }

    fn optimize_to(
        &self,
        format: Format,
        name: &str,
        input: impl AsRef<[u8]>,
        options: &ParseOptions,
    ) -> Result<Optimized, Error> {
        let settings = self.diagnostics.applied_to(&self.settings)?;
        if let Some(optimized) = self.stream(format, name, input.as_ref(), options, &settings) {
            return Ok(optimized);
        }
        let (start, log) = (Instant::now(), Log::new(self.sink.as_ref()));
        // The input is dropped here, so that the passes can reuse its memory.
        let mut module = Module::parse_with(name, input, options)?;
        let parsing = start.elapsed();
        module.warnings().iter().for_each(|warning| log.write(&format!("{warning}\n")));
        let report = self.run_logged(&mut module.ir, None, log)?;
        let mut optimized = Optimized {
            form: Form::Whole(module.ir, format),
            report,
            is_timed: settings.time_passes,
        };
        optimized.add_time(PARSING, parsing);
        Ok(optimized)
    }

    /// `None` if the pipeline needs the whole module, or if anything is amiss. Streaming reports no
    /// errors or warnings: they are found again when the module is read whole.
    fn stream(
        &self,
        format: Format,
        name: &str,
        input: &[u8],
        options: &ParseOptions,
        settings: &Settings,
    ) -> Option<Optimized> {
        let needs_module = self.diagnostics.logs_passes() || self.strips_debug_info;
        let steps = self.passes.function_steps().filter(|_| !needs_module)?;
        let (start, manager) = (Instant::now(), PassManager::new(settings));
        let set_target = |cx: &mut Context| self.target.apply(cx, cx.global_ids());
        let new_thread = || {
            let (worker, output, optimizing, printing) = Default::default();
            Thread { manager: &manager, steps, format, worker, output, optimizing, printing }
        };
        let (cx, mut threads) = if theriac_bitcode::is_bitcode(input) {
            theriac_bitcode::read_and_edit(
                name,
                input,
                &options.for_bitcode(),
                set_target,
                new_thread,
            )?
        } else {
            theriac_text::parse_and_edit(
                name,
                input,
                &options.for_parser(),
                set_target,
                new_thread,
            )?
        };

        let mean = |time: fn(&Thread) -> Duration| {
            threads.iter().map(time).sum::<Duration>() / threads.len().max(1) as u32
        };
        let (optimizing, printing) = (mean(|each| each.optimizing), mean(|each| each.printing));
        let outputs = threads.iter_mut().map(|each| &mut each.output);
        let form = match format {
            Format::Text => {
                Form::Printed(cx, outputs.flat_map(|each| each.printed.drain(..)).collect())
            }
            Format::Bitcode => {
                Form::Encoded(cx, outputs.flat_map(|each| each.encoded.drain(..)).collect())
            }
        };
        let run = theriac_passes::Report::of_workers(threads.into_iter().map(|each| each.worker));
        let report = Report::new(run, Log::new(self.sink.as_ref())).ok()?;
        let mut optimized = Optimized { form, report, is_timed: settings.time_passes };
        optimized.add_time(PARSING, start.elapsed().saturating_sub(optimizing + printing));
        optimized.add_time(PRINTING, printing);
        Some(optimized)
    }
}

/// What one thread does with each batch that it has parsed.
struct Thread<'a> {
    manager: &'a PassManager<'a>,
    steps: &'a [Step],
    format: Format,
    worker: Worker,
    output: Output,
    optimizing: Duration,
    printing: Duration,
}

/// The batches that one thread has finished, in the one format that is wanted.
#[derive(Default)]
struct Output {
    printer: BatchPrinter,
    printed: Vec<PrintedBatch>,
    encoder: BatchEncoder,
    encoded: Vec<EncodedBatch>,
}

impl BodyEditor for Thread<'_> {
    fn accepts(&mut self, cx: &Context, bodies: &[Function]) -> bool {
        self.worker.check_input(cx, bodies)
    }

    fn edit(&mut self, cx: &Context, bodies: &mut [Function]) -> bool {
        let start = Instant::now();
        let succeeded = self.manager.run_batch(self.steps, cx, bodies, &mut self.worker);
        let middle = Instant::now();
        if succeeded {
            let Output { printer, printed, encoder, encoded } = &mut self.output;
            match self.format {
                Format::Text => printed.push(printer.print(cx, bodies)),
                Format::Bitcode => encoded.push(encoder.encode(cx, bodies)),
            }
        }
        self.optimizing += middle - start;
        self.printing += middle.elapsed();
        succeeded
    }
}
