//! The parts of a loop that the idioms are matched from.

use crate::loops::SimpleLoop;
use crate::loops::expander::is_invariant_ahead;
use theriac_analysis::ScalarEvolution;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Value, View};

/// A test that every iteration makes once: the loop goes on while `tested predicate bound`.
#[derive(Clone, Copy)]
pub(super) struct ExitTest {
    pub branch: Value,
    pub predicate: IntPredicate,
    pub tested: Value,
    /// This is the same in every iteration.
    pub bound: Value,
}

impl ExitTest {
    fn at(view: View, simple: SimpleLoop, block: Block) -> Option<ExitTest> {
        let branch = view.terminator(block);
        let [condition, if_true, if_false] = view.matches(branch, Op::CondBr)?;
        let stays_if_true = simple.contains(if_true.as_block()?);
        let runs_once = simple.forest.loop_of(block) == Some(simple.id)
            && simple.dominators.dominates(block, simple.latch);
        (runs_once && stays_if_true != simple.contains(if_false.as_block()?)).then_some(())?;
        let [left, right] = view.matches(condition, Op::ICmp)?;
        let predicate = view.int_predicate(condition)?;
        let predicate = if stays_if_true { predicate } else { predicate.inverse() };
        if is_invariant_ahead(view, simple, right) {
            return Some(ExitTest { branch, predicate, tested: left, bound: right });
        }
        let swapped =
            ExitTest { branch, predicate: predicate.swapped(), tested: right, bound: left };
        is_invariant_ahead(view, simple, left).then_some(swapped)
    }

    /// The test of a loop that has no other edge out.
    pub fn only(view: View, simple: SimpleLoop) -> Option<ExitTest> {
        let [(from, _)] = *simple.forest.exit_edges(&view, simple.id) else { return None };
        ExitTest::at(view, simple, from)
    }

    /// Returns `k`, if the loop goes on while some bit of the tested value from bit `k` up is set.
    pub fn lowest_tested_bit(self, view: View) -> Option<u32> {
        let bound = view.cx.unsigned_value(self.bound)?;
        let least = match self.predicate {
            IntPredicate::Ne if bound == 0 => 1,
            IntPredicate::Ugt => bound.checked_add(1)?,
            IntPredicate::Uge => bound,
            _ => return None,
        };
        least.is_power_of_two().then(|| least.ilog2())
    }
}

/// A phi of the header that each iteration shifts by one bit.
#[derive(Clone, Copy)]
pub(super) struct Shifter {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub op: Op,
}

impl Shifter {
    /// Finds the recurrence whose phi or next value is `value`.
    pub fn behind(view: View, simple: SimpleLoop, value: Value) -> Option<Shifter> {
        let phi = if view.op(value).is_shift() { view.operand(value, 0) } else { value };
        let (start, next) = simple.recurrence(view, phi)?;
        let op = view.op(next);
        let shifts_by_one = op.is_shift()
            && view.operand(next, 0) == phi
            && view.cx.unsigned_value(view.operand(next, 1)) == Some(1);
        (shifts_by_one && (value == phi || value == next)).then_some(Shifter {
            phi,
            start,
            next,
            op,
        })
    }
}

/// A phi of the header to which each iteration adds `step`.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
}

impl Counter {
    pub fn all(view: View, scev: &mut ScalarEvolution, simple: SimpleLoop) -> Vec<Counter> {
        let counter = |phi| {
            let (start, next) = simple.recurrence(view, phi)?;
            Some(Counter { phi, start, next, step: stride(view, scev, simple, phi)? })
        };
        view.phis(simple.header).filter_map(counter).collect()
    }
}

/// Returns the constant that each iteration adds to `value`.
pub(super) fn stride(
    view: View,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    value: Value,
) -> Option<i64> {
    let expr = scev.of(view, value);
    scev.strided(expr, simple.id).map(|(_, step)| step)
}
