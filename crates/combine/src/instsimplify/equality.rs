//! Simplifies one value on the assumption that two others are equal.

use smallvec::SmallVec;
use theriac_analysis::{class, fold_constant};
use theriac_base::{Flags, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Constant, Context, Value};

use super::Simplifier;
use crate::Expression;

/// In the lanes that matter, `from` equals `to`, and neither is poison.
#[derive(Clone, Copy)]
pub(crate) struct Equality {
    pub from: Value,
    pub to: Value,
}

/// How a substituted value must relate to the original.
pub(crate) enum Exactness<'a> {
    /// It may replace the original.
    Refines,
    /// The original may replace it too.
    Exact,
    /// It is exact once the instructions that are added to this list lose their poison-generating
    /// flags.
    ExactIfWeakened(&'a mut Vec<Value>),
}

impl Equality {
    /// The equalities that follow where `condition` has the value `holds`, in each usable
    /// direction.
    pub fn implied_by(s: &Simplifier, condition: Value, holds: bool) -> SmallVec<[Equality; 2]> {
        if s.view.op(condition) == Op::FCmp {
            return Equality::of_floats(s, condition, holds).into_iter().collect();
        }
        let wanted = if holds { IntPredicate::Eq } else { IntPredicate::Ne };
        let (Some([a, b]), true) =
            (s.view.matches(condition, Op::ICmp), s.view.int_predicate(condition) == Some(wanted))
        else {
            return SmallVec::new();
        };
        // Pointers with one address may point into different objects. Null points into none.
        let is_pointer = s.cx.scalar_type(s.view.ty(a)).is_pointer();
        let both = [Equality { from: a, to: b }, Equality { from: b, to: a }];
        let may_use = |equality: &Equality| {
            equality.from.is_local()
                && (!is_pointer || s.cx.is_zero(equality.to) && !s.view.null_is_valid(s.view.ty(a)))
        };
        // Where `x | y` is zero so are both, and likewise for `x & y` and all ones.
        let spreads = match s.view.op(a) {
            Op::Or => s.cx.is_zero(b),
            Op::And => s.cx.splat_int(b).is_some_and(|bits| bits.is_all_ones()),
            _ => false,
        };
        let parts =
            s.view.operands(a).iter().filter(|_| spreads).map(|&from| Equality { from, to: b });
        both.into_iter().chain(parts).filter(may_use).collect()
    }

    /// Only one float equals a normal number or an infinity. Zeros have two signs, and subnormals
    /// may compare as zero.
    fn of_floats(s: &Simplifier, test: Value, holds: bool) -> Option<Equality> {
        let (view, [from, to]) = (s.view, s.view.matches(test, Op::FCmp)?);
        let predicate = view.float_predicate(test)?;
        let mut outcomes = if holds { predicate } else { predicate.inverse() }.outcomes();
        if view.flags(test).contains(Flags::NNAN) {
            outcomes &= !FloatPredicate::UNORDERED;
        }
        (outcomes == FloatPredicate::EQUAL
            && from.is_local()
            && to.is_constant()
            && view.ty(s.cx.splat_value(to)?).float_kind()?.is_ieee()
            && !s.cx.is_poison(to)
            && !s.query.float_classes(to).may_be(!(class::NORMAL | class::INFINITE))
            && !view.is_strict(Op::FCmp))
        .then_some(Equality { from, to })
    }

    /// Simplifies `value` with `from` replaced by `to`. Gives `None` if that changes nothing.
    #[doc(alias = "simplifyWithOpReplaced")]
    pub fn substitute(
        self,
        s: &Simplifier,
        value: Value,
        exactness: &mut Exactness,
    ) -> Option<Value> {
        if value == self.from {
            return Some(self.to);
        }
        let op = s.view.op(value);
        if !op.is_pure() || op == Op::Freeze {
            return None;
        }
        // Folding picks a NaN or a zero, and another use could see a different pick.
        if !s.view.has_one_use(value) && s.cx.scalar_type(s.view.ty(self.from)).is_float() {
            return None;
        }
        let (s, e) = (&s.deeper()?, Expression::of(s.view, value));
        if s.view.ty(self.from).is_vector() && !e.is_lane_wise() {
            return None;
        }
        let operands: SmallVec<[Value; 4]> = e
            .operands
            .iter()
            .map(|&operand| self.substitute(s, operand, exactness).unwrap_or(operand))
            .collect();
        if operands[..] == *e.operands || operands.iter().any(|&operand| s.cx.is_undef(operand)) {
            return None;
        }
        match exactness {
            Exactness::Refines => {
                s.simplify(e.with_operands(&operands)).filter(|&result| result != value)
            }
            _ => self.fold_exactly(s, value, e.with_operands(&operands), exactness),
        }
    }

    fn fold_exactly(
        self,
        s: &Simplifier,
        inst: Value,
        e: Expression,
        exactness: &mut Exactness,
    ) -> Option<Value> {
        let (cx, view) = (s.cx, s.view);
        let fold = |flags| fold_constant(view, e.op, e.ty, flags, e.detail, e.operands);
        let (result, flags_hold) = match (fold(Flags::NONE), e.operands) {
            // A float operation has a choice of results, and a division may trap.
            (Some(_), _) if e.op.allowed_flags() == Flags::FAST && e.op != Op::Select => {
                return None;
            }
            (Some(folded), _) => {
                let has_attributes =
                    e.op.is_intrinsic() && view.has_poison_generating_annotations(inst);
                let holds = fold(e.flags) == Some(folded)
                    && !has_attributes
                    && !e.flags.intersects(Flags::FAST);
                let is_defined = !has_undefined_lane(cx, folded)
                    || !has_undefined_lane(cx, self.to) && cx.is_poison(folded);
                (is_defined.then_some(folded)?, holds)
            }
            (None, &[a, b]) if e.op.is_binary() => self.exact_identity(s, inst, e, a, b)?,
            (None, &[a, b, amount])
                if matches!(e.op, Op::Fshl | Op::Fshr) && a == b && cx.is_zero(amount) =>
            {
                (a, !view.has_poison_generating_annotations(inst))
            }
            (None, &[base, offset])
                if e.op == Op::GetElementPtr && cx.is_zero(offset) && view.ty(base) == e.ty =>
            {
                (base, true)
            }
            _ => return None,
        };
        match exactness {
            _ if flags_hold => {}
            Exactness::ExactIfWeakened(weakened) if !e.flags.intersects(Flags::FAST) => {
                weakened.push(inst)
            }
            _ => return None,
        }
        Some(result)
    }

    /// The value of a binary operation that has a constant or two equal operands, and whether its
    /// flags are sure to hold.
    fn exact_identity(
        self,
        s: &Simplifier,
        inst: Value,
        e: Expression,
        a: Value,
        b: Value,
    ) -> Option<(Value, bool)> {
        let (cx, op) = (s.cx, e.op);
        cx.scalar_width(e.ty)?;
        let (a, b) = if op.is_commutative() && a.is_constant() { (b, a) } else { (a, b) };
        let is = |number| b == cx.small_int(e.ty, number);
        // The other operand cannot be poison if the instruction is only poison when `from` is.
        let absorbs = || s.query.implies_poison(inst, self.from) || s.query.is_not_poison(a);
        Some(match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr if is(0) => {
                (a, true)
            }
            Op::Mul | Op::UDiv if is(1) => {
                (a, e.flags.is_empty() || cx.scalar_width(e.ty) != Some(1))
            }
            Op::And if is(-1) => (a, true),
            Op::And | Op::Or if a == b => (a, e.flags.is_empty()),
            Op::Sub | Op::Xor if a == b && a == self.to => (cx.zero(e.ty), true),
            Op::And | Op::Mul if is(0) && absorbs() => (b, true),
            Op::Or if is(-1) && absorbs() => (b, e.flags.is_empty()),
            _ => return None,
        })
    }
}

fn has_undefined_lane(cx: &Context, value: Value) -> bool {
    match cx.constant(value) {
        Some(Constant::Aggregate(lanes)) => lanes.iter().any(|&lane| cx.is_undef_or_poison(lane)),
        _ => cx.is_undef_or_poison(value),
    }
}

/// `select (x == y), a, b` is `b` if `b` equals `a` wherever `x` equals `y`.
pub(super) fn select(s: &Simplifier, e: Expression) -> Option<Value> {
    let &[condition, if_true, if_false] = e.operands else { return None };
    [(true, if_true, if_false), (false, if_false, if_true)].into_iter().find_map(
        |(holds, arm, other)| {
            let equalities = Equality::implied_by(s, condition, holds);
            let forms = |value, mut exactness| {
                let substituted = equalities
                    .iter()
                    .filter_map(|equality| equality.substitute(s, value, &mut exactness));
                [value].into_iter().chain(substituted).collect::<SmallVec<[Value; 4]>>()
            };
            let (exact, refined) = (forms(other, Exactness::Exact), forms(arm, Exactness::Refines));
            exact.iter().any(|form| refined.contains(form)).then_some(other)
        },
    )
}

/// Simplifies `(x == y) & c` and its relatives, where `c` is a constant once `x` equals `y`.
pub(super) fn logic(s: &Simplifier, e: Expression) -> Option<Value> {
    let (is_and, &[left, right]) = (e.op == Op::And, e.operands) else { return None };
    let (identity, absorbing) =
        (|| s.cx.splat(e.ty, Value::bool(is_and)), || s.cx.splat(e.ty, Value::bool(!is_and)));
    [(left, right), (right, left)].into_iter().find_map(|(comparison, other)| {
        // Two comparisons of floats are better merged into one test of classes.
        s.view.int_predicate(comparison)?;
        let decided = |holds| {
            let equalities = Equality::implied_by(s, comparison, holds).into_iter();
            let mut usable = equalities.filter(|equality| !has_undefined_lane(s.cx, equality.to));
            usable.find_map(|equality| equality.substitute(s, other, &mut Exactness::Refines))
        };
        match (decided(is_and), decided(!is_and)) {
            (Some(result), _) if result == absorbing() => Some(result),
            (Some(result), _) if result == identity() => Some(comparison),
            (_, Some(result)) if result == absorbing() => Some(other),
            _ => None,
        }
    })
}
