//! The integer operations of an [`Evaluator`](crate::Evaluator), on numbers.

use theriac_base::{ApInt, Op};

pub fn unary(op: Op, a: &ApInt) -> ApInt {
    let count = |count: u32| ApInt::from_u64(a.width(), count.into());
    match op {
        Op::Ctpop => count(a.count_ones()),
        Op::Ctlz => count(a.leading_zeros()),
        Op::Cttz => count(a.trailing_zeros()),
        Op::Bswap => a.swap_bytes(),
        Op::BitReverse => a.reverse_bits(),
        _ => unreachable!("{op:?} is not a unary operation on constants"),
    }
}

#[inline]
pub fn binary(op: Op, a: &ApInt, b: &ApInt) -> ApInt {
    let width = a.width();
    match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => b.shift_amount().map_or_else(|| ApInt::zero(width), |amount| a.shl(amount)),
        Op::LShr => b.shift_amount().map_or_else(|| ApInt::zero(width), |amount| a.lshr(amount)),
        Op::AShr => a.ashr(b.limited(width - 1)),
        Op::SDiv if b.is_zero() && a.is_negative() => ApInt::one(width),
        Op::UDiv | Op::SDiv if b.is_zero() => ApInt::all_ones(width),
        Op::URem | Op::SRem if b.is_zero() => a.clone(),
        Op::UDiv => a.udiv(b),
        Op::SDiv => a.sdiv(b),
        Op::URem => a.urem(b),
        Op::SRem => a.srem(b),
        _ => unreachable!("{op:?} is not a binary operation on constants"),
    }
}

pub fn overflows(op: Op, a: &ApInt, b: &ApInt) -> bool {
    match op {
        Op::UAddWithOverflow => a.uadd_overflow(b).1,
        Op::SAddWithOverflow => a.sadd_overflow(b).1,
        Op::USubWithOverflow => a.usub_overflow(b).1,
        Op::SSubWithOverflow => a.ssub_overflow(b).1,
        Op::UMulWithOverflow => a.umul_overflow(b).1,
        Op::SMulWithOverflow => a.smul_overflow(b).1,
        _ => unreachable!("{op:?} is not an overflow intrinsic"),
    }
}

#[inline]
pub fn resize(a: &ApInt, width: u32, signed: bool) -> ApInt {
    if signed { a.sext_or_trunc(width) } else { a.zext_or_trunc(width) }
}
