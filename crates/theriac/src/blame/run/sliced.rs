//! Following a pipeline through a large module, in time that is close to linear.
//!
//! opt shows a change only by printing its whole module. So the real run prints it just once for each
//! stretch, and the stretch is repeated on slices, change by change. Whatever then differs from the
//! real run is checked as one more change, so the checked changes always lead to opt's own result.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use theriac_ir::{GlobalId, GlobalUses, Module};
use theriac_verify::{Side, Verdict, changed_functions, same_signatures};

use super::{Followed, Run, not_checked};
use crate::blame::dumps::{Dump, Dumps, UNREPORTED, read_module};
use crate::blame::log::Unit;
use crate::blame::passes::Pipeline;
use crate::blame::stretches::{self, FUNCTIONS_IN_SLICE, Scope, Stretch};
use crate::blame::{Checked, slice};
use crate::changes::{Change, drop_dead};

/// Stands for the pass where a function ends otherwise in its slice than in the whole module.
const SLICING: &str = "slicing";

fn defined_names(module: &Module) -> impl Iterator<Item = &[u8]> {
    module.functions.iter().map(|body| &*module.context.global(body.id()).name)
}

impl Run<'_> {
    /// `None` if opt cannot run its own listing of the pipeline.
    pub fn follow_in_slices(&self, input: &[u8], module: Arc<Module>) -> Option<Followed> {
        let (opt, pipeline, stop) = (&self.blame.opt, &self.blame.pipeline, &*self.blame.stop);
        let marked = stretches::marked(pipeline);
        let (stretches, plan) = stretches::survey(opt, &marked, input, stop).ok()?;
        stretches.first()?;
        let dumps = Dumps::planned(opt, &marked, Ok(Some(plan)), (input, module), stop);
        let check = |index: usize, dump| match stretches.get(index) {
            Some(stretch) => self.check_stretch(stretch, dump),
            None => self.check(&dump),
        };
        let mut followed = self.check_each(dumps, self.observer, check);
        followed.trouble = followed.trouble.or_else(|| {
            let text = self.blame.text_after(&["-S", &stretches::unmarked(pipeline).flag()], input);
            let check = |after: Module| {
                let (pass, before, after) =
                    (UNREPORTED.into(), followed.last.clone(), after.into());
                let rest = self.check(&Dump { pass, unit: Unit::PerhapsModule, before, after });
                followed.checked.extend(rest);
            };
            text.and_then(|text| read_module(&text)).map(check).err()
        });
        Some(followed)
    }

    fn check_stretch(&self, stretch: &Stretch, dump: Dump) -> Vec<Checked> {
        let (Some(stage), pipeline) = (stretch.stage, &self.blame.pipeline) else {
            return Vec::new();
        };
        if stretch.scope == Scope::Module || Arc::ptr_eq(&dump.before, &dump.after) {
            return self.check(&Dump { pass: pipeline.name_of_stage(stage).into(), ..dump });
        }
        let (before, pipeline) = (&*dump.before, pipeline.only_stage(stage));
        let named = stretch.functions.iter().filter_map(|x| before.function_named(x.as_bytes()));
        let mut bodies: Vec<GlobalId> = named.map(|body| body.id()).collect();
        bodies.sort_unstable();
        let size = if stretch.scope == Scope::Function { FUNCTIONS_IN_SLICE } else { usize::MAX };
        let uses = GlobalUses::new(before);
        let follow = |bodies: &[GlobalId]| {
            let bodies: BTreeSet<GlobalId> = bodies.iter().copied().collect();
            self.follow_slice(&pipeline, slice::text(before, &uses, &bodies).as_bytes())
        };
        let slices: Vec<Followed> = bodies.par_chunks(size).filter_map(follow).collect();
        let rest = self.check_rest(&slices, [before, &dump.after]);
        slices.into_iter().flat_map(|slice| slice.checked).chain(rest).collect()
    }

    /// Trouble with a slice is not the real run's. What the slice did not reach is left to the rest.
    fn follow_slice(&self, pipeline: &Pipeline, text: &[u8]) -> Option<Followed> {
        (!self.checker.budget.is_over()).then_some(())?;
        let (opt, start) = (self.blame.opt.without_target_flags(), read_module(text).ok()?);
        let dumps = Dumps::start(&opt, pipeline, (text, start.into()), &self.blame.stop);
        Some(self.check_each(dumps, &(), |_, dump| self.check(&dump)))
    }

    /// Checks the way from where the slices end to where the real run does.
    fn check_rest(&self, slices: &[Followed], [before, after]: [&Module; 2]) -> Vec<Checked> {
        let sliced: HashSet<&[u8]> = slices.iter().flat_map(|x| defined_names(&x.last)).collect();
        let mut changed = changed_functions([before, after]);
        changed.retain(|sides| !sliced.contains(&*sides[0].view().global().name));
        changed.extend(slices.iter().flat_map(|slice| changed_functions([&slice.last, after])));
        drop_dead(&mut changed, after);
        changed.into_par_iter().map(|sides| self.check_last_step(sides)).collect()
    }

    /// Two right results need not refine each other, so a difference here is no fault.
    fn check_last_step(&self, sides: [Side; 2]) -> Checked {
        let report = same_signatures(sides[0], sides[1]).then(|| self.checker.function(sides));
        match report.filter(|report| report.verdict != Verdict::Wrong) {
            Some(report) => (Change::new(SLICING, sides[0], &report), None),
            None => not_checked(SLICING, sides[0], "it ends otherwise in the whole module"),
        }
    }
}
