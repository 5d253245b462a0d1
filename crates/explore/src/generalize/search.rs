//! Guesses general rules until the prover accepts one.

use std::time::{Duration, Instant};

use theriac_base::Flags;
use theriac_prove::Verdict;

use super::skeleton::Skeleton;
use super::{Budget, ProvenRule, holes};
use crate::fold::{Draft, Fold};
use crate::learn::sampler::Sampler;
use crate::learn::{Judge, Learner};

/// Making symbols of 0, -1 and the like is worth this much more condition: one or two tests.
const PRICE_OF_FREEDOM: u32 = 6;
/// How often a guess may be one that the prover neither proves nor usefully refutes.
const MAX_SETBACKS: usize = 3;
/// The longest time for a proof at the example's own types.
const EXAMPLE_TIME: Duration = Duration::from_secs(5);

pub(super) struct Found {
    pub rule: ProvenRule,
    /// Whether the solver can prove it at the example's types, and not just at narrow ones.
    pub reaches_example: bool,
    /// What its conditions cost.
    cost: u32,
}

struct Search<'a> {
    skeleton: &'a Skeleton,
    /// It has the flags of the example's target.
    with_flags: &'a Fold,
    budget: Budget,
}

/// First with the special constants as they are, and then with all as symbols.
pub(super) fn most_general(exact: &Draft, with_flags: &Fold, budget: Budget) -> Option<Found> {
    let (plain, free) = (Skeleton::new(exact, false)?, Skeleton::new(exact, true)?);
    let search = |skeleton, budget| Search { skeleton, with_flags, budget };
    if plain.symbol_count() == free.symbol_count() {
        return search(&plain, budget).run(None);
    }
    let first = search(&plain, Budget::new(budget.left() * 3 / 5)).run(None);
    let second = search(&free, budget).run(first.as_ref().filter(|found| found.reaches_example));
    // More symbols can make a rule too hard to prove at the types that matter.
    first.into_iter().chain(second).max_by_key(|found| {
        let widths = &found.rule.report.widths_proven;
        (found.reaches_example, [8, 16, 32, 64].iter().filter(|x| widths.contains(x)).count())
    })
}

impl Search<'_> {
    /// Gives up once it is clear that the rule would be no better than the `rival`.
    fn run(&self, rival: Option<&Found>) -> Option<Found> {
        let (skeleton, budget) = (self.skeleton, self.budget);
        let judge = Judge::new(&skeleton.rule, skeleton.holes(), Some(&skeleton.example));
        let words = skeleton.vocabulary(|_| false);
        let mut sampler = Sampler::new(&words);
        let (formulas, seeds) = holes::formulas(&judge, &words, &mut sampler, budget.part(4));
        let is_compound =
            |id| formulas.iter().any(|(hole, formula)| *hole == id && !formula.is_leaf());
        let words = skeleton.vocabulary(is_compound);
        let mut learner =
            Learner::new(&judge, (&words, sampler), formulas.clone(), seeds, budget.part(3));
        let (mut setbacks, mut narrow) = (0, None);
        while let Some(conditions) = learner.conditions(budget.deadline) {
            let cost = learner.cost();
            let gains = || learner.admitted().any(|instance| skeleton.varies_special(instance));
            if rival.is_some_and(|rival| cost > rival.cost + PRICE_OF_FREEDOM || !gains()) {
                break;
            }
            let draft = skeleton.filled(&formulas, &conditions);
            let neat = skeleton.with_definitions_inlined(&draft, &conditions);
            match self.prove(draft, neat, cost) {
                Ok(found) if found.reaches_example => return Some(found),
                Ok(found) => narrow = narrow.or(Some(found)),
                Err(Some(Verdict::Refuted(example))) if learner.refute(&example) => continue,
                Err(_) => {}
            }
            setbacks += 1;
            if setbacks > MAX_SETBACKS || !learner.avoid_costliest() {
                break;
            }
        }
        narrow
    }

    /// Proves the neat form of a guess, or else the guess as it is. The error is the verdict on the
    /// latter, if it is a rule.
    fn prove(&self, draft: Draft, neat: Draft, cost: u32) -> Result<Found, Option<Verdict>> {
        let written = draft.written().ok_or(None)?;
        match self.budget.prove_quickly(std::slice::from_ref(&written.rule)) {
            Verdict::Proven | Verdict::Vacuous => {}
            verdict => return Err(Some(verdict)),
        }
        let neat = polished(neat, self.with_flags, self.budget).with_letters_in_order();
        let is_same = neat.written().is_some_and(|neat| neat.rule.nodes == written.rule.nodes);
        match self.prove_fully(&neat, cost) {
            Ok(found) if found.reaches_example || is_same => Ok(found),
            // A flag that small proofs do without may be what lets the solver reason about integers.
            other => self.prove_fully(&draft, cost).or_else(|verdict| other.or(Err(verdict))),
        }
    }

    fn prove_fully(&self, draft: &Draft, cost: u32) -> Result<Found, Option<Verdict>> {
        let (written, start) = (draft.written().ok_or(None)?, Instant::now());
        let timeout = (self.budget.left() / 4).min(EXAMPLE_TIME);
        let reaches_example =
            ProvenRule::exact(&draft.clone().typed_if(|_| true), timeout).is_some();
        let patience = if reaches_example { 2 * start.elapsed() } else { Duration::ZERO };
        let report = self.budget.prove_fully(std::slice::from_ref(&written.rule), patience);
        Ok(Found { rule: ProvenRule::new(written, report)?, reaches_example, cost })
    }
}

/// Frees the types and drops the flags that small proofs do not need, and gives the result the
/// target's flags where they hold.
fn polished(mut draft: Draft, with_flags: &Fold, budget: Budget) -> Draft {
    let attempt = |draft: &mut Draft, change: &dyn Fn(&mut Draft)| {
        let mut changed = draft.clone();
        change(&mut changed);
        let written = changed.written().filter(|_| !budget.left().is_zero());
        if written.is_some_and(|written| budget.prove_quickly(&[written.rule]) == Verdict::Proven) {
            *draft = changed;
        }
    };
    for index in draft.typed.clone() {
        attempt(&mut draft, &|draft| draft.typed.retain(|&typed| typed != index));
    }
    let mut required = Flags::NONE;
    for index in draft.fold.pattern() {
        let flags = draft.fold.nodes[index].flags;
        for (flag, _) in flags.iter() {
            attempt(&mut draft, &|draft| {
                draft.fold.nodes[index].flags = draft.fold.nodes[index].flags - flag
            });
        }
        required |= draft.fold.nodes[index].flags;
    }
    // A proof does not see a licence on the result, so only the pattern can grant one.
    let provable = Flags::POISON_GENERATING | required;
    for index in draft.fold.new_nodes() {
        let wanted = with_flags.nodes.get(index).map_or(Flags::NONE, |node| node.flags & provable);
        for (flag, _) in wanted.iter() {
            attempt(&mut draft, &|draft| draft.fold.nodes[index].flags |= flag);
        }
    }
    draft
}
