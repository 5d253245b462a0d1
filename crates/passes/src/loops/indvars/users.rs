//! Simplifies the instructions that use an induction variable.

use super::IndVars;
use crate::loops::SimpleLoop;
use crate::loops::expander::{CHEAP, Expander, expansion_cost};
use smallvec::SmallVec;
use theriac_analysis::Expr;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Type, Value};

impl IndVars<'_, '_> {
    /// Follows the uses of the header's recurrences, also into inner loops. Returns how many
    /// instructions changed.
    #[doc(alias = "simplifyUsersOfIV")]
    pub(super) fn simplify_users(&mut self, simple: SimpleLoop) -> usize {
        let view = self.editor.view();
        let mut pending: Vec<Value> = view.phis(simple.header).collect();
        pending.retain(|&phi| {
            self.scev.understands(view.ty(phi)) && {
                let expr = self.scev.of(view, phi);
                self.scev.recurrence(expr, simple.id).is_some()
            }
        });
        let mut changed = 0;
        while let Some(value) = pending.pop() {
            let view = self.editor.view();
            let is_new =
                |&user: &Value| !simple.is_invariant(view, user) && self.visited.insert(user);
            for user in view.users(value).filter(is_new).collect::<SmallVec<[Value; 8]>>() {
                let version = self.editor.version();
                let successor = self.simplify_user(simple, user).unwrap_or(user);
                changed += usize::from(self.editor.version() != version);
                if self.carries_induction(simple, successor) {
                    pending.push(successor);
                }
            }
        }
        changed
    }

    fn carries_induction(&mut self, simple: SimpleLoop, value: Value) -> bool {
        let view = self.editor.view();
        if checked_operation(view.op(value)).is_some() {
            return true;
        }
        self.scev.understands(view.ty(value)) && view.ty(value) != Type::I1 && {
            let expr = self.scev.of(view, value);
            !matches!(self.scev.expr(expr), Expr::Unknown(_))
                && !self.scev.is_invariant(expr, simple.id)
        }
    }

    /// Returns what replaced `inst`, if anything did.
    fn simplify_user(&mut self, simple: SimpleLoop, inst: Value) -> Option<Value> {
        let view = self.editor.view();
        let (op, ty) = (view.op(inst), view.ty(inst));
        let &[a, b] = view.operands(inst) else { return self.hoist_invariant(simple, inst) };
        let is_seen = |operand| {
            let id = view.block_of(operand).and_then(|block| simple.forest.loop_of(block));
            id.is_none_or(|id| !simple.forest.is_invariant(&view, id, inst))
        };
        (op != Op::Phi && self.scev.understands(view.ty(a)) && is_seen(a) && is_seen(b))
            .then_some(())?;
        let simpler = match op {
            Op::ICmp => Value::bool(self.compare(inst, view.int_predicate(inst)?, a, b)?),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                let first_wins = match op {
                    Op::UMin => IntPredicate::Ule,
                    Op::UMax => IntPredicate::Uge,
                    Op::SMin => IntPredicate::Sle,
                    _ => IntPredicate::Sge,
                };
                let mut orders = [(a, b), (b, a)].into_iter();
                let (winner, _) =
                    orders.find(|&(a, b)| self.compare(inst, first_wins, a, b) == Some(true))?;
                (!self.may_read_undef_twice(&[winner])).then_some(winner)?
            }
            Op::SDiv | Op::SRem => {
                (self.is_non_negative(inst, a) && self.is_non_negative(inst, b)).then_some(())?;
                self.editor.set_op(inst, if op == Op::SDiv { Op::UDiv } else { Op::URem });
                return self.simplify_user(simple, inst);
            }
            Op::UDiv | Op::URem => {
                self.compare(inst, IntPredicate::Ult, a, b).filter(|&is_less| is_less)?;
                match op {
                    Op::URem => (!self.may_read_undef_twice(&[a])).then_some(a)?,
                    _ => self.editor.cx.zero(ty),
                }
            }
            Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                return self.hoist_invariant(simple, inst).or_else(|| self.infer_flags(inst, a, b));
            }
            _ => return self.uncheck(inst, a, b),
        };
        self.replace(inst, simpler);
        Some(simpler)
    }

    /// Replaces what is the same in every iteration, such as the distance of two counters.
    fn hoist_invariant(&mut self, simple: SimpleLoop, inst: Value) -> Option<Value> {
        let view = self.editor.view();
        view.ty(inst).int_width()?;
        let expr = self.scev.of(view, inst);
        self.scev.is_invariant(expr, simple.id).then_some(())?;
        let cost = expansion_cost(view, &self.scev, expr, view.terminator(simple.preheader))?;
        (cost <= CHEAP).then_some(())?;
        let value = Expander::in_preheader(self.editor, simple).expand(&self.scev, expr);
        self.replace(inst, value);
        Some(value)
    }

    pub(super) fn never_overflows(
        &mut self,
        at: Value,
        operation: (Op, bool),
        a: Value,
        b: Value,
    ) -> bool {
        self.ask(at, |scev, view, facts| scev.never_overflows(view, facts, operation, (a, b)))
            && !self.may_read_undef_twice(&[a, b])
    }

    #[doc(alias = "strengthenOverflowingOperation")]
    fn infer_flags(&mut self, inst: Value, a: Value, mut b: Value) -> Option<Value> {
        let (cx, ty, mut op) = (self.editor.cx, self.editor.ty(inst), self.editor.op(inst));
        if op == Op::Shl {
            let width = ty.int_width()?;
            let amount = cx.unsigned_value(b).filter(|&amount| amount < u64::from(width) - 1)?;
            (op, b) = (Op::Mul, cx.small_int(ty, 1 << amount));
        }
        for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
            let flags = self.editor.flags(inst);
            if !flags.contains(flag) && self.never_overflows(inst, (op, signed), a, b) {
                self.editor.set_flags(inst, flags | flag);
            }
        }
        None
    }

    /// Makes a checked or saturating operation that cannot overflow a plain one.
    fn uncheck(&mut self, inst: Value, a: Value, b: Value) -> Option<Value> {
        let view = self.editor.view();
        let (op, signed) = checked_operation(view.op(inst))?;
        let (ty, is_pair) = (view.ty(a), view.ty(inst).is_struct());
        let fields: SmallVec<[Value; 2]> = view.users(inst).filter(|_| is_pair).collect();
        let is_plain = ty != Type::I1 && fields.iter().all(|&it| view.op(it) == Op::ExtractValue);
        (is_plain && self.never_overflows(inst, (op, signed), a, b)).then_some(())?;
        let flag = if signed { Flags::NSW } else { Flags::NUW };
        let plain = self.editor.before(inst).binary(op, flag, a, b);
        for &field in &fields {
            self.replace(field, if self.editor.ty(field) == ty { plain } else { Value::FALSE });
        }
        match is_pair {
            true => self.replaced.push(inst),
            false => self.replace(inst, plain),
        }
        Some(plain)
    }
}

/// Returns the plain operation of a checked or saturating one, and whether it is signed.
fn checked_operation(op: Op) -> Option<(Op, bool)> {
    Some(match op {
        Op::UAddWithOverflow | Op::UAddSat => (Op::Add, false),
        Op::SAddWithOverflow | Op::SAddSat => (Op::Add, true),
        Op::USubWithOverflow | Op::USubSat => (Op::Sub, false),
        Op::SSubWithOverflow | Op::SSubSat => (Op::Sub, true),
        Op::UMulWithOverflow => (Op::Mul, false),
        Op::SMulWithOverflow => (Op::Mul, true),
        _ => return None,
    })
}
