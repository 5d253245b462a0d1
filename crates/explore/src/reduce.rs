//! Shrinking a wrong pair.
//!
//! Editing one side alone would soon leave `ret 0` against `ret 1`, which is wrong and says
//! nothing. So each edit does the same to both, and where it can, it must keep the pair wrong on
//! the very inputs of its counterexample, lest one fault slip into another.

mod counterparts;
mod edits;
mod evidence;
mod recorded;
mod search;

use std::time::Instant;

use theriac_base::ApInt;
use theriac_interp::{ObjectId, Val};
use theriac_ir::{GlobalId, Module};

use crate::editing::PairModule;
use crate::timed_checker::TimedChecker;
use edits::{Counterparts, Edit};
use evidence::Evidence;
use recorded::Recorded;
pub use search::Reduction;
use search::shrink;
use theriac_verify::{Certainty, Counterexample};

/// Says which edits keep what is being shrunk.
trait Acceptor {
    /// The counterexample of the pair as it now is.
    fn example(&self) -> Option<&Counterexample>;

    /// Whether a new parameter must get its argument from the example.
    fn needs_arguments(&self) -> bool;

    fn accepts(&mut self, before: &PairModule, edits: &[Edit], after: &PairModule) -> bool;
}

fn evidence<'a>(pair: &'a PairModule, example: Option<&'a Counterexample>) -> [Evidence<'a>; 2] {
    let [source, target] = pair.views();
    [
        Evidence::new(source, example.map(|example| &example.source)),
        Evidence::new(target, example.map(|example| &example.target)),
    ]
}

/// Whether the values that an edit replaces were, in the example, what it replaces them by.
fn keeps_values(edit: &Edit, pair: &PairModule, runs: &[Evidence; 2]) -> bool {
    let (Edit::Abstract(values) | Edit::Bypass(values, _) | Edit::Fix(values, _)) = *edit else {
        return true;
    };
    let views = pair.views();
    let vals = [0, 1].map(|side| runs[side].result(values[side]));
    let is_zero =
        |val: &Val| val.elements().iter().all(|lane| lane.as_bits().is_some_and(ApInt::is_zero));
    match (edit, vals) {
        (Edit::Bypass(_, index), _) => [0, 1].into_iter().all(|side| {
            let operand = views[side].operands(values[side]).get(*index);
            vals[side].is_none()
                || operand.is_some_and(|&operand| runs[side].result(operand) == vals[side])
        }),
        (Edit::Fix(..), _) => vals.into_iter().flatten().all(is_zero),
        (_, [Some(own), Some(other)]) => own == other,
        _ => true,
    }
}

/// What a parameter in the place of these values gets, unless no caller could pass it.
fn argument_for([own, other]: Counterparts, [source, target]: &[Evidence; 2]) -> Option<Val> {
    let val = source.result(own).or_else(|| target.result(other)).unwrap_or(&Val::POISON).clone();
    let is_private = |leaf: &Val| match leaf {
        Val::Pointer(pointer) => matches!(pointer.object(), Some(ObjectId::Local(_))),
        other => matches!(other, Val::Varying(_)),
    };
    val.find_leaf(&mut |leaf| is_private(leaf).then_some(())).is_none().then_some(val)
}

/// The arguments of an example, changed as the edits change the parameters. `None` if they change
/// their types, or if the example has no value for a new one.
fn carried(edits: &[Edit], pair: &PairModule, example: &Counterexample) -> Option<Vec<Val>> {
    let (mut arguments, runs) = (example.arguments.clone(), evidence(pair, Some(example)));
    for edit in edits {
        match *edit {
            Edit::DropArgument(index) => drop(arguments.remove(index)),
            Edit::Abstract(values) => arguments.push(argument_for(values, &runs)?),
            Edit::Lane(lane) => {
                for val in &mut arguments {
                    let lanes = val.elements();
                    *val = lanes.get(lane as usize).or(lanes.first()).unwrap_or(val).clone();
                }
            }
            Edit::Width(_) => return None,
            _ => {}
        }
    }
    Some(arguments)
}

/// Takes the edits after which the pair is wrong as before.
struct SameFault<'j> {
    checker: &'j TimedChecker,
    example: Counterexample,
    /// Whether the example can be run again from what it records.
    is_anchored: bool,
}

impl SameFault<'_> {
    fn replay(
        &self,
        pair: &PairModule,
        arguments: &[Val],
        example: &Counterexample,
    ) -> Option<Counterexample> {
        let mut world = Recorded::new(&pair.module.context, example);
        let found = self.checker.trial(pair, example.vscale).replay(arguments, &mut world, &[]);
        found.filter(|found| found.mismatch == example.mismatch)
    }

    fn refute(&self, pair: &PairModule) -> Option<Counterexample> {
        self.checker.refute(pair).filter(|found| found.mismatch == self.example.mismatch)
    }
}

impl Acceptor for SameFault<'_> {
    fn example(&self) -> Option<&Counterexample> {
        Some(&self.example)
    }

    fn needs_arguments(&self) -> bool {
        self.is_anchored
    }

    fn accepts(&mut self, before: &PairModule, edits: &[Edit], after: &PairModule) -> bool {
        let keeps_wording = !matches!(edits, [Edit::Return(_) | Edit::Lane(_)]);
        let found = match carried(edits, before, &self.example) {
            Some(arguments) if self.is_anchored => self
                .replay(after, &arguments, &self.example)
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

/// A smaller pair that is wrong in the same way as `example` shows `pair` to be.
pub fn reduce(pair: &PairModule, example: Counterexample, checker: &TimedChecker) -> Reduction {
    let mut acceptor = SameFault { checker, example, is_anchored: false };
    if let Some(again) = acceptor.replay(pair, &acceptor.example.arguments, &acceptor.example) {
        (acceptor.example, acceptor.is_anchored) = (again, true);
    }
    shrink(pair.clone(), checker.deadline, &mut acceptor)
}

struct StillFails<F>(F);

impl<F: FnMut(&Module) -> bool> Acceptor for StillFails<F> {
    fn example(&self) -> Option<&Counterexample> {
        None
    }

    fn needs_arguments(&self) -> bool {
        false
    }

    fn accepts(&mut self, _: &PairModule, _: &[Edit], after: &PairModule) -> bool {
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
    let alone = PairModule::new(module, function, function);
    shrink(alone, deadline, &mut StillFails(still_fails)).pair.finished()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_reduction_that_time_cuts_short_says_so() {
        let text = "define i8 @src(i8 %x) { %y = xor i8 %x, 5\n%r = lshr i8 %y, 1\nret i8 %r }
            define i8 @tgt(i8 %x) { %y = xor i8 %x, 5\n%r = ashr i8 %y, 1\nret i8 %r }";
        let module = theriac_text::parse("pair.ll", text.as_bytes()).unwrap();
        let pair = PairModule::new(&module, module.functions[0].id(), module.functions[1].id());
        let checker = |seconds| {
            TimedChecker::new(&theriac_verify::Options {
                timeout: Duration::from_secs(seconds),
                ..Default::default()
            })
        };
        let outcome = |seconds| {
            let small = reduce(&pair, checker(600).refute(&pair).unwrap(), &checker(seconds));
            (small.is_complete, small.pair.views()[0].all_insts().count())
        };
        assert_eq!([outcome(0), outcome(600)], [(false, 3), (true, 2)]);
    }

    #[test]
    fn a_large_function_needs_few_more_tries_than_a_small_one() {
        let tries = |count: usize| {
            let line = |index: usize| {
                let op = if index == count / 3 { "udiv" } else { "xor" };
                let next = index + 1;
                format!("%v{next} = {op} i32 %v{index}, {next}\ncall void @use(i32 %v{next})\n")
            };
            let body: String = (0..count).map(line).collect();
            let text = format!(
                "declare void @use(i32)\ndefine i32 @f(i32 %v0) {{\n{body}ret i32 %v{count}\n}}"
            );
            let module = theriac_text::parse("f.ll", text.as_bytes()).unwrap();
            let (deadline, mut tries) = (Instant::now() + Duration::from_secs(600), 0);
            let small = reduce_function(&module, module.functions[0].id(), deadline, |smaller| {
                tries += 1;
                let function = &smaller.functions[0];
                function.all_insts().any(|inst| function.op(inst).is_division())
            });
            assert_eq!(small.functions[0].all_insts().count(), 2);
            tries
        };
        let (few, many) = (tries(200), tries(2000));
        assert!(many < 3 * few, "{few} tries, and {many} for ten times the size");
    }
}
