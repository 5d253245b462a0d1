//! Proves comparisons. Both sides are lifted to linear forms over the integers, where a bounded
//! Fourier-Motzkin elimination decides the sign of their difference.

use super::linear::{Atom, Linear, limits};
use super::wrapping::{Sum, wrap_flag};
use super::{Expr, Facts, ScalarEvolution, Scev, Terms};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Loop, Type, Value, View};

/// The number of eliminations that one proof may try.
const FUEL: u32 = 40;
const MAX_FLAGGED_DEPTH: u32 = 4;

pub(super) fn is_less(predicate: IntPredicate) -> bool {
    use IntPredicate::*;
    matches!(predicate, Ult | Ule | Slt | Sle)
}

impl ScalarEvolution<'_> {
    /// Returns whether a comparison of two integer expressions certainly holds.
    #[doc(alias = "isKnownPredicateAt")]
    pub fn proves(&self, facts: &mut Facts, predicate: IntPredicate, a: Scev, b: Scev) -> bool {
        if a == b {
            return predicate.is_true_when_equal();
        }
        let ranges = self.range_under(facts, a).compare(predicate, self.range_under(facts, b));
        ranges.unwrap_or_else(|| {
            let [a, b] = [a, b].map(|side| self.lift(facts, side, predicate.is_signed()));
            self.orders(facts, predicate, &a, &b)
        })
    }

    /// Returns the outcome of comparing two values, unless one is poison. This uses their flags.
    #[doc(alias = "evaluatePredicateAt")]
    pub fn compare(
        &mut self,
        view: View,
        facts: &mut Facts,
        predicate: IntPredicate,
        (a, b): (Value, Value),
    ) -> Option<bool> {
        let senses = [predicate.is_signed(), true];
        senses[..1 + usize::from(predicate.is_equality())].iter().find_map(|&signed| {
            let a = self.lift_value(view, facts, a, signed)?;
            let b = self.lift_value(view, facts, b, signed)?;
            let outcomes = [(true, predicate), (false, predicate.inverse())];
            outcomes.into_iter().find(|it| self.orders(facts, it.1, &a, &b)).map(|it| it.0)
        })
    }

    /// Returns whether an `add`, `sub`, or `mul` by a constant, of two values never overflows.
    #[doc(alias = "willNotOverflow")]
    pub fn never_overflows(
        &mut self,
        view: View,
        facts: &mut Facts,
        (op, signed): (Op, bool),
        (a, b): (Value, Value),
    ) -> bool {
        let mut exact = || {
            let a = self.lift_value(view, facts, a, signed)?;
            let b = self.lift_value(view, facts, b, signed)?;
            match op {
                Op::Add => a.add(&b, 1),
                Op::Sub => a.add(&b, -1),
                _ => a.times(b.constant).filter(|_| op == Op::Mul && b.terms.is_empty()),
            }
        };
        let result = exact().zip(view.ty(a).int_width());
        result.is_some_and(|(result, width)| self.fits(facts, &result, width, signed))
    }

    /// Returns the least and the greatest number that an integer expression can be.
    #[doc(alias("getUnsignedRange", "getSignedRange"))]
    pub fn bounds(&self, facts: &mut Facts, a: Scev, signed: bool) -> (i128, i128) {
        let (least, most) = self.atom_bounds(facts, Atom::Value { scev: a, signed });
        let (least, most) = (least, most.expect("a value is bounded"));
        let lifted = self.lift(facts, a, signed);
        let [low, high] = [1, -1].map(|sign| self.extreme(facts, &lifted, sign));
        (low.unwrap_or(least).clamp(least, most), high.unwrap_or(most).clamp(least, most))
    }

    /// Returns whether a recurrence with a constant step stays within its type, read as signed or
    /// unsigned, in every iteration that starts. A negative step counts as a subtraction.
    pub fn never_wraps(&mut self, view: View, recurrence: Scev, signed: bool) -> bool {
        self.to_integer(recurrence).and_then(|it| self.exact_recurrence(view, it, signed)).is_some()
    }

    /// Returns whether a value that is a recurrence of the loop has not wrapped where `facts` hold.
    #[doc(alias = "getMonotonicPredicateType")]
    pub fn is_monotonic(
        &mut self,
        view: View,
        facts: &mut Facts,
        moving: (Value, Loop),
        signed: bool,
    ) -> bool {
        self.exact_start(view, facts, moving, signed).is_some()
    }

    /// Works like [`Self::is_monotonic`], for a value that the first iteration may skip or make
    /// poison. Its recurrence may then start at a number that has wrapped.
    pub fn is_monotonic_from_start(
        &mut self,
        view: View,
        facts: &mut Facts,
        moving: (Value, Loop),
        signed: bool,
    ) -> bool {
        let recurrence = self.of(view, moving.0);
        let start = self.exact_start(view, facts, moving, signed);
        start.is_some_and(|start| self.fits(facts, &start, self.width(recurrence), signed))
    }

    fn exact_start(
        &mut self,
        view: View,
        facts: &mut Facts,
        (value, id): (Value, Loop),
        signed: bool,
    ) -> Option<Linear> {
        let recurrence = self.of(view, value);
        let (_, step) = self.strided(recurrence, id)?;
        let lifted = self.lift_value(view, facts, value, signed)?;
        self.first_number(lifted, id, step)
    }

    /// Returns what a form is in the first iteration, if each adds `step` and nothing else.
    pub(super) fn first_number(&self, linear: Linear, id: Loop, step: i64) -> Option<Linear> {
        let start = linear.add(&Linear::atom(Atom::Iteration(id)), -i128::from(step))?;
        let is_invariant = |term: &(Atom, i128)| match term.0 {
            Atom::Value { scev, .. } => self.is_invariant(scev, id),
            Atom::Iteration(own) => own != id,
        };
        start.terms.iter().all(is_invariant).then_some(start)
    }

    pub(super) fn exact_recurrence(&mut self, view: View, a: Scev, signed: bool) -> Option<Linear> {
        let Expr::AddRec { id, step, .. } = *self.expr(a) else { return None };
        self.signed_value(step)?;
        let first = view.first_inst(self.forest.header(id))?;
        let mut facts = self.deeper(|this| Some(this.facts_before(view, first)))?;
        let lifted = self.lift(&mut facts, a, signed);
        (lifted.factor(Atom::Iteration(id)) != 0).then_some(lifted)
    }

    /// Turns a linear form back into an expression.
    pub(super) fn lower(&mut self, linear: &Linear, ty: Type) -> Scev {
        let mut terms = Terms::new();
        for &(atom, factor) in &linear.terms {
            let term = match atom {
                Atom::Value { scev, signed } => {
                    self.resize(if signed { Op::SExt } else { Op::ZExt }, scev, ty)
                }
                Atom::Iteration(id) => {
                    let (zero, one) = (self.constant(ty, 0), self.constant(ty, 1));
                    self.add_rec(zero, one, id)
                }
            };
            terms.push((term, factor as i64));
        }
        self.sum(ty, linear.constant as i64, &terms)
    }

    fn orders(&self, facts: &mut Facts, predicate: IntPredicate, a: &Linear, b: &Linear) -> bool {
        let mut leads = |high: &Linear, low: &Linear, by: i128| {
            let gap = high.clone().add(low, -1).and_then(|gap| gap.plus(-by));
            gap.is_some_and(|gap| self.is_natural(facts, &gap))
        };
        let by = i128::from(!predicate.is_true_when_equal());
        match predicate {
            IntPredicate::Eq => leads(a, b, 0) && leads(b, a, 0),
            IntPredicate::Ne => leads(b, a, 1) || leads(a, b, 1),
            _ if is_less(predicate) => leads(b, a, by),
            _ => leads(a, b, by),
        }
    }

    /// Returns the number that an integer expression stands for.
    pub(super) fn lift(&self, facts: &mut Facts, a: Scev, signed: bool) -> Linear {
        let width = self.width(a);
        match *self.expr(a) {
            Expr::Constant(number) if signed => return Linear::number(number.into()),
            Expr::Constant(number) => {
                return Linear::number(i128::from(number) & ((1 << width) - 1));
            }
            Expr::Cast(Op::ZExt, narrow) => return self.lift(facts, narrow, false),
            Expr::Cast(Op::SExt, narrow) if signed => return self.lift(facts, narrow, true),
            Expr::Cast(Op::Freeze, operand) => return self.lift(facts, operand, signed),
            Expr::Unknown(_) | Expr::Binary(..) | Expr::Cast(Op::PtrToInt, _) => {
                return self.opaque(facts, a, signed);
            }
            _ => {}
        }
        if let Some(known) = facts.lifted.iter().find(|it| (it.0, it.1) == (a, signed)) {
            return known.2.clone();
        }
        // A proof for this expression may come back to it through a row.
        let (slot, opaque) = (facts.lifted.len(), self.opaque(facts, a, signed));
        facts.lifted.push((a, signed, opaque));
        let mut tried = None;
        let exact = [signed, !signed].into_iter().find_map(|sense| {
            let candidate =
                self.congruent(facts, a, sense).filter(|it| tried.as_ref() != Some(it))?;
            tried = Some(candidate.clone());
            // A constant such as 200 in an `i8` was read as negative, which may be a period off.
            let (least, _) = limits(width, signed);
            let is_below = self.extreme(facts, &candidate, -1).is_some_and(|most| most < least);
            let candidate = candidate.plus(i128::from(is_below) << width)?;
            self.fits(facts, &candidate, width, signed).then_some(candidate)
        });
        if let Some(exact) = exact {
            facts.lifted[slot].2 = exact;
        }
        facts.lifted[slot].2.clone()
    }

    fn opaque(&self, facts: &Facts, scev: Scev, signed: bool) -> Linear {
        let signed = signed && self.range_under(facts, scev).signed_min() < 0;
        Linear::atom(Atom::Value { scev, signed })
    }

    /// Returns a form that equals the expression modulo its width.
    fn congruent(&self, facts: &mut Facts, a: Scev, signed: bool) -> Option<Linear> {
        match *self.expr(a) {
            Expr::Add(constant, ref terms) => {
                terms.iter().try_fold(Linear::number(constant.into()), |sum, &(term, factor)| {
                    sum.add(&self.lift(facts, term, signed), factor.into())
                })
            }
            Expr::AddRec { start, step, id } => {
                let step = self.signed_value(step)?.into();
                self.lift(facts, start, signed).add(&Linear::atom(Atom::Iteration(id)), step)
            }
            Expr::Cast(op, operand) => Some(self.lift(facts, operand, signed || op == Op::SExt)),
            _ => None,
        }
    }

    /// Returns the number that a value stands for where it is not poison.
    pub(super) fn lift_value(
        &mut self,
        view: View,
        facts: &mut Facts,
        value: Value,
        signed: bool,
    ) -> Option<Linear> {
        self.lift_operand(view, facts, (value, value), signed, MAX_FLAGGED_DEPTH)
    }

    fn lift_operand(
        &mut self,
        view: View,
        facts: &mut Facts,
        (value, user): (Value, Value),
        signed: bool,
        depth: u32,
    ) -> Option<Linear> {
        let scev = self.of_operand(view, value, user);
        let is_opaque = matches!(self.expr(scev), Expr::Unknown(_) | Expr::Constant(_));
        let scev = self.to_integer(scev)?;
        if depth > 0 && !is_opaque {
            if let Some(exact) = self.lift_flagged(view, facts, value, signed, depth - 1) {
                return Some(exact);
            }
            // What is exact in the other sense is exact in this one if its top bit is clear.
            if let Some(exact) = self.lift_flagged(view, facts, value, !signed, depth - 1)
                && let Some(room) = match signed {
                    true => Linear::number(limits(self.width(scev), true).1).add(&exact, -1),
                    false => Some(exact.clone()),
                }
                && self.is_natural(facts, &room)
            {
                return Some(exact);
            }
        }
        Some(self.lift(facts, scev, signed))
    }

    fn lift_flagged(
        &mut self,
        view: View,
        facts: &mut Facts,
        inst: Value,
        signed: bool,
        depth: u32,
    ) -> Option<Linear> {
        let mut lift = |this: &mut Self, operand, signed| {
            this.lift_operand(view, facts, (operand, inst), signed, depth)
        };
        let (sum, induction) = match (view.op(inst), view.flags(inst)) {
            (Op::SExt, _) if signed => return lift(self, view.operand(inst, 0), true),
            (Op::ZExt, flags) => {
                return lift(self, view.operand(inst, 0), flags.contains(Flags::NNEG));
            }
            (Op::Trunc, flags) if flags.contains(wrap_flag(signed)) => {
                return lift(self, view.operand(inst, 0), signed);
            }
            (Op::Phi, _) => {
                self.induction(view, inst).map(|it| (it.step, Some((it.id, it.start))))?
            }
            _ => (Sum::of(view, inst)?, None),
        };
        let has_signed_indices = !signed && sum.flags.contains(Flags::NUSW);
        (has_signed_indices || sum.flags.contains(wrap_flag(signed))).then_some(())?;
        let mut total = Linear::number(sum.offset.into());
        for (part, factor) in sum.parts {
            let is_signed = signed || has_signed_indices && !view.ty(part).is_pointer();
            total = total.add(&lift(self, part, is_signed)?, factor)?;
        }
        let Some((id, start)) = induction else { return Some(total) };
        total.terms.is_empty().then_some(())?;
        lift(self, start, signed)?.add(&Linear::atom(Atom::Iteration(id)), total.constant)
    }

    fn atom_bounds(&self, facts: &Facts, atom: Atom) -> (i128, Option<i128>) {
        match atom {
            Atom::Iteration(id) => {
                (0, facts.iterations.iter().find(|it| it.0 == id).map(|it| it.1))
            }
            Atom::Value { scev, signed } => match self.range_under(facts, scev) {
                range if signed => (range.signed_min(), Some(range.signed_max())),
                range => (range.unsigned_min() as i128, Some(range.unsigned_max() as i128)),
            },
        }
    }

    /// Returns the least value by the ranges of the atoms, or the greatest if `sign` is negative.
    pub(super) fn extreme(&self, facts: &Facts, linear: &Linear, sign: i128) -> Option<i128> {
        linear.terms.iter().try_fold(linear.constant, |sum, &(atom, factor)| {
            let (least, most) = self.atom_bounds(facts, atom);
            sum.checked_add(factor.checked_mul(if factor * sign > 0 { least } else { most? })?)
        })
    }

    pub(super) fn fits(&self, facts: &mut Facts, a: &Linear, width: u32, signed: bool) -> bool {
        let (least, most) = limits(width, signed);
        let gaps = [Linear::number(most).add(a, -1), a.clone().plus(-least)];
        gaps.into_iter().all(|gap| gap.is_some_and(|gap| self.is_natural(facts, &gap)))
    }

    /// Returns whether a form is certainly not negative.
    pub(super) fn is_natural(&self, facts: &mut Facts, goal: &Linear) -> bool {
        let outer = std::mem::replace(&mut facts.fuel, FUEL);
        let is_proven = self.eliminate(facts, goal, 0);
        facts.fuel = outer;
        is_proven
    }

    /// Bounds the goal's greatest atom by a row that is not in `used`, by its definition, or by its
    /// range.
    fn eliminate(&self, facts: &mut Facts, goal: &Linear, used: u64) -> bool {
        if self.extreme(facts, goal, 1).is_some_and(|least| least >= 0) {
            return true;
        }
        let Some(&(atom, factor)) = goal.terms.last() else { return false };
        if facts.fuel == 0 || self.extreme(facts, goal, -1).is_some_and(|most| most < 0) {
            return false;
        }
        facts.fuel -= 1;
        // The goal is an integer, so a multiple of it may fall just short of that multiple of one.
        let without = |row: &Linear| {
            let own = row.factor(atom).abs();
            goal.times(own)?.add(row, -factor.abs())?.plus(own - 1)
        };
        let follows = |facts: &mut Facts, rest: Option<Linear>, used| {
            rest.is_some_and(|rest| self.eliminate(facts, &rest, used))
        };
        for index in (0..facts.rows.len()).rev().filter(|index| used >> index & 1 == 0) {
            if facts.rows[index].factor(atom).signum() == factor.signum() {
                let rest = without(&facts.rows[index]);
                if follows(facts, rest, used | 1 << index) {
                    return true;
                }
            }
        }
        let sign = factor.signum();
        // This says that the atom is on the helpful side of `bound`.
        let side =
            |bound: &Linear, scale| Linear::atom(atom).times(scale * sign)?.add(bound, -sign);
        if let Atom::Value { scev, signed } = atom
            && let Expr::Binary(op, a, b) = *self.expr(scev)
        {
            let is_signed = matches!(op, Op::SMin | Op::SMax);
            let agrees = signed == is_signed || self.range_under(facts, scev).signed_min() >= 0;
            let by_operand = |facts: &mut Facts, operand, scale, slack| {
                let row = side(&self.lift(facts, operand, is_signed), scale);
                follows(facts, row.and_then(|row| without(&row.plus(slack)?)), used)
            };
            let is_proven = match op {
                _ if op == Op::Mul || !agrees => false,
                Op::UDiv => {
                    let divisor = self.unsigned_value(b).map_or(1, i128::from);
                    by_operand(facts, a, divisor, if sign > 0 { divisor - 1 } else { 0 })
                }
                _ if matches!(op, Op::UMax | Op::SMax) == (sign > 0) => {
                    by_operand(facts, a, 1, 0) || by_operand(facts, b, 1, 0)
                }
                _ => by_operand(facts, a, 1, 0) && by_operand(facts, b, 1, 0),
            };
            if is_proven {
                return true;
            }
        }
        let (least, most) = self.atom_bounds(facts, atom);
        let end = if sign > 0 { Some(least) } else { most };
        follows(facts, end.and_then(|end| without(&side(&Linear::number(end), 1)?)), used)
    }
}
