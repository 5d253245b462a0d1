//! The module before and after each run of a pass that changes it.
//!
//! A function alone cannot be read back, since opt prints it without the attributes and metadata
//! that it refers to. But with `-print-module-scope`, `-print-changed` prints the module twice for
//! every run of every pass, only to compare. So opt runs twice: first to number the runs that
//! change something, and then to print the module after just those.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use theriac_ir::Module;

use super::log::{Unit, announced, split_banner};
use super::opt::{Opt, Running, Trouble};
use super::passes::Pipeline;
use super::plan::Plan;

/// Stands for the pass where opt changed a function and did not report it.
pub const UNREPORTED: &str = "an unreported pass";

/// `before` and `after` are one `Arc` where opt printed the same text twice.
pub struct Dump {
    pub pass: String,
    pub unit: Unit,
    pub before: Arc<Module>,
    pub after: Arc<Module>,
}

/// Yields each dump as opt prints it. opt waits while nobody asks for the next.
pub struct Dumps<'d> {
    pipeline: &'d Pipeline,
    latest: Arc<Module>,
    /// What opt printed for it, if it has.
    latest_text: Vec<u8>,
    running: Option<Running<'d>>,
    plan: Option<Plan>,
    trouble: Option<Trouble>,
}

pub fn read_module(text: &[u8]) -> Result<Module, Trouble> {
    theriac_text::parse("opt's output", text).map_err(|error| {
        let (line, cause) = (error.line, error.message);
        Trouble::Failed(format!("opt's output cannot be read, at line {line}: {cause}"))
    })
}

impl<'d> Dumps<'d> {
    /// One for each change. The input is given as bytes for opt, and as the module that it reads.
    pub fn start(
        opt: &Opt,
        pipeline: &'d Pipeline,
        input: (&[u8], Arc<Module>),
        stop: &'d AtomicBool,
    ) -> Dumps<'d> {
        let plan =
            pipeline.can_be_planned().then(|| Plan::of_changes(opt, pipeline, input.0, stop));
        Dumps::planned(opt, pipeline, plan.transpose(), input, stop)
    }

    pub fn planned(
        opt: &Opt,
        pipeline: &'d Pipeline,
        plan: Result<Option<Plan>, Trouble>,
        (input, latest): (&[u8], Arc<Module>),
        stop: &'d AtomicBool,
    ) -> Dumps<'d> {
        let start = |plan: Option<Plan>| {
            let mut flags =
                ["-S", "-print-module-scope", &pipeline.flag()].map(OsString::from).to_vec();
            if let Some(plan) = &plan {
                flags.extend(plan.flags());
            } else if pipeline.only_pass().is_none() {
                flags.push("-print-changed=quiet".into());
            }
            Ok((Some(opt.start(&flags, input, stop)?), plan))
        };
        let started: Result<_, Trouble> = plan.and_then(start);
        let trouble = started.as_ref().err().cloned();
        let (running, plan) = started.unwrap_or_default();
        Dumps { pipeline, latest, latest_text: Vec::new(), running, plan, trouble }
    }

    /// How many dumps are known to come. There may be more.
    pub fn expected(&self) -> usize {
        self.plan.as_ref().map_or(0, Plan::dumps_left) + 1
    }

    /// The last module, and why the dumps ended early.
    pub fn into_ending(self) -> (Arc<Module>, Option<Trouble>) {
        (self.latest, self.trouble)
    }

    fn advance(&mut self, pass: &str, unit: Unit, text: &[u8]) -> Result<Option<Dump>, Trouble> {
        let (before, text) = (self.latest.clone(), text.trim_ascii());
        if text != self.latest_text {
            (self.latest, self.latest_text) = (read_module(text)?.into(), text.into());
        }
        let after = self.latest.clone();
        Ok(Some(Dump { pass: pass.into(), unit, before, after }))
    }

    fn try_next(&mut self) -> Result<Option<Dump>, Trouble> {
        let Some(mut running) = self.running.take() else { return Ok(None) };
        if let Some(trouble) = self.plan.as_mut().and_then(Plan::coming_trouble) {
            return Err(trouble);
        }
        let pipeline = self.pipeline;
        while let Some(piece) = match &mut self.plan {
            Some(plan) => plan.next_dump(&mut running),
            None => running.next_piece(),
        } {
            let (banner, text) = split_banner(&piece);
            if let Some((class, unit)) = announced(&banner) {
                return match self.advance(pipeline.name_of(class), unit, text) {
                    // What cannot be read may be the report of a crash.
                    Err(unreadable) => Err(running.finish().err().unwrap_or(unreadable)),
                    dump => {
                        self.running = Some(running);
                        dump
                    }
                };
            }
        }
        let (pass, unit) = match pipeline.only_pass() {
            Some(only) if only.is_on_functions => (&*only.name, Unit::EachFunction),
            Some(only) => (&*only.name, Unit::PerhapsModule),
            None => (UNREPORTED, Unit::PerhapsModule),
        };
        self.advance(pass, unit, &running.finish()?)
    }
}

impl Iterator for Dumps<'_> {
    type Item = Dump;

    fn next(&mut self) -> Option<Dump> {
        self.try_next().unwrap_or_else(|trouble| {
            self.trouble = Some(trouble);
            None
        })
    }
}
