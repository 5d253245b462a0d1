//! Replaces a narrow counter that the loop keeps extending by a wide one.

use super::IndVars;
use crate::loops::SimpleLoop;
use crate::loops::expander::Expander;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{Position, Type, Value, View};

/// How many users of a counter are searched for an extension.
const MAX_SEARCH: usize = 32;
/// Each widening walks over the header's phis, so only this many are tried.
const MAX_COUNTERS: usize = 64;

/// Each wide value is the extension of its narrow one, unless that is poison.
struct Widening<'l> {
    simple: SimpleLoop<'l>,
    ty: Type,
    signed: bool,
    wide: FxHashMap<Value, Value>,
    /// The narrow values that have a wide one, in the order in which they got it.
    order: Vec<Value>,
}

fn is_arithmetic(view: View, inst: Value) -> bool {
    matches!(view.op(inst), Op::Add | Op::Sub | Op::Mul | Op::Shl)
        || view.op(inst) == Op::Or && view.flags(inst).contains(Flags::DISJOINT)
}

/// Finds the widest legal extension of a phi, or of arithmetic on it.
fn widest_extension(view: View, simple: SimpleLoop, phi: Value) -> Option<Value> {
    let (mut reached, mut done): (SmallVec<[Value; 8]>, _) = (smallvec![phi], 0);
    let mut widest: Option<Value> = None;
    while let Some(&value) = reached.get(done) {
        done += 1;
        for user in view.users(value).filter(|&user| !simple.is_invariant(view, user)) {
            let width = view.ty(user).int_width();
            let is_legal = |width| width <= 64 && view.cx.layout().is_legal_integer(width);
            if matches!(view.op(user), Op::SExt | Op::ZExt) && width.is_some_and(is_legal) {
                widest = widest.filter(|&it| view.ty(it).int_width() >= width).or(Some(user));
            } else if is_arithmetic(view, user)
                && reached.len() < MAX_SEARCH
                && !reached.contains(&user)
            {
                reached.push(user);
            }
        }
    }
    widest
}

impl IndVars<'_, '_> {
    /// Returns how many counters it widened.
    #[doc(alias = "createWideIV")]
    pub(super) fn widen_counters(&mut self, simple: SimpleLoop) -> usize {
        let phis: SmallVec<[Value; 4]> =
            self.editor.phis(simple.header).take(MAX_COUNTERS).collect();
        phis.into_iter().filter_map(|phi| self.widen(simple, phi)).count()
    }

    fn widen(&mut self, simple: SimpleLoop, phi: Value) -> Option<()> {
        let view = self.editor.view();
        let width = view.ty(phi).int_width().filter(|&width| width < 64)?;
        let (start, next) = simple.recurrence(view, phi)?;
        let extension = widest_extension(view, simple, phi)?;
        // With two bits to spare, no wide sum of narrow numbers overflows.
        let ty = Some(view.ty(extension)).filter(|ty| ty.int_width() >= Some(width + 2))?;
        let after_phis = view.first_insertion_point(simple.header)?;
        let asked = view.op(extension) == Op::SExt;
        let is_either = asked || view.flags(extension).contains(Flags::NNEG);
        let senses = [asked, !asked].into_iter().take(1 + usize::from(is_either));
        let (signed, step) = senses.into_iter().find_map(|signed| {
            let expr = self.scev.of_extended(view, phi, signed, ty);
            let (_, step) = self.scev.recurrence(expr, simple.id)?;
            let by_flag = view.op(next) == Op::Add
                && matches!(*view.operands(next), [a, b] | [b, a] if a == phi && simple.is_invariant(view, b))
                && view.flags(next).contains(if signed { Flags::NSW } else { Flags::NUW });
            let step = self.scev.signed_value(step);
            (by_flag || step.is_some_and(|step| step.unsigned_abs() >> width == 0)).then_some((signed, step))
        })?;
        // A phi that trails another recovers from a start that is poison, and the wide one cannot.
        let keeps_poison = view.op(next) != Op::Phi && view.operands(next).contains(&phi);
        if !keeps_poison && !Query::new(view).is_not_poison(start)
            || self.may_read_undef_twice(&[phi])
        {
            return None;
        }

        let mut state =
            Widening { simple, ty, signed, wide: FxHashMap::default(), order: vec![phi] };
        let first = self.extended(&state, start, signed, after_phis);
        let wide = self.editor.create_phi(ty, Flags::NONE, &[(first, simple.preheader)]);
        self.editor.insert(wide, Position::Start(simple.header));
        self.editor.names().set_name(wide, b"indvars.iv");
        state.wide.insert(phi, wide);
        let mut done = 0;
        while let Some(&narrow) = state.order.get(done) {
            done += 1;
            let mut users: SmallVec<[Value; 8]> = self.editor.users(narrow).collect();
            users.dedup();
            for user in users.into_iter().rev() {
                self.widen_user(&mut state, narrow, user);
            }
        }
        let wide_next = state.wide.get(&next).copied().unwrap_or_else(|| {
            // The narrow step may wrap after the last iteration, where the wide one goes on.
            let step = self.editor.cx.small_int(ty, step.expect("a flagged step is widened"));
            let end = self.editor.terminator(simple.latch);
            self.editor.before(end).binary(Op::Add, Flags::NSW, wide, step)
        });
        self.editor.add_incoming(wide, wide_next, simple.latch);
        if wide_next != wide {
            self.editor.names().set_name(wide_next, b"indvars.iv.next");
        }

        let flag = if signed { Flags::NSW } else { Flags::NUW };
        for narrow in state.order {
            let before = if narrow == phi {
                self.editor.first_insertion_point(simple.header)?
            } else {
                narrow
            };
            let narrow_type = self.editor.ty(narrow);
            let low =
                self.editor.before(before).op(Op::Trunc, narrow_type, flag, &[state.wide[&narrow]]);
            self.replace(narrow, low);
            self.replaced.push(low);
        }
        Some(())
    }

    /// Extends an operand of `user`, ahead of the loop if it can.
    fn extended(&mut self, state: &Widening, value: Value, signed: bool, user: Value) -> Value {
        if let Some(&wide) = state.wide.get(&value).filter(|_| signed == state.signed) {
            return wide;
        }
        let is_invariant = state.simple.is_invariant(self.editor.view(), value);
        let before =
            if is_invariant { self.editor.terminator(state.simple.preheader) } else { user };
        let op = if signed { Op::SExt } else { Op::ZExt };
        Expander::before(self.editor, before).op(op, state.ty, &[value])
    }

    fn widen_user(&mut self, state: &mut Widening, narrow: Value, user: Value) -> Option<()> {
        let view = self.editor.view();
        (!state.simple.is_invariant(view, user) && !state.wide.contains_key(&user)).then_some(())?;
        view.operands(user).contains(&narrow).then_some(())?;
        let (op, flags, wide) = (view.op(user), view.flags(user), state.wide[&narrow]);
        match op {
            Op::SExt | Op::ZExt => {
                let to = view.ty(user);
                let agrees = (op == Op::SExt) == state.signed
                    || flags.contains(Flags::NNEG)
                    || self.is_non_negative(user, narrow);
                agrees.then_some(())?;
                let resized = self.editor.before(user).resize(op, wide, to);
                self.replace(user, resized);
            }
            Op::ICmp => {
                let index = usize::from(view.operand(user, 0) == narrow);
                let (other, predicate) = (view.operand(user, index), view.int_predicate(user)?);
                // Sign extension keeps both orders, and zero extension only the unsigned one.
                let signed = match state.signed {
                    true if predicate.is_unsigned() => !self.is_non_negative(user, narrow),
                    false if predicate.is_signed() => {
                        self.is_non_negative(user, narrow).then_some(true)?
                    }
                    same => same,
                };
                let other = self.extended(state, other, signed, user);
                self.editor.set_operand(user, 1 - index, wide);
                self.editor.set_operand(user, index, other);
            }
            _ if is_arithmetic(view, user) => {
                let wide = self.widen_arithmetic(state, narrow, user)?;
                state.wide.insert(user, wide);
                state.order.push(user);
            }
            _ => {}
        }
        Some(())
    }

    fn widen_arithmetic(&mut self, state: &Widening, narrow: Value, inst: Value) -> Option<Value> {
        let view = self.editor.view();
        let (op, flags, [a, b]) =
            (view.op(inst), view.flags(inst), [0, 1].map(|it| view.operand(inst, it)));
        let flag = if state.signed { Flags::NSW } else { Flags::NUW };
        let is_ready = |it| state.wide.contains_key(&it) || state.simple.is_invariant(view, it);
        (is_ready(a) && is_ready(b) && (op != Op::Shl || b.is_constant())).then_some(())?;
        // Other arithmetic is as well done narrow.
        let is_next = view.users(inst).any(|user| user == state.order[0]);
        let is_compared = || view.users(inst).any(|user| view.op(user) == Op::ICmp);
        (is_next || is_compared() || widest_extension(view, state.simple, inst).is_some())
            .then_some(())?;
        if op == Op::Or || flags.contains(flag) {
            let [a, b] = [a, b].map(|operand| self.extended(state, operand, state.signed, inst));
            let keeps_nuw = flags.contains(Flags::NUW) && (op == Op::Add || !state.signed);
            let flags = if op == Op::Or { flags } else { Flags::NSW | Flags::NUW.when(keeps_nuw) };
            return Some(self.editor.before(inst).binary(op, flags, a, b));
        }
        // No flag says that adding a negative constant does not go below zero.
        let offset =
            view.cx.signed_value(b).filter(|&it| it < 0 && op == Op::Add && a == narrow)?;
        let size = view.cx.small_int(view.ty(b), offset.wrapping_neg());
        (!state.signed && self.never_overflows(inst, (Op::Sub, false), a, size)).then_some(())?;
        let offset = self.editor.cx.small_int(state.ty, offset);
        Some(self.editor.before(inst).binary(Op::Add, Flags::NSW, state.wide[&narrow], offset))
    }
}
