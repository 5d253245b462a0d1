//! Finds the expression of a value.

use super::wrapping::{Sum, wrap_flag};
use super::{Expr, MAX_SIZE, ScalarEvolution, Scev, Terms};
use crate::Query;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Type, Value, View};

/// How many levels of flagged operations an extension is moved through.
const MAX_DISTRIBUTION: u32 = 5;

impl ScalarEvolution<'_> {
    #[doc(alias = "getSCEV")]
    pub fn of(&mut self, view: View, value: Value) -> Scev {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let ty = view.ty(value);
        let is_reachable = |block| self.dominators.is_reachable(block);
        let found = match view.cx.signed_value(value) {
            _ if !self.understands(ty) => None,
            Some(number) if ty.is_int() => return self.constant(ty, number),
            _ if !view.block_of(value).is_some_and(is_reachable) => None,
            _ => self.deeper(|this| this.translate(view, value)),
        };
        let found = found.filter(|&scev| self.node(scev).size <= MAX_SIZE);
        let scev = found.unwrap_or_else(|| self.unknown(view, value));
        self.values.insert(value, scev);
        self.nodes[scev.0 as usize].value.get_or_insert(value);
        scev
    }

    /// Returns whether `operand` comes out of a loop that `user` is not in. Its recurrences would
    /// mean nothing there.
    pub(super) fn leaves_loop(&self, view: View, operand: Value, user: Value) -> bool {
        let id = view.block_of(operand).and_then(|block| self.forest.loop_of(block));
        id.is_some_and(|id| self.forest.is_invariant(&view, id, user))
    }

    /// Returns the expression of `operand` as `user` sees it.
    pub fn of_operand(&mut self, view: View, operand: Value, user: Value) -> Scev {
        match self.leaves_loop(view, operand, user) {
            true => self.unknown(view, operand),
            false => self.of(view, operand),
        }
    }

    fn translate(&mut self, view: View, inst: Value) -> Option<Scev> {
        let (cx, ty, op) = (view.cx, view.ty(inst), view.op(inst));
        if let Some(sum) = Sum::of(view, inst) {
            return Some(self.total(view, &sum, inst));
        }
        if op == Op::Phi {
            return self.translate_phi(view, inst);
        }
        let width = ty.int_width()?;
        let operands = view.operands(inst);
        operands.iter().take(3).all(|&it| self.understands(view.ty(it))).then_some(())?;
        let operand = |this: &mut Self, index: usize| this.of_operand(view, operands[index], inst);
        Some(match op {
            Op::Mul | Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                let (a, b) = (operand(self, 0), operand(self, 1));
                if op == Op::Mul { self.mul(a, b) } else { self.min_max(op, a, b) }
            }
            Op::USubSat => {
                let (a, b) = (operand(self, 0), operand(self, 1));
                let least = self.min_max(Op::UMin, a, b);
                self.sub(a, least)
            }
            Op::UDiv | Op::LShr => {
                let number = cx.unsigned_value(operands[1])?;
                let divisor = match op {
                    Op::UDiv => (number != 0).then_some(number)?,
                    _ => (number < width.into()).then(|| 1 << number)?,
                };
                let dividend = operand(self, 0);
                self.udiv(dividend, divisor)
            }
            Op::And => {
                let mask = cx.unsigned_value(operands[1]).filter(|&mask| mask != 0)?;
                let (low, high) = (mask.trailing_zeros(), mask.ilog2() + 1);
                (mask.count_ones() == high - low).then_some(())?;
                let mut bits = operand(self, 0);
                if self.range(bits).unsigned_max() >> high != 0 {
                    let narrow = self.resize(Op::ZExt, bits, Type::int(high));
                    bits = self.extend(view, narrow, false, ty);
                }
                if self.trailing_zeros(bits) >= low {
                    return Some(bits);
                }
                let quotient = self.udiv(bits, 1 << low);
                self.scale(quotient, 1 << low)
            }
            Op::Trunc | Op::PtrToInt => {
                let source = operand(self, 0);
                let source = self.to_integer(source)?;
                self.resize(Op::ZExt, source, ty)
            }
            Op::ZExt | Op::SExt => {
                self.extension(view, inst, op == Op::SExt, ty, MAX_DISTRIBUTION)?
            }
            Op::Select => {
                let [left, right] = view.matches(operands[0], Op::ICmp)?;
                let predicate = match view.int_predicate(operands[0])? {
                    same if operands[1..] == [left, right] => same,
                    other if operands[1..] == [right, left] => other.swapped(),
                    _ => return None,
                };
                let op = match predicate {
                    IntPredicate::Ult | IntPredicate::Ule => Op::UMin,
                    IntPredicate::Ugt | IntPredicate::Uge => Op::UMax,
                    IntPredicate::Slt | IntPredicate::Sle => Op::SMin,
                    IntPredicate::Sgt | IntPredicate::Sge => Op::SMax,
                    _ => return None,
                };
                let (a, b) = (operand(self, 1), operand(self, 2));
                self.min_max(op, a, b)
            }
            _ => return None,
        })
    }

    /// Adds up the operands of `user`.
    fn total(&mut self, view: View, sum: &Sum, user: Value) -> Scev {
        let ty = self.offset_type(view.ty(user));
        let mut terms = Terms::new();
        for &(part, factor) in &sum.parts {
            let term = match view.ty(part) {
                own if own == ty || own.is_pointer() => self.of_operand(view, part, user),
                _ => self.extended(view, (part, user), true, ty, MAX_DISTRIBUTION),
            };
            terms.push((term, factor as i64));
        }
        self.sum(ty, sum.offset, &terms)
    }

    fn translate_phi(&mut self, view: View, phi: Value) -> Option<Scev> {
        if let [only] = *view.operands(phi) {
            return (!self.leaves_loop(view, only, phi)).then(|| self.of(view, only));
        }
        let (id, start, next, _) = self.header_phi(view, phi)?;
        let start = self.of_operand(view, start, phi);
        if let Some(induction) = self.induction(view, phi) {
            let step = self.total(view, &induction.step, phi);
            return self.is_invariant(step, id).then(|| self.add_rec(start, step, id));
        }
        // A phi can also trail another recurrence by one iteration, as rotation leaves them.
        let placeholder = self.unknown(view, phi);
        self.values.insert(phi, placeholder);
        let next = self.of_operand(view, next, phi);
        let (second, step) = self.recurrence(next, id)?;
        (self.add(start, step) == second).then(|| self.add_rec(start, step, id))
    }

    /// Returns a value, extended to `ty`. Unlike [`Self::extend`], this uses its `nsw` and `nuw`.
    pub fn of_extended(&mut self, view: View, value: Value, signed: bool, ty: Type) -> Scev {
        self.extended(view, (value, value), signed, ty, MAX_DISTRIBUTION)
    }

    fn extended(
        &mut self,
        view: View,
        (value, user): (Value, Value),
        signed: bool,
        ty: Type,
        depth: u32,
    ) -> Scev {
        let narrow = self.of_operand(view, value, user);
        let is_opaque = matches!(*self.expr(narrow), Expr::Unknown(own) if own == value);
        if depth > 0
            && !is_opaque
            && view.ty(value).int_width() < ty.int_width()
            && let Some(wide) = self.extension(view, value, signed, ty, depth - 1)
        {
            return wide;
        }
        self.extend(view, narrow, signed, ty)
    }

    /// Moves an extension to the operands of an instruction that does not wrap.
    fn extension(
        &mut self,
        view: View,
        inst: Value,
        signed: bool,
        ty: Type,
        depth: u32,
    ) -> Option<Scev> {
        let flags = view.flags(inst);
        let inner =
            |this: &mut Self, value, signed| this.extended(view, (value, inst), signed, ty, depth);
        // Where the value is not negative, either flag will do.
        let exact_sense = |flags: Flags| match () {
            _ if flags.contains(wrap_flag(signed)) => Some(signed),
            _ if !flags.contains(wrap_flag(!signed)) => None,
            _ => Query::new(view).is_non_negative(inst).then_some(!signed),
        };
        let total = |this: &mut Self, sum: &Sum, signed| {
            let extend =
                |&(part, factor): &(Value, i128)| (inner(this, part, signed), factor as i64);
            let terms: Terms = sum.parts.iter().map(extend).collect();
            this.sum(ty, 0, &terms)
        };
        match (view.op(inst), view.operands(inst)) {
            (Op::SExt, &[source]) if signed => Some(inner(self, source, true)),
            (Op::ZExt, &[source]) => {
                let unsigned = inner(self, source, false);
                let is_stuck = matches!(*self.expr(unsigned), Expr::Cast(_, narrow)
                    if matches!(self.expr(narrow), Expr::Add(..) | Expr::AddRec { .. }));
                let may_be_signed = is_stuck && flags.contains(Flags::NNEG);
                Some(if may_be_signed { inner(self, source, true) } else { unsigned })
            }
            (Op::Trunc, &[source]) => Some(inner(self, source, exact_sense(flags)?)),
            (Op::Mul, &[a, b]) => {
                let signed = exact_sense(flags)?;
                let (a, b) = (inner(self, a, signed), inner(self, b, signed));
                Some(self.mul(a, b))
            }
            (Op::Phi, _) => {
                let induction = self.induction(view, inst)?;
                let signed = exact_sense(induction.step.flags)?;
                let step = total(self, &induction.step, signed);
                let start = inner(self, induction.start, signed);
                let id = induction.id;
                self.is_invariant(step, id).then(|| self.add_rec(start, step, id))
            }
            _ => {
                let sum = Sum::of(view, inst)?;
                Some(total(self, &sum, exact_sense(sum.flags)?))
            }
        }
    }

    /// Works like [`Self::resize`], but a recurrence that cannot wrap stays a recurrence.
    #[doc(alias("getZeroExtendExpr", "getSignExtendExpr"))]
    pub fn extend(&mut self, view: View, a: Scev, signed: bool, ty: Type) -> Scev {
        if self.ty(a).int_width() < ty.int_width()
            && let Some(exact) = self.exact_recurrence(view, a, signed)
        {
            return self.lower(&exact, ty);
        }
        self.resize(if signed { Op::SExt } else { Op::ZExt }, a, ty)
    }
}
