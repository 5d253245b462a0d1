//! Shrinking a wrong pair.
//!
//! Editing one side alone would soon leave `ret 0` against `ret 1`, which is wrong and says
//! nothing. So each edit does the same to both, and where it can, it must keep the pair wrong on
//! the very inputs of its counterexample, lest one fault slip into another.

mod edits;
mod recorded;
mod twins;

use std::time::Instant;

use theriac_base::ApInt;
use theriac_interp::{ObjectId, Outcome, Val};
use theriac_ir::{GlobalId, Module, Value};

use crate::judge::Judge;
use crate::surgery::Specimen;
use crate::{Certainty, Counterexample};
use edits::{Edit, Twins, candidates};
use recorded::Recorded;

/// Applies edits while there is time and `accept` takes them, given the pair before and after.
fn shrink(
    mut specimen: Specimen,
    deadline: Instant,
    mut accept: impl FnMut(&Specimen, &Edit, &Specimen) -> bool,
) -> Specimen {
    let (mut position, mut refused) = (0, 0);
    loop {
        let [source, target] = specimen.views();
        let twins: Vec<(Twins, bool)> = if specimen.source == specimen.target {
            source.all_insts().map(|inst| ([inst; 2], true)).collect()
        } else {
            twins::twins(source, target)
        };
        let edits = candidates(&specimen, &twins);
        specimen = loop {
            if refused >= edits.len() || Instant::now() >= deadline {
                return specimen;
            }
            position %= edits.len();
            match edits[position]
                .apply(&specimen)
                .filter(|smaller| accept(&specimen, &edits[position], smaller))
            {
                Some(smaller) => break smaller,
                None => (position, refused) = (position + 1, refused + 1),
            }
        };
        refused = 0;
    }
}

fn traced(outcome: &Outcome, value: Value) -> Option<&Val> {
    outcome.trace.iter().rfind(|step| step.at.value == value)?.result.as_ref()
}

/// Whether the values that an edit replaces were, in the example, what it replaces them by.
fn keeps_values(edit: &Edit, specimen: &Specimen, example: &Counterexample) -> bool {
    let (Edit::Abstract(pair) | Edit::Bypass(pair, _) | Edit::Fix(pair, _)) = *edit else {
        return true;
    };
    let (views, outcomes) = (specimen.views(), [&example.source, &example.target]);
    let vals = [0, 1].map(|side| traced(outcomes[side], pair[side]));
    let is_zero =
        |val: &Val| val.elements().iter().all(|lane| lane.as_bits().is_some_and(ApInt::is_zero));
    match (edit, vals) {
        (Edit::Bypass(_, index), _) => [0, 1].into_iter().all(|side| {
            let operand = views[side].operands(pair[side]).get(*index);
            vals[side].is_none()
                || operand.is_some_and(|&operand| traced(outcomes[side], operand) == vals[side])
        }),
        (Edit::Fix(..), _) => vals.into_iter().flatten().all(is_zero),
        (_, [Some(own), Some(other)]) => own == other,
        _ => true,
    }
}

/// The arguments of an example, changed as the edit changes the parameters. `Err` if the edit
/// changes their types, and `Ok(None)` if the example has no value for a new one.
fn carried(edit: &Edit, example: &Counterexample) -> Result<Option<Vec<Val>>, ()> {
    let mut arguments = example.arguments.clone();

    match *edit {
        Edit::DropArgument(index) => drop(arguments.remove(index)),
        Edit::Abstract([own, other]) => {
            let val = traced(&example.source, own)
                .or_else(|| traced(&example.target, other))
                .cloned()
                .unwrap_or(Val::POISON);
            let is_private = |leaf: &Val| match leaf {
                Val::Pointer(pointer) => matches!(pointer.object(), Some(ObjectId::Local(_))),
                other => matches!(other, Val::Varying(_)),
            };
            if val.find_leaf(&mut |leaf| is_private(leaf).then_some(())).is_some() {
                return Ok(None);
            }
            arguments.push(val);
        }
        Edit::Lane(lane) => {
            let pick =
                |val: &Val| val.elements().get(lane as usize).unwrap_or(&val.elements()[0]).clone();
            arguments = arguments
                .iter()
                .map(|val| if val.elements().is_empty() { val.clone() } else { pick(val) })
                .collect();
        }
        Edit::Width(_) => return Err(()),
        _ => {}
    }
    Ok(Some(arguments))
}

/// A smaller pair that is wrong in the same way as `example` shows `specimen` to be.
pub fn reduce(specimen: &Specimen, mut example: Counterexample, judge: &Judge) -> Specimen {
    let mismatch = example.mismatch;
    let replay = |specimen: &Specimen, arguments: &[Val], example: &Counterexample| {
        let mut world = Recorded::new(&specimen.module.context, example);
        judge
            .trial(specimen, example.vscale)
            .replay(arguments, &mut world, &[])
            .filter(|found| found.mismatch == mismatch)
    };
    let refute =
        |specimen: &Specimen| judge.refute(specimen).filter(|found| found.mismatch == mismatch);
    let mut is_anchored = replay(specimen, &example.arguments, &example).is_some();
    shrink(specimen.clone(), judge.deadline, |before, edit, smaller| {
        if !keeps_values(edit, before, &example) {
            return false;
        }
        let found = match carried(edit, &example) {
            Ok(arguments) if is_anchored => {
                arguments.and_then(|arguments| replay(smaller, &arguments, &example)).filter(
                    |found| found.certainty == Certainty::Confirmed || refute(smaller).is_some(),
                )
            }
            _ => refute(smaller)
                .inspect(|found| is_anchored = replay(smaller, &found.arguments, found).is_some()),
        };
        found.map(|found| example = found).is_some()
    })
}

/// The smallest version of a function that is found before the deadline and `still_fails`. That is
/// given a module with just this body, ready to print.
pub fn reduce_function(
    module: &Module,
    function: GlobalId,
    deadline: Instant,
    mut still_fails: impl FnMut(&Module) -> bool,
) -> Module {
    let alone = Specimen::new(module, function, function);
    shrink(alone, deadline, |_, _, smaller| still_fails(&smaller.finished())).finished()
}
