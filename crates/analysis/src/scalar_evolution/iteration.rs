//! Evaluates an expression in a given iteration.

use super::{Expr, ScalarEvolution, Scev};
use crate::Query;
use smallvec::{SmallVec, smallvec};
use theriac_base::Op;
use theriac_ir::{Loop, Value, View};

impl ScalarEvolution<'_> {
    /// Marks an operand that may be poison where the result does not depend on it.
    pub(super) fn freeze(&mut self, view: View, a: Scev) -> Scev {
        let mut pending: SmallVec<[Scev; 8]> = smallvec![a];
        while let Some(part) = pending.pop() {
            match *self.expr(part) {
                Expr::Unknown(value) if !Query::new(view).is_not_poison(value) => {
                    return self.intern(Expr::Cast(Op::Freeze, a), self.ty(a));
                }
                Expr::Cast(Op::Freeze, _) => {}
                ref other => pending.extend(other.operands()),
            }
        }
        a
    }

    /// Returns what an invariant or a recurrence of the loop is after `count` back edges.
    #[doc(alias = "evaluateAtIteration")]
    pub fn at_iteration(&mut self, view: View, a: Scev, id: Loop, count: Scev) -> Option<Scev> {
        if self.is_invariant(a, id) {
            return Some(a);
        }
        Some(match self.expr(a).clone() {
            Expr::AddRec { start, step, id: own } if own == id => {
                // The first iteration does not depend on the step, which may be poison.
                let step = self.freeze(view, step);
                let count = self.resize_count(view, id, count, self.ty(step));
                let distance = self.mul(count, step);
                self.add(start, distance)
            }
            Expr::Add(constant, mut terms) => {
                for term in &mut terms {
                    term.0 = self.at_iteration(view, term.0, id, count)?;
                }
                self.sum(self.ty(a), constant, &terms)
            }
            Expr::Cast(op @ (Op::ZExt | Op::SExt | Op::Trunc), operand) => {
                let operand = self.at_iteration(view, operand, id, count)?;
                self.resize(op, operand, self.ty(a))
            }
            Expr::Binary(op, first, second) => {
                let first = self.at_iteration(view, first, id, count)?;
                let second = self.at_iteration(view, second, id, count)?;
                match op {
                    Op::Mul => self.mul(first, second),
                    Op::UDiv => self.udiv(first, self.unsigned_value(second)?),
                    _ => self.min_max(op, first, second),
                }
            }
            Expr::Unknown(phi) => self.running_sum(view, phi, id, count)?,
            _ => return None,
        })
    }

    /// Evaluates a phi to which each iteration adds a recurrence: `s += a + b × k`.
    fn running_sum(&mut self, view: View, phi: Value, id: Loop, count: Scev) -> Option<Scev> {
        let (own, start, next, _) = self.header_phi(view, phi)?;
        let ty =
            Some(view.ty(phi)).filter(|&ty| own == id && ty.is_int() && self.understands(ty))?;
        let (current, next) = (self.unknown(view, phi), self.of_operand(view, next, phi));
        let added = self.sub(next, current);
        let (first, growth) = self.recurrence(added, id)?;
        let (first, growth) = (self.freeze(view, first), self.freeze(view, growth));
        // With `h = k / 2`, the sum of all numbers below `k` is `h × (2k - 2h - 1)`, which may wrap.
        let half = self.udiv(count, 2);
        let (half, count) =
            (self.resize(Op::ZExt, half, ty), self.resize_count(view, id, count, ty));
        let odd = self.sum(ty, -1, &[(count, 2), (half, -2)]);
        let triangle = self.mul(half, odd);
        let start = self.of_operand(view, start, phi);
        let terms = [(start, 1), (self.mul(first, count), 1), (self.mul(growth, triangle), 1)];
        Some(self.sum(ty, 0, &terms))
    }
}
