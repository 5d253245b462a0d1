//! Values with one bit set.

use super::Query;
use crate::Range;
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Value};

impl Query<'_> {
    /// Returns whether exactly one bit is set, or at most one if `or_zero` is set.
    #[doc(alias = "isKnownToBeAPowerOfTwo")]
    pub fn is_power_of_two(self, value: Value, or_zero: bool) -> bool {
        let view = self.view;
        if !value.is_local() {
            let is_power = |lane| {
                view.cx
                    .int_value(lane)
                    .is_some_and(|int| int.is_power_of_two() || or_zero && int.is_zero())
            };
            return self.constant_lanes(value).all(is_power);
        }
        if self.has_context(value) && self.is_tested_power_of_two(value, or_zero) {
            return true;
        }
        if !or_zero {
            return self.is_power_of_two_by_definition(value, false)
                || self.depth == 0 && self.is_power_of_two(value, true) && self.is_non_zero(value);
        }
        self.is_power_of_two_by_definition(value, true)
            || self.depth == 0 && self.known_bits(value).unsigned_max().count_ones() <= 1
    }

    fn is_tested_power_of_two(self, value: Value, or_zero: bool) -> bool {
        let view = self.view;
        let mut is_tested = false;
        self.known_tests(value, |test, holds| {
            let Some(count) = view
                .operands(test)
                .first()
                .copied()
                .filter(|&count| view.matches(count, Op::Ctpop) == Some([value]))
            else {
                return;
            };
            let width = self.width(value).unwrap_or(1);
            is_tested |= Range::unsigned(width, (!or_zero).into(), 1)
                .includes(self.range_from_test(count, width, test, holds))
                && width <= crate::MAX_WIDTH;
        });
        is_tested
    }

    fn is_power_of_two_by_definition(self, value: Value, or_zero: bool) -> bool {
        use Op::*;
        let view = self.view;
        let Some(deeper) = self.deeper() else { return false };
        let (flags, operands) = (view.flags(value), view.operands(value));
        let power = |index: usize| deeper.is_power_of_two(operands[index], or_zero);
        let keeps_bit = or_zero || flags.intersects(Flags::WRAP | Flags::EXACT);
        match view.op(value) {
            _ if or_zero && self.width(value) == Some(1) => true,
            ZExt | Bswap | BitReverse | Abs => power(0),
            Trunc => (or_zero || flags.contains(Flags::NUW)) && power(0),
            Shl if self.number(operands[0]) == Some(1) => true,
            LShr if self
                .number(operands[0])
                .is_some_and(|top| Some(top.trailing_zeros() + 1) == self.width(value)) =>
            {
                true
            }
            Shl | LShr => keeps_bit && power(0),
            UDiv => flags.contains(Flags::EXACT) && power(0) || or_zero && power(1) && power(0),
            Mul => keeps_bit && power(1) && power(0),
            And => {
                let isolates = |x: Value, negated| {
                    self.negation_of(negated) == Some(x)
                        && deeper.reads_agree(x)
                        && (or_zero || deeper.is_non_zero(x))
                };
                or_zero && (power(1) || power(0))
                    || isolates(operands[0], operands[1])
                    || isolates(operands[1], operands[0])
            }
            // A mask of low bits plus one is a power of two, unless it wraps to zero.
            Add if self.number(operands[1]) == Some(1)
                && (or_zero || flags.contains(Flags::NUW)) =>
            {
                let ones =
                    view.matches(operands[0], LShr).and_then(|[ones, _]| view.cx.splat_int(ones));
                ones.is_some_and(|ones| ones.is_all_ones())
            }
            UMin | UMax | SMin | SMax => power(1) && power(0),
            Select => power(1) && power(2),
            Fshl | Fshr => {
                operands[0] == operands[1] && power(0) && deeper.reads_agree(operands[0])
            }
            VScale => view.function_attrs().has(AttrKind::VScaleRange),
            Phi => {
                let is_inductive = self.recurrence(value).is_some_and(|recurrence| {
                    let keeps_bit = or_zero
                        || view.flags(recurrence.next).intersects(Flags::WRAP | Flags::EXACT);
                    let steps = match view.op(recurrence.next) {
                        Shl | LShr => true,
                        Mul | UDiv => recurrence.at_step.is_power_of_two(recurrence.step, false),
                        _ => false,
                    };
                    keeps_bit
                        && steps
                        && recurrence.at_start.is_power_of_two(recurrence.start, or_zero)
                });
                is_inductive
                    || self.incoming(value).is_some_and(|mut incoming| {
                        incoming.all(|(query, value, _)| query.is_power_of_two(value, or_zero))
                    })
            }
            _ => false,
        }
    }
}
