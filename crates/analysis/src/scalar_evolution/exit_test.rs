//! Reads conditions as comparisons, and finds the iteration in which one first fails.

use super::linear::{Linear, limits};
use super::prover::is_less;
use super::wrapping::checked_field;
use super::{ExitLimit, Expr, Facts, ScalarEvolution, Scev};
use crate::Query;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Loop, Type, Value, View};

/// The comparison `left predicate right`.
#[derive(Clone, Copy)]
pub struct Test {
    pub predicate: IntPredicate,
    pub left: Value,
    pub right: Value,
    /// Whether it is poison unless the signed and the unsigned comparison agree.
    pub same_sign: bool,
}

impl Test {
    /// Returns what it means that an `icmp`, or the overflow bit of a checked sum, is `holds`.
    pub fn of(view: View, condition: Value, holds: bool) -> Option<Test> {
        let (predicate, left, right) = match view.matches(condition, Op::ICmp) {
            Some([left, right]) => (view.int_predicate(condition)?, left, right),
            None => overflow_test(view, condition)?,
        };
        let same_sign = view.flags(condition).contains(Flags::SAMESIGN);
        let predicate = if holds { predicate } else { predicate.inverse() };
        Some(Test { predicate, left, right, same_sign })
    }

    pub fn swapped(self) -> Test {
        Test { predicate: self.predicate.swapped(), left: self.right, right: self.left, ..self }
    }

    /// Returns whether it is `<` or `<=`, signed or not.
    pub fn is_less(self) -> bool {
        is_less(self.predicate)
    }

    pub(super) fn predicates(self) -> impl Iterator<Item = IntPredicate> {
        let count = 1 + usize::from(self.same_sign && !self.predicate.is_equality());
        [self.predicate, self.predicate.flipped_signedness()].into_iter().take(count)
    }
}

fn overflow_test(view: View, bit: Value) -> Option<(IntPredicate, Value, Value)> {
    let (pair, op, signed) = checked_field(view, bit, 1)?;
    let (left, right, cx) = (view.operand(pair, 0), view.operand(pair, 1), view.cx);
    if (op, signed) == (Op::Sub, false) {
        return Some((IntPredicate::Ult, left, right));
    }
    let ty = view.ty(left);
    let (least, most) = limits(ty.int_width().filter(|&width| width <= 64)?, signed);
    let number: i128 =
        if signed { cx.signed_value(right)?.into() } else { cx.unsigned_value(right)?.into() };
    let (predicate, bound) = match if op == Op::Add { number } else { -number } {
        added if !signed => (IntPredicate::Ugt, most - added),
        added if added >= 0 => (IntPredicate::Sgt, most - added),
        added => (IntPredicate::Slt, least - added),
    };
    Some((predicate, left, cx.small_int(ty, bound as i64)))
}

/// Calls `visit` on each simple condition that follows from `condition` being `holds`.
pub(super) fn split_condition(
    view: View,
    condition: Value,
    holds: bool,
    visit: &mut impl FnMut(Value, bool),
) {
    Query::new(view).shallow().split(condition, holds, visit);
}

/// A value that moves by a constant in each iteration, and what it is compared with.
#[derive(Clone, Copy)]
struct Race {
    id: Loop,
    test: Test,
    start: Scev,
    step: i64,
    bound: Scev,
    /// Whether no other test ends the loop in a block that every iteration runs.
    is_alone: bool,
}

impl ScalarEvolution<'_> {
    /// Returns both sides of a test as integers.
    pub fn sides(&mut self, view: View, test: &Test) -> Option<(Scev, Scev)> {
        let (left, right) = (self.of(view, test.left), self.of(view, test.right));
        self.to_integer(left).zip(self.to_integer(right))
    }

    /// Counts the iterations in which `test` holds before it first fails.
    pub(super) fn test_limit(
        &mut self,
        view: View,
        id: Loop,
        mut test: Test,
        is_alone: bool,
    ) -> Option<ExitLimit> {
        let (mut moving, mut bound) = self.sides(view, &test)?;
        if self.recurrence(moving, id).is_none() {
            (test, moving, bound) = (test.swapped(), bound, moving);
        }
        let Some((start, step)) = self.strided(moving, id) else {
            return self.shift_limit(view, id, test.swapped());
        };
        let mut race = Race { id, test, start, step, bound, is_alone };
        let is_exact = self.is_invariant(bound, id);
        match test.predicate {
            IntPredicate::Eq => {
                let once = self.constant(self.ty(start), 1);
                is_exact.then_some(ExitLimit { exact: None, bound: Some(once), max: Some(1) })
            }
            IntPredicate::Ne => {
                let gap = self.sub(moving, bound);
                let (gap, closing) = self.strided(gap, id)?;
                self.with_facts_for(view, id, &[gap], |this, facts| {
                    let count = this.steps_to_zero(view, facts, race, gap, closing)?;
                    Some(this.limit(facts, count, true))
                })
            }
            _ => test.predicates().find_map(|predicate| {
                (is_less(predicate) == (step > 0)).then_some(())?;
                race.test.predicate = predicate;
                if !is_exact {
                    // A bound that varies stops the loop no later than its extreme would.
                    let range = self.range(bound);
                    let extreme = match (predicate.is_signed(), step > 0) {
                        (true, true) => range.signed_max() as i64,
                        (true, false) => range.signed_min() as i64,
                        (false, true) => range.unsigned_max() as i64,
                        (false, false) => range.unsigned_min() as i64,
                    };
                    (race.bound, race.is_alone) = (self.constant(self.ty(start), extreme), false);
                }
                self.with_facts_for(view, id, &[start, race.bound], |this, facts| {
                    let count = this.steps_to_bound(view, facts, race, is_exact)?;
                    Some(this.limit(facts, count, is_exact))
                })
            }),
        }
    }

    /// Lends the facts at the loop's entry, or none if `inputs` are constants and need none.
    fn with_facts_for<R>(
        &mut self,
        view: View,
        id: Loop,
        inputs: &[Scev],
        work: impl FnOnce(&mut Self, &mut Facts) -> R,
    ) -> R {
        match inputs.iter().all(|&input| self.signed_value(input).is_some()) {
            true => work(self, &mut Facts::default()),
            false => self.with_entry_facts(view, id, work),
        }
    }

    fn is_only_way_out(&mut self, view: View, race: Race) -> bool {
        race.is_alone
            && self.knows_all_exits(view, race.id)
            && self.has_no_abnormal_exit(view, race.id)
    }

    fn limit(&mut self, facts: &mut Facts, mut count: Scev, is_exact: bool) -> ExitLimit {
        let (least, most) = self.bounds(facts, count, false);
        if least == most {
            count = self.constant(self.ty(count), most as i64);
        }
        ExitLimit { exact: is_exact.then_some(count), bound: Some(count), max: Some(most as u64) }
    }

    /// Bounds a loop that shifts a value until no bit of it is left.
    fn shift_limit(&mut self, view: View, id: Loop, test: Test) -> Option<ExitLimit> {
        let tested = test.left;
        let phi = if view.op(tested).is_shift() { view.operand(tested, 0) } else { tested };
        let (own, _, next, _) = self.header_phi(view, phi)?;
        let [shifted, amount] = view.matches(next, Op::LShr).or(view.matches(next, Op::Shl))?;
        let amount = view.cx.unsigned_value(amount).filter(|&amount| amount > 0)?;
        let (ty, bound) = (view.ty(phi), self.of(view, test.right));
        let zero = crate::Range::single(ty.int_width()?, 0);
        let stops_at_zero = zero.compare(test.predicate, self.range(bound)) == Some(false);
        (own == id && shifted == phi && (tested == phi || tested == next) && stops_at_zero).then(
            || {
                let most = u64::from(zero.width()).div_ceil(amount) - u64::from(tested == next);
                let bound = Some(self.constant(Type::I64, most as i64));
                ExitLimit { exact: None, bound, max: Some(most) }
            },
        )
    }

    /// Returns the tested value's first number, if its flags keep it from wrapping.
    fn flagged_start(
        &mut self,
        view: View,
        facts: &mut Facts,
        race: Race,
        signed: bool,
    ) -> Option<Linear> {
        let tested = self.lift_value(view, facts, race.test.left, signed)?;
        self.first_number(tested, race.id, race.step)
    }

    /// Solves `gap + step × k = 0`, modulo the width, for the least `k`.
    #[doc(alias = "howFarToZero")]
    fn steps_to_zero(
        &mut self,
        view: View,
        facts: &mut Facts,
        race: Race,
        gap: Scev,
        step: i64,
    ) -> Option<Scev> {
        let distance = self.scale(gap, -step.signum());
        let (size, ty) = (step.unsigned_abs(), self.ty(gap));
        if size == 1 {
            return Some(distance);
        }
        // The end of a slice is a multiple of the step away from its start.
        if let Expr::Add(constant, mut terms) = self.expr(distance).clone()
            && let Ok(divisor) = i64::try_from(size)
            && constant % divisor == 0
            && terms.iter().all(|term| term.1 % divisor == 0)
        {
            terms.iter_mut().for_each(|term| term.1 /= divisor);
            let quotient = self.sum(ty, constant / divisor, &terms);
            let room = limits(self.width(gap), false).1 >> size.trailing_zeros();
            if self.bounds(facts, quotient, false).1 <= room {
                return Some(quotient);
            }
        }
        let must_hit = self.is_only_way_out(view, race);
        if must_hit
            && self.is_invariant(race.bound, race.id)
            && [false, true]
                .into_iter()
                .any(|it| self.flagged_start(view, facts, race, it).is_some())
        {
            return Some(self.udiv(distance, size));
        }
        let zeros = size.trailing_zeros();
        (self.trailing_zeros(distance) >= zeros || must_hit && self.must_end(view, race.id))
            .then_some(())?;
        // Newton's iteration doubles the correct bits of the inverse in each round.
        let odd = size >> zeros;
        let refine = |it: u64, _| it.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(it)));
        let product = self.scale(distance, (0..5).fold(odd, refine) as i64);
        Some(self.udiv(product, 1 << zeros))
    }

    /// Counts the steps that the value takes to pass its bound. With `is_own_bound`, the bound is
    /// the test's right side.
    #[doc(alias("howManyLessThans", "howManyGreaterThans"))]
    fn steps_to_bound(
        &mut self,
        view: View,
        facts: &mut Facts,
        race: Race,
        is_own_bound: bool,
    ) -> Option<Scev> {
        let Race { id, test, start, step, bound, .. } = race;
        let (signed, width) = (test.predicate.is_signed(), self.width(start));
        let (sign, size) = (i128::from(step.signum()), i128::from(step.unsigned_abs()));
        let past = i128::from(test.predicate.is_true_when_equal());
        let end = match is_own_bound {
            true => self.lift_value(view, facts, test.right, signed)?,
            false => self.lift(facts, bound, signed),
        };
        let flagged = self.flagged_start(view, facts, race, signed);
        let has_room = |this: &Self, facts: &mut Facts, overshoot: i128| {
            let (least, most) = limits(width, signed);
            let edge = Linear::number(if sign > 0 { most } else { -least } - overshoot);
            overshoot == 0
                || edge.add(&end, -sign).is_some_and(|room| this.is_natural(facts, &room))
        };
        let mut end_fits = has_room(self, facts, past);
        let cannot_wrap = has_room(self, facts, past + size - 1);
        if !end_fits || !cannot_wrap && flagged.is_none() {
            // A step that divides the period would wrap for ever, so a loop that ends does not.
            let passes_bound = self.is_only_way_out(view, race)
                && (flagged.is_some() || size.count_ones() == 1 && self.must_end(view, id));
            (passes_bound || flagged.is_some()).then_some(())?;
            end_fits |= passes_bound;
        }

        let first = flagged.unwrap_or_else(|| self.lift(facts, start, signed));
        let rounded = end.add(&first, -1)?.times(sign)?.plus(past + size - 1)?;
        let is_direct = match size == 1 && end_fits {
            true => self.is_natural(facts, &rounded),
            false => self.fits(facts, &rounded, width, false),
        };
        let (ty, sign) = (self.ty(start), step.signum());
        if is_direct {
            let slack = (past + size - 1) as i64;
            let rounded = self.sum(ty, slack, &[(bound, sign), (start, -sign)]);
            return Some(self.udiv(rounded, size as u64));
        }
        end_fits.then_some(())?;
        let farther = match (signed, sign > 0) {
            (true, true) => Op::SMax,
            (true, false) => Op::SMin,
            (false, true) => Op::UMax,
            (false, false) => Op::UMin,
        };
        let end = self.add_constant(bound, past as i64 * sign);
        let end = self.min_max(farther, end, start);
        let distance = self.sum(ty, 0, &[(end, sign), (start, -sign)]);
        if self.bounds(facts, distance, false).1 + size - 1 <= limits(width, false).1 {
            let rounded = self.add_constant(distance, (size - 1) as i64);
            return Some(self.udiv(rounded, size as u64));
        }
        // This rounds up without an addition that could overflow.
        let one = self.constant(ty, 1);
        let any = self.min_max(Op::UMin, distance, one);
        let rest = self.sub(distance, any);
        let whole = self.udiv(rest, size as u64);
        Some(self.add(whole, any))
    }
}
