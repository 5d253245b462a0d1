//! The inequalities that hold for an induction variable in every iteration.
//!
//! The variable is poison if its start is, so each of them serves only to bound that variable.

use super::facts::{Comparison, Comparisons, inequality};
use super::linear::Linear;
use super::system::Prover;
use theriac_analysis::{Definition, Query, constant_offset};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Value};

/// How many of a header's phis are examined.
const MAX_PHIS: usize = 16;
/// How many dominators of a latch are asked for the conditions under which the loop goes on.
const MAX_DOMINATORS: usize = 12;

/// `phi [start], [next]`, where `next` is the phi plus something.
#[derive(Clone, Copy)]
struct Induction {
    phi: Value,
    start: Value,
    next: Value,
    step: Option<i64>,
}

impl Prover<'_> {
    /// Adds the facts about the phis of a block, if it is a loop's header entered from `entry`.
    pub fn assume_inductions(&mut self, entry: Block, header: Block) {
        let view = self.view;
        let mut latches = view.predecessors(header).filter(|&from| from != entry);
        let Some(latch) = latches
            .next()
            .filter(|&latch| latches.next().is_none() && self.tree.is_reachable(latch))
        else {
            return;
        };
        let mut conditions = None;
        for phi in view.phis(header).take(MAX_PHIS) {
            let Some(induction) = self.induction(phi, entry, latch) else { continue };
            self.assume_direction(induction);
            for &condition in
                conditions.get_or_insert_with(|| self.conditions_to_go_on(header, latch)).iter()
            {
                for test in [condition, condition.swapped()] {
                    let is_invariant = view
                        .block_of(test.right)
                        .is_none_or(|home| self.tree.strictly_dominates(home, header));
                    if is_invariant && (test.left == phi || test.left == induction.next) {
                        for &signed in self.readings(test) {
                            self.assume_bound(induction, test, signed);
                        }
                    }
                }
            }
        }
    }

    fn induction(&self, phi: Value, entry: Block, latch: Block) -> Option<Induction> {
        let view = self.view;
        let width = self.width(phi)?;
        let (start, next) = (view.incoming_value(phi, entry)?, view.incoming_value(phi, latch)?);
        let step = match (view.op(next), view.operands(next)) {
            (Op::Add, &[first, step] | &[step, first]) if first == phi => {
                view.cx.signed_value(step)
            }
            (Op::Sub, &[first, step]) if first == phi => {
                view.cx.signed_value(step).and_then(i64::checked_neg)
            }
            (Op::GetElementPtr, &[base, ..]) if base == phi => {
                constant_offset(view.cx, Definition::of(view, next))
            }
            _ => return None,
        };
        // In very few bits, a step and its negation may be the same number.
        let is_small = |step: &i64| width > 2 && step.unsigned_abs() < 1 << (width - 2);
        Some(Induction { phi, start, next, step: step.filter(is_small) })
    }

    fn conditions_to_go_on(&self, header: Block, latch: Block) -> Comparisons {
        let mut conditions = Comparison::on_edge(self.view, latch, header);
        let dominators =
            std::iter::successors(Some(latch), |&block| self.tree.immediate_dominator(block));
        for block in dominators.take_while(|&block| block != header).take(MAX_DOMINATORS) {
            if let Some(from) = self.view.single_predecessor(block) {
                conditions.extend(Comparison::on_edge(self.view, from, block));
            }
        }
        conditions
    }

    fn assume_about(&mut self, phi: Value, signed: bool, predicate: IntPredicate, bound: &Linear) {
        let variable = self.system.variable(phi, signed);
        let fact = Linear::from(variable).minus(bound).and_then(|sum| inequality(predicate, &sum));
        fact.into_iter().for_each(|fact| self.system.add(fact, Some(variable)));
    }

    /// A variable that cannot wrap never passes its start.
    fn assume_direction(&mut self, Induction { phi, start, next, step }: Induction) {
        let (op, flags) = (self.view.op(next), self.view.flags(next));
        let by_step = step.map(|step| if step < 0 { IntPredicate::Ule } else { IntPredicate::Uge });
        let unsigned = match op {
            Op::Sub if flags.contains(Flags::NUW) => Some(IntPredicate::Ule),
            _ if flags.contains(Flags::NUW) => Some(IntPredicate::Uge),
            _ => by_step.filter(|_| flags.contains(Flags::NUSW)),
        };
        let signed = by_step.filter(|_| flags.contains(Flags::NSW));
        for (direction, signed) in [(unsigned, false), (signed, true)] {
            if let Some(direction) = direction
                && let Some(start) = self.decompose_by_flags(start, signed)
            {
                self.assume_about(phi, signed, direction, &start);
            }
        }
    }

    /// Derives what stays true because the loop goes on only if `test` holds.
    fn assume_bound(&mut self, induction: Induction, test: Comparison, signed: bool) -> Option<()> {
        use IntPredicate::*;
        let Induction { phi, start, next, step } = induction;
        let (start, limit) =
            (self.decompose_by_flags(start, signed)?, self.decompose_by_flags(test.right, signed)?);
        // The first iteration has not tested the limit, which may then be poison.
        let is_trusted = |term: &(_, i64)| {
            let value = self.system[term.0].value;
            let is_opaque = !self.view.op(value).is_pure() && self.view.op(value) != Op::Phi;
            is_opaque || self.system.is_tested(term.0) || Query::new(self.view).is_not_poison(value)
        };
        limit.terms.iter().all(is_trusted).then_some(())?;
        let distance = start.minus(&limit)?;
        let towards = step.map(|step| if step < 0 { Ugt } else { Ult });
        let is_before = |predicate: IntPredicate| {
            Some(if signed { predicate.flipped_signedness() } else { predicate }) == towards
        };
        // A step of one cannot pass the limit, nor can a longer one that the distance is a multiple of.
        let lands_on_limit = step.filter(|&step| step != 0).is_some_and(|step| {
            let is_multiple = distance.constant % i128::from(step) == 0
                && distance.terms.iter().all(|term| term.1 % step == 0);
            is_multiple && (test.predicate == Ne || is_before(test.predicate))
        });
        let invariant = match towards {
            Some(towards) if lands_on_limit && test.left == next => towards,
            Some(towards) if lands_on_limit => towards.flipped_strictness(),
            _ if test.left == next && !test.predicate.is_equality() => test.predicate,
            _ => return None,
        };
        let holds_at_first = self.holds(invariant, &distance);
        if holds_at_first {
            self.assume_about(phi, signed, invariant, &limit);
        }
        let is_tested_first =
            test.left == phi && test.predicate != Ne && step.is_some_and(|step| step.abs() == 1);
        if lands_on_limit && (holds_at_first || is_tested_first) {
            self.assume_about(phi, signed, towards?.inverse(), &start);
        }
        Some(())
    }
}
