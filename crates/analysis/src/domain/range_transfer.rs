//! The range of an operation's result, and whether it overflows.

use super::{MAX_WIDTH, Range, active_bits, low_mask, sign_bit, to_signed};
use theriac_base::{Flags, Op};

/// The least and greatest mathematical result, each `None` if it does not fit the number type.
type Extremes<T> = (Option<T>, Option<T>);

fn unsigned_extremes(op: Op, a: Range, b: Range) -> Extremes<u128> {
    let (a, b) = ((a.unsigned_min(), a.unsigned_max()), (b.unsigned_min(), b.unsigned_max()));
    match op {
        Op::Add => (a.0.checked_add(b.0), a.1.checked_add(b.1)),
        Op::Sub => (a.0.checked_sub(b.1), a.1.checked_sub(b.0)),
        _ => (a.0.checked_mul(b.0), a.1.checked_mul(b.1)),
    }
}

fn signed_extremes(op: Op, a: Range, b: Range) -> Extremes<i128> {
    let (a, b) = ((a.signed_min(), a.signed_max()), (b.signed_min(), b.signed_max()));
    match op {
        Op::Add => (a.0.checked_add(b.0), a.1.checked_add(b.1)),
        Op::Sub => (a.0.checked_sub(b.1), a.1.checked_sub(b.0)),
        _ => {
            let corners =
                [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| a.checked_mul(b));
            let all_fit = corners.iter().all(Option::is_some);
            let corners = corners.into_iter().flatten().filter(|_| all_fit);
            (corners.clone().min(), corners.max())
        }
    }
}

impl Range {
    /// Returns whether an `add`, `sub` or `mul` overflows, if that is the same for all pairs.
    pub fn overflows(op: Op, signed: bool, a: Range, b: Range) -> Option<bool> {
        let width = a.width();
        if width > MAX_WIDTH {
            return None;
        }
        if Range::without_wrap(op, signed, a, b).is_empty() {
            return Some(true);
        }
        let fits = if signed {
            let fits =
                |end: Option<i128>| end.is_some_and(|end| to_signed(width, end as u128) == end);
            let (low, high) = signed_extremes(op, a, b);
            fits(low) && fits(high)
        } else {
            let (low, high) = unsigned_extremes(op, a, b);
            low.is_some() && high.is_some_and(|high| high <= low_mask(width))
        };
        fits.then_some(false)
    }

    /// Returns the results of an `add`, `sub` or `mul` for the pairs that do not overflow.
    pub(super) fn without_wrap(op: Op, signed: bool, a: Range, b: Range) -> Range {
        let width = a.width();
        if signed {
            let (low, high) = signed_extremes(op, a, b);
            return Range::signed(width, low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX));
        }
        match (op, unsigned_extremes(op, a, b)) {
            (Op::Sub, (_, None)) | (Op::Add | Op::Mul, (None, _)) => Range::empty(width),
            (_, (low, high)) => Range::unsigned(width, low.unwrap_or(0), high.unwrap_or(u128::MAX)),
        }
    }

    /// Returns whether [`Range::transfer`] can say anything about this operation.
    #[inline]
    pub fn understands(op: Op) -> bool {
        use Op::*;
        matches!(
            op,
            Add | Sub
                | Mul
                | Shl
                | LShr
                | AShr
                | UDiv
                | SDiv
                | URem
                | SRem
                | And
                | Or
                | Trunc
                | ZExt
                | SExt
                | Ctpop
                | Ctlz
                | Cttz
                | Abs
                | UMin
                | UMax
                | SMin
                | SMax
                | UAddSat
                | USubSat
                | SAddSat
                | SSubSat
                | UCmp
                | SCmp
        )
    }

    /// Returns the range of a result that is `width` bits wide.
    pub fn transfer(op: Op, flags: Flags, width: u32, operands: &[Range]) -> Range {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        if width > MAX_WIDTH || a.width() > MAX_WIDTH {
            return Range::full(width);
        }
        let (Some(a_bounds), Some(b_bounds)) = (a.bounds(), b.bounds()) else {
            return Range::empty(width);
        };
        let unsigned = |low, high| Range::unsigned(width, low, high);
        let signed = |low, high| Range::signed(width, low, high);
        let (a_min, a_max, b_min, b_max) =
            (a.unsigned_min(), a.unsigned_max(), b.unsigned_min(), b.unsigned_max());
        let zero_is_poison = b.value() == Some(1);
        match op {
            Op::Add | Op::Sub | Op::Mul => {
                let fits =
                    a.span().checked_add(b.span()).is_some_and(|span| span < low_mask(width));
                let mut result = match op {
                    Op::Add if fits => Range::new(
                        width,
                        a_bounds.0.wrapping_add(b_bounds.0),
                        a_bounds.1.wrapping_add(b_bounds.1),
                    ),
                    Op::Sub if fits => Range::new(
                        width,
                        a_bounds.0.wrapping_sub(b_bounds.1),
                        a_bounds.1.wrapping_sub(b_bounds.0),
                    ),
                    _ => Range::full(width),
                };
                for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
                    if flags.contains(flag)
                        || op == Op::Mul && Range::overflows(op, signed, a, b) == Some(false)
                    {
                        result = result.intersect(Range::without_wrap(op, signed, a, b));
                    }
                }
                result
            }
            Op::Shl | Op::LShr | Op::AShr if b_min >= width.into() => Range::empty(width),
            Op::Shl | Op::LShr | Op::AShr => {
                shift(op, flags, a, b_min as u32, b_max.min((width - 1).into()) as u32)
            }
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem if b_max == 0 => Range::empty(width),
            Op::UDiv => unsigned(a_min / b_max, a_max / b_min.max(1)),
            Op::URem if a_max < b_min => a,
            Op::URem => unsigned(0, a_max.min(b_max - 1)),
            Op::SDiv => signed_quotient(a, b),
            Op::SRem => {
                let limit =
                    (b.signed_min().unsigned_abs().max(b.signed_max().unsigned_abs()) - 1) as i128;
                signed(a.signed_min().clamp(-limit, 0), a.signed_max().clamp(0, limit))
            }
            Op::And => unsigned(0, a_max.min(b_max)),
            Op::Or if flags.contains(Flags::DISJOINT) => {
                Range::transfer(Op::Add, Flags::WRAP, width, operands)
            }
            Op::Or => unsigned(a_min.max(b_min), low_mask(active_bits(a_max | b_max))),
            Op::Trunc => {
                let mut kept = a;
                if flags.contains(Flags::NUW) {
                    kept = kept.intersect(Range::unsigned(a.width(), 0, low_mask(width)));
                }
                if flags.contains(Flags::NSW) {
                    let half = sign_bit(width) as i128;
                    kept = kept.intersect(Range::signed(a.width(), -half, half - 1));
                }
                match kept.bounds() {
                    Some((first, last)) if kept.span() < low_mask(width) => {
                        Range::new(width, first, last)
                    }
                    _ => Range::full(width),
                }
            }
            Op::ZExt if flags.contains(Flags::NNEG) => {
                signed(a.signed_min().max(0), a.signed_max())
            }
            Op::ZExt => unsigned(a_min, a_max),
            Op::SExt => signed(a.signed_min(), a.signed_max()),
            Op::Ctpop => unsigned((a_min > 0).into(), active_bits(a_max).into()),
            Op::Ctlz => {
                let least = a_min.max(zero_is_poison.into());
                unsigned((width - active_bits(a_max)).into(), (width - active_bits(least)).into())
            }
            Op::Cttz if zero_is_poison || a_min > 0 => {
                unsigned(0, active_bits(a_max).saturating_sub(1).into())
            }
            Op::Cttz => unsigned(0, width.into()),
            Op::Abs => {
                let (low, high) = (a.signed_min(), a.signed_max());
                let least = if low >= 0 { low } else { high.min(0) }.unsigned_abs();
                let most = low.unsigned_abs().max(high.unsigned_abs());
                unsigned(least, most.min(sign_bit(width) - u128::from(zero_is_poison)))
            }
            Op::UMin => unsigned(a_min.min(b_min), a_max.min(b_max)),
            Op::UMax => unsigned(a_min.max(b_min), a_max.max(b_max)),
            Op::SMin => {
                signed(a.signed_min().min(b.signed_min()), a.signed_max().min(b.signed_max()))
            }
            Op::SMax => {
                signed(a.signed_min().max(b.signed_min()), a.signed_max().max(b.signed_max()))
            }
            Op::UAddSat => unsigned(
                a_min.saturating_add(b_min).min(low_mask(width)),
                a_max.saturating_add(b_max),
            ),
            Op::USubSat => unsigned(a_min.saturating_sub(b_max), a_max.saturating_sub(b_min)),
            Op::SAddSat | Op::SSubSat => {
                let (low, high) = match op {
                    Op::SAddSat => (
                        a.signed_min().saturating_add(b.signed_min()),
                        a.signed_max().saturating_add(b.signed_max()),
                    ),
                    _ => (
                        a.signed_min().saturating_sub(b.signed_max()),
                        a.signed_max().saturating_sub(b.signed_min()),
                    ),
                };
                let least = to_signed(width, sign_bit(width));
                signed(low.min(!least), high.max(least))
            }
            Op::UCmp | Op::SCmp => signed(-1, 1),
            _ => Range::full(width),
        }
    }
}

fn shift(op: Op, flags: Flags, a: Range, least: u32, most: u32) -> Range {
    let width = a.width();
    // With `exact`, `nuw` or `nsw`, a shift cannot push out a constant's set bits or change its
    // sign.
    let most = match (op, a.value().filter(|&value| value != 0)) {
        (Op::LShr | Op::AShr, Some(value)) if flags.contains(Flags::EXACT) => {
            most.min(value.trailing_zeros())
        }
        (Op::Shl, Some(value)) if flags.contains(Flags::NUW) => {
            most.min(width - active_bits(value))
        }
        (Op::Shl, Some(value)) if flags.contains(Flags::NSW) => {
            let signed = to_signed(width, value);
            most.min(width - 1 - active_bits(signed.max(!signed) as u128))
        }
        _ => most,
    };
    let (low, high) = (a.signed_min(), a.signed_max());
    match op {
        Op::LShr => Range::unsigned(width, a.unsigned_min() >> most, a.unsigned_max() >> least),
        Op::AShr => {
            Range::signed(width, (low >> least).min(low >> most), (high >> least).max(high >> most))
        }
        _ => {
            let factors = Range::unsigned(width, 1 << least, 1 << most);
            let flags = flags - Flags::NSW.when(most + 1 == width);
            let product = Range::transfer(Op::Mul, flags, width, &[a, factors]);
            product.intersect(Range::unsigned(width, 0, low_mask(width) & !low_mask(least)))
        }
    }
}

fn signed_quotient(a: Range, b: Range) -> Range {
    let (low, high) = (b.signed_min(), b.signed_max());
    let divisors = [low, high, -1, 1]
        .into_iter()
        .filter(|&divisor| divisor != 0 && (low..=high).contains(&divisor));
    let quotients = divisors.flat_map(|divisor| {
        [a.signed_min(), a.signed_max()].map(|end| end.saturating_div(divisor))
    });
    let (least, most) =
        quotients.fold((i128::MAX, i128::MIN), |(least, most), q| (least.min(q), most.max(q)));
    Range::signed(a.width(), least, most)
}
