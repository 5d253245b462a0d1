//! The parts of a loop that the idioms are matched from.

use crate::loops::SimpleLoop;
use crate::loops::expander::{Expander, is_invariant_ahead};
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
            return Some(ExitTest { branch, predicate, tested: left, bound: right }.narrowed(view));
        }
        let swapped =
            ExitTest { branch, predicate: predicate.swapped(), tested: right, bound: left };
        is_invariant_ahead(view, simple, left).then_some(swapped)
    }

    /// C widens a narrow value before it asks whether that is zero.
    pub fn narrowed(self, view: View) -> ExitTest {
        use IntPredicate::*;
        match (view.matches(self.tested, Op::ZExt), self.predicate) {
            (Some([tested]), Ne | Ugt | Sgt) if view.cx.unsigned_value(self.bound) == Some(0) => {
                ExitTest { predicate: Ne, tested, bound: view.cx.zero(view.ty(tested)), ..self }
            }
            _ => self,
        }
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

/// A phi of the header that each iteration shifts by one bit, perhaps in a wider type.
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
        let phi = shift_by_one(view, value).map_or(value, |(_, shifted)| shifted);
        let (start, next) = simple.recurrence(view, phi)?;
        let (op, shifted) = shift_by_one(view, next)?;
        let shifter = Shifter { phi, start, next, op };
        (shifted == phi && (value == phi || value == next)).then_some(shifter)
    }
}

/// Returns `op` and `x`, if `value` is `x op 1`.
fn shift_by_one(view: View, value: Value) -> Option<(Op, Value)> {
    let shift = view.matches(value, Op::Trunc).map_or(value, |[wide]| wide);
    let op = Some(view.op(shift)).filter(|op| op.is_shift())?;
    let [operand, amount] = view.matches(shift, op)?;
    let shifted = if shift == value { operand } else { without_extension(view, operand) };
    let op = match view.op(operand) {
        _ if shift == value || op == Op::Shl => op,
        Op::SExt => Op::AShr,
        _ => Op::LShr,
    };
    let ty = view.ty(value);
    (view.cx.unsigned_value(amount) == Some(1) && view.ty(shifted) == ty && ty.int_width()? > 1)
        .then_some((op, shifted))
}

pub(super) fn without_extension(view: View, value: Value) -> Value {
    if matches!(view.op(value), Op::ZExt | Op::SExt) { view.operand(value, 0) } else { value }
}

/// Looks through the casts that keep the lowest `count` bits of `value`.
pub(super) fn low_bits_of(view: View, value: Value, count: u32) -> Value {
    let inner = |&value: &Value| {
        let is_cast = matches!(view.op(value), Op::ZExt | Op::SExt | Op::Trunc);
        let operand = is_cast.then(|| view.operand(value, 0));
        operand.filter(|&operand| view.ty(operand).int_width() >= Some(count))
    };
    std::iter::successors(Some(value), inner).take(4).last().unwrap_or(value)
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

    /// Builds the value of an integer counter after a number of `steps`, which has its type.
    pub fn after(self, expander: &mut Expander, steps: Value) -> Value {
        let distance = expander.with_constant(Op::Mul, steps, self.step);
        expander.binary(Op::Add, distance, self.start)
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
