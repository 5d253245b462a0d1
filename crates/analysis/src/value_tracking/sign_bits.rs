//! Counts the leading bits of a value that are copies of its sign.

use super::Query;
use crate::KnownBits;
use theriac_base::Op;
use theriac_ir::Value;

impl Query<'_> {
    /// Returns the number of known sign bits. It is at least one, since the sign bit itself counts.
    #[doc(alias = "ComputeNumSignBits")]
    pub fn sign_bits(self, value: Value) -> u32 {
        self.sign_bits_with(value, self.known_bits(value))
    }

    pub(super) fn sign_bits_with(self, value: Value, bits: KnownBits) -> u32 {
        self.sign_bits_of_definition(value, bits.width).clamp(bits.min_sign_bits(), bits.width)
    }

    /// Works like [`Query::sign_bits`], but does not compute known bits again at each level.
    fn operand_sign_bits(self, value: Value) -> u32 {
        use Op::*;
        let width = self.width(value).unwrap_or(1);
        match self.view.op(value) {
            NotLocal | SExt | Select | AShr | Trunc | Xor | SMin | SMax => {
                self.sign_bits_of_definition(value, width).clamp(1, width)
            }
            _ => self.sign_bits_with(value, self.shallow().known_bits(value)),
        }
    }

    fn sign_bits_of_definition(self, value: Value, width: u32) -> u32 {
        self.cached(|cache| &cache.sign_bits, value, || self.count_sign_bits(value, width))
    }

    fn count_sign_bits(self, value: Value, width: u32) -> u32 {
        let view = self.view;
        if !value.is_local() {
            let of_lane = |lane| view.cx.int_value(lane).map_or(1, |int| int.sign_bits());
            return self.constant_lanes(value).map(of_lane).min().unwrap_or(1);
        }
        let Some(deeper) = self.deeper() else { return 1 };
        let operands = view.operands(value);
        let of = |index: usize| deeper.operand_sign_bits(operands[index]);
        let least_of = |first: usize| match of(first + 1) {
            1 => 1,
            second => second.min(of(first)),
        };
        let source_width = || self.width(operands[0]).unwrap_or(width);
        let amount = || {
            self.number(operands[1])
                .filter(|&amount| amount < width.into())
                .map(|amount| amount as u32)
        };
        let divisor =
            || view.cx.splat_int(operands[1]).filter(|divisor| divisor.is_strictly_positive());
        match view.op(value) {
            Op::SExt => of(0) + width - source_width(),
            Op::Trunc => of(0).saturating_sub(source_width() - width),
            Op::AShr => of(0) + amount().unwrap_or(0),
            Op::Shl => amount().map_or(1, |amount| of(0).saturating_sub(amount)),
            Op::SDiv => divisor().map_or(1, |divisor| of(0) + divisor.active_bits() - 1),
            Op::SRem => of(0).max(of(1)),
            Op::And | Op::Or | Op::Xor => least_of(0),
            Op::Select => least_of(1),
            Op::Add | Op::Sub | Op::Mul | Op::SMin | Op::SMax | Op::Abs | Op::SCmp | Op::UCmp => {
                let range = self.range_with(value, KnownBits::unknown(width), true);
                let needed = |end: i128| 129 - end.max(!end).leading_zeros();
                let by_range = (width + 1)
                    .saturating_sub(needed(range.signed_min()).max(needed(range.signed_max())));
                let by_operands = match view.op(value) {
                    Op::Add | Op::Sub => least_of(0) - 1,
                    Op::Mul => (of(0) + of(1)).saturating_sub(width + 1),
                    Op::SMin | Op::SMax => least_of(0),
                    Op::Abs => of(0) - 1,
                    _ => 1,
                };
                if width > crate::MAX_WIDTH { by_operands } else { by_operands.max(by_range) }
            }
            Op::Phi => {
                let counts = self.incoming(value).into_iter().flatten();
                let mut counts =
                    counts.map(|(query, value, _)| query.operand_sign_bits(value)).peekable();
                let first = counts.peek().copied().unwrap_or(1);
                counts
                    .try_fold(first, |least, count| (count > 1).then_some(least.min(count)))
                    .unwrap_or(1)
            }
            _ => {
                let sources = self.lane_sources(value).unwrap_or(&[]).iter();
                let defined = sources.filter(|&&source| !view.cx.is_poison(source));
                defined.map(|&source| deeper.operand_sign_bits(source)).min().unwrap_or(1)
            }
        }
    }
}
