//! Shrinking a wrong pair.
//!
//! Editing one side alone would soon leave `ret 0` against `ret 1`, which is wrong and says
//! nothing. So each edit does the same to both, and where it can, it must keep the pair wrong on
//! the very inputs of its counterexample, lest one fault slip into another.

mod edits;
mod evidence;
mod recorded;
mod twins;

use std::time::Instant;

use theriac_base::ApInt;
use theriac_interp::{ObjectId, Val};
use theriac_ir::{GlobalId, Module};

use crate::judge::Judge;
use crate::surgery::Specimen;
use crate::{Certainty, Counterexample};
use edits::{Edit, Twins, candidates};
use evidence::Evidence;
use recorded::Recorded;

/// Says which edits keep what is being shrunk.
trait Referee {
    /// For the pair as it now is.
    fn example(&self) -> Option<&Counterexample>;

    fn accepts(&mut self, before: &Specimen, edit: &Edit, after: &Specimen) -> bool;
}

fn evidence<'a>(specimen: &'a Specimen, example: Option<&'a Counterexample>) -> [Evidence<'a>; 2] {
    let [source, target] = specimen.views();
    [
        Evidence::new(source, example.map(|example| &example.source)),
        Evidence::new(target, example.map(|example| &example.target)),
    ]
}

fn edits_for(specimen: &Specimen, example: Option<&Counterexample>) -> Vec<Edit> {
    let ([source, target], runs) = (specimen.views(), evidence(specimen, example));
    let twins: Vec<(Twins, bool)> = if specimen.source == specimen.target {
        source.all_insts().map(|inst| ([inst; 2], true)).collect()
    } else {
        twins::twins(source, target, &runs)
    };
    candidates(specimen, &twins, &runs)
}

/// Applies edits while there is time and the referee takes them.
fn shrink(mut specimen: Specimen, deadline: Instant, referee: &mut dyn Referee) -> Specimen {
    let mut position = 0;
    loop {
        let edits = edits_for(&specimen, referee.example());
        let turns = (0..edits.len()).map(|turn| (position + turn) % edits.len());
        let accepted = turns.take_while(|_| Instant::now() < deadline).find_map(|index| {
            let smaller = edits[index].apply(&specimen)?;
            referee.accepts(&specimen, &edits[index], &smaller).then_some((index, smaller))
        });
        let Some(next) = accepted else { return specimen };
        (position, specimen) = next;
    }
}

/// Whether the values that an edit replaces were, in the example, what it replaces them by.
fn keeps_values(edit: &Edit, specimen: &Specimen, example: &Counterexample) -> bool {
    let (Edit::Abstract(pair) | Edit::Bypass(pair, _) | Edit::Fix(pair, _)) = *edit else {
        return true;
    };
    let (views, runs) = (specimen.views(), evidence(specimen, Some(example)));
    let vals = [0, 1].map(|side| runs[side].result(pair[side]));
    let is_zero =
        |val: &Val| val.elements().iter().all(|lane| lane.as_bits().is_some_and(ApInt::is_zero));
    match (edit, vals) {
        (Edit::Bypass(_, index), _) => [0, 1].into_iter().all(|side| {
            let operand = views[side].operands(pair[side]).get(*index);
            vals[side].is_none()
                || operand.is_some_and(|&operand| runs[side].result(operand) == vals[side])
        }),
        (Edit::Fix(..), _) => vals.into_iter().flatten().all(is_zero),
        (_, [Some(own), Some(other)]) => own == other,
        _ => true,
    }
}

/// The arguments of an example, changed as the edit changes the parameters. `Err` if the edit
/// changes their types, and `Ok(None)` if the example has no value for a new one.
fn carried(
    edit: &Edit,
    specimen: &Specimen,
    example: &Counterexample,
) -> Result<Option<Vec<Val>>, ()> {
    let mut arguments = example.arguments.clone();
    match *edit {
        Edit::DropArgument(index) => drop(arguments.remove(index)),
        Edit::Abstract([own, other]) => {
            let [source, target] = evidence(specimen, Some(example));
            let val =
                source.result(own).or_else(|| target.result(other)).cloned().unwrap_or(Val::POISON);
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

/// Takes the edits after which the pair is wrong as before.
struct SameFault<'j> {
    judge: &'j Judge,
    example: Counterexample,
    /// Whether the example can be run again from what it records.
    is_anchored: bool,
}

impl SameFault<'_> {
    fn replay(
        &self,
        specimen: &Specimen,
        arguments: &[Val],
        example: &Counterexample,
    ) -> Option<Counterexample> {
        let mut world = Recorded::new(&specimen.module.context, example);
        let found = self.judge.trial(specimen, example.vscale).replay(arguments, &mut world, &[]);
        found.filter(|found| found.mismatch == example.mismatch)
    }

    fn refute(&self, specimen: &Specimen) -> Option<Counterexample> {
        self.judge.refute(specimen).filter(|found| found.mismatch == self.example.mismatch)
    }
}

impl Referee for SameFault<'_> {
    fn example(&self) -> Option<&Counterexample> {
        Some(&self.example)
    }

    fn accepts(&mut self, before: &Specimen, edit: &Edit, after: &Specimen) -> bool {
        if !keeps_values(edit, before, &self.example) {
            return false;
        }
        let keeps_wording = !matches!(edit, Edit::Return(_) | Edit::Lane(_));
        let found = match carried(edit, before, &self.example) {
            Ok(arguments) if self.is_anchored => arguments
                .and_then(|arguments| self.replay(after, &arguments, &self.example))
                .filter(|found| !keeps_wording || found.difference == self.example.difference)
                .filter(|found| {
                    found.certainty == Certainty::Confirmed || self.refute(after).is_some()
                }),
            _ => self.refute(after).inspect(|found| {
                self.is_anchored = self.replay(after, &found.arguments, found).is_some();
            }),
        };
        found.map(|found| self.example = found).is_some()
    }
}

/// A smaller pair that is wrong in the same way as `example` shows `specimen` to be.
pub fn reduce(specimen: &Specimen, example: Counterexample, judge: &Judge) -> Specimen {
    let mut referee = SameFault { judge, example, is_anchored: false };
    if let Some(again) = referee.replay(specimen, &referee.example.arguments, &referee.example) {
        (referee.example, referee.is_anchored) = (again, true);
    }
    shrink(specimen.clone(), judge.deadline, &mut referee)
}

struct StillFails<F>(F);

impl<F: FnMut(&Module) -> bool> Referee for StillFails<F> {
    fn example(&self) -> Option<&Counterexample> {
        None
    }

    fn accepts(&mut self, _: &Specimen, _: &Edit, after: &Specimen) -> bool {
        self.0(&after.finished())
    }
}

/// The smallest version of a function that is found before the deadline and `still_fails`. That is
/// given a module with just this body, ready to print.
pub fn reduce_function(
    module: &Module,
    function: GlobalId,
    deadline: Instant,
    still_fails: impl FnMut(&Module) -> bool,
) -> Module {
    let alone = Specimen::new(module, function, function);
    shrink(alone, deadline, &mut StillFails(still_fails)).finished()
}
