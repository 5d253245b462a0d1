//! Ranges of values, and overflow.

use super::Query;
use super::conditions::Comparison;
use crate::{KnownBits, MAX_WIDTH, Range};
use theriac_base::{Flags, FloatKind, Op};
use theriac_ir::{Detail, Value};

/// Ranges add little to known bits beyond this many operations.
const RANGE_DEPTH: u8 = 3;

impl Query<'_> {
    /// Returns the range of an integer or pointer.
    #[doc(alias = "computeConstantRange")]
    pub fn range(self, value: Value) -> Range {
        self.range_with(value, self.known_bits(value), false)
    }

    /// Computes a range, starting from the known `bits`. `signed` says which order matters more.
    pub(crate) fn range_with(self, value: Value, bits: KnownBits, signed: bool) -> Range {
        if let Some(number) = bits.value() {
            return Range::single(bits.width, number);
        }
        let of_bits = Range::from_known_bits(bits, signed);
        if bits.width > MAX_WIDTH || self.is_opaque_load(value) {
            return of_bits;
        }
        let query = Query { depth: self.depth.max(super::MAX_DEPTH - RANGE_DEPTH), ..self };
        let interval = || query.interval(value, bits.width, self.has_context(value));
        let range = self.cached(|cache| &cache.intervals, value, interval).intersect(of_bits);
        if range.is_empty() { of_bits } else { range }
    }

    fn interval(self, value: Value, width: u32, has_context: bool) -> Range {
        if let Some((_, signed)) = value.as_inline_int() {
            return Range::single(width, i128::from(signed) as u128);
        }
        if !value.is_local() {
            let of_lane = |lane| {
                self.number(lane).map_or(Range::full(width), |number| Range::single(width, number))
            };
            return self
                .constant_lanes(value)
                .map(of_lane)
                .reduce(Range::union)
                .unwrap_or(Range::full(width));
        }
        if !has_context && self.is_opaque_load(value) {
            return Range::full(width);
        }
        let mut range = self.interval_of_definition(value, width);
        if has_context {
            self.known_tests(value, |test, holds| {
                range = range.intersect(self.range_from_test(value, width, test, holds))
            });
        }
        range
    }

    fn operand_interval(self, value: Value) -> Range {
        self.interval(value, self.width(value).unwrap_or(1), self.has_context(value))
    }

    fn interval_of_definition(self, value: Value, width: u32) -> Range {
        let view = self.view;
        let full = Range::full(width);
        let (op, operands) = (view.op(value), view.operands(value));
        let is_annotated =
            matches!(op, Op::Argument | Op::Load) || matches!(view.detail(value), Detail::Call(_));
        let annotated = is_annotated
            .then(|| self.annotated_ranges(value, |range| range, Range::union))
            .flatten();
        let computed = match (op, self.deeper()) {
            (_, None) => full,
            (_, Some(deeper)) if Range::understands(op) => {
                let count = op.arity().unwrap_or(0);
                let first = deeper.operand_interval(operands[0]);
                let second = if count > 1 { deeper.operand_interval(operands[1]) } else { first };
                Range::transfer(op, view.flags(value), width, &[first, second])
            }
            (Op::Select, Some(deeper)) => {
                let arm = |index: usize| {
                    let tested =
                        deeper.range_from_test(operands[index], width, operands[0], index == 1);
                    let tested = if tested.is_full() || deeper.reads_agree(operands[index]) {
                        tested
                    } else {
                        full
                    };
                    deeper.operand_interval(operands[index]).intersect(tested)
                };
                arm(1).union(arm(2))
            }
            (Op::Phi, _) if operands.iter().all(|operand| operand.is_constant()) => {
                let values = self.incoming(value).into_iter().flatten();
                values
                    .map(|(query, value, _)| query.operand_interval(value))
                    .reduce(Range::union)
                    .unwrap_or(full)
            }
            (Op::VScale, _) => self.vscale(width),
            (Op::FPToSI | Op::FPToUI, _)
                if view.cx.scalar_type(view.ty(operands[0])).float_kind()
                    == Some(FloatKind::Half) =>
            {
                const LARGEST_HALF: u16 = 65504;
                match op {
                    Op::FPToSI => {
                        Range::signed(width, -i128::from(LARGEST_HALF), LARGEST_HALF.into())
                    }
                    _ => Range::unsigned(width, 0, LARGEST_HALF.into()),
                }
            }
            _ => full,
        };
        computed.intersect(annotated.unwrap_or(full))
    }

    /// Returns what the outcome of a test says about the range of `value`.
    pub(super) fn range_from_test(
        self,
        value: Value,
        width: u32,
        test: Value,
        holds: bool,
    ) -> Range {
        let Some(comparison) = self.comparison(test, holds) else { return Range::full(width) };
        let Comparison { predicate, left, right } =
            if comparison.right == value { comparison.swapped() } else { comparison };
        let (base, offset) = if left == value { (value, 0) } else { self.without_offset(left) };
        if base != value {
            return Range::full(width);
        }
        let bound = Query { at: None, ..self.deeper().unwrap_or(self) }.operand_interval(right);
        Range::satisfying(predicate, bound).shifted(offset.wrapping_neg())
    }

    /// Splits a value into `x` and `C` of `x + C`.
    pub(super) fn without_offset(self, value: Value) -> (Value, u128) {
        let view = self.view;
        let adds = view.op(value) == Op::Add || view.flags(value).contains(Flags::DISJOINT);
        let offset = adds.then(|| self.number(view.operand(value, 1))).flatten();
        offset.map_or((value, 0), |offset| (view.operand(value, 0), offset))
    }

    /// Returns whether an `add`, `sub`, `mul` or `shl` of these overflows, if that is known.
    pub fn overflows(self, op: Op, signed: bool, a: Value, b: Value) -> Option<bool> {
        let second = self.known_bits(b);
        let width = second.width;
        if width > MAX_WIDTH {
            return None;
        }
        if op == Op::Shl {
            let room =
                if signed { self.sign_bits(a) - 1 } else { self.known_bits(a).min_leading_zeros() };
            return (second.unsigned_max().min((width - 1).into()) <= room.into()).then_some(false);
        }
        let range = |value, bits: KnownBits| {
            let range = self.range_with(value, bits, signed);
            if !signed || !value.is_local() {
                return range;
            }
            let limit = i128::MIN >> (MAX_WIDTH - width + self.sign_bits_with(value, bits) - 1);
            // The intersection of two ranges that wrap may be wider than the known bits allow.
            let of_bits = Range::from_known_bits(bits, true);
            Range::signed(
                width,
                range.signed_min().max(of_bits.signed_min()).max(limit),
                range.signed_max().min(of_bits.signed_max()).min(!limit),
            )
        };
        let second = range(b, second);
        // If `b` may be anything, only an identity element in `a` rules out overflow, and that is a
        // constant.
        let cannot_decide = second.is_full() && op != Op::Sub && a.is_local();
        if !cannot_decide
            && let Some(answer) = Range::overflows(op, signed, range(a, self.known_bits(a)), second)
        {
            return Some(answer);
        }
        let at_least = theriac_base::IntPredicate::Uge;
        // A test that was passed holds for every read of its operands, but a shape needs one value.
        let is_safe = op == Op::Sub
            && !signed
            && self.is_ordered(at_least, a, b) == Some(true)
            && (self.is_not_undef(a) && self.is_not_undef(b)
                || self.compare_by_context(at_least, a, b) == Some(true));
        is_safe.then_some(false)
    }

    pub fn never_overflows(self, op: Op, signed: bool, a: Value, b: Value) -> bool {
        self.overflows(op, signed, a, b) == Some(false)
    }
}
