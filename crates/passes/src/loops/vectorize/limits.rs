//! Collects the comparisons that must hold in every iteration of the vector loop: that no exit is
//! taken, and that no index which was taken to be linear wraps.
//!
//! The vector loop needs no exact trip count, only a number of iterations for which all of them
//! certainly hold. Unlike an exit count, that exists whether or not the induction may wrap.

use super::body::Body;
use crate::loops::expander::Expander;
use smallvec::SmallVec;
use theriac_analysis::{Expr, ScalarEvolution, Scev};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Detail, Type, Value};

/// Larger steps are refused, so that sums and multiples of steps cannot overflow.
const MAX_STEP: u64 = 1 << 28;
const MAX_LIMITS: usize = 24;
/// How often a phi is looked through, for one loop.
const MAX_PHIS: u32 = 32;
/// The count of a comparison that holds for ever.
const UNLIMITED: i64 = 1 << 62;

/// `start + step × k` in iteration `k`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Affine<T> {
    pub start: T,
    pub step: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Comparison<T> {
    pub predicate: IntPredicate,
    pub left: Affine<T>,
    pub right: Affine<T>,
}

/// A comparison that is invariant, or is `!=`, or is `<` or `<=` with sides that approach each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Limit<T> {
    pub comparison: Comparison<T>,
    /// The iteration in which a test of the latch fails is still complete.
    pub is_at_latch: bool,
}

impl<T> Comparison<T> {
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Comparison<U> {
        let mut side = |side: Affine<T>| Affine { start: convert(side.start), step: side.step };
        Comparison { predicate: self.predicate, left: side(self.left), right: side(self.right) }
    }
}

#[derive(Default)]
pub(super) struct Limits {
    pub all: SmallVec<[Limit<Scev>; 2]>,
    /// The latch goes back to the header if all of these hold.
    pub latch: SmallVec<[Comparison<Scev>; 1]>,
}

/// Finds limits for one loop.
pub(super) struct LimitFinder<'a, 'e> {
    pub body: &'a Body<'a>,
    pub evolution: &'a mut ScalarEvolution<'e>,
    pub limits: Limits,
    phis_left: u32,
}

impl<'a, 'e> LimitFinder<'a, 'e> {
    pub fn new(body: &'a Body<'a>, evolution: &'a mut ScalarEvolution<'e>) -> Self {
        LimitFinder { body, evolution, limits: Limits::default(), phis_left: MAX_PHIS }
    }

    /// Adds the limits of every exit. Returns `None` if one has none, or the loop has no counter.
    pub fn add_exits(&mut self) -> Option<()> {
        let body = self.body;
        for &block in body.blocks.iter().filter(|&&block| body.exit_of(block).is_some()) {
            self.add_exit(block)?;
        }
        let mut comparisons = self.limits.all.iter().map(|limit| limit.comparison);
        comparisons.any(|it| it.left.step != it.right.step).then_some(())
    }

    fn add_exit(&mut self, block: Block) -> Option<()> {
        let (view, simple) = (self.body.view, self.body.simple);
        let [condition, if_true, _] = view.matches(view.terminator(block), Op::CondBr)?;
        let mut pending: SmallVec<[(Value, bool); 4]> =
            smallvec::smallvec![(condition, self.body.takes(block, if_true.as_block()?))];
        for _ in 0..MAX_LIMITS {
            let Some((term, truth)) = pending.pop() else { return Some(()) };
            let comparison = match (view.op(term), view.operands(term), truth) {
                _ if self.body.is_invariant(term) => (IntPredicate::Eq, term, Value::bool(truth)),
                (Op::And, &[first, second], true)
                | (Op::Select, &[first, second, Value::FALSE], true)
                | (Op::Or, &[first, second], false)
                | (Op::Select, &[first, Value::TRUE, second], false) => {
                    pending.extend([(second, truth), (first, truth)]);
                    continue;
                }
                (Op::Xor, &[inner, Value::TRUE], _) => {
                    pending.push((inner, !truth));
                    continue;
                }
                (Op::ICmp, &[left, right], _) => {
                    let predicate = view.int_predicate(term)?;
                    (if truth { predicate } else { predicate.inverse() }, left, right)
                }
                _ => return None,
            };
            let (predicate, left, right) = comparison;
            let (left, right) = (self.integer(left, term)?, self.integer(right, term)?);
            let comparison = Comparison { predicate, left, right };
            if block == simple.latch {
                self.limits.latch.push(comparison);
            }
            self.add(comparison, block == simple.latch)?;
        }
        None
    }

    fn integer(&mut self, value: Value, user: Value) -> Option<Affine<Scev>> {
        let scev = self.evolution.of_operand(self.body.view, value, user);
        let Affine { start, step } = self.affine(scev)?;
        Some(Affine { start: self.evolution.to_integer(start)?, step })
    }

    fn add(&mut self, comparison: Comparison<Scev>, is_at_latch: bool) -> Option<()> {
        use IntPredicate::*;
        let Comparison { mut predicate, mut left, mut right } = comparison;
        if matches!(predicate, Ugt | Uge | Sgt | Sge) {
            (predicate, left, right) = (predicate.swapped(), right, left);
        }
        let width = self.evolution.width(left.start);
        let closing = left.step - right.step;
        if closing != 0 && closing.unsigned_abs().ilog2() + 1 >= width {
            return None;
        }
        let is_direct = match predicate {
            Eq | Ne => predicate == Ne || closing == 0,
            _ => left.step >= 0 && right.step <= 0,
        };
        if is_direct {
            let limit = Limit { comparison: Comparison { predicate, left, right }, is_at_latch };
            if !self.limits.all.contains(&limit) {
                self.limits.all.push(limit);
            }
            return (self.limits.all.len() <= MAX_LIMITS).then_some(());
        }
        // Sides that move apart stay in their order until one wraps.
        (predicate != Eq && left.step <= 0 && right.step >= 0).then_some(())?;
        let first = |side: Affine<Scev>| Affine { step: 0, ..side };
        self.add(Comparison { predicate, left: first(left), right: first(right) }, is_at_latch)?;
        self.forbid_wrapping(left, predicate.is_signed(), is_at_latch)?;
        self.forbid_wrapping(right, predicate.is_signed(), is_at_latch)
    }

    fn forbid_wrapping(&mut self, side: Affine<Scev>, signed: bool, at_latch: bool) -> Option<()> {
        let (ty, width) = (self.evolution.ty(side.start), self.evolution.width(side.start));
        let lowest = if signed { -1i64 << (width - 1) } else { 0 };
        let mut fixed = |number| Affine { start: self.evolution.constant(ty, number), step: 0 };
        let (left, right) = match side.step {
            0 => return Some(()),
            1.. => (side, fixed(!lowest)),
            _ => (fixed(lowest), side),
        };
        let predicate = if signed { IntPredicate::Sle } else { IntPredicate::Ule };
        self.add(Comparison { predicate, left, right }, at_latch)
    }

    /// Leaves the iterations from `count` on to the scalar loop.
    pub fn at_most(&mut self, count: i64) -> Option<()> {
        let left = Affine { start: self.evolution.constant(Type::I64, 0), step: 1 };
        let right = Affine { start: self.evolution.constant(Type::I64, count), step: 0 };
        self.add(Comparison { predicate: IntPredicate::Ult, left, right }, false)
    }

    /// Takes an address whose step is not known to move by `size` bytes, as most callers of a
    /// routine with a stride ask for. A step that depends on the loop's bound walks down a column.
    #[doc(alias = "collectStridedAccess")]
    pub fn with_unit_stride(&mut self, address: Scev, size: i64) -> Option<Affine<Scev>> {
        let (start, step) = self.evolution.recurrence(address, self.body.simple.id)?;
        let stride =
            self.only_unknown(step).filter(|it| self.body.view.argument_index(*it).is_some())?;
        let mut bounds = self.limits.latch.iter().flat_map(|it| [it.left.start, it.right.start]);
        bounds.all(|bound| self.only_unknown(bound) != Some(stride)).then_some(())?;
        let left = Affine { start: step, step: 0 };
        let right = Affine { start: self.evolution.constant(Type::I64, size), step: 0 };
        self.add(Comparison { predicate: IntPredicate::Eq, left, right }, false)?;
        Some(Affine { start, step: size })
    }

    /// Returns the value that an expression only scales, offsets, extends or bounds by constants.
    fn only_unknown(&self, mut scev: Scev) -> Option<Value> {
        loop {
            if let Expr::Unknown(value) = *self.evolution.expr(scev) {
                return Some(value);
            }
            let mut operands = self.evolution.expr(scev).operands();
            operands.retain(|&mut it| self.evolution.signed_value(it).is_none());
            let [only] = operands[..] else { return None };
            scev = only;
        }
    }

    /// Returns the linear form of an expression, and adds the limits within which it has that form.
    #[doc(alias = "PredicatedScalarEvolution")]
    pub fn affine(&mut self, scev: Scev) -> Option<Affine<Scev>> {
        let (id, ty) = (self.body.simple.id, self.evolution.ty(scev));
        if self.evolution.is_invariant(scev, id) {
            return Some(Affine { start: scev, step: 0 });
        }
        let (start, step) = match self.evolution.expr(scev).clone() {
            Expr::AddRec { .. } => self.evolution.strided(scev, id)?,
            Expr::Add(constant, terms) => {
                let (mut starts, mut step) = (SmallVec::<[_; 4]>::new(), 0i64);
                for (term, factor) in terms {
                    let part = self.affine(term)?;
                    starts.push((part.start, factor));
                    step = step.checked_add(part.step.checked_mul(factor)?)?;
                }
                let offsets = self.evolution.offset_type(ty);
                let step = self.evolution.constant(offsets, step);
                (self.evolution.sum(offsets, constant, &starts), self.evolution.signed_value(step)?)
            }
            Expr::Cast(op @ (Op::ZExt | Op::SExt), narrow) => {
                let narrow = self.affine(narrow)?;
                self.forbid_wrapping(narrow, op == Op::SExt, false)?;
                (self.evolution.resize(op, narrow.start, ty), narrow.step)
            }
            Expr::Unknown(phi) => return self.common_form(phi),
            _ => return None,
        };
        (step.unsigned_abs() <= MAX_STEP).then_some(Affine { start, step })
    }

    /// Returns the linear form of a phi that merges copies of one index.
    fn common_form(&mut self, phi: Value) -> Option<Affine<Scev>> {
        let (body, view) = (self.body, self.body.view);
        (view.op(phi) == Op::Phi && view.block_of(phi) != Some(body.simple.header)).then_some(())?;
        self.phis_left = self.phis_left.checked_sub(1)?;
        let mut forms = body.incoming(phi).map(|(value, _)| {
            let scev = self.evolution.of_operand(view, value, phi);
            self.affine(scev)
        });
        forms.next()?.filter(|&first| forms.all(|other| other == Some(first)))
    }
}

impl Limit<Value> {
    /// Builds an `i64` such that all iterations before that one keep to the limit.
    pub fn count(self, code: &mut Expander) -> Value {
        let Comparison { predicate, left, right } = self.comparison;
        let (cx, closing) = (code.editor.cx, left.step - right.step);
        let number = |number| cx.small_int(Type::I64, number);
        let steps_in = |code: &mut Expander, from, to, strict: i64| {
            let distance = code.binary(Op::Sub, to, from);
            let distance = code.with_constant(Op::Sub, distance, strict);
            let steps = code.with_constant(Op::UDiv, distance, closing.abs());
            code.resize(steps, Type::I64)
        };
        let count = match predicate {
            IntPredicate::Ne if closing > 0 => steps_in(code, left.start, right.start, 0),
            IntPredicate::Ne if closing < 0 => steps_in(code, right.start, left.start, 0),
            _ => {
                let holds_at_first = compare(code, predicate, left.start, right.start);
                let mut count = number(UNLIMITED);
                if closing != 0 {
                    let strict = i64::from(!predicate.is_true_when_equal());
                    let steps = steps_in(code, left.start, right.start, strict);
                    // This wraps only to zero, which is too few.
                    count = code.with_constant(Op::Add, steps, 1);
                }
                code.op(Op::Select, Type::I64, &[holds_at_first, count, number(0)])
            }
        };
        code.with_constant(Op::Add, count, self.is_at_latch.into())
    }
}

pub(super) fn compare(code: &mut Expander, predicate: IntPredicate, a: Value, b: Value) -> Value {
    code.build(Op::ICmp, Type::I1, Detail::IntCompare(predicate), &[a, b])
}
