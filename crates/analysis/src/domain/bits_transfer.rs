//! The known bits of an operation's result.

use super::{KnownBits, MAX_WIDTH, Range, active_bits, high_mask, low_mask, sign_bit};
use theriac_base::{Flags, Op};

impl KnownBits {
    /// Returns whether [`KnownBits::transfer`] can say anything about this operation.
    #[inline(always)]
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
                | Xor
                | Trunc
                | ZExt
                | SExt
                | Ctpop
                | Ctlz
                | Cttz
                | Bswap
                | BitReverse
                | Abs
                | UMin
                | UMax
                | SMin
                | SMax
                | UAddSat
                | USubSat
                | SAddSat
                | SSubSat
                | Fshl
                | Fshr
        )
    }

    /// Computes the known bits of a result of `width` bits. A result that is always poison may get
    /// any bits.
    #[inline]
    pub fn transfer(op: Op, flags: Flags, width: u32, operands: &[KnownBits]) -> KnownBits {
        if width > MAX_WIDTH || operands[0].width > MAX_WIDTH {
            return KnownBits::unknown(width);
        }
        let result = apply(op, flags, width, operands);
        if result.is_impossible() { KnownBits::constant(width, 0) } else { result }
    }
}

fn apply(op: Op, flags: Flags, width: u32, operands: &[KnownBits]) -> KnownBits {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let by_range = || {
        let signed = matches!(
            op,
            Op::SDiv | Op::SRem | Op::SMin | Op::SMax | Op::SAddSat | Op::SSubSat | Op::Abs
        );
        let ranges = [a, b].map(|bits| Range::from_known_bits(bits, signed));
        Range::transfer(op, flags, width, &ranges).known_bits()
    };
    let count = |low: u32, high: u32| KnownBits::between(width, low.into(), high.max(low).into());
    let zero_is_poison = u32::from(b.one == 1);
    match op {
        Op::And => KnownBits { zero: a.zero | b.zero, one: a.one & b.one, width },
        Op::Or => KnownBits { zero: a.zero & b.zero, one: a.one | b.one, width },
        Op::Xor => KnownBits {
            zero: a.zero & b.zero | a.one & b.one,
            one: a.zero & b.one | a.one & b.zero,
            width,
        },
        Op::Add | Op::Sub => add_or_subtract(op, flags, a, b),
        Op::Mul => multiply(flags, a, b),
        Op::Shl | Op::LShr | Op::AShr => shift(op, flags, a, b),
        Op::UDiv | Op::SDiv if flags.contains(Flags::EXACT) => {
            by_range().refine(exact_quotient(a, b))
        }
        Op::UDiv | Op::SDiv | Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat => by_range(),
        Op::URem | Op::SRem => {
            let kept = low_mask(b.min_trailing_zeros());
            let low = KnownBits::new(width, a.zero & kept, a.one & kept);
            match b.value().filter(|divisor| op == Op::SRem && divisor.is_power_of_two()) {
                Some(_) if a.is_non_negative() || low.zero == kept => low.with_zeros(!kept),
                Some(_) if a.is_negative() && low.one != 0 => low.with_ones(!kept),
                _ if op == Op::SRem && a.is_negative() && low.one != 0 => {
                    let ranges = [a, b].map(|bits| Range::from_known_bits(bits, true));
                    low.refine(
                        Range::signed(
                            width,
                            Range::transfer(op, flags, width, &ranges).signed_min(),
                            -1,
                        )
                        .known_bits(),
                    )
                }
                _ => low.refine(by_range()),
            }
        }
        Op::Trunc => a.resize(width),
        Op::ZExt if flags.contains(Flags::NNEG) => a.with_sign(false).resize(width),
        Op::ZExt => a.resize(width),
        Op::SExt => a.sign_extend(width),
        Op::Ctpop => count(a.one.count_ones(), a.unsigned_max().count_ones()),
        Op::Ctlz => count(a.min_leading_zeros(), a.max_leading_zeros().min(width - zero_is_poison)),
        Op::Cttz => {
            count(a.min_trailing_zeros(), a.max_trailing_zeros().min(width - zero_is_poison))
        }
        Op::Bswap | Op::BitReverse => {
            let reverse = if op == Op::Bswap { u128::swap_bytes } else { u128::reverse_bits };
            KnownBits::new(width, reverse(a.zero) >> (128 - width), reverse(a.one) >> (128 - width))
        }
        Op::Abs if a.is_non_negative() => a,
        Op::Abs => {
            let flags = Flags::NSW.when(b.one == 1);
            let negated =
                add_or_subtract(Op::Sub, flags, KnownBits::constant(width, 0), a.with_sign(true));
            if a.is_negative() { negated } else { negated.merge(a.with_sign(false)) }
                .refine(by_range())
        }
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => a.merge(b).refine(by_range()),
        Op::Fshl | Op::Fshr => {
            match operands[2].value().map(|amount| (amount % u128::from(width)) as u32) {
                Some(0) => {
                    if op == Op::Fshl {
                        a
                    } else {
                        b
                    }
                }
                Some(amount) => {
                    let left = if op == Op::Fshl { amount } else { width - amount };
                    let join = |high: u128, low: u128| high << left | low >> (width - left);
                    KnownBits::new(width, join(a.zero, b.zero), join(a.one, b.one))
                }
                None => KnownBits::unknown(width),
            }
        }
        _ => KnownBits::unknown(width),
    }
}

fn add_or_subtract(op: Op, flags: Flags, a: KnownBits, b: KnownBits) -> KnownBits {
    // If one addend is unknown, so is the sum, unless `nuw` keeps the other's leading ones.
    let keeps_high_ones = flags.contains(Flags::NUW) && (a.is_negative() || b.is_negative());
    if a.is_unknown() && b.is_unknown()
        || op == Op::Add && (a.is_unknown() || b.is_unknown()) && !keeps_high_ones
    {
        return KnownBits::unknown(a.width);
    }
    let (addend, carry) = if op == Op::Add { (b, 0) } else { (!b, 1) };
    // A carry is known where it is the same for the least and the greatest operands.
    let least = a.one.wrapping_add(addend.one).wrapping_add(carry);
    let greatest = (!a.zero).wrapping_add(!addend.zero).wrapping_add(carry);
    let known = (a.zero | a.one) & (addend.zero | addend.one) & !(least ^ greatest);
    let mut sum = KnownBits::new(a.width, !least & known, least & known);
    for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
        if flags.contains(flag) {
            let ranges = [a, b].map(|bits| Range::from_known_bits(bits, signed));
            sum = sum.refine(Range::without_wrap(op, signed, ranges[0], ranges[1]).known_bits());
        }
    }
    sum
}

fn multiply(flags: Flags, a: KnownBits, b: KnownBits) -> KnownBits {
    let width = a.width;
    let run = |bits: KnownBits| (bits.zero | bits.one).trailing_ones();
    let known = low_mask((run(a) + b.min_trailing_zeros()).min(run(b) + a.min_trailing_zeros()));
    let low = a.one.wrapping_mul(b.one);
    let mut product = KnownBits::new(width, !low & known, low & known);
    if let Some(most) = a.unsigned_max().checked_mul(b.unsigned_max()) {
        product = product.with_zeros(!low_mask(active_bits(most)));
    }
    if flags.contains(Flags::NSW) {
        let is_positive = |bits: KnownBits| bits.is_non_negative() && bits.one != 0;
        if a.is_non_negative() && b.is_non_negative() || a.is_negative() && b.is_negative() {
            product = product.with_sign(false);
        } else if a.is_negative() && is_positive(b) || b.is_negative() && is_positive(a) {
            product = product.with_sign(true);
        }
    }
    product
}

fn exact_quotient(a: KnownBits, b: KnownBits) -> KnownBits {
    let least = a.min_trailing_zeros().saturating_sub(b.max_trailing_zeros());
    let quotient = KnownBits::new(a.width, low_mask(least), 0);
    let is_exact =
        a.one != 0 && a.max_trailing_zeros().saturating_sub(b.min_trailing_zeros()) == least;
    if is_exact { quotient.with_ones(1 << least) } else { quotient }
}

fn shift(op: Op, flags: Flags, a: KnownBits, amount: KnownBits) -> KnownBits {
    let width = a.width;
    let impossible = KnownBits::new(width, u128::MAX, u128::MAX);
    let by = |amount: u32| {
        if op != Op::Shl {
            let loses_ones = flags.contains(Flags::EXACT) && a.one & low_mask(amount) != 0;
            return if loses_ones { impossible } else { a.shift_right(amount, op == Op::AShr) };
        }
        let lost_ones = a.one & high_mask(width, amount) != 0;
        let mut result = a.shift_left(amount);
        if flags.contains(Flags::NSW) {
            let copies = high_mask(width, amount + 1);
            let is_clear = a.zero & copies != 0 || flags.contains(Flags::NUW) && amount > 0;
            result = result.with_zeros(if is_clear { sign_bit(width) } else { 0 });
            result = result.with_ones(if a.one & copies != 0 { sign_bit(width) } else { 0 });
        }
        if result.is_impossible() || flags.contains(Flags::NUW) && lost_ones {
            impossible
        } else {
            result
        }
    };
    if amount.one >= width.into() {
        return impossible;
    }
    let (least, most) = (amount.one as u32, amount.unsigned_max().min((width - 1).into()) as u32);
    if a.is_unknown() {
        return by(least);
    }
    let mut result = impossible;
    for candidate in (least..=most).filter(|&candidate| amount.contains(candidate.into())) {
        result = result.merge(by(candidate));
        if result.is_unknown() {
            break;
        }
    }
    result
}
