//! Makes the rule of just one example, and takes from it what the example does not need.

use std::time::Duration;

use theriac_base::{Flags, Op};
use theriac_ir::{Value, View};
use theriac_prove::{Options, Verdict, prove};
use theriac_rules::gives_pair;

use crate::fold::{Draft, Fold, Guard, Kind, Lifter};

/// The facts that an example may owe to attributes and assumptions, the weakest first.
const OF_ONE: [&str; 8] = [
    "not_undef",
    "not_poison",
    "well_defined",
    "non_zero",
    "non_negative",
    "negative",
    "known_pow2_or_zero",
    "known_pow2",
];
const OF_TWO: [&str; 9] = [
    "non_equal",
    "no_common_bits",
    "known_ule",
    "known_ult",
    "known_sle",
    "known_slt",
    "add_is_nuw",
    "add_is_nsw",
    "sub_is_nsw",
];

fn returned(view: View) -> Result<Value, String> {
    let last = view.terminator(view.entry());
    if view.blocks().count() > 1 {
        return Err("it has branches".into());
    }
    let acts = |&inst: &Value| !view.op(inst).is_pure() && view.op(inst) != Op::Assume;
    let is_foreign = |&inst: &Value| inst != last && acts(&inst) && !view.is_unused(inst);
    if let Some(inst) = view.all_insts().find(is_foreign) {
        return Err(format!("it has a {}", view.op(inst).name()));
    }
    view.operands(last).first().copied().ok_or("it returns nothing".into())
}

/// The fold from what `source` returns to what `target` does. Its two sides share no instruction.
pub(super) fn lift(source: View, target: View) -> Result<Fold, String> {
    let mut lifter = Lifter::default();
    let is_argument = |view: View, value| view.op(value) == Op::Argument;
    let root = lifter.lift(source, returned(source)?, &|value| is_argument(source, value))?;
    let arguments = source.arguments().zip(target.arguments());
    let known = arguments.filter_map(|(old, new)| Some((new, *lifter.known.get(&old)?)));
    lifter.known = known.collect();
    let result = lifter.lift(target, returned(target)?, &|value| is_argument(target, value))?;
    let fold = Fold { nodes: lifter.nodes, root, result };
    if fold.nodes[root].op().is_none() {
        return Err("its source computes nothing".into());
    }
    if fold.new_nodes().iter().any(|&index| fold.nodes[index].kind == Kind::Variable) {
        return Err("its target reads an argument that its source does not".into());
    }
    Ok(fold)
}

/// Each fact that could be asked of these values, each alone.
pub(crate) fn possible_facts<T: Copy + PartialEq>(values: &[T]) -> Vec<(&'static str, Vec<T>)> {
    let single = OF_ONE.iter().flat_map(|&fact| values.iter().map(move |&a| (fact, vec![a])));
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| vec![a, b]));
    let pairs: Vec<Vec<T>> = pairs.filter(|pair| pair[0] != pair[1]).collect();
    let double = OF_TWO.iter().flat_map(|&fact| pairs.iter().map(move |pair| (fact, pair.clone())));
    single.chain(double).collect()
}

/// Makes exact drafts, and asks whether they hold.
pub(super) struct Shaper<'a> {
    pub name: &'a str,
    /// The time for each proof, which is none once the search is to end.
    pub timeout: &'a dyn Fn() -> Duration,
}

impl Shaper<'_> {
    fn draft(&self, fold: Fold, guards: &[Guard]) -> Draft {
        Draft { guards: guards.into(), ..Draft::exact(self.name, fold) }
    }

    fn holds(&self, draft: &Draft) -> bool {
        let options = Options { timeout: (self.timeout)(), ..Options::default() };
        let written = Some(draft).filter(|_| !options.timeout.is_zero()).and_then(Draft::written);
        written.is_some_and(|written| prove(&[written.rule], &options).verdict == Verdict::Proven)
    }

    /// The first that holds and that `applies` accepts, of the rules with ever more precautions.
    pub fn sound(&self, fold: &Fold, applies: impl Fn(&Draft) -> bool) -> Option<Draft> {
        let (shared, variables) = (fold.clone().shared(), fold.variables());
        let kept = shared.kept();
        let weakenings = kept.chunks(1).chain(Some(&kept[..]).filter(|kept| kept.len() > 1));
        let mut folds = vec![shared.clone()];
        folds.extend(weakenings.map(|kept| shared.clone().weakened(kept)));
        folds.extend(Some(fold.clone()).filter(|fold| *fold != shared));

        let of_all = |&fact: &&'static str| variables.iter().map(|&x| (fact, vec![x])).collect();
        let mut guards: Vec<Vec<Guard>> = vec![Vec::new()];
        guards.extend(possible_facts(&variables).into_iter().map(|guard| vec![guard]));
        guards.extend(OF_ONE.iter().filter(|_| variables.len() > 1).map(of_all));
        let drafts = guards.iter().flat_map(|guards| folds.iter().map(move |fold| (fold, guards)));
        let mut drafts = drafts.map(|(fold, guards)| self.draft(fold.clone(), guards));
        drafts.find(|draft| (draft.guards.is_empty() || applies(draft)) && self.holds(draft))
    }

    fn try_change(&self, draft: &mut Draft, change: impl FnOnce(&mut Fold)) {
        let mut fold = draft.fold.clone();
        change(&mut fold);
        let changed = self.draft(fold, &draft.guards);
        if self.holds(&changed) {
            *draft = changed;
        }
    }

    /// Puts a variable in place of each operation of which the fold needs no more than its value.
    pub fn abstract_operations(&self, draft: &mut Draft) {
        for index in draft.fold.pattern().into_iter().rev().skip(1) {
            let op = draft.fold.nodes[index].op();
            if op.is_some_and(|op| !gives_pair(op)) && draft.fold.pattern().contains(&index) {
                self.try_change(draft, |fold| {
                    let node = &mut fold.nodes[index];
                    (node.kind, node.flags, node.operands) =
                        (Kind::Variable, Flags::NONE, Vec::new());
                });
            }
        }
    }

    /// Drops each flag of the pattern that passes the test, where the fold holds without it.
    pub fn drop_flags(&self, draft: &mut Draft, is_dropped: impl Fn(Op, Flags) -> bool) {
        for index in draft.fold.pattern() {
            let node = draft.fold.nodes[index].clone();
            for (flag, _) in node.flags.iter() {
                if node.op().is_some_and(|op| is_dropped(op, flag)) {
                    self.try_change(draft, |fold| {
                        fold.nodes[index].flags = fold.nodes[index].flags - flag
                    });
                }
            }
        }
    }
}
