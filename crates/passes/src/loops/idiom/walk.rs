//! Recognizes a loop's way through the bits of a value, however it is spelled.

use super::patterns::{Shifter, low_bits_of, without_extension};
use crate::loops::SimpleLoop;
use crate::loops::expander::{Expander, is_invariant_ahead};
use theriac_analysis::ScalarEvolution;
use theriac_base::{ApInt, IntPredicate, Op};
use theriac_ir::{Type, Value, View};

/// Each iteration reads one bit of `input`, the neighbour of the one before.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// This is the same in every iteration, and has at least `width` bits.
    input: Value,
    /// The walk stays among this many low bits.
    pub width: u32,
    /// The bit that the first iteration reads.
    pub first: u32,
    pub rises: bool,
    /// Whether the loop sees the complement of each bit.
    pub is_inverted: bool,
    /// The recurrence that moves the input, unless a mask or an index moves instead.
    pub shifter: Option<Shifter>,
}

/// `base op amount`, where the amount changes by one in each iteration.
struct Shifted {
    base: Value,
    op: Op,
    first_amount: u32,
    amount_rises: bool,
    shifter: Option<Shifter>,
}

pub(super) struct WalkFinder<'a, 's> {
    pub view: View<'a>,
    pub scev: &'a mut ScalarEvolution<'s>,
    pub simple: SimpleLoop<'a>,
}

impl WalkFinder<'_, '_> {
    /// The walk whose bit is 1 where `condition` has the value `holds`.
    pub fn of_condition(&mut self, condition: Value, holds: bool) -> Option<Walk> {
        let view = self.view;
        let (condition, holds) = match view.matches(condition, Op::Xor) {
            Some([inner, Value::TRUE]) => (inner, !holds),
            _ => (condition, holds),
        };
        let (walk, holds_if_set) = match view.matches(condition, Op::Trunc) {
            Some([wide]) => (self.of_bit(wide, 0)?, true),
            None => self.of_comparison(condition)?,
        };
        Some(Walk { is_inverted: holds != holds_if_set, ..walk })
    }

    /// The walk whose bit is the value of `number`.
    pub fn of_number(&mut self, number: Value) -> Option<Walk> {
        let view = self.view;
        let inner = |&value: &Value| {
            let is_cast = matches!(view.op(value), Op::ZExt | Op::Trunc);
            (is_cast && view.ty(value) != Type::I1).then(|| view.operand(value, 0))
        };
        let number = std::iter::successors(Some(number), inner).take(4).last()?;
        let top = view.ty(number).int_width()? - 1;
        let is = |value, wanted: u32| view.cx.unsigned_value(value) == Some(wanted.into());
        match (view.op(number), view.operands(number)) {
            _ if top == 0 => self.of_condition(number, true),
            (Op::And, &[value, mask]) if is(mask, 1) => self.of_bit(value, 0),
            (Op::LShr, &[value, amount]) if is(amount, top) => self.of_bit(value, top),
            _ => None,
        }
    }

    /// Also says whether the comparison holds for a set bit.
    fn of_comparison(&mut self, comparison: Value) -> Option<(Walk, bool)> {
        use IntPredicate::*;
        let view = self.view;
        let [value, bound] = view.matches(comparison, Op::ICmp)?;
        let top = view.ty(value).int_width()? - 1;
        match (view.int_predicate(comparison)?, view.cx.signed_value(bound)?) {
            (Slt, 0) => Some((self.of_bit(value, top)?, true)),
            (Sgt, -1) | (Sge, 0) => Some((self.of_bit(value, top)?, false)),
            (predicate @ (Eq | Ne), 1) => {
                let [value, _] = view.matches(value, Op::And).filter(|&[_, mask]| mask == bound)?;
                Some((self.of_bit(value, 0)?, predicate == Eq))
            }
            (predicate @ (Eq | Ne), 0) => {
                let [left, right] = view.matches(without_extension(view, value), Op::And)?;
                let walk = self.of_masked(left, right).or_else(|| self.of_masked(right, left))?;
                Some((walk, predicate == Ne))
            }
            _ => None,
        }
    }

    fn of_masked(&mut self, value: Value, mask: Value) -> Option<Walk> {
        let view = self.view;
        if let Some(mask) = view.cx.int_value(mask) {
            return self.of_bit(value, mask.exact_log2()?);
        }
        let mask = view.matches(mask, Op::ZExt).map_or(mask, |[narrow]| narrow);
        let moved = self.shifted(mask).filter(|moved| moved.op != Op::AShr)?;
        let position = view.cx.int_value(moved.base)?.exact_log2()?;
        let walk = moved.walk(view, position, moved.op == Op::Shl)?;
        is_invariant_ahead(view, self.simple, value).then_some(Walk {
            input: value,
            shifter: None,
            ..walk
        })
    }

    fn of_bit(&mut self, value: Value, position: u32) -> Option<Walk> {
        let sources =
            [low_bits_of(self.view, value, position + 1), without_extension(self.view, value)];
        let moved = sources.into_iter().find_map(|source| self.shifted(source))?;
        moved.walk(self.view, position, moved.op != Op::Shl)
    }

    fn shifted(&mut self, value: Value) -> Option<Shifted> {
        let (view, simple) = (self.view, self.simple);
        let width = view.ty(value).int_width()?;
        if let Some(shifter) = Shifter::behind(view, simple, value) {
            let (base, op, first_amount) =
                (shifter.start, shifter.op, (value != shifter.phi).into());
            let shifter = Some(shifter);
            return Some(Shifted { base, op, first_amount, amount_rises: true, shifter });
        }
        let op = Some(view.op(value)).filter(|op| op.is_shift())?;
        let [base, amount] = view.matches(value, op)?;
        is_invariant_ahead(view, simple, base).then_some(())?;
        let index = without_extension(view, amount);
        let expr = self.scev.of(view, index);
        let (start, step) = self.scev.strided(expr, simple.id)?;
        let first_amount = u32::try_from(self.scev.unsigned_value(start)?).ok()?;
        // The index must not wrap before it leaves the amounts that give no poison.
        let index_bits = view.ty(index).int_width()? - u32::from(view.op(amount) == Op::SExt);
        (matches!(step, 1 | -1) && index_bits > width.ilog2() && first_amount < width)
            .then_some(Shifted { base, op, first_amount, amount_rises: step == 1, shifter: None })
    }
}

impl Shifted {
    /// The walk that is at `position` if the amount is zero, and moves `up` or down as it grows.
    fn walk(&self, view: View, position: u32, up: bool) -> Option<Walk> {
        let width = view.ty(self.base).int_width()?;
        let (first, end) = match up {
            true => (position + self.first_amount, 0),
            false => (position.checked_sub(self.first_amount)?, width - 1),
        };
        // A falling amount stops at zero, so the bits must end there too.
        (first.max(position) < width && (self.amount_rises || position == end)).then_some(Walk {
            input: self.base,
            width,
            first,
            rises: up == self.amount_rises,
            is_inverted: false,
            shifter: self.shifter,
        })
    }
}

impl Walk {
    /// How many bits there are from the first one on.
    pub fn length(self) -> u32 {
        if self.rises { self.width - self.first } else { self.first + 1 }
    }

    /// Builds the bits that the first `count` iterations see, in their places among zeros.
    pub fn seen(self, expander: &mut Expander, simple: SimpleLoop, count: u32) -> Value {
        let (cx, ty) = (expander.editor.cx, Type::int(self.width));
        expander.hoist(simple, self.input);
        let mut bits = expander.resize(self.input, ty);
        if self.is_inverted {
            bits = expander.with_constant(Op::Xor, bits, -1);
        }
        if count == self.width {
            return bits;
        }
        let lowest = if self.rises { self.first } else { self.first + 1 - count };
        expander.binary(Op::And, bits, cx.int(ty, &ApInt::low_bits(self.width, count).shl(lowest)))
    }
}
