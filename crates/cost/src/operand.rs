//! What is known of an operand that makes an operation cheaper.

use crate::masks;
use theriac_base::{ApInt, Op};
use theriac_ir::{Constant, Value, View};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(crate) struct Operand {
    pub is_constant: bool,
    /// Whether all lanes are equal, which is true of every scalar constant.
    pub is_splat: bool,
    pub is_power_of_two: bool,
    pub is_negated_power_of_two: bool,
}

impl Operand {
    pub const ANY: Operand = Operand {
        is_constant: false,
        is_splat: false,
        is_power_of_two: false,
        is_negated_power_of_two: false,
    };
    pub const CONSTANT: Operand = Operand { is_constant: true, is_splat: true, ..Operand::ANY };

    pub fn of(view: View<'_>, value: Value) -> Operand {
        let cx = view.cx;
        if let Some([_, _, mask]) = view.matches(value, Op::ShuffleVector) {
            let is_splat =
                cx.lanes(view.ty(mask)).is_some() && masks::is_broadcast(&cx.shuffle_mask(mask));
            return Operand { is_splat, ..Operand::ANY };
        }
        let single = [value];
        let lanes = match cx.constant(value) {
            Some(Constant::Int(_) | Constant::Float(_)) => &single,
            None if value.as_inline_int().is_some() => &single,
            Some(Constant::Zero | Constant::Splat(_) | Constant::Aggregate(_))
                if view.ty(value).is_vector() =>
            {
                cx.constant_operands(value)
            }
            _ => return Operand::ANY,
        };
        let all = |test: fn(ApInt) -> bool| {
            !lanes.is_empty() && lanes.iter().all(|&lane| cx.int_value(lane).is_some_and(test))
        };
        let is_power_of_two = all(|lane| lane.is_power_of_two());
        Operand {
            is_constant: true,
            is_splat: lanes.len() <= 1,
            is_power_of_two,
            is_negated_power_of_two: !is_power_of_two && all(|lane| (-lane).is_power_of_two()),
        }
    }

    /// Drops what is known about the operand's value.
    pub fn plain(self) -> Operand {
        Operand { is_constant: self.is_constant, is_splat: self.is_splat, ..Operand::ANY }
    }

    /// Returns the suffix that the table adds to an operation's name for such an operand.
    pub fn variant(self) -> &'static str {
        match (self.is_constant, self.is_splat) {
            (true, true) => "/const/splat",
            (true, false) => "/const",
            (false, true) => "/splat",
            (false, false) => "",
        }
    }
}

/// Returns how many low bits hold the lanes of `value`, and whether the rest are sign bits, not
/// zeros.
pub(crate) fn significant_bits(view: View<'_>, value: Value) -> Option<(u32, bool)> {
    let cx = view.cx;
    if let op @ (Op::ZExt | Op::SExt) = view.op(value) {
        let width = cx.scalar_width(view.ty(view.operand(value, 0)))?;
        return Some(if op == Op::SExt { (width - 1, true) } else { (width, false) });
    }
    let lanes = cx.constant_operands(value).iter().map(|&lane| cx.signed_value(lane));
    let measure = |lane: i64| (64 - (lane ^ lane >> 63).leading_zeros(), lane < 0);
    let widest = lanes.map(|lane| lane.map(measure)).reduce(|first, second| {
        first.zip(second).map(|(first, second)| (first.0.max(second.0), first.1 || second.1))
    });
    widest.flatten()
}
