//! How often a loop takes its back edge.
//!
//! A count holds for every execution without undefined behaviour. A branch on poison is undefined,
//! so a loop whose tested value would overflow may be given any count.

use super::SimpleLoop;
use super::expander::{Expander, is_invariant_ahead};
use super::induction::{Affine, Induction};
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

/// Whether some test ends the loop after a finite number of iterations.
pub(super) fn is_bounded(view: View, simple: SimpleLoop) -> bool {
    let runs_out_of_bits = |test: ExitTest| {
        test.lowest_tested_bit(view).is_some()
            && Shifter::behind(view, simple, test.tested)
                .is_some_and(|shifter| shifter.op != Op::AShr)
    };
    let blocks = simple.forest.own_blocks(simple.id).iter().filter(|&&block| view.has_block(block));
    let mut tests = blocks.filter_map(|&block| ExitTest::at(view, simple, block));
    tests.any(|test| TripCount::of(view, simple, test).is_some() || runs_out_of_bits(test))
}

/// A test of a value that moves steadily towards its bound.
#[derive(Clone, Copy)]
pub(super) struct TripCount {
    pub test: ExitTest,
    step: i64,
}

impl TripCount {
    pub fn of(view: View, simple: SimpleLoop, test: ExitTest) -> Option<TripCount> {
        use IntPredicate::*;
        let ty = view.ty(test.tested);
        let is_plain = !ty.is_pointer()
            || !view.cx.is_non_integral_pointer(ty)
                && view.cx.index_type(ty) == view.cx.int_pointer_type(ty);
        let step =
            Affine::of(view, simple, test.tested, &|_, _| false).filter(|_| is_plain)?.stride;
        let induction = Induction::behind(view, simple, test.tested);
        let never_wraps = |signed| {
            let promised =
                |it: Induction| if signed { it.no_signed_wrap } else { it.no_unsigned_wrap };
            induction.is_some_and(|induction| induction.step == step && promised(induction))
        };
        let is_unit = step.unsigned_abs() == 1;
        let lands_on_bound = || {
            let values = induction
                .and_then(|it| view.cx.signed_value(it.start))
                .zip(view.cx.signed_value(test.bound));
            let distance = values.and_then(|(start, bound)| bound.checked_sub(start));
            distance.is_some_and(|distance| {
                distance.checked_rem(step) == Some(0) && distance / step > 0
            })
        };
        let reaches_bound = match test.predicate {
            Eq => false,
            Ne => {
                step != 0
                    && (is_unit || never_wraps(true) || never_wraps(false) || lands_on_bound())
            }
            Slt | Ult => step > 0 && (is_unit || never_wraps(test.predicate == Slt)),
            Sgt | Ugt => step < 0 && (is_unit || never_wraps(test.predicate == Sgt)),
            Sle | Ule => step > 0 && never_wraps(test.predicate == Sle),
            Sge | Uge => step < 0 && never_wraps(test.predicate == Sge),
        };
        (reaches_bound && step != i64::MIN).then_some(TripCount { test, step })
    }

    /// The number of back edges taken, if the test is of an induction with a constant start and
    /// bound.
    pub fn constant(self, view: View, simple: SimpleLoop) -> Option<u64> {
        use IntPredicate::*;
        let (test, step) = (self.test, i128::from(self.step));
        let induction = Induction::behind(view, simple, test.tested)?;
        let is_unsigned = matches!(test.predicate, Ult | Ule | Ugt | Uge);
        let read = |value| match is_unsigned {
            true => view.cx.unsigned_value(value).map(i128::from),
            false => view.cx.signed_value(value).map(i128::from),
        };
        let first = read(induction.start)? + if test.tested == induction.next { step } else { 0 };
        let includes_bound = matches!(test.predicate, Sle | Ule | Sge | Uge);
        let distance = (read(test.bound)? - first) * step.signum() + i128::from(includes_bound);
        let is_exact = test.predicate != Ne || distance % step == 0;
        // A negative distance may mean that the first step wrapped.
        u64::try_from(distance)
            .ok()
            .filter(|_| is_exact)
            .map(|distance| distance.div_ceil(self.step.unsigned_abs()))
    }

    /// Whether `induction` never wraps, signed or not, in the iterations that this count allows.
    pub fn keeps_in_range(
        self,
        view: View,
        simple: SimpleLoop,
        induction: Induction,
        signed: bool,
    ) -> bool {
        let ty = view.ty(induction.phi);
        let (Some(width @ 1..=64), Some(start)) =
            (ty.int_width(), view.cx.int_value(induction.start))
        else {
            return false;
        };
        let counted_width = view.ty(self.test.tested).int_width().unwrap_or(64);
        let most = self.constant(view, simple).unwrap_or(u64::MAX >> (64 - counted_width));
        let (start, least) = match signed {
            true => (start.to_i64().map(i128::from), -(1 << (width - 1))),
            false => (start.to_u64().map(i128::from), 0),
        };
        let last = start.and_then(|start| {
            i128::from(most).checked_mul(induction.step.into())?.checked_add(start)
        });
        last.is_some_and(|last| (least..least + (1 << width)).contains(&last))
    }

    /// Builds the number of back edges taken, as an unsigned integer as wide as the tested value.
    pub fn build(self, expander: &mut Expander, simple: SimpleLoop) -> Value {
        use IntPredicate::*;
        let predicate = self.test.predicate;
        let [first, bound] = [self.test.tested, self.test.bound].map(|value| {
            let value = expander.first_value(simple, value);
            match expander.editor.ty(value) {
                ty if ty.is_pointer() => {
                    expander.op(Op::PtrToInt, expander.editor.cx.int_pointer_type(ty), &[value])
                }
                _ => value,
            }
        });
        let (first, end) = match predicate {
            Ne => (first, bound),
            _ => {
                let first = expander.frozen(first);
                let past =
                    i64::from(matches!(predicate, Sle | Ule | Sge | Uge)) * self.step.signum();
                let bound = expander.with_constant(Op::Add, bound, past);
                let farther = match predicate {
                    Slt | Sle => Op::SMax,
                    Ult | Ule => Op::UMax,
                    Sgt | Sge => Op::SMin,
                    _ => Op::UMin,
                };
                (first, expander.binary(farther, bound, first))
            }
        };
        let (high, low) = if self.step > 0 { (end, first) } else { (first, end) };
        let distance = expander.binary(Op::Sub, high, low);
        if predicate == Ne || self.step.abs() == 1 {
            return expander.with_constant(Op::UDiv, distance, self.step.abs());
        }
        // Rounds up, without an addition that could overflow.
        let distance = expander.frozen(distance);
        let any = expander.with_constant(Op::UMin, distance, 1);
        let rest = expander.binary(Op::Sub, distance, any);
        let whole = expander.with_constant(Op::UDiv, rest, self.step.abs());
        expander.binary(Op::Add, whole, any)
    }
}
