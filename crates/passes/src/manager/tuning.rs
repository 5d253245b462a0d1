//! Changes to a parsed pipeline, which apply to every run of one pass.

use super::parse::check_param;
use super::{Pipeline, Stage, Step};
use crate::{PASSES, Pass};

fn find(name: &str) -> Result<&'static Pass, String> {
    PASSES
        .iter()
        .find(|pass| pass.name == name)
        .ok_or_else(|| format!("unknown pass name '{name}'"))
}

/// Keeps the steps for which `edit` returns true, and the stages that still have one.
fn retain_steps(stages: &mut Vec<Stage>, edit: &mut impl FnMut(&mut Step) -> bool) {
    stages.retain_mut(|stage| match stage {
        Stage::Pass(step) => edit(step),
        Stage::Functions(steps) => {
            steps.retain_mut(&mut *edit);
            !steps.is_empty()
        }
        Stage::CallGraph(stages) => {
            retain_steps(stages, edit);
            !stages.is_empty()
        }
    });
}

impl Pipeline {
    /// Gives the pass a parameter. Unless it `overrides`, one that the pass already has wins.
    pub fn add_param(&mut self, name: &str, param: &str, overrides: bool) -> Result<(), String> {
        check_param(find(name)?, param)?;
        retain_steps(&mut self.stages, &mut |step| {
            if step.pass.name == name {
                // The last one counts.
                let place = if overrides { step.params.0.len() } else { 0 };
                step.params.0.insert(place, param.to_owned());
            }
            true
        });
        Ok(())
    }

    pub fn remove_pass(&mut self, name: &str) -> Result<(), String> {
        find(name)?;
        retain_steps(&mut self.stages, &mut |step| step.pass.name != name);
        Ok(())
    }
}
